# make demo      train and explain a small real table
# make test      build everything, then run the tests (check, sanitize) and the linters (lint)
# make coverage  report the lines of the core and the OpenMP backend that the tests reach
# make bench     compare with other libraries; BENCH='--help' lists the options
# make package   make the archive and the wheel
#
# Each installs the Debian packages that it lacks, and its Python packages into a local environment.

PYTHON ?= /usr/bin/python3
BUILD ?= build
VENV ?= .venv

HAS_NVIDIA := $(if $(wildcard /dev/nvidiactl /dev/dxg),ON,OFF)
HAS_AMD := $(if $(wildcard /dev/kfd),ON,OFF)
HOST_ISA := $(if $(shell grep -m1 -ow avx512vl /proc/cpuinfo),avx512,avx2)
JOBS := $(shell nproc)

BUILD_PACKAGES := g++ cmake ninja-build python3-dev python3-venv libdlpack-dev libjson-c-dev \
                  libutf8proc-dev libxxhash-dev zlib1g-dev
HIP_PACKAGES := clang-19 clang-tools-19 lld-19 llvm-19
# g++ brings the sanitizers' runtimes, and gcov.
TEST_PACKAGES := ccache chromium clang-format clang-tidy libamdhip64-dev libgmock-dev libgtest-dev \
                 libomp-dev locales pkgconf libmpich-dev mpich

# The host's own CUDA compiler, or else one from NVIDIA's Python packages.
LOCAL_NVCC := $(abspath $(VENV))/cuda/nvidia/cu13/bin/nvcc
NVCC := $(firstword $(shell command -v $${CUDACXX:-nvcc}) $(wildcard /usr/local/cuda/bin/nvcc) \
                    $(LOCAL_NVCC))

# These take a build folder.
configure = cmake -S . -B $(1) -G Ninja --no-warn-unused-cli \
            -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
build = cmake --build $(1) --parallel $(JOBS)
with_libgb = PYTHONPATH=$(abspath $(1))/python
ctest = ctest --test-dir $(1) --parallel $(JOBS) --output-on-failure --no-tests=error
pytest = MAKEFLAGS= $(with_libgb) GB_COMMAND=$(abspath $(1))/bin/gb \
         $(VENV)/bin/pytest -q --numprocesses $(JOBS) --maxprocesses 4 --dist loadfile

.PHONY: demo test check sanitize lint coverage bench package product everything sanitized \
        build-packages test-packages

demo: product
	$(call with_libgb,$(BUILD)) $(VENV)/bin/python docs/examples/demo.py

# Two things at a time, so that one uses the cores that the other leaves idle.
test: test-packages
	$(MAKE) --jobs 2 --output-sync=line sanitized $(VENV)/installed-test $(NVCC)
	$(MAKE) --jobs 2 --output-sync=line check lint sanitize

check: everything
	$(call ctest,$(BUILD))
	$(call pytest,$(BUILD))

# Older sanitizers do not start where the kernel randomises addresses widely.
fixed_addresses = $(shell setarch -R true 2>/dev/null && echo setarch -R)

# The two emulated GPUs differ only in their kernels, which are not instrumented.
sanitize: sanitized
	UBSAN_OPTIONS=print_stacktrace=1 $(fixed_addresses) $(call ctest,$(BUILD)/address) \
	    --exclude-regex check_wave32
	$(fixed_addresses) $(call ctest,$(BUILD)/thread) --tests-regex '^threads$$'

lint: everything
	git ls-files -z '*.c' '*.h' '*.cc' '*.cpp' '*.cu' '*.cuh' '*.hip' | \
	    xargs -0 clang-format --dry-run --Werror
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/python tools/make/tidy.py $(BUILD)

# To narrow it, give ctest or pytest options, as in CTEST='-R infer' PYTEST='-k sparse'.
coverage: $(VENV)/installed-coverage | test-packages
	$(call configure,$(BUILD)/coverage) $(FOR_TESTS) $(ON_THE_CPU) -DGB_CPU_ISA=$(HOST_ISA) \
	    -DCMAKE_C_FLAGS_RELEASE='-Og -DNDEBUG --coverage -fprofile-update=atomic' \
	    $(foreach kind,EXE MODULE SHARED,-DCMAKE_$(kind)_LINKER_FLAGS=--coverage)
	$(call build,$(BUILD)/coverage)
	find $(BUILD)/coverage -name '*.gcda' -delete
	-$(call ctest,$(BUILD)/coverage) $(CTEST)
	-$(call pytest,$(BUILD)/coverage) $(PYTEST)
	for part in core plugins/openmp; do \
	    $(VENV)/bin/gcovr --filter $$part/ --gcov-ignore-parse-errors suspicious_hits.warn \
	        --merge-mode-functions merge-use-line-min $(BUILD)/coverage/$$part || exit; \
	done

