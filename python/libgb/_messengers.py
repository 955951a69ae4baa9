"""Sums and gathers among workers that can only send each other messages, with no hub."""

import abc
import queue
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._workers import Workers

Message: TypeAlias = NDArray[np.uint8]

# Sending half as many values as this takes about as long as one more message does.
_FEWEST_HALVED = 1 << 16


class _Rooms:
    """Memory for the messages of sums, used again because fresh pages cost more than packing does.

    When a sum ends, every worker has begun it, and so has read all that was sent in the one before.
    """

    def __init__(self) -> None:
        self._current: list[Message] = []
        self._previous: list[Message] = []
        self._taken = 0

    def begin_sum(self) -> None:
        self._current, self._previous, self._taken = self._previous, self._current, 0

    def take(self, size: int) -> Message:
        at, self._taken = self._taken, self._taken + 1
        if at == len(self._current) or len(self._current[at]) < size:
            self._current[at : at + 1] = [np.empty(size, np.uint8)]
        return self._current[at]


class Messenger(Workers):
    """Whatever the number of workers, each sends a few times its own values, in 2 log2 messages."""

    def __init__(self, rank: int, count: int) -> None:
        self.rank, self.count = rank, count
        self._paired = 1 << (count.bit_length() - 1)  # The others each lean on one of these.
        self._inboxes: list[queue.SimpleQueue[Message | None]] = [
            queue.SimpleQueue() for _ in range(count)
        ]
        self._failure: Exception | None = None
        self._rooms = _Rooms()

    @abc.abstractmethod
    def send(self, peer: int, message: Message) -> None:
        """Have the peer's `deliver` called with the message, in order. Do not wait for that."""

    def deliver(self, sender: int, message: Message) -> None:
        """Any thread may call this."""
        self._inboxes[sender].put(message)

    def fail(self, failure: Exception) -> None:
        """Make this worker's pending and later calls raise. Any thread may call this."""
        self._failure = self._failure or failure
        for inbox in self._inboxes:
            inbox.put(None)

    def raise_any_failure(self) -> None:
        if self._failure:
            raise self._failure

    def sum(self, values: NDArray[np.int64]) -> None:
        self._rooms.begin_sum()
        helper = self.rank ^ self._paired
        if self.rank >= self._paired:
            self._send_values(helper, values)
            self._take_values(helper, values)
        elif helper < self.count:
            self._add_values(helper, values)
            self._sum_in_pairs(values, 1)
            self._send_values(helper, values)
        else:
            self._sum_in_pairs(values, 1)

    def gather(self, content: NDArray[np.uint8], starts: list[int]) -> None:
        """Each step doubles the parts that a worker has, counting round from its own."""
        parts = np.split(content, starts[1:-1])
        parts = parts[self.rank :] + parts[: self.rank]
        for held in (1 << step for step in range((self.count - 1).bit_length())):
            wanted = parts[held : 2 * held]
            self.send((self.rank - held) % self.count, np.concatenate(parts[: len(wanted)]))
            message = self._receive((self.rank + held) % self.count)
            ends = np.cumsum([len(part) for part in wanted])
            _require_in_step(len(message) == ends[-1])
            for part, received in zip(wanted, np.split(message, ends[:-1]), strict=True):
                part[:] = received

    def _sum_in_pairs(self, values: NDArray[np.int64], bit: int) -> None:
        """Sum over the workers whose ranks differ from this one's only from `bit` upwards."""
        if bit == self._paired:
            return
        peer = self.rank ^ bit
        if len(values) < _FEWEST_HALVED or 2 * bit == self._paired:
            self._send_values(peer, values)
            self._add_values(peer, values)
            self._sum_in_pairs(values, 2 * bit)
            return
        kept, given = np.array_split(values, 2)[:: -1 if self.rank & bit else 1]
        self._send_values(peer, given)
        self._add_values(peer, kept)
        self._sum_in_pairs(kept, 2 * bit)
        self._send_values(peer, kept)
        self._take_values(peer, given)

    def _send_values(self, peer: int, values: NDArray[np.int64]) -> None:
        room = self._rooms.take(_core.packed_room(len(values)))
        self.send(peer, room[: _core.pack(values, room)])

    def _add_values(self, peer: int, values: NDArray[np.int64]) -> None:
        _require_in_step(_core.add_packed(values, self._receive(peer)))

    def _take_values(self, peer: int, values: NDArray[np.int64]) -> None:
        values.fill(0)
        self._add_values(peer, values)

    def _receive(self, peer: int) -> Message:
        self.raise_any_failure()
        message = self._inboxes[peer].get()
        if message is None:
            self.raise_any_failure()
        assert message is not None
        return message


class _Thread(Messenger):
    def __init__(self, rank: int, count: int, team: "list[_Thread]") -> None:
        super().__init__(rank, count)
        self.local_rank, self.threads = rank, max(_core.resolve_threads(0) // count, 1)
        self._team = team

    def send(self, peer: int, message: Message) -> None:
        self._team[peer].deliver(self.rank, message)

    def abandon(self, cause: BaseException) -> None:
        if cause is self._failure:
            return
        for thread in self._team:
            failure = RuntimeError(f"worker {self.rank} failed: {cause!r}")
            failure.__cause__ = cause
            thread.fail(failure)


def thread_workers(count: int) -> list[Workers]:
    """Give a `Workers` for each of `count` threads of this process, such as one for each GPU."""
    team: list[_Thread] = []
    team.extend(_Thread(rank, count, team) for rank in range(count))
    return list(team)


def _require_in_step(fits: bool) -> None:
    if not fits:
        raise RuntimeError("the workers are out of step; all must make the same calls in order")
