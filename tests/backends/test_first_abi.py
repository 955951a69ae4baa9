"""Today's headers declare all that those of the first ABI did, in the same places."""

import re
from pathlib import Path

import pytest

FROZEN = Path(__file__).with_name("abi-1.0")
CURRENT = Path(__file__).parents[2] / "abi"
MAY_RISE = ("#define GB_ABI_MINOR", "#define GB_ARITHMETIC_REVISION")
BODY = re.compile(r"(struct|enum) ?(\w*) ?\{(.*?)\}")


def declarations(header):
    """Give each struct's members in order, and every other declaration as a set."""
    text = re.sub(r"/\*.*?\*/|\\\n", " ", header.read_text(), flags=re.S)
    others = {" ".join(line.split()) for line in re.findall(r"^#define .*", text, flags=re.M)}
    text = " ".join(re.sub(r"^#.*", "", text, flags=re.M).split())
    structs = {}
    for kind, name, body in BODY.findall(text):
        items = [item.strip() for item in body.split(";" if kind == "struct" else ",")]
        if kind == "struct":
            structs[name] = items[:-1]
        else:
            others.update(filter(None, items))
    others.update(re.findall(r"typedef [^;{]*;", text))
    return structs, {each for each in others if not each.startswith(MAY_RISE)}


@pytest.mark.parametrize("name", sorted(header.name for header in FROZEN.iterdir()))
def test_only_sized_structs_grow_and_only_at_their_ends(name):
    old_structs, old_others = declarations(FROZEN / name)
    structs, others = declarations(CURRENT / name)
    assert old_structs
    assert old_others - others == set()
    for struct, members in old_structs.items():
        end = len(members) if members[0] == "size_t size" else None
        assert structs[struct][:end] == members, struct
