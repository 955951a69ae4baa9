import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libgb as gb


def test_a_model_learns(x, y):
    predictions = gb.train(x[:500], y[:500]).predict(x[500:])
    assert np.std(predictions - y[500:]) < 0.15 * np.std(y)


def test_a_dataset_is_reusable_and_keeps_no_reference(x, y, model):
    scratch = x.copy()
    data = gb.Dataset(scratch, y)
    scratch[:] = 0
    for _ in range(2):
        assert gb.train(data, rounds=20, max_depth=4).to_bytes() == model.to_bytes()


def test_a_datasets_parameters_are_defaults(x, y):
    data = gb.Dataset(x, y, n_estimators=3, max_bin=16, backend="reference", n_jobs=1)
    inherited = gb.train(data)
    assert (inherited.rounds, inherited.backend, inherited.threads) == (3, "reference", 1)
    assert gb.last_backend() == "reference"
    overridden = gb.train(data, num_boost_round=5, device="omp", threads=2)
    assert (overridden.rounds, overridden.backend, overridden.threads) == (5, "omp", 2)
    assert gb.last_backend() == "omp"


def test_aliases_numpy_scalars_and_none(x, y, model):
    same = gb.train(x, y, n_estimators=np.int64(20), max_depth=4.0, eta=None, tree_method="hist")
    assert same.to_bytes() == model.to_bytes()


def test_every_parameter_takes_its_stated_default(x, y):
    defaults = {parameter.name: parameter.default for parameter in gb.parameters()}
    assert "max_depth" in defaults
    assert gb.train(x, y, **defaults).to_bytes() == gb.train(x, y).to_bytes()


def test_weights():
    model = gb.train([[0], [0]], [0, 10], weight=[3, 1], rounds=5, objective="reg:squarederror")
    assert_allclose(model.predict([0]), 2.5)


def test_a_float32_mark_for_missing_values(x, y):
    mark = np.float32(-999.9)
    marked, holed = np.where(x < 20, mark, x), np.where(x < 20, np.float32("nan"), x)
    assert_array_equal(
        gb.train(marked, y, missing=mark).predict(marked), gb.train(holed, y).predict(holed)
    )


@pytest.mark.parametrize(
    "classes",
    [
        [False, True],
        [-1, 1],
        [0.5, 1.5],
        ["no", "sí"],
        ["1", "10", "2"],
        np.array(["a", "b", "c"], object),
        np.array([False, True], object),
        pd.array(["a", "b"], "string"),
        pd.array([False, True], "boolean"),
        pd.Categorical([2, 10, 30]),
        pd.Categorical(["a", "b", "c"]),
    ],
    ids=repr,
)
def test_labels_of_any_type_come_back_as_classes(x, classes):
    classes = np.array(classes) if isinstance(classes, list) else classes
    labels = classes[(x[:, 0] * len(classes) // 100).astype(int)]
    model = gb.Model.from_bytes(gb.train(x, labels, rounds=10).to_bytes())
    assert repr(model.classes.tolist()) == repr(np.asarray(classes).tolist())
    probabilities = model.predict(x)
    chosen = probabilities.argmax(axis=1) if len(classes) > 2 else (probabilities > 0.5) * 1
    assert model.classes[chosen].tolist() == list(labels)


def test_other_labels_become_text():
    assert gb.train([[0], [1]], [b"a", b"b"]).classes.tolist() == ["a", "b"]
    days = np.array(["2020-01-01", "2021-01-01"], "datetime64[D]")
    assert gb.train([[0], [1]], days).classes.tolist() == ["2020-01-01", "2021-01-01"]


def test_numbers_regress_unless_told_to_classify(x):
    labels = x[:, 0] // 34 * 10
    assert gb.train(x, labels, rounds=1).classes is None
    classifier = gb.train(x, labels[:, None], rounds=1, objective="multi:softprob")
    assert classifier.classes.tolist() == [0, 10, 20]


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", None],
        ["a", "b", float("nan")],
        [True, False, None],
        pd.Series(["a", "b", None]),
        pd.Categorical([1, 2, None]),
        pd.array([True, False, None]),
        np.ma.array(["a", "b", "c"], mask=[0, 0, 1]),
    ],
    ids=repr,
)
def test_a_missing_class_is_refused(labels):
    with pytest.raises(ValueError, match="index 2 is missing"):
        gb.train([[0], [1], [2]], labels)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"max_dept": 3}, "max_depth"),
        ({"max_dept": None}, "max_depth"),
        ({"max_depth": 2.5}, "max_depth must be"),
        ({"eta": 0.1, "learning_rate": 0.2}, "same parameter"),
        ({"objective": "a\0b"}, "null"),
        ({"y": None}, "needs labels"),
        ({"y": [1, 2]}, "X has 3 rows"),
        ({"y": np.ones((3, 2, 1))}, "X has 3 rows"),
        ({"y": [1, np.inf, 3]}, "label"),
        ({"y": np.ma.array([1, 2, 3], mask=[0, 1, 0])}, "label"),
        ({"weight": [1, 1]}, "X has 3 rows"),
        ({"weight": [1, -1, 1]}, "weight"),
        ({"base_margin": [1, 1]}, "X has 3 rows"),
        ({"qid": [1, 1]}, "X has 3 rows"),
        ({"qid": [1, 1, None]}, "qid at index 2 is missing"),
        ({"group": [1, 1, 2]}, "add up to the 3 rows"),
        ({"group": [3], "qid": [1, 1, 1]}, "not both"),
        ({"missing": "NA"}, "missing must be a number"),
        ({"resume": True}, "needs the checkpoint"),
        ({"valid": ([[0, 1]], [1])}, "1 columns"),
        ({"X": [0, 1, 2]}, "rows and columns"),
        ({"X": np.empty((0, 1)), "y": []}, "row"),
        ({"feature_names": ["a", "b"]}, "2 feature names for 1 columns"),
    ],
    ids=str,
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        gb.train(**{"X": [[0], [1], [2]], "y": [1, 2, 3]} | arguments)


def test_a_dataset_refuses_second_labels_and_other_bins(x, y):
    data = gb.Dataset(x, y)
    with pytest.raises(ValueError, match="y would belong to the Dataset"):
        gb.train(data, y)
    with pytest.raises(ValueError, match="max_bin"):
        gb.train(data, max_bin=8)
