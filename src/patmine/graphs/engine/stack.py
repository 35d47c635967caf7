"""The state of the search's kernel.

A pattern's *embeddings* are four cells each: an occurrence, a mask of their vertices modulo 64, a
mark of their graph, and a link that joins use. An *occurrence* is the address of the embedding of
one vertex fewer, above the last vertex. A *leg* is a token that may come next, and where.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.kernel import inlined
from patmine.core.sorting import LOW
from patmine.graphs.ground import Ground

MASK, MARK, LINK, EMBEDDING = 1, 2, 3, 4
TOKEN, START, STOP, TALLY, IS_MINIMUM, LEG = range(6)
IN_TARGET, IS_LARGE, GRAPH = 1, 2, 4  # in a mark, above whose low half the joins chain embeddings
NO_VERTEX = LOW
DEPTH, N_FOUND, WORK, CELLS, LEGS = range(5)
FREQUENT, CLOSED, MAXIMAL = range(3)
ANY, TREE, PATH = range(3)
MOST_FOUND, MOST_TOKENS = 1 << 13, 1 << 17


class Aim(NamedTuple):
    """What the kernel looks for.

    Attributes
    ----------
    least
        By size, the count in the target class that a pattern of that size or more needs.
    allowed
        By vertex label.
    stops_at_jumps
        Whether a pattern that is in no graph outside the class may be part of no other.
    is_textbook
        Whether to find all legs in the graphs, as gSpan does, and inherit none.
    """

    least: Int64s
    min_count: int
    min_size: int
    max_size: int
    allowed: Array
    kind: int
    shape: int
    stops_at_jumps: bool
    is_textbook: bool


class Stack(NamedTuple):
    """A frame for each prefix of the `code`, from the empty one, and room to work in.

    Attributes
    ----------
    bottoms, middles, tops
        By frame: its embeddings, and then its legs' occurrences, lie between these `cells`.
    nexts, stops, ends
        By frame, places in `legs`: the next to try, the end of those to try, and of all.
    tallies, lasts, cursors, touched
        By slot, which is a step to a new vertex or an edge to an old one, what a scan has found.
    """

    state: Int64s
    cells: Int64s
    legs: Int64s
    code: Int64s
    n_vertices: Int64s
    bottoms: Int64s
    middles: Int64s
    tops: Int64s
    nexts: Int64s
    stops: Int64s
    ends: Int64s
    tallies: Int64s
    lasts: Int64s
    cursors: Int64s
    touched: Int64s
    found_tokens: Int64s
    found_offsets: Int64s
    found_tallies: Int64s

    @classmethod
    def of(cls, ground: Ground, max_size: int, cells: Int64s, legs: Int64s) -> Stack:
        """Make a stack whose frames are yet to be set."""
        frames = np.zeros((8, max_size + 3), np.int64)
        slots = np.zeros((4, ground.n_steps + (max_size + 2) * ground.n_kinds), np.int64)
        found = (np.empty(size + 1, np.int64) for size in (MOST_TOKENS, MOST_FOUND, MOST_FOUND))
        return cls(np.zeros(5, np.int64), cells, legs, *frames, *slots, *found)


@inlined
def weight_of(mark: int) -> int:
    """Return what a graph adds to a tally."""
    return 1 + ((mark & IN_TARGET) << 32)


@inlined
def holds(cells: Int64s, embedding: int, vertex: int, n_vertices: int) -> bool:
    """Say whether an embedding has a vertex. In a graph of up to 64 vertices, its mask knows."""
    if not cells[embedding + MASK] >> (vertex & 63) & 1:
        return False
    return not cells[embedding + MARK] & IS_LARGE or (
        place_of(cells, embedding, vertex, n_vertices) >= 0
    )


@inlined
def place_of(cells: Int64s, embedding: int, vertex: int, n_vertices: int) -> int:
    """Return the pattern's vertex that an embedding puts on a graph's, or -1."""
    place = n_vertices - 1
    while place >= 0 and cells[embedding] & LOW != vertex:
        embedding, place = cells[embedding] >> 32, place - 1
    return place
