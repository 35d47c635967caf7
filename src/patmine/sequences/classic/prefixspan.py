"""PrefixSpan (Pei et al. 2001), and CloSpan (Yan, Han and Afshar 2003) on top of it."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from patmine.core.arrays import Int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, raw
from patmine.sequences.engine.nodes import (
    ENTRY,
    FIRST_CELL,
    WORK,
    Aim,
    Nodes,
    Scratch,
    clear,
    goes_on,
    open_children,
)
from patmine.sequences.engine.search import Brood, Search
from patmine.sequences.ground import Layout


def prefixspan(search: Search, *arguments: Any, **keywords: Any) -> Iterator[Any]:
    """Grow each pattern from its suffixes, which are pairs of offsets into the data."""
    layout = _of_frequent_items(search)
    rows = np.flatnonzero(np.diff(layout.bounds))
    root = Nodes.root(layout.bounds[rows + 1] << 32 | layout.bounds[rows], len(rows))
    search = replace(search, is_counted=not search.ground.is_free)
    return search.results(
        (root, partial(_grow, layout, search.ground.data.is_single)), *arguments, **keywords
    )


def clospan(search: Search, *arguments: Any, **keywords: Any) -> Iterator[Any]:
    """Leave out each pattern whose projected database is that of a longer one that holds it.

    The rest include all closed patterns. The shortcut does not hold under limits.
    """
    is_free = search.ground.is_free
    skips = _Projections(search.ground.alphabet.n_items).skips if is_free else None
    search = replace(search, kind="frequent", reads_last=True, skips=skips)
    return prefixspan(search, *arguments, **keywords)


def _of_frequent_items(search: Search) -> Layout:
    items, bounds, opens, n_items = search.ground.layout
    kept = np.flatnonzero((search.ground.data.events.item_counts >= search.min_count)[items])
    events = np.cumsum(opens)[np.append(kept, len(items))]
    return Layout(items[kept], kept.searchsorted(bounds), np.diff(events, prepend=0) > 0, n_items)


class _Projections:
    """The patterns so far, by their last event and the size of their projected database."""

    def __init__(self, n_items: int) -> None:
        self._n_items, self._lock = n_items, threading.Lock()
        self._longest: dict[tuple[int, ...], list[list[frozenset[int]]]] = {}

    def skips(self, brood: Brood) -> Callable[[Int64s], Int64s]:
        """Note a brood. Return what keeps, of some of its nodes, those with no known superior."""
        nodes, lists = brood.nodes, brood.nodes.occurrences
        sizes = lists.with_values((lists.values >> 32) - (lists.values & ENTRY)).sums().tolist()
        tokens, offsets, entries = nodes.tokens.tolist(), nodes.offsets.tolist(), []
        for node, size in enumerate(sizes):
            events = self._events(tokens[offsets[node] : offsets[node + 1]])
            with self._lock:
                known = self._longest.setdefault(
                    (size, len(lists.row(node)), *sorted(events[-1])), []
                )
                if not any(_holds(other, events) for other in known):
                    known[:] = [*(other for other in known if not _holds(events, other)), events]
            entries.append((known, events))
        return lambda chosen: chosen[
            [entries[node][1] in entries[node][0] for node in chosen.tolist()]
        ]

    def _events(self, tokens: list[int]) -> list[frozenset[int]]:
        events: list[frozenset[int]] = []
        for token in tokens:
            joined = events.pop() if token >= self._n_items else frozenset()
            events.append(joined | {token % self._n_items})
        return events


def _holds(outer: list[frozenset[int]], inner: list[frozenset[int]]) -> bool:
    rest = iter(outer)
    return all(any(event <= other for other in rest) for event in inner)


@kernel
def _grow(
    layout: Layout,
    is_single: bool,
    nodes: Nodes,
    chosen: Int64s,
    out: Nodes,
    best: Int64s,
    aim: Aim,
    scratch: Scratch,
) -> int:
    data, s, cells = raw(layout), raw(scratch), at(out.cells, 0)
    for done in range(len(best)):
        if done and not goes_on(out, aim, s):
            return done
        node = chosen[done]
        n_touched = _read_suffixes(data, is_single, nodes, node, s, cells, False)
        best[done], are_listed = open_children(nodes, node, out, aim, s, n_touched, 0, -1)
        if are_listed:
            for i in range(n_touched):
                s.free[s.touched[i]] = 0
            _read_suffixes(data, is_single, nodes, node, s, cells, True)
        clear(s, n_touched)
        if best[done] < 0:
            return done
    return len(best)


@inlined
def _read_suffixes(
    data: Layout,
    is_single: bool,
    nodes: Nodes,
    node: int,
    s: Scratch,
    cells: Int64s,
    delivers: bool,
) -> int:
    """Count, or deliver, the first place in each suffix at which each token extends the pattern."""
    stop = first = nodes.offsets[node + 1]
    while first > nodes.offsets[node] and (first == stop or nodes.tokens[first] >= data.n_items):
        first -= 1
    last_event, size, n_touched = at(nodes.tokens, first), stop - first, 0
    for suffix in range(nodes.starts[node], nodes.stops[node]):
        start, end = nodes.cells[suffix] & ENTRY, nodes.cells[suffix] >> 32
        # Any later event that holds the pattern's last may extend it, not only the first.
        matched, is_later = size, False
        s.status[WORK] += end - start + 1
        for entry in range(start, end):
            item = data.items[entry]
            if is_single:
                n_touched = _note(s, n_touched, item, entry, end, cells, delivers)
                continue
            if data.opens[entry]:
                matched, is_later = 0, True
            if is_later:
                n_touched = _note(s, n_touched, item, entry, end, cells, delivers)
            if matched < size:
                matched += item + data.n_items * (matched > 0) == last_event[matched]
            elif size:
                n_touched = _note(s, n_touched, item + data.n_items, entry, end, cells, delivers)
    return n_touched


@inlined
def _note(
    s: Scratch, n_touched: int, token: int, entry: int, end: int, cells: Int64s, delivers: bool
) -> int:
    is_first, s.free[token] = s.free[token] <= entry, end
    if delivers:
        cursor = s.cursors[token]
        cells[cursor] = end << 32 | entry + 1
        s.cursors[token] = cursor + (is_first & (cursor >= FIRST_CELL))
    else:
        s.touched[n_touched] = token
        n_touched += int(s.tallies[token] == 0)
        s.tallies[token] += (1 + (1 << 32)) * is_first
    return n_touched
