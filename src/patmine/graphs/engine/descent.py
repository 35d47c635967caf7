"""The kernel: a depth-first search of minimum DFS codes, which can pause between any two."""

from patmine.core.kernel import inlined, kernel
from patmine.core.pointers import raw
from patmine.core.sorting import LOW
from patmine.graphs.canonical import Form, first_flaw
from patmine.graphs.codes import FORWARD, ends_of
from patmine.graphs.engine.legs import (
    add_joined,
    add_scanned,
    copy_leg,
    degree_of,
    forget,
    is_final,
    parent_of,
    scan,
)
from patmine.graphs.engine.stack import (
    ANY,
    CELLS,
    CLOSED,
    DEPTH,
    EMBEDDING,
    FREQUENT,
    IS_MINIMUM,
    LEG,
    LINK,
    MARK,
    MASK,
    MOST_FOUND,
    MOST_TOKENS,
    N_FOUND,
    NO_VERTEX,
    PATH,
    START,
    STOP,
    TALLY,
    TOKEN,
    WORK,
    Aim,
    Stack,
    holds,
)
from patmine.graphs.ground import Ground

_TEST_WORK = 10  # of a test for a minimum code, by edge, against 1 for an occurrence


@kernel
def descend(graphs: Ground, wanted: Aim, own: Stack, room: Form, work: int) -> bool:
    """Search on, for some work or until the findings fill up. Say whether the stack had room."""
    ground, aim, stack, form = raw(graphs), raw(wanted), raw(own), raw(room)
    state, legs = stack.state, stack.legs
    while state[DEPTH] >= 0 and state[WORK] < work and state[N_FOUND] < MOST_FOUND:
        size = state[DEPTH]
        leg = stack.nexts[size]
        if leg >= stack.stops[size]:
            state[DEPTH] -= 1
            continue
        if stack.found_offsets[state[N_FOUND]] + size >= MOST_TOKENS:
            break
        tally = legs[leg + TALLY]
        if legs[leg + IS_MINIMUM] and tally >> 32 >= aim.least[size]:
            stack.code[size], is_wanted, best = legs[leg + TOKEN], size >= aim.min_size, 0
            grows = size < aim.max_size and tally >> 32 >= aim.least[size + 1]
            grows = grows and not is_final(aim, tally)
            is_tested = is_wanted and aim.kind != FREQUENT
            if (grows or is_tested) and not _open(ground, aim, stack, size + 1, leg, grows):
                return False
            if grows:
                best = _vet(ground, aim, stack, form, size + 1, tally & LOW)
                state[DEPTH] += 1
            needed = tally & LOW if aim.kind == CLOSED else aim.min_count
            if is_tested:
                is_wanted = best < needed and not _extends(
                    ground, aim, stack, size + 1, needed, tally & LOW
                )
            if is_wanted:
                _report(stack, size, tally)
        stack.nexts[size] += LEG
    return True


@inlined
def _open(ground: Ground, aim: Aim, stack: Stack, frame: int, chosen: int, grows: bool) -> bool:
    """Fill a frame with the embeddings of a leg and, if it grows, with its own legs."""
    cells, legs = stack.cells, stack.legs
    start, stop = legs[chosen + START], legs[chosen + STOP]
    top = stack.bottoms[frame] = stack.tops[frame - 1]
    if top + EMBEDDING * (stop - start) > stack.state[CELLS]:
        return False
    is_new, before = frame == 1 or legs[chosen + TOKEN] >= FORWARD, stack.n_vertices[frame - 1]
    for occurrence in range(start, stop):
        parent, vertex = cells[occurrence] >> 32, cells[occurrence] & LOW
        twin = ground.twins[vertex] if is_new and not aim.is_textbook else -1
        if twin < 0 or holds(cells, parent, twin, before):
            cells[top] = cells[occurrence] if is_new else cells[parent]
            cells[top + MASK] = cells[parent + MASK] | (is_new + 0) << (vertex & 63)
            cells[top + MARK] = cells[parent + MARK] & LOW | cells[parent + LINK] << 32
            cells[top + LINK], cells[parent + LINK] = 0, top
            top += EMBEDDING
    stack.state[WORK] += stop - start
    stack.middles[frame] = stack.tops[frame] = top
    stack.nexts[frame] = stack.ends[frame] = stack.ends[frame - 1]
    stack.n_vertices[frame] = before + is_new
    has_room, source = True, before + is_new - 1
    while grows and has_room and source >= 0 and (is_new or aim.is_textbook):
        has_room = add_scanned(ground, aim, stack, frame, source)
        source = parent_of(stack.code, frame - 1, source) if aim.is_textbook else -1
    if grows and has_room and frame > 1 and not aim.is_textbook:
        has_room = add_joined(aim, stack, frame, chosen)
    for occurrence in range(start, stop):
        cells[(cells[occurrence] >> 32) + LINK] = 0
    return has_room


