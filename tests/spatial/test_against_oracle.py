import math

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine.core.run import Run
from patmine.spatial import periods, snapshots
from patmine.spatial.relations import RELATIONS, Scene
from tests.oracles import spatial as oracle

seeds = st.integers(0, 10**6)
# Whole coordinates put many points at one place, and exactly at the distance.
distances = st.sampled_from([1, 1.5, 2, 2.5, 3, 5])
shares = st.sampled_from([0.01, 0.25, 1 / 3, 0.5, 0.75, 1])


def points_of(seed):
    random = np.random.default_rng(seed)
    size, side = random.integers(2, 24), random.integers(2, 9)
    return [
        (str(random.choice([*"aabbcde"])), *random.integers(0, side, 2).tolist())
        for _ in range(size)
    ]


def frame_of(points, axes=("x", "y")):
    return pl.DataFrame(points, ["feature", *axes], orient="row")


@given(seeds, distances, shares, st.sampled_from([min, max]), st.sampled_from([None, 2, 3]))
def test_colocations(seed, distance, least, score, max_size):
    points, kind = points_of(seed), "rare" if score is max else "prevalent"
    query = {"distance": distance, "kind": kind, "max_size": max_size}
    every = oracle.colocations(points, distance)
    every = {k: v for k, v in every.items() if len(k) <= (max_size or 9)}
    expected = {k: v for k, v in every.items() if score(v[0]) >= least}
    found = pm.mine_colocations(frame_of(points), min_prevalence=least, **query)
    assert {tuple(row["pattern"]): (row["participation"], row["count"]) for row in found} == {
        features: (ratios, len(rows)) for features, (ratios, rows) in expected.items()
    }
    if len(found):
        assert found.rows(-1) == expected[tuple(found[-1]["pattern"])][1]
    best = pm.mine_colocations(frame_of(points), top=3, **query)
    ranked = sorted(every, key=lambda k: (-score(every[k][0]), len(k), k))
    assert [tuple(row["pattern"]) for row in best] == ranked[:3]


@settings(max_examples=50)
@given(seeds, st.sampled_from([(0.5, 0), (179.99, 60), (-70, 89.9)]), st.integers(300, 3000))
def test_colocations_on_the_earth(seed, corner, distance):
    points = [
        (f, (corner[0] + x / 100 + 180) % 360 - 180, corner[1] + y / 100)
        for f, x, y in points_of(seed)
    ]
    found = pm.mine_colocations(
        frame_of(points, ("lon", "lat")), distance=distance, min_prevalence=0.01
    )
    expected = oracle.colocations(points, distance, oracle.great_circle)
    assert {tuple(row["pattern"]): row["participation"] for row in found} == {
        features: ratios for features, (ratios, _) in expected.items()
    }


@settings(max_examples=100)
@given(seeds, distances, shares)
def test_colocation_rules(seed, distance, least):
    points = points_of(seed)
    found = pm.mine_colocation_rules(frame_of(points), distance=distance, min_prevalence=least)
    rules = {(tuple(r["antecedent"]), tuple(r["consequent"])): r["confidence"] for r in found}
    assert rules == oracle.colocation_rules(points, distance, least)
    again = found.evaluate(frame_of(points)).to_polars()
    assert again.select(found.to_polars().columns).equals(found.to_polars())


def ticks_of(seed):
    random = np.random.default_rng(seed)
    n_objects, side = random.integers(2, 8), random.integers(2, 8)
    return [
        {
            o: tuple(random.integers(0, side, 2).tolist())
            for o in range(n_objects)
            if random.random() < seen
        }
        for seen in [1, *random.choice([0, 0.8, 1, 1, 1, 1], random.integers(0, 6))]
    ]


def tracks_of(ticks, axes=("x", "y")):
    rows = [(o, tick, *place) for tick, at in enumerate(ticks) for o, place in at.items()]
    return pm.read_tracks(pl.DataFrame(rows, ["object", "time", *axes], orient="row")).resample(
        1, 0
    )


