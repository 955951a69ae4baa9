"""The client's watch over the workers of one training."""

import asyncio
import contextlib
import time
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import CancelledError, wait
from types import TracebackType
from typing import Any, Self

import distributed

from . import _member
from ._cluster import Client, Future
from ._courier import LostWorkerError

_POLL_SECONDS = 0.5
_PRIORITY = 1000  # Above other work, since all wait for the last to begin.


class Gang:
    """A task on each of some workers. However the `with` block ends, so do they."""

    def __init__(self, client: Client, addresses: list[str], cuts: list[int]) -> None:
        self._client, self._addresses, self._cuts = client, addresses, cuts
        self._name = _unique("libgb")
        self._memberships: list[Future] = []
        self._trainings: list[Future] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._client.status == "running":  # Otherwise the scheduler has done so.
            self._client.cancel(self._trainings + self._memberships)

    def start(self, orders: Sequence[_member.Order], futures: Mapping[object, Future]) -> None:
        for rank in range(len(orders)):
            key = _unique("libgb-join")
            self._memberships.append(self._submit(rank, key, _member.join, self._addresses, key))
        self._wait(self._memberships, lambda: None)
        for rank, order in enumerate(orders):
            key, partitions = _unique("libgb-train"), map(futures.get, order.keys)
            self._trainings.append(self._submit(rank, key, _member.train, order, *partitions))

    def finish(self, meanwhile: Callable[[], object]) -> bytes:
        """Give the model's file, or raise the first failure."""
        self._wait(self._trainings, meanwhile)
        content: bytes = self._from_first(
            lambda: self._client.gather(self._trainings[0], asynchronous=True)
        )
        return content

    def news(self, *, stop: bool = False) -> _member.News:
        first = self._addresses[0]
        answers = self._from_first(
            lambda: self._client.run(_member.news, self._name, stop, workers=[first])
        )
        return _member.News(*answers[first])

    def _from_first(self, request: Callable[[], Awaitable[Any]]) -> Any:
        """Ask the first worker. If it is gone, do not wait while the scheduler keeps trying it."""

        async def ask() -> Any:
            return await request()

        first = self._addresses[:1]
        self._require(first)
        answer = asyncio.run_coroutine_threadsafe(ask(), self._client.loop.asyncio_loop)
        try:
            while wait([answer], _POLL_SECONDS).not_done:
                self._require(first)
            return answer.result()
        finally:
            answer.cancel()

    def _submit(self, rank: int, key: str, task: Callable[..., Any], *arguments: Any) -> Future:
        place = [self._addresses[rank]]
        return self._client.submit(
            task, self._name, *arguments, key=key, workers=place, priority=_PRIORITY
        )

    def _wait(self, futures: Sequence[Future], meanwhile: Callable[[], object]) -> None:
        """A task whose worker is gone would wait for ever, so look for the workers as well."""
        due = time.monotonic() + _POLL_SECONDS
        while True:
            pending = [future for future in futures if future.status in ("pending", "lost")]
            for future in futures:
                if future.status in ("error", "cancelled"):
                    self._raise(future)
            if not pending:
                return
            with contextlib.suppress(TimeoutError, CancelledError):
                distributed.wait(pending, _POLL_SECONDS, "FIRST_COMPLETED")
            if time.monotonic() >= due:
                self._require(self._addresses)
                meanwhile()
                due = time.monotonic() + _POLL_SECONDS

    def _require(self, addresses: Sequence[str]) -> None:
        if self._client.status != "running":
            raise ConnectionError("the client lost its scheduler during training")
        present = self._client.nthreads()
        for address in addresses:
            if address not in present:
                raise LostWorkerError(address)

    def _raise(self, future: Future) -> None:
        try:
            future.result()
        except CancelledError:  # As when scattered partitions are lost with their worker.
            self._require(self._addresses)
            raise
        except Exception as error:
            if future in self._trainings and not isinstance(error, LostWorkerError):
                rank = self._trainings.index(future)
                error.add_note(
                    f"This came from worker {rank}, at {self._addresses[rank]}. It counts only its "
                    f"own rows, which follow the first {self._cuts[rank]:,} of X."
                )
            raise


def _unique(name: str) -> str:
    return f"{name}-{uuid.uuid4().hex}"
