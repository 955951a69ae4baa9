"""Held-out results beside XGBoost's, at equal parameters."""

import functools

import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.datasets import load_svmlight_file

import libgb as gb

ROUNDS = 40
EQUAL = {"max_depth": 4, "learning_rate": 0.2, "max_bin": 256, "nthread": 1}
XGBOOST_VERSION = tuple(map(int, xgboost.__version__.split(".")[:2]))


@functools.cache
def housing(folder):
    table = pd.read_csv(folder / "housing.csv").drop(columns="ocean_proximity")
    y = table.pop("median_house_value").to_numpy() / 1e5
    return table.to_numpy(), y, {}


def visits(folder):
    table = pd.read_csv(folder / "randhie.csv")
    y = table.pop("mdvis").to_numpy()
    return table.to_numpy(), y, {}


@functools.cache
def adult(folder):
    table = pd.read_csv(folder / "adult.data", header=None, skipinitialspace=True)
    y = table.pop(14).to_numpy() == ">50K"
    return pd.get_dummies(table.drop(columns=13)).to_numpy(np.float32), y * 1.0, {}


def letters(folder):
    table = pd.read_csv(folder / "letterdata.csv").query("letter < 'I'")
    y = np.unique(table.pop("letter"), return_inverse=True)[1]
    return table.to_numpy(), y, {}


def bounds(folder):
    table = pd.read_csv(folder / "veterans_lung_cancer.csv").to_numpy()
    return table[:, 2:], table[:, 0], {"upper_bound": table[:, 1]}


def times(folder):
    x, lower, facts = bounds(folder)
    return x, np.where(np.isinf(facts["upper_bound"]), -lower, lower), {}


@functools.cache
def grades(folder):
    x, y = load_svmlight_file(folder / "rank/rank.train")
    sizes = np.loadtxt(folder / "rank/rank.train.query", int)
    return x.toarray(), y, {"qid": np.repeat(np.arange(len(sizes)), sizes)}


def clicks(folder):
    x, y, facts = grades(folder)
    return x, (y > 1) * 1.0, facts


def fit_xgboost(x, y, facts, parameters, rounds=ROUNDS):
    if "upper_bound" in facts:
        rows = xgboost.DMatrix(x, label_lower_bound=y, label_upper_bound=facts["upper_bound"])
    else:
        rows = xgboost.DMatrix(x, y, **facts)
    return xgboost.train(EQUAL | parameters, rows, rounds)


SMALL = {"max_depth": 2, "learning_rate": 0.05}
CASES = {
    "reg:squarederror": (housing, {}),
    "reg:squaredlogerror": (housing, {}),
    "reg:pseudohubererror": (housing, {}),
    "reg:absoluteerror": (housing, {}),
    "reg:quantileerror": (housing, {"quantile_alpha": 0.9}),
    "reg:expectileerror": (housing, {"expectile_alpha": [0.1, 0.5, 0.9]}),
    "reg:gamma": (housing, {}),
    "reg:tweedie": (visits, {}),
    "count:poisson": (visits, {}),
    "reg:logistic": (adult, {}),
    "binary:logistic": (adult, {}),
    "binary:logitraw": (adult, {"eval_metric": "auc"}),
    "binary:hinge": (adult, {}),
    "multi:softprob": (letters, {"num_class": 8}),
    "survival:cox": (times, SMALL),
    "survival:aft": (bounds, {"max_depth": 2}),
    "rank:pairwise": (grades, {}),
    "rank:ndcg": (grades, {}),
    "rank:map": (clicks, {}),
}


