"""Training on dirty tables and on streams, beside `fit` on the clean, shuffled table."""

import pickle

import numpy as np
import pytest
import rule90 as r9
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestCentroid


def split(X, y):
    return train_test_split(X, y, test_size=0.5, random_state=0, stratify=y)


def clouds(count, labels, step, seed=0):
    """Normal clouds in a row along the first column, and three columns of noise."""
    rng = np.random.default_rng(seed)
    y = rng.integers(labels, size=count)
    return rng.normal(size=(count, 4)) + np.outer(y, [step, 0, 0, 0]), y


def stream(model, X, y, size):
    for at in range(0, len(y), size):
        model.partial_fit(X[at : at + size], y[at : at + size])
    return model


DIRT = {
    "a mistyped cell": (np.s_[3, 0], 368),
    "the largest float": (np.s_[3, 0], -1.7e308),
    "a row of sentinels": (np.s_[3], 9999),
    "outliers on both sides": (np.s_[:4, 0], [-999, 99, 999, 99_999]),
    "many sentinels": (np.s_[::30, 0], -999),
}


@pytest.mark.parametrize("dirt", DIRT)
@pytest.mark.parametrize("make", [datasets.make_moons, lambda count, **_: clouds(count, 3, 4)])
def test_outliers_cost_about_a_point(make, dirt):
    X, tests, y, truth = split(*make(1600, noise=0.15, random_state=0))
    clean = r9.TableClassifier().fit(X, y).score(tests, truth)
    X[DIRT[dirt][0]] = DIRT[dirt][1]
    assert r9.TableClassifier().fit(X, y).score(tests, truth) > clean - 0.012


@pytest.mark.parametrize(
    "bend",
    [
        np.exp,
        lambda x: np.exp(3 * x),
        lambda x: 1000 - np.exp(2 * x),
        lambda x: np.sinh(3 * x),
        lambda x: np.floor(np.exp(2 * x + 5)),
    ],
)
def test_a_long_tail_costs_about_a_point(bend):
    X = np.random.default_rng(0).normal(size=(3000, 3))
    y = np.digitize(X[:, 0] + 0.3 * X[:, 1], [-1, 0, 1])
    clean = r9.TableClassifier().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:])
    X[:, 0] = bend(X[:, 0])
    assert r9.TableClassifier().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > clean - 0.012


def test_a_few_doses_over_many_decades_stay_apart():
    X, y = clouds(900, 6, 0)
    X[:, 0] = 10.0**y
    assert r9.TableClassifier().fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.98


def test_a_stream_of_many_labels_comes_close_to_fit():
    rng = np.random.default_rng(0)
    y = rng.integers(100, size=4200)
    X = rng.normal(size=(100, 10))[y] + 0.65 * rng.normal(size=(len(y), 10))
    whole = r9.TableClassifier(dim=4000).fit(X[:2200], y[:2200]).score(X[2200:], y[2200:])
    model = stream(r9.TableClassifier(dim=4000), X[:2200], y[:2200], 10)
    assert model.score(X[2200:], y[2200:]) > whole - 0.03


def test_rare_labels_far_from_the_rest_stay_apart():
    X, y = clouds(1000, 2, 6)
    X[:20, 0] += np.repeat([1000, 2000], 10)
    y[:20] = np.repeat([2, 3], 10)
    model = r9.TableClassifier().fit(X[::2], y[::2])
    assert model.score(X[1:20:2], y[1:20:2]) > 0.85 and model.score(X[21::2], y[21::2]) > 0.98


@pytest.mark.parametrize("name, size", [("wine", 1), ("breast_cancer", 1), ("digits", 7)])
def test_a_stream_in_any_order_comes_close_to_fit(name, size):
    X, tests, y, truth = split(*getattr(datasets, f"load_{name}")(return_X_y=True))
    whole = r9.TableClassifier().fit(X, y).score(tests, truth)
    for order in (np.arange(len(y)), y.argsort(), X[:, 2].argsort()):
        model = stream(r9.TableClassifier(), X[order], y[order], size)
        assert model.score(tests, truth) > whole - 0.03


