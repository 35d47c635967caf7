"""A first look at baskets, before choosing a threshold."""

from __future__ import annotations

import shutil
from dataclasses import dataclass

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import counted
from patmine.core.options import least_count
from patmine.core.text import item_texts, text_table

_TOP_ITEMS = 10
_THRESHOLDS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """The shape of a set of baskets.

    Attributes
    ----------
    density
        The share of the basket-by-item table that is filled.
    lengths
        The ``min``, ``median``, ``mean`` and ``max`` of the items in a basket.
    top_items
        The commonest items, with `count` and `support`.
    thresholds
        Values of `min_support` and `min_count` to try, highest first, with the items that pass.
    """

    rows: int
    items: int
    density: float
    lengths: dict[str, float]
    top_items: pl.DataFrame
    thresholds: pl.DataFrame
    notes: tuple[str, ...]
    noun: str = "basket"

    @classmethod
    def of(cls, lengths: Array, names: pl.Series, counts: Array, notes: tuple[str, ...]) -> Profile:
        """Describe baskets from their lengths and the count of each item."""
        rows, items = len(lengths), int(np.count_nonzero(counts))
        top = np.argsort(-counts, kind="stable")[: min(items, _TOP_ITEMS)]
        statistics = {"min": np.min, "median": np.median, "mean": np.mean, "max": np.max}
        return cls(
            rows=rows,
            items=items,
            density=float(counts.sum() / max(rows * items, 1)),
            lengths={name: float(f(lengths)) if rows else 0.0 for name, f in statistics.items()},  # type: ignore[operator]
            top_items=pl.DataFrame(
                {"item": names.gather(top), "count": counts[top], "support": counts[top] / rows}
            ),
            thresholds=_thresholds(np.sort(counts[counts > 0])[::-1], rows),
            notes=notes,
        )

    def __repr__(self) -> str:
        width = shutil.get_terminal_size().columns
        lengths = ", ".join(f"{name} {round(size, 1):,g}" for name, size in self.lengths.items())
        top_items = self.top_items.with_columns(item_texts(self.top_items["item"]))
        return "\n".join(
            [
                *self.notes,
                f"{counted(self.rows, self.noun)}, {counted(self.items, 'item')}, "
                f"density {self.density:.2%}",
                f"Items in a {self.noun}: {lengths}",
                "\nCommonest items",
                text_table(top_items, width),
                "\nThresholds worth trying, from the top",
                text_table(self.thresholds, width),
            ]
        )


def _thresholds(falling_counts: Array, rows: int) -> pl.DataFrame:
    # Patterns begin near the support that the top items have together by chance.
    top = falling_counts[:_TOP_ITEMS] / max(rows, 1)
    start = float(top[0] * top[-1]) if len(top) else 0.0
    ladder = [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3]
    ladder += [step / 10**power for power in range(1, 9) for step in (2, 1, 0.5)]
    supports: dict[int, float] = {}
    for support in ladder:
        count = least_count(support, None, rows)
        if (
            support <= 2 * start
            and count <= falling_counts[:2].min()
            and len(supports) < _THRESHOLDS
        ):
            supports.setdefault(count, support)
    counts = [count for count in supports if count > 1] or list(supports)
    return pl.DataFrame(
        [(supports[count], count, int((falling_counts >= count).sum())) for count in counts],
        schema={"min_support": pl.Float64, "min_count": pl.Int64, "frequent_items": pl.Int64},
        orient="row",
    )
