"""What the tests of graphs share."""

import random
from itertools import combinations, permutations

import networkx as nx

from tests.oracles.graphs import identity


def random_graphs(seed, directed, most=6, largest=6):
    """Few labels, so that patterns have symmetries. Some graphs are variants of the first."""
    draw, graphs = random.Random(seed), []
    names, kinds = draw.choice(["a", "ab", "aab", "abc"]), draw.choice([[0], [0], [3, 7]])
    for _ in range(draw.randint(2, most)):
        n = draw.randint(1, largest)
        pairs = [*(permutations if directed else combinations)(range(n), 2)]
        pairs = draw.sample(pairs, min(len(pairs), draw.randint(2, 7)))
        graph = draw.choices(names, k=n), {pair: draw.choice(kinds) for pair in pairs}
        if graphs and draw.random() < 0.4:
            graph = graphs[0][0], {p: x for p, x in graphs[0][1].items() if draw.random() < 0.85}
        graphs.append(graph)
    return graphs


def in_networkx(graphs, directed=False, seed=None, padding=0):
    """With a seed, shuffle the vertices and the edges, among so many that have the label 'z'."""
    draw, converted = random.Random(seed), []
    for labels, edges in graphs:
        nodes = [(v, {"label": label}) for v, label in enumerate([*labels, *"z" * padding])]
        links = [(*pair, {"label": label}) for pair, label in edges.items()]
        converted.append(graph := nx.DiGraph() if directed else nx.Graph())
        graph.add_nodes_from(nodes if seed is None else draw.sample(nodes, len(nodes)))
        graph.add_edges_from(links if seed is None else draw.sample(links, len(links)))
    return converted


def pattern_of(row, directed=False):
    edges = {(edge["source"], edge["target"]): edge["label"] for edge in row["edges"]}
    return identity(dict(enumerate(row["vertices"])), edges, directed)


def counts_of(found, *columns):
    counts = {
        pattern_of(row, found.directed): tuple(map(row.get, columns)) or row["count"]
        for row in found
    }
    assert len(counts) == len(found), "a pattern is repeated"
    return counts


def texts(found):
    return dict(found.to_text().select("pattern", "count").rows())
