"""Arrays on a GPU, exchanged through DLPack."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

# DLPack's device types that the host can read: its own memory, and CUDA's and ROCm's pinned.
_HOST_TYPES = (1, 3, 11)
_ROCM_TYPE = 10


def is_on_device(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] not in _HOST_TYPES


def compute(
    table: Any, shape: tuple[int, ...], dtype: np.dtype[Any], fill: Callable[[object, object], None]
) -> Any:
    """Make a result beside `table` with its own library, and pass `fill` a capsule of each.

    The core returns only when the result is complete, so any stream may then read it.
    """
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy and isinstance(table, cupy.ndarray):
        with table.device:
            return _fill(cupy.empty(shape, dtype), table, fill)
    if torch and isinstance(table, torch.Tensor) and table.is_cuda:
        with torch.cuda.device(table.device):
            result = table.new_empty(shape, dtype=getattr(torch, dtype.name))
            return _fill(result, table.detach(), fill)
    raise ValueError(
        f"X is a {type(table).__name__} on a device; only CuPy's and PyTorch's CUDA and ROCm "
        "arrays can stay there, so copy it to the host"
    )


def _fill(result: Any, table: Any, fill: Callable[[object, object], None]) -> Any:
    # The producer orders its pending work before the default stream, which the core waits for.
    # That goes for the result too, whose memory a pool may have lent to earlier work.
    stream = 0 if table.__dlpack_device__()[0] == _ROCM_TYPE else 1
    fill(result.reshape(-1).__dlpack__(stream=stream), table.__dlpack__(stream=stream))
    return result
