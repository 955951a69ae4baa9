"""SciPy's sparse matrices, in any of their formats, as the compressed rows that the core reads."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._numbers import Floats, as_floats


class Sparse(NamedTuple):
    values: Floats
    indices: NDArray[np.int32]
    row_starts: NDArray[np.int64]
    shape: tuple[int, int]

    def to_array(self) -> Floats:
        array: Floats = sys.modules["scipy.sparse"].csr_array(self[:3], self.shape).toarray()
        return array


def is_sparse(table: Any) -> bool:
    scipy_sparse = sys.modules.get("scipy.sparse")
    return scipy_sparse is not None and bool(scipy_sparse.issparse(table))


def compress(table: Any) -> Sparse:
    """Floats in CSR format with sorted 32-bit indices are not copied, and `table` never changes."""
    rows = table.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    stored = rows.indptr[-1]
    if len(rows.indptr) != rows.shape[0] + 1 or stored > min(len(rows.data), len(rows.indices)):
        raise ValueError("the parts of the sparse matrix X do not fit together")
    return Sparse(
        np.ascontiguousarray(as_floats(rows.data[:stored], "X")),
        np.ascontiguousarray(rows.indices[:stored], np.int32),
        np.ascontiguousarray(rows.indptr, np.int64),
        rows.shape,
    )


def dense_columns(table: Any, positions: list[int]) -> dict[int, NDArray[Any]]:
    return dict(zip(positions, table.tocsr()[:, positions].toarray().T, strict=True))


def with_columns(table: Any, columns: Mapping[int, NDArray[Any]]) -> Any:
    """Give a copy in which these columns take the place of those at their positions."""
    scipy_sparse = sys.modules["scipy.sparse"]
    width = table.shape[1]
    added = scipy_sparse.csr_matrix(np.column_stack(list(columns.values())))
    order = np.arange(width)
    order[list(columns)] = width + np.arange(len(columns))
    return scipy_sparse.hstack([table.tocsr(), added], "csr")[:, order]
