import re

import lightgbm
import numpy as np
import pytest
import scipy.sparse
from sklearn.datasets import load_svmlight_file

import libgb as gb

from .judging import (
    MODELS,
    assert_close,
    assert_explains,
    frame,
    labels,
    needs_models,
    probes,
    recoded,
    table,
)

QUIET = {"verbose": -1, "num_threads": 1}

CASES = {
    "squared": ("number", {}),
    "zero is missing": ("number", {"zero_as_missing": True}),
    "nothing is missing": ("number", {"use_missing": False}),
    "dart": ("number", {"boosting": "dart", "drop_rate": 0.5, "skip_drop": 0}),
    "no splits": ("number", {"min_data_in_leaf": 200}),
    "binary": ("binary", {"objective": "binary"}),
    "classes": ("class", {"objective": "multiclass", "num_class": 4}),
    "one against all": ("class", {"objective": "multiclassova", "num_class": 3}),
    "share": ("share", {"objective": "cross_entropy"}),
    "custom": ("number", {"objective": lambda f, data: (f - data.label, np.ones_like(f))}),
    **{name: ("positive", {"objective": name}) for name in ("poisson", "gamma", "tweedie", "mape")},
    **{name: ("number", {"objective": name}) for name in ("l1", "huber", "fair", "quantile")},
    **{name: ("class", {"objective": name}) for name in ("lambdarank", "rank_xendcg")},
}


def fit(kind="number", parameters=None, seed=0, rounds=6):
    x, y = table(seed)
    parameters = {"num_leaves": 12, "min_data_in_leaf": 5, "seed": seed, **(parameters or {})}
    data = lightgbm.Dataset(x, labels(kind, y), group=[len(y)])
    return lightgbm.train({**QUIET, **parameters}, data, rounds)


def numbers(text, key):
    return [float(word) for line in re.findall(f"^{key}=(.*)", text, re.M) for word in line.split()]


def probes_for(booster, dtype, rows=1500):
    """A categorical feature gets whole numbers, including some that are no category."""
    text = booster.model_to_string()
    lists = (numbers(text, key) for key in ("split_feature", "threshold", "decision_type"))
    splits = list(zip(*lists, strict=True))
    x = probes([split[:2] for split in splits], booster.num_feature(), dtype, rows)
    for feature in {int(feature) for feature, _, decision in splits if decision % 2}:
        x[:, feature] = np.random.default_rng(feature).choice([*range(-2, 70), np.nan], rows)
    return x


def assert_agrees(model, booster, x):
    assert np.array_equal(model.predict_leaves(x), booster.predict(x, pred_leaf=True))
    assert_close(model.predict(x, margin=True), booster.predict(x, raw_score=True))
    assert_close(model.predict(x), booster.predict(x))
    if not scipy.sparse.issparse(x):
        assert_explains(model, x, booster.predict(x, pred_contrib=True))


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_agrees_on_and_beside_every_threshold(seed, case):
    booster = fit(*CASES[case], seed)
    model = gb.load(booster)
    assert model.feature_names is None
    for dtype in np.float32, np.float64:
        assert_agrees(model, booster, probes_for(booster, dtype))
    assert_agrees(model, booster, scipy.sparse.csr_matrix(table(99)[0]))


