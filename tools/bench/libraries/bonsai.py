import json
from typing import Any

import bonsai
import numpy as np

from .adapter import Adapter, Scorer, Table, look_up, translated

OBJECTIVES = {
    "reg:squarederror": "mse",
    "binary:logistic": "logloss",
    "multi:softprob": "softmax",
    "reg:pseudohubererror": "huber",
    "reg:absoluteerror": "mae",
    "reg:quantileerror": "quantile",
    "count:poisson": "poisson",
}
NAMES = {
    "objective": "dispatch.objective_name",
    "num_class": "objective.n_classes",
    "quantile_alpha": "objective.quantile_alpha",
    "max_depth": "tree.max_depth",
    "max_leaves": "tree.max_leaves",
    "reg_lambda": "tree.lambda_l2",
    "min_child_weight": "tree.min_child_hess",
    "min_data_in_leaf": "tree.min_data_in_leaf",
    "colsample_bytree": "tree.feature_fraction",
    "monotone_constraints": "tree.monotone_constraints",
    "interaction_constraints": "tree.interaction_constraints",
    "subsample": "sampler.subsample",
    "learning_rate": "booster.learning_rate",
    "nthread": "parallel.n_threads",
}
UNLIMITED_DEPTH = 255


class Bonsai(Adapter):
    package = "bonsai-gbt"
    lacks = ("offset", "groups", "upper_bound", "categorical", "sparse", "targets", "own objective")
    imports_trees = False
    takes_device_arrays = True

    def bin(self, table: Table, reference: Any = None) -> Any:
        settings = self.settings
        self.parameters()  # Refuses what it lacks before any work.
        data = bonsai.Dataset(
            table.x,
            table.y,
            table.weight,
            max_bin=settings.bins - 1 if reference is None else None,
            device="cuda" if settings.gpu else "cpu",
            n_threads=settings.threads,
            reference=reference,
        )
        if reference is None:
            self._cuts = data
        return data

    def fit(self, data: Any, valid: Any = None) -> Any:
        return bonsai.train(self.parameters(), data, eval_set=valid)

    def predictor(self, model: Any) -> Scorer:
        predict = model.predict_proba if self.settings.classes > 2 else model.predict
        return lambda x: predict(self._rows(x))

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        return lambda x: model.pred_contribs(self._rows(x))

    def parameters(self) -> dict[str, Any]:
        given = self.settings.in_xgboost_terms()
        del given["max_bin"]
        grower = "leafwise" if given.pop("grow_policy", None) else "depthwise"
        own = {
            "dispatch.grower_name": f"cuda_{grower}" if self.settings.gpu else grower,
            "booster.n_iters": self.settings.rounds,
            "tree.min_data_in_leaf": 1,
            "tree.max_leaves": 2 ** given["max_depth"],
        }
        if given.pop("sampling_method", None):
            own |= {
                "dispatch.sampler_name": "goss",
                "sampler.top_rate": given.pop("subsample") - 0.1,
            }
        if "subsample" in given:
            own["dispatch.sampler_name"] = "bernoulli"
        if "interaction_constraints" in given:
            groups = json.loads(given["interaction_constraints"])
            given["interaction_constraints"] = ["+".join(map(str, group)) for group in groups]
        given["objective"] = look_up(OBJECTIVES, given["objective"])
        given["max_depth"] = given["max_depth"] or UNLIMITED_DEPTH
        return own | translated(given, NAMES)

    def _rows(self, x: Any) -> Any:
        """It scores on a GPU only the rows that it has binned there."""
        if not self.settings.gpu:
            return x
        labels = np.zeros(len(x), np.float32)
        return bonsai.Dataset(x, labels, reference=self._cuts, n_threads=self.settings.threads)
