"""Colocations against general-colocation, and what places and movement cost."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
import shapely

import patmine as pm
from benchmarks.peers import Entrant
from benchmarks.races import as_keywords, best, timed
from benchmarks.workloads import DATA

SPATIAL = DATA.with_name("spatial")
# No two trees are at these distances, which rounding could put on either side.
_RACES = [(0.0305, 0.1, 3), (0.0505, 0.2, 6)]
_TRIALS = 20


def colocation_race_table(repeats: int) -> Iterator[list[str]]:
    yield ["Distance", "Prevalence", "Size", "Rules", "Peer s", "patmine s", "Ratio", "One thread"]
    trees = pl.read_csv(SPATIAL / "lansing.csv")
    for distance, least, size in _RACES:
        query = {"distance": distance, "min_prevalence": least, "max_size": size}
        mine = partial(_frame, pm.mine_colocation_rules, trees, query)
        ours, rules = timed(mine, 10 * repeats)
        single, _ = timed(partial(mine, threads=1), 10 * repeats)
        task = f"{distance} {least}"
        with Entrant("colocation:general", task, SPATIAL / "lansing.csv", str(size)) as peer:
            reports = [peer.mine("check"), *(peer.mine("time") for _ in range(repeats - 1))]
        # The peer's consequents are single features.
        shared = rules.filter(pl.col("consequent").list.len() == 1).explode("consequent")
        own = shared.select("antecedent", "consequent", "prevalence", "confidence").rows()
        if _rounded(own) != _rounded(reports[0]["digest"]):
            raise SystemExit(f"The colocation rules at {task} differ.")
        theirs = best(reports)
        row = [*map(str, (distance, least, size, len(shared))), f"{theirs:.3g}", f"{ours:.2g}"]
        yield [*row, f"{theirs / ours:.0f}×", f"{theirs / single:.0f}×"]


def place_table(repeats: int) -> Iterator[list[str]]:
    crimes = pm.read_places(SPATIAL / "houston_crime.csv", feature="offense")
    every = {"distance": 100, "min_prevalence": 0.001}
    towns = {sites: pm.read_places(pm.datasets.town(sites)) for sites in (10_000, 100_000)}
    near = {"reference": "cafe", "distance": 100, "min_support": 0.01}
    jobs = [
        ("houston_crime", crimes, pm.mine_colocations, every),
        ("houston_crime", crimes, pm.mine_colocations, every | {"distance": 1000}),
        ("houston_crime", crimes, pm.mine_colocation_rules, every),
        *(
            (f"`town({n:_})`", data, pm.mine_colocations, {"distance": 100})
            for n, data in towns.items()
        ),
        *(
            (f"`town({n:_})`, as discs", _discs(n), pm.mine_spatial_rules, near)
            for n in (1000, 10_000)
        ),
    ]
    return _table(jobs, repeats)


def movement_table(repeats: int) -> Iterator[list[str]]:
    def tracks(generate: Callable, *sizes: int) -> tuple[str, pm.Tracks]:
        name = f"`{generate.__name__}({', '.join(f'{size:_}' for size in sizes)})`"
        return name, pm.read_tracks(generate(*sizes))

    short, long = (tracks(pm.datasets.herds, 1000, ticks) for ticks in (1000, 10_000))
    together, errands = {"distance": 10, "min_ticks": 20}, {"max_delay": "2h", "min_support": 0.05}
    few, many = (tracks(pm.datasets.check_ins, users) for users in (10_000, 100_000))
    storms = "hurricane1950_2006", pm.read_tracks(SPATIAL / "hurricane1950_2006.csv")
    jobs = [
        (*short, pm.mine_groups, together),
        (*long, pm.mine_groups, together),
        *((*short, pm.mine_groups, {"kind": kind} | together) for kind in ("flock", "swarm")),
        (*storms, pm.mine_routes, {"cell": 50, "min_count": 10}),
        (*many, pm.mine_routes, errands),
        *((*data, pm.mine_fine_routes, {"spread": 300} | errands) for data in (few, many)),
        *((*tracks(pm.datasets.commuter, days), pm.mine_routines, {}) for days in (365, 3650)),
    ]
    return _table(jobs, repeats)


def recovery_table() -> Iterator[list[str]]:
    """Count the commuters with just the period of a day, and the wanderers with any."""
    yield ["Hours seen", "Commuters with just the right period", "Wanderers with any period"]
    for seen in 1, 0.5, 0.1, 0.02:
        n_right = n_wrong = 0
        for seed in range(_TRIALS):
            rows = pm.datasets.commuter(seen=seen, seed=seed)
            n_right += set(pm.mine_routines(rows, every="1h").column("period")) == {86_400}
            hours = np.diff(rows["time"].to_numpy()) / np.timedelta64(1, "h")
            steps = (
                np.random.default_rng(seed).normal(size=(2, len(rows))) * np.append(1, hours) ** 0.5
            )
            walk = rows.with_columns(x=steps[0].cumsum(), y=steps[1].cumsum())
            n_wrong += len(pm.mine_routines(walk, every="1h")) > 0
        yield [f"{seen:.0%}", f"{n_right} of {_TRIALS}", f"{n_wrong} of {_TRIALS}"]


def _table(jobs: list[tuple], repeats: int) -> Iterator[list[str]]:
    yield ["Data", "Rows", "Miner", "Query", "Patterns", "Seconds"]
    for name, data, miner, query in jobs:
        seconds, found = timed(partial(_frame, miner, data, query), repeats)
        row = [name, f"{len(data.xy):,}", f"`{miner.__name__}`", as_keywords(query)]
        yield [*row, f"{len(found):,}", f"{seconds:.2g}"]


def _frame(miner: Callable, data: object, query: dict, **more: int) -> pl.DataFrame:
    return miner(data, **query, **more).to_polars()


def _rounded(rules: list) -> list:
    return sorted((left, right, round(p, 9), round(c, 9)) for left, right, p, c in rules)


def _discs(sites: int) -> pm.Places:
    town = pm.datasets.town(sites)
    discs = shapely.buffer(shapely.points(town["x"], town["y"]), 15, quad_segs=4)
    return pm.read_places(town.select("feature", wkb=pl.Series(shapely.to_wkb(discs).tolist())))
