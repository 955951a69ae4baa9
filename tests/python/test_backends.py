from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libgb as gb


def has_gpu():
    return any(device.memory_bytes for backend in gb.backends() for device in backend.devices)


def test_the_report():
    omp = next(backend for backend in gb.backends() if backend.name == "omp")
    assert Path(omp.path).is_file()
    assert (omp.abi[0], omp.problem, omp.offers) == (1, None, ["train", "predict", "explain"])
    assert omp.devices[0].name


def test_every_usable_backend_gives_the_same_model(model, x, y):
    names = [backend.name for backend in gb.backends() if not backend.problem]
    assert {"omp", "reference"} <= set(names)
    for name in names:
        trained = gb.train(x, y, rounds=20, max_depth=4, backend=name, threads=3)
        assert gb.last_backend().startswith(name)
        assert trained.to_bytes() == model.to_bytes()
        assert_array_equal(trained.predict(x), model.predict(x))


def test_the_call_outranks_the_model_and_the_model_the_environment(model, x, monkeypatch):
    monkeypatch.setenv("GB_BACKEND", "reference")
    model.predict(x)
    assert gb.last_backend() == "reference"
    placed = gb.Model.from_bytes(model.to_bytes(), backend="omp")
    gb.TreeExplainer(placed).shap_values(x)
    assert gb.last_backend() == "omp"
    placed.predict(x, backend="reference")
    assert gb.last_backend() == "reference"


def test_an_unknown_backend_is_named(model, x, y):
    with pytest.raises((ValueError, RuntimeError), match="abacus"):
        gb.train(x, y, backend="abacus")
    with pytest.raises((ValueError, RuntimeError), match="abacus"):
        model.predict(x, backend="abacus")


def test_the_gpu_explainer_never_falls_back(model, x):
    explainer = gb.GPUTreeExplainer(model)
    if not has_gpu():
        with pytest.raises(RuntimeError, match=r"(?i)gpu"):
            explainer.shap_values(x)
        return
    expected = gb.TreeExplainer(model, backend="cpu").shap_values(x)
    assert_allclose(explainer.shap_values(x), expected, atol=2e-3)
    assert gb.last_backend() != "omp"
