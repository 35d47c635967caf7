"""Rules that a user states, each with the confidence that they expect."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.errors import InputError, OptionError, quoted
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.attributes import codes_of_cells
from patmine.io.cells import items_in
from patmine.io.numbers import numbers_of
from patmine.io.opening import open_table
from patmine.io.reading import Reading
from patmine.rules.sets import containing

_COLUMNS = ("antecedent", "consequent", "confidence")


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Stated rules, in the codes of some baskets."""

    antecedents: Ragged
    consequents: Ragged
    confidences: Array
    n_items: int

    @classmethod
    def read(cls, source: Any, baskets: Baskets) -> Beliefs:
        """Read ``{(antecedent, consequent): confidence}``, or a table with those three columns."""
        pairs, confidences = _stated(source)

        @cache
        def match(cell: str) -> int:
            return int(codes_of_cells(pl.Series([cell]), baskets.vocabulary)[0])

        stated: dict[tuple[tuple[int, ...], ...], float] = {}
        for pair, confidence in zip(pairs, confidences, strict=True):
            left, right = (tuple(_codes(side, baskets, match)) for side in pair)
            if not (left and right) or {*left} & {*right}:
                raise OptionError(
                    f"The belief {quoted(pair)} needs items on each side, and none on both."
                )
            if (
                not 0 <= confidence <= 1
                or stated.setdefault((left, right), confidence) != confidence
            ):
                raise OptionError(f"The belief {quoted(pair)} needs one confidence, from 0 to 1.")
        if not stated:
            raise OptionError("`beliefs=` states no rule.")
        antecedents, consequents = (
            Ragged.from_lengths([*map(len, sides)], int32s(np.concatenate(sides)))
            for sides in zip(*stated, strict=True)
        )
        return cls(antecedents, consequents, np.array([*stated.values()]), len(baskets.vocabulary))

    def about(self, antecedents: Ragged, consequents: Ragged) -> Array:
        """Return what each rule is expected to reach, or NaN if no belief applies.

        A belief applies to the rules with its consequent that hold its antecedent. The one with
        the longest antecedent wins, and then the first.
        """
        sided = Vocabulary(pl.int_range(2 * self.n_items, eager=True))
        own = self._sided(self.antecedents, self.consequents)
        beliefs, rules = containing(own, self._sided(antecedents, consequents), sided, Run())
        is_same = self.consequents.lengths[beliefs] == consequents.lengths[rules]
        order = np.argsort(-self.antecedents.lengths, kind="stable")
        winners = np.full(len(antecedents), len(order))
        np.minimum.at(winners, rules[is_same], np.argsort(order)[beliefs[is_same]])
        return np.append(self.confidences[order], np.nan).take(winners)

    def _sided(self, antecedents: Ragged, consequents: Ragged) -> Ragged:
        shifted = consequents.with_values(int32s(consequents.values) + self.n_items)
        return Ragged.side_by_side([Ragged(*antecedents.for_kernel()), shifted])


def _stated(source: Any) -> tuple[list[Any], list[float]]:
    if isinstance(source, Mapping) and "confidence" not in map(str.lower, map(str, source)):
        are_pairs = all(isinstance(key, tuple) and len(key) == 2 for key in source)
        if not (are_pairs and all(isinstance(value, Real) for value in source.values())):
            raise OptionError('Write `beliefs=` like {("jam", "tea"): 0.9}.')
        return list(source), list(map(float, source.values()))
    if not isinstance(source, str | PathLike) and hasattr(source, "to_text"):
        source = source.to_polars()
    reading = Reading(header=True)
    try:
        table = open_table(source, reading)
        (*sides, numbers), rows = table.load([table.position(name) for name in _COLUMNS])
        confidences = numbers_of(numbers, rows, reading).tolist()
    except InputError as error:
        raise InputError(f"In the beliefs: {error}") from None
    return list(zip(*(side.to_list() for side in sides), strict=True)), confidences


def _codes(side: Any, baskets: Baskets, match: Callable[[str], int]) -> list[int]:
    """Look up a list of items, one item, or a text of several as results are printed."""
    if isinstance(side, str) and not {*side}.isdisjoint(',{"') and match(side) == UNKNOWN:
        side = items_in(side)
    if isinstance(side, str) or not isinstance(side, Iterable):
        side = [] if side is None else [side]
    codes = (match(str(item)) for item in side)
    known = {code for code in codes if code != UNKNOWN and baskets.item_counts[code]}
    if others := [item for item in side if match(str(item)) not in known]:
        known.update(baskets.codes_of(others, "beliefs").tolist())
    return sorted(known)
