"""VAX (Popolin Neto and Paulovich 2021): patterns against columns, and a map of their rows."""

from typing import NamedTuple

import numpy as np
import polars as pl

from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.errors import OptionError, counted
from patmine.data.conditions import Condition
from patmine.data.table import Table
from patmine.viz import words
from patmine.viz.chart import (
    GREY,
    HIDDEN,
    PALE,
    Chart,
    Spec,
    escaped,
    hovering,
    in_legend,
    listing,
    of_group,
    wrapped,
)
from patmine.viz.layout import flattened

_CANDIDATES = 2000
_MOST_COLUMNS = 7
_BINS = 12
_MAPPED = 3000
_FIGURES = {
    "share of its class": "tpr",
    "rows covered so far": "support",
    "Fisher's p": "p_value",
}


class _Bins(NamedTuple):
    """A column cut for a histogram: each row's bin or -1, and what the bins stand for."""

    of_rows: Array
    names: list[str]
    is_ordered: bool

    @classmethod
    def of(cls, column: pl.Series) -> "_Bins":
        is_ordered = column.dtype.is_numeric() or column.dtype.is_temporal()
        if not is_ordered or column.n_unique() <= _BINS:
            tally = column.drop_nulls().rename("value").value_counts().sort("value")
            tally = (
                tally if is_ordered else tally.sort("count", descending=True, maintain_order=True)
            )
            values = tally["value"].cast(pl.String)
            bins = column.cast(pl.String).replace_strict(values, np.arange(len(values)), default=-1)
            names = [*values[: _BINS - 1], "others"] if len(values) > _BINS else [*values]
            return cls(np.minimum(bins.to_numpy(), _BINS - 1), names, is_ordered)
        numbers = column.to_physical().cast(pl.Float64).to_numpy()
        is_known = np.isfinite(numbers)
        # A few far values would otherwise squeeze all the rest into one bin.
        low, high = np.quantile(numbers[is_known], [0.005, 0.995])
        edges = np.linspace(low, high, _BINS, endpoint=False)
        starts = pl.Series(edges).cast(column.to_physical().dtype).cast(column.dtype)
        names = [f"from {words.figure('', start)}" for start in starts]
        return cls(np.where(is_known, edges[1:].searchsorted(numbers, "right"), -1), names, True)

    def tally(self, rows: Array) -> Array:
        return np.bincount(self.of_rows[rows] + 1, minlength=len(self.names) + 1)[1:]


def matrix(found: Contrasts, count: int = 10) -> Chart:
    """Draw, for each pattern and column, the histogram of its rows and the range that it allows."""
    table, shown, covers, choice = _chosen(found, count)
    conditions = [shown.conditions(place) for place in range(len(shown))]
    columns = _columns(shown)[:_MOST_COLUMNS]
    traces, shapes = [], []
    groups: list[tuple[Array, str, list[Condition]]] = [(np.ones(len(table), bool), GREY, [])]
    groups += zip(
        covers.T, (of_group(c)["color"] for c in shown.counts["class"]), conditions, strict=True
    )
    heads = []
    for x, name in enumerate(columns):
        bins = _Bins.of(table.column(name))
        width = 0.88 / max(len(bins.names), 1)
        middles = x - 0.44 + width * (np.arange(len(bins.names)) + 0.5)
        heads.append(wrapped(name, 22, 1))
        for y, (rows, colour, own) in enumerate(groups):
            tally, tests = bins.tally(rows), [test for test in own if test.column == name]
            traces.append(
                {"type": "bar", "x": middles, "y": -0.72 * tally / max(tally.max(initial=0), 1)}
                | {"base": y + 0.38, "width": 0.9 * width, "marker": {"color": colour}}
                | {"opacity": 1 if tests or not y else 0.45}
                | hovering(
                    wrapped(f"{name} {value}: {counted(n, 'row')}", 70)
                    for value, n in zip(bins.names, tally.tolist(), strict=True)
                )
            )
            shapes += _range_mark(table, bins, tests, middles, width, y, colour)
    figures = [
        shown.column("tpr"),
        np.logical_or.accumulate(covers, 1).mean(0),
        shown.column("p_value"),
    ]
    notes = [
        {
            "x": len(columns) + 0.8 * place - 0.1,
            "y": y,
            "text": escaped(words.figure(measure, value)),
        }
        | {"font": {"size": 11}}
        for place, (measure, values) in enumerate(zip(_FIGURES.values(), figures, strict=True))
        for y, value in enumerate(values.tolist(), 1)
    ]
    for code, name, _ in words.classes_of(shown):
        key = {
            "mode": "markers",
            "x": [None],
            "y": [None],
            "marker": of_group(code) | {"symbol": "square", "size": 10},
        }
        traces.append(key | in_legend(name))
    labels = ["<b>all rows</b>", *(wrapped(name, 32, 3) for name in words.names_of(shown))]
    ticks = [*range(len(columns)), *(len(columns) - 0.1 + 0.8 * np.arange(len(_FIGURES)))]
    across = listing([*heads, *_FIGURES]) | {"tickvals": ticks, "range": [-0.5, ticks[-1] + 0.5]}
    left_out = len(_columns(shown)) - len(columns)
    return Chart(
        "The rows of each pattern, column by column",
        "A cell is the histogram of a pattern's rows, with a frame around the values that the "
        f"pattern asks for. {choice}"
        + f" It leaves out {counted(left_out, 'column')}."
        * bool(left_out),
        traces,
        {
            "xaxis": across | {"tickangle": -35, "tickfont": {"size": 11}},
            "yaxis": listing(labels) | {"tickfont": {"size": 11}},
            "barmode": "overlay",
            "shapes": shapes,
            "annotations": notes,
        },
        52 * len(labels) + 50,
    )


