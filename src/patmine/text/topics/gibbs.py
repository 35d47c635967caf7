"""LDA by collapsed Gibbs sampling, where all the words of a unit share a topic."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.kernel import inlined, kernel
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.tasks import Steps

_UNSET = -1
_RESCALE = 8  # words, after which a product of small chances might vanish


class Chain(NamedTuple):
    """The units, the topic of each, and the words of each topic: by text, by word and in all."""

    offsets: Int64s
    words: Int32s
    owners: Int32s
    topics: Int32s
    by_text: Int32s
    by_word: Int32s
    totals: Int32s
    topic_prior: float
    word_prior: float

    @classmethod
    def of(
        cls, units: Ragged, owners: Array, shape: tuple[int, int, int], priors: tuple[float, float]
    ) -> Chain:
        """Start with no topics given out. `shape` counts the texts, the words and the topics."""
        n_texts, n_words, n_topics = shape
        tables = (np.zeros((height, n_topics), np.int32) for height in (n_texts, n_words))
        topics, totals = np.full(len(units), _UNSET, np.int32), np.zeros(n_topics, np.int32)
        return cls(
            *units.for_kernel(), int32s(owners), topics, next(tables), next(tables), totals, *priors
        )

    def sweep(self, random: np.random.Generator) -> None:
        """Draw each unit's topic, given those of all others."""
        _sweep(self, random.random(len(self.topics)), np.empty((2, len(self.totals))))

    def sample(self, rounds: int, random: np.random.Generator, run: Run) -> Chain:
        """Sweep so many times, or until the time is up. Then number the topics, largest first."""
        if len(self.topics) < len(self.words) and rounds > 1:
            self._start_from_words(rounds // 2, random, run)
            rounds -= rounds // 2
        self._sweep_often(rounds, random, run, time_share=0.8)
        order = np.argsort(-self.totals, kind="stable")
        return self._replace(
            topics=int32s(np.argsort(order)[self.topics]),
            by_text=self.by_text[:, order],
            by_word=self.by_word[:, order],
            totals=self.totals[order],
        )

    def _start_from_words(self, rounds: int, random: np.random.Generator, run: Run) -> None:
        """Sample single words, and give each unit its last word's topic.

        A frequent phrase hardly ever leaves a topic, so from a random start it would stay astray.
        """
        sizes = np.diff(self.offsets)
        singles = self._replace(
            offsets=np.arange(len(self.words) + 1),
            owners=np.repeat(self.owners, sizes),
            topics=np.full(len(self.words), _UNSET, np.int32),
        )
        singles._sweep_often(rounds, random, run, time_share=0.4)
        self.topics[:] = singles.topics[self.offsets[1:] - 1]
        for topics, change in (singles.topics, -1), (np.repeat(self.topics, sizes), 1):
            np.add.at(self.by_text, (singles.owners, topics), change)
            np.add.at(self.by_word, (self.words, topics), change)
        self.totals[:] = self.by_text.sum(axis=0)

    def _sweep_often(
        self, rounds: int, random: np.random.Generator, run: Run, time_share: float
    ) -> None:
        self.sweep(random)
        sweeps = (self.sweep(random) for _ in range(rounds - 1))
        for _ in run.results(Steps(sweeps, None), time_share=time_share):
            pass


def smoothed(counts: Array, prior: float) -> Array:
    """Return each row of counts as shares, after adding the prior to every count."""
    return np.asarray((counts + prior) / (counts + prior).sum(axis=1, keepdims=True))


@kernel
def _sweep(chain: Chain, draws: Array, scratch: Array) -> None:
    chances, inverses = scratch[0], scratch[1]
    mass = len(chain.by_word) * chain.word_prior
    for topic in range(len(chances)):
        inverses[topic] = 1 / (mass + chain.totals[topic])
    for unit in range(len(draws)):
        old = chain.topics[unit]
        if old != _UNSET:
            _count(chain, unit, -1)
            inverses[old] = 1 / (mass + chain.totals[old])
        new = _drawn(chances, draws[unit] * _weigh(chain, unit, inverses, chances))
        chain.topics[unit] = new
        _count(chain, unit, 1)
        inverses[new] = 1 / (mass + chain.totals[new])


@inlined
def _drawn(chances: Array, draw: float) -> int:
    passed, total = 0, 0.0
    for topic in range(len(chances) - 1):
        total += chances[topic]
        passed += total < draw
    return passed


@inlined
def _count(chain: Chain, unit: int, change: int) -> None:
    topic, start, stop = chain.topics[unit], chain.offsets[unit], chain.offsets[unit + 1]
    chain.by_text[chain.owners[unit], topic] += change * (stop - start)
    chain.totals[topic] += change * (stop - start)
    for place in range(start, stop):
        chain.by_word[chain.words[place], topic] += change


@inlined
def _weigh(chain: Chain, unit: int, inverses: Array, chances: Array) -> float:
    """Write the odds of each topic for a unit, and return their sum."""
    start, text, total = chain.offsets[unit], chain.owners[unit], 0.0
    for topic in range(len(chances)):
        in_text = chain.topic_prior + chain.by_text[text, topic]
        in_topic = chain.word_prior + chain.by_word[chain.words[start], topic]
        chances[topic] = in_text * in_topic * inverses[topic]
        total += chances[topic]
    for before in range(1, chain.offsets[unit + 1] - start):
        word, copies = chain.words[start + before], 0
        for place in range(start, start + before):
            copies += chain.words[place] == word
        scale, total = 1 / total if before % _RESCALE == 0 else 1.0, 0.0
        for topic in range(len(chances)):
            in_text = chain.topic_prior + chain.by_text[text, topic] + before
            in_topic = chain.word_prior + chain.by_word[word, topic] + copies
            chances[topic] *= scale * in_text * in_topic / (1 / inverses[topic] + before)
            total += chances[topic]
    return total
