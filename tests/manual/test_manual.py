"""Runs the examples in README.md and docs/*.md, each page's in order and in a folder of its own.

A block is `python`, `sh` or `c`. An `output` block holds what the one before it prints, and a
`text` block is no example. What does not run as it stands is listed in exceptions.py.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from . import given
from .exceptions import NOT_EXAMPLES, NOT_RUN, REPLACED
from .pages import PAGES, SOURCE, Block, read_blocks, shows, unfenced_code

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("GB_COMMAND", SOURCE / "build/bin/gb")).resolve().parents[1]
BLOCKS = {name: read_blocks(page) for name, page in PAGES.items()}


def commands(block):
    return block.code.replace("\\\n", "").splitlines()


def is_left_out(line):
    return line.lstrip().startswith(tuple(NOT_RUN))


class Reader:
    """Someone who tries the blocks of one page."""

    def __init__(self, shell, folder, names):
        self.shell, self.folder, self.names = shell, folder, names

    def follow(self, block):
        run = {"python": self.python, "sh": self.sh, "c": self.c}[block.language]
        if block.language != "sh" and any(map(is_left_out, commands(block))):
            return
        printed = run(block)
        assert block.output is None or shows(block.output, printed), f"{block} prints:\n{printed}"

    def python(self, block):
        code = compile("\n" * block.line + block.code, block.page, "exec")
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, self.names)
        return printed.getvalue()

    def sh(self, block):
        script = "\n".join(line for line in commands(block) if not is_left_out(line))
        for pattern, replacement in REPLACED.items():
            script = re.sub(pattern, replacement, script)
        return self.shell(script, self.folder)

    def c(self, block):
        function = re.compile(r"^(?:static|typedef)[^\n;]*(?:\n .*)*\{\n(?:.*\n)*?\}.*", re.M)
        code = re.sub(r"\bgb_\w+\([^;]*?&error\)", r"checked(\g<0>)", block.code)
        (self.folder / "block.c").write_text(
            '#include "given.h"\n'
            + "\n".join(function.findall(code))
            + f"\nvoid example(void) {{\n{function.sub('', code)}}}\n"
        )
        return self.shell(
            f"cc -std=c11 -Wall -Werror -I{HERE} block.c {HERE}/given.c "
            "$(pkg-config --cflags --libs gb) -lm -Wl,-rpath,$PREFIX/lib -o block && ./block",
            self.folder,
        )


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def shell(prefix):
    variables = {name: value for name, value in os.environ.items() if not name.startswith("GB_")}
    variables |= {
        "PATH": f"{prefix}/bin:{variables['PATH']}",
        "PKG_CONFIG_PATH": prefix / "lib/pkgconfig",
        "BUILD": BUILD,
        "PREFIX": prefix,
    }

    def run(script, folder):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-euc", script],
            cwd=folder,
            env=variables | {"HOME": folder},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}"
        return done.stdout

    return run


@pytest.fixture(scope="module")
def tables(tmp_path_factory, shell):
    folder = tmp_path_factory.mktemp("tables")
    given.write_tables(folder, shell)
    return folder


@pytest.mark.parametrize("page", [name for name, blocks in BLOCKS.items() if blocks])
def test_the_examples_run(page, tmp_path, tables, prefix, shell):
    shutil.copytree(tables, tmp_path, dirs_exist_ok=True)
    names = given.BY_PAGE[page](tmp_path, prefix) if page in given.BY_PAGE else {}
    reader = Reader(shell, tmp_path, names | {"__name__": "__main__"})
    for block in BLOCKS[page]:
        if block.language != "text":
            reader.follow(block)


@pytest.mark.parametrize("page", PAGES)
def test_no_block_goes_unnoticed(page):
    assert not unfenced_code(PAGES[page])
    starts = tuple(start for name, start in NOT_EXAMPLES if name == page)
    for block in BLOCKS[page]:
        excused = block.language == "text" and block.code.startswith(starts)
        assert excused or block.language in ("python", "sh", "c"), f"{block} would not run"


def test_every_exception_is_still_needed():
    blocks = [block for page in BLOCKS.values() for block in page]
    lines = [line.lstrip() for block in blocks for line in commands(block)]
    for start in NOT_RUN:
        assert any(line.startswith(start) for line in lines), start
    for page, start in NOT_EXAMPLES:
        assert any(block.code.startswith(start) for block in BLOCKS[page]), start
    script = "\n".join(block.code for block in blocks if block.language == "sh")
    for pattern, replacement in REPLACED.items():
        script, count = re.subn(pattern, replacement, script)
        assert count, pattern


@pytest.mark.parametrize(
    ("language", "code", "output", "message"),
    [
        ("python", "print(41)", "42", "prints"),
        ("sh", "gb predict absent.gb absent.csv | cat\ntrue", None, "absent.gb"),
        ("c", 'gb_params_set(params, "depht", "3", &error);', None, "depht"),
    ],
)
def test_a_wrong_example_is_caught(language, code, output, message, tmp_path, shell):
    with pytest.raises(AssertionError, match=message):
        Reader(shell, tmp_path, {}).follow(Block(tmp_path, 1, language, code, output))
