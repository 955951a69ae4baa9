"""Tables on a device give what the same tables give on the host.

The emulated GPUs stand in for real ones. Where CuPy, PyTorch or JAX finds a GPU, it is tried too.
"""

import importlib.util
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import emulated_cupy
import libgb as gb

INSTALLED = [name for name in ("cupy", "torch", "jax") if importlib.util.find_spec(name)]
SMALL = {"rounds": 2, "max_depth": 3, "max_bin": 24}


class Device(NamedTuple):
    backend: str | None
    put: Any
    get: Any
    sparse: Any = None

    def put_sparse(self, table):
        if not self.sparse:
            pytest.skip("only CuPy's sparse matrices are taken")
        return self.sparse.csr_matrix(scipy.sparse.csr_matrix(table))

    def check_model(self, on_device, on_host, y, **keywords):
        model = gb.train(on_device, self.put(y), backend=self.backend, **SMALL | keywords)
        assert gb.last_backend() != "omp"
        expected = gb.train(on_host, y, backend="cpu", **SMALL | keywords)
        assert model.to_bytes() == expected.to_bytes()
        return model, expected


def open_emulated(wave, monkeypatch):
    plugin = emulated_cupy.backend(wave)
    if not plugin.exists():
        pytest.skip("the emulated GPUs are not built")
    for name, module in emulated_cupy.MODULES.items():
        monkeypatch.setitem(sys.modules, name, module)
    return open_cupy(str(plugin))


def open_cupy(backend=None):
    cupy, sparse = sys.modules["cupy"], sys.modules["cupyx.scipy.sparse"]
    return Device(backend, cupy.asarray, cupy.ndarray.get, sparse)


def open_real(name):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    library = pytest.importorskip(name)
    if name == "cupy":
        pytest.importorskip("cupyx.scipy.sparse")
        return open_cupy() if library.cuda.is_available() else None
    if name == "torch":
        put = lambda array: library.tensor(array, device="cuda")  # noqa: E731
        return Device(None, put, lambda x: x.cpu().numpy()) if library.cuda.is_available() else None

    def put(array):
        with library.enable_x64(True):
            return library.numpy.asarray(array)

    return Device(None, put, np.asarray) if library.default_backend() == "gpu" else None


@pytest.fixture(params=[64, *INSTALLED])
def device(request, monkeypatch):
    if isinstance(request.param, int):
        return open_emulated(request.param, monkeypatch)
    return open_real(request.param) or pytest.skip(f"{request.param} finds no GPU")


each_wave = pytest.mark.parametrize("device", [32, 64, *INSTALLED], indirect=True)


def make_table(rows=1200, dtype=np.float32):
    """Columns of every kind that binning tells apart, and labels that depend on them all."""
    random = np.random.default_rng(0)
    normal, rare = random.normal(size=(6, rows)), random.random((4, rows)) < 0.012
    columns = [
        normal[0],
        np.where(normal[1] > 0.5, np.nan, normal[2]),
        np.round(normal[3] * 2),
        rare[0] * normal[4],
        np.where(rare[1], normal[5].round(), 1),
        np.where(rare[2], normal[0], np.nan),
        np.where(normal[4] > 0, np.inf, -0.0),
        np.zeros(rows),
    ]
    y = normal[0] + (normal[1] > 0.5) + normal[3] + 9 * rare[:3].sum(axis=0) + (normal[4] > 0)
    return np.column_stack(columns).astype(dtype), y.astype(np.float32)


@each_wave
@pytest.mark.parametrize(
    ("dtype", "order", "missing"), [("f4", "C", np.nan), ("f8", "F", 2), ("f4", "F", 0)]
)
def test_dense_tables(device, dtype, order, missing):
    x, y = make_table(dtype=dtype)
    table = device.put(x) if order == "C" else device.put(x.T.copy()).T
    device.check_model(table, x, y, missing=missing, max_depth=5)


def test_slices(device):
    x, y = make_table()
    device.check_model(device.put(x)[5::3, 1::2], x[5::3, 1::2], y[5::3])
    if "torch" not in str(type(device.put(y))):
        device.check_model(device.put(x)[::-2, ::-1], x[::-2, ::-1], y[::-2])


@each_wave
@pytest.mark.parametrize(("dtype", "missing"), [("f4", np.nan), ("f8", 0)])
def test_sparse_tables(device, dtype, missing):
    x, y = make_table(dtype=dtype)
    table, on_host = device.put_sparse(x), scipy.sparse.csr_matrix(x)
    model, expected = device.check_model(table, on_host, y, missing=missing, max_depth=5)
    assert_array_equal(device.get(model.predict(table)), expected.predict(x), strict=True)
    values = device.get(gb.TreeExplainer(model).shap_values(table[:70]))
    assert_allclose(values, gb.TreeExplainer(expected).shap_values(x[:70]), atol=1e-4)


