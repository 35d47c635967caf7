import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine import streams
from patmine.cli import run
from patmine.privacy import audit, deletions, hide_itemsets, hide_rules
from tests.oracles import privacy as oracle


def sets_of(items, **sizes):
    return st.sets(st.sampled_from(items), **sizes).map(sorted)


ROWS = st.lists(sets_of("abcd"), max_size=4).map(lambda rows: [*rows, [*"abcd"]])
SECRETS = st.lists(sets_of("abcd", min_size=1, max_size=3), min_size=1, max_size=3)


def rows_of(hidden):
    return hidden.to_polars()["items"].to_list()


def spelt(found):
    return set(found.to_text().select(found.part_names).rows())


@settings(max_examples=60)
@given(ROWS, SECRETS, st.integers(1, 3))
def test_itemsets_are_hidden_by_the_fewest_deletions(rows, secrets, least):
    hidden = hide_itemsets(rows, secrets, min_count=least)
    assert all(set(new) <= set(old) for old, new in zip(rows, rows_of(hidden), strict=True))
    assert all(oracle.count(rows_of(hidden), secret) < least for secret in secrets)
    assert hidden.figures["cells_changed"] == oracle.fewest_deletions(rows, secrets, least)
    lost = [
        row["pattern"]
        for row in pm.mine_itemsets(rows, min_count=least)
        if oracle.count(rows_of(hidden), row["pattern"]) < least
        and not any(set(secret) <= set(row["pattern"]) for secret in secrets)
    ]
    assert (hidden.lost.to_polars()["pattern"].to_list(), len(hidden.ghosts)) == (lost, 0)


@settings(max_examples=60)
@given(
    st.lists(sets_of("abcd", min_size=2), max_size=12).map(lambda rows: [*rows, [*"abcd"]]),
    st.lists(
        st.permutations("abcd").map(lambda p: (sorted(p[: 1 + (p[0] < "c")]), p[3:])),
        min_size=1,
        max_size=4,
    ),
    st.integers(1, 3),
    st.sampled_from([0.3, 0.5, 0.8, 1]),
)
def test_mining_finds_no_hidden_rule_and_the_ghosts_are_reported(rows, rules, least, confidence):
    thresholds = {"min_count": least, "min_confidence": confidence}
    hidden = hide_rules(rows, rules, **thresholds)
    before, after = (pm.mine_rules(own, **thresholds) for own in (rows, hidden.baskets))
    assert not any((row["antecedent"], row["consequent"]) in rules for row in after)
    assert spelt(hidden.ghosts) == spelt(after) - spelt(before)
    assert spelt(hidden.lost) <= spelt(before) - spelt(after)


def test_many_sets_are_hidden_when_not_all_options_are_tried(monkeypatch):
    monkeypatch.setattr(deletions, "_MOST_OPTIONS", 1)
    baskets = pm.datasets.groceries()
    secrets = pm.mine_itemsets(baskets, top=15, min_size=2)
    hidden = hide_itemsets(baskets, secrets, min_support=0.01)
    assert not spelt(secrets) & spelt(pm.mine_itemsets(hidden.baskets, min_support=0.01))
    assert "fewest" not in hidden.header()


def test_the_file_keeps_empty_baskets_so_that_supports_stay(file, tmp_path, capsys):
    out = str(tmp_path / "out.csv")
    line = ["hide", str(file("tea\n" * 6 + "tea,jam\n" * 4)), "--min-support", "0.5", "-o", out]
    assert run([*line, "--itemset", "tea"]) == 0
    assert "Deleted 6 items from 6 baskets, the fewest" in capsys.readouterr().err
    assert len(pm.read_baskets(out, basket="basket", item="item")) == 10
    assert run([*line, "--itemset", "tae"]) == 1
    assert "Did you mean 'tea'" in capsys.readouterr().err
    assert run([*line, "--rule", "jam -> tea", "--min-confidence", "0.9"]) == 0


@settings(max_examples=40)
@given(
    st.lists(sets_of("abc"), min_size=2, max_size=3).map(lambda rows: [*rows, [*"abc"]]), st.data()
)
def test_the_bounds_hold_for_all_data_that_fits_the_release(rows, data):
    whole = pm.mine_itemsets(rows, min_count=1, max_size=2)
    kept = data.draw(st.just([*range(6)]) | sets_of(range(6), min_size=1))
    release = whole[kept]
    stated = [(row["pattern"], row["count"]) for row in release]
    named = audit(release, ["a, b, c", "a, b"]).rows()
    for pattern, low, high, _ in [*named, *audit(release).rows()]:
        possible = oracle.possible_counts("abc", len(rows), stated, pattern)
        assert low <= min(possible) <= max(possible) <= high
        if len(kept) == 6:
            assert (low, high) == (min(possible), max(possible))
    assume(len(kept) == 6)
    assert audit(release).rows() == [row for row in named[:1] if row[1]]


def test_filtering_a_release_does_not_hide_a_count(tmp_path, capsys):
    rows = [["a", "b"]] * 3 + [["a", "b", "c"]] * 4 + [["b", "c"]] * 2 + [["d"]]
    release = pm.mine_itemsets(rows, min_count=2).filter('not contains("a", "c")')
    assert audit(release).rows() == [(["a", "c"], 3, 6, False)]
    assert audit(release, "a, b, c").rows() == [(["a", "b", "c"], 4, 6, False)]
    assert audit(pm.mine_itemsets(rows, min_count=2, kind="closed"), "a").rows() == [
        (["a"], 7, 7, True)
    ]
    pm.mine_rules(rows, min_count=2).save(tmp_path / "rules.parquet")
    assert run(["audit", str(tmp_path / "rules.parquet"), "--itemset", "a, c"]) == 0
    assert capsys.readouterr().out == 'pattern,low,high,exact\n"{a, c}",4,4,true\n'
    with pytest.raises(pm.OptionError, match="itemsets or of rules"):
        audit(pm.summarize(rows))


def test_the_bounded_counts_of_a_stream_are_not_audited_as_true_ones():
    counter = streams.LossyItems(min_support=0.5, error=0.25)
    counter.update(list("aabcabdbeb"))
    with pytest.raises(pm.OptionError, match="true counts"):
        audit(counter.result())
