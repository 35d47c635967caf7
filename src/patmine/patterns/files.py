"""Writing a result to a file, whole or not at all."""

import gzip
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from patmine.core.errors import OutputError, listed, quoted
from patmine.core.options import as_path
from patmine.patterns.batch import Batch, regrouped
from patmine.patterns.parquet import write_parquet
from patmine.patterns.plain import write_csv, write_json_lines, write_spmf

WRITERS: dict[str, Callable[[Iterable[Batch], Any], None]] = {
    "parquet": write_parquet,
    "csv": write_csv,
    "tsv": partial(write_csv, separator="\t"),
    "jsonl": write_json_lines,
    "ndjson": write_json_lines,
    "spmf": write_spmf,
    "txt": write_spmf,
}
REPORT = "html"  # of a whole result, which writes it


def format_of(path: str | PathLike[str]) -> str:
    """Return the format that a file's suffix asks for, if the file can be written."""
    path = as_path(path)
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix[1:]
    if suffix not in (*WRITERS, REPORT) or name.endswith(".parquet.gz"):
        suffixes = listed([f".{suffix}" for suffix in (*WRITERS, REPORT)], "or")
        raise OutputError(f"End {quoted(path.name)} in {suffixes}. Text formats may add '.gz'.")
    if not path.parent.is_dir():
        raise OutputError(f"Cannot write {quoted(str(path))}: its folder does not exist.")
    return suffix


def write(batches: Iterable[Batch], file: Any, format: str) -> None:
    """Write one or more batches of a result to an open binary file."""
    WRITERS[format](regrouped(batches), file)


def save(batches: Iterable[Batch], path: str | PathLike[str]) -> None:
    """Write one or more batches of a result in the format that the suffix names."""
    if (format := format_of(path)) == REPORT:
        raise OutputError("A report needs the whole result, and a stream has a part at a time.")
    with created(path) as file:
        write(batches, file, format)


@contextmanager
def created(path: str | PathLike[str]) -> Iterator[Any]:
    """Open a binary file, zipped if its name says so, that appears once it is whole."""
    try:
        with replacing(as_path(path).resolve()) as file:
            is_zipped = str(path).lower().endswith(".gz")
            with gzip.GzipFile("", "wb", 6, file, 0) if is_zipped else nullcontext(file) as out:
                yield out
    except OSError as error:
        raise OutputError(f"Cannot write {quoted(str(path))}: {error.strerror or error}.") from None


@contextmanager
def replacing(path: Path, prefix: str = ".patmine") -> Iterator[Any]:
    """Open a draft, which takes the place of a file once it is whole."""
    draft = path.with_name(f"{prefix}-{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
