"""What a session has yet to send, and in which order the daemon can take it."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from vmafd import _wire
from vmafd._packets import Packet

_CHUNK_BYTES = 1 << 20
# What a packet costs of the credit, besides its data.
_PACKET_BYTES = 256
# How far a writer may be beyond the daemon's window. A decoder may need 32 packets to give a
# picture, and the frames that are written with those must wait here.
_FRAMES_BESIDE_PACKETS = 40
_PACKETS_ALONE = 256


@dataclass
class _Input:
    has_packets: bool
    items: deque[bytes | Packet] = field(default_factory=deque)
    # The index of the first of `items`, and of the next to send.
    first: int = 0
    sent: int = 0
    # How many frames its items make, and how many it has in all once that is known.
    frames: int = 0
    length: float = math.inf
    ended: bool = False
    end_sent: bool = False
    # The daemon has it already.
    is_kept: bool = False
    credit_bytes: int = 0
    spent_bytes: int = 0

    @property
    def unsent(self) -> int:
        return self.first + len(self.items) - self.sent


class Outbox:
    """Not thread-safe. With `keeps`, what was sent stays until `forget_before`, for a new call."""

    def __init__(self, has_packets: Sequence[bool], keeps: bool) -> None:
        self._inputs = [_Input(packets) for packets in has_packets]
        self._has_packets = any(has_packets)
        self._keeps = keeps
        self._in_call: list[_Input] = []
        self._first_frame = 0
        self._window_end = 0

    def start_call(self, inputs: Sequence[int], first_frame: int, acceptance: Any) -> None:
        """The call has these inputs, from that frame on."""
        self._in_call = [self._inputs[input] for input in inputs]
        self._first_frame = first_frame
        self._window_end = first_frame + acceptance.window_count
        for input in self._in_call:
            input.sent, input.end_sent = first_frame, False
        self._in_call[0].is_kept = acceptance.reference_kept
        for decoder in acceptance.decoders:
            self._in_call[decoder.input].credit_bytes = decoder.credit_bytes

    def note_progress(self, progress: Any) -> None:
        self._window_end = max(self._window_end, self._first_frame + progress.window_end)
        for news in progress.decoding:
            input = self._in_call[news.input]
            input.credit_bytes = max(input.credit_bytes, news.credit_end_bytes)
            if news.HasField("frame_count"):
                input.length = news.frame_count

    def add(self, index: int, item: bytes | Packet) -> None:
        input = self._inputs[index]
        if not input.end_sent:
            input.items.append(item)
            input.frames += not isinstance(item, Packet) or item.shown

    def end(self, index: int) -> None:
        input = self._inputs[index]
        input.ended = True
        if not input.has_packets:
            input.length = input.frames

    def scored_length(self, rendition: int) -> float:
        """Infinite until it is known."""
        return min(self._inputs[0].length, self._inputs[rendition + 1].length)

    def forget_before(self, frame: int) -> None:
        for input in self._inputs:
            while input.items and input.first < min(frame, input.sent):
                input.items.popleft()
                input.first += 1

    def is_full(self) -> bool:
        if not self._has_packets:
            return any(input.unsent > 1 for input in self._in_call)
        going = [input for input in self._in_call if not (input.ended or input.end_sent)]
        alone = all(input.has_packets for input in going)
        limit = self._window_end + (_PACKETS_ALONE if alone else _FRAMES_BESIDE_PACKETS)
        return min((input.frames for input in going), default=0) >= limit

    def take(self) -> Iterator[Any] | None:
        """The next messages that may be sent. They can be made without a lock."""
        going = [(place, i) for place, i in enumerate(self._in_call) if not i.end_sent]
        ends = []
        for place, input in going:
            if self._has_sent_all(input):
                input.end_sent = True
                ends.append({"input": place, "frame_count": input.sent - self._first_frame})
        if ends:
            return iter([_wire.Request(end={"inputs": ends})])
        ready = [(place, input) for place, input in going if self._may_send(input)]
        if not ready:
            return None
        place, input = min(ready, key=lambda pair: pair[1].sent)
        item, frame = input.items[input.sent - input.first], input.sent - self._first_frame
        input.sent += 1
        if not self._keeps:
            self.forget_before(input.sent)
        if input.is_kept:
            return iter(())
        if isinstance(item, Packet):
            input.spent_bytes += len(item.data) + _PACKET_BYTES
            return _packet_messages(place, item)
        return _frame_messages(place, frame, item)

    def _has_sent_all(self, input: _Input) -> bool:
        if input.ended and input.unsent == 0:
            return True
        if input.has_packets:
            return input.length < math.inf
        # Only a decoder knows where its input ends, and so where the others may.
        renditions = range(len(self._inputs) - 1)
        return self._has_packets and input.sent >= max(map(self.scored_length, renditions))

    def _may_send(self, input: _Input) -> bool:
        if input.unsent == 0:
            return False
        if input.has_packets:
            return input.spent_bytes < input.credit_bytes
        # A frame beyond the window holds up the call, and with it the packets that would move that.
        return not self._has_packets or input.sent < self._window_end


def _frame_messages(input: int, frame: int, data: bytes) -> Iterator[Any]:
    for offset in range(0, max(len(data), 1), _CHUNK_BYTES):
        place = {"input": input, "frame": frame, "offset_bytes": offset}
        yield _wire.Request(chunk={**place, "data": data[offset : offset + _CHUNK_BYTES]})


def _packet_messages(input: int, packet: Packet) -> Iterator[Any]:
    for offset in range(0, len(packet.data), _CHUNK_BYTES):
        yield _wire.Request(
            packet_chunk={
                "input": input,
                "data": packet.data[offset : offset + _CHUNK_BYTES],
                "more_follows": offset + _CHUNK_BYTES < len(packet.data),
                "time": packet.time,
                "key": packet.key,
                "use_count": int(packet.shown),
            }
        )
