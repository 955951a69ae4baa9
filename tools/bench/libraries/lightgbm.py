from typing import Any

import lightgbm

from .adapter import Adapter, Scorer


class LightGBM(Adapter):
    version = lightgbm.__version__
    quantized = False

    def bin(self, x: Any, y: Any) -> Any:
        return lightgbm.Dataset(x, y, params=self.parameters()).construct()

    def fit(self, data: Any) -> Any:
        return lightgbm.train(self.parameters(), data, self.settings.rounds)

    def predictor(self, model: Any) -> Scorer:
        return lambda x: model.predict(x, num_threads=self.settings.threads)

    def explainer(self, model: Any) -> Scorer:
        return lambda x: model.predict(x, pred_contrib=True, num_threads=self.settings.threads)

    def parameters(self) -> dict[str, Any]:
        settings = self.settings
        return {
            "objective": settings.objective("regression", "binary", "multiclass"),
            "num_class": settings.classes if settings.classes > 2 else 1,
            "max_depth": settings.depth,
            "num_leaves": 2**settings.depth,
            "learning_rate": settings.learning_rate,
            "max_bin": settings.bins - 1,
            "lambda_l2": settings.l2,
            "min_sum_hessian_in_leaf": settings.min_child_weight,
            "min_data_in_leaf": 1,
            "use_quantized_grad": self.quantized,
            "device_type": "cuda" if settings.gpu else "cpu",
            "num_threads": settings.threads,
            "verbosity": -1,
        }


class QuantizedLightGBM(LightGBM):
    jobs = ("fit",)
    quantized = True
