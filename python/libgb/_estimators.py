"""Estimators in scikit-learn's manner. This is the only module that needs scikit-learn."""

import difflib
import inspect
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import check_array, column_or_1d, compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted

from . import _devices, _frames, _labels, _sparse, _tables
from ._model import Model, Rounds, load
from ._numbers import as_array, as_floats
from ._parameters import is_parameter, main_name, parameters
from ._training import train

# Beside the core's main names: scikit-learn's spellings, and what `train` takes that is no number.
_KEYWORDS = (
    *(parameter.name for parameter in parameters()),
    *("n_estimators", "random_state", "n_jobs"),
    *("categorical", "callbacks", "custom_objective", "verbose", "importance_type"),
)
_EVALUATION_FACTS = {
    "sample_weight_eval_set": "weight",
    "base_margin_eval_set": "base_margin",
    "eval_qid": "qid",
    "eval_group": "group",
}


def _constructor(*own: str) -> Callable[..., None]:
    """Make an __init__ whose keywords come from the core's table, and default to None."""
    keywords = (*_KEYWORDS, *own)

    def __init__(self: Any, **given: Any) -> None:
        for name in given:
            if name not in keywords and not is_parameter(name):
                nearest = difflib.get_close_matches(name, keywords, 1, 0)[0]
                raise TypeError(f"unknown parameter {name!r}; the nearest is {nearest!r}")
        vars(self).update(dict.fromkeys(keywords), **given)

    kind = inspect.Parameter
    listed = [kind(name, kind.KEYWORD_ONLY, default=None) for name in keywords]
    signature = inspect.Signature([kind("self", kind.POSITIONAL_OR_KEYWORD), *listed])
    vars(__init__)["__signature__"] = signature
    return __init__


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _default_objective: str | None = None
    model_: Model

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the parameters, with any that were set under another of their names."""
        aliases = {name: value for name, value in vars(self).items() if is_parameter(name)}
        return aliases | dict(super().get_params(deep))

    def set_params(self, **given: Any) -> Self:
        """Set parameters under any of their names. A fitted model follows backend and threads."""
        self.__dict__.update({name: None for name in given if is_parameter(name)})
        super().set_params(**given)
        for name, value in given.items():
            if main_name(name) in ("backend", "threads") and hasattr(self, "model_"):
                setattr(self.model_, main_name(name), value)
        return self

    def apply(self, X: Any, *, rounds: Rounds = None) -> Any:
        """Give the index of the leaf that each row reaches in each tree."""
        table = self._checked(X)
        return self.model_.predict_leaves(table, rounds=rounds)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each feature's share of the `importance_type`, which is by default the total gain."""
        check_is_fitted(self)
        totals = self.model_.importances(self.importance_type or "total_gain")
        shares: NDArray[np.float64] = totals / (totals.sum() or 1)
        return shares

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.target_tags.required = True
        return tags

    def _fit(self, X: Any, y: Any, fitted: dict[str, Any], **keywords: Any) -> Self:
        """`fitted` holds further attributes to set along with the model."""
        table = _as_table(X)
        valid = [
            (table if rows is X else rows, labels, facts)
            for rows, labels, facts in _take_validation_sets(keywords)
        ]
        try:
            model = train(table, y, valid=valid, **self._settings() | _without_none(keywords))
        except KeyboardInterrupt as interrupt:
            if hasattr(interrupt, "model"):
                self._adopt(interrupt.model, fitted)
            raise
        self._adopt(model, fitted)
        return self

    def _settings(self) -> dict[str, Any]:
        known = (name for name in vars(self) if name in _KEYWORDS or is_parameter(name))
        settings = _without_none({name: getattr(self, name) for name in known})
        settings.pop("importance_type", None)
        if isinstance(settings.get("random_state"), np.random.RandomState):
            settings["random_state"] = settings["random_state"].randint(2**31)
        return {"objective": self._default_objective} | settings

    def _adopt(self, model: Model, fitted: dict[str, Any]) -> None:
        self.__dict__.pop("feature_names_in_", None)
        if model.feature_names is not None:
            self.feature_names_in_ = np.array(model.feature_names, object)
        self.__dict__.update(fitted, model_=model, n_features_in_=model.feature_count)

    def _labels_of(self, y: Any) -> NDArray[Any]:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        labels = as_array(y, "y")
        if labels.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        return labels

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        table = _as_table(X)
        named = isinstance(table, _frames.Named) or hasattr(table, "iloc")
        if not named and table.shape[-1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[-1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return table

    def _predict(self, X: Any, **keywords: Any) -> Any:
        table = self._checked(X)
        return self.model_.predict(table, **keywords)


class GBRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Gradient-boosted trees for one target or several.

    It takes every name in `libgb.parameters()`, and `categorical`, `callbacks`, `custom_objective`
    and `verbose` as `train` does. None leaves a default. Once fitted, `model_` is the `Model`.
    """

    _default_objective = "reg:squarederror"
    __init__ = _constructor()

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **keywords: Any) -> Self:
        """`eval_set` lists (X, y) pairs, and `sample_weight_eval_set` their weights.

        Other keywords go to `train`, such as `base_margin`, `init_model` or `checkpoint`.
        """
        targets = as_floats(self._labels_of(y), "y")
        return self._fit(X, targets, {}, weight=sample_weight, **keywords)

    def predict(self, X: Any, **keywords: Any) -> Any:
        """`keywords` go to `Model.predict`, such as `rounds` or `base_margin`."""
        return self._predict(X, **keywords)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the coefficient of determination."""
        return _score(r2_score, y, self.predict(X), sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class GBClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Gradient-boosted trees for classes of any type, or for a matrix of 0/1 indicators.

    The parameters are those of `GBRegressor`, and `class_weight`: "balanced", or a dict by class.
    """

    __init__ = _constructor("class_weight")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **keywords: Any) -> Self:
        """The keywords are those of `GBRegressor.fit`."""
        y = self._labels_of(y)
        _labels.refuse_missing(y, "label")
        if y.ndim == 2 and type_of_target(y) == "multilabel-indicator":
            classes, labels = np.arange(y.shape[1]), _labels.encode(y)
            keywords.setdefault("objective", self.objective or "binary:logistic")
        else:
            y = column_or_1d(y, warn=True)
            if y.dtype.kind == "f":
                check_classification_targets(y)
            classes = np.unique(y)
            labels = _labels.of_classes(y, classes)
            if keywords.get("init_model") is not None:
                classes, labels = _continued(keywords, y)
            elif pairs := _pairs(keywords.get("eval_set")):
                keywords["eval_set"] = [(X, _labels.of_classes(own, classes)) for X, own in pairs]
        if self.class_weight is not None:
            factors = compute_sample_weight(self.class_weight, y)
            sample_weight = factors * (
                1 if sample_weight is None else as_array(sample_weight, "sample_weight").ravel()
            )
        fitted = {"classes_": classes, "_label_dtype": y.dtype}
        return self._fit(X, labels, fitted, weight=sample_weight, **keywords)

    def predict_proba(self, X: Any, **keywords: Any) -> Any:
        """Give a column for each class. `keywords` go to `Model.predict`."""
        scores = self._predict(X, **keywords)
        with _devices.beside(scores) as library:
            xp = library.module
            if self.model_.objective == "binary:logitraw":
                scores = xp.exp(-xp.logaddexp(xp.zeros_like(scores), -scores))
            return xp.stack([1 - scores, scores], 1) if scores.ndim == 1 else scores

    def decision_function(self, X: Any, **keywords: Any) -> Any:
        """Give the margins: for two classes, the log-odds of the second."""
        return self._predict(X, margin=True, **keywords)

    def predict(self, X: Any, **keywords: Any) -> Any:
        """Give the likeliest class: where `X` is, unless the classes are not numbers."""
        margins = self.decision_function(X, **keywords)
        with _devices.beside(margins) as library:
            if self.model_.classes is None:
                return library.cast(margins > 0, self._label_dtype)
            places = margins.argmax(1) if margins.ndim == 2 else (margins > 0) * 1
            if self.classes_.dtype.kind in "biuf":
                return library.from_host(self.classes_)[places]
        return self.classes_[_devices.to_host(places)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the share of the rows that `predict` gets right."""
        return _score(accuracy_score, y, self.predict(X), sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class GBRanker(_Estimator):
    """Gradient-boosted trees that order the rows of each group by their labels.

    The parameters are those of `GBRegressor`.
    """

    _default_objective = "rank:ndcg"
    __init__ = _constructor()

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **keywords: Any) -> Self:
        """`qid` gives each row's group; or `group` gives the sizes of groups that lie in order.

        `eval_qid` or `eval_group` lists the same for `eval_set`. See also `GBRegressor.fit`.
        """
        labels = as_floats(self._labels_of(y), "y")
        return self._fit(X, labels, {}, weight=sample_weight, **keywords)

    def predict(self, X: Any, **keywords: Any) -> Any:
        """Give scores, of which the highest ranks first."""
        return self._predict(X, **keywords)

    def score(self, X: Any, y: Any, *, qid: Any = None, group: Any = None) -> float:
        """Give the mean NDCG of the groups."""
        table = self._checked(X)
        return self.model_.evaluate(table, y, qid=qid, group=group, eval_metric="ndcg")["ndcg"]


# For pickles, as in __init__.py.
GBRegressor.__module__ = GBClassifier.__module__ = GBRanker.__module__ = "libgb"


def _as_table(X: Any) -> Any:
    """Refuse a plain array in scikit-learn's words, but keep types, names, masks and devices."""
    if _devices.is_on_device(X) or (hasattr(X, "iloc") and X.ndim == 2):
        return X
    table = _tables.open_table(X)
    if isinstance(table, _frames.Named):
        if table.is_row:
            raise ValueError("X is a single row. Reshape your data, or pass it to `model_.predict`")
    elif not _sparse.is_sparse(table) or table.ndim != 2:
        check_array(table, accept_sparse=True, dtype=None, ensure_all_finite=False)
    return table


def _continued(keywords: dict[str, Any], y: Any) -> tuple[Any, Any]:
    """The classes of a model that is continued are its own, whichever of them `y` holds."""
    keywords["init_model"] = load(keywords["init_model"])
    return keywords["init_model"].classes, y


def _pairs(eval_set: Any) -> list[tuple[Any, Any]]:
    """One pair may come without a list around it."""
    if not eval_set:
        return []
    alone = isinstance(eval_set, tuple) and not isinstance(eval_set[0], tuple)
    return [eval_set] if alone else list(eval_set)


def _take_validation_sets(keywords: dict[str, Any]) -> list[tuple[Any, Any, dict[str, Any]]]:
    """Remove `eval_set`, and the keywords that say more of its rows."""
    sets: list[tuple[Any, Any, dict[str, Any]]] = [
        (X, y, {}) for X, y in _pairs(keywords.pop("eval_set", None))
    ]
    for keyword, fact in _EVALUATION_FACTS.items():
        listed = keywords.pop(keyword, None)
        if listed is None:
            continue
        if len(listed) != len(sets):
            raise ValueError(f"eval_set has {len(sets)} sets, but {keyword} has {len(listed)}")
        for (_, _, facts), values in zip(sets, listed, strict=True):
            facts[fact] = values
    return sets


def _without_none(keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}


def _score(metric: Callable[..., float], *vectors: Any) -> float:
    labels, predictions, weights = map(_devices.to_host, vectors)
    return metric(labels, predictions, sample_weight=weights)
