"""Minimum DFS codes: telling one, and finding those of a pattern's parts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.kernel import inlined, kernel, subroutine
from patmine.core.pointers import at, raw
from patmine.core.ragged import Ragged
from patmine.graphs.codes import (
    FORWARD,
    LABEL,
    LABEL_BITS,
    NO_TOKEN,
    backward,
    ends_of,
    forward,
    kind_of,
    scrambled,
)


class Form(NamedTuple):
    """A pattern as a graph, and a walk over it. Edge ``e`` of its code is arcs ``2e`` and ``2e+1``.

    Attributes
    ----------
    firsts, nexts
        Each vertex's arcs, as a linked list in the order of the code.
    neighbours
        A hash of each vertex's.
    images, places
        The vertex at each place of the walk, and the reverse.
    parents
        The place from which each was reached.
    taken
        The arc of each token so far.
    """

    labels: Int64s
    neighbours: Int64s
    firsts: Int64s
    nexts: Int64s
    heads: Int64s
    steps: Int64s
    is_used: Int64s
    images: Int64s
    places: Int64s
    parents: Int64s
    taken: Int64s

    @classmethod
    def of(cls, max_size: int) -> Form:
        """Make room for any pattern up to a size."""
        return cls(*np.empty((len(cls._fields), 2 * max_size + 4), np.int64))


@subroutine
def first_flaw(form: Form, code: Int64s, size: int, directed: int) -> tuple[int, int]:
    """Return where some walk beats a code that starts at its least label, or else ``size + 1``.

    The form is left at that point of the walk, and the vertices that it has met are returned too.
    """
    n_vertices = _load(form, code, size, directed)
    for root in range(n_vertices):
        is_twin = root > 0 and form.neighbours[root] == form.neighbours[0]
        if form.labels[root] != code[0] or is_twin:
            continue
        form.images[0], form.places[root] = root, 0
        position, met, strayed, is_symmetry = 1, 1, 0 if root else size + 1, False
        arc, is_fresh = -1, True
        while True:
            if is_fresh:
                arc, is_symmetry = -1, position > size
                if not is_symmetry:
                    token, least = _least_step(form, met)
                    if token < code[position]:
                        return position, met
                    arc = least if token == code[position] else -1
            is_fresh = arc >= 0
            if is_fresh:
                strayed = min(strayed, position) if arc != 2 * position else strayed
                met = _take(form, arc, code[position], met)
                form.taken[position] = arc
                position += 1
                continue
            position -= 1
            if not position:
                break
            last = form.taken[position]
            form.is_used[last >> 1] = 0
            if code[position] >= FORWARD:
                met -= 1
                form.places[form.heads[last]] = -1
                # What follows a symmetry mirrors the code's own walk, which was tried first.
                if not (is_symmetry and position > strayed):
                    arc = _next_alike(form, last)
        form.places[root] = -1
    return size + 1, n_vertices


@inlined
def _load(form: Form, code: Int64s, size: int, directed: int) -> int:
    form.labels[0], n_vertices = code[0], 1
    for edge in range(1, size + 1):
        form.labels[n_vertices] = code[edge] & LABEL
        n_vertices += code[edge] >= FORWARD
    for vertex in range(n_vertices):
        form.firsts[vertex], form.places[vertex], form.neighbours[vertex] = -1, -1, 0
    for edge in range(size, 0, -1):
        (source, target), kind = ends_of(code[edge]), kind_of(code[edge])
        _link(form, 2 * edge, source, target, kind)
        _link(form, 2 * edge + 1, target, source, kind ^ directed)
        form.is_used[edge] = 0
    return n_vertices


@inlined
def _link(form: Form, arc: int, tail: int, head: int, kind: int) -> None:
    form.heads[arc], form.steps[arc] = head, kind << LABEL_BITS | form.labels[head]
    form.nexts[arc], form.firsts[tail] = form.firsts[tail], arc
    form.neighbours[tail] += scrambled(head, kind)


@inlined
def _least_step(form: Form, met: int) -> tuple[int, int]:
    """Return the least token that can come next in the walk, and its first arc."""
    place, least, best = met - 1, NO_TOKEN, -1
    while True:
        arc = form.firsts[form.images[place]]
        while arc >= 0:
            if not form.is_used[arc >> 1]:
                known, step = form.places[form.heads[arc]], form.steps[arc]
                token = forward(place, met, step) if known < 0 else backward(place, known, step)
                if token < least:
                    least, best = token, arc
            arc = form.nexts[arc]
        if best >= 0 or not place:
            return least, best
        place = form.parents[place]


@inlined
def _take(form: Form, arc: int, token: int, met: int) -> int:
    form.is_used[arc >> 1] = 1
    if token < FORWARD:
        return met
    form.images[met], form.places[form.heads[arc]] = form.heads[arc], met
    form.parents[met] = ends_of(token)[0]
    return met + 1


@inlined
def _next_alike(form: Form, last: int) -> int:
    """Return a later arc that makes the same forward step, but not to a twin of the last one's."""
    arc = form.nexts[last]
    while arc >= 0:
        head = form.heads[arc]
        is_new = (
            form.places[head] < 0 and form.neighbours[head] != form.neighbours[form.heads[last]]
        )
        if form.steps[arc] == form.steps[last] and is_new:
            break
        arc = form.nexts[arc]
    own: int = arc
    return own


