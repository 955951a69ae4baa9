"""A table saved in any ordinary way gives one model, and a doubtful one gives a message."""

import gzip
from datetime import datetime
from pathlib import Path

import pytest


def joined(rows, delimiter=",", end="\n", spell=str):
    return "".join(delimiter.join(map(spell, row)) + end for row in rows)


def european(cell):
    return str(cell).replace(".", ",")


def grouped(cell):
    return f"{cell:,}" if isinstance(cell, float) else str(cell)


WAYS_TO_SAVE = {
    "semicolons": lambda rows: joined(rows, ";"),
    "tabs": lambda rows: joined(rows, "\t"),
    "bars": lambda rows: joined(rows, "|"),
    "BOM and CRLF": lambda rows: "\ufeff" + joined(rows, end="\r\n"),
    "CR": lambda rows: joined(rows, end="\r"),
    "no last line end": lambda rows: joined(rows).rstrip(),
    "quotes": lambda rows: joined(rows, spell='"{}"'.format),
    "spaces": lambda rows: joined(rows, spell=" {}  ".format),
    "spaces around quotes": lambda rows: joined(rows, spell=' "{}" '.format),
    "title": lambda rows: "Loans, all branches\n\n" + joined(rows),
    "padded title": lambda rows: "Loans,,,\nRows,60,,\n,,,\n" + joined(rows),
    "separator line": lambda rows: "sep=;\n" + joined(rows, ";"),
    "empty rows": lambda rows: joined(rows, end="\n\n  \n,,,\n"),
    "last delimiters": lambda rows: joined(rows, end=",,\n"),
    "last delimiter below the header": lambda rows: joined(rows[:1]) + joined(rows[1:], end=",\n"),
    "decimal commas": lambda rows: joined(rows, ";", spell=european),
    "quoted decimal commas": lambda rows: joined(rows, spell=lambda cell: f'"{european(cell)}"'),
    "thousands commas": lambda rows: joined(rows, "\t", spell=grouped),
    "thousands points": lambda rows: joined(
        rows, ";", spell=lambda cell: grouped(cell).translate(str.maketrans(",.", ".,"))
    ),
    "thousands spaces": lambda rows: joined(
        rows, ";", spell=lambda cell: european(grouped(cell).replace(",", "\u00a0"))
    ),
    "gzip": lambda rows: gzip.compress(joined(rows).encode()),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_every_way_of_saving_gives_one_model(gb, table, way):
    assert gb.model(WAYS_TO_SAVE[way](table)) == gb.model(table)


@pytest.mark.parametrize("way", ["tabs", "title", "quotes", "last delimiters", "decimal commas"])
def test_so_does_a_table_without_a_header(gb, table, way):
    text = WAYS_TO_SAVE[way](table[1:]).replace("Loans, all", "Loans of all")
    assert gb.model(text, label=4) == gb.model(table[1:], label=4)


def test_a_padded_title_is_not_a_row(gb, table):
    assert gb.model([["Loans", "", "", ""], *table[1:]], label=4) == gb.model(table[1:], label=4)


def test_standard_input_may_be_gzip(gb, table):
    packed = gzip.compress(joined(table).encode())
    options = ["--label", "y", "--rounds", 5, "-o", "-"]
    piped = gb.run("train", "-", *options, input=packed).stdout
    assert piped == gb.run("train", gb.write(table), *options).stdout


@pytest.mark.parametrize("word", ["NA", "?", "null", "NaN", "n/a", "#N/A", "None", "  "])
def test_words_for_missing(gb, table, word):
    def with_gaps(gap):
        return [[gap, *row[1:]] if i % 3 == 1 else row for i, row in enumerate(table)]

    assert gb.model(with_gaps(word)) == gb.model(with_gaps("")) != gb.model(with_gaps(0))


@pytest.mark.parametrize("word", ["-", "-999"])
def test_more_words_for_missing(gb, table, word):
    table[5][0] = table[9][0] = ""
    blank = gb.model(table)
    table[5][0] = table[9][0] = word
    assert gb.model(table, "--na", word) == blank


def seconds(text):
    return datetime.fromisoformat(text + "+00:00").timestamp()


@pytest.mark.parametrize(
    ("cell", "options", "value"),
    [
        ("+1.5e3", [], 1500),
        ("\u22122.5", [], -2.5),
        ("1'234'567.5", [], 1234567.5),
        ("1,234", ["--decimal", "point"], 1234),
        ("1,234", ["--decimal", "comma"], 1.234),
        ("2024-02-29", [], seconds("2024-02-29T00:00")),
        ("1899/12/31 23:59", [], seconds("1899-12-31T23:59")),
        ("2024-03-01T01:30:15.25+02:00", [], seconds("2024-02-29T23:30:15.250")),
        ("31/01/2024", [], seconds("2024-01-31T00:00")),
        ("1/31/2024 12:05 AM", [], seconds("2024-01-31T00:05")),
        ("01.02.2024", [], seconds("2024-02-01T00:00")),
        ("01/02/2024", ["--dates", "dmy"], seconds("2024-02-01T00:00")),
        ("01/02/2024", ["--dates", "mdy"], seconds("2024-01-02T00:00")),
        ("3-Feb-2024", [], seconds("2024-02-03T00:00")),
        ("March 4, 2024", [], seconds("2024-03-04T00:00")),
    ],
)
def test_the_value_of_a_cell(gb, cell, options, value):
    """A model of one row predicts that row's label."""
    gb.train([["x", "y"], [1, cell]], "--objective", "reg:squarederror", *options)
    assert float(gb.score("x\n1\n")[1][0]) == value


def test_features_keep_double_precision(gb):
    rows = [["x", "y"], *([2**40 + i % 2, "ab"[i % 2]] for i in range(8))]
    gb.train(rows)
    assert [row[0] for row in gb.score(rows)[1:]] == list("abababab")


def test_true_and_false_are_one_and_zero(gb):
    gb.train([["x", "y"], *[["TRUE", "t"], ["false", "f"]] * 4])
    assert [row[0] for row in gb.score("x\nTrue\n0\n1\nFALSE\n")[1:]] == list("tftf")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (
            "x,y\n1,1\n2,0\noops,1\n4,0\n",
            ["line 4", "'oops' in column 'x'", "not a number", "--na"],
        ),
        ("x,y\r\n1,1\r\n\r\n2,0,7\r\n3,1\r\n", ["line 4", "3 fields", "header has 2"]),
        ("x,z,y\n1,1,1\n2,0\n3,1,1\n", ["line 3", "2 fields"]),
        ("x,y\n1,5,1\n2,5,0\n", ["line 2", "3 fields"]),
        ('x,y\n1,"a\nb"\n2,c\n3,"d\n4,e\n', ["line 5", "never closes"]),
        ('x,y\n1,a\n2,"b"c\n', ["line 3", "misplaced quote"]),
        ("x;y\n7;0\n1,234;1\n", ["line 3", "'1,234'", "1234 or 1.234", "--decimal"]),
        ("x;y\n7;0\n1.234;1\n", ["line 3", "'1.234'", "--decimal"]),
        ("x;y\n1,5;0\n2,5;1\n3.5;0\n", ["line 4", "'3.5'", "decimal point"]),
        ("x,y\n01/01/2024,0\n01/02/2024,1\n", ["line 3", "'01/02/2024'", "--dates"]),
        ("x,y\n1/31/24,0\n1/30/24,1\n", ["line 2", "four digits"]),
        ("x,y\n2023-02-28,0\n2023-02-29,1\n", ["line 3", "not a date"]),
        ("x,y\nkg,\n1,0\n2,1\n", ["line 2", "'kg'"]),
        ("x,y\n1,0\n2,\n", ["line 3", "needs a label"]),
        ("x,y\n1,0\n2,inf\n", ["line 3", "not finite"]),
        ("x,y\n1,1\n2,2\n3,3+\n", ["line 4", "'3+'", "--text"]),
        ("x,y\n1,low\n2,None\n", ["line 3", "'None'", "--text"]),
        ("x,y\n1,low\n2,LOW\n", ["'LOW' and 'low'", "--text"]),
        ("x,y\n1,été\n2,ÉTÉ.\n", ["'ÉTÉ.' and 'été'"]),
        ("x,y\n" + "".join(f"{i},${i}\n" for i in range(30)), ["line 2", "'$0'", "--text"]),
        ("x,y\n" + "".join(f"{i} kg,{i % 2}\n" for i in range(30)), ["'0 kg'", "--ignore 1"]),
        ("id,x,y\na,1,1\nb,2,0\nTotal,3,1\n", ["line 4", "totals"]),
        ("y,x\na,1\nb,2\nTotal,3\n", ["line 4", "totals"]),
        ("x,x,y\n1,2,0\n", ["columns 1 and 2", "'x'"]),
        ("x,z\n1,2\n", ["no column 'y'", "'x', 'z'"]),
        ("1,2\n3,4\n", ["no header", "position from 1 to 2"]),
        ("0,1,2\n5,7,1\n", ["line 1", "--header or --no-header"]),
        ("x,2023,7\n1,2,3\n", ["line 1", "--header or --no-header"]),
        ("x y\n1 2\n", ["one column", "--delimiter"]),
        ("x,y\n", ["no rows"]),
        ("\n\n", ["is empty"]),
        ("x,y\n1,né\n2,b\n".encode("latin-1"), ["line 2", "0xe9", "--encoding"]),
        ("x,y\n1,a\n".encode("utf-16"), ["line 1", "--encoding"]),
        (gzip.compress(b"x,y\n1,0\n2,1\n", mtime=0)[:-6], ["gzip", "cut short"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_doubtful_table_is_refused_with_the_cause(gb, text, parts):
    message = gb.train(text, code=1)
    assert [part for part in parts if part not in message] == [], message


@pytest.mark.parametrize("encoding", ["utf-16", "windows-1252"])
def test_another_encoding(gb, table, encoding):
    table[0][0] = "prix €"
    text = joined(table + table[1:] * 100)
    assert gb.model(text.encode(encoding), "--encoding", encoding) == gb.model(text)


def test_options_settle_a_layout(gb, table):
    assert gb.model("1 2\n" + joined(table, " "), "--skip", 1, "--delimiter", " ") == gb.model(
        table
    )
    assert "1 row " in gb.train("0,1,2\n5,7,1\n", "--header", label=2)
    assert "2 rows" in gb.train("0,1,2\n5,7,1\n", "--no-header", label=2)


def test_text_makes_classes_of_any_spelling(gb):
    gb.train("x,y\n1,1\n2,3+\n3,NA\n", "--text", "y")
    assert gb.score("x\n1\n")[0][1:] == ["probability_1", "probability_3+", "probability_NA"]


def test_identifiers_are_left_out_and_reported(gb, table):
    rows = [["", "CustomerId", "email", *table[0]]]
    rows += [[i, 900 - 7 * i, f"u{i}@example.org", *row] for i, row in enumerate(table[1:])]
    assert "'column_1', 'CustomerId', 'email', which look like identifiers" in gb.train(rows)
    assert gb.score(rows, command="explain")[0] == ["a", "b", "c", "base_value"]
    counted = [["USERID", "PAID", "y"], *([i + 1.0, 3 * i, i % 2] for i in range(30))]
    assert "'USERID', which looks like" in gb.train(counted)
    gb.train(rows, "--use", "CustomerId")
    assert gb.score(rows, command="explain")[0][0] == "CustomerId"


@pytest.mark.parametrize("shift", [-1, 0, 1, 2])
def test_a_crlf_at_the_edge_of_the_window_is_one_line_end(gb, shift):
    """The first window to be parsed starts after the header."""
    gb.train("x,y\n0,0\n1,1\n")
    rows = (b"1," + b"." * 1020 + b"\r\n") * (16 << 10)
    first = b"1," + b"." * (1020 + shift) + b"\r\n"
    table = gb.write(b"x,note\r\n" + first + rows[1024:] + b"oops,\r\n")
    assert "line 16386: 'oops'" in gb.fail("predict", "model.gb", table)


def test_every_member_of_a_gzip_file_counts(gb, table):
    first, second = (gzip.compress(joined(part).encode()) for part in (table[:30], table[30:]))
    assert gb.model(first + second + bytes(9)) == gb.model(table)
    assert "gzip data is damaged" in gb.train(first + b"?" + second[1:], code=1)
    assert "gzip data is cut short" in gb.train(first + second[:1], code=1)


def test_a_letter_that_awaits_its_accent_is_not_lost(gb, table):
    gb.train(table)
    kept = gb.score("a,b,c,name\n1,2,3,Ha", "--keep", "name", "--encoding", "windows-1258")
    assert kept[1][0] == "Ha"


def test_bytes_past_the_last_character_of_unicode_are_not_text(gb):
    assert "byte 0xf4 is not UTF-8" in gb.train(b"x,y\n\xf4\x90\x80\x80,1\n", code=1)


def test_limits(gb):
    assert "limit of 16 MiB" in gb.train(gzip.compress(b"1" * 40_000_000, 1), code=1)
    assert "limit of 16 MiB" in gb.train(b'x,y\n1,0\n2,"' + b"a\n" * 9_000_000, code=1)
    assert "more than 1000000 columns" in gb.train("1," * 1_000_000 + "1\n", code=1)


@pytest.mark.parametrize("threads", [1, 3])
def test_rows_and_lines_survive_the_cuts_between_windows(gb, threads):
    """Every row has a line end in quotes, and the table fills more than one window."""
    gb.train([["x", "y"], *[[0, "even"], [1, "odd"]] * 4])
    notes = [f'{i} "said",\r\n' + "é" * (i % 997) + "." for i in range(20_000)]
    quoted = ('"' + note.replace('"', '""') + '"' for note in notes)
    text = "note,x\r\n" + "".join(f"{note},{i % 2}\r\n\r\n" for i, note in enumerate(quoted))
    options = ["--keep", "note", "--threads", threads]
    scored = gb.score(text, *options)[1:]
    assert Path("table.csv").stat().st_size > 16 << 20
    assert [row[:2] for row in scored] == [[n, ["even", "odd"][i % 2]] for i, n in enumerate(notes)]

    for ending, cause in [(b"last,oops", "'oops'"), (b"\xe9,1", "byte 0xe9")]:
        message = gb.fail("predict", "model.gb", gb.write(text.encode() + ending), *options)
        assert f"line 60002: {cause}" in message
