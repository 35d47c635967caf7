from fractions import Fraction
from itertools import product
from math import comb

import numpy as np
import pytest
from scipy.stats import hypergeom

import patmine as pm
from tests.oracles import sequences as oracle
from tests.sequences.support import Case, counts_of, frozen


def labelled(seed, rows=(4, 10), **options):
    case = Case.of(seed, rows=rows, **options)
    n = len(case.lists)
    inside = set(case.random.permutation(n)[: case.random.integers(2, n - 1)].tolist())
    data = case.read(target={row: "in" if row in inside else "out" for row in range(n)})
    return case, data, inside, (len(inside), n - len(inside))


def tallies(covers, inside):
    found = {p: (len(inside & set(rows)), len(set(rows) - inside)) for p, rows in covers.items()}
    return {pattern: own for pattern, own in found.items() if own[0]}


def mined(data, **query):
    return counts_of(pm.mine_sequences(data, positive="in", **query), "count_target", "count_other")


def dense_covers(case, counting, least):
    def density(pattern, row, own):
        if counting == "non-overlapping":
            return oracle.non_overlapping(own) / len(case.lists[row])
        return len(own) / len(oracle.position_tuples(case.times[row], len(pattern), **case.limits))

    return {
        p: [row for row, own in rows.items() if density(p, row, own) > least]
        for p, rows in case.covers().items()
    }


def counted(case, counting):
    if counting == "presence":
        return case.covers(), dict(case.limits)
    if counting == "all-occurrences":
        case.limits.pop("window", None)
    least = float(case.random.choice([0, 0.2, 0.3]))
    return dense_covers(case, counting, least), {
        "counting": counting,
        "min_density": least,
        **case.limits,
    }


COUNTINGS = ["presence", "non-overlapping", "all-occurrences"]


@pytest.mark.usefixtures("tiny_slices")
@pytest.mark.parametrize("counting", COUNTINGS)
def test_the_ranked_kinds(counting):
    for seed in range(40 if counting == "presence" else 20):
        case, data, inside, (p, n) = labelled(seed)
        (covers, query), scope, top = counted(case, counting), case.scope(0.1), 1 + seed % 6
        own = {k: v for k, v in tallies(covers, inside).items() if oracle.admits(k, **scope)}
        leads = {k: a * n - b * p for k, (a, b) in own.items()}
        query |= scope | {"top": top}
        expected = {
            "distinguishing": {k: lead for k, lead in leads.items() if lead > 0},
            "top-emerging": {k: own[k][0] for k, lead in leads.items() if lead > 0},
            "subgroup": leads,
        }
        for kind, scores in expected.items():
            found = mined(data, kind=kind, alpha=None, diverse=False, **query)
            assert [*found.items()] == [(k, own[k]) for k in oracle.best(scores, top)], (seed, kind)


@pytest.mark.usefixtures("tiny_slices")
@pytest.mark.parametrize("counting", COUNTINGS)
def test_emerging_and_minimal_patterns(counting):
    for seed in range(50 if counting == "presence" else 20):
        case, data, inside, (p, n) = labelled(seed)
        (covers, query), scope = counted(case, counting), case.scope(0.1)
        least, most = 1 + seed % 2, float(case.random.choice([0, 0.34]))
        own = {k: v for k, v in tallies(covers, inside).items() if v[0] >= least}
        query |= scope | {"min_count": least}
        passing = {k: v for k, v in own.items() if v[1] / n <= most}
        minimal = {
            k: v
            for k, v in passing.items()
            if not oracle.below(k, passing) and oracle.admits(k, **scope)
        }
        assert (
            mined(data, kind="minimal-distinguishing", max_other_support=most, **query) == minimal
        ), seed
        emerging = {
            k: v
            for k, v in own.items()
            if oracle.growth(*v, p, n) >= 1.5 and oracle.admits(k, **scope)
        }
        assert mined(data, kind="emerging", min_growth=1.5, **query) == emerging, seed


