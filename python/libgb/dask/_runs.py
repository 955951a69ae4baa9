"""Dividing rows among workers. Each takes one run of them, since the core numbers rows by rank."""

import itertools
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

# Row numbers that rise from zero to the number of rows.
Cuts: TypeAlias = NDArray[np.int64]

# Partitions stay put unless moving them would shorten the longest run by this factor.
_WORTH_MOVING = 1.25


class Spans(NamedTuple):
    """Each of some groups, with the first and the last row that it has."""

    groups: NDArray[Any]
    firsts: NDArray[np.int64]
    lasts: NDArray[np.int64]


def choose_runs(
    starts: Cuts, homes: Sequence[Collection[str]], workers: Collection[str], most: int
) -> tuple[list[str], Cuts]:
    """Give at `most` so many of the workers, by rank, and the cuts between their runs.

    Partition n has the rows from starts[n] up to starts[n + 1], and lies on homes[n].
    """
    filled = np.flatnonzero(np.diff(starts))
    if not len(filled):
        return [min(workers)], np.zeros(2, np.int64)
    even = np.unique(even_cuts(starts, min(most, len(filled))))
    owners = [min(set(homes[part]) & set(workers), default="") for part in filled.tolist()]
    changes = [at for at, owner in enumerate(owners) if at == 0 or owner != owners[at - 1]]
    team, cuts = [owners[at] for at in changes], np.append(starts[filled[changes]], starts[-1])
    lie_in_runs = len(set(team) - {""}) == len(team) <= most
    if lie_in_runs and longest(cuts) <= _WORTH_MOVING * longest(even):
        return team, cuts
    return _match(even, starts, homes, workers), even


def even_cuts(starts: Cuts, count: int) -> Cuts:
    """Cut between partitions into `count` runs, of which some may be empty."""
    return nearest(starts, np.arange(count + 1) * starts[-1] // count)


def nearest(allowed: Cuts, wanted: Cuts) -> Cuts:
    after = np.searchsorted(allowed, wanted)
    above, below = allowed[after], allowed[np.maximum(after - 1, 0)]
    return np.where(above - wanted <= wanted - below, above, below)


def longest(cuts: Cuts) -> int:
    return int(np.diff(cuts).max())


def unite(spans: Spans) -> Spans:
    """Join the spans that each group has, which are listed in the order of their rows."""
    groups, first = np.unique(spans.groups, return_index=True)
    last = np.unique(spans.groups[::-1], return_index=True)[1]
    return Spans(groups, spans.firsts[first], spans.lasts[::-1][last])


def between_groups(spans: Spans) -> Cuts:
    """Give every cut that divides no group."""
    order = np.argsort(spans.firsts)
    reached = np.append(0, np.maximum.accumulate(spans.lasts[order]) + 1)
    return np.asarray(reached[np.append(spans.firsts[order], reached[-1]) == reached])


def _match(
    cuts: Cuts, starts: Cuts, homes: Sequence[Collection[str]], workers: Collection[str]
) -> list[str]:
    """Give each run to a worker, beginning with those that hold the most of one already."""
    held: Counter[tuple[int, str]] = Counter()
    for (start, end), own in zip(itertools.pairwise(starts.tolist()), homes, strict=True):
        run = int(np.searchsorted(cuts, start, "right")) - 1
        held.update({(run, home): end - start for home in own if end > start})
    team, idle = [""] * (len(cuts) - 1), set(workers)
    for (run, home), _ in held.most_common():
        if not team[run] and home in idle:
            team[run] = home
            idle.remove(home)
    spare = iter(sorted(idle))
    return [address or next(spare) for address in team]
