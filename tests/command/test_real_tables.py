"""The command on public tables."""

import pytest


def test_higgs_from_training_to_explanations(gb, shared_data):
    test = shared_data / "higgs/binary.test"
    gb.run("train", shared_data / "higgs/binary.train", "--label", 1)
    predicted = gb.rows("predict", "model.gb", test, "--keep", 1)[1:]
    assert len(predicted) == 500
    assert sum(row[0] == row[1] for row in predicted) > 0.7 * 500

    margins = [float(row[0]) for row in gb.rows("predict", "model.gb", test, "--margin")[1:]]
    header, *explained = gb.rows("explain", "model.gb", test)
    assert len(header) == 29
    assert [sum(map(float, row)) for row in explained] == pytest.approx(margins, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "options", "rows", "features"),
    [
        ("adult.data", "--label 15 --ignore 2,4,6,7,8,9,10,14", 32561, 6),
        ("housing.csv", "--label median_house_value --ignore ocean_proximity", 20640, 8),
        ("letterdata.csv", "--label letter", 20000, 16),
        ("randhie.csv", "--label mdvis", 20190, 9),
        ("messy/winequality-white.csv", "--label quality", 4898, 11),
        ("messy/penguins_raw.csv", "--label Species --ignore 1,4,5,6,7,8,14,17", 344, 8),
        ("messy/titanic_train.csv", "--label Survived --ignore Sex,Ticket,Cabin,Embarked", 891, 5),
        ("messy/horse-colic.csv", "--label 24", 300, 27),
    ],
)
def test_a_table_is_read_whole(gb, shared_data, name, options, rows, features):
    gb.run("train", shared_data / name, *options.split(), "--rounds", 1, "--max-depth", 2)
    done = gb.run("predict", "model.gb", shared_data / name)
    assert done.stdout.count(b"\n") == rows + 1
    assert f"features  {features},".encode() in done.stderr
