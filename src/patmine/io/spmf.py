"""FIMI and SPMF text: a basket on each line, with spaces between the items."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, quoted
from patmine.io.delimited import line_batches, split_lines, text_batches
from patmine.io.encode import RawBaskets
from patmine.io.header import check_no_title
from patmine.io.integers import integer_lines
from patmine.io.reading import Reading

_COMMENT = r"^\s*(?:[#%](?:\s|$|[#%])|@[A-Z_]+(?:=|\s|$))"
_AMOUNT = r"-?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_AMOUNTS = rf":\s*({_AMOUNT})\s*:\s*({_AMOUNT}(?:\s+{_AMOUNT})*)\s*"
_UTILITY = rf"^[^:]+{_AMOUNTS}$"
_LIKE_UTILITY = re.compile(rf"([^:]+){_AMOUNTS}(?::[\d\s]*)?")


class HoldsSequences(InputError):
    """A file of sequences, where baskets were expected."""


def read_spmf(text: str, reading: Reading) -> RawBaskets:
    """Read the lines, with the names that ``@ITEM=1=tea`` lines give."""
    reading.expect_no_columns("text with spaces between its items")
    reading.notes.append("Read a basket on each line, with spaces between the items.")
    if plain := integer_lines(text_batches(text), " "):
        return plain
    has_comments, has_odd_spaces = (any(m in text for m in marks) for marks in ("#%@", "\t\xa0"))
    start = text[:100_000].split("\n", 1000)[:1000]
    is_numeric = any(re.fullmatch(r"\s*\d[\d\s]*", line) for line in start)
    has_utilities = _have_utilities(start)
    amounts: list[Array] = []
    comment = r"^\s*[#%@]" if is_numeric or "@ITEM=" in text else _COMMENT
    names: dict[str, str] = {}
    comments = 0

    def baskets_of(lines: pl.Series) -> pl.Series:
        nonlocal comments
        if has_comments:
            is_comment = lines.str.contains(comment)
            named = lines.filter(is_comment).str.extract_groups(r"^\s*@ITEM=([^=]+)=(.*)")
            names.update(named.struct.unnest().drop_nulls().iter_rows())
            comments += int((is_comment & ~lines.str.contains(r"^\s*@")).sum())
            lines = lines.filter(~is_comment)
        lines = lines.str.replace_all(r"[\t\xa0]", " ") if has_odd_spaces else lines
        if has_utilities:
            lines, utilities = _items_and_utilities(lines)
            amounts.append(utilities)
        return lines

    raw = split_lines(map(baskets_of, line_batches(text)), " ")
    if has_utilities:
        raw = replace(raw, amounts=np.concatenate(amounts))
        reading.notes.append("Read the utility of each item after the second colon.")
    reading.set_aside(comments, "comment")
    tokens = raw.names
    if "-2" in tokens and "-1" in tokens:
        raise HoldsSequences(
            "The lines hold -1 and -2, as SPMF's format for sequences does. Use `mine_sequences`."
        )
    if "#SUP:" in tokens:
        raise InputError("The lines hold '#SUP:', so these are mined patterns, not baskets.")
    if not (reading.layout or has_utilities) and reading.skip_rows is None:
        numbered = [
            (n, line.split()) for n, line in enumerate(start, 1) if not re.match(comment, line)
        ]
        rows = {n: row for n, row in numbered if row}
        check_no_title(list(rows), list(rows.values()), "spmf")
    if not names:
        return raw
    if twice := [
        name for name, uses in pl.Series(names.values()).value_counts().rows() if uses > 1
    ]:
        raise InputError(f"Two @ITEM lines give the name {quoted(min(twice))}.")
    return replace(raw, names=tokens.replace(names), is_text=False)


def _have_utilities(lines: list[str]) -> bool:
    """Tell lines of utilities, even faulty ones, from items with colons, such as ``10:30:00``."""
    are_totals = []
    for match in filter(None, map(_LIKE_UTILITY.fullmatch, lines)):
        items, total, utilities = (part.split() for part in match.groups())
        if len(utilities) > 1 and (len(items) == len(utilities) or "".join(items).isdecimal()):
            return True
        are_totals.append(len(items) == len(utilities) and float(total[0]) == float(utilities[0]))
    return bool(are_totals) and all(are_totals)


def _items_and_utilities(lines: pl.Series) -> tuple[pl.Series, Array]:
    """Divide lines like ``3 5:30:10 20``. The total in the middle is not needed."""
    lines = lines.filter(lines.str.strip_chars() != "")
    parts = lines.str.replace_all("  +", " ").str.splitn(":", 3).struct.unnest()
    items, _, utilities = (part.fill_null("").str.strip_chars() for part in parts)
    numbers = utilities.str.split(" ").cast(pl.List(pl.Float64), strict=False)
    are_matched = numbers.list.drop_nulls().list.len() == items.str.count_matches(" ") + 1
    for line in lines.filter(~(are_matched & lines.str.contains(_UTILITY)))[:1]:
        raise InputError(
            f"The line {quoted(line)} does not give one utility for each item, as in "
            "'3 5:30:10 20'. Correct it."
        )
    return items, numbers.explode(empty_as_null=False).drop_nulls().to_numpy()
