import json

import numpy as np
import pytest
import scipy.sparse
import xgboost

import libgb as gb

from .judging import (
    MODELS,
    assert_close,
    assert_explains,
    frame,
    from_document,
    labels,
    needs_models,
    probes,
    recoded,
    table,
)

VERSION = tuple(map(int, xgboost.__version__.split(".")[:2]))
pytestmark = pytest.mark.filterwarnings("ignore:.*WARNING:UserWarning")

CASES = {
    "squared": ("number", {}),
    "exact and pruned": ("number", {"tree_method": "exact", "gamma": 3, "max_depth": 6}),
    "leaf-wise": ("number", {"grow_policy": "lossguide", "max_leaves": 12, "max_depth": 7}),
    "dart": ("number", {"booster": "dart", "rate_drop": 0.5}),
    "forest": ("class", {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 3}),
    "targets": ("numbers", {}),
    "labels": ("flags", {"objective": "binary:logistic"}),
    "logistic": ("binary", {"objective": "binary:logistic"}),
    "rare": ("binary", {"objective": "binary:logistic", "base_score": 0.9999, "lambda": 5}),
    "share": ("share", {"objective": "reg:logistic"}),
    "raw": ("binary", {"objective": "binary:logitraw"}),
    "hinge": ("binary", {"objective": "binary:hinge"}),
    "poisson": ("positive", {"objective": "count:poisson"}),
    "gamma": ("positive", {"objective": "reg:gamma"}),
    "tweedie": ("positive", {"objective": "reg:tweedie", "tweedie_variance_power": 1.2}),
    "cox": ("positive", {"objective": "survival:cox"}),
    "aft": ("positive", {"objective": "survival:aft", "aft_loss_distribution": "logistic"}),
    "log": ("positive", {"objective": "reg:squaredlogerror"}),
    "huber": ("number", {"objective": "reg:pseudohubererror", "huber_slope": 2}),
    "absolute": ("number", {"objective": "reg:absoluteerror"}),
    "quantiles": (
        "number",
        {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5, 0.55]},
    ),
    "ranking": ("class", {"objective": "rank:ndcg", "min_child_weight": 0}),
}
if VERSION >= (3, 4):
    CASES["expectiles"] = (
        "number",
        {"objective": "reg:expectileerror", "expectile_alpha": [0.2, 0.7]},
    )


def fit(kind="number", parameters=None, seed=0, rounds=6):
    x, y = table(seed)
    y = labels(kind, y)
    data = xgboost.DMatrix(x, y)
    if kind == "positive":
        data.set_info(label_lower_bound=y, label_upper_bound=y + 1)
    return xgboost.train({"max_depth": 4, "seed": seed, **(parameters or {})}, data, rounds)


def document_of(booster):
    return json.loads(booster.save_raw("json"))


def booster_of(document):
    return xgboost.Booster(model_file=bytearray(json.dumps(document).encode()))


def trees_of(document):
    booster = document["learner"]["gradient_booster"]
    return booster.get("gbtree", booster)["model"]["trees"]


def probes_for(booster, dtype):
    splits = [
        (feature, condition)
        for tree in trees_of(document_of(booster))
        for feature, condition, left in zip(
            tree["split_indices"], tree["split_conditions"], tree["left_children"], strict=True
        )
        if left >= 0
    ]
    return probes(splits, booster.num_features(), dtype)


def assert_agrees(model, booster, x, rounds=0):
    data = xgboost.DMatrix(x, enable_categorical=True)
    options = {"iteration_range": (0, rounds), "validate_features": False}
    leaves = booster.predict(data, pred_leaf=True, **options)
    assert np.array_equal(model.predict_leaves(x), leaves.reshape(data.num_row(), -1))
    assert_close(
        model.predict(x, margin=True), booster.predict(data, output_margin=True, **options)
    )
    assert_close(model.predict(x), booster.predict(data, **options))
    assert_explains(model, x, booster.predict(data, pred_contribs=True, **options))


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_agrees_on_and_beside_every_threshold(seed, case):
    booster = fit(*CASES[case], seed)
    model = gb.Model.from_bytes(booster.save_raw("json"))
    assert gb.load(booster).to_bytes() == model.to_bytes()
    for dtype in np.float32, np.float64:
        assert_agrees(model, booster, probes_for(booster, dtype))


