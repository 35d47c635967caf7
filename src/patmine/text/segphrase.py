"""SegPhrase: the quality of phrases, learnt from a few labels, and their rectified counts."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, counted, import_extra
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.texts import BRACKETED, BREAK, CAPITALIZED, QUOTED, Texts
from patmine.io.labels import read_labels
from patmine.io.texts import read_like
from patmine.text.segmenting import Segmenter
from patmine.text.survey import Survey
from patmine.text.trie import ABSENT, Trie, as_tokens

_TREES = 100
_ROUNDS = 5
_KEPT_WHOLE = 0.95  # of the good phrases, under the penalty that is chosen
_PENALTIES = 2.0 ** np.arange(16, -1, -1)
_LEAST_USES = 0.5  # of a word that is never a unit


class Examples(NamedTuple):
    """The labelled phrases that occur, and the number of those that do not."""

    phrases: Ragged
    is_good: Array
    n_absent: int

    @classmethod
    def of(cls, labels: Any, texts: Texts) -> "Examples":
        """Cut the labelled phrases into words as the texts were, and look them up."""
        if labels is None:
            raise OptionError("SegPhrase learns from `labels=`: some good phrases and some bad.")
        given = read_labels(labels)
        read = read_like([*given], texts.options, texts)
        tokens = read.tokens.with_values(read.in_codes_of(texts.vocabulary))
        n_known = tokens.with_values(tokens.values != BREAK).sums()
        n_words = read.tokens.with_values(read.tokens.values != BREAK).sums()
        whole = np.flatnonzero((n_known == n_words) & (n_words > 1))
        phrases = tokens.take(whole).projected(np.append(np.ones_like(texts.is_stop), False))
        occurring = np.flatnonzero(Survey(phrases, texts.vocabulary, texts).fact("count"))
        is_good = np.array([*given.values()], bool)[read.ids.to_numpy()][whole][occurring]
        if is_good.all() or not is_good.any():
            raise InputError(
                f"`labels=` needs good and bad phrases of two or more words. The texts hold "
                f"{is_good.sum():,} good and {(~is_good).sum():,} bad of its {len(given):,}."
            )
        return cls(phrases.take(occurring), is_good, len(given) - len(occurring))

    def remark(self) -> str:
        """Say what was learnt from."""
        used = f"Learnt from {counted(len(self.is_good), 'label')}, {self.is_good.sum():,} good."
        absent = f" Set aside {self.n_absent:,} that the texts do not hold as phrases."
        return used + absent * bool(self.n_absent)


@dataclass
class SegPhrase:
    """The steps of the method. `penalty` is chosen in the first if it is None."""

    texts: Texts
    trie: Trie
    counts: Array
    examples: Examples
    penalty: float | None
    seed: int
    run: Run

    def learn(self, *, is_plus: bool) -> tuple[Array, Segmenter]:
        """Return the quality of each node, and the segmenter that the rectified counts give."""
        candidates = self.trie.phrases(np.arange(len(self.texts.vocabulary), len(self.counts)))
        both = Ragged.concatenate([candidates, self.examples.phrases])
        survey = Survey(both, self.texts.vocabulary, self.texts)
        features = _features(survey)
        quality, unseen = self._quality(features)
        if is_plus:
            # Under their own labels, the examples would give the labels away in the new features.
            usage = self._rectified(unseen).usage(self.texts.tokens.values, self.run)
            quality, _ = self._quality([*features, *self._rectified_features(survey, usage)])
        return quality, self._rectified(quality)

    def _quality(self, features: list[Array]) -> tuple[Array, Array]:
        """Return each node's quality, and that by only the trees that did not see its label."""
        ensemble = import_extra("sklearn.ensemble", "classify", "scikit-learn")
        table, is_good = np.column_stack(features).astype(np.float32), self.examples.is_good
        forest = ensemble.RandomForestClassifier(_TREES, oob_score=True, random_state=self.seed)
        forest.fit(table[-len(is_good) :], is_good)
        votes = forest.predict_proba(table)[: -len(is_good), 1]
        quality = np.append(np.ones(len(self.texts.vocabulary)), votes)
        unseen, nodes = quality.copy(), self.trie.nodes_of(self.examples.phrases)
        unseen[nodes[nodes != ABSENT]] = forest.oob_decision_function_[nodes != ABSENT, 1]
        return quality, unseen

    def _rectified(self, quality: Array) -> Segmenter:
        """Segment and count in turn, until the counts are stable."""
        penalty = self.penalty = self.penalty or self._chosen_penalty(quality)
        counts = self.counts
        for _ in range(_ROUNDS):
            segmenter = self._segmenter(counts, quality, penalty)
            counts, former = segmenter.usage(self.texts.tokens.values, self.run), counts
            if np.array_equal(counts, former) or not self.run.may_go_on():
                break
        return segmenter

    def _segmenter(self, counts: Array, quality: Array, penalty: float) -> Segmenter:
        sizes = self.trie.sizes()
        uses = np.where(sizes == 1, np.maximum(counts, _LEAST_USES), counts)
        shares = uses / np.maximum(np.bincount(sizes, uses), 1)[sizes]
        weights = penalty ** (1.0 - sizes) * shares * quality
        return Segmenter(self.trie, weights, self.texts.is_stop, None)

    def _chosen_penalty(self, quality: Array) -> float:
        """Return the greatest penalty under which nearly all frequent good phrases stay whole."""
        is_frequent = self.trie.nodes_of(self.examples.phrases) != ABSENT
        good = self.examples.phrases.take(np.flatnonzero(self.examples.is_good & is_frequent))
        starts = good.offsets[:-1] + np.arange(len(good))
        for penalty in _PENALTIES.tolist() if len(good) else ():
            sizes = self._segmenter(self.counts, quality, penalty).sizes(as_tokens(good), self.run)
            if np.mean(sizes[starts] == good.lengths) >= _KEPT_WHOLE:
                return float(penalty)
        return 1.0

    def _rectified_features(self, survey: Survey, usage: Array) -> list[Array]:
        parts = (survey.trie.phrases(half) for half in survey.halves)
        own, left, right = (
            np.append(usage, 0)[self.trie.nodes_of(phrases)] for phrases in (survey.phrases, *parts)
        )
        pmi = np.log(
            (own + _LEAST_USES) * usage.sum() / (left + _LEAST_USES) / (right + _LEAST_USES)
        )
        return [pmi, own * pmi, own / survey.fact("count")]


def _features(survey: Survey) -> list[Array]:
    texts, phrases = survey.texts, survey.phrases
    starts, is_stop = phrases.offsets[:-1], texts.is_stop[phrases.values]
    rarity = np.log(len(texts) / survey.text_counts[phrases.values])
    return [
        survey.fact("pmi"),
        survey.fact("pointwise_kl"),
        is_stop[starts],
        is_stop[phrases.offsets[1:] - 1],
        np.add.reduceat(rarity, starts) / phrases.lengths,
        *map(survey.share_marked, (QUOTED, BRACKETED, CAPITALIZED)),
    ]
