"""The client's watch over the workers of one training."""

import contextlib
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from types import TracebackType
from typing import Any, Self

import distributed

from . import _member
from ._cluster import Client, Future
from ._courier import LostWorkerError

_POLL_SECONDS = 0.25
_PRIORITY = 1000  # Above other work, since all wait for the last to begin.


class Gang:
    """A task on each of some workers. However the `with` block ends, so do they."""

    def __init__(self, client: Client, addresses: list[str]) -> None:
        self._client, self._addresses = client, addresses
        self._name = f"libgb-{uuid.uuid4().hex}"
        self._memberships: list[Future] = []
        self._trainings: list[Future] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with contextlib.suppress(OSError):  # The scheduler may be what was lost.
            self._client.cancel(self._trainings)
            self._client.cancel(self._memberships)

    def start(self, orders: Sequence[_member.Order], futures: Mapping[object, Future]) -> None:
        for rank in range(len(orders)):
            key = f"libgb-join-{uuid.uuid4().hex}"
            arguments = self._addresses, key
            self._memberships.append(self._submit(rank, _member.join, *arguments, key=key))
        self._wait(self._memberships, self._addresses)
        for rank, order in enumerate(orders):
            partitions = (futures[key] for key in order.keys)
            self._trainings.append(self._submit(rank, _member.train, order, *partitions))

    def finish(self, meanwhile: Callable[[], None]) -> bytes:
        """Give the model's file, or raise the first failure."""
        self._wait(self._trainings, self._addresses, meanwhile)
        content: bytes = self._result(self._trainings[0])
        return content

    def news(self, *, stop: bool = False) -> _member.News:
        news: _member.News = self._result(self._submit(0, _member.news, stop))
        return news

    def _submit(
        self, rank: int, task: Callable[..., Any], *arguments: Any, key: str = ""
    ) -> Future:
        return self._client.submit(
            task,
            self._name,
            *arguments,
            key=key or f"libgb-{task.__name__}-{uuid.uuid4().hex}",
            workers=[self._addresses[rank]],
            priority=_PRIORITY,
        )

    def _result(self, future: Future) -> Any:
        self._wait([future], self._addresses[:1])
        return future.result()

    def _wait(
        self,
        futures: Sequence[Future],
        needed: Sequence[str],
        meanwhile: Callable[[], None] = lambda: None,
    ) -> None:
        """A task whose worker is gone would wait for ever, so look for the workers as well."""
        due = time.monotonic() + _POLL_SECONDS
        while True:
            pending = [future for future in futures if not future.done()]
            for future in futures:
                if future.status in ("error", "cancelled"):
                    self._raise(future)
            if not pending:
                return
            with contextlib.suppress(TimeoutError, distributed.client.FutureCancelledError):
                distributed.wait(pending, _POLL_SECONDS, "FIRST_COMPLETED")
            if time.monotonic() >= due:
                present = self._client.nthreads()
                for address in needed:
                    if address not in present:
                        raise LostWorkerError(address)
                meanwhile()
                due = time.monotonic() + _POLL_SECONDS

    def _raise(self, future: Future) -> None:
        try:
            future.result()
        except Exception as error:
            if future in self._trainings and not isinstance(error, LostWorkerError):
                rank = self._trainings.index(future)
                error.add_note(f"This came from worker {rank}, at {self._addresses[rank]}.")
            raise
