"""The published miners. Each is a split criterion, and a way to vary the trees."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from patmine.contrast.implication import most_general
from patmine.contrast.learning import Lesson, Proposal
from patmine.contrast.trees.columns import cells_of, columns_of
from patmine.contrast.trees.inducer import Recipe, Tree, grow
from patmine.contrast.trees.paths import patterns_of
from patmine.contrast.trees.splits import MOST_TERMS, Cells
from patmine.core.arrays import int32s
from patmine.core.tasks import Pieces

_EVERYWHERE = 2**31 - 1
_NO_ROWS = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class _Forest:
    """Grows variations on one recipe."""

    lesson: Lesson
    cells: Cells
    recipe: Recipe

    @property
    def numbers(self) -> range:
        return range(self.lesson.parameters["trees"])

    def grown(self, vary: Callable[[int], Recipe], numbers: Iterable[int]) -> list[Tree]:
        """Grow the tree of each number, on all threads, for as long as there is time."""

        def work(number: int) -> tuple[Tree, tuple[()]]:
            return grow(self.cells, vary(number))._replace(ends=_NO_ROWS), ()

        return list(self.lesson.run.results(Pieces(work, numbers), self.hold))

    def hold(self, tree: Tree) -> int:
        size: int = 2 * (tree.nodes.nbytes + tree.totals.nbytes)
        self.lesson.run.hold(size)
        return size


def _by_best_splits(forest: _Forest) -> list[Tree]:
    ranks = list(product(*map(range, forest.lesson.parameters["best_splits"])))
    return forest.grown(lambda i: forest.recipe._replace(ranks=int32s(ranks[i])), range(len(ranks)))


def _by_samples(forest: _Forest) -> list[Tree]:
    n_rows = len(forest.cells.classes)

    def vary(number: int) -> Recipe:
        random = np.random.default_rng([forest.lesson.seed, number])
        weights = np.bincount(random.integers(n_rows, size=n_rows), minlength=n_rows)
        return forest.recipe._replace(weights=weights * 1.0, seed=int(random.integers(2**31)))

    return forest.grown(vary, forest.numbers)


def _by_weights(forest: _Forest) -> list[Tree]:
    """Divide each row's weight by 1 plus the supports of its class's patterns that it meets."""
    lesson, classes, trees = forest.lesson, forest.cells.classes, list[Tree]()
    votes = np.ones(len(classes))
    while len(trees) < len(forest.numbers) and lesson.run.may_go_on():
        tree = grow(forest.cells, forest.recipe._replace(weights=votes.mean() / votes))
        supports = lesson.are_emerging(tree.totals) * tree.totals / lesson.groups.sizes
        for depth in range(2, tree.nodes["depth"].max() + 1):
            level = np.flatnonzero(tree.nodes["depth"] == depth)
            supports[level] += supports[tree.nodes["parent"][level]]
        votes += supports[tree.ends, classes]
        forest.hold(tree)
        trees.append(tree._replace(ends=_NO_ROWS))
    return trees


def _by_bans(depth: int, *, of_column: bool) -> Callable[[_Forest], list[Tree]]:
    """Shut each root's test, or its whole column, out of the later trees down to some depth."""

    def trees(forest: _Forest) -> list[Tree]:
        cells, recipes = forest.cells, [forest.recipe]
        while len(recipes) <= len(forest.numbers) and forest.lesson.run.may_go_on():
            stump = grow(cells, recipes[-1]._replace(most_depth=1)).nodes
            if len(stump) == 1:
                break
            first, stop = cells.first_tests[stump["columns"][1, 0] :][:2]
            bans = recipes[-1].bans.copy()
            bans[slice(first, stop) if of_column else first + stump["test"][1]] = depth
            recipes.append(forest.recipe._replace(bans=bans))
        return forest.grown(recipes.__getitem__, range(len(recipes) - 1))

    return trees


@dataclass(frozen=True)
class _Method:
    vary: Callable[[_Forest], list[Tree]]
    tries_few: bool = False
    by_hellinger: bool = False
    most_terms: int = 1

    def __call__(self, lesson: Lesson) -> Proposal:
        columns, n_rows = columns_of(lesson), len(lesson.table)
        cells = cells_of(columns, lesson, self.most_terms > 1)
        recipe = Recipe(
            weights=np.ones(n_rows),
            bans=np.zeros(cells.first_tests[-1], np.int32),
            ranks=int32s([]),
            n_tried=len(columns).bit_length() if self.tries_few else len(columns),
            by_hellinger=self.by_hellinger,
            most_terms=self.most_terms,
            most_depth=min(lesson.max_size or _EVERYWHERE, _EVERYWHERE),
            least_counts=lesson.least_counts,
            seed=0,
        )
        trees = self.vary(_Forest(lesson, cells, recipe))
        vocabulary, sets = patterns_of(trees, columns, cells, lesson)
        if lesson.parameters.get("filtered"):
            sets = [own.take(most_general(own, vocabulary, lesson.run)) for own in sets]
        # A plane through so many columns parts the rows in at most 2 * rows ** terms ways.
        sums = range(2, self.most_terms + 1)
        planes = sum(math.comb(int(cells.is_number.sum()), n) * 2 * n_rows**n for n in sums)
        return Proposal(vocabulary, sets, 2.0 * int(cells.first_tests[-1]) + planes)


# The lesson's parameters say which methods filter their patterns, and which have labels.
best_splits = _Method(_by_best_splits)
reweighting = _Method(_by_weights)
bagging = _Method(_by_samples)
random_forest = _Method(_by_samples, tries_few=True)
banning_columns = _Method(_by_bans(_EVERYWHERE, of_column=True))
banning_tests = _Method(_by_bans(_EVERYWHERE, of_column=False))
banning_roots = _Method(_by_bans(1, of_column=False))
hellinger_forest = _Method(_by_samples, tries_few=True, by_hellinger=True)
oblique_forest = _Method(_by_samples, tries_few=True, by_hellinger=True, most_terms=MOST_TERMS)