@pytest.mark.parametrize("labels, step", [(2, 1), (8, 4)])
def test_so_does_one_that_is_longer_than_the_sample(labels, step):
    X, tests, y, truth = split(*clouds(50_000, labels, step))
    whole = r9.TableClassifier(dim=2000).fit(X, y).score(tests, truth)
    for order, loss in [(np.arange(len(y)), 0.03), (y.argsort(), 0.1)]:
        model = stream(r9.TableClassifier(dim=2000), X[order], y[order], 100)
        assert model.score(tests, truth) > whole - loss
        assert len(pickle.dumps(model)) < 1_000_000


@pytest.mark.parametrize("known", [1000, 9000])
def test_single_noisy_rows_do_not_swing_the_model(known):
    (X, y), (tests, truth) = clouds(known + 300, 2, 1), clouds(4000, 2, 1, seed=1)
    model = r9.TableClassifier(dim=2000).fit(X[:known], y[:known])
    before, scores = model.score(tests, truth), []
    for at in range(known, len(y), 20):
        scores.append(stream(model, X[at : at + 20], y[at : at + 20], 1).score(tests, truth))
    assert min(scores) > before - 0.03


def test_a_few_rows_teach_a_large_model_a_new_region():
    model = r9.TableClassifier(dim=2000).fit(*clouds(6000, 2, 6))
    X, y = clouds(200, 1, 0, seed=1)
    X[:, 0] += 11
    assert (
        model.score(X, y) < 0.5 < 0.9 < model.partial_fit(X[:100], y[:100]).score(X[100:], y[100:])
    )


@pytest.mark.parametrize("early, late", [(100, 30), (20_000, 40), (20_000, 20_000)])
def test_a_late_label_is_learned_and_the_others_are_kept(early, late):
    model = r9.TableClassifier(dim=2000).fit(*clouds(early, 2, 5))
    X, y = clouds(late, 1, 0, seed=1)
    model.partial_fit(X + np.array([10, 0, 0, 0]), y + 2)
    tests, truth = clouds(1500, 3, 5, seed=2)
    right = model.predict(tests) == truth
    assert min(right[truth == label].mean() for label in range(3)) > 0.85


def test_a_long_stream_goes_on_as_if_never_saved():
    X, y = clouds(11_000, 3, 2)
    model = r9.TableClassifier(dim=500).fit(X[:9500], y[:9500])
    twins = pickle.loads(pickle.dumps(model)), model
    scores = (stream(each, X[9500:], y[9500:], 90).decision_function(X) for each in twins)
    assert np.array_equal(*scores)


def test_only_a_model_for_training_holds_rows(tmp_path):
    rows = [[123.456, "Ada Lovelace"], [7, "x"], [200, "y"], [9, "z"]]
    model = r9.TableClassifier().fit(rows, [0, 1, 0, 1])
    for keep in ("training", "prediction", "one_bit"):
        model.shrink(keep).save(tmp_path / "model")
        saved = (tmp_path / "model").read_bytes()
        assert (np.float64(123.456).tobytes() in saved) == (keep == "training")
        assert b"Lovelace" not in saved
    small = pickle.loads(pickle.dumps(model.shrink("prediction")))
    assert np.array_equal(small.decision_function(rows), model.decision_function(rows))
    with pytest.raises(ValueError, match="can learn no more"):
        small.partial_fit(rows, [0, 1, 0, 1])


def test_many_labels_in_many_blocks_do_about_as_well_as_their_centres():
    rng = np.random.default_rng(0)
    y = np.arange(10_000) % 70
    X = rng.normal(size=(70, 10))[y] + 0.6 * rng.normal(size=(len(y), 10))
    best = NearestCentroid().fit(X[:8000], y[:8000]).score(X[8000:], y[8000:])
    model = r9.TableClassifier(dim=4000).fit(X[:8000], y[:8000])
    assert model.score(X[8000:], y[8000:]) > best - 0.04
