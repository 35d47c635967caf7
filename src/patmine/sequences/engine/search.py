"""The search: each step grows some nodes of one batch, and checks their children all at once."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np

from patmine.core.arrays import Array, Int64s
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.core.tasks import Pieces
from patmine.query.tallies import Found
from patmine.sequences.engine import nodes as batches
from patmine.sequences.engine.closure import have_room
from patmine.sequences.engine.ends import by_ends
from patmine.sequences.engine.nodes import Aim, Grow, Nodes, Scratch, grown
from patmine.sequences.engine.suffixes import by_suffixes
from patmine.sequences.ground import Ground
from patmine.sequences.limits import DENSITIES
from patmine.sequences.scan import tallies_of

Result = TypeVar("Result")
_QUICK_ROOT = 1 << 20


@dataclass(eq=False)
class Brood:
    """A new batch, on its way through the checks. They only ever lower its arrays.

    Attributes
    ----------
    tallies
        To report.
    bounds
        Tallies that nothing which grows from a node passes.
    still_open
        Keeps, of the nodes that are about to grow, those that later findings have not ruled out.
    """

    nodes: Nodes
    tallies: Int64s
    bounds: Int64s
    is_wanted: Array
    may_grow: Array
    still_open: Callable[[Int64s], Int64s] | None = None

    @cached_property
    def sizes(self) -> Int64s:
        """The number of items in each pattern."""
        return np.diff(self.nodes.offsets)

    @property
    def alive(self) -> Int64s:
        """The nodes that still matter."""
        return np.flatnonzero(self.is_wanted | self.may_grow)

    def drop(self, which: Array) -> None:
        """Give up some nodes, and all that would grow from them."""
        self.is_wanted[which] = self.may_grow[which] = False


Check: TypeAlias = Callable[[Brood, Brood], None]  # takes a brood, and the one that it grew from


def tuned(ground: Ground) -> tuple[Nodes, Grow]:
    """Return the root, and the quickest way to grow it."""
    if ground.is_free and ground.data.is_single:
        return by_suffixes(ground)
    return by_ends(ground, joins_only=ground.limits.counting == "events")


@dataclass(frozen=True, eq=False)
class Search:
    """What to look for.

    Attributes
    ----------
    least
        Returns the count in the target class that a pattern needs by now.
    allowed
        By item.
    in_target
        By sequence.
    kind
        For "closed" and "maximal", it leaves out the patterns that one more item shows not to be.
        If the ground is not free, it tries that item only at the end.
    reads_last
        Whether a check reads the occurrences even of the longest patterns.
    skips_ahead
        As in `Aim`, if the kind allows it.
    is_counted
        Whether the tallies of the nodes are only bounds, and a scan gives the true ones.
    skips
        Sees each brood, and returns its `Brood.still_open`.
    """

    ground: Ground
    run: Run
    min_count: int
    least: Callable[[], int]
    max_size: int
    allowed: Array
    in_target: Array | None = None
    kind: str = "frequent"
    checks: Sequence[Check] = ()
    reads_last: bool = False
    skips_ahead: bool = True
    is_counted: bool = False
    skips: Callable[[Brood], Callable[[Int64s], Int64s]] | None = None

    def results(
        self,
        start: tuple[Nodes, Grow],
        digest: Callable[[Found], Result],
        watch: Callable[[Result], int | None],
        *,
        paced: bool = False,
    ) -> Iterator[Result]:
        """Pass the patterns through `digest`, some at a time. `Run.results` explains the rest."""
        (root, grow), yes = start, np.ones(1, bool)

        def work(piece: tuple[Brood, Int64s]) -> tuple[Result | None, list[tuple[Brood, Int64s]]]:
            found, more = self._step(grow, *piece)
            return digest(found) if len(found.tallies) else None, [p for p in more if len(p[1])]

        most = np.full(1, LOW << 30)
        task = Pieces(work, [(Brood(root, most, most, ~yes, yes), np.zeros(1, np.int64))])
        is_small = len(self.ground.layout.items) < _QUICK_ROOT
        yield from self.run.results(  # type: ignore[misc]
            task, lambda r: None if r is None else watch(r), paced=paced, is_sliced=is_small
        )

    def _step(
        self, grow: Grow, elders: Brood, chosen: Int64s
    ) -> tuple[Found, list[tuple[Brood, Int64s]]]:
        least = max(self.least(), self.min_count)
        if least > self.min_count and elders.sizes[0]:
            chosen = chosen[elders.bounds[chosen] >> 32 >= least]
        chosen = elders.still_open(chosen) if elders.still_open and len(chosen) else chosen
        if not len(chosen):
            return Found(elders.nodes.patterns.take(slice(0)), chosen), []
        # A maximal pattern must be told from those with an extension that is merely frequent.
        aim = self._aim._replace(least=self.min_count if self.kind == "maximal" else least)
        nodes, best = grown(grow, elders.nodes, chosen, aim, self._scratch(), self.run)
        self.run.hold(size := nodes.cells.nbytes + nodes.tokens.nbytes + 64 * len(nodes.parents))
        weakref.finalize(nodes.cells, self.run.hold, -size).atexit = False
        is_alive = elders.may_grow[nodes.parents] & (nodes.tallies >> 32 >= least)
        brood = Brood(nodes, nodes.tallies, nodes.tallies, is_alive, is_alive.copy())
        brood.may_grow &= brood.sizes < self.max_size
        if self.is_counted or self.ground.limits.counting in DENSITIES:
            self._recount(brood, least)
        for check in self.checks if len(is_alive) else ():
            check(brood, elders)
        brood.still_open = self.skips(brood) if self.skips else None
        if self._closes:
            source, reported = elders, self._closed(elders, chosen[: len(best)], best)
            following = brood.alive
            if self.ground.is_free:
                layout = self.ground.layout
                following = following[~have_room(layout, nodes, following, None, self._scratch())]
        else:
            source, reported = brood, np.flatnonzero(brood.is_wanted)
            following = np.flatnonzero(brood.may_grow)
        if self.checks:  # the best first, to raise the bar early
            following = following[np.argsort(-brood.bounds[following], kind="stable")]
        is_indexed = nodes.homes[following] > 0
        patterns = source.nodes.patterns
        patterns = patterns if len(reported) == len(patterns) else patterns.take(reported)
        more = [(brood, following[~is_indexed]), (brood, following[is_indexed])]
        more.append((elders, chosen[len(best) :]))
        return Found(patterns, source.tallies[reported]), more

    def _recount(self, brood: Brood, least: int) -> None:
        alive, brood.tallies = brood.alive, brood.tallies.copy()
        patterns, aside = brood.nodes.patterns.take(alive), Run(threads=1, progress=False)
        brood.tallies[alive] = tallies_of(self.ground, patterns, aside, self.in_target)
        brood.is_wanted &= brood.tallies >> 32 >= least
        if self.ground.limits.counting != "all-occurrences":  # that density can rise again
            brood.bounds = brood.tallies
            brood.may_grow &= brood.is_wanted

    def _closed(self, brood: Brood, opened: Int64s, best: Int64s) -> Int64s:
        counts = brood.tallies[opened] & LOW
        needed = counts if self.kind == "closed" else np.full(len(opened), self.min_count)
        is_kept = brood.is_wanted[opened] & (best < needed)
        kept, layout = opened[is_kept], self.ground.layout
        if self.ground.is_free:
            kept = kept[~have_room(layout, brood.nodes, kept, needed[is_kept], self._scratch())]
        return np.sort(kept)

    @property
    def _closes(self) -> bool:
        return self.kind in ("closed", "maximal")

    @cached_property
    def _aim(self) -> Aim:
        ground = self.ground
        in_target = np.empty(0, bool)
        if self.in_target is not None:
            in_target = np.repeat(self.in_target, ground.data.rows.lengths)
        return Aim(
            self.min_count,
            self.max_size,
            self.max_size - (not (self._closes or self.reads_last)),
            np.tile(self.allowed, ground.alphabet.join + 1),
            in_target,
            self._closes and self.skips_ahead,
            *batches.SLICE,
        )

    @cached_property
    def _own(self) -> threading.local:
        return threading.local()

    def _scratch(self) -> Scratch:
        own: dict[str, Scratch] = vars(self._own)
        if not own:
            own["scratch"] = Scratch.of(self.ground.alphabet.n_tokens)
        return own["scratch"]
