"""The manual's pages, and the blocks that they set apart."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).resolve().parents[2]
PAGES = {page.name: page for page in (SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md")))}

_FENCED = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    page: Path
    line: int  # Of the opening fence.
    language: str
    code: str
    output: str | None = None  # From the `output` block that follows.

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def read_blocks(page):
    text, blocks = page.read_text(), []
    for found in _FENCED.finditer(text):
        line = text.count("\n", 0, found.start()) + 1
        block = Block(page, line, found[2].strip(), textwrap.dedent(found[3]))
        if block.language == "output" and blocks and blocks[-1].output is None:
            blocks[-1] = blocks[-1]._replace(output=block.code)
        else:
            blocks.append(block)
    return blocks


def unfenced_code(page):
    """Give the lines that Markdown shows as code, but `read_blocks` would not find."""
    return re.findall(r"^ *(?:```|~~~).*|(?<=\n\n) {4}.*", _FENCED.sub("-", page.read_text()), re.M)


def shows(output, printed):
    """Whether a page's `output`, in which "..." stands for anything, is what was printed."""
    pattern = ".*".join(map(re.escape, output.strip().split("...")))
    return re.fullmatch(pattern, printed.strip(), re.DOTALL) is not None
