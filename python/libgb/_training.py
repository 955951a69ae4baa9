"""Training and cross-validation."""

import operator
import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core, _source, _validation
from ._dataset import Dataset
from ._hooks import Callback, Hooks, Metric, Objective
from ._model import History, Model, Path, read_history
from ._numbers import as_array
from ._parameters import by_main_name, main_name, spell
from ._progress import Progress
from ._workers import Team

_DATASET_KEYWORDS = ("label", "feature_names", "categorical", "init_model", "workers")
_Result = TypeVar("_Result")


class CrossValidation(NamedTuple):
    """What `cv` gives."""

    means: History  # Over the folds, of each series, such as "holdout-rmse".
    deviations: History
    best_rounds: int
    models: list[Model]  # Model n was trained without fold n.
    folds: NDArray[np.uint32]  # Each row's.


def train(
    X: Any,
    y: Any = None,
    *,
    valid: Any = None,
    callbacks: Sequence[Callback] | None = None,
    custom_objective: Objective | None = None,
    checkpoint: Path | None = None,
    checkpoint_rounds: int = 100,
    resume: bool = False,
    verbose: bool | None = None,
    **parameters: Any,
) -> Model:
    """Train on a `Dataset`, or on the arguments for one. `libgb.parameters()` lists the others.

    `valid` holds rows to measure after every round: `(X, y)`, `(X, y, {"weight": ...})`, batches, a
    `Dataset` with a `reference`, a list of these, or a dict of them by name. `eval_metric` may list
    a `Metric` among its names. Each of the `callbacks` is given a `Round`.

    `custom_objective(labels, margins)` gives gradients and hessians in place of those of
    `objective`. A function given as `objective` does the same.

    `checkpoint` is a model file to write every `checkpoint_rounds`. With `resume`, training goes on
    from that file if it exists, to the very model that an unbroken run gives. Without, the file
    must not exist.

    The same data and parameters give the same model, byte for byte, whatever the `backend` and
    `threads`. Ctrl-C stops after the round, and the KeyboardInterrupt's `model` has all so far.
    """
    with _team_of(X, parameters).together():
        if not 0 < operator.index(checkpoint_rounds) < 2**32:
            raise ValueError(f"checkpoint_rounds must be positive, not {checkpoint_rounds}")
        resume = resumes(checkpoint, resume)
        path = b"" if checkpoint is None else os.fsencode(checkpoint)
        if resume and not isinstance(X, Dataset):
            parameters["init_model"] = path
        run = _Run(X, y, valid, custom_objective, parameters)
        return run.go(
            lambda plan: _core.train(plan, path, checkpoint_rounds, resume),
            run.model,
            "model",
            callbacks,
            verbose,
        )


def resumes(checkpoint: Path | None, resume: bool) -> bool:
    """Give whether there is a checkpoint to go on from."""
    if checkpoint is None:
        if resume:
            raise ValueError("resume needs the checkpoint to resume from")
        return False
    if not resume and os.path.exists(checkpoint):
        raise FileExistsError(
            f"the checkpoint {os.fsdecode(checkpoint)!r} exists; "
            "pass resume=True to go on from it, or remove it"
        )
    return os.path.exists(checkpoint)


def attach(exception: BaseException, attribute: str, finished: object) -> None:
    vars(exception)[attribute] = finished
    exception.add_note(f"The finished rounds are in this exception's `{attribute}`.")


def cv(
    X: Any,
    y: Any = None,
    *,
    folds: Any = 5,
    valid: Any = None,
    callbacks: Sequence[Callback] | None = None,
    custom_objective: Objective | None = None,
    verbose: bool | None = None,
    **parameters: Any,
) -> CrossValidation:
    """Train a model for each fold, in step, with the other arguments as in `train`.

    `folds` is their number, and rows are then dealt by `seed`, with groups kept whole and classes
    spread evenly; or it gives each row's fold. Early stopping and callbacks go by the means. After
    Ctrl-C, the KeyboardInterrupt's `result` has the rounds so far.
    """
    with _team_of(X, parameters).together():
        run = _Run(X, y, valid, custom_objective, parameters)
        count, given = _folds(folds, run.dataset)
        return run.go(
            lambda plan: _core.cross_validate(plan, count, given, run.dataset._rows),
            run.cross_validation,
            "result",
            callbacks,
            verbose,
        )


def _folds(folds: Any, dataset: Dataset) -> tuple[int, NDArray[np.uint32] | None]:
    """Give their number, and each row's if the user has."""
    rows, given = dataset._rows, None
    if np.ndim(folds) > 0:
        if np.shape(folds) != (rows,):
            raise ValueError(f"folds has the shape {np.shape(folds)}, but X has {rows} rows")
        folds = as_array(folds, "folds")
        distinct = np.unique(np.concatenate(dataset._team.share(np.unique(folds))))
        folds, given = len(distinct), np.searchsorted(distinct, folds).astype(np.uint32)
    all_rows = sum(dataset._team.share(rows))
    if not 2 <= operator.index(folds) <= all_rows:
        raise ValueError(f"there must be from 2 to {all_rows} folds, not {folds}")
    return folds, given


