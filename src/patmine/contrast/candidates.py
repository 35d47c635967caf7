"""Sources of candidates besides the main search. Each hands batches of sets to `consider`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from patmine.contrast.families import NO_SETS, chosen, distinct
from patmine.contrast.hunt import Hunt
from patmine.contrast.result import Contrasts
from patmine.core.catalogue import algorithm_for
from patmine.core.options import least_count
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.itemsets.job import ItemsetJob
from patmine.itemsets.mine import stream_itemsets
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.subsets import ABSENT, CountIndex, as_baskets

Consider: TypeAlias = Callable[[Ragged], Contrasts]
_PAIRS_AT_ONCE = 1 << 20
_SORTING_BYTES_AN_ITEM = 24


def closed_in_target(hunt: Hunt, consider: Consider) -> None:
    """List the sets that lose rows of the class when any item is added."""
    for batch in _itemsets(
        hunt, hunt.baskets(of_target=True), "closed", hunt.aim.least_count
    ).batches():
        consider(batch.parts["pattern"])


def of_high_utility(hunt: Hunt, consider: Consider) -> None:
    """List the sets that bring enough within the class."""
    aim, run = hunt.aim, hunt.run
    stream = stream_itemsets(
        hunt.baskets(of_target=True),
        min_utility=hunt.parameters["min_utility"],
        min_count=aim.least_count,
        max_size=aim.max_size,
        threads=run.threads,
        time_limit=run.time_limit,
        max_memory=run.max_memory,
        progress=False,
    )
    for batch in stream:
        consider(batch.parts["pattern"])
        run.stopped_by = run.stopped_by or batch.origin.stopped_by


def by_published(
    search: Callable[..., Ragged], takes_columns: bool
) -> Callable[[Hunt, Consider], None]:
    """Make a source of a search for the minimal sets that are common here and rare there."""

    def candidates(hunt: Hunt, consider: Consider) -> None:
        aim, rows = hunt.aim, hunt.counter.rows
        assert aim.most_other is not None
        sides = (
            hunt.baskets(of_target=side).rows.projected(aim.allowed).rising()
            for side in (True, False)
        )
        columns = {"columns": rows.kinship[0]} if takes_columns else {}
        limits = aim.least_count, int(aim.most_other[-1])
        consider(search(*sides, len(rows.vocabulary), *limits, hunt.run, **columns))

    return candidates


def contrast_sets(hunt: Hunt, consider: Consider) -> None:
    """List the sets that are large and significant, as STUCCO defines them (Bay and Pazzani 2001).

    Each goes to the class in which its support is highest.
    """
    shared = hunt.parameters.setdefault("contrast_sets", {})
    if not shared:
        sets, level, size = [hunt.empty.parts["pattern"]], hunt.parameters["alpha"], 1
        large = _large_sets(hunt)
        n_candidates = int(np.count_nonzero(hunt.aim.allowed))
        while hunt.run.may_go_on() and len(own := chosen(large, large.lengths == size)):
            level = min(level, hunt.parameters["alpha"] / (2**size * n_candidates))
            tests = hunt.counter.group_tests(own)
            is_large = tests["group_difference"] >= hunt.parameters["min_difference"]
            sets.append(own.take(np.flatnonzero(is_large & (tests["group_p_value"] <= level))))
            n_candidates, size = _count_candidates(hunt, own, size), size + 1
        shared["sets"] = Ragged.concatenate(sets)
        shared["classes"] = hunt.counter.group_tests(shared["sets"])["class"]
    consider(shared["sets"].take(np.flatnonzero(shared["classes"] == hunt.aim.target)))


def _itemsets(hunt: Hunt, baskets: Baskets, kind: str, least: int, **limits: Any) -> ItemsetJob:
    query = replace(ItemsetQuery.parse(baskets, kind=kind, min_count=least), **limits)
    if not hunt.aim.allowed.all():
        baskets = as_baskets(baskets.rows.projected(hunt.aim.allowed), baskets.vocabulary)
    return ItemsetJob(baskets, query, hunt.run, algorithm_for("itemsets", "auto"))


def _large_sets(hunt: Hunt) -> Ragged:
    """List the sets whose support reaches the least difference in some class."""
    parts, share = [], hunt.parameters["min_difference"]
    for target, size in enumerate(hunt.counter.rows.groups.sizes.tolist()):
        baskets = hunt.asking(hunt.aim.question, target=target).baskets(of_target=True)
        job = _itemsets(
            hunt, baskets, "frequent", least_count(share, None, size), max_size=hunt.aim.max_size
        )
        parts.append(job.collect().parts["pattern"])
        if hunt.run.stopped_by:
            return NO_SETS  # with some missing, the tests would be undercounted
    hunt.run.check_room(_SORTING_BYTES_AN_ITEM * sum(len(part.values) for part in parts))
    return distinct(*parts)


def _count_candidates(hunt: Hunt, sets: Ragged, size: int) -> int:
    """Count the sets of one more item, on different columns, whose subsets are all among `sets`."""
    items, columns = sets.values.reshape(len(sets), size), hunt.counter.rows.kinship[0]
    index = CountIndex(sets, np.ones(len(sets), np.int64), len(columns), hunt.run)
    # The sets are sorted, so those that share all but their last item stand together.
    starts = np.flatnonzero(np.append(True, (items[1:, :-1] != items[:-1, :-1]).any(axis=1)))
    firsts = np.repeat(starts, np.diff(starts, append=len(sets)))
    earlier = Ragged.from_lengths(np.arange(len(sets)) - firsts, np.empty(0))
    total = 0
    for piece in earlier.with_values(np.empty(earlier.offsets[-1], "V0")).pieces(_PAIRS_AT_ONCE):
        if not hunt.run.may_go_on():
            break
        lengths = earlier.lengths[piece]
        second = np.repeat(np.arange(len(sets))[piece], lengths)
        first = (
            firsts[second] + np.arange(len(second)) - np.repeat(lengths.cumsum() - lengths, lengths)
        )
        joined = np.column_stack([items[first], items[second, -1]])
        joined = joined[columns[joined[:, -1]] != columns[joined[:, -2]]]
        counts = index.counts_without_each(
            Ragged(np.arange(len(joined) + 1) * (size + 1), joined.ravel())
        )
        total += int((counts.reshape(-1, size + 1) != ABSENT).all(axis=1).sum())
    return max(total, 1)
