"""Sequential patterns on Spark. As in PrefixSpan, a branch is the patterns with one prefix."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.sorting import LOW
from patmine.data.sequences import Sequences
from patmine.query import tallies
from patmine.query.selection import Selection
from patmine.sequences import mine as local
from patmine.sequences.containment import positions_in
from patmine.sequences.engine.search import Brood
from patmine.sequences.ground import Ground
from patmine.sequences.hunt import Hunt
from patmine.sequences.job import asked_of, plan_plain
from patmine.sequences.result import SequentialPatterns
from patmine.sequences.saturation import is_saturated
from patmine.sequences.scan import tallies_of, values_by_pattern
from patmine.sequences.scope import Scope
from patmine.spark import units
from patmine.spark.blocks import Blocks, Store
from patmine.spark.options import Resources, check_among, check_facts, settled
from patmine.spark.reading import Spread, as_lists, check_lists, sequences_in, spread
from patmine.spark.results import bare, frame_of, frame_of_few, gathered
from patmine.spark.units import Found, Path, Tree

_REFUSED = " ".join([*local.OF_CONTRASTS, "target gaps delays algorithm"])


def mine_sequences(
    data: DataFrame,
    *,
    item: str = "items",
    sequence: str | list[str] | None = None,
    time: str | None = None,
    units: int | None = None,
    **keywords: Any,
) -> DataFrame:
    """Find sequential patterns, with the keywords of `patmine.mine_sequences`.

    Parameters
    ----------
    item
        The column with an array for each sequence: of items, or of events that are arrays of
        items. Or the column with the event of each line.
    sequence
        The column, or columns, that say whose event a line is.
    time
        The column with the time of each line, or with an array of the events' times.
    units
        The least number of parts to divide the search into. By default 3 for each core.
    """
    keywords = settled(local.mine_sequences, keywords, _REFUSED)
    check_among("kind", keywords["kind"], ("frequent", "closed", "maximal"))
    if sequence is not None and time is None:
        raise OptionError("The lines of a Spark frame have no order. Name their times in `time=`.")
    frame = as_lists(data, item, ("sequence", sequence), time)
    check_lists(frame, item, (1, 2))
    with Store() as store:
        sequences = spread(frame, sequences_in, store)
        resources = Resources.of(sequences.blocks.slots, units, keywords)
        hunt, measures = _planned(sequences, keywords, resources)
        if hunt.question.selects:
            found = _Ranking(**_fields(hunt), data=sequences).collect()
            found = found if found.is_ordered else found.sort()
            return frame_of_few(
                data.sparkSession, found.with_measures(*measures), sequences.integers
            )
        batches = hunt.listed(sequences).map(lambda batch: batch.with_measures(*measures))
        return store.kept_for(
            frame_of(batches, hunt.nothing.with_measures(*measures), sequences.integers)
        )


def _planned(
    data: Spread[Sequences], keywords: dict[str, Any], resources: Resources
) -> tuple[_Hunt, tuple[str, ...]]:
    asked = asked_of(data.outline, keywords, "")
    job = plan_plain(asked, SequentialPatterns)
    check_facts(job.hunt.question.facts, ["median_time"])
    hunt = _Hunt(**_fields(job.hunt), resources=resources)
    is_default = keywords["kind"] == keywords["top"] == "auto" and hunt.kind == "closed"
    if is_default and not asked.limits:
        sample = units.sampled(hunt.tree(), data)
        if sample.map(lambda rows: is_saturated(hunt.on(rows))).gathered()[0]:
            hunt, measures = _planned(data, keywords | {"max_gap": 0}, resources)
            hunt.empty.origin.remarks.append(local.SATURATED)
            return hunt, measures
    return hunt, job.measures


def _fields(hunt: Hunt[Any]) -> dict[str, Any]:
    return {field.name: getattr(hunt, field.name) for field in fields(hunt)}


@dataclass(frozen=True, eq=False)
class _Hunt(Hunt[SequentialPatterns]):
    """A hunt that was planned on an outline, and runs on the rows of any unit.

    Attributes
    ----------
    rivals
        Those of the driver's selection.
    """

    resources: Any = None
    rivals: Any = None

    def tree(self) -> _PrefixTree:
        return _PrefixTree(self.kind, self.min_count, self.scope.max_size, self.resources, self)

    def on(self, data: Sequences) -> _Hunt:
        return replace(self, ground=replace(self.ground, data=data), run=self.resources.run())

    def listed(self, data: Spread[Sequences]) -> Blocks[Any]:
        """Return the batches of the answer, or with a selection, the best of each unit."""
        if self.is_local:
            return units.searched(self.tree(), data)
        plain = replace(self.asking(), scope=self._rival_scope)
        places = 1 if self.kind == "maximal" else self.resources.units

        def deal(batch: SequentialPatterns) -> Iterator[tuple[int, int, Any]]:
            """Send together the patterns that can rule each other out."""
            own = batch.counts["count"] % places
            for place in np.unique(own).tolist():
                yield place, 0, bare(batch.take(np.flatnonzero(own == place)))

        def compare(parts: Iterable[Any]) -> list[SequentialPatterns]:
            pool = [plain.nothing, *(replace(plain.nothing, **part) for part in parts)]
            return [self.choose(plain._of_kind(plain.nothing.concatenate(pool)))]

        return units.searched(plain.tree(), data).flat_map(deal).dealt(places).through(compare)

    def answers(self) -> Iterator[SequentialPatterns]:
        """Search the rows at hand."""
        if not self.is_local:
            yield self._compared()
        elif self.question.selects:
            selection = self.question.selection(self.nothing, self.run)
            selection.rivals = self.rivals

            def offer(found: tallies.Found) -> None:
                if len(batch := self._passing_of(found)):
                    selection.offer(batch)

            list(self._results(self.scope, selection, offer, lambda _: None))
            yield selection.result()
        else:
            yield from self.batches()


@dataclass(frozen=True, eq=False)
class _Ranking(_Hunt):
    """The driver's side of a ranking. Each of its stages is a search on the cluster."""

    data: Any = None

    def _remote(self, **changes: Any) -> Iterator[SequentialPatterns]:
        hunt = _Hunt(**{n: v for n, v in _fields(self).items() if n != "data"} | changes)
        return gathered(hunt.listed(self.data), hunt.nothing)

    def _compared(self) -> SequentialPatterns:
        return self.nothing.concatenate([self.nothing, *self._remote()])

    def _results(
        self,
        scope: Scope,
        selection: Selection[SequentialPatterns] | None,
        digest: Callable[[tallies.Found], Any],
        watch: Callable[[Any], int | None],
        *,
        floor: int = 1,
        paced: bool = False,
    ) -> Iterator[Any]:
        assert selection is not None
        judge = self._judge(scope, selection)
        least = max(self.min_count, floor, judge.least() if judge else 1)
        # What is maximal depends on the threshold.
        least = self.min_count if self.kind == "maximal" else least
        for batch in self._remote(scope=scope, min_count=least, rivals=selection.rivals):
            counts = batch.counts["count"]
            kept = np.flatnonzero(counts >= floor)
            yield digest(tallies.Found(batch.parts["pattern"].take(kept), counts[kept]))


