"""The counts of a window's frequent sets and of their border, kept exact as rows come and go.

A *node* is a set that has been frequent. It has a *cell* for each of its older siblings:
the count of their union. A cell that becomes frequent *sprouts* into a node, and only the rows that
hold that set are read again. Of a frequent set's items one became a node last, and the set lies
under that one, so none is missed or repeated. No node ever gains a cell: the tree only grows at its
end.
"""

from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, aligned_words, int32s
from patmine.core.bitsets import count_common, popcount, whole_vectors
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.pointers import at
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.itemsets.ranked import Found
from patmine.itemsets.subsets import as_baskets
from patmine.streams.index import Signatures
from patmine.streams.listing import Listing
from patmine.streams.window import Window

# What is known of a node. `_RANK` is its place among its siblings, `_ELDER` the sibling before it,
# and `_PEAK` a count that none of its cells passes, unless that cell is a node.
_PARENT, _CELL, _DEPTH, _RANK, _ELDER, _YOUNGEST, _START, _WIDTH, _PEAK = range(9)
_ROOT = 0  # no child is the root, so this also stands for none
_DONE, _NEEDS_NODES, _NEEDS_CELLS, _NEEDS_WORDS = range(4)
_FIRST_ROOM = 1 << 12
_ENTRIES_FOR_THREADS = 1 << 15
_FEW_ENTRIES = 1 << 15
# With fewer entries in the window than these, keeping count costs more than mining.
_ENTRIES_A_NODE, _ENTRIES_A_VISIT = 8, 3
_CELLS_AN_ENTRY = 32
_SLACK = 2  # standard deviations of a count


class Overgrown(Exception):
    """The tree would cost more than mining the window."""


class _Parts(NamedTuple):
    """The nodes; each cell's item, count and node; and the numbers of nodes and cells in use."""

    nodes: Int64s
    items: Int32s
    counts: Int32s
    children: Int32s
    used: Int64s