def test_softmax_gives_the_probabilities_of_its_classes():
    booster = fit("class", {"objective": "multi:softmax", "num_class": 3})
    x, _ = table(1)
    assert np.array_equal(
        gb.load(booster).predict(x).argmax(1), booster.predict(xgboost.DMatrix(x))
    )


@pytest.mark.parametrize("case", ["targets", "forest"])
def test_vector_leaves_become_a_tree_for_each_output(case):
    kind, parameters = CASES[case]
    booster = fit(kind, {**parameters, "multi_strategy": "multi_output_tree"})
    model, x = gb.load(booster), probes_for(booster, np.float64)
    data = xgboost.DMatrix(x)
    predictions = booster.predict(data)
    assert model.rounds == 6
    assert_close(model.predict(x), predictions)
    leaves = booster.predict(data, pred_leaf=True).reshape(len(x), -1)
    assert np.array_equal(model.predict_leaves(x), leaves.repeat(predictions.shape[1], axis=1))
    if VERSION >= (3, 4):
        assert_explains(model, x, booster.predict(data, pred_contribs=True))


def test_a_model_without_covers_predicts_but_is_not_explained_by_them():
    booster, (x, _) = fit(), table(1)
    document = document_of(booster)
    for tree in trees_of(document):
        del tree["sum_hessian"]
    model = from_document(document)
    assert_close(model.predict(x), booster.inplace_predict(x))
    with pytest.raises(ValueError, match="does not record"):
        gb.TreeExplainer(model).shap_values(x)
    assert_close(
        gb.TreeExplainer(model, x[:20]).shap_values(x),
        gb.TreeExplainer(booster, x[:20]).shap_values(x),
    )


@pytest.mark.parametrize("one_hot", [1, 100])
def test_categories_match_by_name(one_hot):
    x, y = frame(0)
    data = xgboost.DMatrix(x, y, enable_categorical=True)
    booster = xgboost.train({"max_depth": 4, "max_cat_to_onehot": one_hot}, data, 8)
    model = gb.load(booster)
    assert model.to_bytes() == gb.Model.from_bytes(booster.save_raw("json")).to_bytes()
    assert model.feature_names == ("age", "town", "size")
    assert model.categories["size"] == ("10", "-5", "7", "300")
    assert_agrees(model, booster, recoded(x))
    codes = np.random.default_rng(0).choice([*range(-2, 70), np.nan, 1e9], (500, 3))
    assert_agrees(model, booster, codes)


def test_names_outside_ascii_are_right_or_absent():
    x, y = frame(0)
    x["town"] = x["town"].cat.rename_categories({"town 3": "Köln"})
    booster = xgboost.train({}, xgboost.DMatrix(x, y, enable_categorical=True), 3)
    model, codes = gb.load(booster), x.assign(town=x["town"].cat.codes.replace(-1, np.nan))
    if VERSION >= (3, 4):
        assert_agrees(model, booster, recoded(x))
        return
    matrix = codes.assign(size=x["size"].cat.codes).to_numpy()
    with pytest.raises(ValueError, match="no names for the categories of column 'town'"):
        model.predict(x)
    assert_close(model.predict(codes), booster.inplace_predict(matrix))


def test_an_absent_sparse_entry_is_missing():
    booster = fit()
    x = scipy.sparse.csr_matrix(np.nan_to_num(table(1)[0]))
    x.data[::7] = 0
    assert_agrees(gb.load(booster), booster, x)


