"""A reference and its renditions, on one ScoreStream call or, if that is lost, on several."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import grpc

from vmafd import _wire
from vmafd._errors import (
    BusyError,
    InvalidRequestError,
    UnavailableError,
    VmafdError,
    from_lost_call,
    from_rpc,
)
from vmafd._frames import Format, Frame, leading_bytes, scales_full_range
from vmafd._outbox import Outbox
from vmafd._packets import Coding, Packet, as_packet
from vmafd._pooling import Pooler
from vmafd._results import FrameScores, Summary, maps_from_wire, summary_from_wire

_MOST_LOSSES_ON_ONE_FRAME = 5
_PAUSE_SECONDS = 0.2


class Session:
    """A reference and its renditions, from `Client.open`.

    One thread may write while others take scores. Leaving its `with` block before `finish` cancels
    it. A failure is raised by whichever call comes next, after the scores that came before it.

    Attributes:
        backend: "cpu" or "cuda".
        columns: The names of each rendition's scores.
        conversions: What is done to each rendition or its reference, in words.
        lag: A frame's scores wait for this many later frames, or for the end.
        decoders: For each input of packets, who decodes it and why. The reference is input 0.
        damaged_frames: For each input of packets, the frames so far that may show damage.
        reference_is_kept: The daemon has the reference, so what is written of it is not sent.
        is_monitored: The daemon exports the scores under the session's name.
    """

    def __init__(
        self,
        start: Callable[[Iterator[Any]], Any],
        opening: Any,
        formats: Sequence[Format | Coding],
        address: str,
        resume_seconds: float | None = None,
    ) -> None:
        self._start = start
        self._all_renditions = opening.opening.renditions
        self._all_hashes = opening.opening.reference_hashes
        self._address = address
        self._formats = formats
        self._has_packets = any(isinstance(format, Coding) for format in formats)
        self._resume_seconds = None if self._has_packets else resume_seconds
        self._written = 0
        self._feeding = False
        self._ended = [False] * len(formats)
        # Guards the seven below.
        self._changed = threading.Condition()
        self._outbox = Outbox(
            [isinstance(format, Coding) for format in formats], self._resume_seconds is not None
        )
        self._scores: deque[FrameScores] = deque()
        self._summaries: list[Summary] | None = None
        self._failure: BaseException | None = None
        self._call: Any = None
        # The latest call's opening, and that of the latest call that a daemon has accepted.
        self._opening = opening
        self._accepted: Any = None

        try:
            self._terms = self._open_call(opening)
            if len(self._terms.decoders) != len(opening.opening.codings):
                raise InvalidRequestError("the daemon takes no packets", "FAILED_PRECONDITION")
        except BaseException as error:
            self._fail(error)
            raise
        self.backend: str = _wire.BACKENDS[self._terms.backend]
        self.device: str = self._terms.device
        self.fingerprint: str = self._terms.fingerprint
        self.warnings: list[str] = list(self._terms.warnings)
        self.columns: list[list[str]] = [list(r.columns) for r in self._terms.renditions]
        self.conversions: list[list[str]] = [list(r.conversions) for r in self._terms.renditions]
        self.lag: int = self._terms.lag_count
        self.reference_is_kept: bool = self._terms.reference_kept
        self.is_monitored: bool = self._terms.monitored
        self.decoders: dict[int, str] = {
            decoder.input: "hardware" if decoder.hardware else f"software: {decoder.reason}"
            for decoder in self._terms.decoders
        }
        self.damaged_frames: dict[int, list[int]] = {input: [] for input in self.decoders}
        # The reader's alone, as are the call's renditions.
        self._last_scored = [-1] * len(self.columns)
        self._poolers = [Pooler(terms) for terms in self._terms.renditions]
        self._use_call(opening, range(len(self.columns)), self._terms)
        threading.Thread(target=self._read, name="vmafd reader", daemon=True).start()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def write(self, reference: Frame | Packet | None, *renditions: Frame | Packet | None) -> None:
        """Sends the next frame or packet of every input. None ends a rendition.

        Beside packets, None may end the reference too. All is copied. This blocks while the daemon
        catches up. After a ValueError nothing has been sent, and the session goes on.
        """
        frames = (reference, *renditions)
        if len(frames) != len(self._formats):
            raise ValueError(
                f"give a frame for each of {len(self._formats)} inputs, not {len(frames)}"
            )
        if reference is None and not self._has_packets:
            raise ValueError("the reference cannot be None: call finish to end it")
        packed = [None if f is None else self._pack(input, f) for input, f in enumerate(frames)]
        self._end(input for input, item in enumerate(packed) if item is None)
        with self._changed:
            self._changed.wait_for(lambda: self._over() or not self._outbox.is_full())
            if self._failure:
                raise self._failure
            for input, item in enumerate(packed):
                # PyAV ends a stream with an empty packet.
                is_empty = isinstance(item, Packet) and not item.data
                if item is not None and not is_empty and not self._over():
                    self._outbox.add(input, item)
            self._changed.notify_all()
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
        self, reference: Iterable[Frame | Packet], *renditions: Iterable[Frame | Packet]
    ) -> Iterator[FrameScores]:
        """Writes whole clips from another thread, and gives their scores as they come.

        A rendition is scored until it or the reference ends. Call `finish` for the summaries.
        """

        def feed() -> None:
            try:
                for frame, *others in itertools.zip_longest(reference, *renditions):
                    is_alone = others and all(other is None for other in others)
                    is_past_end = frame is None or (is_alone and self._written > 0)
                    # A picture may need packets that lie beyond the end of the other inputs.
                    if self._over() or (is_past_end and not self._has_packets):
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

    def _pack(self, input: int, frame: Any) -> bytes | Packet:
        format = self._formats[input]
        name = f"{'packet' if isinstance(format, Coding) else 'frame'} {self._written} of " + (
            f"rendition {input - 1}" if input else "the reference"
        )
        if self._ended[input]:
            raise ValueError(f"{name} comes after its end")
        try:
            if isinstance(format, Coding):
                return as_packet(frame)
            return leading_bytes(frame, format, self._terms.inputs[input].frame_bytes)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    def _end(self, inputs: Iterable[int]) -> None:
        with self._changed:
            for input in inputs:
                self._ended[input] = True
                self._outbox.end(input)
            self._changed.notify_all()

    def _over(self) -> bool:
        return self._failure is not None or self._summaries is not None

    def _open_call(self, opening: Any) -> Any:
        """Gives the acceptance."""
        call = self._start(self._requests(opening))
        with self._changed:
            self._call = call
            if self._over():
                call.cancel()
        try:
            acceptance = next(call).acceptance
        except grpc.RpcError as error:
            raise from_rpc(error) from None
        if scales_full_range(opening.opening) and not acceptance.scales_full_range:
            raise InvalidRequestError(
                "the daemon is too old to scale full range to another depth; "
                "send both inputs at one",
                "FAILED_PRECONDITION",
            )
        return acceptance

    def _use_call(self, opening: Any, renditions: Iterable[int], acceptance: Any) -> None:
        self._renditions = list(renditions)
        self._map_pieces = bytearray()
        inputs = [0, *(rendition + 1 for rendition in self._renditions)]
        with self._changed:
            self._outbox.start_call(inputs, opening.opening.first_frame, acceptance)
            self._accepted = opening
            self._changed.notify_all()

    def _requests(self, opening: Any) -> Iterator[Any]:
        yield opening
        while True:
            with self._changed:
                while True:
                    if self._over() or opening is not self._opening:
                        return
                    if self._accepted is opening and (messages := self._outbox.take()):
                        break
                    self._changed.wait()
                self._changed.notify_all()
            yield from messages

    def _read(self) -> None:
        # The frames that were scored at each loss of a call.
        losses: list[list[int]] = []
        try:
            while True:
                try:
                    summaries = self._read_call()
                    break
                except grpc.RpcError as error:
                    lost = from_lost_call(error, self._address, self._last_scored)
                if losses:
                    lost.last_scored_frames = tuple(self._last_scored)
                losses.append(list(self._last_scored))
                if losses.count(self._last_scored) >= _MOST_LOSSES_ON_ONE_FRAME:
                    raise lost
                if not self._resume(lost):
                    break
            if losses:
                summaries = [pooler.summary() for pooler in self._poolers]
        except Exception as error:
            self._fail(error)
        else:
            with self._changed:
                self._summaries = summaries
                self._changed.notify_all()

    def _read_call(self) -> list[Summary]:
        summaries = None
        for response in self._call:
            self._note_progress(response.progress)
            if response.HasField("summary"):
                summaries = list(
                    map(summary_from_wire, response.summary.renditions, self._terms.renditions)
                )
        if summaries is None:
            raise VmafdError("the daemon ended the call without a summary", "INTERNAL")
        return summaries

    def _note_progress(self, progress: Any) -> None:
        for news in progress.decoding:
            self.damaged_frames[news.input] += (p.frame for p in news.pictures if p.damaged)
            if news.fallback:
                self.decoders[news.input] = f"hardware, then software: {news.fallback}"
        self._map_pieces += progress.map_piece
        new = []
        for scores in progress.scores:
            rendition = self._renditions[scores.rendition]
            pieces, self._map_pieces = self._map_pieces, bytearray()
            if scores.frame <= self._last_scored[rendition]:
                continue
            self._last_scored[rendition] = scores.frame
            if self._resume_seconds is not None:
                self._poolers[rendition].add(scores)
            if scores.values:
                values = dict(zip(self.columns[rendition], scores.values, strict=True))
                maps = maps_from_wire(pieces, self._terms.renditions[rendition])
                new.append(FrameScores(rendition, scores.frame, values, maps))
        with self._changed:
            self._scores.extend(new)
            self._outbox.note_progress(progress)
            if missing := self._first_missing_frames():
                self._outbox.forget_before(min(missing.values()) - self._terms.context_before_count)
            self._changed.notify_all()

    def _first_missing_frames(self) -> dict[int, int]:
        """Of the renditions that lack scores."""
        return {
            rendition: last + 1
            for rendition, last in enumerate(self._last_scored)
            if last + 1 < self._outbox.scored_length(rendition)
        }

    def _resume(self, lost: VmafdError) -> bool:
        """Goes on with another daemon, or raises `lost`. False if no score is missing."""
        if self._resume_seconds is None or not isinstance(lost, UnavailableError):
            raise lost
        with self._changed:
            missing = self._first_missing_frames()
        if not missing:
            return False
        deadline = time.monotonic() + self._resume_seconds
        while True:
            opening = self._opening_for(missing)
            try:
                acceptance = self._open_call(opening)
                if acceptance.fingerprint == self.fingerprint:
                    self._use_call(opening, missing, acceptance)
                    return True
                self._call.cancel()
                reason = "another daemon's arithmetic or models differ"
            except (UnavailableError, BusyError) as error:
                reason = str(error)
            with self._changed:
                if (
                    self._changed.wait_for(self._over, _PAUSE_SECONDS)
                    or time.monotonic() > deadline
                ):
                    message = f"{lost}; it could not be resumed: {reason}"
                    raise UnavailableError(message, lost.code, None, tuple(self._last_scored))

    def _opening_for(self, missing: dict[int, int]) -> Any:
        """Of a call that scores those renditions from those frames. It retires the last call."""
        opening = _wire.Request(opening=self._opening.opening)
        opening.opening.report_begin = min(missing.values())
        opening.opening.first_frame = max(
            opening.opening.report_begin - self._terms.context_before_count, 0
        )
        first_hash = opening.opening.first_frame * _wire.HASH_BYTES
        opening.opening.reference_hashes = self._all_hashes[first_hash:]
        del opening.opening.renditions[:]
        opening.opening.renditions.extend(self._all_renditions[rendition] for rendition in missing)
        with self._changed:
            self._opening = opening
            self._changed.notify_all()
        return opening

    def _fail(self, error: BaseException) -> None:
        with self._changed:
            if self._over():
                return
            self._failure = error
            if self._call is not None:
                self._call.cancel()
            self._changed.notify_all()
