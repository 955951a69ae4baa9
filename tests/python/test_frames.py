"""Frames of every library, with every type of column."""

import datetime
import sys
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import libgb as gb

ROWS = 2500
WORDS = [
    "",
    "a",
    "b",
    "abc",
    "abd",
    "four",
    "eight ch",
    "twelve chars",
    "well past the twelfth",
    "€",
]
HOLES = np.random.default_rng(1).random(ROWS) < 0.1
WHOLE = np.random.default_rng(2).integers(0, 100, ROWS)
SECONDS = (WHOLE - 50) * 86_400 * 200


def holed(values):
    return [None if hole else value for hole, value in zip(HOLES, values.tolist(), strict=True)]


def in_chunks(array):
    """Chunks that are empty, or begin within a byte of their bitmaps."""
    padded = pa.concat_arrays([array[:3], array])
    return pa.chunked_array([padded[3:10], padded[:0], padded[10:1500], padded[1500:]])


def assert_reads_as(column, numbers):
    """With a leaf for each value, equal models and predictions mean equal values."""
    settings = {"rounds": 1, "max_depth": 0, "reg_lambda": 0, "objective": "reg:squarederror"}
    y = np.unique(numbers, return_inverse=True)[1]
    expected = gb.train({"v": numbers}, y, **settings)
    assert gb.train({"v": column}, y, **settings).to_bytes() == expected.to_bytes()
    assert_array_equal(expected.predict({"v": column}), expected.predict(numbers[:, None]))


NUMBERS = (
    {
        f"arrow {name}": lambda name=name: in_chunks(pa.array(holed(WHOLE), name))
        for name in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
    }
    | {
        f"pandas {name}": lambda name=name: pd.Series(holed(WHOLE), dtype=name)
        for name in ["Int8", "UInt64", "Float32", "Float64", "int32[pyarrow]", "object", "Sparse"]
    }
    | {
        "pandas strided": lambda: pd.Series(holed(WHOLE)[::-1], dtype="Int16")[::-1],
        "polars": lambda: pl.Series(holed(WHOLE)),
        "masked": lambda: np.ma.array(np.where(HOLES, 2**63 - 1, WHOLE), mask=HOLES),
    }
)


@pytest.mark.parametrize("form", NUMBERS)
def test_numbers(form):
    assert_reads_as(NUMBERS[form](), np.where(HOLES, np.nan, WHOLE))


@pytest.mark.parametrize("type_", [pa.decimal32(5, 2), pa.decimal64(12, 2), pa.decimal128(30, 2)])
def test_decimals_equal_their_text(type_):
    texts = np.array([f"{number - 50}.{number:02}" for number in WHOLE])
    column = pa.array([text and Decimal(text) for text in holed(texts)], type_)
    assert_reads_as(in_chunks(column), np.where(HOLES, np.nan, texts.astype(float)))


@pytest.mark.parametrize(
    "form", [lambda v: in_chunks(pa.array(v)), pl.Series, pd.array, pd.Series, pd.Categorical]
)
def test_booleans(form):
    assert_reads_as(form(holed(WHOLE > 40)), np.where(HOLES, np.nan, WHOLE > 40))


DATES = np.where(HOLES, np.datetime64("NaT", "s"), SECONDS.astype("M8[s]"))
SPANS = DATES - np.datetime64(0, "s")
TIMES = {unit: lambda unit=unit: DATES.astype(f"M8[{unit}]") for unit in ["D", "h", "ms", "ns"]} | {
    "pandas": lambda: pd.Series(DATES),
    "pandas zoned": lambda: pd.Series(DATES).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "pandas objects": lambda: pd.Series(DATES).astype(object),
    "pandas spans": lambda: pd.Series(SPANS),
    "dates": lambda: DATES.astype("M8[D]").tolist(),
    "datetimes": lambda: DATES.tolist(),
    "timedeltas": lambda: SPANS.tolist(),
    "arrow date32": lambda: in_chunks(pa.array(DATES.astype("M8[D]"))),
    "arrow date64": lambda: pa.array(DATES.astype("M8[D]")).cast(pa.date64()),
    "arrow zoned": lambda: pa.array(DATES).cast(pa.timestamp("us", "Asia/Tokyo")),
    "arrow spans": lambda: pa.array(SPANS),
    "polars": lambda: pl.Series(DATES.astype("M8[ns]")),
}


@pytest.mark.parametrize("form", TIMES)
def test_dates_are_seconds_since_1970_in_utc(form):
    assert_reads_as(TIMES[form](), np.where(HOLES, np.nan, SECONDS))


