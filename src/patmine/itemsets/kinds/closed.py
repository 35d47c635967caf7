"""Kinds that come from closed sets: classes, closures for other measures, and short selections."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts, covers
from patmine.itemsets.closure import closures, distinct
from patmine.itemsets.kinds.base import searched, whole
from patmine.itemsets.kinds.free import free_sets
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.ranked import NOTHING, Found
from patmine.itemsets.subsets import as_baskets

_ITEMS_AT_ONCE = 1 << 20
_COVERED_AT_ONCE = 1 << 14


def equivalence_classes(baskets: Baskets, query: ItemsetQuery, run: Run) -> Iterator[Found]:
    """Yield each closed set once for each of its generators."""
    free = whole(baskets, run, "generator", query.min_count, min_size=0, max_size=query.max_size)
    start = 0
    for closed in closures(baskets, [free], query.min_count, run):
        rows, start = slice(start, start + len(closed.sets)), start + len(closed.sets)
        yield closed._replace(facts={"generator": free.sets.take(rows)})


def closed_for_measures(baskets: Baskets, query: ItemsetQuery, run: Run) -> Iterator[Found]:
    """Close each free set: add the items that change none of the preserved measures."""
    items = np.flatnonzero(baskets.item_counts)
    has_count = any(weights is None for _, weights in query.preserved)

    def closed() -> Iterator[Found]:
        free = [NOTHING]
        for found in free_sets(baskets, replace(query, kind="generator"), run):
            free.append(found)
            yield NOTHING
        sets, start = Found.concatenate(free), 0
        for offered in (
            closures(baskets, [sets], query.min_count, run)
            if has_count
            else _each_with(sets, items)
        ):
            rows, start = slice(start, start + len(offered.sets)), start + len(offered.sets)
            grown = _absorbed(sets.sets.take(rows), offered.sets, query)
            counts = offered.counts if has_count else cover_counts(baskets, grown, run)
            yield Found(grown, counts).where(counts >= query.min_count)

    return distinct(closed(), run)


def _each_with(found: Found, items: Array) -> Iterator[Found]:
    step = _ITEMS_AT_ONCE // (len(items) + 1) + 1
    for counts in np.split(found.counts, range(step, len(found.counts), step)):
        yield Found.of(np.broadcast_to(items, (len(counts), len(items))), counts)


def _absorbed(sets: Ragged, offered: Ragged, query: ItemsetQuery) -> Ragged:
    """Keep, of the items offered to each set, its own and those that change no aggregate."""
    owners = np.repeat(np.arange(len(sets)), offered.lengths)
    stays = np.ones(len(owners), bool)
    for name, weights in query.preserved:
        if weights is not None:
            own = weights.units[offered.values] / weights.scale
            value = weights.aggregate(name, sets)[owners]
            stays &= own == 0 if name == "sum" else own >= value if name == "min" else own <= value
    keys = sets.owners << 32 | sets.values
    stays[np.searchsorted(owners << 32 | offered.values, keys)] = True
    return offered.keeping(stays)


def top_rank_maximal(baskets: Baskets, query: ItemsetQuery, run: Run) -> Iterator[Found]:
    """Find the maximal sets at the k-th greatest count that any set has."""
    k = query.keywords["k"]
    for floor in falling_floors(int(baskets.item_counts.max(initial=0)), query.min_count):
        counts = np.unique(whole(baskets, run, "closed", floor).counts)
        if len(counts) >= k or run.stopped_by:
            break
    if len(counts) and not run.stopped_by:
        yield from searched(
            baskets, replace(query, kind="maximal", min_count=int(counts[-k:][0])), run
        )


def falling_floors(most: int, least: int) -> Iterator[int]:
    """Yield thresholds down to `least`, slowly at first: on dense data, small steps cost much."""
    gap, floor = most // 100 + 1, most
    while (floor := max(floor - gap, floor // 2)) > least:
        yield floor
        gap += gap // 3 + 1
    yield least


def delta_cover(baskets: Baskets, query: ItemsetQuery, run: Run) -> Iterator[Found]:
    """Choose greedily closed sets, until each frequent one is close to a chosen superset."""
    delta = query.keywords["delta"]
    least = max(math.floor((1 - delta) * query.min_count), 1)
    offered = whole(baskets, run, "closed", least)
    is_frequent = offered.counts >= query.min_count
    wanted, index = offered.where(is_frequent), as_baskets(offered.sets, baskets.vocabulary)
    pairs = [np.empty((2, 0), np.int32)]
    for piece in wanted.sets.pieces(_COVERED_AT_ONCE):
        supersets = covers(index, wanted.sets.take(piece), Run(max_memory=run.max_memory))
        owners = np.repeat(np.arange(piece.start, piece.stop, dtype=np.int32), supersets.lengths)
        counts = wanted.counts[owners]
        is_close = (counts - offered.counts[supersets.values]) / counts <= delta
        pairs.append(np.array([supersets.values[is_close], owners[is_close]]))
        run.hold(4 * pairs[-1].nbytes)
        yield NOTHING
    covered = Ragged.from_pairs(*np.hstack(pairs), len(offered.sets))  # type: ignore[call-arg]
    keys = {"fewer": -offered.counts, "size": offered.sets.lengths, "set": offered.sets.to_series()}
    order = pl.DataFrame(keys).select(pl.arg_sort_by(*keys)).to_series().to_numpy()
    heap = [(-gain, rank) for rank, gain in enumerate(covered.lengths[order].tolist()) if gain]
    heapq.heapify(heap)
    is_left, is_chosen = np.ones(len(wanted.sets), bool), np.zeros(len(offered.sets), bool)
    while heap and run.may_go_on():
        # A gain only ever falls, so one that is still up to date is the greatest.
        stale, rank = heapq.heappop(heap)
        own = covered.row(order[rank])
        if (gain := int(np.count_nonzero(is_left[own]))) == -stale:
            is_left[own], is_chosen[order[rank]] = False, True
        elif gain:
            heapq.heappush(heap, (-gain, rank))
    yield offered.where(is_chosen)
