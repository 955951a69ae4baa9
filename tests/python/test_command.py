"""The command and Python give the same predictions from a table, whichever trained the model."""

import io
import os
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose

import libgb as gb

COMMAND = os.environ.get("GB_COMMAND")
pytestmark = pytest.mark.skipif(not COMMAND, reason="GB_COMMAND is not set")


def run(*arguments):
    process = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def predicted_by_command(model_path, table_path):
    return pd.read_csv(io.StringIO(run("predict", model_path, table_path))).iloc[:, -1]


@pytest.fixture(scope="module")
def files(x, y, tmp_path_factory):
    """A table to train on, and one with other categories and its columns in another order."""
    start = pd.Timestamp("1969-12-01")
    table = pd.DataFrame(
        {
            "day": start + pd.to_timedelta(x[:, 0], "D"),
            "time": (start + pd.to_timedelta(x[:, 1], "h")).strftime("%Y-%m-%dT%H:%M:%S+02:00"),
            "zone, old": np.array([None, "é", "Z", "a b", "9", "10"])[x[:, 2].astype(int) // 17],
            "flag": x[:, 3] > 50,
            "amount": np.where(x[:, 3] > 90, np.nan, x[:, 3] / 8),
            "y": y,
        }
    )
    folder = tmp_path_factory.mktemp("tables")
    table.to_csv(folder / "train.csv", index=False)
    table.iloc[::-1, ::-1].replace({"Z": "unseen"}).to_csv(folder / "score.csv", index=False)
    return folder / "train.csv", folder / "score.csv"


READERS = {
    "pandas": lambda path: pd.read_csv(path, parse_dates=["day", "time"]),
    "polars": lambda path: pl.read_csv(path, try_parse_dates=True),
    "pyarrow": pyarrow.csv.read_csv,
}


@pytest.mark.parametrize("reader", READERS)
def test_either_may_train(files, reader, tmp_path):
    fit, score = map(READERS[reader], files)
    run("train", files[0], "--label", "y", "--rounds", 20, "-o", tmp_path / "command.gb")
    by_command = gb.load(tmp_path / "command.gb")
    in_python = gb.train(fit, fit["y"], feature_names=by_command.feature_names, rounds=20)
    in_python.save(tmp_path / "python.gb")
    assert in_python.categories == by_command.categories
    assert len(by_command.feature_names) == 5

    expected = in_python.predict(score)
    assert_allclose(by_command.predict(score), expected, rtol=1e-12)
    for name in ("command.gb", "python.gb"):
        assert_allclose(predicted_by_command(tmp_path / name, files[1]), expected, rtol=1e-12)


def test_a_table_with_no_header_and_stray_spaces(shared_data, tmp_path):
    path = shared_data / "adult.data"
    table = pd.read_csv(path, header=None)
    run("train", path, "--label", 15, "--rounds", 10, "-o", tmp_path / "command.gb")
    expected = predicted_by_command(tmp_path / "command.gb", path)
    for rows in (table, table.drop(columns=14)):
        assert_allclose(gb.load(tmp_path / "command.gb").predict(rows), expected, rtol=1e-12)

    y = table.pop(14)
    model = gb.train(table, y, rounds=10)
    model.save(tmp_path / "python.gb")
    table.to_csv(tmp_path / "features.csv", header=False, index=False)
    scores = predicted_by_command(tmp_path / "python.gb", tmp_path / "features.csv")
    assert_allclose(scores, model.predict(table), rtol=1e-12)


@pytest.fixture
def noisy(x, tmp_path):
    table = pd.DataFrame({"a": x[:, 0], "kind": x[:, 1].astype(int) // 8, "o": x[:, 2]})
    noise = np.random.default_rng(1).normal(0, 30, len(x))
    table["y"] = table["a"] + table["o"] + 50 * (table["kind"] % 3) + noise
    table.to_csv(tmp_path / "noisy.csv", index=False)
    return table, tmp_path / "noisy.csv", tmp_path / "model.gb"


def test_offsets_are_never_dropped(noisy, tmp_path):
    table, path, saved = noisy
    run("train", path, "--label", "y", "--offset", "o", "--rounds", 5, "-o", saved)
    model, expected = gb.load(saved), predicted_by_command(saved, path)
    assert_allclose(model.predict(table), expected)
    assert_allclose(model.predict(table.iloc[0]), expected[0])
    error = np.sqrt(np.mean((expected - table["y"]) ** 2))
    assert_allclose(model.evaluate(table, table["y"])["rmse"], error, rtol=1e-5)
    for rows in (table[["a", "kind"]], table[["a", "kind"]].to_numpy()):
        assert_allclose(model.predict(rows, base_margin=table["o"]), expected)
        with pytest.raises(ValueError, match=r"offsets from 'o'.*base_margin"):
            model.predict(rows)
    convert = [COMMAND, "convert", saved, "-o", tmp_path / "model.json", "--to", "xgboost"]
    assert "base margin" in subprocess.run(convert, capture_output=True, text=True).stderr


def test_explanations_take_the_models_column_of_offsets(noisy):
    table, path, saved = noisy
    run("train", path, "--label", "y", "--offset", "o", "--rounds", 5, "-o", saved)
    explainer = gb.TreeExplainer(saved)
    explanation = explainer(table)
    sums = explanation.values.sum(axis=1) + explanation.base_values
    assert_allclose(sums, predicted_by_command(saved, path), atol=1e-3)
    with pytest.raises(ValueError, match="offsets from 'o'"):
        explainer(table[["a", "kind"]])
    for output in ("probability", "log_loss"):
        with pytest.raises(ValueError, match="only the margin"):
            gb.TreeExplainer(saved, table, output)


def test_the_training_file_does_not_choose_the_rounds(noisy):
    _, path, saved = noisy
    run("train", path, "--label", "y", "-o", saved)
    rounds = gb.load(saved).rounds
    run("train", path, "--label", "y", "--valid", f"{path.parent}/./{path.name}", "-o", saved)
    assert gb.load(saved).rounds == rounds


def test_categories_that_are_numbers_are_converted_by_value(noisy, tmp_path):
    table, path, saved = noisy
    run("train", path, "--label", "y", "--categorical", "kind", "--rounds", 5, "-o", saved)
    run("convert", saved, "-o", tmp_path / "model.txt", "--to", "lightgbm")
    scores = gb.load(tmp_path / "model.txt").predict(table.drop(columns="y").to_numpy())
    assert_allclose(scores, predicted_by_command(saved, path), rtol=1e-5)
