"""Points of different features that are all near each other, found one set at a time.

No such set, which the papers call a row instance, is ever stored.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int64s
from patmine.core.errors import InputError
from patmine.core.kernel import inlined, kernel
from patmine.core.run import Run
from patmine.data.positions import Places
from patmine.spatial.neighbours import adjacency, near_pairs

OUT, OPEN, PROVEN = range(3)


class Sites(NamedTuple):
    """The different points of each feature, in the order of the features.

    Attributes
    ----------
    weights
        The number of places at each site.
    bounds
        The first site of each feature, and then the number of sites.
    offsets, neighbours
        The sites of other features that are within `reach` of each, rising.
    of_places
        The site of each place.
    """

    points: Array
    weights: Array
    bounds: Int64s
    offsets: Int64s
    neighbours: Int32s
    reach: float
    of_places: Int64s

    @classmethod
    def of(cls, places: Places, distance: float, run: Run) -> Sites:
        """Merge the places that coincide, as addresses often do, and find their neighbours."""
        if np.isnan(places.xy).any():
            raise InputError(
                "Colocations are of points, but there are lines or polygons. Give their centres, "
                "or mine spatial rules."
            )
        rows = np.column_stack([places.features, places.xy])
        order = np.lexsort(rows.T[::-1])
        is_new = np.append(True, np.diff(rows[order], axis=0).any(axis=1))
        of_places = np.empty(len(order), np.int64)
        of_places[order] = np.cumsum(is_new) - 1
        features, xy = places.features[order[is_new]], places.xy[order[is_new]]
        points, reach = places.surface.in_space(xy), places.surface.reach(distance)
        pairs = near_pairs(points, reach, run)
        near = adjacency(pairs[features[pairs[:, 0]] != features[pairs[:, 1]]], len(points))
        run.hold(near.nbytes)
        bounds = np.searchsorted(features, np.arange(len(places.vocabulary) + 1))
        weights = np.bincount(of_places).astype(np.float64)
        return cls(points, weights, bounds, *near.for_kernel(), reach, of_places)

    def own(self, feature: int) -> slice:
        """Return the sites of a feature."""
        return slice(self.bounds[feature], self.bounds[feature + 1])

    def share(self, feature: int, is_marked: Array) -> float:
        """Return the share of a feature's places that are at some of its sites."""
        weights = self.weights[self.own(feature)]
        return float(weights[is_marked].sum() / weights.sum()) if len(weights) else 0.0

    def states(self, features: Sequence[int], are_open: Sequence[Array] | None = None) -> Array:
        """Return the state of every site. Those of some features, or some of those, are open."""
        states = np.zeros(len(self.points), np.uint8)
        for place, feature in enumerate(features):
            states[self.own(feature)] = OPEN if are_open is None else are_open[place]
        return states

    def settle(self, feature: int, features: Sequence[int], states: Array) -> Array:
        """Say which open sites of a feature are in a row instance, and note it in `states`."""
        own = self.own(feature)
        order = int64s([feature, *(other for other in features if other != feature)])
        _settle(self, order, states, np.empty((4, len(order)), np.int64))
        return np.asarray(states[own] == PROVEN)

    def n_instances(
        self, first: Sequence[int], rest: Sequence[int], states: Array, run: Run
    ) -> float:
        """Count the row instances of the `first` features that extend to the `rest`."""
        order, own, total = int64s([*first, *rest]), self.own(first[0]), 0.0
        stack = np.empty((4, len(order)), np.int64)
        for start in range(own.start, own.stop, 256):
            if run.may_go_on():
                total += _count(
                    self, order, len(first), start, min(start + 256, own.stop), states, stack
                )
        return total


@kernel
def _settle(sites: Sites, order: Int64s, states: Array, stack: Int64s) -> None:
    chosen = stack[3]
    for site in range(sites.bounds[order[0]], sites.bounds[order[0] + 1]):
        if states[site] == OPEN:
            states[site] = OUT
            if _start(sites, order, site, 1, stack) and _next(sites, states, stack, 1, len(order)):
                for depth in range(len(order)):
                    states[chosen[depth]] = PROVEN


@kernel
def _count(
    sites: Sites, order: Int64s, size: int, start: int, stop: int, states: Array, stack: Int64s
) -> float:
    total, chosen = 0.0, stack[3]
    for site in range(start, stop):
        if states[site] == OUT or not _start(sites, order, site, size, stack):
            continue
        depth = 1
        while _next(sites, states, stack, depth, len(order)):
            ways = 1.0
            for place in range(size):
                ways *= sites.weights[chosen[place]]
            total += ways
            # One way to extend is enough, so go on from the last site that is counted.
            depth = size - 1
    return total


@inlined
def _start(sites: Sites, order: Int64s, site: int, fixed: int, stack: Int64s) -> bool:
    """Find a site's neighbours of each other feature, if it has some of all.

    After the `fixed` features, those with the fewest come first, which fails soonest.
    """
    lows, highs, cursors, chosen = stack[0], stack[1], stack[2], stack[3]
    for depth in range(1, len(order)):
        low = _first_from(sites, site, sites.bounds[order[depth]])
        high = _first_from(sites, site, sites.bounds[order[depth] + 1])
        if low == high:
            return False
        place = depth
        while place > fixed and highs[place - 1] - lows[place - 1] > high - low:
            lows[place], highs[place] = lows[place - 1], highs[place - 1]
            place -= 1
        lows[place], highs[place] = low, high
    chosen[0], cursors[1] = site, lows[1]
    return True


@inlined
def _first_from(sites: Sites, site: int, least: int) -> int:
    low, high = sites.offsets[site], sites.offsets[site + 1]
    while low < high:
        middle = (low + high) >> 1
        if sites.neighbours[middle] < least:
            low = middle + 1
        else:
            high = middle
    return int(low)


@inlined
def _next(sites: Sites, states: Array, stack: Int64s, depth: int, size: int) -> bool:
    """Backtrack from some depth to the next row instance of the first chosen site."""
    lows, highs, cursors, chosen = stack[0], stack[1], stack[2], stack[3]
    while 0 < depth < size:
        if cursors[depth] == highs[depth]:
            depth -= 1
            continue
        site = sites.neighbours[cursors[depth]]
        cursors[depth] += 1
        fits, earlier = states[site] != OUT, 1
        while fits and earlier < depth:
            squared = 0.0
            for axis in range(3):
                squared += (sites.points[site, axis] - sites.points[chosen[earlier], axis]) ** 2
            fits, earlier = squared <= sites.reach**2, earlier + 1
        if fits:
            chosen[depth] = site
            depth += 1
            if depth < size:
                cursors[depth] = lows[depth]
    return depth == size
