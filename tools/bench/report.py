"""The figures as Markdown."""

import os
import platform
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tasks import Result


@dataclass
class Comparison:
    table: str
    rows: int
    columns: int
    classes: int
    results: list[Result]  # libgb's comes first.


class Column(NamedTuple):
    figure: str
    heading: str
    unit: float = 1
    ratio: str | None = "cost"  # Or "rate", where more is better, or "percent".
    digits: int = 3


TABLES = (
    (
        Column("bin_seconds", "Bin, s"),
        Column("fit_seconds", "Fit, s"),
        Column("train_seconds", "Both, s"),
        Column("peak_bytes", "Peak host memory, MB", 1e6),
        Column("loss", "Held-out loss", ratio="percent", digits=5),
    ),
    (
        Column("predict_host_rate", "Predict, M rows/s", 1e6, "rate"),
        Column("predict_device_rate", "Predict on device, M rows/s", 1e6, "rate"),
        Column("shap_host_rate", "SHAP, rows/s", ratio="rate"),
        Column("shap_host_rows", "Rows", ratio=None),
        Column("shap_device_rate", "SHAP on device, rows/s", ratio="rate"),
        Column("shap_device_rows", "Rows", ratio=None),
        Column("predict_row_seconds", "Predict one row, µs", 1e-6),
        Column("shap_row_seconds", "SHAP one row, µs", 1e-6),
    ),
)

LEGEND = (
    "In brackets: how many times libgb's time or memory the peer takes, "
    "and how far its loss is above libgb's."
)


def hardware(gpu: bool) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    parts = [f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"]
    if gpu:
        import libgb

        parts += [
            device.name
            for backend in libgb.backends()
            for device in backend.devices
            if device.memory_bytes
        ]
    return "; ".join(parts)


def section(comparison: Comparison) -> Iterator[str]:
    kind = f"{comparison.classes} classes" if comparison.classes else "regression"
    yield (
        f"\n## {_plain(comparison.table)}: {comparison.rows:,} rows, "
        f"{comparison.columns:,} columns, {kind}"
    )
    for columns in TABLES:
        yield from _table(columns, comparison.results)
    for result in comparison.results:
        if result.problem:
            yield f"\n{_name(result)}: {_plain(result.problem)}"


def _table(columns: tuple[Column, ...], results: list[Result]) -> Iterator[str]:
    shown = [column for column in columns if any(column.figure in r.figures for r in results)]
    if not shown:
        return
    yield "\n" + _line("Library", [column.heading for column in shown])
    yield _line("---", ["---:"] * len(shown))
    for result in results:
        cells = [_cell(column, result, results[0]) for column in shown]
        if any(cells):
            yield _line(_name(result), cells)


def _cell(column: Column, result: Result, ours: Result) -> str:
    figure, own = result.figures.get(column.figure), ours.figures.get(column.figure)
    if figure is None:
        return ""
    text = _number(figure / column.unit, column.digits)
    if result is ours or not (column.ratio and figure and own):
        return text
    if column.ratio == "percent":
        return f"{text} ({figure / own - 1:+.2%})"
    return f"{text} ({_number(own / figure if column.ratio == 'rate' else figure / own, 3)}x)"


def _number(value: float, digits: int) -> str:
    return f"{value:,.0f}" if value >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def _name(result: Result) -> str:
    return f"{result.library} {result.version or ''}".rstrip()


def _line(first: str, cells: list[str]) -> str:
    return f"| {' | '.join([first, *cells])} |"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>&])", r"\\\1", text)
