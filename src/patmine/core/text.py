"""Users' text, shown safely in a terminal, a spreadsheet or a page."""

import html
import io
import json
import re
from collections.abc import Iterable

import polars as pl

# Control characters, line breaks and the marks that reorder text.
_UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
# A spreadsheet that splits at semicolons would start a formula here.
_FORMULA = r';[ "\\]*[=+@-]'
_GLUE = "\ufdd0"  # no character: a space at which a line does not break
_LONGEST_WORD = 70
LEAST_P = 1e-300  # a float holds little below it


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return re.sub(f"[{_UNPRINTABLE}]", lambda match: _escaped(match[0]), text)


def item_texts(names: pl.Series) -> pl.Series:
    r"""Write items so that a list of them is unambiguous: as JSON strings, where they need it.

    Examples
    --------
    >>> print(*item_texts(pl.Series(["tea", "salt, coarse", "\x1b[2J"])))
    tea "salt, coarse" "\u001b[2J"
    """
    texts = names.cast(pl.String).clone()
    odd = texts.str.contains(f'[,{{}}"{_UNPRINTABLE}]|{_FORMULA}').arg_true()
    quoted = [printable(json.dumps(name, ensure_ascii=False)) for name in texts.gather(odd)]
    safe = [re.sub(_FORMULA, lambda m: m[0][:-1] + _escaped(m[0][-1]), text) for text in quoted]
    return texts.scatter(odd, safe) if safe else texts


def cell_texts(names: pl.Series) -> pl.Series:
    """Write names that stand alone in a cell: in quotes, where a spreadsheet would run them."""
    if names.dtype != pl.String:
        return names
    texts = item_texts(names)
    is_formula = texts.str.contains("^[=+@-]")
    return (
        pl.select(pl.when(is_formula).then('"' + texts + '"').otherwise(texts))
        .to_series()
        .rename(names.name)
    )


def text_table(frame: pl.DataFrame, width: int, wrapped: int | None = None) -> str:
    """Align a frame in columns. To fit `width`, wrap all that hold text.

    If the first few are `wrapped`, only they are, and only after a comma or an arrow.
    """
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for place, (name, dtype) in enumerate(frame.schema.items()):
        if dtype.is_numeric() or (wrapped is not None and place >= wrapped):
            table.add_column(name, justify="right", no_wrap=True)
        else:
            table.add_column(name, overflow="fold")
    rows = [[*map(_cell, frame.columns, row)] for row in frame.iter_rows()]
    for row in rows if wrapped else ():
        row[:wrapped] = (re.sub("(?<![,→]) ", _GLUE, cell) for cell in row[:wrapped])
    # A narrow terminal wraps whole lines; cutting numbers short would be worse.
    least = 0
    for name, column, *cells in zip(frame.columns, table.columns, *rows, strict=True):
        if column.no_wrap:
            least += max(map(cell_len, [name, *cells])) + 2
        else:
            words = [name, *" ".join(cells).split()]
            column.min_width = min(max(map(cell_len, words)), _LONGEST_WORD) if wrapped else None
            least += (column.min_width or max(len(name), 10)) + 2
    for row in rows:
        table.add_row(*map(Text, row))
    out = io.StringIO()
    Console(file=out, width=max(width, least), color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in out.getvalue().replace(_GLUE, " ").splitlines())


def html_table(frame: pl.DataFrame) -> str:
    """Write a frame as an HTML table."""

    def line(tag: str, values: Iterable[object]) -> str:
        cells = (
            f"<{tag}>{html.escape(text)}</{tag}>" for text in map(_cell, frame.columns, values)
        )
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", row) for row in frame.iter_rows())
    # The classes keep notebooks from typesetting what lies between two dollar signs.
    table = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{table}<thead>{line('th', frame.columns)}</thead><tbody>{body}</tbody></table>"


def _escaped(character: str) -> str:
    return f"\\u{ord(character):04x}"


def _cell(column: str, value: object) -> str:
    if column in ("p_value", "p_adjusted") and value == 0:
        return f"< {LEAST_P:g}"
    if isinstance(value, float):
        return f"{value:.2e}" if 0 < abs(value) < 0.0001 else f"{value:,.4f}"
    return f"{value:,}" if type(value) is int else str(value)
