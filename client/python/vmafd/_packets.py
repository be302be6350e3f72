"""Compressed inputs, which the daemon decodes."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from vmafd._frames import Format

_CHROMAS: dict[str, Literal["420", "422", "444", "400"]] = {
    "420p": "420",
    "422p": "422",
    "444p": "444",
    "gray": "400",
}


@dataclass(frozen=True)
class Coding:
    """Stands in `Client.open` for the format of an input that comes as packets.

    Attributes:
        codec: FFmpeg's name, such as "h264", "hevc", "vp9", "av1" or "prores".
        format: Of the decoded pictures.
        configuration: FFmpeg's extradata. Empty if each key frame has the parameter sets.
        codec_tag: The container's four characters. ProRes needs them.
    """

    codec: str
    format: Format
    configuration: bytes = b""
    codec_tag: str = ""

    @classmethod
    def from_pyav(cls, stream: Any) -> "Coding":
        """Of one of PyAV's video streams."""
        context = stream.codec_context
        parts = re.fullmatch(r"(?:yuvj?)?(42[02]p|444p|gray)(?:(\d+)le)?", context.pix_fmt or "")
        if parts is None:
            raise ValueError(f"packets must decode to YUV or grey, not to {context.pix_fmt}")
        format = Format(context.width, context.height, int(parts[2] or 8), _CHROMAS[parts[1]])
        tag = context.codec_tag if context.codec.canonical_name == "prores" else ""
        return cls(context.codec.canonical_name, format, context.extradata or b"", tag)


@dataclass(frozen=True)
class Packet:
    """One coded picture. PyAV's packets may be given in its place.

    Attributes:
        time: When it is shown, in any unit.
        key: Whether decoding can start here.
        shown: False for a picture that is decoded only for the sake of others.
    """

    data: bytes
    time: int | None = None
    key: bool = False
    shown: bool = True


def as_packet(given: Any) -> Packet:
    if isinstance(given, Packet):
        return Packet(bytes(given.data), given.time, given.key, given.shown)
    if not hasattr(given, "is_keyframe"):
        raise ValueError(f"it must be a Packet, or one of PyAV's, not {type(given).__name__}")
    return Packet(bytes(given), given.pts, given.is_keyframe, not given.is_discard)


def coding_to_wire(input: int, coding: Coding) -> dict[str, Any]:
    return {
        "input": input,
        "codec": coding.codec,
        "configuration": coding.configuration,
        "codec_tag": int.from_bytes(coding.codec_tag.encode("ascii"), "little"),
    }
