"""The evolutionary miners: rule after rule by one objective, or a front of rules by several."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from patmine.contrast.facts import Counter
from patmine.contrast.families import NO_SETS
from patmine.contrast.fuzzy.rules import Genes, Partitions, partitions_of
from patmine.contrast.learning import Lesson, Proposal
from patmine.core.arrays import Array
from patmine.core.errors import OptionError, import_extra
from patmine.core.ragged import Ragged
from patmine.measures.expression import Score
from patmine.measures.parser import parse, parse_list
from patmine.query.significance import Correction

_FACTS = frozenset(["count", "count_target", "count_other", "rows", "rows_target", "rows_other"])
WRACC = Score.of(parse("wracc", "", _FACTS))
_MUTATIONS = [0.4, 0.4, 0.2]
_CROSSING = 0.6
_PATIENCE = 10  # generations with no progress
_LEAST_USE = 0.1  # of an operator that has had no success


class Breeder:
    """Makes and judges the rules of one class."""

    def __init__(self, lesson: Lesson, genes: Genes, rows: Partitions, target: int) -> None:
        self.lesson, self.genes, self.rows, self.target = lesson, genes, rows, target
        self.size: int = lesson.parameters["population"]
        self.random = np.random.default_rng([lesson.seed, target])
        self.none = np.empty((0, len(genes.n_choices)), np.int64)
        self._counter = Counter(rows, Correction.flat(1))  # type: ignore[arg-type]
        self._known: dict[bytes, tuple[int, int, bool]] = {}
        self._odds = self._odds_of_choices()

    def newcomers(self) -> Array:
        """Draw a population of rules on one column or two."""
        rules = np.zeros((self.size, len(self.genes.n_choices)), np.int64)
        self._add(rules)
        self._add(rules[::2])
        return rules

    def offspring(self, ranked: Array, crossovers: Array, mutations: Array) -> Array:
        """Breed the winners of tournaments among rules that stand best first."""
        winners = self.random.integers(len(ranked), size=(2, 2, len(mutations))).min(axis=0)
        return self.children_of(ranked[winners[0]], ranked[winners[1]], crossovers, mutations)

    def children_of(
        self, mothers: Array, fathers: Array, crossovers: Array, mutations: Array
    ) -> Array:
        """Cross pairs of rules, and mutate their children.

        The crossovers are 0 for uniform and 1 for two-point, or -1 for none. The mutations are 0
        to drop a condition, 1 to add or change one, and 2 for both.
        """
        count, width = mothers.shape
        ends, columns = self.random.integers(width + 1, size=(2, count, 1)), np.arange(width)
        between = (columns >= ends[0]) != (columns >= ends[1])
        anywhere = self.random.random((count, width)) < 0.5
        is_swapped = np.where(
            crossovers[:, None] == 1, between, anywhere & (crossovers[:, None] == 0)
        )
        children: Array = np.where(is_swapped, fathers, mothers)
        picks = (self.random.random(children.shape) * (children > 0)).argmax(axis=1)
        children[np.arange(count), picks] *= mutations == 1
        grown = children[mutations > 0]
        self._add(grown)
        children[mutations > 0] = grown
        return children

    def judged(self, *rules: Array) -> tuple[Array, Array, Array, Array]:
        """Return the distinct rules, their counts in the class and out of it, and which are valid.

        A valid rule has a condition and no idle one, and keeps to the limits.
        """
        by_key = {rule.tobytes(): rule for rule in np.concatenate(rules)}
        if new := [key for key in by_key if key not in self._known]:
            sets = self.genes.sets(np.array([by_key[key] for key in new]))
            entries = self.rows.tally(self.target, sets)
            is_valid = (sets.lengths > 0) & (sets.lengths <= (self.lesson.max_size or np.inf))
            is_valid &= entries["a"] >= self.lesson.least_counts[self.target]
            places = np.flatnonzero(is_valid)
            is_valid[places] = self._counter.have_no_idle_item(sets.take(places), self.target)
            self._known |= zip(
                new, zip(entries["a"], entries["b"], is_valid, strict=True), strict=True
            )
        a, b, valid = np.array([self._known[key] for key in by_key], np.int64).T
        return np.array([*by_key.values()]), a, b, valid > 0

    def are_emerging(self, a: Array, b: Array) -> Array:
        """Say which counts make an emerging pattern."""
        counts = np.zeros((len(a), len(self.lesson.least_counts)))
        counts[:, self.target], counts[:, self.target - 1] = a, b
        return self.lesson.are_emerging(counts)[:, self.target]

    def value(self, score: Score, a: Array, b: Array) -> Array:
        """Compute a measure from counts, so that the greater is the better."""
        inside, rows = self.lesson.groups.sizes[self.target], len(self.lesson.table)
        facts = {"count_target": a, "count_other": b, "count": a + b, "rows": rows}
        facts |= {"rows_target": inside, "rows_other": rows - inside}
        values: Array = score.expression.evaluate(lambda fact: facts[fact.name]) + np.zeros(len(a))
        values *= score.sign
        return np.nan_to_num(values, nan=-1e100, posinf=1e100, neginf=-1e100)

    def points(self, objectives: list[Score], rules: Array, a: Array, b: Array) -> Array:
        """Return a row for each rule, with its value by each objective."""
        return np.column_stack([self.value(score, a, b) for score in objectives])

    def _add(self, rules: Array) -> None:
        drawn = self.random.choice(len(self._odds), len(rules), p=self._odds)
        columns = self.genes.columns[drawn]
        rules[np.arange(len(rules)), columns] = drawn - self.genes.firsts[columns]

    def _odds_of_choices(self) -> Array:
        """Draw half of the new conditions by their own lead, and the others from any column."""
        genes, entries = self.genes, self.rows.tally(self.target, self.genes.choices)
        is_choice = genes.choices.lengths > 0
        leads = self.value(WRACC, entries["a"], entries["b"]).clip(0) * is_choice
        even = is_choice / genes.n_choices[genes.columns]
        odds: Array = even / even.sum() + leads / (leads.sum() or 1)
        return odds / float(odds.sum())


def objectives_of(text: str) -> list[Score]:
    """Parse the measures that a front of rules is judged by."""
    objectives = [Score.of(each) for each in parse_list(text, "`objectives=`", _FACTS)]
    if len(objectives) < 2:
        raise OptionError('`objectives=` names two or more measures, such as "wracc, confidence".')
    return objectives


def _rule_by_rule(breeder: Breeder) -> Array:
    """Keep the fittest rule for the rows that are left, until it is not emerging or adds none."""
    kept = breeder.none
    while breeder.lesson.run.may_go_on():
        rule, a, b, is_valid = breeder.judged(_fittest(breeder, breeder.genes.sets(kept)))
        sets = breeder.genes.sets(more := np.concatenate([kept, rule]))
        adds_rows = breeder.rows.claims(breeder.target, sets)[-1] > 0
        if not (is_valid[0] and breeder.are_emerging(a, b)[0] and adds_rows):
            break
        kept = more
    return kept


def _fittest(breeder: Breeder, taken: Ragged) -> Array:
    """Evolve the rule with the greatest TPR * (1 - FPR), among the rows that are not `taken`.

    The first must be emerging, or a class whose widest rules are not would get none.
    """
    lesson, random, rules = breeder.lesson, breeder.random, breeder.newcomers()
    others = len(lesson.table) - lesson.groups.sizes[breeder.target]
    known: dict[bytes, float] = {}
    best, since = 0.0, 0
    for _ in range(lesson.parameters["generations"]):
        crossovers = np.where(random.random(breeder.size) < _CROSSING, 0, -1)
        mutations = random.choice(3, breeder.size, p=_MUTATIONS)
        rules, a, b, is_valid = breeder.judged(
            rules, breeder.offspring(rules, crossovers, mutations)
        )
        keys = [rule.tobytes() for rule in rules]
        new = [i for i in np.flatnonzero(is_valid) if keys[i] not in known]
        left = breeder.rows.unclaimed(breeder.target, breeder.genes.sets(rules[new]), taken)
        is_eligible = breeder.are_emerging(a[new], b[new]) | bool(len(taken))
        merits = left * (others - b[new]) / np.where(is_eligible, 1, len(lesson.table) ** 2)
        known |= zip([keys[i] for i in new], merits, strict=True)
        fitness = np.array([known.get(key, -1) for key in keys])
        rules = rules[np.lexsort([np.count_nonzero(rules, axis=1), -fitness])[: breeder.size]]
        best, since = max(best, fitness.max()), 0 if fitness.max() > best else since + 1
        if since > 5 * _PATIENCE or not lesson.run.may_go_on():
            break
    return rules[:1]


def by_fronts(breeder: Breeder, *, adapts: bool) -> Array:
    """Run NSGA-II beside an elite, and start afresh whenever the elite has ceased to improve.

    If it `adapts`, each crossover and mutation is used as often as its children have survived.
    """
    lesson, random, rules = breeder.lesson, breeder.random, breeder.newcomers()
    objectives = objectives_of(lesson.parameters["objectives"])
    elite, merit, since = breeder.none, 0.0, 0
    # For no crossover, uniform and two-point, by the three mutations.
    odds = np.outer([1 - _CROSSING, _CROSSING, _CROSSING * adapts], _MUTATIONS).ravel()
    for _ in range(lesson.parameters["generations"]):
        operators = random.choice(len(odds), breeder.size, p=odds / odds.sum())
        children = breeder.offspring(rules, operators // 3 - 1, operators % 3)
        parents = {rule.tobytes() for rule in rules}
        pool, a, b, is_valid = breeder.judged(rules, children, elite)
        points = breeder.points(objectives, pool, a, b)
        rules = pool[_by_rank_and_crowding(points, is_valid)[: breeder.size]]
        if adapts:
            entered = {rule.tobytes() for rule in rules} - parents
            wins = np.bincount(operators, [c.tobytes() in entered for c in children], len(odds))
            odds = (odds + _LEAST_USE + wins / np.bincount(operators, None, len(odds)).clip(1)) / 2
        fit = np.flatnonzero(is_valid & breeder.are_emerging(a, b))
        rivals, worth = _token_competition(breeder, pool[fit], breeder.value(WRACC, a, b)[fit])
        elite, merit, since = (rivals, worth, 0) if worth > merit else (elite, merit, since + 1)
        if since >= _PATIENCE:
            rules, since = breeder.newcomers(), 0
        if not lesson.run.may_go_on():
            break
    return elite


def _by_rank_and_crowding(points: Array, is_valid: Array) -> Array:
    """Order rules as NSGA-II does, with the invalid ones last."""
    from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
    from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

    valid, order = np.flatnonzero(is_valid), []
    for front in NonDominatedSorting().do(-points[valid]) if len(valid) else ():
        is_few = len(front) <= 2
        distances = np.zeros(len(front)) if is_few else calc_crowding_distance(points[valid[front]])
        order.append(valid[front[np.argsort(-distances, kind="stable")]])
    return np.concatenate([*order, np.flatnonzero(~is_valid)])


def _token_competition(breeder: Breeder, rules: Array, wraccs: Array) -> tuple[Array, float]:
    """Return the rules that claim a row, and the mean over the class's rows of their WRAcc."""
    order = np.lexsort([np.count_nonzero(rules, axis=1), -wraccs])
    tokens = breeder.rows.claims(breeder.target, breeder.genes.sets(rules[order]))
    winners, size = order[tokens > 0], breeder.lesson.groups.sizes[breeder.target]
    return rules[winners], float((tokens[tokens > 0] * wraccs[winners]).sum() / size)


@dataclass(frozen=True)
class _Method:
    evolve: Callable[[Breeder], Array]

    def __call__(self, lesson: Lesson) -> Proposal:
        if "objectives" in lesson.parameters:
            import_extra("pymoo", "evolution")
        genes, count = Genes.of(lesson), lesson.parameters["partitions"]
        rows = partitions_of(lesson.groups, genes.vocabulary, count, lesson.run)
        sets = [
            genes.sets(self.evolve(Breeder(lesson, genes, rows, target)))
            if np.isfinite(least) and len(genes.n_choices)
            else NO_SETS
            for target, least in enumerate(lesson.least_counts)
        ]
        return Proposal(genes.vocabulary, sets, len(genes.vocabulary))


rule_by_rule = _Method(_rule_by_rule)
fronts = _Method(partial(by_fronts, adapts=False))
adaptive_fronts = _Method(partial(by_fronts, adapts=True))
