"""SHAP values together with what they explain, as shap's plots take them."""

import importlib
import importlib.util
import types
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._model import Model
from ._tables import Table


def make(model: Model, table: Table, values: Any, base: Any, names: Sequence[str] | None) -> Any:
    """`data` has the numbers that the model saw, and `display_data` has categories by name."""
    data, classes = table.to_array(), model.classes
    by_class = classes is not None and np.shape(base) == (*table.shape[:-1], len(classes))
    fields = {
        "values": values,
        "base_values": base[()],
        "data": data,
        "display_data": _with_names(data, model),
        "feature_names": None if names is None else list(names),
        "output_names": list(map(str, classes)) if classes is not None and by_class else None,
    }
    if importlib.util.find_spec("shap") is None:
        return types.SimpleNamespace(**fields)
    return importlib.import_module("shap").Explanation(**fields)


def _with_names(data: NDArray[Any], model: Model) -> NDArray[Any] | None:
    named = {at: own.names for at, own in model._schema.categories.items() if own}
    if not named:
        return None
    shown = data.astype(object)
    for at, names in named.items():
        known = (data[..., at] >= 0) & (data[..., at] < len(names))
        places = np.where(known, data[..., at], len(names)).astype(np.intp)
        shown[..., at] = np.array([*names, "missing"], object)[places]
    return shown
