"""Learning the names and the categories of a table to train on."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from . import _categories, _columns, _devices, _frames, _resident, _sparse, _tables
from ._categories import Categories
from ._columns import Column
from ._tables import Opened, Schema, Table


def survey(
    table: Any,
    feature_names: Sequence[str] | None,
    categorical: Iterable[str | int] | None,
    missing: float,
    renumber: Callable[[int, Categories], Categories] = lambda _, found: found,
) -> tuple[Table, Schema]:
    """Give the matrix of a table to train on, with its names and categories.

    `renumber` may give other numbers to the categories found in the feature at a position.
    """

    def gather(column: Column, at: int) -> Categories:
        return renumber(at, _categories.gather(column, schema.what(at), missing))

    opened = _tables.open_table(table)
    schema = Schema(*_count_and_names(opened, feature_names), missing=missing)
    chosen = set(_tables.positions_of(schema, () if categorical is None else categorical))
    if _sparse.is_sparse(opened) or _devices.is_on_device(opened):
        sample = _sparse.dense_columns if _sparse.is_sparse(opened) else _resident.distinct_values
        vectors = sample(opened, sorted(chosen)) if chosen else {}
        found = {at: gather(_columns.borrow(vectors[at], "X"), at) for at in vectors}
        schema = dataclasses.replace(schema, categories=found, number_categories=tuple(found))
        return _tables.match(table, schema, opened), schema
    if not chosen and (
        _tables.block_of(table, opened, schema) is not None
        if isinstance(opened, _frames.Named)
        else opened.dtype.kind != "O" and _columns.is_made_of_numbers(opened)
    ):
        return _tables.match(table, schema, opened), schema

    columns = _tables.split(opened, schema)
    found = {
        at: gather(column, at)
        for at, column in enumerate(columns)
        if _is_categorical(column, at in chosen, schema.what(at))
    }
    plain = tuple(
        at
        for at in found
        if columns[at].kind in ("number", "boolean") and columns[at].entries is None
    )
    times = tuple(at for at, column in enumerate(columns) if column.kind == "time")
    schema = dataclasses.replace(schema, categories=found, number_categories=plain, times=times)
    return _tables.join(columns, schema, opened), schema


def _count_and_names(
    opened: Opened, feature_names: Sequence[str] | None
) -> tuple[int, tuple[str, ...] | None]:
    names = None if feature_names is None else tuple(map(str, feature_names))
    named = isinstance(opened, _frames.Named)
    shape = opened.shape if not named else (len(opened.names),) * (1 if opened.is_row else 2)
    if len(shape) != 2:
        raise ValueError(f"X must have rows and columns, but has the shape {shape}")
    if shape[1] == 0 or names == ():
        raise ValueError("X has no columns")
    if names is None:
        return shape[1], opened.names if named and not opened.is_numbered else None
    if not named and len(names) != shape[1]:
        raise ValueError(f"there are {len(names)} feature names for {shape[1]} columns")
    return len(names), names


def _is_categorical(column: Column, chosen: bool, what: str) -> bool:
    if column.kind == "mixed" and not chosen:
        raise ValueError(
            f"{what} holds both numbers and text; make it all numbers, or name it in `categorical`"
        )
    if column.kind in ("boolean", "time"):
        return chosen and column.kind == "boolean"
    return chosen or column.kind == "text" or column.entries is not None
