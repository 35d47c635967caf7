"""Filling the gaps of a table with the values that compress best (Vreeken and Siebes 2008)."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.table import Table
from patmine.data.values import TEXT, kind_of_column
from patmine.data.vocabulary import Vocabulary
from patmine.io.table import read_table
from patmine.summaries.acceptance import TOLERANCE
from patmine.summaries.code_table import CodeTable
from patmine.summaries.compression import by_slim

_NO_ITEM = -1
_MOST_COMPLETIONS = 1 << 22  # of all rows together, in one sweep
_FEWEST_OF_A_ROW = 256
_COMPLETIONS_AT_ONCE = 1 << 15


def impute(
    data: Any, *, threads: int | None = None, time_limit: float | None = None
) -> pl.DataFrame:
    """Return a table with its missing values filled in, from the patterns of the others.

    A gap in numbers or dates gets the middle one of the known values in the chosen range. Ids,
    ignored columns and those with only one value stay as they are.

    Parameters
    ----------
    data
        A table, or anything that `read_table` understands with no options.
    threads
        The number of threads. By default one for each core.
    time_limit
        Seconds after which to return the best filling so far.

    Examples
    --------
    >>> pets = {"kind": ["cat", "dog", "dog"] * 9, "says": ["mew", "woof", "woof"] * 8 + [None] * 3}
    >>> impute(pets)["says"].tail(3).to_list()
    ['mew', 'woof', 'woof']
    """
    table, run = data if isinstance(data, Table) else read_table(data), Run(threads, time_limit)
    gaps = _Gaps(table)
    best, least, cells = gaps.modes, math.inf, gaps.modes
    while gaps.is_missing.any():
        code_table = by_slim(gaps.baskets(cells), {}, run)
        if run.stopped_by or code_table.figures["total_bits"] > least - TOLERANCE:
            break
        best, least = cells, code_table.figures["total_bits"]
        cells = gaps.completed(cells, code_table, run)
    return gaps.frame(best)


class _Gaps:
    """A table as a matrix of item codes, and the cells of it that are missing."""

    def __init__(self, table: Table) -> None:
        self._table, terms = table, table.language().terms
        items = [item for each in terms for item in each.bins() if item[0].value is not None]
        self._vocabulary = Vocabulary.of_conditions(items, table.wording.habits)
        self._known = known = table.as_baskets(self._vocabulary)
        by_column = defaultdict(list)
        for code in np.flatnonzero(known.item_counts):
            by_column[self._vocabulary.conditions[code][0].column].append(code)
        self._choices = {name: int32s(codes) for name, codes in by_column.items()}
        self.modes = np.full((len(table), len(by_column)), _NO_ITEM, np.int32)
        self.is_missing = np.zeros(self.modes.shape, bool)
        for place, (name, codes) in enumerate(self._choices.items()):
            holders = known.occurrences.take(codes)
            self.modes[holders.values, place] = codes[holders.owners]
            if len(codes) > 1:
                self.is_missing[:, place] = table.column(name, coded=True).is_null()
                self.modes[self.is_missing[:, place], place] = codes[holders.lengths.argmax()]

    def baskets(self, cells: Array) -> Baskets:
        """Return rows of codes as baskets."""
        rising = np.sort(cells, axis=1)
        rows = Ragged.from_lengths((rising != _NO_ITEM).sum(axis=1), rising[rising != _NO_ITEM])
        counts = np.bincount(rows.values, minlength=len(self._vocabulary))
        return replace(self._known, rows=rows, item_counts=counts, keys=None)

    def completed(self, cells: Array, code_table: CodeTable, run: Run) -> Array:
        """Give each row the values with the shortest code, a block of its gaps at a time."""
        cells, blocks = cells.copy(), self._blocks()
        for block in range(1, blocks.max() + 1):
            rows = np.flatnonzero((blocks == block).any(axis=1))
            bases = np.where(blocks[rows] == block, [*map(len, self._choices.values())], 1)
            ways = bases.prod(axis=1)

            def complete(piece: slice, rows: Array = rows, bases: Array = bases) -> None:
                cells[rows[piece]] = self._shortest(cells[rows[piece]], bases[piece], code_table)

            pieces = Ragged.from_lengths(ways, np.empty(ways.sum(), "V0"))
            run.map(complete, pieces.pieces(_COMPLETIONS_AT_ONCE))
        return cells

    def frame(self, cells: Array) -> pl.DataFrame:
        """Return the table, with a known value of each chosen item in the gaps."""
        columns = {name: self._table.column(name, coded=True) for name in self._table.columns}
        for place, (name, codes) in enumerate(self._choices.items()):
            sources, column = np.arange(len(cells)), columns[name]
            for code in codes:
                holders = self._known.occurrences.row(code)
                middle = holders[column.gather(holders).arg_sort()[(len(holders) - 1) // 2]]
                sources[self.is_missing[:, place] & (cells[:, place] == code)] = middle
            columns[name] = column.gather(sources)
        return pl.DataFrame(
            c.cast(pl.String) if kind_of_column(c) == TEXT else c for c in columns.values()
        )

    def _blocks(self) -> Array:
        """Number each row's gaps by block, from 1. All are in one, unless that costs too much."""
        bases = np.where(self.is_missing, [*map(len, self._choices.values())], 1)
        ways, most = np.exp(np.minimum(np.log(bases).sum(axis=1), 50)), _MOST_COMPLETIONS // 16
        while most > _FEWEST_OF_A_ROW and np.minimum(ways, most).sum() > _MOST_COMPLETIONS:
            most //= 2
        blocks, block, so_far = np.zeros_like(bases), np.ones(len(bases), int), np.ones(len(bases))
        for place, base in enumerate(bases.T):
            is_full = (so_far * base > most) & (so_far > 1) & (base > 1)
            block, so_far = block + is_full, np.where(is_full, 1, so_far) * base
            blocks[:, place] = block * (base > 1)
        return blocks

    def _shortest(self, cells: Array, bases: Array, code_table: CodeTable) -> Array:
        """Try every value in the cells whose base is above 1. Of equals, the first is taken."""
        ways = bases.prod(axis=1)
        rows, starts = np.repeat(np.arange(len(cells)), ways), ways.cumsum() - ways
        tried, numbers = cells[rows], np.arange(len(rows)) - starts[rows]
        for place, codes in reversed([*enumerate(self._choices.values())]):
            some = np.flatnonzero(np.repeat(bases[:, place] > 1, ways))
            numbers[some], digits = np.divmod(numbers[some], len(codes))
            tried[some, place] = codes[digits]
        bits = code_table.code_lengths(self.baskets(tried))
        shortest = np.flatnonzero(bits < np.minimum.reduceat(bits, starts)[rows] + TOLERANCE)
        chosen: Array = tried[shortest[np.searchsorted(shortest, starts)]]
        return chosen
