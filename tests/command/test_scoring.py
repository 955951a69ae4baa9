"""What predict and explain write, and how a table is matched to a model."""

import ctypes
import math

import pytest


def numbers(cells):
    return [float(cell) for cell in cells]


def pick(rows, *columns):
    return [[row[i] for i in columns] for row in rows]


def three_classes(table):
    return [table[0], *([*row[:3], ["é", "b", "Z"][row[2] % 3]] for row in table[1:])]


def test_a_classifier_speaks_in_the_users_labels(gb, table):
    assert "binary:logistic" in gb.train(table)
    header, *rows = gb.score(table)
    assert header == ["prediction", "probability_no", "probability_yes"]
    assert pick(rows, 0) == pick(table[1:], 3)
    for row, (margin,) in zip(rows, gb.score(table, "--margin")[1:], strict=True):
        yes = 1 / (1 + math.exp(-float(margin)))
        assert numbers(row[1:]) == pytest.approx([1 - yes, yes])


def test_two_numbers_are_classes_and_more_are_a_regression(gb):
    gb.train([["x", "y"], *[[0, -1], [1, 100000]] * 4])
    assert pick(gb.score("x\n0\n1\n"), 0) == [["prediction"], ["-1"], ["100000"]]
    assert "reg:squarederror" in gb.train("x,y\n1,1\n2,2\n3,4\n")
    assert gb.score("x\n0\n")[0] == ["prediction"]


def test_weights_count(gb):
    gb.train("x,w,y\n0,1,0\n0,3,8\n0,0,100\n", "--weight", "w")
    assert gb.score("x\n0\n")[1] == ["6"]
    assert "line 2: '-1'" in gb.train("x,w,y\n0,-1,0\n", "--weight", "w", code=1)


@pytest.mark.parametrize("rounds", [[], ["--rounds", "1:3"]])
def test_explanations_add_up_to_each_class_margin(gb, table, rounds):
    gb.train(three_classes(table))
    margins = gb.score(table, "--margin", *rounds)
    header, *lines = gb.score(table, "--keep", "b", *rounds, command="explain")
    assert margins[0] == ["margin_Z", "margin_b", "margin_é"]
    assert header == ["b_input", "class", "a", "b", "c", "base_value"]
    assert pick(lines, 0, 1) == [[str(row[1]), label] for row in table[1:] for label in "Zbé"]
    flat = [float(cell) for row in margins[1:] for cell in row]
    assert [sum(numbers(line[2:])) for line in lines] == pytest.approx(flat, abs=1e-5)


def test_a_range_of_rounds(gb, table):
    gb.train(table)
    whole, early = gb.score(table), gb.score(table, "--rounds", ":2")
    assert gb.score(table, "--rounds", "0:") == whole != early
    gb.train(table, "--rounds", 2)
    assert gb.score(table) == early


def test_named_columns_match_in_any_order(gb, table):
    gb.train(table)
    expected = gb.score(table)
    assert gb.score([["extra words", *row] for row in pick(table, 2, 0, 1)]) == expected
    assert gb.score([["A", "B", "C", "Y"], *table[1:]]) == expected
    assert "lacks the column 'b'" in gb.fail("predict", "model.gb", gb.write(pick(table, 0, 2, 3)))
    assert "both called 'a'" in gb.fail("predict", "model.gb", gb.write(pick(table, 0, 1, 2, 0)))


def test_a_feature_cannot_be_ignored(gb, table):
    gb.train(table)
    assert "'b' is a feature" in gb.fail("predict", "model.gb", gb.write(table), "--ignore", "b")


def test_one_column_does_not_stand_for_two_features(gb):
    gb.train("a,A,y\n1,2,0\n2,1,1\n")
    assert "lacks the column 'A'" in gb.fail("predict", "model.gb", gb.write("a,y\n1,0\n"))


