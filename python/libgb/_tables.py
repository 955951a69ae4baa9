"""Tables as matrices, with columns and categories matched by name."""

import dataclasses
import functools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _categories, _columns, _devices, _frames, _resident, _sparse
from ._categories import Categories
from ._columns import Column, Frame
from ._numbers import Floats, as_array, as_floats

# What the command calls the columns of a table without a header. pandas counts them from 0.
_UNNAMED = re.compile(r"column_\d+")


class Table(NamedTuple):
    matrix: Floats | Frame | _sparse.Sparse | _resident.Resident
    shape: tuple[int, ...]  # That of one row has a single axis.

    def to_array(self) -> NDArray[Any]:
        """Give the numbers that the core sees, with zeros where a sparse matrix has none."""
        if isinstance(self.matrix, _sparse.Sparse):
            return self.matrix.to_array().reshape(self.shape)
        if isinstance(self.matrix, Frame):
            return self.matrix.to_array(math.prod(self.shape[:-1])).reshape(self.shape)
        return np.asarray(self.matrix)


@dataclasses.dataclass(frozen=True)
class Schema:
    """What a model or a dataset knows of its features."""

    count: int
    names: tuple[str, ...] | None = None
    # By position, for the features that are categorical. None if the categories have no names.
    categories: Mapping[int, Categories | None] = dataclasses.field(default_factory=dict)
    missing: float = math.nan
    # Another library's model keeps its conventions: without names, any table is taken by position,
    # and with some libraries a plain array holds the codes of categories.
    imported: bool = False
    arrays_hold_codes: bool = False
    offsets: tuple[str, ...] = ()  # The columns that the command added to the margins.
    number_categories: tuple[int, ...] = ()  # The categorical features surveyed as plain numbers.
    times: tuple[int, ...] = ()  # The features surveyed as dates or durations.

    @functools.cached_property
    def numbered(self) -> dict[int, Categories]:
        """The features for which a plain array's numbers have to be looked up."""
        if self.arrays_hold_codes:
            return {}
        return {at: own for at, own in self.categories.items() if own and own.has_numbers}

    def check(self, shape: Sequence[int]) -> None:
        if not 1 <= len(shape) <= 2 or shape[-1] != self.count:
            raise ValueError(
                f"X has the shape {tuple(shape)}, but the model takes rows of {self.count} columns"
            )

    def what(self, position: int) -> str:
        return f"column {self.names[position] if self.names else position!r}"


def positions_of(schema: Schema, features: Iterable[str | int] | str | int) -> list[int]:
    """Find features by their names, or by their indices from zero."""
    listed = [features] if isinstance(features, str | int) else features
    return [_position_of(schema, feature) for feature in listed]


def _position_of(schema: Schema, feature: str | int) -> int:
    if schema.names and feature in schema.names:
        return schema.names.index(feature)
    if isinstance(feature, Integral) and type(feature) is not bool and 0 <= feature < schema.count:
        return int(feature)
    raise ValueError(
        f"{feature!r} is neither the name of a feature nor an index below {schema.count}"
    )


# ---- Any table, before it is matched -------------------------------------------------------------

Opened: TypeAlias = Any  # A Named, a SciPy matrix, a NumPy array or a table on a device.


def open_table(table: Any) -> Opened:
    """Look at a table once, since an Arrow stream cannot be read again."""
    if isinstance(table, _frames.Named) or _sparse.is_sparse(table) or _devices.is_on_device(table):
        return table
    if named := _frames.open_named(table):
        if not named.names:
            raise ValueError("X has no columns")
        return named
    if isinstance(table, list | tuple) and table and _frames.open_named(table[0]):
        raise ValueError("X is a list of named rows; make a frame of them to match them by name")
    return as_array(table, "X")


def _positions(named: _frames.Named, schema: Schema) -> list[int]:
    if schema.names is None:
        if not named.is_numbered and not schema.imported:
            raise ValueError(
                "X has named columns, but the model was trained without names; "
                "pass a plain array to take the columns by position"
            )
        schema.check([len(named.names)])
        return list(range(schema.count))
    if not all(map(str.isdecimal, named.names)) or not all(map(_UNNAMED.fullmatch, schema.names)):
        return named.positions(schema.names)
    if named.is_numbered and len(named.names) == schema.count:
        return list(range(schema.count))
    return named.positions([str(int(name.removeprefix("column_")) - 1) for name in schema.names])


