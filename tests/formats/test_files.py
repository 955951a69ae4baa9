"""What holds for every format: line ends, locales, truncation, limits and formats not read."""

import gzip
import json
import os
import pickle
import struct
import subprocess
import sys

import pytest

import libgb as gb

from . import test_catboost, test_lightgbm, test_xgboost
from .judging import MODELS, needs_models


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    path = tmp_path_factory.mktemp("catboost") / "model.json"
    test_catboost.fit(parameters={"iterations": 2, "depth": 2}).save_model(path, format="json")
    booster = test_xgboost.fit(parameters={"max_depth": 2}, rounds=2)
    return {
        "xgboost": json.dumps(test_xgboost.document_of(booster), indent=1).encode(),
        "ubjson": bytes(booster.save_raw("ubj")),
        "lightgbm": test_lightgbm.fit(rounds=2).model_to_string().encode(),
        "catboost": path.read_bytes(),
    }


GERMAN_HOST = """
import locale, sys, libgb
locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
for name in sys.argv[1:]:
    for target in "gb", "xgboost", "lightgbm":
        libgb.load(name).export(f"{name}.{target}", target)
assert locale.localeconv()["decimal_point"] == ","
"""


def test_a_byte_order_mark_crlf_and_a_german_locale_change_nothing(files, tmp_path):
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True
    )
    for name, content in files.items():
        windows = content if name == "ubjson" else b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")
        (tmp_path / name).write_bytes(windows)
    command = [sys.executable, "-c", GERMAN_HOST, *(tmp_path / name for name in files)]
    subprocess.run(command, env={**os.environ, "LOCPATH": str(tmp_path)}, check=True)
    for name, content in files.items():
        for target in "gb", "xgboost", "lightgbm":
            gb.Model.from_bytes(content).export(tmp_path / "plain", target)
            assert (tmp_path / f"{name}.{target}").read_bytes() == (tmp_path / "plain").read_bytes()


@pytest.mark.parametrize("name", ["xgboost", "ubjson", "catboost"])
def test_every_truncation_is_an_error(files, name):
    content = files[name].rstrip()
    for length in range(1, len(content)):
        with pytest.raises(ValueError, match="cut short"):
            gb.Model.from_bytes(content[:length])


def test_a_truncated_lightgbm_model_is_an_error_unless_only_optional_lines_are_lost(files):
    content = files["lightgbm"]
    whole, ends = gb.Model.from_bytes(content).to_bytes(), []
    for length in range(len(content)):
        try:
            model = gb.Model.from_bytes(content[:length])
        except ValueError:
            continue
        assert model.to_bytes() == whole
        ends.append(content[:length].split()[-1])
    allowed = (
        b"trees",
        b"feature_importances:",
        b"Column_",
        b"parameters",
        b"pandas_categorical:null",
    )
    assert all(end.startswith(allowed) and end != b"parameters:" for end in ends)


def test_counts_in_a_file_are_not_trusted(files):
    huge = struct.pack(">q", 2**60)
    for content, message in [
        (b"{i\x01a[$d#L" + huge, "cut short"),
        (b"{i\x01aSL" + huge, "cut short"),
        (b"{i\x01a[#i\xff", "damaged"),
        (b"{i\x01a[$Z#i\x01}", "damaged"),
        (b"{i\x01a" + b"[" * 100_000, "nested more than 256"),
        (b'{"a":' + b"[" * 100_000, "nested more than 256"),
        (files["xgboost"] + b"{}", "goes on past its end"),
        (files["xgboost"].replace(b'"num_trees": "2"', b'"num_trees": "2000000000"'), "num_trees"),
        (
            files["xgboost"].replace(b'"num_feature": "5"', b'"num_feature": "2000000000"'),
            "features",
        ),
        (files["xgboost"].replace(b'"num_class": "0"', b'"num_class": "2000000000"'), "outputs"),
    ]:
        with pytest.raises(ValueError, match=message):
            gb.Model.from_bytes(content)


def test_formats_that_are_not_read_are_named(files):
    for content, message in [
        (pickle.dumps({}), r"pickle.*libgb\.load"),
        (gzip.compress(files["xgboost"]), "compressed"),
        (files["xgboost"].decode().encode("utf-16"), "UTF-16"),
        (json.dumps(test_lightgbm.fit().dump_model()).encode(), r"LightGBM dump.*save_model"),
        (b'{"trees": []}', "JSON, but not a model"),
        (b"a,b\n1,2\n", "not a libgb model, nor one of"),
    ]:
        with pytest.raises(ValueError, match=message):
            gb.Model.from_bytes(content)


@needs_models
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("xgagaricus.model", r"XGBoost's retired binary format.*save_model"),
        ("xgblin_agaricus.model", r"XGBoost's retired binary format.*save_model"),
        ("classifier.cbm", r"CatBoost's binary \.cbm format.*format='json'"),
    ],
)
def test_published_binary_formats(name, message):
    with pytest.raises(ValueError, match=message):
        gb.load(MODELS / "refuse" / name)