@pytest.mark.usefixtures("tiny_slices")
def test_conditional_patterns_and_covering_rules():
    for seed in range(60):
        case, data, inside, (p, n) = labelled(seed, rows=(6, 14), longest=5)
        covers, least, k = case.covers(), 1 + seed % 2, 1 + seed % 3
        own = {pattern: v for pattern, v in tallies(covers, inside).items() if v[0] >= least}
        growth = {pattern: oracle.growth(*v, p, n) for pattern, v in own.items()}
        parts = {pattern: oracle.below(pattern, own) for pattern in own}
        expected = {
            pattern: v
            for pattern, v in own.items()
            if growth[pattern] >= 1.25
            and all(
                own[part][1] and growth[pattern] / growth[part] >= 1.5 for part in parts[pattern]
            )
        }
        query = {"min_count": least, "max_size": None, **case.limits}
        assert mined(data, kind="conditional", min_growth=1.25, **query) == expected, seed
        rules = [r for r in own if growth[r] > max([1, *(growth[part] for part in parts[r])])]
        rules.sort(key=lambda r: (-growth[r], -own[r][0], oracle.size(r), r))
        chosen = {r for row in inside for r in [r for r in rules if row in covers[r]][:k]}
        assert mined(data, kind="covering", per_sequence=k, **query) == {
            r: own[r] for r in chosen
        }, seed


def test_the_chi_squared_test_of_ecsp_prunes_each_extension():
    for seed in range(20):
        case, data, inside, sizes = labelled(seed, rows=(10, 20), single=True)
        own = tallies(case.covers(), inside)

        def changes(pattern, own=own):
            (a, b), (c, d) = own[pattern], own[pattern[:-1]]
            margins = (a + b) * (c + d) * (a + c) * (b + d)
            return margins and (a + b + c + d) * (a * d - b * c) ** 2 / margins >= 0.11

        expected = {
            k: v
            for k, v in own.items()
            if oracle.growth(*v, *sizes) >= 2 and all(changes(k[:j]) for j in range(2, len(k) + 1))
        }
        assert (
            mined(data, kind="emerging", min_count=1, min_chi_squared=0.11, **case.limits)
            == expected
        )


def with_steps(case, name, ranges, inside):
    low, high = ("min_gap", "max_gap") if name == "gaps" else ("min_delay", "max_delay")
    found = {}
    for steps in (own for k in range(3) for own in product(ranges, repeat=k)):
        covers = case.covers(steps=[{low: a, high: b} for a, b in steps])
        names = tuple(f"{'skip ' * (name == 'gaps')}{a}..{b}" for a, b in steps)
        found |= {(k, names): v for k, v in tallies(covers, inside).items() if oracle.size(k) <= 3}
    return found


def by_steps(found):
    rows = found.to_polars().select("pattern", "steps", "count_target", "count_other").rows()
    return {(frozen(pattern), tuple(steps)): (a, b) for pattern, steps, a, b in rows}


@pytest.mark.parametrize(
    ("name", "ranges"), [("gaps", [(0, 0), (0, 1), (2, 3)]), ("delays", [(0, 2), (3, 6)])]
)
def test_steps_with_their_own_ranges(name, ranges, tmp_path):
    for seed in range(15):
        case, data, inside, (p, n) = labelled(seed, limited=False)
        case.limits.update({"window": 6} if seed % 2 else {})
        own = {
            k: (a, b)
            for k, (a, b) in with_steps(case, name, ranges, inside).items()
            if a * n > b * p
        }
        query = {
            "kind": "distinguishing",
            "positive": "in",
            "max_size": 3,
            name: ranges,
            **case.limits,
        }
        found = pm.mine_sequences(data, top=None, **query)
        found.save(tmp_path / "steps.parquet")
        assert (
            by_steps(found) == by_steps(pm.load(tmp_path / "steps.parquet").evaluate(data)) == own
        )
        leads = sorted((a * n - b * p for a, b in own.values()), reverse=True)
        for algorithm in "auto", "gepdsp":
            best = by_steps(pm.mine_sequences(data, top=3, algorithm=algorithm, **query))
            assert best.items() <= own.items()
            assert [a * n - b * p for a, b in best.values()] == leads[:3], seed


@pytest.mark.parametrize("kind", ["location", "time-distribution"])
def test_locations(kind):
    for seed in range(30):
        case, data, inside, sizes = labelled(seed, limited=False)
        expected, most = {}, 0.9 if seed % 2 else None
        for pattern, rows in case.covers(max_gap=0).items():
            places = {
                r: own[0][0] if kind == "location" else case.times[r][own[0][0]]
                for r, own in rows.items()
            }
            sides = (
                [place for r, place in places.items() if (r in inside) == side]
                for side in (True, False)
            )
            *facts, deviation = oracle.location(*sides, *sizes)
            if facts[0] >= 0.25 and deviation <= (most or 99):
                expected[pattern] = tuple(facts)
        found = pm.mine_sequences(data, kind=kind, min_score=0.25, max_deviation=most)
        assert counts_of(found, "location_score", "location_cut", "is_earlier") == expected, seed


