"""What CMake built for these tests. GB_COMMAND names bin/gb in the build folder."""

import os
from pathlib import Path

import pytest

DEFAULT_COMMAND = Path(__file__).resolve().parents[2] / "build/bin/gb"
COMMAND = Path(os.environ.get("GB_COMMAND", DEFAULT_COMMAND)).resolve()
FOLDER = COMMAND.parents[1] / "tests/hip"

if not (FOLDER / "build.txt").exists():
    pytest.skip("the HIP backend was not built", allow_module_level=True)

_facts = dict(line.split("=", 1) for line in (FOLDER / "build.txt").read_text().splitlines())
PLUGIN = Path(_facts["plugin"])
ARCHITECTURES = _facts["architectures"].split(";")
COMPILE = _facts["compile"].split(";")
SOURCES = [Path(source) for source in _facts["sources"].split(";")]
LARGE_JOB = _facts["large_job"]
HIDE_RUNTIMES = _facts["hide_runtimes"]
STAND_IN = _facts["stand_in"]
