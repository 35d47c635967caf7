"""Baskets and sequences in a Spark frame: their blocks, and the outline that the driver holds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl
from pyspark.sql import Column, DataFrame, types
from pyspark.sql import functions as sql

from patmine.core.arrays import Array, int64s
from patmine.core.errors import InputError, OptionError, near_matches, quoted
from patmine.core.limits import MOST_SPARK_ROWS, check_limit
from patmine.core.names import find_name
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.data.clock import Clock
from patmine.data.sequences import Sequences
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.encode import RawBaskets, encode, plain_spelling, trimmed, vocabulary_of
from patmine.io.events import RawEvents, in_order
from patmine.io.reading import Reading
from patmine.io.times import ticks_of
from patmine.spark.blocks import Blocks, Store

Data = TypeVar("Data", Baskets, Sequences)

_SPACE = r"[\h\v\u200b\ufeff]++"  # in Java's spelling
_TIMES = (types.IntegralType, types.DateType, types.TimestampType, types.TimestampNTZType)


@dataclass(frozen=True, eq=False, repr=False)
class BasketOutline(Baskets):
    """All that a plan asks of baskets, without their rows. `entries` counts their items."""

    n_rows: int = 0
    longest: int = 0
    entries: int = 0

    def __len__(self) -> int:
        return self.n_rows


@dataclass(frozen=True, eq=False, repr=False)
class SequenceOutline(Sequences):
    """All that a plan asks of sequences. `whole` outlines them as baskets."""

    whole: Any = None

    def __len__(self) -> int:
        return len(self.whole)

    @property
    def item_counts(self) -> Any:
        """For each code, the sequences that hold it."""
        return self.whole.item_counts

    @property
    def is_single(self) -> bool:
        """Whether every event is one item."""
        return bool(self.whole.entries == len(self.events))

    @property
    def rows(self) -> Ragged:
        """One row, as long as the longest."""
        return Ragged.from_lengths([self.whole.longest], np.empty(self.whole.longest, "V0"))


@dataclass(frozen=True, eq=False)
class Spread(Generic[Data]):
    """Data on a cluster, in the codes of one vocabulary. Its items may be some `integers`."""

    outline: Data
    blocks: Blocks[Data]
    integers: Any = pl.Int64

    @property
    def size(self) -> BasketOutline:
        """The outline of the rows as baskets."""
        outline: Any = self.outline
        size: BasketOutline = getattr(outline, "whole", outline)
        return size


def column(frame: DataFrame, name: str, option: str) -> Column:
    """Return the column that an option names, in any letter case."""
    return frame["`" + own_name(frame, name, option).replace("`", "``") + "`"]


def own_name(frame: DataFrame, name: str, option: str) -> str:
    """Return a column's name as the frame spells it."""
    if not isinstance(frame, DataFrame):
        raise InputError(f"This takes a Spark DataFrame, not a {type(frame).__name__}.")
    if name in frame.columns:
        return name
    if (position := find_name(frame.columns, str(name))) is None:
        hint = near_matches(name, frame.columns)
        raise OptionError(f"`{option}=` names {quoted(name)}, which is no column. {hint}")
    return frame.columns[position]


def as_lists(frame: DataFrame, item: str, key: tuple[str, Any], time: str | None) -> DataFrame:
    """Return the column ``items``, and any ``times``. With a `key`, lines are gathered by it."""
    named = {"items": column(frame, item, "item")}
    named |= {} if time is None else {"times": column(frame, time, "time")}
    columns, (option, names) = [own.alias(name) for name, own in named.items()], key
    if names is None:
        return frame.select(*columns)
    names = [names] if isinstance(names, str) else names
    keys = [_key(frame, name, option).alias(f"key{i}") for i, name in enumerate(names)]
    timed = frame if time is None else frame.filter(named["times"].isNotNull())
    lines = timed.select(*keys, sql.struct(*columns).alias("line")).dropna()
    lists = lines.groupBy(*lines.columns[:-1]).agg(sql.collect_list("line").alias("lines"))
    return lists.select(*(lists["lines"][name].alias(name) for name in named))


