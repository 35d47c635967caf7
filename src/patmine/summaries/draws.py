"""The kernels of two-step sampling: the overlaps of all pairs of rows, and random subsets."""

from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.bitsets import popcount
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, raw
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets

SUBSET, WITH_PIVOT, OF_BOTH, NOT_OF_SECOND = range(4)
_MASK_WIDTHS = (0, 6, 12, 24, 63)


class Partners(NamedTuple):
    """Rows that others are paired with. Their commonest items are `bits` of a mask.

    Attributes
    ----------
    kinds, copies
        The distinct masks, and the rows that have each.
    starts, holders
        The rows that hold each of the other items.
    """

    bits: Int64s
    masks: Int64s
    kinds: Int64s
    copies: Int64s
    starts: Int64s
    holders: Int32s

    @classmethod
    def of(cls, baskets: Baskets) -> "Partners":
        """Index rows, with the width of mask that leaves the least work for each other row."""
        counts = baskets.item_counts
        by_count, options = np.argsort(-counts, kind="stable"), []
        for width in _MASK_WIDTHS:
            bits = np.zeros(len(counts), np.int64)
            bits[by_count[:width]] = 1 << np.arange(min(width, len(counts)))
            masks = baskets.row_totals(bits)
            kinds, copies = np.unique(masks, return_counts=True)
            work = len(kinds) + 2 * (counts[bits == 0].astype(float) ** 2).sum() / len(baskets)
            options.append((work, width, bits, masks, kinds, copies))
        _, _, bits, masks, kinds, copies = min(options)
        occurrences = baskets.occurrences
        is_listed = np.repeat(bits == 0, counts)
        listed = Ragged.from_lengths(counts * (bits == 0), occurrences.values[is_listed])
        return cls(bits, masks, kinds, int64s(copies), *listed.for_kernel())

    def scratch(self) -> tuple[Int32s, Int32s]:
        """Return the room that a kernel needs: a 0 for each row, and a list of rows."""
        return int32s(np.zeros(len(self.masks))), np.empty(len(self.masks) + 1, np.int32)


@inlined
def _meet(
    partners: Partners, items: Int32s, size: int, shared: Int32s, met: Int32s
) -> tuple[int, int]:
    """Count the listed items that each partner shares. Return the mask, and how many share any."""
    mask = count = 0
    for i in range(size):
        mask |= partners.bits[items[i]]
        for place in range(partners.starts[items[i]], partners.starts[items[i] + 1]):
            row = partners.holders[place]
            met[count] = row
            count += shared[row] == 0
            shared[row] += 1
    return mask, count


@kernel
def count_overlaps(
    starts: Int64s, items: Int32s, partners: Partners, shared: Int32s, met: Int32s, out: Int64s
) -> None:
    """For each row of n items, write n + 1 numbers: the partners that share 0, 1, 2 and more."""
    n_kinds, partners = len(partners.kinds), raw(partners)
    shared, met = at(shared, 0), at(met, 0)
    for row in range(len(starts) - 1):
        size, by_overlap = starts[row + 1] - starts[row], at(out, starts[row] + row)
        mask, count = _meet(partners, at(items, starts[row]), size, shared, met)
        for kind in range(n_kinds):
            by_overlap[popcount(mask & partners.kinds[kind])] += partners.copies[kind]
        for i in range(count):
            in_mask = popcount(mask & partners.masks[met[i]])
            by_overlap[in_mask] -= 1
            by_overlap[in_mask + shared[met[i]]] += 1
            shared[met[i]] = 0


@kernel
def find_partners(
    starts: Int64s,
    items: Int32s,
    partners: Partners,
    shared: Int32s,
    met: Int32s,
    cell_starts: Int64s,
    rows: Int64s,
    places: Int64s,
    cursors: Int64s,
) -> None:
    """Replace each of `places`, among its row's partners by overlap, with the partner there."""
    n_partners, partners = len(partners.masks), raw(partners)
    shared, met = at(shared, 0), at(met, 0)
    for draw in range(len(rows)):
        row = rows[draw]
        if draw == 0 or row != rows[draw - 1]:
            size, first = starts[row + 1] - starts[row], starts[row] + row
            mask, _ = _meet(partners, at(items, starts[row]), size, shared, met)
            for overlap in range(size + 1):
                cursors[overlap] = cell_starts[first + overlap] - cell_starts[first]
            for other in range(n_partners):
                overlap = popcount(mask & partners.masks[other]) + shared[other]
                met[cursors[overlap]], shared[other] = other, 0
                cursors[overlap] += 1
        places[draw] = met[places[draw]]


@inlined
def _scrambled(counter: np.uint64) -> int:
    """Return a word of SplitMix64 (Steele, Lea and Flood 2014)."""
    word = counter * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(word ^ (word >> np.uint64(31)))  # type: ignore[return-value]


@inlined
def _mark_shared(marks: Array, own: Int32s, size: int, other: Int32s, length: int) -> int:
    """Mark the items that another row has too, and count them."""
    j = count = 0
    for i in range(size):
        while j < length and other[j] < own[i]:
            j += 1
        marks[i] = j < length and other[j] == own[i]
        count += marks[i]
    return count


@kernel
def draw_subsets(
    data: tuple[Int64s, Int32s],
    firsts: Int64s,
    seconds: Int64s,
    rule: int,
    seed: int,
    marks: Array,
    ends: Int64s,
    out: Int32s,
) -> None:
    """Draw a subset of each first row, by tossing coins until the rule is met.

    `seconds` are other rows or, `WITH_PIVOT`, the place of an item that is always taken.
    `marks` are ones, twice as many as the longest row has items.
    """
    (starts, items), may_take, spare = data, at(marks, 0), at(marks, len(marks) // 2)
    counter, out, end, coins = np.uint64(seed), at(out, 0), 0, 0
    for draw in range(len(firsts)):
        row, second = firsts[draw], seconds[draw] if rule >= OF_BOTH else 0
        own, size = at(items, starts[row]), starts[row + 1] - starts[row]
        other, length = at(items, starts[second]), starts[second + 1] - starts[second]
        if rule == OF_BOTH:
            _mark_shared(may_take, own, size, other, length)
        pivot, taken = seconds[draw] if rule == WITH_PIVOT else -1, 0
        while not taken:
            end = ends[draw]
            for i in range(size):
                if i & 63 == 0:
                    counter += np.uint64(1)
                    coins = _scrambled(counter)
                out[end] = own[i]
                end += may_take[i] & ((coins >> (i & 63)) & 1 | (i == pivot))
            taken = end - ends[draw]
            if rule == NOT_OF_SECOND and taken <= length:
                taken -= _mark_shared(spare, at(out, ends[draw]), taken, other, length)
        ends[draw + 1] = end
