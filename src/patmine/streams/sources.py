"""Where records come from. A source knows how far it has been read, and can start from there."""

import gzip
import os
import select
import sys
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int64s
from patmine.core.errors import InputError, OptionError, counted, quoted
from patmine.core.options import as_path
from patmine.data.baskets import Baskets
from patmine.data.table import Table
from patmine.data.vocabulary import Vocabulary
from patmine.io.encode import plain_spelling
from patmine.streams.records import MOST_RECORD_BYTES

_READ_BYTES = 1 << 20
_WAIT_SECONDS = 0.001
_NOT_A_REPLAY = (
    "The input does not begin with the {} that the saved state has taken. If it holds only new "
    "records, use `replays=False`."
)


class Source(ABC):
    """A stream of records.

    Attributes
    ----------
    name
        The key of its place in a miner's `offsets`.
    separator
        What stands between the items of a record of bytes. With None, such a record is JSON.
    offset
        How far it has been read, as a JSON value.
    """

    name = "input"

    def __init__(self, separator: str | None = None) -> None:
        self.separator = checked_separator(separator)
        self.offset: Any = None

    @abstractmethod
    def open(self, offset: Any, closing: ExitStack) -> None:
        """Get ready to read what follows an offset, or all if that is None."""

    @abstractmethod
    def read(self, most: int) -> Any:
        """Return a list of the next records, or rows that need no checking, or None at the end."""


class Records(Source):
    """Any iterable of records.

    Parameters
    ----------
    replays
        Whether, after a restart, the input begins again with the records that were taken. They are
        then passed over.
    """

    def __init__(
        self, records: Iterable[Any], *, separator: str | None = None, replays: bool = True
    ) -> None:
        super().__init__(separator)
        self._records, self._replays = iter(records), replays

    def open(self, offset: Any, closing: ExitStack) -> None:
        """Pass over the records that were taken."""
        self.offset = {"records": offset["records"] if offset and self._replays else 0}
        taken = self.offset["records"]
        if sum(1 for _ in islice(self._records, taken)) < taken:
            raise InputError(_NOT_A_REPLAY.format(counted(taken, "record")))

    def read(self, most: int) -> list[Any] | None:
        """Wait for so many records, or for the end."""
        records = list(islice(self._records, most))
        self.offset = {"records": self.offset["records"] + len(records)}
        return records or None


class Slices(Source):
    """Baskets or a table in memory, played as a stream."""

    def __init__(self, data: Baskets | Table, *, replays: bool = True) -> None:
        super().__init__()
        self._data, self._digests, self._replays = data, _digests(data), replays

    def open(self, offset: Any, closing: ExitStack) -> None:
        """Pass over the rows that were taken, if they are the same ones."""
        self.offset = {"records": 0, "crc32": 0}
        if offset and self._replays:
            self._pass(offset["records"])
            if self.offset != self.offset | offset:
                raise InputError(_NOT_A_REPLAY.format(counted(offset["records"], "record")))

    def read(self, most: int) -> Any:
        """Return the next rows."""
        return self._data.take(rows) if len(rows := self._pass(most)) else None

    def _pass(self, most: int) -> Array:
        start, checksum = self.offset.values()
        stop = min(start + most, len(self._data))
        checksum = zlib.crc32(self._digests[start:stop].tobytes(), checksum)
        self.offset = {"records": stop, "crc32": checksum}
        return np.arange(start, stop)


def _digests(data: Baskets | Table) -> Array:
    """Return a number for each row. Later rows change the codes and the types, but not this."""

    def of_cells(cells: pl.Series) -> Array:
        if cells.dtype.is_numeric() and isinstance(data, Table):
            return cells.cast(pl.Float64).fill_null(0).to_numpy().view(np.int64)
        names = Vocabulary.of((texts := cells.cast(pl.String).fill_null("")).unique())
        plain = plain_spelling(names.names).str.to_lowercase()
        return int64s([zlib.crc32(name.encode()) for name in plain])[names.codes_of(texts)]

    if isinstance(data, Baskets):
        return data.rows.with_values(of_cells(data.vocabulary.names)[data.rows.values]).sums()
    return sum(map(of_cells, data.frame), np.zeros(len(data), np.int64))


