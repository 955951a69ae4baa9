"""Exact SHAP values, in the shapes that the shap package gives them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._model import Model, Rounds
from ._numbers import FLOAT32


class TreeExplainer:
    """Explains a model's margins with exact path-dependent SHAP values.

    `rounds` is as in `Model.predict`. `backend` and `threads` default to the model's.

    `expected_value` is the margin of a row of which nothing is known: a float, or one for each
    class if there are more than two. A row's values and this add up to its margin.
    """

    _default_backend: str | None = None

    def __init__(
        self,
        model: Model,
        *,
        rounds: Rounds = None,
        backend: str | None = None,
        threads: int | None = None,
    ) -> None:
        if not isinstance(model, Model):
            raise TypeError(f"model must be a libgb.Model, not {type(model).__name__}")
        self.model = model
        self._rounds = rounds
        self._options = model._options(backend or self._default_backend, threads, rounds, True)
        self._row_shape = (model.feature_count, *model._output_shape)
        base = np.empty(model._output_shape)
        _core.base_values(model._handle, self._options, base.ravel())
        self.expected_value: Any = base if base.ndim else float(base)

    def shap_values(self, X: Any) -> Any:
        """Give float32 values as (rows, features), or (rows, features, classes) past two classes.

        The features are in the model's order. A vector is one row, and its result lacks the first
        axis. The result lives where `X` does.
        """
        return self.model._run(_core.explain, self._options, X, self._row_shape, FLOAT32)

    def __reduce__(self) -> tuple[Callable[[Model], "TreeExplainer"], tuple[Model]]:
        """Leave out the backend and threads, as a model's pickle does."""
        return functools.partial(type(self), rounds=self._rounds), (self.model,)


class GPUTreeExplainer(TreeExplainer):
    """A `TreeExplainer` that runs on a GPU of any vendor, or fails with the reason."""

    _default_backend = "gpu"
