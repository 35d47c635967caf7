"""The labels of a column, and the degree to which rows fit patterns."""

from collections.abc import Iterator
from functools import lru_cache, reduce

import numpy as np

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.data.fuzzy import CONJUNCTIONS, Label, labels_between
from patmine.data.language import Terms
from patmine.data.table import Table
from patmine.data.values import NUMBER, Values
from patmine.data.vocabulary import Vocabulary

_CELLS_KEPT = 1 << 25


def labels_of(values: Values, terms: Terms, count: int | None) -> list[Label]:
    """Span the range of a column of numbers with labels. Other columns have none."""
    if not (count and terms.cuts and values.kind == NUMBER):
        return []
    finite = values.filled[np.isfinite(values.filled)]
    return labels_between(float(finite.min()), float(finite.max()), count) if len(finite) else []


def degrees_of(
    sets: Ragged, vocabulary: Vocabulary, table: Table, conjunction: str
) -> Iterator[Array]:
    """Yield, for each pattern, the degree to which each row fits it."""

    @lru_cache(_CELLS_KEPT // max(len(table), 1))
    def of_item(code: int) -> Array:
        return table.degrees(vocabulary.conditions[code], vocabulary.habits)

    for position in range(len(sets)):
        yield reduce(CONJUNCTIONS[conjunction], map(of_item, sets.row(position).tolist()))
