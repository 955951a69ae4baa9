import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import libgb as gb


@pytest.fixture(scope="session")
def x():
    """Values that every numeric type holds exactly, so that all forms of them must agree."""
    values = np.random.default_rng(0).integers(0, 100, (600, 4)).astype(np.float32)
    values.flags.writeable = False
    return values


@pytest.fixture(scope="session")
def y(x):
    return x[:, 0] - 2 * x[:, 1] + 40 * (x[:, 2] > 50) + 0.1 * x[:, 3]


@pytest.fixture(scope="session")
def model(x, y):
    return gb.train(x, y, rounds=20, max_depth=4)


@pytest.fixture(scope="session", params=[0, 2, 3], ids=["regression", "binary", "multiclass"])
def each_model(request, x, y):
    classes = request.param
    return gb.train(x, np.argsort(np.argsort(y)) * classes // len(y) if classes else y, rounds=10)


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture
def run_python():
    """Run a script in a new interpreter that has `np`, `x` and `y`, and give what it printed."""

    def run(script):
        start = (
            "import numpy as np\n"
            "x = np.random.default_rng(0).normal(size=(20_000, 8))\n"
            "y = x[:, 0] * x[:, 1]\n"
        )
        command = [sys.executable, "-c", start + textwrap.dedent(script)]
        process = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert process.returncode == 0, process.stderr
        return process.stdout.strip()

    return run
