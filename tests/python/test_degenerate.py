"""Tables with next to nothing in them, and hosts with odd settings, in Python and the command."""

import io
import os
import pickle
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import libgb as gb

CHECKOUT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("GB_COMMAND", CHECKOUT / "build/bin/gb")).resolve()
FORMS = {
    "array": np.asarray,
    "frame": pd.DataFrame,
    "sparse": scipy.sparse.csr_matrix,
    "arrow": lambda values: pa.table({str(at): own for at, own in enumerate(values.T)}),
}
UNINFORMATIVE = {
    "one row": (np.array([[3.0, np.nan]]), [3]),
    "constant": (np.full((30, 2), 5.0), [1, 2, 6] * 10),
    "zeros": (np.zeros((30, 2)), [1, 2, 6] * 10),
    "missing": (np.full((30, 2), np.nan), [1, 2, 6] * 10),
}


@pytest.fixture(params=FORMS)
def form(request):
    return FORMS[request.param]


@pytest.fixture
def command(tmp_path):
    """Run the command beside a table.csv, and give its output or, if it must fail, its message."""

    def run(table, *arguments, code=0, **environment):
        (tmp_path / "table.csv").write_text(table)
        done = subprocess.run(
            [COMMAND, *arguments],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr
        return done.stderr if code else done.stdout

    return run


TRAIN = ["train", "table.csv", "--label=y", "-o", "model.gb"]


def explanations(model, table, background):
    explainer = gb.TreeExplainer(model)
    return [
        explainer.shap_values(table),
        explainer.shap_values(table, approximate=True),
        explainer.shap_interaction_values(table),
        gb.TreeExplainer(model, background).shap_values(table),
    ]


# ---- Tables --------------------------------------------------------------------------------------


def test_no_rows_cannot_train_but_can_be_scored(form, model, x):
    none = form(x[:0])
    for arguments in [(none, []), ([(none, [])],)]:
        with pytest.raises(ValueError, match="rows"):
            gb.train(*arguments)
    with pytest.raises(ValueError, match="rows"):
        gb.TreeExplainer(model, none)
    assert model.predict(none).shape == (0,)
    shapes = [values.shape for values in explanations(model, none, x[:5])]
    assert shapes == [(0, 4), (0, 4), (0, 4, 4), (0, 4)]


@pytest.mark.parametrize("kind", UNINFORMATIVE)
@pytest.mark.parametrize("settings", [{}, {"rounds": 2, "num_leaves": 4}], ids=["chosen", "set"])
def test_features_that_tell_nothing_give_the_mean(form, kind, settings):
    values, labels = UNINFORMATIVE[kind]
    model = gb.train(form(values), labels, subsample=1, **settings)
    others = np.array([[0, 1], [np.nan, 9], [np.inf, -np.inf]])
    assert_allclose(model.predict(others), 3, rtol=1e-4)
    assert not any(each.any() for each in explanations(model, others, values))


def test_such_columns_change_nothing_beside_others(form, model, x, y):
    idle = np.broadcast_to(np.float32([7, np.nan, 0]), (len(x), 3))
    wider = gb.train(form(np.hstack([idle, x])), y, rounds=20, max_depth=4)
    changed = np.hstack([x[:, :3], x])
    assert_array_equal(wider.predict(changed), model.predict(x))
    assert not gb.TreeExplainer(wider).shap_values(changed)[:, :3].any()


@pytest.mark.parametrize("values", [[None] * 3, ["word"] * 3], ids=["missing", "constant"])
def test_categories_that_tell_nothing(values):
    model = gb.train(pd.DataFrame({"a": pd.Categorical(values)}), [1, 2, 6], rounds=2)
    assert_allclose(model.predict({"a": ["word", "other", None]}), 3)


@pytest.mark.parametrize("objective", ["reg:squarederror", "reg:absoluteerror"])
def test_tiny_labels_are_learned_or_refused(objective, x):
    labels = x[:, 0].astype(float) / np.ptp(x[:, 0])

    def fit(unit):
        return gb.train(x, labels * unit, objective=objective, rounds=20).predict(x) / unit

    assert_allclose(fit(2.0**-109), fit(1), atol=0.01)
    with pytest.raises(ValueError, match="range of at least 1e-33"):
        fit(2.0**-110)


def test_a_repeated_name_is_refused_only_where_it_is_used(x, y):
    names = ["a", "b", "a", "c"]
    arrow = pa.table(list(x.T), names=names)
    for table, keywords in [
        (pd.DataFrame(x, columns=names), {}),
        (arrow, {}),
        (x, {"feature_names": names}),
    ]:
        for arguments in [(table, y), ([(table, y)],)]:
            with pytest.raises(ValueError, match="named 'a'"):
                gb.train(*arguments, **keywords)
    with pytest.raises(ValueError, match="named 'a'"):
        gb.train(x[:, :2], y, rounds=1, feature_names=["a", "b"]).predict(arrow)
    model = gb.train(x[:, 1::2], y, rounds=1, feature_names=["b", "c"])
    assert_array_equal(model.predict(arrow), model.predict(x[:, 1::2]))


@pytest.mark.parametrize("rows", [["3,,3"], ["5,5,1", "5,5,2", "5,5,6"], [",,1", ",,2", ",,6"]])
def test_the_command_gives_the_mean_too(command, rows):
    command("\n".join(["a,b,y", *rows]), *TRAIN, "--rounds=2")
    others = "a,b\n0,1\n,9\n"
    assert command(others, "predict", "model.gb", "table.csv").split()[1:] == ["3", "3"]
    assert command(others, "explain", "model.gb", "table.csv").split()[1:] == ["0,0,3", "0,0,3"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "empty"),
        ("a,y\n", "no rows"),
        ("a,a,y\n1,2,3\n", "'a'"),
        ("a,y,y\n1,2,3\n", "'y'"),
        ("y\n1\n2\n", "only one column"),
    ],
)
def test_the_command_refuses_what_it_cannot_train_on(command, table, message):
    assert message in command(table, *TRAIN, code=1)


