"""What positions lie on: a plane, or the Earth as a sphere."""

import math
import re
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, quoted

EARTH_RADIUS = 6_371_008.8
METRES_A_DEGREE = EARTH_RADIUS * math.pi / 180
_METRES = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
_LENGTH = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) *(m|km|ft|mi)?")
# Rounding must not part two points that are exactly at the distance.
_SLACK, _SLACK_METRES = 1e-9, 1e-7


class Surface(NamedTuple):
    """The meaning of two coordinates. Geographic ones are degrees, and their distances metres.

    Searches work on points in space, where a straight line is longer if a great circle is.

    Attributes
    ----------
    doubtful_from
        If planar coordinates may be degrees, the distance that spans them all.
    """

    is_geographic: bool = False
    doubtful_from: float = math.inf

    @property
    def axes(self) -> tuple[str, str]:
        """The names of the coordinates."""
        return ("lon", "lat") if self.is_geographic else ("x", "y")

    def in_space(self, xy: Array) -> Array:
        """Return three coordinates for each position."""
        if not self.is_geographic:
            return np.column_stack([xy, np.zeros(len(xy))])
        lon, lat = np.radians(xy).T
        level = np.cos(lat)
        axes = level * np.cos(lon), level * np.sin(lon), np.sin(lat)
        return np.asarray(EARTH_RADIUS * np.column_stack(axes))

    def beneath(self, points: Array) -> Array:
        """Return the positions that are nearest to points in space."""
        x, y, z = points.T
        if not self.is_geographic:
            return np.column_stack([x, y])
        return np.column_stack([*np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])])

    def compass(self, xy: Array) -> Array:
        """Return, for each position, the directions in space of east and of north."""
        if not self.is_geographic:
            return np.tile(np.eye(3)[:2], (len(xy), 1, 1))
        lon, lat = np.radians(xy).T
        east = [-np.sin(lon), np.cos(lon), np.zeros(len(xy))]
        north = [-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)]
        return np.ascontiguousarray(np.transpose([east, north], (2, 0, 1)))

    def reach(self, distance: float) -> float:
        """Return the longest straight line between two points that are within a distance."""
        if self.is_geographic:
            angle = min((distance + _SLACK_METRES) / EARTH_RADIUS, math.pi)
            distance = 2 * EARTH_RADIUS * math.sin(angle / 2)
        return distance * (1 + _SLACK)

    def along(self, lines: Array) -> Array:
        """Return the distances between points, given the straight lines."""
        if not self.is_geographic:
            return lines
        return np.asarray(2 * EARTH_RADIUS * np.arcsin(np.minimum(lines / 2 / EARTH_RADIUS, 1)))

    def length(self, option: str, given: Any) -> float:
        """Check a distance. On the Earth, it is in metres unless it names a unit.

        Examples
        --------
        >>> Surface(is_geographic=True).length("distance", "1.5 km")
        1500.0
        """
        is_plain = isinstance(given, Real | str) and not isinstance(given, bool)
        match = _LENGTH.fullmatch(str(given).strip().lower()) if is_plain else None
        if not match or not 0 < float(match[1]) < 1e100:
            example = ', in metres or like "2km"' * self.is_geographic
            instead = f", not {quoted(given)}" * (given is not None)
            raise OptionError(f"Give `{option}=` a distance above 0{example}{instead}.")
        if match[2] and not self.is_geographic:
            raise OptionError(
                f"`{option}=` is {quoted(given)}, but the coordinates have no unit. Give a plain "
                'number or, if they are longitude and latitude, `coordinates="degrees"`.'
            )
        if float(match[1]) > self.doubtful_from:
            raise OptionError(
                f"`{option}=` is {match[1]}, but all positions are within {self.doubtful_from:.3g} "
                'of each other. If they are longitude and latitude, use `coordinates="degrees"`, '
                'and else `coordinates="planar"`.'
            )
        return float(match[1]) * _METRES[match[2] or "m"]
