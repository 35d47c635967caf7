"""Discrepancy (Gionis, Mathioudakis and Ukkonen 2016): connected sets with many marked vertices."""

from dataclasses import replace

import numpy as np

from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.kernel import kernel
from patmine.graphs.regions.network import Network

_TREES = 4


def worths(network: Network, reward: float) -> Array:
    """Return what each vertex adds to a region."""
    return np.where(network.is_marked, float(reward), -1.0)


def is_forest(network: Network) -> bool:
    """Say whether the graph is its own spanning tree, so that the search is exact."""
    from scipy.sparse.csgraph import connected_components

    n_trees = connected_components(network.matrix, directed=False, return_labels=False)
    return bool(len(network.weights) + n_trees == len(network))


def most_marked(network: Network, reward: float, random: np.random.Generator) -> Array:
    """Solve some spanning forests exactly. They prefer edges that are near to marks."""
    from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

    plain, own = replace(network, weights=np.ones(len(network.weights))), worths(network, reward)
    marks = np.flatnonzero(network.is_marked)
    distances = dijkstra(plain.matrix, indices=marks, unweighted=True, min_only=True)
    costs = 1 + np.minimum(distances, len(network))[network.ends].sum(axis=0)
    # Among equals, a vertex beside many marks is the better bridge.
    ties = 1 / (2 + (plain.matrix @ network.is_marked)[network.ends].sum(axis=0))
    found = []
    for tree in range(_TREES):
        noise = ties * random.random(len(ties)) ** min(tree, 1)
        forest = minimum_spanning_tree(replace(network, weights=costs + noise).matrix)
        forest = (forest + forest.T).tocsr()
        order, parents = np.full((2, len(own)), -1)
        totals, is_taken = own.copy(), np.zeros(len(own), bool)
        _best_subtree(
            int64s(forest.indptr), int64s(forest.indices), order, parents, totals, is_taken
        )
        found.append(np.flatnonzero(is_taken))
    return max(found, key=lambda region: (round(own[region].sum(), 9), -len(region)))


@kernel
def _best_subtree(
    firsts: Int64s, heads: Int64s, order: Int64s, parents: Int64s, totals: Array, is_taken: Array
) -> None:
    """Root each tree. A vertex's total is its worth, and the positive totals of its children."""
    done = met = 0
    for root in range(len(order)):
        if parents[root] < 0:
            order[met], parents[root], met = root, root, met + 1
        while done < met:
            vertex, done = order[done], done + 1
            for arc in range(firsts[vertex], firsts[vertex + 1]):
                if parents[heads[arc]] < 0:
                    order[met], parents[heads[arc]], met = heads[arc], vertex, met + 1
    best = order[-1]
    for vertex in order[::-1]:
        best = vertex if totals[vertex] > totals[best] else best
        if parents[vertex] != vertex and totals[vertex] > 0:
            totals[parents[vertex]] += totals[vertex]
    for vertex in order:
        is_taken[vertex] = vertex == best or (is_taken[parents[vertex]] and totals[vertex] > 0)
