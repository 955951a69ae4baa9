"""Tables on a GPU as matrices that stay there. Their own libraries convert what has to be."""

import math
import sys
from collections.abc import Callable, Mapping
from typing import Any, NewType, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _devices, _numbers
from ._devices import Library

Resident = NewType("Resident", object)  # A capsule, or a tuple like Sparse that holds capsules.

# Gives the number of the category for each of a column's distinct values.
Lookup: TypeAlias = Callable[[NDArray[Any]], NDArray[np.float64]]


def borrow(table: Any, lookups: Mapping[int, Lookup]) -> Resident:
    """Floats with nothing to look up are not copied."""
    table = table.tocsr() if _devices.is_sparse(table) else table
    with _devices.beside(table) as library:
        if _devices.is_sparse(table):
            return Resident(_compress(library, _look_up_sparse(library, table, lookups)))
        table = _as_floats(library, table)
        if lookups:
            rows = table.reshape(-1, table.shape[-1])
            table = library.with_columns(rows, _look_up(library, rows, lookups))
        return Resident(_devices.capsule(table))


def distinct_values(table: Any, positions: list[int]) -> dict[int, NDArray[Any]]:
    """Bring the categories of these columns to the host."""
    with _devices.beside(table) as library:
        columns = ((at, _column(library, table, at)) for at in positions)
        return {at: library.to_host(library.module.unique(own[own == own])) for at, own in columns}


def are_equal(first: Any, second: Any) -> bool:
    """Compare two dense arrays of one library."""
    if first.shape != second.shape or first.device != second.device:
        return False
    with _devices.beside(first):
        return bool(((first == second) | ((first != first) & (second != second))).all())


def _as_floats(library: Library, array: Any) -> Any:
    own = _devices.type_of(array)
    floats = library.cast(array, _numbers.float_type(own, "X"))
    is_long = own.kind in "iu" and own.itemsize == 8
    if is_long and not (library.cast(floats, own) == array).all():
        raise _numbers.inexact("X")
    return floats


def _column(library: Library, table: Any, position: int) -> Any:
    if _devices.is_sparse(table):
        return _as_floats(library, table.tocsr()[:, position : position + 1].toarray()[:, 0])
    return _as_floats(library, table[:, position])


def _look_up(library: Library, table: Any, lookups: Mapping[int, Lookup]) -> dict[int, Any]:
    columns, where = {}, library.module.where
    for at, lookup in lookups.items():
        column = _column(library, table, at)
        present = column == column
        values, places = library.module.unique(where(present, column, 0), return_inverse=True)
        codes = lookup(library.to_host(values)).astype(_devices.type_of(column))
        columns[at] = where(present, library.from_host(codes)[places], math.nan)
    return columns


def _look_up_sparse(library: Library, table: Any, lookups: Mapping[int, Lookup]) -> Any:
    if not lookups:
        return table
    sparse = sys.modules["cupyx.scipy.sparse"]
    blocks, start = [], 0
    for at, column in sorted(_look_up(library, table, lookups).items()):
        blocks += [table[:, start:at], sparse.csr_matrix(column[:, None])]
        start = at + 1
    return sparse.hstack([each for each in (*blocks, table[:, start:]) if each.shape[1]], "csr")


def _compress(library: Library, table: Any) -> tuple[object, object, object, tuple[int, int]]:
    lengths = len(table.data), len(table.indices)
    if len(table.indptr) != table.shape[0] + 1 or int(table.indptr[-1]) > min(lengths):
        raise ValueError("the parts of the sparse matrix X do not fit together")
    if not table.has_canonical_format:
        table = table.copy()
        table.sum_duplicates()
    values, indices, row_starts = (
        _devices.capsule(library.module.ascontiguousarray(part))
        for part in (
            _as_floats(library, table.data),
            library.cast(table.indices, np.dtype(np.int32)),
            library.cast(table.indptr, np.dtype(np.int64)),
        )
    )
    return values, indices, row_starts, table.shape
