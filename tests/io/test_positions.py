import json
from datetime import datetime

import geopandas
import numpy as np
import polars as pl
import pytest
import shapely

import patmine as pm

CLEAN = "lon,lat,type\n2.5,48.25,cafe\n-3.125,40.5,bar\n"
ROWS = [("cafe", 2.5, 48.25), ("bar", -3.125, 40.5)]
FEATURES = [
    {
        "type": "Feature",
        "properties": {"type": name},
        "geometry": {"type": "Point", "coordinates": xy},
    }
    for name, *xy in ROWS
]


def rows_of(places):
    return places.to_polars().drop("id").rows()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CLEAN, "a.csv"),
        ("Shops\n\nType;Latitude;Longitude\n cafe ;48,25;2,5\n\nbar;40,5;-3,125\n", "a.csv"),
        (json.dumps({"type": "FeatureCollection", "features": FEATURES}), "a.geojson"),
        (
            json.dumps({"type": "FeatureCollection", "bbox": [0] * 4, "features": FEATURES}),
            "a.json",
        ),
        ("\n".join(map(json.dumps, FEATURES)), "a.jsonl"),
    ],
)
def test_every_spelling_gives_the_same_places(file, text, name):
    places = pm.read_places(file(text, name))
    assert (rows_of(places), places.surface.is_geographic) == (ROWS, True)


def test_geometries_say_whether_they_are_degrees():
    points = [shapely.Point(xy) for _, *xy in ROWS]
    frame = geopandas.GeoDataFrame({"type": ["cafe", "bar"]}, [7, 9], geometry=points, crs=4326)
    places = pm.read_places(frame)
    assert (rows_of(places), places.ids.to_list()) == (ROWS, [7, 9])
    assert places.surface.is_geographic
    assert not pm.read_places(frame.to_crs(3857)).surface.is_geographic
    for cells in points, [p.wkt for p in points], pl.Series([p.wkb for p in points]):
        places = pm.read_places({"type": ["cafe", "bar"], "geometry": cells})
        assert (rows_of(places), places.surface.is_geographic) == (ROWS, False)


def test_a_mapping_names_the_feature_of_each_layer():
    layers = {
        "well": {"x": [1], "y": [2], "depth": [9]},
        "road": {"wkt": ["LINESTRING (0 0, 5 5)"]},
    }
    places = pm.read_places(layers)
    assert places.to_polars()["feature"].to_list() == ["well", "road"]
    assert places.attributes().rows() == [("9",), (None,)]


def test_rows_that_are_nowhere_are_reported(file):
    places = pm.read_places(file(CLEAN + "NA,1,bar\n,,bar\n2,91,bar\n0,0,bar\n1,1,\n400,1,bar\n"))
    assert rows_of(places) == ROWS
    assert [note for note in places.notes if note.startswith("Set aside")] == [
        "Set aside 2 rows with missing coordinates: the first in row 4.",
        "Set aside 2 rows with impossible coordinates: the first in row 6.",
        "Set aside 1 row with 0 for both longitude and latitude: row 7.",
        "Set aside 1 row with no feature: row 8.",
    ]
    planar = pm.read_places({"x": [0.0, np.inf, np.nan], "y": [0.0, 1, 1], "type": [*"abc"]})
    assert rows_of(planar) == [("a", 0, 0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lon,lat,type\n29.7,-95.4,a\n", "swapped"),
        ("lon,lat,type\n1,2,a\n1,north,b\n3,4,b\n", "'north' in row 3"),
        ("east,up,type\n1,2,a\n", "Name the coordinates"),
        ("x,y,name,colour\n1,2,a,b\n", "Name the feature"),
        ("x,y,type,class\n1,2,a,b\n", "'type' or 'class'"),
        ("wkt,type\nPOINT (1 2),a\nPOINT 3,b\n", "'POINT 3' in row 3"),
        ("x,y,type\n,,a\n", "No row is left"),
    ],
)
def test_bad_places_are_explained(file, text, message):
    with pytest.raises(pm.InputError, match=message):
        pm.read_places(file(text))


