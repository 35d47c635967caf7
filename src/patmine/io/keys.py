"""Lines that share a key, gathered into baskets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.io.encode import RawBaskets, as_integers_if_all, trimmed
from patmine.io.reading import Reading

_NO_KEY = ["NA", "N/A", "#N/A", "NULL", "null", "NaN", "nan", "None", "\\N"]


def key_frame(columns: Sequence[pl.Series], is_text: bool) -> pl.DataFrame:
    """Return the key of each line, with blank parts as nulls."""

    def blanked(column: pl.Series) -> pl.Series:
        if column.dtype != pl.String:
            return column.fill_nan(None) if column.dtype.is_float() else column
        column = trimmed(column)
        # Among words, NA may be a region. Among numbers, it is how R writes a blank.
        if is_text and column.head(100).str.contains(r"\d").any():
            return column.set(column.is_in(_NO_KEY).fill_null(False), None)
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
    rows, is_kept = lines.rows, is_kept & has_key
    if not is_kept.all():
        keys, rows = keys.filter(is_kept), rows.take(np.flatnonzero(is_kept))

    # Lines of one basket mostly stand together, so only the first of each run is hashed.
    changes = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    starts = np.flatnonzero(keys.select(changes).to_series().to_numpy())
    keys, rows = keys[starts], Ragged(rows.offsets[np.append(starts, len(rows))], rows.values)
    runs = keys.select(key=pl.struct(pl.all())).with_row_index("run")
    runs = runs.group_by("key", maintain_order=True).agg("run")
    if len(runs) < len(keys):
        members = Ragged.from_series(runs["run"])
        rows = rows.take(members.values)
        rows = Ragged(rows.offsets[members.offsets], rows.values)

    ids = runs["key"].struct.unnest()
    if is_text:
        ids = pl.DataFrame(map(as_integers_if_all, ids))
    return replace(
        lines, rows=rows, keys=ids.to_series() if ids.width == 1 else ids.to_struct("basket")
    )
