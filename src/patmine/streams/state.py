"""The file that holds a stream miner: a ZIP archive of a JSON description and Parquet tables."""

import glob
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from patmine.core.errors import InputError, OutputError, quoted
from patmine.patterns.files import replacing

STATE_VERSION = 1
_DESCRIPTION = "patmine-stream.json"
_SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, pl.exceptions.PolarsError, EOFError, OSError),
    *(ValueError, LookupError, TypeError, RuntimeError),
)


class State(NamedTuple):
    """JSON values and tables, by name."""

    values: dict[str, Any]
    tables: dict[str, pl.DataFrame]


def write_state(state: State, path: Path) -> None:
    """Replace a file with the state, so that a crash leaves either the old one or the new."""
    path = path.resolve()
    prefix = f".{path.name}"
    try:
        for left_by_a_kill in path.parent.glob(f"{glob.escape(prefix)}-{'?' * 32}.part"):
            left_by_a_kill.unlink()
        with replacing(path, prefix) as file:
            with zipfile.ZipFile(file, "w") as archive:
                description = json.dumps({"version": STATE_VERSION} | state.values)
                archive.writestr(zipfile.ZipInfo(_DESCRIPTION), description)
                for name, table in state.tables.items():
                    table.write_parquet(content := io.BytesIO(), compression="lz4")
                    archive.writestr(zipfile.ZipInfo(f"{name}.parquet"), content.getbuffer())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise OutputError(f"Cannot write {quoted(str(path))}: {error.strerror or error}.") from None


@contextmanager
def opened_state(path: Path) -> Iterator[State]:
    """Read what `write_state` stored. A failure to use it is put down to damage."""
    shown = quoted(str(path))
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot open {shown}: {error.strerror}.") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            values = json.loads(archive.read(_DESCRIPTION))
            is_later = values["version"] > STATE_VERSION
            names = [name for name in archive.namelist() if name != _DESCRIPTION and not is_later]
            tables = {Path(name).stem: pl.read_parquet(archive.read(name)) for name in names}
        if not is_later:
            yield State(values, tables)
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(f"{shown} is not the saved state of a stream, or is damaged.") from error
    if is_later:
        raise InputError(f"{shown} was saved by a later patmine. Upgrade to open it.")
