"""The steps of ToPMine that phrases and topics share: the threshold, and the merging."""

from typing import Any

import numpy as np

from patmine.core.arrays import Array
from patmine.core.options import least_count, not_negative
from patmine.core.run import Run
from patmine.data.texts import Texts
from patmine.text.segmenting import Segmenter
from patmine.text.trie import Threshold, Trie

# A significance is under the root of the count, so the first needs over 25 occurrences.
_BARS = (5.0, 4.0, 3.0, 2.0, 1.0)
_USUAL_COUNT = 5
_WORDS_FOR_A_COUNT = 1000


def threshold_of(texts: Texts, min_support: Any, min_count: Any, *, of_texts: bool) -> Threshold:
    """Check the user's threshold, or choose one: 5, and down to 2 for a few short texts."""
    if min_support is None and min_count is None:
        min_count = int(np.clip(texts.n_words // _WORDS_FOR_A_COUNT, 2, _USUAL_COUNT))
    owners = texts.owners if of_texts or min_support is not None else None
    return Threshold(least_count(min_support, min_count, len(texts)), owners)


def merged(
    texts: Texts, trie: Trie, counts: Array, bar: Any, wanted: int, is_eligible: Array, run: Run
) -> tuple[Segmenter, Array]:
    """Return the segmenter and each node's usage.

    With no `bar`, take the highest under which `wanted` eligible nodes are units.
    """
    bars = _BARS if bar is None else [not_negative("min_significance", bar)]
    for each in bars:
        if each != bars[-1] and np.count_nonzero(counts[is_eligible] > each**2) < wanted:
            continue
        segmenter = Segmenter(trie, counts, texts.is_stop, each)
        usage = segmenter.usage(texts.tokens.values, run)
        if np.count_nonzero(usage[is_eligible]) >= wanted:
            break
    return segmenter, usage


def is_trimmed(trie: Trie, is_stop: Array) -> Array:
    """Say which nodes neither start nor end with a stop word."""
    firsts, sizes = trie.words.copy(), trie.sizes()
    for level in np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(sizes)) + 1)[1:]:
        firsts[level] = firsts[trie.parents[level]]
    return np.asarray(~(is_stop[firsts] | is_stop[trie.words]))
