import inspect
import math
import time

import pytest

import patmine as pm
from tests.support import KINDS, letters, random_baskets, spelt

T7 = letters("BEF | BCD | AEF | ABCDE | BCDE | BCDEF | ABCDEF")
TWINS = [range(40), range(40)]


def test_a_support_passes_exactly_as_it_is_shown():
    found = pm.mine_itemsets(letters("7*ab | 93*c"), min_support=0.07)
    assert spelt(found) == {"a": 7, "b": 7, "c": 93, "ab": 7}
    assert found.to_polars()["support"].min() == 0.07


@pytest.mark.parametrize(
    ("min_count", "sizes"),
    [(1, [63, 12, 1, 19]), (2, [49, 11, 3, 16]), (3, [21, 8, 3, 10]), (4, [17, 6, 2, 8])],
)
def test_the_worked_example(min_count, sizes):
    assert [pm.count_itemsets(T7, min_count=min_count, kind=kind) for kind in KINDS] == sizes


def test_the_empty_set_is_given_on_request():
    abc = letters("2*ABC | 2*BC | C")
    free = pm.mine_itemsets(abc, min_count=1, kind="generator", min_size=0)
    closed = pm.mine_itemsets(abc, min_count=1, kind="closed", min_size=0)
    assert spelt(free) == {"": 5, "A": 2, "B": 4}
    assert spelt(closed) == {"C": 5, "BC": 4, "ABC": 2}


def test_a_small_result_is_best_first_and_then_canonical():
    found = pm.mine_itemsets(T7, min_count=5)
    assert list(spelt(found)) == ["B", "E", "C", "D", "BC", "BD", "BE", "CD", "BCD"]


def test_an_empty_result_is_typed_and_says_why():
    baskets = letters("a | b | c | a")
    found = pm.mine_itemsets(baskets, min_support=0.6)
    assert "needs 3 baskets; the commonest item is in 2" in repr(found)
    assert found.to_polars().schema == pm.mine_itemsets(baskets, min_count=1).to_polars().schema
    assert "0 rules" in repr(pm.mine_rules(found))
    assert "the commonest item is in 2" in repr(pm.mine_rules(found))
    with pytest.raises(pm.InputError, match="not baskets"):
        pm.mine_itemsets(found, min_count=1)


def test_two_equal_baskets_of_forty_items():
    assert len(pm.mine_itemsets(TWINS, min_count=2, kind="closed")) == 1
    assert len(pm.mine_itemsets(TWINS, min_count=2, kind="maximal")) == 1
    assert pm.count_itemsets(TWINS, min_count=2) == 2**40 - 1
    assert len(pm.mine_itemsets(TWINS, min_count=2, max_size=2)) == 820
    assert len(pm.mine_itemsets(TWINS, min_count=2, min_size=39)) == 41
    with pytest.raises(pm.TooManyPatterns, match=r'max_memory.*kind="closed"'):
        pm.mine_itemsets(TWINS, min_count=2)
    with pytest.raises(pm.TooManyPatterns, match="even for a file"):
        list(pm.stream_itemsets(TWINS, min_count=2))


@pytest.mark.parametrize(("least", "most"), [(1, 500), (3, 5), (250, 260), (490, 500)])
def test_counts_are_exact_beyond_64_bits(least, most):
    baskets = [range(500), range(500), range(450)]
    count = pm.count_itemsets(baskets, min_count=2, min_size=least, max_size=most)
    assert count == sum(math.comb(500, size) for size in range(least, most + 1))


def test_very_long_patterns():
    found = pm.mine_itemsets([range(70_000), range(30_000, 99_000)], min_count=1, kind="closed")
    assert [len(row["pattern"]) for row in found] == [40_000, 69_000, 70_000]
    assert found[0]["pattern"] == list(range(30_000, 70_000))


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_result_has_one_order_whatever_the_threads(kind):
    baskets = pm.read_baskets(random_baskets(400, 60, 0.4))
    frames = [pm.mine_itemsets(baskets, min_count=9, kind=kind, threads=t) for t in (1, 2, 5)]
    assert len(frames[0]) > 100_000
    frames.append(
        pm.Itemsets.concatenate(list(pm.stream_itemsets(baskets, min_count=9, kind=kind)))
    )
    assert all(found.to_polars().equals(frames[0].to_polars()) for found in frames)


@pytest.mark.parametrize("kind", KINDS)
def test_a_time_limit_gives_true_patterns_marked_incomplete(kind):
    baskets = pm.read_baskets(random_baskets(3000, 200, 0.5))
    pm.mine_itemsets(T7, min_count=1, kind=kind)
    started = time.monotonic()
    found = pm.mine_itemsets(baskets, min_count=20, kind=kind, time_limit=0.1)
    assert time.monotonic() - started < 20
    assert not found.complete
    assert "Incomplete" in repr(found)
    some = found[:: len(found) // 500 + 1]
    assert some.evaluate(baskets).column("count").tolist() == some.column("count").tolist()


def test_a_count_that_runs_out_of_time_is_an_error():
    with pytest.raises(pm.TimeLimitReached, match="at least"):
        pm.count_itemsets(random_baskets(3000, 200, 0.5), min_count=20, time_limit=0.05)


@pytest.mark.parametrize("kind", KINDS)
def test_the_memory_limit_holds_for_every_kind(kind):
    with pytest.raises(pm.TooManyPatterns, match=r"5 MB.*min_support"):
        pm.mine_itemsets(random_baskets(3000, 200, 0.5), min_count=20, kind=kind, max_memory="5MB")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 5}, "min_count"),
        ({"min_support": 0}, "above 0"),
        ({"min_support": math.nan}, "fraction"),
        ({"min_support": "0.1"}, "fraction"),
        ({"min_count": 0.1}, "min_support=0.1"),
        ({"min_count": 0}, "from 1 up"),
        ({"min_count": 1, "min_support": 0.1}, "one threshold"),
        ({"min_count": 1, "kind": "closd"}, "Did you mean 'closed'"),
        ({"min_count": 1, "algorithm": "fast"}, "'auto'"),
        ({"min_count": 1, "min_size": 3, "max_size": 2}, "max_size"),
        ({"min_count": 1, "must_contain": "cofee"}, "Did you mean 'coffee'"),
        ({"min_count": 1, "must_contain": "tea", "exclude": ["tea"]}, "both name 'tea'"),
        ({"min_count": 1, "threads": 0}, "threads"),
        ({"min_count": 1, "max_memory": "lots"}, "2GB"),
        ({"min_count": 1, "time_limit": -1}, "seconds"),
    ],
)
def test_a_bad_option_names_its_remedy(options, message):
    with pytest.raises(pm.OptionError, match=message):
        pm.mine_itemsets([["coffee", "tea"]], **options)


def test_huge_options_are_no_trouble():
    assert len(pm.mine_itemsets(T7, min_count=10**30)) == 0
    assert len(pm.mine_itemsets(T7, min_count=1, min_size=10**30)) == 0
    assert len(pm.mine_itemsets(T7, min_count=1, max_size=10**30, threads=10**30)) == 63


@pytest.mark.parametrize("miner", [pm.mine_itemsets, pm.count_itemsets, pm.mine_rules])
def test_help_describes_every_keyword(miner):
    for name in inspect.signature(miner).parameters:
        assert f"\n{name}\n    " in miner.__doc__