def test_sparse_tables_wider_than_a_window(device):
    x, y = make_table(40)
    wide = scipy.sparse.hstack([scipy.sparse.csr_matrix((40, 2_000_000), dtype="f4"), x], "csr")
    model = gb.train(wide, y, **SMALL)
    found = model.predict(device.put_sparse(wide), backend=device.backend)
    assert_array_equal(device.get(found), model.predict(wide))


def test_sparse_entries_out_of_order_or_range(device):
    parts = np.arange(1.0, 6), np.array([1, 0, 1, 1, 2]), np.array([0, 2, 4, 5])
    jumbled, y = scipy.sparse.csr_matrix(parts, (3, 3)), np.array([1.0, 5, 9])
    model, _ = device.check_model(device.put_sparse(jumbled.copy()), jumbled, y)
    table = device.put_sparse(np.eye(3))
    table.indices[1] = 3
    for use in (model.predict, lambda table: gb.train(table, y, backend=device.backend)):
        with pytest.raises(ValueError, match=r"row 2 .* out of range"):
            use(table)


def test_a_sample_of_weighted_rows(device):
    random = np.random.default_rng(1)
    x = random.normal(size=(150_000, 1)).astype(np.float32)
    weight = random.random(len(x)) * (x[:, 0] > -1.5)
    device.check_model(device.put(x), x, np.sin(9 * x[:, 0]), weight=weight, rounds=1)


def test_a_wide_table_of_the_hosts_is_cut_on_the_device(device, tmp_path, monkeypatch):
    monkeypatch.setenv("GB_EMULATOR_DOWNLOADS", str(tmp_path / "downloads"))
    x, y = make_table(60 if device.backend else 140_000)
    x = np.hstack([x + column for column in range(16 if device.backend else 40)])
    device._replace(backend=device.backend or "gpu").check_model(x, x, y)
    assert not device.backend or np.loadtxt(tmp_path / "downloads").any()


@pytest.mark.parametrize("max_bin", [700, 5000])
def test_many_bins(device, max_bin):
    x, y = make_table(2600)
    device.check_model(device.put(x[:, :1]), x[:, :1], y, max_bin=max_bin)


@pytest.mark.parametrize("dtype", ["?", "u1", "i2", "i4", "i8", "f2"])
def test_other_types(device, dtype):
    x = np.random.default_rng(2).integers(0, 9, (200, 3)).astype(dtype)
    model, expected = device.check_model(device.put(x), x, x @ np.arange(3.0), categorical=[1])
    assert_array_equal(device.get(model.predict(device.put(x))), expected.predict(x))


def test_types_that_floats_cannot_hold(device):
    y = np.arange(2.0)
    with pytest.raises(ValueError, match="cannot hold exactly"):
        gb.Dataset(device.put(np.array([[2**53 + 1], [0]])), y, backend=device.backend)
    with pytest.raises(ValueError, match="must hold numbers, not complex"):
        gb.Dataset(device.put(np.ones((2, 1), np.complex64)), y, backend=device.backend)


@pytest.mark.parametrize("sparse", [False, True])
def test_categories(device, sparse):
    x, y = make_table()
    x[:, 2] *= 4
    x[::17, 2] = np.nan
    put, given = device.put_sparse if sparse else device.put, x.copy()
    model, expected = device.check_model(put(given), x, y, categorical=[2, 4], missing=8)
    assert_array_equal(given, x)
    x[:50, 2] = 77
    assert_array_equal(device.get(model.predict(put(x))), expected.predict(x))


def test_a_value_that_is_no_category(device):
    frame = {"word": ["a", "b", "c", "a"], "number": [1.0, 2, 3, 4]}
    reference = gb.Dataset(frame, np.arange(4.0), backend=device.backend)
    x = np.array([[0, 7], [np.nan, 7], [3, 7], [0.5, 7]])
    with pytest.raises(ValueError, match=r"row 3 of column 1 .* is 3,"):
        gb.Dataset(device.put(x), np.arange(4.0), reference=reference)


def test_going_on_from_a_model_and_evaluating(device):
    x, y = make_table(400)
    y = np.digitize(y, [0, 2])
    earlier = gb.train(x, y, objective="multi:softprob", **SMALL)
    model, expected = device.check_model(device.put(x), x, y, init_model=earlier)
    offsets = x[:, [0, 2, 3]]
    found = model.evaluate(device.put(x), device.put(y), base_margin=device.put(offsets))
    assert found == expected.evaluate(x, y, base_margin=offsets)


