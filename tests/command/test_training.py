"""Validation, several labels, offsets, going on from a model, and judging one."""

import math
from pathlib import Path

import pytest


def test_validation_stops_early_and_evaluate_agrees(gb, table):
    flipped = [[*row[:3], "no" if i % 4 == 1 else row[3]] for i, row in enumerate(table)]
    valid = gb.write([row[::-1] for row in flipped], "valid.csv")
    assert "valid-logloss" in gb.train(
        table, "--valid", valid, "--rounds", 200, "--early-stopping", 3
    )
    losses = [float(row[2]) for row in gb.rows("inspect", "model.gb", "--history")[1:]]
    assert losses.index(min(losses)) == len(losses) - 4 < 100
    assert gb.rows("evaluate", "model.gb", valid)[1] == ["logloss", repr(min(losses))]


def test_evaluate_needs_labels_that_the_model_knows(gb, table):
    gb.train(table)
    wrong = sum(a[0] != b[3] for a, b in zip(gb.score(table)[1:], table[1:], strict=True))
    measured = gb.score(table[1:], "--metric", "auc,error", command="evaluate")
    assert [row[0] for row in measured] == ["metric", "auc", "error"]
    assert float(measured[2][1]) == pytest.approx(wrong / 60)
    assert "lacks the label 'y'" in gb.fail("evaluate", "model.gb", gb.write("a,b,c\n1,2,3\n"))
    assert "line 2: 'eh'" in gb.fail("evaluate", "model.gb", gb.write("a,b,c,y\n1,2,3,eh\n"))
    assert "--label is needed" in gb.train(table, label=None, code=1)


def test_an_offset_counts_in_training_and_in_scoring(gb):
    rows = [["x", "base", "y"], *([i % 2, i, i + 5] for i in range(10))]
    gb.train(rows, "--offset", "base")
    assert float(gb.score("base,x\n100,1\n")[1][0]) == pytest.approx(105)
    assert gb.score("1,100\n") == gb.score("base,x\n100,1\n")
    assert sum(map(float, gb.score("1,100\n", command="explain")[1])) == pytest.approx(105)
    assert "lacks the offset 'base'" in gb.fail("predict", "model.gb", gb.write("x\n1\n"))


def test_a_column_of_groups_is_no_feature(gb, table):
    rows = [["query", *table[0][:3]], *([f"q{i % 5}", *row[:3]] for i, row in enumerate(table[1:]))]
    gb.train(rows, "--group", "query", "--objective", "rank:ndcg", label="c")
    assert gb.score(rows, command="explain")[0] == ["a", "b", "base_value"]
    alone = [rows[0], *([i, *row[1:3], 1 + row[3]] for i, row in enumerate(rows[1:]))]
    assert float(gb.score(alone, command="evaluate")[1][1]) == pytest.approx(1)


def test_weights_from_a_file(gb):
    gb.write("1\n3\n0\n", "train.csv.weight")
    assert "only with --weight-file" in gb.train("x,y\n0,0\n0,8\n0,100\n")
    gb.train("x,y\n0,0\n0,8\n0,100\n", "--weight-file")
    assert gb.score("x\n0\n")[1] == ["6"]


def test_several_outputs_have_telling_names(gb, table):
    gb.train(table, label="c,a")
    header, first, *_ = gb.score(table)
    assert header == ["prediction_c", "prediction_a"]
    assert gb.score(table[1:], command="evaluate") == gb.score(table, command="evaluate")
    assert gb.score(table, command="explain")[2][0] == "a"

    gb.train(table, "--objective", "reg:quantileerror", "--quantile-alpha", "0.1,0.9", label="a")
    header, first, *_ = gb.score(table)
    assert header == ["prediction_0.1", "prediction_0.9"]
    assert float(first[0]) < float(first[1])


@pytest.mark.parametrize(
    ("objective", "columns"), [("binary:hinge", []), ("binary:logitraw", ["margin"])]
)
def test_only_probabilities_are_called_so(gb, table, objective, columns):
    gb.train(table, "--objective", objective, "--rounds", 20)
    header, *rows = gb.score(table)
    assert header == ["prediction", *columns]
    assert [row[0] for row in rows] == [row[3] for row in table[1:]]


def test_survival_times_lie_between_two_labels(gb):
    rows = [["x", "until", "since"], *[[0, 5, 5], [1, math.inf, 5]] * 10]
    gb.train(rows, "--objective", "survival:aft", label="since,until")
    ended, censored = (float(row[0]) for row in gb.score("x\n0\n1\n")[1:])
    assert censored > 1.5 * ended
    assert "survival:aft" in gb.train(rows, label="since,until", code=1)


def test_continuing_keeps_the_features_and_categories(gb, table):
    rows = [table[0], *([*row[:2], f"kind {row[2]}", row[3]] for row in table[1:])]
    gb.train(rows, "--rounds", 8)
    unbroken = gb.score(rows)
    gb.train(rows, "--rounds", 3)
    Path("model.gb").rename("first.gb")
    assert "8 rounds" in gb.train([row[::-1] for row in rows], "--continue", "first.gb", label=None)
    assert gb.score(rows) == unbroken


def test_resuming_gives_the_bytes_of_an_unbroken_run(gb, table):
    options = ["--checkpoint", "saved.gb", "--resume"]
    gb.train(table, *options, "--rounds", 2)
    assert "pass --resume" in gb.train(table, "--checkpoint", "saved.gb", code=1)
    assert "resuming" in gb.train(table, *options)
    resumed = Path("model.gb").read_bytes()
    assert resumed == gb.model(table)
    assert "overwrite the input" in gb.train(table, "--checkpoint", "train.csv", code=1)


def test_cross_validation(gb, table):
    options = ["cv", gb.write(table), "--label", "y", "--rounds", 4, "--folds", 3]
    header, *rows = gb.rows(*options, "--metric", "auc")
    assert header == ["round", "metric", "mean", "deviation"]
    assert rows[-1][:2] == ["4", "holdout-auc"]
    assert 0.6 < float(rows[-1][2]) <= 1
    history = gb.rows(*options, "--metric", "auc", "--history")[1:]
    assert history[-1] == rows[-1]
    assert len(history) == 4 * len(rows)


def test_inspect_ranks_features_by_gain(gb):
    gb.train([["idle", "x", "y"], *[[1, 0, "a"], [1, 1, "b"]] * 4])
    header, first, second = gb.rows("inspect", "model.gb")
    assert dict(zip(header, first, strict=True))["splits"] == "5"
    assert (first[:2], second[:2]) == (["x", "1"], ["idle", "0"])
    assert b"'a', 'b'" in gb.run("inspect", "model.gb").stderr


def test_what_training_chose_is_shown(gb, table):
    assert b"chosen.rounds = " in gb.run("train", gb.write(table), "--label", "y").stderr
    assert b"chosen.rounds = " in gb.run("inspect", "model.gb").stderr
