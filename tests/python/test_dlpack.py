import contextlib
import sys
import types

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libgb as gb

HOST, CUDA, ROCM = 1, 2, 10


class Producer:
    """Offers DLPack alone. It claims any kind of device, but its capsules hold host memory."""

    device = contextlib.nullcontext()

    def __init__(self, values, kind):
        self.values, self.kind = values, kind
        self.shape, self.dtype = values.shape, values.dtype
        self.streams = []

    def __dlpack_device__(self):
        return self.kind, 0

    def __dlpack__(self, stream=None, **options):
        self.streams.append(stream)
        return self.values.__dlpack__(**options)

    def astype(self, dtype, copy):
        return self


@pytest.fixture
def as_cupy(monkeypatch):
    library = types.SimpleNamespace(
        ndarray=Producer, empty=lambda shape, dtype: Producer(np.empty(shape, dtype), CUDA)
    )
    monkeypatch.setitem(sys.modules, "cupy", library)


def test_a_host_producer_is_an_array(model, x, y):
    table = Producer(x.copy(), HOST)
    assert gb.train(table, y, rounds=20, max_depth=4).to_bytes() == model.to_bytes()
    assert_array_equal(model.predict(table), model.predict(x))


@pytest.mark.usefixtures("as_cupy")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[9:2:-2, ::-1], np.s_[3], np.s_[:0]], ids=str)
def test_capsules_are_read_and_filled(each_model, x, dtype, part):
    values = np.array(x, dtype, order="F")[part]
    references = sys.getrefcount(values)
    for score in (each_model.predict, gb.TreeExplainer(each_model).shap_values):
        assert_array_equal(score(Producer(values, CUDA)).values, score(values), strict=True)
    assert sys.getrefcount(values) == references


@pytest.mark.usefixtures("as_cupy")
@pytest.mark.parametrize(("kind", "default_stream"), [(CUDA, 1), (ROCM, 0)])
def test_the_producer_is_told_the_stream(model, x, kind, default_stream):
    table = Producer(x.copy(), kind)
    assert len(model.predict(table).streams) == 1
    assert table.streams == [default_stream]


@pytest.mark.usefixtures("as_cupy")
def test_the_wrong_width_is_refused(model, x):
    with pytest.raises(ValueError, match="4 columns"):
        model.predict(Producer(x[:, :3].copy(), CUDA))


@pytest.mark.usefixtures("as_cupy")
def test_misaligned_values_are_refused(model, x):
    values = np.frombuffer(bytearray(b"." + x.tobytes()), x.dtype, offset=1).reshape(x.shape)
    with pytest.raises(ValueError, match="must be aligned"):
        model.predict(Producer(values, CUDA))


def test_an_unknown_library_is_refused(model, x):
    with pytest.raises(ValueError, match="Producer on a device"):
        model.predict(Producer(x.copy(), CUDA))


def check_on_device(model, x, table, to_host):
    predictions, values = model.predict(table), gb.TreeExplainer(model).shap_values(table)
    assert gb.last_backend() != "omp"
    assert type(predictions) is type(values) is type(table)
    assert_array_equal(to_host(predictions), model.predict(x), strict=True)
    assert_allclose(to_host(values), gb.TreeExplainer(model).shap_values(x), atol=2e-3)


@pytest.mark.parametrize("order", "CF")
def test_cupy(each_model, x, order):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        table, busy = cupy.asarray(x + 50, order=order), cupy.ones(1 << 28, np.float32)
        for _ in range(20):
            busy += 1
        table -= 50  # Still queued when libgb is called.
        check_on_device(each_model, x, table, cupy.asnumpy)


def test_pytorch(each_model, x):
    torch = pytest.importorskip("torch")
    assert_array_equal(each_model.predict(torch.tensor(x)), each_model.predict(x))
    if not torch.cuda.is_available():
        pytest.skip("PyTorch finds no GPU")
    with torch.cuda.stream(torch.cuda.Stream()):
        table = torch.tensor(x, device="cuda", requires_grad=True) * 1
        check_on_device(each_model, x, table, lambda tensor: tensor.cpu().numpy())