def _range_mark(
    table: Table,
    bins: _Bins,
    tests: list[Condition],
    middles: Array,
    width: float,
    y: int,
    colour: str,
) -> list[Spec]:
    """Frame the bins that hold values which pass the tests."""
    if not tests:
        return []
    habits = table.wording.habits
    passes = np.all([table.degrees((test,), habits) > 0 for test in tests], axis=0)
    turns = np.flatnonzero(np.diff(bins.tally(passes) > 0, prepend=False, append=False))
    return [
        {"type": "rect", "x0": middles[start] - width / 2, "x1": middles[stop - 1] + width / 2}
        | {"y0": y - 0.42, "y1": y + 0.42, "line": {"color": colour, "width": 1}}
        | {"fillcolor": PALE, "layer": "below"}
        for start, stop in turns.reshape(-1, 2)
    ]


def row_map(found: Contrasts, count: int = 7) -> Chart:
    """Draw a dot for each row, near the rows with like values and the same pattern."""
    table, shown, covers, choice = _chosen(found, count)
    rows = np.random.default_rng(0).permutation(len(table))[:_MAPPED]
    firsts = np.where(covers[rows].any(1), covers[rows].argmax(1), len(shown))
    features = np.hstack([_features(table.column(name).gather(rows)) for name in _columns(shown)])
    # As in the paper, each row is extended by the centre of its pattern's rows.
    centres = np.zeros((len(shown) + 1, features.shape[1]))
    np.add.at(centres, firsts, features / np.bincount(firsts)[firsts, None])
    points = flattened(np.hstack([0.3 * features, 0.7 * centres[firsts]]))
    points += np.random.default_rng(0).normal(0, 0.008 * np.ptp(points), points.shape)
    names, details = [*words.names_of(shown), "none of them"], [*words.details_of(shown), ""]
    traces = []
    for place in [len(shown), *range(len(shown))]:
        own = points[firsts == place]
        marker = of_group(place) if place < len(shown) else {"color": "#c4cbd2"}
        traces.append(
            {"mode": "markers", "x": own[:, 0], "y": own[:, 1], "hoverinfo": "text"}
            | {"marker": marker | {"size": 6, "opacity": 0.7}, "hovertext": details[place]}
            | {"name": wrapped(names[place], 34, 3), "showlegend": True}
        )
    sample = f" It has a sample of {_MAPPED:,} rows." * (len(table) > _MAPPED)
    legend = {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top", "itemsizing": "constant"}
    return Chart(
        "A map of the rows, by their patterns",
        f"Each dot is a row, marked by the first pattern that it matches. Near dots are alike. "
        f"{choice}{sample}",
        traces,
        {"xaxis": HIDDEN, "yaxis": HIDDEN, "legend": legend},
        480,
    )


def _features(column: pl.Series) -> Array:
    bins = _Bins.of(column)
    if bins.is_ordered:
        return bins.of_rows[:, None] / max(len(bins.names) - 1, 1)
    return np.asarray((bins.of_rows[:, None] == np.arange(len(bins.names))) / np.sqrt(2))


def _columns(shown: Contrasts) -> list[str]:
    """List the columns that the patterns test, the most tested first."""
    tested = [c for i in range(len(shown)) for test in shown.conditions(i) for c in test.columns]
    return sorted(dict.fromkeys(tested), key=lambda name: -tested.count(name))


def _chosen(found: Contrasts, count: int) -> tuple[Table, Contrasts, Array, str]:
    """Return the table, the patterns to draw, their rows, and words for the choice."""
    if not isinstance(table := words.data_of(found), Table):
        raise OptionError("VAX draws the columns of a table, and baskets have none.")
    if found.counts["count_other"].any():
        shown = words.best_of(found, count)
        return table, shown, shown.transform().toarray(), words.extent(len(shown), found)
    candidates = found[np.argsort(-found.column("tpr"), kind="stable")[:_CANDIDATES]]
    matches, is_covered = candidates.transform().tocsc(), np.zeros(len(table), bool)
    kept: list[int] = []
    for place in range(len(candidates)):
        rows = matches.indices[matches.indptr[place] : matches.indptr[place + 1]]
        if len(kept) < count and not is_covered[rows].any():
            is_covered[rows] = True
            kept.append(place)
    whole = counted(len(found), found.about.noun)
    choice = f"Of {whole}, these {len(kept)} have the most support and share no row."
    return table, candidates[kept], matches[:, kept].toarray(), choice
