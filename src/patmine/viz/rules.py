"""Views of rules: support against confidence, a network, and a grouped matrix."""

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import counted
from patmine.patterns.base import Patterns
from patmine.rules.result import Rules
from patmine.viz import words
from patmine.viz.chart import (
    HIDDEN,
    INK,
    PALE,
    Chart,
    Spec,
    arrows,
    height_of,
    hovering,
    lines_in,
    listing,
    segments,
    shaded,
    width_of,
    wrapped,
)
from patmine.viz.layout import box_around, labels_beside, places_of, spread
from patmine.viz.views import blank

_LABELLED = 8
_BINS = 70
_GROUPS = _CONSEQUENTS = 14
_OUTLINE: Spec = {"line": {"color": "white", "width": 1}, "opacity": 1}


def scatter(found: Patterns, count: int = 200) -> Chart:
    """Draw support against confidence. The rules that are not among the best are a grey ground."""
    shown = found.head(count)
    everything, points = (_support_and_confidence(rules) for rules in (found, shown))
    if not len(everything):
        return blank("Nothing to draw", f"No rule holds in any of the {found.about.rows}.")
    box, traces = box_around(everything), []
    guide = words.extent(len(shown), found)
    if len(shown) < len(found):
        cells, *edges = np.histogram2d(everything[:, 0], everything[:, 1], _BINS, box)
        ground = {"type": "heatmap", "z": np.log(np.where(cells, cells, np.nan).T), "zmin": 0}
        ground |= {"x": 10 ** edges[0], "y": edges[1], "showscale": False}
        traces.append(ground | {"colorscale": [[0, PALE], [1, "#8b949d"]]})
        guide = guide.replace("left out", "the grey ground, darker where they crowd")
    shown = shown[np.flatnonzero(shown.counts["count"])]
    marker = shaded(shown.column("lift")[::-1], "lift") | _OUTLINE | {"size": 9}
    dots = {"mode": "markers", "x": 10 ** points[::-1, 0], "y": points[::-1, 1], "marker": marker}
    names = [wrapped(name, 38) for name in words.names_of(shown[:_LABELLED])]
    rows = words.plural(found.about.row_noun)
    across = {"type": "log", "range": box[0], "tickformat": ".2~p"}
    across |= {"dtick": "D2"} if np.ptp(box[0]) > 1 else {}
    return Chart(
        "How often each rule applies, and how often it is right",
        f"Lift is how many times more often than by chance a rule is right. {guide}",
        [*traces, dots | hovering(words.details_of(shown)[::-1])],
        {
            "xaxis": across | {"title": {"text": f"support: the share of {rows} with both sides"}},
            "yaxis": {"title": {"text": words.with_meaning("confidence")}, "range": box[1]}
            | {"tickformat": ".3~p"},
            "annotations": labels_beside(points, names, box, (720, 460)),
        },
        460,
    )


def _support_and_confidence(rules: Patterns) -> Array:
    """Return the logarithm of the support, and the confidence, of the rules that occur."""
    occurs = rules.counts["count"] > 0
    support, confidence = (rules.column(name)[occurs] for name in ("support", "confidence"))
    return np.column_stack([np.log10(support), confidence])


def network(found: Rules, count: int = 15) -> Chart:
    """Draw each rule as a dot, with lines from its antecedent's items and arrows to the others."""
    shown = found.head(count)
    sides = [shown.parts[side] for side in shown.part_names]
    items = np.unique(np.concatenate([side.values for side in sides]))
    given, then = (
        np.column_stack([side.owners, len(shown) + items.searchsorted(side.values)])
        for side in sides
    )
    names = shown.vocabulary.names.gather(items)
    labels = [wrapped(name, 18, 3) for name in names]
    sizes = [(50, 44)] * len(shown) + [(width_of(n) + 24, 14 * lines_in(n) + 22) for n in labels]
    pixels = np.array([780, min(160 + 15 * len(sizes), 720)])
    places = spread(places_of(len(sizes), np.vstack([given, then])), np.array(sizes), pixels)
    support, rules, things = shown.column("support"), places[: len(shown)], places[len(shown) :]
    marker = shaded(shown.column("lift"), "lift") | _OUTLINE | {"size": _by_area(support, 24)}
    dots = {"mode": "markers", "x": rules[:, 0], "y": rules[:, 1], "marker": marker}
    notes = [
        {"x": x, "y": y, "text": label, "hovertext": wrapped(name, 70, 6)}
        | {"bgcolor": "#fdf3dc", "bordercolor": "#e69f00", "borderpad": 2, "font": {"size": 11}}
        for (x, y), name, label in zip(things, names, labels, strict=True)
    ]
    # The heads stop half way, where no label hides them.
    starts, ends = places[then[:, 0]], places[then[:, 1]]
    return Chart(
        "Which items lead to which",
        "Each dot is a rule: pale lines bring in its conditions, and an arrow points to what "
        f"follows. A bigger dot has more support. {words.extent(len(shown), found)}",
        [
            segments(places[given[:, 0]], places[given[:, 1]], "#b7c0c9"),
            segments(starts, ends, INK),
            arrows(starts, starts + 0.55 * (ends - starts), 0, INK),
            dots | hovering(words.details_of(shown)),
        ],
        {
            "xaxis": HIDDEN | {"range": [0, pixels[0]]},
            "yaxis": HIDDEN | {"range": [0, pixels[1]]},
            "annotations": notes,
        },
        pixels[1],
    )


