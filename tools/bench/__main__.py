"""Run libgb and its installed peers side by side, and print the table as Markdown."""

import argparse
import contextlib
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import report
from cases import Case, Host, Request, Size, size_of
from libraries import LIBRARIES, OURS, PEERS
from lines import SECTIONS, Line, Lines
from processes import Workers
from records import Record, Records
from stock import Stock
from trials import timed


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tools/bench", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument_group("what to measure").add_argument
    add("--device", choices=["cpu", "gpu"], default="cpu", help="where every library runs")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), help="for each library")
    add("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="of the table")
    add("--lines", type=re.compile, default="", metavar="REGEX", help="those whose names match")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="the others to run")
    add("--real", nargs="+", default=[], metavar="CSV:LABEL", help="a name, or a position from 1")
    add("--splits", type=positive, default=3, help="of each real table")
    add("--seed", type=int, default=0, help="picks the problems, row counts and splits")
    add("--depth", type=positive, default=8, help="where a line names none")

    add = parser.add_argument_group("time").add_argument
    add("--allowance", type=float, default=1, metavar="S", help="sizes the measurements")
    add("--limit", type=float, default=20, metavar="S", help="a timing is stopped after this")
    add("--deadline", type=float, metavar="S", help="no case is begun after this")
    add("--rounds", type=positive, default=100, help="at most")
    add("--rows", type=positive, help="at most")
    add("--repeats", type=positive, default=1, help="of each fit, at least")

    add = parser.add_argument_group("results").add_argument
    add("--json", type=Path, metavar="FILE", help="appended to; what it has is not measured again")
    add(
        "--again",
        nargs="+",
        choices=LIBRARIES,
        default=[],
        help="measure these and their variants anew",
    )
    add("--report", action="store_true", help="measure nothing, and print every host's table")
    add("--list", action="store_true", help="measure nothing, and list the cases and their sizes")
    add("--cache", type=Path, metavar="FOLDER", help="keeps compiled trees for later runs")
    return parser.parse_args()


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def chosen_lines(host: Host, real_tables: list[str], options: argparse.Namespace) -> list[Line]:
    lines = Lines(host).all(real_tables)
    chosen = [line for line in lines if line.section in options.sections]
    return [line for line in chosen if options.lines.search(line.name)]


def plan(lines: list[Line], peers: list[str]) -> list[tuple[Case, list[str]]]:
    """Give each case once, with the libraries that it needs."""
    cases: dict[str, tuple[Case, list[str]]] = {}
    for case, library in (need for line in lines for need in line.needs()):
        libraries = cases.setdefault(case.name, (case, []))[1]
        if library not in libraries and library in (*OURS, *peers):
            libraries.append(library)
    return list(cases.values())


def measure(host: Host, records: Records, scratch: Path, options: argparse.Namespace) -> None:
    start = time.monotonic()
    request = Request(*(vars(options)[name] for name in Request._fields))
    stock = Stock(scratch, options.cache or scratch, host, options.allowance)
    names = [add_real_table(stock, text) for text in options.real]
    found = records.by_host[host]
    with contextlib.closing(Workers(options.limit)) as workers:
        for case, libraries in plan(chosen_lines(host, names, options), options.peers):
            size = size_of(case, host, request)
            if options.list:
                print(f"{case.name}: {size}: {' '.join(libraries)}")
                continue
            libraries = [
                name
                for name in libraries
                if name.startswith(tuple(options.again))
                or not is_done(found.get((case.name, name)), size)
            ]
            if options.deadline and time.monotonic() - start > options.deadline:
                print("The deadline has passed.", file=sys.stderr)
                return
            if not libraries:
                continue
            trial = stock.trial(case, size)
            workers.start([] if case.cold else libraries, trial.settings)
            for library in libraries:
                outcome, seconds = timed(workers.run, library, trial)
                real_table = case.table if case.real else None
                records.add(Record(host, case.name, library, size, outcome, real_table, seconds))
            spent = (f"{name} {found[case.name, name].seconds:.1f}" for name in libraries)
            print(f"{time.monotonic() - start:4.0f} s {case.name}:", *spent, file=sys.stderr)


def is_done(record: Record | None, size: Size) -> bool:
    """A library that could not start may have been installed since."""
    return bool(record and record.size == size and record.outcome.version)


def add_real_table(stock: Stock, text: str) -> str:
    path, _, label = text.rpartition(":") if ":" in text else (text, "", "1")
    try:
        stock.add_real_table(Path(path), label)
    except (OSError, ValueError) as error:
        sys.exit(f"{path}: {error}")
    return Path(path).name


def main() -> int:
    """Fail only if libgb does: a peer that is absent or fails is named in the report."""
    options = parse_options()
    records = Records(options.json)
    hosts = list(records.by_host)
    if not options.report:
        gpu, avx512 = options.device == "gpu", "avx512bw" in Path("/proc/cpuinfo").read_text()
        hosts = [Host(report.hardware(gpu), gpu, options.threads, avx512)]
        with tempfile.TemporaryDirectory(prefix="gb-bench-") as scratch:
            measure(hosts[0], records, Path(scratch), options)
    if options.list:
        return 0
    print(report.LEGEND)
    for host in hosts:
        found = records.by_host[host]
        real_tables = list(dict.fromkeys(r.real_table for r in found.values() if r.real_table))
        print(*report.on_host(host, chosen_lines(host, real_tables, options), found), sep="\n")
    every = (record for host in hosts for record in records.by_host[host].values())
    return int(any(r.outcome.problem and r.library.startswith("libgb") for r in every))


if __name__ == "__main__":
    sys.exit(main())
