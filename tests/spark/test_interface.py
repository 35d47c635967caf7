"""Reading frames, refusing keywords, and applying patterns, with the stand-in for Spark."""

from datetime import UTC, date, datetime
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import patmine as pm
from patmine import spark as ps
from patmine.sequences import saturation
from patmine.spark import units
from tests.spark.support import Frame, assert_same
from tests.support import letters, random_baskets

ROWS = letters("3*abc | 2*ab | bd | cd | a | abd")
CLASSES = ["x"] * 5 + ["y"] * 4


def frame_of(rows=ROWS, **more):
    return Frame.of({"items": rows, **more})


def test_names_are_cleaned_as_on_one_machine():
    curly = "Bob\u2019s"
    rows = [
        [" tea", curly, None],
        None,
        [],
        ["tea ", "tea", "Bob's", "Bobby"],
        [curly, "", "Bobby"],
    ]
    for mine, local in (ps.mine_itemsets, pm.mine_itemsets), (ps.mine_sequences, pm.mine_sequences):
        assert_same(mine(frame_of(rows), min_count=1), local([r or [] for r in rows], min_count=1))


@pytest.mark.parametrize("name", ["mine_itemsets", "mine_rules", "mine_sequences"])
@pytest.mark.parametrize("rows", [ROWS, pl.Series([[], []], dtype=pl.List(pl.String))])
@pytest.mark.parametrize("query", [{"min_count": 100}, {"min_count": 100, "top": 3}])
def test_an_empty_answer_has_its_columns(name, rows, query):
    found = getattr(ps, name)(frame_of(rows), **query)
    assert_same(found, getattr(pm, name)(ROWS, **query))


def test_the_default_answers():
    baskets, log = pm.datasets.groceries(600), pm.read_sequences(pm.datasets.clicks(200))
    frame = Frame.of(baskets.to_polars())
    assert_same(ps.mine_itemsets(frame), pm.mine_itemsets(baskets), ordered=True)
    assert_same(ps.mine_rules(frame), pm.mine_rules(baskets), ordered=True)
    found = ps.mine_sequences(Frame.of(log.to_polars()), item="events")
    assert_same(found, pm.mine_sequences(log), ordered=True)


@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal"])
def test_no_unit_takes_more_rows_than_its_memory_holds(kind, monkeypatch):
    rows = [[*row, 40] for row in random_baskets(4000, 40, 0.1)]
    plans, plan = [], units.plan
    monkeypatch.setattr(units, "plan", lambda *given: plans.append(plan(*given)) or plans[-1])
    query = {"min_count": 30, "kind": kind}
    found = ps.mine_itemsets(frame_of(rows), units=1, max_memory="500KB", **query)
    assert found.toArrow().num_rows == len(pm.mine_itemsets(rows, **query))
    ((_, branches),) = plans
    # The item of every row is the token 0, and is only counted.
    assert len(branches) > 10
    assert [0] not in [path for own in branches for path in own.to_series().to_list()]


def test_heavy_branches_are_split_until_the_units_are_alike():
    rows = random_baskets(300, 14, 0.8)
    sizes = [
        sum(map(len, part))
        for part in ps.mine_itemsets(frame_of(rows), min_count=20, units=8).partitions()
    ]
    assert len(sizes) == 8
    assert max(sizes) < 1.6 * np.mean(sizes)


@pytest.mark.parametrize(
    ("name", "query", "words"),
    [
        ("mine_itemsets", {"time_limit": 5}, "`time_limit=` does not run on Spark"),
        ("mine_itemsets", {"progress": True}, "Leave out `progress=`"),
        ("mine_itemsets", {"kind": "rare"}, "The kind 'rare' does not run on Spark"),
        ("mine_itemsets", {"min_utility": 3}, "`min_utility=` does not"),
        ("mine_itemsets", {"where": "bond > 0.5"}, "needs 'any_count'"),
        ("mine_itemsets", {"top": 3, "algorithm": "eclat"}, "named `algorithm=`"),
        ("mine_itemsets", {"item": "itms"}, "Did you mean 'items'"),
        ("mine_itemsets", {"item": "class"}, "name its owner in `basket=`"),
        ("mine_itemsets", {"must_contain": "z"}, "in no basket"),
        ("mine_itemsets", {"units": 0}, "`units=` must be"),
        ("mine_rules", {"taxonomy": {"a": "z"}}, "`taxonomy=` does not"),
        ("mine_rules", {"by": "lift"}, "Give `min_support=`"),
        ("mine_rules", {"min_count": 2, "kind": "productive"}, "Keep the best with `top=`"),
        ("mine_sequences", {"target": "class"}, "`target=` does not"),
        ("mine_sequences", {"sequence": "class"}, "Name their times"),
        ("mine_sequences", {"time": "class"}, "Cast it"),
        ("mine_contrasts", {}, "Name the column of classes"),
        ("mine_contrasts", {"target": "class"}, "Name any baskets in `item=`"),
        ("mine_contrasts", {"correction": "tarone"}, "`correction=` does not"),
        ("mine_contrasts", {"algorithm": "hrfm"}, "Choose from 'evaep'"),
    ],
)
def test_what_cannot_be_honoured_is_refused(name, query, words):
    with pytest.raises(pm.PatmineError, match=words):
        getattr(ps, name)(frame_of(**{"class": CLASSES}), **query)


