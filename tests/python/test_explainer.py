import inspect
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import shap
import xgboost
from numpy.testing import assert_allclose, assert_array_equal

import libgb as gb
from libgb import _jobs

plt.switch_backend("Agg")


def test_the_arguments_are_shaps():
    for method in ("__init__", "__call__", "shap_values", "shap_interaction_values"):
        theirs, ours = (
            list(inspect.signature(getattr(module.TreeExplainer, method)).parameters)
            for module in (shap, gb)
        )
        theirs = [name for name in theirs if name != "from_call"]  # For shap's own use.
        assert ours[: len(theirs)] == theirs


@pytest.mark.parametrize("classes", [2, 3])
def test_changing_the_import_is_enough(x, y, classes):
    labels = np.argsort(np.argsort(y)) * classes // len(y)
    fitted = xgboost.XGBClassifier(n_estimators=6, max_depth=3, n_jobs=1).fit(x, labels)
    rows = pd.DataFrame(x[:20] + 0.5, columns=list("abcd"))
    for call in (
        lambda explainer: explainer.shap_values(rows),
        lambda explainer: explainer.shap_values(xgboost.DMatrix(rows.values)),
        lambda explainer: explainer.shap_values(rows, approximate=True),
        lambda explainer: explainer.shap_values(rows, tree_limit=3),
        lambda explainer: explainer.shap_interaction_values(rows.values),
        lambda explainer: explainer(rows).values,
        lambda explainer: explainer(rows).base_values,
    ):
        ours, theirs = gb.TreeExplainer(fitted), shap.TreeExplainer(fitted)
        values, expected = call(ours), call(theirs)
        assert values.shape == expected.shape
        assert_allclose(values, expected, atol=1e-5)
        assert_allclose(ours.expected_value, theirs.expected_value, atol=1e-5)
    assert ours(rows).feature_names == theirs(rows).feature_names


@pytest.mark.parametrize("output", ["raw", "probability"])
def test_values_against_a_background_add_up(each_model, x, output):
    explainer = gb.TreeExplainer(each_model, pd.DataFrame(x[:150]), output)
    outputs = each_model.predict(x[:200], margin=output == "raw")
    assert explainer.feature_perturbation == "interventional"
    assert_allclose(explainer.expected_value, outputs[:150].mean(axis=0), rtol=1e-5)
    values = explainer.shap_values(x[150:200], check_additivity=True)
    assert_allclose(values.sum(axis=1) + explainer.expected_value, outputs[150:], atol=1e-3)
    assert_array_equal(pickle.loads(pickle.dumps(explainer)).shap_values(x[150:200]), values)


def test_a_background_is_never_sampled():
    rows = np.append(np.zeros(999), 1)[:, None]
    model = gb.train(rows, rows, objective="reg:squarederror", rounds=1, eta=1, reg_lambda=0)
    assert gb.TreeExplainer(model, rows).expected_value == pytest.approx(0.001, 1e-3)
    assert gb.TreeExplainer(model, rows[-1]).shap_values(rows[-1]) == 0
    masker = shap.maskers.Independent(rows[-2:])
    assert gb.TreeExplainer(model, masker).expected_value == pytest.approx(0.5, 1e-3)


def test_log_loss_takes_the_users_own_labels(x, y):
    labels = np.where(y > 0, "up", "down")
    model = gb.train(x, labels, rounds=5)
    explainer = gb.TreeExplainer(model, x[:50], "log_loss")
    chances = model.predict(x[:50])
    assert explainer.expected_value("up") == pytest.approx(-np.log(chances).mean(), 1e-5)
    explanation = explainer(x[:50], labels[:50])
    losses = -np.log(np.where(labels[:50] == "up", chances, 1 - chances))
    assert_allclose(explanation.values.sum(axis=1) + explanation.base_values, losses, atol=1e-5)
    for given, message in [(None, "needs the labels"), (["up"], "1 labels"), ([1, 1], "not among")]:
        with pytest.raises(ValueError, match=message):
            explainer.shap_values(x[:2], given)


@pytest.mark.parametrize("rows", [np.s_[:9], np.s_[3]], ids=["table", "row"])
def test_base_values_include_offsets(each_model, x, rows):
    offsets = np.cos(each_model.predict(x[::-1]))[rows]
    explanation = gb.TreeExplainer(each_model)(x[rows], base_margin=offsets)
    sums = explanation.values.sum(axis=x[rows].ndim - 1) + explanation.base_values
    assert_allclose(sums, each_model.predict(x[rows], margin=True, base_margin=offsets), atol=1e-3)
    with pytest.raises(ValueError, match="only the margin"):
        gb.TreeExplainer(each_model, x[:5], "probability")(x[rows], base_margin=offsets)


