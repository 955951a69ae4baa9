import json
from typing import Any

import hessboost
import numpy as np

from .adapter import Adapter, Scorer, Table, Trees, UnsupportedError, logistic


class Hessboost(Adapter):
    package = "hessboost"
    lacks = ("min_data_in_leaf",)
    own_objective_has_link = False

    def bin(self, table: Table, reference: Any = None) -> Any:
        """On a GPU it takes no binned matrix, so there its fit includes the binning."""
        array = table.x
        while isinstance(array, np.ndarray):  # It reads in place only what nothing can write.
            array.flags.writeable = False
            array = array.base
        sparse = "sparse" in table.traits()
        rows = hessboost.DMatrix(table.x, table.y, **table.in_xgboost_terms(), copy=sparse)
        if reference is not None or self.settings.gpu:
            return rows
        return hessboost.BinnedMatrix(rows, self.settings.bins)

    def fit(self, data: Any, valid: Any = None) -> Any:
        parameters = self.parameters()
        labels = data.get_label() if self.settings.own_objective else None
        return hessboost.train(
            parameters,
            data,
            self.settings.rounds,
            evals=[] if valid is None else [(valid, "valid")],
            obj=None if labels is None else lambda margins, _: logistic(labels, margins),
            verbose_eval=False,
        )

    def load(self, trees: Trees) -> Any:
        return hessboost.Booster(trees.xgboost)

    def predictor(self, model: Any) -> Scorer:
        placed = model.to_gpu("cuda") if self.settings.gpu else model
        return lambda x: placed.predict(x, validate_features=False)

    def row_predictor(self, model: Any) -> Scorer:
        return lambda x: model.predict_row(x[0])

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        return self._on_cpu(lambda x: model.predict(x, pred_contribs=True))

    def interaction_explainer(self, model: Any) -> Scorer:
        return self._on_cpu(lambda x: model.predict(x, pred_interactions=True))

    def parameters(self) -> dict[str, Any]:
        given = self.settings.in_xgboost_terms()
        if self.settings.own_objective:
            del given["objective"]
        if "interaction_constraints" in given:
            given["interaction_constraints"] = json.loads(given["interaction_constraints"])
        return given | {"tree_method": "hist", "device": "cuda" if self.settings.gpu else "cpu"}

    def _on_cpu(self, scorer: Scorer) -> Scorer:
        if self.settings.gpu:
            raise UnsupportedError("explanations on a GPU")
        return scorer


class QuantizedHessboost(Hessboost):
    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"use_quantized_grad": True}
