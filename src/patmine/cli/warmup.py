"""The command that compiles ahead of time, by running each family on a small sample."""

import io
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Annotated, Any

import numpy as np
from cyclopts import Parameter

import patmine as pm
from patmine.cli.messages import say
from patmine.core.catalogue import ALGORITHMS
from patmine.core.options import choice
from patmine.itemsets.settings import NEEDED


def _used(found: pm.Patterns, data: Any = None) -> None:
    found.show()
    found.transform()
    if data is not None:
        found.evaluate(data)


def _baskets() -> None:
    pm.read_baskets(io.StringIO("1 2\n2 3\n"))
    names = (plain := pm.datasets.groceries(300)).items
    prices = dict(zip(names, range(1, 99), strict=False))
    baskets = pm.read_baskets(plain.to_polars()["items"].to_list(), price=prices, weight=[1] * 300)
    for kind in "frequent", "closed", "maximal", "generator", "minimal-rare", "non-derivable":
        _used(pm.mine_itemsets(baskets, min_count=9, kind=kind), baskets)
    pm.count_itemsets(baskets, min_count=9)
    pm.mine_itemsets(baskets, min_count=9, kind="closed").lattice()
    for by in "area", "utility", "weight", "bond", "count * median(price)":
        pm.mine_itemsets(baskets, top=3, by=by, attributes={"price": prices}).show()
    pm.mine_itemsets(baskets, skyline="count, size").with_measures("utility", "bond")
    pm.mine_rules(baskets, min_count=9, max_consequent=None).with_measures("improvement")
    pm.mine_rules(baskets).recommend(baskets)


def _tables() -> None:
    table = pm.read_table(io.StringIO(pm.datasets.customers().frame[:900].write_csv()))
    for target in "left", "monthly_spend":
        _used(pm.mine_contrasts(table, target=target), table)
    pm.mine_contrasts(table, target="left", kind="jumping", max_size=3)
    pm.mine_contrasts(pm.datasets.groceries(300), pm.datasets.groceries(300, seed=1))


def _sequences() -> None:
    log = pm.read_sequences(pm.datasets.clicks()[:3000])
    limits: list[dict[str, Any]] = [{}, {"max_gap": 1}]
    for limit in limits:
        for kind in "frequent", "closed", "maximal":
            _used(pm.mine_sequences(log, min_support=0.2, kind=kind, **limit), log)
    pm.mine_sequences(
        pm.read_sequences(io.StringIO("1 2 -1 3 -1 -2\n" * 2)), min_count=2, kind="closed"
    )
    pm.mine_sequences([range(300)] * 2, min_count=2, max_size=2)
    pm.mine_sequence_rules(log).with_measures("median_time")
    pm.mine_episodes(log, max_gap=1)
    _used(pm.mine_sequences(pm.read_sequences(pm.datasets.clicks(), before="cancel")))


def _graphs() -> None:
    text = "".join(f"t # {i}\nv 0 1\nv 1 2\nv 2 {i % 2}\ne 0 1 1\ne 1 2 1\n" for i in range(40))
    graphs = pm.read_graphs(io.StringIO(text))
    for kind in "frequent", "closed", "generator":
        _used(pm.mine_subgraphs(graphs, min_count=2, kind=kind), graphs)
    _used(pm.mine_subgraphs(graphs, target=[0, 1] * 20))


def _summaries() -> None:
    for method in "slim", "krimp", "tiling":
        pm.summarize(pm.datasets.groceries(300), method=method)
    pm.summarize(pm.read_sequences(pm.datasets.clicks()[:500]))


def _places() -> None:
    pm.mine_colocation_rules(pm.datasets.town(), distance=100, min_prevalence=0.3)
    for kind in "convoy", "flock":
        pm.mine_groups(pm.datasets.herds(), kind=kind, distance=10, min_size=5)


def _code() -> None:
    pm.find_clones(dict.fromkeys(["a.py", "b.py"], "x = f(y, 1)"), min_tokens=5)


def _streams() -> None:
    from patmine import streams

    baskets = pm.datasets.groceries(300)
    for kind in "frequent", "closed", "maximal", "minimal-rare":
        window = streams.IncrementalItemsets(min_count=9, kind=kind, size=200)
        for miner in streams.follow(window, baskets, every=100):
            miner.result()
    window.delete(baskets.take(np.array([299])))
    for other in (
        streams.LossyCounting(min_support=0.2, error=0.05, buckets=4),
        streams.DampedWindow(min_support=0.1, half_life=50),
        streams.EmergingPatterns(size=100, min_count=9),
    ):
        other.update(baskets)
        other.result()
    rules = streams.CE3PMDS(target="left", batch_size=500, generations=2)
    rules.update(pm.datasets.customers().take(range(1000)))
    rules.result()


def _spark() -> None:
    """Compile what Spark adds to the other families. That takes no session."""
    if find_spec("pyspark"):
        from patmine.spark.projection import projected

        baskets = pm.datasets.groceries(300)
        projected(baskets, baskets.occurrences.row(0), baskets.item_counts > 0)


def _published() -> None:
    baskets, table = pm.datasets.groceries(300), pm.datasets.customers().take(range(300))
    log = pm.read_sequences(pm.datasets.clicks()[:500])
    for row in ALGORITHMS:
        kind = row.kinds[0] if row.kinds else "frequent"
        options: dict[str, Any] = {"algorithm": row.name, "kind": kind}
        if row.result == "itemsets" and kind not in NEEDED:
            more: dict[str, Any] = {"beta": 0.5} if kind == "multiple-supports" else {}
            pm.mine_itemsets(baskets, min_count=20, max_size=3, **options, **more)
        elif row.result == "sequences" and kind in ("frequent", "closed"):
            pm.mine_sequences(log, min_support=0.2, **options)
        elif ".trees." in row.implementation:
            pm.mine_contrasts(table, target="left", algorithm=row.name)


FAMILIES: dict[str, Callable[[], None]] = {
    "baskets": _baskets,
    "tables": _tables,
    "sequences": _sequences,
    "graphs": _graphs,
    "summaries": _summaries,
    "places": _places,
    "code": _code,
    "streams": _streams,
    "spark": _spark,
    "published": _published,
}


def warmup(
    *families: Annotated[str, Parameter(help=f"Some of {', '.join(FAMILIES)}. By default all.")],
) -> None:
    """Compile the usual searches now, as for an image or a cluster."""
    for name in [choice("family", name, FAMILIES) for name in families or FAMILIES]:
        start = time.monotonic()
        FAMILIES[name]()
        say(f"{name}: ready after {time.monotonic() - start:.1f} s")
