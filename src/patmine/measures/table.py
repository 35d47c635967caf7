"""The table of measures. Columns, sorting and the docs all read it."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.options import choice


class Counts:
    """The integers behind the measures of some patterns.

    Of ``n`` rows, ``a`` hold the pattern. For a rule, ``x`` hold the antecedent and ``y`` the
    consequent, and ``a``, ``b``, ``c``, ``d`` are the cells of their contingency table.
    """

    def __init__(self, n: int, columns: Mapping[str, Array], sizes: Callable[[], Array]) -> None:
        self.n, self._columns, self.sizes = n, columns, sizes

    def _wide(self, name: str) -> Array:
        return self._columns[name].astype(np.int64, copy=False)

    a = property(lambda self: self._wide("count"))
    x = property(lambda self: self._wide("antecedent_count"))
    y = property(lambda self: self._wide("consequent_count"))
    b = property(lambda self: self.x - self.a)
    c = property(lambda self: self.y - self.a)
    d = property(lambda self: self.n - self.x - self.c)


class Measure(NamedTuple):
    """A named formula. It multiplies whole counts and divides last, so equal ratios tie."""

    name: str
    formula: str
    meaning: str
    compute: Callable[[Counts], Array]
    needs: str = "count"
    higher_is_better: bool = True

    def of(self, counts: Counts) -> Array:
        """Compute the measure. A positive number over 0 is infinite, and 0 over 0 is NaN."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.compute(counts)


def _of_rules(name: str, formula: str, meaning: str, compute: Callable[[Counts], Array]) -> Measure:
    return Measure(name, formula, meaning, compute, needs="antecedent_count")


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("count", "a", "rows that hold the pattern", lambda t: t.a),
        Measure("support", "a / n", "their share of all rows", lambda t: t.a / t.n),
        Measure("size", "k", "items in the pattern", lambda t: t.sizes()),
        Measure("area", "k a", "cells of the data that it covers", lambda t: t.sizes() * t.a),
        _of_rules("antecedent_count", "x", "rows that hold the antecedent", lambda t: t.x),
        _of_rules("consequent_count", "y", "rows that hold the consequent", lambda t: t.y),
        _of_rules("confidence", "a / x", "how often the rule is right", lambda t: t.a / t.x),
        _of_rules(
            "lift",
            "n a / (x y)",
            "times more often than by chance; 1 is independence",
            lambda t: t.n * t.a / (t.x * t.y),
        ),
        _of_rules(
            "leverage",
            "a / n - x y / n²",
            "support above chance; 0 is independence",
            lambda t: (t.n * t.a - t.x * t.y) / t.n**2,
        ),
        _of_rules(
            "conviction",
            "(1 - y / n) / (1 - a / x)",
            "times fewer exceptions than by chance; 1 if y = n, else infinite with no exception",
            lambda t: np.where(t.y == t.n, 1.0, (t.n - t.y) * t.x / (t.n * t.b)),
        ),
        _of_rules(
            "odds_ratio",
            "a (n - x - y + a) / ((x - a) (y - a))",
            "the consequent's odds with the antecedent, over those without it",
            lambda t: t.a * t.d / (t.b * t.c),
        ),
    )
}


def measures_for(counts: Collection[str]) -> list[str]:
    """Name the measures that can be computed from the given kinds of count."""
    return [name for name, measure in MEASURES.items() if measure.needs in counts]


def measure_named(name: str, counts: Collection[str]) -> Measure:
    """Find a measure, or raise an error with the near matches."""
    return MEASURES[choice("measure", name, measures_for(counts))]
