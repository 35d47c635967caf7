"""The miners that make their own conditions: decision trees and evolution."""

import sqlite3
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import patmine as pm
from patmine.contrast.query import LEARNERS
from patmine.contrast.trees import inducer, methods
from tests.oracles import classifiers as naive
from tests.support import mixed_table

EVOLVING = [name for name, keywords in LEARNERS.items() if "population" in keywords]
_SMALL = {"trees": 6, "best_splits": [2, 2], "generations": 15, "label_sets": True}


def mined(table, y, algorithm, **keywords):
    small = {name: value for name, value in _SMALL.items() if name in LEARNERS[algorithm]}
    return pm.mine_contrasts(table, target=y, algorithm=algorithm, **small | keywords)


@pytest.fixture
def trees(monkeypatch):
    """Collect each tree that is grown, with its recipe."""
    grown = []

    def grow(cells, recipe):
        grown.append((inducer.grow(cells, recipe), recipe))
        return grown[-1][0]

    monkeypatch.setattr(methods, "grow", grow)
    monkeypatch.setattr(inducer, "_FIRST_ROOM", 1)
    return grown


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_a_pattern_as_printed_selects_the_rows_counted(algorithm, tmp_path):
    (table, y), (new, new_y) = mixed_table(0, 200, 3), mixed_table(1, 50, 3)
    found = mined(table, y, algorithm, min_growth=3, min_count=4)
    assert "Not exhaustive" in found.header()
    assert not found.complete
    assert len(found) == len(found.to_text().unique(["pattern", "class"])) > 1
    assert found.column("fuzzy_growth_rate" if algorithm == "fepm" else "growth_rate").min() >= 3
    assert found.counts["count_target"].min() >= 4
    again = mined(table, y, algorithm, min_growth=3, min_count=4, threads=1)
    assert again.to_polars().equals(found.to_polars())

    found.save(tmp_path / "found.parquet")
    loaded = pm.load(tmp_path / "found.parquet")
    assert loaded.to_polars().equals(found.to_polars())
    tested, matrix = loaded.evaluate(new, target=new_y), loaded.transform(new).toarray()
    database = sqlite3.connect(":memory:")
    database.execute('CREATE TABLE t (x, z, "whole number", colour, flag, day)')
    texts = table.with_columns(
        pl.col("z").cast(pl.String).cast(pl.Float64), pl.col("day").cast(pl.String)
    )
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", texts.rows())
    for i, row in [*enumerate(found.to_text().iter_rows(named=True))][:: len(found) // 25 + 1]:
        test = pl.all_horizontal(c.expression for c in pm.parse_pattern(row["pattern"]))
        rows, new_rows = (frame.select(test).to_series() for frame in (table, new))
        assert rows.arg_true().to_list() == found.rows(i)
        assert (rows.sum(), sum(y[rows] == row["class"])) == (row["count"], row["count_target"])
        assert new_rows.to_list() == matrix[:, i].tolist()
        assert tested.counts["count_target"][i] == sum(new_y[new_rows] == row["class"])
        assert database.execute(f"SELECT COUNT(*) FROM t WHERE {found.sql(i)}").fetchone() == (
            row["count"],
        )
    database.close()


@pytest.mark.parametrize(
    ("algorithm", "criterion"), [("dbf", naive.entropy_gain), ("hrfm", naive.hellinger)]
)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_every_split_is_the_best_and_every_emerging_path_is_a_pattern(
    algorithm, criterion, n_classes, trees, monkeypatch
):
    monkeypatch.setattr(
        methods, "hellinger_forest", replace(methods.banning_roots, by_hellinger=True)
    )
    table, y = mixed_table(n_classes, 70, n_classes)
    found = mined(table, y, algorithm, trees=1)
    tree, expected = trees[-1][0], set()
    rows = [set(np.flatnonzero(tree.ends == node)) for node in range(len(tree.nodes))]
    for node in range(len(rows) - 1, 0, -1):
        rows[tree.nodes["parent"][node]] |= rows[node]
    for node, own in enumerate(map(sorted, rows)):
        labels, children = y[own].tolist(), np.flatnonzero(tree.nodes["parent"][1:] == node) + 1
        assert tree.totals[node].tolist() == [labels.count(c) for c in sorted(set(y))]
        gain = criterion(labels, [y[[*rows[c]]].tolist() for c in children]) if len(children) else 0
        if len(set(labels)) > 1:
            columns = table[own].to_dict(as_series=False).values()
            assert gain == pytest.approx(naive.best_gain(columns, labels, criterion), abs=1e-8)
        for c in set(labels) if node else ():
            if labels.count(c) * sum(y != c) >= 2 * (len(own) - labels.count(c)) * sum(y == c):
                expected.add((tuple(own), c))
    assert {(tuple(found.rows(i)), row["class"]) for i, row in enumerate(found)} == expected
    for i in range(len(found)):
        tests = [(c.column, c.operator) for c in found.conditions(i) if c.operator != "!="]
        assert len(tests) == len(set(tests))


def test_how_the_trees_differ(trees):
    def tests_of(algorithm, **keywords):
        trees.clear()
        mined(table, y, algorithm, threads=1, **keywords)
        whole = (tree.nodes[1:] for tree, recipe in trees if recipe.most_depth > 1)
        return [[*zip(n["columns"][:, 0].tolist(), n["test"].tolist(), strict=True)] for n in whole]

    table, y = mixed_table(0, 150)
    by_column, by_test, by_root = map(tests_of, ["dbf", "dbp", "dbpl"])
    for i in range(5):
        assert by_column[i][0][0] not in {
            column for later in by_column[i + 1 :] for column, _ in later
        }
        assert not any(by_test[i][0] in later for later in by_test[i + 1 :])
    assert len({tests[0] for tests in by_root}) == 6
    assert any(by_root[0][0] in later for later in by_root[1:])
    ranked = tests_of("lcmine", best_splits=[3, 2])
    assert [tests[0] for tests in ranked[::2]] == [tests[0] for tests in by_column[:3]]
    assert len({tuple(tests) for tests in ranked}) == 6
    assert len({tuple(tests) for tests in tests_of("cepm")}) > 1
    weights = trees[1][1].weights  # the rows of the widest patterns lose the most
    assert weights[trees[0][0].totals.sum(axis=1)[trees[0][0].ends] <= 2].mean() > weights.mean()
    for algorithm, n_tried in ("bagging", 6), ("rfm", 3):
        tests_of(algorithm)
        assert {(r.n_tried, r.weights.sum(), r.weights.min()) for _, r in trees} == {
            (n_tried, 150, 0)
        }


def test_the_filter_drops_the_patterns_that_imply_another():
    def implies(own, other):
        if (own.column, own.plus) != (other.column, other.plus) or None in (own.value, other.value):
            return own == other
        if own.operator == other.operator and own.operator in ("<", ">="):
            return own == other or (own.value < other.value) == (own.operator == "<")
        is_excluded = (own.operator, other.operator) == ("=", "!=") and own.value != other.value
        return own == other or is_excluded

    table, y = mixed_table(0, 120, 3)
    every = mined(table, y, "rfm", trees=12)
    patterns = [(every.conditions(i), code) for i, code in enumerate(every.counts["class"])]
    kept = [
        i
        for i, (own, c) in enumerate(patterns)
        if not any(
            (k, j != i) == (c, True) and all(any(implies(a, b) for a in own) for b in other)
            for j, (other, k) in enumerate(patterns)
        )
    ]
    assert len(kept) < len(every)
    assert mined(table, y, "eprfm", trees=12).to_text().equals(every[kept].to_text())


def test_a_slanted_border_takes_one_condition():
    cells = np.random.default_rng(0).random((600, 2)) * [1, 100]
    y = np.digitize(cells[:, 0] - cells[:, 1] / 100, [-0.3, 0.3])
    best = mined(cells, y, "mhrfm", top=1, trees=20, positive=2, by="signed_difference")
    assert best.column("signed_difference")[0] > 0.95
    assert best.conditions(0)[0].plus


@pytest.mark.parametrize("algorithm", EVOLVING)
def test_planted_rules_are_recovered_however_the_rows_are_divided(algorithm):
    cells = np.random.default_rng(0).random((2000, 11))
    y = ((cells[:, 0] > 0.5) & (cells[:, 1] < 0.5)) | ((cells[:, 2:5] > 0.5).all(axis=1))
    query = {"target": y ^ (cells[:, 10] < 0.02), "positive": True, "algorithm": algorithm}
    found = pm.mine_contrasts(cells[:, :10], **query, generations=80, partitions=1)
    rules = [[item.split(" (")[0] for item in row["pattern"]] for row in found]
    assert ["x1 is high", "x2 is low"] in rules
    assert ["x3 is high", "x4 is high", "x5 is high"] in rules
    divided = pm.mine_contrasts(cells[:, :10], **query, generations=80, partitions=3)
    assert divided.to_polars().equals(found.to_polars())
    own = found.transform().toarray()[query["target"]]
    assert set(own.argmax(axis=1)) == set(range(len(found)))  # each rule holds a token


def test_a_class_whose_fittest_rule_is_not_emerging_gets_another():
    found = mined(pm.datasets.customers(), "left", "evaep", positive="yes", label_sets=False)
    assert len(found)
    assert found.column("growth_rate").min() >= 2


def test_a_fuzzy_root_has_the_best_label_and_hedge(trees):
    def entropy(sums):
        return -(sums * np.log(sums / sums.sum())).sum()

    def disorder(fit):
        return sum(entropy(np.bincount(y, side)) for side in (fit, 1 - fit))

    x = np.linspace(0, 1, 300)
    grades = [np.interp(x, [0, 0.5, 1], heights) for heights in np.eye(3)]
    for centre, width in (0, 0.1), (0.5, 0.05), (0.5, 0.4), (1, 0.45):
        y = (abs(x - centre) < width) ^ (np.arange(300) % 7 == 0)
        mined({"x": [*x, None]}, [*y, True], "fepm", best_splits=1)
        disorders = [disorder(grade**power) for grade in grades for power in (1, 2, 0.5)]
        assert disorders[trees[-1][0].nodes["test"][1]] == pytest.approx(min(disorders))


def test_sets_of_labels():
    x = np.linspace(0, 100, 401)
    found = mined({"x": x}, abs(x - 50) > 25, "moea-efep", labels=5, positive=True, top=1)
    assert found[0]["pattern"] == ["x is lowest (peak 0; under 25) or highest (over 75; peak 100)"]
    assert found.degrees({"x": [-9, 5, 50, 95, None]}).ravel() == pytest.approx([1, 0.8, 0, 0.8, 0])


@pytest.mark.parametrize("algorithm", ["hrfm", "mhrfm", "fepm", "evaep", "moea-efep"])
def test_odd_columns(algorithm):
    y = np.arange(40) % 2
    assert not len(mined({"same": [1] * 40, "none": [None] * 40}, y, algorithm))
    columns = {
        "tick": ["x", None] * 19 + [None, None],
        "far": np.where(y, np.inf, np.arange(40.0)),
        "near": 1 + y * np.finfo(float).eps + (np.arange(40) == 1),
    }
    for name, cells in columns.items():
        found = mined({name: cells}, y, algorithm)
        assert len(found) or (name != "tick" and "labels" in found.query)
        assert found.counts["count"].tolist() == [
            len(pl.DataFrame({name: cells}).filter(found.expression(i))) for i in range(len(found))
        ]


def test_the_rest_of_the_query_applies():
    table, y = mixed_table(0, 300)
    assert not mined(table, y, "hrfm", kind="jumping").counts["count_other"].any()
    few = mined(table, y, "hrfm", kind="subgroup", positive="c1", top=1, exclude="x")
    assert few.to_polars()["class"].to_list() == ["c1"]
    assert few.column("p_adjusted").max() <= 0.05
    assert "x" not in {item[0].column for item in few.vocabulary.conditions}
    given = mined(pm.read_table(table, cuts={"x": [0.4]}), y, "rfm", only="x")
    assert {item[0].value for item in given.vocabulary.conditions} == {0.4}
    stopped = mined(table, y, "rfm", trees=10**5, time_limit=0.05)
    assert stopped.origin.stopped_by == "time_limit"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"algorithm": "rfm", "labels": 3}, "belongs to the algorithms 'fepm', "),
        ({"algorithm": "evaep", "labels": 8}, "at most 7"),
        ({"algorithm": "lcmine", "best_splits": [99] * 9}, "over 100,000 trees"),
        ({"algorithm": "rfm", "kind": "chi"}, "does not find"),
        ({"algorithm": "rfm", "only": "x < 2"}, "name columns"),
        ({"algorithm": "rfm", "numeric": True}, "needs classes"),
        ({"algorithm": "rfm", "correction": "tarone"}, "takes neither"),
        ({"algorithm": "rfm", "data": [["a"], ["b"], ["a"]]}, "needs a table"),
        ({"algorithm": "e2pamea", "objectives": "wracc"}, "two or more"),
    ],
)
def test_errors(query, message):
    with pytest.raises(pm.OptionError, match=message):
        pm.mine_contrasts(**{"data": {"x": [1, 2, 3]}, "target": [0, 1, 1]} | query)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymoo", None)
    with pytest.raises(pm.PatmineError, match="pip install pymoo"):
        mined(*mixed_table(0, 20), "moea-efep")