@subroutine
def _finish(form: Form, code: Int64s, position: int, met: int) -> int:
    """Walk on by the least steps, writing the code. Return its size."""
    while True:
        token, arc = _least_step(form, met)
        if arc < 0:
            return position - 1
        code[position], met = token, _take(form, arc, token, met)
        position += 1


def parts_of(patterns: Ragged, directed: bool) -> tuple[Ragged, Int64s]:
    """Return the connected patterns of one edge fewer, and the pattern that each is part of.

    The parts of a single edge are its vertices.
    """
    sizes = patterns.lengths - 1
    choices = Ragged.from_lengths(sizes + (sizes == 1), sizes[:0])
    owners = choices.owners
    edges = np.arange(len(owners)) - choices.offsets[owners] + 1
    parts = Ragged.from_lengths(sizes[owners], np.empty(sizes[owners].sum(), np.int64))
    form, is_connected = Form.of(sizes.max(initial=0)), np.ones(len(owners), bool)
    codes = np.require(patterns.values, np.int64, ("C", "W"))
    starts = patterns.offsets[owners]
    _cut(form, codes, starts, edges, int(directed), parts.offsets, parts.values, is_connected)
    return parts.take(np.flatnonzero(is_connected)), owners[is_connected]


@kernel
def _cut(
    room: Form,
    codes: Int64s,
    starts: Int64s,
    edges: Int64s,
    directed: int,
    offsets: Int64s,
    out: Int64s,
    is_connected: Array,
) -> None:
    form = raw(room)
    for part in range(len(starts)):
        whole, code = at(codes, starts[part]), at(out, offsets[part])
        size, root = offsets[part + 1] - offsets[part] - 1, -1
        if not size:
            code[0] = whole[edges[part] - 1] & LABEL
            continue
        for vertex in range(_load(form, whole, size + 1, directed)):
            first = form.firsts[vertex]
            is_left = first >> 1 != edges[part] or form.nexts[first] >= 0
            if is_left and (root < 0 or form.labels[vertex] < form.labels[root]):
                root = vertex
        form.is_used[edges[part]] = 1
        code[0], form.images[0], form.places[root] = form.labels[root], root, 0
        position, met = 1, 1
        while position <= size and is_connected[part]:
            is_connected[part] = _finish(form, code, position, met) == size
            if is_connected[part]:
                position, met = first_flaw(form, code, size, directed)
