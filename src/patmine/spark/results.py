"""Results as Spark frames, and the way back."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from patmine.core.catalogue import result_class
from patmine.core.errors import InputError, OptionError, listed
from patmine.core.ragged import Ragged
from patmine.data.vocabulary import Vocabulary
from patmine.patterns.base import Patterns
from patmine.patterns.batch import regrouped
from patmine.patterns.origin import Origin
from patmine.patterns.stream import Found
from patmine.spark.blocks import Blocks

_KEY = "patmine"
_LARGE = 1 << 14  # patterns, which are worth a batch of their own
# The counts that no column shows, from those that do.
_HIDDEN: dict[str, Callable[[int], pl.Expr]] = {
    "antecedent_count": lambda n: pl.col("count") / pl.col("confidence"),
    "consequent_count": lambda n: n * pl.col("confidence") / pl.col("lift"),
    "rows_target": lambda n: n * pl.col("base_rate"),
    "rows_other": lambda n: n * (1 - pl.col("base_rate")),
}


def bare(batch: Patterns) -> dict[str, Any]:
    """Return the fields of a batch that are not those of the whole result."""
    return {"parts": batch.parts, "counts": batch.counts}


def gathered(batches: Blocks[Found], like: Found) -> Iterator[Found]:
    """Bring a few patterns to the driver, such as the best of each unit."""
    return (replace(like, **own) for own in batches.map(bare).gathered())


def frame_of(batches: Blocks[Found], like: Found, integers: Any = pl.Int64) -> DataFrame:
    """Return the frame of a result whose batches stay on the executors.

    `integers` is the type of the user's own items, unless they are texts.
    """

    def in_arrow(own: Iterable[Found]) -> Iterator[pa.RecordBatch]:
        dressed = (replace(like, **bare(batch)) for batch in own)
        for is_large, run in groupby(dressed, lambda batch: len(batch) >= _LARGE):
            for batch in run if is_large else regrouped(run):
                yield from for_spark(batch.to_polars(), integers).to_batches()

    return batches.through(in_arrow).to_frame(_schema(like, integers))


def frame_of_few(session: SparkSession, found: Patterns, integers: Any = pl.Int64) -> DataFrame:
    """Return the frame of a result that the driver holds, in its order."""
    table: Any = for_spark(found.to_polars(), integers)
    return session.createDataFrame(table, _schema(found, integers))


def for_spark(frame: pl.DataFrame, integers: Any = pl.Int64) -> pa.Table:
    """Put a frame in the Arrow types that Spark takes. `integers` is the type of those in lists."""
    types: Any = {
        name: _plain(dtype, integers if dtype.is_nested() else pl.Int64)
        for name, dtype in frame.schema.items()
    }
    table = frame.cast(types).to_arrow()
    return table.cast(pa.schema([(field.name, _small(field.type)) for field in table.schema]))


def schema_of(frame: pl.DataFrame, integers: Any = pl.Int64) -> StructType:
    """Return the Spark schema of a frame."""
    return from_arrow_schema(for_spark(frame.clear(), integers).schema, prefer_timestamp_ntz=True)


def to_local(result: DataFrame) -> Any:
    """Bring a result of `patmine.spark`, or some of its rows, to the driver as `Patterns`.

    It then saves, shows and scores as a loaded result does.
    """
    fields = result.schema if isinstance(result, DataFrame) else []
    if not (described := [field.metadata[_KEY] for field in fields if _KEY in field.metadata]):
        raise InputError("This is not a result of patmine.spark, or it has lost its patterns.")
    description, frame = json.loads(described[0]), pl.DataFrame(result.toArrow())
    kind, origin = result_class(description["result"]), Origin(**description["origin"])
    if lacking := [name for name in description["columns"] if name not in frame]:
        raise InputError(f"The result has lost {listed(lacking)}. Keep all its columns.")
    vocabulary = Vocabulary.of(pl.concat(_items(frame[name]) for name in kind.part_names))
    if description["are_conditions"]:
        vocabulary = replace(vocabulary, are_conditions=True)

    def codes(lists: pl.Series) -> Ragged:
        values: Any = vocabulary.codes_of(_items(lists)).astype(vocabulary.code_type)
        return Ragged.from_lengths(lists.list.len().to_numpy(), values)

    hidden = {name: _HIDDEN[name](origin.n_rows) for name in kind.count_names if name not in frame}
    frame = frame.with_columns(**{name: own.round().cast(pl.Int64) for name, own in hidden.items()})
    counts = {c.name: c.to_numpy() for c in frame if c.name in {*description["facts"], *hidden}}
    for name, values in origin.labels.items():
        counts[name] = frame[name].replace_strict(values, np.arange(len(values))).to_numpy()
    parts = (
        {name: codes(frame[name]) for name in kind.part_names}
        if kind.is_flat
        else kind.encoded(frame, codes, vocabulary, origin)
    )
    # Spark's filters leave no trace, so the patterns must not pass for a whole answer.
    found = kind(parts, counts, vocabulary, replace(origin, selected=True), ())
    for name in description["measures"]:
        with suppress(OptionError):
            found = found.with_measures(name)
    return found.sort()


def _schema(like: Patterns, integers: Any) -> StructType:
    schema = schema_of(like.take(slice(0)).to_polars(), integers)
    description = {
        "result": like.name,
        "origin": asdict(like.origin),
        "columns": schema.names,
        "measures": like.measures,
        "facts": [name for name in like.counts if name not in like.origin.labels],
        "are_conditions": like.vocabulary.are_conditions,
    }
    schema[0].metadata = {_KEY: json.dumps(description)}
    return schema


def _items(lists: pl.Series) -> pl.Series:
    return _items(lists.explode(empty_as_null=False)) if lists.dtype.is_nested() else lists


def _plain(dtype: Any, integers: Any) -> Any:
    if isinstance(dtype, pl.List):
        return pl.List(_plain(dtype.inner, integers))
    return pl.String if dtype == pl.Enum else integers if dtype.is_integer() else dtype


def _small(dtype: pa.DataType) -> pa.DataType:
    if pa.types.is_large_list(dtype):
        return pa.list_(pa.field("element", _small(dtype.value_type)))
    return pa.string() if pa.types.is_large_string(dtype) else dtype
