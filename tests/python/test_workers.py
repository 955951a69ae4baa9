"""Workers that are threads of one process."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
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
