"""The kernel's two ways to find a pattern's legs: in the graphs, or among its parent's."""

from patmine.core.arrays import Int64s
from patmine.core.kernel import inlined, subroutine
from patmine.core.sorting import LOW
from patmine.graphs.codes import (
    FORWARD,
    LABEL,
    LABEL_BITS,
    NEXT_VERTEX,
    backward,
    ends_of,
    forward,
    kind_of,
)
from patmine.graphs.engine.stack import (
    ANY,
    CELLS,
    EMBEDDING,
    LEG,
    LEGS,
    LINK,
    MARK,
    NO_VERTEX,
    START,
    STOP,
    TALLY,
    TOKEN,
    WORK,
    Aim,
    Stack,
    holds,
    place_of,
    weight_of,
)
from patmine.graphs.ground import Ground


@subroutine
def scan(
    ground: Ground, aim: Aim, stack: Stack, frame: int, source: int, needed: int, count: int
) -> tuple[int, int]:
    """Tally the edges that could be added at one vertex. Return the slots touched, and a figure.

    If nothing is `needed`, the occurrences are noted downwards from the last cell, and the figure
    is where they end, or -1 for lack of room. Otherwise it is the best count, as far as that
    decides whether one edge is in so many of the pattern's `count` graphs.
    """
    cells, n_vertices, n_steps = stack.cells, stack.n_vertices[frame], ground.n_steps
    closes = aim.shape == ANY and (needed > 0 or source == n_vertices - 1)
    degree = degree_of(stack.code, frame - 1, source)
    note, n_touched, best, graph = stack.state[CELLS], 0, 0, -1
    for embedding in range(stack.bottoms[frame], stack.middles[frame], EMBEDDING):
        mark = cells[embedding + MARK] & LOW
        if needed and mark != graph:
            if best >= needed or best + count < needed:
                break
            graph, count = mark, count - 1
        vertex = embedding
        for _ in range(n_vertices - 1 - source):
            vertex = cells[vertex] >> 32
        vertex = cells[vertex] & LOW
        first, last, inside = ground.firsts[vertex], ground.firsts[vertex + 1], 0
        if not needed and note - 2 * (last - first) < stack.tops[frame]:
            return n_touched, -1
        for turn in range(2):
            for arc in range(first, last):
                head, slot = ground.heads[arc] + 0, ground.keys[arc] + 0
                if holds(cells, embedding, head, n_vertices):
                    inside += 1
                    if not turn:
                        continue
                    place, kind = (
                        place_of(cells, embedding, head, n_vertices),
                        kind_of(ground.steps[slot]),
                    )
                    if place > source or _has_edge(
                        stack.code, frame - 1, source, place, kind, ground.directed
                    ):
                        continue
                    head, slot = NO_VERTEX, n_steps + place * ground.n_kinds + kind
                elif turn:
                    continue
                stack.touched[n_touched] = slot
                n_touched += not stack.tallies[slot]
                stack.tallies[slot] += weight_of(mark) * (stack.lasts[slot] != mark + 1)
                stack.lasts[slot] = mark + 1
                if needed:
                    best = max(best, stack.tallies[slot] & LOW)
                else:
                    stack.cursors[slot] += 1
                    note -= 2
                    cells[note], cells[note + 1] = slot, embedding << 32 | head
            # Only a vertex with more arcs inside than the pattern's own can close a cycle.
            if inside == degree or not closes:
                break
        stack.state[WORK] += last - first
    return n_touched, best if needed else note


@inlined
def forget(stack: Stack, n_touched: int) -> None:
    """Clear the slots after a scan."""
    for i in range(n_touched):
        slot = stack.touched[i]
        stack.tallies[slot] = stack.lasts[slot] = stack.cursors[slot] = 0


@inlined
def add_scanned(ground: Ground, aim: Aim, stack: Stack, frame: int, source: int) -> bool:
    """Add the frequent legs at one vertex of the rightmost path. Say whether there was room."""
    n_touched, note = scan(ground, aim, stack, frame, source, 0, 0)
    cells, top = stack.cells, stack.tops[frame]
    has_room = note >= 0 and top + (stack.state[CELLS] - note) // 2 <= note
    has_room = has_room and stack.ends[frame] + LEG * n_touched <= stack.state[LEGS]
    for i in range(n_touched * has_room):
        slot, token = stack.touched[i], -1
        if stack.tallies[slot] >> 32 >= aim.least[frame]:
            token = _token_of(ground, aim, stack, frame, source, slot)
        size = stack.cursors[slot]
        stack.cursors[slot] = top * (token >= 0)
        if token >= 0:
            _insert(stack, frame, token, top, top + size, stack.tallies[slot])
            top += size
    if top > stack.tops[frame]:
        for entry in range(stack.state[CELLS] - 2, note - 2, -2):
            cursor = stack.cursors[cells[entry]]
            if cursor:
                cells[cursor] = cells[entry + 1]
                stack.cursors[cells[entry]] += 1
    stack.tops[frame] = top
    forget(stack, n_touched)
    return bool(has_room)


