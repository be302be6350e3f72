"""One ScoreStream call."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import grpc

from vmafd import _wire
from vmafd._errors import VmafdError, from_lost_call, from_rpc
from vmafd._frames import Format, Frame, leading_bytes
from vmafd._results import FrameScores, Summary, summary_from_wire

_CHUNK_BYTES = 1 << 20
_MOST_QUEUED_MESSAGES = 8


class Session:
    """A reference and its renditions, from `Client.open`.

    One thread may write while others take scores. Leaving its `with` block before `finish` cancels
    it. A failure is raised by whichever call comes next, after the scores that came before it.

    Attributes:
        backend: "cpu" or "cuda".
        columns: The names of each rendition's scores.
        conversions: What is done to each rendition or its reference, in words.
        lag: A frame's scores wait for this many later frames, or for the end.
    """

    def __init__(
        self,
        start: Callable[[Iterator[Any]], Any],
        opening: Any,
        formats: Sequence[Format],
        address: str,
    ) -> None:
        self._address = address
        self._formats = formats
        self._written = 0
        self._feeding = False
        self._ended = [False] * len(formats)
        # Guards the four below.
        self._changed = threading.Condition()
        self._outgoing: deque[Any] = deque([opening])
        self._scores: deque[FrameScores] = deque()
        self._summaries: list[Summary] | None = None
        self._failure: BaseException | None = None

        self._call = start(self._requests())
        try:
            self._terms = next(self._call).acceptance
        except BaseException as error:
            self._fail(error)
            if isinstance(error, grpc.RpcError):
                raise from_rpc(error) from None
            raise
        self.backend: str = _wire.BACKENDS[self._terms.backend]
        self.device: str = self._terms.device
        self.fingerprint: str = self._terms.fingerprint
        self.warnings: list[str] = list(self._terms.warnings)
        self.columns: list[list[str]] = [list(r.columns) for r in self._terms.renditions]
        self.conversions: list[list[str]] = [list(r.conversions) for r in self._terms.renditions]
        self.lag: int = self._terms.lag_count
        threading.Thread(target=self._read, name="vmafd reader", daemon=True).start()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def write(self, reference: Frame, *renditions: Frame | None) -> None:
        """Sends the next frame of every input. None ends a rendition.

        The frames are copied. This blocks while the daemon catches up. After a ValueError nothing
        has been sent, and the session goes on.
        """
        frames = (reference, *renditions)
        if len(frames) != len(self._formats):
            raise ValueError(
                f"give a frame for each of {len(self._formats)} inputs, not {len(frames)}"
            )
        if reference is None:
            raise ValueError("the reference cannot be None: call finish to end it")
        packed = [None if f is None else self._pack(input, f) for input, f in enumerate(frames)]
        self._end(input for input, data in enumerate(packed) if data is None)
        for input, data in enumerate(packed):
            if data is None:
                continue
            for offset in range(0, max(len(data), 1), _CHUNK_BYTES):
                place = {"input": input, "frame": self._written, "offset_bytes": offset}
                self._send(
                    _wire.Request(chunk={**place, "data": data[offset : offset + _CHUNK_BYTES]})
                )
        self._written += 1

    def ready(self) -> list[FrameScores]:
        """Takes the scores that have come, without waiting."""
        with self._changed:
            if not self._scores and self._failure:
                raise self._failure
            scores = list(self._scores)
            self._scores.clear()
            return scores

    def __iter__(self) -> Iterator[FrameScores]:
        """Takes the scores as they come, until the session is over."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._scores or self._over())
                if not self._scores:
                    break
                scores = self._scores.popleft()
            yield scores
        if self._failure:
            raise self._failure

    def score(
        self, reference: Iterable[Frame], *renditions: Iterable[Frame]
    ) -> Iterator[FrameScores]:
        """Writes whole clips from another thread, and gives their scores as they come.

        A rendition is scored until it or the reference ends. Call `finish` for the summaries.
        """

        def feed() -> None:
            try:
                padded = (itertools.chain(clip, itertools.repeat(None)) for clip in renditions)
                for frame, *others in zip(reference, *padded, strict=False):
                    if others and all(other is None for other in others) and self._written > 0:
                        break
                    self.write(frame, *others)
                self._end(range(len(self._formats)))
            except BaseException as error:
                self._fail(error)

        threading.Thread(target=feed, name="vmafd writer", daemon=True).start()
        self._feeding = True
        return iter(self)

    def finish(self) -> list[Summary]:
        """Ends the inputs, and returns each rendition's summary. Scores not yet taken stay."""
        if not self._feeding:
            self._end(range(len(self._formats)))
        with self._changed:
            self._changed.wait_for(self._over)
            if self._failure:
                raise self._failure
            return list(self._summaries or ())

    def cancel(self) -> None:
        """Does nothing to a session that is over."""
        self._fail(VmafdError("the session was cancelled", "CANCELLED"))

    def _pack(self, input: int, frame: Frame) -> bytes:
        name = f"frame {self._written} of " + (
            f"rendition {input - 1}" if input else "the reference"
        )
        if self._ended[input]:
            raise ValueError(f"{name} comes after its end")
        try:
            return leading_bytes(frame, self._formats[input], self._terms.inputs[input].frame_bytes)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    def _end(self, inputs: Iterable[int]) -> None:
        ends = [{"input": i, "frame_count": self._written} for i in inputs if not self._ended[i]]
        for end in ends:
            self._ended[end["input"]] = True
        if ends:
            self._send(_wire.Request(end={"inputs": ends}))

    def _over(self) -> bool:
        return self._failure is not None or self._summaries is not None

    def _send(self, request: Any) -> None:
        with self._changed:
            self._changed.wait_for(
                lambda: len(self._outgoing) < _MOST_QUEUED_MESSAGES or self._over()
            )
            if self._failure:
                raise self._failure
            self._outgoing.append(request)
            self._changed.notify_all()

    def _requests(self) -> Iterator[Any]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._outgoing or self._over())
                if self._over():
                    return
                request = self._outgoing.popleft()
                self._changed.notify_all()
            yield request

    def _read(self) -> None:
        summaries = None
        last_scored = [-1] * len(self.columns)
        try:
            for response in self._call:
                for scores in response.progress.scores:
                    last_scored[scores.rendition] = scores.frame
                with self._changed:
                    self._scores.extend(
                        FrameScores(
                            s.rendition,
                            s.frame,
                            dict(zip(self.columns[s.rendition], s.values, strict=True)),
                        )
                        for s in response.progress.scores
                        if s.values
                    )
                    self._changed.notify_all()
                if response.HasField("summary"):
                    summaries = list(
                        map(summary_from_wire, response.summary.renditions, self._terms.renditions)
                    )
            if summaries is None:
                raise VmafdError("the daemon ended the call without a summary", "INTERNAL")
        except grpc.RpcError as error:
            self._fail(from_lost_call(error, self._address, last_scored))
        except Exception as error:
            self._fail(error)
        else:
            with self._changed:
                self._summaries = summaries
                self._changed.notify_all()

    def _fail(self, error: BaseException) -> None:
        with self._changed:
            if self._over():
                return
            self._failure = error
            self._call.cancel()
            self._changed.notify_all()
