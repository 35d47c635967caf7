"""Subgraphs, drawn side by side."""

import math
from collections import Counter

import numpy as np

from patmine.data.graphs import NO_LABEL
from patmine.graphs.result import GraphPatterns
from patmine.viz import words
from patmine.viz.chart import (
    COLOURS,
    GREY,
    HIDDEN,
    INK,
    Chart,
    Spec,
    arrows,
    hovering,
    segments,
    wrapped,
)
from patmine.viz.layout import places_of

_COLUMNS = 3
_CELL = np.array([280, 200])  # in pixels, which are also the axes' units
_LONGEST_EDGE = 46


def drawings(found: GraphPatterns, count: int = 9) -> Chart:
    """Draw each subgraph, with the labels of its vertices and edges."""
    shown = words.best_of(found, count)
    rows, captions = [*shown], _captions(shown)
    labels = Counter(label for row in rows for label in row["vertices"])
    # The commonest label is grey, so that the others stand out.
    tints = dict(zip((label for label, _ in labels.most_common()), (GREY, *COLOURS), strict=False))
    kinds = Counter(edge["label"] for row in rows for edge in row["edges"])
    usual = kinds.most_common(1)[0][0] if kinds else NO_LABEL
    traces: list[Spec] = []
    notes: list[Spec] = []
    for place, (row, details) in enumerate(zip(rows, words.details_of(shown), strict=True)):
        edges = np.array([(e["source"], e["target"]) for e in row["edges"]], int).reshape(-1, 2)
        points = places_of(len(row["vertices"]), edges)
        points -= (points.max(0) + points.min(0)) / 2
        scale = min(_LONGEST_EDGE, *((_CELL - [50, 75]) / np.maximum(np.ptp(points, 0), 1e-9)))
        middle = (np.array(divmod(place, _COLUMNS)[::-1]) + 0.5) * _CELL
        points, size = middle + scale * points, min(24, 0.62 * scale)
        starts, ends = points[edges[:, 0]], points[edges[:, 1]]
        traces.append(
            arrows(starts, ends, size / 2) if shown.directed else segments(starts, ends, GREY, 1.5)
        )
        outline = {"color": [tints.get(label, INK) for label in row["vertices"]], "width": 2}
        texts = [wrapped(label, 12, 1) * (label != NO_LABEL) for label in row["vertices"]]
        is_short = max(map(len, texts)) <= 2
        traces.append(
            {"mode": "markers+text", "x": points[:, 0], "y": points[:, 1], "text": texts}
            | {"marker": {"size": size if is_short else 11, "color": "white", "line": outline}}
            | {"textposition": "middle center" if is_short else "top center"}
            | {"textfont": {"size": min(12, 0.7 * size)}}
            | hovering(f"{wrapped(label, 70, 4)}, in<br>{details}" for label in row["vertices"])
        )
        notes += [
            {"x": x, "y": y, "text": wrapped(edge["label"], 10, 1), "bgcolor": "white"}
            | {"font": {"size": 10, "color": COLOURS[5]}, "borderpad": 0}
            for (x, y), edge in zip((starts + ends) / 2, row["edges"], strict=True)
            if edge["label"] != usual
        ]
        below = min(points[:, 1].max() + 28, middle[1] + 0.44 * _CELL[1])
        notes.append({"x": middle[0], "y": below, "text": captions[place], "font": {"size": 11}})
    width, height = _CELL * [min(len(rows), _COLUMNS), math.ceil(len(rows) / _COLUMNS)]
    plain = f"An edge with no label shown has the label {usual!r}. " * (usual != NO_LABEL)
    layout = {
        "xaxis": HIDDEN | {"range": [0, width]},
        "yaxis": HIDDEN | {"range": [height, 0], "scaleanchor": "x"},
        "annotations": notes,
    }
    title = words.plural(found.about.noun).capitalize()
    return Chart(title, plain + words.extent(len(shown), found), traces, layout, height)


def _captions(shown: GraphPatterns) -> list[str]:
    captions = [
        f"in {count:,} of {shown.about.rows} ({words.figure('support', count / shown.n_rows)})"
        for count in shown.counts["count"].tolist()
    ]
    for _, name, own in words.classes_of(shown):
        for place in own if name else ():
            inside, outside = (words.figure(m, shown.column(m)[place]) for m in ("tpr", "fpr"))
            captions[place] = f"in {inside} of {wrapped(name, 20, 1)}, {outside} of the rest"
    return captions
