"""Anything numeric as floats in the host's memory, that the core can read."""

import datetime
import math
import sys
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _devices

Floats: TypeAlias = NDArray[np.floating[Any]]  # Of 32 or 64 bits.

FLOAT32 = np.dtype(np.float32)
FLOAT64 = np.dtype(np.float64)

_LARGEST_SAFE_INTEGER = 2**53
_TIMES = (datetime.date, datetime.timedelta, np.datetime64, np.timedelta64)


def as_floats(values: Any, what: str) -> Floats:
    """Convert without loss, with NaN for what is missing. Floats are not copied.

    `what` names the values in an error.
    """
    array = as_array(values, what)
    if isinstance(array, np.ma.MaskedArray):
        present = ~np.ma.getmaskarray(array)
        known = as_floats(array.data[present], what)
        filled = np.full(array.shape, np.nan, known.dtype)
        filled[present] = known
        return filled
    if array.dtype.kind == "O":
        return np.array([_as_float(item, what) for item in array.flat]).reshape(array.shape)
    floats: Floats = np.require(array, float_type(array.dtype, what), ["ALIGNED", "ENSUREARRAY"])
    if not _is_exact(array, floats):
        raise inexact(what)
    return floats


def float_type(own: np.dtype[Any], what: str) -> np.dtype[Any]:
    """Give the float type that numbers of a type become."""
    if own.kind not in "biuf":
        raise ValueError(f"{what} must hold numbers, not {own}")
    return FLOAT32 if np.can_cast(own, FLOAT32) else FLOAT64


def as_array(values: Any, what: str) -> NDArray[Any]:
    """Give a NumPy array of the values' own type, which is masked if they are."""
    values = _devices.to_host(values)
    if isinstance(values, np.ma.MaskedArray):
        return values
    if isinstance(values, list | tuple) and np.ma.MaskedArray in set(map(type, values)):
        return np.ma.stack(values)
    if hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        return np.from_dlpack(values)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{what} is not a rectangular array: {error}") from None
    if isinstance(values, list | tuple) and array.dtype.kind in "SU":
        return np.array(values, object)  # NumPy has turned any number among words into a word.
    return array


def is_number_type(kind: type) -> bool:
    """Whether `as_floats` takes such objects: numbers, times, and marks of a missing value."""
    marks = (type(None), type(np.ma.masked), type(getattr(sys.modules.get("pandas"), "NA", None)))
    return issubclass(kind, (Real, Decimal, np.bool_, *_TIMES, *marks))


def holds_times(objects: NDArray[Any], what: str) -> bool:
    """Whether a vector of what `as_floats` takes holds times, which no number may be among."""
    if not any(issubclass(kind, _TIMES) for kind in set(map(type, objects))):
        return False
    kinds = {isinstance(item, _TIMES) for item in objects if not is_missing(item)}
    if len(kinds) > 1:
        raise ValueError(f"{what} holds both numbers and dates; give it one type")
    return kinds == {True}


def is_missing(item: object) -> bool:
    """Whether a Python object is one of the usual marks of a missing value."""
    pandas_mark = getattr(sys.modules.get("pandas"), "NA", None)
    return item is None or item is pandas_mark or item is np.ma.masked or bool(item != item)


def _seconds(item: Any) -> float:
    """Count from 1970 in UTC, which is also the zone of a time that names none."""
    if isinstance(item, np.generic):
        span: Any = item - np.datetime64(0, "s") if isinstance(item, np.datetime64) else item
        return float(span / np.timedelta64(1, "s"))
    if isinstance(item, datetime.timedelta):
        return item.total_seconds()
    if not isinstance(item, datetime.datetime):
        item = datetime.datetime.combine(item, datetime.time())
    return float((item if item.tzinfo else item.replace(tzinfo=datetime.UTC)).timestamp())


def _as_float(item: Any, what: str) -> float:
    if isinstance(item, _TIMES):
        return math.nan if is_missing(item) else _seconds(item)
    if isinstance(item, Integral) and (
        abs(int(item)) > sys.float_info.max or int(float(item)) != item
    ):
        raise inexact(what)
    if isinstance(item, Real | Decimal | np.bool_):
        return float(item)
    if not hasattr(item, "__len__") and is_missing(item):
        return math.nan
    raise ValueError(f"{what} must hold numbers, not {type(item).__name__}")


def _is_exact(array: NDArray[Any], floats: Floats) -> bool:
    if array.dtype.kind == "f":
        return array.itemsize <= 8 or np.array_equal(array, floats, equal_nan=True)
    if max(-int(array.min(initial=0)), int(array.max(initial=0))) <= _LARGEST_SAFE_INTEGER:
        return True
    with np.errstate(invalid="ignore"):
        return np.array_equal(array, floats.astype(array.dtype))


def inexact(what: str) -> ValueError:
    return ValueError(
        f"{what} holds numbers that float64 cannot hold exactly; to round them, convert it first"
    )
