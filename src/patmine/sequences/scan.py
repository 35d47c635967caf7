"""Matching many patterns in one scan of the data, through a trie of their tokens."""

from collections.abc import Callable, Iterator
from math import inf
from typing import NamedTuple, TypeVar

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import at, raw
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.tasks import Pieces
from patmine.sequences.ground import Ground, Reach
from patmine.sequences.occurrences import Spelt, advance, amounts

Result = TypeVar("Result")

_ENTRIES_AT_ONCE = 1 << 18
_VISITS_AT_ONCE = 1 << 21
_MATCHES_AT_ONCE = 1 << 17


class Matches(NamedTuple):
    """Pairs of a pattern and a sequence that holds it, by rising sequence.

    Attributes
    ----------
    first, last
        The entries of the earliest occurrence.
    amounts
        What each adds to the count, if that may be more than 1.
    """

    patterns: Array
    rows: Array
    first: Array
    last: Array
    amounts: Array | None = None


class _Trie(NamedTuple):
    """Nodes in preorder. A node ends the patterns ``order[firsts[node]:firsts[node + 1]]``."""

    items: Int32s
    links: Int64s
    depths: Int32s
    skips: Int32s  # the first node that is not below it
    firsts: Int32s
    order: Int32s
    roots: Int32s  # by item


def scan(
    ground: Ground,
    patterns: Ragged,
    digest: Callable[[Matches], Result],
    run: Run,
    watch: Callable[[Result], int | None] = lambda _: 0,
    *,
    may_stop: bool = False,
) -> Iterator[Result]:
    """Pass all matches through `digest`, some at a time on all threads. `Run` explains `watch`."""
    if not len(patterns):
        return
    trie, reach, bounds = _trie_of(patterns, ground), ground.reach, ground.layout.bounds
    depth, room = int(patterns.lengths.max()), _MATCHES_AT_ONCE + len(patterns)
    # With no limits and no joins, the earliest occurrence of a prefix never has to move.
    is_greedy = ground.is_free and not trie.links.any()

    def work(rows: slice) -> tuple[Result, list[slice]]:
        out, last = np.empty((room, 4), np.int32), np.full(len(trie.roots), -1)
        path = Spelt(
            np.empty(2 * depth + 1, np.int64), np.empty(depth, np.int32), np.empty(depth, np.int64)
        )
        row, count = _scan(
            reach,
            bounds,
            trie,
            is_greedy,
            rows.start,
            rows.stop,
            last,
            path,
            out.ravel(),
            room - len(patterns),
        )
        found = Matches(*out[:count].T)
        if ground.limits.counting != "presence":
            each = amounts(ground, patterns, found.patterns, found.rows)
            found = Matches(*out[:count][each > 0].T, each[each > 0])  # type: ignore[call-arg]
        middle = (row + rows.stop) // 2
        rest = [slice(row, middle), slice(middle, rows.stop)]
        return digest(found), [piece for piece in rest if piece.start < piece.stop]

    task = Pieces(work, ground.data.rows.pieces(_ENTRIES_AT_ONCE))
    yield from run.results(task, watch, time_share=1 if may_stop else inf, is_sliced=True)


def tallies_of(
    ground: Ground,
    patterns: Ragged,
    run: Run,
    in_target: Array | None = None,
    *,
    may_stop: bool = False,
) -> Int64s:
    """Count each pattern. A tally also counts the sequences `in_target`, by default all."""
    tallies = np.zeros(len(patterns), np.int64)

    def weigh(found: Matches) -> tuple[Array, Array | int]:
        inside = 1 if in_target is None else in_target[found.rows].astype(np.int64)
        return found.patterns, ((inside << 32) + 1) * (
            1 if found.amounts is None else found.amounts
        )

    list(
        scan(
            ground, patterns, weigh, run, lambda each: np.add.at(tallies, *each), may_stop=may_stop
        )
    )
    return tallies


def values_by_pattern(
    ground: Ground, patterns: Ragged, value_of: Callable[[Matches], Array], run: Run
) -> Ragged:
    """List a value for each match of each pattern, in the order of the sequences."""
    parts = [(np.empty(0, np.int32), value_of(Matches(*np.empty((4, 0), np.int32))))]

    def hold(part: tuple[Array, Array]) -> int:
        run.hold(4 * part[1].nbytes)
        return part[1].nbytes

    parts += scan(ground, patterns, lambda m: (m.patterns.copy(), value_of(m).copy()), run, hold)
    owners, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    run.hold(-4 * values.nbytes)
    return Ragged.from_pairs(
        owners.astype(np.min_scalar_type(len(patterns))), values, len(patterns)
    )


