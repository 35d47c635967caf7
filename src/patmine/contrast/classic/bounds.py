"""JEPProducer and MBD-LLBORDER: the difference of two families that are known by their tops."""

from typing import NamedTuple

import numpy as np

from patmine.contrast.classic.difference import border_differences
from patmine.contrast.families import (
    EMPTY_SET,
    NO_SETS,
    chosen,
    horizontal_border,
    renamed,
)
from patmine.core.catalogue import algorithm_for
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts
from patmine.itemsets.job import ItemsetJob
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.subsets import as_baskets


class Bounds(NamedTuple):
    """The minimal and the maximal sets of a convex family."""

    left: Ragged
    right: Ragged


def jep_producer(
    target: Ragged, other: Ragged, n_items: int, least_target: int, most_other: int, run: Run
) -> Ragged:
    """Subtract the horizontal border of the other rows from that of the target rows."""
    assert most_other == 0
    baskets = as_baskets(target, n_items)
    is_frequent = baskets.item_counts >= least_target
    tops, other_tops = (
        horizontal_border(as_baskets(rows.projected(is_frequent), n_items), run)
        for rows in (target, other)
    )
    sets = _minimal_non_empty(tops, other_tops, n_items, run)
    return chosen(sets, cover_counts(baskets, sets, run) >= least_target)


def mbd_llborder(
    target: Ragged, other: Ragged, n_items: int, least_target: int, most_other: int, run: Run
) -> Ragged:
    """Subtract the large border of the other rows from that of the target rows."""
    sides = as_baskets(target, n_items), as_baskets(other, n_items)
    tops = large_borders(*sides, least_target, most_other, run)
    return NO_SETS if run.stopped_by else _minimal_non_empty(*tops, n_items, run)


def large_borders(
    target: Baskets, other: Baskets, least_target: int, most_other: int, run: Run
) -> tuple[Ragged, Ragged]:
    """Return the maximal sets in enough target rows, and those in too many other rows."""
    # No pattern holds an item that is rare in the target.
    rows = other.rows.projected(target.item_counts >= least_target)
    return (
        _maximal_sets(target, least_target, run),
        _maximal_sets(as_baskets(rows, other.vocabulary), most_other + 1, run),
    )


def subtract(tops: Ragged, other_tops: Ragged, n_items: int, run: Run) -> Bounds:
    """Bound the sets that are inside one of `tops` and inside none of `other_tops`."""
    right = outside(tops, as_baskets(other_tops, n_items), run)
    return Bounds(border_differences(right, other_tops, n_items, run), right)


def outside(sets: Ragged, rows: Baskets, run: Run) -> Ragged:
    """Keep the sets that are inside no row."""
    return chosen(sets, cover_counts(rows, sets, run) == 0)


def _minimal_non_empty(tops: Ragged, other_tops: Ragged, n_items: int, run: Run) -> Ragged:
    return subtract(tops, Ragged.concatenate([other_tops, EMPTY_SET]), n_items, run).left


def _maximal_sets(baskets: Baskets, least: int, run: Run) -> Ragged:
    query = ItemsetQuery.parse(baskets, kind="maximal", min_count=least, min_size=0)
    found = ItemsetJob(baskets, query, run, algorithm_for("itemsets", "auto")).collect()
    run.found -= len(found)  # they are not the answer
    return renamed(found.parts["pattern"], np.arange(len(baskets.vocabulary)))
