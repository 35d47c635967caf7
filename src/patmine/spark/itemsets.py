"""Itemsets on Spark. As in parallel FP-Growth, a set belongs to the branch of its rarest item."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from patmine.core.arrays import Array, int32s
from patmine.core.errors import TooManyPatterns
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts, covers
from patmine.itemsets import mine as local
from patmine.itemsets.condensed import condensed_kind
from patmine.itemsets.engine.steering import NEVER
from patmine.itemsets.engine.task import Search, goal_of
from patmine.itemsets.facts import ITEMSET_FACTS, Sources
from patmine.itemsets.filtered import FilteredJob
from patmine.itemsets.guided import GuidedJob
from patmine.itemsets.job import ItemsetJob
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.result import Itemsets
from patmine.itemsets.subsets import as_baskets
from patmine.patterns.stream import finished
from patmine.query.question import Question
from patmine.spark import units
from patmine.spark.blocks import Blocks, Store
from patmine.spark.options import Resources, check_among, check_facts, not_on_spark, settled
from patmine.spark.projection import projected
from patmine.spark.reading import Spread, as_lists, baskets_in, check_lists, spread
from patmine.spark.results import frame_of, frame_of_few, gathered
from patmine.spark.units import Found, Path, Probe, Tree

_REFUSED = "min_utility k with_border preserve tolerance explain"
_PROBE_SECONDS, _PROBE_BYTES = 0.5, 3 * 10**8
_PROBE_STEP = 0.2  # of the way to the commonest item's count, on a scale of logarithms
_ROWS_IN_BITS = 50  # below its first item, a set's rows are so many times quicker to read


def mine_itemsets(
    data: DataFrame,
    *,
    item: str = "items",
    basket: str | list[str] | None = None,
    units: int | None = None,
    **keywords: Any,
) -> DataFrame:
    """Find frequent, closed or maximal itemsets, with the keywords of `patmine.mine_itemsets`.

    Parameters
    ----------
    item
        The column with an array of items for each basket, or with one item for each line.
    basket
        The column, or columns, that say which basket a line belongs to.
    units
        The least number of parts to divide the search into. By default 3 for each core.
    """
    keywords = settled(local.mine_itemsets, keywords, _REFUSED)
    check_among("kind", keywords["kind"], ("frequent", "closed", "maximal"))
    with Store() as store:
        baskets = spread_baskets(data, item, basket, store)
        resources = Resources.of(baskets.blocks.slots, units, keywords)
        job = Job.of(local.plan_itemsets(baskets.outline, **keywords), resources)
        if job.can_stream:
            return store.kept_for(frame_of(job.listed(baskets), job.nothing, baskets.integers))
        return frame_of_few(data.sparkSession, _Ranking(job, baskets).answer(), baskets.integers)


def spread_baskets(data: DataFrame, item: str, basket: Any, store: Store) -> Spread[Baskets]:
    """Read the baskets of a frame."""
    frame = as_lists(data, item, ("basket", basket), None)
    check_lists(frame, item, (1,))
    return spread(frame, baskets_in, store)


class Job(GuidedJob):
    """A job that was planned on an outline, and runs on the rows of any branch."""

    resources: Resources
    _rivals: Array = np.empty((0, 0))  # those of the driver's selection

    @classmethod
    def of(cls, planned: ItemsetJob | GuidedJob, resources: Resources) -> Job:
        """Take over a plan."""
        if isinstance(planned, FilteredJob):
            raise not_on_spark("A named `algorithm=` with a condition or a ranking")
        if isinstance(planned, ItemsetJob):
            sources = Sources(planned.baskets.vocabulary, planned.baskets, None)
            planned = GuidedJob(planned, Question.parse(ITEMSET_FACTS), sources, False, False)
        job = cls.__new__(cls)
        vars(job).update(vars(planned), resources=resources)
        check_facts(job._question.facts, ["any_count"])
        return job

    @property
    def nothing(self) -> Itemsets:
        """An answer with no sets."""
        return self._empty()

    def listed(self, data: Spread[Baskets]) -> Blocks[Itemsets]:
        """Return the batches of the answer, or with a selection, the best of each unit."""
        return units.searched(self.tree(), data)

    def tree(self) -> SetTree:
        """Return the search tree."""
        query, outline = self._query, self._asked.baskets
        size = goal_of(outline, query, listing=True).max_size - len(query.required)
        return SetTree(query.kind, query.min_count, size, self.resources, outline, query, self)

    def within(self, parts: Iterator[tuple[Baskets, ItemsetQuery]]) -> Iterator[Itemsets]:
        """Answer narrower queries, each on its own rows. A ranking keeps one bar for them all."""
        own, selection = copy(self), None
        if self._question.selects:
            selection = self._question.selection(self._empty(), self.resources.run())
            selection.rivals = self._rivals
            own._guidance = copy(self._guidance)
            own._guidance.selection = selection
        for baskets, own._query in parts:
            own.run = self.resources.run()
            own._asked = replace(self._asked, baskets=baskets, run=own.run)
            if selection:
                list(own._search(own._query, lambda _: None))
            elif self._question.clauses and not self._guidance.is_settled:
                yield from own._search(own._query, lambda batch: batch.nbytes, paced=True)
            else:
                yield from map(self._dressed, own._plain.batches())
        if selection:
            yield selection.result()

    def admitted(self, sets: Ragged, counts: Array) -> Itemsets:
        """Keep, of some sets of the kind, those that the query and the question admit."""
        sets = sets.with_values(sets.values.astype(self._sources.vocabulary.code_type))
        batch = self._result(sets, counts, {}).take(np.flatnonzero(self._query.admits(sets)))
        return self._dressed(self._question.passing(batch))


class _Ranking(Job):
    """The driver's side of a ranking. Each of its stages is a search on the cluster."""

    def __init__(self, job: Job, data: Spread[Baskets]) -> None:
        vars(self).update(vars(job), _guidance=copy(job._guidance))
        self._job, self._data = job, data

    def answer(self) -> Itemsets:
        query, question = self._asked.query, self._question
        kind, has_subsets = condensed_kind(
            query, question, self._guidance.trends, self._data.outline
        )
        kind = query.kind if has_subsets or kind == "generator" else kind
        found = self._select(kind, question.selection(self.nothing, self.run))
        return finished(found, self.run, self.why_empty)

    def _search(
        self, query: ItemsetQuery, watch: Any, *, below: int = NEVER, paced: bool = False
    ) -> Iterator[Itemsets]:
        stage, selection = copy(self._job), self._guidance.selection
        assert selection is not None
        stage._query, stage._rivals = query, selection.rivals
        for batch in gathered(stage.listed(self._data), self.nothing):
            if len(new := np.flatnonzero(batch.counts["count"] < below)):
                selection.offer(batch.take(new))
        selection.result()  # which sets the bar, if there are enough
        return iter(())


