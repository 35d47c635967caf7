"""A damped window, in which each basket weighs a little less than the next."""

import math
from dataclasses import replace

import numpy as np

from patmine.core.decimals import Decimals
from patmine.core.errors import OptionError
from patmine.core.options import fraction, not_negative
from patmine.itemsets.mine import mine_itemsets
from patmine.itemsets.result import Itemsets
from patmine.patterns.origin import Origin
from patmine.streams.baskets import BasketMiner, checked_sizes, checked_support

_NEGLIGIBLE = 1e-9  # of the total weight


class DampedWindow(BasketMiner):
    """The itemsets that are frequent when a basket of age j weighs ``decay ** j``.

    Baskets are forgotten once they weigh, all together, under a billionth of the rest.

    Parameters
    ----------
    min_support
        The least share of the weight that the baskets with a pattern have.
    decay
        The weight of a basket as a share of the next one's, above 0 and up to 1.
    half_life
        In place of `decay=`, the age in rows at which a basket weighs a half.
    min_size
        The fewest items in a pattern.
    max_size
        The most items in a pattern.
    """

    name = "damped"

    def __init__(
        self,
        *,
        min_support: float | None = None,
        decay: float | None = None,
        half_life: float | None = None,
        min_size: int = 1,
        max_size: int | None = None,
    ) -> None:
        if (decay is None) == (not half_life):
            raise OptionError("Give one of `decay=` and a `half_life=` above 0.")
        decay = 0.5 ** (1 / not_negative("half_life", half_life)) if half_life else decay
        super().__init__(
            min_support=checked_support(min_support),
            decay=fraction("decay", decay, allow_zero=False),
            **checked_sizes(min_size, max_size),
        )

    def result(self) -> Itemsets:
        """Return the sets by `weighted_support`. Their `count` is in the baskets still held."""
        settings, baskets = self.settings, self._window.baskets()
        weights = settings["decay"] ** np.arange(len(baskets), dtype=float)[::-1]
        found = mine_itemsets(
            replace(baskets, weights=Decimals.of(weights)),
            min_count=max(
                int(settings["min_support"] * weights.sum()) - 1, 1
            ),  # none weighs over 1
            where=f"weighted_support >= {settings['min_support']!r}",
            by="weighted_support",
            min_size=settings["min_size"],
            max_size=settings.get("max_size"),
        )
        origin = Origin({"kind": "damped"} | settings, len(baskets), ranking=found.origin.ranking)
        return replace(found, origin=replace(origin, why_empty=found.origin.why_empty))

    def _settle(self) -> None:
        if (decay := self.settings["decay"]) < 1:
            held = math.ceil(math.log(_NEGLIGIBLE, decay))
            self._window.remove(self._window.oldest(len(self._window) - held))
