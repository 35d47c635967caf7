"""Baskets from a text file: choosing how to read it."""

import re

from patmine.core.errors import InputError
from patmine.io.columns import are_numbered, is_key_name, is_list_name
from patmine.io.delimited import SEPARATORS, Delimited, find_separator, without_preamble
from patmine.io.encode import RawBaskets
from patmine.io.header import are_ticks, check_all_are_baskets, find_header, find_padding
from patmine.io.layouts import read_columns
from patmine.io.reading import Reading
from patmine.io.spmf import read_spmf

_START = 1 << 18


def read_text(text: str, suffix: str, reading: Reading) -> RawBaskets:
    """Read text whose items are divided by a separator, or else by spaces."""
    text, separator, first_line = without_preamble(text, reading)
    # Comments say nothing about the separator, unless they are all there is.
    start = re.sub(r"(?m)^[#%@].*", "", text[:_START]).strip() or text[:_START]
    are_numbers = _are_spaced_numbers(start)
    separator = separator or (None if are_numbers else find_separator(start))
    if reading.layout == "spmf" or re.match(r"\s*@(CONVERTED_FROM_TEXT|ITEM=)", text):
        return read_spmf(text, reading)
    if not (reading.columns or reading.layout or reading.item_separator):
        is_column = (start.startswith('"') and '" "' not in start) or is_list_name(
            start.partition("\n")[0]
        )
        is_csv = suffix in (".csv", ".tsv") or reading.file_type in ("csv", "tsv")
        if separator == " " or not (separator or is_column or (is_csv and not are_numbers)):
            if '"' not in start or not re.search(r'(?m)(^| )"[^"\n]+"( |$)', start):
                return read_spmf(text, reading)
            separator = " "
    if not separator and len(reading.columns) > 1:
        separator = " "
    if separator:
        reading.notes.append(f"Divided the cells at {separator!r}.")
    return read_rows(Delimited(text, separator or ",", first_line), reading)


def _are_spaced_numbers(start: str) -> bool:
    """Whether the lines, but for a title, are numbers with spaces between them."""
    lines = [line.strip() for line in start.split("\n", 200)[:200] if line.strip()]
    numeric = [line for line in lines if re.fullmatch(r"[-\d\s:.]+", line)]
    return 3 * len(numeric) > 2 * len(lines) and any(re.search(r"\d +-?\d", n) for n in numeric)


def read_rows(text: Delimited, reading: Reading) -> RawBaskets:
    """Read rows of cells: as a table if they have a header or named columns, else as baskets."""
    if not text.sample:
        raise InputError("The file is empty.")
    lines, rows = (list(column) for column in zip(*text.sample, strict=True))
    position = find_header(rows, reading)
    header_line = None if position is None else lines[position]
    if position is None:
        names = [str(number) for number in range(1, 1 + max(map(len, rows)))]
    else:
        names, rows = rows[position], rows[position + 1 :]
        reading.set_aside(position, "row above the header")

    if reading.item is None and (
        position is None or are_numbered(names) or are_numbered(names[1:])
    ):
        reading.padding = find_padding(rows)
    has_header, is_one_column = position is not None, all(not any(row[1:]) for row in rows)
    if not reading.columns and reading.layout in (None, "ragged", "cell"):
        divided = sum(any(mark in row[0] for mark in SEPARATORS) for row in rows)
        are_cells = is_one_column and (reading.item_separator or 2 * divided > len(rows))
        if reading.layout != "ragged" and are_cells:
            reading.item, reading.layout = 1, "cell"
        elif not (has_header or reading.layout) and are_ticks(rows):
            reading.layout = "one-hot"
        elif not has_header or not (is_one_column or any(names[1:])):
            if not has_header and {reading.layout, reading.header, reading.skip_rows} == {None}:
                check_all_are_baskets(lines, rows)
            reading.notes.append("Read a basket on each row, with an item in each cell.")
            return text.baskets(header_line)
    if _is_id_then_items(names if has_header else None, rows, reading):
        reading.notes.append("Read a basket on each row: its id, then an item in each cell.")
        return text.keyed_baskets(header_line, reading)
    return read_columns(text.columns(names, header_line, reading), reading)


def _is_id_then_items(header: list[str] | None, rows: list[list[str]], reading: Reading) -> bool:
    """Whether the rows are ragged baskets after an id, with no header or with ``id,items``."""
    if reading.layout not in (None, "ragged") or reading.columns != list(reading.basket):
        return False
    if header is None:
        return reading.basket in ((1,), ("1",)) and not are_ticks([row[1:] for row in rows])
    names = list(filter(None, header))
    is_wider = any(any(row[2:]) for row in rows)
    return is_wider and len(names) == 2 and is_key_name(names[0]) and is_list_name(names[1])
