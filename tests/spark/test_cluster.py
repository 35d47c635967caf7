"""The local answers on two executor processes."""

import gc
import time
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import psutil
import pytest

import patmine as pm
from patmine import spark as ps
from patmine.classify import CAEP
from patmine.spark import blocks
from patmine.spark.results import for_spark
from tests.spark.support import assert_same

pytestmark = pytest.mark.slow


def frame_of(spark, frame):
    return spark.createDataFrame(for_spark(frame)).coalesce(2)


@pytest.fixture(scope="module")
def baskets():
    return pm.datasets.groceries()


@pytest.fixture(scope="module")
def table():
    return pl.DataFrame(for_spark(pm.datasets.customers().frame))


@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal"])
def test_itemsets(spark, baskets, kind, monkeypatch):
    if kind == "maximal":  # as if there were too many partitions for the driver to add up
        monkeypatch.setattr(blocks, "_MOST_MERGED", 1)
    query = {"min_count": 5, "kind": kind}
    found = ps.mine_itemsets(frame_of(spark, baskets.to_polars()), units=3, **query)
    assert_same(found, pm.mine_itemsets(baskets, **query))


def test_items_of_32_bits_come_back_so(spark):
    frame = spark.createDataFrame([([1, -(2**31)],), ([1],)], "items array<int>")
    found = ps.mine_itemsets(frame, min_count=1, min_size=2, units=1)
    assert found.dtypes[0] == ("pattern", "array<int>")
    assert found.first().pattern == [-(2**31), 1]


def test_rules_from_lines_recommend(spark, baskets):
    lists = baskets.to_polars().select(order=pl.int_range(pl.len()), items="items")
    lines = frame_of(spark, lists.explode("items", empty_as_null=False))
    query = {"min_count": 20, "min_confidence": 0.3, "max_consequent": 2}
    found = ps.mine_rules(lines, basket="order", item="ITEMS", units=2, **query).persist()
    local = pm.mine_rules(baskets, **query)
    assert_same(found, local)
    some = lists.head(200)
    suggested = ps.recommend(found, frame_of(spark, some), k=2).drop("items")
    assert_same(suggested, local.recommend(some["items"], k=2).rename({"basket": "order"}))
    found.unpersist()


@pytest.mark.parametrize("query", [{}, {"kind": "closed", "max_delay": "3m"}])
def test_sequences_from_a_log(spark, query):
    random, start = np.random.default_rng(0), datetime(2024, 1, 1)
    log = pl.DataFrame(
        {
            "user": random.integers(300, size=3000),
            "at": [start + timedelta(minutes=int(m)) for m in random.integers(30, size=3000)],
            "event": random.choice(list("abcde"), 3000),
        }
    )
    place, user = pl.int_range(pl.len()), pl.col("user").cast(pl.String)
    log = log.with_columns(
        user=pl.when(place % 50 > 0).then(user).otherwise(pl.lit(""))
        + pl.when(place % 3 > 0).then(pl.lit("")).otherwise(pl.lit(" \xa0")),
        at=pl.when(place % 7 > 0).then("at"),
    )
    columns, query = {"sequence": "user", "time": "at"}, query | {"min_count": 8}
    found = ps.mine_sequences(frame_of(spark, log), item="event", units=3, **columns, **query)
    assert_same(found, pm.mine_sequences(pm.read_sequences(log, **columns), **query))


@pytest.mark.parametrize(
    "query",
    [
        {"top": 3},
        {"kind": "emerging", "min_support": 0.05, "max_size": 3, "units": 2},
        {"algorithm": "e2pamea", "generations": 3, "partitions": 2},
    ],
)
def test_contrasts(spark, table, query):
    query = query | {"target": "left", "positive": "yes"}
    local = pm.mine_contrasts(table, **{n: v for n, v in query.items() if n != "units"})
    assert len(local)
    assert_same(ps.mine_contrasts(frame_of(spark, table), **query), local)


def test_two_frames_are_two_periods(spark, table):
    sides, query = table.partition_by("left", include_key=False), {"top": 2, "max_size": 1}
    found = ps.mine_contrasts(*(frame_of(spark, side) for side in sides), diverse=False, **query)
    assert_same(found, pm.mine_contrasts(*sides, diverse=False, **query))


def test_a_classifier_scores_rows(spark, table):
    rows = table.drop("left").head(500)
    model = CAEP().fit(rows, table["left"].head(500))
    scored = ps.predict(model, frame_of(spark, rows))
    assert_same(scored, rows.with_columns(prediction=pl.Series(model.predict(rows).tolist())))


def test_blocks_are_let_go_with_the_result_and_made_again_if_needed(spark):
    def stored():
        return set(spark.sparkContext._jsc.getPersistentRDDs())

    before, frame = stored(), frame_of(spark, pl.DataFrame({"items": [[1, 2], [1]]}))
    found = ps.mine_itemsets(frame, min_count=1, units=1)
    own, common = stored() - before, found.filter("count > 1")
    assert own
    del found
    gc.collect()
    deadline = time.monotonic() + 20
    while own & stored():
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert common.first().pattern == [1]


def test_an_error_on_an_executor_comes_back_as_itself(spark):
    frame = frame_of(spark, pl.DataFrame({"items": [["a", "b"]], "at": [[1]]})).distinct()
    with pytest.raises(pm.InputError, match=r"^Each event needs one time"):
        ps.mine_sequences(frame, time="at", min_count=1)


def test_the_answer_survives_a_killed_executor(spark, baskets, tmp_path):
    def executors():
        own = psutil.Process().children(recursive=True)
        return {p.pid for p in own if p.status() != "zombie" and "--executor-id" in p.cmdline()}

    before, note = executors(), tmp_path / "killed"
    assert len(before) == 2

    def kill_once(batches):
        """In the midst of a unit, end this task's executor, and with it half of the shuffle."""
        from pyspark import TaskContext

        for batch in batches:
            yield batch
            if TaskContext.get().partitionId() == 2 and not note.exists():
                (own,) = (p for p in psutil.Process().parents() if p.pid in before)
                note.write_text(str(own.pid))
                own.kill()

    query = {"min_count": 4, "kind": "closed"}
    found = ps.mine_itemsets(frame_of(spark, baskets.to_polars()), units=4, **query)
    assert_same(found.mapInArrow(kill_once, found.schema), pm.mine_itemsets(baskets, **query))
    assert int(note.read_text()) in before - executors()
