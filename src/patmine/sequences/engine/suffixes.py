"""Growing patterns of single items with no limits, from copies of their suffixes.

A node that has children copies its suffixes for them, without the items that are no longer
frequent. A cell of a copy holds an item, whether that is its last place in the sequence, and its
entry. An occurrence is the earliest, and holds the cell at which its suffix starts.
"""

import numpy as np

from patmine.core.arrays import Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, raw
from patmine.sequences.engine.nodes import (
    DROPPED,
    ENTRY,
    FIRST_CELL,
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

_END = -1
_IS_LAST = 31  # the bit


def by_suffixes(ground: Ground) -> tuple[Nodes, Grow]:
    """Return the root, and the way to grow it."""
    layout, n_rows = ground.layout, int(np.count_nonzero(ground.data.lengths))
    cells = np.empty(2 * n_rows + len(layout.items), np.int64)
    _pack(layout, n_rows, np.full(layout.n_items, -1), cells)
    return Nodes.root(cells, n_rows), _grow


@kernel
def _pack(layout: Layout, top: int, last: Int64s, cells: Int64s) -> None:
    n_rows = 0
    for row in range(len(layout.bounds) - 1):
        start, end = layout.bounds[row], layout.bounds[row + 1]
        if start == end:
            continue
        cells[n_rows], n_rows = top << 32 | start, n_rows + 1
        for entry in range(start, end):
            last[layout.items[entry]] = entry
        for entry in range(start, end):
            item = np.int64(layout.items[entry])
            cells[top + entry - start] = item << 32 | (last[item] == entry) << _IS_LAST | entry
        top += end - start + 1
        cells[top - 1] = _END


@kernel
def _grow(
    nodes: Nodes, chosen: Int64s, out: Nodes, best: Int64s, aim: Aim, scratch: Scratch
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
        best[done], are_listed = open_children(nodes, node, out, aim, s, n_touched, volume, sole)
        if are_listed:
            s.status[TOP] = _copy(old, own, n_own, new, s.status[TOP], s)
        clear(s, n_touched)
        if best[done] < 0:
            return done
    return len(best)


@inlined
def _count(old: Int64s, own: Int64s, n_own: int, aim: Aim, s: Scratch) -> tuple[int, int]:
    n_touched = volume = 0
    for i in range(n_own):
        place, weight = own[i] >> 32, weight_at(aim, own[i] & ENTRY)
        while old[place] != _END:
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
    sole = _END
    for i in range(n_own):
        item = old[own[i] >> 32] >> 32
        if sole != _END and item != _END and item != sole:
            return -1
        sole = max(sole, item)
    return sole


@inlined
def _copy(old: Int64s, own: Int64s, n_own: int, new: Int64s, top: int, s: Scratch) -> int:
    for i in range(n_own):
        place = own[i] >> 32
        while old[place] != _END:
            cell = new[top] = old[place]
            item, cursor = cell >> 32, s.cursors[cell >> 32]
            top += cursor != DROPPED
            new[cursor] = top << 32 | cell & ENTRY
            s.cursors[item] = cursor + ((cursor >= FIRST_CELL) & (s.free[item] <= i))
            s.free[item] = i + 1
            place += 1
        new[top], top = _END, top + 1
    return top
