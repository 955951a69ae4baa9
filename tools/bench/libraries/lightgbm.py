import importlib
import json
from functools import cached_property
from typing import Any

import numpy as np

from .adapter import Adapter, Scorer, Table, Trees, logistic, look_up, translated

OBJECTIVES = {
    "reg:squarederror": "regression",
    "binary:logistic": "binary",
    "multi:softprob": "multiclass",
    "reg:pseudohubererror": "huber",
    "reg:absoluteerror": "l1",
    "reg:quantileerror": "quantile",
    "reg:gamma": "gamma",
    "count:poisson": "poisson",
    "reg:tweedie": "tweedie",
    "rank:ndcg": "lambdarank",
}
SHARED = (
    "objective num_class max_depth learning_rate max_bin min_data_in_leaf monotone_constraints "
    "interaction_constraints"
)
NAMES = {name: name for name in SHARED.split()} | {
    "reg_lambda": "lambda_l2",
    "min_child_weight": "min_sum_hessian_in_leaf",
    "nthread": "num_threads",
    "max_leaves": "num_leaves",
    "subsample": "bagging_fraction",
    "colsample_bytree": "feature_fraction",
    "colsample_bynode": "feature_fraction_bynode",
    "quantile_alpha": "alpha",
}


class LightGBM(Adapter):
    package = "lightgbm"
    lacks = ("targets",)
    own_objective_has_link = False

    @cached_property
    def module(self) -> Any:
        """Imported by name, since Falcata is a fork that has the same interface."""
        return importlib.import_module(self.package)

    def bin(self, table: Table, reference: Any = None) -> Any:
        return self.module.Dataset(
            table.x,
            table.y,
            reference=reference,
            weight=table.weight,
            group=None if table.groups is None else np.bincount(table.groups),
            init_score=table.offset,
            categorical_feature=list(table.categorical) or "auto",
            params=self.parameters(),
        ).construct()

    def fit(self, data: Any, valid: Any = None) -> Any:
        parameters = self.parameters()
        if self.settings.own_objective:
            parameters["objective"] = lambda margins, _: logistic(data.get_label(), margins)
        return self.module.train(
            parameters,
            data,
            self.settings.rounds,
            valid_sets=None if valid is None else [valid],
            keep_training_booster=True,  # Or it writes the model as text and reads it again.
        )

    def load(self, trees: Trees) -> Any:
        return self.module.Booster(model_file=trees.lightgbm)

    def predictor(self, model: Any) -> Scorer:
        return lambda x: model.predict(x, num_threads=self.settings.threads)

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        return lambda x: model.predict(x, pred_contrib=True, num_threads=self.settings.threads)

    def parameters(self) -> dict[str, Any]:
        given = self.settings.in_xgboost_terms()
        given.pop("grow_policy", None)  # Always leaf-wise.
        own = {
            "num_leaves": 2 ** given["max_depth"],
            "min_data_in_leaf": 1,
            "device_type": "cuda" if self.settings.gpu else "cpu",
            "verbosity": -1,
        }
        if given.pop("sampling_method", None):
            own |= {"data_sample_strategy": "goss", "top_rate": given.pop("subsample") - 0.1}
        if "subsample" in given:
            own["bagging_freq"] = 1
        if "interaction_constraints" in given:
            given["interaction_constraints"] = json.loads(given["interaction_constraints"])
        given["objective"] = look_up(OBJECTIVES, given["objective"])
        given["max_depth"] = given["max_depth"] or -1
        given["max_bin"] -= 1
        return own | translated(given, NAMES)


class QuantizedLightGBM(LightGBM):
    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"use_quantized_grad": True}
