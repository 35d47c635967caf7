"""Batches of patterns with their occurrences, and what every way to grow them shares.

A kernel takes some nodes of one batch. For each, it counts the tokens that may follow, opens a
child for those that are frequent, and delivers the children's occurrences into a new batch.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.kernel import inlined
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW

ENTRY = 0x7FFFFFFF  # these bits of an occurrence hold the entry at which it ends
DROPPED, STORED, FIRST_CELL = range(3)  # where the cursor of a token with no child points
N_NODES, TOP, WORK, ROOM = range(4)  # `Scratch.status`; from ROOM on, what a node asks for
SLICE = (1 << 14, 1 << 18, 1 << 17, 1 << 21)  # nodes, tokens, cells, and entries read


class Nodes(NamedTuple):
    """Patterns, each with its occurrences ``cells[starts[i]:stops[i]]``. Siblings stand together.

    Attributes
    ----------
    parents
        Positions in the batch that these grew from.
    homes, store
        For a node whose suffixes have an index, its place in the cells of some ancestor; else 0.
    """

    offsets: Int64s
    tokens: Int32s
    parents: Int64s
    tallies: Int64s
    starts: Int64s
    stops: Int64s
    homes: Int64s
    cells: Int64s
    store: Int64s

    @classmethod
    def root(cls, cells: Int64s, n_occurrences: int) -> Nodes:
        """Make the batch of the empty pattern."""
        zero, stop = np.zeros(1, np.int64), np.array([n_occurrences])
        return cls(
            np.zeros(2, np.int64), np.empty(0, np.int32), zero, zero, zero, stop, zero, cells, cells
        )

    @property
    def patterns(self) -> Ragged:
        """The tokens of each node."""
        return Ragged(self.offsets, self.tokens)

    @property
    def occurrences(self) -> Ragged:
        """The cells of each node, in a copy."""
        return Ragged.from_spans(self.starts, self.stops, self.cells)


class Aim(NamedTuple):
    """Which children to open.

    Attributes
    ----------
    least
        The count in the target class that they need.
    max_size, most_listed
        The greatest size of a child, and of one whose occurrences are needed.
    allowed
        By token.
    in_target
        For each entry, whether its sequence is of the target class. Empty, if all are.
    skips_ahead
        Whether only closed patterns matter, so that an item which comes next in every sequence is
        the only child worth having.
    """

    least: int
    max_size: int
    most_listed: int
    allowed: Array
    in_target: Array
    skips_ahead: bool
    most_nodes: int
    most_tokens: int
    most_cells: int
    most_work: int


class Scratch(NamedTuple):
    """A thread's arrays by token, which are zero between two nodes.

    Attributes
    ----------
    cursors
        While counting, the token's occurrences. Then the cell that the next goes to.
    free
        The entry from which an occurrence adds to the tally.
    """

    tallies: Int64s
    cursors: Int64s
    free: Int64s
    touched: Int32s
    status: Int64s

    @classmethod
    def of(cls, n_tokens: int) -> Scratch:
        """Allocate the arrays."""
        tallies, cursors, free = np.zeros((3, n_tokens), np.int64)
        touched = np.empty(n_tokens + 1, np.int32)
        return cls(tallies, cursors, free, touched, np.zeros(ROOM + 3, np.int64))


# It takes the nodes, those chosen, the new batch and the greatest count of each one's extensions.
Grow: TypeAlias = Callable[[Nodes, Int64s, Nodes, Int64s, Aim, Scratch], int]


def grown(
    grow: Grow, nodes: Nodes, chosen: Int64s, aim: Aim, scratch: Scratch, run: Run
) -> tuple[Nodes, Int64s]:
    """Grow the first few chosen nodes. Return their children, and each one's best extension."""
    status, best = scratch.status, np.empty(min(len(chosen), aim.most_work), np.int64)
    room = np.array([aim.most_nodes, aim.most_tokens, aim.most_cells]) * 2
    is_indexed = bool(nodes.homes[chosen[0]])
    room[2] += 2 * len(nodes.cells)
    while True:
        n_nodes, n_tokens, n_cells = room.tolist()
        parents, *others, offsets = columns = np.empty((6, n_nodes + 1), np.int64)
        tokens, cells = np.empty(n_tokens, np.int32), np.empty(n_cells, np.int64)
        out = Nodes._make([offsets, tokens, parents[:-1], *others, cells, cells])
        offsets[0], status[:ROOM] = 0, (0, FIRST_CELL, 0)
        if done := grow(nodes, chosen, out, best, aim, scratch):
            break
        room = np.maximum(room, status[ROOM:])
        run.check_room(int(status[ROOM:] @ (40, 4, 8)))
    n_nodes, top = status[N_NODES], status[TOP]
    columns = columns[:, : n_nodes + 1].copy()
    cells = cells[:top].copy() if 4 * top < n_cells <= 1 << 22 else cells[:top]
    tokens, store = tokens[: columns[-1, -1]].copy(), nodes.store if is_indexed else cells
    return Nodes._make([columns[-1], tokens, *columns[:-1, :-1], cells, store]), best[:done]


