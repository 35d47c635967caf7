"""`read_code`: a source tree as numbered statements."""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, int32s
from patmine.core.errors import (
    InputError,
    OptionError,
    PatmineError,
    counted,
    import_extra,
    near_matches,
    quoted,
)
from patmine.core.limits import MOST_SOURCE_BYTES
from patmine.core.options import several
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.io.folders import files_in, name_of, passed_over
from patmine.io.reading import Reading
from patmine.io.source import decode, read_source

# Pygments' modules for prose, data and settings.
_NOT_CODE = {"configs", "data", "diff", "html", "markup", "special", "textfmts", "installers"}
# Of the languages that share a suffix, Pygments would take the last by name, as Prolog for Perl.
_USUAL = dict.fromkeys((".pl", ".pm", ".t"), "perl")
_USUAL |= {".r": "splus", ".fs": "fsharp", ".cl": "common-lisp", ".S": "gas"}
_CHARACTERS_A_PROCESS = 2_000_000

File = tuple[int, str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Code:
    """Statements in the order of their files, as `read_code` returns them.

    Attributes
    ----------
    shapes
        Equal for statements that differ only in their names and literals.
    sizes
        The tokens in each statement.
    scopes
        The stretch that each is in, from the start of one function, class or file to the next.
    names
        The names in each, as positions in `spellings`.
    """

    paths: pl.Series
    texts: list[str]
    files: Int32s
    shapes: Int32s
    sizes: Int32s
    scopes: Int32s
    first_lines: Int32s
    last_lines: Int32s
    names: Ragged
    name_lines: Int32s
    spellings: pl.Series
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.shapes)

    def __repr__(self) -> str:
        size = f"{counted(len(self.paths), 'file')}, {counted(len(self), 'statement')}"
        return "\n".join([size, *self.notes])

    @cached_property
    def ids(self) -> pl.Series:
        """Each statement's ``file:line``."""
        return self.places(np.arange(len(self)), self.first_lines)

    def places(self, statements: Array, lines: Array) -> pl.Series:
        """Write lines of some statements' files as ``file:line``."""
        return self.paths.gather(self.files[statements]) + ":" + pl.Series(lines).cast(pl.String)

    def spans(self, firsts: Array, lasts: Array) -> pl.Series:
        """Write runs of statements as ``file:first-last``."""
        ends = pl.Series(self.last_lines[lasts]).cast(pl.String)
        return self.places(firsts, self.first_lines[firsts]) + "-" + ends

    def located(self, place: str) -> tuple[int, int, int]:
        """Undo `places` or `spans`: return the number of the file, and the first and last line."""
        path, _, lines = place.rpartition(":")
        first, _, last = lines.partition("-")
        file = self.paths.index_of(path)
        if file is None:
            raise OptionError(f"The code has no file {quoted(path)}. Name its folder as before.")
        return file, int(first), int(last or first)


def read_code(
    source: Any,
    *,
    language: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] | None = None,
    encoding: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Code:
    """Read source files, in any language that Pygments can tell from their names.

    Parameters
    ----------
    source
        A folder or a file, several of them, or a dictionary from names of files to their texts.
    language
        Read only the files of these languages, by Pygments' names. By default all but those for
        prose, data and settings.
    exclude
        Files and folders to leave out, like "tests" or "*.min.js".
    encoding
        The encoding of files that are not UTF-8, UTF-16 or Windows-1252.
    threads
        The number of cores to use. By default all.
    progress
        Whether to show a bar after a second. By default only on a terminal.
    """
    if isinstance(source, Code):
        if (language, exclude, encoding) != (None, None, None):
            raise OptionError("The code has been read already, so it takes no options for reading.")
        return source
    import_extra("pygments", "code")
    wanted = tuple(_language_named(str(name)) for name in several(language))
    given = source if isinstance(source, Mapping) else _by_name(files_in(source, exclude))
    languages = {str(name): _language_of(Path(str(name)).name, wanted) for name in given}
    texts, notes = _texts({str(n): v for n, v in given.items() if languages[str(n)]}, encoding)
    if not texts:
        known = "of that `language=`" if wanted else "with the suffix of a programming language"
        raise InputError(" ".join([f"Found no source file {known}.", *notes]))
    files = [(n, languages[name], text) for n, (name, text) in enumerate(texts.items())]
    return _encoded(texts, _lexed(files, Run(threads, progress=progress)), notes)


def _by_name(paths: list[Path]) -> dict[str, Path]:
    return {name_of(path): path for path in paths}