@pytest.mark.parametrize("case", ["squared", "binary", "classes"])
def test_a_forest_is_the_mean_of_its_trees(case):
    """LightGBM's own raw scores and contributions are those of the sum."""
    kind, parameters = CASES[case]
    booster = fit(
        kind, {**parameters, "boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}
    )
    model, x = gb.load(booster), probes_for(booster, np.float64)
    assert model.rounds == 1
    assert_close(model.predict(x), booster.predict(x))
    assert np.array_equal(model.predict_leaves(x), booster.predict(x, pred_leaf=True))
    assert_explains(model, x, booster.predict(x, pred_contrib=True) / 6)


def test_a_large_offset_does_not_swallow_the_signal():
    x, y = table(0)
    booster = lightgbm.train(QUIET, lightgbm.Dataset(x, y + 1e6), 10)
    model = gb.load(booster)
    assert_close(model.predict(x) - 1e6, booster.predict(x) - 1e6)
    assert_close(
        gb.TreeExplainer(model).shap_values(x), booster.predict(x, pred_contrib=True)[:, :-1]
    )


def test_a_range_of_rounds():
    booster, (x, _) = fit(), table(1)
    theirs = booster.predict(x, start_iteration=2, num_iteration=3)
    assert_close(gb.load(booster).predict(x, rounds=(2, 5)), theirs)


def fit_frame(x, y, **options):
    parameters = {**QUIET, "min_data_per_group": 2, "cat_smooth": 1, "min_data_in_leaf": 5}
    return lightgbm.train(parameters, lightgbm.Dataset(x, y, **options), 8)


def test_categories_match_by_name():
    x, y = frame(0)
    x = x.rename(columns={"age": "age in years"})
    booster = fit_frame(x, y)
    model = gb.load(booster)
    assert model.categories == {
        "town": tuple(x["town"].cat.categories),
        "size": ("10", "-5", "7", "300"),
    }
    assert_agrees(model, booster, recoded(x))
    assert_agrees(model, booster, x.assign(town=x["town"].cat.rename_categories({"town 3": "new"})))
    assert_agrees(model, booster, probes_for(booster, np.float64))


def test_categories_that_cannot_be_placed_go_unnamed():
    """LightGBM lists the categories of an ordered column, but takes its codes as numbers."""
    x, y = frame(0)
    x["size"] = x["size"].cat.as_ordered()
    booster = fit_frame(x, y)
    model = gb.load(booster)
    assert not any(model.categories.values())
    assert_agrees(model, booster, probes_for(booster, np.float64))
    with pytest.raises(ValueError, match=r"'town'.*codes"):
        model.predict(x)
    with pytest.raises(ValueError, match=r"'size'.*codes"):
        gb.load(fit_frame(x[["size"]], y)).predict(x)


def test_an_estimator_keeps_its_classes_and_best_round():
    (x, y), (held_x, held_y) = table(0), table(1)
    names = np.array(["low", "mid", "high"])
    estimator = lightgbm.LGBMClassifier(learning_rate=1, **QUIET).fit(x, names[labels("class", y)])
    model = gb.load(estimator)
    assert np.array_equal(model.classes[model.predict(x).argmax(1)], estimator.predict(x))

    booster = lightgbm.train(
        {**QUIET, "learning_rate": 1, "early_stopping_round": 3},
        lightgbm.Dataset(x, y),
        valid_sets=[lightgbm.Dataset(held_x, held_y)],
        keep_training_booster=True,
    )
    assert gb.load(booster).best_rounds == booster.best_iteration < booster.current_iteration()
    assert_agrees(gb.load(booster), booster, held_x)


@pytest.mark.parametrize(
    ("kind", "parameters", "word"),
    [
        ("binary", {"objective": "binary", "sigmoid": 2}, "sigmoid:2"),
        ("positive", {"reg_sqrt": True}, "sqrt"),
        ("share", {"objective": "cross_entropy_lambda"}, "cross_entropy_lambda"),
    ],
)
def test_a_link_that_we_lack_is_refused_and_the_way_out_works(kind, parameters, word):
    booster, (x, _) = fit(kind, parameters), table(1)
    with pytest.raises(ValueError, match=f"link that '{word}'.*delete the line"):
        gb.load(booster)
    text = re.sub("^objective=.*\n", "", booster.model_to_string(), flags=re.M)
    assert_close(gb.Model.from_bytes(text.encode()).predict(x), booster.predict(x, raw_score=True))


def test_refusals():
    with pytest.raises(ValueError, match=r"linear models.*linear_tree=false"):
        gb.load(fit(parameters={"linear_tree": True}))
    text = fit().model_to_string()
    for key, value, message in [
        ("version", "v5", "version is 'v5'"),
        ("num_leaves", "2000000000", "'num_leaves'"),
        ("max_feature_idx", "2000000000", "'feature_names'"),
        ("num_tree_per_iteration", "2000000000", "outputs"),
        ("threshold", "1,5", "'threshold'"),
        ("left_child", "0 " * 11, "do not make a tree"),
        ("tree_sizes", "1 2", "should have 2"),
    ]:
        damaged = re.sub(f"^{key}=.*", f"{key}={value}", text, count=1, flags=re.M)
        with pytest.raises(ValueError, match=message):
            gb.Model.from_bytes(damaged.encode())


@needs_models
@pytest.mark.parametrize(
    "name",
    [
        "NYC_taxi.txt",
        "airline.txt",
        "genlin_fmtp_poisson_Frequency.model",
        "lg_dart_breast_cancer.model",
        "lgmulticlass.model",
        "mixed_categorical.txt",
        "single_tree.txt",
        "toy_categorical_model.txt",
    ],
)
def test_published_models(name):
    path = MODELS / "lightgbm" / name
    booster, model = lightgbm.Booster(model_file=path), gb.load(path)
    for dtype in np.float32, np.float64:
        assert_agrees(model, booster, probes_for(booster, dtype, rows=150))


@needs_models
def test_published_predictions():
    folder = MODELS / "lightgbm"
    for name, x in [
        ("genlin_fmtp_poisson_Frequency", "genlin_fmtp_poisson_Frequency_features.tsv"),
        ("lg_dart_breast_cancer", "breast_cancer_test.tsv"),
        ("lgmulticlass", "multiclass_test.tsv"),
    ]:
        model = gb.load(folder / f"{name}.model")
        ours = model.predict(np.loadtxt(folder / x)[:, -model.feature_count :])
        assert_close(ours, np.loadtxt(folder / f"{name}_true_predictions.txt"))
    x, _ = load_svmlight_file(folder / "toy_categorical.test", zero_based=True)
    ours = gb.load(folder / "toy_categorical_model.txt").predict(x)
    assert_close(ours, np.loadtxt(folder / "toy_categorical.test.pred"))
