"""Tests of one column, as text that parses back, as Polars expressions and as SQL."""

from __future__ import annotations

import json
import math
import operator
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import lru_cache, reduce
from typing import Any, NamedTuple, TypeAlias

import polars as pl

from patmine.core.errors import OptionError, quoted
from patmine.core.text import printable
from patmine.data.fuzzy import FUZZY, NUMBER, Fuzzy

Value: TypeAlias = str | bool | int | float | date | datetime

OPERATORS = ("=", "!=", "<", ">=", "is missing")
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
}
_STRING = r'"(?:[^"\\]|\\.)*"'
_WORD = r'[^\s,{}"<>=!]+'
_TERM = rf"\s+([+-])\s+({NUMBER})\s+\*\s+({_STRING}|{_WORD})"
_ITEM = re.compile(
    rf"\s*(?:(?P<low>{_WORD})\s*<=\s*)?(?P<column>{_STRING}|{_WORD})"
    rf"(?:\s+is missing|\s+is (?P<fuzzy>{FUZZY})|(?P<plus>(?:{_TERM})*)"
    rf'\s*(?P<operator>!=|>=|=|<)\s*(?P<value>{_STRING}|[^\s,{{}}"][^,{{}}"]*))\s*(?:,|\Z)'
)
# A spreadsheet that splits at semicolons would start a formula after this one.
_BEFORE_FORMULA = re.compile(r';(?=[ "\\]*([=+@-]|\Z))')


class Habits(NamedTuple):
    """A reader's options that change which rows a pattern matches, in new data too."""

    missing_values: tuple[str, ...] = ()
    ignore_case: bool = False


@dataclass(frozen=True, slots=True)
class Condition:
    """A test of one column. A missing value passes only ``is missing``.

    Attributes
    ----------
    plus
        Other columns, each after its weight, to add to the first before it is compared.
    fuzzy
        For the operator ``is``, the labels. A number passes if it fits them at all.

    Examples
    --------
    >>> Condition("unit price", ">=", 2.5).text
    '"unit price" >= 2.5'
    >>> print(Condition.parse("city = St John's").sql)
    "city" = 'St John''s'
    """

    column: str
    operator: str
    value: Value | None = None
    plus: tuple[tuple[float, str], ...] = ()
    fuzzy: Fuzzy | None = None

    def __post_init__(self) -> None:
        if self.fuzzy and self.operator == "is":
            return
        if self.plus and not (self.operator in ("<", ">=") and isinstance(self.value, int | float)):
            raise OptionError("A sum of columns is compared with a number, by < or >=.")
        is_ordered = not isinstance(self.value, str | bool)
        if self.operator not in OPERATORS:
            raise OptionError(f"A condition has one of {', '.join(OPERATORS)} for its operator.")
        if (self.value is None) != (self.operator == "is missing"):
            raise OptionError("Every condition but 'is missing' has a value.")
        if self.operator in ("<", ">=") and not is_ordered:
            raise OptionError(f"{self.operator} takes numbers and dates, not {quoted(self.value)}.")

    @classmethod
    def parse(cls, text: str) -> Condition:
        """Read what `text` prints."""
        conditions = parse_pattern(text)
        if len(conditions) != 1:
            raise OptionError(f"{quoted(text)} has {len(conditions)} conditions, not one.")
        return conditions[0]

    def __str__(self) -> str:
        return self.text

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        return [self.column, *(column for _, column in self.plus)]

    @property
    def text(self) -> str:
        """The condition as it is printed, with JSON's quotes where they are needed."""
        test = f"{self._sum_text(column_text)} {self.operator}"
        if self.fuzzy:
            return f"{test} {self.fuzzy}"
        return test if self.value is None else f"{test} {value_text(self.value)}"

    @property
    def expression(self) -> pl.Expr:
        """The condition in Polars. It is never null, and takes NaN for a missing value."""
        column, value = _column(self.column), self.value
        if self.fuzzy:
            return self.within_spans(column.fill_nan(None)).fill_null(False)  # type: ignore[no-any-return]
        for weight, other in self.plus:
            column = column.cast(pl.Float64) + weight * _column(other).cast(pl.Float64)
        if value is None:
            return column.is_null() | column.cast(pl.String).eq_missing("NaN")
        if isinstance(value, str):
            column = column.cast(pl.String)
        elif isinstance(value, datetime):
            column = column.dt.replace_time_zone(None)
        elif isinstance(value, date) and self.operator in ("<", ">="):
            column = column.dt.date()
        elif not isinstance(value, date | bool):
            column = column.fill_nan(None)
        test = {"=": column.eq, "!=": column.ne, "<": column.lt, ">=": column.ge}[self.operator]
        return test(pl.lit(value)).fill_null(False)

    @property
    def sql(self) -> str:
        """The condition in standard SQL, with dates as ISO text."""
        column, value = self._sum_text(lambda name: '"' + name.replace('"', '""') + '"'), self.value
        if self.fuzzy:
            tests = ([f"{column} {sign} {end}" for sign, end in span] for span in self.fuzzy.spans)
            return f"({' OR '.join(map(' AND '.join, tests))})"
        if value is None:
            return f"{column} IS NULL"
        if isinstance(value, bool):
            # SQLite takes TRUE for a column, if there is one of that name.
            return column if value == (self.operator == "=") else f"NOT {column}"
        literal = str(value).replace("'", "''")
        literal = f"'{literal}'" if isinstance(value, str | date) else literal
        return f"{column} {'<>' if self.operator == '!=' else self.operator} {literal}"

    def within_spans(self, numbers: Any) -> Any:
        """Mark the numbers, of an array or a Polars expression, that fit the labels at all."""
        assert self.fuzzy
        tests = ([COMPARISONS[s](numbers, end) for s, end in span] for span in self.fuzzy.spans)
        return reduce(operator.or_, (reduce(operator.and_, both) for both in tests))

    def _sum_text(self, spell: Callable[[str], str]) -> str:
        terms = (f" {'+-'[w < 0]} {value_text(abs(w))} * {spell(name)}" for w, name in self.plus)
        return spell(self.column) + "".join(terms)


