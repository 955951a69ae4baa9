"""What is measured, and how much of it fits in the time allowed."""

import random
from dataclasses import dataclass, field
from typing import NamedTuple

import workloads
from features import Feature
from libraries.adapter import Settings

LEAST_ROUNDS = 5
LEAST_ROWS = 2_000
MOST_REPEATS = 3
MODEL_ROWS = 100_000
MODEL_VALUES = 20_000_000


class Pace(NamedTuple):
    """XGBoost's rough seconds, on one thread or on a GPU. They only size the measurements."""

    binning: float  # For each value.
    tallying: float  # For each value and level of a tree.
    searching: float  # For each bin of each node.
    tree: float


CPU_PACE = Pace(1.3e-7, 8e-10, 1e-8, 0)
GPU_PACE = Pace(4e-9, 5e-12, 1e-10, 4e-3)


@dataclass(frozen=True)
class Host:
    hardware: str
    gpu: bool
    threads: int
    avx512: bool


class Request(NamedTuple):
    """The options of these names."""

    seed: int
    rounds: int
    depth: int
    allowance: float  # Seconds, for a case with a share of one.
    repeats: int  # The fewest.
    rows: int | None  # The most.
    splits: int


@dataclass(frozen=True)
class Case:
    name: str
    job: str  # "fit", "device memory", "predict", "shap", "interactions" or "limits".
    table: str = "medium"  # A workload, or else the name of a real table.
    feature: Feature = field(default_factory=Feature)
    share: float = 1  # Of the allowance. A fit with none is never cut down.
    rows: int | None = None  # To train on, in place of the workload's.
    columns: int | None = None
    rounds: int | None = None
    threads: int | None = None
    batch: int = 0  # Rows to score in each call.
    on_device: bool = False
    interface: str = "python"  # Or "c", or "command".
    cold: bool = False  # In a new process, with no warming up.

    @property
    def trains(self) -> bool:
        return self.job in ("fit", "device memory")

    @property
    def real(self) -> bool:
        return self.table not in workloads.SHAPES


class Size(NamedTuple):
    """Figures are compared only if they have this in common."""

    seed: int
    rows: int
    columns: int
    rounds: int
    depth: int
    batch: int
    repeats: int


def settings_for(case: Case, host: Host, size: Size, classes: int) -> Settings:
    threads, feature = case.threads or host.threads, case.feature
    return Settings(
        host.gpu, threads, size.rounds, size.depth, classes, feature.settings, feature.own_objective
    )


def size_of(case: Case, host: Host, request: Request) -> Size:
    """This depends on nothing that is measured, so a later run has the same sizes."""
    depth = case.feature.settings.get("max_depth", request.depth)
    size = Size(request.seed, 0, 0, case.rounds or request.rounds, depth, 0, request.repeats)
    if case.real:
        return size._replace(repeats=request.splits)
    shape = workloads.SHAPES[case.table]
    columns = case.columns or shape.columns
    drawn = round(shape.rows * random.Random(f"{case.table} {request.seed}").uniform(0.95, 1.05))
    rows = min(case.rows or drawn, request.rows or 2**63)
    if not case.trains:
        rows = min(rows, MODEL_ROWS, MODEL_VALUES // columns)
        batch = min(case.batch, request.rows or case.batch)
        return size._replace(rows=rows, columns=columns, batch=batch)
    size = size._replace(rows=rows, columns=columns)
    return _cut_down(size, case, host, request.allowance * case.share) if case.share else size


def _cut_down(size: Size, case: Case, host: Host, seconds: float) -> Size:
    """Give fewer rounds; and fewer rows if their binning, or the least rounds, take too long."""
    shape, settings = workloads.SHAPES[case.table], case.feature.settings
    pace = GPU_PACE if host.gpu else CPU_PACE
    budget = seconds * (1 if host.gpu else (case.threads or host.threads) ** 0.85)
    trees = (shape.classes if shape.classes > 2 else 1) * settings.get("num_parallel_tree", 1)
    values = size.columns * shape.stored
    tallying = trees * values * (size.depth or 10) * pace.tallying
    affordable = budget / max(values * pace.binning, LEAST_ROUNDS * tallying)
    rows = min(size.rows, max(int(affordable), LEAST_ROWS))

    nodes = settings.get("max_leaves") or 2**size.depth
    bins = size.columns * min(settings.get("max_bin", 256), shape.distinct)
    each = rows * tallying + trees * (nodes * bins * pace.searching + pace.tree)
    rounds = min(size.rounds, max(int(budget / each), LEAST_ROUNDS))
    repeats = min(int(budget / (rounds * each + rows * values * pace.binning)), MOST_REPEATS)
    return size._replace(rows=rows, rounds=rounds, repeats=max(size.repeats, repeats))
