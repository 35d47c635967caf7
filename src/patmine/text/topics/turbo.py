"""TurboTopics: a topic's words grow into phrases, for as long as a permutation test allows."""

import math
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.kernel import kernel
from patmine.core.ragged import Ragged
from patmine.data.texts import BREAK
from patmine.text.survey import g_squared, likelihood_ratio
from patmine.text.topics.labelled import NO_TOPIC, Labelled, Proposed

_TIE = 1e-9


class Test(NamedTuple):
    """A merge needs a p of at most `alpha`, from so many `shuffles`."""

    alpha: float
    shuffles: int
    seed: int


class _Pair(NamedTuple):
    left: int
    right: int
    score: float


class Turbo:
    """The units of the texts as one topic sees them. Each has a code, and at first is a word."""

    def __init__(self, labelled: Labelled, topic: int, test: Test) -> None:
        self._labelled, self._test = labelled, test
        self._random = np.random.default_rng([test.seed, topic])
        self._units = np.where(labelled.topics == NO_TOPIC, BREAK, labelled.texts.tokens.values)
        self._sizes = np.ones(len(self._units), np.int32)
        self._starts = np.flatnonzero(labelled.topics == topic)
        self._n_words = len(labelled.texts.vocabulary)
        self._merged: dict[tuple[int, ...], int] = {}
        self._phrases: list[tuple[int, ...]] = []
        self._refused: set[tuple[int, int]] = set()  # each unit with its count at the time

    def proposed(self) -> Proposed:
        """Merge until nothing does, and return the units that are still frequent."""
        while self._labelled.run.seconds_left > 0 and self._round():
            pass
        self._labelled.run.may_go_on()
        units, counts = np.unique(self._units[self._starts], return_counts=True)
        is_kept = counts >= self._labelled.least
        phrases = Ragged.from_lists([*map(self._words, units[is_kept].tolist())], np.int32)
        return Proposed(phrases, {"topic_count": counts[is_kept]})

    def _round(self) -> bool:
        """Test the best follower of each unit. One that shares a unit with a better one waits."""
        starts, nexts = self._starts, self._starts + self._sizes[self._starts]
        lefts, rights = self._units[starts], self._units[nexts]
        n_units = self._n_words + len(self._phrases)
        as_left, as_right = (np.bincount(s[s != BREAK], minlength=n_units) for s in (lefts, rights))
        fitting = self._sizes[starts] + self._sizes[nexts] <= self._labelled.max_size
        fitting &= rights != BREAK
        pool, scratch = int32s(rights.copy()), np.zeros(n_units, np.int32)
        touched: set[int] = set()
        for pair in self._best_pairs(lefts[fitting], rights[fitting], as_left, as_right):
            tested = pair.left, int(as_left[pair.left])
            if tested in self._refused:
                continue
            if touched.isdisjoint(pair[:2]):
                if not self._is_significant(pair.score, tested[1], pool, as_right, scratch):
                    self._refused.add(tested)
                    continue
                self._merge(starts[(lefts == pair.left) & (rights == pair.right)], pair)
            touched.update(pair[:2])
        self._starts = self._starts[self._sizes[self._starts] > 0]
        return bool(touched)

    def _best_pairs(
        self, lefts: Array, rights: Array, as_left: Array, as_right: Array
    ) -> list[_Pair]:
        keys, counts = np.unique(lefts.astype(np.int64) * len(as_left) + rights, return_counts=True)
        (lefts, rights), total = np.divmod(keys, len(as_left)), int(as_left.sum())
        is_above = counts * total > as_left[lefts] * as_right[rights]
        kept = np.flatnonzero(is_above & (counts >= self._labelled.least))
        lefts, rights = lefts[kept], rights[kept]
        scores = g_squared(counts[kept], as_left[lefts], as_right[rights], total)
        order = np.argsort(-scores, kind="stable")
        best = order[np.sort(np.unique(lefts[order], return_index=True)[1])]
        return [*map(_Pair, lefts[best].tolist(), rights[best].tolist(), scores[best].tolist())]

    def _is_significant(
        self, score: float, count: int, pool: Array, as_right: Array, scratch: Array
    ) -> bool:
        alpha, shuffles, _ = self._test
        allowed = math.floor(alpha * (shuffles + 1) + _TIE) - 1
        for _ in range(shuffles):
            draws = self._random.random(count)
            allowed -= _best_by_chance(
                pool, draws, as_right, self._labelled.least, scratch
            ) >= score * (1 - _TIE)
            if allowed < 0:
                return False
        return True

    def _merge(self, starts: Array, pair: _Pair) -> None:
        left, right = self._words(pair.left), self._words(pair.right)
        unit = self._merged.setdefault(left + right, self._n_words + len(self._phrases))
        self._phrases += [left + right] * (unit == self._n_words + len(self._phrases))
        for start in starts.tolist():
            if self._sizes[start]:  # in a run of one word, the pair before may have taken it
                self._units[start], self._sizes[start] = unit, len(left) + len(right)
                self._units[start + len(left)], self._sizes[start + len(left)] = BREAK, 0

    def _words(self, unit: int) -> tuple[int, ...]:
        return (unit,) if unit < self._n_words else self._phrases[unit - self._n_words]


@kernel
def _best_by_chance(
    pool: Int32s, draws: Array, as_right: Int64s, least: int, counts: Int32s
) -> float:
    """Deal followers from the pool to a unit, and return the best score of one of them."""
    left, total, best = len(draws), len(pool), 0.0
    for place in range(left):
        other = place + int(draws[place] * (total - place))
        pool[place], pool[other] = pool[other], pool[place]
        counts[pool[place]] += pool[place] != BREAK
    for place in range(left):
        both, right = counts[pool[place]], as_right[pool[place]]
        counts[pool[place]] = 0
        if both >= least and both * total > left * right:
            best = max(best, likelihood_ratio(both, left, right, total))
    return best