@pytest.mark.parametrize(
    ("case", "spelling"),
    [
        ("logistic", "5E-1"),
        ("logistic", "[5E-1]"),
        ("logistic", "0.300000"),
        ("logistic", "[1E-9]"),
        ("poisson", "[2.5E0]"),
        ("forest", "5E-1"),
        ("forest", "[5E-1]"),
        ("forest", "[1E-1,-2E0,3E0]"),
    ],
)
def test_every_spelling_of_base_score(case, spelling):
    document = document_of(fit(*CASES[case]))
    document["learner"]["learner_model_param"]["base_score"] = spelling
    assert_agrees(from_document(document), booster_of(document), table(1)[0])


@pytest.mark.parametrize(
    "condition", ["-Infinity", "Infinity", "3.4028235E38", "-3.4028235E38", "1E-45", "0E0"]
)
def test_extreme_conditions(condition):
    document = document_of(fit(rounds=1))
    trees_of(document)[0]["split_conditions"][0] = "here"
    text = json.dumps(document).replace('"here"', condition).encode()
    largest, edge = float(np.finfo(np.float32).max), 2.0**128 - 2.0**103
    values = np.array(
        [np.inf, 1e300, edge, np.nextafter(edge, 0), largest, 2.0**-150, 1e-45, 0, np.nan]
    )
    x = np.concatenate([values, -values])[:, None].repeat(5, axis=1)
    theirs = xgboost.Booster(model_file=bytearray(text)).inplace_predict(x)
    assert_close(gb.Model.from_bytes(text).predict(x), theirs)


def test_a_float32_is_rounded_once():
    """The text is just above the middle of two float32 values, and is that middle as a float64."""
    document = document_of(fit(parameters={"max_depth": 1}, rounds=1))
    trees_of(document)[0]["split_conditions"][0] = "here"
    text = json.dumps(document).replace('"here"', "1.0000000596046447753906251")
    x = np.array([[1], [1 + 2**-23]]).repeat(5, axis=1)
    assert gb.Model.from_bytes(text.encode()).predict_leaves(x).tolist() == [[1], [2]]


def test_the_schema_of_version_1():
    booster = fit(
        "class", {**CASES["forest"][1], "booster": "dart", "rate_drop": 0.5, "base_score": 0.5}
    )
    document = document_of(booster)
    learner = document["learner"]
    given = learner["gradient_booster"]
    model = given.get("gbtree", given)["model"]
    for tree in model["trees"]:
        tree["default_left"] = list(map(bool, tree["default_left"]))
        tree["tree_param"]["size_leaf_vector"] = "0"
        for key in [key for key in tree if key.startswith(("categories", "split_type"))]:
            del tree[key]
    old = {key: model[key] for key in ("trees", "tree_info")}
    old["gbtree_model_param"] = {"num_trees": str(len(model["trees"]))}
    weights = given.get("weight_drop") or model["weight_drop"]
    learner = {
        "gradient_booster": {"name": "dart", "gbtree": {"model": old}, "weight_drop": weights},
        "learner_model_param": {"base_score": "0.500000", "num_class": "3", "num_feature": "5"},
        "objective": learner["objective"],
    }
    ours = from_document({"learner": learner, "version": [1, 0, 2]})
    assert ours.rounds == 6
    assert_agrees(ours, booster, table(1)[0])


def test_the_weights_of_dart_where_version_3_3_has_them():
    booster = fit(*CASES["dart"])
    document = document_of(booster)
    given = document["learner"]["gradient_booster"]
    model = given.get("gbtree", given)["model"]
    weights = given.get("weight_drop") or model.pop("weight_drop")
    document["learner"]["gradient_booster"] = {
        "name": "gbtree",
        "model": model,
        "weight_drop": weights,
    }
    assert_agrees(from_document(document), booster, table(1)[0])


