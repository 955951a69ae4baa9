"""The hardware's measured limits, and a model of the work that each kernel cannot avoid."""

import json
import math
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import scoring
from cases import Size
from libraries.adapter import Settings
from trials import Figures, Trial, timed

STREAM_BYTES = 1 << 29
GRADIENT_BYTES = 8
STEP_OPERATIONS = 2  # A comparison, and the choice of a child.
# The multiplications at one point, of a split whose children are both leaves and of any other.
TWIG_OPERATIONS, FORK_OPERATIONS = 2, 5


def measure(trial: Trial) -> Figures:
    yield from _trees(json.loads(scoring.trees_of(trial).xgboost.read_text()))
    yield from _hardware(trial.settings)


def _hardware(settings: Settings) -> Figures:
    """Bytes read and written by a large copy, and multiply-adds of a float32 matrix product."""
    arrays: Any = __import__("cupy") if settings.gpu else np
    threads, side = (1, 8192) if settings.gpu else (settings.threads, 4096)
    source, copy = arrays.ones((2, threads, STREAM_BYTES // threads), np.uint8)
    square = arrays.ones((side, side), np.float32)

    def best(job: Any) -> float:
        def finish() -> None:
            job()
            if settings.gpu:
                square.device.synchronize()

        return min(timed(finish)[1] for _ in range(4))

    with ThreadPoolExecutor(threads) as pool:
        spread = map if settings.gpu else pool.map
        yield "bytes", 2 * source.nbytes / best(lambda: list(spread(arrays.copyto, copy, source)))
    yield "operations", side**3 / best(lambda: square @ square)


def _trees(model: Any) -> Figures:
    """Give the means for a tree and a row. Covers stand for the shares of the rows."""
    counts = []
    for tree in model["learner"]["gradient_booster"]["model"]["trees"]:
        left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
        shares, splits = np.array(tree["sum_hessian"]) / tree["sum_hessian"][0], left >= 0
        searched = splits & (splits[left] | splits[right])
        tallies = 1 + np.minimum(shares[left], shares[right])[searched].sum()
        counts.append((searched.sum(), (splits & ~searched).sum(), shares[splits].sum(), tallies))
    yield from zip(
        ("forks", "twigs", "steps", "tallies"), np.mean(counts, axis=0).tolist(), strict=True
    )


def work(job: str, size: Size, trees: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    """Give the "bytes" and the "operations" of a measurement."""
    if job == "fit":
        tallied = size.rows * size.rounds * trees["tallies"]
        yield "bytes", tallied * (size.columns + GRADIENT_BYTES)
        yield "operations", tallied * size.columns * 2
    elif job == "predict":
        yield "bytes", size.batch * (4 * size.columns + 8)
        yield "operations", size.batch * size.rounds * trees["steps"] * STEP_OPERATIONS
    else:
        points = math.ceil(size.depth / 2)
        yield "bytes", size.batch * 8 * size.columns
        each = trees["forks"] * FORK_OPERATIONS + trees["twigs"] * TWIG_OPERATIONS
        yield "operations", size.batch * size.rounds * points * each