def matrix(found: Rules, count: int = 2000) -> Chart:
    """Draw groups of antecedents against consequents (Hahsler and Karpienko 2017)."""
    shown = found.head(count)
    frame = shown.with_measures("lift", "support").to_text()
    frame = frame.select("antecedent", "consequent", "support", pl.col("lift").fill_nan(1))
    frame = frame.with_columns(items=shown.parts["antecedent"].to_series())
    consequents = frame["consequent"].unique(maintain_order=True).head(_CONSEQUENTS)
    frame = frame.filter(pl.col("consequent").is_in(consequents.implode()))
    frame = frame.with_columns(column=pl.col("consequent").cast(pl.Enum(consequents)).to_physical())
    frame = frame.with_columns(group=_groups(frame, len(consequents)))
    groups = frame.group_by("group", maintain_order=True).agg("items")
    places = {group: place for place, group in enumerate(groups["group"])}
    labels = [_group_name(sets, shown) for sets in groups["items"]]
    cells = frame.group_by("group", "column", maintain_order=True).agg(
        pl.col("lift", "support").mean(), pl.len(), pl.col("antecedent", "consequent").first()
    )
    details = (
        f"<b>{counted(cell['len'], 'rule')}</b>, such as<br>"
        + wrapped(f"{cell['antecedent']} → {cell['consequent']}", 70, 6)
        + "".join(f"<br>mean {n}: {words.figure(n, cell[n])}" for n in ("lift", "support"))
        for cell in cells.iter_rows(named=True)
    )
    marker = shaded(cells["lift"].to_numpy(), "mean lift") | _OUTLINE
    marker |= {"size": _by_area(cells["support"].to_numpy(), 24)}
    dots = {"mode": "markers", "x": cells["column"].to_list(), "marker": marker}
    across = listing([wrapped(words.bare(name), 26, 1) for name in consequents])
    across |= {"range": [-0.6, len(consequents) - 0.4], "showgrid": True, "tickangle": -40}
    return Chart(
        "Groups of rules, by what they lead to",
        "A row gathers conditions that lead to the same things, and names its most typical items. "
        f"A bigger dot has more support. {words.extent(len(frame), found, 'It has')}",
        [dots | {"y": [places[group] for group in cells["group"]]} | hovering(details)],
        {
            "xaxis": across | {"title": {"text": "then"}},
            "yaxis": listing(labels) | {"showgrid": True, "title": {"text": "if"}},
        },
        max(height_of(labels), 32 * len(labels)) + 90,
    )


def _groups(frame: pl.DataFrame, width: int) -> Array:
    """Cluster antecedents by their lifts for each consequent. A missing rule has a lift of 1."""
    from scipy.cluster.hierarchy import fcluster, ward

    rows = (frame["antecedent"].rank("dense") - 1).to_numpy()
    if rows.max() < _GROUPS:
        return rows
    lifts = np.ones((rows.max() + 1, width))
    lifts[rows, frame["column"].to_numpy()] = frame["lift"].to_numpy()
    groups: Array = fcluster(ward(np.log1p(lifts)), _GROUPS, "maxclust")[rows]
    return groups


def _group_name(antecedents: pl.Series, rules: Rules) -> str:
    """Name the items that a group has most in excess of all the rules."""
    codes = antecedents.explode(empty_as_null=False).to_numpy()
    distinct, counts = np.unique(codes, return_counts=True)
    expected = (
        np.bincount(rules.parts["antecedent"].values)[distinct] * len(antecedents) / len(rules)
    )
    order = np.argsort((expected - counts) / np.sqrt(expected), kind="stable")
    typical = rules.vocabulary.names.gather(distinct[order[:2]])
    more = f" and {len(distinct) - 2} more" * (len(distinct) > 2)
    items = wrapped(", ".join(map(str, typical)) or "(nothing)", 40)
    return f"{items}{more} ({counted(len(antecedents), 'rule')})"


def _by_area(values: Array, largest: float) -> Array:
    diameters: Array = np.maximum(largest * np.sqrt(values / max(values.max(), 1e-12)), 6)
    return diameters
