"""Validation, stopping, the user's own code, and going on from where training stopped."""

import signal
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import log_loss, mean_absolute_error, r2_score, roc_auc_score

import libgb as gb
from libgb import _progress

FIT, HELD = np.s_[:400], np.s_[400:]
FIXED = {"rounds": 10, "learning_rate": 0.3, "max_depth": 3}


def test_history_has_every_set_and_metric(x, y):
    labels = np.where(y > 0, "up", "down")
    data = gb.Dataset(x[FIT], labels[FIT])
    weight = x[HELD, 0]
    valid = {"fit": data, "held": gb.Dataset(x[HELD], labels[HELD], weight=weight, reference=data)}
    model = gb.train(data, valid=valid, eval_metric=["logloss", "auc"], **FIXED)
    assert list(model.history) == ["fit-logloss", "fit-auc", "held-logloss", "held-auc"]

    predictions = model.predict(x[HELD], rounds=4)
    expected = {
        "logloss": log_loss(labels[HELD], predictions, sample_weight=weight),
        "auc": roc_auc_score(labels[HELD], predictions, sample_weight=weight),
    }
    scores = model.evaluate(x[HELD], labels[HELD], weight=weight, rounds=4, metric=list(expected))
    assert scores == pytest.approx(expected)
    assert scores == {name: model.history[f"held-{name}"][3] for name in expected}


def test_a_validation_set_is_matched_by_name():
    frame = pd.DataFrame({"word": ["a", "b", "c"] * 20, "n": 0.0})
    held = pd.DataFrame({"n": [0.0, 0.0], "word": pd.Categorical(["c", "new"])}), ["z", "z"]
    model = gb.train(frame, ["x", "y", "z"] * 20, valid=held, **FIXED)
    loss = -np.log(model.predict(held[0])[:, 2]).mean()
    assert model.history["valid-mlogloss"][-1] == pytest.approx(loss)
    with pytest.raises(ValueError, match="'w' is not among"):
        model.evaluate(held[0], ["z", "w"])


def test_early_stopping_by_a_metric_of_ones_own(x, y):
    settings = {"valid": (x[HELD], y[HELD]), "rounds": 500, "eta": 0.8, "early_stopping_rounds": 4}
    metrics = ["rmse", mean_absolute_error, gb.Metric(r2_score, maximise=True, name="fit")]
    model = gb.train(x[FIT], y[FIT], eval_metric=metrics, **settings)
    assert list(model.history) == ["valid-rmse", "valid-mean_absolute_error", "valid-fit"]
    fit = model.history["valid-fit"]
    assert model.best_rounds == fit.argmax() + 1 == len(fit) - 4
    assert fit.max() == pytest.approx(r2_score(y[HELD], model.predict(x[HELD])))
    with pytest.raises(ValueError, match="which way"):
        gb.train(x[FIT], y[FIT], eval_metric=r2_score, **settings)


def test_an_objective_of_ones_own(x, y):
    def softmax(labels, margins):
        chances = np.exp(margins) / np.exp(margins).sum(axis=1, keepdims=True)
        return chances - np.eye(3)[labels.astype(int)], 2 * chances * (1 - chances)

    own = gb.train(x, y, objective=lambda labels, margins: (margins - labels, 1), **FIXED)
    assert_allclose(own.predict(x), gb.train(x, y, base_score=0, **FIXED).predict(x), atol=1e-3)
    settings = FIXED | {"objective": "multi:softprob"}
    own = gb.train(x, x[:, 0] // 34, custom_objective=softmax, **settings)
    assert_allclose(own.predict(x), gb.train(x, x[:, 0] // 34, **settings).predict(x), atol=1e-3)


def test_an_objective_may_keep_and_change_what_it_is_given(x, y):
    kept = []

    def keeping(labels, margins):
        kept.append(margins[::2])
        gradients = margins - labels
        labels[:] = 0
        return gradients, 1

    model = gb.train(x, y, custom_objective=keeping, **FIXED)
    plain = gb.train(x, y, custom_objective=lambda labels, margins: (margins - labels, 1), **FIXED)
    assert_array_equal(model.predict(x), plain.predict(x))
    for done in range(1, len(kept)):
        assert_array_equal(kept[done], model.predict(x[::2], margin=True, rounds=done))


def test_an_objective_of_ones_own_is_the_same_on_any_threads():
    x = np.random.default_rng(0).normal(size=(13_001, 3))
    y, weight = x[:, :2] * [1, 1000], (x[:, 2] > -1) * 2.0

    def train(threads, bad_rows=()):
        def objective(labels, margins):
            gradients = margins - labels
            gradients[list(bad_rows), 1] = np.nan
            return gradients, 1

        return gb.train(x, y, weight=weight, objective=objective, threads=threads, **FIXED)

    assert_array_equal(train(3).predict(x), train(1).predict(x))
    counted = np.flatnonzero(weight)
    with pytest.raises(ValueError, match=f"row {counted[5000] + 1} "):
        train(3, bad_rows=counted[[5000, -1]])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"objective": lambda labels, margins: 1 / 0}, ZeroDivisionError, "zero"),
        ({"objective": lambda labels, margins: (margins[1:], 1)}, ValueError, "gradients of the"),
        ({"objective": lambda labels, margins: (margins, -1)}, ValueError, "hessian"),
        ({"eval_metric": lambda labels, predictions: [][0]}, IndexError, "range"),
        ({"eval_metric": [5]}, TypeError, "names, functions and Metrics"),
        ({"callbacks": [lambda progress: {}["key"]]}, KeyError, "key"),
    ],
)
def test_faults_in_the_users_code_come_through(x, y, arguments, error, message):
    with pytest.raises(error, match=message):
        gb.train(x, y, valid=(x, y), **FIXED, **arguments)


