"""Every way in which the test departs from what the manual shows."""

_GPU = "needs a GPU"
_WHOLE_BUILD = "installs packages or compiles the whole project"

# A shell command that begins so is left out, as is a Python or C block with a line that does.
NOT_RUN = {
    "make demo": _WHOLE_BUILD,
    "make test": _WHOLE_BUILD,
    "make coverage": _WHOLE_BUILD,
    "make package": _WHOLE_BUILD,
    "cmake --preset release": _WHOLE_BUILD,
    "cmake --build --preset release": _WHOLE_BUILD,
    "cmake --install build/release": _WHOLE_BUILD,
    "build/bin/gb check hip": _GPU,
    "gb check cuda:1": _GPU,
    "compute-sanitizer": _GPU,
    "build/tests/faults/test_faults": _GPU,
    "GB_TEST_CELLS=": "needs 17 GB of memory",
    "rows = cupy.asarray(X)": _GPU,
}

# The page and first line of each `text` block, and why it is not an example.
NOT_EXAMPLES = {
    ("backends.md", "libgb: training moves"): "the notice from a GPU that is full",
    ("conformance.md", "growth.shared "): "the report on a broken backend",
    ("plugins.md", "# One absolute glob pattern"): "a file for imaginary hardware",
}

# Patterns in shell commands, and what replaces them in turn.
REPLACED = {
    # The reader's paths are the test's own.
    r"build/bin/gb": "gb",
    r"(?<=--install )build\b|\$PWD/build(?=/tests)": "$BUILD",
    r"/opt/libgb|(?<==)PREFIX": "$PREFIX",
    r"/path/to/libgb_mine\.so": "$BUILD/lib/libgb_omp.so",
    # Nothing may listen beyond loopback.
    r"\bmpirun\b": "$BUILD/mpi/mpirun-local",
    # The whole of `gb check` takes minutes, and has tests of its own.
    r"gb check \$BUILD/tests/\S+": r"\g<0> --only predict",
    r"gb check\b": "gb check --quick",
}
