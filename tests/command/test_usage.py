"""Arguments, help, and the subcommands that read no table."""

import json
import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
TRAIN = ["train", "absent.csv", "--label", "y"]
PREDICT = ["predict", "absent.gb", "absent.csv"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Usage"),
        (["trian"], "unknown command 'trian'"),
        (["train", "absent.csv", "--label"], "--label needs a value"),
        ([*TRAIN, "--label", "z"], "twice"),
        (["inspect", "absent.gb", "more.csv"], "unexpected argument 'more.csv'"),
        ([*TRAIN, "--max-dept", "3"], "max_depth"),
        ([*TRAIN, "--max-depth", "deep"], "'deep'"),
        ([*TRAIN, "--wieght", "w"], "--weight"),
        ([*TRAIN, "--header", "--no-header"], "contradict"),
        ([*TRAIN, "--resume"], "--resume needs --checkpoint"),
        (["train", "-", "--valid", "-"], "only one table"),
        (["explain", *PREDICT[1:], "--top", "0"], "from 1"),
        (["explain", *PREDICT[1:], "--interactions", "--approximate"], "contradict"),
        (["predict", "absent.gb"], "MODEL FILE"),
        ([*PREDICT, "--marg"], "unknown option '--marg'"),
        ([*PREDICT, "--margin=no"], "no value"),
        ([*PREDICT, "--rounds", "5"], "A:B"),
        ([*PREDICT, "--rounds", "0:0"], "A:B"),
        ([*PREDICT, "--threads", "many"], "whole number"),
    ],
)
def test_a_usage_error_comes_before_any_file_is_read(gb, arguments, cause):
    assert cause in gb.fail(*arguments, code=2)


def test_parameters_have_several_spellings(gb, table):
    expected = gb.model(table, "--max-depth", 2, "--gamma", 0.5)
    assert gb.model(table, "--max_depth=2", "--min_split_loss", 0.5, "--threads", 2) == expected
    assert gb.model(table, "--max-depth=2", "--min-split-loss=0.5", "--n-jobs", -1) == expected
    assert gb.model(table) != expected


def test_version(gb):
    assert re.fullmatch(rb"gb \d+\.\d+\.\d+\n", gb.run("--version").stdout)


@pytest.mark.parametrize(
    "name", ["train", "cv", "predict", "explain", "evaluate", "inspect", "backends", "check"]
)
def test_help_has_examples_and_the_manuals_have_its_options(gb, name):
    text = gb.run(name, "--help").stdout.decode()
    assert text == gb.run("help", name).stdout.decode()
    assert f"Examples:\n  gb {name} " in text.replace(f"gb {name}\n", f"gb {name} \n")
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", text.split("Training parameters")[0], re.M)
    assert "--threads" in options
    for page in ["docs/command.md", "tools/gb/gb.1"]:
        manual = (CHECKOUT / page).read_text().replace("\\-", "-")
        assert [option for option in options if option not in manual] == [], page


def test_backends(gb):
    listed = json.loads(gb.run("backends", "--json", "--backend", "reference").stdout)
    reference = next(entry for entry in listed if entry["name"] == "reference")
    assert reference["problem"] is None
    assert reference["offers"] == reference["chosen"] == ["train", "predict", "explain"]
    assert b"reference: ready" in gb.run("backends").stdout


def test_check_takes_a_relative_path(gb):
    folder = gb.path.parents[1] / "lib"
    report = gb.run("check", "./libgb_reference.so", "--quick", "--only", "memory", cwd=folder)
    assert b"memory" in report.stdout
    assert "absent" in gb.fail("check", "absent")
