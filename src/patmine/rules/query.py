"""What a user asks of rules, checked and put in item codes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.names import find_name
from patmine.core.options import fraction, whole_number
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.itemsets.query import ItemsetQuery
from patmine.query.items import Items

Kind: TypeAlias = Literal[
    "frequent",
    "productive",
    "simplest",
    "non-redundant",
    "exact-basis",
    "approximate-basis",
    "reduced-basis",
    "duquenne-guigues",
    "luxenburger",
    "negative",
    "negative-kulczynski",
    "negative-lift",
    "stated",
]
SEARCHED = ("frequent", "productive", "simplest")  # the kinds that are splits of frequent sets
PAIRS = ("negative-kulczynski", "negative-lift")
_DEFAULT_EPSILON = 0.01


class Mixing(NamedTuple):
    """Which items may stand in one pattern.

    Attributes
    ----------
    groups
        A number for each item. Those of a pattern are equal.
    tokens, clashes
        Another number for each item, and the numbers of the items that it excludes.
    """

    groups: Array
    tokens: Array
    clashes: Ragged

    @classmethod
    def free(cls, n_items: int) -> Mixing:
        """Allow any items together."""
        zeros = np.zeros(n_items, np.int64)
        return cls(zeros, np.arange(n_items), Ragged.from_lengths(zeros, zeros[:0]))


@dataclass(frozen=True, eq=False)
class RuleQuery:
    """The rules wanted.

    Attributes
    ----------
    itemsets
        What both sides must pass together.
    antecedent, consequent
        For each code, whether the item may stand on that side.
    keywords
        The query as JSON values.
    """

    kind: str
    itemsets: ItemsetQuery
    min_confidence: float
    max_consequent: int | None
    antecedent: Array
    consequent: Array
    max_exceptions: int | None
    epsilon: float
    mixing: Mixing
    keywords: dict[str, Any]

    @classmethod
    def parse(
        cls,
        baskets: Baskets,
        itemsets: ItemsetQuery,
        mixing: Mixing,
        *,
        kind: str = "frequent",
        min_confidence: float = 0,
        max_consequent: int | str | None = None,
        antecedent: Items | None = None,
        consequent: Items | None = None,
        max_exceptions: int | None = None,
        epsilon: float | None = None,
    ) -> RuleQuery:
        """Check the keywords against the baskets."""
        min_confidence = fraction("min_confidence", min_confidence, allow_zero=True)
        if max_consequent == "auto":
            max_consequent = 1 if kind in (*SEARCHED, "negative") else None
        most = None if max_consequent is None else whole_number("max_consequent", max_consequent, 1)
        keywords = itemsets.keywords | {"kind": kind, "min_confidence": min_confidence}
        keywords["max_consequent"] = most
        if kind == "frequent":
            del keywords["kind"]
        if max_exceptions is not None or kind == "simplest":
            max_exceptions = whole_number("max_exceptions", max_exceptions or 0, 0)
            keywords["max_exceptions"] = max_exceptions
        if epsilon is not None and kind not in PAIRS:
            raise OptionError(f'`epsilon=` belongs to `kind="{PAIRS[0]}"` and `kind="{PAIRS[1]}"`.')
        epsilon = _DEFAULT_EPSILON if epsilon is None else epsilon
        epsilon = fraction("epsilon", epsilon, allow_zero=False)
        keywords |= {"epsilon": epsilon} if kind in PAIRS else {}

        sides = {}
        for side, items in {"antecedent": antecedent, "consequent": consequent}.items():
            sides[side] = np.full(len(baskets.vocabulary), items is None)
            if items is not None:
                sides[side][baskets.codes_of(with_columns(items, baskets), side)] = True
                keywords[side] = baskets.vocabulary.names.filter(sides[side]).to_list()
        left, right = sides.values()
        if kind == "simplest":
            if consequent is None or most != 1:
                raise OptionError(
                    "A simplest rule predicts one class. Name the classes, or their column, in "
                    "`consequent=`, and leave out `max_consequent=`."
                )
            left &= ~right
        itemsets = replace(itemsets, allowed=itemsets.allowed & (left | right))
        return cls(
            kind,
            itemsets,
            min_confidence,
            most,
            left,
            right,
            max_exceptions,
            epsilon,
            mixing,
            keywords,
        )

    @property
    def least_count(self) -> int:
        """The least count of a rule. A simplest rule's threshold is for its antecedent."""
        lost = self.max_exceptions if self.kind == "simplest" else 0
        return max(self.itemsets.min_count - (lost or 0), 1)

    def admits(self, antecedents: Ragged, consequents: Ragged) -> Array:
        """Say which rules meet the limits on sizes and items."""
        sets, sizes = self.itemsets, antecedents.lengths + consequents.lengths
        keep: Array = consequents.lengths <= (self.max_consequent or np.inf)
        keep &= sizes <= (sets.max_size or np.inf)
        keep &= sizes >= (sets.min_size if sets.min_size > 2 else 0)  # a basis has no least size
        required = np.zeros(len(keep), np.int64)
        for side, allowed in (antecedents, self.antecedent), (consequents, self.consequent):
            keep &= side.with_values(~(allowed & sets.allowed)[side.values]).sums() == 0
            required += side.with_values(np.isin(side.values, sets.required)).sums()
        keep &= required == len(sets.required)
        return keep


def with_columns(items: Any, baskets: Baskets) -> Any:
    """For a table, put its conditions in the place of each column that is named."""
    if items is None or not baskets.vocabulary.are_conditions:
        return items
    by_column: dict[str, list[str]] = {}
    for code in np.flatnonzero(baskets.item_counts).tolist():
        column = baskets.vocabulary.conditions[code][0].column
        by_column.setdefault(column, []).append(baskets.vocabulary.names[code])
    named: list[Any] = []
    for item in items if isinstance(items, Iterable) and not isinstance(items, str) else [items]:
        place = find_name(list(by_column), str(item))
        named += [item] if place is None else list(by_column.values())[place]
    return named
