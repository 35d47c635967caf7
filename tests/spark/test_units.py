"""The answers of many small cases, however they are divided, against one machine's."""

import os

import numpy as np
import polars as pl
import pytest

import patmine as pm
from patmine import spark as ps
from tests.sequences.support import Case
from tests.spark.support import Frame, assert_same
from tests.support import random_baskets

SEEDS = range(int(os.environ.get("PATMINE_CASES", 30)))
KINDS = ["frequent", "closed", "maximal"]


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def baskets_of(seed):
    random = np.random.default_rng(seed)
    rows = random_baskets(int(random.integers(8, 60)), 9, random.uniform(0.3, 0.7), seed)
    names = [7, 3, 70_000, -1, 0, 1, 2, 4, 5, 9] if seed % 2 else list("abcdefghij")
    rows = [[names[i] for i in row] + [names[-1]] * (seed % 5 == 0) for row in rows]
    return random, [*rows, names[:4]], names


def limits_of(random, names):
    choices = {
        "must_contain": names[: random.integers(1, 3)],
        "exclude": names[2],
        "only": names[3:4] + names[:2],
        "min_size": 2,
        "max_size": int(random.integers(2, 5)),
    }
    return {name: value for name, value in choices.items() if random.random() < 0.2}


@pytest.mark.parametrize("seed", SEEDS)
def test_itemsets(seed):
    random, rows, names = baskets_of(seed)
    query = {"min_count": int(random.integers(1, 6)), "kind": KINDS[seed % 3]}
    prices = {"price": dict(zip(set(sum(rows, [])), range(1, 11), strict=False))}  # noqa: RUF017
    question = pick(
        random,
        *[{}] * 4,
        {"min_size": 0},
        {
            "algorithm": {"frequent": "fp-growth", "closed": "lcm", "maximal": "mafia"}[
                query["kind"]
            ]
        },
        {"where": "support < 0.3 and avg(price) > 4", "attributes": prices},
        {"where": "size >= 3 and all_confidence > 0.2"},
        {"top": 7},
        {"top": 5, "by": "area", "with_ties": True},
        {"skyline": "count, size"},
        {"prefer": "a.area > b.area + 3"},
    )
    query |= limits_of(random, names) | question
    found = ps.mine_itemsets(Frame.of({"items": rows}), units=pick(random, 1, 3, 9), **query)
    assert_same(found, pm.mine_itemsets(rows, **query), ordered="top" in query)


@pytest.mark.parametrize("seed", SEEDS)
def test_rules(seed):
    random, rows, names = baskets_of(seed)
    query = {"min_count": int(random.integers(3, 6)), "min_confidence": pick(random, 0, 0.6, 1)}
    query["max_consequent"] = pick(random, 1, 1, 2, None)
    query |= limits_of(random, names) | pick(
        random,
        *[{}] * 3,
        {"consequent": names[:3]},
        {"algorithm": "apriori"},
        {"antecedent": names[:4], "max_exceptions": 3},
        {"where": "lift > 1.1", "alpha": 1},
        {"top": 6, "by": "lift"},
        {"top": 6, "kind": "productive", "diverse": True},
        {"top": 4, "min_count": None, "alpha": None},
        {"skyline": "lift, count"},
    )
    found = ps.mine_rules(Frame.of({"items": rows}), units=pick(random, 1, 4), **query)
    assert_same(found, pm.mine_rules(rows, **query), ordered="top" in query)


@pytest.mark.parametrize("seed", SEEDS)
def test_sequences(seed):
    case = Case.of(seed, rows=(3, 14))
    random = case.random
    query = {"min_count": int(random.integers(1, 4)), "kind": KINDS[seed % 3]}
    query |= case.limits | case.scope(0.1)
    query |= pick(random, *[{}] * 4, {"where": "events >= 2"}, {"top": 4}, {"top": 3, "by": "area"})
    lists = pl.Series([[list(event) for event in own] for own in case.lists])
    frame = Frame.of({"items": lists, "at": case.times})
    found = ps.mine_sequences(frame, time="at", units=pick(random, 1, 3, 12), **query)
    assert_same(found, pm.mine_sequences(case.read(), **query), ordered="top" in query)


