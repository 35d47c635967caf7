"""Growing patterns under any limits, from all the entries at which they end.

An occurrence holds its end and, above that, the latest start for that end. A later end never has an
earlier start, so of the ends that reach an entry the last is best, and each entry is read once.
"""

from functools import partial

import numpy as np

from patmine.core.arrays import Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, raw
from patmine.sequences.engine.nodes import (
    ENTRY,
    WORK,
    Aim,
    Grow,
    Nodes,
    Scratch,
    clear,
    deliver,
    goes_on,
    open_children,
    tally,
    weight_at,
)
from patmine.sequences.ground import Ground, Reach


def by_ends(ground: Ground, *, joins_only: bool = False) -> tuple[Nodes, Grow]:
    """Return the root, and the way to grow it."""
    join = ground.alphabet.join
    links = range(join * joins_only, join + (not ground.data.is_single))
    return Nodes.root(np.zeros(1, np.int64), 1), partial(
        _grow, ground.reach, links.start, links.stop
    )


@kernel
def _grow(
    reach: Reach,
    first_link: int,
    n_links: int,
    nodes: Nodes,
    chosen: Int64s,
    out: Nodes,
    best: Int64s,
    aim: Aim,
    scratch: Scratch,
) -> int:
    r, s, cells = raw(reach), raw(scratch), at(out.cells, 0)
    for done in range(len(best)):
        if done and not goes_on(out, aim, s):
            return done
        node, n_touched = chosen[done], 0
        is_root = nodes.offsets[node] == nodes.offsets[node + 1]
        own, n_own = at(nodes.cells, nodes.starts[node]), nodes.stops[node] - nodes.starts[node]
        links = range(0 if is_root else first_link, 1 if is_root else n_links)
        for link in links:
            for i in range(n_own):
                low, high = (0, r.n_entries) if is_root else _reached(r, link, own, i, n_own)
                s.status[WORK] += max(high - low, 1)
                for entry in range(low, high):
                    token, first = (
                        link * r.n_items + r.items[entry],
                        entry if is_root else own[i] >> 32,
                    )
                    n_touched = tally(
                        s, n_touched, token, first, weight_at(aim, entry), r.horizon[entry]
                    )
        best[done], are_listed = open_children(nodes, node, out, aim, s, n_touched, 0, -1)
        for link in links:
            for i in range(n_own * are_listed):
                low, high = (0, r.n_entries) if is_root else _reached(r, link, own, i, n_own)
                for entry in range(low, high):
                    token, first = (
                        link * r.n_items + r.items[entry],
                        entry if is_root else own[i] >> 32,
                    )
                    deliver(s, cells, token, first << 32 | entry)
        clear(s, n_touched)
        if best[done] < 0:
            return done
    return len(best)


@inlined
def _reached(r: Reach, link: int, own: Int64s, i: int, n_own: int) -> tuple[int, int]:
    """Return the entries that one occurrence leads to, and the next does not."""
    base = link * r.n_entries
    high = min(r.high[base + (own[i] & ENTRY)], r.window[own[i] >> 32])
    if i + 1 < n_own:
        high = min(high, r.low[base + (own[i + 1] & ENTRY)])
    return r.low[base + (own[i] & ENTRY)], high
