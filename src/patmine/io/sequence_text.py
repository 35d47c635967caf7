"""Sequences written one after another: SPMF's text, FASTA, strings, and lines of words."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.errors import InputError, quoted
from patmine.core.ragged import Ragged
from patmine.io.delimited import Delimited, find_separator, line_batches, split_lines, text_batches
from patmine.io.encode import RawBaskets, trimmed
from patmine.io.events import RawEvents
from patmine.io.integers import integer_rows, of_integers
from patmine.io.logs import usual_columns
from patmine.io.reading import Reading

_START = 1 << 16
_TIME = r"^<(-?\d{1,18})>$"
_COMMENT = r"^\s*[#%@]"


def layout_of(text: str, suffix: str, reading: Reading) -> str:
    """Tell how a text holds its sequences."""
    start = text[:_START]
    if re.search(r"(?m)[ \t]-[12][ \t]*$|[ \t]-1[ \t].*[ \t]-1[ \t]", start) and not find_separator(
        re.sub(r"(?m)^[#%@].*|\t", "", start)
    ):
        return "spmf"
    if re.match(r"\s*(;.*\n\s*)*>", start):
        return "fasta"
    cells = re.split(r'"?\s*[,;|\t\n]\s*"?', "\n".join(start.split("\n")[:10]).strip('"'))
    first = start.split("\n")[0].split()
    has_header = any(
        all(usual_columns(names, role) for role in ("event", other))
        for names in (cells, first)
        for other in ("sequence", "time")
    )
    if has_header or reading.header or reading.file_type or suffix in (".csv", ".tsv"):
        return "log"
    return "lines" if re.search(r"\S([ \t,;|]+|->|→)\S", start) or reading.separator else "strings"


def read_spmf_sequences(text: str, first_line: int, reading: Reading) -> RawEvents:
    """Read lines like ``<0> 1 2 -1 <5> 3 -1 -2``, where -1 ends an event and <5> is a time."""
    reading.notes.append("Read a sequence on each line, in SPMF's format.")
    if plain := _plain_spmf(text):
        return plain
    names = dict(re.findall(r"(?m)^\s*@ITEM=(\d+)=(.*)", text)) if "@" in text else {}
    must_close = "-2" in text

    def filled(lines: pl.Series) -> pl.Series:
        nonlocal first_line
        lines = lines.str.replace_all(r"[\t\xa0]", " ").str.strip_chars()
        is_data = (lines != "") & ~lines.str.contains(_COMMENT)
        faults = {
            "holds '#SUP:', so these are mined patterns": lines.str.contains("#SUP:", literal=True),
            "does not end in -2. Is the file cut off?": ~lines.str.ends_with("-2") & must_close,
            "has -2 before its end": lines.str.contains("-2 ", literal=True)
            & lines.str.contains("(^| )-2 "),
        }
        for fault, has_it in faults.items():
            for line in (has_it & is_data).arg_true()[:1]:
                raise InputError(f"Line {first_line + line:,} {fault}{'.' * ('?' not in fault)}")
        first_line += len(lines)
        return lines.filter(is_data)

    raw = split_lines(map(filled, line_batches(text)), " ")
    tokens, words = raw.rows.values, raw.names
    ticks = words.str.extract(_TIME).cast(pl.Int64)
    ends, is_time = words.is_in(["-1", "-2"]).to_numpy(), ticks.is_not_null().to_numpy()
    is_item = ~(ends | is_time | (words == "").to_numpy())
    closes = ends[tokens]
    closes[raw.rows.offsets[1:] - 1] = True
    places = np.flatnonzero(is_item[tokens])
    events = (np.cumsum(closes, dtype=np.int32) - closes)[places]
    firsts = np.flatnonzero(np.diff(events, prepend=-1))
    words = words.set(pl.Series(~is_item), None).replace(names)
    rows = Ragged(np.append(firsts, len(places)), tokens[places])
    owners = np.searchsorted(raw.rows.offsets, places[firsts], "right") - 1
    found = RawEvents(RawBaskets(rows, words, is_text=not names), owners, len(raw.rows))
    if not is_time.any():
        return found
    stamps = np.flatnonzero(is_time[tokens])
    stamped = (np.cumsum(closes) - closes)[stamps]
    own = np.searchsorted(stamped, events[firsts])
    is_sole = np.searchsorted(stamped, events[firsts], "right") == own + 1
    for owner in owners[~is_sole][:1]:
        raise InputError(f"An event of sequence {owner + 1:,} does not have one time, like <5>.")
    return replace(found, times=ticks.fill_null(0).to_numpy()[tokens[stamps[own]]])


def _plain_spmf(text: str) -> RawEvents | None:
    """Take the quick way, if the lines hold only numbers, and are all in order."""
    if (rows := integer_rows(text_batches(text), " ", signed=True)) is None:
        return None
    numbers = rows.values
    if numbers.min(initial=0) < -2 or not np.array_equal(
        np.flatnonzero(numbers == -2), rows.offsets[1:] - 1
    ):
        return None
    places = np.flatnonzero(numbers >= 0)
    firsts = np.flatnonzero(np.append(numbers[places - 1] < 0, True))
    owners = np.repeat(
        np.arange(len(rows)), np.diff(places[firsts[:-1]].searchsorted(rows.offsets))
    )
    return RawEvents(of_integers(Ragged(firsts, numbers[places])), owners, len(rows))


def read_fasta(text: str, first_line: int, reading: Reading) -> RawEvents:
    """Read records that each have a ``>name`` line and then letters, in either case."""
    lead, *records = re.split(r"(?m)^[ \t]*>", re.sub(r"(?m)^;.*", "", text))
    if lead.strip():
        raise InputError(f"FASTA starts with a line like '>name', not {quoted(lead.split()[0])}.")
    parts = [record.partition("\n") for record in records]
    reading.notes.append("Read a sequence from each FASTA record, with its letters in capitals.")
    found = read_strings(letters.upper() for _, _, letters in parts)
    return replace(
        found, keys=pl.Series("name", [(name.split() or [""])[0] for name, _, _ in parts])
    )


def read_strings(strings: Iterable[str]) -> RawEvents:
    """Make a sequence of each string, with an event for each character but white space."""
    texts = ["".join(string.split()) for string in strings]
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.int32)
    is_used = np.bincount(characters) > 0
    names = pl.Series("item", [*map(chr, np.flatnonzero(is_used))], pl.String)
    codes = (np.cumsum(is_used, dtype=np.int32) - 1)[characters]
    return RawEvents.of_rows(RawBaskets(Ragged.from_lengths([*map(len, texts)], codes), names))


def read_string_lines(text: str, first_line: int, reading: Reading) -> RawEvents:
    """Read a string on each line."""
    reading.notes.append("Read a sequence on each line, with an event for each character.")
    return read_strings(filter(str.strip, text.split("\n")))


def _arrow_in(text: str) -> str | None:
    return next((arrow for arrow in ("->", "=>", "→", " > ") if arrow in text[:_START]), None)


def read_word_lines(text: str, first_line: int, reading: Reading) -> RawEvents:
    """Read a sequence on each line, with a separator between its events."""
    separator = (
        reading.item_separator
        or reading.separator
        or _arrow_in(text)
        or find_separator(text)
        or " "
    )
    reading.notes.append(f"Read a sequence on each line, with {separator!r} between its events.")
    if len(separator.encode()) > 1:
        text, separator = text.replace(separator, "\x1f"), "\x1f"
    raw = Delimited(text, separator, first_line).baskets(first_line if reading.header else None)
    is_named = np.append(trimmed(raw.names.cast(pl.String)).is_not_null().to_numpy(), False)
    return RawEvents.of_rows(replace(raw, rows=raw.rows.projected(is_named)))


TEXT_READERS = {
    "spmf": read_spmf_sequences,
    "fasta": read_fasta,
    "strings": read_string_lines,
    "lines": read_word_lines,
}
