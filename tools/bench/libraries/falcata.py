import os
from typing import Any

from .adapter import Scorer
from .lightgbm import LightGBM


class Falcata(LightGBM):
    """Its prediction on a GPU is NVIDIA's, which is measured as nvForest."""

    package = "falcata"
    quantization = "fixedpoint"

    def predictor(self, model: Any) -> Scorer:
        os.environ["FALCATA_FIL"] = "0"  # Held-out loss comes from its exact predictor.
        return super().predictor(model)

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"quant_mode": self.quantization, "cuda_precision": "fp32"}


class StochasticFalcata(Falcata):
    quantization = "stochastic"
