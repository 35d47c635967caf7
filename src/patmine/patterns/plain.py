"""The text formats: CSV, JSON Lines and SPMF."""

import io
from collections.abc import Callable, Iterable
from functools import partial
from typing import BinaryIO

import polars as pl

from patmine.core.errors import OutputError
from patmine.core.spelling import Speller
from patmine.core.text import printable
from patmine.patterns.batch import Batch

_SPMF_TAGS = {"count": "SUP", "utility": "UTIL", "confidence": "CONF", "lift": "LIFT"}


def write_csv(batches: Iterable[Batch], file: BinaryIO, separator: str = ",") -> None:
    """Write patterns in braces, which also keep a spreadsheet from reading one as a formula."""
    for index, batch in enumerate(batches):
        frame = batch.to_text()
        _send(partial(frame.write_csv, include_header=index == 0, separator=separator), file)


def write_json_lines(batches: Iterable[Batch], file: BinaryIO) -> None:
    """Write an object for each pattern. JSON has no infinity, so that is the text "Infinity"."""
    for batch in batches:
        frame = batch.to_polars()
        floats = frame.select(pl.selectors.float())
        if not any(column.is_infinite().any() for column in floats):
            _send(frame.write_ndjson, file)
            continue
        members = (_json_member(name, name in floats.columns) for name in frame.columns)
        _send_lines(frame.select("{" + pl.concat_str(members, separator=",") + "}"), file)


def write_spmf(batches: Iterable[Batch], file: BinaryIO) -> None:
    """Write SPMF's text. Text items are numbered from 1, and named in ``@ITEM`` lines."""
    named: set[int] = set()
    for index, batch in enumerate(batches):
        if "negated" in batch.origin.labels:
            raise OutputError(
                "SPMF's text cannot negate a side. Save these rules in another format."
            )
        for name in batch.origin.labels:
            raise OutputError(f"SPMF's format has no place for {name!r}. Choose CSV or Parquet.")
        names, is_text = batch.vocabulary.names, batch.vocabulary.is_text
        if index == 0:
            numbers = pl.int_range(1, len(names) + 1, eager=True) if is_text else names
            speller = Speller(numbers.cast(pl.String).append(pl.Series(["-1"])), "", " ", "")
            file.write(b"@CONVERTED_FROM_TEXT\n" * is_text)
        parts = [*map(batch.in_spmf, batch.parts.values())]
        if is_text:
            used = {code for part in parts for code in pl.Series(part.values).unique()}
            used.discard(len(names))
            for code in sorted(used - named):
                file.write(f"@ITEM={code + 1}={printable(names[code])}\n".encode())
            named |= used
        cells: list[pl.Series | pl.Expr] = []
        for part in parts:
            cells += [pl.lit("==>"), speller.spell(part)]
        for name, tag in _SPMF_TAGS.items():
            if name in batch.measures:
                cells += [pl.lit(f"#{tag}:"), pl.Series(batch.column(name))]
        _send_lines(pl.select(cell.alias(str(i)) for i, cell in enumerate(cells[1:])), file)


def _json_member(name: str, is_float: bool) -> pl.Expr:
    member = pl.struct(name).struct.json_encode().str.head(-1).str.slice(1)
    if not is_float:
        return member
    sign = pl.when(pl.col(name) < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    return (
        pl.when(pl.col(name).is_infinite())
        .then(f'"{name}":"' + sign + 'Infinity"')
        .otherwise(member)
    )


def _send_lines(lines: pl.DataFrame, file: BinaryIO) -> None:
    _send(partial(lines.write_csv, include_header=False, separator=" ", quote_style="never"), file)


def _send(write: Callable[[BinaryIO], object], file: BinaryIO) -> None:
    # Given the file itself, Polars would bypass gzip and hide the kind of an OS error.
    buffer = io.BytesIO()
    write(buffer)
    file.write(buffer.getbuffer())
