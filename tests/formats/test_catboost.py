import itertools
import json
import math

import catboost
import numpy as np
import pytest
import scipy.sparse

import libgb as gb

from .judging import (
    MODELS,
    assert_close,
    assert_explains,
    frame,
    labels,
    needs_models,
    probes,
    table,
)

SMALL = {"iterations": 6, "depth": 4, "thread_count": 1, "verbose": 0, "allow_writing_files": False}

CASES = {
    "squared": ("number", "RMSE", {}),
    "missing is highest": ("number", "RMSE", {"nan_mode": "Max"}),
    "empty leaves": ("number", "RMSE", {"depth": 8}),
    "depthwise": ("number", "RMSE", {"grow_policy": "Depthwise"}),
    "leaf-wise": ("number", "RMSE", {"grow_policy": "Lossguide", "depth": 7, "max_leaves": 14}),
    "leaf-wise classes": ("class", "MultiClass", {"grow_policy": "Lossguide", "max_leaves": 9}),
    "targets": ("numbers", "MultiRMSE", {}),
    "quantiles": ("number", "MultiQuantile:alpha=0.3,0.6", {}),
    "poisson": ("positive", "Poisson", {}),
    "tweedie": ("positive", "Tweedie:variance_power=1.5", {}),
    "binary": ("binary", "Logloss", {}),
    "share": ("share", "CrossEntropy", {}),
    "focal": ("binary", "Focal:focal_alpha=0.5;focal_gamma=2", {}),
    "classes": ("class", "MultiClass", {}),
    "one against all": ("class", "MultiClassOneVsAll", {}),
    "labels": ("flags", "MultiLogloss", {}),
}


def fit(kind="number", loss="RMSE", parameters=None, seed=0):
    x, y = table(seed)
    regresses = kind in ("number", "numbers", "positive")
    estimator = catboost.CatBoostRegressor if regresses else catboost.CatBoostClassifier
    parameters = {**SMALL, "loss_function": loss, "random_seed": seed, **(parameters or {})}
    return estimator(**parameters).fit(x, labels(kind, y))


def probes_for(fitted, dtype, rows=1500):
    splits = [(at, border) for at, borders in fitted.get_borders().items() for border in borders]
    return probes(splits, len(fitted.get_borders()), dtype, rows)


def assert_agrees(model, fitted, x):
    pool = catboost.Pool(x, cat_features=fitted.get_cat_feature_indices())
    margins = fitted.predict(pool, prediction_type="RawFormulaVal")
    leaves = fitted.calc_leaf_indexes(pool).repeat(margins[0].size, axis=1)
    assert np.array_equal(model.predict_leaves(x), leaves)
    assert_close(model.predict(x, margin=True), margins)
    if isinstance(fitted, catboost.CatBoostClassifier):
        assert_close(model.predict(x), fitted.predict_proba(pool)[:, -margins[0].size :])
    else:
        assert_close(model.predict(x), fitted.predict(pool))
    # CatBoost's values for a tree whose leaves are at several depths do not add up to its score.
    if fitted.get_params().get("grow_policy", "SymmetricTree") == "SymmetricTree":
        assert_explains(model, x, fitted.get_feature_importance(pool, "ShapValues", thread_count=1))


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_agrees_on_and_beside_every_border(seed, case):
    fitted = fit(*CASES[case], seed)
    model = gb.load(fitted)
    for dtype in np.float32, np.float64:
        assert_agrees(model, fitted, probes_for(fitted, dtype))


def expectation(node, x, known):
    """Give a nested tree's weight, and its mean for each row if only some features are known."""
    if "split" not in node:
        return node["weight"], np.tile(node["value"], (len(x), 1))
    (left_weight, left), (right_weight, right) = (
        expectation(node[side], x, known) for side in ("left", "right")
    )
    feature, weight = node["split"]["float_feature_index"], left_weight + right_weight
    share = right_weight / weight if weight else 0.5
    if feature in known:
        share = x[:, [feature]] > node["split"]["border"]
    return weight, left + share * (right - left)


