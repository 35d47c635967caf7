"""Rules as chromosomes, and their counts, which add up over partitions of the rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, singledispatch
from itertools import combinations
from typing import Any

import numpy as np

from patmine.contrast.claims import claims
from patmine.contrast.engine.rows import Rows
from patmine.contrast.engine.space import ENTRY
from patmine.contrast.fuzzy.labels import labels_of
from patmine.contrast.groups import Groups
from patmine.contrast.learning import Lesson, encoded
from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.conditions import Condition
from patmine.data.fuzzy import MOST_LABELS, Fuzzy
from patmine.data.language import Terms
from patmine.data.table import Table
from patmine.data.vocabulary import Vocabulary

Choice = list[tuple[Condition, ...]]


@dataclass(frozen=True, eq=False)
class Genes:
    """What a rule may say of each column.

    A rule is a row of numbers: for each column 0 for "any", or one of its choices, from 1.

    Attributes
    ----------
    choices
        The codes of every choice, column after column, each column's "any" first.
    """

    vocabulary: Vocabulary
    choices: Ragged
    n_choices: Array

    @classmethod
    def of(cls, lesson: Lesson) -> Genes:
        """List the labels or values of each column, and their sets if the lesson allows those."""
        columns = [own for terms in lesson.language.terms if (own := _choices(terms, lesson))]
        return cls.of_columns(columns, lesson.table)

    @classmethod
    def of_columns(cls, columns: list[list[Choice]], table: Table) -> Genes:
        """Number the choices of some columns."""
        choices: list[Choice] = [choice for own in columns for choice in [[], *own]]
        vocabulary, codes = encoded([item for own in choices for item in own], table)
        lengths = [len(choice) for choice in choices]
        n_choices = np.array([len(own) for own in columns], np.int64)
        return cls(vocabulary, Ragged.from_lengths(lengths, codes), n_choices)

    @cached_property
    def firsts(self) -> Array:
        """The place among `choices` of each column's "any"."""
        return np.flatnonzero(self.choices.lengths == 0)

    @cached_property
    def columns(self) -> Array:
        """The column of each of the `choices`."""
        return np.repeat(np.arange(len(self.n_choices)), self.n_choices + 1)

    def sets(self, rules: Array) -> Ragged:
        """Return the codes of each rule's conditions."""
        owners, columns = np.nonzero(rules)
        chosen = self.choices.take(self.firsts[columns] + rules[owners, columns])
        return Ragged.from_pairs(owners[chosen.owners], chosen.values, len(rules)).rising()


def _choices(terms: Terms, lesson: Lesson) -> list[Choice]:
    name, has_sets = terms.column, lesson.parameters["label_sets"]

    def subsets(members: Sequence[Any], most: int) -> list[Any]:
        return [some for size in range(1, most + 1) for some in combinations(members, size)]

    if labels := labels_of(lesson.values(name), terms, lesson.parameters["labels"]):
        sets = subsets(labels, len(labels) - 1 if has_sets else 1)
        return [[(Condition(name, "is", fuzzy=Fuzzy(some)),)] for some in sets]
    choices = [[item] for item in terms.bins() if item[0].operator != "is missing"]
    if has_sets and terms.are_negated:  # a set of values is written as those that it leaves out
        most = len(terms.values) - 2 if len(terms.values) <= MOST_LABELS else 1
        choices += [[(Condition(name, "!=", v),) for v in s] for s in subsets(terms.values, most)]
    return choices


@singledispatch  # on a cluster, the parts are its own
def partitions_of(groups: Groups, vocabulary: Vocabulary, count: int, run: Run) -> Partitions:
    """Divide the rows into so many parts."""
    return Partitions(groups, vocabulary, count, run)


class Partitions:
    """Rows in parts, each with its own bitsets. All that evolution asks is a sum over the parts."""

    def __init__(self, groups: Groups, vocabulary: Vocabulary, count: int, run: Run) -> None:
        def part_of(rows: Array) -> Rows:
            part = Rows(groups.take(rows) if count > 1 else groups, vocabulary, run)
            _ = part.bits
            return part

        self.groups, n_rows = groups, len(groups.codes)
        self._parts = run.map(part_of, np.array_split(np.arange(n_rows), min(count, n_rows)))

    def tally(self, target: int, sets: Ragged) -> Any:
        """Count each set in the class and in the other rows, as `Rows` does."""
        total = np.zeros(len(sets), ENTRY)
        for part in self._parts:
            entries = part.tally(target, sets)
            total["a"] += entries["a"]
            total["b"] += entries["b"]
        return total

    def claims(self, target: int, sets: Ragged) -> Array:
        """Count the rows of the class that each set is the first to cover."""
        classes = np.full(len(sets), target)
        counts: Array = np.sum([claims(part, sets, classes)[:, target] for part in self._parts], 0)
        return counts

    def unclaimed(self, target: int, sets: Ragged, taken: Ragged) -> Array:
        """Count the rows of the class that each set covers, and none of those `taken` does."""
        counts = np.zeros(len(sets), np.int64)
        for part in self._parts:
            own = slice(*part.starts[target : target + 2])
            free = ~np.bitwise_or.reduce(part.covers(taken)[:, own])
            words = (part.covers(sets)[:, own] & free).view(np.uint64)
            counts += np.bitwise_count(words).sum(axis=1, dtype=np.int64)
        return counts
