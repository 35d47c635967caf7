"""The results that only streams give."""

from typing import ClassVar, TypeVar

import numpy as np

from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import Vocabulary
from patmine.itemsets.facts import ITEMSET_FACTS
from patmine.itemsets.result import Itemsets
from patmine.patterns.origin import Origin

Found = TypeVar("Found", bound=Contrasts)


class EstimatedItemsets(Itemsets):
    """Itemsets of a stream. The true count of each is from its `count` to its `count_high`."""

    name = "estimated-itemsets"
    count_names: ClassVar[tuple[str, ...]] = ("count", "count_high")  # type: ignore[assignment]
    fact_names = ITEMSET_FACTS | {"count_high"}

    def _recount(self, data: Baskets, run: Run) -> dict[str, Array]:
        return dict.fromkeys(self.count_names, super()._recount(data, run)["count"])

    @property
    def _noun(self) -> str:
        return "itemset"


def no_contrasts(kind: type[Found], origin: Origin) -> Found:
    """Return an empty result with the usual columns, for a stream that has only begun."""
    counts: dict[str, Array] = dict.fromkeys(["class", *kind.count_names], np.empty(0, np.int64))
    counts |= dict.fromkeys(
        kind.fact_names & {"p_adjusted", "degree_target", "degree_other"}, np.empty(0)
    )
    sets = {"pattern": Ragged.from_lists([], np.uint8)}
    return kind(sets, counts, Vocabulary.of_conditions([]), origin, kind.columns(["wracc"]))
