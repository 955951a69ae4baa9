"""The benchmark, and through it libgb's accuracy beside XGBoost's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"


def bench(folder, options, *paths):
    """Give the report and the first table's figures. Modules in `folder` hide installed ones."""
    command = [sys.executable, ROOT / "tools/bench", "--json", folder / "figures.json"]
    search_path = os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))
    process = subprocess.run(
        [*command, "--threads=1", *options.split(), *paths],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": search_path},
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout, json.loads((folder / "figures.json").read_text())["tables"][0]


def test_speed_is_reported_and_broken_peers_are_named(tmp_path):
    (tmp_path / "catboost.py").write_text("import no_such_module")
    (tmp_path / "lightgbm.py").write_text("import os; os._exit(7)")
    report, table = bench(
        tmp_path,
        "--workloads small --rows 500 --rounds 3 --depth 3 --repeats 1 --peers catboost lightgbm",
    )
    assert "catboost: no_such_module is not installed" in report
    assert "lightgbm: ended with status 7" in report
    assert table["rows"] == 500
    figures = table["results"][0]["figures"]
    for name in ("bin_seconds", "fit_seconds", "predict_host_rate", "shap_row_seconds", "loss"):
        assert figures[name] > 0


def test_a_table_with_a_named_label_and_gaps(tmp_path):
    lines = [f"{i % 2};{'?' if i % 7 else i};{'yes' if i % 2 else 'no'}" for i in range(200)]
    (tmp_path / "table.csv").write_text("\n".join(["a;b;answer", *lines]))
    _, table = bench(tmp_path, "--peers --label answer --accuracy", tmp_path / "table.csv")
    assert (table["rows"], table["columns"], table["classes"]) == (200, 2, 2)
    assert table["results"][0]["figures"]["loss"] < 0.05


@pytest.mark.parametrize(
    ("name", "classes", "options"),
    [
        ("higgs/binary.train", 2, "--splits 8 --rounds 50"),
        ("letterdata.csv", 26, "--splits 3 --rounds 20"),
        ("randhie.csv", 0, "--splits 5 --rounds 50"),
    ],
)
def test_held_out_loss_is_within_a_percent_of_xgboosts(tmp_path, name, classes, options):
    pytest.importorskip("xgboost")
    if not (DATA / name).exists():
        pytest.skip(f"{DATA / name} is absent")
    _, table = bench(tmp_path, f"{options} --depth 6 --peers xgboost --accuracy", DATA / name)
    assert table["classes"] == classes
    ours, theirs = (result["figures"]["loss"] for result in table["results"])
    assert ours <= 1.01 * theirs
