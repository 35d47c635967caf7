"""One question about sequences: from the search, through the exact tests, to the best patterns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import counted
from patmine.core.ragged import Ragged
from patmine.query.hunt import BaseHunt
from patmine.query.judge import Judge
from patmine.query.selection import Selection
from patmine.query.tallies import Found
from patmine.sequences.containment import longest, shortest
from patmine.sequences.engine.nodes import Grow, Nodes
from patmine.sequences.engine.search import Brood, Check, Search, tuned
from patmine.sequences.engine.twins import drop_ends, drop_twins
from patmine.sequences.ground import Ground
from patmine.sequences.result import SequencePatterns
from patmine.sequences.scope import Scope, longest_of

Result = TypeVar("Result", bound=SequencePatterns)
# It stands in for `Search.results`, and takes the search, a digest and a watch.
Source: TypeAlias = Callable[..., Iterator[Any]]


@dataclass(frozen=True, eq=False)
class Hunt(BaseHunt[Result]):
    """A search of sequences, and what to make of its patterns.

    Attributes
    ----------
    checks
        Those of the kind.
    source
        What runs instead of the tuned search.
    is_partial
        Whether the source, for all the ground being free, only narrows the closed patterns down.
    """

    token_type = np.int32
    token_bytes = 24

    ground: Ground
    scope: Scope
    checks: tuple[Check, ...] = ()
    reads_last: bool = False
    source: Source | None = None
    is_partial: bool = False

    @property
    def is_local(self) -> bool:
        """Whether the search itself tells the patterns of the kind."""
        closes = self.kind != "generator" and self.ground.is_free and not self.is_partial
        return self.kind == "frequent" or closes

    def why_empty(self) -> str:
        """Explain a search that found nothing."""
        data, noun = self.ground.data, self.empty.counted_noun
        counts = data.item_counts if noun == "sequence" else data.events.item_counts
        best = int(counts[: len(self.scope.allowed)][self.scope.allowed].max(initial=0))
        needs = f"needs {counted(self.min_count, noun)}"
        if best < self.min_count:
            return f"{needs}, and the commonest item has {best:,}"
        if period := self.empty.query.get("max_period"):
            needs += f" and no wait over {period}"
        return f"{needs}, and no pattern of this kind within the limits has so many"

    @property
    def _most_count(self) -> int:
        return int(self.ground.data.events.item_counts.max(initial=1))

    @property
    def _rival_scope(self) -> Scope:
        if self.kind == "generator":
            return Scope.of_all(self.scope.max_size, self.scope.allowed)
        return Scope.of_all(longest_of(self.ground.data), np.ones_like(self.scope.allowed))

    def _admits(self, patterns: Ragged) -> Array:
        return self.scope.admits(patterns, self.ground.alphabet)

    def _of_frequent(self) -> Self:
        return replace(self, kind="frequent", source=None)

    def _compared(self) -> Result:
        ground, checks = self.ground, self.checks
        if self.kind == "generator":
            checks += (partial(drop_twins, ground), self._loses_rows)
        elif (
            not self.source
            and ground.limits.window is None
            and ground.limits.counting == "presence"
        ):
            checks += (partial(drop_ends, ground),)
        found = replace(self, checks=checks)._results(
            self.scope, None, self._passing_of, self._hold
        )
        return self._of_kind(self.nothing.concatenate([self.nothing, *found]))

    def _sifted(self, pool: Result) -> Result | None:
        return None if self.source else self._of_kind(pool)

    def _of_kind(self, pool: Result) -> Result:
        counts, is_generator = pool.counts["count"], self.kind == "generator"
        compare, groups = (
            shortest if is_generator else longest,
            None if self.kind == "maximal" else counts,
        )
        kept = compare(pool.parts["pattern"], groups, self.ground.alphabet, self.run)
        kept = kept[counts[kept] < self._size] if is_generator else kept  # the empty pattern's
        # A candidate that was missed might rule out any of them.
        return pool.take(slice(0) if self.run.stopped_by else kept)

    def _loses_rows(self, brood: Brood, elders: Brood) -> None:
        brood.is_wanted &= brood.tallies != elders.tallies[brood.nodes.parents]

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
        (ground, in_target), judge = self._useful, self._judge(scope, selection)
        checks = [partial(scope.check, ground)] * (scope.min_size > 1 or scope.asks_for_items)
        search = Search(
            ground,
            self.run,
            self.min_count,
            lambda: max(floor, judge.least() if judge else 1),
            scope.max_size,
            scope.allowed,
            in_target,
            self.kind,
            [*checks, *([partial(_judged, judge)] if judge else []), *self.checks],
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


def _judged(judge: Judge, brood: Brood, _: Brood) -> None:
    judge.lower(brood.tallies, brood.bounds, brood.sizes, brood.is_wanted, brood.may_grow)
