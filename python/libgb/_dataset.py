"""Binning a table."""

from collections.abc import Iterable, Sequence
from typing import Any

from . import _core, _devices, _labels, _source, _tables
from ._model import Model, load
from ._parameters import by_main_name, spell


class Dataset:
    """A training table, binned once and reusable. It keeps no reference to `X`.

    `y` has a label for each row: numbers, or anything else, which makes classes. It has a column
    for each target if there are several. These say more about each row:

    - `weight`;
    - `base_margin`, an offset for each output, which `predict` then needs too;
    - `qid`, its group for ranking; or else `group`, the sizes of groups that follow each other;
    - `upper_bound`, for survival times of which `y` is the lower bound.

    `feature_names` names the columns of an array, or picks columns that have names. Text and
    pandas categories are categorical; `categorical` lists columns of numbers that are too.

    With `reference`, this is a validation set for that dataset. With `init_model`, training goes on
    from that model. Columns, categories and classes are then matched to theirs.

    The parameters `max_bin` and `missing` are fixed here. All that are given, such as `backend`
    and `threads`, are also the defaults for training.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        feature_names: Sequence[str] | None = None,
        categorical: Iterable[str | int] | None = None,
        reference: "Dataset | None" = None,
        init_model: Any = None,
        **parameters: Any,
    ) -> None:
        facts = _source.take_facts(parameters)
        self._parameters = spell(parameters)
        if any(map(_devices.is_on_device, (X, y, *facts.values()))):
            raise ValueError("training takes arrays in the host's memory; copy them there")
        earlier = None if init_model is None else load(init_model)
        known: Dataset | Model | None = earlier if reference is None else reference

        self._schema: _tables.Schema
        self._named_classes: _labels.Classes
        if known is None:
            missing = _missing(self._parameters)
            table, self._schema = _tables.survey(X, feature_names, categorical, missing)
            labels = _labels.encode(y)
            self._named_classes = labels.classes()
        else:
            self._schema, self._named_classes = known._schema, known._named_classes
            if self._schema.offsets and "base_margin" not in facts:
                X, facts["base_margin"] = _tables.find_offsets(X, self._schema)
            table = _tables.match(X, self._schema)
            labels = _labels.match(y, self._named_classes)
        self._rows = table.shape[0]
        self._handle: _core.DatasetHandle = _core.create_dataset(
            _source.make(table, labels, facts),
            _names(self._schema, labels) if known is None else None,
            None if reference is None else reference._handle,
            None if earlier is None else earlier._handle,
            self._parameters,
        )


def _missing(parameters: dict[str, str]) -> float:
    text = by_main_name(parameters).get("missing", "nan")
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"missing must be a number, not {text!r}") from None


def _names(schema: _tables.Schema, labels: _labels.Labels) -> "_core._GivenNames":
    found = map(schema.categories.get, range(schema.count) if schema.categories else ())
    attributes = [_labels.TYPE_ATTRIBUTE, labels.class_type] if labels.class_type else []
    if schema.number_categories:  # An export tests these by value.
        attributes += ["number_categories", " ".join(map(str, schema.number_categories))]
    return (
        schema.names or (),
        labels.class_names,
        tuple(attributes),
        tuple(own.names if own else () for own in found),
    )