def table_of(seed, rows=150):
    random = np.random.default_rng(seed)
    age, spend = random.integers(18, 70, rows), random.gamma(2, 30, rows).round(2)
    plan = random.choice(["basic", "plus", "pro", "NA"], rows)
    risk = 0.15 + 0.6 * ((age < 35) & (plan != "pro")) + 0.3 * (spend > 90)
    classes = np.where(
        random.random(rows) < risk, "yes", random.choice(["no", "maybe"][: 1 + seed % 2], rows)
    )
    table = pl.DataFrame({"age": age, "spend": spend, "plan": plan, "left": classes})
    gaps = {
        name: pl.when(pl.Series(random.random(rows) > 0.05)).then(name)
        for name in ("spend", "left")
    }
    return random, table.with_columns(**gaps, app=random.random(rows) < 0.4).sort("plan")


CONTRASTS = [
    {},
    {"alpha": None},
    {"alpha": None, "diverse": False, "top": 30, "by": "chi_squared", "must_contain": "app = true"},
    {"skyline": "tpr, confidence", "alpha": None, "max_size": 2},
    {"kind": "emerging", "min_count": 3},
    {"kind": "emerging", "min_support": 0.1, "must_contain": "app = true", "where": "size < 4"},
    {"kind": "emerging", "min_count": 2, "top": 5, "exclude": "age"},
    {"kind": "jumping", "min_count": 2, "positive": "yes"},
    {"kind": "converging", "factor": 0.5, "min_support": 0.05},
    {"kind": "balanced", "min_growth": 8, "min_support": 0.1, "max_size": 2},
    {"kind": "minimal-emerging", "min_growth": 3, "min_count": 2},
    {"kind": "strong-jumping", "min_count": 2},
    {"kind": "noise-tolerant", "min_support": 0.1, "max_other_support": 0.05},
    {"kind": "chi", "min_count": 3},
    {"kind": "disjunctive", "min_support": 0.2, "max_other_support": 0.1},
]


@pytest.mark.parametrize("seed", SEEDS)
def test_contrasts_in_a_table(seed):
    (random, table), query = table_of(seed), CONTRASTS[seed % len(CONTRASTS)] | {"target": "left"}
    reading = pick(random, {"bins": 3}, {"cuts": "entropy"}, {"cuts": "age=30,50", "bins": 2})
    reading |= {"negations": random.random() < 0.3}
    is_listed = query.get("kind") in ("emerging", "jumping") and "top" not in query
    units = pick(random, 1, 9) if is_listed else None
    found = ps.mine_contrasts(Frame.of(table), units=units, **reading, **query)
    assert_same(found, pm.mine_contrasts(pm.read_table(table, **reading), **query))


@pytest.mark.parametrize(
    "query", [q for q in CONTRASTS[:-1] if not {"must_contain", "exclude"} & {*q}]
)
def test_contrasts_in_baskets(query):
    random, rows, _ = baskets_of(len(str(query)))
    classes = ["yes" if random.random() < 0.1 + 0.1 * len(row) else "no" for row in rows]
    frame = Frame.of({"bought": rows, "left": classes})
    found = ps.mine_contrasts(frame, item="bought", target="left", **query)
    assert_same(found, pm.mine_contrasts(pm.read_baskets(rows), target=classes, **query))


@pytest.mark.parametrize("algorithm", ["evaep", "bd-efep", "e2pamea"])
def test_evolution_adds_its_counts_over_the_partitions(algorithm):
    table, query = table_of(4)[1], {"target": "left", "algorithm": algorithm, "generations": 12}
    local = pm.mine_contrasts(table, **query)
    assert len(local)
    assert_same(ps.mine_contrasts(Frame.of(table), **query), local, ordered=True)
