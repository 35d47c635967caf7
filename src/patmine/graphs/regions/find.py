"""`find_regions`, and its result."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, Literal, Self, get_args

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError
from patmine.core.options import choice, not_negative, whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.vocabulary import Vocabulary
from patmine.graphs.regions import affinity, dense, discrepancy
from patmine.graphs.regions.network import Network
from patmine.measures.expression import Fact
from patmine.patterns.base import Patterns
from patmine.patterns.origin import Origin

RegionKind = Literal["auto", "average-degree", "affinity", "scan", "discrepancy"]
_SEARCHES = {"affinity": "local", "discrepancy": "spanning-tree"}


class Regions(Patterns):
    """Sets of vertices, with their `count` and `region_score`. The rows are the vertices."""

    name = "regions"
    part_names = ("pattern",)
    count_names = ("count",)
    fact_names = frozenset({"count", "rows", "size", "region_score"})
    ranking = ("region_score",)
    _row_noun = "vertex"

    def evaluate(self, data: Any, after: Any = None, *, marked: Any = None) -> Self:
        """Score the same vertices in other data, which is given as to `find_regions`."""
        if (after is None) == bool(self.query.get("contrasted")):
            raise OptionError("Give as many graphs as the regions were found in.")
        return super().evaluate(_checked(Network.read(data, after, marked), self.query["kind"]))

    def _read(self, data: Any) -> Network:
        return data if isinstance(data, Network) else Network.read(data, None, None)

    def _covers(self, data: Network, run: Run) -> Ragged:
        places = data.places_of(self.vocabulary.names)
        known = self.parts["pattern"].projected(places >= 0)
        return known.with_values(places[known.values]).rising()

    def _compute(self, fact: Fact) -> Array:
        covers, query = self._covers(self._data_or_own(None), Run()), self.query
        own = (
            _score(self.data, covers.row(i), query["kind"], query.get("reward", 1))
            for i in range(len(self))
        )
        scores, sizes = np.fromiter(own, np.float64), self.parts["pattern"].lengths
        # A list of edges leaves out the vertices that have none, but they are still in the region.
        if query["kind"] == "average-degree":
            return np.asarray(scores * (covers.lengths / sizes))
        return np.asarray(scores - (sizes - covers.lengths) * (query["kind"] == "discrepancy"))


def find_regions(
    data: Any,
    after: Any = None,
    *,
    kind: RegionKind = "auto",
    marked: Any = None,
    reward: float | None = None,
    max_size: int | None = None,
    top: int = 1,
    seed: int = 0,
) -> Regions:
    """Find the part of a network that is dense, has grown denser, or has many marks.

    These problems are hard, so the result is marked as heuristic, unless it is known to be exact.

    Parameters
    ----------
    data
        One undirected graph, as `read_graphs` takes it. An edge with no weight weighs 1.
    after
        A graph on the same vertices. Each edge then weighs what it has gained since `data`. Swap
        the two to find what has faded.
    kind
        What a region maximizes: its average degree; its affinity, which favours small, heavy
        cliques; the scan statistic of its edges, given its degrees; or its discrepancy. "auto" is
        discrepancy with `marked=`, and else average-degree.
    marked
        The ids of the vertices that a region of high discrepancy should hold.
    reward
        What such a region gains by a marked vertex, where any other costs 1. By default 1.
    max_size
        The most vertices in a region of the kinds average-degree and scan. In a large, sparse
        graph, a wide set that is slightly dense can have the highest scan statistic.
    top
        The most regions to find. Each is sought among the vertices that the earlier ones left.
    seed
        Decides the spanning trees that discrepancy tries.

    Examples
    --------
    >>> before, after = [("a", "b"), ("c", "d")], [("a", "b"), ("b", "c"), ("c", "e"), ("b", "e")]
    >>> find_regions(before, after)[0]
    {'pattern': ['b', 'c', 'e'], 'count': 3, 'region_score': 2.0}
    """
    if choice("kind", kind, get_args(RegionKind)) == "auto":
        kind = "average-degree" if marked is None else "discrepancy"
    if kind != "discrepancy" and (marked is not None or reward is not None):
        raise OptionError('`marked=` and `reward=` belong to `kind="discrepancy"`.')
    if after is not None and kind in ("scan", "discrepancy"):
        raise OptionError(f'`kind="{kind}"` looks at one graph.')
    if max_size is not None and kind in ("affinity", "discrepancy"):
        raise OptionError(f'`kind="{kind}"` takes no `max_size=`.')
    max_size = None if max_size is None else whole_number("max_size", max_size, 2)
    if not (gain := not_negative("reward", 1 if reward is None else reward)):
        raise OptionError("`reward=` must be above 0.")
    top, random = whole_number("top", top, 1), np.random.default_rng(whole_number("seed", seed, 0))
    network = _checked(Network.read(data, after, marked), kind)
    found = [*islice(_in_turn(network, kind, gain, max_size or len(network), random), top)]
    is_exact = (
        discrepancy.is_forest(network) if kind == "discrepancy" else not (network.weights > 0).any()
    )
    query = {
        "kind": kind,
        "contrasted": after is not None,
        "reward": reward and gain,
        "max_size": max_size,
        "top": top,
        "seed": seed,
    }
    origin = Origin(
        {name: value for name, value in query.items() if value},
        len(network),
        None if is_exact else _SEARCHES.get(kind, "peeling"),
    )
    return _result(network, found or [np.zeros(1, np.int64)], origin)


def _checked(network: Network, kind: str) -> Network:
    if kind == "discrepancy" and not network.is_marked.any():
        raise OptionError('`kind="discrepancy"` needs some vertices in `marked=`.')
    if kind == "scan" and (network.weights < 0).any():
        raise InputError("The scan statistic takes weights for counts, so none may be negative.")
    return network


def _in_turn(
    network: Network, kind: str, reward: float, max_size: int, random: np.random.Generator
) -> Iterator[Array]:
    """Yield regions with a positive score, each among the vertices that are left."""
    left, is_left = network, np.ones(len(network), bool)
    while (left.is_marked if kind == "discrepancy" else left.weights > 0).any():
        region = _search(left, kind, reward, max_size, random)
        region = np.sort(region[is_left[region]])
        if _score(network, region, kind, reward) <= 0:
            return
        yield region
        is_left[region] = False
        left = left.keeping(is_left[left.ends[0]] & is_left[left.ends[1]])
        left = replace(left, is_marked=left.is_marked & is_left)


def _search(
    network: Network, kind: str, reward: float, max_size: int, random: np.random.Generator
) -> Array:
    if kind == "discrepancy":
        return discrepancy.most_marked(network, reward, random)
    if kind == "affinity":
        return affinity.tightest(network)
    return (dense.most_surprising if kind == "scan" else dense.densest)(network, max_size)


def _score(network: Network, region: Array, kind: str, reward: float) -> float:
    if kind == "discrepancy":
        return float(discrepancy.worths(network, reward)[region].sum())
    if kind == "affinity":
        return affinity.climbed(network, region, may_grow=False)[1]
    score = network.scan_statistic if kind == "scan" else network.average_degree
    return dense.score_of(network, score, region)


def _result(network: Network, found: list[Array], origin: Origin) -> Regions:
    ids = network.ids.gather(np.concatenate(found))
    vocabulary = Vocabulary.of(ids)
    codes: Array = vocabulary.codes_of(ids).astype(vocabulary.code_type)
    parts = Ragged.from_lengths([*map(len, found)], codes)
    regions = Regions({"pattern": parts}, {"count": parts.lengths}, vocabulary, origin, (), network)
    return regions.with_measures("count", "region_score").sort()
