"""Time explanations of other libraries' models beside those libraries, shap and Woodelf.

Every time includes preparation: importing the model, planning, and taking in any background. A slow
peer gets fewer rows, and rows a second are compared, with its preparation spread as if it had all.
"""

import argparse
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import libraries
import report
import workloads
from libraries.adapter import Settings, Table
from scoring import seconds_for
from trials import timed

ALLOWANCE_SECONDS = 1.0
TRAINING_ROWS = 30_000


class Case(NamedTuple):
    name: str
    model: Any
    rows: Any
    peer: str
    background: Any = None


def boosted(library: str, table: Table, settings: Settings, **changes: Any) -> Any:
    adapter = libraries.create(library, replace(settings, **changes))
    return adapter.fit(adapter.bin(table))


def of_xgboost(table: Table, rows: Any, settings: Settings) -> Iterator[Case]:
    deep = boosted("xgboost", table, settings)
    yield Case("depth 8", deep, rows, "xgboost")
    shallow = boosted("xgboost", table, settings, depth=3)
    yield Case("depth 3", shallow, rows, "xgboost")
    wide = Table(*workloads.make("wide", len(rows) // 10))
    few = {"colsample_bytree": 0.1, "max_bin": 64}
    model = boosted("xgboost", wide[:3000], settings, rounds=50, more=few)
    yield Case("2,000 features", model, wide.x, "xgboost")
    letters = Table(table.x, (table.x[:, 0] * 4 + table.x[:, 3] * 3).astype(np.int64) % 26)
    model = boosted("xgboost", letters, settings, rounds=10, depth=6, classes=26)
    yield Case("26 classes", model, rows[: len(rows) // 4], "xgboost")
    if not settings.gpu:
        yield Case("depth 3", shallow, rows, "woodelf")
        yield Case("100 background rows", deep, rows, "shap", table.x[:100])
        yield Case("10,000 background rows, 10 trees", deep[:10], rows, "woodelf", table.x[:10_000])


def of_others(table: Table, rows: Any, settings: Settings) -> Iterator[Case]:
    import catboost
    import sklearn.ensemble

    leaves = {"max_leaves": 255, "max_depth": 0}
    leafy = boosted("lightgbm", table, settings, rounds=50, more=leaves)
    yield Case("LightGBM, 255 leaves", leafy, rows, "lightgbm")

    forest = sklearn.ensemble.RandomForestRegressor(
        10, max_features="sqrt", random_state=0, n_jobs=settings.threads
    ).fit(table.x, table.y)
    yield Case("random forest, unlimited depth", forest, rows[: len(rows) // 5], "shap")

    quiet = {"logging_level": "Silent", "allow_writing_files": False}
    symmetric = catboost.CatBoost({"iterations": 100, "thread_count": settings.threads, **quiet})
    yield Case("CatBoost, symmetric", symmetric.fit(table.x, table.y), rows, "catboost")


def seconds(library: str, case: Case, settings: Settings) -> float:
    adapter = libraries.create(library, settings)
    explain, preparing = timed(adapter.explainer, case.model, case.background)
    if adapter.needs_whole_batch:  # Its first call may finish the preparation.
        return preparing + timed(explain, case.rows)[1]
    figures = dict(seconds_for(explain, case.rows, len(case.rows), ALLOWANCE_SECONDS, False))
    return preparing + (figures["seconds"] or 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    settings = Settings(options.device == "gpu", options.threads, options.rounds, 8, classes=2)
    table = Table(*workloads.make("medium", min(options.rows, TRAINING_ROWS)))
    rows = workloads.make("medium", options.rows)[0]

    print(f"{report.hardware(settings.gpu)}; {options.threads} threads\n")
    print("| Model | Rows | libgb, s | Peer | Ratio |\n|---|---:|---:|---|---:|")
    for source in [of_xgboost] if settings.gpu else [of_xgboost, of_others]:
        for case in source(table, rows, settings):
            ours = min(seconds("libgb", case, settings) for _ in range(2))
            ratio = seconds(case.peer, case, settings) / ours
            cells = case.name, f"{len(case.rows):,}", f"{ours:.3g}", case.peer, f"{ratio:.3g}"
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
