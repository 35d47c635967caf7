"""The place of the miners that make their own conditions: trees, and evolution.

Such a miner only proposes patterns. The job counts them afresh, and applies the query.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from patmine.contrast.candidates import Consider
from patmine.contrast.groups import Groups
from patmine.contrast.hunt import Hunt
from patmine.contrast.items import Items, within
from patmine.contrast.query import ContrastQuery
from patmine.core.arrays import Array
from patmine.core.errors import OptionError, near_matches, quoted
from patmine.core.names import find_name
from patmine.core.options import least_count, several
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.conditions import Condition
from patmine.data.language import Language
from patmine.data.table import Table
from patmine.data.values import Values
from patmine.data.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a miner learns from, and what is asked of it.

    Attributes
    ----------
    least_counts
        The rows of each class that a pattern of it needs. Infinite if the class is not wanted.
    """

    groups: Groups
    language: Language
    least_counts: Array
    min_growth: float
    max_size: int | None
    parameters: dict[str, Any]
    seed: int
    run: Run

    @property
    def table(self) -> Table:
        """The rows."""
        assert isinstance(self.groups.data, Table)
        return self.groups.data

    def values(self, column: str) -> Values:
        """Return the cells of a column."""
        return Values.of(self.table.column(column, coded=True))

    def are_emerging(self, counts: Array) -> Array:
        """From patterns' counts by class, say for which classes each is common and grows enough."""
        sizes, others = self.groups.sizes, counts.sum(axis=1, keepdims=True) - counts
        with np.errstate(all="ignore"):
            growth = counts * (sizes.sum() - sizes) / (np.maximum(others, 0) * sizes)
        passes: Array = (counts >= self.least_counts) & (growth >= self.min_growth)
        return passes


class Limits(NamedTuple):
    """The classes that are wanted, and the user's limits. `items` is as for `Items.of`."""

    targets: list[int]
    items: dict[str, Any]
    min_support: float | None
    min_count: int | None
    max_size: int | None


class Proposal(NamedTuple):
    """The distinct patterns of each class, and the number of conditions that were possible."""

    vocabulary: Vocabulary
    sets: list[Ragged]
    n_possible: float


@dataclass(frozen=True, eq=False)
class LearnedItems(Items):
    """The conditions that a miner made, with its patterns."""

    proposal: Proposal

    @classmethod
    def by(
        cls,
        miner: Callable[[Lesson], Proposal],
        groups: Groups,
        query: ContrastQuery,
        asked: Limits,
        seed: int,
        run: Run,
    ) -> LearnedItems:
        """Run a miner."""
        limits = {name: several(given) for name, given in asked.items.items() if given is not None}
        language, thresholds = (
            _language(groups, query, limits),
            (asked.min_support, asked.min_count),
        )
        least = np.full(len(groups.names), np.inf)
        for target in asked.targets:
            is_given = thresholds != (None, None)
            least[target] = least_count(*thresholds, int(groups.sizes[target])) if is_given else 1
        growth = math.inf if query.kind_name == "jumping" else query.parameters.get("min_growth", 1)
        made = miner(
            Lesson(groups, language, least, growth, asked.max_size, query.parameters, seed, run)
        )
        return cls(
            groups,
            made.vocabulary,
            language,
            allowed=np.ones(len(made.vocabulary), bool),
            required=np.empty(0, np.int64),
            longest=max(int(sets.lengths.max(initial=1)) for sets in made.sets),
            keywords={name: list(map(str, given)) for name, given in limits.items()},
            proposal=made,
        )

    def n_patterns(self, max_size: int) -> list[float]:
        """Bound the patterns of each size by the sets of all the conditions that were possible."""
        ways = (max(self.proposal.n_possible - size, 1) / (size + 1) for size in range(max_size))
        return list(accumulate(ways, lambda so_far, more: so_far * max(more, 1)))

    def candidates(self, hunt: Hunt, consider: Consider) -> None:
        """Stand in for the search of one class."""
        consider(self.proposal.sets[hunt.aim.target])


def encoded(items: Sequence[tuple[Condition, ...]], table: Table) -> tuple[Vocabulary, Array]:
    """Return the vocabulary of some items, and the code of each. They may repeat."""
    vocabulary = Vocabulary.of_conditions(items, table.wording.habits)
    codes = {item: code for code, item in enumerate(vocabulary.conditions)}
    return vocabulary, np.array([codes[item] for item in items], np.int32)


def _language(groups: Groups, query: ContrastQuery, limits: dict[str, list[Any]]) -> Language:
    table, subject = groups.data, f'`algorithm="{query.algorithm}"`'
    if not isinstance(table, Table):
        raise OptionError(f"{subject} makes conditions on columns, so it needs a table.")
    if groups.is_numeric:
        raise OptionError(f"{subject} needs classes. `numeric=False` makes each number a class.")
    if query.correction != "bonferroni" or "must_contain" in limits:
        raise OptionError(f"{subject} takes neither `correction=` nor `must_contain=`.")
    columns = [*table.columns]
    for name in (name for given in limits.values() for name in given):
        if find_name(columns, str(name)) is None:
            raise OptionError(
                f"With {subject}, `only=` and `exclude=` name columns, and {quoted(name)} is "
                f"none. {near_matches(name, columns)}"
            )
    table = replace(table, wording=replace(table.wording, method="quantile", negations=True))
    return within(table.language(groups.column, groups.codes), limits, columns)
