import random
from itertools import count

import numpy as np
import pytest

import patmine as pm
from tests.graphs.support import counts_of, in_networkx, pattern_of, random_graphs
from tests.oracles import graphs as oracle
from tests.support import KINDS

pytestmark = [
    pytest.mark.usefixtures("tiny_slices"),
    pytest.mark.parametrize("directed", [False, True]),
]
SEEDS = 40


def scope(draw, graphs):
    query = {"shape": draw.choice(["any", "any", "any", "tree", "path"])}
    query["min_size"] = draw.choice([0, 1, 1, 2])
    query["max_size"] = draw.choice([None, None, 2, 4])
    if option := draw.choice([None, None, None, "must_contain", "exclude", "only"]):
        query[option] = draw.choice(graphs[0][0])
    return query


def within(patterns, query):
    def is_admitted(labels, edges):
        return (
            query["min_size"] <= len(edges) <= (query["max_size"] or 99)
            and query.get("must_contain", labels[0]) in labels
            and query.get("exclude") not in labels
            and ("only" not in query or {*labels} == {query["only"]})
        )

    return {pattern: value for pattern, value in patterns.items() if is_admitted(*pattern)}


def with_classes(seed, directed, most=7, largest=6):
    graphs = random_graphs(seed, directed, most, largest)
    classes = [0, 1, *random.Random(seed).choices([0, 1], k=len(graphs) - 2)]
    data = pm.read_graphs(in_networkx(graphs, directed), target=classes)
    return graphs, data, {row for row, own in enumerate(classes) if own}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind(kind, directed):
    for seed in range(SEEDS):
        graphs, draw = random_graphs(seed, directed), random.Random(f"{kind}{seed}")
        query, least = scope(draw, graphs), draw.choice([1, 1, 2, 3])
        expected = within(oracle.of_kind(graphs, directed, kind, least, query["shape"]), query)
        data = pm.read_graphs(in_networkx(graphs, directed))
        found = pm.mine_subgraphs(data, kind=kind, min_count=least, **query)
        assert counts_of(found) == expected, seed
        textbook = pm.mine_subgraphs(data, kind=kind, min_count=least, algorithm="gspan", **query)
        assert textbook.to_polars().equals(found.to_polars()), seed


