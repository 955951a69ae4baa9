"""Finding the names and the columns of each library's tables."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _columns
from ._columns import Column
from ._numbers import Floats, as_floats


class Named(NamedTuple):
    """A table, or one row, whose columns have names."""

    names: tuple[str, ...]
    column: Callable[[int, str], Column]  # From its position, and its name in errors.
    is_row: bool = False

    def positions(self, wanted: Sequence[str]) -> list[int]:
        by_name = {name: position for position, name in enumerate(self.names)}
        if not by_name.keys() >= set(wanted):  # LightGBM keeps names with underscores for spaces.
            by_name = {name.replace(" ", "_"): at for name, at in by_name.items()} | by_name
        absent = [name for name in wanted if name not in by_name]
        if absent:
            more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
            raise ValueError(f"X has no column {', '.join(map(repr, absent[:5]))}{more}")
        counts = Counter(self.names)
        for name in wanted:
            if counts[name] > 1:
                raise ValueError(f"X has {counts[name]} columns named {name!r}")
        return [by_name[name] for name in wanted]

    def without(self, positions: Sequence[int]) -> "Named":
        kept = [at for at in range(len(self.names)) if at not in positions]
        names = tuple(self.names[at] for at in kept)
        return Named(names, lambda at, what: self.column(kept[at], what), self.is_row)

    @property
    def is_numbered(self) -> bool:
        """Whether the names are those that pandas gives to columns that have none."""
        return all(name == str(position) for position, name in enumerate(self.names))


def open_named(table: Any) -> Named | None:
    """Give None if the columns have no names."""
    if hasattr(table, "nnz"):  # A sparse matrix may be a dict, but not of columns.
        return None
    if hasattr(table, "iloc"):
        return _from_pandas(table)
    if hasattr(table, "keys"):
        return _from_values(table.keys(), [table[key] for key in table.keys()])  # noqa: SIM118
    if hasattr(table, "get_columns"):  # Polars would join a frame's chunks to export it whole.
        return _from_values(table.columns, table.get_columns())
    if _columns.offers_arrow(table):
        return from_arrow(_columns.borrow_arrow(table))
    if hasattr(table, "_fields"):
        return _from_values(table._fields, table)
    if fields := getattr(getattr(table, "dtype", None), "names", None):
        return _from_values(fields, [table[field] for field in fields])
    return None


def as_one_block(table: Any) -> Floats | None:
    """Give a view of a pandas frame whose floats are all in one array."""
    if not hasattr(table, "iloc") or table.ndim != 2 or table.empty:
        return None
    first = table.iloc[:, 0]
    if not isinstance(first.dtype, np.dtype) or first.dtype.kind != "f":
        return None
    if not np.may_share_memory(table.iloc[:1].to_numpy(), first.values):
        return None
    return as_floats(table.to_numpy(), "X")


def _from_pandas(table: Any) -> Named:
    if table.ndim == 1:
        return _from_values(table.index, list(table))
    keys = table.columns.tolist()
    return Named(_names(keys), lambda at, what: _columns.borrow(table[keys[at]], what))


def from_arrow(fields: Any) -> Named | None:
    """Take what has been borrowed from Arrow, if that is a table."""
    if not isinstance(fields, list):
        return None
    names = tuple(name or "" for name, _ in fields)
    return Named(names, lambda at, what: _columns.from_arrow(fields[at][1], what))


def _from_values(keys: Any, values: Sequence[Any]) -> Named:
    if not any(map(_is_scalar, values)):
        return Named(_names(keys), lambda at, what: _columns.borrow(values[at], what))
    return Named(_names(keys), lambda at, what: _one_value(values[at], what), is_row=True)


def _one_value(value: Any, what: str) -> Column:
    if not _is_scalar(value):
        raise ValueError("the columns of X must be vectors of one length")
    return _columns.borrow([value], what)


def _is_scalar(value: Any) -> bool:
    sized = hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0
    return isinstance(value, str | bytes) or not sized


def _names(keys: Any) -> tuple[str, ...]:
    return tuple(map(str, keys))
