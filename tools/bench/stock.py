"""The tables and models that the trials share, each made once."""

import hashlib
import shutil
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import accuracy
import libraries
import workloads
from cases import Case, Host, Size, settings_for
from features import GROUP_ROWS
from libraries.adapter import Table, Trees
from trials import Trial, save

MOST_HELD_OUT_ROWS = 200_000
MOST_HELD_OUT_VALUES = 10_000_000
WARMING_ROWS = 1_000
CHECKED_ROWS = 64
MOST_COLUMNS_FOR_A_TREE = 200  # A model for scoring is trained quickly.


class Stock:
    def __init__(self, scratch: Path, cache: Path, host: Host, allowance: float) -> None:
        self.scratch, self.cache, self.host, self.allowance = scratch, cache, host, allowance
        self._real: dict[str, tuple[Table, int]] = {}
        self._table_key: Any = None
        self._models: dict[str, Path] = {}

    def add_real_table(self, path: Path, label: str) -> None:
        x, y, classes = accuracy.read_table(path, label)
        self._real[path.name] = Table(x, y), classes

    def trial(self, case: Case, size: Size) -> Trial:
        """The trial's table is valid until the next call."""
        classes = self._real[case.table][1] if case.real else workloads.SHAPES[case.table].classes
        settings = settings_for(case, self.host, size, classes)
        trial = Trial(case, size, settings, self.allowance, self.scratch / "table")
        rows = size.rows if case.trains else _scored_rows(size)
        key = case.table, case.trains, rows, size.columns, case.feature.bend
        if key != self._table_key:
            shutil.rmtree(trial.table, ignore_errors=True)
            trial.table.mkdir()
            for part, table in self._parts(case, size).items():
                save(trial.table, part, table)
            self._table_key = key
        return trial if case.trains else replace(trial, model=self._model(trial))

    def _parts(self, case: Case, size: Size) -> dict[str, Table]:
        if case.real:
            whole = self._real[case.table][0]
            return {"kept": whole, "warming": whole[:WARMING_ROWS]}
        if not case.trains:
            return {"kept": _make(case.table, _scored_rows(size), size.seed, size.columns)}
        values = size.columns * workloads.SHAPES[case.table].stored
        most = min(size.rows // 4, MOST_HELD_OUT_ROWS, int(MOST_HELD_OUT_VALUES / values))
        held_out = max(most // GROUP_ROWS, 1) * GROUP_ROWS
        whole = _make(case.table, held_out + size.rows, size.seed, size.columns)
        whole = case.feature.bend(whole) if case.feature.bend else whole
        kept = whole[held_out:]
        kept = kept if kept.groups is None else replace(kept, groups=kept.groups - kept.groups[0])
        return {"kept": kept, "held_out": whole[:held_out], "warming": kept[:WARMING_ROWS]}

    def _model(self, trial: Trial) -> Path:
        """Its folder is named for its content, so that compiled trees outlast a run."""
        case, size = trial.case, trial.size
        key = f"{case.table} {case.feature}"
        if key in self._models:
            return self._models[key]
        share = {"colsample_bytree": min(1, MOST_COLUMNS_FOR_A_TREE / size.columns)}
        more = {**trial.settings.more, **share}
        settings = replace(trial.settings, gpu=False, threads=self.host.threads, more=more)
        ours = libraries.create("libgb", settings)
        table = _make(case.table, size.rows, size.seed, size.columns)
        model = ours.fit(ours.bin(table))
        digest = hashlib.sha256(model.to_bytes() + self.host.hardware.encode()).hexdigest()
        trees = Trees(self.cache / digest[:16], table)
        trees.folder.mkdir(parents=True, exist_ok=True)
        model.save(trees.libgb)
        model.export(trees.xgboost, "xgboost")
        model.export(trees.lightgbm, "lightgbm")
        save(trees.folder, "kept", table)
        rows = table.x[:CHECKED_ROWS]
        expected = {"predict": model.predict(rows), "shap": ours.explainer(model)(rows)}
        save(trees.folder, "expected", expected)
        self._models[key] = trees.folder
        return trees.folder


def _scored_rows(size: Size) -> int:
    return max(size.batch, size.rows)


@lru_cache(maxsize=1)
def _make(name: str, rows: int, seed: int, columns: int) -> Table:
    return Table(*workloads.make(name, rows, seed, columns))
