import subprocess
from pathlib import Path
from typing import Any

import lleaves

from .adapter import Adapter, Scorer, Trees

LEAST_ROWS_FOR_THREADS = 1_000  # It starts them afresh in each call.


class Lleaves(Adapter):
    package = "lleaves"

    def load(self, trees: Trees) -> Any:
        model = lleaves.Model(str(trees.lightgbm))
        model.compile(cache=trees.folder / "lleaves.o", use_fp64=False)
        return model

    def predictor(self, model: Any) -> Scorer:
        threads = self.settings.threads
        return lambda x: model.predict(x, threads if len(x) >= LEAST_ROWS_FOR_THREADS else 1)

    def for_c(self, trees: Trees) -> tuple[str, Path]:
        self.load(trees)
        command = ["cc", "-shared", "lleaves.o", "-lm", "-o", "lleaves.so"]
        subprocess.run(command, cwd=trees.folder, check=True)
        return "lleaves", trees.folder / "lleaves.so"