def parse_pattern(text: str) -> tuple[Condition, ...]:
    """Read conditions with commas between them, in braces or not. An interval gives two.

    Examples
    --------
    >>> print(*parse_pattern("{30 <= age < 40, sex = Male}"), sep=" & ")
    age >= 30 & age < 40 & sex = Male
    """
    body, position = text.strip(), 0
    body = body[1:-1].strip() if body[:1] + body[-1:] == "{}" else body
    conditions = []
    while position < len(body):
        match = _ITEM.match(body, position)
        if not match or (match["low"] and (match["operator"] != "<" or match["plus"])):
            raise OptionError(
                f"Cannot read the condition {quoted(body[position:].strip())}. Write it like "
                'sex = Male, "unit price" >= 2.5, 30 <= age < 40 or deck is missing.'
            )
        column, operator, position = _unquoted(match["column"]), match["operator"], match.end()
        if match["low"]:
            conditions.append(Condition(column, ">=", parse_cut(match["low"])))
        if match["fuzzy"]:
            conditions.append(Condition(column, "is", fuzzy=Fuzzy.parse(match["fuzzy"])))
        elif operator is None:
            conditions.append(Condition(column, "is missing"))
        else:
            read = parse_cut if operator in ("<", ">=") else _parse_value
            terms = re.findall(_TERM, match["plus"])
            plus = tuple((float(w) * int(f"{sign}1"), _unquoted(name)) for sign, w, name in terms)
            conditions.append(Condition(column, operator, read(match["value"].strip()), plus))
    return tuple(conditions)


def interval_text(low: Condition, high: Condition) -> str:
    """Print ``>=`` and ``<`` on one column as one."""
    assert low.value is not None
    return f"{plain_text(low.value)} <= {high.text}"


def expression_of(conditions: Iterable[Condition]) -> pl.Expr:
    """Return the Polars expression that all the conditions hold."""
    tests = [condition.expression for condition in conditions]
    return pl.all_horizontal(tests or [pl.repeat(True, pl.len())]).alias("matches")


def sql_of(conditions: Iterable[Condition]) -> str:
    """Return what follows ``WHERE`` to say that all the conditions hold."""
    return " AND ".join(condition.sql for condition in conditions) or "1 = 1"


def parse_cut(text: str) -> Value:
    """Read a finite number or an ISO date. Any other text is returned as it is."""
    with suppress(ValueError):
        if re.match(r"\d{4}-\d\d-\d\d", text):
            return plain_value(datetime.fromisoformat(text))
        number = int(text) if text.lstrip("+-").isdecimal() else float(text)
        return plain_value(number) if isinstance(number, int) or math.isfinite(number) else text
    return text


def plain_value(value: Value) -> Value:
    """Return 3.0 as 3, and a midnight as its date. A time keeps its clock and loses its zone."""
    if isinstance(value, datetime):
        return value.date() if value.time() == time() else value.replace(tzinfo=None)
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e15
    return int(value) if is_whole else value  # type: ignore[arg-type]


def plain_text(value: Value) -> str:
    """Write a value with no quotes."""
    if isinstance(value, datetime):
        return value.isoformat(timespec="auto" if value.second or value.microsecond else "minutes")
    return str(value).lower() if isinstance(value, bool) else str(value)


def value_text(value: Value) -> str:
    """Write a value so that it parses back, and cannot act on a terminal or a spreadsheet."""
    if not isinstance(value, str):
        return plain_text(plain_value(value))
    is_bare = _is_harmless(value) and not re.search(r'[,{}"]|^\s|\s\Z', value)
    return value if is_bare and _parse_value(value) == value else _quoted(value)


@lru_cache(maxsize=64)
def column_text(name: str) -> str:
    """Write a column's name as `value_text` writes a value."""
    return name if re.fullmatch(_WORD, name) and _is_harmless(name) else _quoted(name)


def _parse_value(text: str) -> Value:
    """Read a number, a date or a Boolean only in the spelling that is printed: 007 is text."""
    if text.startswith('"'):
        return _unquoted(text)
    if text[0].isalpha() and text not in ("true", "false"):
        return text
    value = {"true": True, "false": False}.get(text, parse_cut(text))
    return value if plain_text(value) == text else text


def _is_harmless(text: str) -> bool:
    return bool(text) and text.isprintable() and not _BEFORE_FORMULA.search(text)


def _quoted(text: str) -> str:
    return _BEFORE_FORMULA.sub(r"\\u003b", printable(json.dumps(text, ensure_ascii=False)))


def _unquoted(text: str) -> str:
    try:
        return str(json.loads(text, strict=False)) if text.startswith('"') else text
    except ValueError:
        raise OptionError(f"In {quoted(text)}, write each backslash twice.") from None


def _column(name: str) -> pl.Expr:
    # Polars would take these names for patterns that select other columns.
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col(f"^{pl.escape_regex(name)}$" if is_pattern else name)
