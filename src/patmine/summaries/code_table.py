"""A code table as a result: its usages, its size in bits, and the covers that it gives."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import UNKNOWN
from patmine.itemsets.facts import ITEMSET_FACTS
from patmine.summaries.cover import cover_order, owners_in, standard_bits
from patmine.summaries.result import Assessment, Summary, ones_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def code_bits(usages: Array) -> Array:
    """Return the length of each code, which is infinite if it is not used."""
    with np.errstate(divide="ignore"):
        return np.log2(max(int(usages.sum()), 1) / usages)


def compression(usages: Array, standard: Array, item_counts: Array) -> Assessment:
    """Assess a code table, given the usage of each member and its bits in the standard code."""
    bits = code_bits(usages)
    paid, plain = np.where(usages > 0, bits, 0), standard_bits(item_counts)
    data, table = usages * paid, np.where(usages > 0, paid + standard, 0)
    figures = sized(data.sum(), table.sum(), (item_counts + 2) @ plain)
    facts = {"usage": usages, "bits": bits, "bits_saved": usages * standard - data - table}
    return Assessment(facts, figures, [in_words(figures)])


def integer_bits(numbers: Any) -> Any:
    """Return the length of positive integers in Rissanen's universal code."""
    bits, terms = math.log2(2.865064), numbers
    for _ in range(5):  # no 64-bit number has more positive terms
        terms = np.log2(np.maximum(terms, 1))
        bits = bits + terms
    return bits


def sized(data_bits: float, table_bits: float, baseline_bits: float) -> dict[str, float]:
    """Return the figures of a compression."""
    total = data_bits + table_bits
    figures = {"data_bits": data_bits, "table_bits": table_bits, "total_bits": total}
    figures |= {"baseline_bits": baseline_bits}
    figures |= {"ratio": total / baseline_bits if baseline_bits else 1}
    return {name: float(figure) for name, figure in figures.items()}


def in_words(figures: dict[str, float]) -> str:
    """Say the figures of a compression in a sentence."""
    return (
        "Data and table take {data_bits:,.1f} + {table_bits:,.1f} bits, which is {ratio:.1%} of "
        "{baseline_bits:,.1f} with no patterns."
    ).format(**figures)


def row_bits(rows: Ragged, patterns: Ragged, bits: Array) -> Array:
    """Return the length of each row's code. `bits` are of each item, and then of each pattern."""
    n_items = len(bits) - len(patterns)
    of_a_cell = bits / np.append(np.ones(n_items), patterns.lengths)
    totals = np.zeros(len(rows))
    is_filled = rows.lengths > 0
    cells = of_a_cell[owners_in(rows, patterns, n_items)]
    totals[is_filled] = np.add.reduceat(cells, rows.offsets[:-1][is_filled])
    return totals


