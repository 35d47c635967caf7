"""SPADE (Zaki 2001): joins of the lists of ends of patterns that share a prefix."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from patmine.core.arrays import Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, raw
from patmine.sequences.engine.ends import by_ends
from patmine.sequences.engine.nodes import (
    ENTRY,
    FIRST_CELL,
    WORK,
    Aim,
    Nodes,
    Scratch,
    clear,
    deliver,
    goes_on,
    open_children,
    tally,
)
from patmine.sequences.engine.search import Search
from patmine.sequences.ground import Ground, Reach
from patmine.sequences.limits import Limits


def spade(search: Search, *arguments: Any, **keywords: Any) -> Iterator[Any]:
    """As in the paper, items and pairs are counted in the sequences, and the rest are joined."""
    free = Ground(replace(search.ground.data, opens_visit=None), Limits())
    (root, by_rows), is_single = by_ends(free), free.data.is_single

    def grow(nodes: Nodes, *more: Any) -> int:
        if nodes.offsets[1] < 2:
            return by_rows(nodes, *more)
        return _grow(free.reach, is_single, nodes, *more)

    search = replace(search, is_counted=not search.ground.is_free)
    return search.results((root, grow), *arguments, **keywords)


@kernel
def _grow(
    reach: Reach,
    is_single: bool,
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
        node = chosen[done]
        n_touched = _join_siblings(r, is_single, nodes, node, s, cells, False)
        best[done], are_listed = open_children(nodes, node, out, aim, s, n_touched, 0, -1)
        if are_listed:
            _join_siblings(r, is_single, nodes, node, s, cells, True)
        clear(s, n_touched)
        if best[done] < 0:
            return done
    return len(best)


@inlined
def _join_siblings(
    r: Reach, is_single: bool, nodes: Nodes, node: int, s: Scratch, cells: Int64s, delivers: bool
) -> int:
    """Count, or deliver, each sibling's ends that follow an end of the node or share its event."""
    own, n_own = at(nodes.cells, nodes.starts[node]), nodes.stops[node] - nodes.starts[node]
    last, n_touched, sibling = nodes.tokens[nodes.offsets[node + 1] - 1], 0, node
    while sibling and nodes.parents[sibling - 1] == nodes.parents[node]:
        sibling -= 1
    while sibling < len(nodes.parents) and nodes.parents[sibling] == nodes.parents[node]:
        other = nodes.tokens[nodes.offsets[sibling + 1] - 1]
        is_join = other >= r.n_items
        may_share = not is_single and other > last and is_join == (last >= r.n_items)
        for link in range(is_join, 1 + may_share):
            token, base, i = other + r.n_items * (link - is_join), link * r.n_entries, 0
            if delivers and s.cursors[token] < FIRST_CELL:
                continue
            s.status[WORK] += n_own + nodes.stops[sibling] - nodes.starts[sibling]
            for cell in range(nodes.starts[sibling], nodes.stops[sibling]):
                entry = nodes.cells[cell] & ENTRY
                while i < n_own and r.high[base + (own[i] & ENTRY)] <= entry:
                    i += 1
                if i == n_own or r.low[base + (own[i] & ENTRY)] > entry:
                    continue
                if delivers:
                    deliver(s, cells, token, entry)
                else:
                    n_touched = tally(s, n_touched, token, entry, 1 + (1 << 32), r.horizon[entry])
        sibling += 1
    return n_touched
