"""Train on a long table that exists only a batch at a time, and give the peak resident memory."""

import argparse
import resource
import signal
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import libgb
import workloads

BATCH_ROWS = 100_000


def batches(x: np.ndarray, y: np.ndarray, rows: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each batch is the same rows of `tall` with noise of its own."""
    for first in range(0, rows, BATCH_ROWS):
        count = min(BATCH_ROWS, rows - first)
        noise = np.random.default_rng(first).random((count, x.shape[1]), np.float32)
        yield x[:count] + noise, y[:count]


def report(stage: str, began: float) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"{stage:8} {time.perf_counter() - began:7.1f} s   peak {peak / 1e9:.3f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=40_000_000)
    parser.add_argument("--seconds", type=int, default=0, help="cut training short after so long")
    parser.add_argument("--once", action="store_true", help="as an iterator, which is spooled")
    parser.add_argument(
        "parameters", nargs="*", metavar="NAME=VALUE", help="such as rounds=5; the rest are default"
    )
    arguments = parser.parse_args()
    parameters: dict[str, Any] = dict(each.split("=", 1) for each in arguments.parameters)

    x, y = workloads.make("tall", BATCH_ROWS)
    began = time.perf_counter()
    report("started", began)
    source: Any = lambda: batches(x, y, arguments.rows)  # noqa: E731
    dataset = libgb.Dataset(source() if arguments.once else source, backend="omp", **parameters)
    report("binned", began)
    signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    signal.alarm(arguments.seconds)
    try:
        outcome = f"{libgb.train(dataset).rounds} rounds"
    except KeyboardInterrupt:
        outcome = "cut short"
    report("trained", began)
    print(f"{arguments.rows:,} rows of {x.shape[1]} columns, {outcome}")


if __name__ == "__main__":
    main()
