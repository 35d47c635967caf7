from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
import shapely
from scipy.signal import lfilter

import patmine as pm
from patmine.cli import run
from patmine.spatial.visits import named_points
from tests.oracles.spatial import great_circle
from tests.support import DATA, needs_data

TOWN, HERDS = pm.datasets.town(), pm.datasets.herds()
CHECK_INS, COMMUTER = pm.datasets.check_ins(), pm.datasets.commuter()
HOME, WORK, COLLEGE = (1000, 1000), (7000, 2000), (3000, 8000)
MINERS = {
    "colocations": (TOWN, {"distance": 100}),
    "colocation_rules": (TOWN, {"distance": 100, "min_prevalence": 0.3}),
    "spatial_rules": (TOWN, {"reference": "cafe", "distance": 100}),
    "groups": (HERDS, {"distance": 10, "min_ticks": 20}),
    "routes": (CHECK_INS, {"max_delay": "2h", "min_support": 0.2}),
    "fine_routes": (CHECK_INS, {"spread": 300, "max_delay": "2h", "min_support": 0.1}),
    "routines": (COMMUTER, {}),
}


def mined(name, **more):
    data, query = MINERS[name]
    return getattr(pm, f"mine_{name}")(data, **query | more)


@pytest.mark.parametrize("name", MINERS)
def test_results_save_load_and_match_their_data(name, tmp_path):
    found, data = mined(name), MINERS[name][0]
    assert found.to_polars().equals(mined(name, threads=1).to_polars())
    found.save(tmp_path / "found.parquet")
    loaded = pm.load(tmp_path / "found.parquet")
    assert loaded.to_polars().equals(found.to_polars())
    assert repr(loaded) == repr(found)
    assert loaded.transform(data).sum(axis=0).tolist() == found.column("count").tolist()
    assert len(loaded.rows(0, data)) == found[0]["count"]
    assert len(loaded.filter("size >= 2 and count > 0").sort("size")) > 0
    if name not in ("groups", "routines"):
        again = loaded.evaluate(data).to_polars()
        assert again.select(found.to_polars().columns[:6]).equals(found.to_polars()[:, :6])


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("colocations", {"min_prevalence": 1}),
        ("colocations", {"distance": 0.001}),
        ("colocation_rules", {"min_prevalence": 1}),
        ("spatial_rules", {"distance": 0.001}),
        ("spatial_rules", {"min_support": 1}),
        ("groups", {"min_ticks": 99}),
        ("groups", {"kind": "swarm", "min_size": 50}),
        ("routes", {"min_support": 1}),
        ("fine_routes", {"spread": 1}),
        ("routines", {"max_period": "5h"}),
    ],
)
def test_an_empty_result_says_why(name, query, tmp_path):
    found = mined(name, **query)
    assert len(found) == 0
    assert "Nothing was found" in repr(found)
    found.save(tmp_path / "found.parquet")
    assert pm.load(tmp_path / "found.parquet").to_polars().equals(found.to_polars())
    assert found.transform().shape[1] == 0


@pytest.mark.parametrize("name", MINERS)
def test_a_command_gives_what_its_function_does(name, tmp_path, capsys):
    data, query = MINERS[name]
    data.write_csv(tmp_path / "data.csv")
    options = [f"--{key.replace('_', '-')}={value}" for key, value in query.items()]
    assert run([name.replace("_", "-"), str(tmp_path / "data.csv"), *options]) == 0
    assert capsys.readouterr().out == mined(name).to_text().write_csv()


