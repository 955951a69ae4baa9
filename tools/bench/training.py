"""Timing one library's binning and fitting."""

import contextlib
import ctypes
import dataclasses
import gc
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from accuracy import held_out_loss
from libraries.adapter import Adapter, Table, sigmoid
from processes import resident_bytes
from trials import Figures, Trial, load, timed

POLLING_SECONDS = 0.001


def warm(adapter: Adapter, table: Table) -> None:
    """Start the library's threads and its GPU, load its code, and learn what it refuses."""
    adapter.accept(table)
    settings = adapter.settings
    more = {**settings.more, "max_depth": 2}
    if "max_leaves" in more:
        more["max_leaves"] = 4
    brief = type(adapter)(dataclasses.replace(settings, rounds=1, more=more))
    brief.fit(brief.bin(table))


def measure(adapter: Adapter, trial: Trial) -> Figures:
    """Bin afresh for each fit, since some libraries leave work in the table for the next one."""
    if not trial.case.cold:
        warm(adapter, load(trial.table, "warming"))
    times: list[tuple[float, float, float]] = []
    losses: list[float | None] = []
    for kept, held_out in _splits(trial):
        data = valid = model = None
        before = _reset_peak()
        yield "train", None
        data, binning = timed(adapter.bin, kept)
        if trial.case.feature.validates:
            valid = adapter.bin(held_out, data)
        yield "fit", None
        model, fitting = timed(adapter.fit, data, valid)
        if not times:
            yield "peak", resident_bytes("self", "VmHWM") - before
        times.append((binning, fitting, binning + fitting))
        yield from zip(("bin", "fit", "train"), map(min, zip(*times, strict=True)), strict=True)
        if not trial.case.cold and (trial.case.real or not losses):
            yield "loss", None
            predictions = adapter.predictor(model)(held_out.x)
            if adapter.settings.own_objective and not adapter.own_objective_has_link:
                predictions = sigmoid(predictions)
            losses.append(held_out_loss(predictions, held_out, adapter.settings))
    if known := [loss for loss in losses if loss is not None]:
        yield "loss", float(np.mean(known))


def _splits(trial: Trial) -> Iterator[tuple[Table, Table]]:
    """A real table has another random fifth held out in each repeat."""
    table = load(trial.table, "kept")
    random = np.random.default_rng(trial.size.seed)
    for _ in range(1 if trial.case.cold else trial.size.repeats):
        if trial.case.real:
            held_out, kept = np.split(random.permutation(len(table.y)), [len(table.y) // 5])
            yield table[kept], table[held_out]
        else:
            yield table, load(trial.table, "held_out")


def _reset_peak() -> int:
    """Give back what earlier trials freed, and then give the bytes that are resident."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    with contextlib.suppress(OSError):  # The peak is then that of the process's whole life.
        Path("/proc/self/clear_refs").write_text("5")
    return resident_bytes("self")


def measure_device_memory(adapter: Adapter, trial: Trial) -> Figures:
    """The process is new, so no pool holds memory from an earlier trial."""
    import cupy

    warm(adapter, load(trial.table, "warming"))
    table = load(trial.table, "kept")
    free = [cupy.cuda.runtime.memGetInfo()[0]]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(POLLING_SECONDS):
            free.append(cupy.cuda.runtime.memGetInfo()[0])

    threading.Thread(target=watch, daemon=True).start()
    yield "fitting", None
    data = adapter.bin(table)
    adapter.fit(data)
    free.append(cupy.cuda.runtime.memGetInfo()[0])
    done.set()
    copied = adapter.copies_table_to_device and "sparse" not in table.traits()
    yield "peak", free[0] - min(free) - (table.x.nbytes if copied else 0)
