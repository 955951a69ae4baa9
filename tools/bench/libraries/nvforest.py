from typing import Any

import cupy
import nvforest

from .adapter import Adapter, Scorer, Trees

TUNING_ROWS = 100_000


class NvForest(Adapter):
    package = "nvforest-cu13"
    takes_device_arrays = True

    def load(self, trees: Trees) -> Any:
        """Let it choose its layout and its chunk size on the table."""
        model = nvforest.load_model(trees.xgboost, device="gpu", precision="single")
        method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
        tuned = model.optimize(data=trees.table.x[:TUNING_ROWS], predict_method=method)
        return getattr(tuned, method)

    def predictor(self, model: Any) -> Scorer:
        return lambda x: model(x) if isinstance(x, cupy.ndarray) else model(x).get()