class Lines(Source):
    """A file or a pipe, with a record on each line.

    Parameters
    ----------
    file
        A path, which may end in .gz, "-" for standard input, or an open binary file.
    separator
        What stands between the items on a line, such as "," or " ". Without it, a line is JSON.
    replays
        Whether, after a restart, the input begins again with the records that were taken. They are
        then checked and passed over.
    """

    def __init__(self, file: Any, *, separator: str | None = None, replays: bool = True) -> None:
        super().__init__(separator)
        self._file, self._replays = file, replays
        self._lines: list[bytes] = []
        self._rest, self._is_after_return = b"", False

    def open(self, offset: Any, closing: ExitStack) -> None:
        """Pass over the lines that were taken, if they are the same ones."""
        if self._file == "-":
            self._file = sys.stdin
        elif isinstance(self._file, str | PathLike):
            path = as_path(self._file)
            try:
                self._file = closing.enter_context(
                    (gzip.open if path.suffix == ".gz" else open)(path, "rb")
                )
            except OSError as error:
                raise InputError(
                    f"Cannot open {quoted(os.fspath(path))}: {error.strerror}."
                ) from None
        self._file = getattr(self._file, "buffer", self._file)
        self.offset = {"records": 0, "crc32": 0, "first": None}
        if not (offset and self._replays):
            return
        while (left := offset["records"] - self.offset["records"]) and self.read(left):
            if offset.get("first", self.offset["first"]) != self.offset["first"]:
                break
        if self.offset != self.offset | offset:
            raise InputError(_NOT_A_REPLAY.format(counted(offset["records"], "line")))

    def read(self, most: int) -> list[bytes] | None:
        """Return the lines that have come, waiting only for the first."""
        while not self._lines:
            if not self._read_more():
                return None
        lines, self._lines = self._lines[:most], self._lines[most:]
        taken, checksum, first = self.offset.values()
        self.offset = {
            "records": taken + len(lines),
            "crc32": zlib.crc32(b"\n".join([*lines, b""]), checksum),
            "first": first if taken else zlib.crc32(lines[0]),
        }
        return lines

    def _read_more(self) -> bool:
        try:
            content = more = self._read_some()
            # A pipe gives little at a time, and each batch has a cost of its own.
            while more and len(content) < _READ_BYTES and self._has_more():
                content += (more := self._read_some())
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError("The gzip file is cut short or damaged.") from None
        if not content:
            self._lines, self._rest = [self._rest] * bool(self._rest), b""
            return bool(self._lines)
        # The two halves of a CR LF may come in different reads.
        content = content.removeprefix(b"\n" * self._is_after_return)
        self._is_after_return = content.endswith(b"\r")
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        *self._lines, rest = (self._rest + content).split(b"\n")
        self._rest = rest[: MOST_RECORD_BYTES + 1]  # enough to refuse it
        return True

    def _read_some(self) -> bytes:
        content: str | bytes = getattr(self._file, "read1", self._file.read)(_READ_BYTES)
        return content.encode() if isinstance(content, str) else content

    def _has_more(self) -> bool:
        with suppress(OSError, TypeError):  # not every file can be asked
            return bool(select.select([self._file], [], [], _WAIT_SECONDS)[0])
        return False


def source_of(given: Any, read: Callable[[Any], Baskets | Table]) -> Source:
    """Return the source that a path, a file, an iterable or a frame to `read` stands for."""
    if isinstance(given, Source):
        return given
    if isinstance(given, str | PathLike) or hasattr(given, "readline"):
        return Lines(given)
    if isinstance(given, Baskets | Table) or hasattr(given, "columns"):
        return Slices(read(given))
    if not isinstance(given, Iterable):
        raise InputError(f"Cannot read records from {quoted(given)}. Give a file or an iterable.")
    return Records(given)


def checked_separator(separator: str | None) -> str | None:
    """Return the character that stands between the items of a record, if one does."""
    separator = "\t" if separator in ("tab", "\\t") else separator
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise OptionError(f"`separator=` is one character, not {quoted(separator)}.")
    return separator
