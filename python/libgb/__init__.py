"""Gradient-boosted trees that train, predict and explain on any hardware.

>>> import libgb as gb
>>> model = gb.train(X, y, rounds=100, max_depth=8)
>>> model.predict(X)
>>> gb.TreeExplainer(model).shap_values(X)
"""

from typing import TYPE_CHECKING

from . import _core
from ._backends import Backend, Device, backends, last_backend
from ._dataset import Dataset
from ._explainer import GPUTreeExplainer, Reasons, TreeExplainer
from ._hooks import Metric, Round
from ._messengers import thread_workers
from ._model import Model, load
from ._parameters import Parameter, parameters
from ._training import CrossValidation, cv, train
from ._workers import Workers

if TYPE_CHECKING:
    from ._estimators import GBClassifier as GBClassifier
    from ._estimators import GBRanker as GBRanker
    from ._estimators import GBRegressor as GBRegressor
else:

    def __getattr__(name):
        """Import the estimators, and with them scikit-learn, only when one is wanted."""
        if name not in ("GBClassifier", "GBRanker", "GBRegressor"):
            raise AttributeError(f"module 'libgb' has no attribute {name!r}")
        try:
            from . import _estimators
        except ModuleNotFoundError as error:
            raise ImportError(f"libgb.{name} needs scikit-learn 1.6 or later") from error
        return getattr(_estimators, name)


__version__: str = _core.version

__all__ = [
    "Backend",
    "CrossValidation",
    "Dataset",
    "Device",
    "GPUTreeExplainer",
    "Metric",
    "Model",
    "Parameter",
    "Reasons",
    "Round",
    "TreeExplainer",
    "Workers",
    "__version__",
    "backends",
    "cv",
    "last_backend",
    "load",
    "parameters",
    "thread_workers",
    "train",
]

# A pickle names a class by its module, and only this one is sure to be in a later release.
for _class in (CrossValidation, GPUTreeExplainer, Metric, Model, Reasons, Round, TreeExplainer):
    _class.__module__ = __name__
