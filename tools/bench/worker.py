"""The process that runs one task, which it reads from standard input."""

import pickle
import sys

import accuracy
import libraries
import speed
from tasks import Result, Task, save_result


def work(task: Task, result: Result) -> None:
    adapter = libraries.create(task.library, task.settings)
    result.version = adapter.version
    if task.settings.gpu and not adapter.has_gpu:
        result.problem = "does not run on a GPU"
        return
    measure = accuracy.measure if task.jobs == ("accuracy",) else speed.measure
    for name, figure in measure(adapter, task):
        result.figures[name] = figure
        save_result(task, result)


def main() -> None:
    task: Task = pickle.load(sys.stdin.buffer)
    result = Result(task.library)
    try:
        work(task, result)
    except ModuleNotFoundError as error:
        result.problem = f"{error.name} is not installed"
    except Exception as error:
        result.problem = " ".join(f"{type(error).__name__}: {error}".split())[:300]
    save_result(task, result)


if __name__ == "__main__":
    main()
