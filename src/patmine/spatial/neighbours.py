"""Which points are near each other."""

import numpy as np

from patmine.core.arrays import Array, int32s, int64s
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW

_BYTES_A_PAIR = 56
_SURELY_FEW = 5000


def near_pairs(points: Array, reach: float, run: Run) -> Array:
    """List once each pair of points that are within reach, if all the pairs fit in memory."""
    from scipy.spatial import cKDTree

    # An axis that does not vary, such as the height of a plane, would only slow the tree.
    varies = np.ptp(points, axis=0) > 0
    tree = cKDTree(points[:, varies] if varies.any() else points, balanced_tree=False)
    if len(points) > _SURELY_FEW:
        every = len(points) // 500
        sampled = tree.query_ball_point(tree.data[::every], reach, return_length=True)
        run.check_room(int(sampled.sum()) * every * _BYTES_A_PAIR // 2)
    return np.asarray(tree.query_pairs(reach, output_type="ndarray"))


def has_crowd(points: Array, reach: float, least: float) -> bool:
    """Say whether so many points are all within reach of each other. It may err towards yes."""
    from scipy.spatial import cKDTree

    # The chance that this sample has no point of a crowd is below one in 10**17.
    sample = points[np.random.default_rng(0).random(len(points)) < 40 / least]
    tree, pieces = cKDTree(points), np.array_split(sample, len(sample) // 256 + 1)
    return any(
        tree.query_ball_point(p, reach, return_length=True).max(initial=0) >= least for p in pieces
    )


def adjacency(pairs: Array, n_points: int) -> Ragged:
    """List each point's neighbours, rising."""
    first, second = int64s(pairs.T)
    keys = np.concatenate([first << 32 | second, second << 32 | first])
    keys.sort()
    return Ragged(np.searchsorted(keys, np.arange(n_points + 1) << 32), int32s(keys & LOW))


def components(pairs: Array, n_points: int) -> Array:
    """Number the sets of points that pairs connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(n_points, n_points))
    return np.asarray(connected_components(graph, directed=False)[1])
