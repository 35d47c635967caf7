"""Rules on Spark: frequent sets are split, and each split travels to the counts of its sides."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from patmine.core.arrays import Array, int32s
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.data.covers import cover_counts
from patmine.itemsets.result import Itemsets
from patmine.itemsets.subsets import PIECE, CountIndex, without
from patmine.patterns.batch import regrouped
from patmine.patterns.stream import finished
from patmine.query.diversity import POOL_GROWTH, first_pool
from patmine.query.question import Question
from patmine.rules import mine as local
from patmine.rules.facts import counts_of
from patmine.rules.job import RuleJob
from patmine.rules.mirrors import TopWithoutMirrors
from patmine.rules.result import SIDES, Rules
from patmine.rules.sets import fingerprints
from patmine.spark.blocks import Blocks, Store
from patmine.spark.itemsets import Job, spread_baskets
from patmine.spark.options import Resources, check_among, check_facts, not_on_spark, settled
from patmine.spark.reading import BasketOutline, Spread
from patmine.spark.results import bare, frame_of, frame_of_few, gathered
from patmine.spark.units import Found

_REFUSED = "epsilon taxonomy levels min_supports min_counts frequent_parents tolerance "
_REFUSED += "min_interest dimensions max_interval_support beliefs"
_SETS, _SPLITS = range(2)  # their turns
_FLOOR_FALL = 4
_BOUNDED = ("count", "support", "leverage")  # none is above the count, or its share of the rows
_COMPARING = ("improvement", "idle_p")


def mine_rules(
    data: DataFrame,
    *,
    item: str = "items",
    basket: str | list[str] | None = None,
    units: int | None = None,
    **keywords: Any,
) -> DataFrame:
    """Find association rules, with the keywords of `patmine.mine_rules`.

    `item`, `basket` and `units` are as for `mine_itemsets`.
    """
    keywords = settled(local.mine_rules, keywords, _REFUSED)
    check_among("kind", keywords["kind"], ("frequent", "productive"))
    with Store() as store:
        baskets = spread_baskets(data, item, basket, store)
        planned = local.plan_rules(baskets.outline, **keywords)
        assert planned.none.correction is not None
        correction = planned.none.correction()  # its cache cannot travel
        planned.none = replace(planned.none, correction=lambda: correction)
        job = _Job(**vars(planned), resources=Resources.of(baskets.blocks.slots, units, keywords))
        has_threshold = keywords["min_support"] is not None or keywords["min_count"] is not None
        job.check(has_threshold)
        if job.question.selects:
            found = finished(job.best(baskets, has_threshold), job.run, job.why_empty)
            return frame_of_few(data.sparkSession, found, baskets.integers)
        least = job.query.least_count
        return store.kept_for(frame_of(job.listed(baskets, least), job.nothing, baskets.integers))


@dataclass(frozen=True, eq=False, repr=False)
class _Counted(BasketOutline):
    """An outline on the driver, which has the cluster count for it."""

    blocks: Any = None
    resources: Any = None


@counts_of.register(_Counted)
def _counts_of(baskets: _Counted, *sides: Ragged) -> Array:
    sets, run = Ragged.side_by_side(sides), baskets.resources.run
    counts: Array = baskets.blocks.total(lambda block: cover_counts(block, sets, run()))
    return counts


@dataclass(eq=False)
class _Job(RuleJob):
    resources: Any = None

    @property
    def nothing(self) -> Rules:
        return self._dressed(self.none)

    @property
    def _compares(self) -> bool:
        """Whether a rule is tested against simpler ones, which takes passes over the data."""
        return self.diverse or self.query.kind == "productive"

    def check(self, has_threshold: bool) -> None:
        """Refuse what would bring all candidates to the driver, or list every set."""
        question = self.question
        check_facts(question.facts, _COMPARING)
        if self._compares and (question.top is None or question.prefer is not None):
            raise not_on_spark(
                "Listing all productive or diverse rules", "Keep the best with `top=`."
            )
        is_bounded = question.top and question.ranking and question.ranking[0].text in _BOUNDED
        if not (has_threshold or is_bounded):
            remedy = "Give `min_support=`, or keep the `top=` by leverage, support or count."
            raise not_on_spark("This query with no threshold", remedy)

    def listed(self, data: Spread[Baskets], least: int) -> Blocks[Rules]:
        """Return the rules of some least count that pass the tests which need only their counts."""
        query, places = self.query, self.resources.units
        # The sides of a rule need not hold what the whole must.
        asked = replace(query.itemsets, min_count=least, min_size=1, required=np.empty(0, np.int64))
        job = Job.of(replace(self.itemsets, query=asked), self.resources)
        splits = job.listed(data).through(partial(self._splits, job.nothing))
        dealt = splits.flat_map(partial(self._dealt, SIDES[0])).dealt(places)
        if query.max_consequent == 1:
            rules = dealt.through(partial(self._counted, SIDES[0], False))
        else:
            dealt = dealt.through(partial(self._counted, SIDES[0], True))
            dealt = dealt.flat_map(partial(self._dealt, SIDES[1])).dealt(places)
            rules = dealt.through(partial(self._counted, SIDES[1], False))
        own = self._exact
        clauses = [c for c in own.clauses if not any(f.name in _COMPARING for f in c.facts)]
        cheap = replace(own, clauses=tuple(clauses))
        return rules.map(lambda batch: self._dressed(cheap.passing(batch)))

    def best(self, data: Spread[Baskets], has_threshold: bool) -> Rules:
        """Answer a ranking. With no threshold, lower one until no rule below it could win."""
        least, top = self.query.least_count, self.question.top or 0
        if has_threshold:
            return self._best_from(data, least)
        counts, score = np.sort(data.outline.item_counts), self.question.ranking[0]
        floor = max(int(counts[-min(top, len(counts)) :].min(initial=len(data.size))) // 2, least)
        while True:
            found, needed = self._best_from(data, floor), floor // _FLOOR_FALL
            if len(found) >= top:
                bar = found.value_of(score.expression).min()
                needed = math.floor(bar * (1 if score.text == "count" else len(data.size)))
            if floor <= max(needed, least):
                return found
            floor = max(needed, least)

    def _best_from(self, data: Spread[Baskets], least: int) -> Rules:
        question = self.question
        if not self._compares:
            return self._pool(data, least, question)
        assert question.top is not None
        size = first_pool(question.top)
        counted = _Counted(**vars(data.outline), blocks=data.blocks, resources=self.resources)
        while True:
            pool = self._pool(data, least, replace(question, top=size, with_ties=True))
            selection = question.selection(self.nothing, self.run)
            if self.diverse:
                ranking = question.scores[0], question.top, question.with_ties
                selection = TopWithoutMirrors(self.nothing, self.run, *ranking)
            if len(pool):
                selection.offer(self._dressed(self._tested(replace(pool, data=counted))))
            if len(found := selection.result()) >= question.top or len(pool) < size:
                return found
            size *= POOL_GROWTH

    def _pool(self, data: Spread[Baskets], least: int, question: Question) -> Rules:
        """Select in each partition, and then among their winners."""

        def best(batches: Iterable[Rules]) -> list[Rules]:
            selection = question.selection(self.nothing, self.resources.run())
            for batch in filter(len, batches):
                selection.offer(batch)
            return [selection.result()]

        return best(gathered(self.listed(data, least).through(best), self.nothing))[0]

    def _splits(self, none: Itemsets, batches: Iterable[Itemsets]) -> Iterator[Found | Rules]:
        """Yield the sets, and each way to divide them. Items move in rising order."""
        query = self.query
        larger = regrouped(chain([none], batches))
        for batch in (b.take(p) for b in larger for p in b.parts["pattern"].pieces(4 * PIECE)):
            sets = Found(Ragged(*batch.parts["pattern"].for_kernel()), batch.counts["count"])
            yield sets
            lefts, counts = sets.take(np.flatnonzero(query.itemsets.admits(sets.patterns)))
            waiting = [(lefts, np.empty((len(lefts), 0), np.int32), counts)]
            while waiting:
                lefts, rights, counts = waiting.pop()
                owners, last = lefts.owners, rights.max(axis=1, initial=-1)
                may_move = query.consequent[lefts.values] & (lefts.values > last[owners])
                entries = np.flatnonzero(may_move & (lefts.lengths > 1)[owners])
                owners = owners[entries]
                rights = np.column_stack([rights[owners], lefts.values[entries]])
                lefts, counts, size = (
                    without(lefts, owners, entries),
                    counts[owners],
                    rights.shape[1],
                )
                sides = lefts, Ragged(np.arange(len(lefts) + 1) * size, rights.ravel())
                singles = self.itemsets.baskets.item_counts[rights[:, 0]]
                rules = self.none.holding(*sides, counts, counts, singles)
                yield rules.take(np.flatnonzero(query.admits(*sides)))
                if size != query.max_consequent:
                    pieces = lefts.pieces(PIECE)
                    waiting += [(lefts.take(p), rights[p], counts[p]) for p in pieces]

    def _dealt(self, side: str, batch: Found | Rules) -> Iterator[tuple[int, int, Any]]:
        """Send sets to their places, and rules to the places of one of their sides."""
        sets = batch.patterns if isinstance(batch, Found) else batch.parts[side]
        places = fingerprints(len(self.none.vocabulary), sets)[0] % self.resources.units
        by_place = Ragged.from_pairs(places.astype(np.uint32), np.arange(len(sets)), 0)
        for place in np.flatnonzero(by_place.lengths).tolist():
            own = batch.take(by_place.row(place))
            yield (place, _SETS, own) if isinstance(own, Found) else (place, _SPLITS, bare(own))

    def _counted(self, side: str, goes_on: bool, values: Iterable[Any]) -> Iterator[Any]:
        """Fill in the counts of one side from the sets, which come first."""
        known: list[Found] = []
        index = None
        for value in values:
            if isinstance(value, Found):
                known.append(value)
                yield from [value] * goes_on
                continue
            if index is None:
                sets, counts = zip(*known, strict=True)
                whole = Ragged.concatenate(sets), np.concatenate(counts)
                index, known = (
                    CountIndex(*whole, len(self.none.vocabulary), self.resources.run()),
                    [],
                )
            value["counts"][f"{side}_count"] = int32s(index.counts(value["parts"][side]))
            rules = replace(self.none, **value)
            yield rules.take(
                np.flatnonzero(rules.column("confidence") >= self.query.min_confidence)
            )
