from typing import Any

import pandas as pd
import woodelf

from .adapter import Adapter, Scorer, Trees


class Woodelf(Adapter):
    package = "woodelf-explainer"
    needs_whole_batch = True
    is_slow_to_call = True

    def load(self, trees: Trees) -> Any:
        import xgboost

        return xgboost.Booster(model_file=trees.xgboost)

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        explainer = woodelf.WoodelfExplainer(
            model, None if background is None else _frame(background)
        )
        return lambda x: explainer.shap_values(_frame(x), verbose=False)


def _frame(x: Any) -> Any:
    return pd.DataFrame(x, columns=[f"f{i}" for i in range(x.shape[1])])