def block_of(table: Any, named: _frames.Named, schema: Schema) -> Floats | None:
    """Give a frame's own array, if that is the schema's matrix already."""
    if schema.categories or _positions(named, schema) != list(range(len(named.names))):
        return None
    return _frames.as_one_block(table)


def split(opened: Opened, schema: Schema) -> list[Column]:
    """Borrow the column of each of the schema's features."""
    if isinstance(opened, _frames.Named):
        positions = enumerate(_positions(opened, schema))
        columns = [opened.column(position, schema.what(at)) for at, position in positions]
    else:
        vectors = enumerate(opened.reshape(-1, schema.count).T)
        columns = [_columns.borrow(vector, schema.what(at)) for at, vector in vectors]
    if len({column.rows for column in columns}) > 1:
        raise ValueError("the columns of X must be vectors of one length")
    return columns


# ---- Matching a table to what is known -----------------------------------------------------------


def match(table: Any, schema: Schema, opened: Opened = None) -> Table:
    """Give the matrix of the schema's features. `opened` is the table, if it has been opened."""
    opened = open_table(table) if opened is None else opened
    if isinstance(opened, _frames.Named):
        if (block := block_of(table, opened, schema)) is not None:
            return Table(block, block.shape)
        return join(split(opened, schema), schema, opened)
    schema.check(opened.shape)
    if _devices.is_on_device(opened):
        lookups = {at: functools.partial(_look_up, schema, at) for at in schema.numbered}
        return Table(_resident.borrow(opened, lookups), tuple(opened.shape))
    if _sparse.is_sparse(opened):
        return _match_sparse(opened, schema)
    if schema.numbered or not _columns.is_made_of_numbers(opened):
        return join(split(opened, schema), schema, opened)
    return Table(as_floats(opened, "X"), opened.shape)


def find_offsets(table: Any, schema: Schema) -> tuple[Opened, NDArray[Any]]:
    """Read the schema's columns of offsets. Also give the table, which has now been opened."""
    advice = (
        f"the model was trained with offsets from {', '.join(map(repr, schema.offsets))}; "
        "give them as columns of X with those names, or as base_margin"
    )
    opened = table if isinstance(table, _frames.Named) else _frames.open_named(table)
    if opened is None:
        raise ValueError(advice)
    try:
        return opened, match(opened, Schema(len(schema.offsets), schema.offsets)).to_array()
    except ValueError as error:
        raise ValueError(f"{error}: {advice}") from None


def _look_up(schema: Schema, at: int, numbers: NDArray[Any]) -> NDArray[np.float64]:
    what = schema.what(at)
    return _categories.read(_columns.borrow(numbers, what), schema.numbered[at], what)


def _match_sparse(table: Any, schema: Schema) -> Table:
    rows = table.reshape(1, -1) if table.ndim == 1 else table
    if schema.numbered:
        columns = _sparse.dense_columns(rows, list(schema.numbered))
        columns = {at: _look_up(schema, at, column) for at, column in columns.items()}
        rows = _sparse.with_columns(rows, columns)
    return Table(_sparse.compress(rows), table.shape)


def join(columns: list[Column], schema: Schema, opened: Opened) -> Table:
    """Give the columns from `split` as a matrix, with their categories looked up."""
    named = isinstance(opened, _frames.Named)
    parts, narrow = [], True
    for at, column in enumerate(columns):
        what = schema.what(at)
        # LightGBM takes the codes of ordered categories as numbers, and does not say where.
        coded = schema.arrays_hold_codes and column.entries is not None
        lookup = at in schema.categories or coded
        categories = _categories_for(column, schema, at, named) if lookup else None
        parts.append((what, column.handle, _categories.translation(column, categories, what)))
        narrow &= column.narrow or categories is not None
    rows = () if (opened.is_row if named else opened.ndim == 1) else (columns[0].rows,)
    return Table(Frame(parts, narrow, schema.missing), (*rows, schema.count))


def _categories_for(column: Column, schema: Schema, at: int, named: bool) -> Categories | None:
    """Give the categories to look a column up in, or None if it holds their numbers already."""
    categories, what = schema.categories.get(at), schema.what(at)
    if column.kind == "text" or column.entries is not None:
        if categories is None:
            raise ValueError(f"the model has no names for the categories of {what}; give its codes")
        return categories
    if not named or categories is None:
        return schema.numbered.get(at)
    if categories.has_numbers:
        return categories
    numbers = _categories.read(column, None, what)
    if not (np.isnan(numbers) | (numbers == schema.missing)).all():
        raise ValueError(
            f"{what} must hold categories such as {categories.names[0]!r}, but holds numbers"
        )
    return categories
