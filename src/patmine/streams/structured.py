"""Spark Structured Streaming as a source. Its rows pass through the driver, where the miner is."""

from collections.abc import Callable
from itertools import islice
from os import PathLike
from typing import Any

from patmine.core.errors import InputError, OptionError, quoted
from patmine.streams.base import LOG
from patmine.streams.following import MOST_AT_ONCE, Miner, resume
from patmine.streams.sources import checked_separator

_NAME = "spark"


def follow_spark(
    miner: Miner,
    frame: Any,
    *,
    state: str | PathLike[str],
    separator: str | None = None,
    on_batch: Callable[[Miner], object] = lambda _: None,
    on_malformed: Callable[[str], object] = LOG.warning,
) -> Any:
    """Return a writer that feeds a miner, to which you add a trigger before you `start` it.

    The state is saved with the number of each micro-batch, so one that Spark runs again after a
    crash is passed over.

    Parameters
    ----------
    miner
        It is changed in place, on another thread: read it in `on_batch`.
    frame
        A streaming DataFrame. A column "value" of text or bytes, if it is the only one, is parsed
        like a line. Otherwise each row is a record with named fields, such as "items".
    state
        A file for the miner. Spark's checkpoint is the folder of that name with ".spark" added.
    separator
        What stands between the items of a "value". Without it, a value is JSON.
    on_batch
        Is given the miner after each micro-batch.
    on_malformed
        Is told what is wrong with each record that is set aside. By default it is logged.
    """
    separator, path = checked_separator(separator), resume(miner, state).resolve()
    checkpoint = path.with_name(f"{path.name}.spark")
    if _NAME in miner.offsets and not checkpoint.exists():
        raise OptionError(
            f"The state needs Spark's checkpoint, {quoted(checkpoint.name)}, beside it."
        )
    is_raw = frame.dtypes in ([("value", "string")], [("value", "binary")])

    def take(batch: Any, number: int) -> None:
        last = miner.offsets.get(_NAME, -1)
        if number not in (last, last + 1):
            raise InputError(
                f"Spark is at micro-batch {number}, but the state needs {last + 1}. They are not "
                f"of the same run. Remove {quoted(checkpoint.name)} and the state, to start again."
            )
        rows = batch.toLocalIterator()
        records = (_value(row[0]) if is_raw else row.asDict() for row in rows)
        while some := list(islice(records, MOST_AT_ONCE)):
            # Spark wants all of a batch to be read, even one that was taken before.
            for fault in miner.absorb(some, separator) if number > last else ():
                on_malformed(fault)
        miner.offsets[_NAME] = number
        miner.save(path)
        on_batch(miner)

    return frame.writeStream.foreachBatch(take).option("checkpointLocation", checkpoint.as_uri())


def _value(value: str | bytes | None) -> bytes:
    return value.encode() if isinstance(value, str) else bytes(value or b"")