def test_a_headerless_table_may_have_or_lack_the_label(gb, table):
    rows = pick(table[1:], 0, 3, 2, 1, 2)
    gb.train(rows, "--ignore", 3, label=2)
    expected = gb.score(rows)
    assert pick(expected[1:], 0) == pick(rows, 1)
    assert gb.score(pick(rows, 0, 2, 3, 4)) == gb.score(pick(rows, 0, 3, 4)) == expected
    assert "needs 3 features" in gb.fail("predict", "model.gb", gb.write(pick(rows, 0, 3)))
    assert "ends in an empty field" in gb.fail("predict", "model.gb", gb.write("1,2,3,4,\n"))


def test_one_row_and_none(gb, table):
    gb.train(table)
    expected = gb.score(table)
    assert gb.score(table[:2]) == gb.score(table[1:2]) == expected[:2]
    assert gb.score(table[:1]) == expected[:1]
    assert gb.score("1,2,\n") == gb.score("a,b,c\n1,2,NA\n")


def test_an_awkward_name_survives(gb, table):
    table[0][:2] = ["income, net [€]", 'a "b"\nc']
    gb.train(table)
    header = gb.score(table, "--keep", table[0][0], "--keep", "y,3", command="explain")[0]
    assert header == ["income, net [€]_input", "y", "c_input", *table[0][:3], "base_value"]


def test_text_never_becomes_a_formula(gb):
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "-2.5", "a;=1"]
    rows = [
        ["=x", "@note", "y"],
        *([i % 2, note, ["-a", "=b"][i % 2]] for i, note in enumerate(notes)),
    ]
    gb.train(rows, "--ignore", "@note")
    header, *lines = gb.score(rows, "--keep", "@note")
    assert header[0] == "'@note"
    assert [line[0] for line in lines] == ["'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "-2.5", "a;=1"]
    assert {line[1] for line in lines} == {"'-a", "'=b"}
    assert gb.score(rows, command="explain")[0][0] == "'=x"


def test_many_batches_keep_their_order(gb):
    """With 100 classes, the results of one window need more than one batch."""
    gb.train([["x", "y"], *([i, f"c{i}"] for i in range(100) for _ in range(2))], "--rounds", 1)
    distinct = gb.run(
        "predict", "model.gb", gb.write([["x"], *([i] for i in range(97))]), "--margin"
    )
    header, *lines = distinct.stdout.splitlines()
    count = 43_000
    rows = gb.write([["n", "x"], *([i, i % 97] for i in range(count))])
    scored = gb.run(
        "predict", "model.gb", rows, "--margin", "--keep", "n", "--threads", 3
    ).stdout.splitlines()
    assert scored == [b"n," + header, *(b"%d,%s" % (i, lines[i % 97]) for i in range(count))]


def strip_names(gb):
    """Remakes model.gb through the C interface, as a program that gives no names would have."""
    library = ctypes.CDLL(next(gb.path.parents[1].glob("lib/libgb.so.*")))
    library.gb_model_describe.restype = ctypes.POINTER(ctypes.c_size_t)
    error, named, bare = ctypes.create_string_buffer(1024), ctypes.c_void_p(), ctypes.c_void_p()
    assert library.gb_model_load(b"model.gb", ctypes.byref(named), error) == 0
    described = library.gb_model_describe(named)
    words = described[0] // ctypes.sizeof(ctypes.c_size_t)
    info = (ctypes.c_size_t * words)(*described[:words])
    info[2] = 0
    assert library.gb_model_create(info, ctypes.byref(bare), error) == 0, error.value
    assert library.gb_model_save(bare, b"model.gb", error) == 0
    library.gb_model_destroy(named)
    library.gb_model_destroy(bare)


def test_a_model_without_names_matches_by_position(gb, table):
    gb.train(table)
    expected = pick(gb.score(table)[1:], 1, 2)
    strip_names(gb)
    features = pick(table, 0, 1, 2)
    header, *rows = gb.score(features)
    assert header == ["prediction", "probability_0", "probability_1"]
    assert pick(rows, 1, 2) == pick(gb.score(features[1:])[1:], 1, 2) == expected
    assert gb.score(features, command="explain")[0][:3] == ["column_1", "column_2", "column_3"]
    assert "needs 3 features" in gb.fail("predict", "model.gb", gb.write(table))
    assert gb.score(table, "--ignore", "y")[1:] == rows
