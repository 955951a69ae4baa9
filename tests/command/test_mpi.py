"""The command on MPI ranks, with nothing listening beyond loopback."""

import ctypes
import itertools
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from .conftest import Command

BUILD = Command.path.parents[1]
MPIRUN = BUILD / "mpi/mpirun-local"
LIBRARY = BUILD / "lib/libgb-mpi.so"
PATIENCE = 300  # Seconds, after which it is a hang even on a busy machine.
EMULATED = BUILD / "tests/plugins/libgb_wave32.so"
SAMPLED = ["--subsample=0.7", "--colsample-bynode=0.7", "--max-depth=4", "--learning-rate=0.5"]
STOPPING = [*SAMPLED, "--rounds=200", "--early-stopping=3"]
TABLE = ["part-*.csv", "--label=y"]

pytestmark = pytest.mark.skipif(
    not (LIBRARY.exists() and b"libmpich" in LIBRARY.read_bytes()),
    reason="the build found no MPICH",
)


def launch(*arguments, **options):
    command = [str(word) for word in (MPIRUN, *arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen(command, text=True, **pipes, **options)


def finish(process):
    """Returns the exit code and the two outputs; a hang fails."""
    try:
        printed, said = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    return process.returncode, printed, said


def on_ranks(count, *arguments, **options):
    return finish(launch("-n", count, Command.path, *arguments, **options))


def model_on_ranks(count, *arguments):
    code, _, said = on_ranks(count, "train", *arguments, "-o", "ranks.gb")
    assert code == 0, said
    return Path("ranks.gb").read_bytes()


def model_alone(gb, *arguments):
    return gb.run("train", *arguments, "-o", "-").stdout


@pytest.fixture
def parts(gb):
    """Four uneven parts and two to validate on, as CSV and LIBSVM. Later parts have new zones."""
    draw = random.Random(5)
    sizes = {"part-0": 300, "part-1": 40, "part-2": 500, "part-3": 260, "held-0": 90, "held-1": 200}
    for at, (name, size) in enumerate(sizes.items()):
        rows, lines = [["a", "b", "zone", "y"]], []
        for _ in range(size):
            a, b, zone = round(draw.gauss(0, 1), 3), draw.randrange(9), draw.randrange(3 + 2 * at)
            y = a + b / 4 + zone % 3 + draw.gauss(0, 1) > 2
            rows.append([a, b if b else "", f"zone {9 - zone}", "yes" if y else "no"])
            lines.append(f"{y:d} 1:{a} {2 + b}:1 {20 + zone % (3 + 2 * min(at, 3))}:2\n")
        gb.write(rows, f"{name}.csv")
        gb.write("".join(lines), f"{name}.svm")


@pytest.mark.usefixtures("parts")
@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize(
    "files", [[*TABLE, "--valid=held-*.csv"], ["part-*.svm", "--valid=held-*.svm"]]
)
def test_ranks_give_the_bytes_of_one_process(gb, files, count):
    assert model_on_ranks(count, *files, *STOPPING) == model_alone(gb, *files, *STOPPING)
    assert 3 < len(gb.rows("predict", "ranks.gb", "held-0" + files[0][-4:], "--leaves")[0]) < 200


def test_named_groups_rank_alike_and_must_stay_whole(gb):
    draw = random.Random(2)
    rows = [[f"q{row // 8}", draw.random(), draw.randrange(4)] for row in range(240)]
    arguments = [*TABLE, "--group=query", "--objective=rank:ndcg", *SAMPLED, "--rounds=4"]

    def divide(edge):
        for at, part in enumerate([rows[:edge], rows[edge:]]):
            gb.write([["query", "a", "y"], *part], f"part-{at}.csv")

    divide(120)
    assert model_on_ranks(2, *arguments) == model_alone(gb, *arguments)
    divide(123)
    code, _, said = on_ranks(2, "train", *arguments)
    assert code == 1
    assert "which row 1 (counting from 1) is in, also has rows on worker 0" in said


@pytest.mark.usefixtures("parts")
def test_only_the_first_rank_prints(gb):
    code, printed, said = on_ranks(3, "cv", *TABLE, *SAMPLED, "--rounds=3")
    alone = gb.run("cv", *TABLE, *SAMPLED, "--rounds=3")
    assert (code, printed) == (0, alone.stdout.decode())
    assert said.count("1100 rows") == 1


@pytest.mark.usefixtures("parts")
def test_the_first_rank_tells_of_indices_that_another_met(gb):
    gb.write("1 1:0.5 70:1\n" * 900, "held-2.svm")
    code, _, said = on_ranks(2, "train", "part-*.svm", "--valid=held-*.svm", "--rounds=1")
    assert code == 0
    assert "to 70, which the model has no use for" in said


@pytest.mark.usefixtures("parts")
def test_ranks_take_the_devices_in_turn_beside_another_backend(gb):
    arguments = [Command.path, "train", *TABLE, *SAMPLED, "--rounds=2", "-o", "ranks.gb"]
    process = launch(
        *["-prepend-rank", "-n", 3, *arguments, "--backend", EMULATED],
        *[":", "-n", 1, *arguments, "--backend", "omp"],
        env=os.environ | {"EMULATED_DEVICES": "2", "GB_LOG": "info"},
    )
    code, _, said = finish(process)
    assert code == 0, said
    chosen = [line.split()[-1] for line in sorted(said.splitlines()) if "training binary" in line]
    assert chosen == [f"{EMULATED}:0", f"{EMULATED}:1", f"{EMULATED}:0", "omp"]
    assert Path("ranks.gb").read_bytes() == model_alone(gb, *TABLE, *SAMPLED, "--rounds=2")


@pytest.mark.usefixtures("parts")
def test_bad_input_on_one_rank_ends_all_with_the_cause(gb):
    with open("part-3.csv", "a") as part:
        part.write("1,2,zone 9,yes,one too many\n")
    code, _, said = on_ranks(3, "train", *TABLE, "--rounds=2")
    assert code == 1
    assert said.count("gb: ") == 1
    assert "gb: worker 2: " in said
    assert "part-3.csv" in said.split("gb: worker 2: ")[1]
    assert not list(Path().glob("model.gb*"))


@pytest.mark.usefixtures("parts")
@pytest.mark.parametrize("files", [["none-*.csv"], ["part-*.csv", "--valid=none-*.csv"]])
def test_a_table_without_rows_names_its_files(gb, files):
    for name in "none-0.csv", "none-1.csv":
        gb.write("a,b,zone,y\n", name)
    code, _, said = on_ranks(3, "train", *files, "--label=y", "--quiet")
    assert code == 1
    assert said == "gb: 2 files, 'none-0.csv' to 'none-1.csv' have a header but no rows\n"


@pytest.mark.usefixtures("parts")
def test_a_failure_of_the_writer_ends_all(gb):
    code, _, said = on_ranks(3, "train", *TABLE, "--rounds=2", "-o", "nowhere/model.gb")
    assert code == 1
    assert said.startswith("gb: worker 0: ")
    assert "nowhere/model.gb" in said


@pytest.mark.usefixtures("parts")
@pytest.mark.parametrize(
    ("odd", "code", "message"),
    [
        ("--nonsense=1", 2, "gb: worker 1: unknown parameter 'nonsense'"),
        ("--gamma=1", 1, "gb: workers 0 and 1 differ in gamma"),
    ],
)
def test_ranks_with_other_command_lines_are_refused(odd, code, message):
    one = ["-n", 1, Command.path, "train", *TABLE, "--rounds=2", "--quiet"]
    found, _, said = finish(launch(*one, ":", *one, odd))
    assert found == code
    assert said.startswith(message)


def rank_under(process, rank):
    family = psutil.Process(process.pid).children(recursive=True)
    return next(each for each in family if each.environ().get("PMI_RANK") == str(rank))


@pytest.fixture
def endless(parts):
    """Three ranks that have written a checkpoint and are still training."""
    arguments = [*TABLE, *SAMPLED, "--rounds=1000000", "--checkpoint=kept.gb", "-o", "ranks.gb"]
    process = launch("-n", 3, Command.path, "train", *arguments, "--checkpoint-rounds=3")
    try:
        for _ in range(100 * PATIENCE):
            if Path("kept.gb").exists() or process.poll() is not None:
                break
            time.sleep(0.01)
        assert Path("kept.gb").exists()
        yield process
    finally:
        process.terminate()
        finish(process)


def test_a_killed_rank_ends_all_and_fewer_resume(gb, endless):
    rank_under(endless, 1).kill()
    code, printed, _ = finish(endless)
    assert code != 0
    assert "Killed (signal 9)" in printed
    assert not Path("ranks.gb").exists()

    done = len(gb.rows("predict", "kept.gb", "held-0.csv", "--leaves")[0])
    arguments = [*TABLE, *SAMPLED, f"--rounds={done + 5}"]
    resumed = model_on_ranks(2, *arguments, "--checkpoint=kept.gb", "--resume")
    assert resumed == model_alone(gb, *arguments)


def test_an_interrupted_rank_keeps_the_old_model(endless):
    Path("ranks.gb").write_text("precious")
    rank_under(endless, 2).terminate()
    code, _, said = finish(endless)
    assert code != 0
    assert "ranks.gb.partial (interrupted after" in said
    assert Path("ranks.gb").read_text() == "precious"


def test_nothing_listens_but_on_loopback(endless):
    launcher = psutil.Process(endless.pid)
    family = [launcher, *launcher.children(recursive=True)]
    sockets = [each for process in family for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if not each.raddr} == {"127.0.0.1"}


def test_libgb_itself_opens_no_socket():
    """NVIDIA's runtime, within libgb_cuda.so, has sockets of its own."""
    files = [Command.path, *BUILD.glob("lib/libgb*.so"), *BUILD.glob("python/libgb/*.so")]
    files = [file for file in files if Path(file).name != "libgb_cuda.so"]
    symbols = subprocess.check_output(["nm", "-Duj", *files], text=True).split()
    imported = {symbol.partition("@")[0] for symbol in symbols}
    assert {"MPI_Iallreduce", "calloc"} <= imported
    assert not imported & {"socket", "bind", "listen", "connect"}


def test_a_rank_that_is_in_no_communicator_is_told():
    null = ctypes.c_int(0x04000000)  # MPI_COMM_NULL, in MPICH's binary interface.
    workers, error = ctypes.c_void_p(), ctypes.create_string_buffer(1 << 16)
    assert ctypes.CDLL(LIBRARY).gb_mpi_join(ctypes.byref(null), ctypes.byref(workers), error) != 0
    assert error.value == b"the communicator is MPI_COMM_NULL"


JOINING = """
import ctypes as c, sys, threading

mpi, error, workers = c.CDLL(sys.argv[1]), c.create_string_buffer(1 << 16), c.c_void_p()
mpi.MPI_Init_thread(None, None, int(sys.argv[2]), c.byref(c.c_int()))

def join():
    failed = mpi.gb_mpi_join(None, c.byref(workers), error)
    print(error.value.decode() if failed else "joined")

other = threading.Thread(target=join)
other.start()
other.join()
mpi.gb_mpi_leave(workers)
join()
mpi.MPI_Finalize()
mpi.gb_mpi_leave(workers)
join()
"""


@pytest.mark.parametrize(
    ("level", "on_another_thread", "on_the_first"),
    [(0, "SERIALIZED", "FUNNELED"), (1, "SERIALIZED", "joined"), (2, "joined", "joined")],
)
def test_mpi_is_called_only_where_the_program_allows(level, on_another_thread, on_the_first):
    code, printed, said = finish(launch("-n", 1, sys.executable, "-c", JOINING, LIBRARY, level))
    assert code == 0, said
    endings = on_another_thread, on_the_first, "MPI has ended, and cannot start again"
    for line, ending in zip(printed.splitlines(), endings, strict=True):
        assert line.endswith(ending)


@pytest.mark.usefixtures("parts")
def test_without_the_library_only_one_process_trains(gb):
    shutil.copytree(BUILD / "lib", "copy/lib", ignore=shutil.ignore_patterns("libgb-mpi*"))
    Path("copy/bin").mkdir()
    command = Path(shutil.copy(gb.path, "copy/bin")).resolve()
    arguments = ["train", *TABLE, "--rounds=2"]
    code, _, said = finish(launch("-n", 1, gb.path, *arguments, ":", "-n", 1, command, *arguments))
    assert code != 0
    assert "one of 2 MPI ranks, which need libgb-mpi.so" in said
    assert not Path("model.gb").exists()
    subprocess.run([command, *arguments, "--quiet"], check=True)


def test_a_c_program_sends_a_wide_table_in_batches(gb):
    """A histogram is 20 MB here, so the lower levels outgrow both a batch and the pool."""
    x = np.random.default_rng(0).random((2000, 640), np.float32)
    y = (x[:, :7] > 0.5) @ 0.7 ** np.arange(7)
    Path("table").write_bytes(y.tobytes() + x.tobytes())
    settings = {"rounds": 1, "max_depth": 7, "max_bin": 2000, "reg_lambda": 0, "threads": 1}
    for count in (1, 2):
        program = [BUILD / "bench/ranks", "table", *x.shape, f"{count}.gb"]
        code, _, said = finish(launch("-n", count, *program, *itertools.chain(*settings.items())))
        assert code == 0, said
    assert Path("1.gb").read_bytes() == Path("2.gb").read_bytes()
    leaves = gb.rows("predict", "2.gb", gb.write(x[:200].tolist()), "--leaves")[1:]
    assert len(set(map(tuple, leaves))) > 64
