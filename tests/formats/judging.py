"""Tables to train on, inputs that sit on thresholds, and the standard of agreement."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import libgb as gb

MODELS = Path(__file__).resolve().parents[3] / "shared/models"
needs_models = pytest.mark.skipif(not MODELS.is_dir(), reason="../shared/models is absent")

ZERO_BAND = float(np.float32(1e-35))
AROUND_ZERO = [0.0, -0.0, 1e-40, -1e-40, 1e-50, -1e-50, ZERO_BAND, -ZERO_BAND]


def table(seed, rows=300, holes=True):
    """Columns of several scales, with zeros, signs and missing values, and a signal in them all."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5)) * [1, 1e-3, 1e4, 1, 1]
    x[:, 3] = random.integers(-1, 2, rows)
    x[:, 4] *= random.random(rows) < 0.6
    y = x[:, 0] + 1e3 * x[:, 1] * (x[:, 2] > 0) + x[:, 3] ** 2 + x[:, 3] + (x[:, 4] == 0)
    if holes:
        lost = (random.random(x.shape) < 0.15) & [True, True, False, False, True]
        x[lost] = np.nan
        y += 2 * lost[:, 0]
    return x, y + 0.1 * random.normal(size=rows)


def labels(kind, y):
    ranks = np.argsort(np.argsort(y))
    return {
        "number": y,
        "positive": np.exp(y / 3),
        "share": ranks / len(y),
        "binary": 3 * ranks // len(y) // 2,
        "class": np.digitize(ranks / len(y), [0.2, 0.5]),
        "numbers": np.column_stack([y + 100, np.sin(y)]),
        "flags": np.column_stack([y > 1, np.sin(y) > 0]) * 1,
    }[kind]


def frame(seed, rows=400):
    """Categories of text and of integers, in no order and with some missing."""
    random = np.random.default_rng(seed)
    words = [f"town {number}" for number in random.permutation(40)]
    town, size = random.integers(-1, 40, rows), random.integers(0, 4, rows)
    x = pd.DataFrame(
        {
            "age": random.normal(size=rows),
            "town": pd.Categorical.from_codes(town, words),
            "size": pd.Categorical.from_codes(size, [10, -5, 7, 300]),
        }
    )
    return x, x["age"].to_numpy() + 2 * np.sin(town) + size % 2 + 3 * (town < 0)


def recoded(x):
    """The same values, with their categories in another order."""
    columns = x.select_dtypes("category")
    return x.assign(
        **{name: x[name].cat.set_categories(list(x[name].cat.categories)[::-1]) for name in columns}
    )


def _neighbours(values):
    with np.errstate(over="ignore"):
        return np.concatenate([np.nextafter(values, -np.inf), values, np.nextafter(values, np.inf)])


def probes(splits, features, dtype, rows=1500):
    """Rows made of each feature's thresholds and the values beside them, in both precisions.

    `splits` has pairs of a feature and a threshold. The values at which float64 rounds from one
    float32 to the next are there too, as are NaN and those around zero.
    """
    random = np.random.default_rng(0)
    x = np.empty((rows, features))
    for feature in range(features):
        own = np.array([threshold for at, threshold in splits if at == feature] + [0.5], float)
        own = own[np.abs(own) < 1e38]
        below, nearest, above = _neighbours(own.astype(np.float32)).astype(float).reshape(3, -1)
        middles = np.concatenate([below + nearest, nearest + above]) / 2
        near = np.concatenate([_neighbours(own), below, nearest, above, _neighbours(middles)])
        special = np.concatenate([_neighbours(np.array(AROUND_ZERO)), [np.nan] * 12, [-1e30, 1e30]])
        x[:, feature] = np.where(
            random.random(rows) < 0.8, random.choice(near, rows), random.choice(special, rows)
        )
    return x.astype(dtype)


def assert_close(ours, theirs, scale=None):
    ours, theirs = np.squeeze(ours), np.squeeze(theirs)
    assert ours.shape == theirs.shape
    assert np.isfinite(theirs).all()
    scale = np.abs(theirs).max() if scale is None else scale
    assert np.abs(ours - theirs).max() <= 1e-5 * scale


def assert_explains(model, x, contributions):
    """`contributions` is (rows, outputs, features + 1), or that flattened: the last is the base."""
    theirs = contributions.reshape(len(contributions), -1, model.feature_count + 1)
    scale = np.abs(theirs.sum(axis=2)).max()
    explainer = gb.TreeExplainer(model)
    assert_close(explainer.shap_values(x), theirs[:, :, :-1].transpose(0, 2, 1), scale)
    assert_close(explainer.expected_value, theirs[0, :, -1], scale)


def from_document(document):
    return gb.Model.from_bytes(json.dumps(document).encode())
