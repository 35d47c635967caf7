"""The one look that all views share. They build plain dictionaries, which Plotly draws."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import import_extra
from patmine.core.text import printable

Spec = dict[str, Any]

# Okabe and Ito's colours, which stay apart in the common kinds of colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b5b00", "#333333")
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "star", "triangle-down")
BLUE, INK, GREY, PALE = COLOURS[0], "#22282f", "#737d87", "#e4e8ec"
BLUES = [[0, "#bcd9ee"], [0.5, BLUE], [1, "#002a45"]]
SHADES = [[0, "#ffffff"], [1, BLUE]]
HIDDEN: Spec = {"visible": False, "fixedrange": True}
OVER_LINES: Spec = {"bgcolor": "rgba(255,255,255,0.8)", "font": {"size": 11}}
WIDTH = 900  # the pixels that labels are fitted to
CONFIG: Spec = {"displaylogo": False, "responsive": True}

_AXIS: Spec = {
    "gridcolor": PALE,
    "zeroline": False,
    "automargin": True,
    "ticks": "",
    "title": {"standoff": 10, "font": {"size": 13}},
}
_LOOK: Spec = {
    "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "colorway": COLOURS,
    "hovermode": "closest",
    "hoverlabel": {"align": "left", "bgcolor": "white", "font": {"color": INK}},
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    "annotationdefaults": {"showarrow": False},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}
# Plotly reads some HTML in any text, and notebooks typeset what lies between dollar signs.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;"})
_GUIDE_WIDTH = 125


class Chart(NamedTuple):
    """A figure, with the words that say how to read it and what it leaves out.

    Attributes
    ----------
    height
        That of the area that is drawn in, in pixels.
    """

    title: str
    guide: str
    traces: list[Spec]
    layout: Spec
    height: float = 440

    def spec(self) -> Spec:
        """Return the figure as Plotly's JSON has it."""
        guide = _joined(textwrap.wrap(self.guide, _GUIDE_WIDTH))
        has_legend = any(trace.get("showlegend") for trace in self.traces)
        top = 58 + 16 * lines_in(guide) + 26 * has_legend
        title = {"x": 0, "y": 1, "yanchor": "top", "pad": {"t": 14, "l": 12}, "font": {"size": 17}}
        title |= {"text": wrapped(self.title, 90, 1)}
        title |= {"subtitle": {"text": guide, "font": {"size": 12, "color": GREY}}}
        layout = {
            "template": {"layout": _LOOK},
            "title": title,
            # By default a figure has a button that uploads it.
            "modebar": {"remove": ["sendChartToCloud", "select2d", "lasso2d"]},
            "showlegend": has_legend,
            "height": int(self.height) + top + 50,
            "margin": {"t": top, "b": 50, "l": 16, "r": 24},
        }
        plain = {"type": "scatter", "hoverinfo": "skip", "showlegend": False}
        return {"data": [plain | trace for trace in self.traces], "layout": layout | self.layout}

    def figure(self) -> Any:
        """Return a Plotly `Figure`."""
        return import_extra("plotly.graph_objects", "plot", "plotly").Figure(self.spec())


def wrapped(text: object, width: int = 44, lines: int = 2) -> str:
    """Make a user's text safe for Plotly, in a few lines. It breaks after a comma if it can.

    Examples
    --------
    >>> wrapped("<b>, green tea", 10), wrapped("a very long name indeed", 10, 1)
    ('&lt;b&gt;,<br>green tea', 'a very lo…')
    """
    plain, rows = printable(str(text)[: 2 * width * lines]), [""]
    for piece in plain.replace(", ", ",\n").replace(" → ", "\n→ ").split("\n"):
        if len(rows[-1]) + len(piece) < width:
            rows[-1] = f"{rows[-1]} {piece}".lstrip()
        else:
            rows = [*filter(None, rows), *textwrap.wrap(piece, width)] or [""]
    if len(rows) > lines:
        rows = textwrap.wrap(plain, width)
    if len(rows) > lines:
        rows[lines - 1 :] = [" ".join(rows[lines - 1 :])[: width - 1] + "…"]
    return _joined(rows)


def escaped(text: str) -> str:
    """Make one line safe for Plotly."""
    return printable(text).translate(_ENTITIES)


def _joined(lines: list[str]) -> str:
    return "<br>".join(map(escaped, lines))


def lines_in(label: str) -> int:
    """Count the lines of a `wrapped` text."""
    return label.count("<br>") + 1


def width_of(label: str) -> float:
    """Estimate the pixels that a `wrapped` text takes."""
    lines = label.replace("&lt;", "<").replace("&gt;", ">").split("<br>")
    return max(6.2 * len(line) + 1.2 * sum(map(str.isupper, line)) for line in lines)


def hovering(texts: Iterable[Any]) -> Spec:
    """Give a trace a text for each point. No template is used, since one would read ``%{``."""
    return {"hovertext": list(texts), "hoverinfo": "text"}


def listing(labels: Sequence[str]) -> Spec:
    """Return an axis with a row for each label, from the top. Equal labels stay apart."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": list(labels),
        "range": [len(labels) - 0.4, -0.7],
        "showgrid": False,
        "fixedrange": True,
        "ticklabelstandoff": 6,
    }


def height_of(labels: Sequence[str]) -> int:
    """Return the pixels that a `listing` needs."""
    return max(len(labels) * (12 + 13 * max(map(lines_in, labels))), 60)


def of_group(code: int) -> Spec:
    """Return the marker of a class or a series. Its shape tells it apart without its colour."""
    return {"color": COLOURS[code % len(COLOURS)], "symbol": SYMBOLS[code % len(SYMBOLS)]}


def in_legend(name: object) -> Spec:
    """Name a trace in the legend."""
    return {"name": wrapped(name, 40, 1), "showlegend": True}


def shaded(values: Array, name: str) -> Spec:
    """Return a marker that is darker for a higher value. Infinity counts as the highest."""
    finite = values[np.isfinite(values)]
    ends = (finite.min(), finite.max()) if len(finite) else (0, 0)
    bar = {"title": {"text": wrapped(name, 14)}, "thickness": 12, "outlinewidth": 0, "len": 0.7}
    return {"color": np.clip(values, *ends), "colorscale": BLUES, "colorbar": bar}


def segments(starts: Array, ends: Array, colour: str = GREY, width: float = 1) -> Spec:
    """Return a trace of straight lines, each from one point to another."""
    points = np.stack([starts, ends, np.full(np.shape(starts), np.nan)], axis=1).reshape(-1, 2)
    line = {"color": colour, "width": width}
    return {"mode": "lines", "x": points[:, 0], "y": points[:, 1], "line": line}


def arrows(starts: Array, ends: Array, gap: float, colour: str = GREY) -> Spec:
    """Return `segments` with heads, which stop `gap` pixels before their ends."""
    head = {"symbol": "arrow", "angleref": "previous", "standoff": gap, "color": colour}
    head |= {"size": [0, 10, 0] * len(starts), "opacity": 1, "line": {"width": 0}}
    return segments(starts, ends, colour) | {"mode": "lines+markers", "marker": head}