@pytest.mark.parametrize("objective", CASES)
def test_an_objective_is_as_good_as_xgboosts(shared_data, objective):
    """XGBoost's model is loaded, so that one metric judges both. Folds average out the luck."""
    if objective in ("reg:quantileerror", "reg:expectileerror") and XGBOOST_VERSION < (3, 4):
        pytest.skip("XGBoost 3.2 has no expectiles, and takes quantiles in steps of another size")
    read, own = CASES[objective]
    x, y, facts = read(shared_data)
    parameters = own | {"objective": objective}
    judge = {"eval_metric": own.get("eval_metric")}
    folds = facts.get("qid", np.arange(len(y))) % 3
    results = []
    for fold in range(3):
        (x_fit, y_fit, fit), (x_held, y_held, held) = (
            (x[rows], y[rows], {name: values[rows] for name, values in facts.items()})
            for rows in (folds != fold, folds == fold)
        )
        ours = gb.train(x_fit, y_fit, rounds=ROUNDS, **fit, **EQUAL | parameters)
        theirs = gb.load(fit_xgboost(x_fit, y_fit, fit, parameters))
        scores = [model.evaluate(x_held, y_held, **held, **judge) for model in (ours, theirs)]
        [metric] = scores[0]
        results.append([each[metric] for each in scores])
    ours, theirs = np.mean(results, axis=0)
    shortfall = theirs - ours if metric.startswith(("auc", "ndcg", "map")) else ours - theirs
    assert shortfall <= 0.01 * abs(theirs)


FIT, HELD = np.s_[:40_000], np.s_[40_000:]


@pytest.fixture(scope="module")
def signal():
    """Rows, a signal near 1, and labels with noise. It is additive, so no split is a lucky find."""
    random = np.random.default_rng(0)
    x = random.normal(size=(50_000, 6)).astype(np.float32)
    truth = 1 + 0.5 * np.sin(2 * x[:, 0]) + 0.3 * x[:, 1] + 0.2 * np.abs(x[:, 2])
    return x, truth, truth + 0.1 * random.normal(size=len(x))


def predictions_of_both(x, y, facts, parameters, rounds=ROUNDS):
    ours = gb.train(x[FIT], y[FIT], rounds=rounds, **facts, **EQUAL | parameters)
    theirs = fit_xgboost(x[FIT], y[FIT], facts, parameters, rounds)
    return ours.predict(x[HELD]), theirs.inplace_predict(x[HELD])


@pytest.mark.parametrize(
    ("marked", "start"),
    [(False, {}), (True, {"base_score": 1}), (True, {})],
    ids=["hidden", "marked", "marked, with a fitted intercept"],
)
def test_three_huge_labels_spoil_the_rest_no_more_than_in_xgboost(signal, marked, start):
    """A feature that marks the three lets trees split them off."""
    x, truth, y = signal
    huge = np.arange(len(y)) < 3
    rows, parameters = np.column_stack([x, huge & marked]), start | {"reg_lambda": 0}
    both = predictions_of_both(rows, np.where(huge, 1e9, y), {}, parameters, 150)
    ours, theirs = (np.median(np.abs(each - truth[HELD])) for each in both)
    assert ours <= 1.05 * theirs


@pytest.mark.parametrize("bar", [0, 2.3], ids=["half", "a hundredth"])
def test_huge_weights_spoil_the_rest_no_more_than_in_xgboost(signal, bar):
    x, truth, y = signal
    heavy = x[:, 3] > bar
    both = predictions_of_both(x, y, {"weight": np.where(heavy[FIT], 1e6, 1)}, {})
    ours, theirs = (np.median(np.abs(each - truth[HELD])[~heavy[HELD]]) for each in both)
    assert ours <= 1.05 * theirs


def test_one_positive_in_500_is_learned_as_in_xgboost(signal):
    x, random = signal[0], np.random.default_rng(1)
    logits = 2 * x[:, 0] + x[:, 1] - 8.6
    chances = 1 / (1 + np.exp(-logits))
    y = (random.random(len(x)) < chances) * 1.0
    assert 1 / 700 < y.mean() < 1 / 350
    truth = chances[HELD]
    ours, theirs = (
        -np.mean(truth * np.log(each) + (1 - truth) * np.log1p(-each))
        for each in predictions_of_both(x, y, {}, {"objective": "binary:logistic"})
    )
    assert ours <= 1.05 * theirs


def test_a_signal_on_top_of_a_billion_is_learned_as_well_as_alone(signal):
    x, truth, y = signal
    raised = gb.train(x[FIT], y[FIT] + 1e9, rounds=ROUNDS, **EQUAL).predict(x[HELD]) - 1e9
    error, alone, by_xgboost = (
        np.mean(np.abs(each - truth[HELD])) for each in (raised, *predictions_of_both(x, y, {}, {}))
    )
    assert error <= 1.01 * alone
    assert error <= 1.05 * by_xgboost
