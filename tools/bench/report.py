"""The table as Markdown."""

import os
import platform
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

import limits
import workloads
from cases import Case, Host
from libraries import LIBRARIES
from lines import MEAN_TARGETS, SECTIONS, Line
from records import Record

Found: TypeAlias = Mapping[tuple[str, str], Record]

LOSS_TOLERANCE = 0.01
LEAST_BOUNDED_COLUMNS = 28
POOL_BYTES = {False: 600 << 20, True: 2 << 30}  # The most that the bound allows, by device.
BIN_BYTES = 16

LEGEND = """\
A ratio is the peer's figure over libgb's, so **below 1 libgb is the worse**. `>` marks a peer that
was stopped at the time limit, and `~` one whose time was scaled up from fewer rows. Loss is libgb's
held-out loss over XGBoost's, or without XGBoost over the best peer's, and may be 1% higher at most.
A size is rows × rounds, the same for every library."""


class Ratio(NamedTuple):
    value: float
    library: str
    mark: str

    def __str__(self) -> str:
        return f"{self.mark}{_number(self.value)}"


@dataclass
class Verdict:
    line: Line
    ours: Record
    ratios: dict[str, Ratio]
    loss: float | None

    @property
    def figure(self) -> float | None:
        return self.ours.outcome.figures.get(self.line.figure)

    @property
    def best(self) -> Ratio | None:
        return min(self.ratios.values(), default=None)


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


def on_host(host: Host, lines: Sequence[Line], found: Found) -> Iterator[str]:
    """Leave out the lines on which libgb has not been run."""
    lines = [line for line in lines if (line.case.name, line.subject) in found]
    keys = dict.fromkeys((case.name, library) for line in lines for case, library in line.needs())
    records = [found[key] for key in keys if key in found]
    if not records:
        return
    vectors = "" if host.gpu else ", AVX-512" if host.avx512 else ", without AVX-512"
    yield f"\n## {'GPU' if host.gpu else 'CPU'}: {host.hardware}{vectors}; threads: {host.threads}"
    versions = {r.library: r.outcome.version for r in records if r.outcome.version}
    named = [f"{name} {version}" for name, version in versions.items() if "libgb-" not in name]
    seeds = sorted({record.size.seed for record in records})
    yield f"\n{', '.join(named)}. Seed {', '.join(map(str, seeds))}."
    for section, title in SECTIONS.items():
        if chosen := [line for line in lines if line.section == section]:
            yield f"\n### {title}\n"
            writer = {"memory": _memory, "limits": _limits}.get(section, _comparisons)
            yield from _table(list(writer([_judge(line, found) for line in chosen], found)))
    yield from _problems(records)


def _judge(line: Line, found: Found) -> Verdict:
    ours = found[line.case.name, line.subject]
    rivals = {name: found.get((line.case.name, name)) for name in line.rivals}
    alike = {name: r for name, r in rivals.items() if r and r.size[:-1] == ours.size[:-1]}
    if line.base and (base := found.get((line.base.name, line.subject))):
        alike = {line.subject: base}
    figure, loss = ours.outcome.figures.get(line.figure), ours.outcome.figures.get("loss")
    ratios, losses = {}, {}
    for name, record in alike.items():
        theirs = record.outcome.beyond | record.outcome.figures
        if loss and theirs.get("loss") and not line.base:
            if LIBRARIES[name].approximate and theirs["loss"] > loss * (1 + LOSS_TOLERANCE):
                continue
            losses[name] = loss / theirs["loss"] - 1
        if figure and line.figure in theirs:
            scaled = "~" if theirs.get("rows", record.size.batch) < record.size.batch else ""
            mark = scaled if line.figure in record.outcome.figures else ">"
            ratios[name] = Ratio(theirs[line.figure] / figure, name, mark)
    verdict = Verdict(line, ours, ratios, losses.get("xgboost"))
    if verdict.loss is None and verdict.best:
        verdict.loss = losses.get(verdict.best.library)
    return verdict


def _comparisons(verdicts: list[Verdict], _: Found) -> Iterator[dict[str, str]]:
    for verdict in verdicts:
        line, best, xgboost = verdict.line, verdict.best, verdict.ratios.get("xgboost")
        targets = {"": (line.target, best), " XGBoost": (line.xgboost_target, xgboost)}
        goals = {name: pair for name, pair in targets.items() if pair[0]}
        checks = [_reaches(ratio, target) for target, ratio in goals.values()]
        if checks and verdict.loss is not None:
            checks.append(verdict.loss <= LOSS_TOLERANCE)
        yield {
            "Case": _plain(line.name),
            "Size": _size(verdict),
            "libgb": _quantity(verdict.figure, line.figure),
            "Best peer": best.library if best and not line.base else "",
            "Ratio": str(best or ""),
            "XGBoost": str(xgboost or ""),
            "Loss": "" if verdict.loss is None else f"{verdict.loss:+.2%}",
            "Target": ", ".join(f"{_number(t or 0)}{name}" for name, (t, _) in goals.items()),
            "Met": _met(checks),
        }
    if verdicts[0].line.section not in ("interfaces", "scaling", "auto", "threads", "avx2"):
        yield _means(verdicts)


