"""The other ways to explain, and leaf indices."""

import pytest

from .test_scoring import numbers, three_classes


def explain(gb, table, *options):
    return gb.score(table, *options, command="explain")


def test_a_background_sets_the_base(gb, table):
    gb.train(table)
    against = ["--background", gb.write([row[::-1] for row in table[:2]], "one.csv")]
    margins = [float(row[0]) for row in gb.score(table, "--margin")[1:]]
    rows = [numbers(row) for row in explain(gb, table, *against)[1:]]
    assert rows[0] == pytest.approx([0, 0, 0, margins[0]], abs=1e-6)
    assert [sum(row) for row in rows] == pytest.approx(margins, abs=1e-5)

    chances = [float(row[2]) for row in gb.score(table)[1:]]
    rows = explain(gb, table, *against, "--probability")[1:]
    assert [sum(numbers(row)) for row in rows] == pytest.approx(chances, abs=1e-5)


def test_the_approximation_adds_up_but_differs(gb, table):
    gb.train(table)
    exact, rough = explain(gb, table)[1:], explain(gb, table, "--approximate")[1:]
    assert rough != exact
    sums = [sum(numbers(row)) for row in exact]
    assert [sum(numbers(row)) for row in rough] == pytest.approx(sums, abs=1e-5)


def test_each_line_of_interactions_adds_up_to_a_value(gb, table):
    gb.train(three_classes(table))
    header, *lines = explain(gb, table, "--interactions")
    assert header == ["class", "feature", "a", "b", "c"]
    assert [line[:2] for line in lines[2:4]] == [["Z", "c"], ["b", "a"]]
    values = [value for row in explain(gb, table)[1:] for value in numbers(row[1:4])]
    assert [sum(numbers(line[2:])) for line in lines] == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize(
    ("order", "key"), [("largest", lambda v: -abs(v)), ("highest", lambda v: -v), ("lowest", float)]
)
def test_the_top_features(gb, table, order, key):
    gb.train(three_classes(table))
    header, *lines = explain(gb, table, "--top", 2, "--order", order)
    assert header[:3] == ["class", "feature_1", "contribution_1"]
    for line, row in zip(lines, explain(gb, table)[1:], strict=True):
        first, second, _ = sorted(zip("abc", row[1:4], strict=True), key=lambda x: key(float(x[1])))
        assert line == [row[0], *first, *second, row[4]]
    assert explain(gb, table, "--top", 9) == explain(gb, table, "--top", 3)


def test_rows_that_share_their_leaves_share_a_margin(gb, table):
    gb.train(table)
    header, *leaves = gb.score(table, "--leaves", "--rounds", "1:3")
    assert header == ["tree_1", "tree_2"]
    margins = gb.score(table, "--margin", "--rounds", "1:3")[1:]
    pairs = {(tuple(row), margin) for row, (margin,) in zip(leaves, margins, strict=True)}
    assert len(pairs) == len(set(map(tuple, leaves))) > 1