def test_the_base_score_of_logitraw_was_once_a_probability():
    booster, (x, _) = fit("binary", {"objective": "binary:logitraw", "base_score": 0.5}), table(1)
    for version, shift in ([1, 3, 0], 0.5), ([1, 3, 1], 0):
        model = from_document({**document_of(booster), "version": version})
        assert_close(model.predict(x) + shift, booster.inplace_predict(x))


def test_an_estimator_keeps_its_missing_value_and_best_round():
    (x, y), (held_x, held_y) = table(0), table(1)
    x, held_x = np.nan_to_num(x, nan=-999.1), np.nan_to_num(held_x, nan=-999.1)
    estimator = xgboost.XGBClassifier(missing=-999.1, learning_rate=1, early_stopping_rounds=3)
    estimator.fit(
        x, labels("class", y), eval_set=[(held_x, labels("class", held_y))], verbose=False
    )
    model = gb.load(estimator)
    assert estimator.best_iteration + 1 == model.best_rounds < model.rounds
    assert model.classes.tolist() == [0, 1, 2]
    for dtype in np.float32, np.float64:
        assert_close(model.predict(held_x.astype(dtype)), estimator.predict_proba(held_x))
    values = gb.TreeExplainer(estimator).shap_values(held_x)
    assert np.array_equal(values, gb.TreeExplainer(model).shap_values(table(1)[0]))


def test_refusals():
    with pytest.raises(ValueError, match=r"linear booster.*booster='gbtree'"):
        gb.load(fit(parameters={"booster": "gblinear"}))
    booster = fit()
    for dump in (
        "booster[0]:\n" + booster.get_dump()[0],
        f"[\n{booster.get_dump(dump_format='json')[0]}\n]",
    ):
        with pytest.raises(ValueError, match=r"dump.*save_model"):
            gb.Model.from_bytes(dump.encode())
    document = document_of(booster)
    with pytest.raises(ValueError, match="version past 3"):
        from_document({**document, "version": [4, 0, 0]})
    document["learner"]["objective"]["name"] = "reg:novel"
    with pytest.raises(ValueError, match="'reg:novel' is unknown"):
        from_document(document)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("left_children", 0, "do not make a tree"),
        ("right_children", 1000, "do not make a tree"),
        ("left_children", "one", "'left_children' is not a whole number"),
        ("split_indices", 5, "feature that does not exist"),
        ("split_conditions", float("nan"), "NaN as its threshold"),
        ("split_conditions", 10**30, "'split_conditions' is out of range"),
        ("sum_hessian", -1, "cover"),
        ("split_type", 1, "'categories_nodes' is missing"),
    ],
)
def test_a_damaged_tree_is_refused(key, value, message):
    document = document_of(fit(rounds=1))
    trees_of(document)[0][key][0] = value
    with pytest.raises(ValueError, match=message):
        from_document(document)


@needs_models
@pytest.mark.parametrize(
    "name", ["binary-logistic", "binary-logitraw", "categorical", "small-model"]
)
def test_published_models(name):
    folder = MODELS / "xgboost" / name
    model = gb.load(folder / "model.json")
    x = np.genfromtxt(folder / "xtest.csv", delimiter=",", ndmin=2)
    document = json.loads((folder / "model.json").read_text())
    for tree in trees_of(document):  # XGBoost refuses an integer where it expects a float.
        for key in "base_weights", "loss_changes", "split_conditions", "sum_hessian":
            tree[key] = list(map(float, tree[key]))
    booster = booster_of(document)
    if name == "small-model":
        assert (model.best_rounds, model.rounds) == (28, 33)
    else:
        assert_close(model.predict(x), np.loadtxt(folder / "preds.csv"))
    for dtype in np.float32, np.float64:
        near = probes_for(booster, dtype)[:300]
        if name == "categorical":
            near[:, 1::2] = np.resize(x[:, 1::2], (300, 3))
        assert_agrees(model, booster, np.vstack([x.astype(dtype), near]), model.best_rounds)
