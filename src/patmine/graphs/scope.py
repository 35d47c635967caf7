"""The limits on the size, the shape and the labels of subgraphs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from patmine.core.arrays import Array
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.data.graphs import Graphs
from patmine.graphs.codes import MOST_EDGES
from patmine.graphs.spelling import sizes_of, vertices_of
from patmine.query.items import ItemLimits
from patmine.query.job import Asked

SHAPES = ("any", "tree", "path")
IN_PIECES = ("disconnected", "general")


@dataclass(frozen=True, eq=False)
class Scope:
    """The patterns that a query admits.

    Attributes
    ----------
    allowed
        By vertex label.
    required
        The codes of labels.
    """

    min_size: int
    max_size: int
    shape: str
    allowed: Array
    required: Array

    @classmethod
    def parse(
        cls, asked: Asked, min_size: int, max_size: int | None
    ) -> tuple[Scope, dict[str, Any]]:
        """Check the keywords, and return them too."""
        min_size = whole_number("min_size", min_size, 0)
        max_size = None if max_size is None else whole_number("max_size", max_size, min_size)
        named, allowed, keywords = ItemLimits.parse(asked.data.baskets, **asked.items)
        largest = min(int(asked.data.sizes.max(initial=1)), MOST_EDGES)
        sizes = min(min_size, largest + 1), largest if max_size is None else min(max_size, largest)
        scope = cls(*sizes, asked.limits["shape"] or "any", allowed, named["must_contain"])
        return scope, {"min_size": min_size, "max_size": max_size, **keywords}

    @property
    def of_parts(self) -> Scope:
        """The scope that admits every part of these patterns too."""
        return replace(self, min_size=0, required=self.required[:0])

    def admits(self, patterns: Ragged) -> Array:
        """Say which of the patterns that a search gives are large enough and have the labels."""
        passes = sizes_of(patterns, self.shape in IN_PIECES) >= self.min_size
        return passes & self._have_all(vertices_of(patterns)) if len(self.required) else passes

    def roots(self, data: Graphs) -> Array:
        """Mark the vertices at which a code may start, which has its least label first."""
        is_root: Array = self.allowed[data.labels]
        if len(self.required):
            is_root &= self._have_all(data.baskets.rows)[data.owners]
            is_root &= data.labels <= self.required.min()
        return is_root

    def _have_all(self, labels: Ragged) -> Array:
        each = [labels.with_values(labels.values == code).sums() for code in self.required]
        return np.asarray(np.all(each, axis=0))
