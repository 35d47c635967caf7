"""Each way to vote, and each filter, against its definition."""

from functools import partial

import numpy as np
import polars as pl
import pytest

import patmine as pm
from patmine import classify
from patmine.classify import matching
from tests.oracles import classifiers as naive
from tests.support import mixed_table

each_table = pytest.mark.parametrize(("seed", "n_classes"), [(0, 2), (1, 3), (2, 3)])


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(matching, "_ROWS_AT_ONCE", 70)
    monkeypatch.setattr(matching, "_WORDS_AT_ONCE", 400)


def items_of(frame, found):
    texts = found.vocabulary.names
    tests = ([c.expression for c in pm.parse_pattern(text)] for text in texts)
    meets = frame.select(pl.all_horizontal(t).alias(str(i)) for i, t in enumerate(tests))
    return [frozenset(texts.filter(np.array(row))) for row in meets.rows()]


def pairs_of(found):
    return [(frozenset(row["pattern"]), row["class"]) for row in found]


def assert_shares(model, new, scores):
    scores = np.array(scores, float).T
    scores[~scores.any(axis=1)] = model.class_prior_
    expected = scores / scores.sum(axis=1, keepdims=True)
    assert model.predict_proba(new) == pytest.approx(expected, abs=3e-6)


@each_table
@pytest.mark.parametrize(
    ("model", "rule"),
    [
        (classify.CAEP(cuts="quantile", max_size=2), "caep"),
        (classify.CAEP(min_growth=20, min_support=0.3), "caep"),
        (classify.CAECP(), "caecp"),
        (classify.JEPClassifier(), "jep"),
        (classify.JEPClassifier(miner="rfm", mining={"trees": 3}), "jep"),
        (classify.PBC4cip(trees=4, miner="mhrfm", smoothing=0), "pbc4cip"),
        (classify.PBC4cip(miner=partial(pm.mine_contrasts, alpha=None), smoothing=0), "pbc4cip"),
        (classify.BCEP(cuts="width", min_growth=3), "bcep"),
    ],
)
def test_the_scores(model, rule, seed, n_classes):
    (X, y), (new, _) = mixed_table(seed, 80, n_classes), mixed_table(9, 25)
    found = model.fit(X, y).patterns_
    votes, rows = naive.Votes(pairs_of(found), items_of(X, found), y), items_of(new, found)
    assert_shares(model, new, [getattr(votes, rule)(rows, c) for c in votes.classes])


@each_table
def test_smoothing_tempers_the_shares_and_changes_no_prediction(seed, n_classes):
    (X, y), (new, _) = mixed_table(seed, 80, n_classes), mixed_table(9, 25)
    model = classify.PBC4cip(trees=4).fit(X, y)
    found = model.patterns_
    votes = naive.Votes(pairs_of(found), items_of(X, found), y)
    own, scores = (
        np.array([votes.pbc4cip(items_of(rows, found), c) for c in votes.classes], float)
        for rows in (X, new)
    )
    assert_shares(model, new, scores + 0.03 * own.mean())
    plain = classify.PBC4cip(trees=4, smoothing=0).fit(X, y)
    assert model.predict(new).tolist() == plain.predict(new).tolist()


@each_table
def test_the_list_of_rules(seed, n_classes):
    (X, y), (new, _), mined = mixed_table(seed, 90, n_classes), mixed_table(9, 60), []
    model = classify.CBA(min_confidence=0.3, filter=lambda found: mined.append(found) or found)
    found = model.fit(X, y).patterns_
    votes = naive.Votes(pairs_of(mined[0]), items_of(X, found), y)
    rules, left = votes.cba()
    assert pairs_of(found) == rules
    default = max(votes.classes, key=lambda c: (left[c], votes.sizes[c]))
    assert model.default_class_ == default
    expected = [next((c for x, c in rules if x <= row), default) for row in items_of(new, found)]
    assert model.predict(new).tolist() == expected


@each_table
def test_the_lazy_scores_and_their_jumping_patterns(seed, n_classes):
    (X, y), (new, _) = mixed_table(seed, 40, n_classes), mixed_table(9, 6)
    model = classify.DeEPs(tolerance=0.23).fit(X, y)
    rows, asked = (frame.cast({"day": pl.Int64}).to_dicts() for frame in (X, new))
    assert_shares(
        model, new, [[naive.deeps(t, rows, y, c, 0.23) for t in asked] for c in model.classes_]
    )
    for row in model.explain(new).iter_rows(named=True):
        for text, support in zip(row["patterns"], row["weights"], strict=True):
            held = X.with_columns(y=y).filter(c.expression for c in pm.parse_pattern(text))["y"]
            assert held.to_list() == [row["prediction"]] * round(
                support * sum(y == row["prediction"])
            )


