"""Tables that come in batches give the model that they give whole."""

import gc
import itertools
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
import scipy.sparse

import libgb as gb

SETTINGS = {"rounds": 4, "max_depth": 4, "min_child_weight": 0.1}
EDGES = [0, 0, 1, 40, 40, 170, 171, 420, 600]
DAY = pd.Timestamp("2024-03-01")


def trained(*arguments, **keywords):
    return gb.train(*arguments, **SETTINGS, **keywords).to_bytes()


def cut(values):
    rows = values.iloc if hasattr(values, "iloc") else values
    return [rows[first:end] for first, end in itertools.pairwise(EDGES)]


def batches(X, y, **facts):
    keywords = [{name: cut(values)[at] for name, values in facts.items()} for at in range(8)]
    return list(zip(cut(X), cut(y), keywords, strict=True))


@pytest.fixture(scope="module")
def frame():
    """Words first appear against the order of their bytes, and some only in the last rows."""
    random = np.random.default_rng(1)
    reach = random.integers(0, 1 + np.arange(600) // 50)
    size = random.normal(size=600)
    return pd.DataFrame(
        {
            "zone": [None if at < 41 else f"zone {20 - each}" for at, each in enumerate(reach)],
            "size": size,
            "branch": 300 - 7 * random.permutation(reach),
            "grade": np.array(["top", "mid", "low"])[(reach + (size > 0)) % 3],
            "weight": random.uniform(0.5, 2, 600),
        }
    )


@pytest.fixture(scope="module")
def expected(frame):
    X = frame.drop(columns=["grade", "weight"])
    return trained(X, frame.grade, weight=frame.weight, categorical=["branch"])


BY_NAME = {"label": "grade", "weight": "weight", "categorical": ["branch"]}


@pytest.mark.parametrize("form", [list, iter, lambda parts: lambda: iter(parts)])
def test_arrays(x, y, form):
    weight, margin = x[:, 0] % 3, x[:, 1] / 100
    whole = trained(x, y, weight=weight, base_margin=margin)
    assert trained(form(batches(x, y, weight=weight, base_margin=margin))) == whole


def test_batches_may_differ_in_form(x, y):
    forms = itertools.cycle([np.asfortranarray, scipy.sparse.coo_array, np.float64, pd.DataFrame])
    assert trained([(next(forms)(X), y) for X, y, _ in batches(x, y)]) == trained(x, y)


@pytest.mark.parametrize("missing", [np.nan, 0, 2])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array, pd.DataFrame])
def test_numbers_as_categories(x, y, form, missing):
    keywords = {"categorical": [1, 3], "missing": missing}
    values = x % 6
    values[:40, 1] = missing
    assert trained(batches(form(values), y), **keywords) == trained(form(values), y, **keywords)


@pytest.mark.parametrize(
    "form",
    [
        lambda part: part,
        lambda part: part.astype({"zone": "category"}),
        lambda part: part.astype({"zone": object}),
        lambda part: part if part.zone.notna().any() else part.assign(zone=np.nan),
        lambda part: part.iloc[:, ::-1] if len(part) > 100 else part,
        pl.from_pandas,
        lambda part: pa.RecordBatch.from_pandas(part, preserve_index=False),
    ],
    ids=["text", "category", "object", "no type yet", "other order", "polars", "arrow"],
)
def test_categories_and_classes_match_by_name(frame, expected, form):
    parts = [form(part) for part in cut(frame)]
    assert trained(parts, **BY_NAME) == expected
    assert trained(iter(parts), **BY_NAME) == expected


class BareStream:
    """Offers nothing but Arrow's C interface."""

    def __init__(self, reader):
        self.__arrow_c_stream__ = reader.__arrow_c_stream__


def test_arrow_sources(frame, expected, tmp_path):
    table = pa.Table.from_pandas(frame, preserve_index=False)
    path = tmp_path / "table.parquet"
    pq.write_table(table, path, row_group_size=70)
    sources = [
        frame,
        table,
        table.to_reader(70),
        BareStream(table.to_reader(70)),
        pq.ParquetFile(path),
        pyarrow.dataset.dataset(path),
        lambda: pq.ParquetFile(path).iter_batches(50),
    ]
    for source in sources:
        assert trained(source, **BY_NAME) == expected, source


