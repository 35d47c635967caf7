"""Views of contrasts in any language: the rates with their intervals, and ROC space."""

from dataclasses import replace

import numpy as np

from patmine.contrast.findings import Findings
from patmine.contrast.groups import PERIODS
from patmine.core.arrays import Array
from patmine.viz import words
from patmine.viz.chart import (
    GREY,
    PALE,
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
from patmine.viz.layout import labels_beside

_LABELLED = 12


def rates(found: Findings, count: int = 20) -> Chart:
    """Draw the rate or the mean in each pattern's rows, against that in the others."""
    shown, rows = words.best_of(found, count), words.plural(found.about.row_noun)
    is_mean, is_change = "target_mean" in found.fact_names, found.origin.labels["class"] == PERIODS
    own, rest = _means(shown) if is_mean else _rates(shown, is_change)
    places, details = np.arange(len(shown)), np.array(words.details_of(shown))
    classes = [*words.classes_of(shown)]
    traces = [segments(np.c_[own[0], places], np.c_[rest[0], places], PALE, 5)]
    for code, name, held in classes:
        name = "after" if is_change else name if classes[1:] else f"{rows} with the pattern"
        dots = _dots(own[:, held], held, of_group(0 if is_change else code), is_mean)
        is_named = not is_change or code == classes[0][0]
        traces.append(dots | hovering(details[held]) | (in_legend(name) if is_named else {}))
    others = _dots(rest, places, {"color": GREY, "symbol": "square", "size": 6}, is_mean)
    others |= {"mode": "markers"} | in_legend("before" if is_change else f"all other {rows}")
    traces.append(others | hovering(_text(level, is_mean) for level in rest[0]))
    target = found.query.get("target") or "the target"
    if is_change:
        title, axis = "What has changed", f"share of {rows} with the pattern"
    elif is_mean:
        title, axis = f"Where {target} is higher or lower", f"mean {target}"
    elif classes[1:]:
        title, axis = "Where each class is more common", f"share of {rows} in the pattern's class"
    else:
        title, axis = f"Where {classes[0][1]} is more common", f"share with {classes[0][1]}"
    labels = [*map(wrapped, words.names_of(shown))]
    sizes = [f"{size:,}" for size in shown.counts["count"]]
    return Chart(
        title,
        f"Whiskers are 95% intervals, and the {rows} with each pattern are counted at the right. "
        + words.extent(len(shown), found),
        [*traces, {"x": [], "y": [], "yaxis": "y2"}],
        {
            "xaxis": {"title": {"text": wrapped(axis, 70, 1)}}
            | ({} if is_mean else {"tickformat": ".3~p", "rangemode": "tozero"}),
            "yaxis": listing(labels) | {"ticklabelstandoff": 16},
            "yaxis2": listing(sizes)
            | {"overlaying": "y", "side": "right", "tickfont": {"color": GREY}},
        },
        max(height_of(labels), 36 * len(labels)) + 10,
    )


def _rates(shown: Findings, is_change: bool) -> tuple[Array, Array]:
    """Return the rate and the ends of its interval: in each pattern's rows, and in the rest."""
    a, b, target, other = (shown.counts[name] for name in shown.count_names[1:5])
    if not is_change:
        return _interval(shown, a, b), _interval(shown, target - a, other - b)
    sides = _interval(shown, a, target - a), _interval(shown, b, other - b)
    is_after = shown.counts["class"] == PERIODS.index("after")
    return np.where(is_after, *sides), np.where(~is_after, *sides)


def _interval(shown: Findings, hits: Array, misses: Array) -> Array:
    cells = {"count": hits + misses, "count_target": hits, "count_other": misses}
    counted = replace(shown, counts=shown.counts | cells)
    return np.array([counted.column(f"confidence{end}") for end in ("", "_low", "_high")])


def _means(shown: Findings) -> tuple[Array, Array]:
    mean, margin, other = map(shown.column, ("target_mean", "target_margin", "other_mean"))
    return np.array([mean, mean - margin, mean + margin]), np.array([other] * 3)


def _dots(levels: Array, places: Array, marker: Spec, is_mean: bool) -> Spec:
    level, low, high = levels
    whiskers = {"array": high - level, "arrayminus": level - low, "color": marker["color"]}
    return {
        "mode": "markers+text",
        "x": level,
        "y": places,
        "text": [_text(value, is_mean) for value in level],
        "textposition": "top center",
        "textfont": {"size": 11},
        "cliponaxis": False,
        "marker": {"size": 9} | marker,
        "error_x": whiskers | {"thickness": 1.5, "width": 3},
    }


def _text(level: float, is_mean: bool) -> str:
    return words.figure("mean" if is_mean else "confidence", float(level))


def roc(found: Findings, count: int = 500) -> Chart:
    """Draw each pattern's support in its class against its support in the other rows."""
    shown, rows = words.best_of(found, count), words.plural(found.about.row_noun)
    points = np.column_stack([shown.column("fpr"), shown.column("tpr")])
    details, classes = np.array(words.details_of(shown)), [*words.classes_of(shown)]
    top = min(1.15 * np.nanmax(points, initial=0.001), 1.03)
    box = np.array([[-0.02 * top, top]] * 2)
    traces = [segments(np.zeros((1, 2)), np.ones((1, 2)))]
    traces[0]["line"] |= {"dash": "dot"}
    for code, name, own in classes:
        marker = of_group(code) | {"size": 9, "line": {"color": "white", "width": 1}}
        dots = {"mode": "markers", "x": points[own, 0], "y": points[own, 1], "marker": marker}
        traces.append(dots | hovering(details[own]) | in_legend(name))
    named = np.concatenate([own[: max(_LABELLED // len(classes), 1)] for _, _, own in classes])
    names = [wrapped(name, 38) for name in words.names_of(shown[named])]
    notes = labels_beside(np.vstack([points[named], points]), names, box, (780, 500))
    chance = {"x": 0.9 * top, "y": 0.9 * top, "text": "no better than chance"}
    axis = {"range": box[0], "tickformat": ".3~p"}
    return Chart(
        "How much of its class each pattern catches, and how much of the rest",
        f"The nearer to the top left, the better. {words.extent(len(shown), found)}",
        traces,
        {
            "xaxis": axis | {"title": {"text": f"share of the other {rows} that it matches"}},
            "yaxis": axis | {"title": {"text": "share of its class that it matches"}},
            "annotations": [*notes, chance | {"font": {"color": GREY}, "bgcolor": "white"}],
        },
        500,
    )
