"""Following two places that start alike, to the end of what they share."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.run import Run
from patmine.core.tasks import Steps
from patmine.text.clones.names import Names, conflicts, line_up, report
from patmine.text.clones.seeds import Seeds, seeds_of
from patmine.text.clones.source import Code

_COPIES_A_STEP, _STATEMENTS_A_STEP = 1 << 17, 1 << 13
_COLUMNS = ["pattern", "tokens", "statements", "first", "last"]
_MIXER = 0x2545F4914F6CDD1D


class Limits(NamedTuple):
    """The keywords of `find_clones` that decide what is a copy, and what is reported."""

    min_tokens: int
    max_skips: int
    max_conflict: float
    max_unchanged: float
    partners: int


class Compared(NamedTuple):
    """All copies, each with a fingerprint of its `pattern`, and the reports on their names.

    `n_crowded` counts the statements that had more partners than were tried.
    """

    copies: pl.DataFrame
    names: Names
    n_crowded: int


class _Statements(NamedTuple):
    files: Int32s
    shapes: Int32s
    sizes: Int32s
    scopes: Int32s


class _Room(NamedTuple):
    """What the kernel writes.

    Attributes
    ----------
    trail
        Two rows, of the statements that match in the present pair.
    reach
        For each statement, the last one of any earlier copy of a block that it is in.
    """

    trail: Int32s
    spans: Int32s
    reach: Int32s
    is_seen: Array
    cursors: Int64s
    copies: Int64s


def compare(code: Code, limits: Limits, run: Run) -> Compared:
    """Find the pairs of copies, in the order of their first statements, and compare their names."""
    seeds, names = seeds_of(code, limits.min_tokens, limits.max_skips, run), Names.of(code)
    statements = _Statements(code.files, code.shapes, code.sizes, code.scopes)
    room = _Room(
        np.empty((2, len(code)), np.int32),
        np.empty((2, 2), np.int32),
        np.full(len(code), -1, np.int32),
        np.zeros(len(code) + 1, bool),
        np.empty(np.diff(seeds.offsets).max(initial=0), np.int64),
        np.empty((_COPIES_A_STEP + 2 * limits.partners, len(_COLUMNS)), np.int64),
    )
    none = pl.DataFrame(schema=dict.fromkeys(_COLUMNS, pl.Int64))

    def steps() -> Iterator[tuple[pl.DataFrame, int]]:
        first = 0
        while first < len(code):
            first, count, n_crowded = _compare_from(first, statements, seeds, names, limits, room)
            copies = pl.DataFrame(room.copies[:count].copy(), none.schema, orient="row").unique()
            run.hold(3 * int(copies.estimated_size()))
            yield copies, n_crowded

    frames, crowded = zip((none, 0), *run.results(Steps(steps(), (none, 0))), strict=True)
    return Compared(pl.concat(frames).unique(), names, sum(crowded))


@kernel
def _compare_from(
    first: int, code: _Statements, seeds: Seeds, names: Names, limits: Limits, room: _Room
) -> tuple[int, int, int]:
    """Pair statements with later ones. Return the next to do, the copies, and the crowded."""
    n_statements, count, n_crowded = len(code.shapes), 0, 0
    stop = min(first + _STATEMENTS_A_STEP, n_statements)
    while first < stop and count < _COPIES_A_STEP:
        n_seeds = seeds.offsets[first + 1] - seeds.offsets[first]
        for seed in range(n_seeds):
            room.cursors[seed] = seeds.slots[seeds.offsets[first] + seed]
        second = first
        for tried in range(limits.partners + 1):
            second = _next_partner(seeds.starts, room.cursors, n_seeds, second, n_statements)
            if second == n_statements or tried == limits.partners:
                break
            if room.reach[second] < first:
                length = _follow(code, first, second, limits, room.trail)
                if length:
                    for statement in range(second, room.trail[1, length - 1] + 1):
                        room.reach[statement] = max(
                            room.reach[statement], room.trail[0, length - 1]
                        )
                    if _names_agree(code, names, limits, room, length):
                        _write(code, room, length, count)
                        count += 2
        n_crowded += second < n_statements
        first += 1
    return first, count, n_crowded


@inlined
def _next_partner(starts: Int32s, cursors: Int64s, n_seeds: int, after: int, end: int) -> int:
    least = end
    for seed in range(n_seeds):
        cursors[seed] += starts[cursors[seed]] == after
        least = min(least, starts[cursors[seed]])
    return least


@subroutine
def _follow(code: _Statements, left: int, right: int, limits: Limits, trail: Int32s) -> int:
    """Write the matching statements from two on. Return their number, or 0 if they are too few."""
    second, length, tokens, left_skips, right_skips = right, 0, 0, 0, 0
    while True:
        trail[0, length], trail[1, length] = left, right
        length, tokens = length + 1, tokens + code.sizes[left]
        # In turn: no statement skipped, one changed, one taken out, and one put in.
        for left_skip, right_skip in (0, 0), (1, 1), (1, 0), (0, 1):
            one, other = left + 1 + left_skip, right + 1 + right_skip
            if (
                max(left_skips + left_skip, right_skips + right_skip) <= limits.max_skips
                and one < second
                and other < len(code.shapes)
                and code.shapes[one] == code.shapes[other]
                and code.files[one] == code.files[left]
                and code.files[other] == code.files[right]
            ):
                break
        else:
            return length if tokens >= limits.min_tokens else 0
        left, right = one, other
        left_skips, right_skips = left_skips + left_skip, right_skips + right_skip
        if left_skip + right_skip == 0 and tokens >= limits.min_tokens:
            # A segment may end here, and the next is its neighbour in both copies.
            left_skips = right_skips = 0


@subroutine
def _names_agree(code: _Statements, names: Names, limits: Limits, room: _Room, length: int) -> bool:
    """Say whether the names of a pair map well enough both ways, and if so report on them."""
    total, forward, backward = 0, 0, 0
    for is_reporting in False, True:
        start = 0
        while start < length:
            stop = _scope_end(code.scopes, room.trail, start, length)
            count = line_up(names, room.trail, start, stop)
            there, back = conflicts(names, count, 0), conflicts(names, count, 1)
            total, forward, backward = total + count, forward + there, backward + back
            if is_reporting and there + back:
                for side in range(2):
                    room.spans[side, 0] = room.trail[side, start]
                    room.spans[side, 1] = room.trail[side, stop - 1]
                variety, most = _variety(code.shapes, room, start, stop), limits.max_unchanged
                for side in range(2):
                    report(names, count, side, there + back, variety, most, room.spans)
            start = stop
        if max(forward, backward) / max(total, 1) > limits.max_conflict:
            return False
        if forward + backward == 0:
            break
    return True


@inlined
def _scope_end(scopes: Int32s, trail: Int32s, start: int, length: int) -> int:
    stop = start + 1
    while (
        stop < length
        and scopes[trail[0, stop]] == scopes[trail[0, start]]
        and scopes[trail[1, stop]] == scopes[trail[1, start]]
    ):
        stop += 1
    return stop


@inlined
def _variety(shapes: Int32s, room: _Room, start: int, stop: int) -> int:
    count = 0
    for step in range(start, stop):
        count += not room.is_seen[shapes[room.trail[0, step]]]
        room.is_seen[shapes[room.trail[0, step]]] = True
    for step in range(start, stop):
        room.is_seen[shapes[room.trail[0, step]]] = False
    return count


@inlined
def _write(code: _Statements, room: _Room, length: int, row: int) -> None:
    pattern, tokens = 0, 0
    for step in range(length):
        pattern = (pattern ^ pattern >> 29 ^ code.shapes[room.trail[0, step]]) * _MIXER
        tokens += code.sizes[room.trail[0, step]]
    for side in range(2):
        copy = room.copies[row + side]
        copy[0], copy[1], copy[2] = pattern, tokens, length
        copy[3], copy[4] = room.trail[side, 0], room.trail[side, length - 1]
