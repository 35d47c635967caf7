"""A stand-in for Spark in this process, so that the units can be tried on hundreds of cases.

It keeps what matters to them: partitions of Arrow batches, and functions that travel as bytes.
"""

import pickle
from types import SimpleNamespace

import numpy as np
import polars as pl
import pyarrow as pa
from polars.testing import assert_frame_equal
from pyspark import cloudpickle
from pyspark.sql import DataFrame

from patmine.spark.results import for_spark, schema_of


class Session:
    sparkContext = SimpleNamespace(defaultParallelism=1)  # noqa: N815

    def createDataFrame(self, table, schema=None):  # noqa: N802
        return Frame(lambda: [table.to_batches()], schema)


class Column(SimpleNamespace):
    def alias(self, name):
        return Column(own=self.own, name=name)


class Frame:
    __class__ = DataFrame
    sparkSession = Session()  # noqa: N815

    def __init__(self, partitions, schema=None):
        self.partitions, self.schema = partitions, schema

    @classmethod
    def of(cls, columns, n_parts=3):
        frame = pl.DataFrame(columns)
        parts = [frame[rows] for rows in np.array_split(np.arange(len(frame)), n_parts)]
        made = cls(lambda: [for_spark(part).to_batches() for part in parts], schema_of(frame))
        made.source, made.n_parts, made.columns = frame, n_parts, frame.columns
        return made

    def __getitem__(self, name):
        return Column(own=name.strip("`"), name=name.strip("`"))

    def select(self, *columns):
        return Frame.of({c.name: self.source[c.own] for c in columns}, self.n_parts)

    @property
    def rdd(self):
        return SimpleNamespace(getNumPartitions=lambda: 1)

    def mapInArrow(self, function, schema):  # noqa: N802
        sent = cloudpickle.dumps(function)
        return Frame(
            lambda: [list(pickle.loads(sent)(iter(part))) for part in self.partitions() if part],
            schema,
        )

    def persist(self):
        held = self.partitions()
        return Frame(lambda: held)

    def unpersist(self):
        return self

    def coalesce(self, _):
        return self

    def union(self, other):
        return Frame(lambda: self.partitions() + other.partitions(), self.schema)

    def repartitionById(self, count, name):  # noqa: N802
        def partitions():
            batches = [batch for part in self.partitions() for batch in part][::-1]
            return [[b for b in batches if b[name][0].as_py() == place] for place in range(count)]

        return Frame(partitions)

    def sortWithinPartitions(self, name):  # noqa: N802
        return Frame(
            lambda: [sorted(p, key=lambda b: b[name][0].as_py()) for p in self.partitions()]
        )

    def collect(self):
        rows = (row for part in self.partitions() for batch in part for row in batch.to_pylist())
        return [SimpleNamespace(**row) for row in rows]

    def toArrow(self):  # noqa: N802
        from pyspark.sql.pandas.types import to_arrow_schema

        rows = [vars(row) for row in self.collect()]
        return pa.Table.from_pylist(rows, to_arrow_schema(self.schema))


def assert_same(frame, local, *, ordered=False):
    """Check that a Spark frame has the rows and the columns of a local result."""
    found = pl.DataFrame(frame.toArrow())
    wanted = pl.DataFrame(
        for_spark(local if isinstance(local, pl.DataFrame) else local.to_polars())
    )
    wanted = wanted.drop("median_time", strict=False)
    assert found.schema == wanted.schema
    if not ordered:
        keys = [name for name, dtype in wanted.schema.items() if not dtype.is_float()]
        found, wanted = found.sort(keys), wanted.sort(keys)
    assert_frame_equal(found, wanted, rel_tol=1e-9, abs_tol=0)
