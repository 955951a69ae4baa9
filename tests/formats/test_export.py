import json
import os
import re
import subprocess
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

import libgb as gb

from . import test_catboost, test_lightgbm, test_sklearn, test_xgboost
from .judging import assert_close, assert_explains, frame, labels, recoded, table

pytestmark = pytest.mark.filterwarnings("ignore:.*WARNING:UserWarning")


def own(kind, **parameters):
    x, y = table(0)
    return gb.train(x, labels(kind, y), rounds=6, max_depth=4, **parameters)


SOURCES = {
    **{f"own {kind}": (own, kind) for kind in ("number", "binary", "class")},
    **{f"xgboost {name}": (test_xgboost.fit, *case) for name, case in test_xgboost.CASES.items()},
    **{
        f"lightgbm {name}": (test_lightgbm.fit, *case) for name, case in test_lightgbm.CASES.items()
    },
    "catboost": (test_catboost.fit, *test_catboost.CASES["classes"]),
    "forest": (test_sklearn.fit, *test_sklearn.CASES[5]),
}
REFUSED = {
    ("lightgbm zero is missing", "xgboost"): "takes zero as missing",
    ("xgboost hinge", "lightgbm"): "no objective of LightGBM predicts as binary:hinge",
    ("xgboost expectiles", "lightgbm"): "with several outputs",
}
if test_xgboost.VERSION >= (3, 4):
    REFUSED["xgboost quantiles", "lightgbm"] = "with several outputs"


def assert_xgboost_agrees(model, path, x=None):
    booster = xgboost.Booster(model_file=path)
    x = test_xgboost.probes_for(booster, np.float32)[:500] if x is None else x
    data = xgboost.DMatrix(x, enable_categorical=True)
    assert_close(model.predict(x), booster.predict(data))
    assert_close(gb.load(path).predict(x), model.predict(x))
    return x, lambda: booster.predict(data, pred_contribs=True)


def assert_lightgbm_agrees(model, path, x=None):
    booster = lightgbm.Booster(model_file=path)
    if x is None:
        x = test_lightgbm.probes_for(booster, np.float64, rows=500)
        x[np.abs(x) <= 1.1e-35] = 0  # As LightGBM reads them.
    assert_close(model.predict(x), booster.predict(x))
    assert_close(gb.load(path).predict(x), model.predict(x))
    return x, lambda: booster.predict(x, pred_contrib=True)


AGREEMENT = {"xgboost": assert_xgboost_agrees, "lightgbm": assert_lightgbm_agrees}


@pytest.mark.parametrize("target", AGREEMENT)
@pytest.mark.parametrize("source", SOURCES)
def test_scores_the_same_or_is_refused(tmp_path, source, target):
    make, *arguments = SOURCES[source]
    fitted = make(*arguments)
    model, path = fitted if make is own else gb.load(fitted), tmp_path / "model.json"
    if (source, target) in REFUSED:
        with pytest.raises(ValueError, match=REFUSED[source, target]):
            model.export(path, target)
        assert not os.listdir(tmp_path)
        return
    model.export(path, target)
    x, explain = AGREEMENT[target](model, path)
    if source != "catboost":  # Both libraries divide by the cover of an empty branch.
        assert_explains(model, x, explain())


@pytest.mark.parametrize(
    ("kind", "objective", "outputs"),
    [("number", "reg:squarederror", 1), ("class", "multi:softprob", 3)],
)
def test_base_score_means_the_same_to_every_xgboost(tmp_path, kind, objective, outputs):
    model, path = own(kind, objective=objective), tmp_path / "model.json"
    model.export(path, "xgboost")
    scores = json.loads(path.read_text())["learner"]["learner_model_param"]["base_score"]
    assert json.loads(scores) == [0.5] * outputs  # What versions before 3.1 assume for any list.


def test_a_lightgbm_file_gives_ranges_and_the_sizes_of_its_trees(tmp_path):
    model, path = own("class"), tmp_path / "model.txt"
    model.export(path, "lightgbm")
    header, *trees = re.split(r"(?=^Tree=)", path.read_text().split("end of trees")[0], flags=re.M)
    entries = dict(line.split("=") for line in header.strip().splitlines()[1:])
    assert entries["tree_sizes"].split() == [str(len(tree)) for tree in trees]
    splits = lightgbm.Booster(model_file=path).trees_to_dataframe().dropna(subset="threshold")
    cuts = splits.groupby("split_feature")["threshold"].agg(["min", "max"])
    ranges = dict(
        zip(*(entries[key].split() for key in ("feature_names", "feature_infos")), strict=True)
    )
    for name, (least, most) in cuts.iterrows():
        assert json.loads(ranges[name].replace(":", ",")) == pytest.approx([least, most])


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_categories_keep_their_names(tmp_path, library):
    x, y = frame(0)
    x["town"] = x["town"].cat.rename_categories({"town 3": 'a "b" / c'})
    if library == "xgboost":
        fitted = xgboost.XGBRegressor(n_estimators=8, max_depth=4, enable_categorical=True).fit(
            x, y
        )
    else:
        fitted = test_lightgbm.fit_frame(x, y)
    model, path = gb.load(fitted), tmp_path / "model.json"
    for target, assert_agrees in AGREEMENT.items():
        model.export(path, target)
        rows, explain = assert_agrees(model, path, recoded(x))
        assert_explains(model, rows, explain())
        assert gb.load(path).categories == model.categories


