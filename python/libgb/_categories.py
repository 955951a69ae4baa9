"""The categories of a feature, and what each value of a column means to a model."""

import functools
import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import Column, Frame
from ._numbers import as_floats, is_missing

_TRUTHS = {"true": 1, "false": 0}


class Categories:
    """Names, each numbered by its place or as in `places`. A number finds the name that spells it.

    With `trims`, blanks around a word do not count, as in a table that the command read.
    """

    def __init__(
        self, names: Sequence[str], places: Sequence[int] | None = None, *, trims: bool = False
    ) -> None:
        self.names = tuple(names)
        self._places = range(len(names)) if places is None else places
        self._trims = trims

    @functools.cached_property
    def _by_number(self) -> dict[Any, int]:
        found: dict[Any, int] = {}
        for name, place in self._by_name.items():
            number = _number_in(name)
            if number is not None and (number not in found or name == _name_of(number)):
                found[number] = place
        return found

    @functools.cached_property
    def _by_name(self) -> dict[str, int]:
        return dict(zip(self.names, self._places, strict=True))

    @functools.cached_property
    def vocabulary(self) -> "_core.VocabularyHandle":
        floats = {float(key): at for key, at in self._by_number.items() if float(key) == key}
        return _core.make_vocabulary({**self._by_name, **floats}, self._trims)

    @property
    def has_numbers(self) -> bool:
        return bool(self._by_number)

    def find(self, entry: object) -> float:
        if type(entry) is not str and (is_missing(entry) or isinstance(entry, Real | np.bool_)):
            return self._by_number.get(entry, math.nan)
        name = _name_of(entry)
        if self._trims and name not in self._by_name:
            name = name.strip(" \t")
        return self._by_name.get(name, math.nan)


def gather(column: Column, what: str, missing: float) -> Categories:
    """Name the values that occur, in the order of their bytes. An empty word is missing."""
    absent = {_name_of(missing)} if column.kind == "number" else set()
    return arrange(_names_in(column, what) - absent, missing)


def arrange(words: Iterable[str], missing: float) -> Categories:
    """Number words as a model does."""
    names = sorted(set(words) - {""})
    if not names or (0 <= missing < len(names) and missing.is_integer()):
        names.insert(int(missing) if names else 0, "")  # The core takes this number for missing.
    return Categories(names)


def translation(column: Column, categories: Categories | None, what: str) -> object:
    """Give the table that turns the column's values into categories, or else into numbers."""
    entries = column.entries
    if isinstance(entries, Column):
        return read(entries, categories, what)
    if categories is not None:
        if entries is None:
            return categories.vocabulary
        return np.fromiter(map(categories.find, entries), np.float64, len(entries))
    if entries is not None:
        if column.kind in ("text", "mixed"):
            raise _not_numbers(what)
        return as_floats(np.fromiter(entries, object, len(entries)), what)
    if column.kind != "text":
        return None
    if _core.distinct_texts(column.handle):
        raise _not_numbers(what)
    return Categories([]).vocabulary


def read(column: Column, categories: Categories | None, what: str) -> NDArray[np.float64]:
    """Copy a column as the core would see it."""
    frame = Frame([(what, column.handle, translation(column, categories, what))], narrow=False)
    return frame.to_array(column.rows)[:, 0]


def _names_in(column: Column, what: str) -> set[str]:
    entries = column.entries
    if entries is None:
        if column.kind == "text":
            return set(_core.distinct_texts(column.handle))
        numbers = read(column, None, what)
        return set(map(_name_of, np.unique(numbers[~np.isnan(numbers)]).tolist()))
    if isinstance(entries, Column):
        offered = Categories(list(_names_in(entries, what)))
    else:
        offered = Categories(list({_name_of(each) for each in entries if not is_missing(each)}))
    places = read(column, offered, what)
    used = np.bincount(places[~np.isnan(places)].astype(np.intp))
    return {offered.names[place] for place in np.flatnonzero(used)}


def _name_of(entry: Any) -> str:
    if isinstance(entry, Integral | np.bool_):
        return str(int(entry))
    if isinstance(entry, Real):
        number = float(entry)
        return str(int(number)) if number.is_integer() else repr(number)
    return entry.decode(errors="backslashreplace") if isinstance(entry, bytes) else str(entry)


def _number_in(name: str) -> float | None:
    """Read a whole number exactly, however long."""
    try:
        number = float(name)
    except ValueError:
        return _TRUTHS.get(name.lower())
    if "_" in name or math.isnan(number):
        return None
    return int(name) if math.isfinite(number) and name.removeprefix("-").isdecimal() else number


def _not_numbers(what: str) -> ValueError:
    return ValueError(
        f"{what} must hold numbers or dates, as it did in training, but holds text; convert it"
    )
