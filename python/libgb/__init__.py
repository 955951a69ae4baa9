"""Gradient-boosted trees that train, predict and explain on any hardware.

>>> import libgb as gb
>>> model = gb.train(X, y, rounds=100, max_depth=8)
>>> model.predict(X)
>>> gb.TreeExplainer(model).shap_values(X)
"""

from . import _core
from ._backends import Backend, Device, backends, last_backend
from ._explainer import GPUTreeExplainer, TreeExplainer
from ._model import Model, load
from ._parameters import Parameter, parameters
from ._training import Dataset, train

__version__: str = _core.version

__all__ = [
    "Backend",
    "Dataset",
    "Device",
    "GPUTreeExplainer",
    "Model",
    "Parameter",
    "TreeExplainer",
    "__version__",
    "backends",
    "last_backend",
    "load",
    "parameters",
    "train",
]
