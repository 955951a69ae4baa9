"""Times one MPI rank against two, each on one core: python tools/bench/ranks.py [BUILD]"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import workloads

CHECKOUT = Path(__file__).resolve().parents[2]
PARAMETERS = {"objective": "binary:logistic", "max_depth": 8, "learning_rate": 0.1}


def fit(build: Path, arguments: list[object]) -> tuple[float, float]:
    """Return the seconds of binning and of training, given the arguments of mpirun."""
    command = [build / "mpi/mpirun-local", *arguments]
    printed = subprocess.check_output([str(word) for word in command], text=True)
    binning, training = map(float, printed.split())
    return binning, training


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=CHECKOUT / "build")
    parser.add_argument("--rows", type=int, help="instead of those of medium")
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    x, y = workloads.make("medium", options.rows)
    settings = {**PARAMETERS, "rounds": options.rounds, "backend": "omp", "threads": 1}
    times: dict[int, list[tuple[float, float]]] = {1: [], 2: []}
    with tempfile.TemporaryDirectory() as name:
        table, models = Path(name, "table"), {ranks: Path(name, f"{ranks}.gb") for ranks in times}
        table.write_bytes(y.astype(np.float64).tobytes() + x.tobytes())
        for _ in range(options.repeats):
            for ranks, found in times.items():
                launch = ["-n", ranks, "-bind-to", "core", options.build / "bench/ranks"]
                pairs = [word for pair in settings.items() for word in pair]
                found.append(fit(options.build, [*launch, table, *x.shape, models[ranks], *pairs]))
        if models[1].read_bytes() != models[2].read_bytes():
            raise SystemExit("the two models differ")

    fits = {ranks: statistics.median(map(sum, found)) for ranks, found in times.items()}
    for ranks, found in times.items():
        binning, training = map(statistics.median, zip(*found, strict=True))
        print(f"{ranks}: fit {fits[ranks]:.2f} s (bin {binning:.2f} s, train {training:.2f} s)")
    print(f"two ranks are {fits[1] / fits[2]:.2f}x as fast as one, and give the same bytes")


if __name__ == "__main__":
    main()