@pytest.mark.parametrize("name", MINERS)
def test_every_view_draws_and_a_report_has_no_map_of_rows(name, tmp_path):
    found = mined(name)
    for view in set(found.views) - {"route-map" * (name == "routes")}:
        assert any(len(trace.x) for trace in found.plot(view).data), view
    found.report(tmp_path / "report.html")
    figures = (tmp_path / "report.html").read_text().partition('id="figures"')[2][:200_000]
    titles = [found.plot(view).layout.title.text for view in {"map"} & set(found.views)]
    assert not any(title in figures for title in titles)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("colocations", "{park, school} stand near each other, with 214 of 900 places;"),
        ("groups", "{0, 1, 2, 3, 4} are together at 30 of 100 ticks, from 10 to 39."),
        ("routes", "office → gym is in 144 of 300 tracks (48.0%), with median times of [1h 3m]."),
        ("routines", "Object 0 repeats a routine every 1d, 80 times, among {(2998 7999),"),
    ],
)
def test_a_report_speaks_in_sentences_and_lists_no_raw_times(name, start, tmp_path):
    mined(name).report(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text().partition('id="figures"')[0]
    assert f"<li>{start}" in text
    assert "1704067200" not in text


def test_routes_by_cell_are_mapped_without_their_data(tmp_path):
    pm.mine_routes(HERDS, cell=200, top=1).save(tmp_path / "found.parquet")
    loaded = pm.load(tmp_path / "found.parquet")
    stops = loaded.plot().data[-1]
    centres = named_points(pl.Series(loaded[0]["pattern"]))
    assert np.column_stack([stops.x, stops.y]) == pytest.approx(centres, abs=5)


def test_planted_colocations_come_first():
    found = mined("colocations", min_prevalence=0.3)
    pairs = {"cafe office", "cafe station", "office station", "park school"}
    assert {" ".join(row["pattern"]) for row in found} == {"cafe office station", *pairs}


def test_a_feature_that_new_places_lack_takes_no_part():
    found = mined("colocations", min_prevalence=0.3).evaluate(
        TOWN.filter(pl.col("feature") != "park")
    )
    assert found.filter("prevalence == 0")[0]["pattern"] == ["park", "school"]


def test_many_features_at_one_point_fit_or_are_refused():
    heap = {"x": [0] * 40, "y": [0] * 40, "type": range(40)}
    assert len(pm.mine_colocations(heap, distance=1)) == 20
    with pytest.raises(pm.TooManyPatterns):
        pm.mine_colocations(heap, distance=1, min_prevalence=1, max_memory="2MB")


def test_distances_take_units_only_on_the_earth():
    two = {"lon": [10, 10], "lat": [50, 50.009], "type": ["a", "b"]}
    assert [len(pm.mine_colocations(two, distance=d)) for d in (1000, "1.001 km", "1mi")] == [
        0,
        1,
        1,
    ]
    with pytest.raises(pm.OptionError, match="no unit"):
        mined("colocations", distance="100m")
    with pytest.raises(pm.OptionError, match="If they are longitude and latitude"):
        pm.mine_colocations({"x": two["lon"], "y": two["lat"], "type": two["type"]}, distance=100)
    with pytest.raises(pm.OptionError, match="Give `distance=`"):
        pm.mine_colocations(two)


@needs_data
def test_houston():
    crimes = pm.read_places(DATA / "spatial" / "houston_crime.csv", feature="offense")
    assert "Set aside 5 rows with missing coordinates" in repr(crimes)
    assert len(pm.mine_colocations(crimes, distance=100, min_prevalence=0.001)) == 2**7 - 8


@pytest.mark.parametrize("kind", ["convoy", "flock", "swarm"])
def test_planted_groups_are_recovered(kind):
    found = mined("groups", kind=kind, min_size=5).to_polars()
    assert sorted(found["pattern"].to_list()) == [[*range(a, a + 5)] for a in range(0, 100, 20)]
    assert found.select("start", "end").unique().rows() == [(10, 39)]


def test_a_swarm_outlasts_its_convoys():
    herds = pm.datasets.herds(20, 300)
    query = {"distance": 10, "min_size": 5, "min_ticks": 60}
    assert len(pm.mine_groups(herds, **query)) == 0
    assert pm.mine_groups(herds, kind="swarm", **query)[0]["count"] == 90
    assert mined("groups", min_size=5).evaluate(herds).column("count").max() == 90


@pytest.mark.parametrize("zone", [None, UTC])
def test_tracks_with_no_common_clock_must_be_resampled(zone):
    start = datetime(2024, 1, 1, tzinfo=zone)
    times = [
        start + timedelta(seconds=60 * t + 7 * o)
        for o, t in HERDS.select("object", pl.col("tick")).with_columns(pl.col("object") % 3).rows()
    ]
    skewed = HERDS.drop("tick").with_columns(time=pl.Series(times))
    with pytest.raises(pm.InputError, match="no common clock"):
        pm.mine_groups(skewed, distance=10)
    found = pm.mine_groups(skewed, distance=20, every="1m", min_size=5, min_ticks=20)
    assert len(found) == 5
    assert abs(found[0]["start"] - start - timedelta(minutes=10)) <= timedelta(minutes=2)
    assert found.rows(0, skewed)[0] == found[0]["start"]


def test_a_tick_with_nothing_in_it_ends_a_convoy():
    pair = {"id": [1, 2] * 4, "t": np.repeat([0.1, 0.2, 0.4, 0.5], 2), "x": [0] * 8, "y": [0] * 8}
    found = pm.mine_groups(pair, distance=1, min_size=2, min_ticks=2)
    assert sorted(found.to_polars().select("start", "end").rows()) == [(0.1, 0.2), (0.4, 0.5)]
    with pytest.raises(pm.InputError, match="two positions"):
        pm.mine_groups(pair | {"id": [1] * 8, "x": range(8)}, distance=1)


def test_cells_on_the_earth_are_squares_in_metres():
    north = {"id": [1] * 200, "t": range(200), "lon": np.linspace(10, 10.1, 200), "lat": [70] * 200}
    found = pm.mine_routes(north, cell="1km", min_count=1, max_gap=0, max_size=2)
    for route in found.to_polars()["pattern"]:
        assert great_circle(*named_points(route)) == pytest.approx(1000, rel=0.02)
    assert len(found) >= 3


@pytest.mark.parametrize("bandwidth", [None, 20_000])
@pytest.mark.parametrize("in_degrees", [False, True])
def test_planted_fine_routes_are_recovered(bandwidth, in_degrees):
    scale = 111_195 if in_degrees else 1
    data = CHECK_INS.with_columns(pl.col("x", "y") / scale)
    query = MINERS["fine_routes"][1] | {"coordinates": "degrees" if in_degrees else "planar"}
    found = pm.mine_fine_routes(data, bandwidth=bandwidth, **query)
    centres = {(*r["pattern"], *(500 * round(x * scale / 500) for x in r["x"])) for r in found}
    assert centres == {
        ("office", "gym", 2000, 3500),
        ("office", "gym", 8000, 6500),
        ("gym", "bar", 3500, 4000),
        ("office", "gym", "bar", 2000, 3500, 4000),
    }
    assert len(found.filter("count >= 55 and count <= 63 and spread <= 300")) == 4


def where_at_noon(found, index):
    noon = found.behaviour(index).drop("tick", "time", "elsewhere").row(12, named=True)
    return tuple(named_points(pl.Series([max(noon, key=noon.get)]))[0].round(-3))


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_period_and_its_two_behaviours_are_recovered(seed):
    found = pm.mine_routines(pm.datasets.commuter(seed=seed))
    assert found.to_polars().select("period", "repeats").rows() == [(86_400, 80), (86_400, 40)]
    assert [where_at_noon(found, index) for index in (0, 1)] == [WORK, COLLEGE]


def test_a_week_is_found_beside_a_day():
    hours = np.arange(24 * 7 * 20)
    at_work = (hours % 24 >= 9) & (hours % 24 < 17) & (hours // 24 % 7 < 5)
    x, y = np.random.default_rng(0).normal(np.where(at_work[:, None], WORK, HOME), 100).T
    assert set(pm.mine_routines({"t": hours, "x": x, "y": y}).column("period")) == {24, 168}


@pytest.mark.parametrize("seed", range(4))
def test_a_period_is_recovered_from_one_hour_in_ten(seed):
    found = pm.mine_routines(pm.datasets.commuter(seen=0.1, seed=seed))
    assert set(found.column("period")) == {86_400}


@pytest.mark.parametrize("method", ["periodogram", "sparse"])
def test_observing_only_by_day_makes_no_period(method):
    shuffled = COMMUTER.with_columns(pl.col("x", "y").shuffle(seed=0))
    by_day = shuffled.filter(pl.col("time").dt.hour().is_between(8, 18))
    assert len(pm.mine_routines(by_day, method=method)) == 0


@pytest.mark.parametrize("seen", [1, 0.8])
def test_wandering_has_no_period(seen):
    random = np.random.default_rng(0)
    x, y = lfilter([1], [1, -0.97], random.normal(size=(2, 5 * 1500)))
    owners, ticks = np.divmod(np.arange(len(x)), 1500)
    walks = pl.DataFrame({"object": owners, "t": ticks, "x": x, "y": y})
    assert len(pm.mine_routines(walks.filter(random.random(len(x)) < seen))) == 0


def test_spatial_rules_join_attributes_and_distances_in_metres(tmp_path):
    lats = np.linspace(60, 61, 60)
    is_port = np.arange(60) % 2 == 0
    # At this latitude, 0.015 degrees east are 830 m, and 0.02 are 1,100.
    towns = {
        "lon": np.where(is_port, 10.015, 10.02),
        "lat": lats,
        "trade": np.where(is_port, "fish", "wool"),
    }
    coast = {"wkt": [shapely.box(5, 50, 10, 70).wkt]}
    layers = {"town": towns, "sea": coast}
    found = pm.mine_spatial_rules(layers, coordinates="degrees", reference="town", distance="1km")
    rule = found[0]
    assert {*rule["antecedent"], *rule["consequent"]} == {"close_to sea", "trade = fish"}
    assert (len(found), rule["count"], rule["confidence"]) == (1, 30, 1)
    found.save(tmp_path / "found.parquet")
    assert pm.load(tmp_path / "found.parquet").rows(0, layers) == [*range(0, 60, 2)]
    with pytest.raises(pm.OptionError, match="Did you mean 'town'"):
        pm.mine_spatial_rules(layers, coordinates="degrees", reference="towns")


def test_the_options_that_a_header_advises_exist():
    line = {"t": [1, 2, 3], "x": [1, 2, 3], "y": [0, 0, 0]}
    assert "`with_ties=True`" in pm.mine_routes(line, cell=1, top=1).header()
    assert len(pm.mine_routes(line, cell=1, top=1, with_ties=True)) == 4
    few = pm.datasets.town(4)
    assert "`alpha=None`" in pm.mine_spatial_rules(few, reference="cafe", distance=100).header()
    assert len(pm.mine_spatial_rules(few, reference="cafe", distance=100, alpha=None))


@pytest.mark.parametrize("miner", [pm.mine_colocations, pm.mine_colocation_rules])
def test_a_report_leaves_out_a_feature_with_one_place(miner, tmp_path):
    names = ["Zelda", "cafe", "cafe", "park", "park"]
    found = miner({"name": names, "x": range(5), "y": [0] * 5}, distance=9)
    found.save(tmp_path / "found.parquet")
    others = {"name": names[1:], "x": range(4), "y": [0] * 4}
    for result in found, pm.load(tmp_path / "found.parquet").evaluate(others):
        result.report(tmp_path / "report.html")
        page = (tmp_path / "report.html").read_text()
        assert "Zelda" in repr(result)
        assert "Zelda" not in page
        assert "cafe" in page
