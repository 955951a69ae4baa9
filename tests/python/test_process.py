"""Living with threads, signals, forks and other libraries."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import libgb as gb


def test_threads_share_a_model_and_a_dataset(model, x, y):
    data, shared = gb.Dataset(x, y), gb.Model.from_bytes(model.to_bytes())

    def work(_):
        values = gb.TreeExplainer(shared).shap_values(x)
        return [shared.predict(row) for row in x], values, gb.train(data, rounds=20, max_depth=4)

    with ThreadPoolExecutor(4) as pool:
        for predictions, values, trained in pool.map(work, range(8)):
            assert_array_equal(predictions, model.predict(x))
            assert_array_equal(values, gb.TreeExplainer(model).shap_values(x))
            assert trained.to_bytes() == model.to_bytes()


def test_ctrl_c_stops_training_while_other_threads_run(run_python):
    # The timer's thread needs the interpreter's lock, and training would otherwise take hours.
    script = """
        import signal, threading
        import libgb as gb

        signal.signal(signal.SIGINT, signal.default_int_handler)
        data = gb.Dataset(x, y)
        try:
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            gb.train(data, rounds=10_000_000, learning_rate=1e-6)
        except KeyboardInterrupt as interrupt:
            kept = interrupt.model
            again = gb.train(data, rounds=kept.rounds, learning_rate=1e-6)
            print(np.array_equal(kept.predict(x), again.predict(x)))
    """
    assert run_python(script) == "True"


@pytest.mark.parametrize(
    "call", ["gb.Dataset(x, y)", "model.predict(x)", "gb.TreeExplainer(model).shap_values(x)"]
)
def test_the_interpreter_is_released(run_python, call):
    # With so long an interval, the other thread runs only if this one lets go of its own accord.
    script = f"""
        import sys, threading
        import libgb as gb
        from libgb import _core

        model = gb.train(x, y, rounds=5)
        inside, seen = False, []

        def track(frame, event, function):
            global inside
            inside = event == "c_call" and function in (
                _core.create_dataset, _core.predict, _core.explain
            )

        def watch():
            while not inside:
                threading.Event().wait(0.0001)
            seen.append(True)

        sys.setswitchinterval(1000)
        threading.Thread(target=watch, daemon=True).start()
        sys.setprofile(track)
        while not seen:
            {call}
        print(seen)
    """
    assert run_python(script) == "[True]"


def test_forked_children_work(run_python):
    script = """
        import multiprocessing
        import libgb as gb

        def work(_):
            trained = gb.train(x, y, rounds=5, threads=2)
            values = gb.TreeExplainer(model, backend="cpu").shap_values(x)
            return trained.to_bytes(), model.predict(x).tobytes(), values.tobytes()

        model = gb.train(x, y, rounds=5, threads=2)
        expected = work(0)
        with multiprocessing.get_context("fork").Pool(4) as pool:
            print(pool.map(work, range(4), chunksize=1) == [expected] * 4)
    """
    assert run_python(script) == "True"


def test_running_out_of_memory_is_an_exception(run_python):
    script = """
        import resource
        import libgb as gb

        huge = np.broadcast_to(np.tile(x[:, :1], (25, 1)), (500_000, 800))
        with open("/proc/self/statm") as sizes:
            limit = int(sizes.read().split()[0]) * resource.getpagesize() + huge.size // 2
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            gb.Dataset(huge, np.arange(len(huge)), backend="cpu", threads=1)
        except MemoryError:
            print(gb.train(x, y, rounds=2, backend="cpu", threads=1).rounds)
    """
    assert run_python(script) == "2"


FITS = {
    "libgb": "libgb.train(x, y, rounds=30, threads=2)",
    "xgboost": "xgboost.XGBRegressor(n_estimators=30, n_jobs=2).fit(x, y)",
    "lightgbm": "lightgbm.LGBMRegressor(n_estimators=30, n_jobs=2, verbose=-1).fit(x, y)",
    "sklearn.ensemble": "sklearn.ensemble.HistGradientBoostingRegressor(max_iter=30).fit(x, y)",
}


@pytest.mark.parametrize("place", range(len(FITS)))
def test_other_libraries_share_the_process(run_python, place):
    """libgb takes each place in the order, and each of the others comes first once."""
    others = list(itertools.islice(itertools.cycle(list(FITS)[1:]), place, place + 3))
    for name in others:
        pytest.importorskip(name)
    order = [*others[:place], "libgb", *others[place:]]
    script = "x, y = x[:5000], y[:5000]\n" + "".join(
        f"import {name}\nprint(np.corrcoef({FITS[name]}.predict(x), y)[0, 1] > 0.7)\n"
        for name in [*order, "libgb"]
    )
    assert run_python(script).split() == ["True"] * 5
