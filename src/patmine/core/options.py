"""Checks for the keywords that mean the same on every miner."""

import functools
import inspect
import math
import re
from collections.abc import Callable, Collection, Iterable
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from patmine.core.errors import OptionError, near_matches, quoted

Keywords = ParamSpec("Keywords")
Plan = TypeVar("Plan")
Answer = TypeVar("Answer")
Public = TypeVar("Public", bound=Callable[..., Any])

_BYTES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_BYTES |= {"ki": 2**10, "mi": 2**20, "gi": 2**30, "ti": 2**40}


def whole_number(name: str, value: Any, least: int) -> int:
    """Return `value` as an integer of at least `least`."""
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not is_whole or value < least:
        raise OptionError(f"`{name}=` must be a whole number from {least} up, not {quoted(value)}.")
    return int(value)


def fraction(name: str, value: Any, *, allow_zero: bool, hint: str = "") -> float:
    """Return `value` as a number up to 1."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and (0 < value <= 1 or (allow_zero and value == 0))):
        span = "from 0 to 1" if allow_zero else "above 0 and up to 1"
        raise OptionError(f"`{name}=` is a fraction {span}, not {quoted(value)}. {hint}".strip())
    return float(value)


def not_negative(name: str, value: Any) -> float:
    """Return `value` as a finite number from 0 up."""
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise OptionError(f"`{name}=` is a number from 0 up, not {quoted(value)}.")
    return float(value)


def above_zero(name: str, value: Any) -> float:
    """Return `value` as a finite number above 0."""
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise OptionError(f"`{name}=` is a number above 0, not {quoted(value)}.")
    return float(value)


def choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return `value` if it is one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f"Unknown {name} {quoted(value)}. {near_matches(value, choices)}")
    return value


def several(given: Any) -> list[Any]:
    """Return one value, several or None as a list. A text is one value."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if is_several else [given] * (given is not None)


def byte_size(name: str, value: Any) -> int:
    """Return a number of bytes, given as one or as text.

    Examples
    --------
    >>> byte_size("max_memory", "1.5 GB"), byte_size("max_memory", "2KiB")
    (1500000000, 2048)
    """
    if not isinstance(value, str):
        return whole_number(name, value, 1)
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) *((?:[kmgt]i?)?)b?", value.strip().lower())
    if not match or float(match[1]) == 0:
        raise OptionError(f"`{name}=` takes a size such as 500MB or 2GB, not {quoted(value)}.")
    return int(float(match[1]) * _BYTES[match[2]])


def as_path(value: Any) -> Path:
    """Return the name of a file as a path."""
    if not isinstance(value, str | PathLike):
        raise OptionError(f"Give the name of a file, not {quoted(value)}.")
    return Path(value).expanduser()


def least_count(min_support: Any, min_count: Any, rows: int) -> int:
    """Return the threshold as a number of rows.

    It is the least count whose support, as the float that is shown, passes `min_support`.

    Examples
    --------
    >>> least_count(0.07, None, 100), least_count(5 / 6, None, 6)
    (7, 5)
    """
    if (min_support is None) == (min_count is None):
        raise OptionError(
            "Give one threshold: `min_support=` as a fraction of the rows, or `min_count=` as a "
            "number of rows. The data's profile shows which are worth trying."
        )
    if min_support is None:
        if isinstance(min_count, float) and 0 < min_count < 1:
            raise OptionError(f"For a fraction of the rows, use `min_support={min_count}`.")
        return whole_number("min_count", min_count, 1)
    hint = "For a number of rows, use `min_count=`."
    support = fraction("min_support", min_support, allow_zero=False, hint=hint)
    count = max(1, math.floor(support * rows) - 1)
    while count < rows and count / rows < support:
        count += 1
    return count


