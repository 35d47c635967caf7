"""The itemsets and rules that a user names."""

import re
from typing import Any

import numpy as np
import polars as pl

from patmine.core.errors import OptionError, near_matches, quoted
from patmine.core.options import several
from patmine.core.ragged import Ragged
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.cells import items_in
from patmine.itemsets.subsets import as_baskets
from patmine.patterns.base import Patterns


def named_sets(given: Any, vocabulary: Vocabulary, option: str) -> Ragged:
    """Encode a result, lists of items, or texts like "tea, jam"."""
    if isinstance(given, Patterns):
        given = given.to_polars()["pattern"].to_list()
    sets = [_codes(each, vocabulary, option) for each in several(given)]
    if not sets or not all(sets):
        raise OptionError(f"`{option}=` needs one or more sets, and an item in each.")
    return Ragged.from_lists(sets, np.int32)


def named_rules(given: Any, vocabulary: Vocabulary) -> tuple[Ragged, Ragged]:
    """Encode a result, pairs of sides, or texts like "tea, jam -> bread"."""
    if isinstance(given, Patterns):
        given = given.to_polars().select("antecedent", "consequent").rows()
    rules = [re.split(r" *(?:-+>|=+>|→) *", r) if isinstance(r, str) else r for r in several(given)]
    if not rules or any(len(rule) != 2 for rule in rules):
        raise OptionError('Give each of the `rules=` two sides, like "tea, jam -> bread".')
    left, right = (named_sets(side, vocabulary, "rules") for side in zip(*rules, strict=True))
    if any(np.isin(left.row(place), right.row(place)).any() for place in range(len(left))):
        raise OptionError("The two sides of a rule share no item.")
    return left, right


def _codes(itemset: Any, vocabulary: Vocabulary, option: str) -> list[int]:
    def encoded(items: list[str]) -> list[int]:
        no_rows = as_baskets(Ragged.from_lists([], np.int32), vocabulary)
        return [*map(int, no_rows.match(pl.Series(items, dtype=pl.String)))]

    items = [str(item).strip() for item in several(itemset)]
    if isinstance(itemset, str) and encoded(items) == [UNKNOWN]:
        items = items_in(itemset)
    for item, code in zip(items, codes := encoded(items), strict=True):
        if code == UNKNOWN:
            hint = near_matches(item, vocabulary.names)
            raise OptionError(f"`{option}=` names {quoted(item)}, which is not an item. {hint}")
    return sorted(set(codes))
