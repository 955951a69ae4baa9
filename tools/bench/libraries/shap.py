from typing import Any

import shap

from .adapter import Adapter, Scorer, Trees


class Shap(Adapter):
    package = "shap"

    def load(self, trees: Trees) -> Any:
        import xgboost

        return xgboost.Booster(model_file=trees.xgboost)

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        explainer = _own_kernel(model, background)
        return lambda x: explainer.shap_values(x, check_additivity=False)

    def interaction_explainer(self, model: Any) -> Scorer:
        scorer: Scorer = _own_kernel(model, None).shap_interaction_values
        return scorer


def _own_kernel(model: Any, background: Any) -> Any:
    """Left alone, shap hands a booster's trees back to it, and that is measured already."""
    explainer = shap.TreeExplainer(model, background)
    explainer.model.model_type = "internal"
    return explainer
