"""A result as one web page, which needs no network and holds no row of the data."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np

from patmine.core.errors import counted, import_extra
from patmine.core.text import printable
from patmine.data.profile import Profile
from patmine.data.table_profile import TableProfile
from patmine.patterns.base import Patterns
from patmine.viz import words
from patmine.viz.chart import CONFIG
from patmine.viz.masking import Mask, is_count
from patmine.viz.sentences import sentences_of
from patmine.viz.views import charts_to_share

_SENTENCES = 10
_LISTED = 2000
_COLUMNS = 200
_LEAST_SHOWN = 5  # the rows of an item that the profile names
_MASKED = "masked"


def report_of(found: Patterns, title: str | None, mask_below: int | None) -> str:
    """Return the page."""
    import_extra("plotly", "plot")
    from plotly.io.json import to_json_plotly
    from plotly.offline import get_plotlyjs

    mask = Mask.of(mask_below)
    listed = mask.listed(found)
    is_touched = mask.touches(listed)
    clear = listed.take(np.flatnonzero(~is_touched)) if is_touched.any() else listed
    title = title or f"{words.plural(found.about.noun).capitalize()} in {found.about.rows}"
    # Plotly's encoder escapes what could end a script.
    figures = to_json_plotly([c.spec() | {"config": CONFIG} for c in charts_to_share(clear)])
    scripts = [get_plotlyjs(), asset("report.js")]
    body = [
        _tag("h1", title),
        _masking(mask, len(found) - len(listed), int(is_touched.sum())),
        _section("Findings", _findings(clear, found)),
        '<div id="plots"></div>',
        _section("Patterns", _patterns(listed, mask)) if len(listed) else "",
        _section("The question", _question(found, listed)),
        _section("The data", _profile(found, mask)),
        f'<script id="figures" type="application/json">{figures}</script>',
        *(f"<script>{script}</script>" for script in scripts),
    ]
    hashes = (base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts)
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; script-src "
    policy += " ".join(f"'sha256-{each}'" for each in hashes)
    head = [
        '<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        _tag("title", title),
        f"<style>{asset('page.css')}</style>",
    ]
    return "\n".join(['<!doctype html><html lang="en">', *head, '<body class="report">', *body])


def asset(name: str) -> str:
    """Return a style sheet or a script of this package."""
    return files("patmine.viz").joinpath(name).read_text("utf-8")


def _masking(mask: Mask, dropped: int, touched: int) -> str:
    notes = {
        f"Counts from 1 to {mask.below - 1:,} are masked.": mask.below > 1,
        f"Left out: {counted(dropped, 'pattern')} that would describe "
        f"{'so few rows' if mask.dropped > 2 else 'a single row'}.": dropped,
        f"Only in the table, without the figures that would give a count away: "
        f"{counted(touched, 'pattern')}.": touched,
    }
    return _tag("p", " ".join(note for note, holds in notes.items() if holds), 'class="note"')


def _findings(clear: Patterns, found: Patterns) -> str:
    if not len(clear):
        return _tag("p", "Nothing is left to show." if len(found) else "Nothing was found.")
    shown = words.best_of(clear, _SENTENCES)
    items = "".join(_tag("li", sentence) for sentence in sentences_of(shown))
    return f"<ol>{items}</ol>" + _tag("p", words.extent(len(shown), clear), 'class="note"')


def _question(found: Patterns, listed: Patterns) -> str:
    lines = listed.header(len(found)).split("\n")
    query = (
        [words.spoken(name), ", ".join(map(str, value)) if isinstance(value, list) else value]
        for name, value in found.query.items()
    )
    # The header names keywords as Python does, which a reader of the page has no use for.
    said = "".join(_tag("p", re.sub(r"`(\w+)=?([^`]*)`", r"\1 \2", line)) for line in lines if line)
    return said + _table(["option", "value"], ([str(cell) for cell in row] for row in query))


def _profile(found: Patterns, mask: Mask) -> str:
    """Describe the data, without the notes and the values that would quote its rows."""
    profile = found.data.profile() if hasattr(found.data, "profile") else None
    if isinstance(profile, TableProfile):
        columns = profile.columns.head(_COLUMNS)
        size = f"{counted(profile.rows, 'row')} and {counted(len(profile.columns), 'column')}"
        cells = (
            [row["column"], row["type"], mask.text(row["missing"]), f"{row['distinct']:,}"]
            for row in columns.iter_rows(named=True)
        )
        shown = f", of which these are the first {_COLUMNS}" * (len(columns) < len(profile.columns))
        heads = ["column", "type", "missing", "distinct values"]
        return _tag("p", f"{size}{shown}.") + _table(heads, cells)
    if not isinstance(profile, Profile):
        return _tag("p", f"The result is from {found.about.rows}, and holds no more about that.")
    noun, top = found.about.row_noun, profile.top_items.rows()
    size = f"{counted(profile.rows, noun)} with {counted(profile.items, 'different item')}"
    common = [
        [str(item), count, share]
        for item, count, share in top
        if count >= max(_LEAST_SHOWN, mask.below) and not mask.hides(profile.rows - count)
    ]
    typical = f"{size}, and {profile.lengths['mean']:,.1f} in a {noun} on average."
    return _tag("p", typical) + _table(["commonest items", "count", "support"], common) * bool(
        common
    )


def _patterns(listed: Patterns, mask: Mask) -> str:
    shown = words.best_of(listed, _LISTED)
    frame, numbers = words.table_of(shown), shown.numbers()
    figures = {*numbers, *shown.parts} - {*shown.part_names}
    rows = [
        [_MASKED if is_touched and name in figures else value for name, value in row.items()]
        for row, is_touched in zip(frame.iter_rows(named=True), mask.touches(shown), strict=True)
    ]
    for column, name in enumerate(frame.columns):
        if name in numbers and is_count(name):
            for place in np.flatnonzero(mask.hides(numbers[name])):
                rows[place][column] = mask.text(1)
    return (
        '<input id="search" type="search" placeholder="Search" aria-label="Search the patterns">'
        f'<span id="matches" class="note"></span><div id="patterns">{_table(frame.columns, rows)}'
        f"""</div>{_tag("p", words.extent(len(shown), listed), 'class="note"')}"""
    )


def _table(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def cell(name: str, value: Any) -> str:
        is_number = isinstance(value, int | float)
        return _tag("td", words.figure(name, value), f'data-n="{value}"' if is_number else "")

    head = "".join(_tag("th", words.spoken(name)) for name in names)
    body = "".join(f"<tr>{''.join(map(cell, names, row))}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _section(heading: str, content: str) -> str:
    return f"<section>{_tag('h2', heading)}{content}</section>"


def _tag(name: str, text: str, attributes: str = "") -> str:
    return f"<{f'{name} {attributes}'.strip()}>{escape(printable(text))}</{name}>"
