"""Data whose rows each have a class, or a number, as the target."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, counted, listed, near_matches, quoted
from patmine.data.baskets import Baskets
from patmine.data.stacking import stacked_baskets
from patmine.data.table import Table
from patmine.io.baskets import read_baskets
from patmine.io.encode import plain_values, trimmed
from patmine.io.table import read_table

DIRECTIONS = ["higher", "lower"]
PERIODS = ["before", "after"]
_MOST_NUMBERED_CLASSES = 10
_MOST_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows with a target.

    Attributes
    ----------
    column
        The target's, if it is one of the table's.
    names
        The classes. A numeric target has the `DIRECTIONS`.
    codes
        The place in `names` of each row's class. All 0 for a numeric target.
    """

    data: Table | Baskets
    column: str | None
    names: list[Any]
    codes: Array
    values: Array | None = None
    notes: tuple[str, ...] = ()

    @property
    def is_numeric(self) -> bool:
        """Whether the target is a number."""
        return self.values is not None

    @cached_property
    def sizes(self) -> Array:
        """The rows of each class."""
        return np.bincount(self.codes, minlength=len(self.names))

    @cached_property
    def mean(self) -> float:
        """Of a numeric target."""
        return 0.0 if self.values is None or not len(self.values) else float(self.values.mean())

    @cached_property
    def leads(self) -> Array:
        """How far each row's number is above the mean."""
        return np.empty(0) if self.values is None else self.values - self.mean

    @cached_property
    def deviation(self) -> float:
        """The sample standard deviation of a numeric target."""
        return float(np.sqrt(self.leads @ self.leads / max(len(self.leads) - 1, 1)))

    def take(self, rows: Array) -> Groups:
        """Select rows by position."""
        values = None if self.values is None else self.values[rows]
        return replace(self, data=self.data.take(rows), codes=self.codes[rows], values=values)

    def shuffled(self, random: np.random.Generator) -> Groups:
        """Deal the same targets to the rows at random."""
        order = random.permutation(len(self.codes))
        values = None if self.values is None else self.values[order]
        return replace(self, codes=self.codes[order], values=values)

    def code_of(self, name: Any) -> int:
        """Return the code of a class, named in any type or letter case."""
        for spell in (str, _plainly):
            found = [code for code, own in enumerate(self.names) if spell(own) == spell(name)]
            if len(found) == 1:
                return found[0]
        raise OptionError(f"No row has the class {quoted(name)}. {near_matches(name, self.names)}")


def read_groups(
    data: Any, after: Any, target: Any, is_numeric: bool | None, names: list[Any] | None = None
) -> Groups:
    """Read the data and its target. `names` are the classes of earlier data, which come first."""
    if isinstance(data, Groups):  # from a classifier
        return data
    if after is not None:
        if target is not None:
            raise OptionError(
                "Contrast two data sets, or the classes of a `target=`, but not both."
            )
        return _of_periods(*_read_both(data, after))
    is_named = isinstance(target, str)
    if is_named and isinstance(data, Baskets):
        raise OptionError("Baskets have no columns now. Give `target=` to `read_baskets` instead.")
    if is_named and isinstance(data, Sequence) and data and isinstance(data[0], list | set):
        raise OptionError("Baskets have no columns. Give a class for each in `target=`.")
    data = read_table(data) if is_named else _read(data)
    if isinstance(data, Table) and is_named:
        targets = data.column(target, coded=True)
    elif isinstance(data, Baskets) and hasattr(target, "keys") and not is_numeric:
        targets = pl.Series(read_baskets(data, target=target).classes)  # matched by id
    elif isinstance(target, Iterable):
        targets = _as_column(target)
        if len(targets) != len(data):
            given = counted(len(targets), "value")
            raise OptionError(f"`target=` has {given}, for {counted(len(data), 'row')}.")
    elif target is not None:
        raise OptionError(f"`target=` is a column's name, or its values, not {quoted(target)}.")
    elif isinstance(data, Baskets) and data.classes is not None:
        targets = data.classes
    else:
        hint = f" There are {listed(data.columns)}." if isinstance(data, Table) else ""
        raise OptionError(f"Name the column of classes in `target=`, or give two data sets.{hint}")
    return grouped(data, targets.name if is_named else None, targets, is_numeric, names)


def check_has_rows(groups: Groups) -> None:
    """Refuse data in which every row was set aside."""
    if not len(groups.codes):
        raise InputError("No row has a target.")


def check_contrast(groups: Groups) -> None:
    """Refuse a target that sets no rows apart."""
    check_has_rows(groups)
    if groups.is_numeric and not groups.deviation > 0:
        raise InputError(f"The target is {groups.mean:g} in every row, so nothing sets rows apart.")
    if not groups.is_numeric and np.count_nonzero(groups.sizes) < 2:
        name = quoted(groups.names[int(groups.codes[0])])
        raise InputError(f"Every row has the class {name}, and one class makes no contrast.")
    if len(groups.names) > _MOST_CLASSES:
        raise InputError(
            f"The target has {len(groups.names):,} classes, which passes the limit of "
            f"{_MOST_CLASSES:,}. Is it an id?"
        )


