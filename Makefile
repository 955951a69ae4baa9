# make demo      train and explain a small real table
# make test      build everything, then run the tests (check) and the linters (lint)
# make bench     compare with other libraries; BENCH='--help' lists the options
# make package   make the archive and the wheel
#
# Each installs the Debian packages that it lacks, and its Python packages into a local environment.

PYTHON ?= /usr/bin/python3
BUILD ?= build
VENV ?= .venv

HAS_NVIDIA := $(if $(wildcard /dev/nvidiactl /dev/dxg),ON,OFF)
HAS_AMD := $(if $(wildcard /dev/kfd),ON,OFF)
JOBS := $(shell nproc)

BUILD_PACKAGES := g++ cmake ninja-build python3-dev python3-venv libdlpack-dev libjson-c-dev \
                  libutf8proc-dev libxxhash-dev zlib1g-dev
HIP_PACKAGES := clang-19 clang-tools-19 lld-19
TEST_PACKAGES := chromium clang-format clang-tidy libamdhip64-dev libgmock-dev libgtest-dev \
                 locales pkgconf libmpich-dev mpich

configure = cmake -S . -B $(BUILD) -G Ninja -DPython_EXECUTABLE=$(abspath $(VENV))/bin/python
build = cmake --build $(BUILD) --parallel $(JOBS)
with_libgb = PYTHONPATH=$(abspath $(BUILD))/python

.PHONY: demo test check lint bench package product everything build-packages test-packages
.NOTPARALLEL:

demo: product
	$(with_libgb) $(VENV)/bin/python docs/examples/demo.py

test: check lint

check: everything
	OMP_WAIT_POLICY=passive \
	    ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
	$(with_libgb) GB_COMMAND=$(abspath $(BUILD))/bin/gb OMP_WAIT_POLICY=passive \
	    $(VENV)/bin/pytest -q --numprocesses $(JOBS) --maxprocesses 4 --dist loadfile

lint: everything
	git ls-files -z '*.c' '*.h' '*.cc' '*.cpp' '*.cu' '*.cuh' '*.hip' | \
	    xargs -0 clang-format --dry-run --Werror
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/python tools/make/tidy.py $(BUILD)

bench: product $(BUILD)/peers/installed
	$(with_libgb) $(BUILD)/peers/bin/python tools/bench $(BENCH)

package:
	@tools/make/install-packages $(BUILD_PACKAGES) $(HIP_PACKAGES)
	tools/package/build

# What a user of this host needs: no tests, and no backend for a GPU that is not there.
product: $(VENV)/installed-demo | build-packages
	$(configure) -DGB_TESTS=OFF -DGB_CUDA=$(HAS_NVIDIA) -DGB_HIP=$(HAS_AMD) \
	    -DCMAKE_COMPILE_WARNING_AS_ERROR=OFF
	$(build)

everything: $(VENV)/installed-test | test-packages
	$(configure) -DGB_TESTS=ON -DGB_CUDA=ON -DGB_HIP=ON -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
	$(build)

build-packages:
	@tools/make/install-packages $(BUILD_PACKAGES) $(if $(filter ON,$(HAS_AMD)),$(HIP_PACKAGES))

test-packages:
	@tools/make/install-packages $(BUILD_PACKAGES) $(HIP_PACKAGES) $(TEST_PACKAGES)

# The groups are in pyproject.toml, which pip reads from version 25.1.
install_group = $(1)/bin/python -m pip install --quiet 'pip>=25.1' && \
                $(1)/bin/python -m pip install --quiet --group $(2)

$(VENV)/installed-%: pyproject.toml | build-packages
	$(PYTHON) -m venv $(VENV)
	$(call install_group,$(VENV),$*)
	touch $@

$(BUILD)/peers/installed: pyproject.toml
	tools/make/new-python $(PYTHON) $(@D)
	$(call install_group,$(@D),bench$(if $(filter ON,$(HAS_NVIDIA)),-nvidia))
	touch $@
