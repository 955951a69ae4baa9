"""Run libgb and its installed peers side by side, and print the figures as Markdown."""

import argparse
import dataclasses
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import accuracy
import report
import tasks
import workloads
from libraries import ADAPTERS
from libraries.adapter import JOBS, Settings

MOST_HELD_OUT_ROWS = 200_000


class Table(NamedTuple):
    name: str
    x: Any
    y: Any
    classes: int
    held_out: int = 0


def parse_options() -> argparse.Namespace:
    peers = list(ADAPTERS)[1:]
    parser = argparse.ArgumentParser(
        "tools/bench", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--device", choices=["cpu", "gpu"], default="cpu", help="where every library runs")
    add("--peers", nargs="*", choices=peers, default=peers, help="the other libraries to run")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="for each library")
    add("--rounds", type=positive, default=100, help="of boosting")
    add("--depth", type=positive, default=8, help="of each tree")
    add("--seed", type=int, default=0, help="picks the workloads' problems, or the splits")
    add("--json", type=Path, metavar="FILE", help="also write the figures here")

    add = parser.add_argument_group("speed, on synthetic workloads").add_argument
    shapes = list(workloads.SHAPES)
    add("--workloads", nargs="+", choices=shapes, default=["small", "medium"], help="the shapes")
    add("--rows", type=positive, help="in place of each workload's own number")
    add("--jobs", nargs="+", choices=JOBS, default=JOBS, help="latency is for the CPU alone")
    add("--repeats", type=positive, default=3, help="the best of this many timings counts")

    add = parser.add_argument_group("held-out loss on real tables, in place of speed").add_argument
    add("--accuracy", nargs="+", type=Path, metavar="CSV", help="tables of numeric features")
    add("--label", default="1", help="the label's column: a name, or a position from 1")
    add("--splits", type=positive, default=5, help="the loss is the mean over this many")
    return parser.parse_args()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def synthetic_tables(options: argparse.Namespace) -> Iterator[Table]:
    for name in options.workloads:
        shape = workloads.SHAPES[name]
        rows = options.rows or shape.rows
        held_out = min(rows // 4 + 1, MOST_HELD_OUT_ROWS)
        yield Table(
            name, *workloads.make(name, rows + held_out, options.seed), shape.classes, held_out
        )


def real_tables(options: argparse.Namespace) -> Iterator[Table]:
    for path in options.accuracy:
        try:
            yield Table(path.name, *accuracy.read_table(path, options.label))
        except (OSError, ValueError) as error:
            sys.exit(f"{path}: {error}")


def compare(table: Table, options: argparse.Namespace) -> report.Comparison:
    gpu = options.device == "gpu"
    settings = Settings(gpu, options.threads, options.rounds, options.depth, table.classes)
    jobs = tuple(job for job in options.jobs if not (gpu and job == "latency"))
    jobs, repeats = (("accuracy",), options.splits) if options.accuracy else (jobs, options.repeats)
    results = []
    with tempfile.TemporaryDirectory(prefix="gb-bench-") as name:
        folder = Path(name)
        tasks.save_table(folder, table.x, table.y)
        for library in ("libgb", *options.peers):
            print(f"{table.name}: {library}", file=sys.stderr)
            task = tasks.Task(
                library, folder, settings, jobs, repeats, options.seed, table.held_out
            )
            results.append(tasks.run(task))
    rows, columns = table.x.shape
    return report.Comparison(table.name, rows - table.held_out, columns, table.classes, results)


def main() -> int:
    """Fail only if libgb does: a peer that is absent or fails is named in the report."""
    options = parse_options()
    hardware = report.hardware(options.device == "gpu")
    method = (
        f"mean of {options.splits} splits" if options.accuracy else f"best of {options.repeats}"
    )
    print(
        f"# libgb and its peers on the {options.device.upper()}\n\n{hardware}; "
        f"{options.threads} threads. {options.rounds} rounds of depth {options.depth}, "
        f"seed {options.seed}, {method}.\n{report.LEGEND}"
    )
    comparisons = []
    for table in real_tables(options) if options.accuracy else synthetic_tables(options):
        comparisons.append(compare(table, options))
        print(*report.section(comparisons[-1]), sep="\n", flush=True)
        if options.json:
            tables = list(map(dataclasses.asdict, comparisons))
            record = {"hardware": hardware, "options": vars(options), "tables": tables}
            options.json.write_text(json.dumps(record, indent=1, default=str) + "\n")
    return int(any(comparison.results[0].problem for comparison in comparisons))


if __name__ == "__main__":
    sys.exit(main())
