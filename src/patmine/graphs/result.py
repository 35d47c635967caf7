"""Results whose patterns are subgraphs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.core.text import cell_texts
from patmine.data.attributes import AGGREGATES
from patmine.data.graphs import NO_LABEL, Graphs, as_networkx
from patmine.data.sequences import nested
from patmine.data.vocabulary import Vocabulary
from patmine.graphs import spelling
from patmine.graphs.ground import Ground
from patmine.graphs.matching import covers_of, embeddings_of, tallies_of
from patmine.graphs.scope import IN_PIECES
from patmine.io.graphs import read_graphs
from patmine.itemsets.facts import Sources
from patmine.measures.expression import Fact
from patmine.patterns.origin import Origin
from patmine.query.hunt import Hunted

GRAPH_FACTS = frozenset({"count", "rows", "size", "cycles", "contains", *AGGREGATES})


class GraphPatterns(Hunted):
    """Patterns, as minimum DFS codes. The vocabulary has the labels of vertices."""

    part_names: ClassVar[tuple[str, ...]] = ("pattern",)
    view_names: ClassVar[tuple[str, ...]] = ("drawings", "bars")
    _row_noun = "graph"

    @property
    def directed(self) -> bool:
        """Whether a match keeps the direction of each edge."""
        return bool(self.origin.query.get("directed"))

    @classmethod
    def encoded(
        cls,
        frame: pl.DataFrame,
        codes: Callable[[pl.Series], Ragged],
        _: Vocabulary,
        origin: Origin,
    ) -> dict[str, Ragged]:
        """Undo `decoded`. `codes` encodes lists of vertex labels."""
        return {"pattern": spelling.encode(frame, codes, _of_edges(origin))}

    def decoded(self) -> list[pl.Series]:
        """Return the labels of the `vertices`, and the `edges` between their places from 0."""
        return spelling.decode(
            self.parts["pattern"], self.vocabulary, _of_edges(self.origin), self._in_pieces
        )

    def in_spmf(self, part: Ragged) -> Ragged:
        """Refuse: a line of items cannot hold a graph."""
        raise OptionError("SPMF's format has no place for edges. Choose CSV or Parquet.")

    def to_text(self) -> pl.DataFrame:
        """Return a row for each pattern, as one text like ``{O = N@1 - O, N@1 - C}``."""
        of_edges = _of_edges(self.origin)
        texts = spelling.spell(self.parts["pattern"], self.vocabulary, of_edges, self.directed)
        return pl.DataFrame({"pattern": texts} | self.labels(cell_texts) | self.numbers())

    def to_networkx(self, index: int | None = None) -> Any:
        """Return one pattern as a NetworkX graph, or a list of all. Each has its measures."""
        graphs = []
        for row in self if index is None else self._one(index):
            graphs.append(as_networkx(row.pop("vertices"), row.pop("edges"), self.directed))
            graphs[-1].graph.update(row)
        return graphs if index is None else graphs[0]

    def rows(self, index: int, data: Any = None, *, vertices: bool = False) -> Any:
        """Return the ids of the graphs that hold one pattern.

        With `vertices`, return a frame instead: for each of them, the ids of the `vertices` of one
        match, in the order of the pattern's.
        """
        if not vertices:
            return super().rows(index, data)
        data = self._data_or_own(data)
        graphs, images = embeddings_of(self._ground(data), self._one(index).parts["pattern"])
        offsets = np.arange(len(graphs) + 1) * images.shape[1]
        matched = nested(offsets, data.vertex_ids.gather(images.ravel()))
        return pl.DataFrame({"graph": data.ids.gather(graphs), "vertices": matched})

    def fact(self, fact: Fact, rows: slice) -> Any:
        """Return a fact that is held, for some of the patterns. Their size is in edges."""
        if fact.name == "size" and self._in_pieces:
            return spelling.sizes_of(self.parts["pattern"].take(rows), True)
        values = super().fact(fact, rows)
        return values - 1 if fact.name == "size" else values

    @property
    def _in_pieces(self) -> bool:
        return self.origin.query.get("shape") in IN_PIECES

    def _ground(self, data: Graphs) -> Ground:
        return Ground.of(data, self.vocabulary, _of_edges(self.origin))

    def _read(self, data: Any, target: Any = None) -> Graphs:
        graphs = read_graphs(data, directed=self.directed, target=target)
        if len(graphs.labels):
            _check_labels(self.vocabulary, graphs.vocabulary, "vertices")
        if len(graphs.edge_labels) and self.column("size").any():
            _check_labels(_of_edges(self.origin), graphs.edge_vocabulary, "edges")
        return graphs

    def _covers(self, data: Graphs, run: Run) -> Ragged:
        return covers_of(self._ground(data), self.parts["pattern"], run)

    def _recount(self, data: Graphs, run: Run) -> dict[str, Array]:
        return {"count": tallies_of(self._ground(data), self.parts["pattern"], None, run) & LOW}

    def _compute(self, fact: Fact) -> Array:
        vertices = spelling.vertices_of(self.parts["pattern"])
        if fact.name == "cycles":
            return self.parts["pattern"].lengths - vertices.lengths
        if fact.measure.depends_on != "items":
            raise OptionError("To count by class, mine contrasts: they have count_target.")
        baskets = None if self.data is None else self.data.baskets
        return Sources(self.vocabulary, baskets, self.attributes).compute(fact, vertices)


class Subgraphs(GraphPatterns):
    """Subgraphs, with the columns `vertices`, `edges`, `count` and `support`."""

    name = "subgraphs"
    count_names = ("count",)
    fact_names = GRAPH_FACTS
    ranking = ("count",)


def _check_labels(mined: Vocabulary, given: Vocabulary, things: str) -> None:
    """Refuse graphs that could hold no pattern, as only one side was read with labels."""
    old, new = ({*own.names.head(2)} for own in (mined, given))
    if old and {NO_LABEL} in (old, new) and NO_LABEL not in old & new:
        raise InputError(
            f"The {things} of these graphs have {'no ' * (NO_LABEL in new)}labels, unlike the "
            "mined ones. Give `read_graphs` the same options for both."
        )


def _of_edges(origin: Origin) -> Vocabulary:
    is_text = any(isinstance(label, str) for label in origin.edge_labels)
    return Vocabulary(pl.Series("item", origin.edge_labels, pl.String if is_text else pl.Int64))
