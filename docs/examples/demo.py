"""Train on the breast cancer table that scikit-learn ships, then explain a few predictions."""

import numpy as np
from sklearn.datasets import load_breast_cancer

import libgb as gb

table = load_breast_cancer()
X, y = table.data, table.target_names[table.target]
held_out = np.arange(len(X)) % 5 == 4

model = gb.train(X[~held_out], y[~held_out], feature_names=table.feature_names, max_depth=4)
print(f"Trained {model.rounds} trees on {np.sum(~held_out)} tumours; backend: {gb.last_backend()}")
assert model.classes is not None

X, y = X[held_out], y[held_out]
probabilities = model.predict(X)
predicted = model.classes[(probabilities > 0.5).astype(int)]
print(f"Held-out accuracy: {np.mean(predicted == y):.1%} of {len(y)} rows")

explainer = gb.TreeExplainer(model)
values = explainer.shap_values(X)
print(f"\nWhat moves the log odds of '{model.classes[1]}' from {explainer.expected_value:+.2f}:")
for row in (0, len(X) // 2, np.argmin(np.abs(probabilities - 0.5))):
    print(f"\nRow {row} is {y[row]}; P({model.classes[1]}) = {probabilities[row]:.3f}")
    order = np.argsort(-np.abs(values[row]))
    for column in order[:4]:
        print(f"  {values[row, column]:+.2f}  {table.feature_names[column]} = {X[row, column]:g}")
    print(f"  {values[row, order[4:]].sum():+.2f}  the other {len(order) - 4} features")
