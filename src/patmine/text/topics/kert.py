"""KERT: a topic's frequent sets of words, ranked by coverage, purity and phraseness."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.io.baskets import read_baskets
from patmine.itemsets.mine import mine_itemsets
from patmine.text.topics.labelled import Labelled, Proposed

_SETS_AT_ONCE = 1000


def word_matrix(rows: Array, words: Array, shape: tuple[int, int]) -> Any:
    """Return a sparse matrix with a 1 for each word that a row has."""
    return csr_array((np.ones(len(words), bool), (rows, words)), shape).astype(np.int32)


def holders(sets: Ragged, texts: Any) -> Ragged:
    """List the rows of a `word_matrix` that have all words of each set."""
    by_word, parts = texts.T.tocsr(), []
    for first in range(0, max(len(sets), 1), _SETS_AT_ONCE):
        few = sets.take(slice(first, first + _SETS_AT_ONCE))
        shared = word_matrix(few.owners, few.values, (len(few), texts.shape[1])) @ by_word
        rows = Ragged(shared.indptr.astype(np.int64), shared.indices)
        is_whole = shared.data == few.lengths[rows.owners]
        parts.append(rows.keeping(is_whole))
    return Ragged.concatenate(parts).rising()


class Kert:
    """For each topic, each text is a basket of its words in that topic."""

    def __init__(self, labelled: Labelled, min_completeness: float, weight: float) -> None:
        self._labelled, self._least_complete, self._weight = labelled, min_completeness, weight
        texts = labelled.texts
        shape = len(texts), len(texts.vocabulary)
        places = (labelled.topics == topic for topic in range(labelled.n_topics))
        self._baskets = [
            word_matrix(texts.owners[p], texts.tokens.values[p], shape) for p in places
        ]
        self._is_used = [np.diff(baskets.indptr) > 0 for baskets in self._baskets]

    def proposed(self, topic: int) -> Proposed:
        """Return the sets that are complete enough, with their words in the order of codes."""
        baskets, height = self._baskets[topic], self._is_used[topic].sum()
        sets = self._frequent(baskets)
        covers = holders(sets, baskets)
        completeness = 1 - _most_with_another(sets, covers, baskets) / covers.lengths
        kept = np.flatnonzero(completeness > self._least_complete)
        sets, counts = sets.take(kept), covers.lengths[kept]
        coverage = counts / height
        alone = np.log(baskets.sum(axis=0)[sets.values] / height)
        phraseness = np.log(coverage) - np.bincount(sets.owners, alone, len(sets))
        pooled = [
            (counts + holders(sets, other).lengths) / (self._is_used[topic] | is_used).sum()
            for other, is_used in zip(self._baskets, self._is_used, strict=True)
            if other is not baskets
        ]
        purity = np.log(coverage / np.max(pooled or [coverage], axis=0))
        facts = {"kert_score": coverage * ((1 - self._weight) * purity + self._weight * phraseness)}
        facts |= {"topic_count": counts, "coverage": coverage, "purity": purity}
        return Proposed(
            sets, facts | {"phraseness": phraseness, "completeness": completeness[kept]}
        )

    def in_usual_order(self, sets: Ragged, topic: int) -> Ragged:
        """Put the words of each set in the order in which most texts first have them."""
        tokens = self._labelled.texts.tokens
        own = tokens.with_values(np.where(self._labelled.topics == topic, tokens.values, -1))
        covers, ordered = holders(sets, self._baskets[topic]), []
        for index in range(len(sets)):
            rows = own.take(covers.row(index))
            is_member = np.isin(rows.values, sets.row(index))
            runs = np.split(
                rows.values[is_member], rows.with_values(is_member).sums().cumsum()[:-1]
            )
            orders = Counter(tuple(dict.fromkeys(run.tolist())) for run in runs)
            ordered.append(orders.most_common(1)[0][0])
        return Ragged.from_lists(ordered, np.int32)

    def _frequent(self, baskets: Any) -> Ragged:
        labelled, run = self._labelled, self._labelled.run
        if not baskets.nnz:
            return Ragged.from_lists([], np.int32)
        found = mine_itemsets(
            read_baskets(baskets),
            min_count=labelled.least,
            max_size=labelled.max_size,
            threads=run.threads,
            max_memory=run.max_memory,
        )
        sets = found.parts["pattern"]
        return sets.with_values(found.vocabulary.names.to_numpy()[sets.values].astype(np.int32))


def _most_with_another(sets: Ragged, covers: Ragged, baskets: Any) -> Array:
    """Return the highest count of each set with one more word."""
    most = np.zeros(len(sets))
    for first in range(0, len(sets), _SETS_AT_ONCE):
        span = slice(first, first + _SETS_AT_ONCE)
        few, rows = sets.take(span), covers.take(span)
        counts = word_matrix(rows.owners, rows.values, (len(few), baskets.shape[0])) @ baskets
        others = counts - counts * word_matrix(few.owners, few.values, counts.shape)
        most[span] = others.max(axis=1).toarray().ravel()
    return most
