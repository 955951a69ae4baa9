"""Today's stable headers declare all that those of the first release did, in the same places."""

import re
from pathlib import Path

import pytest

FROZEN = Path(__file__).with_name("abi-1.0")
CHECKOUT = Path(__file__).parents[2]
HEADERS = ["abi/gb_types.h", "abi/gb_plugin.h", "core/gb.h", "core/gb_backends.h", "mpi/gb_mpi.h"]
MAY_RISE = ("#define GB_ABI_MINOR", "#define GB_ARITHMETIC_REVISION")
BODY = re.compile(r"(struct|enum) ?(\w*) ?\{(.*?)\}")
# A narrower member could fall into the old struct's padding, where `size` would not tell of it.
WIDE = re.compile(r"\*|^(size_t|u?int64_t|double) ")


def declarations(text):
    """Give each struct's members in order, and every other declaration as a set."""
    text = re.sub(r"/\*.*?\*/|\\\n", " ", text, flags=re.S)
    others = {" ".join(line.split()) for line in re.findall(r"^#define .*", text, flags=re.M)}
    text = " ".join(re.sub(r"^#.*", "", text, flags=re.M).split())
    structs = {}
    for kind, name, body in BODY.findall(text):
        items = [item.strip() for item in body.split(";" if kind == "struct" else ",")]
        if kind == "struct":
            structs[name] = items[:-1]
        else:
            others.update(filter(None, items))
    others.update(re.findall(r"(?:typedef|GB_API|GB_PLUGIN_EXPORT) [^;{]*;", text))
    return structs, {each for each in others if not each.startswith(MAY_RISE)}


def breaches(old_text, text):
    """Give the declarations, and the names of the structs, that have not been kept."""
    old_structs, old_others = declarations(old_text)
    structs, others = declarations(text)
    broken = old_others - others
    for name, old in old_structs.items():
        members = structs.get(name, [])
        kept, added = members[: len(old)], members[len(old) :]
        if kept != old or (added and not (old[0] == "size_t size" and WIDE.search(added[0]))):
            broken.add(name)
    return broken


@pytest.mark.parametrize("header", HEADERS)
def test_only_sized_structs_grow_and_only_at_their_ends(header):
    current = CHECKOUT / header
    assert breaches((FROZEN / current.name).read_text(), current.read_text()) == set()


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("bool resume;", "bool resume; const char *added;", None),
        ("bool resume;", "bool resume; bool added;", "gb_train_options"),
        ("bool resume;", "const char *added; bool resume;", "gb_train_options"),
        ("uint64_t splits;", "uint64_t splits; double added;", "gb_importance"),
        ("gb_version(void)", "gb_version(int)", "GB_API const char *gb_version(void);"),
        ("GB_REASONS_LOWEST = 2", "GB_REASONS_LOWEST = 3", "GB_REASONS_LOWEST = 2"),
    ],
)
def test_a_breach_is_noticed(old, new, broken):
    text = (FROZEN / "gb.h").read_text()
    assert old in text
    assert breaches(text, text.replace(old, new)) == ({broken} if broken else set())
