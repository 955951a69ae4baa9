"""What a model computes for each row of a table, and running a long job in stages."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._progress import Progress

# Long enough that each stage of a job would still repay starting a GPU.
STAGE_SECONDS = 2.0
_FEWEST_THREAD_ROWS = 256


class Job(NamedTuple):
    """Something to compute for each row of a table."""

    function: Callable[..., None]  # Takes the arguments of _core.predict.
    row_shape: tuple[int, ...]
    dtype: np.dtype[Any]
    row_seconds: float  # On one core, roughly.


def extend(
    options: "_core._Options",
    *,
    approximate: bool = False,
    background: "_core.BackgroundHandle | None" = None,
    labels: NDArray[np.float64] | None = None,
    offsets: NDArray[np.float64] | None = None,
) -> "_core._Options":
    """Add the rarer options. They are a bare tuple, since a named one would slow down one row."""
    return (*options[:5], approximate, background, labels, offsets)


def run_in_stages(
    job: Job,
    model: "_core.ModelHandle",
    options: "_core._Options",
    table: object,
    result: NDArray[Any],
) -> None:
    """Come back now and then, to show progress and to let Ctrl-C through."""
    rows, threads = len(result), _core.resolve_threads(options[1])
    stages = math.ceil(rows * job.row_seconds / (STAGE_SECONDS * threads))
    block = _FEWEST_THREAD_ROWS * threads
    step = math.ceil(rows / stages / block) * block
    with Progress("rows") as progress:
        for first in range(0, rows, step):
            progress.update(first, rows)
            part = result[first : first + step]
            job.function(model, options, part, table, first, len(part))
