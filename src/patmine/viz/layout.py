"""Where to put the vertices of a small graph, and labels that would otherwise collide."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from patmine.core.arrays import Array
from patmine.viz.chart import GREY, OVER_LINES, Spec, lines_in, width_of

_ROUNDS = 150
_LINE = 15
# Where a label may stand, in pixels from its point: beside it if that is free, else further off.
_SPOTS = [
    (side * far, up)
    for far in (10, 40, 100, 180)
    for up in (0, -18, 18, -40, 40, -70, 70)
    for side in (1, -1)
]


def places_of(size: int, edges: Array) -> Array:
    """Place vertices so that distances follow the paths between them, with the long side level.

    This is stress majorization (Gansner, Koren and North 2004), from a classical scaling.
    """
    if size < 2:
        return np.zeros((size, 2))
    linked = coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(size, size)).tocsr()
    wanted = shortest_path(linked, directed=False, unweighted=True)
    wanted[np.isinf(wanted)] = wanted[np.isfinite(wanted)].max() * 0.6 + 1.5
    weights = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    centring = np.eye(size) - 1 / size
    # Twins would start at one place, and nothing would part them.
    jitter = np.random.default_rng(0).normal(0, 0.05, (size, 2))
    spreads, axes = np.linalg.eigh(-centring @ wanted**2 @ centring / 2)
    places = axes[:, -2:] * np.sqrt(np.abs(spreads[-2:])) + jitter
    solver = np.linalg.pinv(np.diag(weights.sum(1)) - weights, hermitian=True)
    for _ in range(_ROUNDS):
        gaps = places[:, None] - places
        pulls = weights * wanted / np.maximum(np.linalg.norm(gaps, axis=2), 1e-9)
        places = solver @ (pulls[:, :, None] * gaps).sum(1)
    return flattened(places)


def spread(places: Array, sizes: Array, pixels: Array) -> Array:
    """Fit places to an area, and push apart the boxes around them. All sizes are in pixels."""
    low, high = sizes / 2, pixels - sizes / 2
    places = low + (places - places.min(0)) / np.maximum(np.ptp(places, 0), 1e-9) * (high - low)
    for _ in range(_ROUNDS // 3):
        gaps = places[:, None] - places
        shared = np.maximum((sizes[:, None] + sizes) / 2 - np.abs(gaps), 0)
        nearest_way_out = np.where(shared <= shared[:, :, ::-1], shared, 0)
        places = np.clip(places + (np.sign(gaps) * nearest_way_out).sum(1) / 2, low, high)
    return np.asarray(places)


def flattened(points: Array) -> Array:
    """Project points on their two main axes."""
    centred = np.pad(points - points.mean(0), [(0, 0), (0, 2)])
    projected: Array = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return projected


def labels_beside(
    points: Array, labels: Sequence[str], box: Array, pixels: tuple[float, float]
) -> list[Spec]:
    """Annotate the first points, skipping a label that has no free spot.

    `box` holds the ranges of the two axes, and `pixels` their lengths.
    """
    at = (points - box[:, 0]) / np.diff(box)[:, 0] * pixels
    dots = at[:200]
    taken, notes = [*np.hstack([dots - 4, dots + 4])], []
    for (x, y), (left, low), label in zip(points, at, labels, strict=False):
        wide, half = width_of(label), _LINE * lines_in(label) / 2
        for right, up in _SPOTS:
            start = left + right - wide * (right < 0)
            own = np.array([start, low + up - half, start + wide, low + up + half])
            others = np.array(taken)
            hits = ((own[:2] < others[:, 2:]) & (own[2:] > others[:, :2])).all(1)
            if (own[:2] > 0).all() and (own[2:] < pixels).all() and not hits.any():
                taken.append(own)
                side = "left" if right > 0 else "right"
                line = {"showarrow": True, "arrowcolor": GREY, "arrowwidth": 0.6, "standoff": 4}
                spot = {"x": x, "y": y, "ax": right, "ay": -up, "xanchor": side, "align": side}
                notes.append({"text": label} | OVER_LINES | line | spot)
                break
    return notes


def box_around(points: Array, margin: float = 0.06) -> Array:
    """Return a range for each axis that holds the points."""
    low, high = points.min(0), points.max(0)
    spans = np.where(high > low, high - low, np.maximum(np.abs(high), 1e-9))
    return np.column_stack([low - margin * spans, high + margin * spans])
