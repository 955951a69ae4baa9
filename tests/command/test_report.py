"""The page that explain writes."""

import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest

from .test_scoring import three_classes


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.texts.append(data)


def report(gb, rows, *options):
    done = gb.run("explain", "model.gb", gb.write(rows), "--report", "page.html", *options)
    assert done.stdout == b""
    markup = Path("page.html").read_text()
    assert not re.search(r"\b(nan|inf)\b", "".join(re.findall("<[^>]*>", markup)))
    return markup


def test_a_users_text_stays_text_in_chromium(gb, table, tmp_path):
    kinds = ["<img src=x onerror=a()>", "</text></svg><iframe>", "&lt;'\""]
    rows = [["<script>", "b", "</style><u>", "</title><u>"]]
    rows += [[a, b, kinds[c % 3], f"<u>{y}"] for a, b, c, y in table[1:]]
    gb.train(rows, label=4)
    report(gb, rows, "--keep", 3)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", *offline]
    browser += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    shown = subprocess.run(
        [*browser, (tmp_path / "page.html").as_uri()], capture_output=True, check=True, timeout=120
    )
    page = Page(shown.stdout.decode())
    assert {"<script>", "</style><u>", kinds[2]} <= set(page.texts)
    assert "svg" in page.tags
    assert not page.tags & {"script", "img", "iframe", "u", "link"}
    assert not page.attributes & {"src", "onerror"}


def test_importance_covers_every_row_and_the_page_stays_small(gb, table):
    gb.train(table)
    rows = [table[0], *table[1:11] * 2000, *table[11:] * 400]
    markup = report(gb, rows, "-o", "values.csv")
    assert len(markup) < 200_000
    assert "40,000 rows" in markup
    assert "random sample of 1200" in markup

    lines = Path("values.csv").read_text().splitlines()[1:]
    mean = sum(abs(float(line.split(",")[0])) for line in lines) / len(lines)
    texts = [text for text in Page(markup).texts if text.strip()]
    assert float(texts[texts.index("a") + 1].split()[0]) == pytest.approx(mean, rel=1e-3)
    assert report(gb, rows, "--threads", 3) == markup


def test_each_class_has_a_section(gb, table):
    gb.train(three_classes(table))
    assert {"Class “Z”", "Class “b”", "Class “é”"} <= set(Page(report(gb, table)).texts)


@pytest.mark.parametrize(
    "rows", [[[1, "", 3]], [["inf", 1e308, 0], ["-inf", -1e308, 0], [1, "", 0]]]
)
def test_awkward_rows_are_drawn(gb, table, rows):
    gb.train(table)
    assert "missing" in Page(report(gb, [table[0][:3], *rows])).texts


def test_a_failure_leaves_no_page(gb, table):
    gb.train(table)
    arguments = ["explain", "model.gb", gb.write(table[:1]), "--report"]
    assert "no rows" in gb.fail(*arguments, "page.html", "-o", "values.csv")
    assert "same file" in gb.fail(*arguments, "page.html", "-o", "./page.html")
    assert "overwrite the input" in gb.fail(*arguments, "model.gb")
    assert sorted(map(str, Path().iterdir())) == ["model.gb", "table.csv", "train.csv"]
