"""The cover of sequences by serial patterns, and the kernels that change it a pattern at a time.

A *window* is a pattern with an event at which it could start. Windows take their turn in cover
order, the leftmost first, and each takes the earliest cells that no window before it holds. A
change wakes only the windows that it can affect, and a trial is undone from a log.
"""

from typing import NamedTuple

from patmine.core.arrays import Int32s, Int64s
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.pointers import raw

NONE = -1
ITEMS, WAITING, LOGGED, WOKEN, LINKS, SCALARS = range(6)
_MIX = 0x2545F4914F6CDD1D
_MOST_PARTNERS = 64


class Line(NamedTuple):
    """Events, a table of patterns, and the cover of the first by the second.

    Attributes
    ----------
    starts, items, times
        The cells of each event, the item of each cell, and its event.
    stops
        For each event, the first that is not of the same sequence and visit.
    owners
        The window that holds each cell. One that has none is covered as a single item.
    ends, tokens, steps, ranks
        Of each slot: its tokens, its number of events, and its turn. `NONE` takes it out.
    slots, firsts, skips
        Of each window. It has `NONE` skips if it is not used.
    latest, links, linked
        For each cell, a chain of the windows that might take it.
    """

    scalars: Int64s
    starts: Int64s
    items: Int32s
    times: Int32s
    stops: Int32s
    owners: Int32s
    ends: Int64s
    tokens: Int32s
    steps: Int64s
    ranks: Int64s
    slots: Int32s
    firsts: Int32s
    skips: Int32s
    latest: Int32s
    links: Int32s
    linked: Int32s
    heap: Int32s
    is_waiting: Int32s
    picked: Int32s
    old_cells: Int32s
    old_owners: Int32s
    is_logged: Int32s
    woken: Int32s
    old_skips: Int32s


@inlined
def _turn(line: Line, window: int) -> int:
    turn: int = line.ranks[line.slots[window]] << 32 | line.firsts[window]
    return turn


@inlined
def _stop(line: Line, slot: int, first: int) -> int:
    """Return the event past a window. A pattern of l events may skip l - 1."""
    stop: int = min(first + 2 * line.steps[slot] - 1, line.stops[first])
    return stop


@subroutine
def _match(line: Line, slot: int, first: int, turn: int) -> int:
    """Pick the earliest cells that are free at some turn. Return the events skipped, or `NONE`."""
    n_items, begin, end = line.scalars[ITEMS], line.ends[slot], line.ends[slot + 1]
    done = begin
    for event in range(first, _stop(line, slot, first)):
        token = done
        for cell in range(line.starts[event], line.starts[event + 1]):
            wanted = line.tokens[token] - n_items * (token > done) if token < end else NONE
            owner = line.owners[cell]
            if line.items[cell] == wanted and (owner == NONE or _turn(line, owner) >= turn):
                line.picked[token - begin] = cell
                token += 1
        if token == end:
            return int(event - first + 1 - line.steps[slot])
        if token > done and line.tokens[token] < n_items:
            done = token
        elif event == first:
            break
    return NONE


@subroutine
def _wake(line: Line, window: int) -> None:
    if line.is_waiting[window]:
        return
    line.is_waiting[window], place = 1, line.scalars[WAITING]
    line.scalars[WAITING] += 1
    while place and _turn(line, line.heap[(place - 1) >> 1]) > _turn(line, window):
        line.heap[place] = line.heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    line.heap[place] = window


@inlined
def _next_waiting(line: Line) -> int:
    line.scalars[WAITING] -= 1
    heap, length, place = line.heap, line.scalars[WAITING], 0
    window, last = int(heap[0]), heap[length]
    while 2 * place + 1 < length:
        child = 2 * place + 1
        if child + 1 < length and _turn(line, heap[child + 1]) < _turn(line, heap[child]):
            child += 1
        if _turn(line, heap[child]) > _turn(line, last):
            break
        heap[place] = heap[child]
        place = child
    heap[place], line.is_waiting[window] = last, 0
    return window


@inlined
def _give(line: Line, cell: int, window: int) -> None:
    if not line.is_logged[cell]:
        line.is_logged[cell], logged = 1, line.scalars[LOGGED]
        line.old_cells[logged], line.old_owners[logged] = cell, line.owners[cell]
        line.scalars[LOGGED] += 1
    line.owners[cell] = window


