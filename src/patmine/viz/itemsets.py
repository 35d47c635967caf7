"""Views of sets of items: their lattice, and the tiles that they make in the data."""

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import counted
from patmine.itemsets.result import BasketPatterns
from patmine.summaries.result import ones_of
from patmine.viz import words
from patmine.viz.chart import (
    BLUE,
    COLOURS,
    OVER_LINES,
    WIDTH,
    Chart,
    Spec,
    hovering,
    lines_in,
    listing,
    segments,
    wrapped,
)

_MOST_ITEMS = 40
_THINNEST = 1 / 400
# A band of fewer rows would come close to showing a row of the data.
_LEAST_BAND = 5


def lattice(found: BasketPatterns, count: int = 30) -> Chart:
    """Draw the sets by size, with a line from each to the next larger ones that hold it."""
    shown = _on_first_items(found, count)
    holds = ones_of(shown.parts["pattern"], len(shown.vocabulary))
    sizes, counts = shown.parts["pattern"].lengths, shown.counts["count"]
    is_inside = ((holds @ holds.T).toarray() == sizes[:, None]) & (sizes[:, None] < sizes)
    is_next = is_inside & ~(is_inside @ is_inside)
    distinct, levels = np.unique(sizes, return_inverse=True)
    places = np.column_stack([levels, _heights(levels, is_next)])
    smaller, larger = np.nonzero(is_next)
    letters = max(WIDTH // (len(distinct) + 1) // 7, 10)
    names = [wrapped(name, min(letters, 44), 3) for name in words.names_of(shown)]
    marker = {"color": BLUE, "size": 6 + 14 * np.sqrt(counts / max(counts.max(), 1)), "opacity": 1}
    dots = {"mode": "markers", "x": places[:, 0], "y": places[:, 1], "marker": marker}
    notes = [
        {"x": x, "y": y, "text": name, "xanchor": "left", "xshift": 11, "align": "left"}
        | OVER_LINES
        for (x, y), name in zip(places, names, strict=True)
        if x
    ]
    first = listing([name for name, level in zip(names, levels, strict=True) if not level])
    sizes_axis = listing([counted(int(size), "item") for size in distinct])
    pitch = 10 + 13 * max(map(lines_in, names))
    return Chart(
        "How the sets build on one another",
        "A line leads from a set to a larger one that holds it. A bigger dot is in more "
        f"{words.plural(found.about.row_noun)}. "
        + words.extent(len(shown), found, "The items of the best sets make"),
        [
            segments(places[smaller], places[larger], "#a9c4d6"),
            dots | hovering(words.details_of(shown)),
        ],
        {
            "xaxis": sizes_axis | {"range": [-0.06, len(distinct) - 0.1]},
            "yaxis": first | {"tickvals": places[levels == 0, 1], "range": [1, 0]},
            "annotations": notes,
        },
        max(np.bincount(levels).max() * pitch, 120),
    )


def _on_first_items(found: BasketPatterns, count: int) -> BasketPatterns:
    """Choose the sets over the items of the best ones, since the best alone seldom nest."""
    first = [*dict.fromkeys(found.head(count).parts["pattern"].values.tolist())]
    ranks = np.full(len(found.vocabulary), len(first), np.int32)
    ranks[first] = np.arange(len(first))
    sets = found.parts["pattern"]
    lasts = sets.with_values(ranks[sets.values]).to_series().list.max().fill_null(0).to_numpy()
    fitting = np.bincount(lasts).cumsum().searchsorted(count, "right") - 1
    return found[np.flatnonzero(lasts <= max(fitting, lasts.min()))].head(count)


def _heights(levels: Array, is_next: Array) -> Array:
    """Spread each level from 0 to 1, with every set near the middle of its neighbours."""
    heights, links = np.arange(len(levels)) / len(levels), is_next | is_next.T
    for level in [*range(levels.max() + 1)] * 4:
        own = np.flatnonzero(levels == level)
        degrees = links[own].sum(1)
        middles = np.where(degrees, links[own] @ heights / np.maximum(degrees, 1), 2)
        heights[own[np.argsort(middles, kind="stable")]] = (np.arange(len(own)) + 0.5) / len(own)
    return heights


def tiles(found: BasketPatterns, count: int = 8) -> Chart:
    """Draw the data as bands of rows that hold the same patterns, with each pattern's block."""
    data, sizes = words.data_of(found), found.parts["pattern"].lengths
    shown = (found[np.flatnonzero(sizes > 1)] if (sizes > 1).any() else found).head(count)
    sets = data.recoded(shown.parts["pattern"], shown.vocabulary)
    items = [code for code in dict.fromkeys(sets.values.tolist()) if code >= 0][:_MOST_ITEMS]
    kinds, bands = _bands(shown.transform().toarray())
    heights = np.bincount(bands)
    cells = ones_of(data.rows, len(data.vocabulary), np.int32)[:, items].tocoo()
    filled = np.bincount(
        bands[cells.row] * len(items) + cells.col, minlength=len(heights) * len(items)
    )
    shares = filled.reshape(len(heights), -1) / np.maximum(heights, 1)[:, None]
    shares[heights < _LEAST_BAND] = np.nan
    edges, names = np.append(0, heights.cumsum()), data.vocabulary.names.gather(items)
    ground = {"type": "heatmap", "z": shares, "y": edges, "zmin": 0, "zmax": 1, "showscale": False}
    traces: list[Spec] = [ground | {"colorscale": [[0, "#f6f7f9"], [1, "#8b949d"]], "xgap": 1}]
    is_free = np.ones((len(kinds), len(items)), bool)
    for place, (name, details) in enumerate(
        zip(words.names_of(shown), words.details_of(shown), strict=True)
    ):
        block = is_free & np.outer(kinds[:, place], np.isin(items, sets.row(place)))
        is_free &= ~block
        band, column = np.nonzero(block)
        marker = {"color": COLOURS[place % len(COLOURS)], "line": {"width": 0}}
        traces.append(
            {"type": "bar", "x": column, "base": edges[band], "y": heights[band], "width": 0.96}
            | {"marker": marker, "name": wrapped(name, 30, 3), "showlegend": True}
            | hovering([details] * len(band))
        )
    rows = words.plural(found.about.row_noun)
    labels = listing([wrapped(name, 26, 1) for name in names])
    # In sparse data, the rows with none of the patterns would leave no room for the rest.
    bottom = edges[-1] if kinds[-1].any() else min(edges[-1], 1.25 * edges[-2] or edges[-1])
    return Chart(
        "Where the patterns lie in the data",
        f"The {rows} are sorted by the patterns that they hold, and each colour is one's block. "
        f"Grey is how common an item is elsewhere. Runs of a few {rows} are merged into their "
        f"neighbours. {words.extent(len(shown), found)}",
        traces,
        {
            "xaxis": labels | {"range": [-0.5, len(items) - 0.5], "tickangle": -45},
            "yaxis": {"range": [bottom, 0], "title": {"text": rows}, "showgrid": False},
            "barmode": "overlay",
            "legend": {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"},
        },
        520,
    )


def _bands(holds: Array) -> tuple[Array, Array]:
    """Split the rows by each pattern in turn. Return what each band holds, and each row's band."""
    least, bands = max(_LEAST_BAND, _THINNEST * len(holds)), np.zeros(len(holds), np.int64)
    for is_held in holds.T:
        sizes, within = np.bincount(bands), np.bincount(bands, is_held)
        splits = np.minimum(within, sizes - within) >= least
        # Bands take turns to put the pattern last, so that its blocks touch.
        is_later = splits[bands] & (is_held == (np.cumsum(splits) % 2 == 0)[bands])
        bands += (np.cumsum(splits) - splits)[bands] + is_later
    sizes = np.bincount(bands)
    kinds = np.column_stack([2 * np.bincount(bands, is_held) > sizes for is_held in holds.T])
    order = np.argsort(~kinds.any(1), kind="stable")
    return kinds[order], np.argsort(order)[bands]
