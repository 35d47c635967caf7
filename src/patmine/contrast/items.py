"""The items that a contrast may be made of, and how many patterns they make."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from patmine.contrast.facts import code_of
from patmine.contrast.groups import Groups
from patmine.contrast.kinds import Kind
from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.names import find_name
from patmine.core.options import several
from patmine.data.baskets import Baskets
from patmine.data.language import Language
from patmine.data.vocabulary import Vocabulary

DEFAULT_MAX_SIZE = 3
_MOST_COUNTED = 40  # sizes; no larger pattern is ever significant
# The default search may take so many steps, each about the time to count 512 rows.
_MOST_STEPS = 3e10
_STEPS_A_PATTERN = 60
_MOST_ROWS_WEIGHED = 10**6  # more rows take longer, but never change the question


@dataclass(frozen=True, eq=False)
class Items:
    """The vocabulary of a search, with the user's limits on it.

    Attributes
    ----------
    longest
        A size that no pattern with any rows passes.
    """

    groups: Groups
    vocabulary: Vocabulary
    language: Language | None
    allowed: Array
    required: Array
    longest: int
    keywords: dict[str, Any]

    @classmethod
    def of(cls, groups: Groups, kind: Kind, is_disjunctive: bool, limits: dict[str, Any]) -> Items:
        """Choose the items. `limits` holds `must_contain`, `only` and `exclude`."""
        data, language = groups.data, None
        limits = {name: several(given) for name, given in limits.items() if given is not None}
        if isinstance(data, Baskets):
            if is_disjunctive:
                raise OptionError("A disjunction is over a column's values, so it needs a table.")
            vocabulary, allowed, longest = data.vocabulary, data.item_counts > 0, data.longest
            named = {name: data.codes_of(given, name) for name, given in limits.items()}
        else:
            if kind.items == "negations":
                data = replace(data, wording=replace(data.wording, negations=True))
            language = data.language(groups.column, None if groups.is_numeric else groups.codes)
            language = within(language, limits, [*data.columns])
            vocabulary = language.bins if kind.items == "bins" else language.vocabulary
            allowed = _exclusions(language) if is_disjunctive else np.ones(len(vocabulary), bool)
            longest = sum(
                max(len(t.values) * t.are_negated, 1 + bool(t.cuts[1:])) for t in language.terms
            )
            named = {
                n: _codes(given, vocabulary, [*data.columns], n) for n, given in limits.items()
            }
        required = named.get("must_contain", np.empty(0, np.int64))
        if "only" in named:
            allowed = allowed & np.isin(np.arange(len(allowed)), [*named["only"], *required])
        allowed[named.get("exclude", [])] = False
        if not allowed[required].all():
            raise OptionError("`must_contain=` and `exclude=` name the same item.")
        keywords = {name: [str(each) for each in given] for name, given in limits.items()}
        return cls(groups, vocabulary, language, allowed, required, max(longest, 1), keywords)

    def n_patterns(self, max_size: int) -> list[float]:
        """Count the patterns of each size from 1 that the items allow, by formula."""
        sizes = min(max_size, _MOST_COUNTED)
        if self.language:
            counts = self.language.n_patterns(sizes)
        else:
            n_items = int(np.count_nonzero(self.allowed))
            counts = [float(math.comb(n_items, size)) for size in range(1, sizes + 1)]
        return counts + [math.inf] * (max_size - sizes)

    def affordable_size(self) -> int:
        """Return the default size limit, or a lower one if the exact search could take too long."""
        data, rows = self.groups.data, min(len(self.groups.codes), _MOST_ROWS_WEIGHED)
        steps = _STEPS_A_PATTERN + rows / (8 if self.groups.is_numeric else 512)
        for size in range(DEFAULT_MAX_SIZE, 1, -1):
            work = steps * math.comb(int(np.count_nonzero(self.allowed)), size)
            if isinstance(data, Baskets) and not self.groups.is_numeric:
                work = min(
                    work, float((data.rows.lengths ** float(size)).sum()) / math.factorial(size)
                )
            if work <= _MOST_STEPS:
                return size
        return 1


def _column_named(name: Any, columns: list[str]) -> str | None:
    position = find_name(columns, str(name))
    return None if position is None else columns[position]


def within(language: Language, limits: dict[str, list[Any]], columns: list[str]) -> Language:
    """Leave out whole columns, so that they do not count among the tests."""
    excluded = {_column_named(name, columns) for name in limits.get("exclude", [])}
    only = {_column_named(name, columns) for name in limits.get("only", [None])}
    is_open = None in only or "must_contain" in limits
    kept = (t for t in language.terms if is_open or t.column in only)
    return replace(language, terms=tuple(t for t in kept if t.column not in excluded))


def _codes(names: list[Any], vocabulary: Vocabulary, columns: list[str], option: str) -> Array:
    """Return the codes of conditions, and of all the conditions on named columns."""
    codes = []
    for name in names:
        if (column := _column_named(name, columns)) is None:
            codes.append(code_of(name, vocabulary, columns))
        elif option == "must_contain":
            raise OptionError(
                f"`must_contain=` takes a condition, such as '{column} = ...', not a column."
            )
        else:
            codes += [
                code for code, item in enumerate(vocabulary.conditions) if item[0].column == column
            ]
    return np.unique(np.array(codes, np.int64))


def _exclusions(language: Language) -> Array:
    """Mark the conditions that rule values out: cuts, ``!=``, and ``=`` in a column of two."""
    negated = {terms.column for terms in language.terms if terms.are_negated}
    return np.array(
        [
            c.operator != "is missing" and (c.operator != "=" or c.column not in negated)
            for c in language.conditions
        ],
        bool,
    )
