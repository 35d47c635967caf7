"""Finding where the rows of a table are, and setting aside those that are nowhere."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, counted, listed, quoted
from patmine.core.limits import MOST_POSITIONS, check_limit
from patmine.core.names import bare
from patmine.core.options import choice
from patmine.data.surface import Surface
from patmine.io.columns import Columns
from patmine.io.keys import NO_KEY
from patmine.io.numbers import numbers_of
from patmine.io.reading import Reading, checked_column
from patmine.io.shapes import Crs, crs_in, open_layer, shapely, shapes_in

_WHAT = "object|trajectory|traj|track|trip|vehicle|animal|individual|user|device|tag|ship|taxi"
_USUAL_NAMES = {
    "lon": "(decimal|location)?(lon|lng|long|longitude)",
    "lat": "(decimal|location)?(lat|latitude)",
    "x": "x|xcoord(inate)?|easting",
    "y": "y|ycoord(inate)?|northing",
    "geometry": "geometry|geom|thegeom|wkt|wkb",
    "feature": "feature|type|category|class|kind|species",
    "category": "(place|venue)?category",
    "object": rf"({_WHAT})(id|no|nr|number|name)?|mmsi|individuallocalidentifier",
    "time": "timestamp|datetime|time|date|ts|t|step|tick|frame",
    "id": "id",
}
_FARTHEST = 1e15
_DEGREES = (360, 90), (90, 360)  # the limits of two coordinates, and of swapped ones
_MOST_SLIPS = 0.01
_PAIRS = ("lon", "lat"), ("x", "y")


@dataclass
class Located:
    """The rows of a table, as a reader gives each column its role.

    Attributes
    ----------
    given
        The column that the user named for each role, or None.
    is_kept
        Whether each row has all that was asked of it so far.
    """

    table: Columns
    columns: list[pl.Series]
    row_numbers: Array
    given: dict[str, Any]
    reading: Reading
    shapes: Array | None
    crs: Crs
    taken: set[int] = field(default_factory=set)
    surface: Surface = field(init=False)
    xy: Array = field(init=False)
    is_kept: Array = field(init=False)

    @classmethod
    def open(
        cls, data: Any, given: dict[str, Any], coordinates: str, reading: Reading
    ) -> "Located":
        """Read the positions or geometries."""
        choice("coordinates", coordinates, ("auto", "planar", "degrees"))
        table, shapes, crs = open_layer(data, reading)
        if not table.names and shapes is None:
            raise InputError("The table has no rows.")
        named = [table.position(checked_column(c)) for c in given.values() if c not in (None, "")]
        for twice in (table.names[place] for place in named if named.count(place) > 1):
            raise InputError(f"Column {quoted(twice)} was named twice. Give each role its own.")
        # A row that is blank in the columns of one call is passed over, so all are loaded in one.
        columns, row_numbers = table.load(range(len(table.names)))
        # A separator at the end of each line makes a column with no name and no cell.
        blank = [p for p, own in enumerate(columns) if not (table.names[p].strip() or own.count())]
        rows = cls(table, columns, row_numbers, given, reading, shapes, crs, {*named, *blank})
        axes = rows._find_coordinates()
        is_geographic = rows.crs.is_geographic if rows.shapes is not None else axes == _PAIRS[0]
        rows.surface = Surface(is_geographic if coordinates == "auto" else coordinates == "degrees")
        bounds = rows._checked_bounds()
        may_be_degrees = (np.abs(bounds) <= (180, 90) * 2).all() and (bounds % 1).any()
        if coordinates == "auto" and not rows.surface.is_geographic and may_be_degrees:
            span = math.dist(bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0))
            rows.surface = Surface(doubtful_from=span or math.inf)
        return rows

    def places(self, role: str) -> list[int]:
        """Return the column that was named for a role, or else the free ones with a usual name."""
        if (named := self.given.get(role)) is not None:
            return [self.table.position(named)] if named != "" else []
        usual = re.compile(_USUAL_NAMES[role])
        return [place for place in self.free if usual.fullmatch(bare(self.table.names[place]))]

    @property
    def free(self) -> list[int]:
        """The columns that have no role."""
        return [place for place in range(len(self.table.names)) if place not in self.taken]

    def column(self, role: str, places: list[int] | None = None) -> pl.Series | None:
        """Return the column of a role, if there is one."""
        places = self.places(role) if places is None else places
        if places[1:]:
            rivals = listed((self.table.names[place] for place in places), "or")
            raise InputError(f"The {role} may be in {rivals}. Name its column in `{role}=`.")
        return self.take(places)[0] if places else None

    def take(self, places: list[int]) -> list[pl.Series]:
        """Return columns, which then have a role."""
        self.taken.update(places)
        return [self.columns[place] for place in places]

    def unnamed(self, what: str, options: str) -> InputError:
        """Return the error for a role that no column has."""
        names = listed(self.table.names)
        return InputError(f"The table has the columns {names}. Name the {what} in {options}.")

    def keep(self, is_fit: Array, fault: str) -> None:
        """Set aside the rows that are not fit, and say where the first is."""
        if len(unfit := np.flatnonzero(self.is_kept & ~is_fit)):
            where = f"{'the first in ' * (len(unfit) > 1)}row {self.row_numbers[unfit[0]]:,}"
            self.reading.notes.append(f"Set aside {counted(len(unfit), f'row {fault}')}: {where}.")
            self.is_kept &= is_fit
            if not self.is_kept.any():
                raise InputError(f"No row is left. {' '.join(self.reading.notes)}")

    def _find_coordinates(self) -> tuple[str, str] | None:
        named = [pair for pair in _PAIRS if any(self.given.get(role) is not None for role in pair)]
        has_geometry = self.given.get("geometry") is not None
        if len(named) + has_geometry > 1:
            raise OptionError("Name `x=` and `y=`, or `lon=` and `lat=`, or `geometry=`.")
        if named or self.shapes is None:
            self.shapes = None
            texts = None if named else self.column("geometry")
            if texts is None:
                return self._read_pair(named or list(_PAIRS))
            self.shapes, self.crs = shapes_in(texts, self.row_numbers), crs_in(texts)
        else:
            self.row_numbers = np.arange(len(self.shapes))
        is_point = (shapely().get_type_id(self.shapes) == 0)[:, None]
        self.xy = np.where(is_point, shapely().bounds(self.shapes)[:, :2], np.nan)
        return None

    def _read_pair(self, pairs: list[tuple[str, str]]) -> tuple[str, str]:
        for pair in (pair for pair in pairs if all(map(self.places, pair))):
            columns: list[Any] = [self.column(role) for role in pair]
            self.xy = np.column_stack([self._numbers(column) for column in columns])
            self.reading.notes.append(f"Read positions from {listed(c.name for c in columns)}.")
            return pair
        raise self.unnamed("coordinates", "`x=` and `y=`, or in `lon=` and `lat=`")

    def _numbers(self, column: pl.Series) -> Array:
        if column.dtype.is_float():
            column = column.set(column.is_infinite().fill_null(False), _FARTHEST * 10)
        elif column.dtype == pl.String and self.reading.decimal != ",":
            # Few coordinates repeat, so parsing each spelling in full would take most of the time.
            texts = column.replace([*NO_KEY, ""], None)
            plain = texts.cast(pl.Float64, strict=False)
            if plain.null_count() == texts.null_count():
                return plain.to_numpy()
        return numbers_of(column, self.row_numbers, self.reading)

    def _checked_bounds(self) -> Array:
        """Return the rectangle about each row that is somewhere."""
        if not len(self.xy):
            raise InputError("The table has no rows.")
        check_limit(len(self.xy), MOST_POSITIONS, "positions")
        self.is_kept = np.ones(len(self.xy), bool)
        bounds = np.tile(self.xy, 2) if self.shapes is None else shapely().bounds(self.shapes)
        self.keep(~np.isnan(bounds).any(axis=1), "with missing coordinates")
        limits = _DEGREES[0] if self.surface.is_geographic else (_FARTHEST, _FARTHEST)
        is_possible = (np.abs(bounds) <= limits * 2).all(axis=1)
        if self.surface.is_geographic and _are_no_degrees(bounds[self.is_kept]):
            raise InputError(
                "Many rows have a latitude beyond 90 or a longitude beyond 360. If the two are "
                "swapped, name `lon=` and `lat=`. If they are not degrees, use "
                '`coordinates="planar"`.'
            )
        self.keep(is_possible, "with impossible coordinates")
        if self.surface.is_geographic:
            self.keep(
                np.count_nonzero(bounds, axis=1) > 0, "with 0 for both longitude and latitude"
            )
        unit = "metres" if self.surface.is_geographic else "the units of the coordinates"
        self.reading.notes.append(f"Distances are in {unit}.")
        return np.compress(self.is_kept, bounds, axis=0)


def _are_no_degrees(bounds: Array) -> bool:
    """Whether most rows are impossible, or more than slips explain, and a swap mends them."""
    as_given, swapped = ((np.abs(bounds) <= limits * 2).all(axis=1) for limits in _DEGREES)
    n_mended = np.count_nonzero(swapped & ~as_given)
    is_swapped = n_mended > max(1, _MOST_SLIPS * len(bounds)) and not (as_given & ~swapped).any()
    return bool(is_swapped or as_given.mean() < 0.5)
