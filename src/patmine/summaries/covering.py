"""The cover of rows by a code table, and the kernels that change it a pattern at a time.

Each item and each pattern has a *slot*, and each cell of the data knows the slot that owns it. To
try a change, only the rows that it reaches are covered again, as bitsets over a block of those.
"""

from typing import NamedTuple

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.bitsets import VECTOR, intersect, lowest_bit, width_for
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.pointers import at, raw

NONE = -1
LAST = 2**31 - 1  # the rank of a single item, and of a pattern that is not in the table
ITEMS, SLOTS, PATTERNS, CHANGED, WORK, CODES, USED, WIDTH, SCALARS = range(9)
_BLOCK = 64 * VECTOR
_ENTRY_NANOSECONDS = 2


class State(NamedTuple):
    """Rows, a code table, and the cover of the first by the second.

    Attributes
    ----------
    scalars
        The numbers of items, slots, patterns in the table and `changed` slots; the work so far, in
        about nanoseconds; the total usage; the slots with any; and the words in a row of `bitsets`.
    weights
        How many equal rows each row stands for.
    owners
        The slot that covers each of `items`.
    bitset_of
        Where in `bitsets` the rows of a common item start. The others have only `occurrences`.
    ends
        A slot's items are ``pool[ends[slot]:ends[slot + 1]]``, rising. The first is its `head`.
    signs
        A bit for each of a slot's items, modulo 64.
    standard
        The bits that spell a slot's items in the standard code.
    order, ranks
        The patterns in cover order, and each one's place there.
    changes
        What the last trial does to each slot's usage. `changed` lists the slots.
    """

    scalars: Int64s
    starts: Int64s
    items: Int32s
    weights: Int64s
    owners: Int32s
    occurrence_starts: Int64s
    occurrences: Int32s
    bitset_of: Int64s
    bitsets: Int64s
    pool: Int32s
    ends: Int64s
    heads: Int32s
    signs: Int64s
    standard: Array
    supports: Int64s
    usages: Int64s
    order: Int32s
    ranks: Int32s
    changes: Int64s
    changed: Int32s
    is_changed: Int32s
    reached: Int32s
    is_marked: Int32s
    seen: Int32s
    free: Int64s
    spare: Int64s


@inlined
def size_of(state: State, slot: int) -> int:
    """Count the items of a slot."""
    size: int = state.ends[slot + 1] - state.ends[slot]
    return size


@subroutine
def is_before(left: Int32s, left_size: int, right: Int32s, right_size: int) -> bool:
    """Compare two lists of items as a dictionary does."""
    for place in range(min(left_size, right_size)):
        if left[place] != right[place]:
            return bool(left[place] < right[place])
    return left_size < right_size


@inlined
def spells_before(state: State, left: int, right: int) -> bool:
    """Compare the items of two slots."""
    first, second = at(state.pool, state.ends[left]), at(state.pool, state.ends[right])
    return is_before(first, size_of(state, left), second, size_of(state, right))


@subroutine
def propose(state: State, size: int) -> int:
    """Describe the items at the end of the pool in the first free slot, and return that."""
    slot: int = state.scalars[SLOTS]
    start = state.ends[slot]
    state.ends[slot + 1], state.heads[slot] = start + size, state.pool[start]
    state.signs[slot], state.standard[slot], state.usages[slot] = 0, 0.0, 0
    state.ranks[slot] = LAST
    for entry in range(start, start + size):
        state.signs[slot] |= state.signs[state.pool[entry]]
        state.standard[slot] += state.standard[state.pool[entry]]
    return slot


@inlined
def _mark(state: State, slot: int, mark: int) -> None:
    for entry in range(state.ends[slot], state.ends[slot + 1]):
        state.is_marked[state.pool[entry]] = mark


@inlined
def _change(state: State, slot: int, amount: int) -> None:
    if not state.is_changed[slot]:
        state.is_changed[slot] = 1
        state.changed[state.scalars[CHANGED]] = slot
        state.scalars[CHANGED] += 1
    state.changes[slot] += amount


