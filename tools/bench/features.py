"""Time each training feature beside XGBoost and LightGBM, on variants of `medium`."""

import argparse
import dataclasses
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse

import libgb
import report
import workloads
from libraries.adapter import Settings

GROUP_ROWS = 100


@dataclass
class Table:
    x: Any
    y: Any
    categorical: list[int] = field(default_factory=list)
    weight: Any = None
    grouped: bool = False
    offset: Any = None
    censored: bool = False


@dataclass
class Feature:
    """`settings` have XGBoost's names. `lightgbm` has its own, or is None if it lacks this."""

    name: str
    settings: dict[str, Any]
    lightgbm: dict[str, Any] | None = field(default_factory=dict)
    bend: Callable[[Table], Table] = lambda table: table
    validates: bool = False
    xgboost: bool = True
    custom: bool = False


def _random() -> np.random.Generator:
    return np.random.default_rng(1)


def positive(table: Table) -> Table:
    return Table(table.x, np.round(np.exp(table.y + _random().normal(size=len(table.y)) / 2)) + 1)


def weighted(table: Table) -> Table:
    return Table(table.x, table.y, weight=_random().exponential(size=len(table.y)))


def offset(table: Table) -> Table:
    return Table(table.x, table.y, offset=_random().normal(size=len(table.y)) / 4)


def censored(table: Table) -> Table:
    return dataclasses.replace(positive(table), censored=True)


def two_targets(table: Table) -> Table:
    return Table(table.x, np.column_stack([table.y, table.x[:, 0] * table.x[:, 3] > 0]))


def ranked(table: Table) -> Table:
    return Table(table.x, table.y * _random().integers(1, 5, len(table.y)), grouped=True)