@pytest.mark.parametrize(
    "labels",
    [lambda y: y > 0, lambda y: pd.Series(y // 40 + 9, dtype="category"), lambda y: np.c_[y, -y]],
    ids=["booleans", "numbers as classes", "several"],
)
def test_labels_keep_their_type(x, y, labels):
    order = np.argsort(-y)
    assert trained(batches(x[order], labels(y[order]))) == trained(x[order], labels(y[order]))


def test_groups_span_batches(x):
    grades, numbers = x[:, 0] // 25, np.arange(600) // 12
    ranking = {"objective": "rank:ndcg"}
    for qid in (numbers, np.char.add("query ", (numbers % 40).astype(str))):
        assert trained(batches(x, grades, qid=qid), **ranking) == trained(
            x, grades, qid=qid, **ranking
        )
    halves = [(x[at : at + 300], grades[at : at + 300], {"group": [12] * 25}) for at in (0, 300)]
    assert trained(halves, **ranking) == trained(x, grades, qid=numbers, **ranking)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda qid: {"qid": qid}, lambda qid: {"qid": qid.astype(str)}),
        (
            lambda qid: {"qid": qid.astype("M8[D]").astype("M8[ns]")},
            lambda qid: {"qid": qid.astype("M8[D]").astype("M8[s]")},
        ),
    ],
)
def test_a_group_goes_on_in_a_batch_of_another_type(x, first, second):
    grades, qid, ranking = x[:, 0] // 25, np.arange(600) % 40, {"objective": "rank:ndcg"}
    halves = [(x[:300], grades[:300], first(qid[:300])), (x[300:], grades[300:], second(qid[300:]))]
    assert trained(halves, **ranking) == trained(x, grades, qid=qid, **ranking)


def test_dates_may_be_absent_from_a_batch_but_not_mixed_with_numbers(y):
    days = pd.DataFrame({"day": DAY + pd.to_timedelta(y.astype(int), "D")})
    days.iloc[1:40] = pd.NaT
    parts = batches(days, y)
    parts[2] = (pd.DataFrame({"day": [np.nan] * 39}), *parts[2][1:])
    parts[4] = (parts[4][0].astype(object), *parts[4][1:])
    assert trained(parts) == trained(days, y)
    with pytest.raises(ValueError, match="column 0 holds both numbers and dates"):
        trained(np.array([[DAY], [3.0]]), [1, 2])


@pytest.mark.parametrize("categorical", [None, ["flag"]])
def test_booleans_that_are_missing_in_only_some_batches(y, categorical):
    flags = pd.DataFrame({"flag": y > np.median(y)}).astype(object)
    flags.iloc[200:210] = None
    parts = [(part.infer_objects(), *rest) for part, *rest in batches(flags, y)]
    assert {str(part.dtypes["flag"]) for part, *_ in parts} == {"bool", "object"}
    whole = trained(flags, y, categorical=categorical)
    assert trained(parts, categorical=categorical) == whole
    assert trained(flags.astype("boolean"), y, categorical=categorical) == whole


def test_sizes_make_groups_that_no_qid_names(x):
    grades, qid, ranking = x[:, 0] // 25, np.arange(600) // 12, {"objective": "rank:ndcg"}
    halves = [
        (x[:300], grades[:300], {"qid": qid[:300]}),
        (x[300:], grades[300:], {"group": [12] * 25}),
    ]
    assert trained(halves, **ranking) == trained(x, grades, qid=qid, **ranking)


@pytest.mark.parametrize("blank", [None, ""])
@pytest.mark.parametrize("order", [1, -1])
def test_a_column_of_numbers_may_be_blank_text_in_a_batch(frame, blank, order):
    full = pl.from_pandas(frame[["size", "branch", "grade"]])
    text, numbers = (
        [full, full.with_columns(size=nothing)][::order]
        for nothing in (pl.lit(blank, pl.String), pl.lit(None, pl.Float64))
    )
    assert trained(text, label="grade") == trained(numbers, label="grade")


def test_validation_and_an_earlier_model(frame):
    held = frame.iloc[::-1].assign(size=-frame["size"])
    earlier = gb.train(frame, **BY_NAME, **SETTINGS)
    features = ["zone", "size", "branch"]
    whole = trained(
        frame[features],
        frame.grade,
        weight=frame.weight,
        init_model=earlier,
        valid=(held[features], held.grade, {"weight": held.weight}),
    )
    assert trained(cut(frame), init_model=earlier, valid=iter(cut(held)), **BY_NAME) == whole


