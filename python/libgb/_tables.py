"""Tables in the host's memory as matrices, with named columns matched by name."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._numbers import Floats, as_floats


def for_training(table: Any) -> tuple[Floats, tuple[str, ...] | None]:
    """Give the matrix, and the names of its columns if they have any."""
    keys = _column_keys(table)
    if keys is None:
        return _by_position(table), None
    names = _names(keys)
    _refuse_repeats(names, names)
    return _gather(table, keys), None if _are_positions(names) else names


def for_model(table: Any, features: Sequence[str] | None) -> Floats:
    """Give the matrix for a model whose features have these names, or none."""
    keys = _column_keys(table)
    if keys is None:
        return _by_position(table)
    names = _names(keys)
    if features is None:
        if not _are_positions(names):
            raise ValueError(
                "X has named columns, but the model was trained without names; "
                "pass a plain array to take the columns by position"
            )
        return _gather(table, keys)
    key_by_name = dict(zip(names, keys, strict=True))
    absent = [name for name in features if name not in key_by_name]
    if absent:
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        raise ValueError(f"X has no column {', '.join(map(repr, absent[:5]))}{more}")
    _refuse_repeats(names, features)
    return _gather(table, [key_by_name[name] for name in features])


def is_categorical(column: Any) -> bool:
    """Whether this is a pandas column of categories, which may look like numbers."""
    return getattr(getattr(column, "dtype", None), "name", None) == "category"


def _column_keys(table: Any) -> list[Any] | None:
    """Give what indexes each column of a frame, a mapping, a structured array or a named row."""
    if hasattr(table, "nnz"):  # A sparse matrix may be a dict, but not of columns.
        return None
    if hasattr(table, "keys"):
        return list(table.keys())
    for holder, attribute in (
        (table, "column_names"),
        (table, "columns"),
        (table, "_fields"),
        (getattr(table, "dtype", None), "names"),
    ):
        if (keys := getattr(holder, attribute, None)) is not None:
            return list(keys)
    return None


def _names(keys: list[Any]) -> tuple[str, ...]:
    return tuple(map(str, keys))


def _are_positions(names: Sequence[str]) -> bool:
    """Whether these are the labels that pandas gives to columns that have no names."""
    return all(name == str(position) for position, name in enumerate(names))


def _refuse_repeats(names: Sequence[str], needed: Sequence[str]) -> None:
    counts = Counter(names)
    for name in needed:
        if counts[name] > 1:
            raise ValueError(f"X has {counts[name]} columns named {name!r}")


def _by_position(table: Any) -> Floats:
    if isinstance(table, list | tuple) and table and _column_keys(table[0]) is not None:
        raise ValueError("X is a list of named rows; make a frame of them to match them by name")
    return as_floats(table, "X")


def _gather(table: Any, keys: list[Any]) -> Floats:
    if not keys:
        raise ValueError("X has no columns")
    if _is_float_frame(table) and keys == list(table.keys()):
        return as_floats(table, "X")
    columns = [_column(table, key) for key in keys]
    if len({column.shape for column in columns}) > 1 or columns[0].ndim > 1:
        raise ValueError("the columns of X must be vectors of one length")
    return np.stack(columns).T


def _is_float_frame(table: Any) -> bool:
    """Whether pandas can give the whole table at once, exactly and usually without a copy."""
    return (
        hasattr(table, "iloc")
        and table.ndim == 2
        and all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in table.dtypes)
    )


def _column(table: Any, key: Any) -> Floats:
    column = getattr(table, key) if isinstance(table, tuple) else table[key]
    if is_categorical(column):
        raise ValueError(f"column {key!r} must hold numbers, not categories")
    return as_floats(column, f"column {key!r}")
