"""The errors that users can cause, and the wording that they share."""

import difflib
import importlib
import re
from collections.abc import Iterable
from itertools import islice
from types import ModuleType


class PatmineError(Exception):
    """The base of every error that names a cause and a remedy.

    A message writes an option as ``name=`` or ``name=value`` in backticks, which the command line
    shows as ``--name value``.
    """


class InputError(PatmineError, ValueError):
    """The data cannot be read, or can be read in more than one way."""


class OptionError(PatmineError, ValueError):
    """An option is out of range, unknown, or at odds with another."""


class OutputError(PatmineError):
    """A result cannot be written."""


class TooManyPatterns(PatmineError):
    """The answer, or the search for it, does not fit in `max_memory`."""


class TimeLimitReached(PatmineError):
    """The time ran out on a question that has no partial answer."""


def near_matches(word: object, known: Iterable[object]) -> str:
    """Return a sentence with the known names that `word` may have meant, or the first few."""
    typed = str(word).casefold()
    names = {str(name).casefold(): name for name in islice(known, 200_000)}
    near = difflib.get_close_matches(typed, names, 3) or [
        name for name in names if len(typed) > 2 and typed in name
    ]
    if near:
        return f"Did you mean {listed([names[name] for name in near[:3]], 'or')}?"
    return f"Choose from {listed(names.values(), 'or')}." if names else ""


def listed(things: Iterable[object], conjunction: str = "and", most: int = 12) -> str:
    """Quote things as a list in a sentence.

    Examples
    --------
    >>> listed(["tea", "jam", 7], "or")
    "'tea', 'jam' or 7"
    """
    things = list(things)
    words = [quoted(thing) for thing in things[:most]]
    if len(things) > most:
        words.append(f"{len(things) - most:,} more")
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(thing: object) -> str:
    """Show a user's value in a message: short, and with control characters spelt out."""
    text = repr(thing)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"


def counted(number: int, noun: str) -> str:
    """Put a number before a noun phrase, whose first word takes the plural.

    Examples
    --------
    >>> counted(1, "basket"), counted(1200, "line without a key")
    ('1 basket', '1,200 lines without a key')
    """
    if number != 1:
        noun = re.sub(r"(?= with| of | above |$)", "s", noun, count=1).replace(
            "vertexs", "vertices"
        )
    return f"{number:,} {noun}"


def import_extra(module: str, extra: str, package: str | None = None) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        package = package or module
        raise PatmineError(
            f"This needs patmine's '{extra}' extra. Install it with: pip install {package}"
        ) from None
