from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare, spearmanr

import patmine as pm
from patmine.summaries import draws, sampling
from tests.oracles import summaries as oracle
from tests.summaries.support import as_sets, sets_of
from tests.support import T7, letters, random_baskets

TARGETS = ["frequency", "area", "squared-frequency", "discrimination"]


def test_the_totals_of_t7():
    totals = [pm.ItemsetSampler(letters(T7), by=by).total_weight for by in TARGETS[:2]]
    assert totals == [168 - 7, 420]  # the empty set is never drawn


@pytest.mark.parametrize("by", TARGETS)
@pytest.mark.parametrize("widths", [(0,), (3,), (63,)])
@pytest.mark.parametrize("rows", [letters(T7), [*random_baskets(30, 7, 0.45), []]])
def test_draws_fit_the_exact_distribution(by, widths, rows, monkeypatch):
    monkeypatch.setattr(draws, "_MASK_WIDTHS", widths)
    monkeypatch.setattr(sampling, "_PAIRS_AT_ONCE", 40)
    data, is_two_sided = as_sets(rows), by == "discrimination"
    weights = oracle.sampling_weights(by, *([data[::2], data[1::2]] if is_two_sided else [data]))
    baskets = pm.read_baskets(rows, target=np.arange(len(rows)) % 2)
    sampler = pm.ItemsetSampler(
        baskets, by=by, positive=0 if is_two_sided else None, seed=widths[0]
    )
    assert sampler.total_weight == sum(weights.values())
    drawn = sampler.draw(40_000)
    seen = Counter(map(frozenset, drawn.to_polars()["pattern"].to_list()))
    assert seen.keys() <= weights.keys()
    expected = [len(drawn) * weight / sampler.total_weight for weight in weights.values()]
    assert chisquare([seen[s] for s in weights], expected).pvalue > 0.001
    assert all(row["count"] == len(oracle.holders(data, {*row["pattern"]})) for row in drawn[:50])


def test_weights_may_be_beyond_floats():
    rows = [range(1100), range(2000, 3101)]
    assert pm.ItemsetSampler(rows).total_weight == 3 * 2**1100 - 2
    drawn = pm.sample_itemsets(rows, 900)
    assert np.mean([row["pattern"][0] >= 2000 for row in drawn]) == pytest.approx(2 / 3, abs=0.05)
    assert drawn.column("size").mean() == pytest.approx(550, abs=3)
    assert drawn.column("size").std() == pytest.approx(1100**0.5 / 2, rel=0.1)


def test_a_draw_on_a_boundary_takes_more_bits(monkeypatch):
    monkeypatch.setattr(sampling, "_BITS", 1)
    chosen = sampling.exact_choices([0, 1, 1, 3, 7], 7000, np.random.default_rng(0))
    counts = np.bincount(chosen)
    assert counts[0] == counts[2] == 0
    assert chisquare(counts[[1, 3, 4]], [1000, 2000, 4000]).pvalue > 0.001


def test_the_seed_alone_decides():
    rows = random_baskets(50, 12, 0.4)
    one, two, other = (
        pm.sample_itemsets(rows, 40_000, by="squared-frequency", threads=n, seed=seed).to_polars()
        for n, seed in [(1, 5), (2, 5), (2, 6)]
    )
    assert one.equals(two)
    assert not one.equals(other)


def test_nothing_can_be_drawn_with_no_weight():
    with pytest.raises(pm.InputError, match="none can be drawn"):
        pm.sample_itemsets([[], []])
    for classes in "xy", "xx":
        baskets = pm.read_baskets(letters("ab | abc"), target=list(classes))
        with pytest.raises(pm.InputError, match="none can be drawn"):
            pm.sample_itemsets(baskets, by="discrimination", positive="x")
    with pytest.raises(pm.OptionError, match="positive="):
        pm.sample_itemsets(baskets, by="discrimination")
    with pytest.raises(pm.TooManyPatterns):
        pm.sample_itemsets(baskets, 10**12)


@pytest.fixture(scope="module")
def candidates():
    return pm.mine_itemsets(pm.datasets.groceries(), kind="closed", top=1500)


@pytest.mark.parametrize("hidden", ["area", "size + support", "-support", "max_item_count / size"])
def test_ten_rounds_learn_a_hidden_measure(candidates, hidden):
    ranking, truth, seen = pm.LearnedRanking(candidates), candidates.column(hidden), []
    for _ in range(10):
        proposed = ranking.propose(10)
        seen += ranking.shown.tolist()
        ranking.feedback(order=np.argsort(-proposed.column(hidden)))
    assert len(set(seen)) == 100
    assert spearmanr(np.delete(ranking.scores(), seen), np.delete(truth, seen)).statistic > 0.7


@pytest.mark.parametrize("with_rows", [False, True])
def test_the_weights_minimise_the_loss(candidates, with_rows):
    ranking = pm.LearnedRanking(candidates[:200], with_rows=with_rows, measures="bond")
    assert not ranking.weights.any()
    ranking.propose(6)
    ranking.feedback(like=[0, 1], dislike=2, order=[5, 4, 3])
    ranking.propose(2)
    ranking.feedback(dislike=[0])
    assert len(ranking.pairs) == 3 + 2 * 2
    features = ranking.features(ranking.candidates).toarray()
    leads = features[ranking.pairs[:, 0]] - features[ranking.pairs[:, 1]]
    slope = -leads.T @ (1 / (1 + np.exp(leads @ ranking.weights))) + 2 * 0.5 * ranking.weights
    assert np.abs(slope).max() < 1e-5
    assert ranking.scores(ranking.best(3)) == pytest.approx(np.sort(ranking.scores())[:-4:-1])


def test_likes_bring_patterns_with_the_liked_item(candidates):
    ranking, item = pm.LearnedRanking(candidates), candidates[3]["pattern"][0]
    for _ in range(6):
        has_it = np.array([item in s for s in sets_of(ranking.propose())])
        ranking.feedback(like=np.flatnonzero(has_it), dislike=np.flatnonzero(~has_it))
    assert all(item in s for s in sets_of(ranking.propose(5, explore=0)))


@pytest.mark.parametrize(
    "feedback", [{"like": 3}, {"like": "tea"}, {"like": 0, "dislike": 0}, {"order": [1, 1]}]
)
def test_bad_feedback_is_refused(feedback):
    ranking = pm.LearnedRanking(pm.mine_rules(letters(T7), min_count=3), measures="conviction")
    ranking.propose(3)
    with pytest.raises(pm.OptionError):
        ranking.feedback(**feedback)
    assert not len(ranking.pairs)
