from pathlib import Path
from typing import Any

import tl2cgen
import treelite

from .adapter import Adapter, Scorer, Trees

ANNOTATED_ROWS = 10_000


class Tl2cgen(Adapter):
    package = "tl2cgen"

    def load(self, trees: Trees) -> Any:
        return tl2cgen.Predictor(self.for_c(trees)[1], nthread=self.settings.threads)

    def predictor(self, model: Any) -> Scorer:
        return lambda x: model.predict(tl2cgen.DMatrix(x))

    def for_c(self, trees: Trees) -> tuple[str, Path]:
        library, branches = trees.folder / "tl2cgen.so", trees.folder / "branches.json"
        if not library.exists():
            model = treelite.frontend.load_xgboost_model(trees.xgboost)
            sample = tl2cgen.DMatrix(trees.table.x[:ANNOTATED_ROWS])
            tl2cgen.annotate_branch(model, sample, branches)
            parameters = {"quantize": 1, "annotate_in": str(branches), "parallel_comp": 16}
            tl2cgen.export_lib(model, "gcc", library, parameters, options=["-march=native"])
        return "tl2cgen", library
