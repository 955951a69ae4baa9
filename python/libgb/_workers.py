"""Processes or threads that each hold some of a table's rows."""

import abc
import contextlib
import operator
import pickle
import traceback
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

_Value = TypeVar("_Value")


class Workers(abc.ABC):
    """How one worker reaches the others. Give it to `Dataset` or `train` as `workers`.

    Together they train the very model that one process would on all their rows in the order of
    their ranks. All make the same calls in the same order, with the same parameters but for
    `backend` and `threads`. They must trust each other, since they exchange pickles.

    The arrays that the methods are given are libgb's own memory, and must not outlive the call.
    """

    rank: int  # From zero.
    count: int
    local_rank: int = 0  # Among those of this host, which take its GPUs in turn.
    threads: int = 0  # If positive, the most that this worker takes unless it is told a number.

    @abc.abstractmethod
    def sum(self, values: NDArray[np.int64]) -> None:
        """Replace each of the values with its sum over the workers."""

    @abc.abstractmethod
    def gather(self, content: NDArray[np.uint8], starts: list[int]) -> None:
        """Fill in the others' parts. That of rank r is content[starts[r] : starts[r + 1]]."""

    @abc.abstractmethod
    def abandon(self, cause: BaseException) -> None:
        """This worker has failed: make the pending and later calls of the others raise."""


class Team:
    """A worker's part in collective calls. Without `workers`, it is alone."""

    def __init__(self, workers: Workers | None) -> None:
        if not (workers is None or isinstance(workers, Workers)):
            raise TypeError(f"workers must be a libgb.Workers, not {workers!r}")
        self._workers = workers
        self.rank = operator.index(workers.rank) if workers else 0
        self.count = operator.index(workers.count) if workers else 1
        if not 0 <= self.rank < self.count < 2**32:
            raise ValueError(f"this is worker {self.rank} of {self.count}, but ranks count from 0")
        hints = (workers.local_rank, workers.threads) if workers else (0, 0)
        self.place = (self.rank, self.count, *hints)  # For the extension.
        self._failure: BaseException | None = None  # Of an exchange that the core asked for.

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """Have a block succeed on every worker, or raise on every worker."""
        if not self._workers:
            yield
            return
        try:
            yield
            self.all(True)
        except BaseException as error:
            cause = self._failure or error
            self._workers.abandon(cause)
            if cause is error:
                raise
            raise cause from cause.__cause__

    def all(self, truth: bool) -> bool:
        """Whether it is so on every worker."""
        votes = np.array([truth], np.int64)
        if self._workers:
            self._workers.sum(votes)
        return bool(votes[0] == self.count)

    def share(self, own: _Value) -> list[_Value]:
        """Give the value of every worker, in the order of their ranks."""
        if not self._workers:
            return [own]
        part = np.frombuffer(pickle.dumps(own), np.uint8)
        starts = np.zeros(self.count + 1, np.int64)
        starts[self.rank + 1 :] = len(part)
        self._workers.sum(starts)
        content = np.empty(starts[-1], np.uint8)
        content[starts[self.rank] : starts[self.rank + 1]] = part
        self._workers.gather(content, starts.tolist())
        return [pickle.loads(each.data) for each in np.split(content, starts[1:-1])]

    # The extension calls these two for the core. They give whether all went well.

    def sum(self, values: memoryview) -> bool:
        return self._attempt(lambda workers: workers.sum(np.frombuffer(values, np.int64)))

    def gather(self, content: memoryview, starts: bytes) -> bool:
        places = np.frombuffer(starts, np.uint64).tolist()
        return self._attempt(
            lambda workers: workers.gather(np.frombuffer(content, np.uint8), places)
        )

    def _attempt(self, exchange: Callable[[Workers], None]) -> bool:
        assert self._workers
        try:
            if self._failure is None:
                exchange(self._workers)
        except BaseException as error:
            # A debugger would find arrays in these frames whose memory the core has freed.
            traceback.clear_frames(error.__traceback__)
            self._failure = error
        return self._failure is None
