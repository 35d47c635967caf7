"""A table of typed columns, whose rows are mined as the conditions that they meet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int64s, aligned_words, int32s, int64s
from patmine.core.errors import InputError, OptionError, counted, listed, near_matches, quoted
from patmine.core.limits import MOST_ENTRIES, check_limit
from patmine.core.names import find_name
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.data.conditions import COMPARISONS, Condition, Habits
from patmine.data.language import Language, Wording, language_of
from patmine.data.splitting import held_at_random, held_from
from patmine.data.stacking import in_one_case, stacked_column
from patmine.data.table_profile import TableProfile
from patmine.data.values import TEXT, Values, as_series, kind_of_column
from patmine.data.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Rows with named columns, as `read_table` returns them.

    Attributes
    ----------
    columns
        By name. Texts stay in the form that miners take, until `frame` is asked for.
    keys
        The user's own id of each row, or its position before rows were selected.
    id_columns
        The columns that `keys` come from. They make no conditions.
    ignored
        The other columns that make no conditions.
    notes
        How the data was read, and what was set aside.
    """

    columns: dict[str, pl.Series | Values]
    keys: pl.Series | None = None
    id_columns: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    wording: Wording = field(default_factory=Wording)
    notes: tuple[str, ...] = ()
    _converted: dict[str, Values] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.notes])

    @cached_property
    def frame(self) -> pl.DataFrame:
        """Every column, as numbers, dates, Booleans or an `Enum` of texts. Null is missing."""
        # Polars would take an iterator in pieces of 1,000 columns, and stack them.
        return pl.DataFrame([as_series(column) for column in self.columns.values()])

    @property
    def summary(self) -> str:
        """The size, in words."""
        return f"{counted(len(self), 'row')}, {counted(len(self.columns), 'column')}"

    @property
    def ids(self) -> pl.Series:
        """The id of each row, or else its position from 0 in the data that was read."""
        return pl.int_range(len(self), eager=True).rename("row") if self.keys is None else self.keys

    @property
    def has_repeated_ids(self) -> bool:
        """Whether rows share an id, and so are unlikely to be independent."""
        ids = self.ids.drop_nulls() if self.id_columns else None
        return ids is not None and ids.n_unique() < len(ids)

    def column(self, name: str, *, coded: bool = False) -> pl.Series:
        """Return any column by its name, in any letter case. Texts are an `Enum` if `coded`."""
        column = self._find(name)
        return column.cast(pl.String) if not coded and kind_of_column(column) == TEXT else column

    def keys_of(self, names: Sequence[str]) -> pl.Series | None:
        """Return the ids that some columns give: their values, or a record of several."""
        columns = list(map(self.column, names))
        return pl.DataFrame(columns).to_struct("row") if names[1:] else next(iter(columns), None)

    def profile(self) -> TableProfile:
        """Describe each column: its type, its gaps, and the conditions that it gives."""
        roles = dict.fromkeys(self.ignored, "ignored") | dict.fromkeys(self.id_columns, "id")
        table = self
        if self.wording.method == "entropy":
            note = "These cuts are quantiles: those by entropy depend on the target."
            wording = replace(self.wording, method="quantile")
            table = replace(self, wording=wording, notes=(*self.notes, note))
        columns = map(self._values, self.columns)
        return TableProfile.of(columns, len(self), table.language(), roles, table.notes)

    def take(self, rows: Any) -> Table:
        """Select rows by position or by a mask. They keep their ids."""
        rows = np.arange(len(self))[np.asarray(rows) if len(rows) else []]
        return replace(self, columns=dict(self.frame[rows].to_dict()), keys=self.ids.gather(rows))

    def split(
        self,
        holdout: float = 0.25,
        *,
        group: str | None = None,
        date: str | None = None,
        at: Any = None,
        seed: int = 0,
    ) -> tuple[Table, Table]:
        """Return the rows to mine, and those held back for `evaluate`.

        Parameters
        ----------
        holdout
            The share of the rows to hold back, as nearly as groups and equal dates allow.
        group
            A column whose rows of one value stay on one side. By default the table's `id`.
        date
            A column of dates or numbers. The latest rows are held back.
        at
            With `date`, the first date to hold back, in place of a share.
        seed
            Chooses the random rows or groups.
        """
        if (date is not None and group is not None) or (date is None and at is not None):
            raise OptionError("Split by `group=`, or by `date=` with or without `at=`.")
        if date is not None:
            is_held = held_from(self._values(date), holdout, at)
        else:
            own = self.ids if self.has_repeated_ids else None
            groups = own if group is None else self._find(group)
            is_held = held_at_random(len(self), groups, holdout, seed)
        if is_held.all() or not is_held.any():
            raise OptionError(f"The split puts all {counted(len(self), 'row')} on one side.")
        return self.take(~is_held), self.take(is_held)

    @classmethod
    def stacked(cls, tables: Sequence[Table]) -> Table:
        """Put the rows of each table under those of the one before, matching columns by name."""
        first = tables[0]
        names = [{n: table._name_of(n, first.columns) for n in first.columns} for table in tables]
        shared = [name for name in first.columns if all(own[name] is not None for own in names)]
        if not shared:
            raise InputError("The tables have no column in common.")
        renamed = [{own[name]: name for name in shared} for own in names]
        pairs = list(zip(tables, renamed, strict=True))
        notes = [note for table in tables for note in table.notes]
        if odd := [name for table, new in pairs for name in table.columns if name not in new]:
            notes.append(f"Left out {listed(dict.fromkeys(odd), most=5)}: not in every table.")
        aside = {new.get(n) for table, new in pairs for n in (*table.id_columns, *table.ignored)}
        joined = [stacked_column([t._find(n) for t in tables], n in aside) for n in shared]
        is_folded = first.wording.habits.ignore_case
        columns: Any = {c.name: in_one_case(c) if is_folded else c for c in joined}
        id_columns = first.id_columns if set(first.id_columns) <= set(shared) else ()
        ignored = tuple(name for name in shared if name in aside and name not in id_columns)
        whole = cls(columns, None, id_columns, ignored, first.wording, tuple(dict.fromkeys(notes)))
        return replace(whole, keys=whole.keys_of(id_columns))

    def language(self, target: str | None = None, classes: Array | None = None) -> Language:
        """Choose the conditions, on all columns but `target`. `classes` codes each row from 0."""
        aside = {*self.id_columns, *self.ignored}
        aside |= set() if target is None else {self._own_name(target)}
        columns = (self._values(name) for name in self.columns if name not in aside)
        return language_of(columns, self.wording, classes)

    def bitsets(self, vocabulary: Vocabulary, rows: Array) -> Int64s:
        """For each condition, set bit `i` if row ``rows[i]`` meets it. A row of -1 meets none."""
        shape = (len(vocabulary), len(rows) // 64)
        bitsets = aligned_words(shape[0] * shape[1], np.zeros).reshape(shape)
        octets, is_row = bitsets.view(np.uint8), np.packbits(rows >= 0, bitorder="little")
        for code, meets in self._matches(vocabulary, range(len(vocabulary) * is_row.any()), rows):
            octets[code] = np.packbits(meets, bitorder="little")
        octets &= is_row
        return bitsets

    def as_baskets(self, vocabulary: Vocabulary, used: Iterable[int] | None = None) -> Baskets:
        """Return each row as the codes of the conditions that it meets, among those `used`."""
        from scipy.sparse import csc_array

        codes = range(len(vocabulary)) if used is None else sorted(set(map(int, used)))
        covers, entries = [np.empty(0, np.int32)] * len(vocabulary), len(self)
        for code, meets in self._matches(vocabulary, codes, None):
            covers[code] = int32s(np.flatnonzero(meets))
            check_limit(entries := entries + len(covers[code]), MOST_ENTRIES, "rows and cells")
        counts = int64s([len(cover) for cover in covers])
        by_code = Ragged.from_lengths(counts, np.concatenate([np.empty(0, np.int32), *covers]))
        cells = (np.ones(len(by_code.values), bool), by_code.values, int32s(by_code.offsets))
        by_row = csc_array(cells, shape=(len(self), len(vocabulary))).tocsr()
        rows = Ragged(int64s(by_row.indptr), int32s(by_row.indices))
        return Baskets(rows, vocabulary, counts, self.keys, self.notes)

    def tested(self, name: str, conditions: Sequence[Condition], habits: Habits) -> Values:
        """Return a column for conditions from other data, unless it is of another type."""
        column = self._values(name)
        if habits.ignore_case:
            column = replace(Values.of(in_one_case(self._find(name))), ignore_case=True)
        column.check_fits(conditions)
        return column

    def degrees(self, item: tuple[Condition, ...], habits: Habits) -> Array:
        """Say how well each row fits an item, from 0 to 1. Only labels give anything between."""
        column, fuzzy = self.tested(item[0].column, item, habits), item[0].fuzzy
        meets = np.all([column.meet(condition) for condition in item], axis=0)
        return np.where(meets, fuzzy.degrees(column.numbers) if fuzzy else 1.0, 0.0)

    def to_baskets(self, classes: Array | None = None) -> Baskets:
        """Return each row as an item for each column: its value, or the bin that holds it."""
        if self.wording.negations:
            raise OptionError(
                "In itemsets and rules, `negations=True` would bury the answer under the likes of "
                "x = a -> x != b. Read the table without it."
            )
        language = self.language(None, classes)
        notes = (f"Read a table of {self.summary} as conditions.", *self.notes, *language.notes)
        return replace(self.as_baskets(language.bins), notes=notes)

    def _matches(
        self, vocabulary: Vocabulary, codes: Iterable[int], rows: Array | None
    ) -> Iterator[tuple[int, Array]]:
        """Yield each code, with a mask of the `rows`, or of all, that meet its conditions."""
        items, by_column = vocabulary.conditions, defaultdict(list)
        known = {column for item in items for column in item[0].columns}
        for code in codes:
            if items[code][0].plus:
                yield code, self._sum_meets(items[code][0], known, rows)
            else:
                by_column[items[code][0].column].append(code)
        for wanted, own in by_column.items():
            tests = [items[code][0] for code in own]
            column = self.tested(self._own_name(wanted, known), tests, vocabulary.habits)
            column = column if rows is None else column.take(rows)
            for code in own:
                first, *other = map(column.meet, items[code])
                yield code, first & other[0] if other else first

    def _sum_meets(self, condition: Condition, known: set[str], rows: Array | None) -> Array:
        total: Any = 0.0
        for weight, name in [(1.0, condition.column), *condition.plus]:
            column = self._values(self._own_name(name, known))
            column.check_fits([condition])
            with np.errstate(all="ignore"):
                total = total + weight * column.numbers
        meets: Array = COMPARISONS[condition.operator](total, condition.value)
        return meets if rows is None else meets.take(rows)

    def _values(self, name: str) -> Values:
        if name not in self._converted:
            self._converted[name] = Values.of(self.columns[self._own_name(name)])
        return self._converted[name]

    def _name_of(self, name: str, taken: Container[str] = ()) -> str | None:
        """Return the column of a name or of one like it, but not one that is `taken` as its own."""
        if name in self.columns:
            return name
        position = find_name(names := [own for own in self.columns if own not in taken], name)
        return None if position is None else names[position]

    def _find(self, name: str) -> pl.Series:
        return as_series(self.columns[self._own_name(name)])

    def _own_name(self, name: str, taken: Container[str] = ()) -> str:
        if (own := self._name_of(name, taken)) is None:
            hint = near_matches(name, self.columns)
            raise InputError(f"There is no column {quoted(name)}. {hint}")
        return own