# ---- Hosts ---------------------------------------------------------------------------------------

# Only subnormal values tell the rows apart.
TINY = "a,b,y\n" + "".join(f"{i % 7}e-42,{i % 5}.5e-310,{i % 7 + i % 5}.25\n" for i in range(70))
FRACTIONS = {"rounds": 3, "learning_rate": 0.25, "reg_lambda": 0.5, "subsample": 0.75}
SESSION = f"""
import locale, pickle, sys
import libgb as gb
locale.setlocale(locale.LC_ALL, "")
table = pickle.loads(sys.stdin.buffer.read())
model = gb.train(table[["a", "b"]], table["y"], threads=2, **{FRACTIONS})
model = gb.Model.from_bytes(model.to_bytes())
explainers = [gb.TreeExplainer(model), gb.TreeExplainer(model, table[:9])]
results = [model.predict(table), *(each.shap_values(table) for each in explainers)]
host = locale.localeconv()["decimal_point"], table["b"].to_numpy()[:1] * 2
sys.stdout.buffer.write(pickle.dumps([model.to_bytes(), results, host]))
"""


@pytest.fixture(scope="module", params=["flush to zero", "decimal comma"])
def odd_host(request, tmp_path_factory):
    """The environment of such a process."""
    folder = tmp_path_factory.mktemp("host")
    if request.param == "decimal comma":
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", folder / "de"], check=True)
        return {"LOCPATH": str(folder), "LC_ALL": "de"}
    mode = {"x86_64": 0x9FC0, "aarch64": 1 << 24}[platform.machine()]
    source = f"""#include "gb_float_mode.h"
        __attribute__((constructor)) static void flush(void) {{ gb_float_mode_set({mode}); }}"""
    compiler = [
        "cc",
        "-shared",
        "-fPIC",
        f"-I{CHECKOUT}/abi",
        "-xc",
        "-",
        "-o",
        folder / "flush.so",
    ]
    subprocess.run(compiler, input=source, text=True, check=True)
    return {"LD_PRELOAD": str(folder / "flush.so")}


def test_python_gives_the_same_on_an_odd_host(odd_host):
    table = pd.read_csv(io.StringIO(TINY), converters={"b": float}).astype({"a": np.float32})

    def session(environment):
        done = subprocess.run(
            [sys.executable, "-c", SESSION],
            input=pickle.dumps(table),
            env=os.environ | {"LC_ALL": "C"} | environment,
            stdout=subprocess.PIPE,
            check=True,
        )
        return pickle.loads(done.stdout)

    model, results, (point, doubled) = session(odd_host)
    expected_model, expected_results, _ = session({})
    assert point == "," or doubled == 0, "the host's settings were lost"
    assert model == expected_model
    for found, expected in zip(results, expected_results, strict=True):
        assert len(np.unique(expected)) > 2
        assert_array_equal(found, expected)


def test_the_command_gives_the_same_on_an_odd_host(command, odd_host, tmp_path):
    def session(environment):
        options = [f"--{name.replace('_', '-')}={value}" for name, value in FRACTIONS.items()]
        command(TINY, *TRAIN, *options, **environment)
        return [(tmp_path / "model.gb").read_bytes()] + [
            command(TINY, verb, "model.gb", "table.csv", **environment)
            for verb in ("predict", "explain", "evaluate")
        ]

    expected = session({})
    assert len(set(expected[1].split())) > 3
    assert session(odd_host) == expected
