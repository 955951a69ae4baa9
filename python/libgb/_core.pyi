from collections.abc import Iterator
from typing import Any, NewType, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

BackgroundHandle = NewType("BackgroundHandle", object)
ColumnHandle = NewType("ColumnHandle", object)
DatasetHandle = NewType("DatasetHandle", object)
ModelHandle = NewType("ModelHandle", object)
VocabularyHandle = NewType("VocabularyHandle", object)

_Vector: TypeAlias = NDArray[np.float64]
# A NumPy array or a DLPack capsule; as a table, also a Frame or a Sparse.
_Array: TypeAlias = object
# Backend, threads, first round, end round, margin; and perhaps approximate, background, labels,
# offsets.
_Options: TypeAlias = (
    tuple[str | None, int, int, int, bool]
    | tuple[
        str | None,
        int,
        int,
        int,
        bool,
        bool,
        BackgroundHandle | None,
        _Vector | None,
        _Vector | None,
    ]
)
# Count, order, each feature's group, the number of groups.
_ReasonOptions: TypeAlias = tuple[int, int, NDArray[np.uint32] | None, int]
_Texts: TypeAlias = tuple[str, ...]
# Features, classes, the keys and values of attributes in turn, each feature's categories.
_GivenNames: TypeAlias = tuple[_Texts, _Texts, _Texts, tuple[_Texts, ...]]
# The names of the series, and the bytes of their values.
_History: TypeAlias = tuple[_Texts | None, bytes]
# Dataset, parameters, validation sets, each custom metric's name and whether it is maximised,
# whether the objective is custom, the Hooks, the least seconds between two reports.
_Plan: TypeAlias = tuple[
    DatasetHandle,
    dict[str, str],
    list[tuple[str | None, DatasetHandle]],
    list[tuple[str, bool]],
    bool,
    object,
    float,
]
# The models' files, means, deviations, best rounds, the bytes of each row's fold.
_Folds: TypeAlias = tuple[list[bytes], _History, _History, int, bytes]
# Name, path, ABI version, priority, problem, jobs offered, jobs chosen for.
_Backend: TypeAlias = tuple[str, str, tuple[int, int], int, str | None, list[str], list[str]]
# Name, bytes of memory, problem.
_Device: TypeAlias = tuple[str, int, str | None]

class _Names(TypedDict):
    features: _Texts | None
    classes: _Texts | None
    attributes: list[tuple[str, str]]
    levels: dict[int, _Texts | None]

class _Description(TypedDict):
    objective: str
    features: int
    outputs: int
    nodes: int
    rounds: int
    best_rounds: int
    trees_per_round: int
    missing: float
    absent_is_missing: bool
    names: _Names
    class_labels: bytes | None
    history: _History

version: str

def list_backends() -> list[tuple[_Backend, list[_Device]]]: ...
def last_backend() -> str | None: ...
def resolve_threads(threads: int, /) -> int: ...
def borrow_vector(
    values: NDArray[Any], absent: NDArray[np.bool_] | None, letter: str, scale: float, /
) -> ColumnHandle: ...
def borrow_arrow(stream_or_schema: object, array: object = None, /) -> Any: ...
def borrow_next_arrow(stream: object, /) -> Any: ...
def distinct_texts(column: ColumnHandle, /) -> list[str]: ...
def make_vocabulary(numbering: dict[Any, int], trims: bool, /) -> VocabularyHandle: ...
def read_frame(frame: object, result: NDArray[Any], /) -> None: ...
def packed_room(count: int, /) -> int: ...
def pack(values: NDArray[np.int64], room: NDArray[np.uint8], /) -> int: ...
def add_packed(values: NDArray[np.int64], message: NDArray[np.uint8], /) -> bool: ...
def describe_parameter(index: int, /) -> tuple[str, str, str, str, str] | None: ...
def create_dataset(
    source_or_reading: object,
    names: _GivenNames | None,
    reference: DatasetHandle | None,
    earlier: ModelHandle | None,
    team: object,
    parameters: dict[str, str],
    /,
) -> DatasetHandle: ...
def train(
    plan: _Plan, checkpoint: bytes, checkpoint_rounds: int, resume: bool, /
) -> tuple[ModelHandle | None, BaseException | None]: ...
def cross_validate(
    plan: _Plan, count: int, folds: NDArray[np.uint32] | None, rows: int, /
) -> tuple[_Folds | None, BaseException | None]: ...
def evaluate(
    model: ModelHandle, options: _Options, source: tuple[Any, ...], parameters: dict[str, str], /
) -> list[tuple[str, float]]: ...
def importances(model: ModelHandle, options: _Options, totals: NDArray[Any], /) -> None: ...
def load(path: bytes, /) -> ModelHandle: ...
def save(model: ModelHandle, path: bytes, format: str, /) -> None: ...
def assemble(
    trees: Iterator[tuple[_Array, _Array, _Array]],
    features: int,
    intercepts: bytes,
    objective: str,
    link: int,
    narrows: bool,
    averages: bool,
    names: _GivenNames,
    class_labels: bytes,
    /,
) -> ModelHandle: ...
def amend(
    model: ModelHandle, missing: float, names: _GivenNames, class_labels: bytes, /
) -> ModelHandle: ...
def from_bytes(content: bytes, /) -> ModelHandle: ...
def to_bytes(model: ModelHandle, /) -> bytes: ...
def describe_model(model: ModelHandle, /) -> _Description: ...
def predict(
    model: ModelHandle,
    options: _Options,
    result: _Array,
    table: _Array,
    first_row: int = 0,
    rows: int = -1,
    /,
) -> None: ...

predict_leaves = explain = explain_interactions = predict

def explain_reasons(choice: _ReasonOptions, arguments_of_predict: tuple[Any, ...], /) -> None: ...
def create_background(
    model: ModelHandle, options: _Options, table: _Array, quantity: int, /
) -> BackgroundHandle: ...
def base_losses(
    background: BackgroundHandle | None, labels: _Vector, count: int, losses: _Vector, /
) -> None: ...
def base_values(model: ModelHandle, options: _Options, result: _Array, /) -> None: ...