@inlined
def _settle(line: Line, window: int) -> None:
    """Match a window again. Wake those that lose a cell to it, or may gain one from it."""
    slot, first, turn = line.slots[window], line.firsts[window], _turn(line, window)
    skips = NONE if line.ranks[slot] == NONE else _match(line, slot, first, turn)
    woken, taken = line.scalars[WOKEN], 0
    size = 0 if skips == NONE else line.ends[slot + 1] - line.ends[slot]
    if skips != line.skips[window]:
        line.woken[woken], line.old_skips[woken] = window, line.skips[window]
        line.skips[window], line.scalars[WOKEN] = skips, woken + 1
    for cell in range(line.starts[first], line.starts[_stop(line, slot, first)]):
        owner = line.owners[cell]
        if taken < size and line.picked[taken] == cell:
            taken += 1
            if owner != window and owner != NONE:
                _wake(line, owner)
            _give(line, cell, window)
        elif owner == window:
            _give(line, cell, NONE)
            link = line.latest[cell]
            while link != NONE:
                other = line.linked[link]
                if line.ranks[line.slots[other]] != NONE and _turn(line, other) > turn:
                    _wake(line, other)
                link = line.links[link]


@kernel
def find_windows(line: Line, slot: int, firsts: Int32s) -> int:
    """Keep at the front of `firsts` the events where a pattern starts, and count them."""
    line, found = raw(line), 0
    for first in firsts:
        firsts[found] = first
        found += _match(line, slot, first, -1 << 62) != NONE
    return found


@kernel
def propagate(line: Line, begin: int, end: int, commits: bool, changes: Int64s) -> int:
    """Settle some windows and all that follow from it. Return how many `changes` that makes.

    A change is a slot, what it gains in usage, and what in skips.
    """
    line = raw(line)
    line.scalars[LOGGED] = line.scalars[WOKEN] = 0
    for window in range(begin, end):
        _wake(line, window)
    while line.scalars[WAITING]:
        _settle(line, _next_waiting(line))
    for i in range(line.scalars[LOGGED]):
        line.is_logged[line.old_cells[i]] = 0
        if not commits:
            line.owners[line.old_cells[i]] = line.old_owners[i]
    count = 0
    for i in range(line.scalars[WOKEN]):
        window, old = line.woken[i], line.old_skips[i]
        if not count or changes[count - 1, 0] != line.slots[window]:  # slots take turns
            changes[count, 0], changes[count, 1], changes[count, 2] = line.slots[window], 0, 0
            count += 1
        changes[count - 1, 1] += int(line.skips[window] != NONE) - int(old != NONE)
        changes[count - 1, 2] += max(line.skips[window], 0) - max(old, 0)
        if not commits:
            line.skips[window] = old
    return count


@kernel
def link_windows(line: Line, begin: int, end: int, is_member: Int32s, writes: bool) -> int:
    """Chain new windows to the cells that have their items. Return the number of all links."""
    line, link = raw(line), line.scalars[LINKS]
    for window in range(begin, end):
        first = line.firsts[window]
        for cell in range(line.starts[first], line.starts[_stop(line, line.slots[window], first)]):
            if is_member[line.items[cell]]:
                if writes:
                    line.links[link], line.linked[link] = line.latest[cell], window
                    line.latest[cell] = link
                link += 1
    return int(link)


@kernel
def list_neighbours(line: Line, parts: tuple[Int64s, Int32s], out: Int64s) -> int:
    """Pair each part of the cover with those that start in it, or at most one event after it.

    A row of `out` is the union's fingerprint, its events, its skips, and the two parts. Return the
    number of rows, of which only those that fit are written.
    """
    line, (starts, cells), found = raw(line), parts, 0
    for left in range(len(starts) - 1):
        first, last = line.times[cells[starts[left]]], line.times[cells[starts[left + 1] - 1]]
        for right in range(left + 1, min(left + 1 + _MOST_PARTNERS, len(starts) - 1)):
            i, j, key, steps, event = starts[left], starts[right], 0, 0, NONE
            if line.times[cells[j]] >= min(last + 3, line.stops[first]):
                break
            while i < starts[left + 1] or j < starts[right + 1]:
                is_left = j == starts[right + 1] or (i < starts[left + 1] and cells[i] < cells[j])
                cell = cells[i] if is_left else cells[j]
                i, j, opens = i + is_left, j + 1 - is_left, line.times[cell] != event
                key = (key ^ key >> 29) * _MIX + 2 * line.items[cell] + opens + 1
                steps, event = steps + opens, line.times[cell]
            skips = event - first + 1 - steps
            if skips < steps:
                if found < len(out):
                    out[found, 0], out[found, 1], out[found, 2] = key, steps, skips
                    out[found, 3], out[found, 4] = left, right
                found += 1
    return found
