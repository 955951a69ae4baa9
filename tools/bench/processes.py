"""A process for each library, which is kept from trial to trial and ended if it overruns."""

import contextlib
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from libraries import LIBRARIES
from libraries.adapter import Settings
from trials import LOADING, Trial

STARTING_SECONDS = 60
SLOW_LOADING_SECONDS = 300
POLLING_SECONDS = 0.25
MOST_BYTES = 0.6 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
THREAD_VARIABLES = ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS")


@dataclass
class Outcome:
    version: str | None = None
    figures: dict[str, float] = field(default_factory=dict)
    beyond: dict[str, float] = field(default_factory=dict)  # Times that it had passed when ended.
    lacks: str | None = None
    problem: str | None = None


class LostError(Exception):
    """The process is of no more use."""


def resident_bytes(process: int | str, count: str = "VmRSS") -> int:
    found = re.search(rf"{count}:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 if found else 0


class Worker:
    def __init__(self, library: str, settings: Settings, cold: bool) -> None:
        self.library = library
        self.start: Outcome | None = None
        self._pipe, theirs = multiprocessing.Pipe()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("worker.py"), str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            pass_fds=[theirs.fileno()],
            process_group=0,
            env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(settings.threads)),
        )
        theirs.close()
        plain = Settings(settings.gpu, settings.threads, rounds=1, depth=2, classes=2)
        self._pipe.send((library, plain, cold))

    def ready(self) -> Outcome:
        if self.start is None:
            try:
                kind, text = self._receive(STARTING_SECONDS)
            except (LostError, TimeoutError) as error:
                kind, text = "problem", str(error)
            self.start = Outcome(text) if kind == "done" else Outcome(problem=text)
            if self.start.problem:
                self.end()
        return self.start

    def run(self, trial: Trial, limit: float) -> Outcome:
        """Give what the library managed, even if it then failed. `limit` is for each timing."""
        outcome, stage = Outcome(self.ready().version), LOADING
        loading = SLOW_LOADING_SECONDS if LIBRARIES[self.library].slow_to_load else 2 * limit
        seconds = 2 * limit if trial.case.trains else loading
        self._pipe.send(trial)
        try:
            while (message := self._receive(seconds))[0] != "done":
                name, value = message
                if name in ("lacks", "problem"):
                    return replace(outcome, **{name: value})
                if value is None:
                    stage, seconds = name, limit
                else:
                    outcome.figures[name] = value
        except TimeoutError as error:
            passed = [stage, "train"] if stage == "fit" else [stage]
            outcome.beyond = {name: seconds for name in passed if name not in outcome.figures}
            outcome.problem = f"{error} ({'bin' if stage == 'train' else stage})"
        except LostError as error:
            outcome.problem = str(error)
        return outcome

    def end(self) -> None:
        """Any compiler or command that it has started ends with it."""
        if not self._pipe.closed:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._pipe.close()
            self._log.close()

    def _receive(self, seconds: float) -> Any:
        deadline = time.monotonic() + seconds
        while not self._pipe.poll(min(POLLING_SECONDS, seconds)):
            if time.monotonic() > deadline:
                raise TimeoutError(f"more than {seconds:g} s")
            if resident_bytes(self._process.pid) > MOST_BYTES:
                raise LostError(f"more than {MOST_BYTES / 1e9:.0f} GB of memory")
        try:
            return self._pipe.recv()
        except (EOFError, ConnectionError):
            status = self._process.wait()
            self._log.seek(0)
            last = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
            raise LostError(": ".join([f"ended with status {status}", *last])[:200]) from None


class Workers:
    def __init__(self, limit: float) -> None:
        self.limit = limit
        self._kept: dict[tuple[str, int], Worker] = {}

    def start(self, libraries: Iterable[str], settings: Settings) -> None:
        """They start side by side, and all are idle again before anything is timed."""
        for library in libraries:
            if (library, settings.threads) not in self._kept:
                self._kept[library, settings.threads] = Worker(library, settings, cold=False)
        for worker in self._kept.values():
            worker.ready()

    def run(self, library: str, trial: Trial) -> Outcome:
        key = library, trial.settings.threads
        if trial.case.cold:
            key = library, 0
            self._kept[key] = Worker(library, trial.settings, cold=True)
        else:
            self.start([library], trial.settings)
        worker = self._kept[key]
        failed_to_start = bool(worker.ready().problem)
        outcome = worker.ready() if failed_to_start else worker.run(trial, self.limit)
        # An error may leave a GPU's context broken, and an overrun leaves the process busy.
        if trial.case.cold or (outcome.problem and not failed_to_start):
            self._kept.pop(key).end()
        return outcome

    def close(self) -> None:
        for worker in self._kept.values():
            worker.end()