def groups_in(found):
    covers, times = found.transform().T.toarray(), found.data.ids
    return sorted(
        (row["pattern"], times.filter(own).to_list())
        for row, own in zip(found, covers, strict=True)
    )


@pytest.mark.parametrize("kind", ["convoy", "flock", "swarm"])
@settings(max_examples=150)
@given(seeds, distances, st.integers(2, 4), st.integers(1, 3), st.sampled_from([4, 1000]))
def test_groups(kind, seed, distance, least, min_ticks, at_once):
    ticks, query = ticks_of(seed), {"distance": distance, "min_size": least, "min_ticks": min_ticks}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(snapshots, "_POSITIONS_AT_ONCE", at_once)
        found = pm.mine_groups(tracks_of(ticks), kind=kind, **query)
    expected = oracle.groups(ticks, kind, distance, least, min_ticks)
    assert sorted(found.to_polars().select("pattern", "start", "end", "count").rows()) == sorted(
        (objects, times[0], times[-1], len(times)) for objects, times in expected
    )
    assert groups_in(found) == expected


def test_border_points_of_two_clusters_make_no_swarm_of_their_own():
    # Each of the six border points has one core point on each side within reach, and nothing else.
    border = [(0, 1.5 * i) for i in range(6)]
    wall = [(x, 0.25 * i) for x in (0.99, 1.2) for i in range(-2, 34)]
    places = [*border, *wall, *((-x, y) for x, y in wall)]
    ticks = [dict(enumerate(places))] * 2
    found = pm.mine_groups(tracks_of(ticks), kind="swarm", distance=1, min_size=6, min_ticks=2)
    assert found.to_polars().select("size", "count").rows() == [(78, 2), (78, 2)]


@settings(max_examples=40)
@given(seeds, st.sampled_from([1.1, 1.7, 2.3]))
def test_small_flocks_on_the_earth_are_those_on_a_plane(seed, radius):
    ticks, degree = ticks_of(seed), oracle.RADIUS * math.pi / 180
    moved = [
        {o: (180 + 2 * (x - 2) / degree, 60 + y / degree) for o, (x, y) in at.items()}
        for at in ticks
    ]
    found = pm.mine_groups(
        tracks_of(moved, ("lon", "lat")), kind="flock", distance=radius, min_ticks=1
    )
    assert groups_in(found) == oracle.groups(ticks, "flock", radius, 3, 1)


@pytest.mark.parametrize(("degrees", "n_flocks"), [(29.99, 0), (30.01, 1)])
def test_a_wide_flock_fits_a_cap_of_the_earth(degrees, n_flocks):
    tracks = tracks_of([{0: (10, 60), 1: (130, 60), 2: (-110, 60)}], ("lon", "lat"))
    radius = oracle.RADIUS * math.radians(degrees)
    assert len(pm.mine_groups(tracks, kind="flock", distance=radius, min_ticks=1)) == n_flocks


@settings(max_examples=80)
@given(seeds, st.integers(1, 3), st.integers(1, 9), st.sampled_from(["cell", "regions", None]))
def test_routes(seed, least, max_delay, by):
    random, rows, tracks = np.random.default_rng(seed), [], []
    for owner in range(random.integers(1, 6)):
        times = random.integers(1, 4, random.integers(1, 8)).cumsum().tolist()
        cells = random.integers(0, 3, len(times)).tolist()
        visits = [(f"({10 * c + 5} 5)", time) for c, time in zip(cells, times, strict=True)]
        rows += [
            (owner, t, 10 * c + random.uniform(1, 9), 3, name)
            for c, (name, t) in zip(cells, visits, strict=True)
        ]
        tracks.append(
            [v for i, v in enumerate(visits) if not (by and i and cells[i] == cells[i - 1])]
        )
    frame = pl.DataFrame(rows[::-1], ["object", "time", "x", "y", "category"], orient="row")
    boxes = {f"({x + 5} 5)": shapely.box(x, 0, x + 10, 10) for x in (0, 10, 20)}
    areas = {"cell": {"cell": 10}, "regions": {"regions": boxes}}.get(by, {})
    found = pm.mine_routes(
        frame, min_count=least, max_delay=max_delay, coordinates="planar", **areas
    )
    columns = found.to_polars().select("pattern", "count", "^.*_times$")
    assert {tuple(row[0]): row[1:] for row in columns.rows()} == oracle.routes(
        tracks, least, max_delay
    )


