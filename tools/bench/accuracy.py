"""Held-out loss, and the real tables to measure it on."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from libraries.adapter import Adapter
from tasks import Task, load_table

MISSING = ("", "?", "NA")


def loss(predictions: Any, y: Any, classes: int) -> float:
    """Give the log loss of a classifier, or else the root of the mean squared error."""
    predictions = np.asarray(predictions, np.float64)
    if not classes:
        return float(np.sqrt(np.mean((predictions - y) ** 2)))
    if classes == 2:
        predictions = np.column_stack([1 - predictions, predictions])
    chosen = predictions[np.arange(len(y)), y.astype(np.intp)]
    return float(-np.mean(np.log(np.maximum(chosen, 1e-15))))


def measure(adapter: Adapter, task: Task) -> Iterator[tuple[str, float]]:
    """Hold out a random fifth of the rows, again and again."""
    if "fit" not in adapter.jobs:
        return
    x, y = load_table(task.folder)
    random = np.random.default_rng(task.seed)
    losses = []
    for _ in range(task.repeats):
        held_out, kept = np.split(random.permutation(len(y)), [len(y) // 5])
        predict = adapter.predictor(adapter.fit(adapter.bin(x[kept], y[kept])))
        losses.append(loss(predict(x[held_out]), y[held_out], task.settings.classes))
    yield "loss", float(np.mean(losses))


def read_table(path: Path, label: str) -> tuple[Any, Any, int]:
    """Give the features, the labels and the number of classes of a CSV file of numbers.

    `label` is a name, or a position from 1. Text or two-valued labels classify.
    """
    with path.open(newline="", encoding="utf-8-sig") as file:
        delimiter = max(",\t;|", key=file.readline().count)
        file.seek(0)
        rows = [row for row in csv.reader(file, delimiter=delimiter, skipinitialspace=True) if row]
    if len(rows) < 6 or len(set(map(len, rows))) != 1:
        raise ValueError("a table needs at least six rows, all of one length")
    positions = [str(position + 1) for position in range(len(rows[0]))]
    if label not in positions and label not in rows[0]:
        raise ValueError(f"there is no column {label!r}")
    column = (positions if label in positions else rows[0]).index(label)
    labels = [row.pop(column) for row in rows]
    if not all(map(_is_number, rows[0])):
        del rows[0], labels[0]

    x = np.array([[_number(field) for field in row] for row in rows], np.float32)
    if any(field in MISSING for field in labels):
        raise ValueError("a label is missing")
    y = np.array(labels, np.float32 if all(map(_is_number, labels)) else str)
    classes, indices = np.unique(y, return_inverse=True)
    if y.dtype == np.float32 and len(classes) != 2:
        return x, y, 0
    return x, indices.astype(np.float32), len(classes)


def _number(field: str) -> float:
    return math.nan if field in MISSING else float(field)


def _is_number(field: str) -> bool:
    try:
        _number(field)
    except ValueError:
        return False
    return True