@pytest.mark.parametrize("kind", KINDS)
def test_renumbering_and_size_change_nothing(kind, directed):
    """Over 64 vertices, a mask no longer tells which of them an embedding has."""
    for seed in range(SEEDS // 2):
        graphs = random_graphs(seed, directed)
        one, other = (
            pm.mine_subgraphs(
                in_networkx(graphs, directed, *how), kind=kind, min_count=1, threads=n
            )
            for how, n in [((), 1), ((seed, 200), 3)]
        )
        assert one.to_text().equals(other.to_text()), seed


@pytest.mark.parametrize("kind", KINDS)
def test_the_best_under_a_condition(kind, directed):
    for seed in range(SEEDS // 2):
        graphs, by = random_graphs(seed, directed), ["count", "area", "size"][seed % 3]
        scores = [
            {"count": n, "area": n * len(edges), "size": len(edges)}[by]
            for (labels, edges), n in oracle.of_kind(graphs, directed, kind, 1).items()
            if 1 <= len(edges) <= 5 and len(edges) <= len(labels)
        ]
        query = {"top": 4, "by": by, "where": "size <= 5 and cycles <= 1", "min_count": 1}
        found = pm.mine_subgraphs(in_networkx(graphs, directed), kind=kind, **query)
        assert found.column(by).tolist() == sorted(scores, reverse=True)[:4], seed


def test_matching_in_other_graphs(directed, tmp_path):
    for seed in range(SEEDS // 2):
        mined, others = random_graphs(seed, directed), random_graphs(seed + 1, directed)
        others += mined[:2]
        found = pm.mine_subgraphs(in_networkx(mined, directed), min_count=1, min_size=0)
        found.save(tmp_path / "saved.parquet")
        loaded, covers = pm.load(tmp_path / "saved.parquet"), oracle.covers(others, directed)
        assert loaded.to_polars().equals(found.to_polars())
        data = pm.read_graphs(in_networkx(others, directed, seed))
        expected = [sorted(covers.get(pattern_of(row, directed), ())) for row in found]
        assert [np.flatnonzero(c).tolist() for c in loaded.transform(data).toarray().T] == expected
        assert loaded.evaluate(data).column("count").tolist() == [*map(len, expected)]
        last = loaded[-1]
        for row, images in loaded.rows(-1, data, vertices=True).rows():
            labels, edges = others[row]
            edges = edges if directed else edges | {(v, u): x for (u, v), x in edges.items()}
            assert [labels[v] for v in dict.fromkeys(images)] == last["vertices"]
            assert all(
                edges[images[e["source"]], images[e["target"]]] == e["label"] for e in last["edges"]
            )


def test_minimal_and_emerging_contrasts(directed):
    for seed in range(SEEDS):
        graphs, data, inside = with_classes(seed, directed)
        query, least = scope(random.Random(seed), graphs), 1 + (seed % 4 == 0)
        counts = oracle.two_counts(graphs, directed, inside, query["shape"])
        n_outside = len(graphs) - len(inside)
        for kind, expected in [
            ("minimal", oracle.minimal_contrasts(counts, directed)),
            (
                "emerging",
                {p: c for p, c in counts.items() if c[0] * n_outside >= 2 * c[1] * len(inside)},
            ),
        ]:
            found = pm.mine_subgraphs(data, kind=kind, positive=1, min_count=least, **query)
            expected = {p: c for p, c in within(expected, query).items() if c[0] >= least}
            assert counts_of(found, "count_target", "count_other") == expected, (seed, kind)


@pytest.mark.parametrize("shape", ["disconnected", "general"])
def test_minimal_contrasts_in_pieces(shape, directed, tmp_path):
    for seed in range(SEEDS // 2):
        graphs, data, inside = with_classes(seed, directed, 5, 5)
        query, least = scope(random.Random(seed), graphs) | {"shape": shape}, 1 + (seed % 4 == 0)
        query["min_size"] *= seed % 2
        found = pm.mine_subgraphs(data, kind="minimal", positive=1, min_count=least, **query)
        expected = oracle.minimal_in_pieces(graphs, directed, inside, shape == "general")
        assert counts_of(found) == {p: n for p, n in within(expected, query).items() if n >= least}
        assert found.column("size").tolist() == [len(row["edges"]) for row in found]
        found.save(tmp_path / "saved.parquet")
        loaded, other = pm.load(tmp_path / "saved.parquet"), in_networkx(graphs, directed, seed)
        assert loaded.to_text().equals(found.to_text())
        assert loaded.transform(other).sum(axis=0).tolist() == found.column("count").tolist()


@pytest.mark.parametrize("by", ["wracc", "confidence", "p_value"])
def test_the_best_contrasts(by, directed):
    for seed in range(SEEDS // 2):
        graphs, data, inside = with_classes(seed, directed)
        sizes = len(inside), len(graphs) - len(inside)
        score = {
            "wracc": lambda a, b, p, n: (a * n - b * p) / (p + n) ** 2,
            "confidence": lambda a, b, *_: a / (a + b),
            "p_value": oracle.fisher,
        }[by]
        counts = oracle.two_counts(graphs, directed, inside)
        scores = [score(*c, *sizes) for p, c in counts.items() if c[0] and 1 <= len(p[1]) <= 6]
        found = pm.mine_subgraphs(data, positive=1, top=5, by=by, alpha=None, diverse=False)
        expected = sorted(scores, reverse=by != "p_value")[:5]
        assert found.column(by).tolist() == pytest.approx(expected), seed


def test_corrections_count_the_tests(directed):
    for seed in range(SEEDS // 4):
        graphs, data, inside = with_classes(seed, directed, 20)
        p, n = len(inside), len(graphs) - len(inside)
        counts = {
            q: c
            for q, c in oracle.two_counts(graphs, directed, inside).items()
            if 1 <= len(q[1]) <= 3
        }
        best = [
            oracle.fisher(min(a + b, p), a + b - min(a + b, p), p, n) for a, b in counts.values()
        ]
        tests = next(m for m in count(1) if sum(x * m <= 0.9 + 1e-9 for x in best) <= m)
        query = {"positive": 1, "max_size": 3, "alpha": 0.9, "diverse": False, "top": None}
        found = pm.mine_subgraphs(data, **query)
        assert found.n_tests == tests, seed
        passing = {q for q, c in counts.items() if c[0] and oracle.fisher(*c, p, n) * tests <= 0.9}
        assert counts_of(found).keys() == passing, seed
        assert pm.mine_subgraphs(data, correction="bonferroni", **query).n_tests >= len(counts)
