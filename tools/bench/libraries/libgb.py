from typing import Any

import libgb

from .adapter import Adapter, Scorer


class Libgb(Adapter):
    version = libgb.__version__
    takes_device_arrays = True

    def bin(self, x: Any, y: Any) -> Any:
        backend = "gpu" if self.settings.gpu else "cpu"
        return libgb.Dataset(x, y, backend=backend, **self.settings.in_xgboost_terms())

    def fit(self, data: Any) -> Any:
        return libgb.train(data, rounds=self.settings.rounds)

    def predictor(self, model: libgb.Model) -> Scorer:
        return model.predict

    def explainer(self, model: libgb.Model) -> Scorer:
        return libgb.TreeExplainer(model).shap_values
