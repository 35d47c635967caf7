"""Growing patterns of single items with no limits, from copies of their suffixes.

A node that has children copies its suffixes for them, without the items that are no longer
frequent. A cell of a copy holds an item, whether that is its last place in the sequence, and its
entry. An occurrence is the earliest, and holds the cell at which its suffix starts. A copy of
few different items also gets an index, which serves all nodes below.
"""

from typing import Any

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, raw
from patmine.sequences.engine.indexed import (
    END,
    ITEMS,
    MOST_RANKS,
    WORDS,
    build_index,
    grow_indexed,
    index_size,
)
from patmine.sequences.engine.nodes import (
    DROPPED,
    ENTRY,
    FIRST_CELL,
    N_NODES,
    TOP,
    WORK,
    Aim,
    Grow,
    Nodes,
    Scratch,
    clear,
    goes_on,
    open_children,
    weight_at,
)
from patmine.sequences.ground import Ground, Layout

_IS_LAST = 31  # the bit


def by_suffixes(ground: Ground) -> tuple[Nodes, Grow]:
    """Return the root, and the way to grow it."""
    layout, lengths = ground.layout, ground.data.lengths
    # Short sequences are the quickest to show that no item fits into a pattern.
    rows = np.argsort(lengths.clip(max=255).astype(np.uint8), kind="stable")
    rows = rows[np.count_nonzero(lengths == 0) :]
    cells = np.empty(2 * len(rows) + len(layout.items), np.int64)
    _pack(layout, rows, np.full(layout.n_items, -1), cells)
    return Nodes.root(cells, len(rows)), _either


def _either(nodes: Nodes, chosen: Int64s, out: Nodes, *more: Any) -> int:
    if not nodes.homes[chosen[0]]:
        return _grow(out.cells.view(np.uint8), nodes, chosen, out, *more)
    gathered = np.empty((WORDS + 1) * (nodes.stops - nodes.starts).max(), np.int64)
    spare = nodes.store.view(np.uint8), gathered, np.empty(128, np.int32)
    return grow_indexed(*spare, nodes, chosen, out, *more)


@kernel
def _pack(layout: Layout, rows: Int64s, last: Int64s, cells: Int64s) -> None:
    top = len(rows)
    for i in range(len(rows)):
        start, end = layout.bounds[rows[i]], layout.bounds[rows[i] + 1]
        cells[i] = top << 32 | start
        for entry in range(start, end):
            last[layout.items[entry]] = entry
        for entry in range(start, end):
            item = np.int64(layout.items[entry])
            cells[top + entry - start] = item << 32 | (last[item] == entry) << _IS_LAST | entry
        top += end - start + 1
        cells[top - 1] = END


@kernel
def _grow(
    as_bytes: Array,
    nodes: Nodes,
    chosen: Int64s,
    out: Nodes,
    best: Int64s,
    aim: Aim,
    scratch: Scratch,
) -> int:
    s, old, new = raw(scratch), at(nodes.cells, 0), at(out.cells, 0)
    for done in range(len(best)):
        if done and not goes_on(out, aim, s):
            return done
        node = chosen[done]
        own, n_own = at(old, nodes.starts[node]), nodes.stops[node] - nodes.starts[node]
        n_touched, volume = _count(old, own, n_own, aim, s)
        s.status[WORK] += volume
        sole = _sole_next(old, own, n_own) if aim.skips_ahead else -1
        n_ranks, n_before = 0, s.status[N_NODES]
        for i in range(n_touched):
            n_ranks += s.tallies[s.touched[i]] >> 32 >= aim.least
        # A chain of sole children is better off with copies, which keep it a chain.
        size = index_size(volume, n_ranks) * (n_ranks <= MOST_RANKS and sole < 0)
        best[done], are_listed = open_children(
            nodes, node, out, aim, s, n_touched, volume + size, sole
        )
        if are_listed:
            first = s.status[TOP]
            top = s.status[TOP] = _copy(old, own, n_own, new, first, s)
            if size:
                _list_frequent(at(new, top + ITEMS), s, n_touched)
                home = build_index(new, at(as_bytes, 0), first, top, n_ranks, s)
                s.status[TOP] += index_size(top - first, n_ranks)
                for child in range(n_before, s.status[N_NODES]):
                    out.homes[child] = home
        clear(s, n_touched)
        if best[done] < 0:
            return done
    return len(best)


@inlined
def _count(old: Int64s, own: Int64s, n_own: int, aim: Aim, s: Scratch) -> tuple[int, int]:
    n_touched = volume = 0
    for i in range(n_own):
        place, weight = own[i] >> 32, weight_at(aim, own[i] & ENTRY)
        while old[place] != END:
            item, is_last = old[place] >> 32, old[place] >> _IS_LAST & 1
            s.touched[n_touched] = item
            n_touched += is_last & (s.tallies[item] == 0)
            s.tallies[item] += weight & -is_last
            place += 1
        volume += place + 1 - (own[i] >> 32)
    return n_touched, volume


@inlined
def _sole_next(old: Int64s, own: Int64s, n_own: int) -> int:
    """Return the item that starts every suffix that is not empty, or -1."""
    sole = END
    for i in range(n_own):
        item = old[own[i] >> 32] >> 32
        if sole != END and item != END and item != sole:
            return -1
        sole = max(sole, item)
    return sole


@inlined
def _list_frequent(items: Int64s, s: Scratch, n_touched: int) -> None:
    count = 0
    for i in range(n_touched):
        items[count] = s.touched[i]
        count += s.cursors[s.touched[i]] != DROPPED


@inlined
def _copy(old: Int64s, own: Int64s, n_own: int, new: Int64s, top: int, s: Scratch) -> int:
    for i in range(n_own):
        place = own[i] >> 32
        while old[place] != END:
            cell = new[top] = old[place]
            item, cursor = cell >> 32, s.cursors[cell >> 32]
            top += cursor != DROPPED
            new[cursor] = top << 32 | cell & ENTRY
            s.cursors[item] = cursor + ((cursor >= FIRST_CELL) & (s.free[item] <= i))
            s.free[item] = i + 1
            place += 1
        new[top], top = END, top + 1
    return top