@pytest.mark.parametrize(("conjunction", "join"), [("minimum", min), ("product", np.prod)])
def test_the_fuzzy_scores(conjunction, join):
    def degree(condition, row):
        if not (fuzzy := condition.fuzzy):
            return float(row.select(condition.expression).item())
        if (x := row[condition.column].item()) is None:
            return 0.0
        ((_, over, peak, under),) = fuzzy.labels
        end = over if x < peak else under
        fit = 1 if end is None else max((x - end) / (peak - end), 0)
        fit **= {"": 1, "very ": 2, "somewhat ": 0.5}[fuzzy.hedge]
        return 1 - fit if fuzzy.is_negated else fit

    def degrees(frame):
        patterns = [found.conditions(i) for i in range(len(found))]
        return np.array(
            [[join([degree(c, row) for c in p]) for p in patterns] for row in frame.iter_slices(1)]
        )

    (X, y), (new, _) = mixed_table(0, 50), mixed_table(9, 10)
    mining = {"best_splits": 2, "conjunction": conjunction}
    model = classify.FuzzyPatternClassifier(max_size=3, mining=mining).fit(X, y)
    found = model.patterns_
    is_own = y[:, None] == found.to_polars()["class"].to_numpy()
    own, others = ((degrees(X) * mask).sum(axis=0) for mask in (is_own, ~is_own))
    assert found.column("degree_target") == pytest.approx(own)
    assert (own / is_own.sum(axis=0) >= 2 * others / (~is_own).sum(axis=0) - 1e-9).all()
    assert found.degrees(new) == pytest.approx(degrees(new))
    votes = [own * (found.counts["class"] == code) for code in range(2)]
    assert_shares(model, new, [degrees(new) @ vote / vote.sum() for vote in votes])


@pytest.mark.parametrize("size", [5, 70])
def test_the_lengths_of_odd_rows(size):
    def drawn(seed, count, values):
        cells = np.random.default_rng(seed).choice([*values, None], (count, 6))
        return pl.DataFrame(cells.tolist(), list("uvwxyz"), orient="row"), [
            set(enumerate(r)) for r in cells
        ]

    def length(row, own=None):
        samples = ([rows[i] for i in sample if i != own][:size] for sample in model.samples_)
        return np.mean([naive.shortest_difference(row, sample) for sample in samples])

    (X, rows), (new, asked) = drawn(0, 80, "ab"), drawn(1, 30, "aaaaaaabbbbbbbc")
    model = classify.OCLEP(samples=3, sample_size=size, quantile=0.2).fit(X)
    assert model.offset_ == sorted(length(row, own) for own, row in enumerate(rows))[15]
    assert model.score_samples(new).tolist() == [length(row) for row in asked]
    assert model.score_samples(X[:9]).tolist() == [length(row) for row in rows[:9]]


def test_odd_rows_are_explained():
    X = mixed_table(0, 400)[0].select("z", "colour", site=pl.lit("north"))
    new = pl.DataFrame({"z": [0.1, 50, 0.1, 0.1], "colour": ["red", "red", "mauve", "red"]})
    explained = (
        classify.OCLEP().fit(X).explain(new.with_columns(site=pl.Series(["north"] * 3 + ["east"])))
    )
    assert explained["prediction"].to_list() == [1, -1, -1, -1]
    assert "default class" in explained["reason"][0]
    assert explained["reason"][1].startswith("{z >= ")
    assert explained["reason"][2:].to_list() == ["{colour = mauve}", "{site = east}"]


def test_the_filters():
    X, y = mixed_table(0, 80, 3)
    every = classify.CAEP(miner="bagging", mining={"trees": 5}).fit(X, y)
    rows, left, expected = items_of(X, every.patterns_), set(range(len(y))), []
    for items, c in pairs_of(every.patterns_.sort("strength")):
        if claimed := {i for i in left if y[i] == c and items <= rows[i]}:
            left, expected = left - claimed, [*expected, (items, c)]
    assert pairs_of(every.set_params(filter="covering").fit(X, y).patterns_) == expected
    general = pm.mine_contrasts(
        X, target=y, algorithm="bagging", trees=5, filtered=True, max_size=3
    )
    assert pairs_of(every.set_params(filter="general").fit(X, y).patterns_) == pairs_of(general)
    assert every.set_params(filter="count >= 9").fit(X, y).patterns_.counts["count"].min() >= 9
