from typing import Any

import catboost

from .adapter import Adapter, Scorer


class CatBoost(Adapter):
    version = catboost.__version__

    def bin(self, x: Any, y: Any) -> Any:
        pool = catboost.Pool(x, y, thread_count=self.settings.threads)
        pool.quantize(border_count=self.settings.bins - 2, task_type=self._task_type())
        return pool

    def fit(self, data: Any) -> Any:
        settings = self.settings
        parameters = {
            "loss_function": settings.objective("RMSE", "Logloss", "MultiClass"),
            "iterations": settings.rounds,
            "grow_policy": "Depthwise",
            "depth": settings.depth,
            "learning_rate": settings.learning_rate,
            "l2_leaf_reg": settings.l2,
            "leaf_estimation_iterations": 1,
            "bootstrap_type": "No",
            "random_strength": 0,
            "task_type": self._task_type(),
            "thread_count": settings.threads,
            "logging_level": "Silent",
            "allow_writing_files": False,
        }
        return catboost.CatBoost(parameters).fit(data)

    def predictor(self, model: Any) -> Scorer:
        kind = self.settings.objective("RawFormulaVal", "Probability", "Probability")

        def predict(x: Any) -> Any:
            result = model.predict(x, prediction_type=kind, thread_count=self.settings.threads)
            return result[:, 1] if self.settings.classes == 2 else result

        return predict

    def explainer(self, model: Any) -> Scorer:
        threads = self.settings.threads
        return lambda x: model.get_feature_importance(
            catboost.Pool(x, thread_count=threads), type="ShapValues", thread_count=threads
        )

    def _task_type(self) -> str:
        return "GPU" if self.settings.gpu else "CPU"
