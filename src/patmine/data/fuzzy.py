"""Linguistic labels such as "high", which a number fits to a degree from 0 to 1."""

from __future__ import annotations

import math
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array

HEDGES = {"": 1.0, "very ": 2.0, "somewhat ": 0.5}  # the power of a degree
CONJUNCTIONS = {"minimum": np.minimum, "product": np.multiply}
NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_LABEL = rf"([a-z]+) \((?:over ({NUMBER}); )?peak ({NUMBER})(?:; under ({NUMBER}))?\)"
FUZZY = rf"(?:not )?(?:very |somewhat )?{_LABEL}(?: or {_LABEL})*"
_SIDES = ("", "low", "lowest low", "lowest lower low")
MOST_LABELS = 2 * len(_SIDES) - 1


class Label(NamedTuple):
    """A triangle. It stays at 1 on a side that has no end."""

    name: str
    over: float | None
    peak: float
    under: float | None

    def __str__(self) -> str:
        points = zip(self._fields[1:], self[1:], strict=True)
        words = (f"{word} {at!r}".removesuffix(".0") for word, at in points if at is not None)
        return f"{self.name} ({'; '.join(words)})"

    def degrees(self, numbers: Array) -> Array:
        """Say how well each number fits."""
        corners = [(self.over, 0), (self.peak, 1), (self.under, 0)]
        places, heights = np.array([corner for corner in corners if corner[0] is not None]).T
        degrees: Array = np.interp(numbers, places, heights)
        return degrees


class Fuzzy(NamedTuple):
    """The best fit among some labels, with a hedge, or else its opposite.

    Examples
    --------
    >>> low, medium, high = labels_between(20, 70, 3)
    >>> print(very_high := Fuzzy((high,), "very "))
    very high (over 45; peak 70)
    >>> very_high.degrees(np.array([30, 57.5, 99])).tolist()
    [0.0, 0.25, 1.0]
    """

    labels: tuple[Label, ...]
    hedge: str = ""
    is_negated: bool = False

    @classmethod
    def parse(cls, text: str) -> Fuzzy:
        """Read a text that matches `FUZZY`."""
        labels = (
            Label(name, float(over) if over else None, float(peak), float(under) if under else None)
            for name, over, peak, under in re.findall(_LABEL, text)
        )
        hedge = max(filter(text.removeprefix("not ").startswith, HEDGES))
        return cls(tuple(labels), hedge, text.startswith("not "))

    def __str__(self) -> str:
        return f"{'not ' * self.is_negated}{self.hedge}{' or '.join(map(str, self.labels))}"

    def degrees(self, numbers: Array) -> Array:
        """Say how well each number fits."""
        best = np.max([label.degrees(numbers) for label in self.labels], axis=0)
        hedged: Array = best ** HEDGES[self.hedge]
        return 1 - hedged if self.is_negated else hedged

    @property
    def spans(self) -> list[list[tuple[str, float]]]:
        """The ranges in which the degree is above 0, each as the comparisons that bound it."""
        if self.is_negated:
            first, last = self.labels[0], self.labels[-1]
            overs = [None, *(label.peak for label in self.labels)]
            ends = list(zip(overs, [*overs[1:], None], strict=True))
            ends = ends[first.over is None : len(ends) - (last.under is None)]
        else:
            ends = [(label.over, label.under) for label in self.labels]
        return [
            [(sign, end) for sign, end in zip("><", pair, strict=True) if end is not None]
            for pair in ends
        ]


def labels_between(least: float, most: float, count: int) -> list[Label]:
    """Space labels evenly, at peaks that are rounded to a hundredth of their distance or finer.

    There are none if floats cannot tell the peaks apart.
    """
    step = most / (count - 1) - least / (count - 1)
    if not 0 < step < math.inf:
        return []
    digits = 2 - math.floor(math.log10(step))
    peaks = [round(least + place * step, digits) + 0.0 for place in range(count)]
    if not all(low < high < math.inf for low, high in pairwise(peaks)):
        return []
    lows = _SIDES[count // 2].split()
    names = [*lows, *["medium"] * (count % 2), *(n.replace("low", "high") for n in lows[::-1])]
    return list(map(Label, names, [None, *peaks], peaks, [*peaks[1:], None]))