bench: product $(BUILD)/peers/installed
	$(call with_libgb,$(BUILD)) $(BUILD)/peers/bin/python tools/bench $(BENCH)

package:
	@tools/make/install-packages $(BUILD_PACKAGES) $(HIP_PACKAGES)
	tools/package/build

# ---- Builds --------------------------------------------------------------------------------------

# What a user of this host needs: no tests, and no backend for a GPU that is not there.
product: $(VENV)/installed-demo $(if $(filter ON,$(HAS_NVIDIA)),$(NVCC)) | build-packages
	$(call configure,$(BUILD)) -DGB_TESTS=OFF -DGB_CUDA=$(HAS_NVIDIA) -DGB_HIP=$(HAS_AMD) \
	    -DCMAKE_CUDA_COMPILER=$(NVCC) -DCMAKE_COMPILE_WARNING_AS_ERROR=OFF
	$(call build,$(BUILD))

# The builds that tests use differ only in how they compile C, so ccache lets them share the C++.
export CCACHE_DIR ?= $(abspath $(BUILD))/cache
FOR_TESTS := -DGB_TESTS=ON -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
ON_THE_CPU := -DGB_CUDA=OFF -DGB_HIP=OFF
SANITIZED := $(FOR_TESTS) $(ON_THE_CPU) -DGB_MPI=OFF -DGB_PYTHON=OFF -DGB_SANITIZE_LANGUAGES=C \
             -DCMAKE_C_FLAGS_RELEASE='-Og -g1'

# With no GPU to run on, two CUDA architectures are enough: they take every branch of the dialect.
# The optional parts are named, so that one which CMake has skipped is an error.
everything: $(VENV)/installed-test $(NVCC) | test-packages
	$(call configure,$(BUILD)) $(FOR_TESTS) -DGB_CUDA=ON -DGB_HIP=ON -DCMAKE_CUDA_COMPILER=$(NVCC) \
	    $(if $(filter OFF,$(HAS_NVIDIA)),'-DCMAKE_CUDA_ARCHITECTURES=75-real;90')
	$(call build,$(BUILD)) --target all gb_cuda gb_hip gb_mpi

sanitized: | test-packages
	$(call configure,$(BUILD)/address) $(SANITIZED) -DGB_SANITIZE=address,undefined \
	    -DGB_CPU_ISA=$(HOST_ISA)
	$(call build,$(BUILD)/address)
	$(call configure,$(BUILD)/thread) $(SANITIZED) -DGB_SANITIZE=thread -DGB_CPU_ISA=baseline
	$(call build,$(BUILD)/thread) --target test_threads

# ---- What they need ------------------------------------------------------------------------------

build-packages:
	@tools/make/install-packages $(BUILD_PACKAGES) $(if $(filter ON,$(HAS_AMD)),$(HIP_PACKAGES))

test-packages: build-packages
	@tools/make/install-packages $(HIP_PACKAGES) $(TEST_PACKAGES)

# The groups are in pyproject.toml, which pip reads from version 25.1.
update_pip = $(1)/bin/python -m pip install --quiet 'pip>=25.1'
install_group = $(1)/bin/python -m pip install --quiet --group $(2)

$(VENV)/created: | build-packages
	$(PYTHON) -m venv $(VENV)
	$(call update_pip,$(VENV))
	touch $@

$(VENV)/installed-%: pyproject.toml | $(VENV)/created
	$(call install_group,$(VENV),$*)
	touch $@

# CMake looks for the names that a whole toolkit has.
$(LOCAL_NVCC): | $(VENV)/created
	$(call install_group,$(VENV),cuda) --target $(VENV)/cuda
	ln -sfn lib $(@D)/../lib64
	ln -sf libcudart.so.13 $(@D)/../lib/libcudart.so

$(BUILD)/peers/installed: pyproject.toml
	tools/make/new-python $(PYTHON) $(@D)
	$(call update_pip,$(@D))
	$(call install_group,$(@D),bench$(if $(filter ON,$(HAS_NVIDIA)),-nvidia))
	touch $@
