"""Binning a table."""

from collections.abc import Iterable, Sequence
from typing import Any

from . import _batches, _core, _labels, _source, _survey, _tables
from ._model import Model, load
from ._parameters import by_main_name, spell
from ._reading import Learning, Reading
from ._workers import Team, Workers


class Dataset:
    """A training table, binned once and reusable. It keeps no reference to `X`.

    `y` has a label for each row: numbers, or anything else, which makes classes. It has a column
    for each target if there are several. These say more about each row:

    - `weight`;
    - `base_margin`, an offset for each output, which `predict` then needs too;
    - `qid`, its group for ranking; or else `group`, the sizes of groups that follow each other;
    - `upper_bound`, for survival times of which `y` is the lower bound.

    Without `y`, `X` is a table in batches, of which only one is in memory at a time: an iterable,
    or a function that gives one, of `(X, y)` or `(X, y, {"weight": ...})`. With `label`, the name
    of a column, each batch is a table, `weight` and the like name columns too, and `X` may also be
    an Arrow stream, a PyArrow file or dataset, or one frame. Batches are read twice, so those of an
    iterator or a stream are copied to a temporary file.

    `feature_names` names the columns of an array, or picks columns that have names. Text and
    pandas categories are categorical; `categorical` lists columns of numbers that are too.

    With `reference`, this is a validation set for that dataset. With `init_model`, training goes on
    from that model. Columns, categories and classes are then matched to theirs.

    With `workers`, these rows are one worker's share of the table; see `Workers`. A validation
    set has those of its reference.

    The parameters `max_bin` and `missing` are fixed here. All that are given, such as `backend`
    and `threads`, are also the defaults for training.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        label: str | Sequence[str] | None = None,
        feature_names: Sequence[str] | None = None,
        categorical: Iterable[str | int] | None = None,
        reference: "Dataset | None" = None,
        init_model: Any = None,
        workers: Workers | None = None,
        **parameters: Any,
    ) -> None:
        team = workers if isinstance(workers, Team) else Team(workers)
        self._team: Team = team if reference is None else reference._team
        with self._team.together():
            self._bin(X, y, label, feature_names, categorical, reference, init_model, parameters)

    def _bin(
        self,
        X: Any,
        y: Any,
        label: str | Sequence[str] | None,
        feature_names: Sequence[str] | None,
        categorical: Iterable[str | int] | None,
        reference: "Dataset | None",
        init_model: Any,
        parameters: dict[str, Any],
    ) -> None:
        facts = _source.take_facts(parameters)
        self._parameters = spell(parameters)
        earlier = None if init_model is None else load(init_model)
        known: Dataset | Model | None = earlier if reference is None else reference

        def create(rows: object, names: "_core._GivenNames | None" = None) -> "_core.DatasetHandle":
            return _core.create_dataset(
                rows,
                names,
                None if reference is None else reference._handle,
                None if earlier is None else earlier._handle,
                self._team if reference is None and self._team.count > 1 else None,
                self._parameters,
            )

        self._schema: _tables.Schema
        self._named_classes: _labels.Classes
        self._handle: _core.DatasetHandle
        missing = _missing(self._parameters)
        if y is not None and label is None and self._team.count > 1:
            X, y, facts = [(X, y, facts)], None, {}  # It is as batches that names are united.
        if y is None:
            self._roles = _batches.roles_of(label, facts)
            batches, team = _batches.find(X, self._roles), self._team
            if batches is None:
                raise ValueError("training needs labels: give X and y, batches, or a Dataset")
            reading = (
                Learning(batches, team, feature_names, categorical, missing)
                if known is None
                else Reading(batches, team, known._schema, known._named_classes)
            )
            self._handle, self._rows = create(reading), reading.rows
            self._schema, self._named_classes = reading.schema, reading.classes
            return

        if label is not None:
            raise ValueError("give y, the labels, or label, the name of their column; not both")
        self._roles, names = None, None
        if known is None:
            table, self._schema = _survey.survey(X, feature_names, categorical, missing)
            labels = _labels.encode(y)
            self._named_classes = labels.classes()
            source = _source.make(table, labels, facts, whole=True)
            names = _source.names(self._schema, labels)
        else:
            self._schema, self._named_classes = known._schema, known._named_classes
            source = _source.match(X, y, facts, self._schema, self._named_classes)
        self._handle, self._rows = create(source, names), len(source.labels)


def _missing(parameters: dict[str, str]) -> float:
    text = by_main_name(parameters).get("missing", "nan")
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"missing must be a number, not {text!r}") from None