def test_tracks_are_sorted_and_cleaned(file):
    text = "vehicle,date,time,x,y\nb,2024-01-31,09:05,1,1\na,2024-01-31,09:10,2,2\n"
    text += "a,2024-01-31,09:00,3,3\n" * 2 + "a,,,4,4\n,2024-01-31,09:00,5,5\n"
    tracks = pm.read_tracks(file(text))
    assert tracks.to_polars().select("object", "x").rows() == [("a", 3), ("a", 2), ("b", 1)]
    assert tracks.to_polars()["time"][0] == datetime(2024, 1, 31, 9)
    for fault in "with no time", "with no object", "repeat of a row":
        assert fault in repr(tracks)


def test_resampling_interpolates_but_not_across_long_gaps():
    times = [1, 4, 7, 7, 40, 43]
    tracks = pm.read_tracks({"t": times, "x": [0, 3, 8, 10, 0, 6], "y": [0] * 6})
    even = tracks.resample(2)
    assert even.to_polars().select("time", "x").rows() == [(2, 1), (4, 3), (6, 7), (40, 0), (42, 4)]
    assert "Left 1 gap of over 9 open" in repr(even)
    assert len(tracks.resample(2, longest_gap=33).xy) == 21
    with pytest.raises(pm.OptionError, match="multiple of 1"):
        tracks.resample(1.5)


def test_resampling_takes_the_short_way_round_the_earth():
    tracks = pm.read_tracks({"t": [0, 4], "lon": [179, -177], "lat": [0, 0]}).resample(2)
    assert tracks.xy[:, 0].tolist() == pytest.approx([179, -179, -177])


def layer(crs=4326):
    points = shapely.points([row[1:] for row in ROWS])
    return geopandas.GeoDataFrame({"type": ["cafe", "bar"]}, geometry=points, crs=4326).to_crs(crs)


@pytest.mark.parametrize("crs", [4326, 3857, None])
def test_geoparquet_is_read_as_its_frame_is(crs, tmp_path):
    frame = layer(crs or 4326).set_crs(crs, allow_override=True)
    frame.assign(centre=frame.centroid if crs == 3857 else frame.geometry).to_parquet(
        tmp_path / "a.parquet"
    )
    places, expected = pm.read_places(tmp_path / "a.parquet"), pm.read_places(frame)
    assert (rows_of(places), places.surface) == (rows_of(expected), expected.surface)
    assert places.attributes().is_empty()


def test_wkb_may_be_hexadecimal():
    cells = {"type": ["cafe", "bar"], "geom": layer().geometry.to_wkb(hex=True).tolist()}
    assert rows_of(pm.read_places(cells)) == ROWS


def test_layers_must_share_a_projection():
    assert len(pm.read_places({"a": layer(3857), "b": layer(3857).geometry})) == 4
    with pytest.raises(pm.OptionError, match=r"Pseudo-Mercator.*UTM zone 31N"):
        pm.read_places({"a": layer(3857), "b": layer(32631)})


def test_an_empty_layer_is_named(file):
    empty = file('{"type": "FeatureCollection", "features": []}', "b.geojson")
    with pytest.raises(pm.InputError, match="In 'b': The table has no rows"):
        pm.read_places({"a": layer(), "b": empty})


def test_a_swap_is_seen_if_a_few_of_its_rows_are_impossible():
    swapped = {"lat": [-74.0] * 8 + [-118.2] * 2, "lon": [40.7] * 10, "type": ["a"] * 10}
    with pytest.raises(pm.InputError, match="swapped"):
        pm.read_places(swapped)
    two_slips = swapped | {"lat": [34.1] * 8 + [-118.2] * 2, "lon": [-118.2] * 8 + [34.1] * 2}
    assert len(pm.read_places(two_slips)) == 8


@pytest.mark.parametrize("end", [",", ",,"])
def test_separators_at_the_end_of_each_line_make_no_column(end, file):
    places = pm.read_places(file(CLEAN.replace("type", "shop").replace("\n", f"{end}\n"), "a.csv"))
    assert rows_of(places) == ROWS
    assert places.attributes().is_empty()