def _language_named(name: str) -> Any:
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    known = [alias for _, aliases, _, _ in get_all_lexers() for alias in aliases]
    if name.lower() not in known:
        raise OptionError(f"Unknown language {quoted(name)}. {near_matches(name, known)}")
    return type(get_lexer_by_name(name))


def _language_of(name: str, wanted: tuple[Any, ...]) -> str:
    """Return the language that a file is read in, or nothing."""
    suffix = Path(name).suffix
    usual = _USUAL.get(suffix)
    if usual and (not wanted or any(usual in lexer.aliases for lexer in wanted)):
        return usual
    # Pygments tries every pattern on a name, which takes as long as lexing a small file.
    alike = [name] if suffix in ("", ".txt") else [f"a{suffix}", f"a{suffix.lower()}"]
    return next(filter(None, (_language_like(each, wanted) for each in alike)), "")


@cache
def _language_like(name: str, wanted: tuple[Any, ...]) -> str:
    from pygments.lexers import find_lexer_class_for_filename

    if wanted:
        matching = (w for w in wanted if any(map(Path(name).match, w.filenames)))
        return next((str(lexer.aliases[0]) for lexer in matching), "")
    lexer: Any = find_lexer_class_for_filename(name)
    is_code = lexer and lexer.aliases and lexer.__module__.rpartition(".")[2] not in _NOT_CODE
    return str(lexer.aliases[0]) if is_code else ""


def _texts(given: dict[str, Any], encoding: str | None) -> tuple[dict[str, str], list[str]]:
    reading = Reading(encoding=encoding)
    texts, large, unreadable = {}, [], []
    for name, file in given.items():
        if not isinstance(file, Path | str | bytes):
            raise InputError(f"The source of {quoted(name)} must be text, not {quoted(file)}.")
        if (file.stat().st_size if isinstance(file, Path) else len(file)) > MOST_SOURCE_BYTES:
            large.append(name)
            continue
        try:
            texts[name] = decode(read_source(file)[0] if isinstance(file, Path) else file, reading)
        except InputError:
            unreadable.append(name)
    notes = passed_over(large, f"of over {MOST_SOURCE_BYTES:,} bytes")
    return texts, notes + passed_over(unreadable, "that cannot be read as text in this `encoding=`")


def _lexed(files: list[File], run: Run) -> dict[str, list[Any]]:
    """Lex in other processes, if there is much text: Pygments holds the interpreter's lock."""
    from patmine.text.clones import lexing

    def elsewhere(batch: list[File]) -> Any:
        # With -P, no module comes from the folder of the script, or from the one being read.
        command = [sys.executable, "-P", lexing.__file__]
        done = subprocess.run(command, input=json.dumps(batch), capture_output=True, text=True)
        if done.returncode < 0:
            raise PatmineError("A process that was reading the code was ended. Try `threads=1`.")
        # What failed there either works here, or raises its own error.
        return lexing.lex(batch) if done.returncode else json.loads(done.stdout)

    ends = np.cumsum([len(text) for _, _, text in files])
    n_batches = min(ends[-1] * 8 // _CHARACTERS_A_PROCESS, run.threads)
    n_batches = max(n_batches, ends[-1] // _CHARACTERS_A_PROCESS, 1)
    numbers = np.maximum(ends - 1, 0) * n_batches // max(ends[-1], 1)
    batches = [[files[i] for i in np.flatnonzero(numbers == n)] for n in np.unique(numbers)]
    parts = run.map(elsewhere if run.threads > 1 and batches[1:] else lexing.lex, batches)
    columns = zip(lexing.Lexed._fields, zip(*parts, strict=True), strict=True)
    return {name: list(chain.from_iterable(pieces)) for name, pieces in columns}


def _encoded(texts: dict[str, str], lexed: dict[str, list[Any]], notes: list[str]) -> Code:
    shapes, names = (pl.Series(lexed[name], dtype=pl.String) for name in ("shapes", "names"))
    spellings = names.unique().sort()
    codes = int32s(names.cast(pl.Enum(spellings)).to_physical().to_numpy())
    return Code(
        pl.Series("file", list(texts)),
        list(texts.values()),
        int32s(lexed["files"]),
        int32s(shapes.rank("dense").to_numpy()),
        int32s(shapes.str.count_matches("\0", literal=True).to_numpy() + 1),
        int32s(np.cumsum(lexed["opens"])),
        int32s(lexed["first_lines"]),
        int32s(lexed["last_lines"]),
        Ragged.from_lengths(lexed["n_names"], codes),
        int32s(lexed["name_lines"]),
        spellings,
        tuple(notes),
    )
