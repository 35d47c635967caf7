"""The patterns of one class: from candidates, through the exact tests, to the best of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from patmine.contrast.engine.judge import USEFUL
from patmine.contrast.engine.task import Aim, CubeWouldPay, Found, search
from patmine.contrast.facts import Counter
from patmine.contrast.result import Contrasts
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.query.diversity import most_diverse
from patmine.query.question import Question

_FEW_ITEMS = 500  # their pairs take less time than starting a search
_ITEMS_AT_ONCE = 1 << 20
_BYTES_A_PATTERN = 120  # the columns of the result


@dataclass(frozen=True, eq=False)
class Hunt:
    """A search for one class.

    Attributes
    ----------
    empty
        A result of no patterns, which batches are like.
    parameters
        The kind's.
    keep
        The kind's test of a pattern by itself, as a mask.
    candidates
        What stands in for the search: it calls the function that it is given with batches of sets.
        That returns them counted, or only the first of them once time is up.
    """

    aim: Aim
    counter: Counter
    empty: Contrasts
    run: Run
    parameters: dict[str, Any]
    keep: Callable[[Hunt, Contrasts], Any] | None = None
    candidates: Callable[[Hunt, Callable[[Ragged], Contrasts]], object] | None = None

    def asking(self, question: Question, **aims: Any) -> Hunt:
        """Return the hunt with another question, or other parts of its aim."""
        return replace(self, aim=replace(self.aim, question=question, **aims))

    def batch(self, sets: Ragged, entries: Any = None) -> Contrasts:
        """Count sets, unless their `entries` are given."""
        sets = sets.with_values(sets.values.astype(self.empty.vocabulary.code_type, copy=False))
        counts = self.counter.counts(sets, np.full(len(sets), self.aim.target), entries)
        return replace(self.empty, parts={"pattern": sets}, counts=counts)

    def passing(self, batch: Contrasts) -> Contrasts:
        """Keep the patterns that meet the limits, the question's clauses and the kind's test."""
        aim, sets = self.aim, batch.parts["pattern"]
        count, sizes = batch.counts.get("count_target", batch.counts["count"]), sets.lengths
        is_kept = (count >= aim.least_count) & (sizes >= aim.min_size) & (sizes <= aim.max_size)
        if len(aim.required) or not aim.allowed.all():
            is_kept &= sets.with_values(np.isin(sets.values, aim.required)).sums() == len(
                aim.required
            )
            is_kept &= sets.with_values(aim.allowed[sets.values]).sums() == sizes
        batch = aim.question.passing(
            batch if is_kept.all() else batch.take(np.flatnonzero(is_kept))
        )
        if self.keep:
            batch = batch.take(np.flatnonzero(self.keep(self, batch)))
        return batch.with_facts(*aim.question.expressions)

    def collect(self) -> Contrasts:
        """Return the answer to the question."""
        while True:
            try:
                return self._best() if self.aim.question.selects else self._all()
            except CubeWouldPay:
                rows = self.counter.rows
                assert rows.cube is not None
                rows.cube.build(rows.bits, rows.every_row, rows.starts, self.run)
                rows.work = 0

    def diverse(self) -> Contrasts:
        """Take, best first, the patterns with no idle item that add to those taken before."""
        question, rows, target = self.aim.question, self.counter.rows, self.aim.target

        def best(size: int) -> Contrasts:
            asked = replace(question, top=size, with_ties=False)
            return self.asking(asked, rule=self.aim.rule or USEFUL).collect()

        found = most_diverse(
            best,
            lambda batch: rows.covers(batch.parts["pattern"]),
            lambda batch: self.counter.have_no_idle_item(batch.parts["pattern"], target),
            rows.every_row,
            rows.outcomes(target),
            question.top,
            self.counter.alpha < 1,
            self.run,
        )
        return replace(found, origin=self.empty.origin)

    def baskets(self, *, of_target: bool) -> Baskets:
        """Return the rows of the class, or the others, with only the allowed items for a table."""
        rows = self.counter.rows
        data = rows.groups.data.take(
            np.flatnonzero((rows.groups.codes == self.aim.target) == of_target)
        )
        if isinstance(data, Baskets):
            return data
        return data.as_baskets(rows.vocabulary, np.flatnonzero(self.aim.allowed))

    def _all(self) -> Contrasts:
        def hold(batch: Contrasts) -> int:
            self.run.keep(len(batch), 2 * batch.nbytes + _BYTES_A_PATTERN * len(batch))
            return batch.nbytes

        return Contrasts.concatenate(
            [self._nothing(), *self._batches(self.aim, self.passing, hold)]
        )

    def _best(self) -> Contrasts:
        aim = self.aim
        selection = aim.question.selection(self._nothing(), self.run)

        def offer(batch: Contrasts) -> Contrasts:
            if len(passing := self.passing(batch)):
                selection.offer(passing)
            return passing

        # Short patterns are few and often the best, so they go first and raise the bar.
        last = aim.min_size - 1
        for size in (
            [aim.max_size]
            if self.candidates
            else [1 + (len(aim.allowed) < _FEW_ITEMS), 2, aim.max_size]
        ):
            if last < (size := min(size, aim.max_size)) and (
                last < aim.min_size or self.run.may_go_on()
            ):
                stage = replace(aim, min_size=last + 1, max_size=size, selection=selection)
                list(self._batches(stage, offer, lambda _: None))
                last = size
        return selection.result()

    def _batches(
        self,
        aim: Aim,
        test: Callable[[Contrasts], Contrasts],
        watch: Callable[[Contrasts], int | None],
    ) -> Iterator[Contrasts]:
        if self.candidates is None:

            def digest(found: Found) -> Contrasts:
                return test(self.batch(*found))

            return search(self.counter.rows, aim, digest, watch, self.run)
        kept = []

        def consider(sets: Ragged) -> Contrasts:
            counted: list[Contrasts] = []
            for piece in sets.pieces(_ITEMS_AT_ONCE):
                if counted and not self.run.may_go_on():
                    break
                counted.append(self.batch(sets.take(piece)))
                if watch(batch := test(counted[-1])) is not None:
                    kept.append(batch)
            return Contrasts.concatenate(counted or [self.batch(sets)])

        self.candidates(self, consider)
        return iter(kept)

    def _nothing(self) -> Contrasts:
        return self.passing(self.batch(self.empty.parts["pattern"]))
