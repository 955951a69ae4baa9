"""SHAP values, with the signatures and shapes of the shap package."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _devices, _explanation, _jobs, _labels, _tables
from ._jobs import Job
from ._model import Model, Rounds, load
from ._numbers import FLOAT32

_QUANTITIES = ("raw", "probability", "log_loss")  # In the order of gb_quantity.
_PERTURBATIONS = ("auto", "interventional", "tree_path_dependent")
_ORDERS = ("largest", "highest", "lowest")  # In the order of gb_reason_order.
_REASON = np.dtype([("index", np.uint32), ("value", np.float32)])

# What one core takes for a node and a row, roughly; and for each row of a background besides.
_SHAP_SECONDS, _INTERACTION_SECONDS, _APPROXIMATE_SECONDS = 0.2e-9, 1e-9, 0.02e-9
_PAIR_SECONDS = 0.05e-9
_ADDITIVITY_TOLERANCE = 1e-3


class Reasons(NamedTuple):
    """The foremost contributions, each array as (rows, count) or (rows, count, outputs)."""

    names: NDArray[np.object_]  # Of features or groups; an index if a feature has no name.
    values: NDArray[np.float32]


class TreeExplainer:
    """Explains a model's outputs with exact SHAP values, as `shap.TreeExplainer` does.

    `model` is a `Model`, or anything that `load` takes. With `data`, the values are interventional,
    against every one of its rows, and `model_output` may be "probability" or "log_loss" as well as
    "raw", the margin. Without it they are path-dependent.

    `expected_value` is what a row's values are added to: a float, or one for each of several
    outputs. For "log_loss" it is a function of the label. It holds no offsets, which differ from
    row to row; calling the explainer gives base values that do.

    `rounds` is as in `Model.predict`. `backend` and `threads` default to the model's. As in shap,
    `approximate`, `link` and `linearize_link` have no effect here.
    """

    _default_backend: str | None = None

    def __init__(
        self,
        model: Any,
        data: Any = None,
        model_output: str = "raw",
        feature_perturbation: str = "auto",
        feature_names: Sequence[str] | None = None,
        approximate: object = None,
        link: object = None,
        linearize_link: object = None,
        *,
        rounds: Rounds = None,
        backend: str | None = None,
        threads: int | None = None,
    ) -> None:
        own = getattr(model, "model_", model)
        self.model: Model = own if isinstance(own, Model) else load(model)
        _choose("feature_perturbation", feature_perturbation, _PERTURBATIONS)
        if type(data).__module__.startswith("shap."):  # A masker, or a summary such as kmeans.
            data = data.data
        self.data = None if feature_perturbation == "tree_path_dependent" else data
        if self.data is None and (
            model_output != "raw" or feature_perturbation == "interventional"
        ):
            _choose("model_output", model_output, _QUANTITIES)
            raise ValueError(
                "interventional values, and any model_output but 'raw', need background rows in "
                "`data` and a feature_perturbation of 'interventional' or 'auto'"
            )
        if self.model._schema.offsets:
            _require_margins(model_output)
        self.model_output = model_output
        self.feature_perturbation = _PERTURBATIONS[1 if self.data is not None else 2]
        self.feature_names = (
            self.model.feature_names if feature_names is None else tuple(feature_names)
        )
        if self.feature_names is not None and len(self.feature_names) != self.model.feature_count:
            raise ValueError(f"feature_names must name all {self.model.feature_count} features")

        self._rounds = rounds
        self._backend, self._threads = backend or self._default_backend, threads
        self._method = functools.lru_cache(2)(functools.partial(_Method, *self._setting()))
        self.expected_value: Any = self._method(_hashable(rounds)).expected_value

    def shap_values(
        self,
        X: Any,
        y: Any = None,
        tree_limit: int | None = None,
        approximate: bool = False,
        check_additivity: bool = False,
    ) -> Any:
        """Give float32 values as (rows, features), or (rows, features, outputs) if several.

        The features are in the model's order. A vector is one row, and its result lacks the first
        axis. The result lives where `X` does.

        `y` holds the labels for "log_loss". `approximate` takes Saabas's quick method.
        `tree_limit` counts only so many trees, and sets `expected_value` to suit.
        `check_additivity` compares the sums with the model's outputs, but for "log_loss".
        """
        method = self._limited(tree_limit)
        if (y is not None or check_additivity) and not _devices.is_on_device(X):
            X = self.model._match(X)  # Only once, since it may be a stream.
        shape = (self.model.feature_count, *method.output_shape)
        job = Job(_core.explain, shape, FLOAT32, method.row_seconds(approximate))
        values = self.model._run(job, method.options_for(X, y, approximate), X)
        if check_additivity:
            method.check_additivity(self.model._match(X), _devices.to_host(values))
        return values

    def shap_interaction_values(self, X: Any, y: Any = None, tree_limit: int | None = None) -> Any:
        """Give path-dependent values as (rows, features, features), and then any outputs."""
        if self.data is not None:
            raise ValueError("interaction values are path-dependent; leave out `data`")
        method, features = self._limited(tree_limit), self.model.feature_count
        job = Job(
            _core.explain_interactions,
            (features, features, *method.output_shape),
            FLOAT32,
            self.model._seconds(_INTERACTION_SECONDS),
        )
        return self.model._run(job, method.options, X)

    def reasons(
        self,
        X: Any,
        count: int = 4,
        *,
        order: str = "largest",
        groups: Mapping[str, Iterable[str | int]] | None = None,
        y: Any = None,
        approximate: bool = False,
    ) -> Reasons:
        """Give each row's `count` foremost contributions, without holding all of them at once.

        `order` is "largest" in magnitude, "highest" or "lowest"; ties go to the earlier feature.
        `groups` names sets of features whose values are summed. Other features stand alone.
        """
        method = self._limited(None)
        names, places = self._grouping(groups or {})
        if operator.index(count) < 1:
            raise ValueError("count must be at least 1")
        choice = (min(count, len(names)), _choose("order", order, _ORDERS), places, len(names))
        job = Job(
            lambda *arguments: _core.explain_reasons(choice, arguments),
            (*method.output_shape, choice[0]),
            _REASON,
            method.row_seconds(approximate),
        )
        table = self.model._match(X)
        found = self.model._run(job, method.options_for(table, y, approximate), table)
        if method.output_shape:
            found = found.swapaxes(-1, -2)
        return Reasons(np.array(names, object)[found["index"]], found["value"].copy())

    def __call__(
        self,
        X: Any,
        y: Any = None,
        interactions: bool = False,
        check_additivity: bool = False,
        approximate: bool = False,
        *,
        base_margin: Any = None,
    ) -> Any:
        """Give a `shap.Explanation` for shap's plots; without shap, an object with its fields.

        Its `base_values` include the rows' offsets, which are found as in `Model.predict`.
        """
        if interactions and approximate:
            raise ValueError("interaction values have no approximate method")
        opened = _tables.open_table(self.model._unwrap(X))  # For the names of its columns.
        offsets: float | NDArray[np.float64] = 0.0
        if base_margin is None and not self.model._schema.offsets:
            table = self.model._match(opened)
        else:
            _require_margins(self.model_output)
            table, offsets = self.model._match_with_offsets(opened, base_margin)
        if interactions:
            values = self.shap_interaction_values(table)
        else:
            values = self.shap_values(table, y, None, approximate, check_additivity)
        base = self._limited(None).expected_value
        shape = table.shape[:-1] + self.model._output_shape
        base = base(y) if callable(base) else np.full(shape, base + offsets)
        names = self.feature_names or getattr(opened, "names", None)
        return _explanation.make(self.model, table, values, base, names)

    def __reduce__(self) -> tuple[Callable[..., "TreeExplainer"], tuple[Any, ...]]:
        """Leave out the backend and threads, as a model's pickle does."""
        arguments = (self.model, self.data, self.model_output, "auto", self.feature_names)
        return functools.partial(type(self), rounds=self._rounds), arguments

    def _setting(self) -> tuple[Model, _tables.Table | None, int, str | None, int | None]:
        background = None if self.data is None else self.model._match(self.data)
        quantity = _choose("model_output", self.model_output, _QUANTITIES)
        return self.model, background, quantity, self._backend, self._threads

    def _limited(self, tree_limit: int | None) -> "_Method":
        rounds = _hashable(self._rounds)
        if tree_limit is not None:
            # shap counts rounds for LightGBM, and otherwise a tree for each output.
            by_round = self.model._attributes.get("source") == "lightgbm"
            rounds = tree_limit // (1 if by_round else self.model._description["outputs"])
            rounds = self.model.rounds if tree_limit < 0 else min(rounds, self.model.rounds)
        method = self._method(rounds)
        self.expected_value = method.expected_value
        return method

    def _grouping(
        self, groups: Mapping[str, Iterable[str | int]]
    ) -> tuple[list[str | int], NDArray[np.uint32] | None]:
        schema = dataclasses.replace(self.model._schema, names=self.feature_names)
        owners: list[str | int] = list(self.feature_names or range(schema.count))
        if not groups:
            return owners, None
        grouped: set[int] = set()
        for name, features in groups.items():
            for at in _tables.positions_of(schema, features):
                if at in grouped:
                    raise ValueError(f"{schema.what(at)} is in two groups")
                grouped.add(at)
                owners[at] = name
        if any(owner in groups for at, owner in enumerate(owners) if at not in grouped):
            raise ValueError("a group has the name of a feature that is in none")
        numbering = {name: place for place, name in enumerate(dict.fromkeys(owners))}
        return list(numbering), np.array([numbering[owner] for owner in owners], np.uint32)


