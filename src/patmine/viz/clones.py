"""Two copies of some code, side by side."""

import re
import textwrap

from patmine.text.clones.result import InCode, MissedRenames
from patmine.text.clones.source import Code
from patmine.viz import words
from patmine.viz.chart import BLUE, GREY, HIDDEN, Chart, Spec, escaped, wrapped

_COLUMNS, _LINE_HEIGHT = 58, 16
_MARK = "#fde3b0"
_FONT: Spec = {"family": "ui-monospace, DejaVu Sans Mono, monospace", "size": 11}


def source(found: InCode, count: int = 40) -> Chart:
    """Draw up to `count` lines of the first pattern's copies, and mark where they differ."""
    code, best = words.data_of(found), found.head(1)
    row, places = best[0], best.places(0)
    if isinstance(best, MissedRenames):
        title = f"{row['name']} became {row['new_name']}, but not everywhere"
        guide, sides = "The shaded lines keep the old name.", [row["original"], row["copy"]]
        marked = [code.located(place)[1] for place in places]
    else:
        title = f"A block of {row['tokens']:,} tokens, which is in {row['count']:,} places"
        guide, sides, marked = "These are its first two.", places[:2], []
    skipped = max(marked[0] - code.located(sides[1])[1] - count // 2, 0) if marked else 0
    listings = [_lines(code, side, skipped, count) for side in sides]
    traces, notes = [], []
    for side, (own, other) in enumerate([listings, listings[::-1]]):
        known = {word for line in other.values() for word in re.findall(r"\w+", line)}
        texts = [_spelt(number, line, known) for number, line in own.items()]
        traces.append(
            {"mode": "text", "x": [side] * len(own), "y": list(range(len(own))), "text": texts}
            | {"textposition": "middle right", "textfont": _FONT}
        )
        heading = f"<b>{wrapped(sides[side][-_COLUMNS:], 2 * _COLUMNS, 1)}</b>"
        notes.append({"text": heading, "x": side, "y": -1.5, "xanchor": "left"})
    shades = [
        {"type": "rect", "x0": 1, "x1": 2, "y0": y - 0.5, "y1": y + 0.5, "layer": "below"}
        | {"fillcolor": _MARK, "line": {"width": 0}}
        for y, number in enumerate(listings[1])
        if number in marked
    ]
    n_lines = max(map(len, listings))
    return Chart(
        title,
        f"Blue words are on one side only. {guide} At most {count:,} lines are drawn. "
        + words.extent(1, found),
        traces,
        {"xaxis": HIDDEN | {"range": [0, 2]}, "yaxis": HIDDEN | {"range": [n_lines, -2.5]}}
        | {"annotations": notes, "shapes": shades},
        _LINE_HEIGHT * (n_lines + 2.5),
    )


def _lines(code: Code, place: str, skipped: int, count: int) -> dict[int, str]:
    """Return some lines of a place by number, without the indentation that they share."""
    file, first, last = code.located(place)
    first = min(first + skipped, last)
    lines = code.texts[file].split("\n")[first - 1 : last][:count]
    return dict(enumerate(textwrap.dedent("\n".join(lines).expandtabs(4)).split("\n"), first))


def _spelt(number: int, line: str, known: set[str]) -> str:
    line = line if len(line) <= _COLUMNS else re.sub(r"\w*$", "", line[: _COLUMNS - 1]) + "…"
    pieces = (
        _coloured(f"<b>{piece}</b>", BLUE)
        if re.fullmatch(r"\w+", piece) and piece not in known
        else escaped(piece.replace(" ", "\xa0"))
        for piece in re.split(r"(\w+)", line)
    )
    return _coloured(f"{number:\xa0>5}\xa0", GREY) + "".join(pieces)


def _coloured(text: str, colour: str) -> str:
    return f'<span style="color:{colour}">{text}</span>'
