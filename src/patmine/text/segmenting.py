"""Cutting chunks into units: by merging, as ToPMine does, or for the most likely units."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.run import Run
from patmine.data.texts import BREAK
from patmine.text.trie import ABSENT, Trie, child, descend

_PIECE = 1 << 16
_TIE = 1e-9


class Segmenter(NamedTuple):
    """All that is needed to segment any text.

    Attributes
    ----------
    weights
        For merging, each node's count. Otherwise its likelihood as a unit.
    bar
        The significance that a merge needs, or None if units are chosen by likelihood.
    """

    trie: Trie
    weights: Array
    is_stop: Array
    bar: float | None

    @classmethod
    def restored(cls, stored: dict[str, Any], n_words: int) -> Segmenter:
        """Undo `stored`."""
        parents = np.array([ABSENT] * n_words + stored["parents"], np.int64)
        trie = Trie.of(parents, np.array([*range(n_words), *stored["words"]]))
        weights = np.array(stored["weights"], np.float64).reshape(trie.words.shape)
        return cls(trie, weights, np.isin(np.arange(n_words), stored["stops"]), stored["bar"])

    def stored(self) -> dict[str, Any]:
        """Return it as a JSON value."""
        longer = slice(len(self.is_stop), None)
        return {
            "parents": self.trie.parents[longer].tolist(),
            "words": self.trie.words[longer].tolist(),
            "weights": self.weights.tolist(),
            "stops": np.flatnonzero(self.is_stop).tolist(),
            "bar": self.bar,
        }

    def sizes(self, tokens: Int32s, run: Run) -> Int32s:
        """Return the size of the unit that starts at each token, and 0 within a unit."""
        sizes, weights = np.ones(len(tokens), np.int32), self.weights.astype(np.float64)
        n_words, is_stop = weights[: len(self.is_stop)].sum(), self.is_stop.copy()
        with np.errstate(divide="ignore"):
            scores = np.log(weights) if self.bar is None else weights

        def segment(span: tuple[int, int]) -> None:
            own, out = tokens[slice(*span)], sizes[slice(*span)]
            if self.bar is None:
                _most_likely(self.trie, scores, own, out, np.zeros(len(own) + 1))
            else:
                units = _Units(own, out, own.copy(), np.empty_like(own), np.empty(len(own)))
                _merge(self.trie, scores, n_words, self.bar, is_stop, units)

        breaks = np.flatnonzero(tokens == BREAK) + 1
        ends = np.unique(
            [*breaks[np.searchsorted(breaks, range(1, len(tokens), _PIECE))], len(tokens)]
        )
        run.map(segment, zip([0, *ends], ends, strict=False))
        return sizes

    def units(self, tokens: Int32s, run: Run) -> tuple[Int64s, Int32s]:
        """Return the start and the node of each unit."""
        sizes = self.sizes(tokens, run)
        starts = np.flatnonzero((sizes > 0) & (tokens != BREAK))
        return starts, self.trie.find(tokens, starts, starts + sizes[starts])

    def usage(self, tokens: Int32s, run: Run) -> Int64s:
        """Count the times that each node is a unit."""
        return np.bincount(self.units(tokens, run)[1], minlength=len(self.weights))


class _Units(NamedTuple):
    """At the start of each unit: its size, its node, the next unit, and the merit of merging."""

    tokens: Int32s
    sizes: Int32s
    nodes: Int32s
    following: Int32s
    merits: Array


@kernel
def _merge(
    trie: Trie, counts: Array, n_words: float, bar: float, is_stop: Array, units: _Units
) -> None:
    tokens, start = units.tokens, 0
    while start < len(tokens):
        stop = start + 1
        if tokens[start] != BREAK and not is_stop[tokens[start]]:
            # No phrase crosses a pair that is not frequent, so the runs between those are apart.
            last = start
            while child(trie, tokens[stop - 1], tokens[stop]) != ABSENT:
                if not is_stop[tokens[stop]]:
                    units.following[last], last = stop, stop
                stop += 1
            units.following[last] = ABSENT
            if last > start:
                _merge_run(trie, counts, n_words, bar, units, start)
        start = stop


@subroutine
def _merge_run(
    trie: Trie, counts: Array, n_words: float, bar: float, units: _Units, first: int
) -> None:
    """Merge the best two neighbours, with the stop words between them, until none are good."""
    _, sizes, nodes, following, merits = units
    unit = first
    while unit != ABSENT:
        merits[unit] = _merit(trie, counts, n_words, units, unit)
        unit = following[unit]
    while True:
        best, before, unit = first, ABSENT, first
        while following[unit] != ABSENT:
            if merits[following[unit]] > merits[best]:
                best, before = following[unit], unit
            unit = following[unit]
        if merits[best] < bar:
            return
        right = following[best]
        nodes[best], end = _joined(trie, units, best), right + sizes[right]
        for place in range(best + sizes[best], right + 1):
            sizes[place] = 0
        sizes[best], following[best] = end - best, following[right]
        merits[best] = _merit(trie, counts, n_words, units, best)
        if before != ABSENT:
            merits[before] = _merit(trie, counts, n_words, units, before)


@inlined
def _joined(trie: Trie, units: _Units, left: Any) -> int:
    right, node = units.following[left], np.int64(units.nodes[left])
    start, stop = np.int64(left + units.sizes[left]), right + units.sizes[right]
    return descend(trie, node, units.tokens, start, stop)  # type: ignore[arg-type]


@subroutine
def _merit(trie: Trie, counts: Array, n_words: float, units: _Units, left: int) -> float:
    """Return the significance of a unit with the next."""
    right = units.following[left]
    node = ABSENT if right == ABSENT else _joined(trie, units, left)
    if node == ABSENT:
        return -math.inf
    expected = counts[units.nodes[left]] * counts[units.nodes[right]] / n_words
    return float((counts[node] - expected) / math.sqrt(counts[node]))


@kernel
def _most_likely(trie: Trie, scores: Array, tokens: Int32s, sizes: Int32s, best: Array) -> None:
    """Find the best cut of every ending of a chunk, from the shortest, and then follow the cuts."""
    for start in range(len(tokens) - 1, -1, -1):
        node, stop = int(tokens[start]), start + 1
        best[start] = 0 if node == BREAK else -math.inf
        while node != ABSENT:
            score = scores[node] + best[stop]
            if score >= best[start] - _TIE:
                best[start], sizes[start] = score, stop - start
            node, stop = child(trie, node, tokens[stop]), stop + 1
    start = 0
    while start < len(tokens):
        for place in range(start + 1, start + sizes[start]):
            sizes[place] = 0
        start += sizes[start]