class CodeTable(Summary):
    """The patterns and the single items that a cover uses, by the bits that they save.

    `figures` has `data_bits`, `table_bits`, `total_bits`, `baseline_bits` and their `ratio`.
    """

    name = "code-table"
    count_names: ClassVar[tuple[str, ...]] = ("count", "usage")
    fact_names = ITEMSET_FACTS | {"usage", "bits", "bits_saved"}
    ranking = ("bits_saved",)
    noun = "code"

    def cover(self, data: Any = None) -> pl.DataFrame:
        """Return each row's id and its `parts`: the patterns and single items that make it up."""
        data = self._data_or_own(data)
        owners, n_items = self._owners(data)[0], len(data.vocabulary)
        rows = data.rows.owners
        order = np.lexsort([np.where(owners < n_items, owners + n_items + len(self), owners), rows])
        is_first = (np.diff(owners[order], prepend=-1) | np.diff(rows, prepend=-1)) != 0
        items = data.rows.values[order].astype(data.vocabulary.code_type)
        parts = Ragged(np.append(np.flatnonzero(is_first), len(items)), items)
        by_row = Ragged.from_lengths(data.rows.with_values(is_first).sums(), parts.lengths)
        nested = by_row.to_arrow(data.vocabulary.decode(parts).to_arrow())
        return pl.DataFrame([data.ids, pl.Series("parts", nested)])

    def uses(self, data: Any = None) -> csr_array:
        """Return a sparse Boolean matrix of the rows by the codes that their covers use."""
        data = self._data_or_own(data)
        owners, order, _ = self._owners(data)
        places = np.full(len(data.vocabulary) + len(order) + 1, UNKNOWN)
        places[self._slots(data, order)] = np.arange(len(self))
        cells = data.rows.with_values(places[owners])
        known = cells.projected(np.arange(len(self) + 1) < len(self))
        matrix: csr_array = ones_of(known, len(self), bool)
        matrix.sum_duplicates()
        return matrix

    def code_lengths(self, data: Any = None, *, items: Any = None) -> Array:
        """Return the bits of each row, with 1 added to every usage. Odd rows take many.

        An item that the mined rows lacked is ignored, unless it is marked in `items`, which is a
        mask over the vocabulary.
        """
        if self.origin.selected:
            raise OptionError("The lengths of codes need the whole table, not a part of it.")
        data, sets, usages = self._data_or_own(data), self.parts["pattern"], self._mined("usage")
        is_known = np.bincount(sets.values, minlength=len(self.vocabulary)) > 0
        is_known |= False if items is None else items
        is_single = sets.lengths == 1
        alone = np.zeros(len(is_known), np.int64)
        alone[sets.values[sets.offsets[:-1][is_single]]] = usages[is_single]
        total = max(int(usages.sum() + is_known.sum() + (~is_single).sum()), 1)
        order, patterns = self._in_cover_order(data)
        codes, item_bits = self._own_codes(data), np.zeros(len(data.vocabulary) + 1)
        item_bits[codes[is_known]] = np.log2(total / (alone[is_known] + 1))
        bits = np.append(item_bits[:-1], np.log2(total / (usages[order] + 1)))
        return row_bits(data.rows, patterns, bits)

    def _mined(self, name: str) -> Array:
        return self.earlier.get(f"mined_{name}", self.counts[name])

    def _own_codes(self, data: Baskets) -> Array:
        is_same = data.vocabulary is self.vocabulary
        return np.arange(len(self.vocabulary)) if is_same else data.translate(self.vocabulary)

    def _in_cover_order(self, data: Baskets) -> tuple[Array, Ragged]:
        """Return the positions of the patterns that `data` has the items for, and their codes."""
        order = cover_order(self.parts["pattern"], self._mined("count"))
        codes = self._codes_in(data, "pattern")
        order = order[codes.with_values(codes.values == UNKNOWN).sums()[order] == 0]
        return order, codes.take(order).rising()

    def _owners(self, data: Baskets) -> tuple[Int32s, Array, Ragged]:
        order, patterns = self._in_cover_order(data)
        return owners_in(data.rows, patterns, len(data.vocabulary)), order, patterns

    def _slots(self, data: Baskets, order: Array) -> Array:
        """Return the number that `owners_in` gives each code, or `UNKNOWN`."""
        codes = self._codes_in(data, "pattern")
        slots = np.where(codes.lengths == 1, codes.values[codes.offsets[:-1]].astype(int), UNKNOWN)
        slots[order] = len(data.vocabulary) + np.arange(len(order))
        return slots

    def _assess(self, data: Baskets) -> Assessment:
        (owners, order, patterns), n_items = self._owners(data), len(data.vocabulary)
        # The last slot is for what cannot occur in these data.
        usages = np.bincount(owners, minlength=n_items + len(patterns) + 1)
        usages[n_items:-1] //= patterns.lengths
        plain = standard_bits(data.item_counts)
        spelt = np.bincount(patterns.owners, plain[patterns.values], len(patterns) + 1)
        whole = compression(usages, np.append(plain, spelt), data.item_counts)
        slots = self._slots(data, order)
        return whole._replace(facts={name: column[slots] for name, column in whole.facts.items()})
