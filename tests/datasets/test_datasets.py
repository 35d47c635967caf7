import pytest

import patmine as pm
from patmine.datasets.grocery import HABITS
from tests.support import contents


def test_the_planted_habits_are_found_and_nothing_else():
    found = pm.mine_rules(pm.datasets.groceries(), min_support=0.015, min_confidence=0.6)
    sets = {frozenset(rule["antecedent"] + rule["consequent"]) for rule in found}
    habits = {frozenset(items) for _, items in HABITS}
    assert habits <= sets
    assert all(any(len(items & habit) > 1 for habit in habits) for items in sets)


@pytest.mark.parametrize(
    ("name", "rows", "length"), [("T10I4D100K", 100_000, 10), ("t40i10d9000", 9000, 40)]
)
def test_a_name_gives_its_shape(name, rows, length):
    baskets = pm.datasets.agrawal_srikant(name)
    profile = baskets.profile()
    assert profile.rows == rows
    assert profile.lengths["mean"] == pytest.approx(length, rel=0.1)
    assert pm.count_itemsets(baskets, min_support=0.002, min_size=5, kind="maximal") > 10


def test_the_seed_fixes_the_data():
    first = contents(pm.datasets.agrawal_srikant("T5I2D100"))
    assert contents(pm.datasets.agrawal_srikant("T5I2D1K"))[:100] == first
    assert contents(pm.datasets.agrawal_srikant("T5I2D100", seed=1)) != first


@pytest.mark.parametrize("name", ["retail", "T0I4D10", "T10I4D999999M"])
def test_a_bad_name(name):
    with pytest.raises(pm.PatmineError, match=r"T10I4D100K|the limit"):
        pm.datasets.agrawal_srikant(name)
