"""Predictions and SHAP values, as lazy collections."""

import functools
import pickle
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import dask.array
import distributed
import numpy as np

from .._explainer import TreeExplainer
from .._model import Model, Rounds, load
from . import _cluster, _partitions
from ._cluster import Client

_KEPT_PER_WORKER = 4
_preparing = threading.Lock()


def predict(
    client: Client,
    model: Any,
    X: Any,
    *,
    margin: bool = False,
    base_margin: Any = None,
    rounds: Rounds = None,
    backend: str | None = None,
    threads: int = 1,
) -> Any:
    """Give what `Model.predict` does for each partition. `model` is anything that `load` takes.

    An array gives an array. A frame gives a series with its index, or a frame with a column for
    each class or output. `threads` is for each task, of which a worker runs one a thread.
    """
    own = load(model)
    own._options(backend, threads, rounds, margin)  # Refuses the rounds now, rather than lazily.
    keywords = {"margin": margin, "rounds": rounds}
    job = _Job("predict", "base_margin", keywords, np.dtype(np.float64), _output_axes(own))
    return _score(client, job, _Recipe(own, None, backend, threads), X, base_margin)


def explain(
    client: Client,
    explainer: Any,
    X: Any,
    y: Any = None,
    *,
    interactions: bool = False,
    approximate: bool = False,
    backend: str | None = None,
    threads: int = 1,
) -> Any:
    """Give the SHAP values of a `TreeExplainer`, or of a model, for each partition.

    An array gives an array in the shape that `shap_values` or `shap_interaction_values` would. A
    frame gives a frame with its index, whose columns have a level for each further axis. The base
    value is the explainer's `expected_value`.
    """
    own = explainer if isinstance(explainer, TreeExplainer) else TreeExplainer(explainer)
    if interactions and (approximate or own.data is not None):
        raise ValueError("interaction values are exact and path-dependent")
    if dask.is_dask_collection(own.data):
        raise TypeError("the background must be in the client's memory")
    features = own.feature_names or range(own.model.feature_count)
    outputs = [] if own.model_output == "log_loss" else _output_axes(own.model)
    job = _Job(
        "shap_interaction_values" if interactions else "shap_values",
        "y",
        {} if interactions else {"approximate": approximate},
        np.dtype(np.float32),
        [features] * (1 + interactions) + outputs,
    )
    setting = {"data": own.data, "model_output": own.model_output, "rounds": own._rounds}
    recipe = _Recipe(own.model, setting, backend or own._default_backend, threads)
    return _score(client, job, recipe, X, y)


class _Recipe(NamedTuple):
    model: Model
    explainer: dict[str, Any] | None  # Its keywords.
    backend: str | None
    threads: int


class _Job:
    """Turns a partition into its result, by a method of the model or the explainer."""

    def __init__(
        self,
        method: str,
        companion: str,
        keywords: dict[str, Any],
        dtype: np.dtype[Any],
        axes: list[Sequence[Any]],
    ) -> None:
        self.method, self.keywords, self.dtype = method, keywords, dtype
        self.companion = companion  # The keyword for a second collection with the same rows.
        self.axes = axes  # The labels along each axis of a row's result.

    def __call__(self, part: Any, shared: tuple[bytes, dict[str, int]], other: Any = None) -> Any:
        # An array's block comes in a list of those along its row, of which it is the only one.
        part, other = (each[0] if isinstance(each, list) else each for each in (part, other))
        recipe, local_ranks = shared
        with _preparing:
            prepared = _prepare(recipe, local_ranks.get(_own_address(), 0))
        values = getattr(prepared, self.method)(part, **self.keywords, **{self.companion: other})
        return self.label(values, part.index) if hasattr(part, "iloc") else values

    def label(self, values: Any, index: Any) -> Any:
        import pandas as pd

        if not self.axes:
            return pd.Series(values, index, name="prediction", copy=False)
        columns = pd.MultiIndex.from_product(self.axes) if self.axes[1:] else self.axes[0]
        return pd.DataFrame(values.reshape(len(index), len(columns)), index, columns, copy=False)


def _score(client: Client, job: _Job, recipe: _Recipe, X: Any, other: Any) -> Any:
    _cluster.require_client(client)
    X = _partitions.with_whole_rows(X, "X")
    if _partitions.is_array(X):
        recipe.model._schema.check(X.shape)
    others = [] if other is None else [_aligned(other, X, job.companion)]
    # One node of the graph, so that it travels to each worker once and not with each task.
    content = pickle.dumps(recipe), _cluster.local_ranks(client)
    shared = dask.delayed(content, name=f"libgb-{dask.base.tokenize(content)}", traverse=False)
    shape = tuple(map(len, job.axes))
    nothing = np.empty((0, *shape), job.dtype)
    if _partitions.is_frame(X):
        meta = job.label(nothing, X._meta.index)
        return X.map_partitions(job, shared, *others, meta=meta, enforce_metadata=False)
    axes = "abc"[: len(shape)]
    return dask.array.blockwise(
        job,
        "r" + axes,
        *(X, "rx", shared, None),
        *(each for own in others for each in (own, "ry"[: own.ndim])),
        new_axes=dict(zip(axes, shape, strict=True)),
        align_arrays=False,
        meta=nothing,
        token=f"libgb-{job.method}",
    )


def _aligned(other: Any, X: Any, what: str) -> Any:
    other = _partitions.with_whole_rows(other, what)
    if _partitions.is_array(X) != _partitions.is_array(other):
        raise TypeError(f"X and {what} must both be arrays, or both have an index")
    if _partitions.is_array(X) and not np.isnan([X.shape[0], other.shape[0]]).any():
        if X.shape[0] != other.shape[0]:
            raise ValueError(f"{what} has {other.shape[0]} rows, but X has {X.shape[0]}")
        return other.rechunk({0: X.chunks[0]})
    if X.npartitions != other.npartitions:
        raise ValueError(f"{what} must be partitioned as X is")
    return other


def _output_axes(model: Model) -> list[Sequence[Any]]:
    classes = model.classes
    return [range(count) if classes is None else classes.tolist() for count in model._output_shape]


def _own_address() -> str:
    try:
        return str(distributed.get_worker().address)
    except ValueError:  # The collection is being computed without the cluster.
        return ""


@functools.lru_cache(_KEPT_PER_WORKER)
def _prepare(pickled: bytes, local_rank: int) -> Model | TreeExplainer:
    recipe: _Recipe = pickle.loads(pickled)
    job = "predict" if recipe.explainer is None else "explain"
    backend = _cluster.own_backend(recipe.backend, local_rank, job)
    model = load(recipe.model, backend=backend, threads=recipe.threads)
    return model if recipe.explainer is None else TreeExplainer(model, **recipe.explainer)
