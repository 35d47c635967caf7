"""The views of places and movement that are not maps."""

import numpy as np

from patmine.core.errors import OptionError, counted
from patmine.data.clock import SECONDS
from patmine.spatial.colocations import Colocations
from patmine.spatial.groups import MovingGroups
from patmine.spatial.routes import TIMES, TimedRoutes
from patmine.spatial.routines import Routines
from patmine.viz import words
from patmine.viz.chart import (
    BLUE,
    GREY,
    OVER_LINES,
    PALE,
    SHADES,
    Chart,
    Spec,
    height_of,
    hovering,
    in_legend,
    listing,
    of_group,
    segments,
    wrapped,
)

_UNITS = {"days": "d", "hours": "h", "minutes": "m", "seconds": "s"}


def participation(found: Colocations, count: int = 20) -> Chart:
    """Draw the share of each feature's places that take part in each set."""
    shown = words.best_of(found, count)
    features, shares = shown.parts["pattern"], shown.parts["participation"].values
    rows, details = np.arange(len(shown)), np.array(words.details_of(shown))
    low, high = (
        np.column_stack([shown.column(n), rows]) for n in ("prevalence", "max_participation")
    )
    traces = [segments(low, high, PALE, 5)]
    for place, code in enumerate(np.unique(features.values).tolist()):
        is_own, name = features.values == code, shown.vocabulary.names[code]
        own = features.owners[is_own]
        traces.append(
            {"mode": "markers", "x": shares[is_own], "y": own}
            | {"marker": of_group(place) | {"size": 10}}
            | hovering(f"{wrapped(name)}, in<br>{text}" for text in details[own])
            | in_legend(name)
        )
    labels = [*map(wrapped, words.names_of(shown))]
    axis = {"title": {"text": "share of the feature's places"}, "tickformat": ".0%"}
    return Chart(
        "How much of each feature takes part",
        f"A set's prevalence is its leftmost dot. {words.extent(len(shown), found)}",
        traces,
        {"xaxis": axis | {"range": [0, 1.03]}, "yaxis": listing(labels)},
        height_of(labels),
    )


def spans(found: MovingGroups, count: int = 20) -> Chart:
    """Draw the time from each group's first tick to its last."""
    if not found.origin.labels:
        raise OptionError("Evaluated groups have no start and end.")
    shown = words.best_of(found, count)
    ends = zip(*(column.to_list() for column in shown.labels().values()), strict=True)
    traces = [
        {"mode": "lines+markers", "x": own, "y": [row, row], "line": {"color": BLUE, "width": 5}}
        | {"marker": {"color": BLUE, "size": 9}}
        | hovering([details] * 2)
        for row, (own, details) in enumerate(zip(ends, words.details_of(shown), strict=True))
    ]
    labels = [*map(wrapped, words.names_of(shown))]
    parted = "A swarm may part in between. " * (found.query["kind"] == "swarm")
    return Chart(
        f"When the {words.plural(found.about.noun)} start and end",
        parted + words.extent(len(shown), found),
        traces,
        {"xaxis": {"title": {"text": "time"}}, "yaxis": listing(labels)},
        height_of(labels),
    )


def steps(found: TimedRoutes, count: int = 15) -> Chart:
    """Draw each route along the median times of its steps."""
    shown = words.best_of(found, count)
    least, medians, greatest = (shown.parts[name] for name in TIMES)
    size, unit = _unit(shown, float(np.nanmax(medians.values, initial=0)))
    traces: list[Spec] = []
    for row, details in enumerate(words.details_of(shown)):
        times = np.append(0, medians.row(row).cumsum()) / size
        spelt = (map(shown.spell_time, part.row(row)) for part in (least, medians, greatest))
        ranges = [f"after {b} ({a} to {c})<br>{details}" for a, b, c in zip(*spelt, strict=True)]
        names = shown.vocabulary.names.gather(shown.parts["pattern"].row(row))
        traces.append(
            {"mode": "lines+markers+text", "x": times, "y": [row] * len(times), "cliponaxis": False}
            | {"text": [wrapped(name, 18, 1) for name in names], "textposition": "top center"}
            | {"line": {"color": GREY, "width": 1.5}, "marker": {"color": BLUE, "size": 9}}
            | hovering([details, *ranges])
        )
    labels = [counted(count, "track") for count in shown.counts["count"].tolist()]
    return Chart(
        f"How long the {words.plural(found.about.noun)} take",
        f"Each step is as long as its median time. {words.extent(len(shown), found)}",
        traces,
        {"xaxis": {"title": {"text": f"{unit} from the first visit"}}}
        | {"yaxis": listing(labels) | {"range": [len(labels) - 0.5, -1]}},
        34 * len(labels) + 20,
    )


def schedule(found: Routines, count: int = 6) -> Chart:
    """Draw where the object is at each tick of each routine's period."""
    shown = words.best_of(found, count)
    traces, notes = [], []
    labels: list[str] = []
    for index, routine in enumerate(shown):
        frame = shown.behaviour(index)
        chances = frame.drop("tick", "time")
        every = shown.spell_time(routine["period"])
        heading = (
            f"object {routine['object']}, every {every}, {counted(routine['repeats'], 'time')}"
        )
        notes.append(
            {
                "text": f"<b>{wrapped(heading, 90, 1)}</b>",
                "x": 0,
                "xanchor": "left",
                "y": len(labels),
            }
            | OVER_LINES
        )
        first, labels = len(labels) + 1, [*labels, "", *map(wrapped, chances.columns)]
        offsets = [shown.spell_time(routine["period"] * t / len(frame)) for t in frame["tick"]]
        traces.append(
            {"type": "heatmap", "z": chances.to_numpy().T, "y": np.arange(first, len(labels))}
            | {"x": np.linspace(0, 1, len(frame) + 1), "zmin": 0, "zmax": 1, "ygap": 2}
            | {"colorscale": SHADES, "showscale": False}
            | hovering(
                [
                    f"{o}: {'unseen' if c is None else f'{c:.0%}'}"
                    for o, c in zip(offsets, own, strict=True)
                ]
                for own in chances
            )
        )
    periods, places = np.unique(shown.column("period")), np.linspace(0, 1, 5)
    marks = [shown.spell_time(periods[0] * p) if len(periods) == 1 else f"{p:.0%}" for p in places]
    axis = {"title": {"text": "time into the period"}, "tickvals": places, "ticktext": marks}
    return Chart(
        "Where each object is, and when",
        f"Darker is a higher chance of being at the spot. {words.extent(len(shown), found)}",
        traces,
        {"xaxis": axis | {"range": [0, 1]}, "yaxis": listing(labels), "annotations": notes},
        height_of(labels),
    )


def _unit(found: TimedRoutes, longest: float) -> tuple[float, str]:
    """Return the size and the name of the unit that suits a length of time."""
    if not found.origin.reading["has_real_times"]:
        return 1, "time"
    name = next((name for name, unit in _UNITS.items() if longest >= 2 * SECONDS[unit]), "seconds")
    return float(SECONDS[_UNITS[name]]), name
