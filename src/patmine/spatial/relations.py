"""How places of one feature lie to all others (Koperski and Han 1995)."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patmine.core.arrays import Array
from patmine.core.run import Run
from patmine.data.positions import Places
from patmine.data.surface import METRES_A_DEGREE
from patmine.io.shapes import shapely

MEETINGS = ("touches", "overlaps", "contains", "within")
# Each relation, and those that it implies.
IMPLIED = {"close_to": (), "intersects": ("close_to",)} | dict.fromkeys(
    MEETINGS, ("intersects", "close_to")
)
# The axis of each direction, and whether the other place lies further along it.
_DIRECTIONS = {
    "west_of": (0, True),
    "east_of": (0, False),
    "south_of": (1, True),
    "north_of": (1, False),
}
RELATIONS = (*IMPLIED, "disjoint", *_DIRECTIONS)
_PAIRS_AT_ONCE = 1 << 14
_STRAIGHT_DEGREES = 0.1


@dataclass(frozen=True, eq=False)
class Scene:
    """Some places, of which the `references` are the rows."""

    places: Places
    references: Array
    distance: float | None
    run: Run

    @cached_property
    def shapes(self) -> Array:
        """The geometry of every place."""
        own = self.places.shapes
        return np.asarray(shapely().points(self.places.xy) if own is None else own)

    @cached_property
    def bounds(self) -> Array:
        """The rectangle about every place."""
        return np.asarray(shapely().bounds(self.shapes))

    @cached_property
    def coarse(self) -> Array:
        """The rows, and the other places, whose rectangles are within the distance."""
        bounds, margin = self.bounds[self.references], (self.distance or 0) * (1 + 1e-6)
        margins = np.full((len(bounds), 2), margin)
        if self.places.surface.is_geographic:
            margins /= METRES_A_DEGREE
            poleward = np.minimum(np.abs(bounds[:, 1::2]).max(axis=1) + margins[:, 1], 90)
            margins[:, 0] = np.minimum(margins[:, 0] / np.cos(np.radians(poleward)), 720)
        boxes = shapely().box(*(bounds + np.hstack([-margins, margins])).T)
        tree, parts = shapely().STRtree(self.shapes), []
        for start in range(0, len(boxes), 256):
            rows, others = tree.query(boxes[start : start + 256])
            parts.append(
                np.array([rows + start, others])[:, self.references[rows + start] != others]
            )
            self.run.hold(4 * parts[-1].nbytes)
        return np.hstack(parts)

    def holdings(
        self, relations: Collection[str], is_wanted: Array
    ) -> Iterator[tuple[str, Array, Array]]:
        """Yield each relation, with rows and the features that they have it to.

        Exact geometry runs only on the coarse pairs with the features that are wanted.
        """
        features = self.places.features
        rows, others = self.coarse[:, is_wanted[features[self.coarse[1]]]]
        holds = self._exact(self.references[rows], others, relations)
        for relation in relations:
            if relation in IMPLIED:
                yield relation, rows[holds[relation]], features[others[holds[relation]]]
            elif relation == "disjoint":
                met = holds["intersects"]
                yield relation, *self._apart(rows[met], features[others[met]])
            else:
                yield relation, *self._beside(*_DIRECTIONS[relation])

    def _exact(self, own: Array, others: Array, relations: Collection[str]) -> dict[str, Array]:
        def test(name: str | Callable[..., Array], among: Array) -> Array:
            check = getattr(shapely(), name) if isinstance(name, str) else name
            found, pairs = np.zeros(len(own), bool), np.flatnonzero(among)
            for piece in np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1):
                found[piece] = check(self.shapes[own[piece]], self.shapes[others[piece]])
            return found

        shapely().prepare(self.shapes[self.references])
        holds = {"intersects": (meet := test("intersects", own >= 0))}
        if "close_to" in relations:
            holds["close_to"] = meet | test(self._are_close, ~meet)
        if not set(MEETINGS).isdisjoint(relations):
            holds["touches"] = test("touches", meet)
            holds["contains"], holds["within"] = test("covers", meet), test("covered_by", meet)
            holds["overlaps"] = meet & ~(holds["touches"] | holds["contains"] | holds["within"])
        return holds

    def _are_close(self, own: Array, others: Array) -> Array:
        surface = self.places.surface
        reach = surface.reach(self.distance or 0)
        if not surface.is_geographic:
            return np.asarray(shapely().dwithin(own, others, reach))
        # Mercator's map keeps angles, so near points that are nearest there are so on the Earth.
        lines = shapely().shortest_line(_on_mercator(own), _on_mercator(others))
        x, y = shapely().get_coordinates(lines).T
        ends = surface.in_space(np.degrees(np.column_stack([x, np.arctan(np.sinh(y))])))
        return np.asarray(np.linalg.norm(ends[::2] - ends[1::2], axis=1) <= reach)

    def _apart(self, rows: Array, met: Array) -> tuple[Array, Array]:
        features, n_features = self.places.features, len(self.places.vocabulary)
        self.run.check_room(32 * len(self.references) * n_features)
        left = np.tile(np.bincount(features, minlength=n_features), (len(self.references), 1))
        left[np.arange(len(left)), features[self.references]] -= 1
        np.subtract.at(left, (rows, met), 1)
        return np.divmod(np.flatnonzero(left), n_features)

    def _beside(self, axis: int, is_before: bool) -> tuple[Array, Array]:
        low, high = self.bounds[:, axis], self.bounds[:, axis + 2]
        own, theirs = (high, low) if is_before else (-low, -high)
        farthest = np.full(len(self.places.vocabulary), -math.inf)
        np.maximum.at(farthest, self.places.features, theirs)
        self.run.check_room(32 * len(self.references) * len(farthest))
        return np.divmod(np.flatnonzero(own[self.references, None] < farthest), len(farthest))


def _on_mercator(shapes: Array) -> Array:
    def project(xy: Array) -> Array:
        lon, lat = np.radians(xy).T
        return np.column_stack([lon, np.arcsinh(np.tan(lat))])

    _, firsts, inverse = np.unique([*map(id, shapes)], return_index=True, return_inverse=True)
    return np.asarray(
        shapely().transform(shapely().segmentize(shapes[firsts], _STRAIGHT_DEGREES), project)
    )[inverse]
