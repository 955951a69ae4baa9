"""Timing one library on one workload."""

import dataclasses
import gc
import re
import time
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from accuracy import loss
from libraries.adapter import Adapter, Scorer
from tasks import Task, load_table

Figure: TypeAlias = tuple[str, float]

WARMING_ROWS = 2_000
MOST_PREDICTED_ROWS = 1_000_000
MOST_EXPLAINED_ROWS = 200_000
MOST_EXPLAINED_VALUES = 100_000_000
LONG_ENOUGH_SECONDS = 1.0  # For a batch of SHAP values.
LATENCY_SECONDS = 0.2  # For a run of single rows.
PATIENCE_SECONDS = 20.0  # A job that has used this much is not repeated.


def measure(adapter: Adapter, task: Task) -> Iterator[Figure]:
    jobs = set(task.jobs) & set(adapter.jobs)
    if not jobs:
        return
    x, y = load_table(task.folder)
    rows = len(x) - task.held_out
    _warm(adapter, x[:WARMING_ROWS], y[:WARMING_ROWS])
    if "fit" in jobs:
        model = yield from _training(adapter, x[:rows], y[:rows], task.repeats)
        yield "loss", loss(adapter.predictor(model)(x[rows:]), y[rows:], task.settings.classes)
    else:
        model = adapter.fit(adapter.bin(x[:rows], y[:rows]))

    batch = x[: min(rows, MOST_PREDICTED_ROWS)]
    yield from _batches(adapter, model, batch, jobs, task.repeats, "host")
    if task.settings.gpu and adapter.takes_device_arrays and jobs & {"predict", "shap"}:
        import cupy

        yield from _batches(adapter, model, cupy.asarray(batch), jobs, task.repeats, "device")
    if "latency" in jobs:
        yield "predict_row_seconds", _latency(adapter.predictor(model), batch, task.repeats)
        yield "shap_row_seconds", _latency(adapter.explainer(model), batch, task.repeats)


def _warm(adapter: Adapter, x: Any, y: Any) -> None:
    """Start the library's threads and its GPU, and load its code."""
    brief = type(adapter)(dataclasses.replace(adapter.settings, rounds=2))
    brief.fit(brief.bin(x, y))


def _training(adapter: Adapter, x: Any, y: Any, repeats: int) -> Generator[Figure, None, Any]:
    """Bin afresh for each fit, since some libraries leave work in the table for the next one."""
    before = _memory("VmRSS")
    binning: list[float] = []
    fitting: list[float] = []
    while _again([sum(pair) for pair in zip(binning, fitting, strict=True)], repeats):
        data = model = None
        gc.collect()
        start = time.perf_counter()
        data = adapter.bin(x, y)
        middle = time.perf_counter()
        model = adapter.fit(data)
        fitting.append(time.perf_counter() - middle)
        binning.append(middle - start)
        if len(fitting) == 1 and (peak := _memory("VmHWM")):
            yield "peak_bytes", peak - before
    yield "bin_seconds", min(binning)
    yield "fit_seconds", min(fitting)
    yield "train_seconds", min(binning) + min(fitting)
    return model


def _batches(
    adapter: Adapter, model: Any, x: Any, jobs: set[str], repeats: int, place: str
) -> Iterator[Figure]:
    if "predict" in jobs:
        predict = _awaited(adapter.predictor(model), x)
        predict(x)
        yield f"predict_{place}_rate", len(x) / _best(lambda: predict(x), repeats)
    if "shap" in jobs:
        explain = _awaited(adapter.explainer(model), x)
        rows = _shap_batch(explain, x, max(adapter.settings.classes, 1))
        yield f"shap_{place}_rows", len(rows)
        yield f"shap_{place}_rate", len(rows) / _best(lambda: explain(rows), repeats)


def _awaited(scorer: Scorer, x: Any) -> Scorer:
    if not hasattr(x, "__cuda_array_interface__"):
        return scorer
    return lambda rows: (scorer(rows), x.device.synchronize())


def _shap_batch(explain: Scorer, x: Any, outputs: int) -> Any:
    """Grow a batch until it takes long enough, and a call's fixed cost is a fifth of it at most."""
    most = min(len(x), MOST_EXPLAINED_ROWS, MOST_EXPLAINED_VALUES // (x.shape[1] * outputs))
    explain(x[:1])
    enough = max(LONG_ENOUGH_SECONDS, 5 * _seconds(lambda: explain(x[:1])))
    rows = x[: min(most, 64)]
    while _seconds(lambda: explain(rows)) < enough and len(rows) < most:  # noqa: B023
        rows = x[: min(most, 3 * len(rows))]
    return rows


def _latency(scorer: Scorer, x: Any, repeats: int) -> float:
    """Give the mean time for one row. The rows differ, so that no cache holds just one path."""
    rows = [x[i : i + 1] for i in range(min(len(x), 10_000))]
    scorer(rows[0])
    del rows[1 + int(LATENCY_SECONDS / _seconds(lambda: scorer(rows[0]))) :]

    def score_each() -> None:
        for row in rows:
            scorer(row)

    return _best(score_each, repeats) / len(rows)


def _best(job: Callable[[], object], repeats: int) -> float:
    times: list[float] = []
    while _again(times, repeats):
        times.append(_seconds(job))
    return min(times)


def _again(times: list[float], repeats: int) -> bool:
    return len(times) < repeats and sum(times) < PATIENCE_SECONDS


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def _memory(field: str) -> int:
    """Give bytes of resident memory, or zero where the kernel does not keep this count."""
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0
