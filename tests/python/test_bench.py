"""The benchmark, and through it libgb's accuracy beside XGBoost's."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"
TINY = "--rows 500 --rounds 3 --depth 3 --allowance 0.01"


def bench(folder, options, *more):
    """Give the report and every record so far. Modules in `folder` hide installed ones."""
    results = folder / "results.json"
    search_path = os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))
    command = [sys.executable, ROOT / "tools/bench", "--json", results, "--threads=1"]
    process = subprocess.run(
        [*command, *options.split(), *more],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": search_path},
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout, [json.loads(line) for line in results.read_text().splitlines()]


def test_peers_that_are_absent_crash_or_stall_are_named(tmp_path):
    (tmp_path / "catboost.py").write_text("import no_such_module")
    (tmp_path / "lightgbm.py").write_text("import os; os._exit(7)")
    (tmp_path / "xgboost.py").write_text(
        "import time, types\n"
        "__version__ = '0'\n"
        "def QuantileDMatrix(*_, **__): pass\n"
        "def train(parameters, data, rounds, **_):\n"
        "    time.sleep(1000 * (rounds > 1))\n"
        """    config = '{"learner": {"generic_param": {"device": "cpu"}}}'\n"""
        "    return types.SimpleNamespace(save_config=lambda: config)\n"
    )
    options = f"{TINY} --sections fit --lines ^small --limit 2 --peers catboost lightgbm xgboost"
    report, records = bench(tmp_path, options)
    assert "catboost: no_such_module is not installed" in report
    assert "lightgbm: ended with status 7" in report
    assert "xgboost: more than 2 s (fit), on fit: small" in report
    assert "| xgboost | >" in report
    assert records[0]["size"]["rows"] == 500
    assert all(records[0]["outcome"]["figures"][name] > 0 for name in ("bin", "fit", "loss"))


def test_a_run_resumes_and_its_ratios_are_judged(tmp_path):
    options = f"{TINY} --sections fit shap interfaces --lines ^small|C,.*1.row --peers"
    _, first = bench(tmp_path, options)
    assert len(first) == 4
    assert all(record["outcome"]["figures"]["seconds"] > 0 for record in first[1:])
    assert bench(tmp_path, options)[1] == first

    def ending(library, fit, loss):
        outcome = first[0]["outcome"] | {"figures": {"fit": fit, "loss": loss}}
        return json.dumps(first[0] | {"library": library, "outcome": outcome})

    endings = [("libgb", 2, 0.5), ("xgboost", 10, 0.5), ("lightgbm", 3, 0.6)]
    endings.append(("lightgbm-quantized", 1, 0.6))  # Faster, but only by being less accurate.
    with (tmp_path / "results.json").open("a") as file:
        print(*(ending(*figures) for figures in endings), sep="\n", file=file)
    report, _ = bench(tmp_path, "--report")
    assert "| small | 500 × 3 | 2 s | lightgbm | 1.5 | 5 | +0.00% | 2 | **no** |" in report


def test_a_table_with_a_named_label_text_and_gaps(tmp_path):
    lines = [f"{'ab'[i % 2]};{'?' if i % 7 else i};{'yes' if i % 2 else 'no'}" for i in range(200)]
    (tmp_path / "table.csv").write_text("\n".join(["a;b;answer", *lines]))
    _, records = bench(tmp_path, "--sections real --peers --real", f"{tmp_path}/table.csv:answer")
    assert records[0]["outcome"]["figures"]["loss"] < 0.05


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("higgs/binary.train", "--splits 8 --rounds 50"),
        ("letterdata.csv", "--splits 3 --rounds 20"),
        ("randhie.csv", "--splits 5 --rounds 50"),
    ],
)
def test_held_out_loss_is_within_a_percent_of_xgboosts(tmp_path, name, options):
    pytest.importorskip("xgboost")
    if not (DATA / name).exists():
        pytest.skip(f"{DATA / name} is absent")
    options += " --sections real --depth 6 --peers xgboost --real"
    ours, theirs = (
        r["outcome"]["figures"]["loss"] for r in bench(tmp_path, options, DATA / name)[1]
    )
    assert ours <= 1.01 * theirs
