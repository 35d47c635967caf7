"""Growing one tree. Every row passes down it, so a node's totals are those of the whole data."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from patmine.contrast.trees.splits import (
    GRADED,
    LEAST_GAIN,
    MOST_TERMS,
    PLANE_CUTS,
    Bench,
    Cells,
    best_plane,
    best_test,
    sides_of,
    sum_of,
)
from patmine.core.arrays import Array, Int32s
from patmine.core.kernel import inlined, kernel, subroutine

# The test that leads to a node. One of several `terms` has its weights and cut in `plane`.
NODE = np.dtype(
    [
        *((name, np.int32) for name in ("parent", "depth", "test", "side", "terms", "start")),
        ("columns", np.int32, MOST_TERMS),
        ("plane", np.float64, MOST_TERMS + 1),
    ],
    align=True,
)
_FIRST_ROOM = 4096
_FULL = -1


class Recipe(NamedTuple):
    """What makes one tree differ from another.

    Attributes
    ----------
    weights
        Of the rows, in choosing the splits.
    bans
        For each test, the depth from which it may be used.
    ranks
        For the top levels, the rank from 0 of the column to split by.
    n_tried
        The random columns to try at a node. It tries more while none of them splits it.
    least_counts
        A node is split only if it has so many rows of some class.
    """

    weights: Array
    bans: Int32s
    ranks: Int32s
    n_tried: int
    by_hellinger: bool
    most_terms: int
    most_depth: int
    least_counts: Array
    seed: int


class Tree(NamedTuple):
    """The nodes, each after its parent, with their rows of each class, and each row's last node."""

    nodes: Any
    totals: Array
    ends: Int32s


class _Room(NamedTuple):
    """A stack of the waiting nodes and of their rows, and what choosing a split needs."""

    waiting: Int32s
    rows: Int32s
    degrees: Array
    order: Int32s
    gains: Array
    tests: Int32s
    columns: Int32s
    plane: Array
    no_bans: Int32s