def _key(frame: DataFrame, name: str, option: str) -> Column:
    """Return a column of keys without the space around texts. What is then empty is null."""
    key = column(frame, name, option)
    if not isinstance(frame.schema[own_name(frame, name, option)].dataType, types.StringType):
        return key
    return sql.nullif(sql.regexp_replace(key, f"^{_SPACE}|{_SPACE}$", ""), sql.lit(""))


def check_lists(frame: DataFrame, item: str, depths: tuple[int, ...]) -> None:
    """Refuse items that are not integers or texts in arrays of some depth, and odd times."""
    kind, depth = _elements(frame)
    if depth not in depths or not isinstance(kind, types.IntegralType | types.StringType):
        key = "sequence" if depths[1:] else "basket"
        raise InputError(
            f"{quoted(item)} gives {frame.schema['items'].dataType.simpleString()}, not an array "
            f"of integers or texts. If each line has one item, name its owner in `{key}=`."
        )
    for times in (field.dataType for field in frame.schema if field.name == "times"):
        if not (isinstance(times, types.ArrayType) and isinstance(times.elementType, _TIMES)):
            raise InputError(
                f"`time=` gives {times.simpleString()}, where each event needs a timestamp, a "
                "date or a whole number. Cast it."
            )


def _elements(frame: DataFrame) -> tuple[types.DataType, int]:
    """Return the type of the items, and how deep in arrays they are."""
    kind, depth = frame.schema["items"].dataType, 0
    while isinstance(kind, types.ArrayType):
        kind, depth = kind.elementType, depth + 1
    return kind, depth


def _flat(lists: pl.Series) -> tuple[Array, pl.Series]:
    lengths = lists.list.len().fill_null(0).to_numpy()
    return lengths, lists.drop_nulls().explode(empty_as_null=False)


def baskets_in(
    block: pl.DataFrame, rename: Callable[[RawBaskets], RawBaskets] = replace
) -> Baskets:
    """Read a block of baskets, in codes of its own."""
    return encode(rename(RawBaskets.of(*_flat(block["items"]))), Reading())


def sequences_in(
    block: pl.DataFrame, rename: Callable[[RawBaskets], RawBaskets] = replace
) -> Sequences:
    """Read a block of sequences, in codes of its own."""
    lengths, events = _flat(block["items"])
    sizes, items = (
        _flat(events) if events.dtype.is_nested() else (np.ones(len(events), int), events)
    )
    owners = np.repeat(np.arange(len(block)), lengths)
    raw = RawEvents(rename(RawBaskets.of(sizes, items)), owners, len(block))
    if "times" in block:
        counts, times = _flat(block["times"])
        if (counts != lengths).any() or times.has_nulls():
            raise InputError("Each event needs one time, and some in `time=` lack theirs.")
        clock = Clock()
        if times.dtype.is_temporal():
            times, clock = ticks_of(times, owners, None, Reading())
        raw = replace(raw, times=int64s(times.to_numpy()).copy(), clock=clock)
    return in_order(raw, Reading(), merges_ties=True)


def _dated(data: Any) -> Any:
    """Read times such as 20240131 as dates, if all in a block are so."""
    if getattr(data, "times", None) is None or data.clock != Clock():
        return data
    days, clock = ticks_of(pl.Series(data.times), data.times, None, Reading())
    is_dated = clock.shown_as == pl.Date
    return replace(data, times=days.to_numpy(writable=True), clock=clock) if is_dated else data


class _Block(NamedTuple):
    """Data whose items are in their plain spelling, and the uses of each spelling."""

    data: Any
    spellings: pl.DataFrame


class _Census(NamedTuple):
    """The counts of some blocks. `sizes` are their rows, events and entries."""

    items: pl.DataFrame
    spellings: pl.DataFrame
    sizes: Array
    longest: int
    clock: Clock | None


