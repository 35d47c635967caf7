"""What some texts say about some phrases: their counts, and how strongly their parts attract."""

import math
from functools import cached_property

import numpy as np

from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.ragged import Ragged
from patmine.data.texts import BREAK, Texts
from patmine.data.vocabulary import Vocabulary
from patmine.text.trie import ABSENT, Trie, n_texts

COLLOCATION = ("significance", "pmi", "pointwise_kl", "chi_squared", "g_squared")


class Survey:
    """The occurrences of phrases, and of all their parts."""

    def __init__(self, phrases: Ragged, vocabulary: Vocabulary, texts: Texts) -> None:
        self.phrases, self.texts = phrases, texts
        self.trie = Trie.holding(phrases, len(vocabulary))
        self.nodes = self.trie.nodes_of(phrases)
        self._tokens = texts.in_codes_of(vocabulary)
        self._levels = list(self.trie.occurrences(self._tokens))

    @cached_property
    def counts(self) -> Array:
        """The occurrences of each node."""
        return self._tally([nodes for *_, nodes in self._levels])

    @cached_property
    def text_counts(self) -> Array:
        """The texts that hold each node."""
        owners, total = self.texts.owners, np.zeros(len(self.trie.words), np.int64)
        for _, starts, nodes in self._levels:
            total += n_texts(nodes, owners[starts], len(total))
        return total

    @cached_property
    def halves(self) -> tuple[Array, Array]:
        """The nodes of each phrase's two parts, at the split that chance explains best."""
        phrases = self.phrases
        owners, cuts = phrases.owners, np.arange(len(phrases.values))
        starts, stops = phrases.offsets[owners], phrases.offsets[owners + 1]
        left = self.trie.find(phrases.values, starts, cuts)
        right = self.trie.find(phrases.values, cuts, stops)
        products = np.where(cuts > starts, self.counts[left] * self.counts[right], -1)
        best = np.lexsort([-products, owners])[phrases.offsets[:-1]]
        return left[best], right[best]

    def fact(self, name: str) -> Array:
        """Return a count, or a measure of `COLLOCATION`, which a single word lacks."""
        if name in ("count", "text_count"):
            return np.asarray((self.counts if name == "count" else self.text_counts)[self.nodes])
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.phrases.lengths > 1, self._collocation(name), np.nan)

    def share_marked(self, mark: int) -> Array:
        """Return the share of each phrase's occurrences whose words all have a mark."""
        before = np.append(0, np.cumsum(self.texts.marks & mark > 0))
        marked = [n[before[s + size] - before[s] == size] for size, s, n in self._levels]
        return np.asarray(self._tally(marked)[self.nodes] / np.maximum(self.fact("count"), 1))

    def covers(self) -> Ragged:
        """List the texts that hold each phrase."""
        is_wanted, height = np.zeros(len(self.trie.words), bool), len(self.texts)
        is_wanted[self.nodes] = True
        pairs = [np.empty(0, np.int64)]
        for _, starts, nodes in self._levels:
            own = is_wanted[nodes]
            pairs.append(nodes[own].astype(np.int64) * height + self.texts.owners[starts[own]])
        nodes, rows = np.divmod(np.unique(np.concatenate(pairs)), height)
        return Ragged.from_pairs(nodes, rows.astype(np.int32), len(is_wanted)).take(self.nodes)

    def _tally(self, nodes: list[Array]) -> Array:
        joined = np.concatenate([np.full(1, ABSENT), *nodes]) + 1
        return np.bincount(joined, minlength=len(self.trie.words) + 1)[1:]

    def _collocation(self, name: str) -> Array:
        count, (left, right), total = self.fact("count"), self.halves, self.texts.n_words
        if name in ("chi_squared", "g_squared"):
            is_word = self.texts.tokens.values != BREAK
            followed = self._tally([n[is_word[s + size]] for size, s, n in self._levels])
            preceded = self._tally([n[is_word[s - 1]] for _, s, n in self._levels])
            boundaries = np.count_nonzero(is_word[1:] & is_word[:-1])
            statistic = chi_squared if name == "chi_squared" else g_squared
            return statistic(count, followed[left], preceded[right], int(boundaries))
        expected = self.counts[left] * self.counts[right] / total
        if name == "significance":
            return np.asarray((count - expected) / np.sqrt(count))
        pmi = np.log(count / expected)
        return np.asarray(pmi if name == "pmi" else np.where(count, count / total * pmi, 0))


def chi_squared(both: Array, left: Array, right: Array, total: int) -> Array:
    """Return Pearson's statistic for two-by-two tables, from one cell and the margins."""
    margins = left * (total - left).astype(float) * right * (total - right)
    return np.asarray(
        total * (total * both - left * right).astype(float) ** 2 / np.maximum(margins, 1)
    )


def g_squared(both: Array, left: Array, right: Array, total: int) -> Array:
    """Return the likelihood ratio for the same tables."""
    out = np.empty(len(both))
    _likelihood_ratios(int64s(both), int64s(left), int64s(right), total, out)
    return out


@inlined
def likelihood_ratio(both: int, left: int, right: int, total: int) -> float:
    """Return the `g_squared` of one table."""
    cells = _term(both, left, right, total) + _term(left - both, left, total - right, total)
    cells += _term(right - both, total - left, right, total)
    cells += _term(total - left - right + both, total - left, total - right, total)
    return max(2 * cells, 0.0)


@inlined
def _term(cell: int, row: int, column: int, total: int) -> float:
    return cell * math.log(cell * total / (row * column)) if cell else 0.0


@kernel
def _likelihood_ratios(both: Int64s, left: Int64s, right: Int64s, total: int, out: Array) -> None:
    for each in range(len(out)):
        out[each] = likelihood_ratio(both[each], left[each], right[each], total)
