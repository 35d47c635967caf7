from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine import streams
from patmine.streams.tilted import fibonacci_parts
from tests.oracles import streams as oracle
from tests.streams.support import BASKET, BASKETS
from tests.support import letters

BOUNDS = st.sampled_from([(0.3, 0.1), (0.5, 0.25), (0.35, 0.3), (1, 0.5), (0.2, 0.15)])


def bounds_of(found):
    return {frozenset(row["pattern"]): (row["count"], row["count_high"]) for row in found}


def check_guarantees(found, baskets, support, error):
    true, n, returned = oracle.true_counts(baskets), len(baskets), bounds_of(found)
    support, error = Fraction(str(support)), Fraction(str(error))
    assert found.n_rows == n
    assert {x for x, count in true.items() if count >= support * n} <= returned.keys()
    for x, (low, high) in returned.items():
        assert true[x] >= (support - error) * n
        assert low <= true[x] <= high <= low + error * n


@settings(max_examples=25)
@given(BASKETS, BOUNDS, st.integers(1, 3))
def test_the_four_guarantees_hold_at_every_prefix(baskets, bounds, buckets):
    support, error = bounds
    miner = streams.LossyCounting(min_support=support, error=error, buckets=buckets)
    for n, basket in enumerate(baskets, 1):
        miner.update([basket])
        check_guarantees(miner.result(), baskets[:n], support, error)
        entries = miner.entries()
        true, table = oracle.true_counts(baskets[: entries.n_rows]), bounds_of(entries)
        assert all(low <= true[x] <= high <= low + error * n for x, (low, high) in table.items())
        assert all(count <= error * n for x, count in true.items() if x not in table)


@settings(max_examples=25)
@given(st.text("aaabbcdef", max_size=40), BOUNDS)
def test_items_are_counted_as_one_arrival_at_a_time_would(items, bounds):
    support, error = bounds
    miner = streams.LossyItems(min_support=support, error=error, buckets=1)
    for n, item in enumerate(items, 1):
        miner.update([item])
        least = (Fraction(str(support)) - Fraction(str(error))) * n
        table = oracle.lossy_table(items[:n], width := int(np.ceil(1 / error)))
        entries = {frozenset(e): (f, f + delta) for e, (f, delta) in table.items()}
        assert bounds_of(miner.result()) == {x: b for x, b in entries.items() if b[0] >= least}
        assert n % width or bounds_of(miner.entries()) == entries
        check_guarantees(miner.result(), items[:n], support, error)


def test_the_table_of_a_known_stream():
    miner = streams.LossyItems(min_support=0.3, error=0.25, buckets=1)
    miner.update(iter("aabcabdbeb"))
    assert bounds_of(miner.result()) == {
        frozenset("a"): (3, 3),
        frozenset("b"): (3, 4),
        frozenset("e"): (1, 3),
    }


@pytest.mark.parametrize("name", ["LossyCounting", "TiltedWindows"])
def test_ever_new_items_are_forgotten(name, tmp_path):
    block = {"buckets": 10} if name == "LossyCounting" else {"batch_size": 1000}
    miner, sizes = getattr(streams, name)(min_support=0.1, **block), []
    for step in range(90):
        miner.update([[-1 - step * 50 - i % 50, 1000 * step + i, -(10**6)] for i in range(1000)])
        miner.save(tmp_path / "state")
        sizes.append((tmp_path / "state").stat().st_size)
    assert max(sizes[45:]) < 1.5 * max(sizes[:45])
    assert len(miner._window.item_counts) < 3000
    assert bounds_of(miner.result()) == {frozenset([-(10**6)]): (90_000, 90_000)}


def test_an_estimate_is_saved_and_evaluated(tmp_path):
    miner = streams.LossyCounting(min_support=0.5, error=0.25, buckets=1)
    miner.update(baskets := letters("a | 3*c | 5*ab"))
    miner.result().save(tmp_path / "found.parquet")
    found = pm.load(tmp_path / "found.parquet")
    assert bounds_of(found)[frozenset("a")] == (5, 6)
    assert bounds_of(found.evaluate(baskets))[frozenset("a")] == (6, 6)
    with pytest.raises(pm.OptionError, match="stand for no others"):
        found.count_of("a")


@settings(max_examples=15)
@given(st.lists(BASKET, min_size=20, max_size=90), BOUNDS, st.sampled_from([2, 7]))
def test_tilted_windows_keep_the_guarantees_for_any_stretch(baskets, bounds, size):
    support, error = bounds
    miner = streams.TiltedWindows(min_support=support, error=error, batch_size=size)
    miner.update(baskets)
    assert sum(miner.windows) == len(baskets) // size
    for before, batches in zip(ends := [0, *accumulate(miner.windows)], ends[1:], strict=False):
        rows = baskets[-(batches * size + len(baskets) % size) :]
        check_guarantees(miner.result(last=before + 1), rows, support, error)
    assert miner.result().n_rows == len(baskets)


def test_windows_only_ever_merge_in_pairs():
    assert [1, *fibonacci_parts(11)] == [1, 1, 2, 3, 5]
    for total in range(1, 3000):
        old, new = [1, *fibonacci_parts(total - 1)], fibonacci_parts(total)
        assert {*accumulate(new)} <= {*accumulate(old)}
        assert (
            np.diff(np.searchsorted([*accumulate(old)], [0, *accumulate(new)], "right")).max() < 3
        )


@settings(max_examples=40)
@given(BASKETS, st.sampled_from([0.3, 0.9, 1]), st.sampled_from([0.0701, 0.3701]))
def test_damped_supports(baskets, decay, support):
    miner = streams.DampedWindow(min_support=support, decay=decay)
    miner.update(baskets[:7])
    miner.update(baskets[7:])
    found = {frozenset(row["pattern"]): row["weighted_support"] for row in miner.result()}
    true = oracle.damped_supports(baskets, decay)
    assert found == pytest.approx({x: s for x, s in true.items() if s >= support}, abs=1e-8)
    assert len(miner._window) <= (18 if decay == 0.3 else 40)


@settings(max_examples=30)
@given(BASKETS, st.integers(3, 9), st.integers(1, 3), st.sampled_from([1.5, 2]))
def test_emerging_patterns_and_drift(baskets, size, least, growth):
    miner = streams.EmergingPatterns(size=size, min_count=least, min_growth=growth)
    miner.update(baskets)
    windows = [baskets[end - size : end] for end in range(size, len(baskets) + 1, size)]
    drifts = [oracle.drift(*pair, least) for pair in pairwise(windows)]
    assert miner.drifts == [size * n for n, drift in enumerate(drifts, 2) if drift > 0.5]
    found = {frozenset(r["pattern"]): (r["count_target"], r["count_other"]) for r in miner.result()}
    assert miner.drift == (pytest.approx(float(drifts[-1])) if drifts else None)
    assert found == (oracle.emerging(*windows[-2:], least, growth) if drifts else {})


def test_an_early_result_has_the_same_columns_and_says_why():
    miner = streams.EmergingPatterns(size=2, min_count=1)
    early = miner.result()
    miner.update(letters("2*a | 2*b"))
    assert "needs two windows of 2 baskets" in repr(early)
    assert early.to_polars().columns == miner.result().to_polars().columns
    assert miner.has_drifted
