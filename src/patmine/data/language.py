"""The conditions that the columns of a table give."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, listed
from patmine.data import cuts
from patmine.data.conditions import Condition, Habits, Value
from patmine.data.values import DATE, NUMBER, TEXT, Values, as_written
from patmine.data.vocabulary import Vocabulary

_DAY = 86_400_000_000  # microseconds
_MOST_CATEGORIES = 1000
_FEWEST_TO_IDENTIFY = 20  # rows
_GIVES_AWAY = "Left out {}: only the target's classes under other names."
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|no|nr))$|[a-z](Id|ID)$")


@dataclass(frozen=True)
class Wording:
    """How columns become conditions: checked options of `read_table`, which documents them.

    Attributes
    ----------
    keeps_giveaways
        Whether to use a column that only renames the classes, as a classifier must.
    """

    method: str = "quantile"
    bins: int = 5
    given_cuts: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    categories: frozenset[str] = frozenset()
    negations: bool = False
    habits: Habits = field(default_factory=Habits)
    keeps_giveaways: bool = False


@dataclass(frozen=True)
class Terms:
    """What a pattern may say about one column.

    Attributes
    ----------
    cuts_tried
        The number of cuts that a correction must allow for.
    remark
        A sentence with a gap for the column, if some or all of it is left out.
    """

    column: str
    cuts: tuple[Value, ...] = ()
    values: tuple[Value, ...] = ()
    are_negated: bool = False
    has_missing: bool = False
    cuts_tried: int = 0
    remark: str | None = None

    @property
    def gives_away(self) -> bool:
        """Whether the column is left out since it only renames the classes."""
        return self.remark == _GIVES_AWAY

    def conditions(self) -> list[Condition]:
        """List the one-sided conditions."""
        tests = [(operator, cut) for cut in self.cuts for operator in ("<", ">=")]
        tests += [("!=", value) for value in self.values if self.are_negated]
        return [*(Condition(self.column, *test) for test in tests), *self._unordered()]

    def bins(self) -> list[tuple[Condition, ...]]:
        """List items of which a row meets one at most."""
        if len(self.values) == 1:
            # The column is a tick or a gap, and the gap is an item that a basket lacks.
            return [(Condition(self.column, "=", self.values[0]),)]
        above, below = ([Condition(self.column, o, cut) for cut in self.cuts] for o in (">=", "<"))
        between = [(above[low], below[high]) for low, high in pairwise(range(len(self.cuts)))]
        return [*between, *((c,) for c in [*below[:1], *above[-1:], *self._unordered()])]

    def choices(self, max_size: int) -> list[float]:
        """Count the ways for a pattern to hold 0, 1, 2 and more conditions on the column."""
        negations = len(self.values) * self.are_negated
        ways = [float(math.comb(negations, size)) for size in range(max(max_size, 2) + 1)]
        ways[1] += 2 * self.cuts_tried + len(self.values) + self.has_missing
        ways[2] += math.comb(self.cuts_tried, 2)
        return ways

    def _unordered(self) -> list[Condition]:
        equalities = [Condition(self.column, "=", value) for value in self.values]
        return equalities + [Condition(self.column, "is missing")] * self.has_missing


@dataclass(frozen=True, eq=False)
class Language:
    """The conditions of a table, and the patterns that can be made of them.

    Of one column, a pattern holds one condition, the two ends of an interval, or several ``!=``.
    """

    terms: tuple[Terms, ...]
    habits: Habits

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The texts of the one-sided conditions."""
        items = ((condition,) for terms in self.terms for condition in terms.conditions())
        return Vocabulary.of_conditions(items, self.habits)

    @cached_property
    def bins(self) -> Vocabulary:
        """Items that do not overlap within a column, so that none implies another."""
        items = (item for terms in self.terms for item in terms.bins())
        return Vocabulary.of_conditions(items, self.habits)

    @cached_property
    def conditions(self) -> list[Condition]:
        """The condition of each code in `vocabulary`."""
        return [condition for (condition,) in self.vocabulary.conditions]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out, and why."""
        columns = defaultdict(list)
        for terms in self.terms:
            columns[terms.remark].append(terms.column)
        return tuple(note.format(listed(names, most=5)) for note, names in columns.items() if note)

    def n_patterns(self, max_size: int) -> list[float]:
        """Count the patterns of each size from 1, whether or not any row meets them."""
        counts = np.eye(1, max_size + 1)[0]
        for terms in self.terms:
            counts = np.convolve(counts, terms.choices(max_size))[: max_size + 1]
        return list(map(float, np.nan_to_num(counts[1:], nan=np.inf, posinf=np.inf)))


def language_of(columns: Iterable[Values], wording: Wording, classes: Array | None) -> Language:
    """Choose the conditions of each column. `classes` has a code from 0 for each row."""
    n_classes = 0 if classes is None else int(np.count_nonzero(np.bincount(classes)))
    terms = tuple(_terms(column, wording, classes, n_classes) for column in columns)
    return Language(terms, wording.habits)


def _terms(column: Values, wording: Wording, classes: Array | None, n_classes: int) -> Terms:
    name, has_missing = column.name, column.known is not None
    is_ordered = column.kind in (NUMBER, DATE) and name not in wording.categories
    if is_ordered:
        ordered = np.sort(column.filled)
        n_distinct = int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(ordered))
    else:
        distinct, counts = column.tally()
        n_distinct = len(distinct)
    if classes is not None and column.known is not None:
        classes = classes[column.known]

    if n_distinct + has_missing < 2:
        return Terms(name, remark="Left out {}: the same in every row.")
    may_give_away = 1 < n_classes == n_distinct and not wording.keeps_giveaways
    if classes is not None and may_give_away and _renames(column.filled, classes):
        return Terms(name, remark=_GIVES_AWAY)
    if given := wording.given_cuts.get(name):
        return Terms(name, given, has_missing=has_missing, cuts_tried=len(given))
    if identifies(column, n_distinct):
        return Terms(name, remark="Left out {}: different in nearly every row, as an id is.")
    if is_ordered and n_distinct > 1 and not (n_distinct == 2 and _are_ticks(column, ordered)):
        found = tuple(map(column.value, _cuts(column, ordered, wording, classes)))
        tried = n_distinct - 1 if wording.method == "entropy" else len(found)
        return Terms(name, found, has_missing=has_missing, cuts_tried=tried)

    if is_ordered:
        distinct, counts = column.tally()
    commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])
    values = [column.value(cell) for cell in distinct[commonest].tolist()]
    return Terms(
        name,
        values=tuple(v for v in values if v not in (math.inf, -math.inf)),
        are_negated=wording.negations and n_distinct > 2,
        has_missing=has_missing,
        remark=f"Used only the {_MOST_CATEGORIES:,} commonest values of {{}}."
        if n_distinct > _MOST_CATEGORIES
        else None,
    )


def _cuts(column: Values, ordered: Array, wording: Wording, classes: Array | None) -> list[Any]:
    is_finite = np.isfinite(ordered) if np.isinf(ordered[[0, -1]]).any() else slice(None)
    ordered = ordered[is_finite]
    if not len(ordered):
        return []
    if wording.method != "entropy":
        method = cuts.by_quantile if wording.method == "quantile" else cuts.by_width
        places = method(ordered, wording.bins)
    elif classes is None:
        raise OptionError(
            '`cuts="entropy"` needs a target of classes. Here, use `cuts="quantile"` or '
            '`cuts="width"`.'
        )
    else:
        places = cuts.by_entropy(ordered, classes[np.argsort(column.filled)][is_finite])
    if column.kind == DATE and not (ordered % _DAY).any():
        # Between whole days, a cut at noon would say no more than one at the next midnight.
        places = [(low, -(-at // _DAY) * _DAY, -(-high // _DAY) * _DAY) for low, at, high in places]
    if ordered.dtype == np.float32:
        places = [tuple(as_written(number, ordered.dtype) for number in place) for place in places]
    return cuts.rounded(places, ordered, column.kind == DATE)


def _are_ticks(column: Values, ordered: Array) -> bool:
    return column.kind == NUMBER and (ordered[0], ordered[-1]) == (0, 1)


def _renames(cells: Array, classes: Array) -> bool:
    """Whether each class has one value, given that there are as many values as classes."""
    of_class = np.zeros(classes.max() + 1, cells.dtype)
    of_class[classes] = cells
    return bool((of_class[classes] == cells).all())


def identifies(column: Values, n_distinct: int, fewest: int = _FEWEST_TO_IDENTIFY) -> bool:
    """Say whether a column looks like a name or a key of each row."""
    may_identify = column.kind == TEXT or (
        column.cells.dtype.kind in "iu" and column.kind == NUMBER and _ID_NAME.search(column.name)
    )
    rows = len(column.filled) if may_identify else 0
    return rows >= fewest and 20 * n_distinct > 19 * rows