class CountTree:
    """A tree over a window. It must be told of every row that comes or goes."""

    def __init__(self, window: Window, max_size: int | None) -> None:
        self._window, self._renumberings = window, window.renumberings
        self._signatures, self._max_size = Signatures(window), max_size or 2**62
        self._n_codes = room = 2 * len(window.item_counts) + _FIRST_ROOM
        nodes = np.zeros((_FIRST_ROOM, _PEAK + 1), np.int64)
        nodes[_ROOT, _WIDTH] = room
        items, (counts, children) = np.arange(room, dtype=np.int32), np.zeros((2, room), np.int32)
        self._parts = _Parts(nodes, items, counts, children, np.array([1, room]))
        self._words = aligned_words(_FIRST_ROOM)
        self._scratch = np.zeros((2, room + 1), np.int32)
        self._frames = np.empty((room + 1, 4), np.int64)
        self._first_size: Array | None = None
        self._listing = Listing(Ragged.from_lists([], np.int32), np.empty(0, np.int64))

    @property
    def is_worn(self) -> bool:
        """Whether it has no room for the items, or has doubled with sets that may be long gone."""
        window, first = self._window, self._first_size
        has_doubled = first is not None and (self._parts.used > 2 * first + _FIRST_ROOM).any()
        is_renumbered = window.renumberings != self._renumberings
        return bool(has_doubled or is_renumbered or len(window.item_counts) > self._n_codes)

    def count(self, added: list[Ragged], removed: list[Ragged], run: Run) -> None:
        """Bring every cell up to date."""
        parts = self._parts
        roots = int32s(np.flatnonzero(self._nodes[:, _DEPTH] == 1))
        if not (added or removed) or len(roots) < 2 or self._max_size == 1:
            return
        rows, ranks = Ragged.concatenate([*added, *removed]), np.full(self._n_codes, len(roots))
        ranks[parts.nodes[roots, _CELL]] = np.arange(len(roots))
        rows = rows.with_values(int32s(ranks).take(rows.values))
        lists = (*rows.for_kernel(), *as_baskets(rows, len(roots) + 1).occurrences.for_kernel())
        n_added = sum(map(len, added))
        shares = min(run.threads, len(rows.values) // _ENTRIES_FOR_THREADS + 1)

        def count_share(share: int) -> int:
            masks, touched = np.zeros((2, len(roots) + 1), np.int64)
            queue = np.empty((parts.used[0] + 1, 4), np.int64)
            own = int32s(roots[share::shares])
            return _count(parts, own, *lists, n_added, masks, touched, queue)

        if sum(run.map(count_share, range(shares))) > self._entries // _ENTRIES_A_VISIT:
            raise Overgrown

    def grow(self, least: int, run: Run) -> None:
        """Make a node of every set with so many rows."""
        window, nodes = self._window, self._nodes
        self._parts.counts[: len(window.item_counts)] = window.item_counts
        # Sets that are nearly frequent sprout too, or chance would bring some over at every step.
        variance = least * max(1 - least / max(len(window), 1), 0)
        nearly = least - min(int(_SLACK * variance**0.5), least // 8)
        nodes[_ROOT, _PEAK] = least
        parents = np.flatnonzero(nodes[:, _PEAK] >= least)
        nodes[parents, _PEAK] = least - 1
        cells, owners = self._cells_of(parents)
        counts = self._parts.counts[cells]
        bar = nearly if self._first_size is None else least
        ripe = np.flatnonzero((counts >= bar) & (self._parts.children[cells] == _ROOT))
        ripe = ripe[np.argsort(-counts[ripe], kind="stable")]
        sets = self._sets_of(cells[ripe], owners[ripe])
        for place, (cell, parent) in enumerate(zip(cells[ripe], owners[ripe], strict=True)):
            self._sprout(cell, parent, self._signatures.holders(sets.row(place)), nearly, run)
        if self._first_size is None:
            self._first_size = self._parts.used.copy()

    def frequent(self, least: int) -> Found:
        """Return the sets that have so many rows, after `grow`, in the order of a `Listing`."""
        if len(new := self._nodes[len(self._listing.sets) + 1 :]):
            sets = self._sets_of(new[:, _CELL], new[:, _PARENT])
            self._listing = self._listing.with_sets(sets, new[:, _CELL], self._window)
        counts = self._parts.counts[self._listing.numbers].astype(np.int64)
        return Found(self._listing.sets, counts).where(counts >= least)

    def border(self, least: int, floor: int) -> Found:
        """Return rare sets with `floor` rows, among them all whose subsets are frequent."""
        counts = self._parts.counts
        parents = np.flatnonzero(counts[self._nodes[1:, _CELL]] >= least) + 1
        cells, owners = self._cells_of(parents)
        is_rare = (counts[cells] < least) & (counts[cells] >= floor)
        cells, owners = cells[is_rare], owners[is_rare]
        return Found(self._sets_of(cells, owners), counts[cells].astype(np.int64))

    @property
    def _nodes(self) -> Int64s:
        return self._parts.nodes[: self._parts.used[0]]

    @property
    def _entries(self) -> int:
        return self._window.n_entries + _FEW_ENTRIES

    def _cells_of(self, parents: Array) -> tuple[Array, Array]:
        starts, widths = self._nodes[parents, _START], self._nodes[parents, _WIDTH]
        shifts = np.repeat(starts - widths.cumsum() + widths, widths)
        return shifts + np.arange(len(shifts)), np.repeat(parents, widths)

    def _sets_of(self, cells: Array, owners: Array) -> Ragged:
        lengths = self._nodes[owners, _DEPTH] + 1
        sets = Ragged.from_lengths(lengths, np.empty(lengths.sum(), np.int32))
        _spell(self._parts, int32s(cells), int32s(owners), sets.values)
        return sets

    def _sprout(self, cell: int, parent: int, rows: Int32s, least: int, run: Run) -> None:
        data = (rows, self._window.offsets, self._window.values)
        used, youngest = self._parts.used.copy(), self._parts.nodes[parent, _YOUNGEST]
        while need := _sprout(
            self._parts,
            *(cell, parent, *data, least, self._max_size),
            *(self._scratch[0], self._scratch[1], self._frames, self._words),
        ):
            self._parts.used[:], self._parts.nodes[parent, _YOUNGEST] = used, youngest
            self._scratch[:] = 0
            self._make_room(need, run)

    def _make_room(self, need: int, run: Run) -> None:
        nodes, *cells, used = self._parts
        entries = self._entries
        is_large = len(nodes) > entries // _ENTRIES_A_NODE and need == _NEEDS_NODES
        is_large |= len(cells[0]) > entries * _CELLS_AN_ENTRY and need == _NEEDS_CELLS
        if is_large or 3 * sum(a.nbytes for a in (nodes, *cells, self._words)) > run.max_memory:
            raise Overgrown
        if need == _NEEDS_NODES:
            nodes = np.concatenate([nodes, nodes])
        elif need == _NEEDS_CELLS:
            cells = [np.concatenate([column, column]) for column in cells]
        else:
            self._words = aligned_words(2 * len(self._words))
        self._parts = _Parts(nodes, *cells, used)  # type: ignore[call-arg]


@kernel
def _spell(parts: _Parts, cells: Int32s, owners: Int32s, out: Int32s) -> None:
    top = 0
    for i in range(len(cells)):
        out[top], node = parts.items[cells[i]], owners[i]
        top += 1
        while node != _ROOT:
            out[top], node = parts.items[parts.nodes[node, _CELL]], parts.nodes[node, _PARENT]
            top += 1


@kernel
def _count(
    parts: _Parts,
    roots: Int32s,
    offsets: Int64s,
    ranks: Int32s,
    holder_starts: Int64s,
    holders: Int32s,
    n_added: int,
    masks: Int64s,
    touched: Int64s,
    queue: Int64s,
) -> int:
    """Send each item's rows, 64 at a time, down its subtree, and count the visits to nodes.

    The rows from `n_added` on have left the window.
    """
    visits = 0
    nodes, ranks, masks, touched = parts.nodes, at(ranks, 0), at(masks, 0), at(touched, 0)
    for root in roots:
        own = nodes[root, _RANK]
        for first in range(holder_starts[own], holder_starts[own + 1], 64):
            n_touched, added = 0, 0
            masks[own] = 1  # the place of the younger items, which is never listed
            for bit in range(min(64, holder_starts[own + 1] - first)):
                row = holders[first + bit]
                added |= (row < n_added) << bit
                for entry in range(offsets[row], offsets[row + 1]):
                    touched[n_touched] = rank = min(ranks[entry], own)
                    n_touched += masks[rank] == 0
                    masks[rank] |= 1 << bit
            top = 0
            for i in range(n_touched):
                top = _note(parts, root, touched[i], masks[touched[i]], added, queue, top)
                masks[touched[i]] = 0
            masks[own] = 0
            visits += _descend(parts, added, queue, top)
    return visits


@inlined
def _note(
    parts: _Parts, node: int, rank: int, rows: int, added: int, queue: Int64s, top: int
) -> int:
    """Count some rows in a cell, and queue them if the cell is a node."""
    cell = parts.nodes[node, _START] + rank
    parts.counts[cell] += popcount(rows & added) - popcount(rows & ~added)
    child = parts.children[cell]
    peak = parts.counts[cell] if child == _ROOT else 0
    parts.nodes[node, _PEAK] = max(parts.nodes[node, _PEAK], peak)
    queue[top, 0], queue[top, 1] = child, rows
    return top + int(child != _ROOT)


@inlined
def _descend(parts: _Parts, added: int, queue: Int64s, top: int) -> int:
    """Count on below the queued nodes. Siblings stand together, and the first knows their end."""
    first, queue[0, 2] = 0, top
    while first < top:
        end = queue[first, 2]
        for i in range(first, end):
            queue[i, 3] = parts.nodes[queue[i, 0], _RANK]
        for i in range(first, end):
            node, below = queue[i, 0], top
            width = parts.nodes[node, _WIDTH]
            for other in range(first, end):
                rows = queue[i, 1] & queue[other, 1] & -int(queue[other, 3] < width)
                if rows:
                    top = _note(parts, node, queue[other, 3], rows, added, queue, top)
            queue[below, 2] = top
        first = end
    return top


@kernel
def _sprout(
    parts: _Parts,
    cell: int,
    parent: int,
    rows: Int32s,
    offsets: Int64s,
    codes: Int32s,
    least: int,
    max_size: int,
    slots: Int32s,
    spare: Int32s,
    frames: Int64s,
    words: Int64s,
) -> int:
    """Make a cell a node, with its whole subtree, from its rows. Or say what has no room."""
    nodes, items, counts, _, used = parts
    node, codes = used[0], at(codes, 0)
    need = _add_node(parts, parent, cell, least, max_size)
    if need:
        return need
    start, n_cells = nodes[node, _START], nodes[node, _WIDTH]
    for i in range(n_cells):
        slots[items[start + i]], spare[i + 1] = i + 1, 0
    for row in rows:
        for entry in range(offsets[row], offsets[row + 1]):
            spare[slots[codes[entry]]] += 1
    for i in range(n_cells):
        slots[items[start + i]], counts[start + i] = 0, spare[i + 1]
    need = _adopt(parts, node, least, max_size, spare)
    if need:
        return need

    # Each child gets a bitset over the rows. The first bitset takes all other items.
    width, n_children = whole_vectors((len(rows) + 63) >> 6), used[0] - node - 1
    if n_children < 2:
        return _DONE
    if (n_children + 1) * width > len(words):
        return _NEEDS_WORDS
    words[: (n_children + 1) * width] = 0
    for i in range(1, n_children + 1):
        slots[items[nodes[node + i, _CELL]]] = i
    for bit, row in enumerate(rows):
        for entry in range(offsets[row], offsets[row + 1]):
            words[slots[codes[entry]] * width + (bit >> 6)] |= 1 << (bit & 63)
    for i in range(1, n_children + 1):
        slots[items[nodes[node + i, _CELL]]] = 0
    return _search(parts, node + 1, width, least, max_size, spare, frames, words)


@inlined
def _search(
    parts: _Parts,
    first: int,
    width: int,
    least: int,
    max_size: int,
    spare: Int32s,
    frames: Int64s,
    words: Int64s,
) -> int:
    """Fill in, depth first, the subtrees of the last nodes, whose bitsets are in `words`."""
    nodes, used = parts.nodes, parts.used
    node, end, base, depth = first, used[0], width, 0
    while depth or node < end:
        if node == end:
            depth -= 1
            first, node = frames[depth, 0], frames[depth, 1]
            end, base = frames[depth, 2], frames[depth, 3]
            continue
        own, start, below = at(words, base + (node - first) * width), nodes[node, _START], used[0]
        for i in range(nodes[node, _WIDTH]):
            parts.counts[start + i] = count_common(own, at(words, base + i * width), width)
        need = _adopt(parts, node, least, max_size, spare)
        if need:
            return need
        node += 1
        if used[0] - below < 2:
            continue
        above = base + (end - first) * width
        if above + (used[0] - below) * width > len(words):
            return _NEEDS_WORDS
        for child in range(below, used[0]):
            other = at(words, base + (nodes[child, _CELL] - start) * width)
            out = at(words, above + (child - below) * width)
            for word in range(width):
                out[word] = own[word] & other[word]
        frames[depth, 0], frames[depth, 1] = first, node
        frames[depth, 2], frames[depth, 3] = end, base
        first, node, end, base, depth = below, below, used[0], above, depth + 1
    return _DONE


@subroutine
def _adopt(parts: _Parts, node: int, least: int, max_size: int, order: Int32s) -> int:
    """Make nodes of a node's frequent cells, the commonest first, so that it gets no cells."""
    start, counts, n_frequent = parts.nodes[node, _START], parts.counts, 0
    for cell in range(start, start + parts.nodes[node, _WIDTH]):
        if counts[cell] >= least:
            place = n_frequent
            while place and counts[start + order[place - 1]] < counts[cell]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = cell - start
            n_frequent += 1
    need = _DONE
    for i in range(n_frequent):
        need = need or _add_node(parts, node, start + order[i], least, max_size)
    return need


@subroutine
def _add_node(parts: _Parts, parent: int, cell: int, least: int, max_size: int) -> int:
    nodes, items, _, children, used = parts
    node, start = used[0], used[1]
    elder, depth = nodes[parent, _YOUNGEST], nodes[parent, _DEPTH] + 1
    rank = nodes[elder, _RANK] + 1 if elder != _ROOT else 0
    width = rank if depth < max_size else 0
    if node == len(nodes):
        return _NEEDS_NODES
    if start + width > len(items):
        return _NEEDS_CELLS
    nodes[node, _PARENT], nodes[node, _CELL], nodes[node, _DEPTH] = parent, cell, depth
    nodes[node, _RANK], nodes[node, _ELDER], nodes[node, _YOUNGEST] = rank, elder, _ROOT
    nodes[node, _START], nodes[node, _WIDTH], nodes[node, _PEAK] = start, width, least - 1
    for place in range(start + width - 1, start - 1, -1):
        items[place], children[place] = items[nodes[elder, _CELL]], _ROOT
        elder = nodes[elder, _ELDER]
    nodes[parent, _YOUNGEST] = children[cell] = node
    used[0], used[1] = node + 1, start + width
    return _DONE