def test_a_callback_sees_every_round_and_may_stop(x, y):
    seen = []
    callbacks = [lambda progress: progress.done == 4, seen.append]
    model = gb.train(x, y, valid=(x, y), callbacks=callbacks, **FIXED)
    assert model.rounds == 4
    history = enumerate(model.history["train-rmse"], 1)
    assert seen == [gb.Round(done, 10, 0, {"train-rmse": value}) for done, value in history]


def test_ctrl_c_within_an_objective_keeps_the_rounds(x, y):
    def interrupting(signals):
        counts = iter([0, 0, signals])

        def objective(labels, margins):
            for _ in range(next(counts, 0)):
                signal.raise_signal(signal.SIGINT)
            return margins - labels, 1

        with pytest.raises(KeyboardInterrupt) as caught:
            gb.train(x, y, objective=objective, callbacks=[lambda _: None], **FIXED)
        return caught.value

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert interrupting(1).model.rounds == 3
        assert not hasattr(interrupting(2), "model")
    finally:
        assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_resuming_gives_the_bytes_of_an_unbroken_run(x, y, tmp_path):
    frame = pd.DataFrame(x).assign(word=np.where(x[:, 2] > 50, "a", "b"))
    labels = np.where(y > 0, "up", "down")
    settings = FIXED | {"subsample": 0.5, "valid": (frame[HELD], labels[HELD])}
    resuming = settings | {"checkpoint": tmp_path / "run.gb", "resume": True}
    gb.train(frame[FIT], labels[FIT], callbacks=[lambda at: at.done == 4], **resuming)
    assert gb.load(tmp_path / "run.gb").rounds == 4
    seen = []
    resumed = gb.train(frame[FIT], labels[FIT], callbacks=[seen.append], **resuming)
    assert seen[0].done == 5
    assert resumed.to_bytes() == gb.train(frame[FIT], labels[FIT], **settings).to_bytes()


def test_continued_training(x, y):
    first = gb.train(x, y, **FIXED)
    second = gb.train(x, y, init_model=first, **FIXED)
    assert_array_equal(second.predict(x, rounds=10), first.predict(x))
    assert second.evaluate(x, y)["rmse"] < 0.7 * first.evaluate(x, y)["rmse"]


@pytest.mark.parametrize("weighed", [False, True])
def test_a_long_tables_holdout_shares_its_weights_with_training(weighed):
    """With a validation set it has its own, which give what is expected."""
    x, noise, weight = np.random.default_rng(0).random((3, 2**20))
    rows = gb.Dataset(x[:, None], x + noise, weight=weight if weighed else None, backend="cpu")
    shared, own = (gb.cv(rows, folds=2, rounds=2, valid=valid) for valid in (None, rows))
    assert list(shared.means["holdout-rmse"]) == list(own.means["holdout-rmse"])
    assert np.array_equal(
        shared.models[1].predict(x[:99, None]), own.models[1].predict(x[:99, None])
    )


def test_cross_validation(x, y):
    folds = np.array(["a", "b", "c"])[np.arange(len(x)) % 3]
    result = gb.cv(x, y, folds=folds, eval_metric=["mae", mean_absolute_error], **FIXED)
    errors = [
        mean_absolute_error(y[folds == name], model.predict(x[folds == name]))
        for name, model in zip("abc", result.models, strict=True)
    ]
    for series in ("holdout-mae", "holdout-mean_absolute_error"):
        assert result.means[series][-1] == pytest.approx(np.mean(errors))
        assert result.deviations[series][-1] == pytest.approx(np.std(errors))

    qid = np.arange(len(x)) % 40
    dealt = gb.cv(x, y, qid=qid, folds=4, rounds=500, eta=0.8, early_stopping_rounds=3)
    assert_array_equal(dealt.folds, dealt.folds[qid])
    assert dealt.best_rounds == dealt.means["holdout-rmse"].argmin() + 1 < 400
    with pytest.raises(ValueError, match="600 rows"):
        gb.cv(x, y, folds=[0, 1])


