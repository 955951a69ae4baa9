"""Timing through C, and through the command beside a peer that reads the same file."""

import importlib.util
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

import scoring
import training
from libraries.adapter import Adapter, Table
from trials import Figures, Trial, load, timed


def through_c(adapter: Adapter, trial: Trial) -> Figures:
    table, settings = load(trial.table, "kept"), trial.settings
    x, y = trial.table / "x.float32", trial.table / "y.float64"
    table.x.tofile(x)
    if trial.case.trains:
        table.y.astype(np.float64).tofile(y)
        arguments = ["train", y, *(word for pair in _parameters(trial).items() for word in pair)]
    else:
        seconds, place = trial.allowance / 4, (_backend(trial), settings.threads)
        model = adapter.for_c(scoring.trees_of(trial))
        arguments = [trial.case.job, *model, trial.size.batch, seconds, *place]
    yield "running", None
    output = _run("gb-through-c", x, table.x.shape[1], *arguments)
    yield "train" if trial.case.trains else "seconds", float(output)


def through_command(trial: Trial) -> Figures:
    source = _table_as_csv(trial)
    if trial.case.trains:
        options = [f"--{name}={value}" for name, value in _parameters(trial).items()]
        arguments = ["train", source, "--label=label", *options]
    else:
        verb = "predict" if trial.case.job == "predict" else "explain"
        place = f"--backend={_backend(trial)}", f"--threads={trial.settings.threads}"
        arguments = [verb, scoring.trees_of(trial).libgb, source, *place]
    figure = "train" if trial.case.trains else "seconds"
    yield figure, None
    yield (
        figure,
        min(timed(_run, "gb", *arguments, "-q", "-o", trial.table / "out")[1] for _ in range(2)),
    )


def from_csv(adapter: Adapter, trial: Trial) -> Figures:
    """A peer is charged for Arrow's reading of the file, but not for starting or for writing."""
    import pyarrow.csv

    def read(path: Path) -> Any:
        return np.column_stack(pyarrow.csv.read_csv(path).columns).astype(np.float32)

    pyarrow.set_cpu_count(trial.settings.threads)
    source = _table_as_csv(trial)
    reading = min(timed(read, source)[1] for _ in range(2))
    measure = training.measure if trial.case.trains else scoring.measure
    for name, figure in measure(adapter, trial):
        if figure is None or name in ("train", "seconds"):
            yield name, figure and figure + reading


def _table_as_csv(trial: Trial) -> Path:
    import pyarrow.csv

    table: Table = load(trial.table, "kept")[: trial.size.batch or None]
    columns = {f"f{j}": column for j, column in enumerate(table.x.T)}
    path = trial.table / "table.csv"
    pyarrow.csv.write_csv(
        pyarrow.table(columns | {"label": table.y} if trial.case.trains else columns), path
    )
    return path


def _backend(trial: Trial) -> str:
    return "gpu" if trial.settings.gpu else "cpu"


def _parameters(trial: Trial) -> dict[str, Any]:
    settings = trial.settings
    return settings.in_xgboost_terms() | {"rounds": settings.rounds, "backend": _backend(trial)}


def _run(program: str, *arguments: Any) -> str:
    """The programs are those of the build folder that holds the Python package."""
    package = importlib.util.find_spec("libgb")
    assert package
    command = list(map(str, [Path(str(package.origin)).parents[2] / "bin" / program, *arguments]))
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(process.stderr)
    return process.stdout
