"""The readers of places and of tracks."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Literal

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s, int64s
from patmine.core.errors import InputError, OptionError, counted, listed, quoted
from patmine.core.names import bare
from patmine.core.options import choice, with_keywords
from patmine.data.clock import SECONDS
from patmine.data.positions import Places, Tracks
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.coordinates import Located
from patmine.io.encode import RawBaskets, as_integers_if_all, encode
from patmine.io.keys import key_frame
from patmine.io.reading import FILE_TYPES, SAME_FORMAT, Reading, check_not_late, with_file_keywords
from patmine.io.shapes import shapely
from patmine.io.times import day_and_time, ticks_of

Coordinates = Literal["auto", "planar", "degrees"]
_WHERE = ("x", "y", "lon", "lat", "geometry")
_OF_FILES = ("ignore_case", "separator", "decimal", "header", "skip_rows", "sheet", "encoding")
_SHARED_KEYWORDS = """\
x
    The column of the first coordinate on a plane. A name, or a number from 1.
y
    The column of the second.
lon
    The column of longitudes in degrees. Distances are then in metres.
lat
    The column of latitudes.
geometry
    The column of geometries, as WKT or WKB.
coordinates
    What the coordinates are. "auto" is degrees for `lon=` and `lat=`, for GeoJSON, and for a
    GeoDataFrame that says so.
format
    The type of file: csv, tsv, parquet, json, jsonl, geojson or excel.
