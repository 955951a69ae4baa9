"""Input past a limit of docs/limits.md is refused by name, within 1 GB of address space."""

import gzip
import json
import os
import resource
import struct
from pathlib import Path

import pytest

MIB = 1 << 20
CORPUS = Path(__file__).resolve().parents[1] / "fuzz/corpus"
TOO_MANY_VALUES = "more values than the limit of 250000 and one for every 3 bytes"


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


def bomb(head, unit):
    """Four gigabytes, in members of one megabyte."""
    return gzip.compress(head) + gzip.compress(unit * (10**6 // len(unit))) * 4000


def chain(depth):
    """A LightGBM tree in which each split's right child is the next split."""
    lists = {
        "split_feature": [0] * depth,
        "threshold": range(depth),
        "decision_type": [0] * depth,
        "left_child": [~split for split in range(depth)],
        "right_child": [*range(1, depth), ~depth],
        "leaf_value": range(depth + 1),
    }
    return (
        "tree\nversion=v4\nnum_tree_per_iteration=1\nmax_feature_idx=0\nfeature_names=x\n"
        f"Tree=0\nnum_leaves={depth + 1}\n"
        + "".join(f"{key}={' '.join(map(str, values))}\n" for key, values in lists.items())
        + "end of trees\n"
    )


def xgboost(trees=1, category=0, **parameters):
    document = json.loads((CORPUS / "import/xgboost-dart").read_bytes())
    document["learner"]["learner_model_param"].update(parameters)
    booster = document["learner"]["gradient_booster"]
    model = booster.get("gbtree", booster)["model"]
    tree = model["trees"][0]
    tree["split_type"] = [1] + [0] * (len(tree["split_type"]) - 1)
    tree.update(categories_nodes=[0], categories_segments=[0], categories_sizes=[1])
    model["trees"] = [{**tree, "id": number, "categories": [category]} for number in range(trees)]
    model["tree_info"], model["weight_drop"] = [0] * trees, [1] * trees
    model["gbtree_model_param"]["num_trees"] = str(trees)
    return json.dumps(document)


MODELS = {
    "lists": (lambda: b'{"a":[' + b"[]," * (4 * MIB), TOO_MANY_VALUES),
    "objects": (lambda: b'{"a":[' + b"{}," * (4 * MIB), TOO_MANY_VALUES),
    "numbers": (lambda: b'{"a":[' + b"0," * (8 * MIB), TOO_MANY_VALUES),
    "binary lists": (lambda: b"{i\x01a[" + b"[]" * (8 * MIB), TOO_MANY_VALUES),
    "binary objects": (lambda: b"{i\x01a[" + b"{}" * (8 * MIB), TOO_MANY_VALUES),
    "binary flags": (lambda: b"{i\x01a[" + b"T" * (16 * MIB), TOO_MANY_VALUES),
    "lists of categories": (
        lambda: chain(1) + "pandas_categorical:[" + "[]," * (4 * MIB),
        TOO_MANY_VALUES,
    ),
    "more than fits": (lambda: b'{"a":[' + b'{"key":"a long value"},' * MIB, "out of memory"),
    "nesting": (lambda: b'{"a":' + b"[" * 256 + b"0", "nested more than 256"),
    "binary nesting": (lambda: b"{i\x01a" + b"[" * 256, "nested more than 256"),
    "depth": (lambda: chain(4097), "deeper than the limit"),
    "features": (lambda: xgboost(num_feature="100000001"), "from 1 to 100000000"),
    "outputs": (lambda: xgboost(num_class="10001"), "from 1 to 10000"),
    "category": (lambda: xgboost(category=16_000_000), "not below 16000000"),
    "sets": (lambda: xgboost(200, 15_999_999), "more than 256 MiB"),
    "gzip bomb": (lambda: bomb(b"{", b" "), "it is compressed"),
}

TABLES = {
    "bomb of rows": (lambda: bomb(b"x,y\n", b"1,0\n2,1\n"), "grows more than 500 times"),
    "bomb of blank rows": (lambda: bomb(b"x,y\n1,0\n", b"\n"), "grows more than 500 times"),
    "bomb of one line": (lambda: bomb(b"x,y\n1,", b"0"), "grows more than 500 times"),
    "blank lines": (lambda: b"\n" * (17 * MIB) + b"x,y\n1,0\n", "no row in its first 16 MiB"),
    "columns": (lambda: b"x," * 10**6 + b"y\n", "more than 1000000 columns"),
    "index": (lambda: b"1 100000000:1\n", "limit of 100000000 features"),
    "sparse line": (lambda: b"1 1:1\n0 1:1" + b" " * (17 * MIB), "limit of 16 MiB"),
}


@pytest.mark.parametrize("case", MODELS)
def test_a_model_past_a_limit(gb, case):
    make, message = MODELS[case]
    assert message in gb.fail("inspect", gb.write(make(), "model"), preexec_fn=cap)
    os.remove("model")


@pytest.mark.parametrize("case", TABLES)
def test_a_table_past_a_limit(gb, case):
    make, message = TABLES[case]
    assert message in gb.fail("train", gb.write(make()), "--label", 1, preexec_fn=cap)
    os.remove("table.csv")


@pytest.mark.parametrize(
    ("opening", "message"),
    [
        (b'{"learner":', "longer than the 2147483646 bytes"),
        (b"\x89GBM\r\n\x1a\n" + struct.pack("<IIQ", 1, 1, 2**60), "cut short"),
    ],
)
def test_a_length_is_judged_before_the_file_is_read(gb, opening, message):
    os.truncate(gb.write(opening, "model"), 2**32)
    assert message in gb.fail("inspect", "model", preexec_fn=cap)


def test_input_at_a_limit_is_taken(gb):
    deepest = gb.write(chain(4096), "deep")
    assert gb.rows("predict", deepest, gb.write("x\n1e9\n")) == [["prediction"], ["4096"]]
    nested = xgboost()[:-1] + ',"more":' + "[" * 255 + "0" + "]" * 255 + "}"
    assert gb.rows("inspect", gb.write(nested, "nested"))[0][0] == "feature"


@pytest.mark.parametrize(
    ("line", "spoiled", "message"),
    [
        ("right_child=1 -3", "right_child=1 0", "do not make a tree"),
        ("right_child=1 -3", "right_child=1 1", "do not make a tree"),
        ("right_child=1 -3", "right_child=-1 -3", "do not make a tree"),
        ("right_child=1 -3", "right_child=2 -3", "'right_child'"),
        ("split_feature=0 0", "split_feature=0 1", "feature that does not exist"),
        ("num_leaves=3", "num_leaves=2000000000", "'num_leaves'"),
        ("threshold=0 1", "threshold=0 nan", "NaN as its threshold"),
        ("leaf_value=0 1 2", "leaf_value=0 1e39 2", "not finite"),
        ("num_leaves=3", "num_leaves=3\nleaf_count=1 inf 1", "cover"),
    ],
)
def test_an_imported_tree_is_validated(gb, line, spoiled, message):
    assert message in gb.fail("inspect", gb.write(chain(2).replace(line, spoiled), "model"))


def test_an_infinite_threshold_is_legal(gb):
    model = gb.write(chain(2).replace("threshold=0 1", "threshold=-inf inf"), "model")
    assert gb.rows("predict", model, gb.write("x\n-inf\ninf\n"))[1:] == [["0"], ["1"]]
