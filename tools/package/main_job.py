"""Trains, predicts and explains with an installed libgb, and compares with the command's results.

Usage: main_job.py TABLE MODEL MARGINS VALUES, where the last column of TABLE is the label and the
others are what `gb train --rounds 20`, `gb predict --margin` and `gb explain` made of it.
"""

import sys

import numpy as np

import libgb as gb


def main(table_path: str, model_path: str, margins_path: str, values_path: str) -> None:
    table, margins, values = (
        np.loadtxt(path, delimiter=",", skiprows=1)
        for path in (table_path, margins_path, values_path)
    )
    features, labels = table[:, :-1], table[:, -1]
    np.testing.assert_allclose(values.sum(axis=1), margins, atol=1e-4)
    np.testing.assert_array_equal(gb.load(model_path).predict(features, margin=True), margins)

    model = gb.train(features, labels, objective="binary:logistic", rounds=20)
    np.testing.assert_array_equal(model.predict(features, margin=True), margins)
    explained = gb.TreeExplainer(model).shap_values(features)
    np.testing.assert_allclose(explained, values[:, :-1], atol=1e-4)
    accuracy = np.mean((margins > 0) == labels)
    if accuracy < 0.95:
        sys.exit(f"the model fits only {accuracy:.1%} of its training rows")
    print(f"{gb.__file__} trained, predicted and explained on {gb.last_backend()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
