import json
from typing import Any

import xgboost

from .adapter import Adapter, Scorer, Table, Trees, logistic, on_device


class XGBoost(Adapter):
    lacks = ("min_data_in_leaf",)
    takes_device_arrays = True
    copies_table_to_device = True

    @property
    def version(self) -> str:
        return str(xgboost.__version__)

    def bin(self, table: Table, reference: Any = None) -> Any:
        settings = self.settings
        return xgboost.QuantileDMatrix(
            on_device(table.x, settings),
            table.y,
            **table.in_xgboost_terms(),
            ref=reference,
            max_bin=settings.bins,
            nthread=settings.threads,
        )

    def fit(self, data: Any, valid: Any = None) -> Any:
        settings = self.settings
        labels = data.get_label() if settings.own_objective else None
        model = xgboost.train(
            settings.in_xgboost_terms() | {"tree_method": "hist", "device": self._device()},
            data,
            settings.rounds,
            evals=[] if valid is None else [(valid, "valid")],
            obj=None if labels is None else lambda margins, _: logistic(labels, margins),
            verbose_eval=False,
        )
        used = json.loads(model.save_config())["learner"]["generic_param"]["device"]
        if not used.startswith(self._device()):
            raise RuntimeError("XGBoost fell back to the CPU")
        return model

    def load(self, trees: Trees) -> Any:
        place = {"device": self._device(), "nthread": self.settings.threads}
        model = xgboost.Booster(model_file=trees.xgboost)
        model.set_param(place)
        return model

    def predictor(self, model: Any) -> Scorer:
        def predict(x: Any) -> Any:
            placed = on_device(x, self.settings)
            result = model.inplace_predict(placed, validate_features=False)
            return result if placed is x else result.get()

        return predict

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        return lambda x: model.predict(self._rows(x), pred_contribs=True, validate_features=False)

    def interaction_explainer(self, model: Any) -> Scorer:
        return lambda x: model.predict(
            self._rows(x), pred_interactions=True, validate_features=False
        )

    def _rows(self, x: Any) -> Any:
        return xgboost.DMatrix(on_device(x, self.settings), nthread=self.settings.threads)

    def _device(self) -> str:
        return "cuda" if self.settings.gpu else "cpu"
