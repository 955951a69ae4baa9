"""One library on one case: what its process is given, and what comes back."""

import itertools
import pickle
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from cases import Case, Size
from libraries.adapter import Settings

# A name and its figure; or None for the figure, to say that the work for that name begins.
Figures: TypeAlias = Iterator[tuple[str, float | None]]

LOADING = "loading"  # The stage before any figure's.


@dataclass(frozen=True)
class Trial:
    case: Case
    size: Size
    settings: Settings
    allowance: float
    table: Path  # A folder. For training, it has the parts "kept", "held_out" and "warming".
    model: Path | None = None  # The folder of a Trees, with the parts "kept" and "expected".


def save(folder: Path, part: str, value: Any) -> None:
    """Arrays go to files of their own, and so come back in memory that NumPy has allocated."""
    numbers = itertools.count()

    class Saver(pickle.Pickler):
        def persistent_id(self, array: Any) -> str | None:
            if not isinstance(array, np.ndarray):
                return None
            np.save(folder / (name := f"{part}-{next(numbers)}.npy"), array)
            return name

    with (folder / part).open("wb") as file:
        Saver(file).dump(value)


def load(folder: Path, part: str) -> Any:
    class Loader(pickle.Unpickler):
        def persistent_load(self, name: str) -> Any:
            return np.load(folder / name)

    with (folder / part).open("rb") as file:
        return Loader(file).load()


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    result = job(*arguments)
    return result, time.perf_counter() - start