@pytest.mark.parametrize("places", ["both", "training", "validation"])
def test_validation_sets(device, places):
    x, y = make_table(600)

    def train(put_training, put_validation, backend):
        facts = {"weight": put_validation(np.abs(y[400:]))}
        valid = [(put_training(x[:400].copy()), y[:400]), (put_validation(x[400:]), y[400:], facts)]
        return gb.train(put_training(x[:400]), y[:400], valid=valid, backend=backend, **SMALL)

    model = train(
        np.asarray if places == "validation" else device.put,
        np.asarray if places == "training" else device.put,
        device.backend,
    )
    assert model.to_bytes() == train(np.asarray, np.asarray, "cpu").to_bytes()


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("how", ["rewound", "once", "workers"])
def test_batches_and_workers(device, how, sparse):
    x, y = make_table(600)
    y, put = np.array(["low", "high"])[(y > 1) * 1], device.put_sparse if sparse else device.put
    parts = [(put(x[rows]), y[rows]) for rows in np.s_[:0, :7, 7:250, 250:]]
    keywords = {"categorical": [2], "backend": device.backend, **SMALL}
    if how == "workers":
        shares, team = [parts[:3], parts[3:], []], gb.thread_workers(3)
        with ThreadPoolExecutor(3) as pool:
            [model, *_] = pool.map(lambda s, w: gb.train(s, workers=w, **keywords), shares, team)
    else:
        model = gb.train(parts if how == "rewound" else iter(parts), **keywords)
    assert model.to_bytes() == gb.train(x, y, **keywords | {"backend": "cpu"}).to_bytes()


def test_batches_in_two_places(device):
    x, y = make_table(50)
    for batches in [(x, y), (device.put(x), y)], [(device.put(x), y), (x, y)]:
        with pytest.raises(ValueError, match=r"batch 2: .* on one device"):
            gb.Dataset(batches, backend=device.backend)


def test_a_dataset_stays_on_its_device(device, monkeypatch):
    x, y = make_table(100)
    if device.backend:
        monkeypatch.setenv("GB_BACKEND", device.backend)
    dataset = gb.Dataset(device.put(x), y)
    with pytest.raises((ValueError, RuntimeError), match="device memory"):
        gb.train(dataset, backend="cpu")


def test_cross_validation(device):
    x, y = make_table(300)
    folds = np.arange(300) % 2
    found = gb.cv(device.put(x), y, folds=device.put(folds), backend=device.backend, **SMALL)
    expected = gb.cv(x, y, folds=folds, backend="cpu", **SMALL)
    assert [each.to_bytes() for each in found.models] == [e.to_bytes() for e in expected.models]


@pytest.mark.parametrize("classes", [[3, 8], [3, 8, 9], ["a", "b"]], ids=str)
def test_the_classifier(device, classes):
    x, y = make_table(300)
    y, weight = np.array(classes)[(y * 3).astype(int) % len(classes)], np.abs(x[:, 0])
    named, table = y.dtype.kind == "U", device.put(x)
    labels = y if named else device.put(y)
    expected = gb.GBClassifier(class_weight="balanced", **SMALL).fit(x, y, weight)
    found = gb.GBClassifier(class_weight="balanced", backend=device.backend, **SMALL)
    found.fit(table, labels, device.put(weight))
    assert_array_equal(device.get(found.predict_proba(table)), expected.predict_proba(x))
    chosen = found.predict(table)
    assert_array_equal(chosen if named else device.get(chosen), expected.predict(x))
    assert found.score(table, labels) == expected.score(x, y)


