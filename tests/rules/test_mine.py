import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine as pm
from patmine.rules import derive
from tests.oracles import itemsets as oracle
from tests.support import (
    KINDS,
    item_lists,
    letters,
    limits,
    random_baskets,
    rules_of,
    small_baskets,
)

FIVE = letters("abc | abc | ab | a | d")
rule_options = st.fixed_dictionaries(
    {
        "min_confidence": st.sampled_from([0, 0.3, 0.5, 2 / 3, 0.8, 1]),
        "max_consequent": st.sampled_from([1, 2, None]),
    }
)


def arrows(found):
    return {f"{''.join(r['antecedent'])}>{''.join(r['consequent'])}": r for r in found}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.usefixtures("tiny_slices")
@given(data=st.data(), options=rule_options)
def test_every_option_against_the_oracle(threads, monkeypatch, data, options):
    monkeypatch.setattr(derive, "PIECE", 200)
    baskets = data.draw(small_baskets())
    options = options | data.draw(limits(baskets, least_size=2))
    options |= data.draw(item_lists(baskets, "antecedent", "consequent"))
    found = pm.mine_rules(baskets, threads=threads, **options)
    assert rules_of(found) == oracle.rules(baskets, **options)
    (streamed,) = pm.stream_rules(baskets, threads=threads, **options)
    assert streamed.to_polars().equals(found.to_polars())


@given(data=st.data(), kind=st.sampled_from(KINDS), options=rule_options, first=st.booleans())
def test_any_mined_itemsets_give_the_rules_of_their_query(data, kind, options, first):
    baskets = data.draw(small_baskets())
    query = data.draw(limits(baskets, least_size=2))
    if first:
        found = pm.mine_rules(pm.mine_itemsets(baskets, kind=kind, **query), **options)
    else:
        found = pm.mine_rules(pm.mine_itemsets(baskets, kind=kind, min_count=1), **query, **options)
    assert rules_of(found) == oracle.rules(baskets, **query, **options)


@given(small_baskets(), st.sampled_from(["frequent", "closed"]), st.integers(1, 4), rule_options)
def test_saved_itemsets_give_rules_without_the_data(tmp_path, baskets, kind, min_count, options):
    pm.mine_itemsets(baskets, min_count=min_count, kind=kind).save(tmp_path / "sets.parquet")
    found = pm.mine_rules(pm.load(tmp_path / "sets.parquet"), **options)
    assert rules_of(found) == oracle.rules(baskets, min_count, **options)


@pytest.mark.parametrize(
    "query", [{"kind": "maximal"}, {"kind": "closed", "max_size": 2}, {"min_size": 3}]
)
def test_saved_itemsets_that_lack_counts_are_refused(tmp_path, query):
    pm.mine_itemsets(FIVE, min_count=2, **query).save(tmp_path / "sets.parquet")
    with pytest.raises(pm.OptionError, match="from the baskets"):
        pm.mine_rules(pm.load(tmp_path / "sets.parquet"))


def test_selected_itemsets_give_only_their_own_rules():
    triples = pm.mine_itemsets(FIVE, min_count=2).filter(pl.col("size") == 3)
    assert set(arrows(pm.mine_rules(triples))) == {"ab>c", "ac>b", "bc>a"}


def test_itemsets_cannot_give_rules_below_their_threshold():
    with pytest.raises(pm.OptionError, match="mined at a count of 2"):
        pm.mine_rules(pm.mine_itemsets(FIVE, min_count=2), min_count=1)


@pytest.mark.parametrize("kind", [None, "closed", "maximal"])
def test_twelve_rules_of_which_six_are_exact(kind):
    source = pm.mine_itemsets(FIVE, min_count=2, kind=kind) if kind else FIVE
    found = pm.mine_rules(source, min_count=2, max_consequent=None)
    assert (len(found), len(found.filter(pl.col("confidence") == 1))) == (12, 6)


def test_a_confidence_on_the_threshold_passes():
    found = pm.mine_rules(letters("4*ab | a | c"), min_count=1, min_confidence=0.8)
    assert set(arrows(found)) == {"a>b", "b>a"}


def test_items_allowed_on_each_side():
    baskets = letters("aby | aby | ay | b")
    query = {"min_count": 2, "min_confidence": 0.6, "consequent": "y"}
    assert len(pm.mine_rules(baskets, **query)) == 3
    assert len(pm.mine_rules(baskets, must_contain="a", **query)) == 2
    assert len(pm.mine_rules(baskets, antecedent="a", **query)) == 1


def test_measures_divide_last():
    rules = arrows(pm.mine_rules(letters("2*ab | b | c"), min_count=1).with_measures("conviction"))
    assert (rules["a>b"]["lift"], rules["a>b"]["conviction"]) == (4 / 3, math.inf)
    assert rules["b>a"]["conviction"] == 1.5
    rare = pm.mine_rules(letters("ab | 2*a | 46*c"), min_count=1).with_measures("odds_ratio")
    assert arrows(rare)["a>b"]["odds_ratio"] == math.inf


def test_no_rule_says_why():
    found = pm.mine_rules(letters("ab | a | b"), min_count=1, min_confidence=0.9)
    assert "needs a confidence of 0.9" in repr(found)
    assert found.to_polars().columns[:2] == ["antecedent", "consequent"]


def test_rules_from_very_long_itemsets():
    found = pm.mine_rules([range(80), range(80), range(79)], min_count=2, min_size=80)
    assert sorted(found.column("confidence")) == [2 / 3] + [1] * 79


def test_an_astronomical_number_of_rules_is_refused():
    with pytest.raises(pm.TooManyPatterns, match="min_confidence"):
        pm.mine_rules([range(18)] * 2, min_count=2, max_consequent=None, max_memory="100MB")


def test_a_time_limit_gives_true_rules_marked_incomplete():
    baskets = pm.read_baskets(random_baskets(3000, 200, 0.5))
    pm.mine_rules(FIVE, min_count=1, must_contain="a")
    found = pm.mine_rules(baskets, min_count=20, min_confidence=0.5, time_limit=0.2)
    assert len(found) > 0
    assert not found.complete
    some = found[:: len(found) // 500 + 1].evaluate(baskets).to_polars()
    assert some["lift"].equals(some["mined_lift"])
