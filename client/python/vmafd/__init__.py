"""Scores video on a vmafd daemon: NumPy frames in, scores out as they come."""

from vmafd._client import Capabilities, Client, Tls
from vmafd._errors import (
    AccessDeniedError,
    BusyError,
    InvalidRequestError,
    UnavailableError,
    VmafdError,
)
from vmafd._frames import Format, Frame
from vmafd._requests import Feature, Model
from vmafd._results import FrameScores, Pooled, Summary
from vmafd._session import Session

__all__ = [
    "AccessDeniedError",
    "BusyError",
    "Capabilities",
    "Client",
    "Feature",
    "Format",
    "Frame",
    "FrameScores",
    "InvalidRequestError",
    "Model",
    "Pooled",
    "Session",
    "Summary",
    "Tls",
    "UnavailableError",
    "VmafdError",
]
