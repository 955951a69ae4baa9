"""Giving one library one table, in a process of its own."""

import os
import pickle
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from libraries.adapter import Settings


@dataclass(frozen=True)
class Task:
    library: str
    folder: Path  # Holds the table, and the files that the two processes exchange.
    settings: Settings
    jobs: tuple[str, ...]  # Among JOBS, or "accuracy" alone.
    repeats: int  # Timings of each job, or splits of the table.
    seed: int
    held_out: int = 0  # The rows at the end of the table that are not trained on.


@dataclass
class Result:
    library: str
    version: str | None = None
    figures: dict[str, float] = field(default_factory=dict)
    problem: str | None = None  # Why some or all figures are lacking.


def save_table(folder: Path, x: Any, y: Any) -> None:
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)


def load_table(folder: Path) -> tuple[Any, Any]:
    return np.load(folder / "x.npy"), np.load(folder / "y.npy")


def save_result(task: Task, result: Result) -> None:
    (task.folder / "result").write_bytes(pickle.dumps(result))


def run(task: Task) -> Result:
    """Give what the library managed, even if it then failed or crashed."""
    save_result(task, Result(task.library))
    process = subprocess.run(
        [sys.executable, Path(__file__).with_name("worker.py")],
        input=pickle.dumps(task),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | {"OMP_NUM_THREADS": str(task.settings.threads)},
    )
    result: Result = pickle.loads((task.folder / "result").read_bytes())
    if process.returncode and not result.problem:
        last_words = process.stdout.decode(errors="replace").strip().splitlines()[-1:]
        result.problem = ": ".join([f"ended with status {process.returncode}", *last_words])
    return result
