"""One column of any library, borrowed in place wherever its memory can be read."""

import itertools
import math
import sys
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._numbers import as_array, as_floats, holds_times, is_missing, is_number_type

# Arrow's letter for each type that the extension reads in place.
_LETTERS = {
    np.dtype(name): letter
    for name, letter in zip(
        ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"],
        "CcCsSiIlLfg",
        strict=True,
    )
}
_KINDS = {"b": "boolean", "M": "time", "m": "time"}
_TICKS_A_SECOND = {("s", 1): 1, ("ms", 1): 1e3, ("us", 1): 1e6, ("ns", 1): 1e9}


class Column(NamedTuple):
    handle: "_core.ColumnHandle"
    rows: int
    kind: str  # Of what it holds: "number", "boolean", "time", "text", or "mixed" if coded.
    narrow: bool  # Whether float32 holds every value.
    entries: "Column | list[Any] | None" = None  # If the values are codes, what they stand for.


class Frame(NamedTuple):
    """Columns of one length, which the core reads as a matrix. See frame_borrow."""

    columns: list[tuple[str, "_core.ColumnHandle", object]]
    narrow: bool
    missing: float = math.nan

    def to_array(self, rows: int) -> NDArray[Any]:
        array = np.empty((len(self.columns), rows), np.float32 if self.narrow else np.float64).T
        _core.read_frame(self, array)
        return array


def borrow(values: Any, what: str) -> Column:
    """Take a vector. `what` names it in an error."""
    if type(values).__module__.startswith("pandas") and not hasattr(values, "iloc"):
        values = sys.modules["pandas"].Series(values, copy=False)
    if hasattr(values, "iloc") and values.ndim == 1:
        return _from_pandas(values, what)
    if offers_arrow(values):
        return from_arrow(borrow_arrow(values), what)
    return _from_numpy(as_array(values, what), what)


def offers_arrow(values: Any) -> bool:
    return hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__")


def borrow_arrow(values: Any) -> Any:
    """Give the description of a column, or for a table a list of names and descriptions."""
    if hasattr(values, "__arrow_c_stream__"):
        return _core.borrow_arrow(values.__arrow_c_stream__())
    return _core.borrow_arrow(*values.__arrow_c_array__())


def from_arrow(description: Any, what: str) -> Column:
    if type(description) is not tuple:
        code = description if isinstance(description, str) else "+s"
        raise ValueError(
            f"{what} has the Arrow format {code!r}; cast it to numbers, text, booleans or times"
        )
    handle, rows, kind, narrow, dictionary = description
    if dictionary is None:
        return Column(handle, rows, kind, narrow)
    entries = Column(*dictionary)
    return Column(handle, rows, entries.kind, entries.narrow, entries)


def _from_pandas(series: Any, what: str) -> Column:
    if isinstance(series.dtype, np.dtype):
        return _from_numpy(series.values, what)
    array = series.array
    if hasattr(array, "categories"):
        return _coded(array.codes, array.categories.tolist())
    if hasattr(array, "_mask"):  # A nullable type, whose parts have no public name.
        return _from_vector(array._data, what, np.ascontiguousarray(array._mask))
    if getattr(series.dtype, "storage", None) == "pyarrow":
        return borrow(array.__arrow_array__(), what)
    if hasattr(series.dtype, "tz"):
        return _from_numpy(series.dt.tz_convert(None).to_numpy(), what)
    return _from_numpy(np.asarray(array), what)


def _from_numpy(array: NDArray[Any], what: str) -> Column:
    if array.ndim != 1:
        raise ValueError(f"{what} must be a vector, but has the shape {array.shape}")
    if not is_made_of_numbers(array) and array.dtype.kind in "OSUT":
        return _from_objects(array.tolist(), what)
    if isinstance(array, np.ma.MaskedArray) and array.dtype.kind != "O":
        return _from_vector(array.data, what, np.ascontiguousarray(np.ma.getmaskarray(array)))
    return _from_vector(array, what)


def is_made_of_numbers(array: NDArray[Any]) -> bool:
    if array.dtype.kind == "O":
        return all(map(is_number_type, set(map(type, array.flat))))
    return array.dtype.kind not in "SUTMm"


def _from_vector(array: NDArray[Any], what: str, mask: NDArray[Any] | None = None) -> Column:
    kind, scale = _KINDS.get(array.dtype.kind, "number"), 0.0
    if kind == "time":
        unit = np.datetime_data(array.dtype)
        if unit not in _TICKS_A_SECOND or not array.dtype.isnative:
            unit = ("s", 1) if unit[0] in "YMWDhm" else ("ns", 1)
            array = array.astype(f"{array.dtype.kind}8[{unit[0]}]")
        array, scale = array.view(np.int64), _TICKS_A_SECOND[unit]
    elif array.dtype.kind == "O" and holds_times(array, what):
        kind = "time"
    if array.dtype not in _LETTERS:
        array = as_floats(array if mask is None else np.ma.array(array, mask=mask), what)
    elif not array.flags.aligned:
        array = array.copy()
    letter = _LETTERS[array.dtype]
    handle = _core.borrow_vector(array, mask, letter, scale)
    return Column(handle, len(array), kind, letter in "cCsSf")


def _from_objects(items: list[Any], what: str) -> Column:
    numbering: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        codes = np.fromiter(map(numbering.__getitem__, items), np.int32, len(items))
    except TypeError as error:
        raise TypeError(
            f"{what} is neither text nor numbers: each argument must be a string or a number "
            f"({error})"
        ) from None
    return _coded(codes, list(numbering))


def _coded(codes: NDArray[Any], entries: list[Any]) -> Column:
    types = set(map(type, entries))
    if len(types) > 1:
        types = {type(entry) for entry in entries if not is_missing(entry)}
    numbers = set(map(is_number_type, types))
    kind = "mixed" if len(numbers) > 1 else "text" if numbers == {False} else "number"
    if types and types <= {bool, np.bool_}:
        kind = "boolean"
    return _from_vector(codes, "codes")._replace(kind=kind, narrow=False, entries=entries)
