"""The spots where an object is most often, and the ways in which it spends a period among them."""

from functools import partial
from itertools import combinations

import numpy as np

from patmine.core.arrays import Array
from patmine.core.run import Run
from patmine.data.surface import Surface

NO_SPOT = UNSEEN = -1
_CELLS = 200
_SMOOTHING = 0.1
_MOST_BEHAVIOURS = 24
_LEAST_SHARE, _FEWEST_VISITS = 0.005, 4


def reference_spots(
    xy: Array, surface: Surface, share: float, bandwidth: float | None
) -> tuple[Array, Array, float]:
    """Return the spot of each position, the middle of each spot, and the side of the grid's cells.

    A spot is a connected part of the densest `share` of the cells. The busiest comes first.
    """
    from scipy.ndimage import gaussian_filter, label

    points = surface.in_space(xy)
    middle = np.median(points, axis=0)
    flat = (points - middle) @ surface.compass(surface.beneath(middle[None]))[0].T
    # A few stray positions must not stretch the grid.
    low, high = np.quantile(flat, [_LEAST_SHARE / 2, 1 - _LEAST_SHARE / 2], axis=0)
    scatter = float(np.linalg.norm(flat.clip(low, high).std(axis=0)))
    bandwidth = bandwidth or scatter / 2 * len(xy) ** (-1 / 6) or 1.0
    side = (float((high - low).max()) + 6 * bandwidth) / _CELLS
    cells = np.floor((flat - (low + high) / 2) / side + _CELLS / 2)
    inside = np.flatnonzero(((cells >= 0) & (cells < _CELLS)).all(axis=1))
    own = (cells[inside] @ [_CELLS, 1]).astype(np.int64)
    counts = np.bincount(own, minlength=_CELLS**2).reshape(_CELLS, _CELLS)
    density = gaussian_filter(counts.astype(np.float64), bandwidth / side, mode="constant")
    is_dense = (density >= np.quantile(density, 1 - share)) & (density > 0)
    parts = np.zeros(len(xy), np.int64)
    parts[inside] = label(is_dense, np.ones((3, 3)))[0].ravel()[own]
    visits = np.bincount(parts, parts > 0)
    busiest = np.argsort(-visits, kind="stable")
    busiest = busiest[visits[busiest] >= max(_LEAST_SHARE * len(xy), _FEWEST_VISITS)]
    spots = np.full(len(visits), NO_SPOT)
    spots[busiest] = np.arange(len(busiest))
    middles = np.array([np.median(points[parts == part], axis=0) for part in busiest])
    return spots[parts], surface.beneath(middles.reshape(-1, 3)), side


def behaviours(segments: Array, n_states: int, run: Run) -> Array:
    """Cluster the rows of states, or `UNSEEN`, bottom-up. Cut the tree where it explains most."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    distinct, inverse = np.unique(segments, axis=0, return_inverse=True)
    if len(distinct) < 2:
        return np.zeros(len(segments), np.int64)
    run.check_room(32 * len(distinct) ** 2 + 40 * segments.size * n_states)
    seen = (distinct != UNSEEN).astype(np.float64)
    is_at = distinct[:, :, None] == np.arange(n_states)
    chances = (1 - _SMOOTHING) * is_at + _SMOOTHING / n_states
    logs = np.log(chances) * seen[:, :, None]
    crossed = (chances * seen[:, :, None]).reshape(len(seen), -1) @ logs.reshape(len(seen), -1).T
    one_way = (chances * logs).sum(axis=2) @ seen.T - crossed
    # The divergence of two segments is its mean over the ticks that both have.
    shared = seen @ seen.T
    both_ways = np.maximum(one_way + one_way.T, 0)
    divergences = (both_ways + both_ways.sum() / shared.sum()) / (shared + 1)
    tree = linkage(squareform(divergences.round(9), checks=False), "average")
    sizes = range(1, min(len(distinct), _MOST_BEHAVIOURS) + 1)
    cuts = (fcluster(tree, size, "maxclust")[inverse] - 1 for size in sizes)
    evidence = partial(_evidence, segments, n_states)
    best: Array = max(cuts, key=evidence)
    # A cut also parts the strays that the tree joined last, so let clusters merge again.
    while True:
        merged = (np.where(best == b, a, best) for a, b in combinations(np.unique(best), 2))
        if (better := max([best, *merged], key=evidence)) is best:
            return best
        best = better


def tallies(segments: Array, labels: Array, n_states: int) -> Array:
    """Count the observations by cluster, state and tick of the period."""
    rows, phases = np.nonzero(segments != UNSEEN)
    shape = int(labels.max()) + 1, n_states, segments.shape[1]
    cells = np.ravel_multi_index((labels[rows], segments[rows, phases], phases), shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


def _evidence(segments: Array, n_states: int, labels: Array) -> float:
    """Return the log probability of the clusters and the segments, under Jeffreys' priors."""
    from scipy.special import gammaln, xlogy

    counts, sizes = tallies(segments, labels, n_states), np.bincount(labels)
    cells = (gammaln(counts + 0.5) - gammaln(0.5)).sum()
    totals = (gammaln(counts.sum(axis=1) + n_states / 2) - gammaln(n_states / 2)).sum()
    return float(cells - totals + xlogy(sizes, sizes / len(labels)).sum())
