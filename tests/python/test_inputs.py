import collections
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import libgb as gb

NAMES = ["age", "income, net [€]", "7", "d"]


def unaligned(x):
    padded = np.zeros(x.shape, [("pad", "u1"), ("value", "f8")])
    padded["value"] = x
    return padded["value"]


VIEWS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "gaps": lambda x: x.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "backwards": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "frame": pd.DataFrame,
}
COPIES = {
    "list": lambda x: x.tolist(),
    "list of arrays": list,
    "unaligned": unaligned,
    "memoryview": lambda x: memoryview(x.copy()),
    "decimals": lambda x: [[Decimal(value) for value in row] for row in x.tolist()],
} | {
    dtype: lambda x, dtype=dtype: x.astype(dtype)
    for dtype in ["i1", "u2", "i4", "i8", "u8", "f2", ">f4", ">f8", "longdouble", "object"]
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", [*VIEWS, *COPIES])
def test_every_form_gives_the_same_model_and_results(model, x, y, form, dtype):
    table = (VIEWS | COPIES)[form](x.astype(dtype))
    assert gb.train(table, y, rounds=20, max_depth=4).to_bytes() == model.to_bytes()
    assert_array_equal(model.predict(table), model.predict(x))
    explainer = gb.TreeExplainer(model)
    assert_array_equal(explainer.shap_values(table), explainer.shap_values(x))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", VIEWS)
def test_floats_are_not_copied(form, dtype):
    table = VIEWS[form](np.zeros((2000, 200), dtype))
    tracemalloc.start()
    gb.train(table, np.arange(2000), rounds=1).predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 200


def test_a_broadcast_row(model, x):
    assert_array_equal(model.predict(np.broadcast_to(x[3], (50, 4))), [model.predict(x[3])] * 50)


@pytest.mark.parametrize(
    "table",
    [
        np.array([[2**24], [2**24 + 1]], np.int32),
        np.array([[2**60], [2**60 + 256]]),
        [[1.0], [1 + 1e-12]],
        pd.DataFrame({"a": np.zeros(2, np.float32), "b": [2**40, 2**40 + 1]}),
    ],
    ids=["int32", "int64", "list", "frame"],
)
def test_close_values_stay_apart(table):
    low, high = gb.train(table, [0, 1], min_child_weight=0).predict(table)
    assert low < 0.5 < high


def test_every_mark_of_a_missing_value_is_nan(x, y):
    holes = x % 5 == 0
    expected = np.where(holes, np.nan, x)
    model = gb.train(expected, y, rounds=10)
    masked = np.ma.array(x.astype(int), mask=holes)
    nullable = pd.DataFrame(expected).astype("Int64")
    for table in (masked, list(masked), masked.tolist(), nullable, nullable.astype(object)):
        assert gb.train(table, y, rounds=10).to_bytes() == model.to_bytes()
        assert_array_equal(model.predict(table), model.predict(expected))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (np.zeros((2, 3)), "4 columns"),
        (np.zeros((2, 2, 4)), "4 columns"),
        (np.zeros(5), "4 columns"),
        (1.0, "4 columns"),
        ([[1, 2, 3, 4], [1]], "rectangular"),
        ([["1", "2", "3", "4"]], "must hold numbers"),
        ([[1, None, "3", 4]], "column 2 must hold numbers"),
        (np.zeros((1, 4), complex), "not complex"),
        (scipy.sparse.csr_matrix((2, 3)), "4 columns"),
        (np.full((1, 4), 2**53 + 1), "exactly"),
        (np.full((1, 4), 2**64 - 1, np.uint64), "exactly"),
        ([[1, 2, 3, 2**70 + 1]], "exactly"),
        ([[1, 2, 3, 10**400]], "exactly"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_tables_are_refused(model, table, message):
    with pytest.raises(ValueError, match=message):
        model.predict(table)


@pytest.fixture(scope="module")
def frame(x):
    return pd.DataFrame(x, columns=NAMES)


@pytest.fixture(scope="module")
def named(frame, y):
    return gb.train(frame, y, rounds=20, max_depth=4)


def test_names_are_kept(named, frame, x, y):
    assert gb.Model.from_bytes(named.to_bytes()).feature_names == tuple(NAMES)
    for table in (x, frame[NAMES[::-1]].assign(extra="text")):
        same = gb.train(table, y, feature_names=NAMES, rounds=20, max_depth=4)
        assert same.to_bytes() == named.to_bytes()


def test_columns_match_by_name(named, model, frame, x):
    shuffled = frame[NAMES[::-1]].assign(extra="text").rename(columns={"7": 7})
    records = frame[NAMES[::-1]].to_records()
    expected = model.predict(x)
    for table in (x, frame, shuffled, shuffled.to_dict("list"), records, frame.astype("category")):
        assert_array_equal(named.predict(table), expected)
    for row in (shuffled.iloc[5], shuffled.iloc[5].to_dict(), records[5]):
        assert named.predict(row) == expected[5]
    assert_array_equal(
        gb.TreeExplainer(named).shap_values(shuffled), gb.TreeExplainer(model).shap_values(x)
    )


def test_a_named_tuple_matches_by_name(model, x, y):
    lettered = gb.train(x, y, feature_names=list("abcd"), rounds=20, max_depth=4)
    row = collections.namedtuple("Row", list("dcba"))(*x[5, ::-1])
    assert lettered.predict(row) == model.predict(x[5])


def test_names_are_never_taken_for_positions(named, model, frame, x):
    for scorer, table, message in [
        (named, frame.drop(columns="age"), "no column 'age'"),
        (named, pd.DataFrame(x), "no column 'age'"),
        (named, frame[[*NAMES, "d"]], "2 columns named 'd'"),
        (named, [frame.iloc[0]], "named rows"),
        (named, frame.assign(d="text"), "column 'd' must hold numbers"),
        (named, frame.to_dict("list") | {"d": [1]}, "one length"),
        (model, frame, "trained without names"),
        (model, pd.DataFrame(x)[[1, 0, 2, 3]], "trained without names"),
    ]:
        with pytest.raises(ValueError, match=message):
            scorer.predict(table)
