"""One question about patterns that a search tallies: through the exact tests, to the best ones."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.patterns.base import Patterns
from patmine.query.judge import Judge
from patmine.query.question import Question
from patmine.query.selection import Selection
from patmine.query.tallies import Found, counts_by_class

_BYTES_A_PATTERN = 40
_POOL_GROWTH = 4


class Hunted(Patterns):
    """Patterns whose parts are the tokens of a language."""

    is_flat = False
    _unremarkable: ClassVar[dict[str, Any]] = {"min_size": 1}

    @staticmethod
    def size_of(data: Any) -> int:
        """Return what a support is a share of."""
        return len(data)

    @classmethod
    def terms(cls, query: dict[str, Any]) -> list[str]:
        """Return the sentences that say when a pattern of some query matches."""
        return []


Result = TypeVar("Result", bound=Hunted)


@dataclass(frozen=True, eq=False)
class BaseHunt(ABC, Generic[Result]):
    """A search, and what to make of its patterns. Each language supplies the search.

    Attributes
    ----------
    ground
        The data, as the search needs it.
    empty
        A result of no patterns, which batches are like.
    scope
        A dataclass of the limits on patterns, with a `min_size` and a `max_size`.
    in_target
        For contrasts, whether each row is of the class that `min_count` refers to.
    constants
        The facts, and the labels, that are the same for all patterns.
    levels
        For contrasts, as in `Judge`.
    """

    token_type: ClassVar[type]
    token_bytes: ClassVar[int]  # in the columns of the result, and on the way there

    ground: Any
    empty: Result
    scope: Any
    question: Question
    min_count: int
    run: Run
    kind: str = "frequent"
    in_target: Array | None = None
    constants: dict[str, int] = field(default_factory=dict)
    levels: Array = field(default_factory=lambda: np.ones(1))

    @property
    @abstractmethod
    def is_local(self) -> bool:
        """Whether the search itself tells the patterns of the kind."""

    @abstractmethod
    def why_empty(self) -> str:
        """Explain a search that found nothing."""

    @property
    @abstractmethod
    def _most_count(self) -> int:
        """A count that no pattern passes."""

    @property
    @abstractmethod
    def _rival_scope(self) -> Any:
        """The scope of the patterns that may rule one out."""

    @abstractmethod
    def _admits(self, patterns: Ragged) -> Array:
        """Say which patterns are within the scope."""

    @abstractmethod
    def _compared(self) -> Result:
        """Find all candidates, and return those of the kind."""

    @abstractmethod
    def _results(
        self,
        scope: Any,
        selection: Selection[Result] | None,
        digest: Callable[[Found], Any],
        watch: Callable[[Any], int | None],
        *,
        floor: int = 1,
        paced: bool = False,
    ) -> Iterator[Any]:
        """Search, with a threshold of at least `floor`. `Run.results` explains the rest."""

    def asking(self, **keywords: Any) -> Self:
        """Return the hunt with another question."""
        return replace(self, question=Question.parse(self.empty.fact_names, **keywords))

    def batch(self, patterns: Ragged, tallies: Int64s) -> Result:
        """Make a result of patterns."""
        counts = {"count": tallies & LOW}
        if self.in_target is not None:
            counts |= {name: np.full(len(tallies), n) for name, n in self.constants.items()}
            counts |= counts_by_class(tallies)
        return replace(self.empty, parts={"pattern": patterns}, counts=counts)

    def passing(self, batch: Result) -> Result:
        """Keep the patterns that meet the question's clauses."""
        return self.question.passing(batch).with_facts(*self.question.expressions)

    def within_scope(self, batch: Result) -> Result:
        """Keep the patterns that meet the limits on counts, sizes and items."""
        counts = batch.counts.get("count_target", batch.counts["count"])
        is_admitted = self._admits(batch.parts["pattern"])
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
        none = Ragged(np.zeros(1, np.int64), np.empty(0, self.token_type))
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
        self.run.keep(len(batch), _BYTES_A_PATTERN * len(batch) + self.token_bytes * items)
        return batch.nbytes

    def _best(self) -> Result:
        """Search in stages, of which the early ones are quick and raise the bar for the rest."""
        selection, scope = self.question.selection(self.nothing, self.run), self.scope

        def offer(found: Found, below: float = np.inf) -> None:
            batch = self.batch(*found)
            if len(batch := self.passing(batch.take(np.flatnonzero(found.tallies & LOW < below)))):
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
        floor, below = min(self._size, self._most_count), np.inf
        while below > self.min_count and not len(selection.rivals) and self.run.may_go_on():
            floor, digest = max(floor, self.min_count), partial(offer, below=below)
            list(self._results(scope, selection, digest, lambda _: None, floor=floor))
            selection.result()  # which sets the bar, if there are enough
            floor, below = floor // (2 if below == np.inf else 3), floor
        return selection.result()

    def _condensed(self) -> Result:
        """Compare all candidates. For the most frequent, try ever more of them."""
        plain = replace(self.asking(), scope=self._rival_scope)
        size = self.question.top if self._ranks_by_count and self.kind != "maximal" else None
        while True:
            floor = self.min_count
            if size := size and size * _POOL_GROWTH:
                first = plain.asking(top=size, by="count")._of_frequent().collect()
                floor = int(first.counts["count"][-1]) if len(first) == size else floor
                # Those above the last count are all there, and may be enough.
                above = plain._sifted(first.take(np.flatnonzero(first.counts["count"] > floor)))
                if above and len(found := self.choose(above)) >= (self.question.top or 0):
                    return found
            found = self.choose(replace(plain, min_count=floor)._compared())
            if (
                floor == self.min_count
                or len(found) >= (self.question.top or 0)
                or self.run.stopped_by
            ):
                return found

    def _sifted(self, pool: Result) -> Result | None:
        """Return the patterns of the kind among all candidates, if that takes no search."""
        return None

    def _of_frequent(self) -> Self:
        return replace(self, kind="frequent")

    def _judge(self, scope: Any, selection: Selection[Result] | None) -> Judge | None:
        if not (self.question.clauses or selection):
            return None
        constants = {"rows": self._size} | self.constants
        sizes = range(scope.min_size, scope.max_size + 1)
        return Judge(self.question, selection, constants, sizes, self.levels)

    @property
    def _size(self) -> int:
        return self.empty.n_rows

    @property
    def _ranks_by_count(self) -> bool:
        scores = [score.text for score in self.question.ranking]
        return self.question.top is not None and scores in (["count"], ["support"])
