from itertools import combinations, pairwise
from statistics import median

import numpy as np
import pytest

import patmine as pm
from tests.oracles import sequences as oracle
from tests.sequences.support import Case, counts_of, frozen

KINDS = ["frequent", "closed", "maximal", "generator"]
SEARCHES = [(kind, "auto") for kind in KINDS] + [("closed", "clospan")]
SEARCHES += [("frequent", name) for name in ("gsp", "spade", "prefixspan")]
pytestmark = pytest.mark.usefixtures("tiny_slices")


@pytest.mark.parametrize(("kind", "algorithm"), SEARCHES)
def test_every_kind_limit_and_algorithm(kind, algorithm):
    for seed in range(80 if algorithm == "auto" else 30):
        case = Case.of(seed)
        least, scope, reading, visits = int(case.random.integers(1, 4)), case.scope(), {}, None
        if seed % 7 == 0:
            reading = {"idle_gap": 2, "count_by": "user"}
            visits = [np.cumsum(np.diff(own, prepend=0) > 2) for own in case.times]
        counts = {pattern: len(rows) for pattern, rows in case.covers(visits=visits).items()}
        expected = oracle.of_kind(counts, kind, least, len(case.lists))
        expected = {p: count for p, count in expected.items() if oracle.admits(p, **scope)}
        query = {"kind": kind, "algorithm": algorithm, "min_count": least, **case.limits, **scope}
        data = case.read(**reading)
        found = counts_of(pm.mine_sequences(data, threads=1 + seed % 3, **query))
        assert [*found.items()] == [(p, expected[p]) for p in oracle.best(expected, None)], seed
        top, by = int(case.random.integers(1, 9)), case.random.choice(["count", "count", "area"])
        scores = {
            p: n * (oracle.size(p) if by == "area" else 1)
            for p, n in expected.items()
            if len(p) != 3
        }
        found = pm.mine_sequences(data, top=top, by=str(by), where="events != 3", **query)
        assert [*counts_of(found)] == oracle.best(scores, top), seed


def test_the_default_is_the_top_of_the_closed_patterns_of_two_events():
    for seed in range(12):
        case = Case.of(seed, rows=(8, 16), longest=5)
        counts = {pattern: len(rows) for pattern, rows in case.covers().items()}
        closed = {p: n for p, n in oracle.of_kind(counts, "closed", 1, 0).items() if len(p) > 1}
        assert [*counts_of(pm.mine_sequences(case.read(), **case.limits))] == oracle.best(
            closed, 50
        )


def test_rows_funnels_and_new_data_use_the_limits_of_the_query():
    for seed in range(25):
        case = Case.of(seed)
        other = Case.of(seed + 300)._replace(limits=case.limits)
        found = pm.mine_sequences(case.read(), min_count=1, **case.limits)
        patterns, covers, new = [*counts_of(found)], other.covers(), other.read()
        assert [*counts_of(found.evaluate(new)).values()] == [
            len(covers.get(p, ())) for p in patterns
        ]
        assert [np.flatnonzero(column).tolist() for column in found.transform(new).toarray().T] == [
            [*covers.get(p, ())] for p in patterns
        ]
        covers = case.covers()
        spans = [
            [
                case.times[row][own[0][-1]] - case.times[row][own[0][0]]
                for row, own in covers[p].items()
            ]
            for p in patterns
        ]
        assert found.column("median_time").tolist() == [*map(median, spans)]
        last = patterns[-1]
        assert found.rows(-1, positions=True).rows() == [
            (row, list(own[0]), [case.times[row][i] for i in own[0]])
            for row, own in covers[last].items()
        ]
        assert found.funnel(-1)["count"].to_list() == [
            len(covers[last[: k + 1]]) for k in range(len(last))
        ]


@pytest.mark.parametrize("non_redundant", [False, True])
def test_rules(non_redundant):
    for seed in range(60):
        case = Case.of(seed, longest=5)
        least, confidence = int(case.random.integers(1, 4)), float(case.random.choice([0, 0.5, 1]))
        counts = {pattern: len(rows) for pattern, rows in case.covers().items()}
        data, query = case.read(), {"min_count": least, "min_confidence": confidence, **case.limits}
        rules = pm.mine_sequence_rules(data, non_redundant=non_redundant, **query)
        for own in rules, rules.evaluate(data):
            rows = (
                own.with_measures(*own.count_names)
                .to_polars()
                .select(*own.part_names, *own.count_names)
                .rows()
            )
            found = {(frozen(left), frozen(right)): tuple(rest) for left, right, *rest in rows}
            assert found == oracle.rules(counts, least, confidence, non_redundant), seed


@pytest.mark.parametrize("kind", KINDS)
def test_episodes(kind):
    for seed in range(40):
        case = Case.of(seed, rows=(1, 3), longest=7 + 3 * (seed % 2), single=seed % 2)
        case.limits["window"] = int(case.random.integers(0, 6))
        counts = {
            pattern: sum(oracle.episode_count(own, case.times[row]) for row, own in rows.items())
            for pattern, rows in case.covers().items()
        }
        data, least = case.read(), int(case.random.integers(1, 4))
        found = pm.mine_episodes(data, kind=kind, min_count=least, **case.limits)
        expected = oracle.of_kind(counts, kind, least, sum(map(len, case.lists)))
        assert counts_of(found) == counts_of(found.evaluate(data)) == expected, seed


def test_periodic_itemsets():
    for seed in range(60):
        case = Case.of(seed, rows=(1, 4), longest=9, single=False)
        events = sorted(
            (t, e)
            for own in zip(case.times, case.lists, strict=True)
            for t, e in zip(*own, strict=True)
        )
        most, least, expected = int(case.random.integers(1, 9)), 1 + seed % 2, {}
        for items in (own for k in (1, 2, 3) for own in combinations(case.items, k)):
            times = [time for time, event in events if set(items) <= set(event)]
            period = max(b - a for a, b in pairwise([events[0][0], *times, events[-1][0]]))
            if len(times) >= least and period <= most:
                expected[items] = (len(times), period)
        found = pm.mine_periodic(data := case.read(), max_period=most, min_count=least)
        for own in found, found.evaluate(data):
            assert {tuple(r["pattern"]): (r["count"], r["period"]) for r in own} == expected, seed
