"""The estimators as scikit-learn's users meet them."""

import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as resampling_pipeline
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import patmine as pm
from patmine import classify
from patmine.classify import (
    BCEP,
    CAECP,
    CAEP,
    CBA,
    OCLEP,
    DeEPs,
    FuzzyPatternClassifier,
    JEPClassifier,
    PatternClassifier,
    PatternFeatures,
    PBC4cip,
)
from tests.support import mixed_table

CLASSIFIERS = [
    PatternClassifier(mining={"trees": 10}),
    PBC4cip(trees=10),
    FuzzyPatternClassifier(mining={"best_splits": [2, 2]}),
    *(kind() for kind in (CAEP, CAECP, JEPClassifier, DeEPs, BCEP, CBA)),
]
each_classifier = pytest.mark.parametrize("model", CLASSIFIERS, ids=lambda m: type(m).__name__)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model", [*CLASSIFIERS, OCLEP(), PatternFeatures()], ids=lambda m: type(m).__name__
)
def test_the_checks_of_scikit_learn(model):
    results = check_estimator(model, on_skip=None, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@each_classifier
def test_a_prediction_depends_on_no_other_test_row_and_has_true_reasons(model):
    (X, y), (new, _) = mixed_table(0, 200, 3), mixed_table(1, 40, 3)
    model = clone(model).fit(X.to_pandas(), y)
    stored = pickle.dumps(model)
    wild = new.with_columns(pl.col("x") * 100, colour=pl.lit("mauve"))
    beside = model.predict_proba(pl.concat([new, wild]))[: len(new)]
    assert beside == pytest.approx(model.predict_proba(new))
    assert model.predict_proba(new[7]) == pytest.approx(beside[7:8])
    assert pickle.loads(stored).predict_proba(new) == pytest.approx(beside)

    explained = model.explain(new)
    assert explained["prediction"].to_list() == model.predict(new).tolist()
    assert not explained["is_default"].all()
    for row, texts in enumerate(explained["patterns"]):
        for text in texts:
            assert len(new[row].filter(c.expression for c in pm.parse_pattern(text))) == 1


@each_classifier
def test_the_counts_of_the_patterns_are_those_of_the_training_rows(model):
    X, y = mixed_table(2, 150, 3)
    found = clone(model).fit(X, y).patterns_
    assert len(found)
    assert found.data is found.counter is None
    for row in found.to_text().gather_every(len(found) // 30 + 1).iter_rows(named=True):
        tests = [condition.expression for condition in pm.parse_pattern(row["pattern"])]
        classes = y[X.select(pl.all_horizontal(tests)).to_series().to_numpy()]
        assert (len(classes), sum(classes == row["class"])) == (row["count"], row["count_target"])


@each_classifier
def test_a_column_that_is_the_class_is_used_and_a_gap_falls_back(model):
    model = clone(model).fit({"plan": ["a"] * 30 + ["b"] * 20}, ["left"] * 30 + ["stayed"] * 20)
    explained = model.explain({"plan": ["a", None]})
    assert explained.select("prediction", "is_default").row(0) == ("left", False)
    assert explained["reason"][0] == "{plan = a}"
    assert "default class" in explained["reason"][1]
    # A list of rules leaves the default to the rows that it does not cover.
    assert explained["prediction"][1] == ("stayed" if isinstance(model, CBA) else "left")


@pytest.mark.parametrize("values", [["1", "2", "2b"], ["True", "False", "maybe"]])
def test_a_column_of_text_stays_text_in_rows_that_look_otherwise(values):
    for y in [0, 0, 1], [0, 1, 1]:
        model = PBC4cip(trees=3).fit({"grade": values * 10}, y * 10)
        assert model.predict({"grade": values[:2]}).tolist() == y[:2]


def test_pipelines_and_searches():
    X, y = mixed_table(3, 200, 2)
    search = GridSearchCV(make_pipeline(PBC4cip(trees=10)), {"pbc4cip__max_size": [1, 4]}, cv=2)
    assert search.fit(X, y).best_params_ == {"pbc4cip__max_size": 4}
    features = make_pipeline(PatternFeatures(), LogisticRegression())
    assert cross_val_score(features, X.to_pandas(), y, cv=2).mean() > 0.7
    resampled = resampling_pipeline(RandomOverSampler(random_state=0), CAEP())
    counts = resampled.fit(X.to_pandas(), y)[-1].patterns_.counts
    assert set(counts["rows_target"]) == {max(np.unique(y, return_counts=True)[1])}
    assert resampled.score(X.to_pandas(), y) > 0.7


def test_weights_multiply_the_scores_and_costs_choose_the_cheapest_class():
    X, y = mixed_table(4, 200, 3)
    plain = CAEP().fit(X, y).predict_proba(X)
    weighted = plain * [1, 5, 1]
    shares = CAEP(class_weight={"c1": 5}).fit(X, y).predict_proba(X)
    assert shares == pytest.approx(weighted / weighted.sum(axis=1, keepdims=True))
    costs = np.array([[0, 1, 9], [4, 0, 1], [7, 2, 0]])
    cheapest = [min(range(3), key=lambda c: row @ costs[:, c]) for row in plain]
    assert CAEP(costs=costs).fit(X, y).predict(X).tolist() == [f"c{c}" for c in cheapest]
    assert cheapest != plain.argmax(axis=1).tolist()


@pytest.mark.parametrize(
    ("weights", "expected"),
    [({"1": 9}, 0.75), ({1: 9}, 0.75), ({"0": 1, "1": 9, "2": 5}, 0.75), ("balanced", 0.5)],
)
def test_weights_of_classes_that_are_spelt_in_digits(weights, expected):
    model = CAEP(class_weight=weights).fit({"x": [1] * 4}, list("0001"))
    assert model.predict_proba({"x": [1]})[0, 1] == pytest.approx(expected)


@each_classifier
def test_a_class_that_only_the_costs_chose_is_given_no_false_reason(model):
    model = clone(model).set_params(costs=[[0, 0], [1, 0]])
    explained = model.fit({"plan": list("ab") * 20}, [0, 1] * 20).explain({"plan": ["a"]})
    assert explained.select("prediction", "patterns").row(0) == (1, [])
    assert "costs favour it" in explained["reason"][0]


@pytest.mark.parametrize("values", [[False, True], [3, 4]])
@pytest.mark.parametrize("convert", [lambda y: y.astype(object), pd.Series.convert_dtypes])
def test_classes_keep_their_type(values, convert):
    model = CAEP().fit({"plan": list("ab") * 9}, convert(pd.Series(values * 9)))
    assert repr(model.predict({"plan": ["a", "b"]}).tolist()) == repr(values)
    with pytest.raises(pm.InputError, match="missing values"):
        model.fit({"plan": list("abb")}, convert(pd.Series([*values, None])))


def test_rows_may_be_dictionaries_in_any_order_and_with_gaps():
    rows, y = [{"plan": "a"}, {"age": 30, "plan": "b"}] * 9, [0, 1] * 9
    model = CAEP().fit(rows, y)
    assert model.predict([{"age": 30, "plan": "b"}, {"plan": "a"}]).tolist() == [1, 0]
    assert model.predict([{"plan": "a"}]).tolist() == [0]
    assert (
        "{plan = b}"
        in PatternFeatures(mining={"only": "plan"}).fit(rows, y).get_feature_names_out()
    )
    with pytest.raises(ValueError, match="pln"):
        model.predict([{"pln": "a"}])
    with pytest.raises(pm.InputError, match="not a name"):
        model.fit(rows, "plan")


def test_the_short_list_is_the_whole_model_and_is_calibrated():
    def drawn(seed, rows):
        cells = np.random.default_rng(seed).random((rows, 7))
        chances = (
            0.1 + 0.6 * ((cells[:, 0] > 0.5) & (cells[:, 1] < 0.5)) + 0.25 * (cells[:, 2] > 0.7)
        )
        return pl.DataFrame(cells[:, :6], list("abcdef")), cells[:, 6] < chances, chances

    (X, y, _), (new, _, chances) = drawn(0, 1500), drawn(1, 2000)
    model = PatternClassifier(max_patterns=8).fit(X, y)
    card = model.scorecard()
    assert 2 <= len(card) <= 8
    signs = np.where(card["class"], 1, -1)
    odds = model.patterns_.transform(new) @ (signs * card["weight"].to_numpy())
    predicted = model.predict_proba(new)[:, 1]
    assert predicted == pytest.approx(
        1 / (1 + np.exp(-odds - np.diff(model.intercepts_))), abs=1e-5
    )
    assert np.abs(predicted - chances).mean() < 0.06
    by_chance = PatternClassifier().fit(X[:300], np.arange(300) % 2).predict_proba(new)
    assert np.abs(by_chance - 0.5).mean() < 0.08


def test_the_forest_still_votes_where_no_pattern_grows_much():
    cells = np.random.default_rng(0).random((4000, 2))
    y = cells[:, 1] < np.where(cells[:, 0] > 0.5, 0.6, 0.3)
    model = PBC4cip(trees=10, min_support=0.05).fit(cells[:, :1], y)
    assert roc_auc_score(y, model.predict_proba(cells[:, :1])[:, 1]) > 0.62


def test_features_of_baskets_and_rules():
    baskets, y = [["jam", "tea"], ["egg"], []] * 10, [1, 0, 0] * 10
    features = PatternFeatures("contrasts", {"positive": 1, "top": 1}).fit(baskets, y)
    assert features.get_feature_names_out().tolist() == ["{jam}"]
    assert features.transform([[], ["new"], ["jam"]]).toarray().tolist() == [[0], [0], [1]]
    rules = PatternFeatures(pm.mine_rules, {"min_count": 5}).fit(baskets, y)
    assert rules.get_feature_names_out().tolist() == ["{jam} -> {tea}", "{tea} -> {jam}"]
    assert PatternFeatures().fit_transform(pl.Series(baskets)).shape == (30, 4)


@pytest.mark.parametrize("miner", ["sequences", pm.mine_sequences])
def test_sequences_are_classified_by_their_order(miner):
    random = np.random.default_rng(0)
    sequences = [random.permutation(list("abcde")).tolist() for _ in range(90)]
    y = [events.index("a") < events.index("b") for events in sequences]
    model = make_pipeline(PatternFeatures(miner), LogisticRegression(C=100))
    assert cross_val_score(model, sequences, y, cv=3).mean() == 1
    assert model.fit(sequences, y)[0].transform([[], ["z"], ["a", "b"]]).sum(axis=1).tolist() == [
        0,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (CAEP(costs=[1, 2]), "abab", "a row for each true class"),
        (CAEP(filter="genral"), "abab", "'general' or 'covering'"),
        (CAEP(miner=lambda _: 3), "abab", "must return contrasts"),
        (FuzzyPatternClassifier(miner="rfm"), "abab", "belongs to"),
        (CAEP(filter=len), "abab", "`filter=` must return contrasts"),
        (BCEP(miner="hrfm"), "abab", "patterns of bins"),
        (CAEP(class_weight={"a": -1}), "abab", "from 0 up"),
        (CAEP(class_weight={"a": 0, "b": 0}), "abab", "0 for every class"),
        (CAEP(class_weight="balance"), "abab", 'is "balanced"'),
        (CAEP(class_weight={"c": 2}), "abab", "No row has the class 'c'"),
        (CAEP(), "aaaa", "only one class"),
        (CAEP(), ["a", None, "b", "a"], "missing values"),
        (PatternFeatures("itemset"), "abab", "Did you mean 'itemsets'"),
    ],
)
def test_errors(model, y, message):
    with pytest.raises(pm.PatmineError, match=message):
        model.fit({"x": [1, 2, 3, 4]}, list(y))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(pm.PatmineError, match="pip install scikit-learn"):
        _ = classify.CAEP
