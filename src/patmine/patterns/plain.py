"""The text formats: CSV, JSON Lines and SPMF."""

import io
from collections.abc import Callable, Iterable
from functools import partial
from typing import BinaryIO

import polars as pl

from patmine.core.text import printable
from patmine.patterns.batch import Batch

_SPMF_TAGS = {"count": "SUP", "confidence": "CONF", "lift": "LIFT"}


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
        vocabulary = batch.vocabulary
        if vocabulary.is_text:
            codes = [part.to_series() for part in batch.parts.values()]
            used = {code for part in codes for code in part.explode().drop_nulls().unique()}
            lines = ["@CONVERTED_FROM_TEXT\n"] * (index == 0)
            for code in sorted(used - named):
                lines.append(f"@ITEM={code + 1}={printable(vocabulary.names[code])}\n")
            file.write("".join(lines).encode())
            named |= used
            parts = [part.cast(pl.List(pl.Int64)) + 1 for part in codes]
        else:
            parts = [vocabulary.decode(part) for part in batch.parts.values()]
        texts = [pl.lit(part.cast(pl.List(pl.String)).list.join(" ")) for part in parts]
        tags = [
            f" #{tag}: " + pl.lit(pl.Series(batch.column(name))).cast(pl.String)
            for name, tag in _SPMF_TAGS.items()
            if name in batch.measures
        ]
        _send_lines(pl.select(pl.concat_str(pl.concat_str(texts, separator=" ==> "), *tags)), file)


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
    _send(partial(lines.write_csv, include_header=False, quote_style="never"), file)


def _send(write: Callable[[BinaryIO], object], file: BinaryIO) -> None:
    # Given the file itself, Polars would bypass gzip and hide the kind of an OS error.
    buffer = io.BytesIO()
    write(buffer)
    file.write(buffer.getbuffer())
