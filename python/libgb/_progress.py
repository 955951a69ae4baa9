"""One line on standard error that shows how far long work has come."""

import os
import sys
import time
from types import TracebackType
from typing import Self

_PATIENCE_SECONDS = 2.0
_INTERVAL_SECONDS = 0.25


class Progress:
    """Unless `verbose` decides, it shows in a terminal or a notebook, once the work proves long."""

    def __init__(self, unit: str, verbose: bool | None = None) -> None:
        self.is_shown = _is_watched() if verbose is None else verbose > 0
        self._unit = unit
        self._next = time.monotonic() + (0 if verbose else _PATIENCE_SECONDS)
        self._width = 0

    def update(self, done: int, total: int, detail: str = "") -> None:
        self.show(f"{done:,} of {total:,} {self._unit}{detail}")

    def show(self, text: str) -> None:
        now = time.monotonic()
        if self.is_shown and now >= self._next:
            self._next = now + _INTERVAL_SECONDS
            self._write(f"libgb: {text}", "")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._width:
            self._write("", "\r")

    def _write(self, line: str, end: str) -> None:
        print("\r" + line.ljust(self._width), end=end, file=sys.stderr, flush=True)
        self._width = len(line)


def _is_watched() -> bool:
    if sys.stderr is None or os.environ.get("GB_LOG") == "quiet":
        return False
    return sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
