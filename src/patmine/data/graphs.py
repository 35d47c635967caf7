"""Labelled graphs, encoded."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.errors import counted, import_extra
from patmine.core.ragged import Ragged
from patmine.core.sorting import LOW
from patmine.data.baskets import Baskets
from patmine.data.profile import Profile
from patmine.data.vocabulary import Vocabulary

NO_LABEL = ""


@dataclass(frozen=True, eq=False, repr=False)
class Graphs:
    """Simple graphs, as `read_graphs` returns them. Their vertices are numbered right through.

    Attributes
    ----------
    starts
        The first vertex of each graph, and then the number of vertices.
    vertex_ids
        The user's own id of each vertex.
    labels, edge_labels
        Codes, in `vocabulary` and in `edge_vocabulary`.
    ends
        Two rows: the source of each edge, and its target.
    weights
        Of each edge, if they were given.
    ids
        The user's own id of each graph, or else its position from 0.
    classes
        The class of each graph, or null.
    target
        Where the classes came from, unless they came unasked.
    """

    starts: Int64s
    vertex_ids: pl.Series
    labels: Int32s
    vocabulary: Vocabulary
    ends: Int64s
    edge_labels: Int32s
    edge_vocabulary: Vocabulary
    weights: Array | None
    directed: bool
    ids: pl.Series
    classes: pl.Series | None = None
    target: str | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])

    @property
    def summary(self) -> str:
        """The sizes, in words."""
        vertices = counted(len(self.labels), "vertex")
        edges = counted(len(self.edge_labels), "edge")
        graphs = counted(len(self), "directed graph" if self.directed else "graph")
        return f"{graphs}, {vertices}, {edges}"

    @cached_property
    def owners(self) -> Int64s:
        """The graph that each vertex belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @property
    def sizes(self) -> Int64s:
        """The number of edges in each graph."""
        return np.bincount(self.owners[self.ends[0]], minlength=len(self))

    @cached_property
    def baskets(self) -> Baskets:
        """The vertex labels that each graph has."""
        pairs = pl.Series(self.owners << 32 | self.labels).unique().sort().to_numpy()
        rows = Ragged.from_pairs(pairs >> 32, (pairs & LOW).astype(np.int32), len(self))
        counts = np.bincount(rows.values, minlength=len(self.vocabulary))
        return Baskets(rows, self.vocabulary, counts, noun="graph")

    def take(self, rows: Array) -> Graphs:
        """Select distinct graphs by position. They keep their ids."""
        vertices = Ragged(self.starts, np.arange(len(self.labels))).take(rows)
        numbers = np.full(len(self.labels), -1)
        numbers[vertices.values] = np.arange(len(vertices.values))
        edges = np.flatnonzero(numbers[self.ends[0]] >= 0)
        return replace(
            self,
            starts=vertices.offsets,
            vertex_ids=self.vertex_ids.gather(vertices.values),
            labels=self.labels[vertices.values],
            ends=numbers[self.ends[:, edges]],
            edge_labels=self.edge_labels[edges],
            weights=None if self.weights is None else self.weights[edges],
            ids=self.ids.gather(rows),
            classes=None if self.classes is None else self.classes.gather(rows),
        )

    def to_polars(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return a table of the edges and one of the vertices, which `read_graphs` reads back."""
        owners, (sources, targets) = self.ids.gather(self.owners), self.ends
        edges = {
            "graph": owners.gather(sources),
            "source": self.vertex_ids.gather(sources),
            "target": self.vertex_ids.gather(targets),
            "label": self.edge_vocabulary.names.gather(self.edge_labels),
        }
        labels = self.vocabulary.names.gather(self.labels)
        vertices = {"graph": owners, "vertex": self.vertex_ids, "label": labels}
        if self.weights is not None:
            edges["weight"] = pl.Series(self.weights)
        if self.classes is not None:
            vertices["class"] = self.classes.gather(self.owners)
        return pl.DataFrame(edges), pl.DataFrame(vertices)

    def profile(self) -> Profile:
        """Describe the graphs by their vertices' labels, and the thresholds worth trying."""
        counts, notes = self.baskets.item_counts, (*self.notes, f"{self.summary}.")
        profile = Profile.of(np.diff(self.starts), self.vocabulary.names, counts, notes)
        return replace(profile, noun="graph")


def as_networkx(labels: Iterable[Any], edges: Iterable[dict[str, Any]], directed: bool) -> Any:
    """Make a NetworkX graph of vertices from 0. Vertices and edges have a ``label``."""
    networkx = import_extra("networkx", "graphs")
    graph = networkx.DiGraph() if directed else networkx.Graph()
    graph.add_nodes_from((vertex, {"label": label}) for vertex, label in enumerate(labels))
    graph.add_edges_from((e["source"], e["target"], {"label": e["label"]}) for e in edges)
    return graph
