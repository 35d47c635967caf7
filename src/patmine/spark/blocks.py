"""Python objects that are spread over a cluster, each a few megabytes of arrays.

Spark moves and stores them as bytes, so the JVM never walks through their rows.
"""

from __future__ import annotations

import io
import pickle
import re
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.errors import PythonException
from pyspark.sql import DataFrame, SparkSession

from patmine.core import errors
from patmine.core.arrays import Array
from patmine.core.ragged import Ragged

Value = TypeVar("Value")
Other = TypeVar("Other")

_BLOCK_BYTES = 1 << 23
_MOST_MERGED = 64  # by the driver, or by one task
_SCHEMA = "place int, turn int, block binary"


class Store(ExitStack):
    """What one query keeps on the executors. Spark can always make it again from the source."""

    def kept_for(self, result: DataFrame) -> DataFrame:
        """Keep it past the end of the query, for as long as a lazy result is in use."""
        later = self.pop_all()

        def close() -> None:
            with suppress(Exception):  # the session may have ended
                later.close()

        # The collector may run in the midst of this thread's own call to the JVM.
        weakref.finalize(result, Thread(target=close, daemon=True).start).atexit = False
        return result


@dataclass(frozen=True, eq=False)
class Blocks(Generic[Value]):
    """The values that `read` makes of each partition of a frame. Steps run in one Python task."""

    frame: DataFrame
    read: Callable[[Iterable[pa.RecordBatch]], Iterable[Value]]

    @staticmethod
    def of(frame: DataFrame) -> Blocks[pl.DataFrame]:
        """Divide the rows of a frame into blocks."""
        return Blocks(frame, tables).map(lambda table: pl.DataFrame(table).rechunk())

    def __reduce__(self) -> Any:
        # A job may travel to the executors with its handles, which are useless there.
        return type(None), ()

    @property
    def session(self) -> SparkSession:
        """The session of the frame."""
        return self.frame.sparkSession

    @property
    def slots(self) -> int:
        """The number of tasks that the cluster runs at once."""
        return self.session.sparkContext.defaultParallelism

    def through(self, step: Callable[[Iterable[Value]], Iterable[Other]]) -> Blocks[Other]:
        """Pass the values of each partition through a function."""
        read = self.read
        return Blocks(self.frame, lambda batches: step(read(batches)))

    def map(self, function: Callable[[Value], Other]) -> Blocks[Other]:
        """Apply a function to each value."""
        return self.through(partial(map, function))

    def flat_map(self, function: Callable[[Value], Iterable[Other]]) -> Blocks[Other]:
        """Put the values that a function makes of each value in its place."""
        return self.through(lambda values: (new for old in values for new in function(old)))

    def to_frame(self, schema: Any) -> DataFrame:
        """Make a frame of values that are Arrow batches."""
        read: Any = self.read
        return self.frame.mapInArrow(lambda batches: iter(read(batches)), schema)

    def stored(self, store: Store) -> Blocks[Value]:
        """Keep the values in the executors' memory or on their disks, for several passes."""
        frame = self._packed().persist()
        store.callback(frame.unpersist)
        return Blocks(frame, _unpacked)

    def dealt(self, places: int, *extra: Any) -> Blocks[Any]:
        """Send values ``(place, turn, value)`` to their places, where they come up by turn.

        The `extra` values are the driver's, and go to the first place.
        """
        frame = self.map(lambda dealt: _packed(*dealt)).to_frame(_SCHEMA)  # type: ignore[misc]
        if extra:
            own = pa.Table.from_batches([_packed(0, 0, value) for value in extra])
            frame = frame.union(self.session.createDataFrame(own).coalesce(1))
        frame = frame.repartitionById(places, "place").sortWithinPartitions("turn")
        return Blocks(frame, _unpacked)

    def gathered(self) -> list[Value]:
        """Bring the values to the driver."""
        with _own_errors():
            return [pickle.loads(row.block) for row in self._packed().collect()]

    def merged(self, merge: Callable[[list[Value]], Value]) -> list[Value]:
        """Bring a few values to the driver, which stand for all. `merge` makes one of several."""

        def merge_all(values: Iterable[Value]) -> list[Value]:
            held: list[Value] = []
            for value in values:
                held = [merge([*held, value])]
            return held

        blocks = self.through(merge_all)
        with _own_errors():  # after a shuffle, Spark runs the frame to learn its partitions
            n_partitions = self.frame.rdd.getNumPartitions()
        if n_partitions > _MOST_MERGED:
            blocks = Blocks(blocks._packed().repartition(_MOST_MERGED), _unpacked).through(
                merge_all
            )
        return blocks.gathered()

    def total(self, count: Callable[[Value], Array]) -> Array:
        """Add up an array that is computed from each value."""
        total: Array = np.sum(self.map(count).merged(partial(np.sum, axis=0)), axis=0)
        return total

    def _packed(self) -> DataFrame:
        return self.map(partial(_packed, 0, 0)).to_frame(_SCHEMA)


def tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Join Spark's small batches into blocks."""
    held: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        held.append(batch)
        if sum(each.nbytes for each in held) >= _BLOCK_BYTES:
            yield pa.Table.from_batches(held)
            held = []
    if held:
        yield pa.Table.from_batches(held)


def _packed(place: int, turn: int, value: Any) -> pa.RecordBatch:
    keys = (pa.array([key], pa.int32()) for key in (place, turn))
    return pa.record_batch([*keys, pa.array([_pickled(value)])], ["place", "turn", "block"])


def _unpacked(batches: Iterable[pa.RecordBatch]) -> Iterator[Any]:
    return (pickle.loads(block.as_buffer()) for batch in batches for block in batch["block"])


class _Pickler(pickle.Pickler):
    """Writes ragged arrays in their narrowest types, since they are most of a shuffle."""

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, Ragged):
            return NotImplemented
        return _ragged, (_narrowed(value.lengths), _narrowed(value.values), value.values.dtype)


def _pickled(value: Any) -> bytes:
    _Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return file.getvalue()


def _narrowed(numbers: Array) -> Array:
    if numbers.min(initial=0) < 0:
        return numbers
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def _ragged(lengths: Array, values: Array, dtype: Any) -> Ragged:
    return Ragged.from_lengths(lengths, values.astype(dtype))


@contextmanager
def _own_errors() -> Iterator[None]:
    """Raise an executor's `PatmineError` as itself, and not as a page of tracebacks."""
    try:
        yield
    except PythonException as error:
        if own := re.search(r"^patmine\.core\.errors\.(\w+): (.*)", str(error), re.MULTILINE):
            raise getattr(errors, own[1])(own[2]) from None
        raise