def test_workers_draw_the_sample_of_one_process():
    """The table is longer than the sample, and one worker has no batch."""
    random = np.random.default_rng(2)
    X, weight = random.normal(size=(330_000, 2)), random.integers(0, 4, 330_000)
    y = X[:, 0] * X[:, 1]
    parts = [
        (X[at : at + 30_000], y[at : at + 30_000], {"weight": weight[at : at + 30_000]})
        for at in range(0, len(X), 30_000)
    ]
    shares = [parts[:2], [], iter(parts[2:])]
    with ThreadPoolExecutor(3) as pool:
        models = pool.map(
            lambda own, workers: trained(own, workers=workers, threads=1),
            shares,
            gb.thread_workers(3),
        )
        assert set(models) == {trained(X, y, weight=weight)}


def test_one_batch_is_held_at_a_time(x, y):
    alive, most = weakref.WeakValueDictionary(), 0

    def source():
        nonlocal most
        for at, (X, labels, _) in enumerate(batches(x, y)):
            gc.collect()
            most = max(most, len(alive))
            alive[at] = X = X.copy()
            yield X, labels

    gb.Dataset(source)
    assert most == 1


def test_a_source_that_changes_is_refused(x, y, frame):
    readings = itertools.count()
    with pytest.raises(ValueError, match=r"changed between two readings.*other values"):
        gb.Dataset(lambda: batches(x + next(readings), y))
    spent = iter(batches(x, y))
    with pytest.raises(ValueError, match=r"changed between two readings.*no rows"):
        gb.Dataset(lambda: spent)
    zones = iter(["north", "south"])
    with pytest.raises(ValueError, match=r"changed between two readings.*'south'"):
        gb.Dataset(lambda: [frame.assign(zone=next(zones))], label="grade")


def test_a_sources_own_exception_comes_through(x, y):
    def source():
        yield x, y
        raise ZeroDivisionError("the source broke")

    with pytest.raises(ZeroDivisionError, match="the source broke") as caught:
        gb.train(source())
    assert caught.traceback[-1].name == "source"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda part: part.assign(size="big"), "column 'size' holds numbers in some batches"),
        (lambda part: part.assign(zone=3.0), "column 'zone' holds numbers in some batches"),
        (lambda part: part.assign(size=DAY), ".*'size' holds numbers .* and dates"),
        (lambda part: part.assign(size=DAY.date()), ".*'size' holds numbers .* and dates"),
        (lambda part: part.assign(zone=DAY), ".*'zone' holds dates .* and categories"),
        (lambda part: part.assign(grade=1), "y holds numbers, but .* text classes"),
        (lambda part: part.assign(extra=1), "X has the columns .*'extra', but the rows before"),
        (lambda part: part.drop(columns="grade"), "X has no column 'grade'"),
        (lambda part: part.assign(branch=2**60 + 1), "column 'branch' holds numbers that float64"),
    ],
)
def test_batches_that_disagree_are_refused(frame, change, message):
    with pytest.raises(ValueError, match=f"^(batch 2: )?{message}"):
        gb.Dataset([frame, change(frame)], label="grade")


def test_misuse_is_explained(x, y, frame):
    for table in (x, frame, x.tolist(), [x, x], 7):
        with pytest.raises(ValueError, match="needs labels"):
            gb.train(table)
    with pytest.raises(ValueError, match="has 0 rows"):
        gb.train([])
    with pytest.raises(ValueError, match="weight must come with each batch"):
        gb.train([(x, y)], weight=y)
    with pytest.raises(ValueError, match="the keyword 'wieght'"):
        gb.train([(x, y, {"wieght": y})])
    with pytest.raises(ValueError, match="not both"):
        gb.train(frame, y, label="grade")
    with pytest.raises(TypeError, match="label names columns"):
        gb.train(x, label=y)


def test_a_frame_is_not_joined_to_train(run_python):
    growth = run_python("""
        import resource
        import libgb as gb
        column = np.random.default_rng(0).normal(size=100_000)
        columns = {f"c{at}": column for at in range(200)}
        gb.Dataset(x, y, backend="cpu", threads=2)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        gb.Dataset(columns, column, backend="cpu", threads=2)
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * 1024)
    """)
    assert int(growth) < 0.6 * 100_000 * 200 * 8
