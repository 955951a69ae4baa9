"""Time training on a Dask cluster of this host, beside xgboost.dask on the same one.

Each time covers binning and training, from partitions that are already in the workers' memory.
"""

import argparse
import contextlib
import dataclasses
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dask.array
import distributed
import numpy as np

import accuracy
import libgb.dask
import workloads
from libraries.adapter import Settings

LOOPBACK_SOURCE = Path(__file__).resolve().parents[2] / "mpi/loopback.c"
HELD_OUT_ROWS = 100_000

# Takes the client, X, y and the settings, and gives the function that predicts.
Trainer = Callable[[Any, Any, Any, Settings], Callable[[Any], Any]]


def by_libgb(client: Any, x: Any, y: Any, settings: Settings) -> Callable[[Any], Any]:
    parameters = settings.in_xgboost_terms()
    return libgb.dask.train(client, x, y, rounds=settings.rounds, **parameters).predict


def by_xgboost(client: Any, x: Any, y: Any, settings: Settings) -> Callable[[Any], Any]:
    import xgboost.dask

    data = xgboost.dask.DaskQuantileDMatrix(client, x, y, max_bin=settings.bins)
    result = xgboost.dask.train(
        client,
        settings.in_xgboost_terms() | {"tree_method": "hist"},
        data,
        settings.rounds,
        coll_cfg=xgboost.collective.Config(tracker_host_ip="127.0.0.1"),
    )
    predict: Callable[[Any], Any] = result["booster"].inplace_predict
    return predict


TRAINERS: dict[str, Trainer] = {"libgb": by_libgb, "xgboost": by_xgboost}


def deal(client: Any, array: Any, partitions: int) -> Any:
    """Give the workers a partition each in turn, which favours neither library."""
    workers, parts = sorted(client.nthreads()), []
    for at, part in enumerate(np.array_split(array, partitions)):
        future = client.scatter(part, workers=[workers[at % len(workers)]], hash=False)
        parts.append(dask.array.from_delayed(dask.delayed(future), part.shape, part.dtype))
    return dask.array.concatenate(parts)


@contextlib.contextmanager
def private_cluster(workers: int, threads: int) -> Iterator[Any]:
    """XGBoost has no option to keep its workers' sockets to loopback, so `bind` is replaced."""
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/loopback.so"
        subprocess.run(["cc", "-shared", "-fPIC", LOOPBACK_SOURCE, "-o", library], check=True)
        os.environ["LD_PRELOAD"] = library
        with distributed.Client(
            n_workers=workers,
            threads_per_worker=threads,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as client:
            yield client


def cpu_seconds(client: Any) -> float:
    return float(np.mean(list(client.run(lambda: time.process_time()).values())))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=workloads.SHAPES, default="medium")
    parser.add_argument("--libraries", choices=TRAINERS, nargs="+", default=list(TRAINERS))
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--threads", type=int, default=1, help="of each worker")
    parser.add_argument("--partitions", type=int, default=4, help="for each worker")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--depth", type=int, default=8)
    parser.add_argument("--repeats", type=int, default=2)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    shape = workloads.SHAPES[arguments.workload]
    x, y = workloads.make(arguments.workload, shape.rows + HELD_OUT_ROWS)
    settings = Settings(False, arguments.threads, arguments.rounds, arguments.depth, shape.classes)
    with private_cluster(arguments.workers, arguments.threads) as client:
        partitions = arguments.partitions * arguments.workers
        for name in arguments.libraries:
            train, times = TRAINERS[name], []
            warm_up = (deal(client, each[:20_000], partitions) for each in (x, y))
            train(client, next(warm_up), next(warm_up), dataclasses.replace(settings, rounds=2))
            for _ in range(arguments.repeats):
                rows, labels = (deal(client, each[: shape.rows], partitions) for each in (x, y))
                used, start = cpu_seconds(client), time.perf_counter()
                predict = train(client, rows, labels, settings)
                times.append((time.perf_counter() - start, cpu_seconds(client) - used))
            loss = accuracy.loss(predict(x[shape.rows :]), y[shape.rows :], shape.classes)
            seconds, cpu = min(times)
            print(f"{name:8} {seconds:6.2f} s, {cpu:6.2f} s of CPU a worker, loss {loss:.4f}")


if __name__ == "__main__":
    main()
