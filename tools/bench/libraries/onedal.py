from typing import Any

import daal4py
import treelite

from .adapter import Adapter, Scorer, Trees, UnsupportedError


class OneDal(Adapter):
    package = "scikit-learn-intelex"

    def load(self, trees: Trees) -> Any:
        daal4py.daalinit(self.settings.threads)
        return daal4py.mb.convert_model(treelite.frontend.load_xgboost_model(trees.xgboost))

    def predictor(self, model: Any) -> Scorer:
        if self.settings.classes == 2:
            return lambda x: model.predict_proba(x)[:, 1]
        scorer: Scorer = model.predict_proba if self.settings.classes else model.predict
        return scorer

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        return self._explainer(model, "pred_contribs")

    def interaction_explainer(self, model: Any) -> Scorer:
        return self._explainer(model, "pred_interactions")

    def _explainer(self, model: Any, kind: str) -> Scorer:
        if not model.supports_shap_:
            raise UnsupportedError("explanations of several classes")
        return lambda x: model.predict(x, **{kind: True})
