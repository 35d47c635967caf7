"""Summaries: SLIM against scikit-mine, and the time and the quality of the rest."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
from scipy.stats import spearmanr

import patmine as pm
from benchmarks.peers import Entrant
from benchmarks.workloads import DATA, SCRATCH, TABLES
from tests.oracles import summaries as oracle
from tests.summaries.support import PLANTED, as_sets, caused, planted, sets_of, with_gaps

_SEEDS = range(20)
_LONG_SECONDS = 1  # a longer run is timed once


def baskets_of(name: str, **options) -> pm.Baskets:
    if name in ("zoo", "vote", "adult"):
        return pm.read_baskets(pm.read_table(TABLES / f"{name}.csv"), **options)
    return pm.read_baskets(next(DATA.glob(f"{name}.*")), **options)


def timed(work: Callable, repeats: int) -> tuple:
    times: list[float] = []
    while len(times) < repeats and sum(times) < _LONG_SECONDS:
        start, found = time.perf_counter(), work()
        times.append(time.perf_counter() - start)
    return found, min(times)


def slim_table(only: list[str], repeats: int) -> Iterator[list[str]]:
    yield ["Data", "Restarts", "Peer s", "patmine s", "Ratio", "Peer bits", "Bits", "Difference"]
    for name in only or ["zoo", "vote"]:
        rows = baskets_of(name).rows.to_series().to_list()
        (path := SCRATCH / f"{name}.dat").write_text("\n".join(" ".join(map(str, r)) for r in rows))
        with Entrant("skmine:slim", "slim", path, "1") as peer:
            report = peer.mine("check")
        theirs, their_bits = report["seconds"], _total_bits(rows, report["digest"])
        pm.summarize(rows)
        for restarts in None, 0:
            mine = partial(pm.summarize, rows, restarts=restarts)
            table, ours = timed(lambda mine=mine: mine().to_polars(), repeats)
            bits = _total_bits(rows, table["pattern"].to_list())
            times = [f"{theirs:.1f}", f"{ours:.3f}", f"{theirs / ours:.0f}×"]
            sizes = [f"{their_bits:,.0f}", f"{bits:,.0f}", f"{bits / their_bits - 1:+.1%}"]
            yield [name, "default" if restarts is None else "0", *times, *sizes]


def _total_bits(rows: list, patterns: list) -> float:
    return oracle.total(as_sets(rows), {s for s in as_sets(patterns) if len(s) > 1})


def code_table_table(repeats: int) -> Iterator[list[str]]:
    yield ["Data", "Method", "Candidates", "Patterns", "Ratio", "Seconds"]
    pm.summarize([[1, 2]]), pm.summarize([[1, 2]], method="krimp", min_count=1, kind="closed")
    for name, least in {"mushroom": 1, "adult": 250, "chess": 1800, "groceries": 2}.items():
        baskets = baskets_of(name)
        for options in (
            {"method": "slim"},
            {"method": "krimp", "kind": "closed", "min_count": least},
        ):
            table, seconds = timed(partial(pm.summarize, baskets, **options), repeats)
            candidates = f"closed sets at {least:,}" if "kind" in options else "its own unions"
            figures = [f"{len(table.filter('size > 1')):,}", f"{table.figures['ratio']:.1%}"]
            yield [name, options["method"], candidates, *figures, f"{seconds:.2f}"]


def summary_table(repeats: int) -> Iterator[list[str]]:
    yield ["Call", "Data", "Patterns", "Outcome", "Seconds"]
    mushroom, groceries, zoo = map(baskets_of, ["mushroom", "groceries", "zoo"])
    by_class = pm.read_baskets(pm.read_table(TABLES / "mushroom.csv"), target="class")
    logs = (DATA.with_name("sequences") / f"{name}.txt" for name in ("SIGN", "LEVIATHAN", "FIFA"))
    sign, book, clicks = map(pm.read_sequences, logs)
    share, cells, ratio = "covers {coverage:.1%}", "{error:,} wrong cells", "ratio {ratio:.1%}"
    jobs = [
        (pm.summarize, {"method": "tiling"}, "mushroom", mushroom, share),
        (pm.summarize, {"method": "surprise"}, "mushroom", mushroom, share),
        (pm.summarize, {"method": "surprise"}, "groceries", groceries, share),
        (pm.summarize, {}, "SIGN", sign, ratio),
        (pm.summarize, {}, "LEVIATHAN", book, ratio),
        (pm.summarize, {}, "FIFA", clicks, ratio),
        (pm.summarize_groups, {}, "mushroom by class", by_class, ratio),
        (pm.factorize, {}, "mushroom", mushroom, cells),
        (pm.factorize, {"method": "from-below"}, "mushroom", mushroom, cells),
        (pm.find_clusters, {"k": 7}, "zoo", zoo, "{uncovered} rows left"),
        (pm.find_clusters, {"k": 4}, "mushroom", mushroom, "{uncovered} rows left"),
        (pm.find_overlapping_clusters, {}, "mushroom", mushroom, "{uncovered} rows left"),
    ]
    for function, options, name, data, outcome in jobs:
        function(data.take(np.arange(0, len(data), len(data) // 12)), **options)
        found, seconds = timed(partial(function, data, **options), repeats)
        call = f"`{function.__name__}({', '.join(f'{k}={v!r}' for k, v in options.items())})`"
        yield [call, name, f"{len(found):,}", outcome.format(**found.figures), f"{seconds:.2f}"]


def planted_table() -> Iterator[list[str]]:
    noises = 0.02, 0.05, 0.1
    yield ["Method", *(f"{noise:.0%} noise" for noise in noises)]
    miners = {
        "slim": pm.summarize,
        "krimp": partial(pm.summarize, method="krimp", min_count=20),
        "tiling": partial(pm.summarize, method="tiling", top=3),
        "surprise": partial(pm.summarize, method="surprise", top=3),
        "asso": partial(pm.factorize, top=3),
        "from-below": partial(pm.factorize, method="from-below", top=3),
    }
    for name, mine in miners.items():
        tops = [[mine(planted(noise=x, seed=seed))[:3] for seed in _SEEDS] for x in noises]
        found = (np.mean([[s in sets_of(top) for s in PLANTED] for top in own]) for own in tops)
        yield [name, *(f"{share:.0%}" for share in found)]

    def is_right(noise: float, seed: int) -> bool:
        frame = pl.DataFrame(np.concatenate(caused(seed, noise=noise)), [*"abcdwxyz"], orient="col")
        return pm.causal_direction(frame, x=[*"abcd"], y=[*"wxyz"]).direction == "x -> y"

    yield ["origo", *(f"{np.mean([is_right(x, seed) for seed in _SEEDS]):.0%}" for x in noises)]


def imputation_table() -> Iterator[list[str]]:
    yield ["Data", "Cells removed", "Right by the mode", "Right by `impute`", "Seconds"]
    for name in "vote", "mushroom":
        whole = pl.read_csv(TABLES / f"{name}.csv", infer_schema=False)
        holed = with_gaps(whole)
        pm.impute(holed.head(50))
        filled, seconds = timed(partial(pm.impute, holed), 1)
        modes = holed.select(pl.all().fill_null(pl.all().drop_nulls().mode().sort().first()))
        is_gap = (holed.select(pl.all().is_null()).to_numpy()) & ~whole.select(
            pl.all().is_null()
        ).to_numpy()
        right = ((own.to_numpy() == whole.to_numpy())[is_gap].mean() for own in (modes, filled))
        yield [name, f"{is_gap.sum():,}", *(f"{share:.1%}" for share in right), f"{seconds:.2f}"]


def sampling_table(repeats: int) -> Iterator[list[str]]:
    yield ["Target", "First pass s", "Mean size", "Draws a second"]
    baskets = baskets_of("retail")
    baskets = pm.read_baskets(baskets, target=np.arange(len(baskets)) * 2 // len(baskets))
    pm.sample_itemsets([[1, 2]], by="squared-frequency")
    for by in "frequency", "area", "squared-frequency", "discrimination":
        options = {"by": by, "positive": 1 if by == "discrimination" else None}
        sampler, first = timed(partial(pm.ItemsetSampler, baskets, **options), 1)
        drawn, seconds = timed(lambda s=sampler: s.draw(10**6).to_polars(), repeats)
        size = drawn["pattern"].list.len().mean()
        yield [by, f"{first:.2f}", f"{size:.0f}", f"{1 / seconds:.1f} million"]


def learning_table() -> Iterator[list[str]]:
    yield ["Data", "Hidden measure", "After 1 round", "After 10", "Worst seed", "Slowest round ms"]
    by_class = pm.read_baskets(pm.read_table(TABLES / "mushroom.csv"), target="class")
    jobs = [("groceries", baskets_of("groceries"), hidden) for hidden in ("area", "all_confidence")]
    jobs += [("mushroom", by_class, m) for m in ("area", "bond", 'count("p") / count')]
    for name, baskets, hidden in jobs:
        candidates = pm.LearnedRanking(baskets).candidates
        runs = np.array([_rounds(candidates, candidates.column(hidden), seed) for seed in range(5)])
        first, last = runs[:, 0, 0], runs[:, -1, 0]
        figures = (f"{figure:.2f}" for figure in (first.mean(), last.mean(), last.min()))
        yield [name, f"`{hidden}`", *figures, f"{1000 * runs[..., 1].max():.0f}"]


def _rounds(candidates: pm.Patterns, truth: np.ndarray, seed: int) -> list[tuple[float, float]]:
    """Return for each round the rank correlation on the patterns not shown, and its seconds."""
    ranking, seen, rounds = pm.LearnedRanking(candidates, seed=seed), [], []
    for _ in range(10):
        start = time.perf_counter()
        ranking.propose(10).to_polars()
        ranking.feedback(order=np.argsort(-truth[ranking.shown]))
        seconds, seen = time.perf_counter() - start, [*seen, *ranking.shown]
        unseen = (np.delete(scores, seen) for scores in (ranking.scores(), truth))
        rounds.append((spearmanr(*unseen).statistic, seconds))
    return rounds
