"""Messages between the workers of one training, over Dask's own connections.

As in Dask's shuffle, a handler is added to each worker's server. So there is no further port, and
the cluster's protocol and security apply. Connections belong to the worker's event loop; the thread
that trains only hands messages over and waits for them.
"""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any

import distributed
import numpy as np
from distributed.protocol import to_serialize

from .._messengers import Message, Messenger

# Dask copies plain bytes. For a short message, that is quicker than giving it a frame of its own.
_MOST_COPIED = 64 << 10


class LostWorkerError(ConnectionError):
    def __init__(self, address: str) -> None:
        super().__init__(address)

    def __str__(self) -> str:
        return f"the worker {self.args[0]} was lost during training"


class Courier(Messenger):
    """Made, and closed, on the event loop. `name` is that of the training."""

    def __init__(self, worker: Any, name: str, addresses: Sequence[str]) -> None:
        super().__init__(addresses.index(worker.address), len(addresses))
        self._worker, self._name, self._addresses = worker, name, addresses
        self._loop = asyncio.get_running_loop()
        self._outboxes: dict[int, asyncio.Queue[Message]] = {}
        self._writers: list[asyncio.Task[None]] = []
        self._comms: list[Any] = []
        self._is_closed = False
        worker.handlers[name] = self._read_from

    def send(self, peer: int, message: Message) -> None:
        self._loop.call_soon_threadsafe(self._post, peer, message)

    def abandon(self, cause: BaseException) -> None:
        """The task is about to fail with the cause, whereupon the client ends the others'."""

    def close(self) -> None:
        self._is_closed = True
        self.fail(RuntimeError("the client has ended this training"))
        del self._worker.handlers[self._name]
        for writer in self._writers:
            writer.cancel()
        for comm in self._comms:
            comm.abort()

    def _post(self, peer: int, message: Message) -> None:
        if self._is_closed:
            return
        if peer not in self._outboxes:
            self._outboxes[peer] = asyncio.Queue()
            self._writers.append(asyncio.create_task(self._guard(peer, self._write_to(peer))))
        self._outboxes[peer].put_nowait(message)

    async def _write_to(self, peer: int) -> None:
        security = self._worker.connection_args
        comm = self._keep(await distributed.comm.connect(self._addresses[peer], **security))
        await comm.write({"op": self._name, "peer": self.rank, "reply": False})
        while True:
            message = (await self._outboxes[peer].get()).data
            await comm.write([to_serialize(message) if len(message) > _MOST_COPIED else message])

    async def _read_from(self, comm: Any, peer: int) -> None:
        async def read() -> None:
            while True:
                (message,) = await comm.read()
                self.deliver(peer, np.frombuffer(message, np.uint8))

        self._keep(comm)
        await self._guard(peer, read())
        comm.abort()

    def _keep(self, comm: Any) -> Any:
        comm.allow_offload = False  # Plain bytes need no thread to be serialised.
        self._comms.append(comm)
        return comm

    async def _guard(self, peer: int, traffic: Coroutine[None, None, None]) -> None:
        try:
            await traffic
        except OSError:
            self.fail(LostWorkerError(self._addresses[peer]))
        except Exception as error:
            self.fail(error)
