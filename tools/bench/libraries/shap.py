from typing import Any

import shap
from sklearn import ensemble

from .adapter import Adapter, Scorer


class Shap(Adapter):
    """shap's own kernel, on scikit-learn's trees: it hands other boosters' back to them."""

    version = shap.__version__
    jobs = ("shap",)
    has_gpu = False

    def bin(self, x: Any, y: Any) -> Any:
        return x, y

    def fit(self, data: Any) -> Any:
        settings = self.settings
        kind = "Classifier" if settings.classes else "Regressor"
        return getattr(ensemble, f"HistGradientBoosting{kind}")(
            max_iter=settings.rounds,
            max_depth=settings.depth,
            max_leaf_nodes=None,
            learning_rate=settings.learning_rate,
            max_bins=settings.bins - 1,
            l2_regularization=settings.l2,
            min_samples_leaf=1,
            early_stopping=False,
        ).fit(*data)

    def predictor(self, model: Any) -> Scorer:
        raise NotImplementedError("shap only explains")

    def explainer(self, model: Any) -> Scorer:
        explainer = shap.TreeExplainer(model)
        return lambda x: explainer.shap_values(x, check_additivity=False)
