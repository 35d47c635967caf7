"""One weighted graph, or the change between two, and the scores of its sets of vertices."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int64s
from patmine.core.errors import InputError, OptionError, near_matches, quoted
from patmine.core.options import several
from patmine.data.graphs import Graphs
from patmine.io.edges import clean_ids
from patmine.io.graphs import read_graphs

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Network:
    """Vertices in the order of their `ids`, and each edge once.

    Attributes
    ----------
    degrees
        The weight at each vertex, before any edges were set aside.
    """

    ids: pl.Series
    ends: Int64s
    weights: Array
    degrees: Array
    is_marked: Array

    @classmethod
    def read(cls, data: Any, after: Any, marked: Any) -> Network:
        """Read a graph, or what a graph `after` it has gained."""
        from scipy.sparse import coo_array

        graphs = [_one_graph(each) for each in (data, after) if each is not None]
        own = clean_ids([graph.vertex_ids for graph in graphs], False)
        ids = pl.concat(own).unique().sort().rename("vertex")
        ends, weights = [], []
        for graph, names, sign in zip(graphs, own, (-1, 1)[-len(graphs) :], strict=True):
            ends.append(np.sort(ids.search_sorted(names).to_numpy()[graph.ends], axis=0))
            weights.append(
                sign * (np.ones(len(graph.edge_labels)) if graph.weights is None else graph.weights)
            )
        cells = np.concatenate(weights), tuple(np.hstack(ends))
        change = coo_array(cells, shape=(len(ids), len(ids))).tocsr()
        change.eliminate_zeros()
        pairs, net = np.array(change.tocoo().coords, np.int64), change.data
        degrees = np.bincount(pairs.ravel(), np.tile(net, 2), len(ids))
        return cls(ids, pairs, net, degrees, _marks(ids, marked))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def matrix(self) -> csr_array:
        """The weights, both ways."""
        from scipy.sparse import csr_array

        cells = np.tile(self.weights, 2), (self.ends.ravel(), self.ends[::-1].ravel())
        return csr_array(cells, shape=(len(self), len(self)))

    def keeping(self, edges: Array) -> Network:
        """Set aside the edges that are not marked."""
        return replace(self, ends=self.ends[:, edges], weights=self.weights[edges])

    def places_of(self, ids: pl.Series) -> Array:
        """Return the position of each of some vertices, or -1."""
        texts, own = ids.cast(pl.String), self.ids.cast(pl.String)
        return texts.replace_strict(
            own, np.arange(len(own)), default=-1, return_dtype=pl.Int64
        ).to_numpy()

    def weight_within(self, vertices: Array) -> float:
        """Add up the edges among some vertices."""
        return float(self.matrix[vertices][:, vertices].sum() / 2)

    def average_degree(self, weight: Any, size: Any, _: Any) -> Any:
        """Score sets by the weight within them, their size, and the sum of their degrees."""
        return 2 * weight / np.maximum(size, 1)

    def scan_statistic(self, weight: Any, _: Any, volume: Any) -> Any:
        """Score the same by how far their weight is above what their degrees lead one to expect."""
        from scipy.special import rel_entr

        total = self.degrees.sum() / 2
        expected = volume**2 / (4 * total or 1)
        outside = rel_entr(np.maximum(total - weight, 0), np.maximum(total - expected, 0))
        return np.where(weight > expected * (1 + 1e-9), rel_entr(weight, expected) + outside, 0.0)


def _one_graph(data: Any) -> Graphs:
    graph = read_graphs(data)
    if len(graph) != 1:
        raise InputError(f"Regions are found in one graph, and this has {len(graph):,}.")
    if graph.directed:
        raise InputError("Regions are found in undirected graphs. List each pair of vertices once.")
    if not len(graph.labels):
        raise InputError("The graph has no vertices.")
    return graph


def _marks(ids: pl.Series, marked: Any) -> Array:
    texts, wanted = (
        ids.cast(pl.String),
        pl.Series([str(v).strip() for v in several(marked)], dtype=pl.String),
    )
    for name in wanted.filter(~wanted.is_in(texts.implode())).head(1):
        raise OptionError(
            f"`marked=` names {quoted(name)}, which is no vertex. {near_matches(name, ids)}"
        )
    return texts.is_in(wanted.implode()).to_numpy()
