import functools

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import libgb as gb

EXACT = {"rounds": 1, "learning_rate": 1, "reg_lambda": 0, "objective": "reg:squarederror"}


def fit(levels, form=pd.Series, **parameters):
    """A model that scores these levels 0, 10, 20 and so on, and a missing value -50."""
    values = [*levels, None] * 50
    y = [*range(0, 10 * len(levels), 10), -50] * 50
    model = gb.train({"v": form(values)}, y, **EXACT, **parameters)
    return gb.Model.from_bytes(model.to_bytes())


@pytest.mark.parametrize(
    "form",
    [list, np.array, pl.Series, pd.Series, lambda values: pd.Series(values, dtype="category")],
)
def test_categories_match_by_name_and_an_unseen_one_is_missing(form):
    model = fit(["C", "A", "B"], lambda values: pd.Series(values, dtype="category"))
    assert_allclose(model.predict({"v": form(["B"])}), [20], atol=1e-3)
    assert_allclose(
        model.predict({"v": form(["D", "C", "c", "C "])}), [-50, 0, -50, -50], atol=1e-3
    )


def test_rows_and_nested_lists_hold_categories():
    rows = [["a", 1.5], ["b", 1.5], [None, 2]] * 50
    model = gb.train(rows, [0, 10, 20] * 50, feature_names=["v", "n"], **EXACT)
    assert model.categories == {"v": ("a", "b")}
    for row in (["b", 1.5], {"n": 1.5, "v": "b"}, pd.Series({"n": 1.5, "v": "b"}), [1, 1.5]):
        assert_allclose(model.predict(row), np.float64(10), atol=1e-3, strict=True)


def test_numbers_are_categories_when_their_type_or_the_caller_says():
    levels = [10, -3, 2, 0.5]
    model = fit(levels, categorical="v")
    assert model.categories == {"v": ("-3", "0.5", "10", "2")}
    assert fit(levels).categories == {}
    assert fit(levels, categorical=[0]).to_bytes() == model.to_bytes()
    for same in (  # Their files differ in whether an export is to take plain numbers.
        fit(levels, lambda values: pd.Series(values, dtype="category")),
        fit(["10", "-3", "2", "0.5"]),
        fit([10, "-3", 2.0, 0.5], list, categorical=["v"]),
    ):
        assert same.categories == model.categories
        assert_array_equal(same.predict({"v": levels}), model.predict({"v": levels}))

    for table in (
        np.array([[2.0], [10.0], [1.0]]),
        scipy.sparse.csc_array([[2], [10], [0]]),
        pl.DataFrame({"v": [2, 10, 1]}),
        pd.DataFrame({"v": ["2", "10", "1"]}),
        pd.DataFrame({"v": pd.Categorical([2.0, 10.0, 1.0])}),
    ):
        assert_allclose(model.predict(table), [20, 0, -50], atol=1e-3)


def test_categories_of_any_type():
    for levels in ([2**62 + 1, 2**62 + 2], pd.interval_range(0, 2).tolist(), [b"a", b"b"]):
        model = fit(levels, functools.partial(pd.Categorical, categories=levels))
        table = pd.DataFrame({"v": pd.Categorical(levels[::-1])})
        assert_allclose(model.predict(table), [10, 0], atol=1e-3)


@pytest.mark.parametrize("missing", [0, 1])
def test_no_category_is_taken_for_the_missing_value(missing):
    model = fit(["a", "b", "c"], missing=missing)
    assert_allclose(model.predict({"v": ["a", "b", "c", None]}), [0, 10, 20, -50], atol=1e-3)


def test_many_categories():
    words = np.char.add("level number ", np.arange(20_000).astype(str))
    model = gb.train(pl.DataFrame({"v": words}), np.arange(len(words)), rounds=1)
    assert model.categories["v"] == tuple(sorted(words))
    explanation = gb.TreeExplainer(model)(pl.DataFrame({"v": words}))
    assert_array_equal(explanation.display_data[:, 0], words)


def test_what_cannot_be_matched_is_refused():
    with pytest.raises(ValueError, match="categories such as 'A', but holds numbers"):
        fit(["A", "B"]).predict(pd.DataFrame({"v": [0, 1]}))
    with pytest.raises(ValueError, match="column 'v' holds both numbers and text"):
        fit([1, 2, "three"])
    for feature in ("w", 1, -1, True):
        with pytest.raises(ValueError, match="neither the name of a feature nor an index below 1"):
            fit([1, 2], categorical=[feature])
