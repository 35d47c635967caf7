"""A growing list of sets, kept in the order of a result. Sorting would cost more than counting."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.streams.window import Window

_SORTED_FOR_ONE = 200  # the sets that are sorted in the time that one is placed


@dataclass(frozen=True, eq=False)
class Listing:
    """Sets by size and then as in a dictionary, each with a number of its own."""

    sets: Ragged
    numbers: Array

    def with_sets(self, sets: Ragged, numbers: Array, window: Window) -> "Listing":
        """Add sets of a window's codes."""
        ranks, joined = window.ranks, Ragged.concatenate([self.sets, window.in_order(sets)])

        def key(place: int) -> tuple[int, list[int]]:
            return len(row := joined.row(place)), ranks[row].tolist()

        old, new = range(len(self.sets)), range(len(self.sets), len(joined))
        if len(new) * _SORTED_FOR_ONE < len(old):
            added = sorted(new, key=key)
            places = [bisect_left(old, key(place), key=key) for place in added]
            order = np.insert(np.arange(len(old)), places, added)
        else:
            items = joined.with_values(ranks[joined.values]).to_series()
            frame = pl.DataFrame({"size": joined.lengths, "items": items})
            order = frame.select(pl.arg_sort_by("size", "items")).to_series().to_numpy()
        return Listing(joined.take(order), np.concatenate([self.numbers, numbers])[order])


def by_falling_count(counts: Array) -> Array:
    """Return the positions of some counts, the greatest first, and equal ones as they stand."""
    order: Array = np.sort(-counts << 32 | np.arange(len(counts))) & (1 << 32) - 1
    return order
