"""The baskets that a miner holds, which come and go, and their items, which do too."""

from itertools import repeat
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, int32s
from patmine.core.limits import MOST_ENTRIES, MOST_ITEMS, check_limit
from patmine.core.ragged import Ragged
from patmine.core.run import by_chunks
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.encode import plain_spelling

_FEW = 1024  # gaps are not worth closing


class Window:
    """Rows in the order of their arrival. One that leaves is a gap, until half of them are.

    Items are numbered as they come. They are integers until the first text, and then all are texts.

    Attributes
    ----------
    end
        The number of places in use, gaps included.
    moves
        How often the rows have changed their places.
    renumberings
        How often the items have changed their codes, or their order.
    twins
        The first two items that differed only in letter case, if any did.
    """

    def __init__(self) -> None:
        self.offsets, self.values = np.zeros(1, np.int64), np.empty(0, np.int32)
        self.is_held, self.times = np.empty(0, bool), np.empty(0)
        self.item_counts = np.zeros(0, np.int64)
        self.end = self.n_entries = self.moves = self.renumberings = 0
        self._first = self._length = 0
        self._names = pl.Series("item", [], pl.Int64)
        self._codes: dict[Any, int] = {}
        self._by_lower_case: dict[str, str] = {}
        self.twins: tuple[str, ...] = ()

    def __len__(self) -> int:
        return self._length

    @property
    def rows(self) -> Ragged:
        """What each place holds, or held."""
        return Ragged(self.offsets[: self.end + 1], self.values[: self.offsets[self.end]])

    def append(self, baskets: Baskets, times: Array | None = None) -> Ragged:
        """Add baskets, and return them in the codes here."""
        size = len(self) + self.n_entries + len(baskets) + len(baskets.rows.values)
        check_limit(size, MOST_ENTRIES, "baskets and items in them")
        if baskets.vocabulary.is_text and len(baskets.rows.values) and not self._is_text:
            self._name(self._names.cast(pl.String))
            self.rows.values[:] = self.in_order(self.rows).values
            self.renumberings += 1
        names = _plain_names(baskets).cast(self._names.dtype).rename("item")
        own = _codes_of(names, self._codes)
        if len(new := np.flatnonzero(own == UNKNOWN)):
            own[new] = self._add_items(names.gather(new))
        rows = _recoded(baskets, own)
        rows = rows if names.is_sorted() else self.in_order(rows)
        start, entry = self.end, self.offsets[self.end]
        self.offsets = written(self.offsets, start + 1, rows.offsets[1:] + entry)
        self.values = written(self.values, entry, rows.values)
        self.is_held = written(self.is_held, start, np.ones(len(rows), bool))
        if times is not None:
            self.times = written(self.times, start, times)
        self.item_counts[own] += baskets.item_counts[baskets.item_counts > 0]
        self.end, self._length = start + len(rows), len(self) + len(rows)
        self.n_entries += len(rows.values)
        return rows

    def recoded(self, baskets: Baskets) -> Ragged:
        """Return baskets in the codes here, without adding them. A new item is `UNKNOWN`."""
        names, known = _plain_names(baskets), self._codes
        if baskets.vocabulary.is_text and not self._is_text:
            known = {str(item): code for item, code in known.items()}
        return _recoded(
            baskets, _codes_of(names.cast(pl.String) if self._is_text else names, known)
        )

    @property
    def ranks(self) -> Int32s:
        """For each code, the place of its item in their rising order."""
        ranks = np.empty(len(self._names), np.int32)
        ranks[self._names.arg_sort().to_numpy()] = np.arange(len(ranks))
        return ranks

    def in_order(self, rows: Ragged) -> Ragged:
        """Sort each row of codes by their items, as the rows here are."""
        ranked = rows.with_values(self.ranks[rows.values]).rising()
        return rows.with_values(int32s(self._names.arg_sort().to_numpy())[ranked.values])

    def oldest(self, count: int | None = None) -> Array:
        """Return the places of the first so many rows, or of all."""
        count = len(self) if count is None else max(count, 0)
        stop = min(self.end, count + self.end - len(self))
        return self._first + np.flatnonzero(self.is_held[self._first : stop])[:count]

    def remove(self, places: Array) -> Ragged:
        """Take rows out, and return them. The other rows may then move."""
        rows = self.rows.take(places)
        self.is_held[places] = False
        self.item_counts -= self._counts(rows)
        self._length, self.n_entries = len(self) - len(rows), self.n_entries - len(rows.values)
        self._first += int(self.is_held[self._first : self.end].argmax()) if len(self) else 0
        if self.end > 2 * len(self) + _FEW:
            self._close_gaps()
        return rows

    def pop(self, count: int) -> Baskets:
        """Take out the first so many rows."""
        baskets = self.baskets(places := self.oldest(count))
        self.remove(places)
        return baskets

    def baskets(self, places: Array | None = None) -> Baskets:
        """Return some rows, or all, as a reader would."""
        rows = self._rows_at(self.oldest() if places is None else places)
        return self._as_baskets(rows, self.item_counts if places is None else self._counts(rows))[0]

    def census(self) -> tuple[Baskets, Int32s]:
        """Return `baskets` with only their number and their items' counts, and each code there."""
        blanks = Ragged(np.broadcast_to(np.int64(0), len(self) + 1), self.values[:0])
        return self._as_baskets(blanks, self.item_counts)

    def stored(self) -> dict[str, pl.DataFrame]:
        """Return the tables that `restore` takes."""
        places = self.oldest()
        rows = {"items": self.rows.take(places).to_series()}
        rows |= {"time": pl.Series(self.times[places])} if len(self.times) else {}
        return {"items": self._names.to_frame(), "rows": pl.DataFrame(rows)}

    def restore(self, tables: dict[str, pl.DataFrame]) -> None:
        """Fill an empty window."""
        self._name(tables["items"]["item"])
        rows = stored_rows(tables["rows"]["items"], len(self._names))
        self.item_counts = self._counts(rows)
        times = tables["rows"].get_column("time", default=pl.Series(dtype=pl.Float64))
        self._fill(rows, times.to_numpy(writable=True))

    def _name(self, names: pl.Series) -> None:
        self._names = names
        self._codes = {item: code for code, item in enumerate(names.to_list())}
        self._by_lower_case = {}
        self._look_for_twins(names)

    def _look_for_twins(self, names: pl.Series) -> None:
        for name in names.to_list() if self._is_text and not self.twins else ():
            if (first := self._by_lower_case.setdefault(name.lower(), name)) != name:
                self.twins = self.twins or (first, name)

    @property
    def _is_text(self) -> bool:
        return self._names.dtype == pl.String

    def _add_items(self, names: pl.Series) -> range:
        codes = range(len(self._names), len(self._names) + len(names))
        check_limit(codes.stop, MOST_ITEMS, "different items")
        self._codes.update(zip(names.to_list(), codes, strict=True))
        self._names = pl.concat([self._names, names], rechunk=True)
        self.item_counts = np.pad(self.item_counts, (0, len(names)))
        self._look_for_twins(names)
        return codes

    def _rows_at(self, places: Array) -> Ragged:
        """Return some rows, which share the window's memory if they are a run."""
        is_run = len(places) and bool((np.diff(places) == 1).all())
        return self.rows.take(slice(places[0], places[-1] + 1) if is_run else places)

    def _counts(self, rows: Ragged) -> Array:
        return np.bincount(rows.values, minlength=len(self._names))

    def _as_baskets(self, rows: Ragged, item_counts: Array) -> tuple[Baskets, Int32s]:
        is_used = item_counts > 0
        vocabulary = Vocabulary.of(self._names.filter(is_used))
        codes, counts = vocabulary.codes_of(self._names), np.zeros(len(vocabulary), np.int64)
        counts[codes[is_used]] = item_counts[is_used]
        values = by_chunks(lambda chunk: codes.take(rows.values[chunk]), len(rows.values))
        return Baskets(rows.with_values(values), vocabulary, counts), codes

    def _fill(self, rows: Ragged, times: Array) -> None:
        self.offsets, self.values = rows.for_kernel()
        self.is_held, self.times = np.ones(len(rows), bool), times
        self._first, self.end, self._length = 0, len(rows), len(rows)
        self.n_entries = len(rows.values)
        self.moves += 1

    def _close_gaps(self) -> None:
        places, is_used = self.oldest(), self.item_counts > 0
        rows = self.rows.take(places)
        if len(is_used) > 2 * np.count_nonzero(is_used) + _FEW:
            rows = rows.with_values(int32s(is_used.cumsum() - 1).take(rows.values))
            self._name(self._names.filter(is_used))
            self.item_counts = self.item_counts[is_used]
            self.renumberings += 1
        self._fill(rows, self.times[places] if len(self.times) else self.times)


