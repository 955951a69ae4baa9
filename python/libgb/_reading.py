"""A table's batches as the core reads them. The extension calls `next`, `rewind` and `name`."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import _devices, _findings, _frames, _labels, _source, _survey, _tables
from ._batches import Batches
from ._categories import Categories
from ._findings import Findings, Numbering
from ._source import RowFacts, Source
from ._tables import Schema
from ._workers import Team


class Reading:
    """Of batches that are held to what a dataset or a model knows."""

    def __init__(
        self, batches: Batches, team: Team, schema: Schema, classes: _labels.Classes
    ) -> None:
        self.rewinds = batches.rewinds
        self.schema, self.classes = schema, classes
        self._batches, self._team = batches, team
        self.rewind()

    def rewind(self) -> None:
        self.rows = 0
        self._items: Iterator[tuple[int, Any]] | None = None
        self._next_group = (self._team.rank << 48) - 2**63  # Far from any qid of another batch.

    def next(self) -> Source | None:
        self._items = self._items or enumerate(self._batches.begin(), 1)
        for number, item in self._items:
            try:
                return self._take(*self._batches.split(item))
            except (ValueError, TypeError) as error:
                kind = ValueError if isinstance(error, ValueError) else TypeError
                raise kind(f"batch {number}: {error}") from None
        return None

    def name(self) -> tuple[Any, ...] | None:
        """Give the names, and the renumbering of each feature and of the classes."""
        return None

    def _take(self, X: Any, y: Any, facts: RowFacts) -> Source:
        source = self._convert(X, y, facts)
        self.rows += len(source.labels)
        if source.groups is not None and "group" in facts:  # These are the batch's own.
            source.groups[:] += self._next_group
            self._next_group += len(facts["group"])
        return source

    def _convert(self, X: Any, y: Any, facts: RowFacts) -> Source:
        return _source.match(X, y, facts, self.schema, self.classes)


class Learning(Reading):
    """Of batches that make the `schema` and the `classes`, which are whole once they are named."""

    def __init__(
        self,
        batches: Batches,
        team: Team,
        feature_names: Sequence[str] | None,
        categorical: Iterable[str | int] | None,
        missing: float,
    ) -> None:
        super().__init__(batches, team, Schema(0, missing=missing), None)
        self._feature_names = feature_names
        self._categorical = list(categorical) if isinstance(categorical, Iterator) else categorical
        self._findings: Findings | None = None
        self._is_named = False
        self._categories: dict[int, Numbering] = defaultdict(lambda: Numbering(missing))
        self._classes = Numbering()

    def name(self) -> tuple[Any, ...]:
        found = _findings.unite(self._team.share(self._findings))
        self.schema, labels = found.schema(self.schema.missing), found.labels()
        self.classes, self._is_named = labels.classes(), True

        features: list[Any] = [None] * found.count if self.schema.categories else []
        for at, united in self.schema.categories.items():
            own = self._categories[at]
            features[at] = own.renumbering(map(united.find, own.numbers)) if united else None
        places = {found.class_key(name): at for at, name in enumerate(labels.class_names)}
        met = (places.get(found.class_key(name), math.nan) for name in self._classes.numbers)
        classes = self._classes.renumbering(met) if places else None
        return _source.names(self.schema, labels), features, classes

    def _convert(self, X: Any, y: Any, facts: RowFacts) -> Source:
        opened = _tables.open_table(X)
        names, missing = self._names_for(opened), self.schema.missing
        is_final = self._is_named and _devices.is_on_device(opened)  # As gb_late_names asks.
        renumber = self._united if is_final else self._renumber
        table, schema = _survey.survey(opened, names, self._categorical, missing, renumber)
        labels = _labels.encode(y)
        source = _source.make(table, labels, facts)
        if len(source.labels) == 0:
            return source
        if not self._is_named:
            found = _findings.find(table, schema, labels, self._findings)
            self._findings = _findings.unite([self._findings, found])
        if not labels.class_names:
            return source
        numbers = np.array(self._numbers(self._classes, labels.class_names), np.float64)
        return source._replace(labels=numbers[source.labels.astype(np.intp)])

    def _names_for(self, opened: _tables.Opened) -> Sequence[str] | None:
        """Later batches may have the columns of the first in another order."""
        first = self._findings.names if self._findings else None
        if self._feature_names is not None or not first or not isinstance(opened, _frames.Named):
            return self._feature_names
        return first if set(first) == set(opened.names) else None

    def _renumber(self, at: int, found: Categories) -> Categories:
        words = [word for word in found.names if word]  # An empty one stays missing.
        return Categories(words, self._numbers(self._categories[at], words))

    def _united(self, at: int, found: Categories) -> Categories:
        provisional = self._renumber(at, found)  # This refuses a category that is new.
        return self.schema.categories.get(at) or provisional

    def _numbers(self, numbering: Numbering, words: Sequence[str]) -> list[int]:
        for word in words if self._is_named else ():
            if word not in numbering.numbers:
                raise ValueError(
                    f"the table changed between two readings, and now has the value {word!r}"
                )
        return [numbering.number(word) for word in words]
