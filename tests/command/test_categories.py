"""Columns of text, and tables in LIBSVM's format."""

import unicodedata
from pathlib import Path

import pytest


def towns(*names):
    return [["town", "y"], *([name, 10 * i] for i, name in enumerate(names) for _ in range(4))]


def scores(gb, *cells):
    return [row[0] for row in gb.score([["town", "other"], *([cell, 1] for cell in cells)])[1:]]


def test_categories_match_by_name_and_a_stranger_is_missing(gb):
    assert "1 categorical" in gb.train(towns("B", "C", "A", "NA"))
    b, c, a, missing = scores(gb, "B", "C", "A", "")
    assert float(b) < float(c) < float(a) < float(missing)
    assert scores(gb, "C") == [c]
    assert scores(gb, "D", "?") == [missing, missing]
    said = gb.run("predict", "model.gb", "table.csv").stderr.decode()
    assert "1 value of 'town', such as 'D'" in said


def test_the_order_of_rows_does_not_number_the_categories(gb):
    rows = towns("b", "é", "Z")
    assert gb.model(rows) == gb.model([rows[0], *reversed(rows[1:])])


def test_numbers_may_be_declared_categories(gb):
    gb.train(towns("10", "10.0", "2.0", "3+"), "--categorical", "town")
    assert gb.rows("inspect", "model.gb")[1][-1] == "3"
    ten, same, two, stranger, missing = scores(gb, "10", "1e1", "2", "11", "")
    assert ten == same != two
    assert stranger == missing


def test_text_keeps_every_spelling(gb):
    gb.train(towns("NA", "07", "7"), "--text", "town")
    assert len(set(scores(gb, "NA", "07", "7"))) == 3


def test_no_category_is_taken_for_the_missing_value(gb):
    gb.train(towns("A", "B", "C", ""), "--missing", 0)
    assert len(set(scores(gb, "A", "B", "C", ""))) == 4


def test_unicode_forms_are_one(gb):
    whole, parted = (unicodedata.normalize(form, "Málaga") for form in ["NFC", "NFD"])
    gb.train(towns(whole, "Oslo", parted))
    assert gb.rows("inspect", "model.gb")[1][-1] == "2"
    assert "unseen" not in gb.run("predict", "model.gb", gb.write(towns(parted))).stderr.decode()

    gb.train([[whole, "y"], [1, whole], [2, parted], [3, "Oslo"]])
    assert gb.score([[parted.upper()], [1]])[0][1:] == [f"probability_{whole}", "probability_Oslo"]


def test_a_stray_word_makes_no_categories_and_a_mixture_is_pointed_out(gb):
    assert "line 6: 'oops'" in gb.train(towns(1, "oops", *range(9)), code=1)
    assert "mixes words" in gb.train(towns(1, 2, 3, 4, "a", "b"))
    assert "both 'ZÜRICH' and 'Zürich'" in gb.train(towns("Zürich", "ZÜRICH", "Bern"))


def test_a_row_of_words_is_never_lost_as_a_header(gb):
    rows = [["red", "p"], ["blue", "e"]] * 3
    assert "--no-header" in gb.train(rows, label=2, code=1)
    assert "6 rows" in gb.train(rows, "--no-header", label=2)
    assert "--no-header" in gb.fail("predict", "model.gb", gb.write(rows[:2]))
    assert [row[0] for row in gb.score(rows[:2], "--no-header")[1:]] == ["p", "e"]


def test_totals_are_not_scored_unless_they_are_a_category(gb):
    gb.train(towns("Shell", "Total"))
    table = gb.write("id,town\na,Shell\nTotal,\n")
    assert "line 3: the last row looks like totals" in gb.fail("predict", "model.gb", table)
    assert len(scores(gb, "Shell", "Total")) == 2


def test_spaces_in_a_name_stand_for_underscores(gb):
    gb.train("net_income,y\n1,0\n2,1\n")
    assert gb.score("net income\n2\n") == gb.score("net_income\n2\n")


def libsvm(table, group=lambda _: ""):
    return "".join(
        f"{int(row[3] == 'yes')} {group(number)}"
        + " ".join(f"{i}:{value}" for i, value in enumerate(row[:3]) if value)
        + "\n"
        for number, row in enumerate(table[1:])
    )


def test_libsvm_is_a_table_whose_gaps_are_zeros(gb, table):
    gb.train([table[0], *([*row[:3], int(row[3] == "yes")] for row in table[1:])])
    dense = gb.score(table, command="explain")
    assert gb.score(libsvm(table), command="explain") == dense

    assert "LIBSVM" in gb.train("# Loans\n" + libsvm(table).replace("\n", " # x\r\n"), label=None)
    header, *rows = gb.score(libsvm(table), command="explain")
    assert (header, rows) == (["f0", "f1", "f2", "base_value"], dense[1:])
    assert gb.score("1 0:2 900:1\n") == gb.score("0:2 2:0\n") == gb.score("2,0,0\n")


def test_groups_come_from_qid_or_from_a_file_of_sizes(gb, table):
    ranking = ["--objective", "rank:ndcg"]
    gb.train(libsvm(table, lambda row: f"qid:{row // 20} "), *ranking, label=None)
    by_qid = gb.score(libsvm(table))
    assert gb.rows("predict", "model.gb", "train.csv", "--keep", "qid")[-1][0] == "2"

    for sizes, same in [("20\n20\n20\n", True), ("10\n50\n", False)]:
        gb.write(sizes, "train.csv.query")
        assert "train.csv.query" in gb.train(libsvm(table), *ranking, label=None)
        assert (gb.score(libsvm(table)) == by_qid) == same
    gb.write("20\n20\n", "train.csv.query")
    assert "have 40 rows, but the table has 60" in gb.train(libsvm(table), label=None, code=1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 2:1 1:1", "must rise"),
        ("0 1:x", "'1:x' is not an entry"),
        ("0 qid:1 1:1", "qid"),
        ("0 99999999999999999999:1", "limit of 100000000"),
        ("1:1 2:1", "needs a label"),
    ],
)
def test_a_flaw_in_libsvm_is_named_with_its_line(gb, line, cause):
    message = gb.train(f"1 1:2 3:4\n{line}\n", label=None, code=1)
    assert "line 2" in message
    assert cause in message


def test_libsvm_streams_across_windows(gb):
    gb.train("0 1:1\n1 1:2\n" * 4, label=None)
    rows = "".join(f"{i % 2} 1:{i % 2 + 1} #{'.' * 1000}\n" for i in range(18_000))
    scored = gb.score(rows, "--keep", "label")[1:]
    assert Path("table.csv").stat().st_size > 16 << 20
    assert [row[:2] for row in scored] == [["0", "0"], ["1", "1"]] * 9000
