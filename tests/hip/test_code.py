"""The code that the plugin holds for AMD's GPUs."""

import re
import subprocess

import pytest

from . import build, code_objects

NEAREST_WITH_SUBNORMALS = 0b11_11_00_00

# Arrays that kernels keep in scratch memory on purpose, with the 16 bytes that LLVM reserves there.
STACK_BYTES = {"tour_trees": 768 + 16}

# What lets LLVM fuse or approximate an operation that the source spells out.
LICENCE = re.compile(
    r"@llvm\.fmuladd|!fpmath|\b(?:fast|contract|reassoc|arcp|afn|nnan|ninf|nsz) (?:float|double|<)"
    r'|-fp-math"="true"'
)


@pytest.fixture(scope="module")
def kernels():
    found = list(code_objects.kernels(build.PLUGIN.read_bytes()))
    assert found
    return found


def intermediate_code(source, *flags):
    """Before optimisation, which adds no licence."""
    device = [f"--offload-arch={build.ARCHITECTURES[0]}", "--cuda-device-only"]
    output = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-"]
    return subprocess.check_output([*build.COMPILE, *device, *output, *flags, source], text=True)


def test_every_architecture_has_every_kernel(kernels):
    names = {kernel.name for kernel in kernels}
    expected = {(name, architecture) for name in names for architecture in build.ARCHITECTURES}
    assert {(kernel.name, kernel.architecture) for kernel in kernels} == expected
    for source in build.SOURCES:
        for name in re.findall(r"KERNEL\w*\(.*\)\s+void\s+(\w+)", source.read_text()):
            assert any(f"{len(name)}{name}" in symbol for symbol in names), name


def test_code_objects_are_of_the_version_that_every_runtime_loads(kernels):
    assert {kernel.code_object_version for kernel in kernels} == {4}


def test_all_64_kb_of_local_memory_are_left_for_the_launch_to_ask_for(kernels):
    assert [kernel for kernel in kernels if kernel.static_shared_bytes] == []


def stack_of(kernel):
    return sum(size for name, size in STACK_BYTES.items() if name in kernel.name)


def test_no_kernel_spills_to_memory(kernels):
    spills = {(k.name, k.architecture): k.scratch_bytes - stack_of(k) for k in kernels}
    assert {kernel: size for kernel, size in spills.items() if size > 0} == {}


def test_kernels_round_to_nearest_and_keep_subnormal_numbers(kernels):
    assert {kernel.float_mode for kernel in kernels} == {NEAREST_WITH_SUBNORMALS}


@pytest.mark.parametrize("architecture", build.ARCHITECTURES)
def test_the_dialect_has_the_width_of_wave_that_the_code_runs_with(kernels, architecture):
    device = [f"--offload-arch={architecture}", "--cuda-device-only"]
    macros = subprocess.check_output([*build.COMPILE, *device, "-E", "-dM", "/dev/null"], text=True)
    width = int(re.search(r"#define GPU_WAVE (\d+)", macros)[1])
    assert {kernel.wave for kernel in kernels if kernel.architecture == architecture} == {width}


@pytest.mark.parametrize("source", build.SOURCES, ids=lambda source: source.name)
def test_nothing_is_fused_but_where_shap_asks(source):
    code = intermediate_code(source)
    assert LICENCE.findall(code) == []
    assert "@llvm.fma." not in code or "gb_shap.h" in source.read_text()


@pytest.mark.parametrize("flag", ["-ffp-contract=on", "-ffp-contract=fast", "-ffast-math"])
def test_the_search_for_fusing_finds_it(flag):
    source = next(source for source in build.SOURCES if source.name == "gradients.cu")
    assert LICENCE.search(intermediate_code(source, flag))


def test_the_plugin_is_tied_to_no_runtime():
    def binutils(*command):
        return subprocess.check_output([*command, build.PLUGIN], text=True)

    assert not re.search(r"NEEDED.*(hip|hsa|stdc\+\+)", binutils("readelf", "--dynamic"))
    assert not re.search(r" _*hip", binutils("nm", "--dynamic"))
