"""Keyword arguments as the text that the core's table of parameters reads."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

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
        if value is not None or keyword not in _main_names()
    }


def by_main_name(texts: Mapping[str, str]) -> dict[str, str]:
    """Replace each alias with the name that it stands for."""
    return {_main_names().get(keyword, keyword): text for keyword, text in texts.items()}


@functools.cache
def _main_names() -> dict[str, str]:
    return {alias: row.name for row in parameters() for alias in (row.name, *row.aliases)}


def _text(value: object) -> str:
    # A float32 prints with too few digits to equal itself in float64.
    return str(value.item() if isinstance(value, np.generic) else value)
