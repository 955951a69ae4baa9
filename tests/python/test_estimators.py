import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import ndcg_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import libgb as gb

# A row of weight 3 and three rows of weight 1 should predict alike to 1e-7. Each row's gradient is
# rounded to an integer, so that sums do not depend on their order, and three roundings differ from
# one by more than that. The test after the next holds the two to a tolerance that suits.
EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{kind}_data": "gradients are rounded row by row"
    for kind in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["GBClassifier", "GBRegressor"])
def test_scikit_learns_own_checks(kind):
    results = check_estimator(getattr(gb, kind)(), expected_failed_checks=EXPECTED_FAILURES)
    assert sum(each["status"] == "passed" for each in results) > 45


def test_a_weight_counts_as_repeated_rows(x, y):
    repeats, estimator = x[:, 3].astype(int) % 4, gb.GBRegressor(rounds=5, max_depth=3, eta=0.3)
    repeated = estimator.fit(x.repeat(repeats, axis=0), y.repeat(repeats)).predict(x)
    assert_allclose(estimator.fit(x, y, repeats).predict(x), repeated, atol=1e-3)


def test_parameters_come_from_the_cores_table(x, y, model):
    assert {each.name for each in gb.parameters()} <= gb.GBRanker().get_params().keys()
    estimator = clone(gb.GBRegressor(num_boost_round=20).set_params(eta=0.3, max_depth=4))
    assert repr(estimator) == "GBRegressor(eta=0.3, max_depth=4, num_boost_round=20)"
    assert estimator.set_params(eta=None).fit(x, y).model_.to_bytes() == model.to_bytes()
    with pytest.raises(TypeError, match="nearest is 'max_depth'"):
        gb.GBRegressor(max_dept=3)
    with pytest.raises(ValueError, match="max_dept"):
        estimator.set_params(max_dept=3)


def test_pipelines_and_searches(x, y):
    pipeline = make_pipeline(StandardScaler(), gb.GBRegressor(learning_rate=0.1))
    grid = {"gbregressor__n_estimators": [1, 30], "gbregressor__min_child_samples": [2, 300]}
    best = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(x, y).best_params_
    assert best == {"gbregressor__n_estimators": 30, "gbregressor__min_child_samples": 2}

    frame = pd.DataFrame({"word": np.where(x[:, 0] > 50, "a", "b"), "noise": x[:, 1]})
    calibrated = CalibratedClassifierCV(gb.GBClassifier(rounds=5), cv=2)
    assert min(cross_val_score(calibrated, frame, x[:, 0] > 50, cv=2, scoring="roc_auc")) == 1


