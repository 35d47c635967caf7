"""A result of each family, whose names are all hostile."""

from functools import cache

import networkx as nx
import numpy as np
import polars as pl

import patmine as pm

NAMES = [
    "<b>bold</b>",
    "<img src=x onerror=alert(1)>",
    "</script><i>x",
    "<a href=//a.b>y</a>",
    "$x$ &amp; %{y}",
    "long " * 60 + "name",
]


@cache
def baskets():
    random = np.random.default_rng(0)
    holds = random.random((300, len(NAMES))) < 0.3
    holds[:, 1] |= holds[:, 0]
    holds[:, 3] |= holds[:, 2]
    return pm.read_baskets(
        [[n for n, held in zip(NAMES, row, strict=True) if held] for row in holds]
    )


@cache
def table():
    random = np.random.default_rng(0)
    kind, age = random.choice(NAMES[:3], 400), random.integers(18, 80, 400)
    is_hit = (kind == NAMES[0]) | (age > 65)
    columns = {"<u>kind</u>": kind, "age": age, "<s>y</s>": np.where(is_hit, *NAMES[3:5])}
    return pm.read_table(pl.DataFrame(columns | {"spend": age + 50.0 * is_hit}), ignore="spend")


def _sequences():
    random = np.random.default_rng(0)
    rows = [[*random.choice(NAMES[2:], 4), *NAMES[:2] * (row % 2)] for row in range(80)]
    return pm.read_sequences(rows), [row % 2 for row in range(80)]


def _graphs():
    graphs = [nx.cycle_graph(3 + row % 2) for row in range(40)]
    for graph in graphs:
        nx.set_node_attributes(graph, dict(enumerate(NAMES)), "label")
        nx.set_edge_attributes(graph, {e: NAMES[sum(e) % 2] for e in graph.edges}, "label")
    return pm.read_graphs(graphs), [row % 2 for row in range(40)]


_MINERS = {
    "itemsets": lambda: pm.mine_itemsets(baskets(), min_count=5),
    "skyline": lambda: pm.mine_itemsets(baskets(), skyline=["count", "size"], min_count=5),
    "rules": lambda: pm.mine_rules(baskets(), min_count=2, max_consequent=None),
    "negative": lambda: pm.mine_rules(baskets(), min_count=30, kind="negative"),
    "contrasts": lambda: pm.mine_contrasts(table(), target="<s>y</s>"),
    "jumping": lambda: pm.mine_contrasts(table(), target="<s>y</s>", kind="jumping", max_size=2),
    "means": lambda: pm.mine_contrasts(table(), target="spend"),
    "change": lambda: pm.mine_contrasts(baskets(), [NAMES[:1], NAMES[4:]] * 50),
    "sequences": lambda: pm.mine_sequences(_sequences()[0], min_count=10),
    "journeys": lambda: pm.mine_sequences(_sequences()[0], target=_sequences()[1]),
    "sequence-rules": lambda: pm.mine_sequence_rules(_sequences()[0], min_count=10),
    "episodes": lambda: pm.mine_episodes(_sequences()[0], min_count=30, max_gap=1),
    "subgraphs": lambda: pm.mine_subgraphs(_graphs()[0], min_count=5),
    "fragments": lambda: pm.mine_subgraphs(_graphs()[0], target=_graphs()[1]),
    "summary": lambda: pm.summarize(baskets()),
}
FAMILIES = [*_MINERS]


@cache
def result(family):
    return _MINERS[family]()


def views_of(found):
    is_table = isinstance(found.data, pm.Table)
    return [view for view in found.views if is_table or not view.startswith("vax")]