def test_bad_frames_are_refused():
    with pytest.raises(pm.InputError, match="Spark DataFrame, not a list"):
        ps.mine_itemsets(ROWS)
    with pytest.raises(pm.InputError, match="no rows"):
        ps.mine_itemsets(frame_of(pl.Series([], dtype=pl.List(pl.Int64))))
    with pytest.raises(TypeError, match="Did you mean 'min_support'"):
        ps.mine_itemsets(frame_of(), min_suport=0.1)
    table = Frame.of({"x": [f"{i}.5" for i in range(18)], "y": range(18), "class": CLASSES * 2})
    with pytest.raises(pm.InputError, match="'x' holds numbers or dates as text"):
        ps.mine_contrasts(table, target="class")
    with pytest.raises(pm.OptionError, match="A numeric target"):
        ps.mine_contrasts(table, target="y")


def test_dates_and_partitions_with_no_class():
    classes, query = [None] * 9 + ["x"] * 9 + ["y"] * 9, {"alpha": None, "diverse": False}
    table = pl.DataFrame(
        {
            "day": [date(2024, 1, 1 + i) for i in range(27)],
            "at": [datetime(2024, 1, 1, i % 24, tzinfo=UTC) for i in range(27)],
            "paid": [Decimal(i) / 4 for i in range(27)],
            "none": pl.Series([None] * 27, dtype=pl.Int64),
            "class": classes,
        }
    )
    found = ps.mine_contrasts(Frame.of(table), target="class", **query)
    assert_same(found, pm.mine_contrasts(table, target="class", **query))
    found = ps.mine_contrasts(frame_of(ROWS * 3, c=classes), item="items", target="c", **query)
    assert_same(found, pm.mine_contrasts(pm.read_baskets(ROWS * 3), target=classes, **query))


@pytest.mark.parametrize("name", ["mine_itemsets", "mine_rules", "mine_sequences"])
def test_results_come_back_and_score_other_rows(name, tmp_path):
    local, other = getattr(pm, name)(ROWS, min_count=2), letters("ab | ba | bcz | z | 2*abcd")
    found = getattr(ps, name)(frame_of(), min_count=2)
    ps.to_local(found).save(tmp_path / "found.parquet")
    assert list(pm.load(tmp_path / "found.parquet")) == list(local)
    evaluated = ps.evaluate(found, frame_of(other))
    assert evaluated.to_text().equals(local.evaluate(other).to_text())
    matches = ps.transform(local, frame_of(other)).toArrow()["patterns"].to_pylist()
    assert matches == local.transform(other).tolil().rows.tolist()


@pytest.mark.parametrize(("last", "delay", "n_found"), [(20240202, "2d", 3), (20240299, 2, 2)])
def test_whole_numbers_are_dates_only_if_all_are(last, delay, n_found):
    days = [[20240131, 20240201], [20240130, 20240201], [20240201, last]]
    frame = frame_of([["a", "b"]] * 3, day=days)
    found = ps.mine_sequences(frame, time="day", min_count=3, max_delay=delay)
    assert found.toArrow().num_rows == n_found


def test_long_sequences_of_few_items_get_the_default_of_no_gaps(monkeypatch):
    monkeypatch.setattr(saturation, "_MOST_WORK", 10**4)
    rows = np.random.default_rng(0).choice(list("ACGT"), (20, 60)).tolist()
    local = pm.mine_sequences(rows)
    assert local.query["max_gap"] == 0
    assert_same(ps.mine_sequences(frame_of(rows)), local, ordered=True)


def test_evolved_patterns_come_back_with_their_degrees():
    table = pm.datasets.customers(300).frame
    query = {"target": "left", "algorithm": "evaep", "generations": 3}
    found = ps.to_local(ps.mine_contrasts(Frame.of(table), **query))
    assert_same(Frame.of(found.to_polars()), pm.mine_contrasts(table, **query))


def test_contrasts_are_tested_on_other_rows():
    table, other = (pm.datasets.customers(900, seed=seed).frame for seed in (0, 1))
    local = pm.mine_contrasts(table, target="left")
    for found in local, ps.mine_contrasts(Frame.of(table), target="left"):
        evaluated = ps.evaluate(found, Frame.of(other.sort("left")))
        assert_same(Frame.of(evaluated.to_polars()), local.evaluate(other), ordered=True)


def test_recommendations_keep_the_columns_of_their_baskets():
    rules = pm.mine_rules(ROWS, min_count=2)
    found = ps.recommend(rules, frame_of(basket=range(9)), k=2)
    wanted = rules.recommend(ROWS, k=2)
    assert_same(found, wanted.select(pl.Series("items", ROWS).gather(wanted["basket"]), pl.all()))
    with pytest.raises(pm.OptionError, match="has 'rank' already"):
        ps.recommend(rules, frame_of(rank=range(9)))
    with pytest.raises(pm.OptionError, match="has 'Label' already"):
        ps.predict(SimpleNamespace(classes_=np.arange(2)), frame_of(Label=CLASSES), output="Label")