def _trie_of(patterns: Ragged, ground: Ground) -> _Trie:
    size = len(patterns.values)
    items, depths, skips, firsts = np.empty((4, size + 1), np.int32)
    order = int32s(patterns.to_series().arg_sort().to_numpy())
    roots = np.full(ground.alphabet.n_items + 1, -1, np.int32)
    trie = _Trie(items, np.empty(size, np.int64), depths, skips, firsts, order, roots)
    n_nodes = _plant(Spelt.of(patterns, ground), trie, np.empty(size, np.int64))
    return trie._replace(links=trie.links[:n_nodes])


@kernel
def _plant(patterns: Spelt, trie: _Trie, path: Int64s) -> int:
    n_nodes = depth = 0
    for rank in range(len(trie.order)):
        start, shared = patterns.offsets[trie.order[rank]], 0
        size = patterns.offsets[trie.order[rank] + 1] - start
        while (
            shared < min(size, depth)
            and trie.items[path[shared]] == patterns.items[start + shared]
            and trie.links[path[shared]] == patterns.links[start + shared]
        ):
            shared += 1
        for j in range(shared, size):
            path[j] = n_nodes
            trie.items[n_nodes], trie.links[n_nodes] = (
                patterns.items[start + j],
                patterns.links[start + j],
            )
            trie.depths[n_nodes], trie.firsts[n_nodes] = j, rank
            n_nodes += 1
        for j in range(size):
            trie.skips[path[j]] = n_nodes
        trie.roots[patterns.items[start]], depth = path[0], size
    trie.firsts[n_nodes] = len(trie.order)
    return n_nodes


@kernel
def _scan(
    reach: Reach,
    bounds: Int64s,
    trie: _Trie,
    is_greedy: bool,
    row: int,
    stop: int,
    last: Int64s,
    path: Spelt,
    out: Int32s,
    enough: int,
) -> tuple[int, int]:
    """Match sequences until a slice is done. Return the next, and the number of matches."""
    r, t, count, visits = raw(reach), raw(trie), 0, 0
    # The offsets are spare room: for the least entry at each depth, and for an occurrence.
    floors, places = at(path.offsets, 0), at(path.offsets, len(path.items) + 1)
    items, links, last = at(path.items, 0), at(path.links, 0), at(last, 0)
    while row < stop and count < enough and visits < _VISITS_AT_ONCE:
        floors[0], end = bounds[row], bounds[row + 1]
        for entry in range(floors[0], end):
            last[r.items[entry]] = entry
        for entry in range(floors[0], end):
            node = t.roots[r.items[entry]]
            beyond = t.skips[node] if node >= 0 and last[r.items[entry]] == entry else node
            while node < beyond:
                depth = t.depths[node]
                items[depth], links[depth] = t.items[node], t.links[node]
                visits += 1
                if last[items[depth]] < floors[depth] or not _extends(
                    r, items, links, depth, floors, places, is_greedy, end
                ):
                    node = t.skips[node]
                    continue
                for rank in range(t.firsts[node], t.firsts[node + 1]):
                    match = at(out, 4 * count)
                    match[0], match[1], match[2], match[3] = (
                        t.order[rank],
                        row,
                        places[0],
                        places[depth],
                    )
                    count += 1
                node, visits = node + 1, visits + 4 + (end - floors[0] >> 4)
        row += 1
    return row, count


@inlined
def _extends(
    r: Reach,
    items: Int32s,
    links: Int64s,
    depth: int,
    floors: Int64s,
    places: Int64s,
    is_greedy: bool,
    end: int,
) -> bool:
    """Match a path whose prefixes all match. No occurrence has an item before its prefix ends."""
    settled = depth if is_greedy else 0
    for j in range(settled, depth):
        places[j] = floors[j + 1] - 1
    places[depth] = floors[depth]
    is_found = advance(r, items, links, depth + 1, places, settled, end)
    floors[depth + 1] = places[depth] + 1
    return is_found
