"""Applying patterns to a Spark frame. The patterns go to the executors, and the rows stay there.

Each function takes a local result, a loaded one, or a frame that `patmine.spark` returned.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, types

from patmine.contrast.result import Contrasts, MeanContrasts
from patmine.core.errors import InputError, OptionError, listed
from patmine.core.ragged import Ragged
from patmine.itemsets.result import BasketPatterns
from patmine.patterns.base import Patterns
from patmine.query.significance import Correction
from patmine.rules.result import Rules
from patmine.sequences.result import SequentialPatterns
from patmine.spark.blocks import Blocks, tables
from patmine.spark.options import not_on_spark
from patmine.spark.reading import as_lists, baskets_in, check_lists, own_name, sequences_in
from patmine.spark.results import for_spark, schema_of, to_local

_ROWS_AT_ONCE = 1 << 13  # each may match many patterns


def evaluate(
    patterns: Any,
    data: DataFrame,
    *,
    item: str = "items",
    time: str | None = None,
    target: str | None = None,
) -> Any:
    """Count patterns in a frame, and return them as `Patterns.evaluate` does.

    Parameters
    ----------
    item, time
        The columns of arrays, as for the miners. Patterns of conditions need neither.
    target
        For contrasts, the column of classes. By default the one that was mined.
    """
    found = _held(patterns)
    read = _reader(found, data, item, time)
    if isinstance(found, Contrasts):
        target = own_name(data, target or found.query.get("target", ""), "target")
    elif target is not None:
        raise OptionError("`target=` is for contrasts.")

    def count(block: pl.DataFrame) -> list[Any]:
        if target is not None and not block[target].count():
            return []
        classes = target if target is None or found.vocabulary.are_conditions else block[target]
        own = found.evaluate(read(block), **{} if target is None else {"target": classes})
        return [(own.n_rows, {name: own.counts[name].astype(np.int64) for name in own.count_names})]

    def added(parts: list[Any]) -> Any:
        sizes, counts = zip(*parts, strict=True)
        return sum(sizes), {name: sum(own[name] for own in counts) for name in counts[0]}

    if not (parts := Blocks.of(data).flat_map(count).merged(added)):
        raise InputError("The frame has no rows.")
    return _recounted(found, *added(parts))


def transform(
    patterns: Any, data: DataFrame, *, item: str = "items", time: str | None = None
) -> DataFrame:
    """Add to each row the array `patterns`, with the positions of those that it matches."""
    found = _held(patterns)
    read = _reader(found, data, item, time)

    def match(block: pl.DataFrame) -> tuple[Any, pl.DataFrame]:
        matrix = found.transform(read(block))
        lists = Ragged(matrix.indptr.astype(np.int64), matrix.indices)
        return slice(None), lists.to_series().to_frame("patterns")

    return _beside(data, match, pl.DataFrame(schema={"patterns": pl.List(pl.Int64)}))


def recommend(
    rules: Any, data: DataFrame, k: int = 5, *, by: str = "confidence", item: str = "items"
) -> DataFrame:
    """Suggest up to `k` items to each basket, as `Rules.recommend` does.

    A row for each suggestion has the basket's own columns in the place of `basket`.
    """
    found = _held(rules)
    if not isinstance(found, Rules):
        raise OptionError(f"Only rules recommend, and these are {found.name}.")
    if found.vocabulary.are_conditions:
        raise not_on_spark("Completing the rows of a table", "Use the rules' own `recommend`.")
    read = _reader(found, data, item, None)

    def suggest(block: pl.DataFrame) -> tuple[Any, pl.DataFrame]:
        suggestions = found.recommend(read(block), k, by=by)
        return suggestions["basket"], suggestions.drop("basket")

    return _beside(data, suggest, found[:1].recommend([[]], k, by=by).drop("basket"), len(found))


def predict(model: Any, data: DataFrame, *, output: str = "prediction") -> DataFrame:
    """Add to each row the class that a fitted estimator of `patmine.classify` gives it."""
    if not hasattr(model, "classes_"):
        raise OptionError("This takes a classifier that has been fitted.")
    named = getattr(model, "feature_names_in_", None)
    columns = data.columns if named is None else [own_name(data, n, "model") for n in named]

    def classes(labels: Any) -> pl.DataFrame:
        return pl.DataFrame({output: labels.tolist()})

    return _beside(
        data,
        lambda block: (slice(None), classes(model.predict(block.select(columns)))),
        classes(model.classes_),
    )


def _held(patterns: Any) -> Any:
    """Return patterns without the data that they came from, which need not travel."""
    found = patterns if isinstance(patterns, Patterns) else to_local(patterns)
    is_known = isinstance(found, BasketPatterns | SequentialPatterns)
    if not is_known or isinstance(found, MeanContrasts):
        raise not_on_spark(f"Scoring {found.name}", "Use their own methods.")
    own = {name: None for name in ("data", "counter", "correction") if hasattr(found, name)}
    return replace(found, **own)


def _reader(found: Any, data: DataFrame, item: str, time: str | None) -> Callable[[Any], Any]:
    """Check a frame, and return what reads its blocks for some patterns."""
    is_ordered = isinstance(found, SequentialPatterns)
    if time is not None and not is_ordered:
        raise OptionError("`time=` is for sequential patterns.")
    if found.vocabulary.are_conditions:
        return lambda block: block
    if is_ordered and found.origin.reading.keys() - {"sequence", "time", "event", "target"}:
        raise not_on_spark("Reading sequences with the options that these patterns remember")
    check_lists(as_lists(data, item, ("", None), time), item, (1, 2) if is_ordered else (1,))
    names = {"items": own_name(data, item, "item")}
    names |= {} if time is None else {"times": own_name(data, time, "time")}
    read = sequences_in if is_ordered else baskets_in
    return lambda block: read(pl.DataFrame({new: block[old] for new, old in names.items()}))


def _beside(
    data: DataFrame,
    compute: Callable[[pl.DataFrame], tuple[Any, pl.DataFrame]],
    like: pl.DataFrame,
    least_rows: int = 0,
) -> DataFrame:
    """Put new columns beside those rows of each block that `compute` names."""
    added = {name.lower() for name in like.columns}
    if clashes := [name for name in data.columns if name.lower() in added]:
        raise OptionError(f"The frame has {listed(clashes)} already. Rename or drop that.")
    step = max(_ROWS_AT_ONCE, least_rows)

    def extend(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        # The user's own columns stay in Arrow, so that every type comes back as it was.
        for table in tables(batches):
            for own in (table.slice(start, step) for start in range(0, len(table), step)):
                rows, new = compute(pl.DataFrame(own))
                own = own if isinstance(rows, slice) else own.take(rows.to_numpy())
                columns = [*own.columns, *for_spark(new).columns]
                yield from pa.table(columns, [*own.column_names, *new.columns]).to_batches()

    return data.mapInArrow(extend, types.StructType([*data.schema, *schema_of(like)]))


def _recounted(found: Any, n_rows: int, counts: dict[str, Any]) -> Any:
    """Put new counts in a result. The measures that need more than those stay as ``mined_*``."""
    origin = replace(found.origin, n_rows=n_rows, evaluated=True, ranking=[], remarks=[])
    counts |= {name: found.counts[name] for name in origin.labels}
    earlier = found.earlier or {f"mined_{name}": found.column(name) for name in found.measures}
    new = replace(found, counts=counts, origin=origin, measures=(), earlier=earlier)
    flat, tested = Correction.flat(len(found)), replace(origin, n_tests=len(found))
    if isinstance(new, Contrasts | Rules):
        p_values = flat.adjusted(new.column("p_value"), new.column("size"))
        new = replace(new, origin=tested, counts=counts | {"p_adjusted": p_values})
    for name in found.measures:
        with suppress(OptionError):
            new = new.with_measures(name)
    return new
