"""Failures and signals name their cause and lose nothing."""

import contextlib
import os
import pty
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def interruptible():
    """A shell's background job ignores Ctrl-C, and the command would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("arguments", "cause", "code"),
    [
        ("train absent.csv --label y", "'absent.csv': No such file", 1),
        ("train . --label y", "Is a directory", 1),
        ("train ragged.csv --label y", "line 62", 1),
        ("train train.csv --label y --depht 3", "depht", 2),
        ("train train.csv --label y --backend absent", "absent", 1),
        ("train train.csv --label y --encoding absent", "unknown encoding 'absent'", 1),
        ("predict absent.gb train.csv", "absent.gb", 1),
        ("predict train.csv model.gb", "train.csv", 1),
        ("predict model.gb ragged.csv", "line 62", 1),
        ("predict model.gb train.csv --backend absent", "absent", 1),
        ("predict model.gb train.csv --rounds 0:99", "99", 1),
        ("explain model.gb absent.csv", "absent.csv", 1),
        ("explain model.gb train.csv --backend absent", "absent", 1),
    ],
)
def test_a_failure_leaves_the_output_untouched(gb, table, arguments, cause, code):
    gb.train(table)
    gb.write([*table, [1, 2]], "ragged.csv")
    gb.write("precious", "out")
    before = files()
    assert cause in gb.fail(*arguments.split(), "-o", "out", code=code)
    assert files() == before


@pytest.mark.parametrize(
    "arguments",
    [
        "explain model.gb train.csv",
        "train train.csv --label y --rounds 2",
        "train train.csv --label y --rounds 9 --checkpoint-rounds 1 --checkpoint kept.gb",
        "convert model.gb --to xgboost",
    ],
)
def test_a_failed_write_is_reported(gb, table, arguments):
    gb.train(table)
    gb.write("precious", "out")
    before = files()
    message = gb.fail(
        *[*arguments.split(), "-o", "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert "cannot write" in message
    assert files() == before


def test_a_full_standard_output_is_reported(gb, table):
    gb.train(table)
    with Path("/dev/full").open("wb") as full:
        assert "No space" in gb.fail("predict", "model.gb", "train.csv", stdout=full)


def test_an_unwritable_output_is_found_first(gb):
    assert "cannot write 'no/m.gb'" in gb.fail("train", "absent.csv", "--label", 1, "-o", "no/m.gb")


def test_an_input_is_never_overwritten(gb, table):
    gb.train(table)
    Path("link.csv").symlink_to("train.csv")
    before = files()
    assert "overwrite" in gb.fail("train", "train.csv", "--label", "y", "-o", "link.csv")
    assert "overwrite" in gb.fail("predict", "model.gb", "train.csv", "-o", "./model.gb")
    with Path("train.csv").open("rb") as piped:
        assert "overwrite" in gb.fail("explain", "model.gb", "-", "-o", "train.csv", stdin=piped)
    assert files() == before


def test_the_default_model_is_written_but_not_replaced(gb, table):
    done = gb.run("train", gb.write(table), "--label", "y", "--quiet", "--backend", "reference")
    assert done.stdout == done.stderr == b""
    before = files()
    assert "model.gb exists" in gb.fail("train", "table.csv", "--label", "y", "--rounds", 1)
    assert files() == before


def open_files(process):
    """Those of this folder, with or without a name."""
    links = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links.append(link.readlink())
    return {link.name for link in links if link.parent == Path.cwd()}


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
@pytest.mark.parametrize("arguments", ["predict model.gb -", "train - --label y"])
def test_a_signal_before_the_end_leaves_no_trace(gb, table, arguments, number, code):
    gb.train(table)
    gb.write("precious", "out")
    before = files()
    with gb.start(*arguments.split(), "-o", "out", stdin=subprocess.PIPE) as process:
        while process.poll() is None and not open_files(process) - {"model.gb"}:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait() == code
    assert files() == before


@pytest.mark.parametrize("kept", ["m.gb", "m.gb.partial"])
def test_ctrl_c_keeps_the_finished_rounds(gb, table, kept, monkeypatch):
    """The progress bar, which only a terminal gets, shows when training is under way."""
    monkeypatch.setenv("TERM", "xterm")
    if kept != "m.gb":
        gb.write("precious", "m.gb")
    training = ["train", gb.write(table), "--label", "y", "--learning-rate", 0.1]
    arguments = [*training, "-o", "m.gb", "--rounds", 10_000_000]
    before = files()
    terminal, device = pty.openpty()
    with gb.start(*arguments, stderr=device) as process:
        os.close(device)
        shown = b""
        while b"/10000000 rounds" not in shown:
            shown += os.read(terminal, 4096)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        while not (said := re.search(rb"interrupted after (\d+) round", shown)):
            shown += os.read(terminal, 4096)
    os.close(terminal)

    after = files()
    finished = gb.run(*training, "--rounds", int(said[1]), "-o", "-")
    assert after.pop(kept) == finished.stdout
    assert after == before


def test_a_pipe_gets_a_summary_and_no_bar(gb, table):
    said = gb.train(table, "--rounds", 3000, "--backend", "reference")
    assert "60 rows of 4 columns" in said
    assert "backend   reference" in said
    assert "\r" not in said
