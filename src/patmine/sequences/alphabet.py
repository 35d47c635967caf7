"""Sequential patterns as rows of tokens, and as users see them.

A token is an item and the *link* that leads to it. The last link joins the item to the event before
it, whose items rise. Every other link opens an event, by one of the query's steps. Rows of tokens
therefore sort as their lists of events do.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.ragged import Ragged
from patmine.core.spelling import Speller
from patmine.core.text import cell_texts
from patmine.data.sequences import Sequences, nested
from patmine.data.vocabulary import Vocabulary


class Alphabet(NamedTuple):
    """The tokens ``link * n_items + item``. If patterns choose their steps, each has a name."""

    vocabulary: Vocabulary
    steps: tuple[str, ...] = ()

    @property
    def n_items(self) -> int:
        """The number of item codes."""
        return max(len(self.vocabulary), 1)

    @property
    def join(self) -> int:
        """The link that stays in the same event."""
        return max(len(self.steps), 1)

    @property
    def n_tokens(self) -> int:
        """The number of tokens."""
        return (self.join + 1) * self.n_items

    def split(self, tokens: Array) -> tuple[Array, Array]:
        """Return the link and the item of each token."""
        if tokens.max(initial=0) < self.n_items:
            return np.zeros(len(tokens), np.int32), tokens
        links = tokens // self.n_items
        return links, tokens - links * self.n_items

    def items(self, patterns: Ragged) -> Ragged:
        """Return the items of each pattern, in order."""
        return patterns.with_values(self.split(patterns.values)[1])

    def opens(self, tokens: Array) -> Array:
        """Say which tokens open an event."""
        return tokens < self.join * self.n_items

    def events(self, patterns: Ragged) -> tuple[Ragged, Array]:
        """Return the items of all events, and the first event of each pattern."""
        if patterns.values.max(initial=0) < self.n_items:
            return Ragged(np.arange(len(patterns.values) + 1), patterns.values), patterns.offsets
        firsts = np.flatnonzero(np.append(self.opens(patterns.values), True))
        return Ragged(firsts, self.items(patterns).values), firsts.searchsorted(patterns.offsets)

    def as_sequences(self, patterns: Ragged) -> Sequences:
        """Make data of patterns, to look for patterns in."""
        return Sequences.of(*self.events(patterns), self.vocabulary, self.n_items)

    def without(self, patterns: Ragged, places: Array) -> Ragged:
        """Take out of each pattern the item at a place in it."""
        tokens, gone = patterns.values.copy(), patterns.offsets[:-1] + places
        has_next = gone + 1 < patterns.offsets[1:]
        before, after = gone[has_next], gone[has_next] + 1
        takes_over = ~self.opens(tokens[after]) | (places[has_next] == 0)
        before, after = before[takes_over], after[takes_over]
        tokens[after] = tokens[before] // self.n_items * self.n_items + tokens[after] % self.n_items
        return Ragged(patterns.offsets - np.arange(len(patterns) + 1), np.delete(tokens, gone))

    def decode(self, patterns: Ragged) -> pl.Series:
        """Return each pattern as a list of events, which are lists of items."""
        events, starts = self.events(patterns)
        codes = events.with_values(events.values.astype(self.vocabulary.code_type))
        if not self.vocabulary.is_text:
            return nested(starts, self.vocabulary.decode(codes))
        as_item = pl.element().cat.to(pl.Enum(self.vocabulary.names))
        return nested(starts, codes.to_series()).list.eval(pl.element().list.eval(as_item))

    def step_names(self, patterns: Ragged) -> pl.Series:
        """Return the name of each step from one event of a pattern to the next."""
        is_step = self.opens(patterns.values)
        is_step[patterns.offsets[:-1]] = False
        names = pl.Series(self.steps).gather(self.split(patterns.values)[0][is_step])
        return nested(np.append(0, patterns.with_values(is_step).sums().cumsum()), names)

    def encode(
        self, lists: pl.Series, steps: pl.Series | None, codes: Callable[[pl.Series], Ragged]
    ) -> Ragged:
        """Undo `decode` and `step_names`. `codes` encodes lists of items."""
        starts = np.append(0, lists.list.len().to_numpy().astype(np.int64).cumsum())
        events = codes(lists.explode(empty_as_null=False))
        if not (events.lengths.all() and np.diff(starts).all()):
            raise ValueError("a pattern or an event is empty")
        links = np.full(len(events.values), self.join, np.int32)
        links[events.offsets[:-1]] = 0
        if steps is not None:
            names = steps.explode(empty_as_null=False).cast(pl.Enum(self.steps))
            links[np.delete(events.offsets[:-1], starts[:-1])] = names.to_physical().to_numpy()
        return Ragged(events.offsets[starts], links * self.n_items + events.values.astype(np.int32))

    def spell(self, patterns: Ragged) -> pl.Series:
        """Return each pattern as one text, like ``view → {cart, pay}``."""
        links, items = self.split(patterns.values)
        following = np.roll(links, -1)
        following[patterns.offsets[1:] - 1] = self.join + 1
        shapes = ((2 * following + (links == self.join)) * np.int64(self.n_items)) + items
        distinct = pl.Series(shapes).unique().sort().to_numpy()
        shape, used = np.divmod(distinct, self.n_items)
        names = cell_texts(self.vocabulary.names.gather(used)).cast(pl.String)
        names = names.zip_with(~names.str.contains('^[^"]*→'), '"' + names + '"')
        arrows = [f" [{step}] → " for step in self.steps] or [" → "]
        ends = [closing + arrow for arrow in [*arrows, ", ", ""] for closing in ("", "}")]
        ends[2 * self.join + 1] = ", "
        openings = ["{" * (each == 2 * self.join) for each in range(len(ends))]
        words = pl.Series(openings).gather(shape) + names + pl.Series(ends).gather(shape)
        return Speller(words, "", "", "").spell(patterns.with_values(distinct.searchsorted(shapes)))
