"""Lines that share a key, gathered into baskets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.io.encode import RawBaskets, as_integers_if_all, trimmed
from patmine.io.reading import Reading

NO_KEY = ["NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "None", "\\N"]


def key_frame(columns: Sequence[pl.Series], is_text: bool) -> pl.DataFrame:
    """Return the key of each line, with blank parts as nulls."""

    def blanked(column: pl.Series) -> pl.Series:
        if column.dtype != pl.String:
            return column.fill_nan(None) if column.dtype.is_float() else column
        column = trimmed(column)
        # Among words, NA may be a region. Among numbers, it is how R writes a blank.
        if is_text and column.head(100).str.contains(r"\d").any():
            return column.set(column.is_in(NO_KEY).fill_null(False), None)
        return column

    return pl.DataFrame(
        blanked(column).rename(column.name or f"basket {i}") for i, column in enumerate(columns, 1)
    )


def group_lines(
    lines: RawBaskets, columns: Sequence[pl.Series], is_kept: Array, is_text: bool, reading: Reading
) -> RawBaskets:
    """Join the kept lines of each key, in the order that keys first appear."""
    keys = key_frame(columns, is_text)
    has_key = keys.select(pl.all_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    reading.set_aside(int(np.count_nonzero(is_kept & ~has_key)), "line without a key")
    kept = np.flatnonzero(is_kept & has_key)
    if len(kept) < len(keys):
        keys, lines = keys[kept], lines.take(kept)

    # Lines of one basket mostly stand together, so only the first of each run is hashed.
    changes = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    starts = np.flatnonzero(keys.select(changes).to_series().to_numpy())
    keys, lines = keys[starts], lines.joined(np.append(starts, len(kept)))
    runs = keys.select(key=pl.struct(pl.all())).with_row_index("run")
    runs = runs.group_by("key", maintain_order=True).agg("run")
    owner_of_run = np.arange(len(keys))
    if len(runs) < len(keys):
        members = Ragged.from_series(runs["run"])
        lines = lines.take(members.values).joined(members.offsets)
        owner_of_run[members.values] = np.repeat(np.arange(len(runs)), members.lengths)
    if reading.basket_columns:
        owners = np.full(len(is_kept), -1)
        owners[kept] = np.repeat(owner_of_run, np.diff(starts, append=len(kept)))
        lines = replace(lines, owners=owners)

    ids = runs["key"].struct.unnest()
    if is_text:
        ids = pl.DataFrame(map(as_integers_if_all, ids))
    return replace(lines, keys=ids.to_series() if ids.width == 1 else ids.to_struct("basket"))
