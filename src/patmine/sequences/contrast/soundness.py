"""The sound default for sequences: the number of tests, idle items, and diversity."""

from collections.abc import Callable
from dataclasses import replace
from math import comb

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.bitsets import VECTOR
from patmine.core.ragged import Ragged
from patmine.core.sorting import LOW
from patmine.measures.statistics import log10_fishers
from patmine.query.diversity import most_diverse
from patmine.query.significance import IDLE_LEVEL, Correction, Testable
from patmine.query.tallies import Found
from patmine.sequences.containment import positions_in
from patmine.sequences.contrast.kinds import ContrastHunt, two_by_two
from patmine.sequences.contrast.result import SequenceContrasts
from patmine.sequences.engine.search import Brood, Search, tuned
from patmine.sequences.engine.twins import drop_twins
from patmine.sequences.scan import Matches, scan, tallies_of

_MOST = 1e300
_MOST_REMEMBERED = 1 << 20


def n_patterns(hunt: ContrastHunt) -> list[float]:
    """Count, for each size from 1, the patterns that the items, steps and events allow."""
    events, n_steps = hunt.ground.data.events, hunt.ground.alphabet.join
    n_items = int(np.count_nonzero(events.item_counts * hunt.scope.allowed))
    widths = [
        float(min(comb(n_items, k), int(_MOST)))
        for k in range(1, min(events.longest, hunt.scope.max_size, 1000) + 1)
    ]
    counts = [1 / n_steps]  # the first event takes no step
    for _ in range(hunt.scope.max_size):
        last = zip(widths, counts[: -len(widths) - 1 : -1], strict=False)
        counts.append(
            min(float(round(min(n_steps * sum(ways * rest for ways, rest in last), _MOST))), _MOST)
        )
    return counts[1:]


def tarone(hunts: list[ContrastHunt], alpha: float) -> Correction:
    """Count only the patterns in enough sequences to be significant at all."""
    first, sizes = hunts[0], [hunt.constants["rows_target"] for hunt in hunts]
    testable, scope = Testable(first.empty.n_rows, sizes, alpha), first.scope
    search = Search(
        first.ground, first.run, 1, lambda: testable.least_count, scope.max_size, scope.allowed
    )
    list(search.results(tuned(first.ground), lambda found: found.tallies & LOW, testable.add))
    return Correction.flat(testable.n_tests)


def diverse(
    hunt: ContrastHunt, best_of: Callable[[ContrastHunt], SequenceContrasts], is_tested: bool
) -> SequenceContrasts:
    """Take, best first, the patterns with no idle item that add to those taken before."""
    parts = _Parts(hunt)
    hunt = replace(hunt, checks=(parts.remember, *hunt.checks, parts.check))
    bits = -(-len(hunt.ground.data) // (64 * VECTOR)) * 64 * VECTOR
    every_row = np.packbits(np.arange(bits) < len(hunt.ground.data), bitorder="little").view(
        np.int64
    )
    target = np.pad(np.asarray(hunt.in_target), (0, bits - len(hunt.ground.data)))

    def best(size: int) -> SequenceContrasts:
        parts.forget()
        pool = best_of(replace(hunt, question=replace(hunt.question, top=size, with_ties=False)))
        return replace(pool, counts=pool.counts | {"is_useful": parts.have_no_idle_item(pool)})

    def covers_of(batch: SequenceContrasts) -> Int64s:
        """Leave empty those with an idle item, which is known, since a scan is dear."""
        useful, marks = np.flatnonzero(is_useful(batch)), np.zeros((len(batch), bits), bool)

        def mark(found: Matches) -> None:
            marks[useful[found.patterns], found.rows] = True

        list(scan(hunt.ground, batch.parts["pattern"].take(useful), mark, hunt.run))
        return np.packbits(marks, axis=1, bitorder="little").view(np.int64)

    def is_useful(batch: SequenceContrasts) -> Array:
        return batch.counts["is_useful"]

    top, run = hunt.question.top, hunt.run
    found = most_diverse(best, covers_of, is_useful, every_row, target, top, is_tested, run)
    del found.counts["is_useful"]
    return replace(found, origin=hunt.empty.origin)


class _Parts:
    """The test of each item within the sequences that the others select.

    The search has counted most parts of its best patterns, so their tallies are remembered.
    """

    def __init__(self, hunt: ContrastHunt) -> None:
        self._hunt = hunt
        self.forget()

    def forget(self) -> None:
        self._known = [Found(self._hunt.nothing.parts["pattern"], np.empty(0, np.int64))]
        self._room = _MOST_REMEMBERED

    def remember(self, brood: Brood, _: Brood) -> None:
        if (
            self._room > 0
            and len(own := np.flatnonzero(brood.is_wanted | brood.may_grow))
            and brood.sizes[0] < self._hunt.scope.max_size
        ):
            self._room -= len(own)
            self._known.append(Found(brood.nodes.patterns.take(own), brood.tallies[own]))

    def check(self, brood: Brood, elders: Brood) -> None:
        ground = self._hunt.ground
        longer = np.flatnonzero(brood.is_wanted & (brood.sizes > 1))
        brood.is_wanted[longer] = _tell_more(*two_by_two(brood, elders, longer))
        if not ground.limits.bound_steps and ground.limits.counting == "presence":
            drop_twins(ground, brood, elders)

    def have_no_idle_item(self, pool: SequenceContrasts) -> Array:
        """Test each item, but for an event between two bounded steps, which cannot go."""
        patterns, alphabet, sizes = pool.parts["pattern"], pool.alphabet, pool.column("size")
        a, b = pool.counts["count_target"], pool.counts["count_other"]
        is_useful: Array = (sizes > 1) | (pool.column("wracc") > 0)
        is_alone = alphabet.opens(patterns.values)
        is_alone[:-1] &= is_alone[1:]
        for place in range(sizes.max(initial=0)):
            is_tested = is_useful & (sizes > max(place, 1))
            if place and self._hunt.ground.limits.bound_steps:
                is_tested &= (sizes == place + 1) | ~is_alone.take(
                    patterns.offsets[:-1] + place, mode="clip"
                )
            own = np.flatnonzero(is_tested)
            rest = self._tallies(alphabet.without(patterns.take(own), np.full(len(own), place)))
            is_useful[own] = _tell_more(a[own], b[own], rest >> 32, (rest & LOW) - (rest >> 32))
        return is_useful

    def _tallies(self, patterns: Ragged) -> Int64s:
        hunt = self._hunt
        known = Ragged.concatenate([each.patterns for each in self._known])
        places = positions_in(known, patterns)
        tallies = np.concatenate([*(each.tallies for each in self._known), [0]])[places]
        new = np.flatnonzero(places < 0)
        firsts, same = np.unique(
            positions_in(patterns.take(new), patterns.take(new)), return_inverse=True
        )
        tallies[new] = tallies_of(
            hunt.ground, patterns.take(new[firsts]), hunt.run, hunt.in_target
        )[same]
        return tallies


def _tell_more(a: Array, b: Array, rest_a: Array, rest_b: Array) -> Array:
    """Test counts within those of a part. A density can fall as a pattern shrinks."""
    log_p = log10_fishers(a, b, np.maximum(rest_a, a), np.maximum(rest_b, b))
    passes: Array = 10**log_p <= IDLE_LEVEL * (1 + 1e-9)
    return passes
