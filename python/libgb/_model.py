"""A trained model."""

import itertools
import operator
import os
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core, _devices, _fitted, _jobs, _labels, _source, _tables
from ._categories import Categories
from ._jobs import Job
from ._numbers import FLOAT32, FLOAT64, as_floats
from ._parameters import spell

Path: TypeAlias = str | os.PathLike[str]
Rounds: TypeAlias = int | tuple[int, int] | None
History: TypeAlias = dict[str, NDArray[np.float64]]

_PREDICTION_NODE_SECONDS = 0.01e-9
_IMPORTANCE = np.dtype([("gain", np.float64), ("cover", np.float64), ("weight", np.uint64)])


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
        self._attributes = dict(self._description["names"]["attributes"])
        self._schema = self._make_schema()
        self._takes_arrays = not self._schema.numbered
        outputs = self._description["outputs"]
        self._output_shape: tuple[int, ...] = (outputs,) if outputs > 1 else ()
        self._predicting = Job(
            _core.predict, self._output_shape, FLOAT64, self._seconds(_PREDICTION_NODE_SECONDS)
        )

    @property
    def objective(self) -> str:
        """The loss that was minimised, such as "binary:logistic"."""
        return self._description["objective"]

    @property
    def rounds(self) -> int:
        """The number of rounds of boosting."""
        return self._description["rounds"]

    @property
    def best_rounds(self) -> int:
        """How many of them count unless a call says otherwise."""
        return self._description["best_rounds"] or self.rounds

    @property
    def feature_count(self) -> int:
        """The number of columns that the model takes."""
        return self._schema.count

    @property
    def feature_names(self) -> tuple[str, ...] | None:
        """The names of those columns, or None if it was trained without."""
        return self._schema.names

    @property
    def categories(self) -> dict[str | int, tuple[str, ...] | None]:
        """The categories of each feature that has them, under its name or else its index.

        They are None where another library's model knows them by their numbers alone.
        """
        names = self._schema.names
        return {
            names[at] if names else at: own.names if own else None
            for at, own in sorted(self._schema.categories.items())
        }

    @property
    def classes(self) -> NDArray[Any] | None:
        """A classifier's labels in the order of its probabilities, or None for a regression."""
        labels = self._description["class_labels"]
        if labels is None:
            return None
        class_type = self._attributes.get(_labels.TYPE_ATTRIBUTE)
        return _labels.decode(labels, self._description["names"]["classes"], class_type)

    @property
    def history(self) -> History:
        """Each metric of each validation set for every round, under names such as "valid-rmse"."""
        return read_history(self._description["history"])

    @property
    def chosen(self) -> dict[str, float]:
        """The parameters that training chose for itself, such as `rounds` and `learning_rate`."""
        numbers = {
            key.removeprefix("chosen."): float(text)
            for key, text in self._attributes.items()
            if key.startswith("chosen.")
        }
        return {name: int(each) if each.is_integer() else each for name, each in numbers.items()}

    @property
    def _named_classes(self) -> _labels.Classes:
        return self.classes if self._description["names"]["classes"] else None

    def predict(
        self,
        X: Any,
        *,
        margin: bool = False,
        base_margin: Any = None,
        rounds: Rounds = None,
        backend: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """Give float64 values or probabilities, or with `margin` the scores before the link.

        The shape is (rows,) for a regression and for two classes, where it is the probability of
        `classes[1]`, and otherwise (rows, classes). A vector is one row, and its result lacks the
        first axis. The result lives where `X` does.

        `rounds` counts only the first so many rounds, or those from a start up to a stop.
        `base_margin` is added to the margins, and has the shape of the result. A model from
        `gb train --offset` needs it, unless `X` has that column.
        """
        options = self._options(backend, threads, rounds, margin)
        if base_margin is None and not self._schema.offsets:
            return self._run(self._predicting, options, X)
        table, offsets = self._match_with_offsets(X, base_margin)
        predictions = self._run(self._predicting, _jobs.extend(options, offsets=offsets), table)
        if not _devices.is_on_device(X):
            return predictions
        with _devices.beside(X) as library:
            return library.from_host(np.asarray(predictions))

    def predict_leaves(
        self,
        X: Any,
        *,
        rounds: Rounds = None,
        backend: str | None = None,
        threads: int | None = None,
    ) -> Any:
        """Give the index of the leaf that each row reaches in each tree, as (rows, trees)."""
        options = self._options(backend, threads, rounds, False)
        start, stop = options[2:4]
        trees = ((stop or self.best_rounds) - start) * self._description["trees_per_round"]
        job = Job(_core.predict_leaves, (trees,), np.dtype(np.int32), self._predicting.row_seconds)
        return self._run(job, options, X)

    def evaluate(
        self, X: Any, y: Any, *, rounds: Rounds = None, **keywords: Any
    ) -> dict[str, float]:
        """Measure the model by `eval_metric`, or by its objective's usual metric.

        `keywords` are parameters, and `weight`, `qid` and the others that `Dataset` takes.
        """
        facts = _source.take_facts(keywords)
        source = _source.match(self._unwrap(X), y, facts, self._schema, self._named_classes)
        backend, threads = keywords.pop("backend", None), keywords.pop("threads", None)
        options = self._options(backend, threads, rounds, False)
        return dict(_core.evaluate(self._handle, options, source, spell(keywords)))

    def importances(
        self, kind: str = "total_gain", *, rounds: Rounds = None
    ) -> NDArray[np.float64]:
        """Give a figure for each feature, from the splits that test it.

        `kind` is "weight", their number; "total_gain" or "total_cover"; or "gain" or "cover", the
        means.
        """
        if kind not in ("weight", "gain", "cover", "total_gain", "total_cover"):
            raise ValueError(
                f"an importance is weight, gain, cover, total_gain or total_cover, not {kind!r}"
            )
        totals = np.empty(self.feature_count, _IMPORTANCE)
        _core.importances(self._handle, self._options(None, None, rounds, False), totals)
        figures = totals[kind.removeprefix("total_")].astype(np.float64)
        return figures / np.maximum(totals["weight"], 1) if kind in ("gain", "cover") else figures

    def save(self, path: Path) -> None:
        """Write the model's file. A failure leaves any earlier file whole."""
        self.export(path, "gb")

    def export(self, path: Path, to: str) -> None:
        """Save for "xgboost", as JSON, or for "lightgbm", as text; "gb" is as `save`.

        A model that would score differently there is refused, with the reason.
        """
        _core.save(self._handle, os.fsencode(path), to)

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
        return (
            f"<libgb.Model {self.objective}, {self.rounds} rounds, {self.feature_count} features>"
        )

    def _make_schema(self) -> _tables.Schema:
        names = self._description["names"]
        trims = "table.columns" in self._attributes  # The command trained it.
        keys = (f"table.offset{rank if rank > 1 else ''}" for rank in itertools.count(1))
        offset_keys = itertools.takewhile(self._attributes.__contains__, keys)
        return _tables.Schema(
            self._description["features"],
            names["features"],
            {
                at: None if levels is None else Categories(levels, trims=trims)
                for at, levels in names["levels"].items()
            },
            self._description["missing"],
            imported="source" in self._attributes,
            arrays_hold_codes=self._attributes.get("source") in ("xgboost", "lightgbm"),
            offsets=tuple(self._attributes[key] for key in offset_keys),
        )

    def _options(
        self, backend: str | None, threads: int | None, rounds: Rounds, margin: bool
    ) -> "_core._Options":
        start, stop = (0, 0) if rounds is None else self._round_range(rounds)
        if threads is None:
            threads = self.threads or 0
        return backend or self.backend, threads, start, stop, margin

    def _match_with_offsets(
        self, X: Any, base_margin: Any
    ) -> tuple[_tables.Table, NDArray[np.float64]]:
        """Give the table in the host's memory, where offsets are added, and its offsets."""
        if base_margin is None:
            X, base_margin = _tables.find_offsets(X, self._schema)
        table = self._match(X)
        offsets = as_floats(base_margin, "base_margin")
        wanted = table.shape[:-1] + self._output_shape
        if offsets.shape not in (wanted, (*wanted, 1)):
            raise ValueError(f"base_margin has the shape {offsets.shape}, but must have {wanted}")
        return table, np.ascontiguousarray(offsets, np.float64).reshape(wanted)

    def _round_range(self, rounds: int | tuple[int, int]) -> tuple[int, int]:
        pair = rounds if isinstance(rounds, tuple | list) else (0, rounds)
        start, stop = map(operator.index, pair)
        if not 0 <= start < stop <= self.rounds:
            raise ValueError(f"rounds={rounds} must cover some of the model's {self.rounds} rounds")
        return start, stop

    def _run(self, job: Job, options: "_core._Options", table: Any) -> Any:
        """Have a job fill in its result for each row of `table`."""
        # One row takes a microsecond, so an array that needs nothing is recognised here.
        if (
            type(table) is np.ndarray
            and (table.dtype is FLOAT32 or table.dtype is FLOAT64)
            and table.flags.aligned
            and self._takes_arrays
        ):
            shape = table.shape
            self._schema.check(shape)
        elif _devices.is_on_device(table):
            return self._run_on_device(job, options, table)
        else:
            table, shape = self._match(table)
        result = np.empty(shape[:-1] + job.row_shape, job.dtype)
        if len(shape) == 2 and shape[0] * job.row_seconds > _jobs.STAGE_SECONDS:
            _jobs.run_in_stages(job, self._handle, options, table, result)
        else:
            job.function(self._handle, options, result, table)
        return result if result.ndim else result[()]

    def _match(self, table: Any) -> _tables.Table:
        """Give the model's features in the host's memory, wherever the table is."""
        if isinstance(table, _tables.Table):
            return table
        return _tables.match(_devices.to_host(self._unwrap(table)), self._schema)

    def _unwrap(self, table: Any) -> Any:
        """Let XGBoost's own tables serve for its models, as they do with shap."""
        wrapped = type(table).__name__ == "DMatrix" and self._description["absent_is_missing"]
        return table.get_data() if wrapped else table

    def _run_on_device(self, job: Job, options: "_core._Options", table: Any) -> Any:
        """The core returns only when the result is complete, so any stream may then read it."""
        with _devices.beside(table) as library:
            own = _devices.type_of(table)
            if own in (FLOAT32, FLOAT64) and self._takes_arrays and not _devices.is_sparse(table):
                matrix, shape = _devices.capsule(library.cast(table, own)), tuple(table.shape)
                self._schema.check(shape)
            else:
                matrix, shape = _tables.match(table, self._schema)
            result = library.empty(shape[:-1] + job.row_shape, job.dtype)
            # Its capsule waits for pending work, to which a pool may have lent the same memory.
            job.function(self._handle, options, _devices.capsule(result), matrix)
        return result

    def _seconds(self, a_node: float) -> float:
        """Guess what one core takes for a row, from what it takes for a node."""
        return self._description["nodes"] * a_node


def read_history(history: "_core._History") -> History:
    names, content = history
    if not names:
        return {}
    return dict(zip(names, np.frombuffer(content).reshape(-1, len(names)).T.copy(), strict=True))


def load(source: Path | Any, *, backend: str | None = None, threads: int | None = None) -> Model:
    """Read a file of libgb, XGBoost, LightGBM or CatBoost, or convert a fitted object.

    That may be a booster or an estimator of those three, or one of scikit-learn's trees, forests
    and gradient boosting. What cannot be reproduced exactly is refused, with the reason.
    """
    own = getattr(source, "model_", source)  # Our estimators hold one.
    if isinstance(own, Model):
        return Model(own._handle, backend, threads)
    if not isinstance(source, str | bytes | os.PathLike):
        return Model(_fitted.convert(source), backend, threads)
    os.stat(source)  # Raises the OSError that callers catch by type, such as FileNotFoundError.
    return Model(_core.load(os.fsencode(source)), backend, threads)
