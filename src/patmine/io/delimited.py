"""Text with separators: finding the separator, and cutting rows and columns."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError
from patmine.core.ragged import Ragged
from patmine.io.columns import Columns, is_total_name
from patmine.io.encode import RawBaskets, trimmed
from patmine.io.integers import integer_lines
from patmine.io.keys import group_lines
from patmine.io.lists import read_lists
from patmine.io.reading import Reading

SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 1 << 18
_SAMPLE_ROWS = 1000
_BATCH_CHARACTERS = 1 << 21
# What reports and database clients print between rows: rules, counts and subtotals.
_FURNITURE = r"(?i)^\s*([-=+_`]{3}[-=+_`\s]*|\(\d+ rows?.*\)|(.* )?(sub)?total)\s*$"


def find_separator(text: str) -> str | None:
    """Return the separator that the start of the text has, if it has one."""
    sample = "\n".join(text[:_SAMPLE_CHARACTERS].split("\n")[:_SAMPLE_ROWS])
    unquoted = re.sub(r'"[^"\n]*"', "q", sample)
    lines = {mark: sum(mark in line for line in unquoted.split("\n")) for mark in SEPARATORS}
    # The rarer marks stand inside names, or in a title.
    rivals = [mark for mark in SEPARATORS if 2 * lines[mark] > max(lines.values())]
    if len(rivals) < 2:
        return next(iter(rivals), None)
    from clevercsv import Detector

    dialect = Detector().detect(sample[:20_000], delimiters=rivals, method="consistency")
    if dialect is None or dialect.delimiter not in rivals:
        raise InputError(f"The separator may be any of {''.join(rivals)!r}. Name it: `separator=`.")
    return str(dialect.delimiter)


def text_batches(text: str) -> Iterator[str]:
    """Yield whole lines, a few million characters at a time, so that memory stays low."""
    start = 0
    while start <= len(text):
        end = text.find("\n", start + _BATCH_CHARACTERS) % (len(text) + 1)
        yield text[start:end]
        start = end + 1


def line_batches(text: str) -> Iterator[pl.Series]:
    """Yield the lines of each of the `text_batches`."""
    return (pl.Series([batch]).str.split("\n").explode() for batch in text_batches(text))


def split_lines(batches: Iterable[pl.Series], separator: str) -> RawBaskets:
    """Read lines without quotes as baskets. A line with no item is no basket."""
    parts, names, known = [], [], 0
    for lines in batches:
        cells = lines.filter(lines.str.contains(f"[^\\s{_in_regex(separator)}]")).str.split(
            separator
        )
        items = cells.explode(empty_as_null=False)
        raw = RawBaskets.of(cells.list.len().to_numpy(), items)
        parts.append(raw.rows.with_values(raw.rows.values + known))
        names.append(raw.names)
        known += len(raw.names)
    return RawBaskets(Ragged.concatenate(parts), pl.concat(names), is_text=True)


class Delimited:
    """A text and its separator.

    Attributes
    ----------
    sample
        The first rows that are not blank, trimmed, each after the number of its line from 1.
    """

    def __init__(self, text: str, separator: str, first_line: int) -> None:
        self._text, self.separator, self._first_line = text, separator, first_line
        reader = self._reader(_lines(text), strict=False)
        self.sample: list[tuple[int, list[str]]] = []
        self._ends: dict[int, int] = {}
        size = start = 0
        for row in self._checked(reader, first_line):
            if any(cells := [cell.strip() for cell in row]):
                self.sample.append((first_line + start, cells))
                self._ends[first_line + start] = reader.line_num
                size += len(cells)
            start = reader.line_num
            if len(self.sample) == _SAMPLE_ROWS or size > _SAMPLE_CHARACTERS:
                break

    def baskets(self, after_line: int | None) -> RawBaskets:
        """Read an item from every cell of the rows after a header."""
        body, first_line = self._after(after_line)
        if '"' not in body:
            plain = integer_lines(text_batches(body), self.separator)
            return plain or split_lines(line_batches(body), self.separator)
        return read_lists(self._filled_rows(body, first_line), is_text=True)

    def keyed_baskets(self, after_line: int | None, reading: Reading) -> RawBaskets:
        """Read rows that have an id in the first cell, and an item in every other."""
        keys: list[str] = []

        def items() -> Iterator[list[str]]:
            for row in self._filled_rows(*self._after(after_line)):
                keys.append(row[0])
                yield row[1:]

        raw = read_lists(items(), is_text=True)
        ids = pl.Series("basket", keys, pl.String)
        return group_lines(raw, [ids], np.ones(len(keys), bool), True, reading)

    def columns(self, names: list[str], after_line: int | None, reading: Reading) -> Columns:
        """Return the table under a header."""
        body, first_line = self._after(after_line)
        mark, reading.has_semicolons = _in_regex(self.separator), self.separator == ";"
        field = f'(?:"(?:[^"]|"")*"|[^"\n{mark}]*)'
        if (
            '"' in body
            and not pl.Series([body]).str.contains(f"^(?:{field}[{mark}\n])*{field}$")[0]
        ):
            # Polars takes only quotes that follow the standard, so write the others anew.
            clean = io.StringIO()
            writer = csv.writer(clean, delimiter=self.separator, lineterminator="\n")
            writer.writerows(self._rows(body, first_line))
            body = clean.getvalue()
        # The columns past the header show a row that is too long.
        fields = [str(position) for position in range(len(names) + 2)]
        content = (self.separator.join(f'"{field}"' for field in fields) + "\n" + body).encode()
        is_data: Array | None = None

        def read(positions: Iterable[int]) -> pl.DataFrame:
            frame = pl.read_csv(
                content,
                separator=self.separator,
                infer_schema=False,
                columns=sorted({*range(len(names))[:2], *positions, len(names), len(names) + 1}),
                truncate_ragged_lines=True,
            )
            for extra in fields[-2:]:
                for row in trimmed(frame.drop_in_place(extra)).is_not_null().arg_true()[:1]:
                    raise InputError(
                        f"Row {first_line + row:,} has more cells than the header's {len(names)}. "
                        f"Name each column, and quote a value that holds {self.separator!r}."
                    )
            return frame

        def load(positions: Sequence[int]) -> tuple[list[pl.Series], Array]:
            nonlocal is_data
            frame = read(positions)
            # Every load must give the same rows, so only all its cells can set a row aside.
            if is_data is None and frame.width < len(names):
                is_data = _data_rows(frame, names, replace(reading, notes=[]))
                if not is_data.all():
                    is_data = _data_rows(read(range(len(names))), names, reading)
            elif is_data is None:
                is_data = _data_rows(frame, names, reading)
            frame = frame.filter(is_data)
            columns = [frame[fields[position]].rename(names[position]) for position in positions]
            return columns, first_line + np.flatnonzero(is_data)

        return Columns(names, load, is_text=True)

    def _after(self, line: int | None) -> tuple[str, int]:
        skipped = 0 if line is None else self._ends[line]
        return _without_lines(self._text, skipped), self._first_line + skipped

    def _reader(self, lines: Iterable[str], *, strict: bool) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _rows(self, body: str, first_line: int) -> Iterator[list[str]]:
        if self.separator != " ":
            body = re.sub(f'" +(?=[{re.escape(self.separator)}\n]|$)', '"', body)
        return self._checked(self._reader(_lines(body), strict=True), first_line)

    def _filled_rows(self, body: str, first_line: int) -> Iterator[list[str]]:
        return (row for row in self._rows(body, first_line) if "".join(row).strip())

    @staticmethod
    def _checked(reader: Any, first_line: int) -> Iterator[list[str]]:
        start = 0
        try:
            for row in reader:
                yield row
                start = reader.line_num
        except csv.Error as error:
            raise InputError(
                f"Line {first_line + start:,} has a quote that is not closed at the end of its "
                f"cell, or a cell that is too long ({error})."
            ) from None


def without_preamble(text: str, reading: Reading) -> tuple[str, str | None, int]:
    """Drop the skipped lines and Excel's ``sep=``. Add the separator, if known, and the line."""
    first_line = 1 + (reading.skip_rows or 0)
    text = _without_lines(text, first_line - 1)
    if hint := re.match(r'"?sep=(.)"?\1*\n', text):
        return text[hint.end() :], reading.separator or hint[1], first_line + 1
    return text, reading.separator, first_line