ignore_case
    Take names that differ only in letter case for one."""


@with_file_keywords
@with_keywords(_SHARED_KEYWORDS)
def read_places(
    data: Any,
    *,
    feature: str | int | None = None,
    id: str | int | None = None,
    x: str | int | None = None,
    y: str | int | None = None,
    lon: str | int | None = None,
    lat: str | int | None = None,
    geometry: str | int | None = None,
    coordinates: Coordinates = "auto",
    format: str = "auto",
    ignore_case: bool = False,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Places:
    """Read points, lines or polygons, each with a feature such as "school" or "river".

    Columns with usual names need no option. Rows with missing or impossible coordinates are set
    aside and reported.

    Parameters
    ----------
    data
        A table as `read_table` takes it, GeoJSON, a GeoDataFrame, or a mapping from each feature
        to one of those.
    feature
        The column that says what each place is.
    id
        The column that identifies a place.

    Examples
    --------
    >>> read_places({"lon": [2.35, 2.36, None], "lat": [48.85, 48.86, 48.87], "type": [*"abb"]})
    2 places, 2 features
    Read positions from 'lon' and 'lat'.
    Set aside 1 row with missing coordinates: row 2.
    Distances are in metres.
    Read the features from 'type'.
    """
    given = dict(locals())
    if isinstance(data, Places):
        check_not_late(read_places, given, {"data"}, "places")
        return data
    if isinstance(data, Mapping) and data and all(map(_is_source, data.values())):
        if feature is not None:
            raise OptionError("Each source is one feature, by its name, so leave out `feature=`.")
        found = _stacked({name: _layer(layer, given, name) for name, layer in data.items()})
    else:
        found = _places(data, given)
    return replace(found, options=_options(given, "feature", "id"))


@with_file_keywords
@with_keywords(_SHARED_KEYWORDS)
def read_tracks(
    data: Any,
    *,
    object: str | int | None = None,
    time: str | int | None = None,
    category: str | int | None = None,
    x: str | int | None = None,
    y: str | int | None = None,
    lon: str | int | None = None,
    lat: str | int | None = None,
    geometry: str | int | None = None,
    coordinates: Coordinates = "auto",
    time_unit: Literal["d", "h", "m", "s", "ms", "us", "ns"] | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    format: str = "auto",
    ignore_case: bool = False,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Tracks:
    """Read the positions of moving objects, with a row for each, in any order.

    Parameters
    ----------
    data
        A table as `read_table` takes it, or points as GeoJSON or in a GeoDataFrame.
    object
        The column that says what moves. With "", all rows are of one object.
    time
        The column of dates and times, or of numbers.
    category
        The column that says what kind of place was visited.
    time_unit
        The unit of times that are plain numbers.
    date_order
        The order of day, month and year, where dates like 01/02/2024 leave it in doubt.
    """
    given = dict(locals())
    if isinstance(data, Tracks):
        check_not_late(read_tracks, given, {"data"}, "tracks")
        return data
    rows = _located(data, given, "object", "time", "category")
    rows.keep(~np.isnan(rows.xy[:, 0]), "with a line or a polygon, not a point")
    moments, kinds = _moments(rows), rows.column("category")
    unit = time_unit and choice("time_unit", time_unit, SECONDS)
    ticks, clock = ticks_of(moments, rows.row_numbers, unit, rows.reading)
    rows.keep(ticks.is_not_null().to_numpy(), "with no time")
    owners, objects = _codes(rows, _objects(rows), "object")
    columns = {"owner": owners, "time": ticks, "x": rows.xy[:, 0], "y": rows.xy[:, 1]}
    if kinds is not None:
        codes, categories = _codes(rows, kinds, None)
        columns["category"] = categories.names.extend_constant(None, 1).gather(codes)
    frame = pl.DataFrame(columns).filter(rows.is_kept).sort("owner", "time", maintain_order=True)
    is_new = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    frame = frame.filter(is_new)
    rows.reading.set_aside(int(rows.is_kept.sum()) - len(frame), "repeat of a row")
    return Tracks(
        frame.select("x", "y").to_numpy(order="c"),
        rows.surface,
        int32s(frame["owner"].to_numpy()),
        objects,
        int64s(frame["time"].to_numpy()),
        clock,
        frame.get_column("category", default=None),
        notes=tuple(rows.reading.notes),
        options=_options(given, "object", "time", "category", "time_unit", "date_order"),
    )


def read_again(reader: Callable[..., Any], data: Any, options: Mapping[str, Any]) -> Any:
    """Read new data with those `options` of earlier data that a reader takes."""
    if isinstance(data, Places | Tracks):
        return reader(data)
    return reader(data, **{name: options[name] for name in options.keys() & reader.__annotations__})


def _options(given: dict[str, Any], *own: str) -> dict[str, Any]:
    names = (*own, *_WHERE, "coordinates", "ignore_case")
    return {name: given[name] for name in names if given[name] not in (None, False, "auto")}


def _located(data: Any, given: dict[str, Any], *roles: str) -> Located:
    format = (SAME_FORMAT | {"geojson": "json"}).get(given["format"], given["format"])
    reading = Reading(
        file_type=None if format == "auto" else choice("format", format, FILE_TYPES),
        date_order=given.get("date_order"),
        **{name: given[name] for name in _OF_FILES},
    )
    columns = {role: given[role] for role in (*roles, *_WHERE)}
    return Located.open(data, columns, given["coordinates"], reading)


def _codes(rows: Located, column: pl.Series, needed: str | None) -> tuple[Array, Vocabulary]:
    """Encode names as items are. If they are `needed`, rows with none are set aside."""
    is_text = rows.table.is_text
    cells = key_frame([column], is_text).to_series().filter(rows.is_kept)
    raw = RawBaskets.of(rows.is_kept.astype(np.int64), cells, is_text=is_text)
    named = encode(raw, rows.reading, "row")
    codes = np.full(len(column), UNKNOWN, np.int32)
    codes[named.rows.lengths > 0] = named.rows.values
    if needed:
        rows.keep(codes != UNKNOWN, f"with no {needed}")
    return codes, named.vocabulary


def _moments(rows: Located) -> pl.Series:
    places = sorted(rows.places("time"), key=lambda place: bare(rows.table.names[place]))
    if [bare(rows.table.names[place]) for place in places] == ["date", "time"]:
        return day_and_time(*rows.take(places))
    if (column := rows.column("time")) is None:
        raise rows.unnamed("time", "`time=`")
    return column


def _objects(rows: Located) -> pl.Series:
    if rows.given["object"] == "" or not (rows.free or rows.given["object"]):
        return pl.zeros(len(rows.xy), pl.Int64, eager=True)
    places = rows.places("object") or rows.places("id") * (rows.shapes is None)
    if (column := rows.column("object", places)) is None:
        raise rows.unnamed("object", '`object=`. If all rows are of one, use `object=""`')
    rows.reading.notes.append(f"Read a track for each {quoted(column.name)}.")
    return column


def _is_source(value: Any) -> bool:
    """Whether a value of a mapping is a file or a table, and not a column or a part of GeoJSON."""
    if isinstance(value, str):
        return value != "Feature"
    is_table = isinstance(value, Mapping) and all(isinstance(key, str) for key in value)
    return (
        is_table
        or hasattr(value, "columns")
        or hasattr(value, "crs")
        or isinstance(value, PathLike)
    )


def _layer(data: Any, given: dict[str, Any], name: str) -> Places:
    try:
        return _places(data, given, name)
    except InputError as error:
        raise InputError(f"In {quoted(name)}: {error}") from None


def _places(data: Any, given: dict[str, Any], name: str | None = None) -> Places:
    """Read one source. With a `name`, that is the feature of all its rows."""
    rows = _located(data, given, "feature", "id")
    keys = rows.column("id")
    if name is not None:
        column: pl.Series | None = pl.repeat(str(name), len(rows.xy), eager=True)
    else:
        only = rows.free if len(rows.free) == 1 else []
        if (column := rows.column("feature", rows.places("feature") or only)) is None:
            raise rows.unnamed("feature", "`feature=`")
        if given["feature"] is None:
            rows.reading.notes.append(f"Read the features from {quoted(column.name)}.")
    assert column is not None
    features, vocabulary = _codes(rows, column, "feature")
    keys = rows.table.index if keys is None else keys
    if keys is not None and rows.table.is_text:
        keys = as_integers_if_all(keys)
    kept = np.flatnonzero(rows.is_kept)
    return Places(
        rows.xy[kept],
        rows.surface,
        features[kept],
        vocabulary,
        pl.Series("row", kept) if keys is None else keys.gather(kept),
        None if rows.shapes is None else _repaired(rows.shapes[kept], rows.reading),
        partial(_attributes, rows),
        tuple(rows.reading.notes),
        rows.crs.name,
    )


def _repaired(shapes: Array, reading: Reading) -> Array:
    if len(broken := np.flatnonzero(~shapely().is_valid(shapes))):
        shapes[broken] = shapely().make_valid(shapes[broken])
        reading.notes.append(f"Repaired {counted(len(broken), 'shape with crossing edges')}.")
    return shapes


def _attributes(rows: Located) -> pl.DataFrame:
    columns = (rows.columns[place].ext.storage() for place in rows.free)
    plain = (c for c in columns if not c.dtype.is_nested() and c.dtype != pl.Binary)
    return pl.DataFrame([column.filter(rows.is_kept).cast(pl.String) for column in plain])


def _stacked(layers: dict[Any, Places]) -> Places:
    parts = list(layers.values())
    if len({part.surface.is_geographic for part in parts}) > 1:
        raise OptionError("Some layers are in degrees, and others are not. Convert them to one.")
    systems = sorted({part.crs for part in parts if part.crs and not part.surface.is_geographic})
    if systems[1:]:
        raise OptionError(f"The layers are in {listed(systems)}. Convert them to one.")
    sizes, vocabulary = [*map(len, parts)], Vocabulary.of(pl.Series([*map(str, layers)]))
    shapes = None
    if any(part.shapes is not None for part in parts):
        own = (shapely().points(part.xy) if part.shapes is None else part.shapes for part in parts)
        shapes = np.concatenate(list(own))

    def attributes() -> pl.DataFrame:
        frames = (pl.DataFrame([pl.Series("\0", p.features), *p.attributes()]) for p in parts)
        return pl.concat(frames, how="diagonal").drop("\0")

    return Places(
        np.concatenate([part.xy for part in parts]),
        max(part.surface for part in parts),
        np.repeat(vocabulary.codes_of(pl.Series([*map(str, layers)])), sizes),
        vocabulary,
        pl.concat([part.ids.to_frame("id") for part in parts], how="vertical_relaxed")["id"],
        shapes,
        attributes,
        tuple(f"{name}: {note}" for name, part in layers.items() for note in part.notes),
    )
