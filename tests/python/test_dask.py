"""Training, predicting and explaining on a cluster of three worker processes."""

import os
import signal
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor

import dask
import dask.array as da
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import libgb as gb
import libgb.dask
from libgb.dask import _cluster, _gang, _runs

ROWS = 1500
SAMPLED = {"rounds": 6, "max_depth": 4, "subsample": 0.7, "colsample_bytree": 0.8, "seed": 3}
ENDLESS = {"rounds": 100_000, "learning_rate": 0.01, "max_depth": 2}
PRIVATE = {
    "host": "127.0.0.1",
    "memory_limit": 0,  # Or Dask would pause the workers on a small machine.
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(n_workers=3, threads_per_worker=1, **PRIVATE) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    """Each test must leave the workers as it found them."""
    with distributed.Client(cluster) as client:
        client.wait_for_workers(3)
        yield client
        until(lambda: not any(client.run(remains).values()))


def until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def nested(function):
    """Have a function pickled by value, since the workers cannot import this module."""
    function.__module__ = "__main__"
    return function


@nested
def remains(dask_worker):
    handlers = [name for name in dask_worker.handlers if name.startswith("libgb")]
    files = [name for name in os.listdir(dask_worker.local_directory) if name.startswith("libgb")]
    return handlers + files + [task.key for task in dask_worker.state.all_running_tasks]


@pytest.fixture(scope="module")
def frame():
    """Rare categories, and one of the classes, occur only near one end."""
    draw = np.random.default_rng(0)
    frame = pd.DataFrame(draw.normal(size=(ROWS, 3)), np.arange(ROWS) * 2, ["a", "b", "c"])
    frame.loc[draw.random(ROWS) < 0.1, "b"] = np.nan
    frame["zone"] = np.append(draw.choice(["north", "south"], ROWS - 90), ["east"] * 90)
    frame["branch"] = np.append([7] * 50, draw.integers(100, 104, ROWS - 50))
    frame["value"] = frame.a * frame.c + (frame.zone == "east") + draw.normal(size=ROWS) / 2
    frame["grade"] = np.append(np.where(frame.value[:-60] > 0, "high", "low"), ["late"] * 60)
    frame["weight"] = np.append(np.ones(700), draw.random(ROWS - 700))
    return frame


FEATURES = ["a", "b", "c", "zone", "branch"]


def place(client, array, lengths, homes):
    """Make a Dask array whose partitions have these lengths, and lie on these workers."""
    workers, starts = sorted(client.nthreads()), np.cumsum([0, *lengths])
    parts = []
    for start, length, home in zip(starts, lengths, homes, strict=False):
        part = array[start : start + length]
        future = client.scatter(part, workers=[workers[home]], hash=False)
        parts.append(da.from_delayed(dask.delayed(future), part.shape, meta=part[:0]))
    return da.concatenate(parts)


def computed(value):
    if isinstance(value, dict):
        return {name: computed(each) for name, each in value.items()}
    if type(value) in (tuple, list):
        return type(value)(map(computed, value))
    return value.compute() if dask.is_dask_collection(value) else value


def assert_as_one_process(client, X, y, workers=None, **keywords):
    model = libgb.dask.train(client, X, y, workers=workers, **keywords)
    assert model.to_bytes() == gb.train(*computed((X, y)), **computed(keywords)).to_bytes()
    return model


# ---- The model of one process --------------------------------------------------------------------


@pytest.fixture(scope="module")
def numbers(frame):
    return frame[["a", "b", "c"]].to_numpy(), frame.value.to_numpy()


@pytest.mark.parametrize(
    ("lengths", "homes"),
    [
        ([250] * 6, [0, 1, 2, 0, 1, 2]),
        ([700, 0, 1, 799], [2, 2, 0, 2]),
        ([ROWS], [1]),
    ],
    ids=["interleaved", "uneven", "alone"],
)
def test_any_placement_gives_the_same_model(client, numbers, lengths, homes):
    X, y = place(client, numbers[0], lengths, homes), da.from_array(numbers[1], 400)
    assert_as_one_process(client, X, y, **SAMPLED)


def test_frames_with_categories_weights_and_early_stopping(client, frame):
    rows = dd.from_pandas(frame, npartitions=5)
    rows, held = rows[rows.a > -2], dd.from_pandas(frame[::-7].reset_index(), npartitions=1)
    X, y = rows[FEATURES], rows.grade
    model = assert_as_one_process(
        client,
        X,
        y,
        weight=rows.weight,
        categorical=["branch"],
        valid=[(X, y), (held[FEATURES].assign(c=0.5, a=-held.a), held.grade)],
        **SAMPLED | {"rounds": 40, "learning_rate": 0.8, "early_stopping_rounds": 2},
    )
    assert model.categories["zone"] == ("east", "north", "south")
    assert next(iter(model.history)).startswith("train-")
    assert model.rounds < 40


@pytest.mark.parametrize("kind", ["array", "sparse", "frame"])
def test_a_copy_of_the_training_set_counts_as_it(client, frame, numbers, kind):
    def divided(lengths):
        if kind == "frame":
            return dd.from_pandas(frame[FEATURES], chunksize=lengths)
        rows = da.from_array(numbers[0], lengths)
        return rows.map_blocks(scipy.sparse.csr_matrix) if kind == "sparse" else rows

    y, copy = frame.grade.to_numpy(), divided(700)
    other = np.append("late", y[1:])
    valid = [(copy, y.astype(str)), (copy, other), (copy, y, {"weight": frame.weight})]
    model = assert_as_one_process(client, divided(500), y, valid=valid, rounds=1)
    assert [name.partition("-")[0] for name in model.history] == ["train", "valid", "valid2"]


def test_sparse_chunks_with_the_clients_labels_and_offsets(client):
    table = scipy.sparse.random(ROWS, 40, 0.05, "csr", rng=0)
    y = table[:, :9].sum(axis=1).A1 > 0.3
    X = da.from_array(table, (400, 25), asarray=False)
    assert_as_one_process(client, X, y, base_margin=np.linspace(-1, 1, ROWS), **SAMPLED)


def test_the_default_rounds_are_rehearsed_together(client, numbers):
    X, y = (da.from_array(np.concatenate([each] * 10), 5000) for each in numbers)
    keywords = {"max_depth": 1, "learning_rate": 1}
    assert assert_as_one_process(client, X, y, list(client.nthreads())[:2], **keywords).chosen


def test_one_worker_chooses_the_rounds_for_a_small_table(client, numbers):
    X, y = (da.from_array(each[:300], 100) for each in numbers)
    assert assert_as_one_process(client, X, y).chosen
    with pytest.raises(ValueError, match="worker 0"):
        libgb.dask.train(client, X, np.append(numbers[1][:299], np.inf))


@pytest.mark.parametrize("keyword", ["text", "group"])
def test_groups_that_span_partitions_stay_whole(client, numbers, keyword):
    X, y = da.from_array(numbers[0], 250), da.from_array(np.digitize(numbers[1], [0, 1]), 600)
    qid = da.from_array(1000 - np.arange(ROWS) // 35, 410)
    groups = {
        "text": {"qid": qid.astype("U4")},
        "group": {"group": [35] * (ROWS // 35) + [ROWS % 35]},
    }[keyword]
    valid = {"held": (X[:900] + 1, y[:900], {"qid": qid[:900]})}
    assert_as_one_process(client, X, y, objective="rank:ndcg", valid=valid, **groups, **SAMPLED)


def test_scattered_groups_go_to_one_worker_with_a_warning(client, numbers):
    X, y = da.from_array(numbers[0], 250), numbers[1] > 0
    with pytest.warns(UserWarning, match="takes 1,500 of the 1,500 rows"):
        assert_as_one_process(
            client, X, y * 1, qid=np.arange(ROWS) % 50, objective="rank:pairwise", rounds=2
        )


def test_the_users_functions_and_an_earlier_model(client, numbers):
    X, y = (da.from_array(each, 500) for each in numbers)
    model = assert_as_one_process(
        client,
        X,
        y,
        init_model=gb.train(*numbers, rounds=2),
        custom_objective=lambda labels, margins: (np.tanh(margins - labels), 1),
        eval_metric=gb.Metric(lambda labels, guesses: np.median(labels - guesses), False, "bias"),
        callbacks=[lambda latest: latest.done == 3],
        valid=(X[:600], y[:600]),
        **SAMPLED,
    )
    assert model.rounds == 5


def test_the_first_worker_alone_calls_back(client, numbers):
    X, y = (da.from_array(each, 500) for each in numbers)
    callbacks = [lambda latest: distributed.get_worker().log_event("rounds", latest.done)]
    libgb.dask.train(client, X, y, rounds=3, callbacks=callbacks)
    until(lambda: len(client.get_events("rounds")) >= 3)
    assert [event[1] for event in client.get_events("rounds")] == [1, 2, 3]


def test_two_trainings_share_a_cluster(client, numbers):
    def train(seed):
        """Each puts the ranks on the workers in another order."""
        X = place(client, numbers[0], [500] * 3, [0, 1, 2][:: 1 if seed else -1])
        return assert_as_one_process(
            client, X, numbers[1], **SAMPLED | {"seed": seed, "rounds": 15}
        )

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(train, range(2))
    assert first.to_bytes() != second.to_bytes()


# ---- Failures ------------------------------------------------------------------------------------


def test_one_workers_bad_input_ends_them_all(client, numbers):
    X, y = da.from_array(numbers[0], 500), numbers[1].copy()
    y[1400] = np.inf
    with pytest.raises(ValueError, match=r"label of row 401 (?s:.*)worker 2.*first 1,000 "):
        libgb.dask.train(client, X, y, **ENDLESS)

    def objective(labels, margins):
        if margins.any() and labels[-1] == y[999]:
            raise ZeroDivisionError("my objective")
        return margins - labels, 1

    with pytest.raises(ZeroDivisionError, match=r"my objective(?s:.*)worker 1"):
        libgb.dask.train(client, X, numbers[1], objective=objective, **ENDLESS)


def test_bad_arguments_are_refused(client, numbers, tmp_path):
    X, y = (da.from_array(each, 500) for each in numbers)
    (tmp_path / "old.gb").touch()
    for kind, message, arguments, keywords in [
        (TypeError, "X must be a Dask array", numbers, {}),
        (ValueError, "y has 1499 rows, but X has 1500", (X, y[1:]), {}),
        (ValueError, "has 0 rows", (X[:0], y[:0]), {}),
        (ValueError, "max_depth", (X, y), {"max_dept": 3}),
        (ValueError, "no worker at 'nobody'", (X, y), {"workers": ["nobody"]}),
        (FileExistsError, "resume=True", (X, y), {"checkpoint": tmp_path / "old.gb"}),
        (FileNotFoundError, "absent", (X, y), {"checkpoint": tmp_path / "absent/new.gb"}),
    ]:
        with pytest.raises(kind, match=message):
            libgb.dask.train(client, *arguments, **keywords)


def once_saved(path, action):
    """Act from another thread, when training is under way."""
    thread = threading.Thread(target=lambda: (until(path.exists), action()))
    thread.start()
    return thread


@pytest.fixture
def interruptible():
    """A shell's background jobs begin by ignoring Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_stops_the_workers_and_keeps_the_rounds(client, numbers, tmp_path):
    X, y = (da.from_array(each, 500) for each in numbers)
    path = tmp_path / "checkpoint.gb"
    once_saved(path, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt) as caught:
        libgb.dask.train(client, X, y, checkpoint=path, checkpoint_rounds=2, **ENDLESS)
    model = caught.value.model
    assert gb.load(path).rounds == model.rounds
    assert model.to_bytes() == gb.train(*numbers, **ENDLESS | {"rounds": model.rounds}).to_bytes()


def test_the_workers_stop_when_their_client_is_gone(cluster, client, numbers, tmp_path):
    X, y = (da.from_array(each, 500) for each in numbers)
    path, other = tmp_path / "checkpoint.gb", distributed.Client(cluster, set_as_default=False)
    thread = once_saved(path, other.close)
    with pytest.raises((OSError, RuntimeError, CancelledError)):
        libgb.dask.train(other, X, y, checkpoint=path, checkpoint_rounds=2, **ENDLESS)
    thread.join()


def test_a_killed_worker_leaves_a_checkpoint_that_resumes_on_fewer(client, numbers, tmp_path):
    X, y = place(client, numbers[0], [500] * 3, [0, 1, 2]), numbers[1]
    path, (victim, *others) = tmp_path / "checkpoint.gb", sorted(client.nthreads())
    process = client.run(os.getpid)[victim]
    keywords = ENDLESS | {"subsample": 0.5, "checkpoint": path, "checkpoint_rounds": 2}
    once_saved(path, lambda: os.kill(process, signal.SIGKILL))
    with pytest.raises(ConnectionError, match=f"{victim} was lost"):
        libgb.dask.train(client, X, y, **keywords)

    keywords["rounds"] = gb.load(path).rounds + 3
    X = da.from_array(numbers[0], 200)
    model = libgb.dask.train(client, X, y, workers=others, resume=True, **keywords)
    assert model.to_bytes() == gb.train(*numbers, **keywords | {"checkpoint": None}).to_bytes()


def test_a_worker_that_dies_with_the_finished_model_is_missed(client, numbers, monkeypatch):
    victim, process = min(client.run(os.getpid).items())
    wait = _gang.Gang._wait

    def wait_and_kill(gang, futures, meanwhile):
        wait(gang, futures, meanwhile)
        if futures is gang._trainings:
            os.kill(process, signal.SIGKILL)
            until(lambda: victim not in client.nthreads())

    monkeypatch.setattr(_gang.Gang, "_wait", wait_and_kill)
    with pytest.raises(ConnectionError, match=f"{victim} was lost"):
        libgb.dask.train(client, da.from_array(numbers[0]), numbers[1], workers=[victim], rounds=1)


# ---- Predicting and explaining -------------------------------------------------------------------


def test_arrays_give_arrays(client, each_model, x):
    rows, explainer = da.from_array(x, ((250, 0, 350), 3)), gb.TreeExplainer(each_model)
    pairs = [
        (libgb.dask.predict(client, each_model, rows), each_model.predict(x)),
        (
            libgb.dask.predict(client, each_model, rows, margin=True, rounds=3),
            each_model.predict(x, margin=True, rounds=3),
        ),
        (libgb.dask.explain(client, each_model, rows), explainer.shap_values(x)),
        (
            libgb.dask.explain(client, explainer, rows, interactions=True),
            explainer.shap_interaction_values(x),
        ),
    ]
    for lazy, expected in pairs:
        assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
        assert lazy.chunks[0] == (250, 0, 350)
        assert_allclose(lazy.compute(), expected, rtol=0, atol=1e-4)


def test_sparse_chunks_and_unknown_lengths_are_scored(client, model, x):
    rows = da.from_array(x, 200)
    rows = rows[rows[:, 0] > 30].map_blocks(scipy.sparse.csr_array)
    result = libgb.dask.predict(client, model, rows).compute()
    assert_array_equal(result, model.predict(x[x[:, 0] > 30]))


def test_frames_keep_their_index_and_get_labels(client, frame):
    rows = dd.from_pandas(frame, npartitions=4)
    regression, classes = (
        gb.train(frame[FEATURES], frame[y], rounds=4) for y in ("value", "grade")
    )

    joined = rows.assign(guess=libgb.dask.predict(client, regression, rows)).compute()
    assert_array_equal(joined.guess, regression.predict(frame))
    chances = libgb.dask.predict(client, classes, rows)
    assert chances.divisions == rows.divisions
    expected = pd.DataFrame(classes.predict(frame), frame.index, ["high", "late", "low"])
    pd.testing.assert_frame_equal(chances.compute(), expected)

    values = libgb.dask.explain(client, regression, rows)
    assert list(values.columns) == FEATURES
    expected = gb.TreeExplainer(regression).shap_values(frame)
    assert_allclose(values.c.compute(), expected[:, 2], atol=1e-5)
    values = libgb.dask.explain(client, classes, rows).compute()
    assert_array_equal(values.index, frame.index)
    expected = gb.TreeExplainer(classes).shap_values(frame)
    assert_allclose(values["zone", "late"], expected[:, 3, 1], atol=1e-5)


def test_offsets_labels_and_backgrounds_reach_the_workers(client, x, y, frame):
    labels = y > np.median(y)
    model, rows = gb.train(x, labels, rounds=4), da.from_array(x, 250)
    offset = libgb.dask.predict(client, model, rows, base_margin=da.from_array(y / 99, 170))
    assert_array_equal(offset.compute(), model.predict(x, base_margin=y / 99))
    explainer = gb.TreeExplainer(model, x[:9], "log_loss", rounds=3)
    values = libgb.dask.explain(client, explainer, rows, da.from_array(labels, 100))
    assert_allclose(values.compute(), explainer.shap_values(x, labels), atol=1e-5)

    model, rows = gb.train(frame[FEATURES], frame.value, rounds=4), dd.from_pandas(frame, 3)
    offset = libgb.dask.predict(client, model, rows, base_margin=rows.weight)
    assert_array_equal(offset.compute(), model.predict(frame, base_margin=frame.weight))


def test_a_model_is_prepared_once_on_each_worker(client, x, y):
    @nested
    def preparations():
        from libgb.dask._scoring import _prepare

        return _prepare.cache_info().misses

    model, before = gb.train(x, y, rounds=2, seed=91), client.run(preparations)
    values = libgb.dask.explain(client, model, place(client, x, [50] * 12, [0, 1, 2] * 4))
    values.compute()
    values.compute()
    assert max(after - before[at] for at, after in client.run(preparations).items()) == 1


def test_what_cannot_be_scored_is_refused_at_once(client, model, x):
    rows = da.from_array(x, 200)
    with pytest.raises(ValueError, match="rows of 4 columns"):
        libgb.dask.predict(client, model, rows[:, :3])
    with pytest.raises(ValueError, match="must cover some"):
        libgb.dask.predict(client, model, rows, rounds=99)
    with pytest.raises(ValueError, match="base_margin has 5 rows"):
        libgb.dask.predict(client, model, rows, base_margin=da.zeros(5))
    with pytest.raises(TypeError, match="X must be a Dask array"):
        libgb.dask.explain(client, model, x)


# ---- The cluster ---------------------------------------------------------------------------------


def test_everything_listens_on_loopback(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_the_workers_of_a_host_take_its_gpus_in_turn(client):
    assert sorted(_cluster.local_ranks(client).values()) == [0, 1, 2]
    cards = [gb.Device("card", 1 << 30, problem) for problem in (None, "too old", None)]
    offered = [
        gb.Backend("omp", "", (1, 0), 1, None, ["train"], [], [gb.Device("host", 0, None)]),
        gb.Backend("cuda", "", (1, 0), 2, None, ["train"], ["train"], cards),
    ]
    for name in ("auto", "gpu", "cuda"):
        chosen = [_cluster.choose_device(offered, name, rank, "train") for rank in range(3)]
        assert chosen == ["cuda:0", "cuda:2", "cuda:0"]
    for name in ("omp", "cuda:0"):
        assert _cluster.choose_device(offered, name, 1, "train") is None


@pytest.mark.parametrize(
    ("homes", "team", "cuts"),
    [
        ("ccaabb", "cab", [0, 2, 4, 6]),
        ("bbbbbaaaccc" + "c", "bac", [0, 5, 8, 12]),
        ("bbacacbaa", "bca", [0, 3, 6, 9]),
        ("cccccc", "cab", [0, 2, 4, 6]),
        ("zzbbaa", "cba", [0, 2, 4, 6]),
        ("b", "b", [0, 1]),
    ],
    ids=["runs", "uneven runs", "interleaved", "on one", "elsewhere", "one partition"],
)
def test_few_partitions_move(homes, team, cuts):
    chosen = _runs.choose_runs(np.arange(len(homes) + 1), homes, "abc", 3)
    assert ("".join(chosen[0]), chosen[1].tolist()) == (team, cuts)


def test_importing_libgb_leaves_dask_alone(run_python):
    assert run_python("import sys, libgb; print('dask' in sys.modules)") == "False"
