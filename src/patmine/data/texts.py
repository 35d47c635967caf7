"""Texts, as the codes of their words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, int32s
from patmine.core.errors import counted, import_extra
from patmine.core.options import choice
from patmine.core.ragged import Ragged
from patmine.core.text import printable
from patmine.data.vocabulary import UNKNOWN, Vocabulary

BREAK = UNKNOWN  # so no phrase crosses a word that a vocabulary lacks
CAPITALIZED, QUOTED, BRACKETED = 1, 2, 4

Tokenizer = Callable[[str], Iterable[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Texts:
    """Texts that are cut into chunks of words. No phrase crosses from one chunk to the next.

    Attributes
    ----------
    tokens
        The codes of each text's words, with a `BREAK` after each chunk.
    marks
        For each token, whether it was `CAPITALIZED`, `QUOTED` or `BRACKETED`.
    is_stop
        For each code, whether it is a stop word.
    options
        The reader's keywords that new texts need too, but for a `tokenizer` that is a function.
    """

    tokens: Ragged
    marks: Array
    vocabulary: Vocabulary
    is_stop: Array
    ids: pl.Series
    notes: Sequence[str] = ()
    options: dict[str, Any] = field(default_factory=dict)
    tokenizer: Tokenizer | None = None

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        sizes = counted(len(self), "text"), counted(self.n_words, "word")
        summary = f"{', '.join(sizes)}, {len(self.vocabulary):,} different"
        return "\n".join(map(printable, [summary, *self.notes]))

    @cached_property
    def n_words(self) -> int:
        """The number of words in all texts."""
        return int(np.count_nonzero(self.tokens.values != BREAK))

    @cached_property
    def owners(self) -> Int32s:
        """The text that each token belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.tokens.lengths)

    def in_codes_of(self, vocabulary: Vocabulary) -> Int32s:
        """Return the tokens in the codes of another vocabulary."""
        if vocabulary is self.vocabulary:
            return self.tokens.values
        own, other = (
            stems(v.names, self.options.get("stem")) for v in (self.vocabulary, vocabulary)
        )
        codes = dict(zip(other.to_list(), range(len(other)), strict=True))
        return int32s([*(codes.get(word, BREAK) for word in own), BREAK])[self.tokens.values]

    def to_polars(self) -> pl.DataFrame:
        """Return the `id` and the `words` of each text."""
        words = self.tokens.projected(np.append(np.ones(len(self.vocabulary), bool), False))
        words = words.with_values(words.values.astype(self.vocabulary.code_type))
        return pl.DataFrame({"id": self.ids, "words": self.vocabulary.decode(words)})


def stems(words: pl.Series, language: str | None) -> pl.Series:
    """Return each word's stem in a language, or the words if there is none."""
    if language is None:
        return words
    snowball = import_extra("snowballstemmer", "stems")
    stemmer = snowball.stemmer(choice("language", language, snowball.algorithms()))
    return pl.Series(stemmer.stemWords(words.to_list()), dtype=pl.String)
