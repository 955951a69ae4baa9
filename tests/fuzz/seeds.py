"""seeds.py FOLDER writes small models of each kind, for the fuzzer to start from."""

import json
import sys
from pathlib import Path

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost

random = np.random.default_rng(0)
number, code = random.normal(size=200), random.integers(0, 3, 200)
x = pd.DataFrame(
    {
        "a": np.where(number > 1, np.nan, number),
        "b": pd.Categorical.from_codes(code, ["x", "y", "z"]),
        "c": pd.Categorical(random.integers(5, 7, 200)),
    }
)
y = (number > 0) * 1 + (code == 1)


def write(kind, number, content):
    folder = Path(sys.argv[1], kind)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / str(number)).write_bytes(content)
    return folder / str(number)


for number, parameters in enumerate(
    [
        {"booster": "dart", "rate_drop": 0.5, "objective": "reg:tweedie"},
        {"objective": "multi:softprob", "num_class": 3, "multi_strategy": "multi_output_tree"},
        {"objective": "reg:quantileerror", "quantile_alpha": [0.2, 0.7]},
    ]
):
    columns = x[["a"]] if "multi_strategy" in parameters else x
    data = xgboost.DMatrix(columns, y, enable_categorical=True)
    booster = xgboost.train({"max_depth": 2, **parameters}, data, 1)
    booster.best_iteration = 0
    for kind in "json", "ubj":
        write(f"xgboost-{kind}", number, booster.save_raw(kind))

for number, parameters in enumerate(
    [
        {"objective": "tweedie", "zero_as_missing": True},
        {"objective": "multiclass", "num_class": 3, "boosting": "rf", "feature_fraction": 0.9},
    ]
):
    parameters = {"num_leaves": 4, "min_data_per_group": 1, "verbose": -1, **parameters}
    lines = lightgbm.train(parameters, lightgbm.Dataset(x, y), 1).model_to_string().splitlines(True)
    kept = (line for line in lines if not line.startswith(("[", "\n")) or line[1:4] in "cat twe")
    write("lightgbm", number, "".join(kept).encode())

pool = catboost.Pool(x, y, cat_features=["b", "c"])
for number, parameters in enumerate(
    [{}, {"loss_function": "MultiClass", "grow_policy": "Lossguide"}]
):
    small = {"iterations": 1, "depth": 2, "one_hot_max_size": 3, "allow_writing_files": False}
    path = write("catboost", number, b"")
    catboost.CatBoost({**small, **parameters}).fit(pool, verbose=0).save_model(
        path, "json", pool=pool
    )
    document = json.loads(path.read_text())
    info = document["model_info"]
    document["model_info"] = {key: info[key] for key in info.keys() & {"class_params"}}
    document["model_info"]["params"] = {"loss_function": info["params"]["loss_function"]}
    path.write_text(json.dumps(document, separators=(",", ":")))