def _plain_names(baskets: Baskets) -> pl.Series:
    """Return the items in one spelling. A reader takes the commonest, which batches differ in."""
    return plain_spelling(baskets.items) if baskets.vocabulary.is_text else baskets.items


def _codes_of(names: pl.Series, known: dict[Any, int]) -> Int32s:
    return np.fromiter(map(known.get, names.to_list(), repeat(UNKNOWN)), np.int32, len(names))


def _recoded(baskets: Baskets, codes: Int32s) -> Ragged:
    """Put baskets in other codes, given one for each item that they hold."""
    by_own = np.zeros(len(baskets.vocabulary), np.int32)
    by_own[baskets.item_counts > 0] = codes
    return baskets.rows.with_values(by_own.take(baskets.rows.values))


def written(array: Array, start: int, values: Array) -> Array:
    """Write values into an array from `start`, or into a longer copy if they do not fit."""
    if (stop := start + len(values)) > len(array):
        longer = np.empty(stop + start // 2, array.dtype)
        longer[:start] = array[:start]
        array = longer
    array[start:stop] = values
    return array


def stored_rows(lists: pl.Series, n_codes: int) -> Ragged:
    """Convert rows of codes from a file. Kernels check no bounds, so this does."""
    rows = Ragged(*Ragged.from_series(lists).for_kernel())
    if lists.has_nulls() or (rows.values.view(np.uint32) >= n_codes).any():
        raise ValueError("a code has no item")
    return rows
