"""The views that serve any family: bars, the front of a skyline, and overlap."""

import numpy as np

from patmine.core.errors import OptionError
from patmine.core.options import several
from patmine.patterns.base import Patterns
from patmine.viz import words
from patmine.viz.chart import (
    BLUE,
    GREY,
    PALE,
    SHADES,
    Chart,
    height_of,
    hovering,
    in_legend,
    listing,
    of_group,
    shaded,
    wrapped,
)
from patmine.viz.layout import box_around, labels_beside

_LABELLED = 14


def bars(found: Patterns, count: int = 20) -> Chart:
    """Draw the measure that ranks the patterns."""
    shown, measure = words.best_of(found, count), found.about.ranking[0]
    measure = measure if measure in shown.measures else shown.measures[0]
    values, details = shown.column(measure), np.array(words.details_of(shown))
    texts = np.array([words.figure(measure, value) for value in values.tolist()], object)
    if measure == "count" and "support" in shown.measures:
        texts += [f" ({words.figure('support', share)})" for share in shown.column("support")]
    lengths = np.nan_to_num(values, posinf=1.1 * values[np.isfinite(values)].max(initial=1))
    traces = [
        {"type": "bar", "orientation": "h", "x": lengths[own], "y": own, "text": texts[own]}
        | {"textposition": "outside", "cliponaxis": False, "width": 0.7}
        | {"marker": {"color": of_group(code)["color"]}}
        | hovering(details[own])
        | (in_legend(name) if name else {})
        for code, name, own in words.classes_of(shown)
    ]
    labels = [*map(wrapped, words.names_of(shown))]
    span = [1.2 * lengths.min(initial=0), 1.2 * lengths.max(initial=1e-9)]
    rows = words.plural(found.about.row_noun)
    axis = {"title": {"text": words.with_meaning(measure).replace("rows", rows)}, "range": span}
    return Chart(
        f"{words.plural(found.about.noun).capitalize()} by {words.spoken(measure)}",
        words.extent(len(shown), found),
        traces,
        {"xaxis": axis, "yaxis": listing(labels), "barmode": "overlay"},
        height_of(labels),
    )


def front(found: Patterns, count: int = 1000) -> Chart:
    """Draw the trade-off between the first two measures of a skyline, with any third as a shade."""
    measures = several(found.query.get("skyline"))
    if len(measures) < 2:
        raise OptionError("The front is that of a `skyline=` of two or more measures.")
    across = found.sort(measures[0])
    shown = across[np.unique(np.linspace(0, len(found) - 1, count).round().astype(int))]
    points = np.column_stack([shown.column(name) for name in measures[:2]]).astype(float)
    finite = np.where(np.isfinite(points), points, 0)
    points = np.clip(np.nan_to_num(points), finite.min(0), finite.max(0))
    marker = {"size": 10, "color": BLUE, "line": {"color": "white", "width": 1}}
    if measures[2:]:
        marker |= shaded(shown.column(measures[2]), words.spoken(measures[2]))
    is_staircase = not measures[2:] and "class" not in found.counts
    trace = {"x": points[:, 0], "y": points[:, 1], "mode": "lines+" * is_staircase + "markers"}
    trace |= {"marker": marker, "line": {"shape": "hv", "color": GREY, "width": 1}}
    box = box_around(points, 0.1)
    box[0, 1] += 0.15 * np.ptp(points[:, 0])  # room for labels
    named = np.unique(np.linspace(0, len(shown) - 1, _LABELLED).round().astype(int))
    names = [wrapped(name, 40, 3) for name in words.names_of(shown[named])]
    layout = {
        axis: {"title": {"text": words.with_meaning(measure)}, "range": span}
        for axis, measure, span in zip(("xaxis", "yaxis"), measures, box, strict=False)
    }
    notes = labels_beside(np.vstack([points[named], points]), names, box, (740, 460))
    every = " and ".join(map(words.spoken, measures)).replace(" and ", ", ", len(measures) - 2)
    return Chart(
        f"The best trade-offs between {every}",
        "No pattern beats any of these on one measure without losing on another. "
        + words.extent(len(shown), found, "An even sample,"),
        [trace | hovering(words.details_of(shown))],
        layout | {"annotations": notes},
        460,
    )


def overlap(found: Patterns, count: int = 14) -> Chart:
    """Draw the share of each pattern's rows that each other pattern matches too."""
    words.data_of(found)
    shown, rows = words.best_of(found, count), words.plural(found.about.row_noun)
    matches = shown.transform().astype(np.int32)
    both = (matches.T @ matches).toarray()
    shares = both / np.maximum(both.diagonal(), 1)[:, None]
    np.fill_diagonal(shares, np.nan)
    names = words.names_of(shown)
    whole = [wrapped(name, 70, 6) for name in names]
    details = (
        [
            f"{n:,} {rows} match both<br>{one}<br>{other}"
            for n, other in zip(row, whole, strict=True)
        ]
        for one, row in zip(whole, both, strict=True)
    )
    trace = {"type": "heatmap", "z": shares, "zmin": 0, "zmax": 1, "colorscale": SHADES}
    trace |= {"text": [[f"{s:.0%}" * bool(s >= 0.005) for s in row] for row in shares]}
    trace |= {"texttemplate": "%{text}", "textfont": {"size": 11}, "showscale": False}
    labels = [f"{wrapped(n)}  <b>{i}</b>" for i, n in enumerate(names, 1)]
    across = listing([f"<b>{place + 1}</b>" for place in range(len(shown))])
    return Chart(
        f"Which patterns are about the same {rows}",
        f"Of the {rows} that match the pattern at the left, the share that also match the one "
        f"numbered below. {words.extent(len(shown), found)}",
        [trace | {"xgap": 1, "ygap": 1} | hovering(details)],
        {
            "xaxis": across | {"range": [-0.5, len(shown) - 0.5], "tickangle": 0},
            "yaxis": listing(labels) | {"range": [len(shown) - 0.5, -0.5]},
            "plot_bgcolor": PALE,
        },
        height_of(labels),
    )
