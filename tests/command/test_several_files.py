"""A table that lies in several files, or is too large to keep, gives the model of one file."""

import gzip
import itertools
import os
import random
from pathlib import Path

import pytest

from .conftest import SMALL


@pytest.fixture
def rows():
    """Words come against the order of their bytes, and the first rows show no type for `zone`."""
    draw = random.Random(2)
    made = [["id", "zone", "size", "query", "y"]]
    for row in range(120):
        zone, size = draw.randrange(1 + row // 15), round(draw.uniform(0, 9), 2)
        grade = ["top", "mid", "low"][min((zone + (size > 4)) % 3, row // 10)]
        made.append([f"u{row}", f"z{9 - zone}" * (row > 5), size, f"q{row // 7}", grade])
    return made


def write_parts(gb, rows, edges, header=True):
    """Written last to first, so that the folder's own order is no help."""
    for at, (first, end) in reversed(list(enumerate(itertools.pairwise(edges)))):
        gb.write(rows[:header] + rows[first + 1 : end + 1], f"part-{at}.csv")


def trained(gb, *arguments, **options):
    return gb.run("train", *arguments, *SMALL, "-o", "-", **options).stdout


def test_parts_give_the_model_of_the_whole(gb, rows):
    write_parts(gb, rows, [0, 0, 3, 3, 50, 120])
    Path("part-.csv").touch()
    Path("part-3x.csv").touch()
    Path("part-4.csv").write_bytes(gzip.compress(Path("part-4.csv").read_bytes()))
    for options in ([], ["--group", "query"], ["--missing", "1"]):
        expected = gb.model(rows, *options)
        assert trained(gb, "part-*.csv", "--label", "y", *options) == expected
    listed = [f"part-{at}.csv" for at in (4, 1, 3)]
    assert trained(gb, *listed, "part-[34].csv", "--label", "y") == gb.model(rows)
    said = gb.run("cv", "part-*.csv", "--label", "y", "--rounds", 2).stderr.decode()
    assert "120 rows of 5 columns from 7 files, 'part-.csv' to 'part-4.csv'" in said


@pytest.mark.parametrize("options", [[], ["--group", "query"], ["--valid", "part-[12].csv"]])
def test_columns_match_by_name_in_any_order(gb, rows, options):
    edges = [0, 3, 50, 120]
    write_parts(gb, rows, edges)
    expected = trained(gb, "part-*", "--label", "y", *options)
    for at, turn in (1, 2), (2, 4):
        part = [rows[0], *rows[edges[at] + 1 : edges[at + 1] + 1]]
        gb.write([row[turn:] + row[:turn] for row in part], f"part-{at}.csv")
    assert trained(gb, "part-*", "--label", "y", *options) == expected


def test_a_fault_in_a_reordered_file_names_its_column(gb, rows):
    gb.write(rows, "a.csv")
    rows[7][2] = "large"
    gb.write([row[2:] + row[:2] for row in rows], "b.csv")
    assert "'b.csv', line 8: 'large' in column 'size'" in gb.fail("train", "?.csv", "--label", "y")


def test_parts_without_a_header_or_with_a_title(gb, rows):
    write_parts(gb, rows, [0, 30, 120], header=False)
    assert trained(gb, "part-*", "--label", 5) == gb.model(rows[1:], label="5")
    gb.write([["Sales in May"], *rows[:40]], "part-0.csv")
    gb.write([["Sales in June"], rows[0], *rows[40:]], "part-1.csv")
    assert trained(gb, "part-*", "--label", "y") == gb.model(rows)


def test_a_pipe_among_the_files(gb, rows):
    write_parts(gb, rows, [0, 80, 120])
    piped = Path("part-0.csv").read_bytes()
    assert trained(gb, "part-1.csv", "-", "--label", "y", input=piped) == gb.model(rows)


def test_validation_files(gb, rows):
    held = [rows[0], *([*row[:2], 9 - row[2], *row[3:]] for row in rows[1:])]
    write_parts(gb, held, [0, 50, 120])
    assert gb.model(rows, "--valid", "part-*") == gb.model(rows, "--valid", gb.write(held))
    spread = ["train.csv", "--label", "y", "--valid", "part-0.csv", "part-1.csv"]
    assert "quoted pattern, but 'part-1.csv' follows" in gb.fail("train", *spread, code=2)


def test_libsvm_parts_with_the_files_beside_them(gb):
    lines = [f"{row % 3} 0:{row % 5} {1 + row // 20}:{row % 3 + 1}\n" for row in range(60)]
    for name, first, end in (("all", 0, 60), ("part-0", 0, 20), ("part-1", 20, 60)):
        gb.write("".join(lines[first:end]), f"{name}.svm")
        gb.write("10\n" * ((end - first) // 10), f"{name}.svm.query")
        gb.write("".join(f"{1 + row // 10}\n" for row in range(first, end)), f"{name}.svm.weight")
    options = ["--objective", "rank:ndcg", "--weight-file"]
    assert trained(gb, "part-*.svm", *options) == trained(gb, "all.svm", *options)
    gb.write("10\n", "part-0.svm.query")
    said = gb.fail("train", "part-*.svm", *options)
    assert "'part-0.svm.query' have 10 rows, but the table has 20" in said


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: [*row[:2], *row[1:2], *row[3:]], "its column 3 is 'zone' rather than 'size'"),
        (lambda row: [*row[:2], *row[3:]], "it lacks column 3, 'size'"),
        (lambda row: row[:-1], "it lacks column 5, 'y'"),
        (lambda row: [*row, "more"], "it has 'more' as a further column 6"),
        (lambda row: [";".join(map(str, row))], "its column 1 is 'id;zone;size;query;y'"),
    ],
)
def test_files_whose_columns_differ(gb, rows, change, cause):
    gb.write(rows, "a.csv")
    gb.write(list(map(change, rows)), "b.csv")
    said = gb.fail("train", "?.csv", "--label", "y")
    assert f"'b.csv', line 1: this is not the header of 'a.csv': {cause}" in said


def test_another_delimiter_is_not_taken_for_values(gb):
    rows = [["size", "zone", "y"], *([row / 7, "north", row % 2] for row in range(50))]
    gb.write(rows, "a.csv")
    gb.write(Path("a.csv").read_text().replace(",", ";"), "b.csv")
    assert "'b.csv', line 1: this is not the header" in gb.fail("train", "?.csv", "--label", "y")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("cells", ["north,yes\nsouth,no\n", "1,yes\n2,no\n"])
def test_joined_files_repeat_their_header(gb, mark, cells):
    joined = f'{mark}"zone",y\n{cells * 9}'.encode() * 2
    said = gb.fail("train", "-", "--label", "y", "--header", input=joined)
    assert "line 20: this row is the header again" in said


def test_groups_beside_a_later_file_are_not_passed_over(gb):
    gb.write("size,y\n", "a.csv")
    gb.write("size,y\n1,0\n2,1\n3,0\n4,1\n", "b.csv")
    gb.write("2\n2\n", "b.csv.query")
    assert b"from b.csv.query" in gb.run("train", "?.csv", "--label", "y", *SMALL).stderr
    gb.write("size,y\n1,0\n", "a.csv")
    assert "cannot read 'a.csv.query'" in gb.fail("train", "?.csv", "--label", "y", "-o", "-")


def test_files_that_each_end_in_totals(gb):
    for name in ("a.csv", "b.csv"):
        gb.write("zone,size,y\nnorth,1,2\nsouth,2,3\nTotal,3,5\n", name)
    said = gb.fail("train", "?.csv", "--label", "y")
    assert "'a.csv', line 4: the last row looks like totals" in said


def test_faults_name_their_file(gb, rows):
    rows[70][2] = "large"
    write_parts(gb, rows, [0, 60, 120])
    assert "'part-1.csv', line 11: 'large'" in gb.fail("train", "part-*", "--label", "y")
    assert "cannot read 'none-*'" in gb.fail("train", "part-*", "none-*", "--label", "y")
    said = gb.fail("train", "part-*", "--label", "y", "-o", "part-1.csv")
    assert "would overwrite the input 'part-1.csv'" in said


def test_a_table_too_large_to_keep_is_read_twice_or_spooled(gb):
    """As numbers, its rows just outgrow the memory that is allowed them."""
    draw = random.Random(3)
    block = [[draw.randrange(10) for _ in range(28)] for _ in range(1000)]
    lines = "".join(",".join(map(str, [*row, "ba"[row[0] > 4], row[1]])) + "\n" for row in block)
    text = (",".join(f"c{at}" for at in range(30)) + "\n" + lines * 1150).encode()
    options = ["--label", "c29", "--rounds", "1", "--backend", "cpu", "-o", "-"]
    nowhere, here = (os.environ | {"TMPDIR": folder} for folder in ("absent", "."))
    twice = gb.run("train", gb.write(text), *options, env=nowhere).stdout
    os.remove("table.csv")
    assert gb.run("train", "-", *options, input=text, env=here).stdout == twice
    assert "temporary file in 'absent'" in gb.fail("train", "-", *options, input=text, env=nowhere)
    assert os.listdir() == []
