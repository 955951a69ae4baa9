"""What the host offers, and what was used."""

from typing import NamedTuple

from . import _core


class Device(NamedTuple):
    """One piece of hardware."""

    name: str
    memory_bytes: int  # Zero where the device works in the host's memory.
    problem: str | None  # Why it cannot be used.


class Backend(NamedTuple):
    """A plugin on the search path. Its jobs are among "train", "predict" and "explain"."""

    name: str
    path: str
    abi: tuple[int, int]
    priority: int
    problem: str | None  # Why it cannot be used.
    offers: list[str]
    chosen: list[str]  # The jobs that would come here if they were large.
    devices: list[Device]


def backends() -> list[Backend]:
    """Load and probe every plugin, and report on each, usable or not."""
    return [
        Backend(*report, devices=[Device(*device) for device in devices])
        for report, devices in _core.list_backends()
    ]


def last_backend() -> str | None:
    """Name the backend of this thread's latest job, such as "omp" or "cuda:0"."""
    return _core.last_backend()
