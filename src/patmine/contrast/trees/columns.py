"""The tests that a tree may make of each column, and the cells in the form that kernels take."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from patmine.contrast.fuzzy.labels import labels_of
from patmine.contrast.learning import Lesson
from patmine.contrast.trees.splits import GRADED, NAMED, ORDERED, Cells
from patmine.core.arrays import Array, int32s
from patmine.data import cuts
from patmine.data.conditions import Condition, Value
from patmine.data.fuzzy import HEDGES, Fuzzy, Label
from patmine.data.language import Terms
from patmine.data.values import DATE, NUMBER, Values, as_written, cell_of

_MOST_CUTS = 1024


class Column(NamedTuple):
    """A column's tests.

    Attributes
    ----------
    sides
        Gives the two conditions of a test, from its number.
    places
        For each row, the first cut above it, or the test for its value, or else `n_tests`.
    """

    kind: int
    values: Values
    n_tests: int
    sides: Callable[[int], tuple[Condition, Condition]]
    places: Array | int = 0
    labels: tuple[Label, ...] = ()


def columns_of(lesson: Lesson) -> list[Column]:
    """Choose the tests: cuts, values, and labels if the lesson has a number of them."""
    columns = []
    for terms in lesson.language.terms:
        values = lesson.values(terms.column)
        if labels := labels_of(values, terms, lesson.parameters.get("labels")):
            columns.append(_graded(values, labels))
        elif terms.cuts:
            columns.append(_ordered(values, lesson.table.wording.given_cuts.get(terms.column)))
        elif terms.values:
            columns.append(_named(values, terms))
    return columns


def cells_of(columns: list[Column], lesson: Lesson, with_numbers: bool) -> Cells:
    """Put the columns side by side."""
    n_rows, n_labels = len(lesson.table), [len(column.labels) for column in columns]
    lesson.run.hold(n_rows * (len(columns) * (2 + 8 * with_numbers) + 4 * sum(n_labels)))
    places = np.empty((len(columns), n_rows), np.uint16)
    grades = np.empty((sum(n_labels), n_rows), np.float32)
    numbers = np.empty((len(columns) * with_numbers, n_rows))
    first_grades = int32s(np.cumsum([0, *n_labels]))
    for i, column in enumerate(columns):
        known = column.values.known
        places[i] = np.where(True if known is None else known, column.places, column.n_tests + 1)
        for row, label in enumerate(column.labels, first_grades[i]):
            grades[row] = label.degrees(column.values.numbers)
        if with_numbers:
            numbers[i] = column.values.numbers
    return Cells(
        kinds=int32s([column.kind for column in columns]),
        first_tests=int32s(np.cumsum([0, *(column.n_tests for column in columns)])),
        places=places,
        first_grades=first_grades,
        grades=grades,
        numbers=numbers,
        is_number=np.array([(c.kind, c.values.kind) == (ORDERED, NUMBER) for c in columns], bool),
        classes=int32s(lesson.groups.codes),
    )


def _ordered(values: Values, given: tuple[Value, ...] | None) -> Column:
    distinct, counts = values.tally()
    distinct, counts = distinct[is_finite := np.isfinite(distinct)], counts[is_finite]
    starts = np.arange(1, len(distinct))
    if len(starts) > _MOST_CUTS:
        # Half go by the values, for thin tails, and half to both sides of the rows' quantiles.
        shares = np.linspace(0, 1, _MOST_CUTS // 4)
        common = np.searchsorted(counts.cumsum(), shares * counts.sum())
        spread = np.linspace(1, len(starts), _MOST_CUTS // 2).astype(int)
        starts = np.unique(np.concatenate([spread, common, common + 1]).clip(1, len(starts)))

    def sides(test: int) -> tuple[Condition, Condition]:
        cut = given[test] if given else _midpoint(values, distinct[starts[test] - 1 :][:2])
        return Condition(values.name, "<", cut), Condition(values.name, ">=", cut)

    edges = np.array([*map(cell_of, given)]) if given else distinct[starts]
    edges = edges.astype(np.float32) if distinct.dtype == np.float32 else edges
    return Column(ORDERED, values, len(edges), sides, edges.searchsorted(values.cells, "right"))


def _midpoint(values: Values, pair: Array) -> Value:
    """Return the roundest value between two neighbours."""
    low, high = (as_written(cell, pair.dtype) for cell in pair)
    middle = low / 2 + high / 2 if isinstance(low, float) else (low + high + 1) // 2
    place = low, max(middle, math.nextafter(low, high)) if isinstance(low, float) else middle, high
    return values.value(next(iter(cuts.rounded([place], pair, values.kind == DATE)), high))


def _named(values: Values, terms: Terms) -> Column:
    equal = [Condition(values.name, "=", value) for value in terms.values]
    places = values.places_among(terms.values)
    if len(equal) == 1 and terms.has_missing:  # a tick or a gap
        pair = equal[0], Condition(values.name, "is missing")
        return Column(NAMED, Values(values.name, "", places, None), 1, lambda _: pair, places)
    if len(equal) == 2 and not terms.are_negated:
        return Column(NAMED, values, 1, lambda _: (equal[0], equal[1]), places)

    def sides(test: int) -> tuple[Condition, Condition]:
        return equal[test], Condition(values.name, "!=", terms.values[test])

    return Column(NAMED, values, len(equal), sides, places)


def _graded(values: Values, labels: list[Label]) -> Column:
    tests = [Fuzzy((label,), hedge) for label in labels for hedge in HEDGES]

    def sides(test: int) -> tuple[Condition, Condition]:
        fits, misses = tests[test], tests[test]._replace(is_negated=True)
        return Condition(values.name, "is", fuzzy=fits), Condition(values.name, "is", fuzzy=misses)

    return Column(GRADED, values, len(tests), sides, labels=tuple(labels))
