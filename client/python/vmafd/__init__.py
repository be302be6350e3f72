"""Scores video files, NumPy frames and packets, on this host or on a vmafd daemon."""

from vmafd._client import Capabilities, Client, ListedSession, Tls
from vmafd._errors import (
    AccessDeniedError,
    BusyError,
    InvalidRequestError,
    ProgramNotFoundError,
    UnavailableError,
    VmafdError,
)
from vmafd._files import Input, JobError, Result, score
from vmafd._frames import Format, Frame, hash_frames
from vmafd._packets import Coding, Packet
from vmafd._requests import Feature, Model
from vmafd._results import FrameScores, Pooled, Summary
from vmafd._search.guessing import Probe
from vmafd._search.search import Scene, search
from vmafd._session import Session

__all__ = [
    "AccessDeniedError",
    "BusyError",
    "Capabilities",
    "Client",
    "Coding",
    "Feature",
    "Format",
    "Frame",
    "FrameScores",
    "Input",
    "InvalidRequestError",
    "JobError",
    "ListedSession",
    "Model",
    "Packet",
    "Pooled",
    "Probe",
    "ProgramNotFoundError",
    "Result",
    "Scene",
    "Session",
    "Summary",
    "Tls",
    "UnavailableError",
    "VmafdError",
    "hash_frames",
    "score",
    "search",
]
