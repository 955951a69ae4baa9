"""Labels of any type as the numbers that the core trains on, and classes back in that type."""

from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._numbers import Floats, as_array, as_floats, is_missing
from ._tables import is_categorical

# A model holds its classes' names as text. This attribute says what they were, if not text.
TYPE_ATTRIBUTE = "class_type"


class Labels(NamedTuple):
    values: Floats
    class_names: tuple[str, ...] = ()  # If there are any, the values index them.
    class_type: str | None = None


def encode(y: Any) -> Labels:
    """Leave numbers to the core, which may regress or classify; make classes of all else."""
    array = as_array(y, "y")
    if isinstance(y, list | tuple) and array.dtype.kind in "SU":
        array = np.array(y, object)  # NumPy would have turned a NaN among words into a word.
    class_type = _class_type(array)
    if class_type == "number" and not is_categorical(y):
        return Labels(as_floats(array, "y"))

    missing = np.ma.getmaskarray(array) | _missing(np.asarray(array))
    if missing.any():
        raise ValueError(f"the label at index {np.argmax(missing)} is missing")
    array = np.asarray(array)
    if array.dtype.kind in "OS":
        array = np.frompyfunc(_name, 1, 1)(array).astype(str)
    classes, indices = np.unique(array, return_inverse=True)
    values = indices.reshape(array.shape).astype(np.float64)
    return Labels(values, tuple(map(str, classes)), class_type)


def decode(labels: bytes, names: tuple[str, ...] | None, class_type: str | None) -> NDArray[Any]:
    """Give a model's classes, from the float64 labels that the core knows them by."""
    numbers = np.frombuffer(labels)
    if names is not None:
        classes = np.array(names)[numbers.astype(np.intp)]
        if class_type != "number":
            return np.equal(classes, "True") if class_type == "boolean" else classes
        numbers = classes.astype(np.float64)
    whole = np.all((numbers == np.trunc(numbers)) & (np.abs(numbers) < 2.0**63))
    return numbers.astype(np.int64 if whole else np.float64)


def _class_type(array: NDArray[Any]) -> str | None:
    types = set(map(type, array.flat)) if array.dtype.kind == "O" else {array.dtype.type}
    if types <= {bool, np.bool_}:
        return "boolean"
    return "number" if all(issubclass(each, (Number, np.bool_)) for each in types) else None


def _missing(array: NDArray[Any]) -> NDArray[np.bool_]:
    if array.dtype.kind == "O":
        return np.fromiter(map(is_missing, array.flat), bool).reshape(array.shape)
    return np.asarray(array != array)


def _name(label: object) -> str:
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)
