"""Listing the files in folders."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from patmine.core.errors import InputError, counted, listed, quoted
from patmine.core.options import as_path, several

_OF_TOOLS = {"__pycache__", "__MACOSX", "node_modules", "site-packages"}


def files_in(paths: Any, exclude: Any = None) -> list[Path]:
    """List some files, and those under some folders, by name. A file with two names comes once."""
    banned = [str(pattern).rstrip("/") for pattern in several(exclude)]
    found: dict[Path, Path] = {}
    for path in map(as_path, several(paths)):
        if not path.exists():
            raise InputError(f"There is no file or folder {quoted(str(path))}.")
        for file in sorted(_under(path, banned)) if path.is_dir() else [path]:
            if file.is_file():
                found.setdefault(file.resolve(), file)
    return list(found.values())


def name_of(path: Path) -> str:
    """Spell a path as text, even if its bytes are in no encoding."""
    return os.fsencode(path).decode(errors="backslashreplace")


def passed_over(names: list[str], why: str) -> list[str]:
    """Return the note about some files that were not read, if there are any."""
    some = listed((Path(name).name for name in names), most=3)
    return [f"Passed over {counted(len(names), 'file')} {why}: {some}."] * bool(names)


def _under(root: Path, banned: list[str]) -> Iterator[Path]:
    def is_allowed(path: Path) -> bool:
        spellings = (path.name, path.relative_to(root).as_posix(), path.as_posix())
        is_banned = any(fnmatch(each, pattern) for pattern in banned for each in spellings)
        return not (is_banned or path.name.startswith(".") or path.name in _OF_TOOLS)

    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if is_allowed(Path(folder, name))]
        yield from filter(is_allowed, (Path(folder, name) for name in names))
