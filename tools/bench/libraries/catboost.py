from typing import Any

import catboost

from .adapter import Adapter, Scorer, Table, UnsupportedError, look_up, translated

OBJECTIVES = {
    "reg:squarederror": "RMSE",
    "binary:logistic": "Logloss",
    "multi:softprob": "MultiClass",
    "reg:pseudohubererror": "Huber:delta=1",
    "reg:absoluteerror": "MAE",
    "reg:quantileerror": "Quantile:alpha={quantile_alpha}",
    "count:poisson": "Poisson",
    "reg:tweedie": "Tweedie:variance_power=1.5",
}
NAMES = {
    "max_depth": "depth",
    "max_leaves": "max_leaves",
    "learning_rate": "learning_rate",
    "reg_lambda": "l2_leaf_reg",
    "min_data_in_leaf": "min_data_in_leaf",
    "subsample": "subsample",
    "colsample_bylevel": "rsm",
    "nthread": "thread_count",
}
MOST_DEPTH = 16
MOST_BORDERS = 65_535


class CatBoost(Adapter):
    """Its categories are target statistics, and its ranking losses are others than the rest's."""

    package = "catboost"
    lacks = ("groups", "upper_bound", "categorical", "targets", "own objective")
    imports_trees = False

    def bin(self, table: Table, reference: Any = None) -> Any:
        settings = self.settings
        task_type = self.parameters()["task_type"]
        pool = catboost.Pool(
            table.x,
            table.y,
            weight=table.weight,
            baseline=table.offset,
            thread_count=settings.threads,
        )
        if reference is None:
            pool.quantize(border_count=min(settings.bins - 2, MOST_BORDERS), task_type=task_type)
        return pool

    def fit(self, data: Any, valid: Any = None) -> Any:
        return catboost.CatBoost(self.parameters()).fit(data, eval_set=valid, use_best_model=False)

    def predictor(self, model: Any) -> Scorer:
        settings, objective = self.settings, self.parameters()["loss_function"]
        chances = objective in ("Logloss", "MultiClass")
        counts = objective.startswith(("Poisson", "Tweedie"))
        kind = "Probability" if chances else "Exponent" if counts else "RawFormulaVal"

        def predict(x: Any) -> Any:
            result = model.predict(x, prediction_type=kind, thread_count=settings.threads)
            return result[:, 1] if objective == "Logloss" else result

        return predict

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        threads = self.settings.threads
        return lambda x: model.get_feature_importance(
            catboost.Pool(x, thread_count=threads), type="ShapValues", thread_count=threads
        )

    def parameters(self) -> dict[str, Any]:
        given = self.settings.in_xgboost_terms()
        if self.settings.gpu and "colsample_bylevel" in given:
            raise UnsupportedError("colsample_bylevel on a GPU")
        sampling = "MVS" if given.pop("sampling_method", None) else "Bernoulli"
        own = {
            "loss_function": look_up(OBJECTIVES, given["objective"]).format(**given),
            "iterations": self.settings.rounds,
            "grow_policy": "Lossguide" if given.pop("grow_policy", None) else "Depthwise",
            "leaf_estimation_iterations": 1,
            "bootstrap_type": sampling if "subsample" in given else "No",
            "random_strength": 0,
            "task_type": "GPU" if self.settings.gpu else "CPU",
            "gpu_ram_part": 0.25,  # It takes this at once, and the others' processes need room.
            "logging_level": "Silent",
            "allow_writing_files": False,
        }
        for name in ("objective", "num_class", "quantile_alpha", "max_bin", "min_child_weight"):
            given.pop(name, None)
        given["max_depth"] = given["max_depth"] or MOST_DEPTH
        return own | translated(given, NAMES)
