"""Streams to test on, and a miner of each kind."""

import numpy as np
import polars as pl
from hypothesis import strategies as st

from patmine import streams

BASKET = st.sets(st.sampled_from("abcdef"), max_size=4).map(sorted)
BASKETS = st.lists(BASKET, max_size=40)
QUICK = {"population": 16, "generations": 12}
MINERS = {
    "lossy": lambda: streams.LossyCounting(min_support=0.1, error=0.05, buckets=3),
    "items": lambda: streams.LossyItems(min_support=0.1, error=0.05, buckets=1),
    "exact": lambda: streams.IncrementalItemsets(min_support=0.1, kind="closed", size=70),
    "timed": lambda: streams.IncrementalItemsets(min_count=5, duration="1m"),
    "weighted": lambda: streams.IncrementalItemsets(
        min_count=20, kind="weighted-maximal", weights={"a": 0.5, "b": 2}
    ),
    "damped": lambda: streams.DampedWindow(min_support=0.2, half_life=20),
    "tilted": lambda: streams.TiltedWindows(min_support=0.2, error=0.1, batch_size=30),
    "emerging": lambda: streams.EmergingPatterns(size=60, min_count=6, min_growth=1.5),
    "fepds": lambda: streams.FEPDS(target="y", batch_size=120, **QUICK),
    "ce3p-mds": lambda: streams.CE3PMDS(target="y", batch_size=120, **QUICK),
}


def records_for(name, count=400):
    """The same records for ever, since the stored states hold their first 250."""
    if name in ("fepds", "ce3p-mds"):
        rows = (
            {"x": i * 37 % 101, "z": i * 11 % 53, "c": "pqr"[i * i % 7 % 3]} for i in range(count)
        )
        return [row | {"y": "up" if row["x"] > 50 else "down"} for row in rows]
    baskets = [
        [c for k, c in enumerate("abcdefg", 2) if (i * i + i // 50) % k == 0] for i in range(count)
    ]
    return [{"items": basket, "time": i} for i, basket in enumerate(baskets)]


def planted(rows, first, second, seed=0, columns=6):
    """Rows whose class is "yes" where one column is high and another is low, but for noise."""
    random = np.random.default_rng(seed)
    cells = random.random((columns, rows))
    is_yes = ((cells[first] > 0.5) & (cells[second] < 0.5)) ^ (random.random(rows) < 0.05)
    frame = pl.DataFrame({f"x{i}": column for i, column in enumerate(cells)})
    return frame.with_columns(y=pl.Series(["no", "yes"]).gather(is_yes.astype(int)))


def outcome(miner):
    return miner.status, miner.result().to_text().rows()