@subroutine
def _find_holders(state: State, slot: int) -> int:
    """List the rows that hold a marked pattern in `reached`, and return their number."""
    starts, pool, found = state.occurrence_starts, state.pool, 0
    rarest = state.heads[slot]
    for entry in range(state.ends[slot], state.ends[slot + 1]):
        if starts[pool[entry] + 1] - starts[pool[entry]] < starts[rarest + 1] - starts[rarest]:
            rarest = pool[entry]
    if state.bitset_of[rarest] == NONE:
        for place in range(starts[rarest], starts[rarest + 1]):
            row, held = state.occurrences[place], 0
            for entry in range(state.starts[row], state.starts[row + 1]):
                held += state.is_marked[state.items[entry]]
            state.reached[found] = row
            found += held == size_of(state, slot)
            state.scalars[WORK] += state.starts[row + 1] - state.starts[row]
        return found
    width = state.scalars[WIDTH]
    common, so_far = at(state.spare, width), at(state.bitsets, state.bitset_of[rarest])
    for entry in range(state.ends[slot], state.ends[slot + 1]):
        rows = at(state.bitsets, state.bitset_of[pool[entry]])
        intersect(common, so_far, rows, state.spare, width)
        so_far = common
    for word in range(width):
        bits = common[word]
        while bits:
            state.reached[found] = 64 * word + lowest_bit(bits)
            found += 1
            bits &= bits - 1
    state.scalars[WORK] += width
    return found


@inlined
def _place_for(state: State, slot: int) -> int:
    """Return where a new pattern belongs in cover order."""
    low, high = 0, state.scalars[PATTERNS]
    while low < high:
        middle = (low + high) >> 1
        other = state.order[middle]
        lead = size_of(state, other) - size_of(state, slot)
        if lead == 0:
            lead = state.supports[other] - state.supports[slot]
        if lead > 0 or (lead == 0 and spells_before(state, other, slot)):
            low = middle + 1
        else:
            high = middle
    return low


@subroutine
def reach(state: State, slot: int) -> tuple[int, int]:
    """List the rows that use a pattern, or would. Return their number, and the pattern's place."""
    _mark(state, slot, 1)
    holders, place, kept = _find_holders(state, slot), int(state.ranks[slot]), 0
    if place == LAST:
        support = 0
        for i in range(holders):
            support += state.weights[state.reached[i]]
        state.supports[slot] = support
        place = _place_for(state, slot)
    for i in range(holders):
        row = state.reached[i]
        entry, end = state.starts[row], state.starts[row + 1]
        while entry < end and not (
            state.is_marked[state.items[entry]] & (state.ranks[state.owners[entry]] < place)
        ):
            entry += 1
        state.reached[kept] = row
        kept += entry == end
    state.scalars[WORK] += 10 * holders
    _mark(state, slot, 0)
    return kept, place


@inlined
def _release(state: State, rows: Int32s, count: int, place: int, commits: bool) -> int:
    """Free the cells that patterns from `place` on hold. Return how many items were `seen`."""
    seen = 0
    for i in range(count):
        row, word, bit = rows[i], i >> 6, 1 << (i & 63)
        for entry in range(state.starts[row], state.starts[row + 1]):
            item, owner = state.items[entry], state.owners[entry]
            if state.ranks[owner] >= place:
                state.seen[seen] = item
                seen += 1 - state.is_marked[item]
                state.is_marked[item] = 1
                state.free[VECTOR * item + word] |= bit
                if (owner != item) & (state.heads[owner] == item):
                    _change(state, owner, -state.weights[row])
                if commits:
                    state.owners[entry] = item
        state.scalars[WORK] += _ENTRY_NANOSECONDS * (state.starts[row + 1] - state.starts[row])
    return seen


