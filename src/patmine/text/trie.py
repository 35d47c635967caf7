"""Phrases as a trie, and the search for the frequent ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.texts import BREAK

ABSENT = BREAK
_NODE_BYTES = 100


class Trie(NamedTuple):
    """Each node is a phrase: its parent's, and one more of `words`.

    The first nodes are the single words, under their codes. Those from ``children[n]`` up to
    ``children[n + 1]`` extend node ``n``, in the order of their words.
    """

    parents: Int32s
    words: Int32s
    children: Int64s

    @classmethod
    def of(cls, parents: Array, words: Array, n_parents: int | None = None) -> Trie:
        """Index nodes that are in the order of their parents."""
        nodes = np.arange((len(parents) if n_parents is None else n_parents) + 1)
        return cls(int32s(parents), int32s(words), int64s(np.searchsorted(parents, nodes)))

    @classmethod
    def holding(cls, phrases: Ragged, n_words: int) -> Trie:
        """Make the trie of some phrases and of all their parts."""
        return frequent(as_tokens(phrases), n_words, Threshold(1), None, Run())[0]

    def extended(self, nodes: Array, words: Array) -> Int32s:
        """Return the child of each node by a word, or `ABSENT`."""
        places = np.arange(len(words))
        return self._descended(nodes, words, places, places + 1)

    def find(self, tokens: Array, starts: Array, stops: Array) -> Int32s:
        """Return the node of each span of tokens, or `ABSENT`."""
        return self._descended(tokens[starts], tokens, starts + 1, stops)

    def nodes_of(self, phrases: Ragged) -> Int32s:
        """Return the node of each phrase, or `ABSENT`."""
        return self.find(phrases.values, phrases.offsets[:-1], phrases.offsets[1:])

    def occurrences(self, tokens: Int32s) -> Iterator[tuple[int, Array, Int32s]]:
        """For each size, yield it with the start and the node of every occurrence."""
        starts = np.flatnonzero(tokens != BREAK)
        size, nodes = 1, tokens[starts]
        while len(starts):
            yield size, starts, nodes
            nodes = self.extended(nodes, tokens[starts + size])
            is_found = nodes != ABSENT
            size, starts, nodes = size + 1, starts[is_found], nodes[is_found]

    def sizes(self) -> Int64s:
        """Return the number of words of each node."""
        bounds = [0, int(self.children[0])]
        while bounds[-1] < len(self.words):
            bounds.append(int(self.children[bounds[-1]]))
        return np.repeat(np.arange(1, len(bounds)), np.diff(bounds))

    def phrases(self, nodes: Array) -> Ragged:
        """Return the words of some nodes."""
        sizes = self.sizes()[nodes]
        phrases = Ragged.from_lengths(sizes, np.empty(sizes.sum(), np.int32))
        places = phrases.offsets[1:] - 1
        while len(nodes):
            phrases.values[places], nodes = self.words[nodes], self.parents[nodes]
            places, nodes = places[nodes != ABSENT] - 1, nodes[nodes != ABSENT]
        return phrases

    def _descended(self, nodes: Array, tokens: Array, starts: Array, stops: Array) -> Int32s:
        reached = nodes.astype(np.int32)
        _descend_all(self, reached, int32s(tokens), int64s(starts), int64s(stops))
        return reached


class Threshold(NamedTuple):
    """The least count: of occurrences, or of texts if the `owners` of the tokens are given."""

    least: int
    owners: Int32s | None = None

    def passed_by(self, keys: Array, starts: Array) -> tuple[Array, Array]:
        """Return the keys that pass, rising, and how often each occurs."""
        distinct, counts = np.unique(keys, return_counts=True)
        is_kept = counts >= self.least
        if self.owners is not None:
            nodes = np.searchsorted(distinct, keys)
            is_kept = n_texts(nodes, self.owners[starts], len(distinct)) >= self.least
        return distinct[is_kept], counts[is_kept]


def frequent(
    tokens: Int32s, n_words: int, threshold: Threshold, max_size: int | None, run: Run
) -> tuple[Trie, Int64s]:
    """Return the trie of all words and of the frequent phrases, and each node's count."""
    starts = np.flatnonzero(tokens != BREAK)
    nodes = tokens[starts]
    parents, words = [np.full(n_words, ABSENT)], [np.arange(n_words)]
    counts = [np.bincount(nodes, minlength=n_words)]
    starts, nodes = (a[counts[0][nodes] >= threshold.least] for a in (starts, nodes))
    size, first = 1, 0
    while len(starts) and size != max_size and run.may_go_on():
        # A phrase is frequent only if those one shorter at its start and at the next place are.
        has_next = np.append(np.diff(starts) == 1, False)
        starts, nodes = starts[has_next], nodes[has_next]
        last = tokens[starts + size]
        keys, level_counts = threshold.passed_by(int64s(nodes) * n_words + last, starts)
        run.keep(len(keys), _NODE_BYTES * len(keys))
        level = Trie.of(keys // n_words, keys % n_words, len(words[-1]))
        parents.append(level.parents + first)
        size, first = size + 1, first + len(words[-1])
        words.append(level.words)
        counts.append(level_counts)
        nodes = level.extended(nodes, last)
        starts, nodes = starts[nodes != ABSENT], nodes[nodes != ABSENT]
    return Trie.of(np.concatenate(parents), np.concatenate(words)), np.concatenate(counts)


def as_tokens(phrases: Ragged) -> Int32s:
    """Write phrases one after the other, each as a chunk."""
    return np.insert(int32s(phrases.values), phrases.offsets[1:], BREAK)


def n_texts(nodes: Array, owners: Int32s, n_nodes: int) -> Int64s:
    """Count the different owners of each node. The owners rise."""
    counts = np.zeros(n_nodes, np.int64)
    _count_owners(int32s(nodes), int32s(owners), np.full(n_nodes, -1, np.int32), counts)
    return counts


@inlined
def child(trie: Trie, node: int, word: int) -> int:
    """Return the node that is one word longer, or `ABSENT`."""
    low, high = trie.children[node], trie.children[node + 1]
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if trie.words[middle] <= word else (low, middle)
    return low if low < high and trie.words[low] == word else ABSENT


@inlined
def descend(trie: Trie, node: int, tokens: Int32s, start: int, stop: int) -> int:
    """Follow a span of tokens from a node."""
    while start < stop and node != ABSENT:
        node, start = child(trie, node, tokens[start]), start + 1
    return node


@kernel
def _descend_all(trie: Trie, nodes: Int32s, tokens: Int32s, starts: Int64s, stops: Int64s) -> None:
    for each in range(len(nodes)):
        nodes[each] = descend(trie, np.int64(nodes[each]), tokens, starts[each], stops[each])  # type: ignore[arg-type]


@kernel
def _count_owners(nodes: Int32s, owners: Int32s, last: Int32s, counts: Int64s) -> None:
    for each in range(len(nodes)):
        counts[nodes[each]] += last[nodes[each]] != owners[each]
        last[nodes[each]] = owners[each]
