"""One question about sequences: from the search, through the exact tests, to the best patterns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.query.question import Question
from patmine.query.selection import Selection
from patmine.sequences.containment import longest, shortest
from patmine.sequences.engine.judge import Judge
from patmine.sequences.engine.nodes import Grow, Nodes
from patmine.sequences.engine.search import Brood, Check, Found, Search, tuned
from patmine.sequences.engine.twins import drop_twins
from patmine.sequences.ground import COUNT, Ground
from patmine.sequences.result import SequencePatterns
from patmine.sequences.scope import Scope, longest_of

Result = TypeVar("Result", bound=SequencePatterns)
# It stands in for `Search.results`, and takes the search, a digest and a watch.
Source: TypeAlias = Callable[..., Iterator[Any]]

_BYTES_A_PATTERN, _BYTES_AN_ITEM = 40, 24  # in the columns of the result, and on the way there
_POOL_GROWTH = 8


@dataclass(frozen=True, eq=False)
class Hunt(Generic[Result]):
    """A search, and what to make of its patterns.

    Attributes
    ----------
    empty
        A result of no patterns, which batches are like.
    in_target
        For contrasts, whether each sequence is of the class that `min_count` refers to.
    constants
        The facts, and the labels, that are the same for all patterns.
    levels
        For contrasts, as in `Judge`.
    checks
        Those of the kind.
    source
        What runs instead of the tuned search.
    is_partial
        Whether the source, for all the ground being free, only narrows the closed patterns down.
    """

    ground: Ground
    empty: Result
    scope: Scope
    question: Question
    min_count: int
    run: Run
    kind: str = "frequent"
    in_target: Array | None = None
    constants: dict[str, int] = field(default_factory=dict)
    levels: Array = field(default_factory=lambda: np.ones(1))
    checks: tuple[Check, ...] = ()
    reads_last: bool = False
    source: Source | None = None
    is_partial: bool = False

    @property
    def is_local(self) -> bool:
        """Whether the search itself tells the patterns of the kind."""
        closes = self.kind != "generator" and self.ground.is_free and not self.is_partial
        return self.kind == "frequent" or closes

    def asking(self, **keywords: Any) -> Hunt[Result]:
        """Return the hunt with another question."""
        return replace(self, question=Question.parse(self.empty.fact_names, **keywords))

    def batch(self, patterns: Ragged, tallies: Int64s) -> Result:
        """Make a result of patterns."""
        counts = {"count": tallies & COUNT}
        if self.in_target is not None:
            counts |= {name: np.full(len(tallies), n) for name, n in self.constants.items()}
            counts |= {
                "count_target": tallies >> 32,
                "count_other": counts["count"] - (tallies >> 32),
            }
        return replace(self.empty, parts={"pattern": patterns}, counts=counts)

    def passing(self, batch: Result) -> Result:
        """Keep the patterns that meet the question's clauses."""
        return self.question.passing(batch).with_facts(*self.question.expressions)

    def within_scope(self, batch: Result) -> Result:
        """Keep the patterns that meet the limits on counts, sizes and items."""
        counts = batch.counts.get("count_target", batch.counts["count"])
        is_admitted = self.scope.admits(batch.parts["pattern"], self.ground.alphabet)
        return batch.take(np.flatnonzero(is_admitted & (counts >= self.min_count)))

    def choose(self, pool: Result) -> Result:
        """Answer the question from some patterns."""
        passing = self.passing(self.within_scope(pool))
        if not self.question.selects:
            return passing
        selection = self.question.selection(self.nothing, self.run)
        selection.offer(passing)
        return selection.result()

    @cached_property
    def nothing(self) -> Result:
        """An answer with no patterns."""
        none = Ragged(np.zeros(1, np.int64), np.empty(0, np.int32))
        return self.passing(self.batch(none, none.offsets[:0]))

    def collect(self) -> Result:
        """Return the answer."""
        if not self.is_local:
            return self._condensed()
        if self.question.selects:
            return self._best()
        found = self._results(self.scope, None, self._passing_of, self._hold)
        return self.nothing.concatenate([self.nothing, *found])

    def batches(self) -> Iterator[Result]:
        """Yield the answer as it is found, or whole if its patterns depend on each other."""
        if self.question.selects or not self.is_local:
            yield self.collect()
            return
        yield self.nothing
        yield from self._results(self.scope, None, self._passing_of, lambda b: b.nbytes, paced=True)

    def _passing_of(self, found: Found) -> Result:
        return self.passing(self.batch(*found))

    def _hold(self, batch: Result) -> int:
        items = len(batch.parts["pattern"].values)
        self.run.keep(len(batch), _BYTES_A_PATTERN * len(batch) + _BYTES_AN_ITEM * items)
        return batch.nbytes

    def _best(self) -> Result:
        """Search in stages, of which the early ones are quick and raise the bar for the rest."""
        selection, scope = self.question.selection(self.nothing, self.run), self.scope

        def offer(found: Found, below: float = np.inf) -> None:
            batch = self.batch(*found)
            if len(
                batch := self.passing(batch.take(np.flatnonzero(found.tallies & COUNT < below)))
            ):
                selection.offer(batch)

        if not self._ranks_by_count:
            short, long = (
                replace(scope, max_size=min(scope.max_size, 2)),
                replace(scope, min_size=max(scope.min_size, 3)),
            )
            for stage in (
                s for s in (short, long) if s.min_size <= s.max_size and self.run.may_go_on()
            ):
                list(self._results(stage, selection, offer, lambda _: None))
            return selection.result()
        floor, below = (
            min(self._size, int(self.ground.data.events.item_counts.max(initial=1))),
            np.inf,
        )
        while below > self.min_count and not len(selection.rivals) and self.run.may_go_on():
            floor, digest = max(floor, self.min_count), partial(offer, below=below)
            list(self._results(scope, selection, digest, lambda _: None, floor=floor))
            selection.result()  # which sets the bar, if there are enough
            floor, below = floor // (2 if below == np.inf else 3), floor
        return selection.result()

    def _condensed(self) -> Result:
        """Compare all candidates. For the most frequent, try ever more of them."""
        is_generator, data = self.kind == "generator", self.ground.data
        scope = Scope.of_all(longest_of(data), np.ones_like(self.scope.allowed))
        scope = Scope.of_all(self.scope.max_size, self.scope.allowed) if is_generator else scope
        plain = replace(self.asking(), scope=scope)
        size = self.question.top if self._ranks_by_count and self.kind != "maximal" else None
        while True:
            floor = self.min_count
            if size := size and size * _POOL_GROWTH:
                first = replace(
                    plain.asking(top=size, by="count"), kind="frequent", source=None
                ).collect()
                floor = int(first.counts["count"][-1]) if len(first) == size else floor
            found = self.choose(replace(plain, min_count=floor)._compared())
            if (
                floor == self.min_count
                or len(found) >= (self.question.top or 0)
                or self.run.stopped_by
            ):
                return found

    def _compared(self) -> Result:
        hunt, is_generator = self, self.kind == "generator"
        if is_generator:
            hunt = replace(
                self, checks=(*self.checks, partial(drop_twins, self.ground), self._loses_rows)
            )
        found = hunt._results(self.scope, None, self._passing_of, self._hold)
        pool = self.nothing.concatenate([self.nothing, *found])
        groups = None if self.kind == "maximal" else pool.counts["count"]
        compare = shortest if is_generator else longest
        kept = compare(pool.parts["pattern"], groups, self.ground.alphabet, self.run)
        # A candidate that was missed might rule out any of them.
        return pool.take(slice(0) if self.run.stopped_by else kept)

    def _loses_rows(self, brood: Brood, elders: Brood) -> None:
        before = np.minimum(elders.tallies[brood.nodes.parents] & COUNT, self._size)
        brood.is_wanted &= brood.tallies & COUNT < before

    def _results(
        self,
        scope: Scope,
        selection: Selection[Result] | None,
        digest: Callable[[Found], Any],
        watch: Callable[[Any], int | None],
        *,
        floor: int = 1,
        paced: bool = False,
    ) -> Iterator[Any]:
        (ground, in_target), judge = self._useful, None
        checks = [partial(scope.check, ground)] * (scope.min_size > 1 or scope.asks_for_items)
        if self.question.clauses or selection:
            constants, sizes = (
                {"rows": self._size} | self.constants,
                range(scope.min_size, scope.max_size + 1),
            )
            judge = Judge(self.question, selection, constants, sizes, self.levels)
        search = Search(
            ground,
            self.run,
            self.min_count,
            lambda: max(floor, judge.least() if judge else 1),
            scope.max_size,
            scope.allowed,
            in_target,
            self.kind,
            [*checks, *self.checks, *filter(None, [judge])],
            self.reads_last,
            skips_ahead=not scope.asks_for_items,
        )
        if scope.min_size > scope.max_size or not len(ground.data.events):
            return iter(())
        if self.source:

            def admitted(found: Found) -> Any:
                kept = np.flatnonzero(scope.admits(found.patterns, ground.alphabet))
                return digest(Found(found.patterns.take(kept), found.tallies[kept]))

            return self.source(search, admitted, watch, paced=paced)
        return search.results(self._start, digest, watch, paced=paced)

    @cached_property
    def _useful(self) -> tuple[Ground, Array | None]:
        """The sequences worth searching. A kind's own checks may need to see them all."""
        if self.checks or not self.scope.asks_for_items:
            return self.ground, self.in_target
        rows = self.scope.useful_rows(self.ground.data)
        ground = replace(self.ground, data=self.ground.data.take(rows))
        return ground, None if self.in_target is None else self.in_target[rows]

    @cached_property
    def _start(self) -> tuple[Nodes, Grow]:
        return tuned(self._useful[0])

    @property
    def _size(self) -> int:
        return self.empty.n_rows

    @property
    def _ranks_by_count(self) -> bool:
        scores = [score.text for score in self.question.ranking]
        return self.question.top is not None and scores in (["count"], ["support"])