@pytest.mark.parametrize("case", ["depthwise", "leaf-wise", "leaf-wise classes"])
def test_other_kinds_of_tree_are_explained_as_by_enumeration(tmp_path, case):
    fit(*CASES[case]).save_model(tmp_path / "model.json", format="json")
    document = json.loads((tmp_path / "model.json").read_text())
    x, features = table(1, rows=50)[0].astype(np.float32), range(5)
    subsets = [
        frozenset(each) for size in range(6) for each in itertools.combinations(features, size)
    ]
    worth = {
        known: sum(expectation(tree, x, known)[1] for tree in document["trees"])
        for known in subsets
    }
    values = [
        sum(
            (worth[known | {feature}] - worth[known]) / (5 * math.comb(4, len(known)))
            for known in subsets
            if feature not in known
        )
        for feature in features
    ]
    base = worth[frozenset()] + document["scale_and_bias"][1]
    assert_explains(gb.load(tmp_path / "model.json"), x, np.stack([*values, base], axis=2))


def test_scale_bias_and_sparse_input():
    fitted = fit()
    fitted.set_scale_and_bias(0.5, 1e9)
    x = scipy.sparse.csr_matrix(table(1)[0])
    assert_close(gb.load(fitted).predict(x) - 1e9, fitted.predict(x) - 1e9)


@pytest.mark.parametrize("classes", [["low", "mid", "high"], [7, 3, 5], [0.5, 2.0], [False, True]])
def test_classes(classes):
    x, y = table(0)
    y = np.array(classes)[labels("class", y) % len(classes)]
    fitted = catboost.CatBoostClassifier(**SMALL).fit(x, y)
    assert gb.load(fitted).classes.tolist() == list(fitted.classes_)


def words_and_numbers():
    x, y = frame(0)
    return x.assign(town=x["town"].astype(object).fillna("none"), size=x["size"].astype(int)), y


@pytest.mark.parametrize("policy", ["SymmetricTree", "Depthwise"])
def test_one_hot_categories_need_their_names(tmp_path, policy):
    x, y = words_and_numbers()
    pool = catboost.Pool(x, y, cat_features=["town", "size"])
    fitted = catboost.CatBoostRegressor(**SMALL, one_hot_max_size=50, grow_policy=policy).fit(pool)
    with pytest.raises(ValueError, match=r"only hashes.*pool=training_pool"):
        gb.load(fitted)
    fitted.save_model(tmp_path / "model.json", format="json", pool=pool)
    model = gb.load(tmp_path / "model.json")
    assert model.feature_names == ("age", "town", "size")
    x.loc[::5, "town"], x.loc[::7, "size"] = "unseen", 0
    assert_agrees(model, fitted, x)
    assert_agrees(model, fitted, x.to_numpy())


def test_an_array_holds_the_values_of_categories(tmp_path):
    x, y = words_and_numbers()
    pool = catboost.Pool(x[["size"]].to_numpy(), y, cat_features=[0])
    fitted = catboost.CatBoostRegressor(**SMALL, one_hot_max_size=50).fit(pool)
    fitted.save_model(tmp_path / "model.json", format="json", pool=pool)
    assert_agrees(gb.load(tmp_path / "model.json"), fitted, x[["size"]].to_numpy())


def test_refusals():
    x, y = words_and_numbers()
    with pytest.raises(ValueError, match=r"counters.*one_hot_max_size"):
        gb.load(catboost.CatBoostRegressor(**SMALL).fit(x, y, cat_features=["town", "size"]))
    with pytest.raises(ValueError, match="link of RMSEWithUncertainty"):
        gb.load(fit(loss="RMSEWithUncertainty"))
    with pytest.raises(ValueError, match="not fitted"):
        gb.load(catboost.CatBoostRegressor())


@needs_models
@pytest.mark.parametrize("name", ["tiny-binary-catboost.json", "big-binary-catboost.json"])
def test_published_models(name):
    path = MODELS / "catboost" / name
    classifies = "model_info" in json.loads(path.read_text())
    fitted = (catboost.CatBoostClassifier if classifies else catboost.CatBoost)()
    fitted.load_model(str(path), format="json")
    for dtype in np.float32, np.float64:
        assert_agrees(gb.load(path), fitted, probes_for(fitted, dtype, rows=300))
