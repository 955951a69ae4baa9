"""A trained model."""

import functools
import operator
import os
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core, _devices, _labels, _tables
from ._numbers import FLOAT32, FLOAT64

Path: TypeAlias = str | os.PathLike[str]
Rounds: TypeAlias = int | tuple[int, int] | None


class Model:
    """Trees from `train` or `load`. They never change, so threads may share them.

    `backend` and `threads` are the defaults for predicting and explaining. They are not saved or
    pickled, so a model made on one kind of host opens on any other.
    """

    def __init__(
        self, handle: "_core.ModelHandle", backend: str | None, threads: int | None
    ) -> None:
        self.backend = backend
        self.threads = threads
        self._handle = handle
        self._description = _core.describe_model(handle)
        self._features = self._description["features"]
        outputs = self._description["outputs"]
        self._output_shape: tuple[int, ...] = (outputs,) if outputs > 1 else ()

    @property
    def objective(self) -> str:
        """The loss that was minimised, such as "binary:logistic"."""
        return self._description["objective"]

    @property
    def rounds(self) -> int:
        """The number of rounds of boosting."""
        return self._description["rounds"]

    @property
    def feature_count(self) -> int:
        """The number of columns that the model takes."""
        return self._features

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of those columns, or None if it was trained without."""
        return self._description["feature_names"]

    @property
    def classes(self) -> NDArray[Any] | None:
        """A classifier's labels in the order of its probabilities, or None for a regression."""
        labels = self._description["class_labels"]
        if labels is None:
            return None
        class_type = dict(self._description["attributes"]).get(_labels.TYPE_ATTRIBUTE)
        return _labels.decode(labels, self._description["class_names"], class_type)

    def predict(
        self,
        X: Any,
        *,
        margin: bool = False,
        rounds: Rounds = None,
        backend: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """Give float64 values or probabilities, or with `margin` the scores before the link.

        The shape is (rows,) for a regression and for two classes, where it is the probability of
        `classes[1]`, and otherwise (rows, classes). A vector is one row, and its result lacks the
        first axis. The result lives where `X` does.

        `rounds` counts only the first so many rounds, or those from a start up to a stop.
        """
        options = self._options(backend, threads, rounds, margin)
        return self._run(_core.predict, options, X, self._output_shape, FLOAT64)

    def save(self, path: Path) -> None:
        """Write the model's file. A failure leaves any earlier file whole."""
        _core.save(self._handle, os.fsencode(path))

    def to_bytes(self) -> bytes:
        """Give the content of the model's file."""
        return _core.to_bytes(self._handle)

    @classmethod
    def from_bytes(
        cls, content: bytes, *, backend: str | None = None, threads: int | None = None
    ) -> "Model":
        """Make a model from the content of its file."""
        return cls(_core.from_bytes(content), backend, threads)

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        return Model.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<libgb.Model {self.objective}, {self.rounds} rounds, {self._features} features>"

    def _options(
        self, backend: str | None, threads: int | None, rounds: Rounds, margin: bool
    ) -> "_core._Options":
        start, stop = (0, 0) if rounds is None else self._round_range(rounds)
        if threads is None:
            threads = self.threads or 0
        return backend or self.backend, threads, start, stop, margin

    def _round_range(self, rounds: int | tuple[int, int]) -> tuple[int, int]:
        pair = rounds if isinstance(rounds, tuple | list) else (0, rounds)
        start, stop = map(operator.index, pair)
        if not 0 <= start < stop <= self.rounds:
            raise ValueError(f"rounds={rounds} must cover some of the model's {self.rounds} rounds")
        return start, stop

    def _run(
        self,
        function: "Callable[[_core.ModelHandle, _core._Options, object, object], None]",
        options: "_core._Options",
        table: Any,
        row_shape: tuple[int, ...],
        dtype: np.dtype[Any],
    ) -> Any:
        """Have `function` fill in a result of `row_shape` for each row of `table`."""
        # One row takes a microsecond, so an array that needs nothing is recognised here.
        if type(table) is not np.ndarray or not (
            (table.dtype is FLOAT32 or table.dtype is FLOAT64) and table.flags.aligned
        ):
            if _devices.is_on_device(table):
                fill = functools.partial(function, self._handle, options)
                return _devices.compute(table, self._rows(table) + row_shape, dtype, fill)
            table = _tables.for_model(table, self.feature_names)
        result = np.empty(self._rows(table) + row_shape, dtype)
        function(self._handle, options, result if result.ndim == 1 else result.ravel(), table)
        return result if result.ndim else result[()]

    def _rows(self, table: Any) -> tuple[int, ...]:
        shape: tuple[int, ...] = table.shape
        if not 1 <= len(shape) <= 2 or shape[-1] != self._features:
            raise ValueError(
                f"X has the shape {tuple(shape)}, but the model takes rows of "
                f"{self._features} columns"
            )
        return shape[:-1]


def load(path: Path, *, backend: str | None = None, threads: int | None = None) -> Model:
    """Read a model's file."""
    os.stat(path)  # Raises the OSError that callers catch by type, such as FileNotFoundError.
    return Model(_core.load(os.fsencode(path)), backend, threads)
