"""The best contrasts of one class. The driver steers by levels, and the partitions count.

A condition such as ``age >= 30`` holds for half of the rows, so the rows of a branch would be most
of the table. A ranking prunes so hard that it is cheaper to send the candidates to the rows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from patmine.contrast.engine.judge import NARROWING
from patmine.contrast.engine.task import Aim
from patmine.contrast.hunt import Hunt
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.sorting import LOW
from patmine.query import diversity
from patmine.query.judge import Judge
from patmine.query.significance import IDLE_LEVEL

_CANDIDATES_A_PASS = 1 << 17
_FIRST_WINDOW = 256


class _Level(NamedTuple):
    """Patterns of one size as a matrix, with their tallies. Siblings have the same parent."""

    items: Array
    tallies: Array
    parents: Array

    def take(self, rows: Array) -> _Level:
        return _Level(*(column[rows] for column in self))


@dataclass(frozen=True, eq=False)
class SpreadHunt(Hunt):
    """A hunt whose counter has `SpreadRows`."""

    def _best(self) -> Contrasts:
        if self.candidates:
            return super()._best()
        # A search by levels meets the short patterns first, with no stages.
        selection = self.aim.question.selection(self._nothing(), self.run)

        def offer(batch: Contrasts) -> Contrasts:
            selection.offer(passing := self.passing(batch))
            selection.result()  # which sets the bar, if there are enough
            return passing

        list(self._batches(replace(self.aim, selection=selection), offer, lambda _: None))
        return selection.result()

    def _batches(
        self,
        aim: Aim,
        test: Callable[[Contrasts], Contrasts],
        watch: Callable[[Contrasts], int | None],
    ) -> Iterator[Contrasts]:
        if self.candidates:
            return super()._batches(aim, test, watch)
        batches = (test(self.batch(*found)) for found in _by_levels(self.counter.rows, aim))
        return (batch for batch in batches if watch(batch) is not None)

    def diverse(self) -> Contrasts:
        """Choose as `most_diverse` does, from counts in the place of covers."""
        question, target = self.aim.question, self.aim.target
        size = diversity.first_pool(question.top)
        while True:
            pool = self.asking(replace(question, top=size, with_ties=False)).collect()
            useful = np.flatnonzero(self.counter.have_no_idle_item(pool.parts["pattern"], target))
            taken, is_full = self._taken(pool.parts["pattern"].take(useful))
            if is_full or len(pool) < size:
                return replace(pool.take(useful[taken]), origin=self.empty.origin)
            size *= diversity.POOL_GROWTH

    def _taken(self, sets: Ragged) -> tuple[list[int], bool]:
        """Go down the sets, with a pass for each that is taken. Also say whether that is all."""
        rows: Any = self.counter.rows
        level = diversity.LEAD_LEVEL if self.counter.alpha < 1 else IDLE_LEVEL
        taken, start, window = [0] * bool(len(sets)), 1, _FIRST_WINDOW
        while taken and len(taken) != self.aim.question.top:
            whole, some = Ragged.from_lengths([0], sets.values[:0]), slice(start, start + window)
            asked = Ragged.concatenate([whole, sets.take(some)])
            counts = rows.overlaps(self.aim.target, asked, sets.take(np.array(taken)))
            if not (counts[1, 0] % counts[0, 0].clip(1)).any():  # every stratum is of one class
                return taken, True
            if len(new := np.flatnonzero(_add_something(counts, -NormalDist().inv_cdf(level)))):
                taken.append(start + int(new[0]))
                start = taken[-1] + 1
            elif (start := some.stop) >= len(sets):
                return taken, False
            else:
                window *= 4
        return taken, bool(taken)


def _add_something(overlaps: Array, z: float) -> Array:
    """Say which sets are unlike those taken, with a lead of their own. The first is all rows."""
    (sizes, hits, earlier), (counts, totals, shared) = overlaps[:, 0], overlaps[:, 1:]
    either = counts.sum(axis=1, keepdims=True) + earlier - shared
    is_unlike = (shared <= diversity.MOST_OVERLAP * either).all(axis=1)
    means = hits / sizes.clip(1)
    variances = means * (sizes - hits) / (sizes - 1).clip(1)
    expected = counts @ (means.clip(hits.sum() / sizes.sum()) * (1 + diversity.ROUNDING))
    spread = (counts * (1 - counts / sizes.clip(1))) @ variances
    adds: Array = is_unlike & (totals.sum(axis=1) - expected > z * np.sqrt(spread))
    return adds


def _by_levels(rows: Any, aim: Aim) -> Iterator[tuple[Ragged, Any]]:
    """Yield the sets that may be wanted, with an `ENTRY` for each, a pass at a time."""
    inside, n_rows = int(rows.groups.sizes[aim.target]), len(rows.groups.codes)
    constants = {"rows": n_rows, "rows_target": inside, "rows_other": n_rows - inside}
    levels = np.maximum.accumulate(aim.levels[::-1])[::-1].copy()
    sizes = range(aim.min_size, aim.max_size + 1)
    judge = Judge(aim.question, aim.selection, constants, sizes, levels)

    def judged(level: _Level) -> tuple[Array, Array]:
        size, is_common = level.items.shape[1], level.tallies >> 32 >= aim.least_count
        masks = is_common & (size >= aim.min_size), is_common & (size < aim.max_size)
        judge.lower(level.tallies, level.tallies, np.full(len(is_common), size), *masks)
        return masks

    def below(candidates: _Level) -> Iterator[tuple[Ragged, Any]]:
        """Count candidates, which come with their parents' tallies, and go on from them."""
        n_sets, size = candidates.items.shape
        sets = Ragged(np.arange(n_sets + 1) * size, np.sort(candidates.items).ravel())
        entries = rows.tally(aim.target, sets)
        a, b = entries["a"], entries["b"]
        level = candidates._replace(tallies=a << 32 | a + b)
        is_useful = np.ones(n_sets, bool)
        if aim.rule == NARROWING and size > 1:
            is_useful = b < (candidates.tallies & LOW) - (candidates.tallies >> 32)
        wanted = np.flatnonzero(is_useful & judged(level)[0])
        yield sets.take(wanted), entries[wanted]
        if aim.most_other is not None:  # what grows from a winner is not minimal
            is_useful &= b > aim.most_other[a]
        level = level.take(np.flatnonzero(is_useful))
        # The commonest come first, so that the first passes raise the bar.
        level = level.take(np.lexsort([-level.tallies, level.parents]))
        done = 0
        while done < len(level.items):
            may_grow = judged(level)[1]
            level, done = level.take(np.flatnonzero(may_grow)), int(may_grow[:done].sum())
            children, done = _joined(level, done, *rows.kinship)
            yield from below(children) if len(children.items) else ()

    items = np.flatnonzero(aim.allowed).astype(np.int32)
    return below(_Level(items[:, None], *np.zeros((2, len(items)), np.int64)))


def _joined(level: _Level, start: int, columns: Array, sides: Array) -> tuple[_Level, int]:
    """Join the patterns from `start` on to their earlier siblings, and say how far that got."""
    places = np.arange(start, len(level.items))
    firsts = level.parents.searchsorted(level.parents[start:])
    enough = (places - firsts).cumsum().searchsorted(_CANDIDATES_A_PASS) + 1
    pairs = Ragged.from_spans(firsts[:enough], places[:enough], level.items[:, -1])
    parents = start + pairs.owners
    items = np.column_stack([level.items[parents], pairs.values])
    own, new = items[:, -2], items[:, -1]
    fits = (columns[own] != columns[new]) | (sides[own] + sides[new] == 0)
    children = _Level(items, level.tallies[parents], parents)
    return children.take(np.flatnonzero(fits)), start + len(pairs)