@inlined
def _token_of(ground: Ground, aim: Aim, stack: Stack, frame: int, source: int, slot: int) -> int:
    """Return the token of a slot, or -1 if no minimum code within the aim could have it."""
    if slot < ground.n_steps:
        label = ground.steps[slot] & LABEL
        is_allowed = aim.allowed[label] and label >= stack.code[0]
        return forward(source, stack.n_vertices[frame], ground.steps[slot]) if is_allowed else -1
    target, kind = divmod(slot - ground.n_steps, ground.n_kinds)
    place = source
    while place > target:
        place = parent_of(stack.code, frame - 1, place)
    edge = frame - 1
    while edge and ends_of(stack.code[edge])[1] != target:
        edge -= 1
    step = kind << LABEL_BITS | stack.code[edge] & LABEL
    return backward(source, target, step) if place == target else -1


@inlined
def _insert(stack: Stack, frame: int, token: int, start: int, stop: int, tally: int) -> None:
    legs, leg = stack.legs, stack.ends[frame]
    stack.ends[frame] += LEG
    while leg > stack.nexts[frame] and legs[leg - LEG + TOKEN] > token:
        leg -= LEG
        copy_leg(legs, leg + LEG, leg)
    legs[leg + TOKEN], legs[leg + TALLY] = token, tally
    legs[leg + START], legs[leg + STOP] = start, stop


@inlined
def copy_leg(legs: Int64s, new: int, old: int) -> None:
    """Copy one leg over another."""
    for field in range(LEG):
        legs[new + field] = legs[old + field]


@inlined
def add_joined(aim: Aim, stack: Stack, frame: int, chosen: int) -> bool:
    """Add the parent's legs that are still frequent beside the chosen one, if there is room.

    Those before it could only come earlier in a minimum code.
    """
    cells, legs, has_room = stack.cells, stack.legs, True
    is_forward = legs[chosen + TOKEN] >= FORWARD
    for leg in range(chosen + LEG * (not is_forward), stack.ends[frame - 1], LEG):
        if is_final(aim, legs[leg + TALLY]) or not has_room:
            continue
        start = top = stack.tops[frame]
        tally, graph, limit = 0, -1, stack.state[CELLS]
        for occurrence in range(legs[leg + START], legs[leg + STOP]):
            vertex, child = cells[occurrence] & LOW, cells[(cells[occurrence] >> 32) + LINK]
            while child and top < limit:
                mark, is_free = cells[child + MARK], cells[child] & LOW != vertex
                cells[top] = child << 32 | vertex
                top += is_free
                tally += weight_of(mark) * (is_free & (mark & LOW != graph))
                graph, child = mark & LOW if is_free else graph, mark >> 32
        stack.state[WORK] += legs[leg + STOP] - legs[leg + START] + top - start
        has_room = top < limit and stack.ends[frame] + LEG <= stack.state[LEGS]
        if has_room and tally >> 32 >= aim.least[frame]:
            _insert(stack, frame, legs[leg + TOKEN] + NEXT_VERTEX * is_forward, start, top, tally)
            stack.tops[frame] = top
    return has_room


@inlined
def is_final(aim: Aim, tally: int) -> bool:
    """Say whether no pattern that is wanted has this one as a proper part."""
    return aim.stops_at_jumps and tally >> 32 == tally & LOW


@inlined
def degree_of(code: Int64s, size: int, vertex: int) -> int:
    """Count a pattern's edges at one vertex."""
    degree = 0
    for edge in range(1, size + 1):
        source, target = ends_of(code[edge])
        degree += (source == vertex) | (target == vertex)
    return degree


@inlined
def parent_of(code: Int64s, size: int, vertex: int) -> int:
    """Return the vertex from which a code reaches another, or -1 for its first."""
    for edge in range(size, 0, -1):
        source, target = ends_of(code[edge])
        if target == vertex and source < target:
            return int(source)
    return -1


@inlined
def _has_edge(code: Int64s, size: int, later: int, earlier: int, kind: int, directed: int) -> bool:
    for edge in range(size, 0, -1):
        ends, own = ends_of(code[edge]), kind_of(code[edge])
        if (ends == (later, earlier) and own == kind) or (
            ends == (earlier, later) and own == kind ^ directed
        ):
            return True
    return False
