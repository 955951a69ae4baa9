"""Keyword arguments as the text that the core's table of parameters reads."""

import functools
from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeGuard

import numpy as np

from . import _core


class Parameter(NamedTuple):
    """A keyword that `train` and `Dataset` accept."""

    name: str
    aliases: list[str]
    values: str
    default: str
    help: str


def parameters() -> list[Parameter]:
    """Describe every parameter."""
    table: list[Parameter] = []
    while row := _core.describe_parameter(len(table)):
        table.append(Parameter(row[0], row[1].split(), *row[2:]))
    return table


def spell(keywords: Mapping[str, object]) -> dict[str, str]:
    """Give each value as text. None leaves a parameter at its default.

    A name that is not known is passed on, for the core to refuse with a suggestion.
    """
    return {
        keyword: _text(value)
        for keyword, value in keywords.items()
        if value is not None or not is_parameter(keyword)
    }


def by_main_name(texts: Mapping[str, str]) -> dict[str, str]:
    """Replace each alias with the name that it stands for."""
    return {main_name(keyword): text for keyword, text in texts.items()}


def main_name(keyword: str) -> str:
    return _main_names().get(keyword, keyword)


def is_parameter(keyword: str) -> bool:
    return keyword in _main_names()


@functools.cache
def _main_names() -> dict[str, str]:
    return {alias: row.name for row in parameters() for alias in (row.name, *row.aliases)}


def _text(value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()  # A float32 prints with too few digits to equal itself in float64.
    if isinstance(value, Mapping):
        return ",".join(f"{_feature(name)}:{_text(each)}" for name, each in value.items())
    if not _is_list(value):
        return str(int(value) if isinstance(value, bool) else value)
    if not any(map(_is_list, value)):
        return ",".join(map(_text, value))
    groups = (",".join(map(_feature, group if _is_list(group) else [group])) for group in value)
    return f"[[{'],['.join(groups)}]]"


def _is_list(value: object) -> TypeGuard[Collection[object]]:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def _feature(feature: object) -> str:
    """Quote a name, which may hold the commas and brackets that set features apart."""
    if not isinstance(feature, str):
        return _text(feature)
    for quote in "'\"":
        if quote not in feature:
            return quote + feature + quote
    raise ValueError(f"the name {feature!r} holds both kinds of quote; give the feature's index")
