"""What is known about a table's rows, in the types and sizes that the core reads."""

from typing import Any, NamedTuple, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from . import _labels
from ._numbers import as_array, as_floats
from ._tables import Table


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
    labels: NDArray[np.float64]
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


def make(table: Table, labels: _labels.Labels, facts: RowFacts) -> Source:
    if len(table.shape) != 2:
        raise ValueError(f"X must have rows and columns, but has the shape {table.shape}")
    rows = table.shape[0]
    values = per_row(labels.values, rows, "y", several=True)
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
        _groups(facts, rows),
    )


def per_row(values: Any, rows: int, what: str, *, several: bool = False) -> NDArray[np.float64]:
    """Give (rows, 1) or, if there may be `several`, (rows, columns)."""
    array = as_floats(values, what)
    columns = array.shape[1] if several and array.ndim == 2 else 1
    if array.shape not in ((rows,), (rows, columns)) or columns == 0:
        raise ValueError(f"{what} has the shape {array.shape}, but X has {rows} rows")
    return np.ascontiguousarray(array, np.float64).reshape(rows, columns)


def _groups(facts: RowFacts, rows: int) -> NDArray[np.int64] | None:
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
        ids = np.unique(ids, return_inverse=True)[1]
    return np.ascontiguousarray(ids, np.int64)
