"""Which patterns of a collection lie within which others, whatever the limits on gaps."""

from collections.abc import Callable

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.vocabulary import Vocabulary
from patmine.sequences.alphabet import Alphabet
from patmine.sequences.ground import Ground
from patmine.sequences.limits import Limits
from patmine.sequences.occurrences import earliest
from patmine.sequences.scan import Matches, scan

Pairs = tuple[Array, Array]


def each_containment(
    patterns: Ragged,
    groups: Array | None,
    alphabet: Alphabet,
    run: Run,
    note: Callable[[Array, Array], object],
) -> None:
    """Call `note` with the positions of patterns, and of others of their group that hold them."""
    if groups is not None:
        # An item of its own at the start keeps each group from the others.
        kinds, numbers = np.unique(groups, return_inverse=True)
        wider = Alphabet(Vocabulary(pl.int_range(alphabet.n_items + len(kinds), eager=True)))
        links, items = alphabet.split(patterns.values)
        tokens = np.insert(
            links * wider.n_items + items.astype(np.int32),
            patterns.offsets[:-1],
            alphabet.n_items + numbers,
        )
        patterns, alphabet = Ragged(patterns.offsets + np.arange(len(patterns) + 1), tokens), wider

    def proper(found: Matches) -> Pairs:
        are_two = found.patterns != found.rows
        return found.patterns[are_two], found.rows[are_two]

    def watch(pairs: Pairs) -> None:
        note(*pairs)

    ground = Ground(alphabet.as_sequences(patterns), Limits())
    list(scan(ground, patterns, proper, run, watch, may_stop=True))


def lie_within(patterns: Ragged, inner: Array, outer: Array, alphabet: Alphabet) -> Array:
    """Say for pairs of positions whether the one pattern is part of the other, or the same."""
    pairs = np.arange(len(inner))
    ground = Ground(alphabet.as_sequences(patterns.take(outer)), Limits())
    found = earliest(ground, patterns.take(inner), pairs, pairs)
    return found.values[found.offsets[:-1]] >= 0


def positions_in(known: Ragged, wanted: Ragged) -> Array:
    """Return the position of each pattern among the known ones, the first if it repeats, or -1."""
    frames = [
        each.with_values(each.values.astype(np.int32)).to_series().to_frame("pattern")
        for each in (wanted, known)
    ]
    firsts = frames[1].with_row_index().unique("pattern", keep="first")
    found = frames[0].join(firsts, "pattern", "left", maintain_order="left")
    return found["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def longest(patterns: Ragged, groups: Array | None, alphabet: Alphabet, run: Run) -> Array:
    """List the distinct patterns that no other of their group holds."""
    is_kept = np.ones(len(patterns), bool)
    # One look-up rules out most, and all of a long pattern's ends.
    ends = positions_in(patterns, alphabet.without(patterns, np.zeros(len(patterns), np.int64)))
    is_kept[ends[(ends >= 0) & (True if groups is None else groups[ends] == groups)]] = False
    kept = np.flatnonzero(is_kept)
    own = None if groups is None else groups[kept]
    each_containment(
        patterns.take(kept), own, alphabet, run, lambda inner, _: is_kept.put(kept[inner], False)
    )
    return np.flatnonzero(is_kept)


def shortest(patterns: Ragged, groups: Array | None, alphabet: Alphabet, run: Run) -> Array:
    """List the distinct patterns that hold no other of their group."""
    is_kept = np.ones(len(patterns), bool)
    each_containment(patterns, groups, alphabet, run, lambda _, outer: is_kept.put(outer, False))
    return np.flatnonzero(is_kept)


def best_within(patterns: Ragged, values: Array, alphabet: Alphabet, run: Run) -> Array:
    """Of distinct patterns, return for each the greatest value of another that it holds, or 0."""
    best = np.zeros(len(patterns))
    each_containment(
        patterns,
        None,
        alphabet,
        run,
        lambda inner, outer: np.maximum.at(best, outer, values[inner]),
    )
    return best
