"""Geometries from GeoJSON, GeoPandas, and columns of WKT, of WKB or of Shapely's own objects."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, import_extra, quoted
from patmine.io.columns import Columns
from patmine.io.delimited import Delimited
from patmine.io.encode import trimmed
from patmine.io.keys import NO_KEY
from patmine.io.opening import open_table, opened
from patmine.io.reading import Reading


class Crs(NamedTuple):
    """What a source says of its coordinates."""

    is_geographic: bool = False
    name: str | None = None


class Layer(NamedTuple):
    """A table, with any geometries that came beside it."""

    table: Columns
    shapes: Array | None = None
    crs: Crs = Crs()


def shapely() -> Any:
    """Import Shapely."""
    return import_extra("shapely", "shapes")


def open_layer(data: Any, reading: Reading) -> Layer:
    """Open a table that may have geometries."""
    data = opened(data, reading)
    if hasattr(data, "crs") and hasattr(data, "to_frame"):
        data = data.to_frame("geometry")
    if hasattr(data, "active_geometry_name"):
        table = open_table(data.drop(columns=data.active_geometry_name), reading)
        crs = Crs() if data.crs is None else Crs(data.crs.is_geographic, data.crs.name)
        return Layer(table, np.asarray(data.geometry.array), crs)
    if isinstance(data, Mapping) and isinstance(data.get("type"), str):
        data = data.get("features", [data])
    data = list(data) if isinstance(data, Iterator) and not isinstance(data, Delimited) else data
    if not (isinstance(data, list) and data and all(map(_is_feature, data))):
        return Layer(open_table(data, reading))
    records = [
        {"id": each.get("id", row)} | _simple(each.get("properties") or {})
        for row, each in enumerate(data)
    ]
    texts = [json.dumps(each.get("geometry")) for each in data]
    shapes = shapely().from_geojson(texts, on_invalid="ignore")
    # The standard has only degrees, but programs also write projected coordinates.
    n_projected = np.count_nonzero(np.abs(shapely().bounds(shapes)[:, 0]) > 360)
    return Layer(open_table(records, reading), shapes, Crs(bool(2 * n_projected < len(data))))


def crs_in(column: pl.Series) -> Crs:
    """Return what a column of GeoParquet says of its coordinates."""
    stored = column.dtype.ext_metadata() if isinstance(column.dtype, pl.Extension) else None
    crs = json.loads(stored or "{}").get("crs")
    return Crs(crs["type"] == "GeographicCRS", crs.get("name")) if isinstance(crs, dict) else Crs()


def shapes_in(column: pl.Series, row_numbers: Array) -> Array:
    """Parse a column of WKT or WKB. A blank has None."""
    column = column.ext.storage()
    if column.dtype.is_nested():
        raise InputError(f"Column {quoted(column.name)} holds lists or records, not WKT or WKB.")
    if column.dtype == pl.Binary:
        shapes = shapely().from_wkb(column.to_numpy(), on_invalid="ignore")
    else:
        column = trimmed(column.cast(pl.String)).replace(NO_KEY, None)
        is_hex = column.str.contains("^[[:xdigit:]]+$").all()  # as databases export WKB
        parse = shapely().from_wkb if is_hex else shapely().from_wkt
        shapes = parse(column.to_numpy(), on_invalid="ignore")
    for row in np.flatnonzero(shapely().is_missing(shapes) & column.is_not_null().to_numpy())[:1]:
        raise InputError(
            f"Column {quoted(column.name)} has {quoted(column[int(row)])} in row "
            f"{row_numbers[row]:,}, which is not a geometry like POINT (1 2). Correct the cell."
        )
    return np.asarray(shapes)


def _is_feature(record: Any) -> bool:
    return isinstance(record, Mapping) and record.get("type") == "Feature" and "geometry" in record


def _simple(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in properties.items() if not isinstance(value, list | dict)}
