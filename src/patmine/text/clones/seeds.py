"""The shortest sequential patterns that can start a copy, grown a statement at a time."""

from typing import NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Int32s, Int64s, int32s, int64s
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.text.clones.source import Code

_BYTES_AN_OCCURRENCE = 120


class Seeds(NamedTuple):
    """The statements at which each pattern starts, rising, with the number of all after the last.

    Row ``i`` of `offsets` and `slots` says where statement ``i`` is among those `starts`.
    """

    starts: Int32s
    offsets: Int64s
    slots: Int64s


def seeds_of(code: Code, min_tokens: int, max_skips: int, run: Run) -> Seeds:
    """Find the patterns that just reach `min_tokens`, and start at two statements or more."""
    files, shapes, sizes = (np.append(a, [-1, -1]) for a in (code.files, code.shapes, code.sizes))
    every = np.arange(len(code), dtype=np.int32)
    columns = {"pattern": int64s(code.shapes), "start": every, "end": every, "tokens": code.sizes}
    level = pl.DataFrame(columns).with_columns(skips=pl.lit(0, pl.Int32))
    pattern, start, tokens = pl.col("pattern"), pl.col("start"), pl.col("tokens")
    lists = [Ragged.from_lists([], np.int32)]
    while len(level):
        run.check_room(_BYTES_AN_OCCURRENCE * len(level))
        level = level.filter(start.min().over(pattern) < start.max().over(pattern))
        whole = level.filter(tokens >= min_tokens).group_by(pattern).agg(start.unique().sort())
        lists.append(Ragged.from_series(whole["start"]))
        short = level.filter(tokens < min_tokens)
        prefixes, ends = int64s(short["pattern"].rank("dense").to_numpy()), short["end"].to_numpy()
        longer = [
            short.with_columns(
                pattern=prefixes << 32 | shapes[ends + step],
                end=ends + step,
                tokens=tokens + sizes[ends + step],
                skips=pl.col("skips") + step - 1,
            ).filter(pl.col("skips") <= max_skips, files[ends + step] == files[ends])
            for step in (1, 2)
        ]
        # Of the occurrences with the same ends, all skip as many, and so grow alike.
        level = pl.concat(longer).unique(["pattern", "start", "end"])
    found = Ragged.concatenate(lists)
    starts = int32s(np.insert(found.values, found.offsets[1:], len(code)))
    slots = np.flatnonzero(starts < len(code))
    own = Ragged.from_pairs(starts[slots], slots, len(code))
    return Seeds(starts, own.offsets, int64s(own.values))
