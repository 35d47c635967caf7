"""`Phrases`, and what it shares with the phrases of topics."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.spelling import Speller
from patmine.core.text import cell_texts
from patmine.data.texts import BREAK, Texts
from patmine.data.vocabulary import Vocabulary
from patmine.io.texts import read_like
from patmine.measures.expression import Fact
from patmine.patterns.base import Patterns
from patmine.patterns.origin import Origin
from patmine.text.segmenting import Segmenter
from patmine.text.survey import COLLOCATION, Survey


class OfWords(Patterns):
    """Patterns of words, whose `count` is of their occurrences."""

    part_names = ("pattern",)
    count_names = ("count", "text_count")
    fact_names = frozenset({*count_names, "rows", "size", "support", *COLLOCATION})
    is_flat = False
    counts_rows = False
    _row_noun = "text"

    @classmethod
    def encoded(
        cls,
        frame: pl.DataFrame,
        codes: Callable[[pl.Series], Ragged],
        vocabulary: Vocabulary,
        origin: Origin,
    ) -> dict[str, Ragged]:
        """Undo `decoded`. `codes` encodes lists of words."""
        return {"pattern": codes(frame["pattern"])}

    def to_text(self) -> pl.DataFrame:
        """Return a row for each phrase, with spaces between its words."""
        phrases = cell_texts(spelt(self.parts["pattern"], self.vocabulary))
        return pl.DataFrame({"pattern": phrases} | self.labels() | self.numbers())

    def _read(self, data: Any) -> Texts:
        return read_like(data, self.origin.reading, self.data)

    def _survey(self, data: Texts) -> Survey:
        return Survey(self.parts["pattern"], self.vocabulary, data)

    def _covers(self, data: Texts, run: Run) -> Ragged:
        return self._survey(data).covers()

    def _recount(self, data: Texts, run: Run) -> dict[str, Array]:
        survey = self._survey(data)
        return {name: survey.fact(name) for name in self.count_names}

    def _compute(self, fact: Fact) -> Array:
        if fact.name == "support":
            return self.counts["text_count"] / self.n_rows
        return self._survey(self._data_or_own(None)).fact(fact.name)


class Phrases(OfWords):
    """Phrases, with their occurrences as `count`, and measures of how their words attract."""

    name = "phrases"
    fact_names = OfWords.fact_names | {"usage", "quality"}
    ranking = ("count",)
    view_names = ("bars", "attraction")

    def segment(self, data: Any = None) -> pl.DataFrame:
        """Cut new texts, or the mined ones, into phrases and single words.

        It returns each text's `id` and `units`. All that was learnt is used, whichever phrases
        this result has kept.
        """
        texts = self._data_or_own(data)
        sizes = self._segmenter().sizes(texts.in_codes_of(self.vocabulary), Run())
        tokens = texts.tokens.values
        is_start = (sizes > 0) & (tokens != BREAK)
        units = spelt(
            Ragged.from_lengths(sizes[is_start], tokens[tokens != BREAK]), texts.vocabulary
        )
        rows = Ragged.from_lengths(texts.tokens.with_values(is_start).sums(), sizes[is_start])
        return pl.DataFrame({"id": texts.ids, "units": pl.Series(rows.to_arrow(units.to_arrow()))})

    def _segmenter(self) -> Segmenter:
        if not self.origin.segmenter:
            raise OptionError('Frequent phrases overlap. To segment, use `method="topmine"`.')
        return Segmenter.restored(self.origin.segmenter, len(self.vocabulary))

    def _compute(self, fact: Fact) -> Array:
        if fact.name == "quality":
            raise OptionError('Quality is learnt from labels, by `method="segphrase"`.')
        if fact.name != "usage":
            return super()._compute(fact)
        texts, segmenter = self._data_or_own(None), self._segmenter()
        usage = segmenter.usage(texts.in_codes_of(self.vocabulary), Run())
        return np.asarray(usage[segmenter.trie.nodes_of(self.parts["pattern"])])


def spelt(phrases: Ragged, vocabulary: Vocabulary) -> pl.Series:
    """Write each phrase with spaces between its words."""
    return Speller(vocabulary.names, "", " ", "").spell(phrases)


def as_part(phrases: Ragged, vocabulary: Vocabulary) -> dict[str, Ragged]:
    """Return phrases as the `parts` of a result."""
    return {"pattern": phrases.with_values(phrases.values.astype(vocabulary.code_type))}
