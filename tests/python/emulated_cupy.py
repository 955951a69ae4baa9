"""Enough of CuPy, on NumPy and SciPy, to put tables on the emulated GPUs.

Those take any host memory for their own, so an array only has to say that it is theirs.
"""

import contextlib
import ctypes
import os
import types
from pathlib import Path

import numpy as np
import scipy.sparse

_EXTENSION_DEVICE = 12  # DLPack's number, which the emulators use.
pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def backend(wave):
    command = os.environ.get("GB_COMMAND", Path(__file__).parents[2] / "build/bin/gb")
    return Path(command).resolve().parents[1] / f"tests/plugins/libgb_wave{wave}.so"


class Array(np.ndarray):
    device = contextlib.nullcontext()

    def __dlpack_device__(self):
        return _EXTENSION_DEVICE, 0

    def __dlpack__(self, stream):
        capsule = super().__dlpack__()
        tensor = pointer_in(capsule, b"dltensor")
        ctypes.c_int.from_address(tensor + ctypes.sizeof(ctypes.c_void_p)).value = _EXTENSION_DEVICE
        return capsule

    def get(self, out=None):
        return np.array(self) if out is None else np.positive(np.asarray(self), out)


class Matrix:
    def __init__(self, source):
        self._own = source if scipy.sparse.issparse(source) else scipy.sparse.csr_matrix(source)

    def __getattr__(self, name):
        found = getattr(self._own, name)
        return _on_device(found) if callable(found) else _placed(found)

    def __getitem__(self, key):
        return Matrix(self._own[key])

    def get(self):
        return self._own.copy()


def _placed(value):
    if isinstance(value, tuple):
        return tuple(map(_placed, value))
    if scipy.sparse.issparse(value):
        return Matrix(value)
    return value.view(Array) if isinstance(value, np.ndarray) else value


def _on_device(function):
    return lambda *arguments, **keywords: _placed(function(*arguments, **keywords))


_FUNCTIONS = "asarray ascontiguousarray empty exp logaddexp stack unique where zeros_like"
MODULES = {
    "cupy": types.SimpleNamespace(
        ndarray=Array, **{name: _on_device(getattr(np, name)) for name in _FUNCTIONS.split()}
    ),
    "cupyx": types.SimpleNamespace(empty_pinned=np.empty),
    "cupyx.scipy.sparse": types.SimpleNamespace(
        csr_matrix=Matrix,
        issparse=lambda table: isinstance(table, Matrix),
        hstack=lambda blocks, form: Matrix(scipy.sparse.hstack([x._own for x in blocks], form)),
    ),
}
