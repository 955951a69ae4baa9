"""Labels of any type as the numbers that the core trains on, and classes back in that type."""

from numbers import Number
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._numbers import Floats, as_array, as_floats, is_missing

# A model holds its classes' names as text. This attribute says what they were, if not text.
TYPE_ATTRIBUTE = "class_type"

# Those that have names; None where labels are numbers that stand for themselves.
Classes: TypeAlias = NDArray[Any] | None


class Labels(NamedTuple):
    values: Floats
    class_names: tuple[str, ...] = ()  # If there are any, the values index them.
    class_type: str | None = None

    def classes(self) -> Classes:
        places = np.arange(len(self.class_names), dtype=np.float64).tobytes()
        return decode(places, self.class_names, self.class_type) if places else None

    def attribute(self) -> tuple[str, ...]:
        """Give the key and value that record the type of the classes, if that needs recording."""
        return (TYPE_ATTRIBUTE, self.class_type) if self.class_type else ()


def encode(y: Any) -> Labels:
    """Leave numbers to the core, which may regress or classify; make classes of all else."""
    if isinstance(y, Labels):
        return y
    array = as_array(y, "y")
    class_type = _class_type(array)
    several = array.ndim == 2 and array.shape[1] > 1
    if several or (class_type == "number" and not _is_categorical(y)):
        return Labels(as_floats(array, "y"))

    refuse_missing(array, "label")
    array = np.asarray(array)
    if array.dtype.kind in "OS":
        array = _names(array)
    classes, indices = np.unique(array, return_inverse=True)
    values = indices.reshape(array.shape).astype(np.float64)
    return Labels(values, tuple(map(str, classes)), class_type)


def of_classes(y: Any, classes: NDArray[Any]) -> Labels:
    """Encode labels as places among these classes."""
    return Labels(as_indices(y, classes), tuple(map(_name, classes)), _class_type(classes))


def match(y: Any, classes: Classes) -> Labels:
    """Encode labels for a dataset or a model that has these classes."""
    return y if isinstance(y, Labels) else Labels(as_indices(y, classes))


def refuse_missing(array: NDArray[Any], noun: str) -> None:
    missing = np.ma.getmaskarray(array) | _missing(np.asarray(array))
    if missing.any():
        raise ValueError(f"the {noun} at index {np.argmax(missing)} is missing")


def as_indices(y: Any, classes: Classes) -> NDArray[np.float64]:
    """Give each label's place among a model's classes, or its value if the model has none."""
    if classes is None:
        return np.array(as_floats(y, "y"), np.float64, order="C")
    array = as_array(y, "y")
    refuse_missing(array, "label")
    if classes.dtype.kind == "U":
        array = _names(array)
    distinct, places = np.unique(array, return_inverse=True)
    numbering = {label: place for place, label in enumerate(classes.tolist())}
    for label in distinct.tolist():
        if label not in numbering:
            raise ValueError(f"the label {label!r} is not among the model's classes")
    indices = np.array([numbering[label] for label in distinct.tolist()], np.float64)
    return np.asarray(indices[places], order="C").reshape(array.shape)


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


def _is_categorical(y: Any) -> bool:
    """Whether this is a pandas column of categories, which may look like numbers."""
    return getattr(getattr(y, "dtype", None), "name", None) == "category"


def _class_type(array: NDArray[Any]) -> str | None:
    types = set(map(type, array.flat)) if array.dtype.kind == "O" else {array.dtype.type}
    if types <= {bool, np.bool_}:
        return "boolean"
    return "number" if all(issubclass(each, (Number, np.bool_)) for each in types) else None


def _missing(array: NDArray[Any]) -> NDArray[np.bool_]:
    if array.dtype.kind == "O":
        return np.fromiter(map(is_missing, array.flat), bool).reshape(array.shape)
    return np.asarray(array != array)


def _names(array: NDArray[Any]) -> NDArray[np.str_]:
    if array.dtype.kind in "OS":
        array = np.frompyfunc(_name, 1, 1)(array)
    return np.asarray(array).astype(str, copy=False)


def _name(label: object) -> str:
    return label.decode(errors="backslashreplace") if isinstance(label, bytes) else str(label)