_SHARED_KEYWORDS = """\
min_support
    The least share of the rows that hold a pattern, above 0 and up to 1.
min_count
    The least number of rows that hold a pattern.
where
    A condition that every pattern meets, such as "size >= 2 and avg(price) > 5".
attributes
    Numbers about the items: a file or a frame with an "item" column.
top
    Keep only so many of the best. With None, keep all, even with no threshold.
by
    The measure or expression to rank by. A leading "-" asks for the least.
with_ties
    Also keep the patterns that tie with the last of the top.
skyline
    Measures or expressions. Keep the patterns that no other is at least as good as in all, and
    better than in one.
delta
    Widen the skyline to the patterns that no other beats by this share in every measure.
prefer
    When pattern a is better than pattern b, such as "a.count >= b.count and a.size > b.size". Keep
    the patterns to which no other is preferred, or fewer than `top=`. In Python, also a function.
explain
    Show the class of each condition, and what it pruned.
min_size
    The fewest items in a pattern.
max_size
    The most items in a pattern.
must_contain
    Items that every pattern holds.
only
    The items that a pattern may hold, besides those it must.
exclude
    Items that no pattern holds.
min_gap
    The fewest events that are skipped between two events of a pattern.
max_gap
    The most events that are skipped between two events of a pattern. With 0, they are adjacent.
min_delay
    The least time between two events of a pattern.
max_delay
    The most time between two events of a pattern, such as "10m".
window
    The most time from a pattern's first event to its last. With no times, a number of positions.
starts_with
    Items of which the first event holds one.
ends_with
    Items of which the last event holds one.
taxonomy
    The groups above the items: a table with a column for each level, or with a "parent" column.
levels
    Whether a pattern may cross the levels of the taxonomy, or keeps to the same one.
min_supports
    Thresholds for levels, from 1 at the top, or for groups, like "1=0.05; dairy=0.01".
min_counts
    The same, as numbers of rows.
frequent_parents
    Use only the items whose ancestors all reach their own thresholds.
algorithm
    The search to run. "auto" is the tuned engine.
max_memory
    Bytes, or a size such as "2GB", for the search and its result. By default half of what is
    available, and at most 8 GB.
threads
    The number of threads. By default one for each core.
time_limit
    Seconds after which to stop with what was found, marked as incomplete.
progress
    Whether to show a bar after a second. By default only on a terminal."""


def with_keywords(descriptions: str = _SHARED_KEYWORDS) -> Callable[[Public], Public]:
    """Complete a function's docstring, from descriptions of keywords that it shares with others."""

    def decorate(function: Public) -> Public:
        start, *examples = (inspect.getdoc(function) or "").partition("\n\nExamples\n")
        undescribed = function.__annotations__.keys() - start.splitlines()
        entries = re.split(r"\n(?! )", descriptions)
        shared = [f"\n{entry}" for entry in entries if entry.split()[0] in undescribed]
        function.__doc__ = "".join([start, *shared, *examples])
        return function

    return decorate


def takes_keywords_of(
    plan: Callable[Keywords, Plan],
) -> Callable[[Callable[[Plan], Answer]], Callable[Keywords, Answer]]:
    """Make a public function from one that answers a plan, so that several share one signature.

    The function takes `plan`'s parameters. Its docstring gains their descriptions, which are
    `plan`'s own followed by those of `_SHARED_KEYWORDS`.
    """
    signature = inspect.signature(plan)

    def decorate(answer: Callable[[Plan], Answer]) -> Callable[Keywords, Answer]:
        @functools.wraps(answer)
        def public(*args: Keywords.args, **kwargs: Keywords.kwargs) -> Answer:
            for name in kwargs.keys() - signature.parameters.keys():
                hint = near_matches(name, signature.parameters)
                raise TypeError(f"{answer.__name__}() has no keyword {name!r}. {hint}")
            return answer(plan(*args, **kwargs))

        returns = inspect.signature(answer).return_annotation
        public.__signature__ = signature.replace(return_annotation=returns)  # type: ignore[attr-defined]
        public.__annotations__ = {**plan.__annotations__, "return": returns}
        _, heading, parameters = (inspect.getdoc(plan) or "").partition("Parameters\n")
        summary, *examples = (inspect.getdoc(answer) or "").partition("\n\nExamples\n")
        public.__doc__ = "".join([summary, "\n\n", heading, parameters, *examples])
        return with_keywords()(public)

    return decorate