def _as_column(values: Iterable[Any]) -> pl.Series:
    if isinstance(values, Mapping) or getattr(values, "ndim", 1) != 1:
        raise OptionError("`target=` is a column's name, or one value for each row.")
    if isinstance(values, pl.Series | np.ndarray) and values.dtype != object:
        return pl.Series(values)
    if hasattr(values, "isna"):  # pandas has marks of its own for a gap
        values = values.astype(object).where(values.notna(), None)  # type: ignore[attr-defined]
    return pl.Series([None if value != value else value for value in values], strict=False)


def _read(data: Any) -> Table | Baskets:
    is_file = isinstance(data, str | PathLike) or hasattr(data, "read")
    if isinstance(data, dict):
        is_table = len({len(v) if hasattr(v, "__len__") else None for v in data.values()}) == 1
    elif isinstance(data, list | tuple):
        is_table = bool(data) and isinstance(data[0], Mapping)
    else:
        is_table = is_file or isinstance(data, Table | np.ndarray) or hasattr(data, "columns")
    return read_table(data) if is_table else read_baskets(data)


def _read_both(before: Any, after: Any) -> tuple[Table | Baskets, Table | Baskets]:
    if Table in (kinds := {type(before), type(after)}) and Baskets not in kinds:
        return read_alike(before, after)
    return _read(before), _read(after)


def read_alike(first: Any, second: Any) -> tuple[Table, Table]:
    """Read two tables, of which one was read already. The other takes its habits."""
    habits = (first if isinstance(first, Table) else second).wording.habits
    first, second = (
        data if isinstance(data, Table) else read_table(data, **habits._asdict())
        for data in (first, second)
    )
    return first, second


def _of_periods(before: Table | Baskets, after: Table | Baskets) -> Groups:
    if type(before) is not type(after):
        raise OptionError("One data set is a table and the other is baskets. Read both alike.")
    if not (len(before) and len(after)):
        raise InputError(f"The data {'after' if len(before) else 'before'} has no rows.")
    stacked: Any = Table.stacked if isinstance(before, Table) else stacked_baskets
    codes = np.repeat(np.arange(2, dtype=np.int16), [len(before), len(after)])
    return Groups(stacked([before, after]), None, PERIODS, codes)


def grouped(
    data: Any,
    column: str | None,
    targets: pl.Series,
    is_numeric: bool | None,
    known: list[Any] | None,
) -> Groups:
    """Give targets to any data that has `take`. `known` are the classes of earlier data."""
    if targets.dtype.is_float():
        targets = targets.fill_nan(None)
    elif not (
        targets.dtype.is_integer()
        or targets.dtype == pl.Boolean
        or (column and targets.dtype == pl.Enum)
    ):
        targets = trimmed(plain_values(targets.cast(pl.String)))
    notes: tuple[str, ...] = ()
    if missing := targets.null_count():
        data, targets = data.take(targets.is_not_null().arg_true().to_numpy()), targets.drop_nulls()
        notes = (f"Set aside {counted(missing, 'row with no target')}.",)
    ordered = targets.unique().sort()
    distinct = ordered.cast(pl.String) if ordered.dtype == pl.Enum else ordered
    if is_numeric is None:
        is_numeric = targets.dtype.is_numeric() and len(distinct) > _MOST_NUMBERED_CLASSES
    if is_numeric:
        numbers = distinct.cast(pl.Float64, strict=False)
        if len(odd := distinct.filter(~numbers.is_finite().fill_null(False))):
            raise InputError(f"A numeric target holds finite numbers, not {listed(odd, most=3)}.")
        values = (
            (targets if targets.dtype.is_numeric() else targets.cast(pl.String))
            .cast(pl.Float64)
            .to_numpy()
        )
        return Groups(data, column, DIRECTIONS, np.zeros(len(values), np.int16), values, notes)
    if distinct.dtype == pl.String and len(
        twins := distinct.filter(distinct.str.to_lowercase().is_duplicated())
    ):
        _check_spellings(twins)
    names = [int(n) if isinstance(n, float) and n.is_integer() else n for n in distinct.to_list()]
    codes = ordered.search_sorted(targets).to_numpy()
    if known is not None:
        # Other data may spell a class differently, or have classes of its own.
        places = {_plainly(name): code for code, name in enumerate(known)}
        places |= {str(name): code for code, name in enumerate(known)}
        own = [places.get(str(n), places.get(_plainly(n), len(known))) for n in names]
        if own and min(own) == len(known):
            raise InputError(
                f"The target here is {listed(names, most=5)}, but it was mined with the classes "
                f"{listed(known, most=5)}. Spell them alike."
            )
        codes, names = np.array(own, np.int64)[codes], [*known, None]
    return Groups(data, column, names, codes.astype(np.min_scalar_type(-len(names))), None, notes)


def _check_spellings(twins: pl.Series) -> None:
    """Refuse words that differ only in letter case. Codes such as A and a may be meant."""
    if len(words := twins.filter(twins.str.len_chars() > 1)):
        alike = words.filter(words.str.to_lowercase() == words[0].lower())
        raise InputError(
            f"The target has both {listed(alike)}. Read the data with `ignore_case=True` to merge "
            "them, or rename one."
        )


def _plainly(name: Any) -> str:
    text = str(name).strip().lower().removesuffix(".0")
    return {"true": "1", "false": "0"}.get(text, text)
