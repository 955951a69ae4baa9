"""What each page takes its reader to have: files in the working folder, and Python's names."""

import shutil
import tarfile

import numpy as np
import pandas as pd

import libgb as gb

from .pages import SOURCE


def write_tables(folder, command):
    """Write the files that every page has."""
    draw, rows = np.random.default_rng(0), 600
    loans = pd.DataFrame(
        {
            "id": [f"L{number:04}" for number in range(rows)],
            "income": draw.lognormal(10.5, 0.5, rows).round(-2),
            "age": draw.integers(18, 80, rows),
            "zone": draw.choice(["north", "south", "east"], rows),
        }
    )
    risk = 30_000 / loans.income + (loans.zone == "east") + draw.normal(0, 0.3, rows)
    loans["defaulted"] = np.where(risk > 1.5, "yes", "no")
    loans.to_csv(folder / "loans.csv", index=False)
    loans.to_parquet(folder / "loans.parquet", row_group_size=200)
    for part in range(3):
        loans[200 * part :][:200].to_csv(folder / f"part-{part}.csv", index=False)
    loans[:20].drop(columns="defaulted").to_csv(folder / "applicants.csv", index=False)
    command("gb train loans.csv --label defaulted --rounds 10 -o loans.gb", folder)
    shutil.copytree(SOURCE / "docs/examples", folder / "docs/examples")


def other_models(folder, prefix):
    import catboost
    import lightgbm
    import xgboost

    loans = pd.read_csv(folder / "loans.csv")
    X, y = loans[["income", "age"]], loans.defaulted == "yes"
    fitted = xgboost.XGBClassifier(n_estimators=3, n_jobs=1).fit(X, y)
    fitted.save_model(folder / "xgboost_model.ubj")
    other = lightgbm.LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1).fit(X, y)
    other.booster_.save_model(folder / "lightgbm_model.txt")
    third = catboost.CatBoostClassifier(3, thread_count=1, silent=True, allow_writing_files=False)
    third.fit(X, y.astype(int)).save_model(str(folder / "catboost_model.json"), format="json")
    return {"gb": gb, "X": X, "fitted_estimator": fitted}


def deployment(folder, prefix):
    name = f"libgb-{gb.__version__}-linux-x86_64"
    with tarfile.open(folder / f"{name}.tar.gz", "w:gz", compresslevel=0) as archive:
        archive.add(prefix, name)
    shutil.copytree(SOURCE / "docs/examples/c", folder, dirs_exist_ok=True)
    shutil.copy(folder / "example.c", folder / "main.c")
    return {}


# Each takes the page's folder and the installed package, and gives the names.
BY_PAGE = {"deployment.md": deployment, "other-models.md": other_models}
