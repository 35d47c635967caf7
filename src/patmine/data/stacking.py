"""Bringing several data sets' columns, or their items, to one type and one spelling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.decimals import Decimals
from patmine.core.errors import InputError, quoted
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.data.values import TEXT, as_category, in_words, kind_of_column
from patmine.data.vocabulary import UNKNOWN, Vocabulary


def stacked_column(parts: list[pl.Series], is_aside: bool) -> pl.Series:
    """Stack columns in a type that holds them all."""
    name, filled = parts[0].name, [p for p in parts if p.null_count() < len(p)] or parts[:1]
    kinds = list(dict.fromkeys(map(kind_of_column, filled)))
    if TEXT in kinds or len(kinds) > 1:
        texts = [part.cast(pl.String) for part in parts]
        joined = as_category(pl.concat(texts))
        # Codes like 1, 2 and 2b are numbers in a table that has no 2b.
        distinct = [set(text.unique().drop_nulls()) for text in texts] if len(kinds) > 1 else []
        if distinct and not is_aside and not set.intersection(*filter(None, distinct)):
            raise InputError(
                f"Column {quoted(name)} holds {in_words(kinds[0])} in one table and "
                f"{in_words(kinds[1])} in another. Correct it, or name it in `ignore=`."
            )
        return joined
    empty = [pl.DataFrame({"cells": part.clear()}) for part in filled]
    dtype = pl.concat(empty, how="vertical_relaxed").dtypes[0]
    # By way of its digits, a 32-bit 0.7 stays 0.7.
    parts = [p.cast(pl.String) if p.dtype == pl.Float32 != dtype else p for p in parts]
    return pl.concat([part.cast(dtype, strict=False) for part in parts], rechunk=True)


def in_one_case(column: pl.Series) -> pl.Series:
    """Merge the texts that differ only in letter case, under the first of them."""
    if kind_of_column(column) != TEXT:
        return column
    text = pl.first().cast(pl.String)
    return as_category(column.to_frame().select(text.first().over(text.str.to_lowercase()))[:, 0])


def joined_items(parts: Sequence[Baskets]) -> tuple[Vocabulary, list[Array]]:
    """Return the items that occur, and each part's codes among them. They match as in the first."""
    first, lists = parts[0], []
    for part in parts:
        names, labelled = part.vocabulary.names, part.vocabulary.labelled
        known = pl.Series(first.translate(part.vocabulary)).replace(UNKNOWN, None)
        own = pl.DataFrame({"item": names, "code": names if labelled is None else labelled})
        lists.append(
            own.with_columns(old=first.vocabulary.names.gather(known), uses=part.item_counts)
        )
    name = pl.coalesce("old", "item")
    key = name.cast(pl.String).str.to_lowercase() if first.ignore_case else name
    items = pl.concat(lists, how="vertical_relaxed").with_columns(item=name.first().over(key))
    used = items.filter(pl.col("uses") > 0).unique("item", keep="first").sort("item")
    vocabulary = replace(
        Vocabulary.of(used["item"]),
        labelled=None if first.vocabulary.labelled is None else used["code"].cast(pl.String),
        are_conditions=all(part.vocabulary.are_conditions for part in parts),
        habits=first.vocabulary.habits,
    )
    codes = np.split(vocabulary.codes_of(items["item"]), np.cumsum([len(own) for own in lists]))
    return vocabulary, codes[:-1]


def stacked_baskets(parts: Sequence[Baskets]) -> Baskets:
    """Put each part's baskets after those of the one before."""
    vocabulary, codes = joined_items(parts)
    rows = Ragged.concatenate(
        [
            part.rows.with_values(own[part.rows.values])
            for part, own in zip(parts, codes, strict=True)
        ]
    )
    # Two spellings in one basket may now be one item.
    width = max(len(vocabulary), 1)
    cells, places = np.unique(rows.owners * width + rows.values, return_inverse=True)
    rows = Ragged.from_lengths(
        np.bincount(cells // width, minlength=len(rows)), int32s(cells % width)
    )
    amounts = [np.divide(*part.utilities) for part in parts if part.utilities]
    return Baskets(
        rows,
        vocabulary,
        np.bincount(rows.values, minlength=len(vocabulary)),
        utilities=Decimals.of(np.bincount(places, np.concatenate(amounts)))
        if len(amounts) == len(parts)
        else None,
    )