@inlined
def _use(state: State, slot: int, rows: Int32s, width: int, commits: bool) -> None:
    """Give a pattern the rows of a block in which all its items are free."""
    first, end = state.ends[slot], state.ends[slot + 1]
    taken = at(state.spare, state.scalars[WIDTH] + VECTOR)
    so_far = at(state.free, VECTOR * state.heads[slot])
    for entry in range(first + 1, end):
        cells = at(state.free, VECTOR * state.pool[entry])
        if not intersect(taken, so_far, cells, state.spare, width):
            return
        so_far = taken
    usage = 0
    for word in range(width):
        bits = taken[word]
        for entry in range(first, end):
            state.free[VECTOR * state.pool[entry] + word] &= ~bits
        while bits:
            row = rows[64 * word + lowest_bit(bits)]
            usage += state.weights[row]
            bits &= bits - 1
            cell = state.starts[row]
            for entry in range(first, end * commits):
                while state.items[cell] != state.pool[entry]:
                    cell += 1
                state.owners[cell] = slot
    _change(state, slot, usage)


@subroutine
def cover_again(state: State, count: int, place: int, toggled: int, commits: bool) -> None:
    """Cover the `reached` rows from `place` on, with one pattern put in there or taken out."""
    for i in range(state.scalars[CHANGED]):
        state.changes[state.changed[i]] = state.is_changed[state.changed[i]] = 0
    state.scalars[CHANGED] = 0
    first = place if toggled == NONE else place - 1 if state.ranks[toggled] == LAST else place + 1
    for block in range(0, count, _BLOCK):
        rows, height = at(state.reached, block), min(_BLOCK, count - block)
        seen, absent = _release(state, rows, height, place, commits), -1
        for i in range(seen):
            absent &= ~state.signs[state.seen[i]]
        for rank in range(first, state.scalars[PATTERNS]):
            slot = toggled if rank < place else state.order[rank]
            if not state.signs[slot] & absent:
                _use(state, slot, rows, width_for(height), commits)
        for i in range(seen):
            state.is_marked[state.seen[i]] = 0
            for word in range(VECTOR):
                state.free[VECTOR * state.seen[i] + word] = 0
        state.scalars[WORK] += 200 + 2 * (state.scalars[PATTERNS] - first)
    # What the patterns take, the single items lose.
    for i in range(state.scalars[CHANGED]):
        slot = state.changed[i]
        for entry in range(state.ends[slot], state.ends[slot + 1]):
            _change(state, state.pool[entry], -state.changes[slot])
    for i in range(state.scalars[CHANGED] * commits):
        slot = state.changed[i]
        before = state.usages[slot]
        state.usages[slot] += state.changes[slot]
        state.scalars[CODES] += state.changes[slot]
        state.scalars[USED] += int(state.usages[slot] > 0) - int(before > 0)


@subroutine
def commit(state: State, count: int, place: int, slot: int) -> None:
    """Put the pattern that was last tried in the table, or take it out."""
    cover_again(state, count, place, slot, True)
    order, patterns = state.order, state.scalars[PATTERNS]
    if state.ranks[slot] == LAST:
        for rank in range(patterns, place, -1):
            order[rank] = order[rank - 1]
        order[place] = slot
        state.scalars[SLOTS] += 1
        patterns += 1
    else:
        patterns -= 1
        for rank in range(place, patterns):
            order[rank] = order[rank + 1]
        state.ranks[slot] = LAST
    state.scalars[PATTERNS] = patterns
    for rank in range(place, patterns):
        state.ranks[order[rank]] = rank


@kernel
def toggle(state: State, slot: int, size: int, commits: bool) -> int:
    """Try taking a slot out or, with `NONE`, adding the items at the end of the pool."""
    state = raw(state)
    if slot == NONE:
        slot = propose(state, size)
    count, place = reach(state, slot)
    if commits:
        commit(state, count, place, slot)
    else:
        cover_again(state, count, place, slot, commits)
    return slot


@kernel
def cover_all(state: State, patterns: Int64s, count: int) -> None:
    """Cover the rows by the patterns in the pool, whose sizes are given in cover order."""
    state = raw(state)
    for rank in range(len(patterns)):
        slot = propose(state, patterns[rank])
        state.order[rank], state.ranks[slot] = slot, rank
        state.scalars[SLOTS] += 1
    state.scalars[PATTERNS] = len(patterns)
    cover_again(state, count, 0, NONE, True)
