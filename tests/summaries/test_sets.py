import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import patmine as pm
from tests.oracles import summaries as oracle
from tests.summaries.support import as_sets, sets_of, tiny, words
from tests.support import T7, letters, random_baskets

overlaps = st.sampled_from([None, None, 0, 1, 2])


@pytest.mark.parametrize("k", [1, 2, 3, 7, 20])
def test_t7_has_no_clustering(k):
    found = pm.find_clusters(letters(T7), k)
    assert (len(found), found.complete) == (0, True)
    assert "no such clustering" in repr(found)


@settings(max_examples=80)
@given(
    st.lists(st.sampled_from(letters("a b c ab ac bd cd de e abe cde df")), max_size=8),
    st.integers(1, 3),
    st.sampled_from(["balance", "size", None]),
    st.sampled_from([0, 0, 1, 2]),
    st.sampled_from([0, 0, 1]),
)
def test_clusterings_match_enumeration(baskets, k, by, uncovered, overlap):
    sets = oracle.closed(data := as_sets(baskets))
    covers = [oracle.holders(data, s) for s in sets]
    scores = {
        "balance": lambda chosen: min(len(covers[i]) for i in chosen),
        "size": lambda chosen: sum(len(sets[i]) for i in chosen),
        None: lambda _: 0,
    }
    best = oracle.best_subset(covers, k, scores[by], len(data) - uncovered, overlap)
    found = pm.find_clusters(baskets, k, by=by, max_uncovered=uncovered, max_overlap=overlap)
    assert set(sets_of(found)) == {sets[i] for i in best or ()}
    firsts = [next((i for i, s in enumerate(sets_of(found)) if s <= row), -1) for row in data]
    assert found.labels_of().tolist() == firsts


@settings(max_examples=60)
@given(tiny(10), st.integers(1, 3), st.integers(1, 2))
def test_overlapping_clusters_are_their_definition(baskets, least, new):
    found = pm.find_overlapping_clusters(baskets, min_count=least, min_new=new)
    expected = oracle.ecclat(as_sets(baskets), least, new)
    assert sets_of(found) == [s for s, _ in expected]
    assert found.column("homogeneity + concentration") == pytest.approx([s for _, s in expected])


@pytest.mark.parametrize(
    "by", ["entropy", "exclusive-coverage", "accuracy", "auc", "coverage", "area", "-area"]
)
@settings(max_examples=25)
@given(tiny(9, "abcde", 2), st.integers(1, 4), overlaps, st.sampled_from([0, 0, 0.7]), st.data())
def test_selections_match_enumeration(by, baskets, k, overlap, share, data):
    n, aggregate = len(baskets), data.draw(st.sampled_from([sum, min]))
    classes = data.draw(st.lists(st.sampled_from(["yes", "no", "maybe"]), min_size=n, max_size=n))
    assume("yes" in classes and len(set(classes)) > 1)
    found = pm.mine_itemsets(baskets, min_count=1)[:10]
    sets = sets_of(found)
    covers = [oracle.holders(as_sets(baskets), s) for s in sets]

    def score(chosen):
        if "area" in by:
            return aggregate(len(sets[i]) * len(covers[i]) * (1 - 2 * ("-" in by)) for i in chosen)
        return oracle.team_quality(by, [covers[i] for i in chosen], classes)

    best = oracle.best_subset(covers, k, score, share * n, overlap)
    limits = {"min_coverage": share, "max_overlap": overlap, "aggregate": aggregate.__name__}
    team = pm.select_patterns(found, k, by=by, target=classes, positive="yes", **limits)
    assert sets_of(team) == [sets[i] for i in best or ()]
    assert team.origin.figures.get("quality", 0) == pytest.approx(abs(score(best)) if best else 0)


def test_a_greedy_team_says_that_it_is():
    found = pm.mine_itemsets(random_baskets(200, 12, 0.5), min_count=20)
    with pytest.raises(pm.OptionError, match="greedy"):
        pm.select_patterns(found, 8, by="entropy")
    team = pm.select_patterns(found, 8, by="entropy", algorithm="greedy")
    assert (len(team), team.complete) == (8, False)
    stopped = pm.select_patterns(found, 8, by="entropy", time_limit=0.2)
    assert not stopped.complete
    assert stopped.origin.figures["quality"] >= team.origin.figures["quality"] - 1e-9


def test_any_family_can_be_selected_from():
    contrasts = pm.mine_contrasts(pm.datasets.customers(), target="left", top=6)
    team = pm.select_patterns(contrasts, 2, by="accuracy")
    assert (type(team), len(team)) == (pm.Contrasts, 2)
    assert 0.5 < team.origin.figures["quality"] <= 1
    found = pm.mine_itemsets(letters(T7), min_count=3)
    assert words(pm.select_patterns(found, 1, data=letters("F | F | B"))) == ["F"]
    with pytest.raises(pm.OptionError, match="target="):
        pm.select_patterns(found, 2, by="accuracy")
    with pytest.raises(pm.OptionError, match="Did you mean 'entropy'"):
        pm.select_patterns(found, 2, by="entrpy")
