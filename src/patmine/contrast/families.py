"""Families of itemsets, as ragged arrays of rising codes."""

from collections.abc import Iterable, Iterator

import numpy as np

from patmine.core.arrays import Array, Int64s, int32s
from patmine.core.ragged import Ragged
from patmine.core.run import Run, interruptibly
from patmine.core.tasks import Pieces
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts
from patmine.itemsets.subsets import PIECE, as_baskets, without

NO_SETS = Ragged.from_lengths([], np.empty(0, np.int32))
EMPTY_SET = Ragged.from_lengths([0], np.empty(0, np.int32))
SLICE_STEPS = 1 << 21  # the work of a kernel between two pauses
SLICE_VOLUME = 1 << 14  # the items that it may write


def item_bitsets(rows: Ragged, n_items: int, run: Run) -> Int64s:
    """Return a line of words for each item, with a bit for each row that holds it."""
    width = len(rows) // 64 + 1
    run.check_room(8 * n_items * width)
    bitsets, row = np.zeros((n_items, width), np.int64), rows.owners
    np.bitwise_or.at(bitsets, (rows.values, row >> 6), 1 << (row & 63))
    return bitsets


def chosen(sets: Ragged, mask: Array) -> Ragged:
    """Keep the sets for which `mask` is true."""
    return sets.take(np.flatnonzero(mask))


def renamed(sets: Ragged, codes: Array) -> Ragged:
    """Replace each item by ``codes[item]``, and put them in order again."""
    return sets.with_values(int32s(codes)[sets.values]).rising()


def distinct(*families: Ragged) -> Ragged:
    """Return the union of families, in the order of a dictionary."""
    sets = Ragged.concatenate(families)
    lists = sets.with_values(int32s(sets.values)).to_series()
    return Ragged.from_series(interruptibly(lambda: lists.unique().sort(), len(sets.values)))


def inside(sets: Ragged, items: Array) -> Array:
    """Say which sets hold nothing but some of `items`."""
    return np.logical_not(sets.with_values(np.isin(sets.values, items, invert=True)).sums())


def horizontal_border(rows: Baskets, run: Run) -> Ragged:
    """Return the rows that are inside no longer one."""
    sets = distinct(rows.rows)
    return chosen(sets, cover_counts(as_baskets(sets, rows.vocabulary), sets, run) == 1)


def only_just_outside(sets: Ragged, rows: Baskets, run: Run) -> Ragged:
    """Keep the sets that are inside some row once any one item is taken away."""
    kept = [NO_SETS]
    for piece in sets.pieces(PIECE):
        some = sets.take(piece)
        subsets = without(some, some.owners, np.arange(len(some.values)))
        is_outside = cover_counts(rows, subsets, run) == 0
        kept.append(chosen(some, some.with_values(is_outside).sums() == 0))
    return Ragged.concatenate(kept)


def gathered(searches: Iterable[Iterator[Ragged]], run: Run) -> Ragged:
    """Share searches among the threads, and join the sets that they yield after each slice."""

    def advance(search: Iterator[Ragged]) -> tuple[Ragged, list[Iterator[Ragged]]]:
        sets = next(search, None)
        return (NO_SETS, []) if sets is None else (sets, [search])

    def keep(sets: Ragged) -> int | None:
        if not len(sets):
            return None
        run.keep(len(sets), 2 * sets.nbytes)  # joining them makes a copy
        return sets.nbytes

    return Ragged.concatenate([NO_SETS, *run.results(Pieces(advance, searches), keep)])