@pytest.mark.parametrize(
    "classes",
    [
        np.array([False, True]),
        np.array([10, 2, 2**62 + 1]),
        np.array([-1.0, 3.0], np.float32),
        np.array(["10", "2", "é"], object),
        np.array([b"a", b"b"]),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_labels_keep_their_type(x, classes):
    labels = classes[(x[:, 0] * len(classes) // 100).astype(int)]
    fitted = gb.GBClassifier(rounds=5).fit(x, labels, eval_set=[(x[:1], labels[:1])])
    fitted = pickle.loads(pickle.dumps(fitted))
    assert_array_equal(fitted.classes_, np.sort(classes), strict=True)
    assert_array_equal(fitted.predict(x), labels, strict=True)
    assert_array_equal(fitted.classes_[fitted.predict_proba(x).argmax(axis=1)], labels)


@pytest.mark.parametrize("objective", ["binary:logitraw", "binary:hinge", "multi:softprob"])
def test_other_objectives_give_classes_and_probabilities(x, objective):
    fitted = gb.GBClassifier(objective=objective, rounds=20).fit(x, x[:, 0] > 50)
    probabilities = fitted.predict_proba(x)
    assert_array_equal(fitted.predict(x), x[:, 0] > 50)
    assert_array_equal(probabilities[:, 1] > 0.5, x[:, 0] > 50)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities.min() >= 0


def test_a_classifier_needs_two_classes_that_occur(x):
    with pytest.raises(ValueError, match="one class"):
        gb.GBClassifier().fit(x, ["only"] * len(x))
    with pytest.raises(ValueError, match="'new' is not among"):
        gb.GBClassifier().fit(x[:2], ["a", "b"], eval_set=(x[:1], ["new"]))


def test_class_weights(x):
    labels = np.arange(len(x)) % 10 == 0
    fitted = gb.GBClassifier(class_weight="balanced", rounds=1).fit(x * 0, labels)
    assert_allclose(fitted.predict_proba(x[:1]), [[0.5, 0.5]], atol=1e-4)


def test_a_continued_classifier_keeps_its_classes(x):
    labels = np.array(["a", "b", "c"])[(x[:, 0] // 34).astype(int)]
    first, rest = gb.GBClassifier(rounds=3).fit(x, labels), labels != "a"
    second = gb.GBClassifier(rounds=2).fit(x[rest], labels[rest], init_model=first)
    assert (second.model_.rounds, second.classes_.tolist()) == (5, ["a", "b", "c"])
    assert_array_equal(second.predict(x[rest]), labels[rest])


def test_names_importances_and_explanations(x, y):
    frame = pl.DataFrame(x, ["a", "b", "c", "d"])
    fitted = gb.GBRegressor(rounds=20).fit(frame, y)
    assert fitted.feature_names_in_.tolist() == frame.columns
    assert fitted.feature_importances_.argsort().tolist() == [3, 2, 0, 1]
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    assert_array_equal(fitted.predict(frame[:, ::-1]), fitted.predict(x))
    assert_array_equal(fitted.apply(frame), fitted.model_.predict_leaves(x))
    assert gb.TreeExplainer(fitted).model is fitted.model_
    assert not hasattr(fitted.fit(x, y), "feature_names_in_")


def test_an_evaluation_set_stops_training(x, y):
    settings = {"rounds": 500, "early_stopping_rounds": 3, "eval_metric": "mae", "eta": 0.5}
    weight = x[400:, 0]
    fitted = gb.GBRegressor(**settings).fit(
        x[:400], y[:400], eval_set=[(x[400:], y[400:])], sample_weight_eval_set=[weight]
    )
    error = np.average(np.abs(fitted.predict(x[400:]) - y[400:]), weights=weight)
    assert fitted.model_.best_rounds < 400
    assert fitted.model_.history["valid-mae"].min() == pytest.approx(error)


def test_a_ranker(x, y):
    grades, qid = np.digitize(y, np.quantile(y, [0.5, 0.8])), np.arange(len(x)) // 20
    fitted = gb.GBRanker(rounds=20).fit(
        x[:400], grades[:400], qid=qid[:400], eval_set=(x[400:], grades[400:]), eval_qid=[qid[400:]]
    )
    score = fitted.score(x[400:], grades[400:], group=[20] * 10)
    gains, scores = 2 ** grades[400:] - 1, fitted.predict(x[400:])
    assert score == pytest.approx(ndcg_score(gains.reshape(10, 20), scores.reshape(10, 20)), 0.01)
    assert score > 0.95
    by_size = clone(fitted).fit(x[:400], grades[:400], group=[20] * 20)
    assert_array_equal(by_size.predict(x), fitted.predict(x))


def test_pickles_name_no_private_module(x, y):
    fitted = gb.GBRegressor(rounds=2, eval_metric=gb.Metric(ndcg_score, True)).fit(x, y)
    explainer = gb.TreeExplainer(fitted)
    kept = [fitted, gb.GBClassifier(), gb.GBRanker(), explainer, explainer.reasons(x[0])]
    content = pickle.dumps([*kept, gb.cv(x, y, rounds=1)])
    assert b"libgb._" not in content
    assert_array_equal(pickle.loads(content)[0].predict(x), fitted.predict(x))


def test_a_pickle_from_a_gpu_host_predicts_here(x, y):
    fitted = gb.GBRegressor(rounds=5).fit(x, y)
    expected = fitted.predict(x)
    with pytest.raises((RuntimeError, ValueError), match="cuda"):
        fitted.set_params(device="cuda:7").predict(x)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(x), expected)


def test_an_interrupted_estimator_stays_fitted(x, y):
    def interrupt(progress):
        if progress.done == 3:
            raise KeyboardInterrupt

    estimator = gb.GBClassifier(rounds=50, callbacks=[interrupt])
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(x, y > 0)
    assert estimator.model_.rounds == 3
    assert estimator.score(x, y > 0) > 0.7


def test_only_the_estimators_need_more_than_numpy(run_python):
    script = """
        import sys
        sys.modules.update(dict.fromkeys(["sklearn", "scipy", "pandas", "pyarrow", "shap"]))
        from libgb import *
        import libgb

        table = {"x": x[:50, 0], "word": ["a", "b"] * 25}
        print(TreeExplainer(train(table, y[:50], rounds=2))(table).feature_names)
        try:
            libgb.GBRanker
        except ImportError as error:
            print(error)
    """
    assert run_python(script).splitlines() == [
        "['x', 'word']",
        "libgb.GBRanker needs scikit-learn 1.6 or later",
    ]
