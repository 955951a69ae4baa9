"""Reads the kernels that a plugin embeds. The formats are in LLVM's AMDGPU user guide."""

import re
import struct
from dataclasses import dataclass

BUNDLE_MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
DYNAMIC_SYMBOLS = 11


@dataclass(frozen=True)
class Kernel:
    name: str
    architecture: str
    code_object_version: int
    static_shared_bytes: int
    scratch_bytes: int
    wave: int
    float_mode: int  # Two bits each: rounding, then subnormals, for float32 and then for float64.


def code_objects(plugin):
    """Yields the architecture and the ELF image of each one."""
    for bundle in re.finditer(BUNDLE_MAGIC, plugin):
        (count,) = struct.unpack_from("<Q", plugin, bundle.end())
        place = bundle.end() + 8
        for _ in range(count):
            offset, size, length = struct.unpack_from("<3Q", plugin, place)
            place += 24 + length
            _, found, architecture = plugin[place - length : place].partition(b"amdhsa--")
            if found:
                start = bundle.start() + offset
                yield architecture.decode(), plugin[start : start + size]


def symbols(image):
    """Yields the name and the content of each exported symbol."""
    table, count = struct.unpack_from("<Q12xH", image, 0x28)
    sections = list(struct.iter_unpack("<4xI8xQQQI20x", image[table : table + 64 * count]))
    _, _, offset, size, link = next(each for each in sections if each[0] == DYNAMIC_SYMBOLS)
    names = image[sections[link][2] :]
    for name, section, value, length in struct.iter_unpack("<I2xHQQ", image[offset:][:size]):
        _, address, start, _, _ = sections[section]
        yield names[name : names.index(0, name)].decode(), image[start + value - address :][:length]


def kernels(plugin):
    for architecture, image in code_objects(plugin):
        for name, descriptor in symbols(image):
            if not name.endswith(".kd"):
                continue
            shared, scratch, resources, properties = struct.unpack("<II40xI4xH6x", descriptor)
            yield Kernel(
                name=name.removesuffix(".kd"),
                architecture=architecture,
                code_object_version=image[8] + 2,
                static_shared_bytes=shared,
                scratch_bytes=scratch,
                wave=32 if properties >> 10 & 1 else 64,
                float_mode=resources >> 12 & 0xFF,
            )
