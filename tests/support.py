"""What many tests share."""

import os
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import strategies as st

import patmine as pm

KINDS = ("frequent", "closed", "maximal", "generator")
T7 = "BEF | BCD | AEF | ABCDE | BCDE | BCDEF | ABCDEF"
DATA = Path(os.environ.get("PATMINE_DATA", Path(__file__).parents[2] / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="public data is absent; set PATMINE_DATA")


def letters(text):
    """Baskets of one-letter items: '2*ab | c' is ab, ab and c."""
    parts = re.findall(r"(?:(\d+)\*)?([A-Za-z]+)", text)
    return [list(basket) for copies, basket in parts for _ in range(int(copies or 1))]


def random_baskets(rows, items, density, seed=0):
    table = np.random.default_rng(seed).random((rows, items)) < density
    return [np.flatnonzero(row).tolist() for row in table]


def counts_of(found):
    frame = found.to_polars()
    counts = dict(zip(map(frozenset, frame["pattern"].to_list()), frame["count"], strict=True))
    assert len(counts) == len(found), "an itemset is repeated"
    return counts


def spelt(found):
    return {"".join(row["pattern"]): row["count"] for row in found}


def rules_of(found):
    rules = {
        (frozenset(r["antecedent"]), frozenset(r["consequent"])): (
            r["count"],
            r["antecedent_count"],
            r["consequent_count"],
        )
        for r in found.with_measures("antecedent_count", "consequent_count")
    }
    assert len(rules) == len(found), "a rule is repeated"
    return rules


def contents(data, **options):
    return pm.read_baskets(data, **options).to_polars()["items"].to_list()


@st.composite
def small_baskets(draw):
    """Few items, in rows that are repeated enough to need each width of bitset."""
    items = draw(st.sampled_from(["abcdefgh", range(8), [-5, 0, 7, 70_000, 10**12, 3, 4]]))
    rows = st.tuples(st.sets(st.sampled_from(items)), st.sampled_from([1, 1, 1, 1, 2, 3, 40, 150]))
    return [sorted(row) for row, copies in draw(st.lists(rows, max_size=12)) for _ in range(copies)]


@st.composite
def item_lists(draw, baskets, *names):
    items = sorted(set().union(*baskets))
    chosen = {}
    for name in names if items else ():
        if draw(st.integers(0, 2)) == 2:
            most = {"must_contain": 2, "exclude": 2}.get(name)
            chosen[name] = draw(st.lists(st.sampled_from(items), unique=True, max_size=most))
    if "exclude" in chosen:
        chosen["exclude"] = [
            i for i in chosen["exclude"] if i not in chosen.get("must_contain", ())
        ]
    return chosen


@st.composite
def limits(draw, baskets, least_size=0):
    query = draw(item_lists(baskets, "must_contain", "only", "exclude"))
    query["min_count"] = draw(st.integers(1, 4) | st.integers(1, len(baskets) + 1))
    if draw(st.booleans()):
        query["min_size"] = draw(st.integers(least_size, 4))
    if draw(st.booleans()):
        query["max_size"] = draw(st.integers(query.get("min_size", max(least_size, 1)), 6))
    return query


def mixed_table(seed, rows, n_classes=2):
    """Return a frame with numbers, categories, dates and gaps, and classes that depend on it."""
    random = np.random.default_rng(seed)
    x, z, colours = (
        random.random(rows).round(2),
        random.normal(size=rows),
        random.integers(4, size=rows),
    )
    frame = pl.DataFrame(
        {
            "x": np.where(random.random(rows) < 0.1, np.nan, x),
            "z": z.astype(np.float32),
            "whole number": random.integers(6, size=rows),
            "colour": np.array(["red", "green", "blue", None])[colours].tolist(),
            "flag": random.random(rows) < 0.5,
            "day": np.datetime64("2024-01-01") + random.integers(90, size=rows),
        },
        nan_to_null=True,
    )
    codes = (x > 0.5) * 1 + (z > 0.6) + (colours == 0)
    codes = np.where(random.random(rows) < 0.05, random.integers(3, size=rows), codes)
    codes = (codes > 1) * 1 if n_classes == 2 else codes.clip(max=2)
    return frame, np.array([f"c{code}" for code in codes])