@dataclass(frozen=True, eq=False)
class SetTree(Tree[Baskets]):
    """A token is an item's rank by count. A path falls, and stands for the required items too."""

    outline: Baskets
    query: ItemsetQuery
    job: Any

    @cached_property
    def _items(self) -> Array:
        """By token: the items that a set may gain, and then the other frequent ones."""
        counts, query = self.outline.item_counts, self.query
        items = np.setdiff1d(np.flatnonzero(counts >= self.min_count), query.required)
        return int32s(items[np.lexsort([-counts[items], ~query.allowed[items]])])

    @cached_property
    def _tokens(self) -> Array:
        """By code. The required items are below all tokens, and the rare ones above."""
        tokens = np.full(len(self.outline.vocabulary), len(self._items), np.int32)
        tokens[self._items], tokens[self.query.required] = np.arange(len(self._items)), -1
        return tokens

    def sets(self, paths: Ragged) -> Ragged:
        """Return the items that paths stand for, in rising order."""
        sets, required = paths.with_values(self._items[paths.values]), int32s(self.query.required)
        if len(required):
            fixed = np.tile(required, len(paths))
            sets = Ragged.side_by_side(
                [sets, Ragged.from_lengths([len(required)] * len(sets), fixed)]
            )
        return sets.rising()

    def probe(self, sample: Baskets, min_count: int) -> Probe:
        """List the sets of a sample, and thin them out."""
        rows = sample.rows.projected(self.query.allowed)
        if len(required := self.query.required):
            is_required = np.isin(rows.values, required)
            rows = rows.take(np.flatnonzero(rows.with_values(is_required).sums() == len(required)))
        baskets = as_baskets(rows.projected(self._tokens >= 0), sample.vocabulary)
        sets, counts = self._listed_quickly(baskets, min_count)
        # The commonest sets stand for themselves, and evenly spaced others for the rest.
        step, kept = len(sets) // units.PROBED + 1, min(units.PROBED // 10, len(sets))
        is_common = counts > np.partition(np.append(counts, 0), len(sets) - kept)[len(sets) - kept]
        chosen = np.flatnonzero(is_common | (np.arange(len(sets)) % step == 0))
        sets, counts, last = sets.take(chosen), counts[chosen], len(self._items)
        paths = sets.with_values(last - self._tokens[sets.values]).rising()
        reads = counts / np.where(sets.lengths == 1, 1, _ROWS_IN_BITS)
        shares = np.where(is_common[chosen], 1, step)
        return Probe(paths.with_values(last - paths.values), counts, reads, shares)

    def _listed_quickly(self, baskets: Baskets, min_count: int) -> Found:
        most, size = int(baskets.item_counts.max(initial=0)), max(self.max_size, 1)
        # Maximal sets would not show which of their subsets have many rows.
        kind = "frequent" if self.kind == "frequent" else "closed"
        while True:
            query = ItemsetQuery.parse(baskets, kind=kind, min_count=min_count, max_size=size)
            run = Run(self.resources.threads, _PROBE_SECONDS, _PROBE_BYTES, progress=False)
            with suppress(TooManyPatterns):
                found = ItemsetJob(baskets, query, run, Search).collect()
                if not run.stopped_by or min_count > most:
                    return Found(found.parts["pattern"], found.counts["count"])
            min_count = int(min_count * max(most / min_count, 1) ** _PROBE_STEP) + 1

    def children(self, path: Path) -> Array:
        """List the allowed items that are commoner than those of a path."""
        return np.arange(path[-1] if path else np.count_nonzero(self.query.allowed[self._items]))

    def rivals(self, path: Path) -> Ragged:
        """Add each other frequent item to a path."""
        return units.extended(path, np.setdiff1d(np.arange(len(self._items)), path))

    def known_counts(self, paths: Ragged) -> Array | None:
        """Return the counts of single items and of the empty set."""
        if len(self.query.required):
            return None
        counts = np.full(len(paths), len(self.outline))
        counts[paths.lengths > 0] = self.outline.item_counts[self._items[paths.values]]
        return counts

    def counts(self, paths: Ragged, data: Baskets) -> Array:
        """Count the baskets that hold each path."""
        return cover_counts(data, self.sets(paths), self.resources.run())

    def rows_for(self, branches: Ragged, data: Baskets) -> Array:
        """List the baskets that hold any of some branches."""
        if len(branches.values) == len(branches) and not len(self.query.required):
            return data.occurrences.take(self._items[branches.values]).values
        return covers(data, self.sets(branches), self.resources.run()).values

    def piece(self, data: Baskets, rows: Array, branches: Ragged | None) -> Any:
        """Keep the frequent items. The rarer ones only tell whether a set is closed or maximal."""
        is_cut = branches is not None and self.kind == "frequent"
        last = branches.values.max() if branches and is_cut else len(self._items) - 1
        return projected(data, rows, self._tokens <= last).rows

    def joined(self, pieces: list[Any]) -> Baskets:
        """Make baskets of pieces."""
        return as_baskets(Ragged.concatenate(pieces), self.outline.vocabulary)

    def search(self, data: Baskets, branches: Ragged) -> Iterator[Any]:
        """Yield batches of the sets in some branches."""

        def parts() -> Iterator[tuple[Baskets, ItemsetQuery]]:
            for path in map(branches.row, range(len(branches))):
                rows, query = data.occurrences.row(self._items[path[0]]), self.query_of(path)
                yield projected(data, rows, query.allowed | (self.kind != "frequent")), query

        batches: Iterator[Any] = self.job.within(parts())
        return batches

    def query_of(self, path: Array) -> ItemsetQuery:
        """Return the query for the sets of one branch."""
        required = np.sort(np.append(self.query.required, self._items[path]))
        allowed = self._tokens < path[-1]
        allowed[required] = True
        size = self.max_size + len(self.query.required)
        return replace(self.query, required=required, allowed=allowed, max_size=size)

    def of_crown(self, crown: Found) -> Any:
        """Return a batch of those sets that the query admits."""
        return self.job.admitted(self.sets(crown.patterns), crown.counts)
