"""SLIM: offer a code table the unions of its own members, by their estimated saving.

As published, it ranks all unions anew after each one that it keeps, and tries again those that it
refused. It does so here while that is cheap. Past that point, a refused union waits until the
others have been tried, and a costly ranking serves for several patterns. The search still ends
only when a whole pass keeps nothing.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.pointers import at, raw
from patmine.core.run import Run, interruptibly
from patmine.summaries.acceptance import SLICE_NANOSECONDS, TOLERANCE, accept, shared_growth, worth
from patmine.summaries.cover import Cover
from patmine.summaries.covering import SLOTS, WORK, State, is_before, size_of
from patmine.summaries.pairs import CHEAP_NANOSECONDS, PairCounter, Pairs, allowed_drift

_MOST_UNPROMISING = 200_000  # among more pairs, only those are tried that should save bits


class _Ranking(NamedTuple):
    """A heap of pairs, the best estimate on top.

    Attributes
    ----------
    usages
        As they were when the estimates were made.
    slack
        How far each may change before those are stale.
    keys
        The fingerprint of each slot.
    refused
        A table of the salted fingerprints of unions. To lose one costs only another trial.
    """

    left: Int32s
    right: Int32s
    heap: Int64s
    estimates: Array
    usages: Int64s
    slack: Array
    keys: Int64s
    refused: Int64s


def slim(cover: Cover, min_count: int, max_size: int, run: Run) -> Iterator[None]:
    """Improve a table, pausing after each pattern that it keeps and each slice of work."""
    counter, scalars = PairCounter(cover, min_count, max_size, run), cover.state.scalars
    refused = np.zeros(1 << min(len(cover.state.items).bit_length() + 4, 20), np.int64)
    salt, salted_at, is_fresh = 1, 0, True
    while True:
        pairs, keys = counter.count(), cover.keys()
        yield
        scalars[WORK], salted_at = scalars[WORK] + counter.work, salted_at + counter.work
        heap, estimates = np.empty(len(pairs.left), np.int64), np.empty(len(pairs.left))
        usages = cover.state.usages[: len(keys)].copy()
        slack = allowed_drift(counter.work) * usages
        ranking = _Ranking(pairs.left, pairs.right, heap, estimates, usages, slack, keys, refused)
        least = 0.0 if len(heap) > _MOST_UNPROMISING else -np.inf
        rank = partial(_rank, cover.state, pairs, ranking, len(refused) - 1, salt, least)
        left, kept = interruptibly(rank, len(heap)), 0
        while left and kept * CHEAP_NANOSECONDS <= counter.work:
            queue = np.empty_like(cover.state.order)
            left, is_kept = _offer(cover.state, ranking, left, len(refused) - 1, salt, queue)
            kept += is_kept
            cover.make_room()
            yield
        if is_fresh and not kept:
            return
        is_fresh = not kept or scalars[WORK] - salted_at <= CHEAP_NANOSECONDS
        if is_fresh:
            salt, salted_at = salt + 1, scalars[WORK]


@inlined
def _estimate(state: State, left: int, right: int, together: int) -> float:
    """Return the saving if the union took just the covers that use both its halves."""
    saved, more_used = worth(together, state.standard[left] + state.standard[right]), 1
    for slot in left, right:
        usage, standard = state.usages[slot], state.standard[slot]
        saved += worth(usage - together, standard) - worth(usage, standard)
        more_used -= usage == together
    return saved - shared_growth(state, -together, more_used)


@subroutine
def _unite(state: State, ranking: _Ranking, pair: int, out: Int32s) -> int:
    """Write a pair's items in rising order, and return their number."""
    left, right, pool = ranking.left[pair], ranking.right[pair], state.pool
    i, j, size = state.ends[left], state.ends[right], size_of(state, left) + size_of(state, right)
    for place in range(size):
        if j == state.ends[right + 1] or (i < state.ends[left + 1] and pool[i] < pool[j]):
            out[place] = pool[i]
            i += 1
        else:
            out[place] = pool[j]
            j += 1
    return size


@inlined
def _is_better(state: State, ranking: _Ranking, pair: int, other: int) -> bool:
    lead = ranking.estimates[pair] - ranking.estimates[other]
    if abs(lead) >= TOLERANCE:
        return bool(lead > 0)
    first = at(state.pool, state.ends[state.scalars[SLOTS]])
    size = _unite(state, ranking, pair, first)
    second = at(first, size)
    other_size = _unite(state, ranking, other, second)
    return size < other_size if size != other_size else is_before(first, size, second, size)


@subroutine
def _sift(state: State, ranking: _Ranking, place: int, length: int) -> None:
    heap = ranking.heap
    while 2 * place + 1 < length:
        child = 2 * place + 1
        if child + 1 < length and _is_better(state, ranking, heap[child + 1], heap[child]):
            child += 1
        if not _is_better(state, ranking, heap[child], heap[place]):
            break
        heap[place], heap[child] = heap[child], heap[place]
        place = child


@inlined
def _key(ranking: _Ranking, pair: int) -> int:
    key: int = ranking.keys[ranking.left[pair]] + ranking.keys[ranking.right[pair]]
    return key


@kernel
def _rank(state: State, pairs: Pairs, ranking: _Ranking, mask: int, salt: int, least: float) -> int:
    state, ranking, length = raw(state), raw(ranking), 0
    for pair in range(len(pairs.left)):
        estimate = _estimate(state, pairs.left[pair], pairs.right[pair], pairs.together[pair])
        key = _key(ranking, pair)
        if estimate > least and ranking.refused[key & mask] != key + salt:
            ranking.estimates[pair], ranking.heap[length] = estimate, pair
            length += 1
    for place in range(length // 2 - 1, -1, -1):
        _sift(state, ranking, place, length)
    return length


@kernel
def _offer(
    state: State, ranking: _Ranking, length: int, mask: int, salt: int, queue: Int32s
) -> tuple[int, bool]:
    state, ranking = raw(state), raw(ranking)
    pause, is_kept = state.scalars[WORK] + SLICE_NANOSECONDS, False
    while length and not is_kept and state.scalars[WORK] < pause:
        pair, length = ranking.heap[0], length - 1
        ranking.heap[0] = ranking.heap[length]
        _sift(state, ranking, 0, length)
        key, left, right = _key(ranking, pair), ranking.left[pair], ranking.right[pair]
        is_stale = abs(state.usages[left] - ranking.usages[left]) > ranking.slack[left]
        is_stale |= abs(state.usages[right] - ranking.usages[right]) > ranking.slack[right]
        state.scalars[WORK] += 300
        if not is_stale and ranking.refused[key & mask] != key + salt:
            ranking.refused[key & mask] = key + salt
            size = _unite(state, ranking, pair, at(state.pool, state.ends[state.scalars[SLOTS]]))
            is_kept = accept(state, size, queue)
    return length, is_kept
