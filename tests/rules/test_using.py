import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine as pm
from tests.oracles import rules as oracle
from tests.support import letters, random_baskets


@pytest.mark.usefixtures("tiny_batches")
@settings(max_examples=50)
@given(
    st.sampled_from([(7, 0.5), (90, 0.04)]),
    st.integers(0, 99),
    st.sampled_from([{}, {"max_consequent": 2}, {"kind": "luxenburger"}, {"min_count": 99}]),
    st.sampled_from(["confidence", "lift"]),
    st.sampled_from([1, 2, 3, 1000]),
)
def test_recommendations_are_those_of_a_scan(shape, seed, query, by, k):
    rules = pm.mine_rules(
        random_baskets(30, *shape, seed), **{"min_count": 1, "max_size": 3} | query
    )
    new = random_baskets(12, shape[0] + 2, shape[1], seed + 100)
    ordered = list(rules.sort([by, "confidence", "count"]))
    expected = [
        (basket, rank, item, *ordered[place].values())
        for basket, items in enumerate(new)
        for rank, (item, place) in enumerate(oracle.recommendations(ordered, items, k), 1)
    ]
    found = rules.recommend(new, k, by=by)
    assert found.drop("rule").rows() == expected
    assert rules.to_polars()[found["rule"]].equals(found.drop("basket", "rank", "item", "rule"))


def test_an_item_is_recommended_once_with_its_best_rule():
    baskets = letters("17*ac | 2*a | 55*abc | 9*abc | 8*ab | 6*bc | 22*b")
    rules = pm.mine_rules(baskets, beliefs={("a", "c"): 1, ("b", "c"): 1, ("a", "b"): 1})
    found = rules.recommend({"ann": ["a", "b", "unseen"]})
    assert found.select("basket", "item", "antecedent").rows() == [("ann", "c", ["a"])]
    assert round(found["confidence"].item(), 1) == 0.9


def test_rows_and_exceptions_by_id():
    rules = pm.mine_rules({"x": ["a", "b"], "y": ["a"], "z": ["c"]}, min_count=1, consequent="b")
    assert (rules.rows(0), rules.exceptions(0)) == (["x"], ["y"])


def test_the_default_on_new_data_and_after_saving(tmp_path):
    rules = pm.mine_rules(letters("30*ab | 5*a | 40*c"))
    assert (rules[0]["antecedent"], len(rules), rules.n_tests) == (["b"], 1, 9)
    rules.save(tmp_path / "rules.parquet")
    loaded = pm.load(tmp_path / "rules.parquet")
    assert loaded.to_polars().equals(rules.to_polars())
    (again,) = loaded.evaluate(letters("4*ab | 4*c")).with_measures("improvement")
    assert again["p_value"] == again["p_adjusted"] == pytest.approx(1 / 70)
    assert (again["lift"], again["mined_lift"], again["improvement"]) == (2, 75 / 35, 0.5)


@pytest.mark.parametrize("is_read", [False, True])
def test_a_table_is_offered_values_only_for_its_empty_cells(is_read):
    rows = [{"size": "big", "age": 50, "plan": "pro"}] * 4
    rows += [{"size": "small", "age": 20, "plan": "free"}, {"size": "small", "age": 20}] * 3
    rules = pm.mine_rules(pm.read_table(rows), min_count=2)
    new = [
        {"size": "big", "age": 20, "plan": "free"},
        {"size": "big", "age": None, "plan": "unseen"},
        {"size": "small", "age": 20, "plan": None},
    ]
    found = rules.recommend(pm.read_table(new) if is_read else new)
    columns = found["item"].cast(str).str.split(" ").list.first()
    assert list(zip(found["basket"], columns, strict=True)) == [(1, "age"), (2, "plan")]
    assert found["item"][1] == "plan = free"
    assert [rules[i]["consequent"] for i in found["rule"]] == [[item] for item in found["item"]]
