"""The searches of FEPDS and CE3P-MDS, for the rules of one class in one batch."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np

from patmine.contrast.engine.rows import Rows
from patmine.contrast.fuzzy.evolution import WRACC, Breeder, by_fronts, objectives_of
from patmine.contrast.fuzzy.rules import Genes, Partitions
from patmine.contrast.learning import Lesson
from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.measures.expression import Score
from patmine.measures.statistics import log10_fishers
from patmine.query.significance import Correction

_ALPHA = 0.05
_CROSSING = 0.6
_PATIENCE = 8  # generations in which no more rows are covered
_NEIGHBOURS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])


class Batch(Partitions):
    """The rows of a batch, in one part."""

    @property
    def rows(self) -> Rows:
        """That part."""
        return self._parts[0]

    def beyond(self, sets: Ragged) -> Self:
        """Return the same batch, in which no set has the rows that one of these covers."""
        free = ~np.bitwise_or.reduce(self.rows.covers(sets))
        rest, rows = copy(self), copy(self.rows)
        rows.every_row, rows.bits = rows.every_row & free, rows.bits & free
        rest._parts = [rows]
        return rest


class StreamBreeder(Breeder):
    """A breeder that starts from earlier rules, and to which a fluke is no emerging pattern.

    `earlier` holds the rules of the last few results, the latest first.
    """

    def __init__(
        self,
        lesson: Lesson,
        genes: Genes,
        batch: Batch,
        target: int,
        earlier: Sequence[Array],
        correction: Correction,
    ) -> None:
        super().__init__(lesson, genes, batch, target)
        self.batch, self._heirs = batch, earlier[0] if earlier else self.none
        self._correction = correction
        self._bonuses: dict[bytes, float] = {}
        for age, rules in enumerate(earlier[: lesson.parameters.get("memory", 0)], 1):
            for key in (rule.tobytes() for rule in rules):
                self._bonuses[key] = self._bonuses.get(key, 0) + 2.0**-age

    def newcomers(self) -> Array:
        """Draw a population. The first holds the rules of the last result."""
        rules = np.concatenate([self._heirs, super().newcomers()])[: self.size]
        self._heirs = self.none
        return rules

    def are_emerging(self, a: Array, b: Array) -> Array:
        """Say which counts make an emerging pattern that is significant at any size."""
        inside = np.full(len(a), self.lesson.groups.sizes[self.target])
        level = math.log10(_ALPHA / self._correction.factors.max())
        is_sound = log10_fishers(a, b, inside, len(self.lesson.table) - inside) <= level
        passes: Array = super().are_emerging(a, b) & is_sound
        return passes

    def points(self, objectives: list[Score], rules: Array, a: Array, b: Array) -> Array:
        """Return each rule's values, raised by a share that halves with each result's age."""
        points = super().points(objectives, rules, a, b)
        bonuses = np.array([self._bonuses.get(rule.tobytes(), 0) for rule in rules])
        raised: Array = points + np.abs(points) * bonuses[:, None]
        return raised

    def beyond(self, rules: Array) -> "StreamBreeder":
        """Return a breeder that credits a rule only with the rows that none of these covers."""
        rest = self.batch.beyond(self.genes.sets(rules))
        breeder = StreamBreeder(self.lesson, self.genes, rest, self.target, [], self._correction)
        breeder.random = self.random
        return breeder


def fepds(breeder: StreamBreeder) -> Array:
    """Run NSGA-II from the last rules, and keep the winners of a token competition."""
    return by_fronts(breeder, adapts=False)


def cellular(breeder: StreamBreeder) -> Array:
    """Evolve rules on a grid beside an archive, and start again where no rule covers the class."""
    objectives = objectives_of(breeder.lesson.parameters["objectives"])
    grid, kept, archive = breeder.newcomers(), breeder.none, breeder.none
    judge, neighbours, most_covered, since = breeder, _neighbours(breeder.size), 0, 0
    for _ in range(breeder.lesson.parameters["generations"]):
        children = _children(judge, objectives, grid, neighbours)
        archive = _archive(judge, objectives, archive, grid, children)
        parents, young = (_points(judge, objectives, rules) for rules in (grid, children))
        grid = np.where(_dominate(parents, young)[:, None], grid, children)
        covered = int(judge.rows.claims(judge.target, judge.genes.sets(archive)).sum())
        most_covered, since = max(most_covered, covered), (since + 1) * (covered <= most_covered)
        if since < _PATIENCE:
            continue
        more = _distinct(breeder, np.concatenate([kept, archive]))
        judge = breeder.beyond(more)
        if np.array_equal(more, kept) or not len(rows := _uncovered(judge)):
            break
        grid, kept, archive, most_covered, since = _fitting(judge, rows), more, breeder.none, 0, 0
    return _distinct(breeder, np.concatenate([kept, archive]))


def _neighbours(size: int) -> Array:
    """List the four cells around each, on the squarest grid, whose edges are joined."""
    height = max(h for h in range(1, math.isqrt(size) + 1) if size % h == 0)
    places = np.stack(np.divmod(np.arange(size), size // height), axis=1)[:, None] + _NEIGHBOURS
    cells: Array = np.ravel_multi_index(tuple(places.T), (height, size // height), "wrap").T
    return cells


def _children(breeder: Breeder, objectives: list[Score], grid: Array, neighbours: Array) -> Array:
    """Cross each rule with the better of two neighbours, and mutate the child."""
    random, points = breeder.random, _points(breeder, objectives, grid)
    one, other = neighbours[np.arange(len(grid)), random.integers(4, size=(2, len(grid)))]
    mates = grid[np.where(_dominate(points[other], points[one]), other, one)]
    crossovers = np.where(random.random(len(grid)) < _CROSSING, 0, -1)
    return breeder.children_of(grid, mates, crossovers, random.integers(3, size=len(grid)))


def _points(breeder: Breeder, objectives: list[Score], rules: Array) -> Array:
    """Return the values of rules that may repeat. An invalid rule has the worst."""
    distinct, a, b, is_valid = breeder.judged(rules)
    points = np.where(is_valid[:, None], breeder.points(objectives, distinct, a, b), -np.inf)
    places = {rule.tobytes(): place for place, rule in enumerate(distinct)}
    return points[[places[rule.tobytes()] for rule in rules]]


def _dominate(points: Array, others: Array) -> Array:
    return np.asarray((points >= others).all(axis=-1) & (points > others).any(axis=-1))


def _archive(breeder: Breeder, objectives: list[Score], *rules: Array) -> Array:
    """Return the sound rules that no other dominates."""
    pool, a, b, is_valid = breeder.judged(*rules)
    fit = np.flatnonzero(is_valid & breeder.are_emerging(a, b))
    points = breeder.points(objectives, pool[fit], a[fit], b[fit])
    front: Array = pool[fit[~_dominate(points[:, None], points).any(axis=0)]]
    return front


def _distinct(breeder: StreamBreeder, rules: Array) -> Array:
    """Keep the sound rules, but not one of whose rows a better one covers `max_overlap`."""
    if not len(rules):
        return rules
    rules, a, b, is_valid = breeder.judged(rules)
    order = np.lexsort([np.count_nonzero(rules, axis=1), -breeder.value(WRACC, a, b)])
    order = order[(is_valid & breeder.are_emerging(a, b))[order]]
    covers = breeder.batch.rows.covers(breeder.genes.sets(rules)).view(np.uint64)
    kept: list[int] = []
    for place in order:
        shared = np.bitwise_count(covers[kept] & covers[place]).sum(axis=1).max(initial=0)
        kept += [place] * int(shared / (a + b)[place] < breeder.lesson.parameters["max_overlap"])
    return rules[kept]


def _uncovered(breeder: StreamBreeder) -> Array:
    """List the bits of the rows of the class that a breeder still counts."""
    rows = breeder.batch.rows
    first, end = rows.starts[breeder.target : breeder.target + 2]
    bits = np.unpackbits(rows.every_row[first:end].view(np.uint8), bitorder="little")
    return 64 * first + np.flatnonzero(bits)


def _fitting(breeder: StreamBreeder, places: Array) -> Array:
    """Make a population of rules, each of two conditions that one of some rows meets."""
    rows, genes, random = breeder.batch.rows, breeder.genes, breeder.random
    words, bits = np.divmod(random.choice(places, breeder.size), 64)
    choices = np.flatnonzero(genes.choices.lengths)
    fits = rows.bits[genes.choices.values[:, None], words] >> bits & 1
    draws = fits * random.random(fits.shape)
    rules = np.zeros((breeder.size, len(genes.n_choices)), np.int64)
    for _ in range(2):
        drawn = choices[draws.argmax(axis=0)]
        columns = genes.columns[drawn]
        rules[np.arange(len(rules)), columns] = drawn - genes.firsts[columns]
        draws *= genes.columns[choices, None] != columns
    return rules
