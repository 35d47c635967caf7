import pytest

import patmine as pm
from tests.support import letters, random_baskets


def test_the_figures():
    profile = pm.read_baskets(letters("abc | ab | a | a")).profile()
    assert (profile.rows, profile.items, profile.density) == (4, 3, 7 / 12)
    assert profile.lengths == {"min": 1, "median": 1.5, "mean": 1.75, "max": 3}
    assert profile.top_items.rows() == [("a", 4, 1), ("b", 2, 0.5), ("c", 1, 0.25)]


@pytest.mark.parametrize("density", [0.01, 0.1, 0.5, 0.9])
def test_the_thresholds_start_small_and_reach_patterns(density):
    baskets = pm.read_baskets(random_baskets(20_000, 30, density))
    counts = baskets.profile().thresholds["min_count"]
    assert pm.count_itemsets(baskets, min_count=counts[0]) < 10_000
    assert pm.count_itemsets(baskets, min_count=counts[-1], min_size=2, max_size=2) > 0


@pytest.mark.parametrize("baskets", [[], [[]], [["a"]]])
def test_tiny_data(baskets):
    assert f"{len(baskets)} basket" in repr(pm.read_baskets(baskets).profile())
