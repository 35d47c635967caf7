"""Tables whose baskets run across their columns: one-hot, or with an item in each cell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import listed
from patmine.core.ragged import Ragged
from patmine.io.amounts import MISSING, POSITIVE, UNREADABLE, ZERO, signs_of
from patmine.io.columns import Columns, are_numbered, is_key_name
from patmine.io.encode import RawBaskets, plain_values
from patmine.io.keys import group_lines
from patmine.io.onehot import read_one_hot
from patmine.io.reading import Reading

_SAMPLE = 1000


def read_wide(
    table: Columns, n_keys: int, loaded: list[pl.Series], row_numbers: Array, reading: Reading
) -> RawBaskets:
    """Read the loaded columns of a table, of which the first `n_keys` are the user's key."""
    # Spreadsheets save blank columns with no name.
    keys, columns = loaded[:n_keys], [c for c in loaded[n_keys:] if c.name or c.count()]
    if not keys:
        are_ids = [_are_ids(column, position) for position, column in enumerate(columns)]
        keys = [column for column, is_id in zip(columns, are_ids, strict=True) if is_id][-1:]
        columns = [column for column, is_id in zip(columns, are_ids, strict=True) if not is_id]
    layout = (reading.layout or _layout_of(columns, bool(keys))) if columns else None
    if layout is None:
        raise table.in_doubt()
    if layout == "one-hot":
        raw = read_one_hot(columns, row_numbers, reading)
    else:
        reading.notes.append("Read a basket on each row, with an item in each cell.")
        raw = _read_ragged(columns, table.is_text)
    if not keys:
        return replace(raw, keys=table.index)
    reading.notes.append(f"Took the baskets' ids from {listed(key.name for key in keys)}.")
    return group_lines(raw, keys, np.ones(len(raw.rows), bool), table.is_text, reading)


def _are_ids(column: pl.Series, position: int) -> bool:
    """Whether a column holds ids, and not the ticks of an item called "order" or "bill"."""
    if not is_key_name(column.name) or column.dtype.is_nested():
        return False
    distinct = column.n_unique()
    return distinct > max(2, len(column) / 2) or (position == 0 and distinct == len(column))


def _layout_of(columns: Sequence[pl.Series], has_key: bool) -> str | None:
    head = [column.head(_SAMPLE) for column in columns[:_SAMPLE]]
    if any(column.dtype.is_nested() for column in head):
        return None
    cells = pl.concat([plain_values(column).cast(pl.String) for column in head])
    signs = signs_of(cells).reshape(len(head), -1)
    is_numbered = are_numbered([column.name for column in columns])
    if np.count_nonzero((signs == UNREADABLE).any(axis=1)) * 4 > len(head):
        return "ragged" if is_numbered else None
    if cells.drop_nulls().n_unique() <= 2 and not cells.str.contains("[2-9]").any():
        return "one-hot"
    # Baskets of item numbers fill their cells from the left, and hold a 0 once at most.
    is_left_packed = (np.diff((signs == MISSING).astype(np.int8), axis=0) >= 0).all()
    most_zeros = np.count_nonzero(signs == ZERO, axis=0).max()
    if is_numbered and MISSING in signs and is_left_packed and most_zeros < 2:
        return "ragged"
    # Numbers that are never 0 are more likely ids than quantities.
    is_there = np.isin(signs, (POSITIVE, UNREADABLE))
    looks_like_ids = not has_key and head[0].n_unique() > 2 and is_there[0].all()
    return None if looks_like_ids or is_there.all() else "one-hot"


def _read_ragged(columns: Sequence[pl.Series], is_text: bool) -> RawBaskets:
    plain = [plain_values(column) for column in columns]
    dtype = pl.String if any(c.dtype == pl.String and c.count() for c in plain) else pl.Int64
    items = pl.concat([column.drop_nulls().cast(dtype) for column in plain])
    rows = np.concatenate([column.is_not_null().arg_true().to_numpy() for column in plain])
    raw = RawBaskets.of(np.array([len(items)]), items, is_text=is_text)
    return replace(raw, rows=Ragged.from_pairs(rows, raw.rows.values, len(columns[0])))
