"""A code table with its cover of some baskets, as Python sees the kernels' `State`."""

from copy import copy

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, aligned_words, int32s, int64s
from patmine.core.bitsets import VECTOR, whole_vectors
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.summaries import covering
from patmine.summaries.covering import LAST, NONE, State

_OF_SLOTS = "ends heads signs standard supports usages order ranks changes changed is_changed"
_MOST_ROWS_AN_OCCURRENCE = 256  # an item that is rarer gets no bitset


def fingerprints(count: int, seed: int = 0) -> Int64s:
    """Give each item a random word. Their sum stands for a set."""
    return np.random.default_rng(seed).integers(-(2**63), 2**63, count)


def standard_bits(item_counts: Int64s) -> Array:
    """Return the length of each item's standard code, or 0 if it does not occur."""
    total = max(int(item_counts.sum()), 1)
    return np.log2(total / np.where(item_counts, item_counts, total))


def distinct_rows(rows: Ragged) -> tuple[Int64s, Int64s]:
    """Return the position of the first of each kind of row, and how many are of that kind."""
    words = (fingerprints(int(rows.values.max(initial=0)) + 1, seed) for seed in (0, 1))
    keys = np.array([rows.with_values(each[rows.values]).sums() for each in words])
    order = np.lexsort(keys)
    is_new = np.append(True, np.diff(keys[:, order]).any(axis=0))[: len(order)]
    firsts, copies = order[is_new], np.diff(np.flatnonzero(is_new), append=len(order))
    rising = np.argsort(firsts)
    return firsts[rising], copies[rising]


def cover_order(patterns: Ragged, supports: Array) -> Array:
    """Return the positions of the patterns of two or more items, in the order that they cover."""
    order = np.lexsort([patterns.ranks(), -supports, -patterns.lengths])
    return order[patterns.lengths[order] > 1]


def owners_in(rows: Ragged, patterns: Ragged, n_items: int) -> Int32s:
    """Cover rows by patterns, in order. A cell gets its item, or `n_items` plus its pattern."""
    state = _state(rows, np.ones(len(rows), np.int64), n_items)
    state = _grown(state, len(patterns), len(patterns.values))
    state.pool[n_items : n_items + len(patterns.values)] = patterns.values
    covering.cover_all(state, patterns.lengths, len(rows))
    return state.owners


class Cover:
    """A code table that starts as the single items, and is changed a pattern at a time."""

    def __init__(self, baskets: Baskets) -> None:
        firsts, copies = distinct_rows(baskets.rows)
        counts = baskets.item_counts
        distinct = Baskets(baskets.rows, baskets.vocabulary, counts).take(firsts)
        state = _state(distinct.rows, copies, len(counts))
        state.standard[: len(counts)], state.usages[: len(counts)] = standard_bits(counts), counts
        state.scalars[[covering.CODES, covering.USED]] = counts.sum(), np.count_nonzero(counts)
        self.state, self._longest = _indexed(state, distinct), baskets.longest
        self._item_keys = fingerprints(len(counts))
        self.make_room()

    def __len__(self) -> int:
        return int(self.state.scalars[covering.PATTERNS])

    @property
    def slots(self) -> Ragged:
        """The items of each slot: of the single items, and of every pattern that was ever added."""
        ends = self.state.ends[: self.state.scalars[covering.SLOTS] + 1]
        return Ragged(ends, self.state.pool[: ends[-1]])

    @property
    def patterns(self) -> Ragged:
        """The patterns of two or more items, in cover order."""
        return self.slots.take(self.state.order[: len(self)])

    def copy(self) -> "Cover":
        """Return a table that changes apart from this one. They share the data."""
        other, state = copy(self), _grown(self.state, 0, 0)
        other.state = state._replace(scalars=state.scalars.copy(), owners=state.owners.copy())
        return other

    def keys(self) -> Int64s:
        """Return the fingerprint of each slot."""
        slots = self.slots
        return slots.with_values(self._item_keys[slots.values]).sums()

    def make_room(self) -> None:
        """Leave room for one more pattern, and for a candidate after it."""
        state, slots = self.state, self.state.scalars[covering.SLOTS]
        if slots + 3 > len(state.ends) or state.ends[slots] + 3 * self._longest > len(state.pool):
            self.state = _grown(state, slots + 64, state.ends[slots] + 64 * self._longest)

    def add(self, items: Array, *, commits: bool) -> int:
        """Try the table with a new pattern, and return its slot."""
        self._longest = max(self._longest, len(items))
        self.make_room()
        start = self.state.ends[self.state.scalars[covering.SLOTS]]
        self.state.pool[start : start + len(items)] = items
        return covering.toggle(self.state, NONE, len(items), commits)

    def remove(self, slot: int, *, commits: bool) -> None:
        """Try the table without one of its patterns."""
        covering.toggle(self.state, slot, 0, commits)

    def last_changes(self) -> tuple[Array, Array]:
        """Return the slots that the last trial reached, and what it did to their usages."""
        changed = self.state.changed[: self.state.scalars[covering.CHANGED]]
        return changed, self.state.changes[changed]


