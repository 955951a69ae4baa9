from functools import cache
from typing import Any

import cupy
import numpy as np

from .adapter import Adapter, Scorer, Trees


class Copy(Adapter):
    """No library: only the copies that a prediction from the host's ordinary memory needs."""

    package = "cupy"
    imports_trees = False

    @property
    def version(self) -> str:
        return f"by CuPy {cupy.__version__}"

    def load(self, trees: Trees) -> Any:
        return None

    def predictor(self, model: Any) -> Scorer:
        @cache
        def buffers(rows: int, columns: int) -> tuple[Any, Any]:
            results = cupy.zeros((rows, self.settings.outputs), np.float64)
            return cupy.empty((rows, columns), np.float32), results

        def copy(x: Any) -> Any:
            rows, results = buffers(*x.shape)
            rows.set(x)
            return results.get()

        return copy
