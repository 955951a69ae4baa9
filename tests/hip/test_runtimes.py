"""The plugin with AMD's runtimes, with none, and with a stand-in whose devices are emulated."""

import ctypes.util
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from . import build

JOBS = ["train", "predict", "explain"]
SUPPORTED = f"{build.ARCHITECTURES[0]}:sramecc+:xnack-"


class Host:
    """Has AMD hardware as far as the sidecar says, no NVIDIA GPU, and no runtime until told."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copy(build.PLUGIN, folder)
        (folder / "libgb_hip.hardware").write_text(f"{folder}\n")
        (folder / "libgb_cuda.so").touch()
        (folder / "libgb_cuda.hardware").touch()
        self.variables = {
            **{name: value for name, value in os.environ.items() if not name.startswith("GB_")},
            "GB_PLUGIN_PATH": str(folder),
            "LD_AUDIT": build.HIDE_RUNTIMES,
            "LD_LIBRARY_PATH": str(folder),
        }

    def install(self, runtime, name):
        (self.folder / name).symlink_to(runtime)

    def install_stand_in(self, targets, version=7_00_51831, name="libamdhip64.so.7"):
        if not build.STAND_IN:
            pytest.skip("the stand-in needs AMD's headers and the emulator")
        self.install(build.STAND_IN, name)
        self.variables |= {"STAND_IN_TARGETS": targets, "STAND_IN_VERSION": str(version)}

    def run(self, *command):
        done = subprocess.run(command, env=self.variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def report(self):
        reports = json.loads(self.run(build.COMMAND, "backends", "--json").stdout)
        return next(report for report in reports if report["name"] == "hip")

    def expect_refusal(self, reason):
        automatic = self.run(build.LARGE_JOB)
        assert automatic.stdout == "omp same\n"
        assert automatic.stderr.count(f"not using the hip backend: {reason}") == 1
        forced = self.run(build.LARGE_JOB, "hip")
        assert forced.stdout.startswith(f"error: cannot use the backend hip: {reason}")


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


# ---- AMD's own runtimes. Devices are counted only after every symbol has been found. ----

without_gpu = pytest.mark.skipif(Path("/dev/kfd").exists(), reason="this host has an AMD GPU")


@pytest.fixture
def system_runtime(host):
    name = ctypes.util.find_library("amdhip64")
    if not name:
        pytest.skip("no HIP runtime is installed")
    del host.variables["LD_AUDIT"]
    return name


@without_gpu
def test_the_systems_runtime_loads_and_sees_no_gpu(host, system_runtime):
    problem = host.report()["problem"]
    assert problem.startswith(f"the HIP runtime {system_runtime.split('.')[2]}.")
    assert problem.endswith(" sees no GPU")
    host.expect_refusal(problem)


@without_gpu
def test_a_runtime_that_the_program_has_loaded_comes_first(host, system_runtime):
    if system_runtime.endswith(".7"):
        pytest.skip("the system's runtime has the stand-in's name")
    host.install_stand_in(SUPPORTED)
    assert host.report()["problem"] is None
    host.variables |= {"LD_PRELOAD": system_runtime, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert host.report()["problem"].endswith(" sees no GPU")


@without_gpu
def test_runtime_6_3_loads_and_sees_no_gpu(host):
    prefix = build.FOLDER / "runtime-6.3"
    runtime = prefix / "lib/libamdhip64.so.6"
    if not runtime.exists():
        if not shutil.which("micromamba"):
            pytest.skip("installing HIP 6.3 needs micromamba")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
        packages = ["--override-channels", "--channel", "conda-forge", "hip-runtime-amd=6.3"]
        subprocess.run([*create, *packages], check=True)
    host.variables["LD_LIBRARY_PATH"] = str(runtime.parent)
    host.expect_refusal("the HIP runtime 6.3 sees no GPU")


# ---- Refusals ----


@pytest.mark.skipif(Path("/opt/rocm/lib").exists(), reason="this host has a ROCm installation")
def test_a_missing_runtime_is_named(host):
    host.expect_refusal("no HIP runtime: libamdhip64.so.7, .6 and .5 are all missing")


def test_a_damaged_runtime_is_not_called_missing(host):
    (host.folder / "libamdhip64.so.6").write_text("not a library")
    host.expect_refusal(f"the HIP runtime does not load: {host.folder}/libamdhip64.so.6: ")


def test_another_library_under_the_runtimes_name_is_refused(host):
    host.install(build.HIDE_RUNTIMES, "libamdhip64.so.7")
    host.expect_refusal("the HIP runtime does not give its version")


@pytest.mark.parametrize(
    ("name", "version", "reason"),
    [
        ("libamdhip64.so.5", 5_01_20531, "too old: it is version 5.1, and 5.2 is needed"),
        ("libamdhip64.so", 4_04_21432, "too old: it is version 4.4, and 5.2 is needed"),
        ("libamdhip64.so", 8_00_00001, "too new: it is version 8.0"),
    ],
)
def test_a_runtime_of_another_version_is_refused(host, name, version, reason):
    host.install_stand_in(SUPPORTED, version, name)
    host.expect_refusal(f"the HIP runtime is {reason}")


@pytest.mark.parametrize("architecture", ["gfx803", build.ARCHITECTURES[0][:-1]])
def test_a_gpu_without_code_is_named_with_those_that_have_it(host, architecture):
    host.install_stand_in(f"{architecture}:xnack-")
    host.expect_refusal(
        f"no code for this GPU: Stand-in 0 is a {architecture}, "
        f"and this build is for {' '.join(build.ARCHITECTURES)}"
    )


# ---- Working devices ----


@pytest.mark.parametrize("major", [5, 6, 7])
def test_automatic_selection_takes_hip(host, major):
    host.install_stand_in(SUPPORTED, major * 10**7 + 2_00000, f"libamdhip64.so.{major}")
    job = host.run(build.LARGE_JOB)
    assert (job.stdout, job.stderr) == ("hip:0 same\n", "")


def test_every_job_passes_the_known_answer_test(host):
    host.install_stand_in(SUPPORTED)
    report = host.report()
    assert report["devices"] == [{"name": "Stand-in 0", "memory_bytes": 16 << 30, "problem": None}]
    assert report["chosen"] == JOBS


def test_a_gpu_without_code_is_passed_over_for_the_next(host):
    host.install_stand_in(f"gfx803 {build.ARCHITECTURES[-1]}")
    assert host.run(build.LARGE_JOB).stdout == "hip:1 same\n"


def test_a_full_gpu_says_how_much_is_free(host):
    host.install_stand_in(SUPPORTED)
    host.variables["GB_EMULATOR_MEMORY"] = "1"
    assert "bytes are needed and 1 are free" in host.run(build.LARGE_JOB, "hip").stdout


def test_a_host_without_the_kernel_driver_loads_no_runtime(host):
    sidecar = build.PLUGIN.with_suffix(".hardware")
    if Path(sidecar.read_text().strip()).exists():
        pytest.skip("this host has an AMD GPU")
    shutil.copy(sidecar, host.folder)
    host.install_stand_in(SUPPORTED)
    job = host.run(build.LARGE_JOB)
    assert (job.stdout, job.stderr) == ("omp same\n", "")


def test_the_conformance_suite_passes(host):
    host.install_stand_in(f"{SUPPORTED} {build.ARCHITECTURES[-1]}")
    summary = host.run(build.COMMAND, "check", "hip:1", "--quick").stdout.splitlines()[-1]
    assert re.match(r"[1-9]\d* passed, 0 failed", summary)
