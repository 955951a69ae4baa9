import subprocess
import sys

import numpy as np
import pytest
import shap
from sklearn import ensemble, linear_model, pipeline, tree

import libgb as gb

from .judging import assert_close, frame, labels, probes, recoded, table

FOREST = {"n_estimators": 5, "max_depth": 7}
STAGES = {"n_estimators": 6}
HISTOGRAM = {"max_iter": 6, "max_depth": 6, "min_samples_leaf": 5}

CASES = [
    (tree.DecisionTreeRegressor, "number", {}),
    (tree.DecisionTreeRegressor, "numbers", {"max_leaf_nodes": 20}),
    (tree.DecisionTreeClassifier, "binary", {"max_depth": 6}),
    (tree.ExtraTreeClassifier, "class", {"max_depth": 6, "class_weight": "balanced"}),
    (ensemble.RandomForestRegressor, "number", FOREST),
    (ensemble.RandomForestClassifier, "binary", FOREST),
    (ensemble.ExtraTreesRegressor, "numbers", FOREST),
    (ensemble.ExtraTreesClassifier, "class", FOREST),
    (ensemble.GradientBoostingRegressor, "number", {**STAGES, "subsample": 0.7}),
    (ensemble.GradientBoostingRegressor, "number", {**STAGES, "loss": "quantile"}),
    (ensemble.GradientBoostingClassifier, "binary", STAGES),
    (ensemble.HistGradientBoostingRegressor, "number", HISTOGRAM),
    (ensemble.HistGradientBoostingRegressor, "positive", {**HISTOGRAM, "loss": "poisson"}),
    (ensemble.HistGradientBoostingClassifier, "binary", HISTOGRAM),
    (ensemble.HistGradientBoostingClassifier, "class", HISTOGRAM),
]


def takes_missing(estimator):
    return not type(estimator).__name__.startswith("GradientBoosting")


def fit(kind_of_estimator, kind, parameters, seed=0):
    estimator = kind_of_estimator(random_state=seed, **parameters)
    x, y = table(seed, holes=takes_missing(estimator))
    return estimator.fit(x, labels(kind, y), np.random.default_rng(seed).uniform(0.5, 2, len(y)))


def probes_for(estimator, dtype):
    if hasattr(estimator, "_predictors"):
        nodes = np.concatenate([each.nodes for stage in estimator._predictors for each in stage])
        splits = nodes[["feature_idx", "num_threshold"]].tolist()
    else:
        parts = np.ravel(getattr(estimator, "estimators_", [estimator]))
        splits = [
            split
            for part in parts
            for split in zip(part.tree_.feature, part.tree_.threshold, strict=True)
        ]
    x = probes(splits, estimator.n_features_in_, dtype, rows=600)
    return x if takes_missing(estimator) else np.nan_to_num(x)


def assert_predicts(model, estimator, x):
    ours = model.predict(x)
    if hasattr(estimator, "classes_"):
        assert np.array_equal(model.classes, estimator.classes_)
        assert_close(ours, estimator.predict_proba(x)[:, -ours[0].size :])
    else:
        assert_close(ours, estimator.predict(x))
    if hasattr(estimator, "apply"):
        leaves, theirs = model.predict_leaves(x), estimator.apply(x).reshape(len(x), -1)
        assert np.array_equal(leaves, theirs.repeat(leaves.shape[1] // theirs.shape[1], axis=1))


@pytest.mark.parametrize("seed", range(len(CASES)))
def test_agrees_with_the_estimator_and_with_shap(seed):
    estimator = fit(*CASES[seed], seed)
    ours, theirs = gb.TreeExplainer(estimator), shap.TreeExplainer(estimator)
    assert np.shape(ours.expected_value) == np.shape(theirs.expected_value)
    for dtype in np.float32, np.float64:
        x = probes_for(estimator, dtype)
        assert_predicts(ours.model, estimator, x)
        scale = np.abs(ours.model.predict(x, margin=True)).max()
        values, expected = ours.shap_values(x), theirs.shap_values(x)
        assert values.shape == expected.shape
        assert_close(values, expected, scale)
        assert_close(ours.expected_value, theirs.expected_value, scale)
    assert ours(x[:3]).base_values.shape == theirs(x[:3]).base_values.shape


@pytest.mark.parametrize("parameters", [STAGES, {**STAGES, "init": "zero"}])
def test_boosted_classes_that_shap_does_not_take(parameters):
    estimator = fit(ensemble.GradientBoostingClassifier, "class", parameters)
    explainer, x = gb.TreeExplainer(estimator), probes_for(estimator, np.float64)
    assert_predicts(explainer.model, estimator, x)
    total = explainer.shap_values(x).sum(axis=1) + explainer.expected_value
    assert_close(total, estimator.decision_function(x))


def test_a_large_offset_does_not_swallow_a_forest():
    x, y = table(0)
    estimator = ensemble.RandomForestRegressor(**FOREST, random_state=0).fit(x, y + 1e5)
    assert_close(gb.load(estimator).predict(x) - 1e5, estimator.predict(x) - 1e5)


def with_categories(kind, **parameters):
    if "categorical_features" not in kind().get_params():
        pytest.skip(f"this version's {kind.__name__} takes no categories")
    return kind(categorical_features=["town", "size"], random_state=0, **parameters)


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        (ensemble.HistGradientBoostingClassifier, HISTOGRAM),
        (ensemble.RandomForestClassifier, FOREST),
        (tree.DecisionTreeClassifier, {}),
    ],
)
def test_names_and_categories(kind, parameters):
    x, y = frame(0)
    estimator = with_categories(kind, **parameters).fit(x, np.where(y > 1, "yes", "no"))
    model = gb.load(estimator)
    assert model.feature_names == ("age", "town", "size")
    assert_predicts(model, estimator, recoded(x))
    assert_predicts(model, estimator, x.assign(size=x["size"].cat.rename_categories({7: 8})))


def test_an_array_holds_the_values_of_categories():
    x, y = frame(0)
    x = x[["age", "size"]].to_numpy(float)
    estimator = ensemble.HistGradientBoostingRegressor(**HISTOGRAM, categorical_features=[1])
    estimator.fit(x, y)
    x[::5, 1] = 1
    assert_predicts(gb.load(estimator), estimator, x)


def test_hashed_categories_are_refused():
    estimator = with_categories(ensemble.ExtraTreesRegressor, **FOREST).fit(*frame(0))
    with pytest.raises(ValueError, match="hash functions"):
        gb.load(estimator)


def test_refusals():
    line = linear_model.LinearRegression()
    for estimator, message in [
        (fit(ensemble.GradientBoostingRegressor, "number", {**STAGES, "init": line}), "constant"),
        (fit(ensemble.GradientBoostingClassifier, "binary", {"loss": "exponential"}), "link"),
        (fit(tree.DecisionTreeClassifier, "flags", {}), "several labels"),
        (ensemble.RandomForestRegressor(), "not fitted"),
        (ensemble.HistGradientBoostingRegressor(), "not fitted"),
    ]:
        with pytest.raises(ValueError, match=message):
            gb.load(estimator)
    for other in line, pipeline.make_pipeline(line), ensemble.IsolationForest(), 3:
        with pytest.raises(TypeError, match=f"cannot make a model of {type(other).__name__}"):
            gb.load(other)


def test_no_other_library_is_imported():
    script = """
import sys, libgb
try:
    libgb.TreeExplainer(object())
except TypeError:
    print(sorted({"catboost", "lightgbm", "shap", "sklearn", "xgboost"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
