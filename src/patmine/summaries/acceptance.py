"""The step that Krimp and SLIM share, in kernels: keep a pattern if it saves bits, then prune.

With `U` codes in the cover and `k` slots in use, data and table together take
``(U + k) log U`` bits, less the `worth` of each slot.
"""

import math

from patmine.core.arrays import Int32s
from patmine.core.kernel import inlined, subroutine
from patmine.summaries.covering import (
    CHANGED,
    CODES,
    LAST,
    USED,
    State,
    commit,
    cover_again,
    propose,
    reach,
    spells_before,
)

TOLERANCE = 1e-9  # bits
SLICE_NANOSECONDS = 5_000_000
_BITS_A_NAT = 1 / math.log(2)


@inlined
def worth(usage: int, standard: float) -> float:
    """Return what a slot takes off the total."""
    return (usage + 1) * math.log2(usage) - standard if usage else 0.0


@inlined
def shared_growth(state: State, more_codes: int, more_used: int) -> float:
    """Return the change in ``(U + k) log U``, without subtracting one large number from another."""
    codes = state.scalars[CODES]
    stretch = math.log1p(more_codes / codes) * _BITS_A_NAT
    longer: float = (codes + state.scalars[USED]) * stretch
    return longer + (more_codes + more_used) * math.log2(codes + more_codes)


@inlined
def _saving(state: State) -> float:
    """Return the bits that the last trial saves."""
    saved, more_codes, more_used = 0.0, 0, 0
    for i in range(state.scalars[CHANGED]):
        slot = state.changed[i]
        before, change, standard = state.usages[slot], state.changes[slot], state.standard[slot]
        if change:
            saved += worth(before + change, standard) - worth(before, standard)
            more_codes += change
            more_used += int(before + change > 0) - int(before > 0)
    return saved - shared_growth(state, more_codes, more_used)


@inlined
def _enqueue(state: State, queue: Int32s, length: int) -> int:
    """Add the patterns whose usage fell, and return the queue's new length."""
    for i in range(state.scalars[CHANGED]):
        slot, place = state.changed[i], 0
        if state.changes[slot] < 0 and state.ranks[slot] != LAST:
            while place < length and queue[place] != slot:
                place += 1
            queue[place] = slot
            length += place == length
    return length


@inlined
def _least_used(state: State, queue: Int32s, length: int) -> int:
    """Take a pattern off the queue."""
    best = 0
    for i in range(1, length):
        lead = state.usages[queue[i]] - state.usages[queue[best]]
        if lead < 0 or (lead == 0 and spells_before(state, queue[i], queue[best])):
            best = i
    slot = int(queue[best])
    queue[best] = queue[length - 1]
    return slot


@subroutine
def accept(state: State, size: int, queue: Int32s) -> bool:
    """Keep the items at the end of the pool if the total falls, and then prune the table."""
    slot, least, length, is_kept = propose(state, size), TOLERANCE, 0, False
    while True:
        count, place = reach(state, slot)
        cover_again(state, count, place, slot, False)
        if _saving(state) > least:
            commit(state, count, place, slot)
            length, is_kept = _enqueue(state, queue, length), True
        if not length:
            return is_kept
        slot, least = _least_used(state, queue, length), -TOLERANCE
        length -= 1
