"""What privacy costs in accuracy and time, and a statistical test of its promise."""

import json
import math
import subprocess
import timeit
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
import polars as pl
from scipy.special import betaincinv

import patmine as pm
from benchmarks.peers import ENTRANTS, python_of
from benchmarks.workloads import SCRATCH, TABLES
from patmine import privacy
from patmine.privacy import differential
from patmine.privacy.budget import Budget

_KNOWN = ["age", "education", "marital-status", "occupation", "race", "sex", "native-country"]
_RUNS = 100
_DOUBT = 1e-8  # of each bound on a chance


def shown_loss(draw: Callable[[Any], Any], one: Any, other: Any, runs: int) -> float:
    """Return the greatest log-ratio of an outcome's chances that Clopper-Pearson bounds prove."""
    tallies = [Counter(draw(data) for _ in range(runs)) for data in (one, other)]

    def loss(often: int, seldom: int) -> float:
        at_least = betaincinv(often, runs - often + 1, _DOUBT)
        at_most = betaincinv(seldom + 1, runs - seldom, 1 - _DOUBT) if seldom < runs else 1
        return math.log(at_least / at_most)

    return max(loss(a[event], b[event]) for a, b in (tallies, tallies[::-1]) for event in a)


def overspending(factor: float) -> Any:
    """Break the miners, so that they add too little noise."""
    return mock.patch.object(
        differential, "Budget", lambda given, rows: Budget(factor * given, rows)
    )


def _itemset_outcome(given: tuple[pm.Baskets, dict[str, Any]]) -> Any:
    data, options = given
    found = privacy.mine_private_itemsets(
        data, items=["a", "b"], epsilon=1, top=1, max_size=1, **options
    )
    return found.parts["pattern"].values[0], found.counts["count"][0] > 20


def _contrast_outcome(data: pl.DataFrame) -> Any:
    public = {"target": "left", "positive": "yes", "domains": {"plan": ["a", "b"]}}
    found = privacy.mine_private_contrasts(data, **public, epsilon=1, top=1)
    return found.parts["pattern"].values[0], found.counts["count_target"][0] > 20


# Two patterns tie, and what is added breaks the tie.
_TIED = [["a"]] * 20 + [["b"]] * 20
_ROWS = [{"plan": plan, "left": left} for plan in "ab" * 20 for left in ("yes", "no")]
NEIGHBOURS = {
    "a basket": (
        _itemset_outcome,
        (pm.read_baskets(_TIED), {}),
        (pm.read_baskets([*_TIED, ["a"]]), {}),
    ),
    "a person with 9 baskets, of which 3 are used": (
        _itemset_outcome,
        (pm.read_baskets(_TIED), {"person": range(40), "max_rows": 3}),
        (pm.read_baskets(_TIED + [["a"]] * 9), {"person": [*range(40), *[99] * 9], "max_rows": 3}),
    ),
    "a row of a table": (_contrast_outcome, pl.DataFrame(_ROWS), pl.DataFrame(_ROWS + _ROWS[:1])),
}


def breach_table() -> Iterator[list[str]]:
    yield ["Neighbours differ by", "Loss shown", "With a quarter of the noise"]
    for name, case in NEIGHBOURS.items():
        honest = shown_loss(*case, runs=2000)
        with overspending(4):
            yield [name, f"{honest:.2f}", f"{shown_loss(*case, runs=2000):.2f}"]


def private_itemset_table() -> Iterator[list[str]]:
    yield ["Data", "Share of the true top 20", "Worst run", "Mean error of a count", "Seconds"]
    for name, n_items in {"connect": 130, "retail": 16_470}.items():
        baskets = pm.read_baskets(TABLES.parent / "baskets" / f"{name}.dat")
        true = {(*row["pattern"],) for row in pm.mine_itemsets(baskets, top=20, max_size=3)}
        start = timeit.default_timer()
        runs = [
            privacy.mine_private_itemsets(baskets, items=range(n_items), epsilon=1)
            for _ in range(_RUNS)
        ]
        seconds = (timeit.default_timer() - start) / _RUNS
        shares = [sum((*row["pattern"],) in true for row in found) / 20 for found in runs]
        error = np.mean(
            [abs(found.column("count") - found.transform(baskets).sum(0)) for found in runs]
        )
        yield [
            name,
            f"{np.mean(shares):.1%}",
            f"{min(shares):.0%}",
            f"{error:.0f}",
            f"{seconds:.2f}",
        ]


