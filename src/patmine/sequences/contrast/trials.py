"""What the anytime searches share: exact scores of the patterns that they try, and a last climb."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeAlias

import numpy as np

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.sequences.contrast.kinds import ContrastHunt
from patmine.sequences.contrast.result import SequenceContrasts
from patmine.sequences.scan import tallies_of

Pattern: TypeAlias = tuple[int, ...]  # of tokens
ROUND = 128  # patterns are scored so many at a time, since a scan serves them all
_MOST_CLIMBERS = 20
_MOST_LEVEL_ROUNDS = 8
_MOST_ITEMS = 500  # that a climb tries: the commonest in the class


class Trials:
    """The patterns tried so far for one class."""

    def __init__(self, hunt: ContrastHunt, random: np.random.Generator) -> None:
        self.hunt, self.random, self.alphabet = hunt, random, hunt.ground.alphabet
        self._score, self._joins = (
            hunt.question.scores[0],
            self.alphabet.join * self.alphabet.n_items,
        )
        self._tallies: dict[Pattern, int] = {}
        self._scores: dict[Pattern, float] = {(): -np.inf}
        self._scale, self._is_flat = 0.0, hunt.ground.data.is_single and self.alphabet.join == 1
        own = hunt.ground.data.take(np.flatnonzero(np.asarray(hunt.in_target)))
        events, is_allowed = own.events.rows.projected(hunt.scope.allowed), hunt.scope.allowed
        tokens = events.values.astype(np.int64) + self._joins
        tokens[events.offsets[:-1][events.lengths > 0]] -= self._joins
        rows = Ragged(events.offsets[own.starts], tokens)
        #: The sequences of the class as patterns, less any that have no allowed item.
        self.examples = rows.take(np.flatnonzero(rows.lengths))
        counts = own.events.item_counts * is_allowed
        self.items = np.argsort(-counts, kind="stable")[
            : min(np.count_nonzero(counts), _MOST_ITEMS)
        ]

    def rounds(self, iterations: int) -> Iterator[int]:
        """Yield how many patterns to try next, while there is time."""
        for done in range(0, iterations if len(self.examples) else 0, ROUND):
            if not done or self.hunt.run.may_go_on():
                yield min(ROUND, iterations - done)

    def scores(self, patterns: list[Pattern]) -> Array:
        """Return the score of each pattern. One that the limits do not admit has the least."""
        hunt = self.hunt
        if new := [pattern for pattern in dict.fromkeys(patterns) if pattern not in self._scores]:
            rows = Ragged.from_lists(new, np.int32)
            tallies = tallies_of(hunt.ground, rows, hunt.run, hunt.in_target)
            scores = (
                self._score.sign * 1.0 * hunt.batch(rows, tallies).value_of(self._score.expression)
            )
            is_fit = hunt.scope.admits(rows, self.alphabet) & (tallies >> 32 >= hunt.min_count)
            scores[~is_fit | np.isnan(scores)] = -np.inf
            self._scale = max(self._scale, np.abs(scores[np.isfinite(scores)]).max(initial=0))
            self._tallies.update(zip(new, tallies.tolist(), strict=True))
            self._scores.update(zip(new, scores.tolist(), strict=True))
            hunt.run.keep(len(new), 200 * len(new) + 8 * len(rows.values))
        return np.array([self._scores[pattern] for pattern in patterns])

    def rewards(self, patterns: list[Pattern]) -> Array:
        """Return the scores on a scale from 0 to 1."""
        scores = self.scores(patterns)
        scale = 0.25 if self._score.text == "wracc" else self._scale or 1
        rewards: Array = (0.5 + scores / (2 * scale)).clip(0, 1)
        return rewards

    def thinned(self, pattern: Pattern | Array) -> Pattern:
        """Delete random items. Each size that the limits allow is as likely to be left."""
        largest = min(len(pattern), self.hunt.scope.max_size)
        size = self.random.integers(min(self.hunt.scope.min_size, largest), largest + 1)
        places = self.random.random(len(pattern)).argsort()[:size].tolist()
        return self.part(pattern, sorted(places))

    def part(self, pattern: Pattern | Array, places: Iterable[int]) -> Pattern:
        """Keep the items at some rising places."""
        if self._is_flat:
            return tuple([int(pattern[place]) for place in places])
        kept: list[int] = []
        last = -1
        for place in places:
            link, item = divmod(int(pattern[place]), self.alphabet.n_items)
            opener = place
            while opener > last and pattern[opener] >= self._joins:
                opener -= 1
            link = link if opener == last else int(pattern[opener]) // self.alphabet.n_items
            kept.append(item + self.alphabet.n_items * link * bool(kept))
            last = place
        return tuple(kept)

    def climbed(self) -> SequenceContrasts:
        """Try the neighbours of the best patterns until none is better, and return all tried."""
        most, done = min(self.hunt.question.top or _MOST_CLIMBERS, _MOST_CLIMBERS), {()}
        bar, level_rounds = -np.inf, 0
        while level_rounds < _MOST_LEVEL_ROUNDS and self.hunt.run.may_go_on():
            patterns, scores = [*self._scores], np.fromiter(self._scores.values(), float)
            # Among equal scores the latest go first, so that a climb crosses level ground.
            order = np.argsort(scores, kind="stable")[::-1]
            before, bar = bar, scores[order[: 2 * most][-1]]
            level_rounds = level_rounds + 1 if bar == before else 0
            best = (patterns[i] for i in order[: np.count_nonzero(scores >= bar)].tolist())
            if not (new := [*islice((pattern for pattern in best if pattern not in done), most)]):
                break
            done.update(new)
            self.scores([*chain.from_iterable(map(self._neighbours, new))])
        tallies = np.fromiter(self._tallies.values(), np.int64)
        return self.hunt.batch(Ragged.from_lists([*self._tallies], np.int32), tallies)

    def _neighbours(self, pattern: Pattern) -> Iterator[Pattern]:
        """Yield the patterns with an item more, an item less, or another step.

        One of the greatest size can gain an item only in place of another.
        """
        size, n_items = len(pattern), self.alphabet.n_items
        shorter = [self.part(pattern, (j for j in range(size) if j != i)) for i in range(size)]
        yield from shorter
        for base in [pattern] if size < self.hunt.scope.max_size else shorter:
            yield from self._longer(base)
        for place in (i for i in range(1, size) if pattern[i] < self._joins):
            for step in range(0, self._joins, n_items):
                yield (*pattern[:place], pattern[place] % n_items + step, *pattern[place + 1 :])

    def _longer(self, pattern: Pattern) -> Iterator[Pattern]:
        n_items, items = self.alphabet.n_items, self.items.tolist()
        starts = [i for i, token in enumerate(pattern) if token < self._joins]
        for start in [*starts, len(pattern)]:
            before, after = pattern[:start], pattern[start:]
            for step in range(0, self._joins if pattern else 1, n_items):
                if start or not pattern:
                    yield from ((*before, item + step, *after) for item in items)
                else:
                    yield from ((item, after[0] + step, *after[1:]) for item in items)
        for start, stop in (
            zip(starts, [*starts[1:], len(pattern)], strict=False)
            if not self.hunt.ground.data.is_single
            else ()
        ):
            own, step = (
                {token % n_items for token in pattern[start:stop]},
                pattern[start] // n_items * n_items,
            )
            for item in (item for item in items if item not in own):
                first, *rest = sorted([*own, item])
                yield (
                    *pattern[:start],
                    first + step,
                    *(self._joins + i for i in rest),
                    *pattern[stop:],
                )
