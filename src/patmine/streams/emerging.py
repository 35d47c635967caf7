"""What emerges from one window to the next, and whether the stream has drifted."""

from dataclasses import replace
from typing import Any

import numpy as np

from patmine.contrast.groups import PERIODS
from patmine.contrast.mine import mine_contrasts
from patmine.contrast.result import Contrasts
from patmine.core.errors import OptionError, counted
from patmine.core.options import fraction, least_count, not_negative, whole_number
from patmine.data.baskets import Baskets
from patmine.patterns.origin import Origin
from patmine.streams.baskets import BlockMiner, checked_sizes
from patmine.streams.result import no_contrasts
from patmine.streams.state import State
from patmine.streams.tally import Tally
from patmine.streams.window import Window

_DRIFTS_KEPT = 100


class EmergingPatterns(BlockMiner):
    """The itemsets that have grown from one full window to the next, and a signal of drift.

    Parameters
    ----------
    size
        The rows in a window.
    min_support
        The least share of a window's rows that hold a pattern, above 0 and up to 1.
    min_count
        The least number of a window's rows that hold a pattern.
    min_growth
        The least that an emerging pattern's support is multiplied by.
    max_drift
        The stream has drifted if the frequent sets of two windows differ by more: 1 less their
        Jaccard index.
    min_size
        The fewest items in a pattern.
    max_size
        The most items in a pattern.

    Attributes
    ----------
    drift
        That difference for the last two windows, or None before there are two.
    drifts
        The last 100 of the row numbers at which a window ended that had drifted.
    """

    name = "emerging"

    def __init__(
        self,
        *,
        size: int | None = None,
        min_support: float | None = None,
        min_count: int | None = None,
        min_growth: float = 2.0,
        max_drift: float = 0.5,
        min_size: int = 1,
        max_size: int | None = None,
    ) -> None:
        self._block_rows = whole_number("size", size, 1)
        if not_negative("min_growth", min_growth) <= 1:
            raise OptionError("`min_growth=` must be above 1.")
        super().__init__(
            size=self._block_rows,
            min_count=least_count(min_support, min_count, self._block_rows),
            min_growth=float(min_growth),
            max_drift=fraction("max_drift", max_drift, allow_zero=True),
            **checked_sizes(min_size, max_size),
        )
        self.drift: float | None = None
        self.drifts: list[int] = []
        self._blocks: list[Baskets] = []
        self._frequent = Tally.empty()

    @property
    def has_drifted(self) -> bool:
        """Whether `drift` is above `max_drift`."""
        return bool((self.drift or 0) > self.settings["max_drift"])

    @property
    def status(self) -> dict[str, Any]:
        """The miner's own figures, with its drift."""
        own = {"drift": self.drift, "has_drifted": self.has_drifted, "drifts": self.drifts}
        return super().status | own

    def result(self) -> Contrasts:
        """Return the patterns that emerge from the window before the last full one, to that."""
        asked = {name: v for name, v in self.settings.items() if name not in ("size", "max_drift")}
        if len(self._blocks) < 2:
            why = f"needs two windows of {counted(self._block_rows, 'basket')}"
            origin = Origin({"kind": "emerging"} | asked, 0, why_empty=why)
            return no_contrasts(Contrasts, replace(origin, labels={"class": PERIODS}))
        before, after = self._blocks
        return mine_contrasts(before, after, kind="emerging", positive=PERIODS[1], **asked)

    def _close(self, block: Baskets) -> None:
        before, after = self._frequent, self._tally(block)
        if self._blocks:
            either = self._n_patterns(before + after)
            both = self._n_patterns(before) + self._n_patterns(after) - either
            self.drift = (either - both) / max(either, 1)
            end = self.n_rows - len(self._window) + len(block)
            self.drifts = [*self.drifts, *[end] * self.has_drifted][-_DRIFTS_KEPT:]
        self._blocks, self._frequent = [*self._blocks[-1:], block], after

    def _tally(self, block: Baskets) -> Tally:
        return Tally.of(block, self.settings["min_count"] - 1, self.settings.get("max_size"))

    def _n_patterns(self, tally: Tally) -> int:
        return int(np.count_nonzero(tally.sets.lengths >= self.settings["min_size"]))

    def _state(self) -> State:
        held = Window()
        for block in self._blocks:
            held.append(block)
        tables = {f"full-{name}": table for name, table in held.stored().items()}
        return State({"drift": self.drift, "drifts": self.drifts}, self._window.stored() | tables)

    def _restore(self, state: State) -> None:
        super()._restore(state)
        self.drift, self.drifts = state.values["drift"], state.values["drifts"]
        held = Window()
        held.restore({name: state.tables[f"full-{name}"] for name in ("items", "rows")})
        self._blocks = [held.pop(self._block_rows) for _ in range(len(held) // self._block_rows)]
        self._frequent = self._tally(self._blocks[-1]) if self._blocks else Tally.empty()
