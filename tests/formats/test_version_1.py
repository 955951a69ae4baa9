"""Every release must read the files of version-1/, and predict with them to the same bits.

They were trained on synthetic rows. Neither they nor what is expected of them may be written again.
"""

import json
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import libgb as gb

FILES = sorted(Path(__file__).with_name("version-1").glob("*.gb"))
HEADER = struct.Struct("<8sIIQIIIId13Q")
NODE = struct.Struct("<ddiIIIff")


def observe(model, table):
    rows = pd.DataFrame(table) if isinstance(table, dict) else np.array(table, float)
    found = {
        "objective": model.objective,
        "rounds": [model.best_rounds, model.rounds],
        "features": model.feature_names,
        "categories": model.categories,
        "classes": model.classes,
        "history": model.history,
        "predictions": model.predict(rows),
        "margins": model.predict(rows, margin=True),
        "leaves": model.predict_leaves(rows),
        "gains": model.importances("total_gain"),
        "covers": model.importances("total_cover"),
        "shap": gb.TreeExplainer(model).shap_values(rows),
    }
    if not isinstance(table, dict):
        found["sparse"] = model.predict(scipy.sparse.csr_array(rows))
    return json.loads(json.dumps(found, default=np.ndarray.tolist))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
@pytest.mark.parametrize("backend", ["reference", "omp"])
def test_a_file_means_what_it_meant(path, backend):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    found = observe(gb.load(path, backend=backend), expected.pop("table"))
    np.testing.assert_allclose(found.pop("shap"), expected.pop("shap"), atol=1e-5)
    assert found == expected


def test_the_files_use_every_part_of_the_format():
    """Reads them as docs/model-format.md says to."""
    contents = [path.read_bytes() for path in FILES]
    headers = [HEADER.unpack_from(content) for content in contents]
    _, versions, _, lengths, links, widths, best, absent, missing, *sections = zip(
        *headers, strict=True
    )
    assert set(versions) == {1}
    assert list(lengths) == [len(content) for content in contents]
    assert set(links) == set(range(7))
    assert max(widths) > 1
    assert max(best) > 0
    assert set(absent) == {0, 1}
    assert not np.isnan(missing).all()
    assert all(map(any, sections))
    flags = 0
    for content, trees, nodes in zip(contents, *sections[:2], strict=True):
        for node in NODE.iter_unpack(content[HEADER.size + trees :][:nodes]):
            flags |= node[4]
    assert flags == 7


def loads(content):
    try:
        gb.Model.from_bytes(bytes(content))
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("name", ["categories", "checkpoint"])
def test_every_flipped_bit_and_every_truncation_is_detected(name, tmp_path):
    content = bytearray(FILES[0].with_stem(name).read_bytes())
    for place in range(len(content)):
        for bit in range(8):
            content[place] ^= 1 << bit
            assert not loads(content), (place, bit)
            content[place] ^= 1 << bit
    assert loads(content)

    path = tmp_path / "model.gb"
    path.write_bytes(content + b"\0")
    with path.open("r+b") as file:
        for length in [len(content) + 1, *reversed(range(len(content)))]:
            file.truncate(length)
            with pytest.raises(ValueError, match=r"past its end|cut short|empty"):
                gb.load(path)
