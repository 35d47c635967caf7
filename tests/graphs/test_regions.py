import random
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import patmine as pm
from tests.oracles import graphs as oracle

SEEDS = range(30)


def weighted(seed, n=8):
    draw = random.Random(seed)
    return {pair: draw.randint(1, 5) for pair in draw.sample([*combinations(range(n), 2)], 12)}


def edges(weights):
    return [(*pair, weight) for pair, weight in weights.items()]


def gains(seed):
    before, after = weighted(seed), weighted(-seed - 1)
    change = {pair: after.get(pair, 0) - before.get(pair, 0) for pair in before | after}
    return edges(before), edges(after), change


def test_average_degree_is_scored_truly_and_mostly_best():
    shares = []
    for seed in SEEDS:
        before, after, change = gains(seed)
        found = pm.find_regions(before, after)
        assert not found.complete
        score = found[0]["region_score"]
        assert score == pytest.approx(oracle.average_degree(change, {*found.rows(0)}))
        shares.append(
            score / max(oracle.average_degree(change, s) for s in oracle.subsets(range(8)))
        )
    assert np.mean(shares) > 0.97


def test_affinity_is_the_best_of_a_positive_clique():
    def peak(change, region):
        pairs = [[change.get((min(u, v), max(u, v)), 0) for u in region] for v in region]
        if len(region) < 2 or any(change.get(p, 0) <= 0 for p in combinations(sorted(region), 2)):
            return 0
        shares = np.linalg.pinv(pairs).sum(axis=1)
        return (x := shares / shares.sum()) @ pairs @ x if (shares > 0).all() else 0

    for seed in SEEDS:
        before, after, change = gains(seed)
        (row,) = pm.find_regions(before, after, kind="affinity")
        assert row["region_score"] == pytest.approx(peak(change, row["pattern"]))
        assert row["region_score"] == pytest.approx(
            max(peak(change, s) for s in oracle.subsets(range(8)))
        )


def test_the_scan_statistic_is_scored_truly_and_mostly_best():
    shares = []
    for pairs in ([*weighted(seed)] for seed in SEEDS):
        (row,) = pm.find_regions(pairs, kind="scan")
        assert row["region_score"] == pytest.approx(oracle.scan_statistic(pairs, {*row["pattern"]}))
        shares.append(
            row["region_score"]
            / max(oracle.scan_statistic(pairs, s) for s in oracle.subsets(range(8)))
        )
    assert np.mean(shares) > 0.85


@pytest.mark.parametrize("is_tree", [True, False])
def test_discrepancy_is_exact_on_trees(is_tree):
    for seed in SEEDS:
        graph = nx.random_labeled_tree(9, seed=seed) if is_tree else nx.Graph([*weighted(seed)])
        marked, reward = {*random.Random(seed).sample([*graph], 4)}, [0.6, 1, 2.5][seed % 3]
        found = pm.find_regions(graph, marked=marked, reward=reward)
        connected = [s for s in oracle.subsets([*graph]) if nx.is_connected(graph.subgraph(s))]
        best = max(oracle.discrepancy(marked, reward, region) for region in connected)
        assert found.complete == is_tree
        assert (region := {*found.rows(0)}) in connected
        assert found[0]["region_score"] == pytest.approx(oracle.discrepancy(marked, reward, region))
        assert found[0]["region_score"] >= best - 1e-9 - (not is_tree)


def test_with_no_gain_the_answer_is_one_vertex():
    found = pm.find_regions([("a", "b", 2)], [("a", "b", 1)])
    assert [*found] == [{"pattern": ["a"], "count": 1, "region_score": 0}]
    assert found.complete


def test_planted_regions_are_found_in_turn(tmp_path):
    before = nx.barabasi_albert_graph(2000, 3, seed=0)
    planted = [[*range(1000, 1030)], [*range(1500, 1520)]]
    after = nx.Graph([*before.edges, *(pair for own in planted for pair in combinations(own, 2))])
    for query in {"after": after}, {"after": after, "kind": "affinity"}:
        found = pm.find_regions(before, top=2, **query)
        assert all({*found.rows(i)} <= {*own} for i, own in enumerate(planted))
    assert pm.find_regions(after, kind="scan", top=2).transform()[planted[0]].sum() == 30
    assert pm.find_regions(after, kind="scan", max_size=10)[0]["count"] == 10
    found = pm.find_regions(before, after, top=3)
    assert [row["pattern"] for row in found] == planted
    assert "from 2,000 vertices" in found.header()
    found.save(tmp_path / "regions.parquet")
    swapped = pm.load(tmp_path / "regions.parquet").evaluate(after, before)
    assert swapped.column("region_score").tolist() == (-found.column("region_score")).tolist()


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"marked": ["ab"]}, "which is no vertex"),
        ({"kind": "discrepancy"}, "needs some vertices"),
        ({"kind": "scan", "after": [("a", "b")]}, "looks at one graph"),
        ({"reward": 2}, "belong to"),
    ],
)
def test_options_at_odds(query, message):
    with pytest.raises(pm.OptionError, match=message):
        pm.find_regions([("a", "b")], **query)


def test_a_vertex_with_no_edges_left_still_counts_in_its_region():
    found = pm.find_regions([(1, 2), (2, 3), (1, 3)], kind="average-degree")
    assert found.evaluate([(1, 2)])[0]["region_score"] == pytest.approx(2 / 3)


def test_the_default_finds_a_small_dense_region_of_one_sparse_graph():
    graph = nx.gnm_random_graph(5000, 15000, seed=0)
    graph.add_edges_from(nx.complete_graph(12).edges)
    assert pm.find_regions(graph)[0]["pattern"] == [*range(12)]
