"""One adapter for each library. To add a peer, write a module here and name it in ADAPTERS."""

import importlib

from .adapter import Adapter, Settings

# Each is imported only in the process that measures it.
ADAPTERS = {
    "libgb": "libgb.Libgb",
    "xgboost": "xgboost.XGBoost",
    "lightgbm": "lightgbm.LightGBM",
    "lightgbm-quantized": "lightgbm.QuantizedLightGBM",
    "catboost": "catboost.CatBoost",
    "shap": "shap.Shap",
}


def create(name: str, settings: Settings) -> Adapter:
    module, _, class_name = ADAPTERS[name].partition(".")
    adapter: Adapter = getattr(importlib.import_module(f"{__name__}.{module}"), class_name)(
        settings
    )
    return adapter
