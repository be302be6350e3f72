"""What a session is asked to score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike, fspath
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


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _settings(values: Mapping[str, object]) -> str:
    return ":".join(
        f"{key}={_text(value)}".replace(":", "\\:")
        for key, value in values.items()
        if value is not None
    )


def feature_to_flag(feature: Feature | str) -> str:
    """The value of vmafc's --feature."""
    if isinstance(feature, str):
        return feature
    return f"{feature.name}={_settings(feature.options)}".removesuffix("=")


def model_to_flag(model: Model | str) -> str:
    """The value of vmafc's --model. A text is a version, or such a value already."""
    if isinstance(model, str):
        return model if "=" in model else _settings({"version": model})
    return _settings(
        {
            **({"version": model.version} if model.path is None else {"path": fspath(model.path)}),
            "name": model.name,
            "disable_clip": model.disable_clip,
            "enable_transform": model.enable_transform,
            **{f"{f.name}.{key}": v for f in model.overrides for key, v in f.options.items()},
        }
    )


def features_to_wire(features: Sequence[Feature | str]) -> list[dict[str, Any]]:
    return [
        {
            "name": feature.name,
            "options": [{"name": key, "value": _text(v)} for key, v in feature.options.items()],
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
