"""What the benchmark asks of a library."""

import dataclasses
import importlib.metadata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

Scorer: TypeAlias = Callable[[Any], Any]


class UnsupportedError(Exception):
    """The library lacks what the message names. That is no failure."""


@dataclass(frozen=True)
class Settings:
    """The same for every library."""

    gpu: bool
    threads: int
    rounds: int
    depth: int
    classes: int  # Zero for a regression.
    more: Mapping[str, Any] = field(default_factory=dict)  # Under XGBoost's names.
    own_objective: bool = False

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    @property
    def bins(self) -> int:
        """Counting the one for missing values."""
        return int(self.more.get("max_bin", 256))

    def in_xgboost_terms(self) -> dict[str, Any]:
        """Give the settings under XGBoost's names, which libgb and hessboost share."""
        objectives = {0: "reg:squarederror", 2: "binary:logistic"}
        return {
            "objective": objectives.get(self.classes, "multi:softprob"),
            **({"num_class": self.classes} if self.classes > 2 else {}),
            "max_depth": self.depth,
            "learning_rate": 0.1,
            "max_bin": self.bins,
            "reg_lambda": 1.0,
            "min_child_weight": 1.0,
            "nthread": self.threads,
            **self.more,
        }


@dataclass(frozen=True)
class Table:
    x: Any
    y: Any
    weight: Any = None
    offset: Any = None
    groups: Any = None  # Rising from row to row.
    upper_bound: Any = None
    categorical: tuple[int, ...] = ()

    def __getitem__(self, rows: Any) -> "Table":
        arrays = {name: value for name, value in vars(self).items() if hasattr(value, "shape")}
        return dataclasses.replace(self, **{name: value[rows] for name, value in arrays.items()})

    def traits(self) -> set[str]:
        """Name what it has beyond dense numbers and one label."""
        present = {name: value is not None for name, value in vars(self).items()} | {
            "categorical": bool(self.categorical),
            "sparse": not isinstance(self.x, np.ndarray),
            "targets": self.y.ndim > 1,
        }
        return {name for name, has in present.items() if has} - {"x", "y"}

    def in_xgboost_terms(self) -> dict[str, Any]:
        """Give the keywords of a DMatrix, which hessboost shares."""
        columns = range(self.x.shape[1]) if self.categorical else ()
        return {
            "weight": self.weight,
            "qid": self.groups,
            "base_margin": self.offset,
            "label_lower_bound": None if self.upper_bound is None else self.y,
            "label_upper_bound": self.upper_bound,
            "feature_types": ["c" if j in self.categorical else "q" for j in columns] or None,
            "enable_categorical": True,
        }


@dataclass(frozen=True)
class Trees:
    """A model in the formats that libraries import. What they make of it may be kept beside it."""

    folder: Path
    table: Table  # That it was trained on.

    @property
    def libgb(self) -> Path:
        return self.folder / "model.gb"

    @property
    def xgboost(self) -> Path:
        return self.folder / "model.json"

    @property
    def lightgbm(self) -> Path:
        return self.folder / "model.txt"


class Adapter:
    """Runs one library in the fastest way that it offers. Its jobs are in LIBRARIES."""

    package: str
    lacks: tuple[str, ...] = ()  # Traits of a table, XGBoost's parameters, or "own objective".
    own_objective_has_link = True  # Or else the model predicts margins.
    imports_trees = True
    takes_device_arrays = False
    needs_whole_batch = False  # A part of a batch would not show its pace.
    is_slow_to_call = False  # Even for a few rows, so its values are not checked.
    copies_table_to_device = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def version(self) -> str:
        return importlib.metadata.version(self.package)

    def accept(self, table: Table) -> None:
        own = ["own objective"] if self.settings.own_objective else []
        if lacking := table.traits().union(self.settings.more, own).intersection(self.lacks):
            raise UnsupportedError(", ".join(sorted(lacking)))

    def bin(self, table: Table, reference: Any = None) -> Any:
        """Give the library's binned table, or with a `reference` a validation set."""
        raise UnsupportedError("training")

    def fit(self, data: Any, valid: Any = None) -> Any:
        """Give a model, having measured `valid` after each round."""
        raise UnsupportedError("training")

    def load(self, trees: Trees) -> Any:
        """Give the model, or the library's own from the same table if it imports none."""
        return self.fit(self.bin(trees.table))

    def predictor(self, model: Any) -> Scorer:
        """Give values, the second of two classes' probabilities, or those of each class."""
        raise UnsupportedError("prediction")

    def row_predictor(self, model: Any) -> Scorer:
        """As `predictor`, for a batch of one row."""
        return self.predictor(model)

    def explainer(self, model: Any, background: Any = None) -> Scorer:
        """Give SHAP values. Only libgb, shap and Woodelf are given a background."""
        raise UnsupportedError("SHAP values")

    def interaction_explainer(self, model: Any) -> Scorer:
        raise UnsupportedError("interaction values")

    def for_c(self, trees: Trees) -> tuple[str, Path]:
        """Give the kind of model and the file that through_c.c takes."""
        raise UnsupportedError("C")


def translated(given: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """Rename XGBoost's parameters, and refuse those that have no other name."""
    return {look_up(names, name): value for name, value in given.items()}


def look_up(names: Mapping[str, str], name: str) -> str:
    if name not in names:
        raise UnsupportedError(name)
    return names[name]


def sigmoid(margins: Any) -> Any:
    return 1 / (1 + np.exp(-margins))


def logistic(labels: Any, margins: Any) -> tuple[Any, Any]:
    """The objective that stands for a user's own."""
    chances = sigmoid(margins)
    return chances - labels, chances * (1 - chances)


def on_device(x: Any, settings: Settings) -> Any:
    """Copy dense host rows to the GPU, for a library that would else prepare them on the CPU."""
    if not (settings.gpu and isinstance(x, np.ndarray)):
        return x
    import cupy

    return cupy.asarray(x)