@pytest.mark.parametrize("algorithm", ["seqscout", "mcts-extent"])
def test_anytime_searches_have_exact_scores_and_reach_the_optimum_of_small_inputs(algorithm):
    for seed in range(12):
        case, data, inside, (p, n) = labelled(seed)
        own = {k: v for k, v in tallies(case.covers(), inside).items() if oracle.size(k) <= 4}
        query = {"alpha": None, "diverse": False, "top": 3, "iterations": 500, **case.limits}
        found = mined(data, algorithm=algorithm, **query)
        assert found.items() <= own.items()
        leads = [sorted(a * n - b * p for a, b in each.values())[-3:] for each in (found, own)]
        assert leads[0] == leads[1], seed


def fisher(a, b, inside, outside):
    return hypergeom.sf(a - 1, inside + outside, inside, a + b)


def planted(seed):
    case = Case.of(seed, rows=(60, 80), longest=5)
    covers = case.covers()
    pairs = [rows for k, rows in covers.items() if oracle.size(k) == 2] or [{}]
    cause = min(pairs, key=lambda rows: abs(len(rows) - 25))
    inside = {
        row
        for row in range(len(case.lists))
        if case.random.random() < (0.9 if row in cause else 0.1)
    }
    data = case.read(
        target={row: "in" if row in inside else "out" for row in range(len(case.lists))}
    )
    return case, covers, data, inside, (len(inside), len(case.lists) - len(inside))


def test_significance_is_over_all_patterns_that_could_be():
    n_found = 0
    for seed in range(15):
        case, covers, data, inside, sizes = planted(seed)
        k, widest = len(case.items), max(len(event) for own in case.lists for event in own)
        widths = [comb(k, width) * (width <= widest) for width in (1, 2, 3)]
        tests = [None, k, k * k + widths[1], k**3 + 2 * k * widths[1] + widths[2]]
        own = {key: v for key, v in tallies(covers, inside).items() if oracle.size(key) <= 3}
        adjusted = {key: 3 * tests[oracle.size(key)] * fisher(*v, *sizes) for key, v in own.items()}
        query = {"positive": "in", "diverse": False, "top": None, "max_size": 3, **case.limits}
        found = pm.mine_sequences(data, **query)
        assert counts_of(found, "p_adjusted") == pytest.approx(
            {k: p for k, p in adjusted.items() if p <= 0.05}
        )
        assert found.n_tests == sum(tests[1:])
        counts = [len(rows) for key, rows in covers.items() if oracle.size(key) <= 3]
        least = np.array([fisher(min(c, sizes[0]), c - min(c, sizes[0]), *sizes) for c in counts])
        tarone = next(m for m in range(1, 10_000) if (least <= 0.05 / m).sum() <= m)
        assert pm.mine_sequences(data, correction="tarone", **query).n_tests == tarone
        n_found += len(found)
    assert n_found > 15


def test_no_item_of_the_default_is_idle_and_no_two_overlap_much():
    n_longer = 0
    for seed in range(30):
        case, covers, data, inside, _sizes = planted(seed)
        own, is_bounded = (
            tallies(covers, inside),
            bool(case.limits.keys() & {"max_gap", "max_delay"}),
        )

        def is_useful(pattern, own=own, is_bounded=is_bounded):
            for i, event in enumerate(pattern):
                for item in (
                    () if is_bounded and len(event) == 1 and 0 < i < len(pattern) - 1 else event
                ):
                    rest = (*pattern[:i], tuple(x for x in event if x != item), *pattern[i + 1 :])
                    if (rest := tuple(filter(None, rest))) and fisher(
                        *own[pattern], *own[rest]
                    ) > 0.05:
                        return False
            return True

        significant = mined(data, diverse=False, top=None, **case.limits)
        found = [*mined(data, **case.limits)]
        assert found[:1] == [*filter(is_useful, significant)][:1], seed
        assert all(map(is_useful, found))
        for first, second in product(found, found):
            rows, others = set(covers[first]), set(covers[second])
            assert first == second or Fraction(len(rows & others), len(rows | others)) <= 0.5
        n_longer += sum(oracle.size(pattern) > 1 for pattern in found)
    assert n_longer > 10
