"""The views of phrases and of topics."""

import numpy as np

from patmine.core.errors import OptionError
from patmine.text.result import Phrases
from patmine.text.topics.result import Topics
from patmine.viz import words
from patmine.viz.chart import BLUE, HIDDEN, Chart, Spec, hovering, listing, of_group, wrapped
from patmine.viz.layout import box_around, labels_beside

_LABELLED = 25
_COLUMNS = 3
_LABEL_SHARE = 0.58  # of a panel's width
_ROW_PIXELS, _HEADING_ROWS = 19, 2


def attraction(found: Phrases, count: int = 300) -> Chart:
    """Draw how often each phrase occurs against how strongly its words attract."""
    learnt_or_held = (name for name in ("quality", "pmi") if name in found.measures)
    measure = next(learnt_or_held, "significance" if found.data is None else "pmi")
    shown = words.best_of(found, count).with_measures(measure)
    shown = shown.take(
        np.flatnonzero(np.isfinite(shown.column(measure)) & (shown.column("count") > 0))
    )
    if not len(shown):
        raise OptionError("This view is of phrases of two or more words that occur.")
    points = np.column_stack([np.log10(shown.column("count")), shown.column(measure)])
    box = box_around(points, 0.08)
    box[0, 1] += 0.15 * (box[0, 1] - box[0, 0])  # room for labels
    names = [wrapped(name, 40, 1) for name in words.names_of(shown[:_LABELLED])]
    trace = {"mode": "markers", "x": shown.column("count"), "y": points[:, 1]}
    trace |= {"marker": {"size": 8, "color": BLUE, "opacity": 0.7}}
    layout = {
        "xaxis": {
            "title": {"text": "occurrences"},
            "type": "log",
            "minorloglabels": "complete",
            "dtick": "D2",
            "range": box[0],
        },
        "yaxis": {"title": {"text": words.with_meaning(measure)}, "range": box[1]},
        "annotations": labels_beside(points, names, box, (780, 460)),
    }
    return Chart(
        f"Phrases by occurrences and {words.spoken(measure)}",
        f"Those at the top hold together best. {words.extent(len(shown), found)}",
        [trace | hovering(words.details_of(shown))],
        layout,
        460,
    )


def topics(found: Topics, count: int = 120) -> Chart:
    """Draw a panel of bars for each topic, all on one scale."""
    shown, measure = words.best_of(found, count), found.about.ranking[0]
    values, details = shown.column(measure), np.array(words.details_of(shown))
    names = np.array([wrapped(name, 26, 1) for name in words.names_of(shown)])
    codes, sizes = np.unique(shown.counts["topic"], return_counts=True)
    n_columns = 2 if len(codes) == 4 else min(len(codes), _COLUMNS)
    n_rows, depth = -(-len(codes) // n_columns), int(sizes.max())
    span = [min(values.min(), 0), 1.35 * max(values.max(), 1e-9)]
    traces, layout = [], Spec(annotations=[])
    for place, code in enumerate(codes.tolist()):
        own, (row, column) = np.flatnonzero(shown.counts["topic"] == code), divmod(place, n_columns)
        suffix = str(place + 1) * bool(place)
        across = [(column + _LABEL_SHARE) / n_columns, (column + 1) / n_columns]
        down = [
            1 - (row + 1) / n_rows,
            1 - (row + _HEADING_ROWS / (depth + _HEADING_ROWS)) / n_rows,
        ]
        traces.append(
            {"type": "bar", "orientation": "h", "x": values[own], "y": np.arange(len(own))}
            | {"text": [words.figure(measure, value) for value in values[own].tolist()]}
            | {
                "textposition": "outside",
                "cliponaxis": False,
                "width": 0.7,
                "constraintext": "none",
            }
            | {"marker": {"color": of_group(code)["color"]}}
            | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
            | hovering(details[own])
        )
        rows = listing([*names[own].tolist(), *[""] * (depth - len(own))]) | {"automargin": False}
        layout[f"xaxis{suffix}"] = HIDDEN | {
            "domain": across,
            "range": span,
            "anchor": f"y{suffix}",
        }
        layout[f"yaxis{suffix}"] = rows | {"domain": down, "anchor": f"x{suffix}"}
        layout["annotations"].append(
            {
                "text": f"<b>Topic {shown.origin.labels['topic'][code]}</b>",
                "x": across[0],
                "y": down[1],
            }
            | {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        )
    return Chart(
        f"The phrases of each topic, by {words.spoken(measure)}",
        words.extent(len(shown), found),
        traces,
        layout,
        n_rows * (depth + _HEADING_ROWS) * _ROW_PIXELS,
    )
