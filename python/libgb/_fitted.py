"""Other libraries' fitted objects. They are told by their classes' names, so none is imported."""

import math
import os
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _labels, _sklearn_trees
from ._numbers import Floats


def convert(fitted: Any) -> "_core.ModelHandle":
    """Make a model that predicts as `fitted` does, or raise the reason why there is none."""
    ancestry = {(each.__module__.partition(".")[0], each.__name__) for each in type(fitted).__mro__}
    for kind, converter in _CONVERTERS.items():
        if kind in ancestry:
            return converter(fitted)
    raise TypeError(
        f"cannot make a model of {type(fitted).__name__}: pass a path, a model of libgb, XGBoost, "
        "LightGBM or CatBoost, or one of scikit-learn's trees, forests or gradient boosting; "
        "from a pipeline or a search, pass the estimator inside"
    )


def _from_xgboost(booster: Any) -> "_core.ModelHandle":
    return _core.from_bytes(booster.save_raw("ubj"))


def _from_lightgbm(booster: Any) -> "_core.ModelHandle":
    """LightGBM writes only the rounds up to its best."""
    return _core.from_bytes(booster.model_to_string().encode())


def _from_catboost(fitted: Any) -> "_core.ModelHandle":
    if not fitted.is_fitted():
        raise ValueError(f"this {type(fitted).__name__} is not fitted yet")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model.json")
        fitted.save_model(path, format="json")
        with open(path, "rb") as file:
            return _with_classes(_core.from_bytes(file.read()), fitted)


def _from_xgboost_estimator(estimator: Any) -> "_core.ModelHandle":
    model = _from_xgboost(estimator.get_booster())
    if estimator.missing is None or math.isnan(estimator.missing):
        return model
    return _amend(model, estimator.missing, _labels.Labels(_class_labels(model)))


def _from_lightgbm_estimator(estimator: Any) -> "_core.ModelHandle":
    return _with_classes(_from_lightgbm(estimator.booster_), estimator)


def _class_labels(model: "_core.ModelHandle") -> Floats:
    return np.frombuffer(_core.describe_model(model)["class_labels"] or b"")


def _with_classes(model: "_core.ModelHandle", estimator: Any) -> "_core.ModelHandle":
    """Give a classifier the estimator's classes, in their own type, if they are in rising order."""
    classes = np.asarray(getattr(estimator, "classes_", ()))
    if not 0 < len(classes) == len(_class_labels(model)):
        return model
    labels = _labels.encode(classes)
    return _amend(model, math.nan, labels) if np.all(np.diff(labels.values) > 0) else model


def _amend(
    model: "_core.ModelHandle", missing: float, classes: _labels.Labels
) -> "_core.ModelHandle":
    """Add what an estimator knows and its booster does not."""
    kept = tuple(
        text for pair in _core.describe_model(model)["names"]["attributes"] for text in pair
    )
    names = ((), classes.class_names, kept + classes.attribute(), ())
    return _core.amend(model, missing, names, classes.values.astype(np.float64).tobytes())


_CONVERTERS: dict[tuple[str, str], Callable[[Any], "_core.ModelHandle"]] = {
    ("xgboost", "Booster"): _from_xgboost,
    ("xgboost", "XGBModel"): _from_xgboost_estimator,
    ("lightgbm", "Booster"): _from_lightgbm,
    ("lightgbm", "LGBMModel"): _from_lightgbm_estimator,
    ("catboost", "CatBoost"): _from_catboost,
    ("sklearn", "BaseDecisionTree"): _sklearn_trees.from_forest,
    ("sklearn", "ForestClassifier"): _sklearn_trees.from_forest,
    ("sklearn", "ForestRegressor"): _sklearn_trees.from_forest,
    ("sklearn", "BaseGradientBoosting"): _sklearn_trees.from_boosting,
    ("sklearn", "BaseHistGradientBoosting"): _sklearn_trees.from_histogram_boosting,
}
