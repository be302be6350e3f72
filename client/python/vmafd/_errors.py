"""The daemon's statuses as exceptions."""

from collections.abc import Sequence

import grpc


class VmafdError(Exception):
    """A session was refused or has failed, with the daemon's message; or a program has.

    Attributes:
        code: The name of the gRPC status, such as "INVALID_ARGUMENT".
        retry_after: Seconds after which the same request may succeed, or None.
        last_scored_frames: Of each rendition, -1 for none. Empty if no session was open.
    """

    def __init__(
        self,
        message: str,
        code: str = "UNKNOWN",
        retry_after: float | None = None,
        last_scored_frames: tuple[int, ...] = (),
    ) -> None:
        super().__init__(message)
        self.code = code
        self.retry_after = retry_after
        self.last_scored_frames = last_scored_frames


class InvalidRequestError(VmafdError):
    """A format, model, option or sample is at fault, or the back end is not the one required."""


class BusyError(VmafdError):
    """The session does not fit the daemon."""


class AccessDeniedError(VmafdError):
    """The token is missing or unknown, or someone has cancelled the session."""


class UnavailableError(VmafdError):
    """The daemon cannot be reached, is stopping, or has gone."""


class ProgramNotFoundError(VmafdError):
    """A program that is needed is not installed."""


_KINDS: dict[str, type[VmafdError]] = {
    "INVALID_ARGUMENT": InvalidRequestError,
    "NOT_FOUND": InvalidRequestError,
    "FAILED_PRECONDITION": InvalidRequestError,
    "RESOURCE_EXHAUSTED": BusyError,
    "UNAUTHENTICATED": AccessDeniedError,
    "PERMISSION_DENIED": AccessDeniedError,
    "UNAVAILABLE": UnavailableError,
}


def from_lost_call(error: grpc.RpcError, address: str, last_scored: Sequence[int]) -> VmafdError:
    """A daemon that fails a session says how far it has come. One that is gone cannot."""
    told = from_rpc(error)
    if told.last_scored_frames or isinstance(told, BusyError):
        return told
    last = max(last_scored)
    progress = "no frame was scored" if last < 0 else f"the last frame scored is {last}"
    message = f"lost the daemon at {address}; {progress} ({told})"
    return type(told)(message, told.code, None, tuple(last_scored))


def from_rpc(error: grpc.RpcError) -> VmafdError:
    trailers = dict(error.trailing_metadata() or ())
    pause = trailers.get("retry-after-ms")
    frames = trailers.get("last-scored-frames")
    code = error.code().name
    return _KINDS.get(code, VmafdError)(
        error.details() or code,
        code,
        int(pause) / 1000 if pause else None,
        tuple(map(int, frames.split(","))) if frames else (),
    )
