"""GSP (Srikant and Agrawal 1996): join, prune, and count in one scan for each size."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import int32s
from patmine.core.ragged import Ragged
from patmine.core.sorting import LOW
from patmine.query.tallies import Found
from patmine.sequences.containment import positions_in
from patmine.sequences.engine.search import Search
from patmine.sequences.scan import tallies_of

_BYTES_AN_ITEM = 48  # of a candidate, with its place in the trie


def gsp(
    search: Search, digest: Callable[[Found], Any], watch: Callable[[Any], int | None], **_: Any
) -> Iterator[Any]:
    """Yield the frequent patterns of each size. A trie stands in for the paper's hash tree."""
    items, run = np.flatnonzero(search.allowed).astype(np.int32), search.run
    level = Ragged(np.arange(len(items) + 1), items)
    for size in range(1, search.max_size + 1):
        tallies = tallies_of(search.ground, level, run, may_stop=True)
        kept = np.flatnonzero(tallies & LOW >= max(search.least(), search.min_count))
        if run.stopped_by or not len(kept):
            return
        level = level.take(kept)
        if watch(result := digest(Found(level, tallies[kept]))) is not None:
            yield result
        if size < search.max_size:
            level = _pruned(search, level, _joined(search, level, size), size + 1)


def _joined(search: Search, level: Ragged, size: int) -> Ragged:
    """Join each pattern to those that, but for their last item, are it without its first."""
    alphabet, tokens = search.ground.alphabet, level.values.reshape(len(level), size)
    keys = np.zeros((2, len(level)), np.int64)
    if size > 1:
        starts = alphabet.without(level, np.full(len(level), size - 1))
        ends = alphabet.without(level, np.zeros(len(level), np.int64))
        keys[:] = positions_in(starts, ends), positions_in(starts, starts)
    pairs = int(np.bincount(keys[1], minlength=len(level) + 1)[keys[0]].sum())
    search.run.check_room(2 * pairs * (size + 1) * _BYTES_AN_ITEM)
    left, right = (pl.DataFrame({"key": own}).with_row_index() for own in keys)
    both = left.join(right, "key", maintain_order="left_right")
    joined = np.column_stack(
        [tokens[both["index"].to_numpy()], tokens[both["index_right"].to_numpy(), -1]]
    )
    if size == 1 and not search.ground.data.is_single:
        joined = np.concatenate(
            [joined, joined[joined[:, 0] < joined[:, 1]] + int32s([0, alphabet.n_items])]
        )
    return Ragged(np.arange(len(joined) + 1) * (size + 1), joined.ravel())


def _pruned(search: Search, level: Ragged, candidates: Ragged, size: int) -> Ragged:
    """Drop those with a part that is not frequent. A bounded step keeps an event in the middle."""
    alphabet = search.ground.alphabet
    for place in range(1, size - 1):
        is_kept = (
            positions_in(level, alphabet.without(candidates, np.full(len(candidates), place))) >= 0
        )
        if search.ground.limits.bound_steps:
            is_kept |= (
                alphabet.opens(candidates.values)
                .reshape(-1, size)[:, place : place + 2]
                .all(axis=1)
            )
        candidates = candidates.take(np.flatnonzero(is_kept))
    return candidates