def _state(rows: Ragged, weights: Int64s, n_items: int) -> State:
    starts, items = rows.for_kernel()
    scalars, singles = np.zeros(covering.SCALARS, np.int64), np.arange(n_items)
    scalars[[covering.ITEMS, covering.SLOTS]] = n_items
    return State(
        scalars,
        starts,
        items,
        int64s(weights),
        owners=items.copy(),
        occurrence_starts=int64s([]),
        occurrences=int32s([]),
        bitset_of=int64s([]),
        bitsets=int64s([]),
        pool=int32s(singles),
        ends=np.arange(n_items + 1),
        heads=int32s(singles),
        signs=1 << singles % 64,
        standard=np.zeros(n_items),
        supports=np.zeros(n_items, np.int64),
        usages=np.zeros(n_items, np.int64),
        order=np.zeros(n_items, np.int32),
        ranks=np.full(n_items, LAST, np.int32),
        changes=np.zeros(n_items, np.int64),
        changed=np.zeros(n_items, np.int32),
        is_changed=np.zeros(n_items, np.int32),
        reached=np.arange(len(rows) + 1, dtype=np.int32),
        is_marked=np.zeros(n_items, np.int32),
        seen=np.zeros(n_items + 1, np.int32),
        free=aligned_words(VECTOR * n_items, np.zeros),
        spare=aligned_words(2 * VECTOR, np.zeros),
    )


def _indexed(state: State, baskets: Baskets) -> State:
    """Add what finds the rows that hold a pattern."""
    occurrences, width = baskets.occurrences, whole_vectors(len(baskets) // 64 + 1)
    is_common = occurrences.lengths * _MOST_ROWS_AN_OCCURRENCE >= max(len(baskets), 1)
    common = occurrences.take(np.flatnonzero(is_common))
    bitsets = aligned_words(len(common) * width, np.zeros)
    words = common.owners * width + (common.values >> 6)
    np.bitwise_or.at(bitsets, words, 1 << int64s(common.values & 63))
    state.scalars[covering.WIDTH] = width
    return state._replace(
        occurrence_starts=occurrences.offsets,
        occurrences=occurrences.values,
        bitset_of=np.where(is_common, (is_common.cumsum() - 1) * width, NONE),
        bitsets=bitsets,
        spare=aligned_words(2 * (width + VECTOR), np.zeros),
    )


def _grown(state: State, slots: int, items: int) -> State:
    added = dict.fromkeys(_OF_SLOTS.split(), slots) | {"pool": items}
    arrays = {name: getattr(state, name) for name in added}
    return state._replace(
        **{name: np.append(old, np.zeros(added[name], old.dtype)) for name, old in arrays.items()}
    )