@pytest.mark.parametrize("kind", ["GBRegressor", "GBRanker"])
def test_the_other_estimators(device, kind):
    x, y = make_table(300)
    y, facts = (y > 1).astype(np.float32), {"qid": np.arange(300) // 9} if "Rank" in kind else {}
    placed = {name: device.put(values) for name, values in facts.items()}
    found = getattr(gb, kind)(backend=device.backend, **SMALL)
    found.fit(device.put(x), device.put(y), **placed)
    expected = getattr(gb, kind)(**SMALL).fit(x, y, **facts)
    assert found.score(device.put(x), device.put(y), **placed) == expected.score(x, y, **facts)


def test_a_background_and_labels(device):
    x, y = make_table(60)
    model = gb.train(x, y > 1, **SMALL)
    explainer = gb.TreeExplainer(model, device.put(x[:9]), "log_loss", backend=device.backend)
    values = device.get(explainer.shap_values(device.put(x), device.put(y > 1)))
    expected = gb.TreeExplainer(model, x[:9], "log_loss").shap_values(x, y > 1)
    assert_allclose(values, expected, atol=1e-5)


@pytest.mark.parametrize("sparse", [False, True])
def test_what_is_done_on_a_copy_for_the_host(device, sparse):
    x, y = make_table(60)
    model = gb.train(x, y, **SMALL)
    table = device.put_sparse(x) if sparse else device.put(x)
    model.backend = device.backend
    explainer = gb.TreeExplainer(model)
    found = model.predict(table, base_margin=device.put(y))
    assert_array_equal(device.get(found), model.predict(x, base_margin=y), strict=True)
    assert_array_equal(explainer.reasons(table).names, explainer.reasons(x).names)
    assert_allclose(explainer(table).values, explainer.shap_values(x), atol=1e-5)
    explainer.shap_values(table, check_additivity=True)
    explainer._limited(None).expected_value += 1
    with pytest.raises(RuntimeError, match="miss the model's outputs"):
        explainer.shap_values(table, check_additivity=True)


@pytest.mark.parametrize("parts", [np.s_[:9, 9:18], np.s_[0, 1]], ids=["tables", "rows"])
def test_each_result_has_memory_of_its_own(device, parts):
    """JAX takes its arrays for immutable, so it would be free to give out one empty array twice."""
    x, y = make_table(60)
    model = gb.train(x, y, **SMALL)
    results = [model.predict(device.put(x[part]), backend=device.backend) for part in parts]
    for found, part in zip(results, parts, strict=True):
        assert_array_equal(device.get(found), model.predict(x[part]))


@pytest.mark.parametrize("device", ["cupy", "torch"], indirect=True)
def test_work_that_is_pending_on_the_producers_stream(device):
    x, y = make_table()
    x = np.round(x * 16)
    expected = gb.train(x, y, backend="cpu", **SMALL)
    device.check_model(device.put(x), x, y)  # Starting the device would wait for everything.
    table, busy = device.put(x + 64), device.put(np.ones(1 << 28, np.float32))
    device.get(busy[:1])
    cuda = sys.modules["cupy" if device.sparse else "torch"].cuda
    stream = cuda.Stream(non_blocking=True) if device.sparse else cuda.Stream()
    with stream if device.sparse else cuda.stream(stream):
        for _ in range(400):
            busy -= 1
        table -= 64
        assert not (stream.done if device.sparse else stream.query())
        assert gb.train(table, y, **SMALL).to_bytes() == expected.to_bytes()


HIDING = """
import ctypes, mmap, os, sys
import numpy as np, scipy.sparse
import emulated_cupy, libgb as gb, test_resident

sys.modules.update(emulated_cupy.MODULES)
x, y = test_resident.make_table(3000)
sparse, pages = scipy.sparse.csr_matrix(x), mmap.mmap(-1, 3 * x.nbytes)
dense, values, indices = np.frombuffer(pages, np.float32).reshape(3, -1)
dense[:], values[: sparse.nnz] = x.ravel(), sparse.data
indices.view(np.int32)[: sparse.nnz] = sparse.indices
assert sparse.has_canonical_format
sparse.data, sparse.indices = values[: sparse.nnz], indices.view(np.int32)[: sparse.nnz]
tables = dense.reshape(x.shape).view(emulated_cupy.Array), emulated_cupy.Matrix(sparse)

os.environ["GB_EMULATOR_HIDDEN"] = f"{dense.ctypes.data:#x} {len(pages)}"
assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(dense.ctypes.data), len(pages), 0) == 0
for table in tables:
    model = gb.train(table, y, valid=(table, -y), **test_resident.SMALL)
    gb.TreeExplainer(model).shap_values(table)
print(x.nbytes, flush=True)
tables[0].get()
"""


def test_the_table_stays_on_the_device(tmp_path, monkeypatch):
    """The host cannot read the table where it lies, as the end shows, and is sent little."""
    monkeypatch.setenv("GB_BACKEND", open_emulated(64, monkeypatch).backend)
    monkeypatch.setenv("GB_EMULATOR_DOWNLOADS", str(tmp_path / "downloads"))
    process = subprocess.run(
        [sys.executable, "-c", HIDING], capture_output=True, text=True, cwd=Path(__file__).parent
    )
    assert process.stdout, process.stderr
    assert process.returncode == -signal.SIGSEGV
    assert 0 < np.loadtxt(tmp_path / "downloads").sum() < int(process.stdout) / 10


def test_a_host_result_of_several_huge_pages_is_whole(device):
    x = np.random.default_rng(0).normal(size=(700, 2000)).astype(np.float32)
    model = gb.train(x, x[:, 0] + x[:, -1], backend="cpu", **SMALL)
    found = gb.TreeExplainer(model, backend=device.backend or "gpu").shap_values(x)
    assert_allclose(found, gb.TreeExplainer(model, backend="cpu").shap_values(x), atol=1e-5)
