"""Sorting inside kernels, of pairs of 32-bit numbers packed in a word."""

from patmine.core.arrays import Int64s
from patmine.core.kernel import inlined
from patmine.core.pointers import at

LOW = 0xFFFF_FFFF  # the mask of a pair's second number
DIGITS = 256
_FEW = 40


@inlined
def sort_pairs(pairs: Int64s, count: int, spare: Int64s) -> None:
    """Sort ``key << 32 | value`` words by key, stably. `spare` holds ``count + DIGITS`` words."""
    if count > _FEW:
        _radix_sort(pairs, count, spare)
        return
    for unsorted in range(1, count):
        pair = pairs[unsorted]
        place = unsorted
        while place > 0 and pairs[place - 1] > pair | LOW:
            pairs[place] = pairs[place - 1]
            place -= 1
        pairs[place] = pair


@inlined
def _radix_sort(pairs: Int64s, count: int, spare: Int64s) -> None:
    starts, unsorted = spare, at(spare, DIGITS)
    for shift in range(32, 64, 8):
        for digit in range(DIGITS):
            starts[digit] = 0
        higher_digits = 0
        for i in range(count):
            unsorted[i] = pairs[i]
            starts[(pairs[i] >> shift) & (DIGITS - 1)] += 1
            higher_digits |= pairs[i] >> shift
        start = 0
        for digit in range(DIGITS):
            starts[digit], start = start, start + starts[digit]
        for i in range(count):
            digit = (unsorted[i] >> shift) & (DIGITS - 1)
            pairs[starts[digit]] = unsorted[i]
            starts[digit] += 1
        if higher_digits < DIGITS:
            break
