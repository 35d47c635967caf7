"""Synthetic baskets after Agrawal and Srikant (1994), the kind named like T10I4D100K."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s
from patmine.core.errors import OptionError, quoted
from patmine.core.kernel import kernel
from patmine.core.limits import MOST_ENTRIES, MOST_ITEMS, check_limit
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.io.encode import RawBaskets, encode
from patmine.io.reading import Reading

_NAME = re.compile(r"T([1-9]\d{0,3})I([1-9]\d{0,2})D([1-9]\d{0,11})([KM]?)", re.IGNORECASE)
_DRAWS = 1 << 20


def agrawal_srikant(
    name: str = "T10I4D100K", *, items: int = 1000, patterns: int = 2000, seed: int = 0
) -> Baskets:
    """Generate baskets by filling them with planted patterns, each with some items dropped.

    Parameters
    ----------
    name
        ``T`` and the mean size of a basket, ``I`` and the mean size of a pattern, then ``D`` and
        the number of baskets, which may end in ``K`` or ``M``.
    items
        The number of items to draw from. They are the integers from 0.
    patterns
        The number of planted patterns.
    seed
        Chooses the data. With one seed, a larger set starts with the baskets of a smaller one.

    Examples
    --------
    >>> len(agrawal_srikant("T10I4D2K"))
    2000
    """
    if not (match := _NAME.fullmatch(name)):
        raise OptionError(f"{quoted(name)} is not a name like T10I4D100K or T40I10D2M.")
    length, pattern_size = int(match[1]), int(match[2])
    baskets = int(match[3]) * {"": 1, "K": 10**3, "M": 10**6}[match[4].upper()]
    check_limit(baskets * (length + 1), MOST_ENTRIES, "baskets and items in them")
    check_limit(whole_number("items", items, 1), MOST_ITEMS, "different items")
    random = np.random.default_rng(whole_number("seed", seed, 0))
    planted = _plant(random, whole_number("patterns", patterns, 1), pattern_size, items)
    weights = random.exponential(size=patterns)
    corruption = random.normal(0.5, 0.1**0.5, patterns).clip(0, 0.99)

    parts: list[Ragged] = []
    while (missing := baskets - sum(map(len, parts))) > 0:
        sizes = np.maximum(random.poisson(length, _DRAWS // (4 * length)), 1)[:missing]
        picks = random.choice(patterns, _DRAWS // 4, p=weights / weights.sum())
        out = Ragged(np.zeros(len(sizes) + 1, np.int64), np.empty(_DRAWS, np.int32))
        draws = random.random(_DRAWS)
        made = _fill(
            *planted.for_kernel(), corruption, sizes, picks, draws, out.offsets, out.values
        )
        if not made:
            raise OptionError("The patterns are too small to fill baskets of that size.")
        parts.append(out.take(slice(made)))
    raw = RawBaskets(Ragged.concatenate(parts), pl.int_range(items, eager=True))
    return replace(encode(raw, Reading()), notes=(f"Generated as {name}.",))


def _plant(random: np.random.Generator, count: int, mean_size: int, items: int) -> Ragged:
    """Draw the patterns. Each takes a share of its items from the one before."""
    planted: list[Array] = [np.empty(0, np.int64)]
    for size in random.poisson(mean_size, count).clip(1, items):
        shared = min(round(size * min(random.exponential(0.5), 1)), len(planted[-1]))
        kept = random.choice(planted[-1], shared, replace=False)
        fresh = np.asarray(random.choice(items, size, replace=False))
        planted.append(np.concatenate([kept, fresh[~np.isin(fresh, kept)]])[:size])
    return Ragged.from_lengths([len(pattern) for pattern in planted[1:]], np.concatenate(planted))


@kernel
def _fill(
    starts: Int64s,
    items: Int32s,
    corruption: Array,
    sizes: Int64s,
    picks: Int64s,
    draws: Array,
    ends: Int64s,
    out: Int32s,
) -> int:
    """Fill baskets of about the given sizes, and return how many the random numbers lasted for."""
    basket = top = drawn = 0
    for pattern in picks:
        size = starts[pattern + 1] - starts[pattern]
        if basket == len(sizes) or drawn + 2 * size + 2 > len(draws):
            break
        wanted = size
        while wanted and draws[drawn] < corruption[pattern]:
            wanted -= 1
            drawn += 1
        drawn += 2
        # A pattern that does not fit goes in anyway half of the time, and else in the next basket.
        filled = top - ends[basket]
        if filled and filled + wanted > sizes[basket] and draws[drawn - 1] < 0.5:
            basket += 1
            ends[basket] = top
            if basket == len(sizes):
                break
        for place in range(size):
            if draws[drawn + place] * (size - place) < wanted:
                out[top] = items[starts[pattern] + place]
                top += 1
                wanted -= 1
        drawn += size
        if top - ends[basket] >= sizes[basket]:
            basket += 1
            ends[basket] = top
    return basket
