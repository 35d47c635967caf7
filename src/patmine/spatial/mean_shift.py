"""Clusters of points about the modes of their density."""

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.kernel import kernel
from patmine.core.run import Run
from patmine.spatial.neighbours import components, near_pairs

_MOST_SHIFTS = 100
_SEEDS_AT_ONCE = 256
_CELLS_A_WINDOW = 8
_SAMPLED_A_CLUSTER = 500


def modes_of(points: Array, bandwidth: float, least: int, run: Run) -> Array:
    """Number the modes that mean shift leads to, with a flat window. Near modes count as one.

    The density is that of a sample, which shows every cluster of `least` points.
    """
    labels, seeds, _ = _merged(points, bandwidth)
    is_sampled = np.random.default_rng(0).random(len(points)) < _SAMPLED_A_CLUSTER / least
    _, sample, weights = _merged(points[is_sampled], bandwidth)
    axis = int(np.argmax(np.ptp(sample, axis=0)))
    order = np.argsort(sample[:, axis], kind="stable")
    ordered, weights = sample[order], weights[order]

    def shifted(some: Array) -> Array:
        windows = some[:, axis, None] + [-bandwidth, bandwidth]
        means, spans = np.zeros_like(some), int64s(np.searchsorted(ordered[:, axis], windows))
        _shift(some, spans, ordered, weights, bandwidth, means)
        return means

    moving = np.arange(len(seeds))
    for _ in range(_MOST_SHIFTS):
        joined, before, _ = _merged(seeds[moving], bandwidth)
        after = np.vstack(
            run.map(shifted, np.array_split(before, len(before) // _SEEDS_AT_ONCE + 1))
        )
        seeds[moving] = after[joined]
        moving = moving[(np.abs(after - before).max(axis=1) > bandwidth / 100)[joined]]
        if not len(moving):
            break
    joined, modes, _ = _merged(seeds, bandwidth)
    return np.asarray(components(near_pairs(modes, bandwidth / 2, run), len(modes))[joined[labels]])


def _merged(points: Array, bandwidth: float) -> tuple[Array, Array, Array]:
    """Merge the points of each small cell. Return their cells, the means and the weights."""
    cells = pl.DataFrame(np.floor(points * (_CELLS_A_WINDOW / bandwidth)) + 0.0, orient="row")
    labels = cells.to_struct().rank("dense").to_numpy().astype(np.int64) - 1
    weights = np.bincount(labels).astype(np.float64)
    return (
        labels,
        np.column_stack([np.bincount(labels, own) / weights for own in points.T]),
        weights,
    )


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
