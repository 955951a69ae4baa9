"""Dask's collections as partitions of known lengths, and a run of their rows as batches."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import dask
import distributed
import numpy as np

from .. import _labels, _source, _sparse, _validation
from .._numbers import as_array
from . import _runs
from ._cluster import Client, Future

# "X", "y", and any of the keywords that describe rows.
Arguments: TypeAlias = dict[str, Any]
Batch: TypeAlias = tuple[Any, Any, dict[str, Any]]


def is_array(collection: Any) -> bool:
    return dask.is_dask_collection(collection) and hasattr(collection, "chunks")


def is_frame(collection: Any) -> bool:
    return dask.is_dask_collection(collection) and hasattr(collection, "divisions")


def with_whole_rows(collection: Any, what: str) -> Any:
    if not (is_array(collection) or is_frame(collection)):
        raise TypeError(f"{what} must be a Dask array or frame, not a {type(collection).__name__}")
    if collection.ndim != 2 and (collection.ndim != 1 or what == "X"):
        raise ValueError(f"{what} cannot have {collection.ndim} axes; it needs rows and columns")
    is_split = is_array(collection) and collection.ndim == 2
    return collection.rechunk({1: -1}) if is_split else collection


@dataclasses.dataclass(frozen=True)
class Piece:
    """Rows of the partition that has this key; or, without one, the rows themselves."""

    key: object
    rows: Any

    def take(self, partitions: Mapping[object, Any]) -> Any:
        return self.rows if self.key is None else _slice(partitions[self.key], self.rows)


class Partitioned(NamedTuple):
    """One argument."""

    parts: list[Any]  # Futures, or else the one array that the client has.
    starts: _runs.Cuts

    def piece(self, first: int, end: int) -> Piece:
        """The rows must be in one partition."""
        at = int(np.searchsorted(self.starts, first, "right")) - 1
        part, rows = self.parts[at], slice(first - int(self.starts[at]), end - int(self.starts[at]))
        if isinstance(part, distributed.Future):
            return Piece(part.key, rows)
        return Piece(None, _slice(part, rows))


class Table:
    """A table and what describes its rows. Each may be partitioned in its own way."""

    def __init__(self, client: Client, parts: dict[str, list[Any]]) -> None:
        self._given = set(parts)
        sizes = parts.pop("group", None)
        self._arguments = {name: _measure(client, name, own) for name, own in parts.items()}
        self.parts, self.starts = self._arguments["X"]
        rows = int(self.starts[-1])
        if sizes is not None:
            facts: Any = dict.fromkeys(parts) | {"group": np.concatenate(client.gather(sizes))}
            self._arguments["qid"] = _measure(client, "qid", [_source.groups(facts, rows)])
        for name, own in self._arguments.items():
            if own.starts[-1] != rows:
                raise ValueError(f"{name} has {own.starts[-1]} rows, but X has {rows}")
        groups = self._arguments.get("qid")
        self._allowed = None if groups is None else _between_groups(client, groups)

    def keep_groups_whole(self, cuts: _runs.Cuts) -> _runs.Cuts:
        return cuts if self._allowed is None else _runs.nearest(self._allowed, cuts)

    def pieces(self, first: int, end: int) -> list[dict[str, Piece]]:
        """Give a run of rows in batches, none of which spans two partitions."""
        starts = self._all_starts()
        cuts = [first, *starts[(first < starts) & (starts < end)].tolist(), end]
        return [self._batch(*rows) for rows in itertools.pairwise(cuts) if first < end]

    def repeats(self, client: Client, training: "Table") -> bool:
        """Whether one process would take this validation set for the training set."""
        if self.starts[-1] != training.starts[-1] or not self._given <= training._given:
            return False
        futures, verdicts = self.futures() | training.futures(), []
        cuts = np.union1d(self._all_starts(), training._all_starts()).tolist()
        for rows in itertools.pairwise(cuts):
            pair = [self._batch(*rows), training._batch(*rows)]
            task = functools.partial(_repeats, pair)  # So that Dask does not look inside.
            verdicts.append(client.submit(task, *map(futures.get, keys_of(pair)), pure=False))
        return all(client.gather(verdicts))

    def futures(self) -> dict[object, Future]:
        parts = (part for own in self._arguments.values() for part in own.parts)
        return {part.key: part for part in parts if isinstance(part, distributed.Future)}

    def _all_starts(self) -> _runs.Cuts:
        return np.unique(np.concatenate([own.starts for own in self._arguments.values()]))

    def _batch(self, first: int, end: int) -> dict[str, Piece]:
        return {name: own.piece(first, end) for name, own in self._arguments.items()}


def compute(client: Client, tables: Sequence[Arguments]) -> list[Table]:
    """Bring the tables into the cluster's memory, doing once whatever work they share."""
    parts = [{name: [value] for name, value in table.items()} for table in tables]
    lazy = [
        (own, name, with_whole_rows(value, name))
        for own, table in zip(parts, tables, strict=True)
        for name, value in table.items()
        if name == "X" or dask.is_dask_collection(value)
    ]
    for is_of_kind in (is_array, is_frame):  # Dask optimises one kind at a time.
        if alike := [each for each in lazy if is_of_kind(each[2])]:
            persisted = client.persist([collection for _, _, collection in alike])
            for (own, name, _), collection in zip(alike, persisted, strict=True):
                own[name] = _futures(collection)
    return [Table(client, own) for own in parts]


