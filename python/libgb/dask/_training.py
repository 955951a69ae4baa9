"""Training, as the client leads it."""

import contextlib
import os
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dask

from .. import _source, _training, _validation
from .._hooks import Round
from .._model import Model, load
from .._model import Path as PathLike
from .._parameters import main_name
from .._progress import Progress
from . import _cluster, _partitions, _runs
from ._cluster import Client
from ._gang import Gang
from ._member import Order
from ._partitions import Arguments, Table

# Choosing the rounds takes so many exchanges that one worker is quicker with a table below this.
_SMALL_BYTES = 8 << 20


def train(
    client: Client,
    X: Any,
    y: Any,
    *,
    valid: Any = None,
    workers: Sequence[str] | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
    verbose: bool | None = None,
    **keywords: Any,
) -> Model:
    """Give the very model that `libgb.train` would on the computed collections.

    `X` is a Dask array or frame. `y`, `weight` and the others that describe rows are collections
    too, however partitioned, or arrays of the client's. `valid` and the other keywords are as in
    `libgb.train`. `workers` lists the addresses of those that may be used; by default, all.

    `checkpoint` and `init_model` are files of the client's. Callbacks run on the first worker.
    Ctrl-C stops after the round, and the KeyboardInterrupt's `model` has all so far.
    """
    _cluster.require_client(client)
    resume = _training.resumes(checkpoint, resume)
    path = None if checkpoint is None else Path(os.fsdecode(checkpoint))
    if path is not None:
        tempfile.TemporaryFile(dir=path.parent).close()  # Fail now rather than after many rounds.
        keywords["checkpoint"] = load(path).to_bytes() if resume else None
    if keywords.get("init_model") is not None:
        keywords["init_model"] = load(keywords["init_model"])

    own = {"X": X, "y": y, **_source.take_facts(keywords)}
    named = [(name, _validation_set(rows)) for name, rows in _validation.by_name(valid)]
    progress = Progress("rounds", verbose)
    with _start(client, own, named, workers, keywords) as gang, progress:
        return _follow(gang, path, progress)


def _validation_set(rows: Any) -> Arguments:
    if not isinstance(rows, tuple) or len(rows) not in (2, 3):
        raise TypeError("a validation set is (X, y) or (X, y, keywords)")
    keywords = dict(rows[2]) if len(rows) > 2 else {}
    facts = _source.take_facts(keywords)
    if keywords:
        raise TypeError(f"a validation set takes no {', '.join(keywords)}")
    return {"X": rows[0], "y": rows[1], **facts}


def _local_ranks(client: Client, workers: Sequence[str] | None) -> dict[str, int]:
    """Give those of the workers that may be used."""
    ranks = _cluster.local_ranks(client)
    if absent := [address for address in workers or () if address not in ranks]:
        raise ValueError(f"the cluster has no worker at {absent[0]!r}")
    if not (ranks if workers is None else workers):
        raise RuntimeError("there are no workers; client.wait_for_workers waits for some")
    return {address: ranks[address] for address in workers or ranks}


def _start(
    client: Client,
    own: Arguments,
    valid: list[tuple[str | None, Arguments]],
    workers: Sequence[str] | None,
    keywords: dict[str, Any],
) -> Gang:
    """Nothing here outlives the call, so Dask may drop a partition from where it first lay."""
    local_ranks = _local_ranks(client, workers)
    training, others = _compute(client, own, valid)
    tables = [training, *(table for _, table in others if table is not None)]
    alone = workers is None and _chooses_rounds(keywords) and _is_small(client, tables)
    addresses, cuts = _divide(client, training, list(local_ranks), 1 if alone else len(local_ranks))
    shares = [
        (name, None if table is None else _share_out(table, len(addresses)))
        for name, table in others
    ]
    orders = [
        Order(
            training.pieces(*cuts[rank : rank + 2]),
            [(name, None if share is None else share[rank]) for name, share in shares],
            keywords,
            local_ranks[address],
        )
        for rank, address in enumerate(addresses)
    ]
    with contextlib.ExitStack() as failure:
        gang = failure.enter_context(Gang(client, addresses, cuts))
        gang.start(orders, {key: each for table in tables for key, each in table.futures().items()})
        failure.pop_all()
    return gang


def _compute(
    client: Client, own: Arguments, valid: list[tuple[str | None, Arguments]]
) -> tuple[Table, list[tuple[str | None, Table | None]]]:
    """Give the training set and the validation sets, among which None stands for it."""
    separate = {at: rows for at, (_, rows) in enumerate(valid) if not _is_part_of(rows, own)}
    training, *tables = _partitions.compute(client, [own, *separate.values()])
    kept = {
        at: table
        for at, table in zip(separate, tables, strict=True)
        if not table.repeats(client, training)
    }
    return training, [(name, kept.get(at)) for at, (name, _) in enumerate(valid)]


def _is_part_of(rows: Arguments, own: Arguments) -> bool:
    """Whether a validation set is the very collections of the training set."""
    tokenize = dask.base.tokenize
    return all(name in own and tokenize(rows[name]) == tokenize(own[name]) for name in rows)


def _chooses_rounds(keywords: dict[str, Any]) -> bool:
    return all(keywords[name] in (None, "auto") for name in keywords if main_name(name) == "rounds")


def _is_small(client: Client, tables: list[Table]) -> bool:
    keys = [part.key for table in tables for part in table.parts]
    return bool(sum(client.nbytes(keys, summary=False).values()) < _SMALL_BYTES)


def _divide(
    client: Client, table: Table, workers: list[str], most: int
) -> tuple[list[str], list[int]]:
    holders = client.who_has(table.parts)
    homes = [holders.get(part.key, ()) for part in table.parts]
    addresses, wanted = _runs.choose_runs(table.starts, homes, workers, most)
    cuts = table.keep_groups_whole(wanted)
    if _runs.longest(cuts) > 1.5 * _runs.longest(wanted):
        warnings.warn(
            f"to keep groups whole, one worker takes {_runs.longest(cuts):,} of the {cuts[-1]:,} "
            "rows; put the rows of each group together",
            stacklevel=4,
        )
    return addresses, cuts.tolist()


def _share_out(table: Table, count: int) -> list[list[dict[str, _partitions.Piece]]]:
    cuts = table.keep_groups_whole(_runs.even_cuts(table.starts, count)).tolist()
    return [table.pieces(*cuts[rank : rank + 2]) for rank in range(count)]


def _follow(gang: Gang, checkpoint: Path | None, progress: Progress) -> Model:
    def catch_up(*, stop: bool = False) -> Round | None:
        if not (checkpoint or progress.is_shown or stop):
            return None
        try:
            latest, content = gang.news(stop=stop)
        except OSError:  # If the first worker is lost, the training itself says so.
            return None
        if latest:
            progress.update(latest.done, latest.rounds)
        if checkpoint and content:
            Model.from_bytes(content).save(checkpoint)
        return latest

    try:
        return Model.from_bytes(gang.finish(catch_up))
    except KeyboardInterrupt as interrupt:
        if catch_up(stop=True):  # Before the first round, there is nothing to wait for.
            with contextlib.suppress(ConnectionError):  # Ctrl-C may have reached the workers too.
                _training.attach(interrupt, "model", Model.from_bytes(gang.finish(catch_up)))
        raise
    finally:
        catch_up()