class GPUTreeExplainer(TreeExplainer):
    """A `TreeExplainer` that runs on a GPU of any vendor, or fails with the reason."""

    _default_backend = "gpu"


class _Method:
    """What the core needs in order to explain one range of rounds."""

    def __init__(
        self,
        model: Model,
        data: _tables.Table | None,
        quantity: int,
        backend: str | None,
        threads: int | None,
        rounds: Rounds,
    ) -> None:
        self._model, self._quantity = model, _QUANTITIES[quantity]
        self.options = model._options(backend, threads, rounds, self._quantity == "raw")
        self._background = data and _core.create_background(
            model._handle, self.options, data.matrix, quantity
        )
        pairs = data.shape[0] if data and self._quantity != "raw" else 0
        self._node_seconds = _SHAP_SECONDS + pairs * _PAIR_SECONDS
        self.output_shape = () if self._quantity == "log_loss" else model._output_shape
        self.expected_value: Any = (
            self._base_losses if self._quantity == "log_loss" else self._base_values()
        )

    def row_seconds(self, approximate: bool) -> float:
        return self._model._seconds(_APPROXIMATE_SECONDS if approximate else self._node_seconds)

    def options_for(self, table: Any, y: Any, approximate: bool) -> "_core._Options":
        labels = None
        if self._quantity == "log_loss":
            if y is None:
                raise ValueError("model_output='log_loss' needs the labels in y")
            labels = _labels.as_indices(y, self._model.classes).ravel()
            if len(labels) != np.prod(table.shape[:-1]):
                raise ValueError(f"y has {len(labels)} labels, but X has the shape {table.shape}")
        return _jobs.extend(
            self.options, approximate=approximate, background=self._background, labels=labels
        )

    def check_additivity(self, table: _tables.Table, values: NDArray[np.float32]) -> None:
        if self._quantity == "log_loss":
            return
        outputs = self._model._run(self._model._predicting, self.options, table)
        sums = values.sum(axis=len(table.shape) - 1, dtype=np.float64) + self.expected_value
        gap = np.max(np.abs(sums - outputs), initial=0)
        if not gap <= _ADDITIVITY_TOLERANCE * max(np.max(np.abs(outputs), initial=1), 1):
            raise RuntimeError(f"the values miss the model's outputs by as much as {gap:g}")

    def _base_values(self) -> Any:
        base = np.empty(self.output_shape)
        options = _jobs.extend(self.options, background=self._background)
        _core.base_values(self._model._handle, options, base)
        if self._model._attributes.get("source") == "scikit-learn":
            return np.atleast_1d(base)  # As shap has it for these.
        return base if base.ndim else float(base)

    def _base_losses(self, y: Any) -> Any:
        labels = _labels.as_indices(y, self._model.classes)
        losses = np.empty(labels.shape)
        _core.base_losses(self._background, labels, labels.size, losses)
        return losses[()]


def _choose(parameter: str, given: str, choices: tuple[str, ...]) -> int:
    if given not in choices:
        raise ValueError(f"{parameter} must be one of {', '.join(choices)}, not {given!r}")
    return choices.index(given)


def _require_margins(model_output: str) -> None:
    if model_output != "raw":
        raise ValueError(
            "with offsets only the margin can be explained, as a background has none; "
            "leave out model_output"
        )


def _hashable(rounds: Rounds) -> Rounds:
    return (rounds[0], rounds[1]) if isinstance(rounds, list) else rounds
