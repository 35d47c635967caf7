"""Visual phrases, drawn on the images that hold them."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, counted
from patmine.core.run import Run
from patmine.data.covers import covers
from patmine.text.images.result import VisualPhrases
from patmine.text.images.words import Worded
from patmine.viz import words
from patmine.viz.chart import COLOURS, HIDDEN, WIDTH, Chart, Spec, hovering, listing, wrapped

_CROPS, _ACROSS = 8, 3
_FILLED = 0.92  # the share of its cell that a picture takes
_MOST_PIXELS = 256  # along the side of a picture
_INKS = [*COLOURS[1:6], "#f0e442", COLOURS[0]]  # those that show on grey


def crops(found: VisualPhrases, count: int = 6) -> Chart:
    """Draw a row for each phrase, with one of its places in each of a few images."""
    worded: Worded = words.data_of(found)
    shown, images, traces = words.best_of(found, count), worded.images, []
    grey_of = cache(images.grey)
    for row in range(len(shown)):
        phrase = shown.parts["pattern"].row(row)
        for column, (image, centres) in enumerate(_places(shown, row, _CROPS)):
            grey, scale = grey_of(image)
            each = [worded.members(phrase, centres[[i]]) for i in range(min(len(centres), 20))]
            members = min(each, key=lambda own: np.ptp(images.positions.values[own], axis=0).max())
            points = images.positions.values[members] / scale
            side = int(np.ptp(points, axis=0).max()) + 2 * images.options["patch"]
            middle = (points.min(0) + points.max(0)) / 2
            corner = np.clip(
                middle - side / 2, 0, np.maximum(np.subtract(grey.shape[::-1], side), 0)
            )
            left, top = corner.astype(int)
            pixels = grey[top : top + side, left : left + side]
            traces += _cell(worded, phrase, members, pixels, points - (left, top), (column, row))
    counts = (counted(n, "image") for n in shown.counts["count"].tolist())
    labels = [
        f"{wrapped(p, 22)}<br>{n}" for p, n in zip(words.names_of(shown), counts, strict=True)
    ]
    return Chart(
        "What the visual phrases look like",
        f"In a row, each word has a colour. {words.extent(len(shown), found)}",
        traces,
        _grid(_CROPS, len(shown), listing(labels)),
        (WIDTH - 160) / _CROPS * len(shown),
    )


def positions(found: VisualPhrases, count: int = 6) -> Chart:
    """Draw `count` of the images that hold the first phrase, with its features."""
    worded: Worded = words.data_of(found)
    best, traces, notes = found.head(1), [], []
    phrase = best.parts["pattern"].row(0)
    for place, (image, centres) in enumerate(_places(best, 0, count)):
        (grey, scale), members = worded.images.grey(image), worded.members(phrase, centres)
        points, (row, column) = worded.images.positions.values[members], divmod(place, _ACROSS)
        traces += _cell(worded, phrase, members, grey, points / scale, (column, row))
        name = wrapped(worded.ids[image][-40:], 44, 1)
        notes.append({"text": name, "x": column, "y": row - _FILLED / 2, "yanchor": "bottom"})
    if not notes:
        raise OptionError("The first phrase is in none of these images.")
    height = -(-len(notes) // _ACROSS)
    return Chart(
        f"Where the words {words.names_of(best)[0]} stand together",
        f"{len(notes):,} of the {counted(best[0]['count'], 'image')} that hold them. Each word has "
        f"a colour. {words.extent(1, found)}",
        traces,
        _grid(_ACROSS, height, HIDDEN) | {"annotations": notes},
        WIDTH / _ACROSS * height,
    )


def _places(found: VisualPhrases, index: int, most: int) -> Iterator[tuple[int, Array]]:
    """Yield the first few images that hold a phrase, each with the neighbourhoods that do."""
    phrase = found.parts["pattern"].take(slice(index, index + 1))
    centres = covers(found.data.baskets, phrase, Run()).values
    owners = found.data.images.positions.owners[centres]
    for image in np.unique(owners)[:most].tolist():
        yield image, centres[owners == image]


def _cell(
    worded: Worded, phrase: Array, members: Array, grey: Array, points: Array, at: tuple[int, int]
) -> list[Spec]:
    """Return a picture in one cell of a grid, and a ring about each of some features."""
    size, every = _FILLED / max(grey.shape), -(-max(grey.shape) // _MOST_PIXELS)
    left, top = at[0] - size * grey.shape[1] / 2, at[1] - _FILLED / 2
    shades = (grey[::every, ::every] - grey.min()) * 255 / (np.ptp(grey) or 1)
    picture = {"type": "heatmap", "z": shades.astype(np.uint8), "showscale": False}
    picture |= {"x0": left, "y0": top, "dx": size * every, "dy": size * every}
    picture |= {"colorscale": [[0, "black"], [1, "white"]]}
    own, positions = worded.words[members], worded.images.positions
    inks = [_INKS[rank % len(_INKS)] for rank in np.searchsorted(phrase, own)]
    name = wrapped(worded.ids[int(positions.owners[members[0]])], 60)
    spots = zip(own, positions.values[members], strict=True)
    rings = {"mode": "markers", "x": left + size * points[:, 0], "y": top + size * points[:, 1]}
    rings |= {"marker": {"symbol": "circle-open", "size": 17, "color": inks, "line": {"width": 2}}}
    return [
        picture,
        rings | hovering(f"{name}<br>word {w} at {x:.0f}, {y:.0f}" for w, (x, y) in spots),
    ]


def _grid(across: int, down: int, rows: Spec) -> Spec:
    square = {"scaleanchor": "x", "constrain": "domain", "range": [down - 0.5, -0.56]}
    return {
        "xaxis": HIDDEN | {"range": [-0.5, across - 0.5], "constrain": "domain"},
        "yaxis": rows | square,
    }
