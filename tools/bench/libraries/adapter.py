"""What the benchmark asks of a library."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

JOBS = ("fit", "predict", "shap", "latency")

# Takes rows and returns when their results are complete.
Scorer: TypeAlias = Callable[[Any], Any]


@dataclass(frozen=True)
class Settings:
    """The same for every library. None of them samples rows or columns."""

    gpu: bool
    threads: int
    rounds: int
    depth: int
    classes: int  # Zero for a regression.
    learning_rate: float = 0.1
    bins: int = 256  # Counting the one for missing values.
    l2: float = 1.0
    min_child_weight: float = 1.0

    def objective(self, regression: str, binary: str, multiclass: str) -> str:
        return {0: regression, 2: binary}.get(self.classes, multiclass)

    def in_xgboost_terms(self) -> dict[str, Any]:
        """Give the settings under XGBoost's names, which libgb shares."""
        return {
            "objective": self.objective("reg:squarederror", "binary:logistic", "multi:softprob"),
            "num_class": self.classes if self.classes > 2 else 0,
            "max_depth": self.depth,
            "learning_rate": self.learning_rate,
            "max_bin": self.bins,
            "reg_lambda": self.l2,
            "min_child_weight": self.min_child_weight,
            "nthread": self.threads,
        }


class Adapter(ABC):
    """Runs one library in the fastest way that it offers."""

    version: str
    jobs: tuple[str, ...] = JOBS  # Those that it is compared on.
    has_gpu = True
    takes_device_arrays = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    @abstractmethod
    def bin(self, x: Any, y: Any) -> Any:
        """Give the library's binned table."""

    @abstractmethod
    def fit(self, data: Any) -> Any:
        """Give a model."""

    @abstractmethod
    def predictor(self, model: Any) -> Scorer:
        """Give values, the second of two classes' probabilities, or those of each class."""

    @abstractmethod
    def explainer(self, model: Any) -> Scorer:
        """Give path-dependent SHAP values."""
