"""Rows with classes in a Spark frame, and the outline that a contrast query is planned on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql

from patmine.contrast.groups import PERIODS, Groups, read_groups
from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, listed, quoted
from patmine.core.limits import MOST_SPARK_ROWS, check_limit
from patmine.core.names import find_name
from patmine.core.options import several
from patmine.data.baskets import Baskets
from patmine.data.language import Language, Terms, Wording
from patmine.data.table import Table
from patmine.data.values import NUMBER, Values
from patmine.data.vocabulary import Vocabulary
from patmine.io.table import read_like, read_table
from patmine.spark.blocks import Blocks, Store
from patmine.spark.options import Resources, not_on_spark
from patmine.spark.reading import baskets_in, check_lists, column, own_name, spread

_MOST_TARGETS = 10_000
_NO_CLASS = -1
_NOT_FLAT = (types.ArrayType, types.MapType, types.StructType, types.BinaryType)


@dataclass(frozen=True, eq=False, repr=False)
class TableOutline(Table):
    """A table's size and conditions. Once those are known, a column has its least and greatest."""

    n_rows: int = 0
    describe: Any = None

    def __len__(self) -> int:
        return self.n_rows

    def language(self, target: str | None = None, classes: Array | None = None) -> Language:
        """Have the executors choose the conditions."""
        described = self.describe(self.wording)
        self.columns.update({terms.column: ends for terms, ends in described})
        return Language(tuple(terms for terms, _ in described), self.wording.habits)


@dataclass(frozen=True, eq=False)
class GroupsOutline(Groups):
    """Groups whose rows are on a cluster.

    Attributes
    ----------
    blocks_for, store, resources
        On the driver: their blocks, read for some vocabulary; where to keep more; and what the
        tasks that count may use.
    """

    blocks_for: Any = None
    store: Any = None
    resources: Any = None

    @classmethod
    def of(cls, data: Any, classes: _Classes, *handles: Any) -> GroupsOutline:
        """Outline data whose classes have been counted."""
        first = np.int16(np.argmax(classes.sizes))
        codes = np.broadcast_to(first, int(classes.sizes.sum()))
        outline = cls(data, classes.column, classes.names, codes, None, (), *handles)
        vars(outline)["sizes"] = classes.sizes
        return outline

    def __reduce__(self) -> Any:
        # Pickling would write out the codes, which are one number seen many times.
        data = self.data
        data = replace(data, describe=None) if isinstance(data, TableOutline) else data
        classes = _Classes(self.column, self.names, self.sizes, None, None)
        return GroupsOutline.of, (data, classes)


@dataclass(frozen=True, eq=False)
class _Classes:
    """The classes, and the code of each value of the target."""

    column: str | None
    names: list[Any]
    sizes: Array
    values: Any
    codes: Any

    def codes_of(self, targets: pl.Series) -> Array:
        codes = targets.replace_strict(self.values, self.codes, default=_NO_CLASS)
        return codes.fill_null(_NO_CLASS).to_numpy()

    def grouped(self, data: Any, codes: Array) -> list[Groups]:
        rows = np.flatnonzero(codes != _NO_CLASS)
        groups = Groups(data, self.column, self.names, codes)
        return [groups if len(rows) == len(codes) else groups.take(rows)] * bool(len(rows))


def with_target(data: DataFrame, after: DataFrame | None, target: Any) -> tuple[DataFrame, str]:
    """Return one frame, and the name of its column of classes."""
    if after is None:
        if not isinstance(target, str):
            raise OptionError("Name the column of classes in `target=`, or give two frames.")
        return data, own_name(data, target, "target")
    if target is not None:
        raise OptionError("Contrast two data sets, or the classes of a `target=`, but not both.")
    if not (shared := [name for name in data.columns if name in after.columns]):
        raise InputError("The tables have no column in common.")
    period = "_".join(["period", max(shared, key=len)])
    first, second = (
        frame.select(*(column(frame, name, "after") for name in shared), sql.lit(i).alias(period))
        for i, frame in enumerate([data, after])
    )
    return first.union(second), period


def spread_groups(
    frame: DataFrame,
    target: str,
    is_period: bool,
    item: str | None,
    numeric: bool | None,
    reading: dict[str, Any],
    store: Store,
    resources: Resources,
) -> GroupsOutline:
    """Read a table or, with an `item`, baskets. `reading` holds keywords of `read_table`."""
    if item is not None:
        own = column(frame, item, "item").alias("items")
        frame, name = frame.select(own, column(frame, target, "target").alias("class")), "class"
        check_lists(frame, item, (1,))
    else:
        flat = (field.name for field in frame.schema if not isinstance(field.dataType, _NOT_FLAT))
        frame, name = frame.select(*(column(frame, own, "target") for own in flat)), target
        if name not in frame.columns or len(frame.columns) == 1:
            raise InputError("A table needs columns of plain values. Name any baskets in `item=`.")
    stored = Blocks.of(frame).stored(store)
    classes = _classes(stored, name, numeric)
    classes = replace(classes, column=None if is_period else target)
    classes = replace(classes, names=PERIODS) if is_period else classes
    check_limit(n_rows := int(classes.sizes.sum()), MOST_SPARK_ROWS, "rows")
    if item is not None:
        baskets = spread(frame, partial(_labelled_baskets, classes), store)

        def grouped(block: Baskets) -> list[Groups]:
            assert block.classes is not None
            return classes.grouped(block, block.classes.to_numpy())

        blocks = baskets.blocks.flat_map(grouped)
        return GroupsOutline.of(baskets.outline, classes, lambda _: blocks, store, resources)

    def read(vocabulary: Vocabulary, block: pl.DataFrame) -> list[Groups]:
        return classes.grouped(read_like(block, vocabulary), classes.codes_of(block[name]))

    names = [own for own in frame.columns if own != name]
    table = TableOutline(
        {own: pl.Series(own, [None]) for own in frame.columns},
        wording=_read_alone(pl.DataFrame({"": [0]}), reading, names).wording,
        n_rows=n_rows,
        describe=partial(_described, stored, names, name, classes, reading),
    )
    return GroupsOutline.of(
        table, classes, lambda own: stored.flat_map(partial(read, own)), store, resources
    )


