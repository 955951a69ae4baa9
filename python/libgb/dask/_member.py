"""One worker's part in a training. The functions at the end are what the client has it run."""

import asyncio
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import distributed

from .. import _training
from .._hooks import Round
from .._parameters import main_name
from . import _partitions
from ._courier import Courier, LostWorkerError

_WATCH_SECONDS = 0.05

# By the training's name and the worker's address, since a process may hold several workers.
_members: "dict[tuple[str, str], Member]" = {}


class Order:
    """What a worker is to do. Dask does not look inside it."""

    def __init__(
        self,
        pieces: list[dict[str, _partitions.Piece]],
        valid: list[tuple[str | None, list[dict[str, _partitions.Piece]] | None]],
        keywords: dict[str, Any],
        local_rank: int,
    ) -> None:
        self.pieces = pieces
        self.valid = valid  # None stands for the training set.
        self.keywords = keywords  # Those of `train`. The checkpoint is its content so far, or None.
        self.local_rank = local_rank
        tables = [pieces, *(own or [] for _, own in valid)]
        self.keys = _partitions.keys_of(batch for table in tables for batch in table)


class News(NamedTuple):
    latest: Round | None
    checkpoint: bytes | None  # If it has changed since the last news.


class Member:
    """Lasts for as long as the client wants the result of the task that made it."""

    def __init__(self, worker: Any, name: str, addresses: Sequence[str], key: str) -> None:
        self._worker, self._name = worker, name
        self._courier = Courier(worker, name, addresses)
        self._folder = Path(tempfile.mkdtemp(prefix="libgb-", dir=worker.local_directory))
        self._checkpoint = self._folder / "checkpoint.gb"
        self._checkpoint_sent: object = None
        self._latest: Round | None = None
        self._is_stopping = False
        self._watch = asyncio.create_task(self._close_after(key))
        _members[name, worker.address] = self

    def train(self, order: Order, partitions: dict[object, Any]) -> bytes | None:
        self._courier.local_rank = order.local_rank
        rows = _partitions.batches(order.pieces, partitions)
        valid = [
            (name, rows if pieces is None else _partitions.batches(pieces, partitions))
            for name, pieces in order.valid
        ]
        model = _training.train(
            rows,
            valid=[own for _, own in valid] if valid and valid[0][0] is None else dict(valid),
            workers=self._courier,
            verbose=False,
            **self._localise(order),
        )
        return model.to_bytes() if self._courier.rank == 0 else None

    def news(self, stop: bool) -> News:
        self._is_stopping |= stop
        if not self._checkpoint.exists():
            return News(self._latest, None)
        status, sent = self._checkpoint.stat(), self._checkpoint_sent
        self._checkpoint_sent = status.st_mtime_ns, status.st_size
        changed = sent != self._checkpoint_sent
        return News(self._latest, self._checkpoint.read_bytes() if changed else None)

    def _localise(self, order: Order) -> dict[str, Any]:
        keywords = dict(order.keywords)
        if all(value is None for name, value in keywords.items() if main_name(name) == "threads"):
            keywords["threads"] = self._worker.state.nthreads
        theirs = keywords.pop("callbacks", None) or ()
        keywords["callbacks"] = [self._note, *(theirs if self._courier.rank == 0 else ())]
        if "checkpoint" in keywords:
            if keywords["checkpoint"] is not None:
                self._checkpoint.write_bytes(keywords["checkpoint"])
            keywords |= {"checkpoint": self._checkpoint, "resume": True}
        return keywords

    def _note(self, latest: Round) -> bool:
        self._courier.raise_any_failure()  # A worker that is alone has no exchange to fail in.
        self._latest = latest
        return self._is_stopping

    async def _close_after(self, key: str) -> None:
        """The scheduler releases the task when the client does, or when the client is gone."""
        try:
            while self._is_wanted(key):
                await asyncio.sleep(_WATCH_SECONDS)
        finally:
            del _members[self._name, self._worker.address]
            self._courier.close()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _is_wanted(self, key: str) -> bool:
        task = self._worker.state.tasks.get(key)
        closing = self._worker.status.name in ("closing", "closed", "failed")
        return task is not None and task.state != "released" and not closing


async def join(name: str, addresses: Sequence[str], key: str) -> None:
    """`key` is that of this very task. Being a coroutine, it runs on the event loop."""
    Member(distributed.get_worker(), name, addresses, key)


def train(name: str, order: Order, *partitions: Any) -> bytes | None:
    """Give the model's file, on the first worker."""
    member = _member(name, distributed.get_worker().address)
    # Waiting for the others in one of the worker's few threads could deadlock with another training
    # that they began first.
    distributed.secede()
    return member.train(order, dict(zip(order.keys, partitions, strict=True)))


async def news(name: str, stop: bool, dask_worker: Any) -> News:
    """With `stop`, also have training end after this round. This is no task, so needs no slot."""
    return await asyncio.to_thread(_member(name, dask_worker.address).news, stop)


def _member(name: str, address: str) -> Member:
    if (name, address) not in _members:  # It has been restarted at the same address.
        raise LostWorkerError(address)
    return _members[name, address]