def grow(cells: Cells, recipe: Recipe) -> Tree:
    """Grow a tree."""
    (n_columns, n_rows), n_classes = cells.places.shape, len(recipe.least_counts)
    n_places = max(int(np.diff(cells.first_tests).max(initial=0)), PLANE_CUTS) + 2
    n_nodes, n_entries = _FIRST_ROOM + n_rows // 2, n_rows * (1 + 3 * bool(len(cells.grades)))
    while True:
        bench = Bench(  # type: ignore[call-arg]
            *np.empty((2, n_rows), np.int32),
            *np.empty((2, n_rows)),
            *np.empty((3, n_classes)),
            np.zeros((n_places, n_classes)),
            np.zeros(n_places // 64 + 1, np.int64),
            np.empty((2, MOST_TERMS + 1)),
            np.empty((MOST_TERMS, MOST_TERMS + 1)),
            recipe.by_hellinger,
        )
        room = _Room(
            np.zeros(n_nodes, np.int32),
            np.arange(n_entries, dtype=np.int32),
            np.ones(n_entries),
            np.arange(n_columns, dtype=np.int32),
            np.empty(n_columns),
            np.empty(n_columns, np.int32),
            np.empty(MOST_TERMS, np.int32),
            np.empty(MOST_TERMS + 1),
            np.zeros(PLANE_CUTS, np.int32),
        )
        tree = Tree(np.zeros(n_nodes, NODE), np.zeros((n_nodes, n_classes)), np.empty(n_rows, "i4"))
        if (count := _grow(cells, recipe, bench, room, tree)) != _FULL:
            return Tree(tree.nodes[:count].copy(), tree.totals[:count].copy(), tree.ends)
        n_nodes, n_entries = 4 * n_nodes, 2 * n_entries


@kernel
def _grow(cells: Cells, recipe: Recipe, bench: Bench, room: _Room, tree: Tree) -> int:
    np.random.seed(recipe.seed)
    nodes, n_nodes, n_waiting, stop = tree.nodes, 1, 1, len(cells.classes)
    while n_waiting:
        n_waiting -= 1
        node = room.waiting[n_waiting]
        start, left = nodes[node].start, n_nodes
        if left + 2 > len(nodes):
            return _FULL
        count = _load(cells, recipe, bench, room, tree, node, stop)
        if not (count and _choose(cells, recipe, bench, room, nodes, node, left, count)):
            stop = start
            continue
        middle, n_left = _divide(cells, bench, room, nodes[left], start, stop)
        # Rounding can put all the rows on one side of a sum's cut.
        stop = middle + n_left if n_left and middle > start else start
        if stop == start:
            continue
        if stop > len(room.rows):
            return _FULL
        for entry in range(n_left):
            room.rows[middle + entry] = bench.rows[entry]
            room.degrees[middle + entry] = bench.degrees[entry]
        nodes[left].parent, nodes[left].depth = node, nodes[node].depth + 1
        nodes[left + 1] = nodes[left]
        nodes[left].start, nodes[left + 1].start, nodes[left + 1].side = middle, start, 1
        room.waiting[n_waiting], room.waiting[n_waiting + 1] = left + 1, left
        n_nodes, n_waiting = n_nodes + 2, n_waiting + 2
    return n_nodes


@inlined
def _load(
    cells: Cells, recipe: Recipe, bench: Bench, room: _Room, tree: Tree, node: int, stop: int
) -> int:
    """Total a node's rows, and put them on the bench. Return their number, or 0 for a leaf."""
    count, n_present, is_common = 0, 0, False
    for c in range(len(bench.node)):
        bench.node[c] = 0.0
    for entry in range(tree.nodes[node].start, stop):
        row, degree = room.rows[entry], room.degrees[entry]
        c, weight = cells.classes[row], recipe.weights[row]
        tree.ends[row] = node
        tree.totals[node, c] += degree
        bench.node[c] += weight * degree
        bench.rows[count], bench.classes[count] = row, c
        bench.weights[count], bench.degrees[count] = weight, degree
        count += weight > 0
    for c in range(len(bench.node)):
        n_present += bench.node[c] > 0
        is_common |= tree.totals[node, c] >= recipe.least_counts[c]
    return (
        count if n_present > 1 and is_common and tree.nodes[node].depth < recipe.most_depth else 0
    )


@inlined
def _choose(
    cells: Cells,
    recipe: Recipe,
    bench: Bench,
    room: _Room,
    nodes: Any,
    node: int,
    child: int,
    count: int,
) -> bool:
    """Write the test that splits a node into its first child, if any gains."""
    order, gains, depth = room.order, room.gains, nodes[node].depth
    tried = n_gaining = 0
    while tried < len(order) and (tried < recipe.n_tried or not n_gaining):
        if recipe.n_tried < len(order):
            other = np.random.randint(tried, len(order))
            order[tried], order[other] = order[other], order[tried]
        column, gains[tried] = order[tried], 0.0
        if not (cells.kinds[column] == GRADED and _is_on_path(nodes, node, column)):
            gains[tried], room.tests[tried] = best_test(
                cells, bench, count, column, recipe.bans, depth
            )
        n_gaining, tried = n_gaining + (gains[tried] > LEAST_GAIN), tried + 1
    best, gain = 0, 0.0
    for _ in range(min(recipe.ranks[depth] + 1 if depth < len(recipe.ranks) else 1, n_gaining)):
        for place in range(tried):
            best = place if gains[place] > gains[best] else best
        gain, gains[best] = gains[best], 0.0
    if n_gaining:
        nodes[child].columns[0], nodes[child].terms = order[best], 1
        nodes[child].test = room.tests[best]
        if recipe.most_terms > 1 and cells.is_number[order[best]]:
            _add_terms(cells, recipe, bench, room, nodes[child], count, tried, gain)
    return n_gaining > 0


@inlined
def _is_on_path(nodes: Any, node: int, column: int) -> bool:
    while node and nodes[node].columns[0] != column:
        node = nodes[node].parent
    return node != 0


@subroutine
def _add_terms(
    cells: Cells,
    recipe: Recipe,
    bench: Bench,
    room: _Room,
    test: Any,
    count: int,
    tried: int,
    best: float,
) -> None:
    """Add to a test's column, one at a time, the other column with which it gains the most."""
    for n_terms in range(2, recipe.most_terms + 1):
        for place in range(tried * (test.terms == n_terms - 1)):
            column = room.columns[n_terms - 1] = room.order[place]
            is_new = cells.is_number[column]
            for term in range(n_terms - 1):
                room.columns[term] = test.columns[term]
                is_new &= test.columns[term] != column
            for c in range((1 if len(bench.node) == 2 else len(bench.node)) * is_new):
                gain = best_plane(
                    cells, bench, count, c, room.columns, n_terms, room.plane, room.no_bans
                )
                if gain > best + LEAST_GAIN:
                    best, test.terms, test.columns[n_terms - 1] = gain, n_terms, column
                    for term in range(MOST_TERMS + 1):
                        test.plane[term] = room.plane[term]


@inlined
def _divide(
    cells: Cells, bench: Bench, room: _Room, test: Any, start: int, stop: int
) -> tuple[int, int]:
    """Move the first child's rows to the bench. Return the second's end, and how many moved."""
    middle, n_left, column, own_test = start, 0, test.columns[0], test.test
    for entry in range(start, stop):
        row, degree = room.rows[entry], room.degrees[entry]
        if test.terms == 1:
            fit, miss = sides_of(cells, column, own_test, row)
        else:
            total = sum_of(cells, test.columns, test.plane, test.terms, row)
            fit, miss = 1.0 * (total < test.plane[-1]), 1.0 * (total >= test.plane[-1])
        bench.rows[n_left], bench.degrees[n_left] = row, min(degree, fit)
        room.rows[middle], room.degrees[middle] = row, min(degree, miss)
        n_left, middle = n_left + (fit > 0), middle + (miss > 0)
    return middle, n_left
