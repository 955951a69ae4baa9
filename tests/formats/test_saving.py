"""A full disk or a kill while Python saves leaves the old file whole, and nothing beside it."""

import signal
import subprocess
import sys

import numpy as np
import pytest

import libgb as gb

# Past the limit on a file's size a write fails, or by default the process is killed on the spot.
SAVE = """
import resource, signal, sys, numpy, libgb
path, action = sys.argv[1], sys.argv[2]
x = numpy.arange(100.0)[:, None]
model = libgb.train(x, x[:, 0], rounds=5)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
signal.signal(signal.SIGXFSZ, getattr(signal, action))
for save in [
    lambda: model.save(path),
    lambda: model.export(path, "xgboost"),
    lambda: model.export(path, "lightgbm"),
    lambda: libgb.train(x, x[:, 0], rounds=9, eta=0.1, checkpoint=path, resume=True),
]:
    try:
        save()
    except OSError as error:
        print(error)
"""


@pytest.mark.parametrize(
    ("action", "code", "errors"), [("SIG_IGN", 0, 4), ("SIG_DFL", -signal.SIGXFSZ, 0)]
)
def test_a_save_that_does_not_end(tmp_path, action, code, errors):
    path = tmp_path / "model"
    x = np.arange(100.0)[:, None]
    gb.train(x, x[:, 0], rounds=2, eta=0.1, checkpoint=path)
    old = path.read_bytes()
    done = subprocess.run([sys.executable, "-c", SAVE, path, action], capture_output=True)
    assert (done.returncode, done.stdout.count(b"File too large")) == (code, errors), done.stderr
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == old
