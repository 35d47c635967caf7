"""One question about graphs: from the search, through the exact tests, to the best patterns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int64s
from patmine.core.errors import counted
from patmine.core.ragged import Ragged
from patmine.graphs.canonical import parts_of
from patmine.graphs.engine.search import Search, tuned
from patmine.graphs.engine.stack import CLOSED, FREQUENT, MAXIMAL, Aim
from patmine.graphs.ground import Ground
from patmine.graphs.result import GraphPatterns
from patmine.graphs.scope import SHAPES, Scope
from patmine.query.hunt import BaseHunt
from patmine.query.judge import Judge
from patmine.query.selection import Selection
from patmine.query.tallies import Found

Result = TypeVar("Result", bound=GraphPatterns)

_SIZES_JUDGED = 64  # larger patterns are held to the bar of this size
_PARTS_AT_ONCE = 1 << 15  # in tokens of the whole patterns


@dataclass(frozen=True, eq=False)
class Hunt(BaseHunt[Result]):
    """A search of graphs, and what to make of its patterns.

    Attributes
    ----------
    algorithm
        Turns the tuned search into the one that was asked for.
    """

    token_type = np.int64
    token_bytes = 40

    ground: Ground
    scope: Scope
    algorithm: Callable[[Search], Search] = tuned

    @property
    def is_local(self) -> bool:
        """Whether the search itself tells the patterns of the kind."""
        return self.kind != "generator"

    def why_empty(self) -> str:
        """Explain a search that found nothing."""
        needs = f"needs {counted(self.min_count, 'graph')}"
        if self._most_count < self.min_count:
            return f"{needs}, and the commonest label is in {self._most_count:,}"
        return f"{needs}, and no pattern of this kind within the limits has so many"

    def search(self, scope: Scope, least: Callable[[], Int64s]) -> Search:
        """Return the search of a scope. `least` is as in `Search`."""
        data, kind = (
            self.empty.data,
            {"closed": CLOSED, "maximal": MAXIMAL}.get(self.kind, FREQUENT),
        )
        sizes = self.min_count, scope.min_size, scope.max_size
        shape, is_minimal = SHAPES.index(scope.shape), self.kind == "minimal"
        aim = Aim(least(), *sizes, scope.allowed, kind, shape, is_minimal, False)
        in_target = np.ones(len(data), bool) if self.in_target is None else self.in_target
        search = Search(self.ground, aim, self.run, least, in_target, scope.roots(data))
        return self.algorithm(search)

    def parts_of(self, patterns: Ragged) -> tuple[Ragged, Int64s]:
        """Do as `parts_of` does, on all threads."""
        pieces = patterns.pieces(_PARTS_AT_ONCE) or [slice(0, 0)]
        cut = self.run.map(lambda rows: parts_of(patterns.take(rows), self.empty.directed), pieces)
        owners = [rows.start + own for rows, (_, own) in zip(pieces, cut, strict=True)]
        parts = Ragged.concatenate([own for own, _ in cut])
        self.run.check_room(3 * parts.nbytes)
        return parts, np.concatenate(owners)

    @property
    def _most_count(self) -> int:
        return int(self.empty.data.baskets.item_counts[self.scope.allowed].max(initial=0))

    @property
    def _rival_scope(self) -> Scope:
        return self.scope.of_parts

    def _admits(self, patterns: Ragged) -> Array:
        return self.scope.admits(patterns)

    def _compared(self) -> Result:
        """Keep the generators: the frequent patterns that are rarer than each of their parts."""
        pool = self._of_frequent().collect()
        if self.run.stopped_by:  # a part that was missed might rule out any of them
            return self.nothing
        patterns, counts = pool.parts["pattern"], pool.counts["count"]
        known = pl.DataFrame({"code": patterns.to_series(), "count": counts})

        def counts_of(parts: Ragged) -> Array:
            codes = pl.DataFrame({"code": parts.to_series()})
            found = codes.join(known, "code", "left", maintain_order="left")
            return found["count"].fill_null(self._size).to_numpy()

        # The part that needs no new code rules out most.
        prefixes = Ragged.from_spans(
            patterns.offsets[:-1], patterns.offsets[1:] - 1, patterns.values
        )
        kept = np.flatnonzero(counts < counts_of(prefixes))
        parts, owners = self.parts_of(patterns.take(kept))
        return pool.take(np.delete(kept, owners[counts_of(parts) == counts[kept[owners]]]))

    def _results(
        self,
        scope: Scope,
        selection: Selection[Result] | None,
        digest: Callable[[Found], Any],
        watch: Callable[[Any], int | None],
        *,
        floor: int = 1,
        paced: bool = False,
    ) -> Iterator[Any]:
        if scope.min_size > scope.max_size:
            return iter(())
        judge = self._judge(scope, selection)
        bars = _Bars(judge, selection, max(floor, self.min_count), scope.max_size)

        def admitted(found: Found) -> Any:
            (patterns, tallies), is_wanted = found, scope.admits(found.patterns)
            if judge:
                may_grow = np.zeros_like(is_wanted)
                judge.lower(tallies, tallies, patterns.lengths - 1, is_wanted, may_grow)
            kept = np.flatnonzero(is_wanted)
            return digest(found if is_wanted.all() else Found(patterns.take(kept), tallies[kept]))

        return self.search(scope, bars.current).results(admitted, watch, paced=paced)


class _Bars:
    """By size, the count that the question asks of a pattern, given the best so far."""

    def __init__(
        self, judge: Judge | None, selection: Selection[Any] | None, floor: int, max_size: int
    ) -> None:
        self._judge, self._selection = judge, selection
        self._bars = np.full(max_size + 2, floor)
        self._rivals: Any = ()

    def current(self) -> Int64s:
        rivals = self._selection and self._selection.rivals
        if self._judge and rivals is not self._rivals:
            sizes = range(min(len(self._bars) - 1, _SIZES_JUDGED))
            own = np.array([self._judge.least_from(size) for size in sizes])
            own = own.take(np.arange(len(self._bars)), mode="clip")
            self._bars, self._rivals = np.maximum(self._bars, own), rivals
        return self._bars