def _classes(blocks: Blocks[pl.DataFrame], target: str, numeric: bool | None) -> _Classes:
    """Count the values of the target, and read them as one machine would."""

    def joined(parts: list[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(parts).group_by("value").sum().head(_MOST_TARGETS + 1)

    counts = blocks.map(lambda block: block[target].rename("value").value_counts()).merged(joined)
    if not counts:
        raise InputError("The frame has no rows.")
    whole = joined([part.cast({"count": pl.Int64}) for part in counts]).drop_nulls()
    if not len(whole):
        raise InputError("No row has a target.")
    groups = read_groups(read_table({"target": whole["value"]}), None, "target", numeric)
    if groups.is_numeric:
        raise not_on_spark("A numeric target", "`numeric=False` makes each of its values a class.")
    whole = whole[groups.data.ids]
    sizes = np.bincount(groups.codes, whole["count"], len(groups.names)).astype(np.int64)
    return _Classes(None, groups.names, sizes, whole["value"], groups.codes.astype(np.int64))


def _labelled_baskets(classes: _Classes, block: pl.DataFrame, rename: Any) -> Baskets:
    codes = classes.codes_of(block["class"])
    baskets = baskets_in(block.filter(codes != _NO_CLASS), rename)
    return replace(baskets, classes=pl.Series(codes[codes != _NO_CLASS]))


def _read_alone(frame: pl.DataFrame, reading: dict[str, Any], names: list[str]) -> Table:
    """Read one of the named columns, with those keywords of `read_table` that concern it."""

    def is_own(name: str) -> bool:
        if (place := find_name(names, str(name))) is None:
            raise OptionError(f"There is no column {quoted(name)}. There are {listed(names)}.")
        return names[place] in frame

    cuts = reading["cuts"]
    if not isinstance(cuts, str):
        cuts = {name: at for name, at in cuts.items() if is_own(name)}
    categories = [*filter(is_own, several(reading["categories"]))]
    own: dict[str, Any] = reading | {"cuts": cuts, "categories": categories}
    return read_table(frame, **own)


def _described(
    blocks: Blocks[pl.DataFrame],
    names: list[str],
    target: str,
    classes: _Classes,
    reading: dict[str, Any],
    wording: Wording,
) -> list[tuple[Terms, pl.Series]]:
    """Send the values of each column to one task, which cuts them just as one machine would."""

    def deal(block: pl.DataFrame) -> Iterator[tuple[int, int, pl.DataFrame]]:
        codes = classes.codes_of(block[target])
        for turn, name in enumerate(names):
            pairs = pl.DataFrame({"value": block[name], "class": codes})
            yield turn % places, turn, pairs.group_by(pl.all()).len().with_columns(turn=turn)

    def describe(parts: Iterable[pl.DataFrame]) -> Iterator[tuple[int, Terms, pl.Series]]:
        for turn, own in groupby(parts, lambda part: part["turn"][0]):
            pairs = pl.concat(own)
            rows = np.repeat(np.arange(len(pairs)), pairs["len"])
            cells, codes = pairs["value"].rename(names[turn])[rows], pairs["class"].to_numpy()[rows]
            table = _read_alone(cells.to_frame(), reading, names)
            chosen = replace(table.wording, method=wording.method, negations=wording.negations)
            table = replace(table, wording=chosen)
            table = table if _NO_CLASS not in codes else table.take(codes != _NO_CLASS)
            for terms in table.language(None, codes[codes != _NO_CLASS]).terms:
                yield turn, terms, _ends(terms, cells, table)

    places = min(len(names), 2 * blocks.slots)
    described = blocks.flat_map(deal).dealt(places).through(describe).gathered()
    return [(terms, ends) for _, terms, ends in sorted(described, key=lambda each: each[0])]


def _ends(terms: Terms, cells: pl.Series, table: Table) -> pl.Series:
    """Return the least and the greatest number of a column, or else one of its values."""
    if terms.cuts and cells.dtype == pl.String:
        # Each block would have to guess the decimal mark, or the order of day and month, alone.
        raise InputError(
            f"Column {quoted(cells.name)} holds numbers or dates as text. Cast it, drop it, or "
            "name it in `categories=`."
        )
    values = Values.of(typed := table.column(cells.name))
    if values.kind != NUMBER or not len(finite := values.filled[np.isfinite(values.filled)]):
        return typed.head(1)
    return pl.Series(cells.name, np.array([finite.min(), finite.max()]))
