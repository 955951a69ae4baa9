"""Arrays on a GPU: what their libraries can do with them, and exchange through DLPack."""

import contextlib
import functools
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# DLPack's device types that the host can read: its own memory, and CUDA's and ROCm's pinned.
_HOST_TYPES = (1, 3, 11)
_ROCM_TYPE = 10

# From this many items on, a copy to the host is much quicker into the library's pinned memory.
_MANY_ITEMS = 1 << 17


class Library:
    """The library of an array. `module` has the functions that all of them spell as NumPy does."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.empty(shape, dtype)

    def cast(self, array: Any, dtype: np.dtype[Any]) -> Any:
        return array.astype(dtype, copy=False)

    def with_columns(self, table: Any, columns: Mapping[int, Any]) -> Any:
        """Give a copy in which these columns take the place of those at their positions."""
        table = table * 1  # Each library has its own name for copying.
        for at, column in columns.items():
            table[:, at] = column
        return table

    def from_host(self, array: NDArray[Any]) -> Any:
        return self.module.asarray(array)

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)


class _CuPy(Library):
    def to_host(self, array: Any) -> NDArray[Any]:
        if array.size < _MANY_ITEMS:
            return np.asarray(array.get())
        return np.asarray(
            array.get(out=sys.modules["cupyx"].empty_pinned(array.shape, array.dtype))
        )


class _PyTorch(Library):
    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
        return self.module.empty(shape, dtype=getattr(self.module, dtype.name), device="cuda")

    def cast(self, array: Any, dtype: np.dtype[Any]) -> Any:
        return array.detach().to(getattr(self.module, dtype.name))

    def from_host(self, array: NDArray[Any]) -> Any:
        return self.module.tensor(array, device="cuda")

    def to_host(self, array: Any) -> NDArray[Any]:
        array = self.cast(array, type_of(array))
        pins = array.numel() >= _MANY_ITEMS
        return np.asarray(self.module.empty_like(array, device="cpu", pin_memory=pins).copy_(array))


class _Jax(Library):
    def with_columns(self, table: Any, columns: Mapping[int, Any]) -> Any:
        return table.at[:, list(columns)].set(self.module.stack(list(columns.values()), 1))

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array, type_of(array))


def is_sparse(table: Any) -> bool:
    cupy_sparse = sys.modules.get("cupyx.scipy.sparse")
    return cupy_sparse is not None and bool(cupy_sparse.issparse(table))


def is_on_device(array: Any) -> bool:
    if hasattr(array, "__dlpack_device__"):
        return array.__dlpack_device__()[0] not in _HOST_TYPES
    return is_sparse(array)


def type_of(array: Any) -> np.dtype[Any]:
    """Give NumPy's type for an array's, or float32 for a short float that NumPy lacks."""
    return _numpy_type(array.dtype)


@functools.cache  # Spelling a type takes longer than launching a kernel.
def _numpy_type(own: object) -> np.dtype[Any]:
    name = str(own).removeprefix("torch.")
    return np.dtype(np.float32 if name.startswith(("bfloat", "float8")) else name)


@contextlib.contextmanager
def beside(array: Any) -> Iterator[Library]:
    """Give the array's library, set to work on the array's device. On the host that is NumPy."""
    cupy, torch, jax = map(sys.modules.get, ("cupy", "torch", "jax"))
    array = array.tocsr().data if is_sparse(array) else array
    if not is_on_device(array):
        yield Library(np)
    elif cupy and isinstance(array, cupy.ndarray):
        with array.device:
            yield _CuPy(cupy)
    elif torch and isinstance(array, torch.Tensor) and array.is_cuda and _is_dense(torch, array):
        with torch.cuda.device(array.device):
            yield _PyTorch(torch)
    elif jax and isinstance(array, jax.Array):
        with jax.enable_x64(True), jax.default_device(array.device):
            yield _Jax(jax.numpy)
    else:
        raise ValueError(
            f"a {type(array).__name__} on a device cannot be read; only CuPy's arrays and sparse "
            "matrices, and PyTorch's and JAX's dense arrays on a GPU, can stay there, so copy it "
            "to the host"
        )


def _is_dense(torch: Any, tensor: Any) -> bool:
    return bool(tensor.layout == torch.strided)


def to_host(values: Any) -> Any:
    """Copy an array or a sparse matrix that is on a device, and leave anything else as it is."""
    if is_sparse(values):
        return values.get()
    if not is_on_device(values):
        return values
    with beside(values) as library:
        return library.to_host(values)


def capsule(array: Any) -> object:
    """The producer orders its pending work before the default stream, which the core waits for."""
    return array.__dlpack__(stream=0 if array.__dlpack_device__()[0] == _ROCM_TYPE else 1)
