"""What graphs cost beside the race: other kinds, more copies, and planted regions."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
import polars as pl

import patmine as pm
from benchmarks.races import as_keywords, timed
from benchmarks.workloads import GRAPHS

_VERTICES, _EDGES, _PLANTED = 200_000, 1_000_000, 100


def subgraph_table(repeats: int) -> Iterator[list[str]]:
    yield ["Data", "Query", "Patterns", "Seconds"]
    names = ("Compound_422.gspan", "MUTAG")
    compounds, mutag = (pm.read_graphs(GRAPHS / name) for name in names)
    kinds = ("frequent", "closed", "maximal", "generator")
    jobs = [
        *(("Compound_422", compounds, {"min_count": 26, "kind": kind}) for kind in kinds),
        ("Compound_422", compounds, {"min_count": 26, "algorithm": "gspan"}),
        ("Compound_422, 10 copies", _copies(compounds, 10), {"min_count": 260}),
        ("Compound_422", compounds, {}),
        ("MUTAG", mutag, {}),
        ("MUTAG", mutag, {"kind": "minimal", "min_count": 10}),
    ]
    for name, data, query in jobs:
        seconds, found = timed(partial(_frame, data, query), repeats)
        yield [name, as_keywords(query), f"{len(found):,}", f"{seconds:.2g}"]


def region_table() -> Iterator[list[str]]:
    """Plant half of the pairs of some vertices in a random graph whose degrees have a long tail."""
    yield ["Query", "Vertices found", "Of them, planted", "Seconds"]
    random = np.random.default_rng(0)
    planted = random.choice(_VERTICES, _PLANTED, replace=False)
    pairs = np.array([*combinations(planted, 2)])
    before, after = (_VERTICES * random.random((2, _EDGES, 2)) ** 2).astype(np.int64)
    before, after = (
        _simple(before),
        _simple(np.vstack([after, pairs[random.random(len(pairs)) < 0.5]])),
    )
    decoys = random.choice(_VERTICES, _PLANTED)
    marked = [*planted, *np.intersect1d(decoys, after)]
    jobs = [
        (partial(pm.find_regions, before, after), {"kind": "average-degree"}),
        (partial(pm.find_regions, before, after), {"kind": "affinity"}),
        (partial(pm.find_regions, after), {"kind": "scan"}),
        (partial(pm.find_regions, after), {"kind": "scan", "max_size": 1000}),
        (partial(pm.find_regions, after, marked=marked), {"kind": "discrepancy"}),
    ]
    for find, query in jobs:
        seconds, found = timed(partial(find, **query), 0)
        region = found[0]["pattern"]
        yield [
            as_keywords(query),
            f"{len(region):,}",
            f"{np.isin(region, planted).sum()}",
            f"{seconds:.2g}",
        ]


def _frame(data: pm.Graphs, query: dict) -> pl.DataFrame:
    return pm.mine_subgraphs(data, **query).to_polars()


def _copies(data: pm.Graphs, copies: int) -> pm.Graphs:
    edges, vertices = (
        pl.concat(table.with_columns(pl.col("graph") * copies + copy) for copy in range(copies))
        for table in data.to_polars()
    )
    return pm.read_graphs(edges, vertices=vertices)


def _simple(pairs: np.ndarray) -> np.ndarray:
    pairs = np.sort(pairs[pairs[:, 0] != pairs[:, 1]])
    return np.column_stack(divmod(np.unique(pairs @ [_VERTICES, 1]), _VERTICES))
