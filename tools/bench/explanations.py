"""Time explanations of other libraries' models beside those libraries, shap and Woodelf.

Every time includes preparation: importing the model, planning, and taking in any background. A slow
peer gets fewer rows, and rows a second are compared, with its preparation spread as if it had all.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import libgb
import report
import workloads

# Prepares an explainer, and gives the function that explains rows with it.
Explainer = Callable[[], Callable[[Any], Any]]

LONG_ENOUGH_SECONDS = 0.4
TRAINING_ROWS = 30_000


class Case(NamedTuple):
    name: str
    rows: Any
    ours: Explainer
    peers: dict[str, Explainer]


def frame(x: Any) -> Any:
    return pd.DataFrame(x, columns=[f"f{i}" for i in range(x.shape[1])])


def by_shap(model: Any, background: Any = None) -> Explainer:
    import shap

    def prepare() -> Callable[[Any], Any]:
        explainer = shap.TreeExplainer(model, background)
        return lambda x: explainer.shap_values(x, check_additivity=False)

    return prepare


def by_woodelf(model: Any, background: Any = None) -> Explainer:
    import woodelf

    def prepare() -> Callable[[Any], Any]:
        explainer = woodelf.WoodelfExplainer(
            model, None if background is None else frame(background)
        )
        return lambda x: explainer.shap_values(frame(x), verbose=False)

    return prepare


class Cases:
    def __init__(self, gpu: bool, threads: int, rows: int) -> None:
        self.gpu, self.threads = gpu, threads
        x, y = workloads.make("medium", max(rows, TRAINING_ROWS))
        self.rows, self.x, self.y = x[:rows], x[:TRAINING_ROWS], y[:TRAINING_ROWS]

    def ours(self, model: Any, background: Any = None, method: str = "shap_values") -> Explainer:
        where: Any = {"backend": "gpu" if self.gpu else "cpu", "threads": self.threads}
        return lambda: getattr(libgb.TreeExplainer(model, background, **where), method)

    def boosted(self, x: Any, y: Any, rounds: int, **parameters: Any) -> Any:
        import xgboost

        usual = {"objective": "binary:logistic", "max_depth": 8, "eta": 0.1, "max_bin": 64}
        place = {"nthread": self.threads, "device": "cuda" if self.gpu else "cpu"}
        return xgboost.train(
            usual | place | parameters, xgboost.QuantileDMatrix(x, y, max_bin=64), rounds
        )

    def by_xgboost(self, model: Any, kind: str = "pred_contribs") -> Explainer:
        import xgboost

        return lambda: (
            lambda x: model.predict(xgboost.DMatrix(x, nthread=self.threads), **{kind: True})
        )

    def path_dependent(self, name: str, model: Any, rows: Any, **more: Explainer) -> Case:
        return Case(name, rows, self.ours(model), {"XGBoost": self.by_xgboost(model), **more})

    def of_xgboost(self) -> Iterator[Case]:
        deep = self.boosted(self.x, self.y, 100)
        yield self.path_dependent("depth 8", deep, self.rows)
        yield Case(
            "interactions, depth 8",
            self.rows[: len(self.rows) // 5],
            self.ours(deep, method="shap_interaction_values"),
            {"XGBoost": self.by_xgboost(deep, "pred_interactions")},
        )
        shallow = self.boosted(self.x, self.y, 100, max_depth=3)
        others = {} if self.gpu else {"Woodelf": by_woodelf(shallow)}
        yield self.path_dependent("depth 3", shallow, self.rows, **others)
        x, y = workloads.make("wide", len(self.rows) // 10)
        yield self.path_dependent(
            "2,000 features", self.boosted(x[:3000, :], y[:3000], 50, colsample_bytree=0.1), x
        )
        letters = (self.x[:, 0] * 4 + self.x[:, 3] * 3).astype(np.int64) % 26
        many = self.boosted(
            self.x, letters, 10, objective="multi:softprob", num_class=26, max_depth=6
        )
        yield self.path_dependent("26 classes", many, self.rows[: len(self.rows) // 4])
        if self.gpu:
            return
        few, more = self.x[:100], self.x[:10_000]
        yield Case(
            "100 background rows", self.rows, self.ours(deep, few), {"shap": by_shap(deep, few)}
        )
        yield Case(
            "10,000 background rows, 10 trees",
            self.rows,
            self.ours(deep[:10], more),
            {"Woodelf": by_woodelf(deep[:10], more)},
        )

    def of_others(self) -> Iterator[Case]:
        import catboost
        import lightgbm
        import sklearn.ensemble

        threads, rows = self.threads, self.rows
        leafy = lightgbm.train(
            {"objective": "binary", "num_leaves": 255, "num_threads": threads, "verbosity": -1},
            lightgbm.Dataset(self.x, self.y),
            50,
        )
        own: Explainer = lambda: lambda x: leafy.predict(x, pred_contrib=True, num_threads=threads)  # noqa: E731
        yield Case("LightGBM, 255 leaves", rows, self.ours(leafy), {"LightGBM": own})

        forest = sklearn.ensemble.RandomForestRegressor(
            10, max_features="sqrt", random_state=0, n_jobs=threads
        )
        forest.fit(self.x, self.y)
        yield Case(
            "random forest, unlimited depth",
            rows[: len(rows) // 5],
            self.ours(forest),
            {"shap": by_shap(forest)},
        )

        quiet = {"logging_level": "Silent", "allow_writing_files": False, "thread_count": threads}
        symmetric = catboost.CatBoost({"iterations": 100, **quiet}).fit(self.x, self.y)
        yield Case(
            "CatBoost, symmetric",
            rows,
            self.ours(symmetric),
            {
                "CatBoost": lambda: (
                    lambda x: symmetric.get_feature_importance(
                        catboost.Pool(x), type="ShapValues", thread_count=threads
                    )
                )
            },
        )


def seconds(explainer: Explainer, rows: Any, batched: bool) -> float:
    """Give the time for all rows: measured if `batched`, and else scaled up from enough of them."""
    start = time.perf_counter()
    explain = explainer()
    if not batched:
        explain(rows[:1])
    prepared = time.perf_counter() - start
    count = len(rows) if batched else min(64, len(rows))
    while True:
        start = time.perf_counter()
        explain(rows[:count])
        taken = time.perf_counter() - start
        if taken >= LONG_ENOUGH_SECONDS or count == len(rows):
            return prepared + taken * len(rows) / count
        count = min(4 * count, len(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    gpu = options.device == "gpu"
    cases = Cases(gpu, options.threads, options.rows)

    print(f"{report.hardware(gpu)}; {options.threads} threads\n")
    print("| Model | Rows | libgb, s | Peers, s |\n|---|---:|---:|---|")
    for source in [cases.of_xgboost()] + ([] if gpu else [cases.of_others()]):
        for case in source:
            ours = min(seconds(case.ours, case.rows, batched=True) for _ in range(2))
            # These two work on a whole batch at once, so a part would not show their pace.
            peers = {
                name: seconds(peer, case.rows, gpu or name in ("Woodelf", "CatBoost"))
                for name, peer in case.peers.items()
            }
            cells = ", ".join(
                f"{name} {taken:.3g} ({taken / ours:.3g}x)" for name, taken in peers.items()
            )
            print(f"| {case.name} | {len(case.rows):,} | {ours:.3g} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
