"""The client's watch over the workers of one training."""

import contextlib
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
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

    def __init__(self, client: Client, addresses: list[str], cuts: list[int]) -> None:
        self._client, self._addresses, self._cuts = client, addresses, cuts
        self._name = f"libgb-{uuid.uuid4().hex}"
        self._memberships: list[Future] = []
        self._trainings: list[Future] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self.is_in_touch:
            self._client.cancel(self._trainings + self._memberships)

    @property
    def is_in_touch(self) -> bool:
        """Once the client has lost the scheduler, that ends the tasks by itself."""
        return bool(self._client.status == "running")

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
            with contextlib.suppress(TimeoutError, CancelledError):
                distributed.wait(pending, _POLL_SECONDS, "FIRST_COMPLETED")
            if time.monotonic() >= due:
                self._require(needed)
                meanwhile()
                due = time.monotonic() + _POLL_SECONDS

    def _require(self, addresses: Sequence[str]) -> None:
        if not self.is_in_touch:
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