def private_contrast_table() -> Iterator[list[str]]:
    yield [
        "ε",
        "Share of the true top 10",
        "Their true WRAcc, of the best",
        "Mean error of a confidence",
    ]
    adult = pl.read_csv(TABLES / "adult.csv")
    # The census publishes these values, so they stand for public ones.
    domains = {name: adult[name].drop_nulls().unique().to_list() for name in _KNOWN[1:6]}
    cuts = {"age": [25, 35, 45, 55], "hours-per-week": [35, 45], "capital-gain": [5000]}
    public = {"target": "income", "positive": ">50K", "domains": domains, "cuts": cuts}
    mine, table = partial(privacy.mine_private_contrasts, adult, **public), pm.read_table(adult)
    is_rich, best = (adult["income"] == ">50K").to_numpy(), mine(epsilon=700)
    for epsilon in 0.03, 0.1, 0.3, 1, 3:
        scores = []
        for found in (mine(epsilon=epsilon) for _ in range(20)):
            matches = found.transform(table).T
            hits, counts = matches @ is_rich.astype(int), matches.sum(1)
            wracc = (hits - counts * is_rich.mean()) / len(adult)
            shared = found.to_text()["pattern"].is_in(best.to_text()["pattern"].implode()).mean()
            error = np.nanmean(abs(found.column("confidence") - hits / np.maximum(counts, 1)))
            scores.append([shared, wracc.mean() / best.column("wracc").mean(), error])
        yield [f"{epsilon:g}", *(f"{score:.1%}" for score in np.mean(scores, axis=0))]


def anonymity_table(repeats: int) -> Iterator[list[str]]:
    yield ["Asked", "Classes", "Loss", "k, l, t", "By pyCANON", "Seconds", "At ten times the rows"]
    adult = (
        pl.read_csv(TABLES / "adult.csv")
        .fill_null("?")
        .with_columns(pl.selectors.string().replace("?", "unknown"))
    )
    # Each copy has other ages, so that it is divided further.
    copies = pl.concat(adult.with_columns(pl.col("age") + copy / 10) for copy in range(10))
    tables = [pm.read_table(frame) for frame in (adult, copies)]
    for sensitive, levels in [
        ("income", {"k": 5}),
        ("workclass", {"k": 10, "l": 3}),
        ("income", {"k": 10, "t": 0.2}),
        ("hours-per-week", {"k": 10, "t": 0.05}),
    ]:
        roles = {"quasi_identifiers": _KNOWN, "sensitive": sensitive}
        jobs = [partial(privacy.anonymize, table, **roles, **levels) for table in tables]
        small, large = (min(timeit.repeat(job, number=1, repeat=repeats)) for job in jobs)
        (release := jobs[0]()).save(path := SCRATCH / "anonymized.csv")
        line = [python_of("pycanon"), ENTRANTS / "run_pycanon.py", path, sensitive, *_KNOWN]
        theirs = json.loads(subprocess.run(line, capture_output=True, check=True).stdout)
        ours = privacy.measure_anonymity(path, **roles)
        yield [
            ", ".join(f"{name}={value}" for name, value in levels.items()) + f" ({sensitive})",
            f"{ours.classes:,}",
            f"{release.figures['information_loss']:.1%}",
            *("{}, {}, {:.6f}".format(*each) for each in ((ours.k, ours.l, ours.t), theirs)),
            f"{small:.2f}",
            f"{large / small:.1f}×",
        ]