def categories(levels: int, columns: int) -> Callable[[Table], Table]:
    def bend(table: Table) -> Table:
        x, chosen = table.x.copy(), list(range(0, 4 * columns, 4))
        ranks = x[:, chosen].argsort(axis=0).argsort(axis=0)
        x[:, chosen] = _random().permutation(levels)[ranks * levels // len(x)]
        return Table(x, table.y, chosen)

    return bend


def sparse(table: Table) -> Table:
    """Give a tenth of the rows, with 10,000 columns of which 1% are stored."""
    random = _random()
    x = scipy.sparse.random(len(table.y) // 10, 10_000, 0.01, "csr", np.float32, random)
    score = x @ (random.normal(size=10_000) * (random.random(10_000) < 0.05))
    return Table(x, (score + random.normal(size=len(score)) / 4 > 0).astype(np.float32))


def objective(name: str, lightgbm: str | None, **settings: Any) -> Feature:
    theirs = {"objective": lightgbm} if lightgbm else None
    bends = {
        "rank:map": lambda table: dataclasses.replace(table, grouped=True),
        "binary:hinge": lambda table: table,
        "survival:aft": censored,
    }
    bend = bends.get(name, ranked if name.startswith("rank:") else positive)
    return Feature(name, {"objective": name, **settings}, theirs, bend)


def leafwise(leaves: int) -> Feature:
    settings = {"grow_policy": "lossguide", "max_leaves": leaves, "max_depth": 0}
    return Feature(f"leaf-wise, {leaves}", settings, {"num_leaves": leaves, "max_depth": -1})


DIRECTIONS = (1, 0, -1, 0) * 7
GROUPS = [list(range(first, first + 14)) for first in (0, 7, 14)]
FEATURES = [
    Feature("plain", {}),
    Feature("weights", {}, bend=weighted),
    Feature("offsets", {}, bend=offset),
    Feature("two targets", {}, None, two_targets),
    Feature("own objective", {}, None, custom=True),
    Feature("validation", {}, validates=True),
    Feature("1,024 bins", {"max_bin": 1024}, {"max_bin": 1023}),
    Feature("100,000 bins, depth 4", {"max_bin": 100_000, "max_depth": 4}, None),
    Feature("sparse", {}, bend=sparse),
    Feature("100 categories", {}, bend=categories(100, 7)),
    Feature("10,000 categories", {}, bend=categories(10_000, 1)),
    leafwise(31),
    leafwise(255),
    Feature("min_data_in_leaf", {"min_data_in_leaf": 20}, {"min_data_in_leaf": 20}, xgboost=False),
    Feature("row sampling", {"subsample": 0.5}, {"bagging_fraction": 0.5, "bagging_freq": 1}),
    Feature(
        "gradient sampling",
        {"subsample": 0.3, "sampling_method": "gradient_based"},
        {"data_sample_strategy": "goss"},
    ),
    Feature("column sampling", {"colsample_bytree": 0.5}, {"feature_fraction": 0.5}),
    Feature("column sampling by level", {"colsample_bylevel": 0.5}, None),
    Feature("column sampling by node", {"colsample_bynode": 0.5}, {"feature_fraction_bynode": 0.5}),
    Feature("parallel trees", {"num_parallel_tree": 2, "colsample_bynode": 0.8}, None),
    Feature("monotone", {"monotone_constraints": DIRECTIONS}, {"monotone_constraints": DIRECTIONS}),
    Feature(
        "interactions",
        {"interaction_constraints": str(GROUPS)},
        {"interaction_constraints": GROUPS},
    ),
    objective("reg:squaredlogerror", None),
    objective("reg:pseudohubererror", "huber"),
    objective("reg:absoluteerror", "l1"),
    objective("reg:quantileerror", "quantile", quantile_alpha=0.9),
    objective("reg:expectileerror", None, expectile_alpha=[0.2, 0.8]),
    objective("reg:gamma", "gamma"),
    objective("count:poisson", "poisson"),
    objective("reg:tweedie", "tweedie"),
    objective("binary:hinge", None),
    objective("survival:cox", None),
    objective("survival:aft", None),
    objective("rank:pairwise", None),
    objective("rank:map", None),
    objective("rank:ndcg", "lambdarank"),
]

# Each bins a table, and gives a function that fits it.
Fit = Callable[[int], object]


def _groups(table: Table) -> Any:
    return np.arange(len(table.y)) // GROUP_ROWS if table.grouped else None


def _upper_bounds(table: Table) -> Any:
    return np.where(np.arange(len(table.y)) % 3, table.y, np.inf) if table.censored else None


def _logistic(labels: Any, margins: Any) -> tuple[Any, Any]:
    chances = 1 / (1 + np.exp(-margins))
    return chances - labels, chances * (1 - chances)


def _watched(table: Table) -> tuple[Any, Any]:
    return table.x[::5].copy(), table.y[::5].copy()


def fit_libgb(feature: Feature, table: Table, settings: Settings) -> Fit:
    parameters = settings.in_xgboost_terms() | feature.settings
    parameters["backend"] = "gpu" if settings.gpu else "cpu"
    facts = {
        "weight": table.weight,
        "qid": _groups(table),
        "categorical": table.categorical or None,
    }
    facts |= {"base_margin": table.offset, "upper_bound": _upper_bounds(table)}
    data = libgb.Dataset(table.x, table.y, **facts, **parameters)
    valid = libgb.Dataset(*_watched(table), reference=data) if feature.validates else None
    own = _logistic if feature.custom else None
    return lambda rounds: libgb.train(data, rounds=rounds, valid=valid, custom_objective=own)


def fit_xgboost(feature: Feature, table: Table, settings: Settings) -> Fit:
    import xgboost

    parameters = settings.in_xgboost_terms() | feature.settings
    parameters["device"] = "cuda" if settings.gpu else "cpu"
    types = ["c" if column in table.categorical else "q" for column in range(table.x.shape[1])]
    common = {"max_bin": parameters["max_bin"], "nthread": settings.threads}
    data = xgboost.QuantileDMatrix(
        table.x,
        table.y,
        weight=table.weight,
        qid=_groups(table),
        base_margin=table.offset,
        label_lower_bound=table.y if table.censored else None,
        label_upper_bound=_upper_bounds(table),
        feature_types=types,
        enable_categorical=True,
        **common,
    )
    valid = (
        [(xgboost.QuantileDMatrix(*_watched(table), ref=data, **common), "valid")]
        if feature.validates
        else []
    )
    own = (lambda margins, _: _logistic(table.y, margins)) if feature.custom else None
    return lambda rounds: xgboost.train(
        parameters, data, rounds, evals=valid, obj=own, verbose_eval=False
    )


def fit_lightgbm(feature: Feature, table: Table, settings: Settings) -> Fit:
    import lightgbm

    from libraries.lightgbm import LightGBM

    parameters = LightGBM(settings).parameters() | (feature.lightgbm or {})
    sizes = np.bincount(_groups(table)) if table.grouped else None
    data = lightgbm.Dataset(
        table.x,
        table.y,
        weight=table.weight,
        group=sizes,
        init_score=table.offset,
        categorical_feature=table.categorical or "auto",
        params=parameters,
    )
    valid = [lightgbm.Dataset(*_watched(table), reference=data)] if feature.validates else []
    return lambda rounds: lightgbm.train(parameters, data, rounds, valid_sets=valid)


def seconds(fit: Fit, rounds: int) -> float:
    """A first round completes any binning that was put off, and warms up."""
    fit(1)
    start = time.perf_counter()
    fit(rounds)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", default="", help="the features whose names contain this")
    options = parser.parse_args()
    settings = Settings(
        options.device == "gpu", options.threads, options.rounds, depth=8, classes=2
    )
    plain = Table(*workloads.make("medium", options.rows))

    print(f"{report.hardware(settings.gpu)}; {dataclasses.asdict(settings)}\n")
    print("| Fit, s | libgb | XGBoost | LightGBM | Fastest peer over libgb |")
    print("|---|---:|---:|---:|---:|")
    for feature in (feature for feature in FEATURES if options.only in feature.name):
        table = feature.bend(plain)
        ours = seconds(fit_libgb(feature, table, settings), options.rounds)
        offered = {
            fit_xgboost: feature.xgboost,
            fit_lightgbm: feature.lightgbm is not None and not settings.gpu,
        }
        peers = [
            seconds(fit(feature, table, settings), options.rounds) if has else None
            for fit, has in offered.items()
        ]
        ratio = f"{min(filter(None, peers)) / ours:.1f}x" if any(peers) else ""
        cells = [f"{figure:.3g}" if figure else "" for figure in (ours, *peers)]
        print("|", " | ".join([feature.name, *cells, ratio]), "|", flush=True)


if __name__ == "__main__":
    main()
