"""Dropping the patterns whose conditions imply those of another."""

from collections import defaultdict
from typing import Any

import numpy as np

from patmine.contrast.engine.space import conjoin
from patmine.contrast.families import item_bitsets
from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.kernel import kernel
from patmine.core.pointers import at
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.values import cell_of
from patmine.data.vocabulary import Vocabulary

_WORDS_AT_ONCE = 1 << 26


def most_general(sets: Ragged, vocabulary: Vocabulary, run: Run) -> Array:
    """Return the positions of the sets that imply no other. The sets are distinct."""
    used, codes = np.unique(sets.values, return_inverse=True)
    sets = sets.with_values(codes)
    implying = item_bitsets(sets, len(used), run)
    if vocabulary.are_conditions:
        _add_implications(implying, [vocabulary.conditions[code] for code in used])
    # Whatever implies a dropped set implies a kept one too, so the short sets do the work.
    order, width = np.argsort(sets.lengths, kind="stable"), implying.shape[1]
    dropped, cover = np.zeros((2, width), np.int64)
    for some in np.array_split(order, len(order) * width // _WORDS_AT_ONCE + 1):
        _drop(implying, *sets.for_kernel(), some, cover, dropped)
    bits = np.unpackbits(dropped.view(np.uint8), count=len(sets), bitorder="little")
    return np.flatnonzero(bits == 0)


def _add_implications(implying: Int64s, items: list[Any]) -> None:
    """To the sets that hold each condition, add those that hold a narrower one."""
    kin = defaultdict(list)
    for code, (condition, *other) in enumerate(items):
        if condition.value is not None and not other:
            kin[condition.column, condition.plus, condition.operator].append(code)
    for (column, plus, operator), codes in kin.items():
        if operator in ("<", ">="):
            codes.sort(key=lambda code: cell_of(items[code][0].value), reverse=operator == ">=")
            implying[codes] = np.bitwise_or.accumulate(implying[codes])
        for code in codes if operator == "!=" else ():
            equal = kin.get((column, plus, "="), ())
            others = [own for own in equal if items[own][0].value != items[code][0].value]
            implying[code] |= np.bitwise_or.reduce(implying[others])


@kernel
def _drop(
    implying: Int64s, starts: Int64s, codes: Int32s, order: Int64s, cover: Int64s, dropped: Int64s
) -> None:
    width = len(cover)
    for own in order:
        if dropped[own >> 6] >> (own & 63) & 1:
            continue
        for word in range(width):
            cover[word] = ~dropped[word]
        cover[own >> 6] ^= 1 << (own & 63)
        for entry in range(starts[own], starts[own + 1]):
            conjoin(at(cover, 0), at(cover, 0), at(implying[codes[entry]], 0), width)
        for word in range(width):
            dropped[word] |= cover[word]
