"""What is known about a table's rows, in the types and sizes that the core reads."""

import hashlib
import re
from typing import Any, NamedTuple, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from . import _core, _labels, _tables
from ._numbers import Floats, as_array, as_floats
from ._tables import Schema, Table

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")


class RowFacts(TypedDict, total=False):
    """The keywords that describe rows. `Dataset` says what they mean."""

    weight: Any
    base_margin: Any
    qid: Any
    group: Any
    upper_bound: Any


class Source(NamedTuple):
    """See source_borrow."""

    matrix: object
    labels: Floats  # Of 64 bits in a batch.
    targets: int
    weights: NDArray[np.float64] | None
    offsets: NDArray[np.float64] | None
    offset_columns: int
    upper_bounds: NDArray[np.float64] | None
    groups: NDArray[np.int64] | None


def take_facts(keywords: dict[str, Any]) -> RowFacts:
    """Remove the keywords that describe rows from among the parameters, and give those set."""
    taken = {name: keywords.pop(name, None) for name in RowFacts.__annotations__}
    return cast(RowFacts, {name: value for name, value in taken.items() if value is not None})


def make(table: Table, labels: _labels.Labels, facts: RowFacts, *, whole: bool = False) -> Source:
    if len(table.shape) != 2:
        raise ValueError(f"X must have rows and columns, but has the shape {table.shape}")
    rows = table.shape[0]
    values = per_row(labels.values, rows, "y", several=True, widens=not whole)
    weights, offsets, bounds = map(facts.get, ("weight", "base_margin", "upper_bound"))
    offsets = None if offsets is None else per_row(offsets, rows, "base_margin", several=True)
    return Source(
        table.matrix,
        values,
        values.shape[1],
        None if weights is None else per_row(weights, rows, "weight"),
        offsets,
        0 if offsets is None else offsets.shape[1],
        None if bounds is None else per_row(bounds, rows, "upper_bound"),
        groups(facts, rows),
    )


def match(X: Any, y: Any, facts: RowFacts, schema: Schema, classes: _labels.Classes) -> Source:
    """Hold a table to the columns, categories and classes of a dataset or a model."""
    if schema.offsets and "base_margin" not in facts:
        X, offsets = _tables.find_offsets(X, schema)
        facts = facts | {"base_margin": offsets}
    return make(_tables.match(X, schema), _labels.match(y, classes), facts)


def names(schema: Schema, labels: _labels.Labels) -> "_core._GivenNames":
    found = map(schema.categories.get, range(schema.count) if schema.categories else ())
    attributes = labels.attribute()
    if schema.number_categories:  # An export tests these by value.
        attributes += ("number_categories", " ".join(map(str, schema.number_categories)))
    return (
        schema.names or (),
        labels.class_names,
        attributes,
        tuple(own.names if own else () for own in found),
    )


def per_row(
    values: Any, rows: int, what: str, *, several: bool = False, widens: bool = True
) -> NDArray[Any]:
    """Give (rows, 1) or, if there may be `several`, (rows, columns)."""
    array = as_floats(values, what)
    columns = array.shape[1] if several and array.ndim == 2 else 1
    if array.shape not in ((rows,), (rows, columns)) or columns == 0:
        raise ValueError(f"{what} has the shape {array.shape}, but X has {rows} rows")
    return np.ascontiguousarray(array, np.float64 if widens else None).reshape(rows, columns)


def groups(facts: RowFacts, rows: int) -> NDArray[np.int64] | None:
    if "qid" in facts and "group" in facts:
        raise ValueError("give qid, each row's group, or group, the size of each; not both")
    if "group" in facts:
        sizes = as_floats(facts["group"], "group")
        if sizes.ndim != 1 or np.any(sizes % 1 != 0) or np.any(sizes < 0) or sizes.sum() != rows:
            raise ValueError(
                f"group must hold sizes that add up to the {rows} rows; each row's group is qid"
            )
        return np.repeat(np.arange(len(sizes), dtype=np.int64), sizes.astype(np.intp))
    if "qid" not in facts:
        return None
    ids = as_array(facts["qid"], "qid")
    if ids.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"qid has the shape {ids.shape}, but X has {rows} rows")
    _labels.refuse_missing(ids, "qid")
    if ids.dtype.kind not in "iu":
        distinct, places = np.unique(ids, return_inverse=True)
        if ids.dtype.kind == "M":  # Spelled alike, whatever the unit.
            distinct = np.datetime_as_string(distinct, unit="auto")
        ids = np.array([_group_number(each) for each in distinct.tolist()], np.int64)[places]
    return np.ascontiguousarray(ids, np.int64)


def _group_number(qid: Any) -> int:
    """A group has the same number in every batch and on every worker, with no list of them kept."""
    if isinstance(qid, str) and _WHOLE_NUMBER.fullmatch(qid):  # As another batch may have read it.
        qid = int(qid)
    if (
        isinstance(qid, int | float | np.integer | np.floating)
        and -(2**63) <= qid < 2**63
        and qid % 1 == 0
    ):
        return int(qid)
    digest = hashlib.blake2b(str(qid).encode(errors="backslashreplace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