@inlined
def goes_on(out: Nodes, aim: Aim, s: Scratch) -> bool:
    """Say whether this slice may take another node."""
    s.status[WORK] += 16
    return bool(
        s.status[N_NODES] < aim.most_nodes
        and out.offsets[s.status[N_NODES]] < aim.most_tokens
        and s.status[TOP] < FIRST_CELL + aim.most_cells
        and s.status[WORK] <= 16 + aim.most_work
    )


@inlined
def weight_at(aim: Aim, entry: int) -> int:
    """Return what a sequence adds to a tally."""
    return 1 + (int(len(aim.in_target) == 0 or aim.in_target[entry]) << 32)


@inlined
def tally(s: Scratch, n_touched: int, token: int, first: int, weight: int, horizon: int) -> int:
    """Count an occurrence that starts at the entry `first`. Return the number of tokens touched."""
    s.touched[n_touched] = token
    n_touched += int(s.cursors[token] == 0)
    s.cursors[token] += 1
    is_new = first >= s.free[token]
    s.tallies[token] += weight * is_new
    s.free[token] = horizon if is_new else s.free[token]
    return n_touched


@inlined
def deliver(s: Scratch, cells: Int64s, token: int, occurrence: int) -> None:
    """Add an occurrence to the list of a token's child, if it has one."""
    cursor = s.cursors[token]
    cells[cursor], s.cursors[token] = occurrence, cursor + (cursor >= FIRST_CELL)


@inlined
def open_children(
    nodes: Nodes, node: int, out: Nodes, aim: Aim, s: Scratch, n_touched: int, spare: int, sole: int
) -> tuple[int, bool]:
    """Open the frequent tokens, or only the `sole` one unless that is -1, and set all cursors.

    Return the greatest count of any token, and whether there are occurrences to deliver. The count
    is -1 if there is no room for them and for `spare` more cells.
    """
    start, status = nodes.offsets[node], s.status
    size = nodes.offsets[node + 1] - start + 1
    n_nodes, top, best = status[N_NODES], status[TOP], 0
    n_children = n_cells = 0
    for i in range(n_touched):
        token = s.touched[i]
        best = max(best, s.tallies[token] & LOW)
        is_frequent = s.tallies[token] >> 32 >= aim.least
        if (
            is_frequent
            and aim.allowed[token]
            and size <= aim.max_size
            and (sole < 0 or sole == token)
        ):
            s.touched[i], s.touched[n_children] = s.touched[n_children], token
            n_children += 1
            n_cells += (s.cursors[token] or s.tallies[token] & LOW) + 1
        else:
            s.cursors[token] = STORED if is_frequent else DROPPED
    are_listed = n_children > 0 and size <= aim.most_listed
    status[ROOM], status[ROOM + 1] = n_nodes + n_children, out.offsets[n_nodes] + n_children * size
    status[ROOM + 2] = top + (n_cells + spare) * are_listed
    if (
        status[ROOM] > len(out.parents)
        or status[ROOM + 1] > len(out.tokens)
        or status[ROOM + 2] > len(out.cells)
    ):
        return -1, False
    for i in range(n_children):
        token, child = s.touched[i], n_nodes + i
        written = out.offsets[child]
        for j in range(size - 1):
            out.tokens[written + j] = nodes.tokens[start + j]
        out.tokens[written + size - 1], out.offsets[child + 1] = token, written + size
        out.parents[child], out.tallies[child], out.homes[child] = node, s.tallies[token], 0
        length = (s.cursors[token] or s.tallies[token] & LOW) * are_listed
        out.starts[child], out.stops[child], s.cursors[token] = top, top + length, top
        top += length + are_listed  # the spare cell takes what is written without a branch
    status[N_NODES], status[TOP] = n_nodes + n_children, top
    return best, are_listed


@inlined
def clear(s: Any, n_touched: int) -> None:
    """Put the scratch back to zero."""
    for i in range(n_touched):
        token = s.touched[i]
        s.tallies[token] = s.cursors[token] = s.free[token] = 0
