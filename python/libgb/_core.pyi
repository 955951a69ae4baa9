from typing import NewType, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

DatasetHandle = NewType("DatasetHandle", object)
ModelHandle = NewType("ModelHandle", object)

# A NumPy array or a DLPack capsule.
_Array: TypeAlias = object
# Backend, threads, first round, end round, margin.
_Options: TypeAlias = tuple[str | None, int, int, int, bool]
# Name, path, ABI version, priority, problem, jobs offered, jobs chosen for.
_Backend: TypeAlias = tuple[str, str, tuple[int, int], int, str | None, list[str], list[str]]
# Name, bytes of memory, problem.
_Device: TypeAlias = tuple[str, int, str | None]

class _Description(TypedDict):
    objective: str
    features: int
    outputs: int
    rounds: int
    feature_names: tuple[str, ...] | None
    class_names: tuple[str, ...] | None
    class_labels: bytes | None
    attributes: list[tuple[str, str]]

version: str

def list_backends() -> list[tuple[_Backend, list[_Device]]]: ...
def last_backend() -> str | None: ...
def describe_parameter(index: int, /) -> tuple[str, str, str, str, str] | None: ...
def create_dataset(
    table: _Array,
    labels: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    feature_names: tuple[str, ...],
    class_names: tuple[str, ...],
    attribute: tuple[str, str | None],
    parameters: dict[str, str],
    /,
) -> DatasetHandle: ...
def train(dataset: DatasetHandle, parameters: dict[str, str], /) -> ModelHandle: ...
def load(path: bytes, /) -> ModelHandle: ...
def save(model: ModelHandle, path: bytes, /) -> None: ...
def from_bytes(content: bytes, /) -> ModelHandle: ...
def to_bytes(model: ModelHandle, /) -> bytes: ...
def describe_model(model: ModelHandle, /) -> _Description: ...
def predict(model: ModelHandle, options: _Options, result: _Array, table: _Array, /) -> None: ...
def explain(model: ModelHandle, options: _Options, result: _Array, table: _Array, /) -> None: ...
def base_values(model: ModelHandle, options: _Options, result: _Array, /) -> None: ...
