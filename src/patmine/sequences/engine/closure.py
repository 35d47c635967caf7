"""Whether an item fits into a pattern in enough of its sequences, as BIDE asks (Wang, Han 2004).

With no limits on gaps, an item fits between two events in a sequence if it lies after the earliest
match of all before, and before the latest match of all after. A few sequences mostly settle it.
"""

from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int64s
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.pointers import at, raw
from patmine.core.sorting import LOW
from patmine.sequences.engine.nodes import ENTRY, Nodes, Scratch
from patmine.sequences.ground import Layout


class _Work(NamedTuple):
    """One pattern, and what is known of its sequences.

    Attributes
    ----------
    firsts
        The first of `items` in each event, and then their number.
    spans
        For each sequence so far: for each ``j`` up to the number of events, the entry after the
        earliest match of the first ``j``; and then the start of the latest match of the others.
    """

    items: Int32s
    firsts: Int32s
    spans: Int32s
    seen: Int64s
    counts: Int64s
    touched: Int32s


def have_room(
    layout: Layout, nodes: Nodes, chosen: Int64s, needed: Array | None, s: Scratch
) -> Array:
    """Say for which nodes some item fits, before their end, in the `needed` number of sequences.

    With None, it must fit in all, and as well in every pattern that grows from the node.
    """
    sizes, counts = np.diff(nodes.offsets)[chosen], nodes.tallies[chosen] & LOW
    items, firsts = np.empty((2, sizes.max(initial=0) + 1), np.int32)
    spans = np.empty((2 * (sizes + 1) * counts).max(initial=0), np.int32)
    work, fits = (
        _Work(items, firsts, spans, s.free, s.tallies, s.touched),
        np.empty(len(chosen), bool),
    )
    least = counts if needed is None else int64s(needed)
    _test(layout, len(layout.bounds) - 1, nodes, chosen, least, needed is None, work, fits)
    return fits


@kernel
def _test(
    layout: Layout,
    n_rows: int,
    nodes: Nodes,
    chosen: Int64s,
    needed: Int64s,
    is_for_good: bool,
    work: _Work,
    fits: Array,
) -> None:
    data, w = raw(layout), raw(work)
    for i in range(len(chosen)):
        node, m = chosen[i], 0
        start, size = nodes.offsets[node], nodes.offsets[node + 1] - nodes.offsets[node]
        for j in range(size):
            is_join = nodes.tokens[start + j] >= data.n_items
            w.items[j], w.firsts[m] = nodes.tokens[start + j] - data.n_items * is_join, j
            m += not is_join
        w.firsts[m] = size
        own, n_own = at(nodes.cells, nodes.starts[node]), nodes.stops[node] - nodes.starts[node]
        count, known, unread = nodes.tallies[node] & LOW, 0, 0
        fits[i] = is_for_good and _always_has_more(data, own, n_own, size - w.firsts[m - 1])
        # Slot 2j lies before event j, and slot 2j + 1 in it. The last may move as a pattern grows.
        slot = 2 * m - 1 - is_for_good
        while slot >= 0 and not fits[i]:
            n_touched = best = row = 0
            while best < needed[i] <= best + count - row:
                spans = at(w.spans, 2 * (m + 1) * row)
                if row == known:
                    begin, end = _sequence_at(data, n_rows, own[unread] & ENTRY)
                    while unread < n_own and begin <= own[unread] & ENTRY < end:
                        unread += 1
                    _find_spans(data, w, m, begin, end, is_for_good, spans)
                    known += 1
                row += 1
                n_touched, best = _count_slot(data, w, m, slot, spans, row, n_touched, best)
            for k in range(n_touched):
                w.seen[w.touched[k]] = w.counts[w.touched[k]] = 0
            fits[i], slot = best >= needed[i], slot - 1


@inlined
def _count_slot(
    data: Layout, w: _Work, m: int, slot: int, spans: Int32s, row: int, n_touched: int, best: int
) -> tuple[int, int]:
    """Count the items that fit a slot in one more sequence."""
    j, is_inside = slot >> 1, slot & 1
    own, size = at(w.items, w.firsts[j]), w.firsts[j + 1] - w.firsts[j]
    entry, end = spans[j], spans[m + 1 + j + is_inside]
    while entry < end:
        stop = _event_end(data, entry) if is_inside else end
        if not is_inside or (stop - entry > size and _holds(data, entry, own, size)):
            k = 0
            for place in range(entry, stop):
                item = data.items[place]
                if is_inside and k < size and item == own[k]:
                    k += 1
                elif w.seen[item] != row:
                    w.touched[n_touched] = item
                    n_touched += w.seen[item] == 0
                    w.seen[item] = row
                    w.counts[item] += 1
                    best = max(best, w.counts[item])
        entry = stop
    return n_touched, best


@subroutine
def _find_spans(
    data: Layout, w: _Work, m: int, begin: int, end: int, is_for_good: bool, spans: Int32s
) -> None:
    spans[0] = entry = begin
    for j in range(m):
        while not _holds(data, entry, at(w.items, w.firsts[j]), w.firsts[j + 1] - w.firsts[j]):
            entry += 1
        spans[j + 1] = entry = _event_end(data, entry)
    # What a pattern grows by needs all that follows its earliest match.
    spans[2 * m + 1] = entry = entry if is_for_good else end
    for j in range(m - 1, -1, -1):
        entry -= 1
        while not _holds(data, entry, at(w.items, w.firsts[j]), w.firsts[j + 1] - w.firsts[j]):
            entry -= 1
        while not data.opens[entry]:
            entry -= 1
        spans[m + 1 + j] = entry


@inlined
def _holds(data: Layout, entry: int, items: Int32s, size: int) -> bool:
    """Say whether an event has some items, from this entry of it on."""
    matched = int(data.items[entry] == items[0])
    while matched < size and not data.opens[entry + 1]:
        entry += 1
        matched += data.items[entry] == items[matched]
    return matched == size


@inlined
def _always_has_more(data: Layout, own: Int64s, n_own: int, size: int) -> bool:
    """Say whether the last events of all occurrences share a lesser item that is not theirs."""
    shared, place = 1, own[0] & ENTRY
    while not data.opens[place] and shared <= size:
        place, i = place - 1, 1
        while i < n_own:
            other = own[i] & ENTRY
            while data.items[other] > data.items[place] and not data.opens[other]:
                other -= 1
            i = i + 1 if data.items[other] == data.items[place] else n_own + 1
        shared += i == n_own
    return shared > size


@inlined
def _event_end(data: Layout, entry: int) -> int:
    entry += 1
    while not data.opens[entry]:
        entry += 1
    return entry


@inlined
def _sequence_at(data: Layout, n_rows: int, entry: int) -> tuple[int, int]:
    row = 0
    while n_rows > 1:
        half = n_rows >> 1
        row, n_rows = row + half * (data.bounds[row + half] <= entry), n_rows - half
    return data.bounds[row], data.bounds[row + 1]
