"""Runs the command that GB_COMMAND names, in a folder of each test's own."""

import csv
import io
import os
import random
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
SMALL = [
    *["--rounds=5", "--learning-rate=0.3", "--max-depth=6", "--reg-lambda=1", "--cat-smooth=0"],
    *["--min-child-weight=0", "--min-data-in-leaf=1", "--subsample=1", "--colsample-bynode=1"],
]


class Command:
    path = Path(os.environ.get("GB_COMMAND", CHECKOUT / "build/bin/gb")).resolve()

    def run(self, *arguments, code=0, **options):
        """Returns the finished process, having checked its exit code."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        done = subprocess.run([self.path, *map(str, arguments)], check=False, **options)
        assert done.returncode == code, done.stderr
        return done

    def start(self, *arguments, **options):
        return subprocess.Popen([self.path, *map(str, arguments)], **options)

    def fail(self, *arguments, code=1, **options):
        """Returns the message of a run that must fail."""
        return self.run(*arguments, code=code, **options).stderr.decode()

    def rows(self, *arguments, **options):
        """Returns the CSV that a run writes, header first."""
        text = self.run(*arguments, **options).stdout.decode()
        return list(csv.reader(io.StringIO(text, newline="")))

    def write(self, content, name="table.csv"):
        """Saves bytes, text, or rows of cells."""
        if isinstance(content, list):
            text = io.StringIO()
            csv.writer(text, lineterminator="\n").writerows(content)
            content = text.getvalue()
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def train(self, content, *options, label="y", code=0):
        """Trains a small model.gb on a table, and returns what the command said."""
        table = self.write(content, "train.csv")
        labelled = ["--label", label] if label else []
        arguments = [table, *labelled, *SMALL, "-o", "model.gb", *options]
        return self.run("train", *arguments, code=code).stderr.decode()

    def model(self, content, *options, **keywords):
        self.train(content, *options, **keywords)
        return Path("model.gb").read_bytes()

    def score(self, content, *options, command="predict"):
        return self.rows(command, "model.gb", self.write(content), *options)


@pytest.fixture
def gb(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GB_LOG", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # Unless a test passes --threads.
    return Command()


@pytest.fixture
def table():
    """A header and 60 rows, whose label y depends on a, b and c."""
    draw = random.Random(1)
    rows = [["a", "b", "c", "y"]]
    for _ in range(60):
        a, b, c = round(draw.uniform(-3, 3), 2), round(draw.uniform(0, 9000), 1), draw.randrange(9)
        rows.append([a, b, c, "yes" if a + b / 2000 + c / 2 > 4 else "no"])
    return rows


@pytest.fixture
def shared_data():
    folder = CHECKOUT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("there is no ../shared/data beside the checkout")
    return folder
