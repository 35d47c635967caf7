"""Corrections for testing a whole space of patterns, so that any fluke is unlikely."""

import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import counted
from patmine.core.run import Run
from patmine.core.tasks import Pieces
from patmine.measures.statistics import log10_fishers

IDLE_LEVEL = 0.05  # what a condition must reach within the rows that the others select
UNFINISHED = "The {} correction was cut short, so the adjusted p-values are Bonferroni's."
_MOST = 1e300
_UNCOUNTED = 1e290
_AN_INSTANT = 1e-9


class Correction(NamedTuple):
    """A way from raw p-values to adjusted ones.

    Attributes
    ----------
    factors
        By size from 0, what a p-value is multiplied by. The last holds for larger sizes too.
    least_by_chance
        Instead, in rising order, the least p-value that each shuffle of the classes gave.
    """

    n_tests: float
    factors: Array
    least_by_chance: Array | None = None

    @classmethod
    def layered(cls, n_patterns: Sequence[float]) -> "Correction":
        """Share alpha equally between the sizes from 1, and then their patterns (Webb 2008)."""
        tests = np.clip([1, *n_patterns], 1, _MOST / (len(n_patterns) + 1))
        return cls(min(float(sum(n_patterns)), _MOST), max(len(n_patterns), 1) * tests)

    @classmethod
    def flat(cls, n_tests: float) -> "Correction":
        """Share alpha equally between so many tests."""
        return cls(n_tests, np.array([max(n_tests, 1.0)]))

    def adjusted(self, p_values: Array, sizes: Array) -> Array:
        """Return the adjusted p-values."""
        if self.least_by_chance is None:
            products: Array = p_values * self.factors.take(sizes, mode="clip")
            return products.clip(max=1.0)
        # Equal tables can round differently, and a tie counts against the pattern.
        as_low = np.searchsorted(self.least_by_chance, p_values * (1 + 1e-9), "right")
        return (1 + as_low) / (len(self.least_by_chance) + 1)

    def levels(self, alpha: float, sizes: Array) -> Array:
        """Return, for each size, a raw p-value that no significant pattern is above."""
        if self.least_by_chance is None:
            return alpha * (1 + 1e-9) / self.factors.take(sizes, mode="clip") + (alpha >= 1)
        place = int(alpha * (len(self.least_by_chance) + 1) + 1e-9)
        return np.full(len(sizes), np.array([0, *self.least_by_chance, 1])[place])

    def by_shuffles(
        self,
        least_p: Callable[[np.random.Generator, Run], float],
        shuffles: int,
        seed: int,
        run: Run,
    ) -> "Correction":
        """Turn into Westfall and Young's, given the least p-value of all patterns in a shuffle."""
        deadline = time.monotonic() + (run.time_limit or math.inf)

        def work(shuffle: int) -> tuple[float, tuple[()]]:
            seconds = run.time_limit and max(deadline - time.monotonic(), _AN_INSTANT)
            own = Run(1, seconds, run.max_memory, progress=False, advice=run.advice)
            least = least_p(np.random.default_rng([seed, shuffle]), own)
            run.stopped_by = run.stopped_by or own.stopped_by
            return least, ()

        return self._replace(least_by_chance=np.sort([*run.results(Pieces(work, range(shuffles)))]))

    def in_words(self, alpha: float | None) -> str:
        """Say what the adjusted p-values allow for, and the level that they all reach, if any."""
        n_tests = self.n_tests
        tests = counted(round(n_tests), "test") if n_tests < 1e12 else f"{n_tests:.1e} tests"
        tests = "more tests than can be counted" if n_tests > _UNCOUNTED else tests
        if self.least_by_chance is not None:
            tests += f", by {counted(len(self.least_by_chance), 'shuffle')} of the target"
        if alpha is None:
            return f"The adjusted p-values allow for {tests}."
        return f"Each is significant at {alpha:g}, allowing for {tests}."


class Testable:
    """Tarone's count of the tests that could succeed at all, from the patterns' total counts.

    Attributes
    ----------
    least_count
        The count below which no pattern matters any more.
    """

    def __init__(self, rows: int, class_sizes: Sequence[int], alpha: float) -> None:
        counts, sizes = np.arange(1, rows + 1), np.array(class_sizes)[:, None]
        inside = np.minimum(counts, sizes)
        least_p = 10 ** log10_fishers(inside, counts - inside, sizes, rows - sizes).ravel()
        order = np.argsort(least_p)
        self._counts = np.tile(counts, len(sizes))[order]
        # The most tests among which each could still succeed.
        self._most_tests = np.floor(alpha * (1 + 1e-9) / np.maximum(least_p[order], 1 / _MOST))
        self._histogram = np.zeros(rows + 1, np.int64)
        self.least_count = 1

    def add(self, counts: Array) -> None:
        """Count more patterns."""
        self._histogram += np.bincount(counts, minlength=len(self._histogram))
        still = self._counts[self._most_tests >= self.n_tests]
        self.least_count = int(still.min(initial=len(self._histogram)))

    @property
    def n_tests(self) -> int:
        """The least m for which at most m tests can reach alpha / m."""
        testable = np.append(0, self._histogram[self._counts].cumsum())
        return max(int(np.maximum(testable, np.append(self._most_tests + 1, 1)).min()), 1)