@pytest.mark.parametrize("type_", [pa.time32("ms"), pa.time64("ns")])
def test_a_time_of_day_is_seconds(type_):
    times = [datetime.time(0, number // 2, 0, number % 2 * 500_000) for number in WHOLE]
    assert_reads_as(pa.array(times, type_), WHOLE // 2 * 60 + WHOLE % 2 / 2)


TEXTS = {
    "list": list,
    "arrow": lambda words: in_chunks(pa.array(words, pa.string())),
    "arrow large": lambda words: in_chunks(pa.array(words, pa.large_string())),
    "arrow view": lambda words: in_chunks(pa.array(words, pa.string_view())),
    "arrow dictionary": lambda words: in_chunks(pa.array(words).dictionary_encode()),
    "arrow dictionaries": lambda words: pa.chunked_array(
        [
            pa.array(part).dictionary_encode(null_encoding="encode")
            for part in (words[:9], words[9:])
        ]
    ),
    "polars": pl.Series,
    "polars categories": lambda words: pl.Series(words, dtype=pl.Categorical),
    "polars enum": lambda words: pl.Series(words, dtype=pl.Enum(["unused", *WORDS[::-1]])),
    "pandas": lambda words: pd.Series(words, dtype="string[pyarrow]"),
    "pandas without arrow": lambda words: pd.Series(words, dtype="string[python]"),
    "pandas objects": lambda words: pd.Series(words, dtype=object),
    "pandas categories": lambda words: pd.Series(pd.Categorical(words, ["unused", *WORDS[::-1]])),
}


@pytest.mark.parametrize("form", TEXTS)
def test_text_is_categories_in_the_order_of_bytes(form):
    words, y = holed(np.array(WORDS)[WHOLE % 10]), WHOLE % 10
    expected = gb.train({"v": words}, y, rounds=5)
    names = sorted(WORDS[1:], key=str.encode)
    assert expected.categories == {"v": tuple(names)}
    table = {"v": TEXTS[form](words)}
    assert gb.train(table, y, rounds=5).to_bytes() == expected.to_bytes()
    codes = [[names.index(word) if word else np.nan] for word in words]
    assert_array_equal(expected.predict(table), expected.predict(np.array(codes)))


class Stream:
    """Offers Arrow's stream alone, and only once."""

    def __init__(self, table):
        self.__arrow_c_stream__ = table.to_reader(700).__arrow_c_stream__


class Batch:
    def __init__(self, table):
        rows = pa.concat_tables([table[:5], table]).to_struct_array().combine_chunks()
        self.__arrow_c_array__ = rows[5:].__arrow_c_array__


LIBRARIES = {
    "pandas": pa.Table.to_pandas,
    "polars": lambda table: pl.concat([pl.DataFrame(table[:9]), pl.DataFrame(table[9:])]),
    "arrow": lambda table: table,
    "stream": Stream,
    "batch": Batch,
}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("library", LIBRARIES)
def test_a_frame_of_several_batches_equals_its_array(library, threads):
    random = np.random.default_rng(0)
    array = random.integers(0, 5, (10_000, 70)).astype(float)
    types = ["float32", "float64", "int64", "uint8"]
    columns = {f"c{i}": array[:, i].astype(types[i % 4]) for i in range(69)}
    table = pa.table(columns | {"word": np.array(list("abcde"))[array[:, 69].astype(int)]})
    y = array @ random.normal(size=70) + 5 * array[:, 69]
    model = gb.train(LIBRARIES[library](table), y, rounds=3, threads=threads)
    assert model.to_bytes() == gb.train(table.to_pydict(), y, rounds=3).to_bytes()

    shuffled = table.select(table.column_names[::-1]).append_column("list", [[[1]] * len(y)])
    assert_array_equal(model.predict(LIBRARIES[library](shuffled)), model.predict(array))
    assert model.predict(LIBRARIES[library](table[:0])).shape == (0,)


@pytest.mark.parametrize("library", ["pandas", "polars", "arrow"])
def test_a_frame_is_not_copied_or_kept(library):
    before = pa.total_allocated_bytes()
    values = np.arange(100_000)
    table = pa.table({"a": values, "b": values.astype("f4"), "c": np.array(WORDS)[values % 10]})
    table = LIBRARIES[library](table)
    model = gb.train(table, values, rounds=1)
    tracemalloc.start()
    result = model.predict(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * result.nbytes
    references = sys.getrefcount(values)
    model.predict({"a": values, "b": values, "c": table["c"]})
    assert sys.getrefcount(values) == references
    del table
    assert pa.total_allocated_bytes() <= before


def test_a_float32_column_keeps_its_mark_among_float64(x, y):
    mark = np.float32(-999.9)
    marked = {"a": np.where(x[:, 0] < 20, mark, x[:, 0]), "b": x[:, 1].astype(float)}
    holes = marked | {"a": np.where(x[:, 0] < 20, np.nan, x[:, 0])}
    model = gb.train(marked, y, missing=-999.9, rounds=5)
    assert_array_equal(model.predict(marked), gb.train(holes, y, rounds=5).predict(holes))


def failing_batches():
    yield pa.record_batch({"v": [1]})
    raise OSError("the disk is gone")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pa.table({"v": [[1]]}), r"column 'v' has the Arrow format '\+l'"),
        (pa.table({"v": [b"1"]}), "column 'v' has the Arrow format 'z'"),
        (pl.DataFrame({"v": [{"a": 1}]}), "column 'v' has the Arrow format"),
        (pa.table({"v": ["1"]}), "column 'v' must hold numbers or dates"),
        (pa.table({"v": [2**53 + 1]}), "column 'v' holds numbers that float64 cannot"),
        (pd.DataFrame({"v": [2**64 - 1]}), "column 'v' holds numbers that float64 cannot"),
        (pd.DataFrame({"v": [1j]}), "column 'v' must hold numbers"),
        (pa.array([{"v": 1}, None]), "null rows"),
        (pa.table([[1], [2]], ["v", "v"]), "2 columns named 'v'"),
        (pa.RecordBatchReader.from_batches(pa.schema({"v": "int64"}), failing_batches()), "disk"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_frames_are_refused(table, message):
    model = gb.train({"v": [0, 1]}, [0, 1], rounds=1)
    with pytest.raises(ValueError, match=message):
        model.predict(table)


def test_a_column_with_no_value_has_any_type():
    model = gb.train({"n": [0, 1], "t": ["a", "b"]}, [0, 1], rounds=1)
    expected = model.predict([[np.nan, np.nan]])
    for type_ in (pa.null(), pa.string(), pa.float64()):
        assert model.predict(pa.table(dict.fromkeys("nt", pa.array([None], type_)))) == expected
    empty = gb.train(pa.table({"t": pa.array([None, None], pa.string())}), [0, 1], rounds=1)
    assert empty.predict({"t": "new"}) == 0.5
