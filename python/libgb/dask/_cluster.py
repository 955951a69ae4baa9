"""Which workers there are, and which device each should take."""

import os
import socket
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias

import distributed

from .._backends import Backend, backends

Client: TypeAlias = Any
Future: TypeAlias = Any

_DEVICE_VARIABLES = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")


def require_client(client: Client) -> None:
    if not isinstance(client, distributed.Client) or client.asynchronous:
        raise TypeError(f"the first argument must be a blocking distributed.Client, not {client!r}")


def local_ranks(client: Client) -> dict[str, int]:
    """Number each worker, by its address, among those that see the same devices."""
    seen: Counter[object] = Counter()
    ranks = {}
    for address, view in sorted(client.run(_view_of_devices, on_error="ignore").items()):
        ranks[address] = seen[view]
        seen[view] += 1
    return ranks


def _view_of_devices() -> tuple[str | None, ...]:
    return socket.gethostname(), *map(os.environ.get, _DEVICE_VARIABLES)


def own_backend(wanted: str | None, local_rank: int, job: str) -> str | None:
    """Give the backend for this worker. The first on a host needs no telling."""
    name = wanted or os.environ.get("GB_BACKEND") or "auto"
    if local_rank == 0 or name == "cpu":
        return wanted
    return choose_device(backends(), name, local_rank, job) or wanted


def choose_device(offered: Sequence[Backend], name: str, local_rank: int, job: str) -> str | None:
    """Deal out the GPUs of the backend that `name` would choose, if it has several."""
    for backend in offered:
        usable = [
            index
            for index, device in enumerate(backend.devices)
            if device.memory_bytes and not device.problem
        ]
        chosen = job in backend.chosen if name in ("auto", "gpu") else name == backend.name
        if chosen and len(usable) > 1:
            return f"{backend.name}:{usable[local_rank % len(usable)]}"
    return None
