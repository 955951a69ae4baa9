"""The process in which one library does its trials. See processes.py for the other end."""

import sys
from multiprocessing.connection import Connection

import interfaces
import libraries
import limits
import scoring
import training
import workloads
from libraries.adapter import Settings, Table, UnsupportedError
from trials import Figures, Trial

WARMING_ROWS = 1_000


def start(library: str, settings: Settings, cold: bool) -> str:
    """Give the version. A library that cannot train on this device fails here, and only once."""
    adapter = libraries.create(library, settings)
    if not cold and "fit" in libraries.LIBRARIES[library].jobs:
        training.warm(adapter, Table(*workloads.make("small", WARMING_ROWS)))
    return adapter.version


def measure(library: str, trial: Trial) -> Figures:
    adapter, case = libraries.create(library, trial.settings), trial.case
    if case.job == "limits":
        return limits.measure(trial)
    if case.job == "device memory":
        return training.measure_device_memory(adapter, trial)
    if case.interface == "c":
        return interfaces.through_c(adapter, trial)
    if case.interface == "command":
        ours = library == "libgb"
        return interfaces.through_command(trial) if ours else interfaces.from_csv(adapter, trial)
    return training.measure(adapter, trial) if case.trains else scoring.measure(adapter, trial)


def describe(error: Exception) -> tuple[str, str]:
    if isinstance(error, UnsupportedError):
        return "lacks", str(error)
    if isinstance(error, ModuleNotFoundError):
        return "problem", f"{error.name} is not installed"
    return "problem", " ".join(f"{type(error).__name__}: {error}".split())[:200]


def serve(pipe: Connection) -> None:
    library, settings, cold = pipe.recv()
    try:
        pipe.send(("done", start(library, settings, cold)))
    except Exception as error:
        pipe.send(describe(error))
    while trial := pipe.recv():
        try:
            for figure in measure(library, trial):
                pipe.send(figure)
            pipe.send(("done", None))
        except Exception as error:
            pipe.send(describe(error))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
