"""The many forms that a table in batches takes, as one: a function that gives (X, y, facts)."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _categories, _core, _frames, _source
from ._source import RowFacts

Batch: TypeAlias = tuple[Any, Any, RowFacts]


class Roles(NamedTuple):
    """The columns of each batch that are not features."""

    label: str | Sequence[str]
    facts: RowFacts


class Batches(NamedTuple):
    begin: Callable[[], Iterable[Any]]
    rewinds: bool  # Whether `begin` may be called again.
    roles: Roles | None

    def split(self, item: Any) -> Batch:
        return _unpack(item) if self.roles is None else _take_columns(item, self.roles)


def roles_of(label: str | Sequence[str] | None, facts: RowFacts) -> Roles | None:
    if label is None and facts:
        raise ValueError(f"{' and '.join(facts)} must come with each batch, as in (X, y, keywords)")
    if "group" in facts:
        raise ValueError("with label, name the column of each row's group in qid, not group")
    for keyword, names in {"label": label, **facts}.items():
        listed = names if isinstance(names, list | tuple) and names else [names]
        if label is not None and not all(isinstance(name, str) for name in listed):
            raise TypeError(f"label names columns, and so must {keyword}; give the values as y")
    return None if label is None else Roles(label, facts)


def find(X: Any, roles: Roles | None) -> Batches | None:
    """Give None if `X` is not batches, nor a table that holds its own labels."""
    if callable(X):
        return Batches(X, True, roles)
    if isinstance(X, Iterator):
        return Batches(lambda: X, False, roles)
    for method in ("iter_batches", "to_batches"):  # PyArrow's files, datasets and tables.
        if roles and hasattr(type(X), method):
            return Batches(getattr(X, method), True, roles)
    if isinstance(X, Mapping) or hasattr(X, "__array__") or hasattr(X, "nnz"):
        return Batches(lambda: [X], True, roles) if roles else None
    if hasattr(X, "__arrow_c_stream__"):
        return Batches(lambda: _arrow_batches(X), False, roles) if roles else None
    if isinstance(X, str | bytes) or not isinstance(X, Iterable):
        return None
    return Batches(lambda: X, True, roles)


def _arrow_batches(table: Any) -> Iterator[_frames.Named | None]:
    stream = table.__arrow_c_stream__()
    while (fields := _core.borrow_next_arrow(stream)) is not None:
        yield _frames.from_arrow(fields)


def _unpack(item: Any) -> Batch:
    if not isinstance(item, tuple | list) or len(item) not in (2, 3) or np.isscalar(item[0]):
        raise ValueError(
            "training needs labels: give X and y, or batches that are (X, y) or (X, y, keywords), "
            "or tables with the name of their `label`"
        )
    keywords = dict(item[2]) if len(item) > 2 else {}
    facts = _source.take_facts(keywords)
    if keywords:
        raise ValueError(
            f"a batch has the keyword {next(iter(keywords))!r}, which is not among "
            f"{', '.join(RowFacts.__annotations__)}"
        )
    return item[0], item[1], facts


def _take_columns(table: Any, roles: Roles) -> Batch:
    named = table if isinstance(table, _frames.Named) else _frames.open_named(table)
    if named is None:
        raise ValueError("label names a column, so each batch must be a table with named columns")
    taken: list[int] = []

    def take(names: Any) -> Any:
        positions = named.positions([names] if isinstance(names, str) else names)
        taken.extend(positions)
        vectors = [_vector(table, named, position) for position in positions]
        return vectors[0] if len(vectors) == 1 else np.column_stack(vectors)

    y, keywords = take(roles.label), {fact: take(names) for fact, names in roles.facts.items()}
    return named.without(taken), y, _source.take_facts(keywords)


def _vector(table: Any, named: _frames.Named, position: int) -> Any:
    """Give a column as the table's own library would, if it has one."""
    name = named.names[position]
    if hasattr(table, "iloc"):
        return table.iloc[:, position]
    if table is not named and hasattr(table, "__getitem__"):
        return table[name]
    what = f"column {name!r}"
    column = named.column(position, what)
    words = _categories.gather(column, what, np.nan) if column.kind == "text" else None
    numbers = _categories.read(column, words, what)
    if np.isnan(numbers).any():
        return numbers
    if words:
        return np.array(words.names)[numbers.astype(np.intp)]
    return numbers.astype(bool) if column.kind == "boolean" else numbers
