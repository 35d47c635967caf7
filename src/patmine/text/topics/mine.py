"""`mine_topics`."""

from typing import Any, Literal

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError
from patmine.core.limits import MOST_TOPICS
from patmine.core.options import above_zero, choice, fraction, whole_number, with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.texts import Texts
from patmine.io.texts import read_texts
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.text.result import as_part
from patmine.text.topics.gibbs import Chain, smoothed
from patmine.text.topics.kert import Kert
from patmine.text.topics.labelled import NO_TOPIC, Labelled, Proposed
from patmine.text.topics.result import Topics
from patmine.text.topics.turbo import Test, Turbo
from patmine.text.topmine import is_trimmed, merged, threshold_of
from patmine.text.trie import Trie, frequent

_METHODS = ("phrase-lda", "kert", "turbo-topics")
_ADVICE = "Lower `topics=` or `max_size=`, or raise `min_count=`."
_CANDIDATES = 30  # phrases to choose from, for each topic


@with_keywords()
def mine_topics(
    data: Any,
    *,
    topics: int = 10,
    method: Literal["phrase-lda", "kert", "turbo-topics"] = "phrase-lda",
    top: int | None = 10,
    min_count: int | None = None,
    min_size: int = 2,
    max_size: int = 5,
    min_significance: float | None = None,
    min_completeness: float = 0.5,
    phraseness_weight: float = 0.5,
    alpha: float = 0.01,
    shuffles: int = 199,
    rounds: int = 300,
    topic_prior: float = 0.1,
    word_prior: float = 0.01,
    seed: int = 0,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Topics:
    """Find the topics of texts, and the phrases of each.

    Parameters
    ----------
    data
        Texts, or what `read_texts` takes. Its keywords, such as `text=`, may follow.
    topics
        The number of topics.
    method
        "phrase-lda" finds phrases first, and gives each a topic. "kert" and "turbo-topics" give
        each word a topic, and then find its sets of words, or its runs of words.
    top
        Keep so many of the best phrases of each topic. With None, keep all.
    min_count
        The fewest occurrences of a phrase. By default 5, and down to 2 for under 5,000 words.
    min_size
        The fewest words in a phrase. With 1, single words are listed too.
    max_size
        The most words in a phrase.
    min_significance
        For "phrase-lda", what a merge needs, as in `mine_phrases`.
    min_completeness
        For "kert", the completeness that a set must pass.
    phraseness_weight
        For "kert", the weight of phraseness against purity, from 0 to 1.
    alpha
        For "turbo-topics", the greatest p at which two units merge.
    shuffles
        For "turbo-topics", the permutations of each test.
    rounds
        The sweeps of the sampler.
    topic_prior
        The higher it is, the more topics a text has.
    word_prior
        The higher it is, the more words a topic has.
    seed
        Chooses the sample.
    """
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    choice("method", method, _METHODS)
    texts = read_texts(data, **reading)
    if (topics := whole_number("topics", topics, 1)) > MOST_TOPICS:
        raise OptionError(f"`topics=` is at most {MOST_TOPICS:,}.")
    top = None if top is None else whole_number("top", top, 1)
    min_size, seed = whole_number("min_size", min_size, 1), whole_number("seed", seed, 0)
    max_size, rounds = (
        whole_number("max_size", max_size, min_size),
        whole_number("rounds", rounds, 1),
    )
    priors = above_zero("topic_prior", topic_prior), above_zero("word_prior", word_prior)
    gamma = fraction("min_completeness", min_completeness, allow_zero=True)
    weight = fraction("phraseness_weight", phraseness_weight, allow_zero=True)
    test = _checked_test(alpha, shuffles, seed)
    threshold = threshold_of(texts, None, min_count, of_texts=False)
    query: dict[str, Any] = {"method": method, "topics": topics, "min_count": threshold.least}

    sizes = np.ones(len(texts.tokens.values), np.int32)
    if method == "phrase-lda":
        trie, counts = frequent(
            texts.tokens.values, len(texts.vocabulary), threshold, max_size, run
        )
        is_eligible = (trie.sizes() > 1) & is_trimmed(trie, texts.is_stop)
        wanted = _CANDIDATES * topics
        segmenter, _ = merged(texts, trie, counts, min_significance, wanted, is_eligible, run)
        sizes, query["min_significance"] = segmenter.sizes(texts.tokens.values, run), segmenter.bar
    starts, chain = _chain(texts, sizes, topics, priors, run)
    chain = chain.sample(rounds, np.random.default_rng(seed), run)
    labels = np.full(len(sizes), NO_TOPIC, np.int32)
    labels[starts] = chain.topics
    labelled = Labelled(texts, labels, topics, threshold.least, max_size, run)

    if method == "phrase-lda":
        parts = [_best(_units_of(labelled, trie, sizes, t), min_size, top) for t in range(topics)]
    elif method == "kert":
        kert = Kert(labelled, gamma, weight)
        best = (_best(kert.proposed(topic), min_size, top) for topic in range(topics))
        parts = [p._replace(phrases=kert.in_usual_order(p.phrases, t)) for t, p in enumerate(best)]
        query |= {"min_completeness": gamma, "phraseness_weight": weight}
    else:
        parts = [_best(Turbo(labelled, t, test).proposed(), min_size, top) for t in range(topics)]
        query |= {"alpha": test.alpha, "shuffles": test.shuffles}
    query |= {"min_size": min_size, "max_size": max_size, "top": top, "rounds": rounds}
    query |= {"topic_prior": priors[0], "word_prior": priors[1], "seed": seed}
    complete = f" and a completeness over {gamma:g}" * (method == "kert")
    reason = f"needs a phrase with a count of {threshold.least:,}{complete}, and no topic has one"
    return finished(_result(texts, parts, chain, query), run, lambda: reason)


def _checked_test(alpha: Any, shuffles: Any, seed: int) -> Test:
    test = Test(
        fraction("alpha", alpha, allow_zero=False), whole_number("shuffles", shuffles, 1), seed
    )
    if test.alpha < 1 / (test.shuffles + 1):
        raise OptionError(
            f"No p of {test.shuffles:,} `shuffles=` is as low as `alpha=`. Raise one."
        )
    return test


def _chain(
    texts: Texts, sizes: Array, n_topics: int, priors: tuple[float, float], run: Run
) -> tuple[Array, Chain]:
    """Return where each unit starts, and the sampler's state. Stop words have no topic."""
    tokens = texts.tokens.values
    is_used = np.append(~texts.is_stop, False)
    starts = np.flatnonzero((sizes > 0) & is_used[tokens])
    if not len(starts):
        raise InputError("The texts have only stop words. Give other `stop_words=`.")
    units = Ragged.from_spans(starts, starts + sizes[starts], tokens).projected(is_used)
    units = units.with_values((np.cumsum(is_used) - 1)[units.values])
    shape = len(texts), int(is_used.sum()), n_topics
    run.hold(24 * (shape[0] + shape[1]) * n_topics)
    return starts, Chain.of(units, texts.owners[starts], shape, priors)


def _units_of(labelled: Labelled, trie: Trie, sizes: Array, topic: int) -> Proposed:
    starts = np.flatnonzero(labelled.topics == topic)
    nodes = trie.find(labelled.texts.tokens.values, starts, starts + sizes[starts])
    nodes, counts = np.unique(nodes, return_counts=True)
    return Proposed(trie.phrases(nodes), {"topic_count": counts})


def _best(proposed: Proposed, min_size: int, top: int | None) -> Proposed:
    phrases, facts = proposed
    order = np.lexsort([phrases.lengths, -next(iter(facts.values()))])
    kept = order[phrases.lengths[order] >= min_size][:top]
    return Proposed(phrases.take(kept), {name: values[kept] for name, values in facts.items()})


def _result(texts: Texts, parts: list[Proposed], chain: Chain, query: dict[str, Any]) -> Topics:
    facts = {name: np.concatenate([part.facts[name] for part in parts]) for name in parts[0].facts}
    numbers = range(1, len(parts) + 1)
    origin = Origin(
        {name: value for name, value in query.items() if value is not None},
        len(texts),
        ranking=[next(iter(facts))],
        labels={"topic": [*numbers]},
        reading=texts.options,
    )
    names = [f"topic_{number}" for number in numbers]
    mixtures = pl.DataFrame(smoothed(chain.by_text, chain.topic_prior), names, orient="row")
    words = pl.DataFrame(smoothed(chain.by_word.T, chain.word_prior).T, names, orient="row")
    used = texts.vocabulary.names.filter(~texts.is_stop).rename("word")
    return Topics(
        as_part(Ragged.concatenate([part.phrases for part in parts]), texts.vocabulary),
        facts | {"topic": np.repeat(np.arange(len(parts)), [len(part.phrases) for part in parts])},
        texts.vocabulary,
        origin,
        (*Topics.count_names, *facts),
        texts,
        is_ordered=True,
        shares=(mixtures.insert_column(0, texts.ids), words.insert_column(0, used)),
    ).counted()