def test_several_targets_and_quantiles(x, y):
    targets = pd.DataFrame({"a": y, "b": x[:, 3]})
    both = gb.train(x, targets, **FIXED).predict(x)
    for place, name in enumerate(targets):
        assert_allclose(both[:, place], gb.train(x, targets[name], **FIXED).predict(x), atol=1e-3)
    levels = np.array([0.1, 0.5, 0.9])
    quantiles = gb.train(x, y, objective="reg:quantileerror", quantile_alpha=levels, **FIXED)
    assert_allclose((y[:, None] < quantiles.predict(x)).mean(axis=0), levels, atol=0.1)


def test_offsets(x, y):
    offsets = 100 * np.cos(np.arange(len(x)))
    model = gb.train(x, y + offsets, base_margin=offsets, **FIXED)
    assert_allclose(model.predict(x, base_margin=offsets), model.predict(x) + offsets)
    assert model.evaluate(x, y + offsets, base_margin=offsets)["rmse"] < 0.3 * np.std(y)
    with pytest.raises(ValueError, match="must have"):
        model.predict(x, base_margin=offsets[1:])


def test_constraints_as_lists_and_dicts(x, y):
    names = ["it's", "a, b: [c]", 'say "c"', "d"]

    def fit(**constraints):
        return gb.train(x, y, feature_names=names, **FIXED, **constraints).to_bytes()

    falling = fit(monotone_constraints="-1,1,0,0")
    assert falling != fit()
    for form in (
        [-1, 1, 0, 0],
        np.array([-1, 1, 0, 0]),
        {names[0]: -1, names[1]: 1},
        {0: -1, 1: 1},
    ):
        assert fit(monotone_constraints=form) == falling
    apart = fit(interaction_constraints="[[0,2],[1]]")
    assert apart != fit()
    assert fit(interaction_constraints=[{names[0], names[2]}, (names[1],)]) == apart


def test_what_was_chosen_trains_the_same_trees(x, y):
    seen = []
    model = gb.train(x, y, callbacks=[seen.append])
    assert [each.done for each in seen] == list(range(1, model.chosen["rounds"] + 1))
    same = gb.train(x, y, **model.chosen)
    assert_array_equal(same.predict(x), model.predict(x))
    assert "rounds" not in same.chosen


def test_importances():
    settings = {"rounds": 2, "eta": 0.5, "reg_lambda": 0, "objective": "reg:squarederror"}
    model = gb.train([[0, 0], [0, 1]], [0, 4], **settings)
    expected = {"weight": 2, "total_cover": 4, "cover": 2, "total_gain": 10, "gain": 5}
    for kind, figure in expected.items():
        assert_allclose(model.importances(kind), [0, figure], rtol=1e-4)
    with pytest.raises(ValueError, match="not 'size'"):
        model.importances("size")


def test_progress_shows_only_for_long_work_that_is_watched(x, y, capsys, monkeypatch):
    def shown(**options):
        gb.train(x, y, valid=(x, y), **FIXED, **options)
        return capsys.readouterr().err

    monkeypatch.delenv("GB_LOG", raising=False)
    assert shown(verbose=True).startswith("\rlibgb: 1 of 10 rounds, train-rmse ")
    monkeypatch.setattr(_progress, "_PATIENCE_SECONDS", 0)
    assert shown() == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert shown().endswith(" \r")
    assert shown(verbose=False) == ""
    monkeypatch.setattr(_progress, "_PATIENCE_SECONDS", 3600)
    assert shown() == ""


def test_a_checkpoint_is_not_replaced_without_resume(x, y, model, tmp_path):
    model.save(tmp_path / "run.gb")
    with pytest.raises(FileExistsError, match="pass resume=True"):
        gb.train(x, y, checkpoint=tmp_path / "run.gb", **FIXED)
    assert (tmp_path / "run.gb").read_bytes() == model.to_bytes()


def test_the_training_rows_do_not_choose_the_rounds(x):
    noisy = x[:, 0] + np.random.default_rng(1).normal(0, 30, len(x))
    expected = gb.train(x, noisy).predict(x)
    for rows in ((x, noisy), (x.copy(), list(noisy))):
        assert_array_equal(gb.train(x, noisy, valid=rows).predict(x), expected)
    frame = pd.DataFrame(x)
    for kind, labels in ((gb.GBRegressor, pd.Series(noisy)), (gb.GBClassifier, noisy > 50)):
        fitted = kind().fit(frame, labels, eval_set=[(frame.copy(), labels)])
        assert fitted.model_.rounds == kind().fit(frame, labels).model_.rounds
    other = gb.train(x, noisy, valid=(x, -noisy), **FIXED)
    assert_allclose(other.history["valid-rmse"][-1], other.evaluate(x, -noisy)["rmse"], rtol=1e-5)
