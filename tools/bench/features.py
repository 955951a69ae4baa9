"""The training features, as variants of `medium`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from libraries.adapter import Table

GROUP_ROWS = 100


@dataclass(frozen=True)
class Feature:
    settings: dict[str, Any] = field(default_factory=dict)  # Under XGBoost's names.
    bend: Callable[[Table], Table] | None = None
    validates: bool = False
    own_objective: bool = False


def _random() -> np.random.Generator:
    return np.random.default_rng(1)


def _noise(table: Table) -> Any:
    return _random().standard_normal(len(table.y), np.float32)


def positive(table: Table) -> Table:
    return replace(table, y=np.round(np.exp(table.y + _noise(table) / 2)) + 1)


def noisy(table: Table) -> Table:
    return replace(table, y=table.y + _noise(table) / 2)


def weighted(table: Table) -> Table:
    return replace(table, weight=_random().standard_exponential(len(table.y), np.float32))


def offset(table: Table) -> Table:
    return replace(table, offset=_noise(table) / 4)


def censored(table: Table) -> Table:
    y = positive(table).y
    return replace(table, y=y, upper_bound=np.where(np.arange(len(y)) % 3, y, np.inf))


def two_targets(table: Table) -> Table:
    return replace(table, y=np.column_stack([table.y, table.x[:, 0] * table.x[:, 3] > 0]))


def grouped(table: Table) -> Table:
    return replace(table, groups=np.arange(len(table.y)) // GROUP_ROWS)


def ranked(table: Table) -> Table:
    grades = _random().integers(1, 5, len(table.y)).astype(np.float32)
    return grouped(replace(table, y=table.y * grades))


def _categories(table: Table, levels: int, columns: int) -> Table:
    x, chosen = table.x.copy(), tuple(range(0, 4 * columns, 4))
    for column in chosen:
        order = x[:, column].argsort()
        x[order, column] = _random().permutation(levels)[np.arange(len(x)) * levels // len(x)]
    return replace(table, x=x, categorical=chosen)


def few_categories(table: Table) -> Table:
    return _categories(table, 100, 7)


def many_categories(table: Table) -> Table:
    return _categories(table, 10_000, 1)


def _objective(name: str, bend: Any = positive, **settings: Any) -> dict[str, Feature]:
    return {name: Feature({"objective": name, **settings}, bend)}


def _leafwise(leaves: int) -> Feature:
    return Feature({"grow_policy": "lossguide", "max_leaves": leaves, "max_depth": 0})


# What most users change.
VARIANTS = {
    **{f"depth {depth}": Feature({"max_depth": depth}) for depth in (3, 6, 12)},
    **{f"leaf-wise, {leaves}": _leafwise(leaves) for leaves in (31, 255)},
    "row sampling": Feature({"subsample": 0.5}),
    "column sampling": Feature({"colsample_bytree": 0.5}),
    "validation": Feature(validates=True),
    "100 categories": Feature(bend=few_categories),
    **_objective("rank:ndcg", ranked),
}

FEATURES = {
    "weights": Feature(bend=weighted),
    "offsets": Feature(bend=offset),
    "two targets": Feature(bend=two_targets),
    "own objective": Feature(own_objective=True),
    "1,024 bins": Feature({"max_bin": 1024}),
    "100,000 bins, depth 4": Feature({"max_bin": 100_000, "max_depth": 4}),
    "10,000 categories": Feature(bend=many_categories),
    "min_data_in_leaf": Feature({"min_data_in_leaf": 20}),
    "gradient sampling": Feature({"subsample": 0.3, "sampling_method": "gradient_based"}),
    "column sampling by level": Feature({"colsample_bylevel": 0.5}),
    "column sampling by node": Feature({"colsample_bynode": 0.5}),
    "parallel trees": Feature({"num_parallel_tree": 2, "colsample_bynode": 0.8}),
    "monotone": Feature({"monotone_constraints": (1, 0, -1, 0) * 7}),
    "interaction constraints": Feature(
        {"interaction_constraints": str([list(range(first, first + 14)) for first in (0, 7, 14)])}
    ),
    **_objective("reg:squaredlogerror"),
    **_objective("reg:pseudohubererror", noisy),
    **_objective("reg:absoluteerror"),
    **_objective("reg:quantileerror", quantile_alpha=0.9),
    **_objective("reg:expectileerror", expectile_alpha=[0.2, 0.8]),
    **_objective("reg:gamma"),
    **_objective("count:poisson"),
    **_objective("reg:tweedie"),
    **_objective("binary:hinge", None),
    **_objective("survival:cox"),
    **_objective("survival:aft", censored),
    **_objective("rank:pairwise", ranked),
    **_objective("rank:map", grouped),
}
