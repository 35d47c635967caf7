"""Gathering texts from files, folders, tables and lists."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from patmine.core.errors import InputError, OptionError, listed, quoted
from patmine.core.options import as_path
from patmine.io.columns import Columns
from patmine.io.delimited import SEPARATORS, Delimited, find_separator, without_preamble
from patmine.io.encode import as_integers_if_all
from patmine.io.folders import files_in, name_of
from patmine.io.opening import Text, open_table, opened
from patmine.io.reading import Column, Reading
from patmine.io.source import decode, read_source

SPLITS = ("auto", "lines", "paragraphs", "files")
_TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst", "")
_WIDTHS = range(50, 121)  # at which people wrap prose
_LONG_WORD = 15
_NO_SEPARATOR = "\x1f"  # a single column's commas need no quotes
_SAMPLE, _SAMPLE_CHARACTERS = 2000, 1 << 18


class Corpus(NamedTuple):
    """Texts, each a string or a list of tokens, and their ids."""

    texts: list[Any]
    ids: pl.Series


class Wanted(NamedTuple):
    """Where the user says that the texts are."""

    columns: tuple[Column, ...]
    id: Column | None
    split: str
    is_plain: bool


def gather(data: Any, wanted: Wanted, reading: Reading) -> Corpus:
    """Return the texts of any source."""
    is_table = bool(wanted.columns or wanted.id is not None or reading.file_type)
    if isinstance(data, str) and len(data.split()) > 3 and not re.search(r"[/\\]|\.\w+$", data):
        if not Path(data[:200]).exists():
            raise InputError(f"There is no file {quoted(data)}. Give one text in a list.")
    elif isinstance(data, Iterable) and not _is_whole(data):
        rows = data.to_list() if isinstance(data, pl.Series) else list(data)
        if rows and all(isinstance(row, PathLike) for row in rows):
            return _of_files({name_of(row): row for row in rows}, wanted, reading)
        if not is_table and not any(isinstance(row, Mapping) for row in rows):
            index = getattr(data, "axes", [range(len(rows))])[0]
            return Corpus(rows, pl.Series("id", list(index), strict=False))
        data = rows
    if _is_by_id(data):
        return Corpus([*data.values()], pl.Series("id", [*data], strict=False))
    if isinstance(data, str | PathLike) and as_path(data).is_dir():
        return _of_files(_files_in(as_path(data), reading), wanted, reading)
    if wanted.is_plain:
        return _of_file(decode(read_source(data).content, reading), wanted.split, reading)
    data = opened(data, reading)
    if isinstance(data, Text):
        if not (is_table or reading.separator or data.suffix in (".csv", ".tsv")):
            return _of_file(data.text, wanted.split, reading)
        # Spaces divide the words of a text, never its cells.
        text, separator, first_line = without_preamble(data.text, reading)
        data = Delimited(text, separator or _separator(text), first_line)
    return _of_table(open_table(data, reading), wanted, reading)


def has_columns(data: Any) -> bool:
    """Whether a source may be a table, and is not plainly texts or files of them."""
    if isinstance(data, str | PathLike):
        return not (as_path(data).is_dir() or _is_named_as_text(as_path(data)))
    if isinstance(data, list | tuple):
        return any(
            has_columns(row) if isinstance(row, PathLike) else isinstance(row, Mapping)
            for row in data
        )
    return not (_is_by_id(data) or getattr(data, "ndim", 2) == 1 or isinstance(data, pl.Series))


def _is_by_id(data: Any) -> bool:
    """Whether this maps ids to texts, of which some may be missing."""
    cells = data.values() if isinstance(data, Mapping) else ()
    return any(isinstance(cell, str) for cell in cells) and all(
        isinstance(cell, str | float | None) for cell in cells
    )


def _is_named_as_text(path: Path) -> bool:
    return Path(path.name.lower().removesuffix(".gz")).suffix in _TEXT_SUFFIXES


def _is_whole(data: Any) -> bool:
    """Whether something that can be iterated over is a file or a table, and no list of texts."""
    is_frame = hasattr(data, "columns") or isinstance(data, Delimited)
    return is_frame or isinstance(data, str | bytes | Mapping) or hasattr(data, "read")


def _separator(text: str) -> str:
    """Return the separator of most rows. The punctuation within texts is not one."""
    rows = re.sub(r'"[^"]*(?:"|$)', "q", text[:_SAMPLE_CHARACTERS]).split("\n")
    rows = [row for row in rows if row.strip()]
    n_divided = sum(bool(re.search(f"[{SEPARATORS}][^ ]", row)) for row in rows)
    if 2 * n_divided < len(rows) and not {*SEPARATORS} & {*rows[0]}:
        return _NO_SEPARATOR
    found = find_separator("\n".join(rows))
    return found if found and 2 * sum(found in row for row in rows) > len(rows) else ","


def _files_in(folder: Path, reading: Reading) -> dict[str, Path]:
    shown = files_in(folder)
    texts = [*filter(_is_named_as_text, shown)]
    if not texts:
        raise InputError(f"The folder {quoted(str(folder))} has no .txt, .md or .rst file.")
    reading.set_aside(len(shown) - len(texts), "file of another type than .txt, .md or .rst")
    return {name_of(path.relative_to(folder)).replace(os.sep, "/"): path for path in texts}


def _of_files(files: Mapping[str, Any], wanted: Wanted, reading: Reading) -> Corpus:
    """Read each plain file as one text, unless it is to be split."""
    texts, ids = [], []
    for name, path in files.items():
        is_table = re.search(r"(?i)\.([ct]sv|jsonl?|parquet|xlsx)(\.gz)?$", name)
        is_whole = wanted.split in ("auto", "files") and not (is_table or wanted.columns)
        is_whole &= not as_path(path).is_dir()
        own = wanted._replace(split="files", is_plain=True) if is_whole else wanted
        try:
            part = gather(path, own, reading)
        except InputError as error:
            raise InputError(f"In {quoted(name)}: {error}") from None
        texts += part.texts
        ids += [name] if is_whole else [f"{name}:{each}" for each in part.ids]
    return Corpus(texts, pl.Series("id", ids, pl.String))


def _of_file(text: str, split: str, reading: Reading) -> Corpus:
    """Divide a plain file. A text's id is the number of its first line."""
    first = 1 + (reading.skip_rows or 0)
    lines = text.split("\n")[first - 1 :]
    is_filled = np.array([bool(line.strip()) for line in lines], bool)
    starts = np.flatnonzero(is_filled & ~np.append(False, is_filled[:-1]))
    is_wrapped = split in ("auto", "files") and _is_wrapped(lines[:_SAMPLE])
    if split == "lines" or (split == "auto" and not (is_wrapped and len(starts) > 1)):
        reading.notes.append("Read a text on each line.")
        kept = np.flatnonzero(is_filled)
        return Corpus([lines[line] for line in kept.tolist()], pl.Series("id", kept + first))
    if split == "files" and not is_wrapped:
        return Corpus(["\n".join(lines)], pl.Series("id", [first]))
    paragraphs = [" ".join(lines[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=False)]
    if split == "files":
        return Corpus(["\n".join(paragraphs)], pl.Series("id", [first]))
    reading.notes.append("Read a text in each paragraph.")
    return Corpus(paragraphs, pl.Series("id", starts + first))


def _is_wrapped(lines: Sequence[str]) -> bool:
    """Whether most lines that another follows end inside a sentence, for lack of room."""
    followed = [a.rstrip() for a, b in pairwise(lines) if a.strip() and b.strip()]
    width = int(np.quantile([*map(len, followed)] or [0], 0.9))
    n_full = sum(abs(width - len(a)) <= _LONG_WORD and a[-1] not in ".?!" for a in followed)
    return width in _WIDTHS and n_full > 0.7 * len(followed)


def _of_table(table: Columns, wanted: Wanted, reading: Reading) -> Corpus:
    if wanted.split != "auto":
        raise OptionError("Each row of a table is one text, so leave out `split=`.")
    positions = [*map(table.position, wanted.columns)] or [_wordiest(table, reading)]
    id_position = [] if wanted.id is None else [table.position(wanted.id)]
    loaded = list(dict.fromkeys([*positions, *id_position]))
    columns, numbers = table.load(loaded)
    ids = pl.Series(numbers) if table.index is None else table.index
    if id_position:
        ids = columns[loaded.index(id_position[0])]
        ids = as_integers_if_all(ids) if table.is_text else ids
    columns = columns[: len(positions)]
    if len(columns) == 1 and columns[0].dtype == pl.List:
        return Corpus(columns[0].to_list(), ids.rename("id"))
    for column in filter(lambda column: not _holds_text(column), columns):
        raise InputError(f"The column {quoted(column.name)} holds {column.dtype}, not text.")
    cells = (column.cast(pl.String) for column in columns)
    # The point closes a chunk for a tokenizer that passes over the ends of lines.
    joined = pl.select(pl.concat_str(cells, separator="\n.\n", ignore_nulls=True)).to_series()
    return Corpus(joined.to_list(), ids.rename("id"))


def _holds_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null)


def _wordiest(table: Columns, reading: Reading) -> int:
    """Choose the column that has twice the words of any other."""
    columns, _ = table.load(range(len(table.names)))
    words = [
        int(c.head(_SAMPLE).cast(pl.String).str.count_matches(r"\s\p{L}").sum())
        if _holds_text(c)
        else 0
        for c in columns
    ]
    rivals = [i for i, count in enumerate(words) if 2 * count >= max(words)]
    if len(rivals) != 1 and not any(words):
        raise InputError("No column has a row of several words. Name the texts with `text=`.")
    if len(rivals) != 1:
        names = listed([table.names[i] for i in rivals], "or")
        raise InputError(f"The texts may be in {names}. Name one or more columns with `text=`.")
    reading.notes.append(f"Read the texts from {quoted(table.names[rivals[0]])}.")
    return rivals[0]
