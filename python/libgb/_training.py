"""Binning a table and training on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _devices, _labels, _tables
from ._model import Model
from ._numbers import Floats, as_floats
from ._parameters import by_main_name, spell


class Dataset:
    """A training table, binned once and reusable. It keeps no reference to `X`.

    `y` has a label for each row: numbers, or anything else, which makes classes. `feature_names`
    names the columns of an array, or picks columns that have names.

    The parameters `max_bin` and `missing` are fixed here. All that are given, such as `backend`
    and `threads`, are also the defaults for training.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        weight: Any = None,
        feature_names: Sequence[str] | None = None,
        **parameters: object,
    ) -> None:
        self._parameters = spell(parameters)
        if any(map(_devices.is_on_device, (X, y, weight))):
            raise ValueError("training takes arrays in the host's memory; copy them there")
        matrix, names = _named_matrix(X, feature_names)
        labels = _labels.encode(y)
        rows = len(matrix)
        self._handle = _core.create_dataset(
            matrix,
            _per_row(labels.values, rows, "y"),
            None if weight is None else _per_row(as_floats(weight, "weight"), rows, "weight"),
            names or (),
            labels.class_names,
            (_labels.TYPE_ATTRIBUTE, labels.class_type),
            self._parameters,
        )


def train(
    X: Any,
    y: Any = None,
    *,
    weight: Any = None,
    feature_names: Sequence[str] | None = None,
    **parameters: Any,
) -> Model:
    """Train on a `Dataset`, or on the arguments for one.

    `libgb.parameters()` lists the other keywords. The same data and parameters give the same
    model, byte for byte, whatever the `backend` and `threads`. Ctrl-C stops between rounds.
    """
    if isinstance(X, Dataset):
        if any(argument is not None for argument in (y, weight, feature_names)):
            raise ValueError("y, weight and feature_names belong to the Dataset; give them there")
        dataset = X
    elif y is None:
        raise ValueError("train needs labels: give X and y, or a Dataset")
    else:
        dataset = Dataset(X, y, weight=weight, feature_names=feature_names, **parameters)
    given = spell(parameters)
    overridden = by_main_name(given)
    inherited = {
        name: text
        for name, text in by_main_name(dataset._parameters).items()
        if name not in overridden
    }
    handle = _core.train(dataset._handle, inherited | given)
    used = inherited | overridden
    return Model(handle, used.get("backend"), int(float(used.get("threads", 0))) or None)


def _named_matrix(
    table: Any, feature_names: Sequence[str] | None
) -> tuple[Floats, tuple[str, ...] | None]:
    if feature_names is None:
        matrix, names = _tables.for_training(table)
    else:
        names = tuple(map(str, feature_names))
        matrix = _tables.for_model(table, names)
    if matrix.ndim != 2:
        raise ValueError(f"X must have rows and columns, but has the shape {matrix.shape}")
    if names is not None and len(names) != matrix.shape[1]:
        raise ValueError(f"there are {len(names)} feature names for {matrix.shape[1]} columns")
    return matrix, names


def _per_row(values: Floats, rows: int, what: str) -> NDArray[np.float64]:
    if values.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"{what} has the shape {values.shape}, but X has {rows} rows")
    return np.ascontiguousarray(values, np.float64).reshape(rows)
