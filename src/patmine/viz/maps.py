"""Maps of places and tracks. They have no tiles, so they need no network."""

import math

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, counted
from patmine.core.ragged import Ragged
from patmine.data.surface import METRES_A_DEGREE, Surface
from patmine.io.shapes import shapely
from patmine.patterns.base import Patterns
from patmine.spatial.fine_routes import FineRoutes
from patmine.spatial.groups import MovingGroups
from patmine.spatial.routes import TimedRoutes
from patmine.spatial.routines import Routines
from patmine.spatial.rules import SpatialRules
from patmine.spatial.visits import named_points
from patmine.viz import words
from patmine.viz.chart import (
    GREY,
    Chart,
    Spec,
    arrows,
    hovering,
    in_legend,
    of_group,
)

_MOST_DOTS = 3000  # in one trace
_MOST_OUTLINES = 500
_FAINT = "#c9cfd6"
_HEIGHT = 540
_SAMPLED = f"Of a kind of dot, an even sample of at most {_MOST_DOTS:,} is drawn. "
_BESIDE: Spec = {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top", "itemsizing": "constant"}


def row_map(found: Patterns, count: int = 6) -> Chart:
    """Draw the data, with the rows of the first pattern, or of the first few groups, marked."""
    words.data_of(found)
    if isinstance(found, MovingGroups):
        return _group_map(found, count)
    if isinstance(best := found.head(1), Routines):
        return _spot_map(best)
    return _rule_map(best) if isinstance(best, SpatialRules) else _colocation_map(best)


def route_map(found: TimedRoutes, count: int = 8) -> Chart:
    """Draw each route as arrows between its cells, regions or discs."""
    shown, surface = words.best_of(found, count), Surface(found.origin.reading["is_geographic"])
    stops, areas = _stops(shown, surface)
    traces = [_outlines(areas, _FAINT) | {"fill": "toself", "fillcolor": "rgba(0,0,0,0.03)"}]
    counts, span = shown.counts["count"], np.ptp(stops.values, axis=0).max()
    details = words.details_of(shown)
    for index, name in enumerate(words.names_of(shown)):
        # Routes that share a step would otherwise hide each other.
        turn = 2 * math.pi * index / len(shown)
        points = stops.row(index) + span / 80 * np.array([math.cos(turn), math.sin(turn)])
        colour = of_group(index)["color"]
        line = {"color": colour, "width": 1 + 2.5 * counts[index] / max(counts.max(), 1)}
        heads = arrows(points[:-1], points[1:], 6, colour) | {"line": line}
        traces.append(
            heads | {"marker": heads["marker"] | {"size": [0, 16, 0] * (len(points) - 1)}}
        )
        label = in_legend(f"{counts[index]:,}: {name}")
        traces.append(
            _dots(points, of_group(index), 8) | label | hovering([details[index]] * len(points))
        )
    guide = "The legend counts the tracks that take each route. " + words.extent(len(shown), found)
    title = f"Where the {words.plural(found.about.noun)} go"
    return Chart(title, guide, traces, _axes(surface, np.vstack(areas)), _HEIGHT)


def _stops(shown: TimedRoutes, surface: Surface) -> tuple[Ragged, list[Array]]:
    """Return the middle of each step of each route, and the rings about the steps."""
    pattern, regions = shown.parts["pattern"], shown.origin.reading["regions"]
    names = shown.vocabulary.names.gather(pattern.values)
    if regions:
        middles = shapely().point_on_surface(shapely().from_wkt([regions[name] for name in names]))
        rings = _rings(shapely().from_wkt([*regions.values()]))
        return pattern.with_values(shapely().get_coordinates(middles)), rings
    if isinstance(shown, FineRoutes):
        points = np.column_stack([shown.parts[axis].values for axis in "xy"])
        turns, sizes = np.linspace(0, 2 * math.pi, 40), shown.parts["radii"].values
        shape = np.column_stack([np.cos(turns), np.sin(turns)])
    elif "cell" in shown.query:
        points, sizes = named_points(names), np.full(len(names), shown.query["cell"] / 2)
        shape = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    else:
        raise OptionError("Categories have no one place. Mine fine routes to map them.")
    sizes = sizes / (METRES_A_DEGREE if surface.is_geographic else 1)
    discs = np.unique(np.column_stack([points, sizes]), axis=0)
    rings = [[x, y] + size * shape * [_stretch(surface, y), 1] for x, y, size in discs]
    return pattern.with_values(points), rings


def _colocation_map(best: Patterns) -> Chart:
    places, takes_part = best.data, best.transform().toarray()[:, 0]
    names = best.vocabulary.names.gather(
        np.concatenate([best.parts[n].values for n in best.part_names])
    )
    idle, traces = [], []
    for place, code in enumerate(places.vocabulary.codes_of(names)):
        # Dots that stand together show beneath each other.
        is_own, size = places.features == code, 4 + 5 * (len(names) - 1 - place) / (len(names) - 1)
        faint = of_group(place) | {"opacity": 0.18}
        idle.append(_dots(places.xy[is_own & ~takes_part], faint, 5))
        label = f"{names[place]}: {np.sum(is_own & takes_part):,} of {np.sum(is_own):,}"
        traces.append(
            _dots(places.xy[is_own & takes_part], of_group(place), size) | in_legend(label)
        )
    guide = "Strong dots stand with one of every other feature, and faint ones do not. "
    guide += _SAMPLED * (max(len(trace["x"]) for trace in idle + traces) == _MOST_DOTS)
    title = f"Where the places of {words.names_of(best)[0]} stand together"
    return Chart(
        title, guide + _first(best), idle + traces, _axes(places.surface, places.xy), _HEIGHT
    )


def _rule_map(best: SpatialRules) -> Chart:
    scene, holds = best.data.scene, best.transform().toarray()[:, 0]
    fails = best.data.ids.is_in(best.exceptions(0)).to_numpy()
    middles = (scene.bounds[:, :2] + scene.bounds[:, 2:]) / 2
    own, others = middles[scene.references], np.delete(np.arange(len(middles)), scene.references)
    is_point = ~np.isnan(scene.places.xy[:, 0])
    traces = [
        _outlines(_rings(_few(scene.shapes[~is_point], _MOST_OUTLINES)), _FAINT),
        _dots(middles[others[is_point[others]]], {"color": _FAINT}, 3),
    ]
    kinds = {"do not meet its condition": ~holds & ~fails, "follow it": holds, "break it": fails}
    markers = {"color": GREY, "symbol": "circle-open"}, of_group(0), of_group(1)
    for (label, is_so), marker in zip(kinds.items(), markers, strict=True):
        traces.append(_dots(own[is_so], marker, 7) | in_legend(f"{is_so.sum():,} {label}"))
    guide = f"A dot for each {best.query['reference']}, among the other places in grey. "
    guide += _SAMPLED * (len(middles) > _MOST_DOTS) + _first(best)
    return Chart(words.names_of(best)[0], guide, traces, _axes(scene.places.surface, own), _HEIGHT)


def _group_map(found: MovingGroups, count: int) -> Chart:
    shown, timeline = words.best_of(found, count), found.data
    tracks, together = timeline.tracks, shown.transform().tocsc()
    codes = tracks.objects.codes_of(shown.vocabulary.names)
    traces, seen = [_dots(tracks.xy, {"color": _FAINT}, 2)], []
    details = words.details_of(shown)
    for index, name in enumerate(words.names_of(shown)):
        rows = together.indices[together.indptr[index] : together.indptr[index + 1]]
        positions = np.sort(timeline.present.take(rows).values)
        positions = positions[
            np.isin(tracks.owners[positions], codes[shown.parts["pattern"].row(index)])
        ]
        ticks = timeline.ticks[np.searchsorted(timeline.times, tracks.times[positions])]
        breaks = np.flatnonzero((np.diff(ticks) != 1) | (np.diff(tracks.owners[positions]) != 0))
        paths = np.split(tracks.xy[positions], breaks + 1)
        marker, starts = of_group(index), tracks.xy[positions[ticks == ticks.min(initial=2**62)]]
        traces.append(_outlines(paths, marker["color"]))
        traces.append(
            _dots(starts, marker, 8) | in_legend(name) | hovering([details[index]] * len(starts))
        )
        seen.append(tracks.xy[positions])
    guide = "Lines are the members' paths while they are together, from the large dots. Grey dots "
    guide += f"are a sample of all positions. {words.extent(len(shown), found)}"
    points = np.vstack(seen)
    axes = _axes(tracks.surface, points if len(points) else tracks.xy)
    return Chart(f"Where the {words.plural(found.about.noun)} go", guide, traces, axes, _HEIGHT)


def _spot_map(best: Routines) -> Chart:
    tracks, (routine,) = best.data.tracks, best
    xy = tracks.xy[best.transform().toarray()[:, 0]]
    shares = np.nanmean(np.reshape(routine["probabilities"], (len(routine["pattern"]), -1)), axis=1)
    traces = [_dots(xy, {"color": GREY, "opacity": 0.4}, 3)]
    names = best.vocabulary.names.gather(best.parts["pattern"].values)
    for place, (name, point) in enumerate(zip(names, named_points(names), strict=True)):
        marker = of_group(place) | {"opacity": 0.7}
        label = in_legend(f"{name}: {shares[place]:.0%} of the time")
        traces.append(_dots(point[None], marker, 12 + 24 * math.sqrt(shares[place])) | label)
    guide = f"Grey dots are its positions in the {counted(routine['repeats'], 'repeat')}. "
    guide += _SAMPLED * (len(xy) > _MOST_DOTS) + _first(best)
    title = f"The spots of object {routine['object']}, every {best.spell_time(routine['period'])}"
    return Chart(title, guide, traces, _axes(tracks.surface, xy), _HEIGHT)


def _first(best: Patterns) -> str:
    return f"This is the first {best.about.noun}. Slice the result to map another."


def _few(rows: Array, most: int) -> Array:
    return np.take(rows, np.linspace(0, len(rows) - 1, min(len(rows), most), dtype=int), axis=0)


def _dots(xy: Array, marker: Spec, size: float) -> Spec:
    x, y = _few(xy, _MOST_DOTS).T
    return {"mode": "markers", "x": x, "y": y, "marker": marker | {"size": size}}


def _rings(shapes: Array) -> list[Array]:
    """Return the lines, and the borders of the polygons, among some geometries."""
    parts = shapely().get_parts(shapely().get_parts(shapes))
    lines = [*shapely().get_rings(parts), *parts[shapely().get_dimensions(parts) == 1]]
    return [shapely().get_coordinates(line) for line in lines]


def _outlines(lines: list[Array], colour: str) -> Spec:
    gap = np.full((1, 2), np.nan)
    x, y = np.vstack([gap, *(part for line in lines for part in (line, gap))]).T
    return {"mode": "lines", "x": x, "y": y, "line": {"color": colour, "width": 1}}


def _stretch(surface: Surface, lat: float) -> float:
    """Return how many units of the first coordinate are as long as one of the second."""
    return 1 / max(math.cos(math.radians(lat)), 0.05) if surface.is_geographic else 1


def _axes(surface: Surface, points: Array) -> Spec:
    """Frame the points in their true proportions, but for a few that stray far."""
    low, high = np.quantile(points, [0.01, 0.99], axis=0)
    spread = (high - low).max() or 1
    near = points[((points >= low - spread / 3) & (points <= high + spread / 3)).all(axis=1)]
    (left, bottom), (right, top) = near.min(axis=0) - spread / 20, near.max(axis=0) + spread / 20
    x, y = ("longitude", "latitude") if surface.is_geographic else "xy"
    ratio = {"scaleanchor": "x", "scaleratio": _stretch(surface, (bottom + top) / 2)}
    return {
        "xaxis": {"title": {"text": x}, "range": [left, right], "exponentformat": "none"},
        "yaxis": {"title": {"text": y}, "range": [bottom, top], "exponentformat": "none"} | ratio,
        "legend": _BESIDE,
    }
