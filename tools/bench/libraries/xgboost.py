import json
from typing import Any

import numpy as np
import xgboost

from .adapter import Adapter, Scorer


class XGBoost(Adapter):
    version = xgboost.__version__
    takes_device_arrays = True

    def bin(self, x: Any, y: Any) -> Any:
        settings = self.settings
        return xgboost.QuantileDMatrix(
            self._placed(x), y, max_bin=settings.bins, nthread=settings.threads
        )

    def fit(self, data: Any) -> Any:
        device = "cuda" if self.settings.gpu else "cpu"
        parameters = self.settings.in_xgboost_terms() | {"tree_method": "hist", "device": device}
        model = xgboost.train(parameters, data, self.settings.rounds)
        used = json.loads(model.save_config())["learner"]["generic_param"]["device"]
        if not used.startswith(device):
            raise RuntimeError("XGBoost fell back to the CPU")
        return model

    def predictor(self, model: Any) -> Scorer:
        def predict(x: Any) -> Any:
            placed = self._placed(x)
            result = model.inplace_predict(placed, validate_features=False)
            return result if placed is x else result.get()

        return predict

    def explainer(self, model: Any) -> Scorer:
        def explain(x: Any) -> Any:
            rows = xgboost.DMatrix(self._placed(x), nthread=self.settings.threads)
            return model.predict(rows, pred_contribs=True, validate_features=False)

        return explain

    def _placed(self, x: Any) -> Any:
        """Copy host rows to the GPU, since XGBoost would otherwise prepare them on the CPU."""
        if not (self.settings.gpu and isinstance(x, np.ndarray)):
            return x
        import cupy

        return cupy.asarray(x)
