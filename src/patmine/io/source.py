"""From a path or a stream to bytes, and from bytes to text."""

import gzip
import io
import math
import re
import sys
import zlib
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from patmine.core.errors import InputError, near_matches, quoted
from patmine.core.limits import MOST_FILE_BYTES, check_limit
from patmine.io.reading import Reading

_CHUNK = 1 << 20
_OTHER_COMPRESSION = rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf"


class Source(NamedTuple):
    """A file's content, unzipped, and its suffix in lower case, without ``.gz``."""

    content: bytes | str
    suffix: str


def read_source(source: Any) -> Source:
    """Read a path, an open file, or standard input for ``"-"``."""
    is_open = hasattr(source, "read")
    name = str(getattr(source, "name", "") if is_open else source)
    try:
        if is_open or name == "-":
            opened: Any = nullcontext(source if is_open else sys.stdin.buffer)
        else:
            check_limit(Path(name).expanduser().stat().st_size, MOST_FILE_BYTES, "bytes")
            opened = Path(name).expanduser().open("rb")
        with opened as file:
            content = _read_all(file)
        if content[:2] == b"\x1f\x8b":
            content = _read_all(gzip.GzipFile(fileobj=io.BytesIO(content)))
        elif isinstance(content, bytes) and re.match(_OTHER_COMPRESSION, content):
            raise InputError(f"{quoted(name)} is compressed, but not with gzip. Unpack it first.")
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{quoted(name)} is a damaged or cut-off gzip file.") from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot read {quoted(name)}: {cause}. {_hint(name, error)}".strip()
        ) from None
    return Source(content, Path(name.lower().removesuffix(".gz")).suffix)


def decode(content: bytes | str, reading: Reading) -> str:
    """Return the text, with no byte-order mark and with plain line ends."""
    encoding = reading.encoding
    if isinstance(content, bytes):
        from charset_normalizer import from_bytes

        encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
        # Item codes look like noise, so the first encoding that fits wins, however odd the text.
        matches = from_bytes(content, cp_isolation=encodings, threshold=math.inf, steps=1)
        fitting = (m for name in encodings for m in matches if name in m.could_be_from_charset)
        match = next(fitting, matches.best())
        content = "\0" if match is None else str(match)
        if match is not None and match.encoding != "utf_8":
            reading.notes.append(f"Decoded the text as {match.encoding}.")
    if "\0" in content:
        raise InputError(
            f"The file is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}, nor Parquet "
            "or Excel. If it is text, name its `encoding=`."
        )
    return content.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _read_all(file: Any) -> Any:
    chunk = file.read(_CHUNK)
    content: Any = io.StringIO(newline="") if isinstance(chunk, str) else io.BytesIO()
    while chunk:
        content.write(chunk)
        check_limit(content.tell(), MOST_FILE_BYTES, "bytes")
        chunk = file.read(_CHUNK)
    return content.getvalue()


def _hint(name: str, error: Exception) -> str:
    folder = Path(name).parent
    if not isinstance(error, FileNotFoundError) or not folder.is_dir():
        return ""
    hint = near_matches(Path(name).name, (path.name for path in folder.glob("*")))
    return hint if hint.startswith("Did") else ""
