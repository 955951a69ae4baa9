"""Workers that are threads of one process."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import libgb as gb


def on_each(count, work):
    """Give the finished future of `work(workers)` for each rank."""
    with ThreadPoolExecutor(count) as pool:
        return [pool.submit(work, workers) for workers in gb.thread_workers(count)]


def results(count, work):
    return [future.result() for future in on_each(count, work)]


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7, 8, 13])
@pytest.mark.parametrize("length", [0, 1, 65, 140_001])
def test_sums_are_exact(count, length):
    draw = np.random.default_rng(0)
    shifts = np.repeat(draw.integers(4, 66, length // 100 + 1), 100)[:length]
    values = (draw.integers(-(2**63), 2**63, (count, length)) >> shifts) * (shifts < 64)
    expected = values.sum(axis=0)
    results(count, lambda workers: workers.sum(values[workers.rank]))
    assert_array_equal(values, np.broadcast_to(expected, values.shape))


def test_a_value_at_the_edge_of_a_width_survives_packing():
    edges = [sign * 2**bit + step for bit in range(64) for sign in (1, -1) for step in (-1, 0)]
    edges = [edge for edge in edges if -(2**63) <= edge < 2**63]
    values = np.zeros((2, len(edges), 64), np.int64)  # One in each block.
    values[0, :, 7] = edges
    results(2, lambda workers: workers.sum(values[workers.rank].ravel()))
    assert values[1].sum(axis=1).tolist() == edges


@pytest.mark.parametrize("count", [1, 2, 3, 6, 8])
def test_parts_of_any_length_are_gathered(count):
    owners = np.repeat(np.arange(count), [5, 0, 1, 300, 0, 2, 9, 4][:count])
    whole = np.random.default_rng(0).integers(1, 256, len(owners), np.uint8)
    starts = np.searchsorted(owners, range(count + 1)).tolist()
    contents = [whole * (owners == rank) for rank in range(count)]
    results(count, lambda workers: workers.gather(contents[workers.rank], starts))
    assert_array_equal(contents, [whole] * count)


def test_no_worker_is_a_hub(monkeypatch):
    count, length = 24, 1 << 19
    kind, received = type(gb.thread_workers(1)[0]), [[] for _ in range(count)]
    send = kind.send

    def counted(self, peer, message):
        received[peer].append(len(message))
        send(self, peer, message)

    monkeypatch.setattr(kind, "send", counted)
    results(count, lambda workers: workers.sum(np.full(length, 2**24)))
    assert max(map(sum, received)) < 3 * 4 * length
    assert max(map(len, received)) <= 8


def test_workers_that_are_out_of_step_are_told():
    for future in on_each(2, lambda workers: workers.sum(np.ones(9 + workers.rank, np.int64))):
        with pytest.raises(RuntimeError, match="out of step"):
            future.result()


def share(workers, *arrays):
    """Give a worker's rows. The second has none."""
    cuts = [0, 250, 250, 600]
    return [array[cuts[workers.rank] : cuts[workers.rank + 1]] for array in arrays]


def test_threads_on_different_backends_give_the_model_of_one(x, y):
    table = pd.DataFrame(x).add_prefix("x").assign(word=[f"w{row // 100}" for row in range(600)])
    labels = np.where(np.arange(600) > 500, "late", np.where(y > 0, "high", "low"))
    keywords = {"rounds": 5, "subsample": 0.6}

    def work(workers):
        rows, backend = share(workers, table, labels), ("omp", "omp", "reference")[workers.rank]
        valid = [tuple(rows), tuple(share(workers, table[::-1], labels))]
        return gb.train(*rows, valid=valid, workers=workers, backend=backend, **keywords).to_bytes()

    alone = gb.train(table, labels, valid=[(table, labels), (table[::-1], labels)], **keywords)
    assert results(3, work) == [alone.to_bytes()] * 3


@pytest.mark.parametrize("given", [False, True])
def test_threads_cross_validate_a_dataset(x, y, given):
    folds = np.arange(600) // 200 * 7

    def work(workers):
        *rows, own = share(workers, x, y, folds)
        return gb.cv(gb.Dataset(*rows, workers=workers), folds=own if given else 3, rounds=3)

    alone = gb.cv(x, y, folds=folds if given else 3, rounds=3)
    for result in results(3, work):
        assert result.models[2].to_bytes() == alone.models[2].to_bytes()


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"weight": [1]}, "weight has the shape"),
        ({"checkpoint_rounds": 0}, "checkpoint_rounds must be positive"),
        ({"max_bin": 1}, "max_bin"),
        ({"max_dept": 3}, "max_dept"),
        ({"callbacks": [lambda latest: 0 / (latest.done - 2)]}, "division by zero"),
    ],
)
def test_one_threads_failure_is_raised_in_all(x, y, keywords, cause):
    def work(workers):
        own = keywords if workers.rank == 2 else {}
        return gb.train(*share(workers, x, y), workers=workers, rounds=5, **own)

    *others, failed = (future.exception() for future in on_each(3, work))
    assert cause in str(failed)
    for error in others:
        assert str(error).startswith("worker 2 failed")
        assert error.__cause__ is failed


def test_a_transports_exception_comes_through_the_core(x, y):
    def work(workers):
        def send(peer, message):
            raise TimeoutError("the link is down")

        callbacks = [lambda latest: setattr(workers, "send", send)]
        return gb.train(*share(workers, x, y), workers=workers, rounds=2, callbacks=callbacks)

    for future in on_each(3, work):
        assert "the link is down" in repr(future.exception())
