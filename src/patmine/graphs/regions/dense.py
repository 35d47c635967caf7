"""Dense regions, by peeling: the vertex of least degree goes, again and again."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.kernel import inlined, kernel
from patmine.graphs.regions.network import Network

Score = Callable[[Any, Any, Any], Any]  # as `Network.average_degree`
_SWEEPS = 8


def densest(network: Network, max_size: int) -> Array:
    """Seek the highest average degree: peel all edges, and the positive ones (Yang et al. 2018)."""
    gains, score = network.keeping(network.weights > 0), network.average_degree
    peeled = [network, gains][: 1 + (len(gains.weights) < len(network.weights))]
    found = [_best_start(network, score, peeling_order(own)[:max_size]) for own in peeled]
    found.append(network.ends[:, np.argmax(network.weights)])
    return _polished(network, score, found, np.ones(len(network)), max_size)


def most_surprising(network: Network, max_size: int) -> Array:
    """Seek the highest scan statistic. Triangles show a region that hubs would hide."""
    score, degrees = network.scan_statistic, np.maximum(network.degrees, 1e-300)
    expected = degrees[network.ends].prod(axis=0) / degrees.sum()
    shared = _triangles(network) * network.weights / np.sqrt(degrees[network.ends].prod(axis=0))
    peeled = [replace(network, weights=own) for own in (network.weights - expected, shared)]
    found = [_best_start(network, score, peeling_order(own)[:max_size]) for own in peeled]
    found.append(
        network.ends[:, np.argmax(score(network.weights, 2, degrees[network.ends].sum(axis=0)))]
    )
    return _polished(network, score, found, degrees, max_size)


def score_of(network: Network, score: Score, vertices: Array) -> float:
    """Score one set."""
    return float(
        score(network.weight_within(vertices), len(vertices), network.degrees[vertices].sum())
    )


def peeling_order(network: Network) -> Int64s:
    """List the vertices from the last that peeling takes to the first."""
    matrix = network.matrix
    degrees = np.asarray(matrix.sum(axis=1), np.float64)
    heap = int64s(np.argsort(degrees, kind="stable"))
    arcs = int64s(matrix.indptr), int64s(matrix.indices), np.asarray(matrix.data, np.float64)
    _peel(*arcs, degrees, heap, int64s(np.argsort(heap)))
    return heap


def _best_start(network: Network, score: Score, order: Array) -> Array:
    """Return the first few of some vertices that score best."""
    ranks = np.full(len(network), len(order))
    ranks[order] = np.arange(len(order))
    added = np.bincount(ranks[network.ends].max(axis=0), network.weights, len(order) + 1)[:-1]
    scores = score(added.cumsum(), np.arange(len(order)) + 1, network.degrees[order].cumsum())
    return order[: np.argmax(scores) + 1]


def _polished(
    network: Network, score: Score, found: list[Array], scale: Array, max_size: int
) -> Array:
    """Rank all vertices by their ties to each set, over their `scale`, while that improves it."""
    from scipy.sparse.csgraph import connected_components

    def value(vertices: Array) -> float:
        return score_of(network, score, vertices)

    best = []
    for region in found:
        for _ in range(_SWEEPS):
            ties = network.matrix[region].sum(axis=0) / scale
            order = np.argsort(-ties, kind="stable")[: min(2 * len(region) + 8, max_size)]
            if value(swept := _best_start(network, score, order)) <= value(region):
                break
            region = swept
        within = network.matrix[region][:, region]
        _, parts = connected_components(within, directed=False)
        sums = (
            np.bincount(parts, own)
            for own in (within.sum(axis=1) / 2, None, network.degrees[region])
        )
        best += [region[parts == np.argmax(score(*sums))], region]
    return max(best, key=lambda own: (round(value(own), 9), -len(own)))


def _triangles(network: Network) -> Array:
    """Count the triangles on each edge. Edges lead to the end with more, so hubs cost little."""
    counts = np.bincount(network.ends.ravel(), minlength=len(network))
    ranks = np.argsort(np.argsort(counts, kind="stable"))[network.ends]
    tails, heads = ranks.min(axis=0), ranks.max(axis=0)
    order = np.argsort(tails, kind="stable")
    firsts = int64s(tails[order].searchsorted(np.arange(len(network) + 1)))
    triangles, own = np.zeros((2, len(order)), np.int64)
    _count_triangles(firsts, int64s(heads[order]), np.full(len(network), -1), own)
    triangles[order] = own
    return np.asarray(triangles)


@kernel
def _count_triangles(firsts: Int64s, heads: Int64s, arcs_to: Int64s, triangles: Int64s) -> None:
    for vertex in range(len(arcs_to)):
        for arc in range(firsts[vertex], firsts[vertex + 1]):
            arcs_to[heads[arc]] = arc
        for arc in range(firsts[vertex], firsts[vertex + 1]):
            for second in range(firsts[heads[arc]], firsts[heads[arc] + 1]):
                third = arcs_to[heads[second]]
                if third >= firsts[vertex]:
                    triangles[arc] += 1
                    triangles[second] += 1
                    triangles[third] += 1


@kernel
def _peel(
    firsts: Int64s, heads: Int64s, weights: Array, degrees: Array, heap: Int64s, places: Int64s
) -> None:
    """Sort a heap, while each vertex that leaves it changes its neighbours' degrees."""
    for size in range(len(heap) - 1, 0, -1):
        vertex = heap[0]
        _swap(heap, places, 0, size)
        _settle(heap, places, degrees, 0, size)
        for arc in range(firsts[vertex], firsts[vertex + 1]):
            if places[heads[arc]] < size:
                degrees[heads[arc]] -= weights[arc]
                _settle(heap, places, degrees, places[heads[arc]], size)


@inlined
def _settle(heap: Int64s, places: Int64s, degrees: Array, place: int, size: int) -> None:
    while place and degrees[heap[place]] < degrees[heap[(place - 1) // 2]]:
        _swap(heap, places, place, (place - 1) // 2)
        place = (place - 1) // 2
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += child + 1 < size and degrees[heap[child + 1]] < degrees[heap[child]]
        if degrees[heap[child]] >= degrees[heap[place]]:
            break
        _swap(heap, places, place, child)
        place = child


@inlined
def _swap(heap: Int64s, places: Int64s, one: int, other: int) -> None:
    heap[one], heap[other] = heap[other], heap[one]
    places[heap[one]], places[heap[other]] = one, other
