import os
from pathlib import Path
from typing import Any

import libgb

from .adapter import Adapter, Scorer, Settings, Table, Trees, logistic


class Libgb(Adapter):
    takes_device_arrays = True
    needs_whole_batch = True  # So that no figure of ours is scaled up.

    @property
    def version(self) -> str:
        return libgb.__version__

    @property
    def backend(self) -> str:
        return "gpu" if self.settings.gpu else "cpu"

    def parameters(self) -> dict[str, Any]:
        return self.settings.in_xgboost_terms() | {"backend": self.backend}

    def bin(self, table: Table, reference: Any = None) -> Any:
        if reference is not None:
            return libgb.Dataset(table.x, table.y, reference=reference)
        return libgb.Dataset(
            table.x,
            table.y,
            weight=table.weight,
            qid=table.groups,
            base_margin=table.offset,
            upper_bound=table.upper_bound,
            categorical=table.categorical or None,
            **self.parameters(),
        )

    def fit(self, data: Any, valid: Any = None) -> Any:
        own = logistic if self.settings.own_objective else None
        return libgb.train(data, rounds=self.settings.rounds, valid=valid, custom_objective=own)

    def load(self, trees: Trees) -> Any:
        return libgb.load(trees.libgb, backend=self.backend, threads=self.settings.threads)

    def predictor(self, model: libgb.Model) -> Scorer:
        return model.predict

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        return self._explainer(model, background).shap_values

    def interaction_explainer(self, model: Any) -> Scorer:
        return self._explainer(model, None).shap_interaction_values

    def for_c(self, trees: Trees) -> tuple[str, Path]:
        return "libgb", trees.libgb

    def _explainer(self, model: Any, background: Any) -> libgb.TreeExplainer:
        threads = self.settings.threads
        return libgb.TreeExplainer(model, background, backend=self.backend, threads=threads)


class CappedLibgb(Libgb):
    def __init__(self, settings: Settings) -> None:
        os.environ["GB_CPU_ISA"] = "avx2"  # Read when the backend is first used.
        super().__init__(settings)


class AutomaticLibgb(Libgb):
    backend = "auto"


class HostLibgb(Libgb):
    backend = "cpu"
