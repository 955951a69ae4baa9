"""The installed package, after a move, as programs and third-party backends see it.

GB_COMMAND names bin/gb in the build folder to install from.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GB_COMMAND", SOURCE / "build/bin/gb")).resolve().parents[1]
CONSUMER = SOURCE / "tests/package/consumer"


def run(*command, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GB_")}
    done = subprocess.run(command, env=inherited | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_against(prefix, source, folder):
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder)
    return folder


def exported(library):
    return set(run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split())


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "installed")
    return (folder / "installed").rename(folder / "moved")


@pytest.fixture(scope="module")
def consumer(prefix):
    return build_against(prefix, CONSUMER, prefix.parent / "consumer") / "consumer"


@pytest.fixture(scope="module")
def example(prefix):
    return build_against(prefix, SOURCE / "docs/examples/plugin", prefix.parent / "example")


def test_the_command_uses_the_backends_beside_it(prefix):
    report = run(prefix / "bin/gb", "backends", "--json").replace("\\/", "/")
    assert f"{prefix}/lib/libgb_omp.so" in report
    assert str(BUILD) not in report


def test_a_program_builds_with_find_package(consumer):
    assert run(consumer) == "omp 3.0 7.0\n"


def test_a_program_builds_with_pkg_config(prefix, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "gb", PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    run("cc", CONSUMER / "consumer.c", "-o", tmp_path / "consumer", *flags.split())
    assert run(tmp_path / "consumer", LD_LIBRARY_PATH=prefix / "lib") == "omp 3.0 7.0\n"


@pytest.mark.parametrize("language", [("cc", "-xc", "-std=c11"), ("c++", "-xc++", "-std=c++17")])
def test_each_header_stands_alone(prefix, language):
    headers = sorted((prefix / "include/gb").iterdir())
    assert {"gb.h", "gb_backends.h", "gb_plugin.h"} <= {header.name for header in headers}
    run(*language, "-fsyntax-only", "-Wall", "-Wextra", "-Werror", *headers)


def test_the_example_backend_passes_gb_check(prefix, example):
    report = run(prefix / "bin/gb", "check", "example", "--quick", GB_PLUGIN_PATH=example)
    assert re.search(r"^predict\.identity +ok", report, re.MULTILINE)
    assert re.search(r"^growth\.queued +not offered", report, re.MULTILINE)


def test_the_example_backend_is_chosen_to_predict(consumer, example):
    assert run(consumer, GB_PLUGIN_PATH=example) == "example 3.0 7.0\n"


def test_the_library_exports_its_api_and_nothing_else(prefix):
    headers = set((prefix / "include/gb").iterdir()) - {prefix / "include/gb/gb_mpi.h"}
    text = "".join(header.read_text() for header in headers)
    declared = set(re.findall(r"^GB_API [^(]*?(\w+)\(", text, re.MULTILINE))
    assert "gb_train" in declared
    assert exported(prefix / "lib/libgb.so") == declared


def test_each_backend_exports_its_entry_alone(prefix, example):
    backends = [*(prefix / "lib").glob("libgb_*.so"), example / "libgb_example.so"]
    assert len(backends) >= 3
    for backend in backends:
        assert exported(backend) == {"gb_plugin_entry"}, backend
        assert "libgb.so" not in run("readelf", "--dynamic", backend)


def test_no_binary_looks_for_libraries_outside_the_package(prefix):
    sections = run("readelf", "--dynamic", prefix / "bin/gb", *(prefix / "lib").glob("*.so"))
    paths = re.findall(r"(?:RPATH|RUNPATH).*\[(.*)\]", sections)
    assert set(paths) == {"$ORIGIN", "$ORIGIN/../lib"}
