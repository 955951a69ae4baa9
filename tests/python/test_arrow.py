"""What Arrow's C interfaces allow a producer to do, though PyArrow and Polars seldom do it."""

import ctypes
import types

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import libgb as gb
from emulated_cupy import pointer_in

Release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Array(ctypes.Structure):
    _fields_ = (
        ("length", ctypes.c_int64),
        ("null_count", ctypes.c_int64),
        ("other_fields", ctypes.c_int64 * 6),
        ("release", ctypes.c_void_p),
    )


def export(rows):
    """Gives a producer that has one pair of capsules, and the ArrowArray in them."""
    capsules = rows.__arrow_c_array__()
    producer = types.SimpleNamespace(__arrow_c_array__=lambda requested_schema=None: capsules)
    return producer, Array.from_address(pointer_in(capsules[1], b"arrow_array"))


@pytest.fixture
def rows(x):
    """The first of them is null."""
    names = list(map(str, range(x.shape[1])))
    return pa.StructArray.from_arrays(list(x.T), names, mask=pa.array(np.arange(len(x)) == 0))


def test_uncounted_nulls_are_looked_for(model, x, rows):
    (whole, first), (rest, second) = export(rows), export(rows[1:])
    first.null_count = second.null_count = -1
    assert_array_equal(model.predict(rest), model.predict(x[1:]))
    with pytest.raises(ValueError, match="null rows"):
        model.predict(whole)


def test_an_array_is_released_once_and_with_no_exception_pending(model, rows):
    (producer, array), calls = export(rows), []
    original = Release(array.release)
    release = Release(lambda address: calls.append(original(address)))
    array.release = ctypes.cast(release, ctypes.c_void_p)
    with pytest.raises(ValueError, match="null rows"):
        model.predict(producer)
    assert len(calls) == 1


def test_an_array_that_was_moved_away_is_refused(model, rows):
    producer, _ = export(rows)
    pa.array(producer)
    with pytest.raises(ValueError, match="taken already"):
        model.predict(producer)


def test_a_stream_that_was_moved_away_is_refused(model, rows):
    capsule = pa.chunked_array([rows[1:]]).__arrow_c_stream__()
    producer = types.SimpleNamespace(__arrow_c_stream__=lambda requested_schema=None: capsule)
    pa.chunked_array(producer)
    with pytest.raises(ValueError, match="taken already"):
        model.predict(producer)


@pytest.mark.parametrize(
    "kind", ["int16", "int64", "float32", "float64", "string", "large_string", "string_view"]
)
def test_buffers_need_not_be_aligned(kind):
    numbers = np.arange(2000) % 7
    column = pa.array(numbers).cast(pa.string()).cast(kind)
    buffers = [each and pa.py_buffer(b"." + each.to_pybytes())[1:] for each in column.buffers()]
    shifted = pa.Array.from_buffers(column.type, len(column), buffers)
    models = [gb.train(pa.table({"v": each}), numbers, rounds=2) for each in (column, shifted)]
    assert models[0].to_bytes() == models[1].to_bytes()
