"""What a session is asked to score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Feature:
    """A metric, with the options that libvmaf's command line takes."""

    name: str
    options: Mapping[str, str | bool | int | float] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    """One of the daemon's models, or with `path` a file that is sent to it.

    The first model without a name is called "vmaf", and others after their version or file.
    """

    version: str = "vmaf_v0.6.1"
    name: str | None = None
    path: str | PathLike[str] | None = None
    disable_clip: bool = False
    enable_transform: bool = False
    overrides: Sequence[Feature] = ()


def features_to_wire(features: Sequence[Feature | str]) -> list[dict[str, Any]]:
    def text(value: object) -> str:
        return str(value).lower() if isinstance(value, bool) else str(value)

    return [
        {
            "name": feature.name,
            "options": [{"name": key, "value": text(v)} for key, v in feature.options.items()],
        }
        for feature in (Feature(f) if isinstance(f, str) else f for f in features)
    ]


def models_to_wire(given: Sequence[Model | str]) -> list[dict[str, Any]]:
    models = [Model(model) if isinstance(model, str) else model for model in given]
    names = {model.name for model in models}
    wire: list[dict[str, Any]] = []
    for model in models:
        file = None if model.path is None else Path(model.path)
        name = model.name or (
            "vmaf" if "vmaf" not in names else file.stem if file else model.version
        )
        names.add(name)
        text = file.read_bytes() if file else None
        if text == b"":
            raise ValueError(f"the model file {file} is empty")
        wire.append(
            {
                "name": name,
                **({"json": text} if text else {"version": model.version}),
                "disable_clip": model.disable_clip,
                "enable_transform": model.enable_transform,
                "overrides": features_to_wire(model.overrides),
            }
        )
    return wire
