import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from patmine.classify import CodeTableClassifier, CodeTableDetector
from tests.oracles import summaries as oracle
from tests.summaries.support import as_sets, sets_of


def animals(rows=300, seed=0):
    """In one class a and b agree, and in the other they differ. No column alone tells which."""
    random = np.random.default_rng(seed)
    a, c, y = random.integers(0, 3, rows), random.integers(0, 2, rows), np.arange(rows) % 2
    frame = pl.DataFrame({"a": a, "b": (a + y) % 3, "c": c}).cast(pl.String)
    return pl.DataFrame(("v" + column).rename(column.name) for column in frame), y


def rows_of(frame):
    return as_sets([f"{name} = {cell}" for name, cell in row.items()] for row in frame.to_dicts())


@pytest.mark.parametrize("estimator", [CodeTableClassifier(), CodeTableDetector()], ids=str)
def test_the_checks_of_scikit_learn(estimator):
    check_estimator(estimator, on_skip=None)


def test_the_classifier_takes_the_shortest_code():
    (frame, y), (new, _) = animals(), animals(30, seed=1)
    new = new.with_columns(c=pl.Series(["v0", "never seen"] * 15))
    model, rows = CodeTableClassifier().fit(frame, y), rows_of(frame)
    items, expected = frozenset().union(*rows), []
    for own in rows[::2], rows[1::2]:
        table = oracle.slim(own)
        expected.append([oracle.code_length(row, own, table, items) for row in rows_of(new)])
    assert pytest.approx(np.array(expected)) == model.code_lengths(new).T
    assert model.predict(new).tolist() == np.argmin(expected, axis=0).tolist()
    assert set(sets_of(model.patterns_)) == oracle.slim(rows[::2]) | oracle.slim(rows[1::2])
    assert new["a"][0] in model.explain(new)["patterns"][0][0]


@pytest.mark.parametrize("method", ["slim", "krimp"])
def test_the_classifier_learns_an_interaction(method):
    assert cross_val_score(CodeTableClassifier(method), *animals(), cv=3).mean() == 1


def test_a_broken_pattern_and_a_new_value_are_odd():
    frame, y = animals(600)
    usual = frame.filter(y == 0)
    detector = CodeTableDetector().fit(usual)
    odd = pl.concat([frame.filter(y == 1).head(5), usual.head(5).with_columns(c=pl.lit("new"))])
    assert detector.score_samples(odd).max() < detector.score_samples(usual).min()
    assert detector.score_samples(usual) == pytest.approx(-detector.patterns_.code_lengths())
    explained = detector.explain(odd)
    assert explained["prediction"].to_list() == detector.predict(odd).tolist() == [-1] * 10
    assert explained["unseen"].to_list() == [0] * 5 + [1] * 5