def shape_of(random):
    x, y = random.integers(0, 7, 2)
    width, height = random.integers(1, 4, 2)
    line = shapely.LineString([(x, y), (x + width, y + height - 1)])
    return [shapely.Point(x, y), line, shapely.box(x, y, x + width, y + height)][random.integers(3)]


@settings(max_examples=80)
@given(seeds, st.sets(st.sampled_from(RELATIONS), min_size=1), st.integers(1, 4), st.booleans())
def test_spatial_rules(seed, asked, least, has_taxonomy):
    random = np.random.default_rng(seed)
    shapes = [(name, shape_of(random)) for name in [*"tttttrl", *random.choice([*"trlp"], 6)]]
    above = {"r": ["water"], "l": ["water"]} if has_taxonomy else {}
    found = pm.mine_spatial_rules(
        {"type": [str(name) for name, _ in shapes], "wkt": [shape.wkt for _, shape in shapes]},
        reference="t",
        distance=1 if "close_to" in asked else None,
        relations=sorted(asked),
        taxonomy=above or None,
        min_count=least,
        max_size=2,
    )
    rules = {(*rule["antecedent"], *rule["consequent"]): rule["count"] for rule in found}
    assert rules == oracle.spatial_rules(shapes, "t", 1, asked, above, least)


@settings(max_examples=25)
@given(seeds, st.sampled_from([0.5, -60, 89.9]), st.integers(300, 3000))
def test_rectangles_on_the_earth_lose_no_neighbour(seed, lat, distance):
    points = [(name, 10 + x / 50, lat + y / 100) for name, x, y in points_of(seed)]
    places = pm.read_places(frame_of(points, ("lon", "lat")))
    scene = Scene(places, np.arange(len(points)), distance, Run())
    ((_, rows, _),) = scene.holdings(["close_to"], np.ones(len(places.vocabulary), bool))
    assert np.bincount(rows, minlength=len(points)).tolist() == [
        sum(oracle.great_circle(a[1:], b[1:]) <= distance for b in points) - 1 for a in points
    ]


@settings(max_examples=25)
@given(seeds, st.integers(2, 9), st.integers(20, 50))
def test_the_periodogram(seed, period, length):
    random = np.random.default_rng(seed)
    is_in = np.resize(random.random(period) < 0.5, length) ^ (random.random(length) < 0.05)
    x, shuffles = is_in - is_in.mean(), np.random.default_rng(0)
    chance = [
        np.abs(np.fft.fft(shuffles.permutation(x))[2 : length // 2 + 1]) ** 2 for _ in range(100)
    ]
    found = periods.by_periodogram(np.arange(length), is_in, length, np.random.default_rng(0))
    assert found.keys() == oracle.periods(is_in, np.percentile(np.max(chance, axis=1), 99))


@settings(max_examples=50)
@given(st.lists(st.integers(0, 80), min_size=4, unique=True), st.integers(1, 3))
def test_the_score_of_sparse_observations(ticks, n_in):
    scores = periods.fold_scores(np.array(ticks), np.arange(n_in)[None], 12)[:, 0]
    expected = [oracle.fold_score(ticks[:n_in], ticks[n_in:], period) for period in range(2, 13)]
    assert scores.tolist() == pytest.approx(expected)
