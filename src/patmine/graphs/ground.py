"""Graphs as the kernels read them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Int32s, Int64s, int32s, int64s
from patmine.core.limits import check_limit
from patmine.core.sorting import LOW
from patmine.data.graphs import Graphs
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.graphs.codes import LABEL_BITS, MOST_LABELS, scrambled


class Ground(NamedTuple):
    """Each edge as two arcs, one from either end.

    Attributes
    ----------
    starts
        The first vertex of each graph.
    firsts
        The first arc of each vertex.
    keys
        For each arc, the place of its step in `steps`, which rise.
    twins
        For each vertex, the last one before it that it can swap with, or -1. An embedding that
        takes a vertex before its twin mirrors one that does not, so it is never needed.
    """

    starts: Int64s
    labels: Int32s
    firsts: Int32s
    heads: Int32s
    keys: Int32s
    steps: Int64s
    twins: Int32s
    n_steps: int
    n_kinds: int
    directed: int

    @classmethod
    def of(cls, data: Graphs, of_vertices: Vocabulary, of_edges: Vocabulary) -> Ground:
        """Lay graphs out in the codes of some labels. Those that they lack share the next code."""
        check_limit(max(len(of_vertices), len(of_edges)), MOST_LABELS, "different labels")
        folds = of_vertices.habits.ignore_case
        labels = _codes(data.vocabulary, of_vertices, folds)[data.labels]
        kinds = 2 * _codes(data.edge_vocabulary, of_edges, folds)[data.edge_labels]
        tails, directed = data.ends.ravel(), int(data.directed)
        order = np.sort(tails << 32 | np.arange(len(tails))) & LOW
        tails, heads = tails[order], data.ends[::-1].ravel()[order]
        kinds = np.append(kinds, kinds + directed)[order]
        own = kinds << LABEL_BITS | labels[heads]
        steps = pl.Series(own).unique().sort().to_numpy()
        firsts = np.append(0, np.bincount(tails, minlength=len(labels)).cumsum())
        twins = _twins(scrambled(data.owners, labels), firsts, tails, heads, kinds)
        return cls(
            int64s(data.starts),
            int32s(labels),
            int32s(firsts),
            int32s(heads),
            int32s(steps.searchsorted(own)),
            int64s(steps),
            twins,
            len(steps),
            2 * len(of_edges) + 2,
            directed,
        )


def _codes(own: Vocabulary, other: Vocabulary, ignore_case: bool) -> Int64s:
    if own is other:
        return np.arange(len(own))
    names = own.names
    if ignore_case and own.is_text and other.is_text:
        names = names.str.to_lowercase().replace(other.names.str.to_lowercase(), other.names)
    codes = other.codes_of(names)
    return int64s(np.where(codes == UNKNOWN, len(other), codes))


def _twins(colours: Int64s, firsts: Int64s, tails: Int64s, heads: Int64s, kinds: Int64s) -> Int32s:
    """Find the vertices of one colour that have the same neighbours, apart from each other."""
    marks = scrambled(heads, kinds)
    hashes = np.diff(np.append(0, marks.cumsum())[firsts]) + 3 * colours
    twins = np.full(len(colours), -1, np.int32)
    order = np.argsort(hashes, kind="stable")
    alike = np.flatnonzero(np.diff(hashes[order]) == 0)
    twins[order[alike + 1]] = order[alike]
    # Directed neighbours that can swap have two arcs between them, and go unnoticed.
    is_swap = (hashes[tails] - marks == hashes[heads] - scrambled(tails, kinds)) & (heads < tails)
    np.maximum.at(twins, tails[is_swap], int32s(heads[is_swap]))
    return twins
