"""Formats, and the bytes of frames."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vmafd._wire import HASH_BYTES

Frame: TypeAlias = NDArray[Any] | Sequence[NDArray[Any]]
"""One of these, in uint8 at 8 bits and else in uint16:

- the planes Y, Cb and Cr, each of shape (rows, columns). Semi-planar formats have Y and the Cb, Cr
  pairs, of shape (rows, columns, 2) or (rows, 2 * columns)
- the plane Y alone, if the session reads nothing else
- the samples of a raw frame in one array, which is flat or has the rows of Y's width
"""

_CHROMAS = {"420": "YUV420", "422": "YUV422", "444": "YUV444", "400": "MONOCHROME"}
_FULL_RANGE = 2


@dataclass(frozen=True)
class Format:
    """Subsampled sides round up. Semi-planar 4:2:0 is NV12 at 8 bits and P010 at 10.

    cvvdp, pu_psnr and xpsnr take options from the reference's last four fields. `matrix` and
    `transfer` are code points of ITU-T H.273: 9 is BT.2020, 16 is PQ and 18 is HLG. An input with
    `full_range` is multiplied to reach the other's depth, and any other is shifted.
    """

    width: int
    height: int
    bit_depth: int = 8
    chroma: Literal["420", "422", "444", "400"] = "420"
    semi_planar: bool = False
    frame_rate: Fraction | float | None = None
    matrix: int | None = None
    transfer: int | None = None
    full_range: bool = False

    def __post_init__(self) -> None:
        if self.chroma not in _CHROMAS:
            raise ValueError(f"the chroma must be one of {list(_CHROMAS)}, not {self.chroma!r}")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("<u2" if self.bit_depth > 8 else "u1")

    @property
    def plane_shapes(self) -> list[tuple[int, int]]:
        luma = (self.height, self.width)
        if self.chroma == "400":
            return [luma]
        rows = (self.height + 1) // 2 if self.chroma == "420" else self.height
        columns = self.width if self.chroma == "444" else (self.width + 1) // 2
        return [luma, (rows, 2 * columns)] if self.semi_planar else [luma, *2 * [(rows, columns)]]

    @property
    def sample_count(self) -> int:
        """Of a whole frame."""
        return sum(rows * columns for rows, columns in self.plane_shapes)


def to_wire(format: Format) -> dict[str, Any]:
    wire: dict[str, Any] = {
        "width": format.width,
        "height": format.height,
        "bit_depth": format.bit_depth,
        "chroma": "CHROMA_" + _CHROMAS[format.chroma],
        "layout": "LAYOUT_SEMI_PLANAR" if format.semi_planar else "LAYOUT_PLANAR",
        "colour": {
            "matrix": format.matrix,
            "transfer": format.transfer,
            "range": "COLOUR_RANGE_FULL" if format.full_range else None,
        },
    }
    if format.frame_rate is not None:
        rate = Fraction(format.frame_rate).limit_denominator(100_000)
        wire["frame_rate"] = {"numerator": rate.numerator, "denominator": rate.denominator}
    return wire


def scales_full_range(opening: Any) -> bool:
    """Whether an input of the message states full range, and is scored at a greater depth."""

    def is_scaled(own: Any, other: Any) -> bool:
        return bool(own.colour.range == _FULL_RANGE and own.bit_depth < other.bit_depth)

    return any(
        is_scaled(rendition, opening.reference) or is_scaled(opening.reference, rendition)
        for rendition in opening.renditions
    )


def _planes(frame: Frame, format: Format) -> list[NDArray[Any]]:
    shapes = format.plane_shapes
    if not isinstance(frame, np.ndarray):
        return [np.asarray(plane) for plane in frame]
    if frame.ndim == 3 and frame.shape[1:] == shapes[0]:
        return list(frame)
    if frame.size != format.sample_count or frame.shape[1:] not in ((), (format.width,)):
        return [frame]
    ends = np.cumsum([rows * columns for rows, columns in shapes])
    parts = np.split(frame.ravel(), ends[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def leading_bytes(frame: Frame, format: Format, count: int) -> bytes:
    """A copy of the planes that make up the frame's first `count` bytes."""
    planes = _planes(frame, format)
    shapes = format.plane_shapes
    if len(planes) > len(shapes):
        raise ValueError(f"it has {len(planes)} planes, and its format {len(shapes)}")
    parts: list[NDArray[Any]] = []
    for index, (plane, (rows, columns)) in enumerate(zip(planes, shapes, strict=False)):
        paired = format.semi_planar and index > 0 and plane.shape == (rows, columns // 2, 2)
        if plane.shape != (rows, columns) and not paired:
            raise ValueError(f"plane {index} has the shape {plane.shape}, not {(rows, columns)}")
        if plane.dtype.kind != "u" or plane.itemsize != format.dtype.itemsize:
            raise ValueError(f"plane {index} holds {plane.dtype.name}, not {format.dtype.name}")
        if count > 0:
            parts.append(np.ascontiguousarray(plane, format.dtype))
            count -= plane.nbytes
    if count > 0:
        raise ValueError(f"the session reads {len(shapes)} planes, and it has {len(planes)}")
    return b"".join(part.data for part in parts)


def hash_frames(frames: Iterable[Frame], format: Format) -> list[bytes]:
    """For `reference_hashes` of `Client.open`. A frame has the same hash wherever it stands."""
    hashes = []
    for frame in frames:
        size = sum(plane.nbytes for plane in _planes(frame, format))
        hashes.append(hashlib.sha256(leading_bytes(frame, format, size)).digest()[:HASH_BYTES])
    return hashes
