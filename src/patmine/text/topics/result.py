"""`Topics`: the phrases of each topic."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.texts import BREAK, Texts
from patmine.measures.expression import Fact
from patmine.text.result import OfWords
from patmine.text.survey import COLLOCATION
from patmine.text.topics.kert import holders, word_matrix

_OF_TOPICS = ("topic_count", "kert_score", "coverage", "purity", "phraseness", "completeness")


@dataclass(frozen=True, eq=False, repr=False)
class Topics(OfWords):
    """Phrases, each with its `topic`, and with the times that it is there as `topic_count`.

    KERT's are sets of words, which a text holds if it has them all, anywhere.
    """

    name = "topics"
    fact_names = OfWords.fact_names | {*_OF_TOPICS}
    ranking = ("count",)
    view_names = ("topics",)
    _unremarkable: ClassVar[dict[str, Any]] = {
        "min_size": 2,
        "max_size": 5,
        "rounds": 300,
        "seed": 0,
        "topic_prior": 0.1,
        "word_prior": 0.01,
    }

    shares: tuple[pl.DataFrame, pl.DataFrame] | None = None

    def mixtures(self) -> pl.DataFrame:
        """Return the `id` of each mined text, and the share of each topic in it."""
        return self._shares()[0]

    def word_shares(self) -> pl.DataFrame:
        """Return each `word`, and its share of each topic."""
        return self._shares()[1]

    def head(self, count: int = 20) -> Self:
        """Return the first `count` phrases, shared among the topics."""
        topics = self.counts["topic"]
        grouped = np.argsort(topics, kind="stable")
        ranks = np.arange(len(self)) - np.searchsorted(topics[grouped], topics[grouped])
        kept = np.argsort(ranks, kind="stable")[: whole_number("count", count, 0)]
        return self[np.sort(grouped[kept])]

    @property
    def _noun(self) -> str:
        return "topical phrase"

    def _shares(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        if self.shares is None:
            raise OptionError("A saved result holds the phrases only. Mine the topics again.")
        return self.shares

    def _covers(self, data: Texts, run: Run) -> Ragged:
        if self.query["method"] != "kert":
            return super()._covers(data, run)
        tokens = data.in_codes_of(self.vocabulary)
        is_word, shape = tokens != BREAK, (len(data), len(self.vocabulary))
        return holders(
            self.parts["pattern"], word_matrix(data.owners[is_word], tokens[is_word], shape)
        )

    def _recount(self, data: Texts, run: Run) -> dict[str, Array]:
        topics = {"topic": self.counts["topic"]}
        if self.query["method"] != "kert":
            return super()._recount(data, run) | topics
        return dict.fromkeys(self.count_names, self._covers(data, run).lengths) | topics

    def counted(self) -> Self:
        """Count the phrases in the mined texts: a step in building a result."""
        return replace(self, counts=self.counts | self._recount(self.data, Run()))

    def _compute(self, fact: Fact) -> Array:
        if fact.name in _OF_TOPICS or (fact.name in COLLOCATION and self.query["method"] == "kert"):
            raise OptionError(f"These topics do not have {fact.label}.")
        return super()._compute(fact)
