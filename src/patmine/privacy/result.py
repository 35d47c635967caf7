"""Differentially private results, which know nothing of the data but their noisy counts."""

from typing import Any, ClassVar, Self

from patmine.core.errors import OptionError
from patmine.itemsets.result import BasketPatterns

_OF_ITEMS = frozenset({"count", "size", "contains"})


class PrivateItemsets(BasketPatterns):
    """Itemsets with a noisy `count`. There is no support, since the number of rows is private."""

    name = "private-itemsets"
    part_names = ("pattern",)
    count_names: ClassVar[tuple[str, ...]] = ("count",)
    fact_names = _OF_ITEMS
    ranking: ClassVar[tuple[str, ...]] = ("count",)
    knows_rows = False
    _unremarkable: ClassVar[dict[str, Any]] = {"min_size": 1, "max_rows": 1}

    @property
    def epsilon(self) -> float:
        """The privacy budget that was spent."""
        return float(self.query["epsilon"])

    def evaluate(self, data: Any) -> Self:
        """Refuse: true counts must not pass for private ones."""
        raise OptionError("Counts in data would not be private. `transform` gives the matches.")

    @property
    def _noun(self) -> str:
        return self.name.replace("-", " ").removesuffix("s")


class PrivateContrasts(PrivateItemsets):
    """Patterns that set a `class` apart. Every measure is computed from noisy counts."""

    name = "private-contrasts"
    count_names = ("count", "count_target", "count_other", "rows_target", "rows_other")
    fact_names = _OF_ITEMS.union(count_names, ["rows"])
    ranking = ("wracc",)
