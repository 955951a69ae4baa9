import copy
import math
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libgb as gb


def test_description(model):
    assert (model.objective, model.rounds, model.feature_count) == ("reg:squarederror", 20, 4)
    assert model.classes is None
    assert model.feature_names is None
    assert re.fullmatch(r"\d+\.\d+\.\d+", gb.__version__)


def test_predictions_have_a_column_for_each_class_past_two(each_model, x):
    outputs = (3,) if each_model.objective == "multi:softprob" else ()
    predictions = each_model.predict(x)
    assert (predictions.shape, predictions.dtype) == ((len(x), *outputs), np.float64)
    assert each_model.predict(x[:0]).shape == (0, *outputs)
    assert_array_equal(each_model.predict(x[7:8]), predictions[7:8], strict=True)
    assert_array_equal(each_model.predict(x[7]), predictions[7], strict=True)


def test_margins_come_before_the_link(each_model, x):
    link = {
        "reg:squarederror": lambda m: m,
        "binary:logistic": lambda m: 1 / (1 + np.exp(-m)),
        "multi:softprob": lambda m: np.exp(m) / np.exp(m).sum(axis=1, keepdims=True),
    }[each_model.objective]
    assert_allclose(each_model.predict(x), link(each_model.predict(x, margin=True)), rtol=1e-6)


def test_rounds(x, y):
    model = gb.train(x, y, rounds=20, eta=0.1)
    first = model.predict(x, rounds=5)
    assert_array_equal(first, gb.train(x, y, rounds=5, eta=0.1).predict(x))
    rest = model.predict(x, rounds=(5, 20)) - np.mean(y, dtype=np.float64)
    assert_allclose(first + rest, model.predict(x), atol=1e-3)
    for rounds in (0, -1, 21, (3, 3), (4, 2), 2**32 + 1):
        with pytest.raises(ValueError, match="20 rounds"):
            model.predict(x, rounds=rounds)


@pytest.mark.parametrize("rounds", [None, (2, 6)])
def test_shap_values_add_up_in_shaps_shapes(each_model, x, rounds):
    explainer = gb.TreeExplainer(each_model, rounds=rounds)
    values = explainer.shap_values(x)
    margins = each_model.predict(x, margin=True, rounds=rounds)
    assert (values.shape, values.dtype) == (x.shape + margins.shape[1:], np.float32)
    assert np.shape(explainer.expected_value) == margins.shape[1:]
    tolerance = 1e-4 * np.abs(values).max()
    assert_allclose(values.sum(axis=1) + explainer.expected_value, margins, atol=tolerance)
    assert_allclose(explainer.shap_values(x[7]), values[7], atol=tolerance, strict=True)


def test_a_stump_credits_its_one_feature():
    rows = [[5, 0], [5, math.nan]]
    stump = gb.train(rows, [0, 1], objective="reg:squarederror", rounds=1, eta=1, reg_lambda=0)
    explainer = gb.TreeExplainer(stump)
    assert explainer.expected_value == pytest.approx(0.5)
    assert_allclose(explainer.shap_values(rows), [[0, -0.5], [0, 0.5]], atol=1e-6)


def test_only_a_model_is_explained():
    with pytest.raises(TypeError, match="of dict"):
        gb.TreeExplainer({})


def test_saving_and_loading(each_model, x, tmp_path):
    path = tmp_path / "modèle.gb"
    each_model.save(path)
    assert path.read_bytes() == each_model.to_bytes()
    loaded = gb.load(str(path), backend="reference", threads=1)
    assert_array_equal(loaded.predict(x), each_model.predict(x))
    assert_array_equal(loaded.classes, each_model.classes)


def test_file_errors(model, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        gb.load(tmp_path / "absent")
    with pytest.raises(OSError, match="absent"):
        model.save(tmp_path / "absent" / "model.gb")
    (tmp_path / "cut").write_bytes(model.to_bytes()[:-1])
    with pytest.raises(ValueError, match="cut"):
        gb.load(tmp_path / "cut")


def test_a_pickle_forgets_the_backend(model, x):
    elsewhere = gb.Model.from_bytes(model.to_bytes(), backend="cuda:7", threads=64)
    for revived in (pickle.loads(pickle.dumps(elsewhere)), copy.deepcopy(elsewhere)):
        assert (revived.backend, revived.threads) == (None, None)
        assert_array_equal(revived.predict(x), model.predict(x))


def test_an_explainer_pickles(model, x):
    explainer = gb.TreeExplainer(model, rounds=3, backend="reference")
    revived = pickle.loads(pickle.dumps(explainer))
    assert revived.expected_value == explainer.expected_value
    assert_allclose(revived.shap_values(x), explainer.shap_values(x), atol=1e-4)
    assert gb.last_backend() == "reference"
    revived.shap_values(x)
    assert gb.last_backend() != "reference"
