"""Timing one library's predictions and explanations."""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from libraries.adapter import Adapter, Scorer, Trees, on_device
from trials import Figures, Trial, load, timed

MOST_PASSES = 5
FIRST_PART_ROWS = 16
TOLERANCE = 1e-3  # Of the mean size of libgb's values.

_models: dict[Any, tuple[Adapter, Any]] = {}


def trees_of(trial: Trial) -> Trees:
    assert trial.model
    return Trees(trial.model, load(trial.model, "kept"))


def _prepare(adapter: Adapter, trial: Trial, trees: Trees) -> Scorer:
    """A model that has been loaded serves every later trial in the process."""
    if trial.model not in _models:
        _models[trial.model] = adapter, adapter.load(trees)
    adapter, model = _models[trial.model]
    if trial.case.job == "predict":
        return (adapter.row_predictor if trial.case.batch == 1 else adapter.predictor)(model)
    return (adapter.explainer if trial.case.job == "shap" else adapter.interaction_explainer)(model)


def measure(adapter: Adapter, trial: Trial) -> Figures:
    case, batch = trial.case, trial.size.batch
    x, trees = load(trial.table, "kept").x, trees_of(trial)
    score, preparing = timed(_prepare, adapter, trial, trees)
    if case.cold:  # The GPU may have started in the preparation.
        yield "seconds", None
        yield "seconds", preparing + timed(score, x[:batch])[1]
        return
    if adapter.imports_trees and not adapter.is_slow_to_call:
        _check(score, trial, trees)
    if case.on_device and adapter.takes_device_arrays:
        score, x = _awaited(score), on_device(x, adapter.settings)
    yield from seconds_for(score, x, batch, trial.allowance, adapter.needs_whole_batch)


def seconds_for(score: Scorer, x: Any, batch: int, allowance: float, whole: bool) -> Figures:
    """Give the time for a batch, which unless `whole` may be scaled up from a part of it."""
    seconds, rows, fixed = allowance / 4, batch, 0.0
    if not whole and batch > FIRST_PART_ROWS:
        rows, fixed = yield from _part(score, x[:batch], seconds)
    yield "rows", rows
    for figure in _passes(score, x, rows, seconds):
        yield "seconds", figure and figure + max(figure - fixed, 0) * (batch / rows - 1)


def _check(score: Scorer, trial: Trial, trees: Trees) -> None:
    """Refuse to time a library that has misread the trees."""
    expected = load(trees.folder, "expected").get(trial.case.job)
    if expected is None or (trial.case.job == "shap" and trial.settings.outputs > 1):
        return
    expected = expected[: trial.size.batch]
    found = np.reshape(score(trees.table.x[: len(expected)]), (len(expected), -1))
    expected = expected.reshape(len(expected), -1)
    error = np.mean(np.abs(found[:, : expected.shape[1]] - expected)) / np.mean(np.abs(expected))
    if not error <= TOLERANCE:
        raise ValueError(f"its values differ from libgb's by {error:.2%}")


def _awaited(score: Scorer) -> Scorer:
    return lambda rows: (score(rows), rows.device.synchronize())


def _part(
    score: Scorer, x: Any, seconds: float
) -> Generator[tuple[str, None], None, tuple[int, float]]:
    """Give the rows that take long enough to show the pace, and the fixed cost of a call."""
    score(x[:1])
    fixed = timed(score, x[:1])[1]
    rows = FIRST_PART_ROWS
    while rows < len(x):
        yield "seconds", None
        if timed(score, x[:rows])[1] >= max(seconds, 3 * fixed):
            return rows, fixed
        rows *= 4
    return len(x), fixed


def _passes(score: Scorer, x: Any, rows: int, seconds: float) -> Iterator[float | None]:
    """Give the best mean for a call after each pass, and None before it.

    A pass goes through different rows, so that no cache holds just their paths.
    """
    yield None
    best = timed(score, x[:rows])[1]
    yield best
    if best > 4 * seconds:
        return
    calls = min(len(x) // rows, 1 + int(seconds / MOST_PASSES / best))
    parts = [x[first : first + rows] for first in range(0, calls * rows, rows)]

    def score_each() -> None:
        for part in parts:
            score(part)

    times: list[float] = []
    while len(times) < MOST_PASSES and sum(times) < seconds:
        yield None
        times.append(timed(score_each)[1])
        yield min(times) / calls
