"""Clusters of points about the modes of their density."""

import numpy as np

from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.kernel import kernel
from patmine.core.run import Run
from patmine.spatial.neighbours import components, near_pairs

_MOST_SHIFTS = 100
_SEEDS_AT_ONCE = 256


def modes_of(points: Array, weights: Array, bandwidth: float, run: Run) -> Array:
    """Number the modes that mean shift leads to, with a flat window. Near modes count as one."""
    axis = int(np.argmax(np.ptp(points, axis=0)))
    order = np.argsort(points[:, axis], kind="stable")
    ordered, heavy = np.ascontiguousarray(points[order]), weights[order].astype(np.float64)

    def shifted(seeds: Array) -> Array:
        windows = seeds[:, axis, None] + [-bandwidth, bandwidth]
        means = np.zeros_like(seeds)
        spans = int64s(np.searchsorted(ordered[:, axis], windows))
        _shift(seeds, spans, ordered, heavy, bandwidth, means)
        return means

    seeds, labels = points, np.arange(len(points))
    for _ in range(_MOST_SHIFTS):
        # Seeds that have all but met go on as one.
        _, firsts, joined = np.unique(
            np.floor(seeds * (8 / bandwidth)), axis=0, return_index=True, return_inverse=True
        )
        before, labels = np.ascontiguousarray(seeds[firsts]), joined[labels]
        pieces = np.array_split(before, len(before) // _SEEDS_AT_ONCE + 1)
        seeds = np.concatenate(run.map(shifted, pieces))
        if np.abs(seeds - before).max() < bandwidth / 1000:
            break
    return np.asarray(components(near_pairs(seeds, bandwidth / 2, run), len(seeds))[labels])


@kernel
def _shift(
    seeds: Array, spans: Int64s, points: Array, weights: Array, bandwidth: float, means: Array
) -> None:
    for seed in range(len(seeds)):
        total = 0.0
        for point in range(spans[seed, 0], spans[seed, 1]):
            squared = 0.0
            for axis in range(points.shape[1]):
                squared += (points[point, axis] - seeds[seed, axis]) ** 2
            if squared <= bandwidth**2:
                total += weights[point]
                for axis in range(points.shape[1]):
                    means[seed, axis] += weights[point] * (points[point, axis] - seeds[seed, axis])
        for axis in range(points.shape[1]):
            means[seed, axis] = seeds[seed, axis] + means[seed, axis] / max(total, 1.0)
