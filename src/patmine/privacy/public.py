"""Data in terms that the caller made public. No row has a say in how another one is read."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.errors import OptionError, listed, quoted
from patmine.core.options import choice, several, whole_number
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.data.conditions import Condition, parse_cut, plain_text
from patmine.data.table import Table
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.baskets import read_baskets
from patmine.io.encode import as_integers_if_all, plain_spelling, trimmed
from patmine.io.numbers import each_number
from patmine.io.opening import open_table
from patmine.io.reading import Reading
from patmine.io.source import decode, read_source
from patmine.io.table import values_by_column
from patmine.itemsets.subsets import as_baskets

KEYWORDS = """\
items
    Every item that may occur, from a public source such as a catalogue, and never from the data.
    A text file with one on each line. In Python, also a list.
domains
    The public values of columns, like "sex=F,M; smokes=yes,no". In Python, also a mapping.
cuts
    Public cuts for columns of numbers, like "age=30,40,50". In Python, also a mapping.
decimal
    The decimal mark of numbers like 1,250, which can be read either way.
epsilon
    The privacy budget to spend. Less is more private, and the budgets of all releases add up.
person
    The column that says whose row it is. By default a table's `id`, or else each row is a person.
    In Python, also a value for each row.
max_rows
    The rows of one person that are used: the first so many. The noise grows with it."""


def public_items(items: Any) -> Vocabulary:
    """Read the items that may occur."""
    if isinstance(items, str | PathLike):
        content = read_source(items).content
        items = decode(content, Reading()).splitlines()
    if isinstance(items, Baskets | Table):
        raise OptionError("`items=` is a public list. Items that come from the data give it away.")
    names = trimmed(pl.Series([str(item) for item in several(items)], dtype=pl.String)).drop_nulls()
    if not len(names):
        raise OptionError("`items=` lists no item.")
    names = as_integers_if_all(names).unique().sort().rename("item")
    return Vocabulary(names)


def over_items(data: Any, vocabulary: Vocabulary) -> Baskets:
    """Return baskets with only the public items, in their codes, and with no ids."""
    baskets = read_baskets(data)
    if baskets.vocabulary.are_conditions or baskets.vocabulary.labelled is not None:
        raise OptionError(
            "The cuts of a table, and the names from `label=`, are chosen by the data. Give "
            "baskets that hold the public items themselves."
        )
    public, own = (
        _one_form(each.names, baskets.ignore_case) for each in (vocabulary, baskets.vocabulary)
    )
    if len(twice := vocabulary.names.filter(public.is_duplicated())):
        raise OptionError(f"`items=` spells an item in several ways, among {listed(twice)}.")
    codes = int32s(own.replace_strict(public, np.arange(len(public)), default=UNKNOWN).to_numpy())
    rows = baskets.rows.projected(codes != UNKNOWN)
    rows = rows.with_values(codes[rows.values]).rising()
    is_new = np.diff(rows.owners << 32 | rows.values, prepend=-1) > 0
    lengths = rows.with_values(is_new).sums()
    return as_baskets(Ragged.from_lengths(lengths, rows.values[is_new]), vocabulary)


def _one_form(names: pl.Series, ignore_case: bool) -> pl.Series:
    """Write alike all that a reader may merge. One row can tip which spelling it keeps."""
    texts = plain_spelling(names.cast(pl.String).str.normalize("NFC"))
    texts = texts.str.replace(r"^(-?\d+)\.0$", "$1")
    return texts.str.to_lowercase() if ignore_case else texts


class Domain(NamedTuple):
    """The public values of a column, or else its cuts."""

    column: str
    values: tuple[Any, ...]
    are_cuts: bool

    @property
    def labels(self) -> list[str]:
        """The values as texts, or the ranges that the cuts make."""
        texts = [*map(plain_text, self.values)]
        if not self.are_cuts:
            return texts
        return [
            f"under {texts[0]}",
            *map("[{0[0]}, {0[1]})".format, pairwise(texts)),
            f"{texts[-1]} or more",
        ]

    def places_of(self, cells: pl.Series, decimal: str = ".") -> Array:
        """Return the place of each cell among the `labels`, in any letter case, or `UNKNOWN`."""
        texts = trimmed(cells.cast(pl.String)).str.to_lowercase().fill_null("")
        folded = [label.strip().lower() for label in self.labels]
        places = texts.replace_strict(folded, range(len(folded)), default=UNKNOWN).to_numpy()
        if all(isinstance(value, str) for value in self.values):
            return places
        numbers = each_number(
            texts, "." if cells.dtype.is_numeric() else choice("decimal", decimal, (".", ","))
        )
        if self.are_cuts:
            return np.where(
                np.isnan(numbers), places, np.searchsorted(self.values, numbers, "right")
            )
        for place, value in enumerate(self.values):
            if isinstance(value, int | float):
                places = np.where((places == UNKNOWN) & (numbers == value), place, places)
        return places

    def conditions(self) -> dict[Condition, range]:
        """Return each condition, with the places that meet it."""
        if not self.are_cuts:
            return {
                Condition(self.column, "=", v): range(i, i + 1) for i, v in enumerate(self.values)
            }
        last = len(self.values) + 1
        return {
            Condition(self.column, operator, cut): places
            for i, cut in enumerate(self.values, 1)
            for operator, places in (("<", range(i)), (">=", range(i, last)))
        }


def public_domains(domains: Any, cuts: Any) -> list[Domain]:
    """Check what the caller made public about the columns."""
    found = []
    for option, given in {"domains": domains, "cuts": cuts}.items():
        listing = given if isinstance(given, Mapping) else values_by_column(option, given or "")
        for column, own in listing.items():
            values = [*{plain_text(v).lower(): v for v in map(typed, several(own))}.values()]
            are_numbers = all(type(value) in (int, float) for value in values)
            if not values or (option == "cuts" and not are_numbers):
                wanted = "numbers" if option == "cuts" else "values"
                raise OptionError(f"`{option}=` needs a list of {wanted} for {quoted(column)}.")
            values = sorted(values) if option == "cuts" else values
            found.append(Domain(str(column), tuple(values), option == "cuts"))
    if not found or len({domain.column.lower() for domain in found}) < len(found):
        raise OptionError("Describe each column to use once, in `domains=` or in `cuts=`.")
    return found


def typed(value: Any) -> Any:
    """Return a public value as a condition holds it. Text like 007 stays text."""
    text = plain_text(value.item() if isinstance(value, np.generic) else value).strip()
    parsed = {"true": True, "false": False}.get(text, parse_cut(text))
    is_same = plain_text(parsed) == text or "." in text
    return parsed if is_same and isinstance(parsed, int | float) else text


def cells_of(data: Any, names: list[str]) -> dict[str, pl.Series]:
    """Return columns as they were written, since `read_table` types a column as a whole."""
    if isinstance(data, Table):
        return {name: data.column(name) for name in names}
    # Loaded apart, each column would lose other rows as empty, and the rest would not line up.
    table = open_table(data, Reading())
    positions = {name: table.position(name) for name in names}
    wanted = sorted({*positions.values()})
    loaded = dict(zip(wanted, table.load(wanted)[0], strict=True))
    return {name: loaded[position] for name, position in positions.items()}


def meeting(places: list[Array], meets: list[list[list[int]]], vocabulary: Vocabulary) -> Baskets:
    """Return rows as baskets, from their places in each column and the codes that each meets."""
    parts = [
        Ragged.from_lists([*codes, []], np.int32).take(np.where(own == UNKNOWN, len(codes), own))
        for own, codes in zip(places, meets, strict=True)
    ]
    return as_baskets(Ragged.side_by_side(parts).rising(), vocabulary)


def rows_to_use(people: Any, max_rows: int, n_rows: int) -> Array:
    """Choose each person's first rows. A row of no one could be anyone's, and is not used."""
    if people is None:
        if whole_number("max_rows", max_rows, 1) > 1:
            raise OptionError("`max_rows=` needs a `person=` that says whose each row is.")
        return np.arange(n_rows)
    people = pl.Series("person", people if hasattr(people, "dtype") else [*people], strict=False)
    if len(people) != n_rows:
        raise OptionError("`person=` needs a value for each row.")
    if people.dtype == pl.String:
        people = trimmed(people).str.to_lowercase()
    person = pl.col("person")
    is_early = pl.int_range(pl.len()).over(person) < whole_number("max_rows", max_rows, 1)
    frame = (people.fill_nan(None) if people.dtype.is_float() else people).to_frame()
    return np.flatnonzero(frame.select(is_early & person.is_not_null()).to_series())
