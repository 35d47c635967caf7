from datetime import datetime, timedelta
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine.streams import IncrementalItemsets, exact, listing, tree, window
from tests.oracles import streams as oracle
from tests.oracles.itemsets import itemsets
from tests.streams.support import BASKET
from tests.support import counts_of, letters, random_baskets, spelt

KINDS = ["frequent", "closed", "maximal", "minimal-rare", "rare", "rare-item", "sporadic"]
STEPS = st.lists(st.lists(BASKET, max_size=8) | st.sets(st.integers(0, 30), max_size=5), max_size=8)
THRESHOLDS = st.sampled_from(
    [{"min_count": n} for n in (1, 2, 4)] + [{"min_support": s} for s in (0.1, 0.3)]
)


@pytest.fixture
def cramped(monkeypatch):
    """Make small windows close their gaps, and small trees run out of room."""
    monkeypatch.setattr(window, "_FEW", 0)
    monkeypatch.setattr(listing, "_SORTED_FOR_ONE", 2)
    monkeypatch.setattr(tree, "_FIRST_ROOM", 2)
    monkeypatch.setattr(tree, "_FEW_ENTRIES", 10**6)
    monkeypatch.setattr(tree, "_ENTRIES_FOR_THREADS", 20)


def stepped(miner, steps, size=None):
    """Insert each list and delete each set of positions, and yield the rows that remain."""
    rows = []
    for step in steps:
        if isinstance(step, list):
            miner.update(step)
            rows = (rows + step)[-(size or 10**6) :]
        else:
            miner.delete(gone := [rows[i][::-1] for i in step if i < len(rows)])
            for basket in gone:
                rows.remove(basket[::-1])
        yield rows


@pytest.mark.usefixtures("cramped")
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=30)
@given(STEPS, THRESHOLDS, st.sampled_from([None, 5, 12]), st.sampled_from([None, None, 1, 2]))
def test_the_result_is_that_of_batch_mining(kind, steps, threshold, size, max_size):
    query = threshold | {"kind": kind, "max_size": max_size}
    miner = IncrementalItemsets(size=size, **query)
    for rows in stepped(miner, steps, size):
        found, whole = miner.result(), pm.mine_itemsets(miner.baskets(), **query)
        assert miner._tree is not None
        assert miner.baskets().to_polars()["items"].to_list() == rows
        assert (found.header(), list(found)) == (whole.header(), list(whole))
        if kind in KINDS[:3] and rows:
            least = found.query["min_count"]
            assert counts_of(found) == itemsets(rows, least, kind, max_size=max_size)


@pytest.mark.parametrize("is_maintained", [True, False])
@settings(max_examples=40)
@given(
    STEPS, THRESHOLDS, st.dictionaries(st.sampled_from("abcde"), st.sampled_from([0, 0.1, 0.7, 2]))
)
def test_weighted_maximal_sets(is_maintained, steps, threshold, weights):
    miner = IncrementalItemsets(kind="weighted-maximal", weights=weights, **threshold)
    miner._patience = 0 if is_maintained else 10**6
    for rows in stepped(miner, steps):
        bar = threshold.get("min_count") or Fraction(str(threshold["min_support"])) * len(rows)
        assert counts_of(miner.result()) == oracle.weighted_maximal(rows, weights, bar)


