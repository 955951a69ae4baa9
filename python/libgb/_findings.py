"""What a table's batches show of its columns and labels, and the names that all of them give."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _categories
from ._columns import Frame
from ._labels import Labels
from ._tables import Schema, Table


class Numbering:
    """Numbers words as they are met. Zero, which a sparse matrix leaves out, is never given."""

    def __init__(self, avoided: float = math.nan) -> None:
        self.numbers: dict[str, int] = {}
        self._avoided = avoided
        self._end = 1

    def number(self, word: str) -> int:
        if word not in self.numbers:
            self._end += self._end == self._avoided
            self.numbers[word] = self._end
            self._end += 1
        return self.numbers[word]

    def renumbering(self, places: Iterable[float]) -> NDArray[np.float64]:
        """Give the table that turns each word's number into its place."""
        table = np.full(self._end, np.nan)
        table[list(self.numbers.values())] = list(places)
        return table


@dataclasses.dataclass
class Findings:
    """Of some batches that have rows. It can be pickled, to be added to those of other workers."""

    count: int
    names: tuple[str, ...] | None
    label_kind: tuple[bool, str | None]  # Whether there are classes, and their type.
    has_numbers: NDArray[np.bool_]  # For each feature: whether it had any that are not categories.
    timed: set[int]  # The features that had dates or durations, which do not count as numbers.
    words: dict[int, set[str]]  # Of the features that are categorical.
    worded: set[int]  # Those of them that were not always plain numbers.
    classes: set[str]

    def add(self, later: "Findings") -> None:
        if (later.count, later.names) != (self.count, self.names):
            raise ValueError(f"X has {_columns(later)}, but the rows before have {_columns(self)}")
        if later.label_kind != self.label_kind:
            raise ValueError(
                f"y holds {_kind(later)}, but for the rows before it holds {_kind(self)}"
            )
        self.has_numbers |= later.has_numbers
        self.timed |= later.timed
        self.worded |= later.worded
        self.classes |= later.classes
        for at, words in later.words.items():
            self.words.setdefault(at, set()).update(words)
        for at in [at for at in self.words if self.has_numbers[at] or at in self.timed]:
            if self.words.pop(at):  # Otherwise those batches had only missing values.
                if at in self.timed:
                    raise self._mixture(at, "dates", "categories")
                raise self._mixture(at, "numbers", "categories", ", or name it in `categorical`")
        for at in self.timed:
            if self.has_numbers[at]:
                raise self._mixture(at, "numbers", "dates")

    def _mixture(self, at: int, one: str, other: str, advice: str = "") -> ValueError:
        return ValueError(
            f"{Schema(self.count, self.names).what(at)} holds {one} in some batches and "
            f"{other} in others; give it one type{advice}"
        )

    def schema(self, missing: float) -> Schema:
        positions = sorted(self.words)
        return Schema(
            self.count,
            self.names,
            {at: _categories.arrange(self.words[at], missing) for at in positions},
            missing,
            number_categories=tuple(at for at in positions if at not in self.worded),
        )

    def labels(self) -> Labels:
        """Give the classes, in the order that the labels of a whole table would have."""
        distinct = {self.class_key(name): name for name in sorted(self.classes)}
        names = tuple(distinct[key] for key in sorted(distinct))
        return Labels(np.empty(0), names, self.label_kind[1])

    def class_key(self, name: str) -> Any:
        return Decimal(name) if self.label_kind[1] == "number" else name


def find(table: Table, schema: Schema, labels: Labels, before: Findings | None) -> Findings:
    """Look at one batch. Columns that `before` has found numbers in are not searched again."""
    has_numbers = np.zeros(schema.count, bool)
    if before and before.count == schema.count:
        has_numbers |= before.has_numbers
    doubtful = ~has_numbers
    doubtful[[*schema.categories, *schema.times]] = False
    has_numbers[doubtful] = _have_numbers(table, np.flatnonzero(doubtful))
    times = np.array(schema.times, np.intp)
    return Findings(
        schema.count,
        schema.names,
        (bool(labels.class_names), labels.class_type),
        has_numbers,
        set(times[_have_numbers(table, times)].tolist()) if schema.times else set(),
        {at: set(own.names) - {""} for at, own in schema.categories.items() if own},
        schema.categories.keys() - schema.number_categories,
        set(labels.class_names),
    )


def unite(parts: Sequence[Findings | None]) -> Findings:
    """Add up those of each worker, of which some have rows."""
    first, *others = (part for part in parts if part is not None)
    for part in others:
        first.add(part)
    return first


def _have_numbers(table: Table, positions: NDArray[np.intp]) -> Any:
    matrix, rows = table.matrix, table.shape[0]
    if isinstance(matrix, Frame):
        singles = (matrix._replace(columns=[matrix.columns[at]]) for at in positions)
        return [not np.isnan(single.to_array(rows)).all() for single in singles]
    if not isinstance(matrix, np.ndarray):
        return True
    return [not (np.isnan(matrix[0, at]) and np.isnan(matrix[:, at]).all()) for at in positions]


def _columns(found: Findings) -> str:
    if found.names is None:
        return f"{found.count} columns without names"
    more = f" and {found.count - 12} more" if found.count > 12 else ""
    return f"the columns {', '.join(map(repr, found.names[:12]))}{more}"


def _kind(found: Findings) -> str:
    has_classes, class_type = found.label_kind
    return f"{class_type or 'text'} classes" if has_classes else "numbers"
