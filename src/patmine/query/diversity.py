"""Choosing patterns that tell different stories, from their covers as bitsets.

A pattern must be unlike each one taken before it, and have a lead of its own. The patterns taken
divide the rows into *strata*: each row goes with the first that covers it, and the rest form one
more. The lead is what a cover has of the target beyond what those lead one to expect: in each
stratum its mean, or the overall mean if that is higher. It is tested by the sum over the strata, as
in the Cochran-Mantel-Haenszel test, which serves a number as well as a class.
"""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.bitsets import count_common, lowest_bit
from patmine.core.kernel import inlined, kernel
from patmine.core.run import Run
from patmine.patterns.stream import Found
from patmine.query.significance import IDLE_LEVEL

MOST_OVERLAP = 0.5  # the Jaccard index of two covers
LEAD_LEVEL = 1e-4  # hundreds of slices of a wide pattern are tried, and some lead by chance
ROUNDING = 1e-9  # of a mean, so that equal numbers show no lead
_FIRST_POOL = 4096
POOL_GROWTH = 16
_WORDS_AT_ONCE = 1 << 18


def first_pool(top: int | None) -> int:
    """Return how many of the best patterns to choose from at first."""
    return max(_FIRST_POOL, POOL_GROWTH * (top or 0))


def most_diverse(
    best: Callable[[int], Found],
    covers_of: Callable[[Found], Int64s],
    have_no_idle_item: Callable[[Found], Array],
    every_row: Int64s,
    target: Array,
    top: int | None,
    is_tested: bool,
    run: Run,
) -> Found:
    """Take, best first, the patterns with no idle item that add to those taken before.

    A better pattern can push out two, so no bar holds while a search runs. It asks for a pool of
    the `best` instead, and for a larger one if that is used up. `Diverse` explains the rest.
    """
    size = first_pool(top)
    step = min(_WORDS_AT_ONCE // len(every_row) + 1, 256)
    while True:
        pool, taken = best(size), [np.empty(0, np.int64)]
        chosen = Diverse(every_row, target, top or np.inf, LEAD_LEVEL if is_tested else IDLE_LEVEL)
        for start in range(0, len(pool), step):
            batch = pool.take(slice(start, start + step))
            if not chosen.would_take_any(covers := covers_of(batch)):
                continue
            useful = np.flatnonzero(have_no_idle_item(batch))
            taken.append(start + useful[chosen.take(covers[useful])])
            if chosen.is_full:
                break
        if chosen.is_full or len(pool) < size or run.stopped_by:
            return pool.take(np.concatenate(taken))
        size *= POOL_GROWTH


class _Taken(NamedTuple):
    """The covers taken, and the strata. The last stratum is the rows of no cover.

    Attributes
    ----------
    moments
        The size, expected mean and variance of each stratum.
    """

    covers: Int64s
    counts: Int64s
    strata: Int64s
    moments: Array


class Diverse:
    """The covers taken so far. Candidates come best first.

    Parameters
    ----------
    every_row
        The bitset of all rows, in whole vectors.
    target
        For each bit, whether its row is of the class, or a number that should be high.
    level
        The p-value that a lead must reach.
    """

    def __init__(
        self, every_row: Int64s, target: Array, most: float, level: float = LEAD_LEVEL
    ) -> None:
        self._target, self._most, self._z = target, most, -NormalDist().inv_cdf(level)
        none, strata = np.empty(0, np.int64), every_row[None].copy()
        self._taken = _Taken(strata[:0], none, strata, self._moments(strata))
        self._base = self._taken.moments[0, 1]
        self._outcomes = (
            (np.packbits(target, bitorder="little").view(np.int64), np.empty(0))
            if target.dtype == bool
            else (none, np.ascontiguousarray(target, np.float64))
        )

    @property
    def is_full(self) -> bool:
        """Whether it has all that were wanted, or those taken leave nothing to explain."""
        n_taken = len(self._taken.covers)
        return n_taken >= self._most or bool(n_taken and not self._taken.moments[:, 2].any())

    def would_take_any(self, covers: Int64s) -> bool:
        """Say whether some cover adds to those taken so far."""
        return self._next(covers, 0) < len(covers)

    def take(self, covers: Int64s) -> Array:
        """Take each cover that adds to all taken before it, and return their positions."""
        places, place = [], -1
        while not self.is_full:
            place = self._next(covers, place + 1)
            if place == len(covers):
                break
            places.append(place)
            self._add(covers[place])
        return np.array(places, np.int64)

    def _next(self, covers: Int64s, start: int) -> int:
        return _next_new(covers, start, self._taken, *self._outcomes, self._z)

    def _add(self, cover: Int64s) -> None:
        covers, counts, strata, moments = self._taken
        halves = np.array([strata[-1] & cover, strata[-1] & ~cover])
        new = self._moments(halves)
        new[:, 1] = new[:, 1].clip(min=self._base)
        self._taken = _Taken(
            np.vstack([covers, cover]),
            np.append(counts, np.count_nonzero(_mask(cover))),
            np.vstack([strata[:-1], halves]),
            np.vstack([moments[:-1], new]),
        )

    def _moments(self, strata: Int64s) -> Array:
        moments = np.zeros((len(strata), 3))
        for line, stratum in zip(moments, strata, strict=True):
            if len(own := self._target.compress(_mask(stratum))):
                line[:] = len(own), own.mean(), own.var(ddof=1) if own.min() < own.max() else 0
        return moments


def _mask(bitset: Int64s) -> Array:
    return np.unpackbits(bitset.view(np.uint8), bitorder="little").view(bool)


@kernel
def _next_new(
    covers: Int64s, start: int, taken: _Taken, hits: Int64s, numbers: Array, z: float
) -> int:
    """Return the position of the first cover to take from `start` on, or else the end."""
    for place in range(start, len(covers)):
        cover = covers[place]
        if not len(taken.covers) or (
            _is_unlike(cover, taken)
            and _has_own_lead(cover, taken, _total(cover, hits, numbers), z)
        ):
            return place
    return len(covers)


@inlined
def _is_unlike(cover: Int64s, taken: _Taken) -> bool:
    count = count_common(cover, cover, len(cover))
    for old in range(len(taken.covers)):
        both = count_common(cover, taken.covers[old], len(cover))
        if both > MOST_OVERLAP * (count + taken.counts[old] - both):
            return False
    return True


@inlined
def _total(cover: Int64s, hits: Int64s, numbers: Array) -> float:
    """Count the cover's rows of the class, or add up its numbers."""
    if len(hits):
        return float(count_common(cover, hits, len(cover)))
    total = 0.0
    for word in range(len(cover)):
        rows = cover[word]
        while rows:
            total += numbers[64 * word + lowest_bit(rows)]
            rows &= rows - 1
    return total


@inlined
def _has_own_lead(cover: Int64s, taken: _Taken, total: float, z: float) -> bool:
    """Compare the total with that of as many rows, drawn at random from each stratum."""
    expected = spread = 0.0
    for stratum in range(len(taken.strata)):
        size, mean = taken.moments[stratum, 0], taken.moments[stratum, 1]
        count = count_common(cover, taken.strata[stratum], len(cover))
        expected += count * (mean + ROUNDING * abs(mean))
        spread += count * (1 - count / max(size, 1.0)) * taken.moments[stratum, 2]
    return total - expected > z * math.sqrt(spread)
