"""Affinity: the most that x'Wx reaches, for shares x of the vertices that add up to 1."""

import numpy as np

from patmine.core.arrays import Array
from patmine.core.kernel import kernel
from patmine.graphs.regions.dense import peeling_order
from patmine.graphs.regions.network import Network

_SEEDS = 16  # of the heaviest edges, and as many of the vertices that peeling takes last
_NEWCOMERS = 128
_MOST_ROUNDS, _MOST_MOVES = 100, 1 << 16
_FLAT = 1e-10  # of the greatest weight: a difference of slopes that counts as none


def tightest(network: Network) -> Array:
    """Climb from several vertices, and return the support of the best local optimum."""
    order = peeling_order(network.keeping(network.weights > 0))
    heaviest = network.ends[0, np.argsort(-network.weights, kind="stable")[:_SEEDS]]
    peaks = (climbed(network, seed) for seed in np.union1d(order[:_SEEDS], heaviest)[:, None])
    return max(peaks, key=lambda peak: round(peak[1], 9))[0]


def climbed(network: Network, vertices: Array, *, may_grow: bool = True) -> tuple[Array, float]:
    """Return the support and the value of a local optimum, from equal shares of some vertices."""
    matrix, shares = network.matrix, np.full(len(vertices), 1 / max(len(vertices), 1))
    flat, value = _FLAT * np.abs(network.weights).max(initial=0), 0.0
    for _ in range(_MOST_ROUNDS * bool(len(vertices))):
        within = np.ascontiguousarray(matrix[vertices][:, vertices].toarray(), np.float64)
        _climb(within, shares, within @ shares, flat, _MOST_MOVES)
        value = float(shares @ within @ shares)
        vertices, shares = vertices[shares > 0], shares[shares > 0]
        slopes = shares @ matrix[vertices]
        slopes[vertices] = -np.inf
        if not (may_grow and len(better := np.flatnonzero(slopes > value + 2 * flat))):
            break
        better = better[np.argsort(-slopes[better], kind="stable")[:_NEWCOMERS]]
        vertices, shares = np.append(vertices, better), np.append(shares, 0.0 * better)
    return vertices[shares > 0], value


@kernel
def _climb(weights: Array, shares: Array, slopes: Array, flat: float, most_moves: int) -> None:
    """Move mass from the vertex of least slope that has some to that of most, as far as it pays."""
    for _ in range(most_moves):
        taker, giver = 0, -1
        for vertex in range(len(shares)):
            taker = vertex if slopes[vertex] > slopes[taker] else taker
            if shares[vertex] > 0 and (giver < 0 or slopes[vertex] < slopes[giver]):
                giver = vertex
        if slopes[taker] - slopes[giver] <= flat:
            # Two holders with no positive edge lose nothing by merging, so the end is a clique.
            taker = -1
            for one in range(len(shares)):
                for other in range(one):
                    if shares[one] > 0 and shares[other] > 0 and weights[one, other] <= 0:
                        taker, giver = other, one
            if taker < 0:
                return
        moved = shares[giver]
        if weights[taker, giver] > 0:
            moved = min(moved, (slopes[taker] - slopes[giver]) / (2 * weights[taker, giver]))
        shares[taker] += moved
        shares[giver] -= moved
        for vertex in range(len(shares)):
            slopes[vertex] += moved * (weights[taker, vertex] - weights[giver, vertex])
