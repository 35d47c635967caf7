"""Tracks as sequences of visits: to the cells of a grid, to regions, or to kinds of place."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int64s, int32s
from patmine.core.errors import InputError, OptionError, counted
from patmine.core.ragged import Ragged
from patmine.data.positions import Tracks
from patmine.data.sequences import Sequences
from patmine.data.surface import METRES_A_DEGREE, Surface
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.positions import read_again, read_places
from patmine.io.shapes import shapely


@dataclass(frozen=True, eq=False)
class Visits:
    """A sequence for each object, and the position in the tracks at which each event begins."""

    tracks: Tracks
    sequences: Sequences
    positions: Int64s
    remarks: list[str]

    @classmethod
    def of(cls, tracks: Tracks, cell: float | None, regions: Mapping[str, str] | None) -> Visits:
        """Name each position by its cell, by its region in WKT, or else by its category."""
        if cell or regions:
            codes, names = _in_regions(tracks, regions) if regions else _in_cells(tracks, cell or 0)
            is_event = (np.diff(codes, prepend=-2) | np.diff(tracks.owners, prepend=-1)) != 0
        elif tracks.categories is not None:
            names = Vocabulary.of(tracks.categories.drop_nulls())
            codes = names.codes_of(tracks.categories)
            is_event = np.ones(len(codes), bool)
        else:
            raise OptionError(
                "Say what is visited: the size of a grid's `cell=`, some `regions=`, or the column "
                "of each place's `category=`."
            )
        lost = int(np.count_nonzero(codes == UNKNOWN))
        what = "position with no " + ("region" if regions else "category")
        if lost == len(codes):
            raise InputError(f"Nothing is visited: the tracks have {counted(lost, what)}.")
        positions = np.flatnonzero(is_event & (codes != UNKNOWN))
        events = Ragged(np.arange(len(positions) + 1), int32s(codes[positions]))
        bare = Sequences.of(events, np.searchsorted(positions, tracks.starts), names, len(names))
        sequences = replace(
            bare, times=tracks.times[positions], clock=tracks.clock, keys=tracks.ids
        )
        return cls(
            tracks, sequences, positions, [f"Passed over {counted(lost, what)}."] * (lost > 0)
        )

    def __len__(self) -> int:
        return len(self.tracks)

    @property
    def ids(self) -> pl.Series:
        """The id of each object."""
        return self.tracks.ids


def read_regions(source: Any, surface: Surface) -> dict[str, str]:
    """Return the WKT of each named region, from a mapping to geometries or from places."""
    is_mapping = isinstance(source, Mapping) and "features" not in source
    if is_mapping and all(isinstance(v, str) or hasattr(v, "wkt") for v in source.values()):
        source = {"name": [*map(str, source)], "wkt": [*map(str, source.values())]}
    coordinates = "degrees" if surface.is_geographic else "planar"
    try:
        places = read_again(read_places, source, {"coordinates": coordinates, "feature": "name"})
    except InputError as error:
        raise InputError(f"In the regions: {error}") from None
    if places.shapes is None or not shapely().area(places.shapes).all():
        raise InputError("`regions=` must be polygons, each with a name.")
    return {
        str(places.vocabulary.names[code]): shapely()
        .union_all(places.shapes[places.features == code])
        .wkt
        for code in np.unique(places.features).tolist()
    }


def point_names(xy: Array, surface: Surface, grain: float) -> pl.Series:
    """Name points like ``(2.35 48.85)``, with the digits that tell apart those a `grain` apart."""
    digits = max(
        1 - math.floor(math.log10(grain / (METRES_A_DEGREE if surface.is_geographic else 1))), 0
    )
    texts = pl.DataFrame(np.round(xy, digits) + 0.0, ["x", "y"], orient="row").cast(pl.String)
    x, y = (column.str.strip_suffix(".0") for column in texts)
    return "(" + x + " " + y + ")"


def named_points(names: pl.Series) -> Array:
    """Undo `point_names`."""
    numbers = names.cast(pl.String).str.strip_chars("()").str.split_exact(" ", 1).struct.unnest()
    return numbers.cast(pl.Float64).to_numpy()


def _in_cells(tracks: Tracks, cell: float) -> tuple[Array, Vocabulary]:
    """Name positions by their cells' centres. On the Earth, cells keep their width in metres."""
    is_round, (x, y) = tracks.surface.is_geographic, tracks.xy.T
    height = cell / (METRES_A_DEGREE if is_round else 1)

    def centres(values: Array, size: Any) -> Any:
        # Rounding must not move a position on an edge, such as 0.3, into the cell before.
        return (np.floor(values / size + 1e-9) + 0.5) * size

    y = centres(y, height)
    if is_round:
        x = centres((x + 180) % 360 - 180, height / np.maximum(np.cos(np.radians(y)), height / 360))
    else:
        x = centres(x, height)
    cells = pl.DataFrame({"x": x, "y": y})
    distinct = cells.unique()
    names = point_names(distinct.to_numpy(), tracks.surface, cell)
    vocabulary = Vocabulary.of(names)
    coded = distinct.with_columns(code=vocabulary.codes_of(names))
    return cells.join(coded, ["x", "y"], "left", maintain_order="left")[
        "code"
    ].to_numpy(), vocabulary


def _in_regions(tracks: Tracks, regions: Mapping[str, str]) -> tuple[Array, Vocabulary]:
    """Name positions by their regions. Of several, the smallest counts."""
    vocabulary = Vocabulary.of(pl.Series([*regions]))
    shapes = shapely().from_wkt([regions[name] for name in vocabulary.names])
    by_size = np.argsort(shapely().area(shapes), kind="stable")
    tree = shapely().STRtree(shapely().points(tracks.xy))
    ranks, positions = tree.query(shapes[by_size], predicate="intersects")
    best = np.full(len(tracks.xy), len(shapes))
    np.minimum.at(best, positions, ranks)
    return np.append(by_size, UNKNOWN)[best], vocabulary