def _means(verdicts: list[Verdict]) -> dict[str, str]:
    def mean(ratios: list[Ratio | None]) -> Ratio | None:
        known = [ratio for ratio in ratios if ratio and ratio.library != "copy"]
        mark = ">" * any(ratio.mark == ">" for ratio in known)
        values = [ratio.value for ratio in known]
        return Ratio(statistics.geometric_mean(values), "", mark) if known else None

    best = mean([verdict.best for verdict in verdicts])
    target = MEAN_TARGETS.get(verdicts[0].line.section)
    return {
        "Case": "**Geometric mean**",
        "Ratio": str(best or ""),
        "XGBoost": str(mean([verdict.ratios.get("xgboost") for verdict in verdicts]) or ""),
        "Target": str(target or ""),
        "Met": _met([_reaches(best, target)] if target else []),
    }


def _memory(verdicts: list[Verdict], _: Found) -> Iterator[dict[str, str]]:
    for verdict in verdicts:
        xgboost, bound = verdict.ratios.get("xgboost"), _bound(verdict.line.case, verdict.ours)
        checks = [_reaches(xgboost, verdict.line.xgboost_target)]
        if bound and verdict.figure:
            checks.append(verdict.figure <= bound)
        yield {
            "Case": verdict.line.name,
            "Size": _size(verdict),
            "libgb": _quantity(verdict.figure, "peak"),
            "XGBoost": str(xgboost or ""),
            "Bound": _quantity(bound, "peak"),
            "Met": _met(checks),
        }


def _bound(case: Case, ours: Record) -> float | None:
    shape, size = workloads.SHAPES[case.table], ours.size
    if size.columns < LEAST_BOUNDED_COLUMNS or shape.stored < 1:
        return None
    leaves = case.feature.settings.get("max_leaves") or 2**size.depth
    pool = min(leaves * size.columns * 256 * BIN_BYTES, POOL_BYTES[ours.host.gpu])
    outputs = shape.classes if shape.classes > 2 else 1
    return float(size.rows * (2.5 * size.columns + 32 * outputs) + pool)


def _limits(verdicts: list[Verdict], found: Found) -> Iterator[dict[str, str]]:
    for verdict in verdicts:
        line = verdict.line
        record = found.get((line.base.name, line.subject)) if line.base else None
        if not record or record.outcome.problem or not verdict.figure:
            continue
        row, most = {"Kernel": line.name}, record.outcome.figures
        for name, amount in limits.work(line.case.job, verdict.ours.size, most):
            rate = amount / verdict.figure
            row[f"G {name}/s"] = f"{_number(rate / 1e9)} of {_number(most[name] / 1e9)}"
            row[f"Share of {name}"] = f"{rate / most[name]:.1%}"
        yield row


def _problems(records: list[Record]) -> Iterator[str]:
    cases: dict[tuple[str, str], list[str]] = defaultdict(list)
    for record in records:
        if record.outcome.problem:
            started = record.outcome.version is not None
            cases[record.library, record.outcome.problem] += [record.case] * started
    if cases:
        yield "\n### What did not run\n"
    for (library, problem), names in cases.items():
        where = "; ".join(names[:3]) + (f"; {len(names) - 3} more" if len(names) > 3 else "")
        yield _plain(f"- {library}: {problem}" + (f", on {where}" if names else ""))


def _reaches(ratio: Ratio | None, target: float | None) -> bool | None:
    """Give None where that is not known."""
    if ratio is None or target is None:
        return None
    return ratio.value >= target or (None if ratio.mark == ">" else False)


def _met(checks: list[bool | None]) -> str:
    return "**no**" if False in checks else "?" if None in checks else "yes" if checks else ""


def _table(rows: list[dict[str, str]]) -> Iterator[str]:
    headings = [name for name in (rows or [{}])[0] if any(row.get(name) for row in rows)]
    rule = ["---" if name in ("Case", "Kernel", "Best peer") else "--:" for name in headings]
    for cells in (headings, rule, *([row.get(name, "") for name in headings] for row in rows)):
        yield f"| {' | '.join(cells)} |" if rows else ""


def _size(verdict: Verdict) -> str:
    size = verdict.ours.size
    if not verdict.line.case.trains:
        return "" if size.batch == verdict.line.case.batch else f"only {size.batch:,} rows"
    return f"{size.rows:,} × {size.rounds}" if size.rows else f"all × {size.rounds}"


def _quantity(value: float | None, figure: str) -> str:
    if value is None:
        return ""
    if figure == "peak":
        return f"{_number(value / 1e6)} MB"
    unit, scale = ("s", 1) if value >= 1 else ("ms", 1e3) if value >= 1e-3 else ("µs", 1e6)
    return f"{_number(value * scale)} {unit}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>&|])", r"\\\1", text)
