"""One adapter for each library. To add a peer, write a module here and name it in LIBRARIES."""

import importlib
from typing import NamedTuple

from .adapter import Adapter, Settings


class Library(NamedTuple):
    adapter: str  # Imported only in the process that measures it.
    jobs: str
    devices: str = "cpu gpu"
    approximate: bool = False  # It counts only where its loss is as good as libgb's.
    slow_to_load: bool = False  # It compiles the trees, or must train its own.


EVERY_JOB = "fit predict shap interactions"

PEERS = {
    "xgboost": Library("xgboost.XGBoost", EVERY_JOB),
    "lightgbm": Library("lightgbm.LightGBM", "fit predict shap"),
    "lightgbm-quantized": Library("lightgbm.QuantizedLightGBM", "fit", approximate=True),
    "catboost": Library("catboost.CatBoost", "fit predict shap", slow_to_load=True),
    "hessboost": Library("hessboost.Hessboost", EVERY_JOB),
    "hessboost-quantized": Library("hessboost.QuantizedHessboost", "fit", "cpu", approximate=True),
    "falcata": Library("falcata.Falcata", "fit", "gpu"),
    "falcata-stochastic": Library("falcata.StochasticFalcata", "fit", "gpu", approximate=True),
    "bonsai": Library("bonsai.Bonsai", "fit predict shap", slow_to_load=True),
    "lleaves": Library("lleaves.Lleaves", "predict", "cpu", slow_to_load=True),
    "tl2cgen": Library("tl2cgen.Tl2cgen", "predict", "cpu", slow_to_load=True),
    "onedal": Library("onedal.OneDal", "predict shap interactions", "cpu"),
    "nvforest": Library("nvforest.NvForest", "predict", "gpu"),
    "shap": Library("shap.Shap", "shap interactions", "cpu"),
    "woodelf": Library("woodelf.Woodelf", "shap", "cpu", slow_to_load=True),
}

OURS = {
    "libgb": Library("libgb.Libgb", EVERY_JOB),
    "libgb-avx2": Library("libgb.CappedLibgb", EVERY_JOB, "cpu"),
    "libgb-auto": Library("libgb.AutomaticLibgb", EVERY_JOB),
    "libgb-cpu": Library("libgb.HostLibgb", EVERY_JOB),
    "copy": Library("copy.Copy", "predict", "gpu"),
}

LIBRARIES = OURS | PEERS


def create(name: str, settings: Settings) -> Adapter:
    module, _, class_name = LIBRARIES[name].adapter.partition(".")
    adapter: Adapter = getattr(importlib.import_module(f"{__name__}.{module}"), class_name)(
        settings
    )
    return adapter
