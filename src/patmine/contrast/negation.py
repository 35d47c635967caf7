"""Baskets that also hold an item for each one that they lack."""

from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.errors import InputError, quoted
from patmine.core.limits import MOST_ENTRIES, check_limit
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import Vocabulary

NEGATED_KIND = "jumping-with-negation"
_NOT = "\u00ac"


def with_negations(baskets: Baskets, mined: Vocabulary | None = None) -> Baskets:
    """Return baskets in which each item stands, or else its negation. `mined` names the items."""
    if mined is None:
        names = baskets.items.cast(pl.String)
        for name in names.filter(names.str.starts_with(_NOT))[:1]:
            raise InputError(
                f"The item {quoted(name)} starts with the mark of a negation. Rename it."
            )
    else:
        names = mined.names.filter(~mined.names.str.starts_with(_NOT))
    check_limit(len(baskets) * len(names), MOST_ENTRIES, "items and their negations")
    vocabulary = Vocabulary.of(pl.concat([names, _NOT + names]))
    vocabulary = replace(vocabulary, habits=baskets.vocabulary.habits)
    places = np.full(len(baskets.vocabulary) + 1, len(names))
    places[baskets.match(names)] = np.arange(len(names))
    holds = np.zeros((len(baskets), len(names) + 1), bool)
    holds[baskets.rows.owners, places[baskets.rows.values]] = True
    codes = np.where(holds[:, :-1], vocabulary.codes_of(names), vocabulary.codes_of(_NOT + names))
    rows = Ragged(np.arange(len(baskets) + 1) * len(names), codes.ravel())
    counts = np.bincount(rows.values, minlength=len(vocabulary))
    return replace(baskets, rows=rows, vocabulary=vocabulary, item_counts=counts, utilities=None)