def spread(frame: DataFrame, read: Callable[..., Data], store: Store) -> Spread[Data]:
    """Read the blocks of a frame, and count their items."""
    blocks = Blocks.of(frame).map(partial(_block, read)).stored(store)
    if not (parts := blocks.map(_census).merged(_joined)):
        raise InputError("The frame has no rows.")
    census = _joined(parts)
    check_limit(int(census.sizes[0]), MOST_SPARK_ROWS, "rows")
    # Of the spellings that differ only in their quotes or spaces, the commonest stands.
    spellings = census.spellings.sort(-pl.col("uses"), "name").unique("item", keep="first")
    items = census.items.join(spellings, on="item")
    vocabulary = vocabulary_of(items["name"])
    codes = vocabulary.codes_of(items["name"])
    recode = partial(_recoded, vocabulary, items["item"], codes)
    outline = _outline(census._replace(items=items), vocabulary, codes)
    is_long = isinstance(_elements(frame)[0], types.LongType)
    coded = blocks.map(recode) if census.clock == Clock() else blocks.map(recode).map(_dated)
    return Spread(outline, coded, pl.Int64 if is_long else pl.Int32)


def _block(read: Callable[..., Any], frame: pl.DataFrame) -> _Block:
    spellings = []

    def plainly(raw: RawBaskets) -> RawBaskets:
        names = plain = raw.names
        if names.dtype == pl.String:
            plain = plain_spelling(names := trimmed(names).str.normalize("NFC"))
        uses = np.bincount(raw.rows.values + 1, minlength=len(names) + 1)[1:]
        spellings.append(pl.DataFrame({"item": plain, "name": names, "uses": uses}))
        return replace(raw, names=plain)

    data = read(frame, plainly)
    return _Block(data, spellings[0].drop_nulls().filter(pl.col("uses") > 0))


def _census(block: _Block) -> _Census:
    data = block.data
    events = getattr(data, "events", data)
    counts = {"rows": data.item_counts, "events": events.item_counts}
    items = pl.DataFrame({"item": data.vocabulary.names} | counts).filter(pl.col("rows") > 0)
    sizes = np.array([len(data), len(events), len(data.rows.values)])
    longest = int(data.rows.lengths.max(initial=0))
    return _Census(items, block.spellings, sizes, longest, getattr(_dated(data), "clock", None))


def _joined(parts: list[_Census]) -> _Census:
    items, spellings, sizes, longest, clocks = zip(*parts, strict=True)
    return _Census(
        pl.concat(items).group_by("item").sum(),
        pl.concat(spellings).group_by("item", "name").sum(),
        np.sum(sizes, axis=0),
        max(longest),
        clocks[0] if clocks.count(clocks[0]) == len(clocks) else Clock(),
    )


def _outline(census: _Census, vocabulary: Vocabulary, codes: Array) -> Any:
    rows, events, entries = census.sizes.tolist()
    none = Ragged(np.zeros(1, np.int64), np.empty(0, np.int32))

    def outline(of: str, **sizes: Any) -> BasketOutline:
        counts = np.zeros(len(vocabulary), np.int64)
        counts[codes] = census.items[of].to_numpy()
        return BasketOutline(none, vocabulary, counts, entries=entries, **sizes)

    whole = outline("rows", n_rows=rows, longest=census.longest)
    if census.clock is None:
        return whole
    each = outline("events", n_rows=events, noun="event")
    return SequenceOutline(each, none.offsets, clock=census.clock, whole=whole)


def _recoded(vocabulary: Vocabulary, items: pl.Series, codes: Array, block: _Block) -> Any:
    data = block.data
    events: Baskets = getattr(data, "events", data)
    new = events.vocabulary.names.replace_strict(items, codes, default=UNKNOWN)
    # Only the order of spellings can differ from that of their plain forms.
    rows = events.rows.with_values(new.cast(pl.Int32).to_numpy()[events.rows.values])
    rows = rows if new.filter(new != UNKNOWN).is_sorted() else rows.rising()
    counts = np.bincount(rows.values, minlength=len(vocabulary))
    events = replace(events, rows=rows, vocabulary=vocabulary, item_counts=counts)
    return replace(data, events=events) if isinstance(data, Sequences) else events
