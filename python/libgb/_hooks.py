"""The user's own code during training: objectives, metrics, callbacks and Ctrl-C."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._model import read_history
from ._progress import Progress

# Taking the interpreter's lock from a busy thread costs milliseconds, which is more than a round
# may, so without callbacks a round is reported no more often than this.
_INTERVAL_SECONDS = 0.05

Objective: TypeAlias = Callable[[NDArray[np.float64], NDArray[np.float64]], tuple[Any, Any]]
# The number of rows, and the bytes of their labels, their scores and perhaps their weights.
_Rows: TypeAlias = tuple[int, bytearray, bytearray, bytearray | None]


class Metric(NamedTuple):
    """A metric of your own, for `eval_metric`.

    It is called as `function(labels, predictions)`, and with `sample_weight=` if rows have weights.
    Classes are numbered from zero.
    """

    function: Callable[..., float]
    maximise: bool
    name: str | None = None  # By default the function's.


class Round(NamedTuple):
    """What a callback is told after each round. It returns True to end training."""

    done: int
    rounds: int
    best_rounds: int  # Zero without early stopping.
    metrics: dict[str, float]  # Under names such as "valid-rmse".


Callback: TypeAlias = Callable[[Round], object]


class Hooks:
    """The methods that the extension calls while the core trains."""

    def __init__(
        self,
        objective: Objective | None,
        metrics: Sequence[Metric],
        callbacks: Sequence[Callback],
        progress: Progress,
    ) -> None:
        self.interval = 0 if callbacks else _INTERVAL_SECONDS
        self.interrupted = False
        self._has_begun = False
        self._objective, self._metrics = objective, metrics
        self._callbacks, self._progress = callbacks, progress

    @contextlib.contextmanager
    def deferring_interrupts(self) -> Iterator[None]:
        """Let a first Ctrl-C wait for the end of the round, rather than spoil the round."""
        ours = threading.current_thread() is threading.main_thread()
        if not ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, self._note_interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def report(self, done: int, rounds: int, best_rounds: int, latest: "_core._History") -> bool:
        """Give whether to go on."""
        if done == 0:
            doing = "catching up on the CPU" if self._has_begun else "choosing the number of rounds"
            self._progress.show(doing)
            return not self.interrupted
        self._has_begun = True
        metrics = {name: float(values[0]) for name, values in read_history(latest).items()}
        shown = "".join(f", {name} {value:.6g}" for name, value in list(metrics.items())[-1:])
        self._progress.update(done, rounds, shown)
        answers = [call(Round(done, rounds, best_rounds, metrics)) for call in self._callbacks]
        return not (any(answers) or self.interrupted)

    def differentiate(self, _: int, rows: _Rows) -> tuple[NDArray[np.float64], ...]:
        assert self._objective is not None
        count, labels, margins, _weights = rows
        scores = _array(margins, count)
        gradients, hessians = self._objective(_array(labels, count), scores)
        return _shaped(gradients, scores, "gradients"), _shaped(hessians, scores, "hessians")

    def measure(self, index: int, rows: _Rows) -> float:
        count, labels, predictions, weights = rows
        arguments = _array(labels, count), _array(predictions, count)
        if weights is None:
            return float(self._metrics[index].function(*arguments))
        weight = _array(weights, count)
        counted = weight > 0  # A fold's rows are told from the others by their weights.
        keywords = {} if np.all(weight[counted] == 1) else {"sample_weight": weight[counted]}
        return float(self._metrics[index].function(*(a[counted] for a in arguments), **keywords))

    def _note_interrupt(self, number: int, frame: object) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        self.interrupted = True


def _array(content: bytearray, rows: int) -> NDArray[np.float64]:
    values = np.frombuffer(content)
    return values if len(values) == rows else values.reshape(rows, -1)


def _shaped(values: Any, margins: NDArray[np.float64], what: str) -> NDArray[np.float64]:
    if np.shape(values) not in ((), margins.shape):
        raise ValueError(
            f"the objective gave {what} of the shape {np.shape(values)}, "
            f"but the margins have the shape {margins.shape}"
        )
    return np.ascontiguousarray(np.broadcast_to(values, margins.shape), np.float64)