class _Run:
    """What `train` and `cv` have in common."""

    def __init__(
        self, X: Any, y: Any, valid: Any, objective: Objective | None, keywords: dict[str, Any]
    ) -> None:
        if callable(keywords.get("objective")):
            if objective is not None:
                raise ValueError("objective and custom_objective are both functions")
            objective = keywords.pop("objective")
        self._objective = objective
        self._metrics, undirected = _take_metrics(keywords)
        own_rows = X, y, dict(keywords)
        self.dataset = _dataset(X, y, keywords)
        given = spell(keywords)
        overridden = by_main_name(given)
        inherited = by_main_name(self.dataset._parameters).items()
        self._parameters = {
            name: text for name, text in inherited if name not in overridden
        } | given
        self._used = by_main_name(self._parameters)
        chooses = self._used.get("rounds", "auto") == "auto"
        if undirected and (chooses or self._used.get("early_stopping_rounds", "0") != "0"):
            raise ValueError(
                "to choose the rounds, training must know which way your function improves; "
                "give eval_metric=libgb.Metric(function, maximise=True or False)"
            )
        self._validation = [
            (name, _validation.dataset_of(rows, self.dataset, own_rows))
            for name, rows in _validation.by_name(valid)
        ]

    def go(
        self,
        call: "Callable[[_core._Plan], tuple[Any, BaseException | None]]",
        convert: Callable[[Any], _Result],
        attribute: str,
        callbacks: Sequence[Callback] | None,
        verbose: bool | None,
    ) -> _Result:
        """An exception that ends training between rounds has the result as its `attribute`."""
        with Progress("rounds", verbose) as progress:
            hooks = Hooks(self._objective, self._metrics, callbacks or (), progress)
            plan = (
                self.dataset._handle,
                self._parameters,
                [(name, dataset._handle) for name, dataset in self._validation],
                [(_name_of(metric), metric.maximise) for metric in self._metrics],
                self._objective is not None,
                hooks,
                hooks.interval,
            )
            with hooks.deferring_interrupts():
                finished, exception = call(plan)
        exception = exception or (KeyboardInterrupt() if hooks.interrupted else None)
        if exception is None:
            return convert(finished)
        if finished is not None:
            attach(exception, attribute, convert(finished))
        raise exception

    def model(self, handle: "_core.ModelHandle") -> Model:
        threads = int(float(self._used.get("threads", 0)))
        return Model(handle, self._used.get("backend"), threads or None)

    def cross_validation(self, summary: "_core._Folds") -> CrossValidation:
        files, means, deviations, best_rounds, dealt = summary
        models = [self.model(_core.from_bytes(file)) for file in files]
        by_row = np.frombuffer(dealt, np.uint32)
        return CrossValidation(
            read_history(means), read_history(deviations), best_rounds, models, by_row
        )


def _team_of(X: Any, keywords: dict[str, Any]) -> Team:
    """Give that of the dataset, which may be yet to be made from the keywords."""
    if isinstance(X, Dataset):
        return X._team
    team = keywords["workers"] = Team(keywords.get("workers"))
    return team


def _dataset(X: Any, y: Any, keywords: dict[str, Any]) -> Dataset:
    """Take the keywords that are the dataset's alone."""
    own = {name: keywords.pop(name, None) for name in _DATASET_KEYWORDS}
    own.update(_source.take_facts(keywords))
    if not isinstance(X, Dataset):
        return Dataset(X, y, **own, **keywords)
    if stray := [name for name, value in {"y": y, **own}.items() if value is not None]:
        raise ValueError(f"{' and '.join(stray)} would belong to the Dataset; give that there")
    return X


def _take_metrics(keywords: dict[str, Any]) -> tuple[list[Metric], bool]:
    """Take the user's functions out of eval_metric. Also give whether the last is a bare one."""
    own: list[Any] = []
    for keyword in [each for each in keywords if main_name(each) == "eval_metric"]:
        given = keywords[keyword]
        listed = given if type(given) in (list, tuple) else [given]
        own += [each for each in listed if callable(each) or isinstance(each, Metric)]
        keywords[keyword] = [each for each in listed if isinstance(each, str)] or None
        if any(not (each is None or each in own or isinstance(each, str)) for each in listed):
            raise TypeError(f"{keyword} takes names, functions and Metrics, not {given!r}")
    metrics = [Metric(each, maximise=False) if callable(each) else each for each in own]
    return metrics, bool(own) and callable(own[-1])


def _name_of(metric: Metric) -> str:
    return metric.name or str(getattr(metric.function, "__name__", "custom"))
