"""The forms that `valid` takes, as datasets."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _batches, _devices, _labels, _resident, _sparse
from ._dataset import Dataset
from ._numbers import as_array

_Rows: TypeAlias = tuple[Any, Any, Mapping[str, Any]]  # X, y and keywords.


def by_name(valid: Any) -> list[tuple[str | None, Any]]:
    if isinstance(valid, Mapping):
        return list(valid.items())
    listed = [] if valid is None else valid if isinstance(valid, list) else [valid]
    return [(None, rows) for rows in listed]


def dataset_of(rows: Any, training: Dataset, own_rows: _Rows) -> Dataset:
    """Bin a validation set, unless it is the `own_rows` that `training` was made from."""
    if isinstance(rows, Dataset):
        return rows
    roles = training._roles
    if not isinstance(rows, tuple) and _batches.find(rows, roles):
        if rows is own_rows[0]:
            return training
        named: dict[str, Any] = {"label": roles.label, **roles.facts} if roles else {}
        return Dataset(rows, reference=training, **named)
    if not isinstance(rows, tuple) or len(rows) not in (2, 3):
        raise TypeError("a validation set is (X, y), (X, y, keywords), batches or a Dataset")
    X, y = rows[:2]
    keywords: Mapping[str, Any] = rows[2] if len(rows) > 2 else {}
    is_own = repeats((X, y, keywords), own_rows, training._named_classes)
    if training._team.all(is_own):
        return training
    return Dataset(X, y, reference=training, **keywords)


def repeats(rows: _Rows, training: _Rows, classes: _labels.Classes) -> bool:
    """The core must be told of its own rows, or it would choose the rounds by them."""
    (X, y, keywords), (own_table, own_labels, own_keywords) = rows, training
    return (
        own_labels is not None
        and _is_same(X, own_table)
        and all(
            value is None or _is_same(as_array(value, name), as_array(own_keywords.get(name), name))
            for name, value in keywords.items()
        )
        and _is_same(*(_labels.match(each, classes).values.ravel() for each in (y, own_labels)))
    )


def _is_same(first: Any, second: Any) -> bool:
    """Tables of numbers and frames are compared by content, and anything else by identity."""
    if first is second or type(first) is not type(second):
        return first is second
    if type(first) is np.ndarray and {first.dtype.kind, second.dtype.kind} <= set("biuf"):
        return np.array_equal(first, second, equal_nan=True)
    if _sparse.is_sparse(first):
        one, other = _sparse.compress(first), _sparse.compress(second)
        return one.shape == other.shape and all(map(_is_same, one[:3], other[:3]))
    if _devices.is_on_device(first) and not _devices.is_sparse(first):
        return _resident.are_equal(first, second)
    return hasattr(first, "equals") and bool(first.equals(second))
