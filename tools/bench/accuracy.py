"""Held-out loss, and the real tables to measure it on."""

import csv
import math
from pathlib import Path
from typing import Any

import numpy as np

from libraries.adapter import Settings, Table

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


def held_out_loss(predictions: Any, table: Table, settings: Settings) -> float | None:
    """Give the loss that suits the objective, or None for those that have no common one."""
    objective = settings.in_xgboost_terms()["objective"]
    predictions, y = np.ravel(predictions), table.y.ravel()
    if objective.startswith(("survival:", "reg:expectile")):
        return None
    if table.groups is not None:
        return 1 - _ndcg(predictions, y, int(np.sum(table.groups == table.groups[0])))
    if objective in ("reg:absoluteerror", "reg:quantileerror"):
        level, misses = settings.more.get("quantile_alpha", 0.5), y - predictions
        return float(np.mean(np.maximum(level * misses, (level - 1) * misses)))
    classes = settings.classes if objective in ("binary:logistic", "multi:softprob") else 0
    return loss(predictions.reshape(-1, classes) if classes > 2 else predictions, y, classes)


def _ndcg(scores: Any, y: Any, group_rows: int) -> float:
    """Give the mean NDCG of groups that are all of one size."""
    gains = 2 ** y.reshape(-1, group_rows) - 1
    ranked = np.take_along_axis(gains, np.argsort(-scores.reshape(gains.shape)), axis=1)
    discounts = 1 / np.log2(np.arange(group_rows) + 2)
    return float(np.mean(ranked @ discounts / (-np.sort(-gains) @ discounts)))


def read_table(path: Path, label: str) -> tuple[Any, Any, int]:
    """Give the features, the labels and the number of classes of a CSV file.

    `label` is a name, or a position from 1. Text or two-valued labels classify. A feature of text
    is numbered in alphabetical order.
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
    columns = zip(*rows[:6], strict=True)
    if any(not _is_number(first) and all(map(_is_number, rest)) for first, *rest in columns):
        del rows[0], labels[0]

    x = np.column_stack([_numbers(column) for column in zip(*rows, strict=True)])
    if any(field in MISSING for field in labels):
        raise ValueError("a label is missing")
    y = np.array(labels, np.float32 if all(map(_is_number, labels)) else str)
    classes, indices = np.unique(y, return_inverse=True)
    if y.dtype == np.float32 and len(classes) != 2:
        return x, y, 0
    return x, indices.astype(np.float32), len(classes)


def _numbers(fields: tuple[str, ...]) -> Any:
    if all(map(_is_number, fields)):
        return np.array([_number(field) for field in fields], np.float32)
    return np.unique(fields, return_inverse=True)[1].astype(np.float32)


def _number(field: str) -> float:
    return math.nan if field in MISSING else float(field)


def _is_number(field: str) -> bool:
    try:
        _number(field)
    except ValueError:
        return False
    return True