def test_additivity_is_checked_on_request(model, x):
    explainer = gb.TreeExplainer(model)
    explainer._limited(None).expected_value += 1
    with pytest.raises(RuntimeError, match="miss the model's outputs"):
        explainer.shap_values(x, check_additivity=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model_output": "probability"}, "need background rows"),
        ({"feature_perturbation": "interventional"}, "need background rows"),
        ({"model_output": "odds"}, "raw, probability, log_loss"),
        ({"feature_perturbation": "independent"}, "auto, interventional"),
        ({"feature_names": ["a"]}, "all 4 features"),
        ({"data": np.zeros((0, 4))}, "row"),
    ],
)
def test_bad_arguments_are_named(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        gb.TreeExplainer(model, **arguments)


@pytest.mark.parametrize(
    ("order", "key"), [("largest", lambda v: -abs(v)), ("highest", np.negative), ("lowest", abs)]
)
def test_reasons_are_the_foremost_values(each_model, x, order, key):
    explainer = gb.TreeExplainer(each_model)
    values = explainer.shap_values(x)
    ranks = np.argsort(values if order == "lowest" else key(values), axis=1, stable=True)[:, :2]
    names, found = explainer.reasons(x, 2, order=order)
    assert_array_equal(names, ranks)
    assert_allclose(found, np.take_along_axis(values, ranks, axis=1), atol=1e-5)


def test_reasons_sum_groups(model, x):
    explainer = gb.TreeExplainer(model, feature_names=pd.Index(list("abcd")))
    a, b, c, d = explainer.shap_values(x[3])
    reasons = dict(zip(*explainer.reasons(x[3], 9, groups={"ends": ["a", 3]}), strict=True))
    assert reasons == pytest.approx({"ends": a + d, "b": b, "c": c}, 1e-4)
    for groups, message in [
        ({"e": [0], "f": [0]}, "two groups"),
        ({"b": [0]}, "name of a feature"),
    ]:
        with pytest.raises(ValueError, match=message):
            explainer.reasons(x, groups=groups)


def test_rows_in_the_same_leaves_get_the_same_prediction(model, x):
    leaves = model.predict_leaves(x, rounds=(2, 3))
    assert_array_equal(leaves, model.predict_leaves(x)[:, 2:3], strict=True)
    pairs = set(zip(leaves[:, 0], model.predict(x, rounds=(2, 3)), strict=True))
    assert 1 < len(pairs) == len(np.unique(leaves))


@pytest.mark.parametrize("form", [np.asfortranarray, pl.DataFrame, scipy.sparse.csr_array])
def test_long_work_goes_in_stages_to_the_same_result(x, y, form, monkeypatch):
    model = gb.train(pl.DataFrame(x), y, rounds=5, threads=1)
    explainer, table = gb.TreeExplainer(model, x[:5], "log_loss"), form(x)

    def work():
        return model.predict(table, base_margin=y), explainer.shap_values(table, y)

    whole = work()
    stages = []
    monkeypatch.setattr(_jobs, "STAGE_SECONDS", 1e-12)
    monkeypatch.setattr(_jobs.Progress, "update", lambda _, done, rows: stages.append(done))
    for staged, expected in zip(work(), whole, strict=True):
        assert_allclose(staged, expected, rtol=1e-5)
    assert stages == [0, 256, 512] * 2


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("classes", [0, 3])
def test_shaps_plots_draw(x, y, classes):
    frame = pd.DataFrame(x[:, :2], columns=["age", "income, net [€]"])
    frame["zone"] = np.where(x[:, 2] > 50, "north", np.where(x[:, 2] > 5, "south", None))
    labels = np.array(["low", "mid", "high"])[np.digitize(y, [-60, 0])] if classes else y
    explanation = gb.TreeExplainer(gb.train(frame, labels, rounds=10))(frame.iloc[:80, ::-1])
    assert isinstance(explanation, shap.Explanation)
    explanation = explanation[:, :, "mid"] if classes else explanation

    def texts(plot, shown):
        plot(shown, show=False)
        axes = plt.gcf().axes[0]
        found = [each.get_text() for each in axes.get_xticklabels() + axes.get_yticklabels()]
        plt.close("all")
        return " ".join(found)

    assert "income, net [€]" in texts(shap.plots.beeswarm, explanation)
    assert f"{frame.zone[0]} = zone" in texts(shap.plots.waterfall, explanation[0])
    assert "north" in texts(shap.plots.scatter, explanation[:, "zone"])
    assert "100" in texts(shap.plots.scatter, explanation[:, "age"])
