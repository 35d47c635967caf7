"""The rows of some groups as bitsets, to search and to tally any patterns in."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from patmine.contrast.engine.cube import Cube
from patmine.contrast.engine.space import ENTRY, Space, cover_sets, fill_bits, tally_sets
from patmine.contrast.groups import Groups
from patmine.core.arrays import Array, Int64s, aligned_words, int32s
from patmine.core.bitsets import VECTOR
from patmine.core.ragged import Ragged
from patmine.core.run import Run, interruptibly
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import Vocabulary

_SIDES = {"<": 1, ">=": -1, "!=": 0}
_ALONE = 2
_SPARSE = 32  # rows for each that holds an item
_FEW_ROWS = 2048
_WORDS_AT_ONCE = 1 << 24
_CUBE_FROM = 64  # words in a bitset
_MOST_IN_CUBE = 1 << 26
_NO_INTEGERS = np.empty(0, np.int32)
_NO_WORDS = np.empty(0, np.int64)


class Rows:
    """The rows in the order of their classes, with a bit for each in each item's bitset.

    Attributes
    ----------
    starts
        The first word of each class, and then the width.
    work
        What searches have spent so far, in words.
    """

    def __init__(self, groups: Groups, vocabulary: Vocabulary, run: Run) -> None:
        self.groups, self.vocabulary, self._run = groups, vocabulary, run
        sizes = np.bincount(groups.codes, minlength=1 if groups.is_numeric else len(groups.names))
        self.starts = [0, *(VECTOR * -(-sizes // (64 * VECTOR))).cumsum().tolist()]
        self.width = self.starts[-1]
        self._order = np.full(64 * self.width, -1)
        by_class = np.split(np.argsort(groups.codes, kind="stable"), sizes.cumsum())
        for start, rows in zip(self.starts, by_class, strict=True):
            self._order[64 * start : 64 * start + len(rows)] = rows
        self.every_row = np.packbits(self._order >= 0, bitorder="little").view(np.int64)
        self.work = 0

    @cached_property
    def bits(self) -> Int64s:
        """The bitsets of all items."""
        self._run.hold(8 * self.width * len(self.vocabulary))
        return self._bits_of(np.arange(len(self.vocabulary)))

    @cached_property
    def has_lists(self) -> bool:
        """Whether the data is too sparse for the search to use `bits`."""
        data = self.groups.data
        if not isinstance(data, Baskets) or self.groups.is_numeric or len(data) < _FEW_ROWS:
            return False
        return len(data) * len(data.vocabulary) > _SPARSE * len(data.rows.values)

    @cached_property
    def cube(self) -> Cube | None:
        """The cube, built or not, if one would serve."""
        is_tall = self.width >= _CUBE_FROM and not self.groups.is_numeric
        if not (is_tall and self.vocabulary.are_conditions):
            return None
        cube = Cube([item[0] for item in self.vocabulary.conditions])
        is_one_sided = all(len(item) == 1 for item in self.vocabulary.conditions)
        return cube if is_one_sided and cube.size * len(self.starts) <= _MOST_IN_CUBE else None

    @cached_property
    def kinship(self) -> tuple[Array, Array]:
        """The `columns` and `sides` of a `Space`."""
        if not self.vocabulary.are_conditions:
            n_items = len(self.vocabulary)
            return np.arange(n_items, dtype=np.int32), np.full(n_items, _ALONE, np.int32)
        items, columns = self.vocabulary.conditions, dict[str, int]()
        return (
            int32s([columns.setdefault(item[0].column, len(columns)) for item in items]),
            int32s([_SIDES.get(item[0].operator, _ALONE) for item in items]),
        )

    def space(self, target: int, *, with_cube: bool) -> Space:
        """Return all that a search for one class needs."""
        data, (columns, sides) = self.groups.data, self.kinship
        space = self._view(target, _NO_WORDS if self.has_lists else self.bits)
        space = space._replace(columns=columns, sides=sides)
        if self.has_lists and isinstance(data, Baskets):
            row_starts, row_items = data.rows.for_kernel()
            item_starts, item_rows = data.occurrences.for_kernel()
            return space._replace(
                has_lists=True,
                row_starts=row_starts,
                row_items=row_items,
                item_starts=item_starts,
                item_rows=item_rows,
                is_target=(self.groups.codes == target).view(np.int8),
            )
        if with_cube and self.cube and self.cube.is_built:
            cube = self.cube.of_class(target)
            return space._replace(has_cube=True, cube=cube, terms=self.cube.terms)
        return space

    def tally_items(self, target: int) -> Any:
        """Return an `ENTRY` for each item."""
        data, codes = self.groups.data, np.arange(len(self.vocabulary))
        if self.has_lists and isinstance(data, Baskets):
            entries = np.zeros(len(codes), ENTRY)
            entries["a"] = data.item_totals((self.groups.codes == target).astype(np.int64))
            entries["b"] = data.item_counts - entries["a"]
        else:
            entries = self._tally(target, self.bits, Ragged(np.arange(len(codes) + 1), codes))
        entries["item"] = entries["slot"] = codes
        return entries

    def tally(self, target: int, sets: Ragged) -> Any:
        """Return an `ENTRY` for each set."""
        parts = [self._tally(target, bits, slots) for bits, slots in self._with_bits(sets)]
        return np.concatenate([np.empty(0, ENTRY), *parts])

    def covers(self, sets: Ragged) -> Int64s:
        """Return the bitset of each set."""
        covers, done = np.tile(self.every_row, (len(sets), 1)), 0
        for bits, slots in self._with_bits(sets):
            cover_sets(bits.ravel(), *slots.for_kernel(), covers[done : done + len(slots)])
            done += len(slots)
        return covers

    def outcomes(self, target: int) -> Array:
        """By bit, say whether each row is of a class, or how far it is that way from the mean."""
        if self.groups.is_numeric:
            return self._leads[target]
        is_target: Array = self.groups.codes[self._order] == target
        return is_target

    def first_baskets(self, covers: Int64s, start: int, stop: int) -> Ragged:
        """Return the first basket that each cover has within some words."""
        assert isinstance(self.groups.data, Baskets)
        places = start + (covers[:, start:stop] != 0).argmax(axis=1)
        words = covers[np.arange(len(covers)), places, None].view(np.uint8)
        bits = np.unpackbits(words, axis=1, bitorder="little").argmax(axis=1)
        return self.groups.data.rows.take(self._order[64 * places + bits])

    def _tally(self, target: int, bits: Int64s, slots: Ragged) -> Any:
        space, entries = self._view(target, bits), np.zeros(len(slots), ENTRY)

        def tally(piece: slice) -> None:
            scratch = aligned_words(self.width)
            tally_sets(
                space, *slots.take(piece).for_kernel(), self.every_row, scratch, entries[piece]
            )

        self._run.map(tally, slots.pieces(_WORDS_AT_ONCE // (self.width + VECTOR) + 1))
        return entries

    def _with_bits(self, sets: Ragged) -> Iterator[tuple[Int64s, Ragged]]:
        """Yield runs of the sets, as slots in bitsets that are at hand or made for them."""
        if "bits" in vars(self):
            yield self.bits, sets
            return
        fits = len(self.vocabulary) * self.width <= _WORDS_AT_ONCE
        for piece in [slice(None)] if fits else sets.pieces(_WORDS_AT_ONCE // self.width + 1):
            some = sets.take(piece)
            is_used = np.zeros(len(self.vocabulary), bool)
            is_used[some.values] = True
            slots = is_used.cumsum(dtype=np.int32) - 1
            yield self._bits_of(np.flatnonzero(is_used)), some.with_values(slots[some.values])

    def _bits_of(self, codes: Array) -> Int64s:
        data, vocabulary = self.groups.data, self.vocabulary
        if not isinstance(data, Baskets):
            if len(codes) < len(vocabulary):
                vocabulary = replace(vocabulary, names=vocabulary.names.gather(codes))
            size = len(codes) * self.width
            return interruptibly(lambda: data.bitsets(vocabulary, self._order), size)
        slots = np.zeros(len(data.vocabulary) + 1, np.int32)  # the last is for unknown items
        own = codes if vocabulary is data.vocabulary else data.translate(vocabulary)[codes]
        slots[own] = 1 + np.arange(len(codes))
        bits = aligned_words((len(codes) + 1) * self.width, np.zeros)
        fill_bits(*data.rows.for_kernel(), self._order, slots, bits)
        return bits.reshape(len(codes) + 1, self.width)[1:]

    @cached_property
    def _leads(self) -> list[Array]:
        """By bit, how far each row is above the mean, and how far below."""
        above = self.groups.leads[self._order]
        return [above, -above]

    def _view(self, target: int, bits: Int64s) -> Space:
        is_numeric = self.groups.is_numeric
        start, stop = list(pairwise(self.starts))[0 if is_numeric else target]
        return Space(
            bits=bits.ravel(),
            width=self.width,
            start=start,
            stop=stop,
            is_numeric=is_numeric,
            leads=self._leads[target] if is_numeric else np.empty(0),
            columns=_NO_INTEGERS,
            sides=_NO_INTEGERS,
            has_cube=False,
            cube=_NO_WORDS,
            terms=_NO_INTEGERS,
            has_lists=False,
            row_starts=_NO_WORDS,
            row_items=_NO_INTEGERS,
            item_starts=_NO_WORDS,
            item_rows=_NO_INTEGERS,
            is_target=np.empty(0, np.int8),
        )
