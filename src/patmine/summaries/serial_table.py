"""The bits of a table of serial patterns, and the unions that may shorten it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.sequences import Sequences
from patmine.summaries import windows
from patmine.summaries.acceptance import TOLERANCE
from patmine.summaries.code_table import integer_bits
from patmine.summaries.cover import standard_bits
from patmine.summaries.serial_cover import SerialCover, Tokens
from patmine.summaries.unions import are_current

_BYTES_A_PAIR = 100
_NANOSECONDS_A_PAIR = 250


class _Unions(NamedTuple):
    """Unions of two codes: a pair of `parts` that shows each, and its counts over all such."""

    keys: Array
    parts: Array
    counts: Array
    steps: Array
    skips: Array


class _Lengths:
    """The lengths of the codes for counts up to some number, looked up."""

    def __init__(self, most: int) -> None:
        counts = np.arange(2 * most + 2)
        self.spread, self._integers = counts * np.log2(np.maximum(counts, 1)), integer_bits(counts)

    def costs(
        self, usages: Array, skips: Array, steps: Array, spelling: Array
    ) -> tuple[Array, Array]:
        """Return what patterns take to mark their skips in the data, and to be in the table."""
        fills, spread, integers = usages * (steps - 1), self.spread, self._integers
        listing = (
            integers.take(steps, mode="clip") + integers[usages] + integers[skips + 1] + spelling
        )
        return spread[skips + fills] - spread[skips] - spread[fills], listing * (usages > 0)


class SerialTable:
    """The usage, skips, events and spelling of each code: the items, and then the slots.

    A single item has 0 events here, and costs nothing in the table.
    """

    def __init__(self, data: Sequences, n_items: int, run: Run) -> None:
        self.cover, self._run, self.work = SerialCover(data, n_items, run), run, 0
        self.usages = np.bincount(data.events.rows.values, minlength=n_items + 1)
        self.skips, self.steps = np.zeros((2, n_items + 1), np.int64)
        self.spelling, self.first_slot = standard_bits(self.usages), n_items + 1
        self._total = int(self.usages.sum())
        self._lengths = _Lengths(self._total)
        self.fallen: set[Tokens] = set()  # the patterns whose usage the last change lowered

    def costs(self, codes: Any, more_uses: Any = 0, more_skips: Any = 0) -> tuple[Array, Array]:
        """Return the `_Lengths.costs` of some codes, after a change."""
        usages, skips = self.usages[codes] + more_uses, self.skips[codes] + more_skips
        steps = self.steps[codes]
        return self._lengths.costs(usages * (steps > 0), skips, steps, self.spelling[codes])

    def toggle(self, pattern: Tokens, *, commits: bool, support: int | None = None) -> float:
        """Return the bits saved by adding a pattern or, if it is here, by taking it out."""
        n_items, new = self.cover.n_items, self.first_slot + len(self.cover.patterns)
        if new == len(self.usages):
            for name in "usages", "skips", "steps", "spelling":
                setattr(self, name, np.pad(getattr(self, name), (0, new)))
        self.steps[new] = sum(token < n_items for token in pattern)
        self.spelling[new] = self.spelling[np.array(pattern) % n_items].sum()
        changes = self.cover.toggle(pattern, commits=commits, support=support).tolist()
        uses, skips = {}, {}
        for slot, more_uses, more_skips in changes:
            uses[self.first_slot + slot], skips[self.first_slot + slot] = more_uses, more_skips
            for token in self.cover.patterns[slot] if slot < len(self.cover.patterns) else pattern:
                uses[token % n_items] = uses.get(token % n_items, 0) - more_uses
        codes, more = np.array([*uses], int), np.array([*uses.values()], int)
        more_skips = np.array([skips.get(code, 0) for code in uses], int)
        saved = self._saving(codes, more, more_skips).sum() - self._shared_growth(more.sum())
        if commits:
            self.usages[codes] += more
            self.skips[codes] += more_skips
            self._total += int(more.sum())
            fallen = codes[(more < 0) & (codes >= self.first_slot)] - self.first_slot
            self.fallen = {self.cover.patterns[slot] for slot in fallen} - {pattern}
        return float(saved)

    def improve(self, pattern: Tokens) -> bool:
        """Keep a pattern if the total falls, and then prune the table."""
        if pattern in self.cover.members or self.toggle(pattern, commits=False) < TOLERANCE:
            return False
        self.toggle(pattern, commits=True)
        queue = self.fallen
        while queue:
            queue.remove(least := min(queue, key=lambda each: (self.usages[self.code(each)], each)))
            if self.toggle(least, commits=False) > -TOLERANCE:
                self.toggle(least, commits=True)
                queue |= self.fallen
        return True

    def code(self, pattern: Tokens) -> int:
        """Return the place of a pattern or an item in the arrays."""
        return self.first_slot + self.cover.members[pattern].slot if pattern[1:] else pattern[0]

    def candidates(self, min_count: int, max_size: float) -> Iterator[tuple[int, Tokens]]:
        """Yield the unions that should save bits, the best first, unless a half changed much."""
        parts, codes = self.cover.parts()
        unions = self._neighbours(parts, codes)
        halves, usages, line = codes[unions.parts], self.usages.copy(), self.cover.line
        is_double = halves[0] == halves[1]
        together = np.minimum(unions.counts, usages[halves].min(axis=0) >> is_double)
        skips, spelling = unions.skips * together // unions.counts, self.spelling[halves].sum(0)
        own = np.add(*self._lengths.costs(together, skips, unions.steps, spelling))
        lost = np.array([together << is_double, together * ~is_double])
        saved = self._saving(halves, -lost, -(self.skips[halves] * lost // usages[halves])).sum(0)
        saved += self._lengths.spread[together] - own - self._shared_growth(-together)
        promising = np.flatnonzero((saved > 0) & (together >= min_count))
        for union in promising[np.argsort(-saved[promising].round(6), kind="stable")]:
            both = halves[:, union]
            if are_current(usages[both], self.usages[both], self.work):
                cells = np.sort(np.append(*map(parts.row, unions.parts[:, union])))
                joins = np.append(False, line.times[cells[1:]] == line.times[cells[:-1]])
                tokens = (line.items[cells] + self.cover.n_items * joins).tolist()
                if len(tokens) <= max_size:
                    yield int(unions.keys[union]), tuple(tokens)

    def _neighbours(self, parts: Ragged, codes: Array) -> _Unions:
        """Count the parts that stand together, by their union and their codes."""
        found = 3 * len(parts)
        out = np.empty((0, 5), np.int64)
        while found > len(out):
            self._run.check_room(_BYTES_A_PAIR * found)
            out = np.empty((found, 5), np.int64)
            found = windows.list_neighbours(self.cover.line, parts.for_kernel(), out)
        self.work = _NANOSECONDS_A_PAIR * found
        keys, steps, skips, left, right = out[:found].T
        order = np.argsort(groups := keys + (codes[left] << 32))
        starts = np.flatnonzero(np.diff(groups[order], prepend=groups[order[:1]] - 1))
        firsts, counts = np.minimum.reduceat(order, starts), np.diff(starts, append=found)
        halves = np.array([left[firsts], right[firsts]])
        # To join two parts just once can pay only if that empties a pattern.
        is_last = (self.usages == 1) & (self.steps > 0)
        kept = np.flatnonzero((counts > 1) | is_last[codes[halves]].any(axis=0))
        skipped = np.add.reduceat(skips[order], starts)[kept]
        return _Unions(
            keys[firsts[kept]], halves[:, kept], counts[kept], steps[firsts[kept]], skipped
        )

    def _saving(self, codes: Array, more_uses: Array, more_skips: Array) -> Array:
        usages, spread = self.usages[codes], self._lengths.spread
        before, after = (
            np.add(*self.costs(codes)),
            np.add(*self.costs(codes, more_uses, more_skips)),
        )
        saved: Array = spread[usages + more_uses] - spread[usages] + before - after
        return saved

    def _shared_growth(self, more: Any) -> Any:
        total = max(self._total, 1)
        return more * np.log2(total + more) + total * np.log1p(more / total) / math.log(2)