@pytest.mark.usefixtures("cramped")
@pytest.mark.parametrize("query", [{"min_support": 0.02}, {"min_count": 40, "kind": "closed"}])
def test_a_long_drifting_stream(query):
    miner, random = IncrementalItemsets(size=1500, **query), np.random.default_rng(0)
    for step in range(40):
        # Codes that are 256 apart share a bit of their signatures, and old items die out.
        rare = random.integers(700, size=150) + 1000 * step
        common = random_baskets(150, 12, random.uniform(0.1, 0.5), step)
        miner.update(
            [
                [*(i + step // 3 for i in row), int(r) + 99]
                for row, r in zip(common, rare, strict=True)
            ]
        )
        assert list(miner.result()) == list(pm.mine_itemsets(miner.baskets(), **query))
        assert miner._tree is not None
    assert miner._window.renumberings > 0
    assert len(miner._window.values) < 5 * miner._window.n_entries


def test_a_small_update_does_not_mine_again(monkeypatch):
    miner = IncrementalItemsets(min_support=0.05, size=3000)
    miner.update(random_baskets(3000, 10, 0.3))
    miner.result()
    monkeypatch.setattr(exact, "mine_itemsets", None)
    for seed in range(3):
        miner.update(random_baskets(30, 10, 0.3, seed))
        assert list(miner.result()) == list(pm.mine_itemsets(miner.baskets(), min_support=0.05))


def test_long_equal_baskets_have_one_closed_set():
    miner = IncrementalItemsets(min_count=2, kind="closed")
    miner.update([range(40), range(40)])
    assert [(len(row["pattern"]), row["count"]) for row in miner.result()] == [(40, 2)]
    miner = IncrementalItemsets(min_count=2)
    miner.update([range(40), range(40)])
    with pytest.raises(pm.TooManyPatterns):
        miner.result()


@pytest.mark.parametrize("absent", [["ab", "ab"], ["a"], ["c", "abz"], ["abc"]])
def test_deleting_an_absent_basket_changes_nothing(absent):
    miner = IncrementalItemsets(min_count=1)
    miner.update(letters("ab | c"))
    with pytest.raises(pm.InputError, match="Cannot delete"):
        miner.delete([list(basket) for basket in absent])
    assert spelt(miner.result()) == {"a": 1, "b": 1, "ab": 1, "c": 1}


def test_a_window_of_time_is_open_at_its_start_and_takes_late_baskets():
    miner, noon = IncrementalItemsets(min_count=1, duration="10m"), datetime(2024, 3, 1, 12)
    miner.update(letters("a | b | c"), [noon + timedelta(minutes=m) for m in (0, 1, 10)])
    assert spelt(miner.result()) == {"b": 1, "c": 1}
    miner.update(letters("d | e"), ["2024-03-01T13:05:00+01:00", "2024-03-01 11:00"])
    assert spelt(miner.result()) == {"b": 1, "c": 1, "d": 1}
    with pytest.raises(pm.InputError, match="not in seconds"):
        miner.update([["a"]], [1_709_294_400_000])


def test_numbers_become_texts_when_a_text_comes():
    miner = IncrementalItemsets(min_count=2)
    miner.update([[10, 9], [9, 10]])
    assert miner.result()[-1]["pattern"] == [9, 10]
    miner.delete([["9", "10"]])
    miner.update([["x", "9", "10"]])
    assert miner.result()[-1] == {"pattern": ["10", "9"], "count": 2, "support": 1.0}


def test_rows_stay_in_the_order_of_their_items():
    miner = IncrementalItemsets(min_count=1)
    for batch in [[9, 10]], [["it\u2019s", "ita"]], [[11, 8]]:
        miner.update(batch)
    rows = [["10", "9"], ["it's", "ita"], ["11", "8"]]
    assert miner.baskets().to_polars()["items"].to_list() == rows


def test_weights_come_from_a_file(file):
    weights = file("Item;Weight\na;0,5\nb;2\n")
    miner = IncrementalItemsets(min_count=3, kind="weighted-maximal", weights=weights)
    miner.update(letters("2*ab | a"))
    assert miner.result().to_text().rows() == [("{b}", 2, 2 / 3, 4.0)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give one threshold"),
        ({"min_support": 5}, "min_count"),
        ({"min_count": 1, "kind": "closd"}, "Did you mean 'closed'"),
        ({"min_count": 1, "size": 5, "duration": 5}, "not both"),
        ({"min_count": 1, "duration": 0}, "above 0"),
        ({"min_count": 1, "weights": {}}, "go together"),
        ({"min_count": 1, "min_rare_count": 1}, "is for the kind"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(pm.OptionError, match=message):
        IncrementalItemsets(**options)
