"""What a writer needs of a result, which cannot be imported from here: it saves itself."""

# ruff: noqa: D102

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, Self, TypeVar

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.data.vocabulary import Vocabulary
from patmine.patterns.origin import Origin

_BATCH_WEIGHT = 1 << 22
_PATTERN_WEIGHT = 8  # against 1 for each of its items


class Batch(Protocol):
    """Some patterns of a result. `Patterns` documents the members."""

    @property
    def name(self) -> str: ...
    @property
    def parts(self) -> dict[str, Ragged]: ...
    @property
    def counts(self) -> dict[str, Array]: ...
    @property
    def measures(self) -> tuple[str, ...]: ...
    @property
    def vocabulary(self) -> Vocabulary: ...
    @property
    def origin(self) -> Origin: ...
    @property
    def is_ordered(self) -> bool: ...
    @property
    def is_flat(self) -> bool: ...
    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self: ...
    def __len__(self) -> int: ...
    def take(self, which: slice) -> Self: ...
    def column(self, name: str) -> Array: ...
    def decoded(self) -> list[pl.Series]: ...
    def in_spmf(self, part: Ragged) -> Ragged: ...
    def labels(self) -> dict[str, pl.Series]: ...
    def numbers(self) -> dict[str, Array]: ...
    def to_polars(self) -> pl.DataFrame: ...
    def to_text(self) -> pl.DataFrame: ...


SomeBatch = TypeVar("SomeBatch", bound=Batch)


def regrouped(batches: Iterable[SomeBatch]) -> Iterator[SomeBatch]:
    """Cut one or more batches anew, at places that depend on the patterns alone.

    Threads decide where a search's own batches end, and must not decide a file's bytes.
    """
    waiting: list[SomeBatch] = []
    weight = 0
    for batch in batches:
        waiting.append(batch)
        weight += _PATTERN_WEIGHT * len(batch) + sum(len(p.values) for p in batch.parts.values())
        if weight <= _BATCH_WEIGHT:
            continue
        whole = batch.concatenate(waiting)
        before = _PATTERN_WEIGHT * np.arange(len(whole) + 1)
        for part in whole.parts.values():
            before += part.offsets
        start = 0
        while before[-1] - before[start] > _BATCH_WEIGHT and start + 1 < len(whole):
            fitting = int(np.searchsorted(before, before[start] + _BATCH_WEIGHT, "right")) - 1
            stop = max(fitting, start + 1)
            yield whole.take(slice(start, stop))
            start = stop
        waiting, weight = [whole.take(slice(start, None))], int(before[-1] - before[start])
    yield waiting[0].concatenate(waiting)
