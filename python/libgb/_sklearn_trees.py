"""scikit-learn's trees, forests and gradient boosting, as the arrays that the core assembles."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _labels
from ._numbers import is_missing

SOURCE = "scikit-learn"

_IDENTITY, _LOGISTIC, _SOFTMAX, _EXP = range(4)  # As in gb_link.
_BITSET_SPLIT, _HASHED_SPLIT = 1, 2  # A tree's `split_kind`.

_REGRESSION_LOSSES = {
    "squared_error": ("reg:squarederror", _IDENTITY),
    "absolute_error": ("reg:absoluteerror", _IDENTITY),
    "huber": ("huber", _IDENTITY),
    "quantile": ("quantile", _IDENTITY),
    "poisson": ("count:poisson", _EXP),
    "gamma": ("reg:gamma", _EXP),
}


class _Tree(NamedTuple):
    # Feature (negative in a leaf), threshold, left, right, missing goes left, cover and gain.
    nodes: NDArray[np.float64]
    values: NDArray[np.float64]  # A row for each output that it adds to.
    members: NDArray[np.int64]  # Pairs of a node and a category that goes left; -1 opens a set.


def from_forest(estimator: Any) -> "_core.ModelHandle":
    """A classifier's outputs are the probabilities of all its classes, as shap has them."""
    trees = [each.tree_ for each in _fitted(estimator, "estimators_", "tree_")]
    classifies = hasattr(estimator, "classes_")
    if classifies and estimator.n_outputs_ > 1:
        raise ValueError(
            "a classifier of several labels has no single set of classes; fit one each"
        )

    def convert(tree: Any) -> _Tree:
        values = tree.value.reshape(tree.node_count, -1)
        if classifies:
            totals = values.sum(axis=1, keepdims=True)
            values = values / np.where(totals > 0, totals, 1)
        return _convert_tree(tree, values)

    loss = ("class_shares" if classifies else "reg:squarederror", _IDENTITY)
    intercepts = np.zeros(trees[0].value[0].size)
    return _assemble(estimator, map(convert, trees), intercepts, loss, narrows=True, averages=True)


def from_boosting(estimator: Any) -> "_core.ModelHandle":
    """Convert a GradientBoostingRegressor or GradientBoostingClassifier."""
    stages = _fitted(estimator, "estimators_")
    start = estimator.init_
    constant = type(start).__name__ == "DummyRegressor" or (
        type(start).__name__ == "DummyClassifier" and start.strategy != "stratified"
    )
    if not (isinstance(start, str) or constant):
        raise ValueError(
            f"its first guess is a {type(start).__name__}, not a constant; fit it with init=None"
        )
    intercepts = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_)))[0]
    rate = estimator.learning_rate
    trees = (_convert_tree(each.tree_, each.tree_.value[:, 0] * rate) for each in stages.flat)
    return _assemble(estimator, trees, intercepts, _boosting_loss(estimator), narrows=True)


def from_histogram_boosting(estimator: Any) -> "_core.ModelHandle":
    """Convert a HistGradientBoostingRegressor or HistGradientBoostingClassifier."""
    rounds = _fitted(estimator, "_predictors")
    columns = np.arange(estimator.n_features_in_)
    if estimator.is_categorical_ is not None:  # Its trees see the categorical columns first.
        columns = np.argsort(~estimator.is_categorical_, kind="stable")

    def trees() -> Iterator[_Tree]:
        for predictor in (each for predictors in rounds for each in predictors):
            nodes = predictor.nodes
            features = np.where(nodes["is_leaf"], -1, columns[nodes["feature_idx"]])
            rest = ("num_threshold", "left", "right", "missing_go_to_left", "count", "gain")
            splits = np.flatnonzero(nodes["is_categorical"] & (features >= 0))
            yield _Tree(
                _table(features, *(nodes[field] for field in rest)),
                np.array([nodes["value"]], np.float64),
                _members(splits, predictor.raw_left_cat_bitsets[nodes["bitset_idx"][splits]]),
            )

    intercepts = np.ravel(estimator._baseline_prediction)
    return _assemble(estimator, trees(), intercepts, _boosting_loss(estimator), narrows=False)


