"""Time the command's reading of CSV beside PyArrow's, and prediction from frames beside arrays."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv

import libgb
import workloads

Job = Callable[[], Any]


def processor_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def compare(title: str, jobs: dict[str, Job], repeats: int) -> None:
    """Give the best times of each job, and their ratios to those of the first."""
    best = {name: np.full(2, np.inf) for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            began = np.array([time.perf_counter(), processor_seconds()])
            job()
            best[name] = np.minimum(best[name], [time.perf_counter(), processor_seconds()] - began)
    print(f"\n| {title} | Seconds | Ratio | CPU seconds | Ratio |\n|---|--:|--:|--:|--:|")
    first = next(iter(best.values()))
    for name, times in best.items():
        cells = (f"{own:.3f} | {own / other:.2f}" for own, other in zip(times, first, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


def reading_jobs(frame: pl.DataFrame, folder: Path, command: str, threads: int) -> dict[str, Job]:
    """The command has no way to read and do nothing, so it also measures or trains one stump."""
    table, model = folder / "table.csv", folder / "stump.gb"
    frame.write_csv(table)
    pa.set_cpu_count(threads)

    def run(*arguments: Any) -> None:
        options = ["--threads", str(threads), "--backend", "cpu", "--quiet"]
        subprocess.run([command, *arguments, *options], check=True, stdout=subprocess.DEVNULL)

    train = partial(run, "train", table, "--label=y", "--rounds=1", "--max-depth=1", "-o", model)
    train()
    return {
        "`pyarrow.csv.read_csv`": lambda: pyarrow.csv.read_csv(table),
        "`gb evaluate`: read, and measure a stump": partial(run, "evaluate", model, table),
        "`gb train`: read, bin, and grow a stump": train,
    }


def prediction_jobs(x: np.ndarray, y: np.ndarray, threads: int) -> dict[str, Job]:
    columns = {f"x{at}": np.ascontiguousarray(column) for at, column in enumerate(x.T)}
    settings: dict[str, Any] = {"rounds": 100, "max_depth": 8, "backend": "cpu", "threads": threads}
    model = libgb.train(x[:100_000], y[:100_000], feature_names=list(columns), **settings)
    tables = {
        "NumPy": x,
        "pandas, one block": pd.DataFrame(x, columns=list(columns)),
        "pandas, separate columns": pd.DataFrame(columns, copy=False),
        "Polars": pl.DataFrame(columns),
    }
    return {name: partial(model.predict, table) for name, table in tables.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--command", default=os.environ.get("GB_COMMAND", "build/bin/gb"))
    arguments = parser.parse_args()
    threads, repeats = arguments.threads, arguments.repeats

    x, y = workloads.make("medium", arguments.rows)
    frame = pl.DataFrame(x).with_columns(y=y)
    with tempfile.TemporaryDirectory() as folder:
        compare("CSV", reading_jobs(frame, Path(folder), arguments.command, threads), repeats)
    for dtype in ("float32", "float64"):
        compare(f"Predict, {dtype}", prediction_jobs(x.astype(dtype), y, threads), repeats)


if __name__ == "__main__":
    main()
