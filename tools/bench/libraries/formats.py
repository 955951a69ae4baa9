"""Some peers read a model only as its own library writes it, and not as libgb exports it."""

from pathlib import Path

from .adapter import Trees


def as_xgboost_writes(trees: Trees) -> Path:
    import xgboost

    path = trees.folder / "rewritten.json"
    xgboost.Booster(model_file=trees.xgboost).save_model(path)
    return path


def as_lightgbm_writes(trees: Trees) -> Path:
    import lightgbm

    path = trees.folder / "rewritten.txt"
    lightgbm.Booster(model_file=trees.lightgbm).save_model(path)
    return path