def batches(pieces: Iterable[dict[str, Piece]], partitions: Mapping[object, Any]) -> list[Batch]:
    taken = ({name: piece.take(partitions) for name, piece in each.items()} for each in pieces)
    return [(batch.pop("X"), batch.pop("y"), batch) for batch in taken]


def keys_of(pieces: Iterable[dict[str, Piece]]) -> list[object]:
    """Give those of the partitions that the batches are taken from, each once."""
    keys = (piece.key for batch in pieces for piece in batch.values())
    return list(dict.fromkeys(key for key in keys if key is not None))


def _repeats(pair: list[dict[str, Piece]], *partitions: Any) -> bool:
    rows, training = batches(pair, dict(zip(keys_of(pair), partitions, strict=True)))
    try:
        return _validation.repeats(rows, training, _labels.encode(training[1]).classes())
    except ValueError:  # A class that this batch lacks; or bad input, which training will name.
        return False


def _futures(persisted: Any) -> list[Future]:
    """Each partition's key ends in its place."""
    return sorted(distributed.futures_of(persisted), key=lambda future: future.key[1:])


def _on_each(client: Client, function: Any, parts: list[Any], name: str) -> list[Any]:
    if not isinstance(parts[0], distributed.Future):
        return [function(parts[0], name)]
    return list(client.gather(client.map(function, parts, what=name, pure=False)))


def _measure(client: Client, name: str, parts: list[Any]) -> Partitioned:
    if not hasattr(parts[0], "iloc") and not isinstance(parts[0], distributed.Future):
        parts = [as_array(parts[0], name)]
    return Partitioned(parts, np.cumsum([0, *_on_each(client, _length, parts, name)]))


def _length(part: Any, what: str) -> int:
    if not part.shape:
        raise ValueError(f"{what} must have a value for each row")
    return int(part.shape[0])


def _slice(part: Any, rows: slice) -> Any:
    if rows.stop - rows.start == part.shape[0]:
        return part
    if _sparse.is_sparse(part):
        return part.tocsr()[rows]
    return getattr(part, "iloc", part)[rows]


def _between_groups(client: Client, groups: Partitioned) -> _runs.Cuts:
    found = zip(_on_each(client, _spans, groups.parts, "qid"), groups.starts, strict=False)
    shifted = [(own.groups, own.firsts + start, own.lasts + start) for own, start in found]
    joined = _runs.Spans(*map(np.concatenate, zip(*shifted, strict=True)))
    return _runs.between_groups(_runs.unite(joined))


def _spans(part: Any, what: str) -> _runs.Spans:
    groups = as_array(part, what).ravel()
    _labels.refuse_missing(groups, what)
    rows = np.arange(len(groups))
    return _runs.unite(_runs.Spans(np.asarray(groups), rows, rows))
