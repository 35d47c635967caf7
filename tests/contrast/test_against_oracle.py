import functools
import math
import operator
import os
import random
from itertools import product

import numpy as np
import pytest

import patmine as pm
from patmine.contrast.engine import judge, rows, task
from patmine.core import run
from patmine.query import diversity
from tests.oracles import contrasts as oracle
from tests.oracles import queries

ROUNDS = int(os.environ.get("PATMINE_ROUNDS", 24))
PLAIN = {"alpha": None, "diverse": False}
MEASURES = [*oracle.measures(1, 1, 2, 2), "sup_max_k(1)", "sup_max_k(2)"]
TESTS = {"<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}


class Case:
    """Random rows whose classes depend on them, as baskets or as a table."""

    def __init__(self, seed, monkeypatch, *, is_table=None, size=None, bins=False, negations=None):
        self.rng = rng = random.Random(seed)
        self.is_table = seed % 2 if is_table is None else is_table
        is_tiny = rng.random() < 0.5
        monkeypatch.setattr(task, "_SLICE_WORDS", 40 if is_tiny else 10**7)
        monkeypatch.setattr(run, "_HEAD_START_SECONDS", 0 if is_tiny else 1)
        monkeypatch.setattr(diversity, "_FIRST_POOL", rng.choice([1, 4096]))
        monkeypatch.setattr(diversity, "POOL_GROWTH", 3)
        self.level = [1e-4, 0.05, 0.4][seed % 3]
        monkeypatch.setattr(diversity, "LEAD_LEVEL", self.level)
        monkeypatch.setattr(rows, "_FEW_ROWS", rng.choice([0, 10**9]))
        monkeypatch.setattr(rows, "_SPARSE", 0)
        monkeypatch.setattr(rows, "_CUBE_FROM", 0)
        monkeypatch.setattr(task, "_CUBE_SHARE", rng.choice([0, 10**9]))
        size, n_classes = size or rng.choice([8, 14, 40]), rng.choice([2, 2, 3])
        domains = {
            "x": [1, 2, 3, 4],
            "y": [0.5, 7, None],
            "c": ["p", "q", "r", None],
            "d": ["u", "v"],
        }
        cells = [{name: rng.choice(own) for name, own in domains.items()} for _ in range(size)]
        self.signal = [(row["x"] > 2) + (row["c"] == "p" and row["d"] == "u") for row in cells]
        self.classes = [
            s % n_classes if rng.random() < 0.7 else rng.randrange(n_classes) for s in self.signal
        ]
        self.classes[:2] = 0, 1
        self.conditions = {}
        if self.is_table:
            negations = rng.random() < 0.3 if negations is None else negations
            self.data = pm.read_table(cells, negations=negations, bins=3)
            self.language = self.data.language(None, np.array(self.classes))
            vocabulary = self.language.bins if bins else self.language.vocabulary
            self.conditions = dict(zip(vocabulary.names, vocabulary.conditions, strict=True))
            self.rows = [
                frozenset(
                    n for n, item in self.conditions.items() if all(meets(row, c) for c in item)
                )
                for row in cells
            ]
        else:
            self.rows = [
                frozenset([i for i in "bcdef" if rng.random() < 0.6] + ["a"] * (s > 0))
                for s in self.signal
            ]
            self.data = pm.read_baskets([sorted(row) for row in self.rows])

    def fit(self, x, y):
        if (
            not self.is_table
            or (x := self.conditions[x][0]).column != (y := self.conditions[y][0]).column
        ):
            return True
        return {x.operator, y.operator} in ({"<", ">="}, {"!="})

    def contrasts(self, max_size=9):
        for name in sorted(set(self.classes)):
            yield (
                name,
                oracle.Contrast(self.rows, [c == name for c in self.classes], self.fit, max_size),
            )

    def mine(self, **query):
        self.query = query
        self.found = pm.mine_contrasts(self.data, **{"target": self.classes, "threads": 3} | query)
        return lambda name: [frozenset(r["pattern"]) for r in self.found if r["class"] == name]

    def limits(self):
        """Return random limits, and their test."""
        items, rng, limits = sorted(set().union(*self.rows)), self.rng, {}
        if rng.random() < 0.3:
            limits["must_contain"] = rng.sample(items, rng.randint(1, 2))
        if rng.random() < 0.3:
            limits["min_size"] = 2
        limits["max_size"] = rng.choice([2, 3, 3, 4])
        return (
            limits,
            lambda x: (
                x >= set(limits.get("must_contain", ()))
                and limits.get("min_size", 1) <= len(x) <= limits["max_size"]
            ),
        )


def meets(row, condition):
    value = row[condition.column]
    if value is None or condition.operator == "is missing":
        return value is None and condition.operator == "is missing"
    return TESTS[condition.operator](value, condition.value)


@pytest.fixture
def cases(monkeypatch):
    return lambda rounds=ROUNDS, **how: (Case(seed, monkeypatch, **how) for seed in range(rounds))


@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure_ranks_and_filters(measure, cases):
    sign = -1 if measure in ("fpr", "p_value") else 1
    for case in cases(ROUNDS // 3):
        (limits, fits), top = case.limits(), case.rng.randint(1, 12)
        ranked = case.mine(by=measure, top=top, **limits, **PLAIN)
        for name, truth in case.contrasts(4):
            scores = {x: sign * truth.measure(x, measure) for x in truth.patterns if fits(x)}
            best = sorted((s for s in scores.values() if not math.isnan(s)), reverse=True)
            assert [scores[x] for x in ranked(name)] == pytest.approx(best[:top]), case.query
        bar = case.rng.choice([0.0, *(s for s in best if s < math.inf)]) - 1e-7
        where = f"{sign} * {measure} {case.rng.choice('<>')} {bar}"
        passing = case.mine(where=where, top=None, positive=name, **limits, **PLAIN)
        test = operator.lt if "<" in where else operator.gt
        assert set(passing(name)) == {x for x in scores if test(scores[x], bar)}, case.query


def test_ties_and_skylines(cases):
    for case in cases():
        top = case.rng.randint(1, 15)
        for name, truth in case.contrasts(3):
            scores = {x: truth.measure(x, "wracc") for x in truth.patterns}
            for with_ties in True, False:
                found = case.mine(top=top, with_ties=with_ties, positive=name, **PLAIN)
                assert found(name) == queries.top(scores, top, with_ties)[0]
            vectors = {x: [truth.counts(x)[0], truth.measure(x, "growth_rate")] for x in scores}
            found = case.mine(skyline="tpr, growth_rate", alpha=None, positive=name)
            assert set(found(name)) == queries.skyline(vectors, None)


def n_patterns(case, size):
    if not case.is_table:
        return math.comb(len(set().union(*case.rows)), size)

    def is_allowed(x):
        own = [case.conditions[name][0] for name in x]
        empty = any(
            (c.column, c.operator, d.operator) == (d.column, ">=", "<") and c.value >= d.value
            for c, d in product(own, own)
        )
        return not empty and all(case.fit(*pair) for pair in oracle.subsets(x, [2]))

    return sum(map(is_allowed, oracle.subsets(case.conditions, [size])))


@pytest.mark.parametrize("correction", ["bonferroni", "tarone", "westfall-young"])
def test_the_sound_default(correction, cases):
    reported = 0
    for case in cases(ROUNDS // 2 if correction == "bonferroni" else 6, size=150):
        truths, alpha = dict(case.contrasts(3)), case.rng.choice([0.05, 0.5])
        more = {"permutations": 19} if correction == "westfall-young" else {}
        found = case.mine(alpha=alpha, correction=correction, top=4, **more)
        adjust = ADJUSTERS[correction](case, truths, alpha)
        for name, truth in truths.items():
            adjusted = {x: adjust(len(x), truth.measure(x, "p_value")) for x in truth.patterns}
            sound = [x for x, p in adjusted.items() if p <= alpha and not truth.has_idle_item(x)]
            sound.sort(key=lambda x, t=truth: (-t.measure(x, "wracc"), oracle.canonical(x)))
            assert found(name) == truth.diverse(sound, 4, case.level), (case.query, name)
            shown = [row["p_adjusted"] for row in case.found if row["class"] == name]
            assert shown == pytest.approx([adjusted[x] for x in found(name)])
        reported += len(case.found)
    assert reported > 10


def by_bonferroni(case, truths, alpha):
    tests = {size: len(truths) * n_patterns(case, size) for size in (1, 2, 3)}
    assert case.found.n_tests == sum(tests.values())
    return lambda size, p: min(1, 3 * tests[size] * p)


def by_tarone(case, truths, alpha):
    totals = [(len(t.cover(x)), t) for t in truths.values() for x in t.all]
    least = np.array([oracle.fisher(min(n, t.p), n - min(n, t.p), t.p, t.n) for n, t in totals])
    m = next(m for m in range(1, 10**6) if (least <= alpha / m).sum() <= m)
    assert case.found.n_tests == m
    return lambda size, p: min(1, m * p)


def by_shuffles(case, truths, alpha):
    least, truth = [], truths[0]
    for shuffle in range(19):
        classes = np.array(case.classes)[
            np.random.default_rng([0, shuffle]).permutation(truth.p + truth.n)
        ]
        tallies = {
            tuple(np.bincount(classes[list(truth.cover(x))], minlength=3).tolist())
            for x in truth.all
        }
        least.append(
            min(
                oracle.fisher(n[c], sum(n) - n[c], t.p, t.n)
                for n in tallies
                for c, t in truths.items()
            )
        )
    return lambda size, p: (1 + sum(low <= p for low in least)) / 20


ADJUSTERS = {"bonferroni": by_bonferroni, "tarone": by_tarone, "westfall-young": by_shuffles}


def test_a_numeric_target(cases):
    reported = 0
    for case in cases(ROUNDS // 2, size=120):
        values = [round(2 * s + case.rng.gauss(0, 1), case.rng.choice([0, 9])) for s in case.signal]
        case.classes = [0] * len(values)
        (_, truth), mean, rows = next(case.contrasts(3)), np.mean(values), len(values)
        plain = case.mine(target=values, numeric=True, top=8, **PLAIN)
        impacts = {
            x: sum(values[i] - mean for i in truth.cover(x)) / len(truth.cover(x)) ** 0.5
            for x in truth.all
        }

        def test(x, within, truth=truth, values=values):
            own, rest = truth.cover(x), truth.cover(within) - truth.cover(x)
            return oracle.welch([values[i] for i in own], [values[i] for i in rest])

        for name, sign in ("higher", 1), ("lower", -1):
            best = sorted((sign * impact for impact in impacts.values()), reverse=True)[:8]
            assert [sign * impacts[x] for x in plain(name)] == pytest.approx(best)
        for row in case.found:
            assert row["p_value"] == pytest.approx(
                test(frozenset(row["pattern"]), frozenset())[0], abs=1e-12
            )
        sound, levels = (
            case.mine(target=values, numeric=True),
            {k: 0.05 / (3 * n_patterns(case, k)) for k in (1, 2, 3)},
        )
        for name, sign in ("higher", 1), ("lower", -1):
            kept = []
            for x in sorted(
                truth.all,
                key=lambda x, s=sign, i=impacts: (-round(s * i[x], 9), oracle.canonical(x)),
            ):
                share = max(rows - len(truth.cover(x)), 1) / rows
                pooled = math.erfc(
                    max(sign * impacts[x], 0) / np.std(values, ddof=1) / math.sqrt(2 * share)
                )
                if pooled <= levels[len(x)] and test(x, frozenset())[0] <= levels[len(x)]:
                    tests = [test(x, x - {i}) for i in x]
                    kept += [x] * all(p <= 0.05 and is_above == (sign > 0) for p, is_above in tests)
            assert sound(name) == truth.diverse(
                kept, 10, case.level, [sign * value for value in values]
            )
        reported += len(case.found)
    assert reported > 10


PARAMETERS = {
    "emerging": {"min_growth": [1.5, 3, math.inf]},
    "minimal-emerging": {"min_growth": [1.2, 2, 4]},
    "maximal-emerging": {"min_growth": [1.2, 3]},
    "strong-emerging": {"min_growth": [1.2, 3]},
    "jumping": {},
    "strong-jumping": {},
    "noise-tolerant": {"max_other_support": [0, 0.2, 0.5]},
    "delta-discriminative": {"max_other_count": [0, 1, 3]},
    "chi": {"min_growth": [1.2, 2], "min_chi_squared": [0.1, 0.7, 3.84]},
    "balanced": {"min_growth": [3, 9], "factor": [0.5, 1], "exponent": [-1, 2]},
    "converging": {"factor": [0.31, 1.1], "exponent": [0.5, 2]},
    "conditional": {"min_growth": [1.5], "context_where": ["count >= 2"]},
    "relevant": {},
}


@pytest.mark.parametrize("kind", PARAMETERS)
def test_each_kind(kind, cases):
    in_bins = kind in ("maximal-emerging", "strong-emerging", "delta-discriminative")
    for case in cases(
        bins=in_bins, negations=False, is_table=False if kind == "conditional" else None
    ):
        given = {name: case.rng.choice(values) for name, values in PARAMETERS[kind].items()}
        if kind == "conditional":
            given["context"] = [case.rng.sample("abcdefg", 4) for _ in range(9)]
        least, (limits, fits) = case.rng.randint(1, 3), case.limits()
        name, truth = case.rng.choice(list(case.contrasts()))
        expected = set(truth.of_kind(kind, least, **given))
        mine = functools.partial(case.mine, kind=kind, positive=name, min_count=least, **given)
        found = mine()(name)
        assert (set(found), len(found)) == (expected, len(expected)), case.query
        for row in case.found if kind == "delta-discriminative" else ():
            covered = (case.rows[i] for i in truth.cover(frozenset(row["pattern"])))
            assert set(row["closure"]) == frozenset.intersection(*covered)
        scores = {x: truth.counts(x)[0] for x in expected if fits(x)}
        assert mine(top=3, by="count_target", **limits)(name) == queries.top(scores, 3, False)[0], (
            case.query
        )


@pytest.mark.parametrize(
    "algorithm", ["auto", "jep-producer", "cp-tree", "mbd-llborder", "mine-ep"]
)
def test_jumping_with_negation_by_each_algorithm(algorithm, cases):
    for case in cases(10, is_table=False):
        items, least = set().union(*case.rows), case.rng.randint(1, 2)
        case.rows = [row | {f"\u00ac{item}" for item in items - row} for row in case.rows]
        found = case.mine(kind="jumping-with-negation", algorithm=algorithm, min_count=least)
        for name, truth in case.contrasts():
            assert set(found(name)) == set(truth.of_kind("strong-jumping", least))
        again = case.found.evaluate(case.data, target=case.classes)
        assert again.column("count").tolist() == case.found.column("count").tolist()
    for case in cases(6, is_table=True):
        found = case.mine(kind="strong-jumping", algorithm=algorithm)
        for name, truth in case.contrasts():
            assert set(found(name)) == set(truth.of_kind("strong-jumping"))


@pytest.mark.parametrize("algorithm", ["auto", "mine-dep"])
def test_disjunctive_patterns_allow_as_many_values_as_they_can(algorithm):
    domains = {"c": "pqr", "d": "uv", "x": (1, 2, 3, 4)}
    runs = [frozenset(range(low, high)) for low in range(1, 5) for high in range(low + 1, 6)]
    choices = [oracle.subsets("pqr", [1, 2, 3]), oracle.subsets("uv", [1, 2]), runs]
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        cells = [{name: rng.choice(own) for name, own in domains.items()} for _ in range(40)]
        classes, most = [rng.random() < 0.5 for _ in cells], rng.choice([0, 0.2, 0.4])

        def passes(allowed, cells=cells, classes=classes, most=most):
            hits = [
                c
                for row, c in zip(cells, classes, strict=True)
                if all(map(operator.contains, allowed, row.values()))
            ]
            return sum(hits) >= 2 and hits.count(False) / classes.count(False) <= most

        passing = list(filter(passes, product(*choices)))
        widest = {
            x for x in passing if not any(y != x and all(map(operator.ge, y, x)) for y in passing)
        }
        table = pm.read_table(cells, cuts={"x": [2, 3, 4]})
        query = {"min_count": 2, "max_other_support": most, "algorithm": algorithm}
        found = pm.mine_contrasts(table, target=classes, positive=True, kind="disjunctive", **query)
        allowed = [
            tuple(
                frozenset(
                    v
                    for v in own
                    if all(meets({n: v}, c) for c in found.conditions(i) if c.column == n)
                )
                for n, own in domains.items()
            )
            for i in range(len(found))
        ]
        assert (set(allowed), len(allowed)) == (widest, len(widest))


def test_contrast_sets(cases):
    reported = 0
    for case in cases(8, is_table=False, size=300):
        difference = case.rng.choice([0.05, 0.2])
        case.mine(kind="contrast-set", min_difference=difference)
        expected = oracle.contrast_sets(case.rows, case.classes, difference, 0.05)
        assert sorted(map(sorted, expected)) == sorted(row["pattern"] for row in case.found)
        reported += len(expected)
    assert reported > 10


def test_high_utility(cases):
    for case in cases(8, is_table=False):
        prices = {item: case.rng.randint(1, 9) for item in "abcdef"}
        case.data = pm.read_baskets([sorted(row) for row in case.rows], price=prices)
        found = case.mine(kind="high-utility", min_utility=30, min_growth=1.5)
        for name, truth in case.contrasts():
            emerging = truth.of_kind("emerging", 1, 1.5)
            assert set(found(name)) == {
                x for x in emerging if truth.counts(x)[0] * sum(map(prices.get, x)) >= 30
            }
        assert (case.found.column("utility") >= 30).all()


@pytest.mark.parametrize(
    "budget",
    [{"algorithm": "beam", "beam_width": 10**6}, {"algorithm": "mcts", "iterations": 10**6}],
)
def test_with_no_limit_a_heuristic_is_exact(budget, cases):
    for case in cases(8):
        limits = case.limits()[0] | {"max_size": 3}
        exact = pm.mine_contrasts(case.data, target=case.classes, top=9, **limits, **PLAIN)
        case.mine(top=9, **limits, **budget, **PLAIN)
        assert case.found.to_polars().equals(exact.to_polars()), case.query
        assert not case.found.complete
        assert "Not exhaustive" in case.found.header()


def test_the_kernel_calls_no_useful_condition_idle():
    for p, n in [*product(range(1, 25), repeat=2), (3, 400), (400, 3), (90, 110)]:
        for a, b in product(range(1, p + 1), range(n)):
            deviation = math.sqrt((a + b) * (p + n - a - b) * p * n / (p + n - 1))
            assert a * n - b * p >= judge._FISHER_Z * deviation or oracle.fisher(a, b, p, n) > 0.05
