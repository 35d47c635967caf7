"""Feeding a miner from a source, with a state that lets it go on after any crash."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from patmine.core.errors import OptionError, listed, quoted
from patmine.core.options import as_path, not_negative, whole_number
from patmine.io.table import read_table
from patmine.streams.base import LOG, StreamMiner, load
from patmine.streams.baskets import BasketMiner, read_batch
from patmine.streams.sources import Source, source_of

Miner = TypeVar("Miner", bound=StreamMiner)

MOST_AT_ONCE = 1 << 16  # records


def follow(
    miner: Miner,
    source: Any,
    *,
    state: str | PathLike[str] | None = None,
    every: int = 100_000,
    save_every: float = 5.0,
    on_malformed: Callable[[str], object] = LOG.warning,
) -> Iterator[Miner]:
    """Feed a miner, and yield it after every so many records and at the end.

    Parameters
    ----------
    miner
        It is changed in place.
    source
        An iterable of records, a path, an open file, baskets, a table, `Lines` or `Kafka`.
    state
        A file for the miner and its offsets. If it exists, the stream goes on from there.
    every
        The records between two results.
    save_every
        The seconds between two saves of the state.
    on_malformed
        Is told what is wrong with each record that is set aside. By default it is logged.

    Examples
    --------
    >>> from patmine.streams import IncrementalItemsets
    >>> records = [["tea"], ["jam", "tea"], "oops", ["tea"]]
    >>> for miner in follow(IncrementalItemsets(min_count=2), records, on_malformed=print):
    ...     print(miner.result()[0])
    Record 3: 'oops' is not a list of items.
    {'pattern': ['tea'], 'count': 3, 'support': 1.0}
    """
    path = None if state is None else resume(miner, state)
    pace = whole_number("every", every, 1), not_negative("save_every", save_every)
    read = read_batch if isinstance(miner, BasketMiner) else read_table
    return _following(miner, source_of(source, read), path, *pace, on_malformed)


def resume(miner: StreamMiner, state: str | PathLike[str]) -> Path:
    """Put a miner where its saved state is, or start that state. Return the path."""
    if not (path := as_path(state)).exists():
        miner.save(path)
        return path
    saved, shown = load(path), quoted(str(path))
    own, theirs = (each.settings | {"miner": each.name} for each in (miner, saved))
    if differing := [name for name in own | theirs if own.get(name) != theirs.get(name)]:
        raise OptionError(
            f"{shown} holds {saved!r}, which differs in {listed(differing)}. Give the same "
            "options, or another `state=`."
        )
    if miner.n_rows or miner.n_records:
        if (miner.status, miner.offsets) != (saved.status, saved.offsets):
            raise OptionError(
                f"The miner has had other rows than the one in {shown}. Give a new miner, to go on "
                "from that file, or another `state=`."
            )
        return path
    vars(miner).update(vars(saved))
    return path


def _following(
    miner: Miner,
    source: Source,
    path: Path | None,
    every: int,
    save_every: float,
    on_malformed: Callable[[str], object],
) -> Iterator[Miner]:
    saved, due, shown = miner.n_records, time.monotonic() + save_every, None

    def save() -> None:
        nonlocal saved, due
        if path is not None and saved != miner.n_records:
            miner.save(path)
            saved, due = miner.n_records, time.monotonic() + save_every

    with ExitStack() as closing:
        source.open(miner.offsets.get(source.name), closing)
        is_whole = True  # a miner that was stopped within a batch must not be saved
        closing.callback(lambda: save() if is_whole else None)
        while (
            batch := source.read(min(every - miner.n_records % every, MOST_AT_ONCE))
        ) is not None:
            is_whole = False
            faults = _feed(miner, batch, source.separator)
            miner.offsets[source.name], is_whole = source.offset, True
            for fault in faults:
                on_malformed(fault)
            if len(batch) and miner.n_records % every == 0:
                shown = miner.n_records
                yield miner
            if time.monotonic() >= due:
                save()
    if shown != miner.n_records:
        yield miner


def _feed(miner: StreamMiner, batch: Any, separator: str | None) -> list[str]:
    """Give a miner records to check, or rows that were read already, and list the faults."""
    if isinstance(batch, list):
        return miner.absorb(batch, separator)
    miner.update(batch)
    miner.n_records += len(batch)
    return []