@dataclass(frozen=True, eq=False)
class _PrefixTree(Tree[Sequences]):
    """The tokens are those of the `Alphabet`."""

    hunt: _Hunt

    @cached_property
    def _items(self) -> Array:
        return np.flatnonzero(self.hunt.ground.data.item_counts >= self.min_count)

    def probe(self, sample: Sequences, min_count: int) -> units.Probe:
        hunt = self.hunt.on(sample).asking(top=units.PROBED, by="count")
        scope = Scope.of_all(self.max_size, hunt.scope.allowed)
        found = replace(hunt, scope=scope, kind="frequent", min_count=min_count).collect()
        return units.Probe(found.parts["pattern"], found.counts["count"], found.counts["count"])

    def children(self, path: Path) -> Array:
        items, ground = self._items[self.hunt.scope.allowed[self._items]], self.hunt.ground
        if not path or ground.data.is_single:
            return items
        n_items = ground.alphabet.n_items
        return np.append(items, n_items + items[items > path[-1] % n_items])

    def rivals(self, path: Path) -> Ragged:
        """Put each frequent item at each place: as an event, or into one."""
        ground, items = self.hunt.ground, self._items
        n_items, parts = ground.alphabet.n_items, []
        opens = [*(token < n_items for token in path), True]

        def insert(place: int, tokens: Array, after: Path) -> None:
            parts.append(units.extended(path[:place], tokens, after))

        for place, after in enumerate(path[place:] for place in range(len(path) + 1)):
            if opens[place]:
                insert(place, items, after)
            if ground.data.is_single:
                continue
            if place:  # the items of an event rise
                is_between = items > path[place - 1] % n_items
                is_between &= True if opens[place] else items < after[0] % n_items
                insert(place, n_items + items[is_between], after)
            if after and opens[place]:
                insert(place, items[items < after[0]], (n_items + after[0], *after[1:]))
        return Ragged.concatenate(parts)

    def known_counts(self, paths: Ragged) -> Array:
        counts = np.zeros(len(paths), np.int64)  # the empty pattern is never listed
        counts[paths.lengths > 0] = self.hunt.ground.data.item_counts[paths.values]
        return counts

    def counts(self, paths: Ragged, data: Sequences) -> Array:
        counts, filled = np.zeros(len(paths), np.int64), np.flatnonzero(paths.lengths)
        run = self.resources.run()
        counts[filled] = tallies_of(self._ground(data), paths.take(filled), run) & LOW
        return counts

    def rows_for(self, branches: Ragged, data: Sequences) -> Array:
        ground, run = self._ground(data), self.resources.run()
        return values_by_pattern(ground, branches, lambda found: found.rows, run).values

    def piece(self, data: Sequences, rows: Array, branches: Ragged | None) -> Any:
        """Keep the frequent items. Under limits, the events that lose all theirs still count."""
        data = data.take(rows)
        events = data.events.rows
        if not self.hunt.ground.is_free:
            return events, data.lengths.astype(np.int32), data.times
        events = events.projected(self.hunt.ground.data.item_counts >= self.min_count)
        is_filled = events.lengths > 0
        lengths = Ragged(data.starts, is_filled).sums().astype(np.int32)
        return Ragged.from_lengths(events.lengths[is_filled], events.values), lengths, None

    def joined(self, pieces: list[Any]) -> Sequences:
        outline, (events, lengths, times) = self.hunt.ground.data, zip(*pieces, strict=True)
        starts = np.append(0, np.concatenate(lengths).cumsum(dtype=np.int64))
        vocabulary = outline.vocabulary
        data = Sequences.of(Ragged.concatenate(events), starts, vocabulary, len(vocabulary))
        own = None if times[0] is None else np.concatenate(times)
        return replace(data, times=own, clock=outline.clock)

    def search(self, data: Sequences, branches: Ragged) -> Iterator[Any]:
        paths = map(branches.row, range(len(branches)))
        stems = {tuple(path[:size].tolist()) for path in paths for size in range(1, len(path))}
        check = partial(_confine, branches, Ragged.from_lists(sorted(stems), np.int32))
        return replace(self.hunt.on(data), checks=(check,)).answers()

    def of_crown(self, crown: Found) -> Any:
        return self.hunt.passing(self.hunt.within_scope(self.hunt.batch(*crown)))

    def _ground(self, data: Sequences) -> Ground:
        return replace(self.hunt.ground, data=data)


def _confine(branches: Ragged, stems: Ragged, brood: Brood, _: Brood) -> None:
    """Keep a search to some branches, and to the `stems` that lead to them."""
    sizes = np.unique(branches.lengths)
    if not len(near := np.flatnonzero(brood.sizes <= sizes[-1])):
        return
    paths, is_inside = brood.nodes.patterns.take(near), np.zeros(len(near), bool)
    for size in sizes:
        starts = paths.offsets[:-1]
        heads = Ragged.from_spans(starts, starts + paths.lengths.clip(max=size), paths.values)
        is_inside |= positions_in(branches, heads) >= 0
    brood.is_wanted[near] &= is_inside
    brood.may_grow[near] &= is_inside | (positions_in(stems, paths) >= 0)
