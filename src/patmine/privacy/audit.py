"""What the counts in a release give away about the itemsets that are not in it."""

from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.itemsets.deduction import deduce, rules_on
from patmine.itemsets.ranked import NOTHING, Found
from patmine.itemsets.result import Itemsets
from patmine.itemsets.subsets import ABSENT, CountIndex
from patmine.itemsets.trie import Level, Trie
from patmine.patterns.base import Patterns
from patmine.privacy.sets import named_sets
from patmine.rules.result import NegativeRules, Rules

_MOST_ITEMS = 10


def audit(release: Patterns, itemsets: Any = None, *, max_size: int = 6) -> pl.DataFrame:
    """Bound the counts that a reader of some itemsets or rules can deduce.

    The result has each `pattern`, its `low` and `high` bounds, and whether they meet, as `exact`.
    A reader who knows more, such as the threshold or another release, may do better.

    Parameters
    ----------
    release
        The itemsets or rules that would be published, with their counts and number of rows.
    itemsets
        The sets to keep secret: lists of items, or texts like "tea, jam". By default, the sets that
        are not released although all their subsets are, and that provably occur.
    max_size
        The most items in the sets that are tried by default.

    Examples
    --------
    >>> from patmine import mine_itemsets
    >>> singles = mine_itemsets([["a", "b"]] * 7 + [["a"], ["b"], ["c"]], min_count=2, max_size=1)
    >>> audit(singles).rows()
    [(['a', 'b'], 6, 8, False)]
    """
    known, vocabulary = _known(release), release.vocabulary
    if itemsets is None:
        if whole_number("max_size", max_size, 1) > _MOST_ITEMS:
            raise OptionError(f"`max_size=` is at most {_MOST_ITEMS} here.")
        sets, low, high = _on_border(known, len(vocabulary), release.n_rows, max_size)
    else:
        sets = named_sets(itemsets, vocabulary, "itemsets")
        low, high = np.array(
            [_bounds(known, sets.row(i), release.n_rows) for i in range(len(sets))]
        ).T
    patterns = vocabulary.decode(sets.with_values(sets.values.astype(vocabulary.code_type)))
    frame = pl.DataFrame({"pattern": patterns, "low": low, "high": high, "exact": low == high})
    return frame if itemsets is not None else frame[np.lexsort([-low, high - low])]


def _known(release: Patterns) -> Found:
    """List every set whose count the release states."""
    if isinstance(release, Rules) and not isinstance(release, NegativeRules):
        sides = [*release.parts.values()]
        sets = Ragged.concatenate([Ragged.side_by_side(sides).rising(), *sides])
        return Found(sets, np.concatenate([release.counts[name] for name in release.count_names]))
    if not isinstance(release, Itemsets) or "count_high" in release.counts:
        raise OptionError("An audit is of itemsets or of rules, with their true counts.")
    # A whole condensed answer states the counts of all that it stands for.
    with suppress(OptionError):
        if release.guarantee.count_of == "exact":
            release = release.expand()
    return Found(release.parts["pattern"], release.counts["count"])


def _on_border(
    known: Found, n_items: int, n_rows: int, max_size: int
) -> tuple[Ragged, Array, Array]:
    run = Run(progress=False, advice="Name the sets to audit, or lower `max_size=`.")
    index = CountIndex(known.sets, known.counts + 1, n_items, run)

    def count(level: Level) -> Array:
        stated = index.counts(Found.of(level.sets, level.counts).sets)
        return stated - 1 if level.size else np.array([n_rows])

    trie = Trie(n_items, count, run)
    pieces, highs = [NOTHING], [NOTHING.counts]
    for level in trie.candidates(0, max_size):
        is_hidden = level.counts == ABSENT - 1
        trie.keep(level.where(~is_hidden))
        if level.size > 1 and is_hidden.any():
            hidden = level.where(is_hidden)
            low, high, _, _ = deduce(trie, hidden, rules_on(range(level.size), None))
            pieces.append(Found.of(hidden.sets, low).where(low > 0))
            highs.append(high[low > 0])
    found = Found.concatenate(pieces)
    return found.sets, found.counts, np.concatenate(highs)


def _bounds(known: Found, itemset: Array, n_rows: int) -> tuple[int, int]:
    """Solve for the rows of each mix of items. With all subsets, it is the deduction rules."""
    from scipy.optimize import LinearConstraint, milp

    if len(itemset) > _MOST_ITEMS:
        raise OptionError(f"Only sets of up to {_MOST_ITEMS} items can be audited.")
    bits = np.zeros(int(known.sets.values.max(initial=itemset.max())) + 1, np.int64)
    bits[itemset] = 1 << np.arange(len(itemset))
    shared = known.sets.with_values(bits[known.sets.values]).sums()
    mixes = np.arange(1 << len(itemset))
    least, most = np.zeros(len(mixes)), np.full(len(mixes), float(n_rows))
    least[0] = n_rows
    # A set with other items too shows only that its part of this one is at least as common.
    np.maximum.at(least, shared, known.counts)
    is_inside = np.bitwise_count(shared) == known.sets.lengths
    most[shared[is_inside]] = known.counts[is_inside]
    limits = LinearConstraint(mixes & mixes[:, None] == mixes[:, None], least, most)
    low, high = (
        sign * milp(sign * (mixes == mixes[-1]), constraints=limits).fun for sign in (1, -1)
    )
    return int(np.ceil(low - 1e-6)), int(np.floor(high + 1e-6))
