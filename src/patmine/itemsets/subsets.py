"""The counts of mined itemsets and of their subsets, for rules and for the test of freeness."""

from functools import partial, reduce
from operator import xor
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s, aligned_words, int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import BLOCK, at, copy_blocks, prefetch
from patmine.core.ragged import Ragged
from patmine.core.run import Run, interruptibly
from patmine.core.sorting import LOW
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import Vocabulary

ABSENT = 0
PIECE = 1 << 16  # items in a piece of work whose arrays stay in the cache
_AHEAD = 24
_BUCKET = 8  # words in a cache line: four entries, each 96 bits to compare and then a count


class CountIndex:
    """A hash table from itemset to count.

    An itemset's fingerprint is the XOR of 128 random bits for each item, so a subset's costs one
    operation. 32 bits choose the place and the other 96 are compared: a wrong match is far less
    likely than a fault in the hardware.
    """

    def __init__(self, itemsets: Ragged, counts: Array, n_items: int, run: Run) -> None:
        self._keys = np.random.default_rng(0).bit_generator.random_raw(2 * n_items).view(np.int64)
        words = _BUCKET * (len(itemsets) // 2 + 1)
        run.hold(8 * words + 16 * len(itemsets))
        self._table = aligned_words(words, np.zeros)
        pieces = itemsets.pieces(8 * PIECE)
        prints = run.map(lambda rows: self._fingerprints(itemsets.take(rows), False), pieces)
        for rows, fingerprints in zip(pieces, prints, strict=True):
            insert = partial(_insert, self._table, fingerprints, int64s(counts[rows]))
            interruptibly(insert, len(itemsets) // 8)
        run.hold(-16 * len(itemsets))

    def counts(self, *parts: Ragged) -> Int64s:
        """Return the count of each itemset, which may come in disjoint parts, or `ABSENT`."""
        return self._counts(reduce(xor, (self._fingerprints(part, False) for part in parts)))

    def counts_without_each(self, itemsets: Ragged) -> Int64s:
        """For each item of each itemset, return the count of the rest, or `ABSENT`."""
        return self._counts(self._fingerprints(itemsets, True))

    def _fingerprints(self, itemsets: Ragged, without_each: bool) -> Int64s:
        out = np.empty(2 * len(itemsets.values if without_each else itemsets), np.int64)
        _fingerprint(*itemsets.for_kernel(), self._keys, without_each, out)
        return out

    def _counts(self, fingerprints: Int64s) -> Int64s:
        counts = np.empty(len(fingerprints) // 2, np.int64)
        _look_up(self._table, fingerprints, counts)
        return counts


def as_matrix(sets: Ragged, width: int) -> Any:
    """Return a sparse Boolean matrix with a row for each set."""
    from scipy.sparse import csr_array

    cells = (np.ones(len(sets.values), bool), sets.values.astype(np.int32), sets.offsets.copy())
    return csr_array(cells, shape=(len(sets), width))


def as_baskets(itemsets: Ragged, items: Vocabulary | int) -> Baskets:
    """Return sets of some items, or of so many, as baskets. A cover is then a set's supersets."""
    vocabulary = Vocabulary(pl.int_range(items, eager=True)) if isinstance(items, int) else items
    rows = Ragged(*itemsets.for_kernel())
    return Baskets(rows, vocabulary, np.bincount(rows.values, minlength=len(vocabulary)))


def without(itemsets: Ragged, owners: Int64s, entries: Int64s) -> Ragged:
    """Return each itemset ``owners[i]``, less the item at ``itemsets.values[entries[i]]``."""
    rest = Ragged.from_lengths(itemsets.lengths[owners] - 1, np.empty(0, np.int32))
    values = np.empty(rest.offsets[-1] + BLOCK, np.int32)
    padded = np.concatenate([itemsets.values, np.zeros(BLOCK, np.int32)], dtype=np.int32)
    _copy_without(int64s(itemsets.offsets), padded, owners, entries, values)
    return rest.with_values(values[:-BLOCK])


@kernel
def _fingerprint(
    offsets: Int64s, items: Int32s, keys: Int64s, without_each: bool, out: Int64s
) -> None:
    items, keys, out = at(items, 0), at(keys, 0), at(out, 0)
    for itemset in range(len(offsets) - 1):
        start, end = offsets[itemset], offsets[itemset + 1]
        first = second = 0
        for entry in range(start, end):
            first ^= keys[2 * items[entry]]
            second ^= keys[2 * items[entry] + 1]
        if without_each:
            for entry in range(start, end):
                out[2 * entry] = first ^ keys[2 * items[entry]]
                out[2 * entry + 1] = second ^ keys[2 * items[entry] + 1]
        else:
            out[2 * itemset], out[2 * itemset + 1] = first, second


@inlined
def _home(table: Int64s, fingerprints: Int64s, which: int) -> int:
    """Return where a fingerprint's bucket starts, and ask the cache for a later one's."""
    buckets = len(table) // _BUCKET
    ahead = fingerprints[min(2 * (which + _AHEAD), len(fingerprints) - 2) + 1]
    prefetch(table, _BUCKET * ((ahead & LOW) * buckets >> 32))
    return int(_BUCKET * ((fingerprints[2 * which + 1] & LOW) * buckets >> 32))


@kernel
def _insert(table: Int64s, fingerprints: Int64s, counts: Int64s) -> None:
    for i in range(len(counts)):
        start = _home(table, fingerprints, i)
        while table[start + _BUCKET - 1]:
            start = start + _BUCKET if start + _BUCKET < len(table) else 0
        bucket = at(table, start)
        entry = at(bucket, 2 * ((bucket[1] != 0) + (bucket[3] != 0) + (bucket[5] != 0)))
        entry[0], entry[1] = fingerprints[2 * i], fingerprints[2 * i + 1] & ~LOW | counts[i]


@kernel
def _look_up(table: Int64s, fingerprints: Int64s, counts: Int64s) -> None:
    for i in range(len(counts)):
        start = _home(table, fingerprints, i)
        first, second = fingerprints[2 * i], fingerprints[2 * i + 1]
        while True:
            bucket, count = at(table, start), ABSENT
            # Reading the whole bucket costs less than one wrong guess at which entry it is.
            for word in range(0, _BUCKET, 2):
                differs = (bucket[word] ^ first) | (bucket[word + 1] ^ second) >> 32
                count |= bucket[word + 1] & -int(differs == 0)
            if count | (bucket[_BUCKET - 1] == 0):
                break
            start = start + _BUCKET if start + _BUCKET < len(table) else 0
        counts[i] = count & LOW


@kernel
def _copy_without(
    offsets: Int64s, items: Int32s, owners: Int64s, entries: Int64s, out: Int32s
) -> None:
    top = 0
    for i in range(len(owners)):
        start, skipped, end = offsets[owners[i]], entries[i], offsets[owners[i] + 1]
        copy_blocks(at(out, top), at(items, start), skipped - start)
        copy_blocks(at(out, top + skipped - start), at(items, skipped + 1), end - skipped - 1)
        top += end - start - 1
