"""The occurrences of one pattern in one sequence: the earliest, and the ways to count them."""

from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.bitsets import lowest_bit
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.lanes import comparison
from patmine.core.pointers import at, raw
from patmine.core.ragged import Ragged
from patmine.sequences.ground import PADDING, Ground, Reach

_NON_OVERLAPPING, _ALL, _APART = range(3)
_WAYS = {"non-overlapping": _NON_OVERLAPPING, "all-occurrences": _ALL}
_equal_items = comparison("==", PADDING)


class Spelt(NamedTuple):
    """Patterns as items, and as the place of each one's link in `Reach.low` and `Reach.high`."""

    offsets: Int64s
    items: Int32s
    links: Int64s

    @classmethod
    def of(cls, patterns: Ragged, ground: Ground) -> "Spelt":
        """Split the tokens."""
        links, items = ground.alphabet.split(patterns.values)
        return cls(
            int64s(patterns.offsets), int32s(items), int64s(links) * len(ground.layout.items)
        )


@subroutine
def advance(
    reach: Reach, items: Int32s, links: Int64s, size: int, places: Int64s, j: int, end: int
) -> bool:
    """Move `places` on to the earliest occurrence that is nowhere before them, if there is one.

    The first `j` places must fit together already. Where two occurrences cross, the earlier places
    of both make a third, so one is earliest at every item, and no place ever moves back.
    """
    while j < size:
        place = places[j]
        if j:
            place = max(place, reach.low[links[j] + places[j - 1]])
        equal = 0
        while place < end and not equal:
            equal = _equal_items(at(reach.items, place), items[j])
            place += lowest_bit(equal) if equal else PADDING
        if place >= end:
            return False
        places[j] = place
        if j and place >= reach.high[links[j] + places[j - 1]]:
            j -= 1
            places[j] += 1
        elif place >= reach.window[places[0]]:
            j = 0
            places[0] += 1
        else:
            j += 1
    return True


def earliest(ground: Ground, patterns: Ragged, which: Array, rows: Array) -> Ragged:
    """For pairs of a pattern and a sequence, list the earliest occurrence's entries, or -1s."""
    lengths = patterns.lengths[which]
    found = Ragged.from_lengths(lengths, np.empty(lengths.sum(), np.int64))
    pairs = int32s(which), int32s(rows)
    _earliest(ground.reach, ground.layout.bounds, Spelt.of(patterns, ground), *pairs, found.values)
    return found


def amounts(ground: Ground, patterns: Ragged, which: Array, rows: Array) -> Array:
    """Return what each pair of a pattern and a sequence that has it adds to the pattern's count."""
    limits, (_, bounds, opens, _) = ground.limits, ground.layout
    way, found = _WAYS.get(limits.counting, _APART), np.empty(len(rows))
    places = np.empty(patterns.lengths.max(initial=0), np.int64)
    sums = np.empty(2 * np.diff(bounds).max() + 2 if way == _ALL else 0)
    spelt, join = Spelt.of(patterns, ground), ground.alphabet.join * len(ground.layout.items)
    pairs = int32s(which), int32s(rows)
    _count(ground.reach, bounds, opens, spelt, join, *pairs, way, places, sums, found)
    if way == _APART:
        return found.astype(np.int64)
    densities = found if way == _ALL else found / ground.data.lengths[rows]
    return (densities > limits.min_density).astype(np.int64)


@kernel
def _earliest(
    reach: Reach, bounds: Int64s, patterns: Spelt, which: Int32s, rows: Int32s, found: Int64s
) -> None:
    top = 0
    for pair in range(len(rows)):
        start, row = patterns.offsets[which[pair]], rows[pair]
        size, places = patterns.offsets[which[pair] + 1] - start, at(found, top)
        items, links = at(patterns.items, start), at(patterns.links, start)
        _fill(places, size, bounds[row])
        if not advance(raw(reach), items, links, size, places, 0, bounds[row + 1]):
            _fill(places, size, -1)
        top += size


@kernel
def _count(
    reach: Reach,
    bounds: Int64s,
    opens: Array,
    patterns: Spelt,
    join: int,
    which: Int32s,
    rows: Int32s,
    way: int,
    places: Int64s,
    sums: Array,
    found: Array,
) -> None:
    r = raw(reach)
    for pair in range(len(rows)):
        start, begin, end = (
            patterns.offsets[which[pair]],
            bounds[rows[pair]],
            bounds[rows[pair] + 1],
        )
        size = patterns.offsets[which[pair] + 1] - start
        items, links = at(patterns.items, start), at(patterns.links, start)
        if way == _ALL:
            every = _tuples(r, opens, items, links, size, join, begin, end, sums)
            found[pair] = _tuples(r, opens, items, links, size, -1, begin, end, sums) / every
            continue
        found[pair] = 0
        _fill(places, size, begin)
        # Taking the earliest that is left, again and again, gives the most.
        while advance(r, items, links, size, at(places, 0), 0, end):
            found[pair] += 1
            for j in range(size):
                places[j] = r.horizon[places[size - 1]] if way == _APART else places[j] + 1


@subroutine
def _tuples(
    r: Reach,
    opens: Array,
    items: Int32s,
    links: Int64s,
    size: int,
    join: int,
    begin: int,
    end: int,
    sums: Array,
) -> float:
    """Count all occurrences or, given the `join`, the tuples of any events that the steps allow.

    From the last item back, it keeps for each entry the ways to go on from there or later.
    """
    old, new, link = -begin, end + 1 - 2 * begin, -1
    for j in range(size - 1, -1, -1):
        if links[j] == join:
            continue
        sums[new + end] = 0
        for entry in range(end - 1, begin - 1, -1):
            ways = 1.0 * (opens[entry] if join >= 0 else r.items[entry] == items[j])
            if link >= 0:
                ways *= max(sums[old + r.low[link + entry]] - sums[old + r.high[link + entry]], 0)
            sums[new + entry] = sums[new + entry + 1] + ways
        old, new, link = new, old, links[j]
    total: float = sums[old + begin]
    return total


@inlined
def _fill(places: Int64s, size: int, value: int) -> None:
    for j in range(size):
        places[j] = value