@inlined
def _vet(ground: Ground, aim: Aim, stack: Stack, form: Form, frame: int, count: int) -> int:
    """Mark the legs that make minimum codes, and drop the hopeless. Return the best count.

    A walk that beats a code before its last token beats that of any supergraph too, so no pattern
    below can use such a leg. One that is beaten only at its last token may come in later.
    """
    legs, code, kept, best, stop = stack.legs, stack.code, stack.nexts[frame], 0, -1
    skips = aim.kind != FREQUENT and aim.shape == ANY and not aim.is_textbook
    for leg in range(stack.nexts[frame], stack.ends[frame], LEG):
        code[frame], own = legs[leg + TOKEN], legs[leg + TALLY] & LOW
        if aim.shape == PATH and degree_of(code, frame - 1, ends_of(code[frame])[0]) > 1:
            continue
        is_last = skips and stop < 0 and own == count and _always_fits(ground, stack, frame, leg)
        flaw, best = first_flaw(form, code, frame, ground.directed)[0], max(best, own)
        stack.state[WORK] += _TEST_WORK * frame
        if flaw >= frame:
            legs[leg + IS_MINIMUM] = flaw > frame
            copy_leg(legs, kept, leg)
            kept += LEG
        stop = kept if is_last else stop
    stack.ends[frame], stack.stops[frame] = kept, kept if stop < 0 else stop
    return best


@inlined
def _always_fits(ground: Ground, stack: Stack, frame: int, leg: int) -> bool:
    """Say whether all that grows from later legs could take this one, and lose no graph.

    It must occur in every embedding, and nothing else may take its vertex: it has none, or a leaf.
    In a pattern of one graph, it does not matter how the edge is added.
    """
    cells, legs, n_fitting = stack.cells, stack.legs, 0
    for occurrence in range(legs[leg + START], legs[leg + STOP]):
        embedding, vertex = cells[occurrence] >> 32, cells[occurrence] & LOW
        is_safe = vertex == NO_VERTEX or legs[leg + TALLY] & LOW == 1
        if is_safe or ground.firsts[vertex + 1] - ground.firsts[vertex] == 1:
            n_fitting += not cells[embedding + LINK]
            cells[embedding + LINK] = 1
    for occurrence in range(legs[leg + START], legs[leg + STOP]):
        cells[(cells[occurrence] >> 32) + LINK] = 0
    return bool(EMBEDDING * n_fitting == stack.middles[frame] - stack.bottoms[frame])


@inlined
def _extends(ground: Ground, aim: Aim, stack: Stack, frame: int, needed: int, count: int) -> bool:
    """Say whether one more edge, at any vertex, leaves the pattern in so many graphs."""
    for source in range(stack.n_vertices[frame] - 1, -1, -1):
        if aim.shape != PATH or degree_of(stack.code, frame - 1, source) < 2:
            n_touched, best = scan(ground, aim, stack, frame, source, needed, count)
            forget(stack, n_touched)
            if best >= needed:
                return True
    return False


@inlined
def _report(stack: Stack, size: int, tally: int) -> None:
    number = stack.state[N_FOUND]
    start = stack.found_offsets[number]
    for position in range(size + 1):
        stack.found_tokens[start + position] = stack.code[position]
    stack.found_offsets[number + 1], stack.found_tallies[number] = start + size + 1, tally
    stack.state[N_FOUND] += 1
