"""The kinds of itemset that follow from the frequent sets and their border."""

from collections.abc import Callable, Mapping

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.decimals import Decimals
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.ranked import Found
from patmine.itemsets.subsets import CountIndex

MISSING = -1
WEIGHTED = "weighted-maximal"


class Places:
    """Looks up where sets are among some distinct ones."""

    def __init__(self, sets: Ragged, n_items: int) -> None:
        self._index = CountIndex(sets, np.arange(1, len(sets) + 1), n_items, Run(progress=False))

    def of(self, sets: Ragged) -> Int64s:
        """Return the place of each set, or `MISSING`."""
        return self._index.counts(sets) - 1

    def without_each(self, sets: Ragged) -> Int64s:
        """For each item of each set, return the place of the rest, or `MISSING`."""
        return self._index.counts_without_each(sets) - 1


def _unmarked(places: Array, length: int) -> Array:
    is_unmarked = np.ones(length + 1, bool)  # the last is for `MISSING`
    is_unmarked[places] = False
    return is_unmarked[:-1]


def _subsets(found: Found, census: Baskets) -> Int64s:
    return Places(found.sets, len(census.vocabulary)).without_each(found.sets)


def _closed(found: Found, census: Baskets, _: ItemsetQuery) -> Found:
    subsets = _subsets(found, census)
    is_equal = found.counts[subsets] == np.repeat(found.counts, found.sets.lengths)
    return found.where(_unmarked(subsets[is_equal], len(found.sets)))


def _maximal(found: Found, census: Baskets, _: ItemsetQuery) -> Found:
    return found.where(_unmarked(_subsets(found, census), len(found.sets)))


def _rare_items(found: Found, census: Baskets, query: ItemsetQuery) -> Int64s:
    return found.sets.with_values(census.item_counts[found.sets.values] < query.min_count).sums()


# Each takes the frequent sets or, if it is a rare kind, all that reach the floor.
FILTERS: dict[str, Callable[[Found, Baskets, ItemsetQuery], Found]] = {
    "frequent": lambda found, *_: found,
    "closed": _closed,
    "maximal": _maximal,
    "rare": lambda found, _, query: found.where(found.counts < query.min_count),
    "rare-item": lambda found, *more: found.where(_rare_items(found, *more) > 0),
    "sporadic": lambda found, *more: found.where(_rare_items(found, *more) == found.sets.lengths),
}


def minimal_rare(frequent: Found, border: Found, census: Baskets, query: ItemsetQuery) -> Found:
    """Keep the sets of a border whose subsets are all frequent, and add the rare items."""
    lacks = Places(frequent.sets, len(census.vocabulary)).without_each(border.sets) == MISSING
    is_rare = query.is_rare(census.item_counts) & query.allowed & (len(census) >= query.min_count)
    items = Found.of(np.flatnonzero(is_rare)[:, None], census.item_counts[is_rare])
    sets, counts, _ = border.where(border.sets.with_values(lacks).sums() == 0)
    return Found.concatenate([items, Found(sets.rising(), counts)])


def item_weights(weights: Mapping[str, float], census: Baskets) -> Array:
    """Return the weight of each code. That of an item with none is 1."""
    return np.array([weights.get(str(item), 1) for item in census.vocabulary.names], float)


def weighted_maximal(found: Found, census: Baskets, weights: Array, bar: float, per: int) -> Found:
    """Keep the sets whose count times mean weight, over `per`, reaches a bar, and no superset's."""
    (units, scale), (sets, counts, _) = Decimals.of(weights), found
    totals = sets.with_values(units[sets.values]).sums().astype(float)
    passes = counts * totals / (sets.lengths * scale * per) >= bar
    subsets, owners = _subsets(found, census), sets.owners
    is_under, sizes = np.zeros(len(sets) + 1, bool), sets.lengths[owners]
    for size in range(sizes.max(initial=0), 1, -1):
        is_under[subsets[(sizes == size) & (passes | is_under[:-1])[owners]]] = True
    return found.where(passes & ~is_under[:-1])