def test_only_the_best_rounds_are_written(tmp_path):
    booster = test_xgboost.fit()
    booster.best_iteration = 2
    model, path = gb.load(booster), tmp_path / "model.json"
    model.export(path, "xgboost")
    assert gb.load(path).rounds == 3
    assert_xgboost_agrees(model, path)


def test_lightgbm_takes_zero_as_missing_and_float64_as_it_is(tmp_path):
    x, y = table(0)
    times = 1.7e9 + np.arange(300.0)[:, None]
    path = tmp_path / "model.json"
    for model, rows, reason in [
        (own("number", missing=0), x, "takes 0 as missing"),
        (
            gb.train(times, np.sin(times[:, 0] / 9), rounds=3),
            times,
            "the same in XGBoost's float32",
        ),
        (gb.train(x, y + 1e9, rounds=3), x, "would lose what the trees add"),
    ]:
        with pytest.raises(ValueError, match=reason):
            model.export(path, "xgboost")
        model.export(path, "lightgbm")
        ours = model.predict(rows)
        assert_close(lightgbm.Booster(model_file=path).predict(rows), ours, np.ptp(ours))


def test_a_refusal_leaves_the_old_file(tmp_path):
    x, y = frame(0)
    codes = np.column_stack([x["age"], x["town"].cat.codes.replace(-1, np.nan)])
    unnamed = xgboost.DMatrix(codes, y, feature_types=["q", "c"], enable_categorical=True)
    tiny = np.arange(40.0)[:, None] * 1e-40
    path = tmp_path / "model"
    path.write_text("old")
    for model, target, reason in [
        (own("number", missing=-999), "lightgbm", "takes -999 as missing"),
        (gb.train(tiny, np.arange(40), rounds=1), "lightgbm", "reads as zero"),
        (
            gb.load(xgboost.train({}, unnamed, 10)),
            "lightgbm",
            "only if all the categories are known",
        ),
        (own("number"), "onnx", "must be gb, xgboost or lightgbm"),
    ]:
        with pytest.raises(ValueError, match=reason):
            model.export(path, target)
        assert (os.listdir(tmp_path), path.read_text()) == (["model"], "old")


def test_the_command(tmp_path):
    command = os.environ.get("GB_COMMAND", Path(__file__).resolve().parents[2] / "build/bin/gb")

    def run(*arguments):
        return subprocess.run([command, *arguments], cwd=tmp_path, capture_output=True, text=True)

    booster, (x, _) = test_xgboost.fit(), table(1)
    booster.save_model(tmp_path / "a.ubj")
    for source, output, target in (
        ("a.ubj", "b", "gb"),
        ("b", "c", "lightgbm"),
        ("c", "d", "xgboost"),
    ):
        assert run("convert", source, "-o", output, "--to", target).returncode == 0
    assert (tmp_path / "b").read_bytes() == gb.load(booster).to_bytes()
    np.savetxt(tmp_path / "x.csv", x, delimiter=",")
    assert_close(
        np.loadtxt(run("predict", "d", "x.csv").stdout.split()[1:]), booster.inplace_predict(x)
    )

    for arguments, message in [
        (("b", "-o", "b", "--to", "xgboost"), "would overwrite the input"),
        (("b", "-o", "e"), "--to"),
        (("x.csv", "-o", "e", "--to", "gb"), "not a libgb model, nor one of XGBoost"),
    ]:
        done = run("convert", *arguments)
        assert done.returncode != 0
        assert message in done.stderr


def numbered_categories(values):
    random = np.random.default_rng(0)
    places = random.integers(0, len(values), 600)
    x = np.column_stack([random.normal(size=600), np.array(values, float)[places]])
    y = x[:, 0] + 5 * random.normal(size=len(values))[places]
    x[::9, 1] = np.nan
    return x, y


@pytest.mark.parametrize("target", AGREEMENT)
@pytest.mark.parametrize("values", [range(12), [10, 20, 30, 1000]])
def test_categories_that_were_numbers_are_written_by_value(tmp_path, target, values):
    x, y = numbered_categories(values)
    model, path = gb.train(x, y, categorical=[1], rounds=10), tmp_path / "model.json"
    model.export(path, target)
    x[:3, 1] = 15, 5000, -1  # Never seen.
    _, explain = AGREEMENT[target](model, path, x)
    assert_explains(model, x, explain())


@pytest.mark.parametrize("target", AGREEMENT)
def test_numbers_beside_pandas_categories(tmp_path, target):
    x, y = numbered_categories([10, 20, 30])
    rows = pd.DataFrame({"plain": x[:, 1], "coded": pd.Categorical((x[:, 0] > 0) * 7 + 3)})
    model = gb.train(rows, y, categorical=["plain"], rounds=10)
    model.export(tmp_path / "model.json", target)
    AGREEMENT[target](model, tmp_path / "model.json", rows)


@pytest.mark.parametrize("target", AGREEMENT)
@pytest.mark.parametrize("unfit", [-1, 2.5, 16_000_000])
def test_numbers_that_cannot_be_categories_there(tmp_path, target, unfit):
    model = gb.train(*numbered_categories([1, 2, unfit]), categorical=[1], rounds=2)
    with pytest.raises(ValueError, match=f"column 2 has the category {unfit},"):
        model.export(tmp_path / "model.json", target)
