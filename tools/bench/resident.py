"""Time binning from a CuPy table beside XGBoost, and count what is copied to the host."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import cupyx.scipy.sparse
import numpy as np
import xgboost

import libgb
import report
import workloads

SPARSE_ROWS, SPARSE_COLUMNS, ROW_ENTRIES = 1_000_000, 100_000, 50
EXPLAINED_CELLS = 10**8


def make_sparse() -> tuple[Any, Any]:
    """Give a table in which the first columns are common, as words are in texts."""
    random = cupy.random.default_rng(0)
    entries = SPARSE_ROWS * ROW_ENTRIES
    columns = (SPARSE_COLUMNS ** random.random(entries)).astype(np.int32) - 1
    parts = (
        random.random(entries, np.float32),
        (cupy.arange(entries, dtype=np.int32) // ROW_ENTRIES, columns),
    )
    table = cupyx.scipy.sparse.coo_matrix(parts, (SPARSE_ROWS, SPARSE_COLUMNS)).tocsr()
    scores = table @ random.standard_normal(SPARSE_COLUMNS, np.float32)
    return table, (scores > cupy.median(scores)).astype(np.float32)


def milliseconds(work: Callable[[], object], repeats: int) -> float:
    """Give the median, after a call to warm up. Freeing the result is not counted."""
    times = []
    for _ in range(repeats + 1):
        cupy.cuda.runtime.deviceSynchronize()
        start = time.perf_counter()
        result = work()
        cupy.cuda.runtime.deviceSynchronize()
        times.append(time.perf_counter() - start)
        del result
    return 1e3 * float(np.median(times[1:]))


def bytes_to_host(work: Callable[[], object]) -> int:
    """Add up the whole process's copies, which PyTorch's profiler learns of from the driver."""
    from torch import profiler

    with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as profile:
        work()
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        profile.export_chrome_trace(str(trace))
        events = json.loads(trace.read_text())["traceEvents"]
    return sum(each["args"]["bytes"] for each in events if "Memcpy DtoH" in each.get("name", ""))


def train_and_explain(x: Any, y: Any) -> None:
    model = libgb.train(x, y, rounds=10, max_depth=6)
    libgb.TreeExplainer(model).shap_values(x[: EXPLAINED_CELLS // x.shape[1]])


def compare(name: str, x: Any, y: Any, repeats: int) -> str:
    on_host, labels = x.get(), y.get()
    ours = milliseconds(lambda: libgb.Dataset(x, y), repeats)
    from_host = milliseconds(lambda: libgb.Dataset(on_host, labels, backend="gpu"), repeats)
    line = f"| {name} | {ours:.1f} | {from_host:.1f} |"
    if name == "sparse":  # XGBoost does not train on CuPy's sparse matrices.
        return f"{line} | |"
    theirs = milliseconds(lambda: xgboost.QuantileDMatrix(x, y), repeats)
    return f"{line} {theirs:.1f} | {theirs / ours:.1f}x |"


def traffic(name: str, x: Any, y: Any) -> str:
    labels = y.get()
    size = x.data.nbytes + x.indices.nbytes if name == "sparse" else x.nbytes
    return f"| {name} | {size:,} | {bytes_to_host(lambda: train_and_explain(x, labels)):,} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", default=["medium", "tall", "wide", "sparse"])
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    tables = {
        name: make_sparse() if name == "sparse" else tuple(map(cupy.asarray, workloads.make(name)))
        for name in options.workloads
    }
    print(f"{report.hardware(gpu=True)}; XGBoost {xgboost.__version__}\n")
    print("| Bin, ms | libgb | libgb from the host | XGBoost | XGBoost over libgb |")
    print("|---|---:|---:|---:|---:|")
    for name, (x, y) in tables.items():
        print(compare(name, x, y, options.repeats), flush=True)
    print("\n| Bytes | Table | Copied to the host to train and explain |\n|---|---:|---:|")
    for name, (x, y) in tables.items():
        print(traffic(name, x, y), flush=True)


if __name__ == "__main__":
    main()