def _fitted(estimator: Any, parts: str, whole: str = "") -> Any:
    """Give the attribute `parts`, or the estimator as its only part if it has `whole`."""
    if hasattr(estimator, whole):
        return [estimator]
    if not hasattr(estimator, parts):
        raise ValueError(f"this {type(estimator).__name__} is not fitted yet")
    return getattr(estimator, parts)


def _boosting_loss(estimator: Any) -> tuple[str, int]:
    if estimator.loss == "log_loss":
        several = len(estimator.classes_) > 2
        return ("multi:softprob", _SOFTMAX) if several else ("binary:logistic", _LOGISTIC)
    if estimator.loss not in _REGRESSION_LOSSES:
        raise ValueError(
            f"libgb lacks the link of the loss {estimator.loss!r}; fit it with the default loss"
        )
    return _REGRESSION_LOSSES[estimator.loss]


def _convert_tree(tree: Any, values: NDArray[Any]) -> _Tree:
    left, right, cover = tree.children_left, tree.children_right, tree.weighted_n_node_samples
    loss = tree.impurity * cover
    kinds = getattr(tree, "split_kind", np.zeros(0))
    if (kinds == _HASHED_SPLIT).any():
        raise ValueError(
            "its random splits of categories are hash functions, not sets; fit it with "
            "splitter='best', or as a random forest"
        )
    splits = np.flatnonzero(kinds == _BITSET_SPLIT)
    bitsets = tree.__getstate__()["nodes"]["left_cat_bitset"][splits] if splits.size else splits
    gain = loss - loss[left] - loss[right]
    return _Tree(
        _table(tree.feature, tree.threshold, left, right, tree.missing_go_to_left, cover, gain),
        np.ascontiguousarray(values.T, np.float64),
        _members(splits, bitsets),
    )


def _table(*columns: NDArray[Any]) -> NDArray[np.float64]:
    return np.ascontiguousarray(np.transpose(columns), np.float64)


def _members(splits: NDArray[Any], bitsets: NDArray[Any]) -> NDArray[np.int64]:
    if splits.size == 0:
        return np.zeros((0, 2), np.int64)
    bits = np.unpackbits(np.ascontiguousarray(bitsets).view(np.uint8), axis=1, bitorder="little")
    sets, places = np.nonzero(np.insert(bits, 0, 1, axis=1))
    return np.column_stack([splits[sets], places - 1]).astype(np.int64)


def _levels(estimator: Any) -> tuple[tuple[str, ...], ...]:
    chosen = getattr(estimator, "is_categorical_", None)
    if chosen is None:
        return ()
    levels: list[tuple[str, ...]] = [()] * len(chosen)
    encoder = estimator._preprocessor.transformers_[0][1]
    for feature, categories in zip(np.flatnonzero(chosen), encoder.categories_, strict=True):
        if any(each is None for each in categories):
            raise ValueError("it takes None for a category, not as missing; fit it with NaN there")
        levels[feature] = tuple(str(each) for each in categories if not is_missing(each))
    return tuple(levels)


def _assemble(
    estimator: Any,
    trees: Iterable[_Tree],
    intercepts: NDArray[Any],
    loss: tuple[str, int],
    *,
    narrows: bool,
    averages: bool = False,
) -> "_core.ModelHandle":
    """`narrows` says that the estimator rounds its input to float32."""
    labels = getattr(estimator, "classes_", ())
    classes = _labels.encode(labels) if len(labels) > 1 else _labels.Labels(np.zeros(0))
    names = (
        tuple(getattr(estimator, "feature_names_in_", ())),
        classes.class_names,
        ("source", SOURCE, *classes.attribute()),
        _levels(estimator),
    )
    return _core.assemble(
        iter(trees),
        estimator.n_features_in_,
        intercepts.astype(np.float64).tobytes(),
        *loss,
        narrows,
        averages,
        names,
        classes.values.astype(np.float64).tobytes(),
    )