def _without_lines(text: str, count: int) -> str:
    """Drop the first lines of a text."""
    return text[sum(map(len, islice(_lines(text), count))) :]


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))


def _in_regex(character: str) -> str:
    return f"\\x{{{ord(character):x}}}"


def _data_rows(frame: pl.DataFrame, names: list[str], reading: Reading) -> Array:
    """Mark the rows that are not blank, a header again, or a total at the foot."""

    def all_cells(test: Callable[[pl.Series], pl.Series]) -> Array:
        rows = np.arange(len(frame))
        for column in frame:
            if len(rows):
                cells = column if len(rows) == len(frame) else column.gather(rows)
                rows = rows[test(trimmed(cells)).to_numpy()]
        return rows

    is_data = np.ones(len(frame), bool)
    is_data[all_cells(pl.Series.is_null)] = False
    if frame.width > 1 and not "".join(names).isdecimal():
        headers = all_cells(lambda cells: cells.fill_null("") == names[int(cells.name)])
        is_data[headers] = False
        reading.set_aside(len(headers), "repeat of the header")
    if frame.width > 1:
        has_blank = frame.select(pl.any_horizontal(pl.all().is_null())).to_series().to_numpy()
        rows = np.flatnonzero(is_data & has_blank)
        rows = rows[frame[:, 0].gather(rows).str.contains(_FURNITURE).fill_null(False).to_numpy()]
        rules = all_cells(lambda cells: cells.str.contains("^---+$").fill_null(False))
        is_data[rows] = is_data[rules] = False
        reading.set_aside(len(rows) + len(rules), "row with a rule, a count or a subtotal")
        for last in np.flatnonzero(is_data)[-1:].tolist():
            if is_total_name(next(cell for cell in frame.row(last) if cell and cell.strip())):
                is_data[last] = False
                reading.set_aside(1, "row of totals")
    return is_data
