"""Contrasts on Spark: listed in units as DCP-Growth does, or ranked and evolved by added counts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, cast

import numpy as np
import polars as pl
from pyspark.sql import DataFrame

from patmine.contrast import mine as local
from patmine.contrast.engine import task
from patmine.contrast.engine.rows import Rows
from patmine.contrast.facts import Counter
from patmine.contrast.fuzzy.result import FuzzyContrasts
from patmine.contrast.groups import Groups
from patmine.contrast.hunt import Hunt
from patmine.contrast.items import Items
from patmine.contrast.job import ContrastJob
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.covers import covers
from patmine.data.table import Table
from patmine.data.vocabulary import Vocabulary
from patmine.io.table import method_and_cuts
from patmine.itemsets.query import ItemsetQuery
from patmine.itemsets.subsets import as_baskets
from patmine.measures.expression import Fact
from patmine.query.question import Question
from patmine.spark import units
from patmine.spark.blocks import Blocks, Store
from patmine.spark.counting import SpreadRows
from patmine.spark.groups import spread_groups, with_target
from patmine.spark.hunt import SpreadHunt
from patmine.spark.itemsets import SetTree
from patmine.spark.options import Resources, check_among, check_facts, not_on_spark, settled
from patmine.spark.projection import projected
from patmine.spark.reading import BasketOutline, Spread
from patmine.spark.results import frame_of, frame_of_few
from patmine.spark.units import Found

_LISTED = ("emerging", "jumping", "balanced", "converging")
_STEERED = ("minimal-emerging", "strong-jumping", "noise-tolerant", "chi", "disjunctive")
_EVOLVED = ("evaep", "moea-efep", "bd-efep", "e2pamea")


def mine_contrasts(
    data: DataFrame,
    after: DataFrame | None = None,
    *,
    item: str | None = None,
    cuts: str | Mapping[str, Any] = "quantile",
    bins: int = 5,
    negations: bool = False,
    categories: str | Iterable[str] | None = None,
    units: int | None = None,
    **keywords: Any,
) -> DataFrame:
    """Find what sets the classes apart, with the keywords of `patmine.mine_contrasts`.

    Parameters
    ----------
    item
        The column with an array of items, if the rows are baskets. By default they are a table.
    cuts, bins, negations, categories
        As for `patmine.read_table`.
    units
        As for `mine_itemsets`.
    """
    keywords = settled(local.mine_contrasts, keywords, "correction")
    check_among("kind", keywords["kind"], ("subgroup", *_LISTED, *_STEERED))
    check_among("algorithm", keywords["algorithm"], _EVOLVED)
    if item is not None and (cuts, bins, negations, categories) != ("quantile", 5, False, None):
        raise OptionError("Baskets have no columns to cut. Leave out `item=` to mine a table.")
    method, given = method_and_cuts(cuts)
    reading: dict[str, Any] = {"cuts": given or method, "bins": bins, "negations": negations}
    reading["categories"] = categories
    frame, target = with_target(data, after, keywords["target"])
    if keywords["partitions"] is not None:
        frame = frame.repartition(whole_number("partitions", keywords["partitions"], 1))
    resources = Resources.of(Blocks.of(frame).slots, units, keywords)
    with Store() as store:
        is_period, numeric = after is not None, keywords["numeric"]
        numeric = False if numeric is None and keywords["positive"] is not None else numeric
        groups = spread_groups(frame, target, is_period, item, numeric, reading, store, resources)
        job = _Job(**vars(local.plan_contrasts(groups, **keywords)))
        job = replace(job, result_type=_Fuzzy) if job.result_type is FuzzyContrasts else job
        if job.is_listed:
            return store.kept_for(job.listed(resources))
        if units is not None:
            raise OptionError("This query adds counts over the partitions, so it has no `units=`.")
        if job.query.kind_name == "subgroup" and not (job.question.selects or job.query.diverse):
            raise not_on_spark("Listing all subgroups", 'Keep the `top=`, or ask for "emerging".')
        return frame_of_few(data.sparkSession, job.collect())


@dataclass(frozen=True, eq=False)
class _Job(ContrastJob):
    @property
    def is_listed(self) -> bool:
        """Whether each pattern is judged by itself."""
        is_chosen = self.question.selects or self.query.diverse or self.candidates
        return self.query.kind_name in _LISTED and not is_chosen

    def listed(self, resources: Resources) -> DataFrame:
        """Search each class in units of its own."""
        check_facts(
            self.question.facts, ["subset_count_other", "group_difference", "group_p_value"]
        )
        hunts = self._hunts(self.items, self.run)
        ranked = [score.expression.label for score in self.question.scores]
        measures = (*self.result_type.columns(ranked), *self.question.shown)
        like = hunts[0].passing(hunts[0].batch(hunts[0].empty.parts["pattern"]))
        like = like.with_measures(*measures)
        like = replace(
            like, origin=replace(like.origin, n_tests=hunts[0].counter.correction.n_tests)
        )
        batches = (_listed(hunt, resources) for hunt in hunts)
        shown = (own.map(lambda batch: batch.with_measures(*measures)) for own in batches)
        return reduce(lambda a, b: a.union(b), (frame_of(own, like) for own in shown))

    def _rows(self, groups: Any, vocabulary: Vocabulary, run: Run) -> Rows:
        return SpreadRows(groups, vocabulary)

    def _hunts(self, items: Items, run: Run) -> list[Hunt]:
        hunts = super()._hunts(items, run)
        return [SpreadHunt(**vars(replace(h, empty=replace(h.empty, data=None)))) for h in hunts]


class _Fuzzy(FuzzyContrasts):
    """Fuzzy contrasts whose degrees are added up over the partitions."""

    def _compute(self, fact: Fact) -> Array:
        if not fact.name.startswith("degree") or not len(self):
            return np.zeros(0) if fact.name.startswith("degree") else super()._compute(fact)
        assert self.counter is not None
        own, correction = FuzzyContrasts(**vars(self)), self.counter.correction

        def degrees(groups: Groups) -> Array:
            counter = Counter(Rows(groups, own.vocabulary, Run(progress=False)), correction)
            return replace(own, counter=counter).column(fact.name)

        groups: Any = self.counter.rows.groups
        total: Array = groups.blocks_for(own.vocabulary).total(degrees)
        return total


def _listed(hunt: Hunt, resources: Resources) -> Blocks[Contrasts]:
    """Mine the sets that are common in the class. The other rows go along, to be counted."""
    aim, rows, vocabulary = hunt.aim, cast(SpreadRows, hunt.counter.rows), hunt.empty.vocabulary
    singles = Ragged(np.arange(len(vocabulary) + 1), np.arange(len(vocabulary), dtype=np.int32))
    entries, n_rows = rows.tally(aim.target, singles), len(rows.groups.codes)
    volume = int((entries["a"] + entries["b"]).sum())
    outline = BasketOutline(
        singles.take(slice(0)), vocabulary, entries["a"], n_rows=n_rows, entries=volume
    )
    query = ItemsetQuery("frequent", aim.least_count, 1, None, aim.required, aim.allowed, {})
    size = aim.max_size - len(aim.required)
    tree = _ContrastTree("frequent", aim.least_count, size, resources, outline, query, hunt)

    def as_marked(groups: Groups) -> Baskets:
        data = groups.data
        baskets = data.as_baskets(vocabulary) if isinstance(data, Table) else data
        return replace(baskets, classes=pl.Series(groups.codes == aim.target))

    return units.searched(tree, Spread(outline, rows.groups.blocks_for(vocabulary).map(as_marked)))


@dataclass(frozen=True, eq=False)
class _ContrastTree(SetTree):
    """Counts are those of the class, whose rows are marked. The `job` is a hunt."""

    def probe(self, sample: Baskets, min_count: int) -> units.Probe:
        return super().probe(_of_class(sample), min_count)

    def children(self, path: units.Path) -> Array:
        tokens = super().children(path)
        return tokens[
            self._may_join(self.sets(Ragged.from_lists([path], np.int32)).values)[
                self._items[tokens]
            ]
        ]

    def counts(self, paths: Ragged, data: Baskets) -> Array:
        return super().counts(paths, _of_class(data))

    def piece(self, data: Baskets, rows: Array, branches: Ragged | None) -> Any:
        return super().piece(data, rows, branches), _marks(data)[rows]

    def joined(self, pieces: list[Any]) -> Baskets:
        rows, marks = zip(*pieces, strict=True)
        return replace(super().joined([*rows]), classes=pl.Series(np.concatenate(marks)))

    def search(self, data: Baskets, branches: Ragged) -> Iterator[Contrasts]:
        heads, marks = self.sets(branches), _marks(data)
        for place in range(len(branches)):
            if self._are_patterns(head := heads.take(slice(place, place + 1)))[0]:
                rows = covers(data, head, self.resources.run()).values
                own = projected(data, rows, self._tokens <= branches.row(place)[0])
                groups = Groups(own, None, [True, False], (~marks[rows]).astype(np.int8))
                yield from self._from_head(groups, head, int(branches.row(place)[-1]))

    def of_crown(self, crown: Found) -> Contrasts:
        sets = self.sets(crown.patterns)
        found: Contrasts = self.job.passing(
            self.job.batch(sets.take(np.flatnonzero(self._are_patterns(sets))))
        )
        return found

    def _from_head(self, groups: Groups, head: Ragged, last: int) -> Iterator[Contrasts]:
        """Search the rows of a branch for what its head can gain, and judge by all rows."""
        hunt, run, size = self.job, self.resources.run(), len(head.values)
        rows = Rows(groups, self.outline.vocabulary, run)
        yield hunt.passing(hunt.batch(head, rows.tally(0, head)))
        allowed = (self._tokens >= 0) & (self._tokens < last) & self._may_join(head.values)
        if size < hunt.aim.max_size and allowed.any():
            question = Question.parse(hunt.empty.fact_names)
            aim = task.Aim(0, question, allowed, hunt.aim.max_size - size, 1, self.min_count)

            def digest(found: task.Found) -> Any:
                sets = Ragged.side_by_side([head.take(np.zeros(len(found.sets), int)), found.sets])
                return hunt.passing(hunt.batch(sets.rising(), found.entries))

            yield from task.search(rows, aim, digest, lambda b: b.nbytes, run, with_cube=False)

    def _may_join(self, codes: Array) -> Array:
        """By code: whether a condition may stand beside all of some others."""
        columns, sides = self.job.counter.rows.kinship
        fits: Array = (columns != columns[codes, None]) | (sides + sides[codes, None] == 0)
        return np.asarray(fits.all(axis=0))

    def _are_patterns(self, sets: Ragged) -> Array:
        """Say which sets have no two conditions that the language keeps apart."""
        rows = map(sets.row, range(len(sets)))
        fits = (all(self._may_join(own[:i])[code] for i, code in enumerate(own)) for own in rows)
        return np.fromiter(fits, bool, len(sets))


def _marks(data: Baskets) -> Array:
    assert data.classes is not None
    return data.classes.to_numpy()


def _of_class(data: Baskets) -> Baskets:
    return as_baskets(data.rows.take(np.flatnonzero(_marks(data))), data.vocabulary)
