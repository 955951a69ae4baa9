"""The command on public tables."""

import pytest


def test_higgs_from_training_to_explanations(gb, shared_data):
    test = shared_data / "higgs/binary.test"
    gb.run("train", shared_data / "higgs/binary.train", "--label", 1, "--rounds", 100)
    predicted = gb.rows("predict", "model.gb", test, "--keep", 1)[1:]
    assert len(predicted) == 500
    assert sum(row[0] == row[1] for row in predicted) > 0.7 * 500

    margins = [float(row[0]) for row in gb.rows("predict", "model.gb", test, "--margin")[1:]]
    header, *explained = gb.rows("explain", "model.gb", test)
    assert len(header) == 29
    assert [sum(map(float, row)) for row in explained] == pytest.approx(margins, abs=1e-4)


TABLES = {
    "adult.data": ("--label 15", 32561, 14),
    "housing.csv": ("--label median_house_value", 20640, 9),
    "letterdata.csv": ("--label letter", 20000, 16),
    "randhie.csv": ("--label mdvis", 20190, 9),
    "veterans_lung_cancer.csv": ("--label 1,2 --objective survival:aft", 137, 11),
    "agaricus.txt.train": ("", 6513, 127),
    "agaricus.txt.test": ("", 1611, 127),
    "higgs/binary.train": ("--label 1", 7000, 28),
    "higgs/binary.test": ("--label 1", 500, 28),
    "rank/rank.train": ("--objective rank:ndcg", 3005, 301),
    "rank/rank.test": ("--objective rank:ndcg", 768, 301),
    "messy/winequality-white.csv": ("--label quality", 4898, 11),
    "messy/penguins_raw.csv": ("--label Species", 344, 16),
    "messy/titanic_train.csv": ("--label Survived", 891, 9),
    "messy/horse-colic.csv": ("--label 24", 300, 27),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_needs_nothing_but_its_label(gb, shared_data, name):
    """The rounds are given only to save time."""
    options, rows, features = TABLES[name]
    gb.run("train", shared_data / name, *options.split(), "--rounds", 2)
    assert gb.run("predict", "model.gb", shared_data / name).stdout.count(b"\n") == rows + 1

    margins = gb.run("predict", "model.gb", shared_data / name, "--margin").stdout.splitlines()
    last = [float(cell) for cell in margins[-1].split(b",")]
    explained = gb.run("explain", "model.gb", shared_data / name)
    assert f"features  {features},".encode() in explained.stderr
    assert b"unseen" not in explained.stderr
    lines = explained.stdout.splitlines()
    assert len(lines) == rows * len(last) + 1
    sums = [sum(map(float, line.split(b",")[-features - 1 :])) for line in lines[-len(last) :]]
    assert sums == pytest.approx(last, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize(
    ("model", "table", "expected"),
    [
        ("xgboost/categorical/model.json", "xgboost/categorical/xtest.csv", "preds.csv"),
        (
            "lightgbm/toy_categorical_model.txt",
            "lightgbm/toy_categorical.test",
            "toy_categorical.test.pred",
        ),
    ],
)
def test_another_librarys_model_scores_its_files(gb, shared_data, model, table, expected):
    model, table = shared_data.parent / "models" / model, shared_data.parent / "models" / table
    predicted = [float(row[-1]) for row in gb.rows("predict", model, table)[1:]]
    wanted = [float(word) for word in table.with_name(expected).read_text().split()]
    assert predicted == pytest.approx(wanted, abs=1e-5)
