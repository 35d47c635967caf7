"""Growing patterns from suffixes that have few different items, and so an index.

The index gives each item a rank of one byte, and each cell the set of the ranks from there on as a
bitset. Counting a suffix is then one addition of vectors, and finding an item in it one comparison.
Nothing is copied again below the node that made the index.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.bitsets import lowest_bit
from patmine.core.kernel import inlined, instruction, kernel, subroutine
from patmine.core.lanes import comparison, vector_at
from patmine.core.pointers import address, at, raw
from patmine.sequences.engine.nodes import (
    ENTRY,
    N_NODES,
    WORK,
    Aim,
    Nodes,
    Scratch,
    clear,
    goes_on,
    open_children,
)

END = -1  # the cell after a suffix
MOST_RANKS = 255
WORDS = 4  # of a bitset, at most. The low bits of a home hold how many a node still needs
_FIRST, _LENGTH, _MASKS, _RANKS, ITEMS = range(5)  # the header
_BYTES_AT_ONCE = 32
_MOST_ADDED = 255  # what a byte can count


@inlined
def index_size(n_cells: int, n_ranks: int) -> int:
    """Return the cells that an index takes."""
    return ITEMS + n_ranks + n_cells * (n_ranks + 63 >> 6) + (n_cells + _BYTES_AT_ONCE + 7 >> 3)


@subroutine
def build_index(
    cells: Int64s, as_bytes: Array, first: int, top: int, n_ranks: int, s: Scratch
) -> int:
    """Index ``cells[first:top]`` at `top`, where its items wait after the header. Return a home."""
    items, length, n_words = at(cells, top + ITEMS), top - first, n_ranks + 63 >> 6
    # With the commonest first, the later words soon hold nothing frequent.
    for i in range(1, n_ranks):
        item, place = items[i], i
        while place and s.tallies[items[place - 1]] < s.tallies[item]:
            items[place], place = items[place - 1], place - 1
        items[place] = item
    for rank in range(n_ranks):
        s.free[items[rank]] = rank
    masks = top + ITEMS + n_ranks
    cells[top + _FIRST], cells[top + _LENGTH], cells[top + _MASKS] = first, length, masks
    cells[top + _RANKS] = 8 * (masks + n_words * length)
    ranks = at(as_bytes, cells[top + _RANKS])
    for place in range(length):
        cell = cells[first + place]
        ranks[place] = MOST_RANKS if cell == END else s.free[cell >> 32]
    for word in range(n_words):
        own, mask = at(cells, masks + word * length), 0
        for place in range(length - 1, -1, -1):
            rank = int(ranks[place])
            mask = own[place] = (mask | int(rank >> 6 == word) << (rank & 63)) & -int(
                rank != MOST_RANKS
            )
    return top << 3 | n_words


@kernel
def grow_indexed(
    as_bytes: Array,
    gathered: Int64s,
    counts: Int32s,
    nodes: Nodes,
    chosen: Int64s,
    out: Nodes,
    best: Int64s,
    aim: Aim,
    scratch: Scratch,
) -> int:
    """Grow nodes as `Grow` does. The first three are the store, and spare room."""
    s, store = raw(scratch), at(nodes.store, 0)
    for done in range(len(best)):
        if done and not goes_on(out, aim, s):
            return done
        node = chosen[done]
        own, n_own = at(nodes.cells, nodes.starts[node]), nodes.stops[node] - nodes.starts[node]
        header, n_words = at(store, nodes.homes[node] >> 3), nodes.homes[node] & 7
        first, n_touched, last_rank = header[_FIRST], 0, 0
        for word in range(n_words):
            masks, found = (
                at(store, header[_MASKS] + word * header[_LENGTH]),
                at(gathered, word * n_own),
            )
            frequent = _count(masks, first, own, n_own, found, at(counts, 0), aim)
            while frequent:
                bit, frequent = lowest_bit(frequent), frequent & frequent - 1
                last_rank = 64 * word + bit
                item = s.touched[n_touched] = header[ITEMS + last_rank]
                inside = int(counts[bit + 64 * (len(aim.in_target) > 0)])
                s.tallies[item], s.free[item] = inside << 32 | counts[bit], last_rank
                n_touched += 1
        s.status[WORK] += n_own * (n_words + n_touched) >> 1
        n_before = s.status[N_NODES]
        best[done], are_listed = open_children(nodes, node, out, aim, s, n_touched, 0, -1)
        for child in range(n_before, s.status[N_NODES] * are_listed):
            rank, cells = (
                s.free[out.tokens[out.offsets[child + 1] - 1]],
                at(out.cells, out.starts[child]),
            )
            found = at(gathered, (rank >> 6) * n_own)
            _deliver(
                own,
                n_own,
                found,
                rank,
                at(as_bytes, header[_RANKS]),
                at(store, first),
                first,
                cells,
            )
            out.homes[child] = nodes.homes[node] - n_words + (last_rank >> 6) + 1
        clear(s, n_touched)
        if best[done] < 0:
            return done
    return len(best)


@inlined
def _count(
    masks: Int64s, first: int, own: Int64s, n_own: int, found: Int64s, counts: Int32s, aim: Aim
) -> int:
    """Gather one word of each suffix's set, count its bits, and return those that are frequent."""
    for i in range(n_own):
        found[i] = masks[(own[i] >> 32) - first]
    _count_bits(counts, found, n_own)
    if len(aim.in_target):
        inside, counts = at(found, n_own), at(counts, 64)
        for i in range(n_own):
            inside[i] = found[i] & -int(aim.in_target[own[i] & ENTRY])
        _count_bits(counts, inside, n_own)
    frequent: int = _at_least(counts, aim.least)
    return frequent


@inlined
def _deliver(
    own: Int64s,
    n_own: int,
    found: Int64s,
    rank: int,
    ranks: Array,
    copy: Int64s,
    first: int,
    cells: Int64s,
) -> None:
    count = 0
    for i in range(n_own):
        cells[count] = own[i]
        count += found[i] >> (rank & 63) & 1
    for i in range(count):
        place = (cells[i] >> 32) - first
        equal = _equal_bytes(at(ranks, place), rank)
        while not equal:
            place += _BYTES_AT_ONCE
            equal = _equal_bytes(at(ranks, place), rank)
        place += lowest_bit(equal)
        cells[i] = first + place + 1 << 32 | copy[place] & ENTRY


@inlined
def _count_bits(counts: Int32s, words: Int64s, n_words: int) -> None:
    for bit in range(64):
        counts[bit] = 0
    for start in range(0, n_words, _MOST_ADDED):
        _add_bits(counts, at(words, start), min(n_words - start, _MOST_ADDED))


@instruction
def _add_bits(_: Any, counts: Any, words: Any, n_words: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        small, bits = (ir.VectorType(ir.IntType(width), 64) for width in (8, 1))
        source = address(context, builder, words, arguments[1], arguments[2])
        sums = cgutils.alloca_once_value(builder, small(None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            word = builder.bitcast(builder.load(builder.gep(source, [loop.index])), bits)
            builder.store(builder.add(builder.load(sums), builder.zext(word, small)), sums)
        out = vector_at(context, builder, counts, arguments[0], 64)
        before = builder.load(out, align=4)
        builder.store(
            builder.add(before, builder.zext(builder.load(sums), before.type)), out, align=4
        )

    return types.void(counts, words, types.int64), emit


_at_least, _equal_bytes = comparison(">=", 64), comparison("==", _BYTES_AT_ONCE)
