from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine as pm
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.text.segmenting import Segmenter
from patmine.text.survey import COLLOCATION
from patmine.text.topics.gibbs import Chain
from patmine.text.topics.kert import Kert
from patmine.text.topics.labelled import Labelled
from patmine.text.trie import Threshold, frequent
from tests.oracles import phrases as oracle

CHUNKS = st.lists(st.sampled_from("aabbcd"), min_size=1, max_size=9).map(tuple)
CORPORA = st.lists(st.lists(CHUNKS, min_size=1, max_size=3), min_size=1, max_size=6)
quick = settings(max_examples=60)


def written(texts):
    return [", ".join(map(" ".join, text)) for text in texts]


@quick
@given(CORPORA, st.integers(1, 3), st.sampled_from(["occurrences", "texts"]))
def test_frequent_phrases_and_their_measures(texts, least, counting):
    query = {"min_count": least, "counting": counting, "min_size": 1}
    found = pm.mine_phrases(written(texts), method="frequent", **query)
    counts, holders = oracle.counts(texts), oracle.text_counts(texts)
    tested = holders if counting == "texts" else counts
    rows = {tuple(row["pattern"]): row for row in found.with_measures(*COLLOCATION)}
    assert len(rows) == len(found)
    assert {p: (row["count"], row["text_count"]) for p, row in rows.items()} == {
        p: (counts[p], holders[p]) for p in counts if tested[p] >= least
    }
    for phrase in [p for p in rows if p[1:]][::4]:
        measures = {name: rows[phrase][name] for name in COLLOCATION}
        assert measures == pytest.approx(oracle.measures(phrase, texts), abs=1e-9)
    assert found.transform().toarray().tolist() == [
        [phrase in oracle.runs_of(text) for phrase in rows] for text in texts
    ]


@quick
@given(
    CORPORA,
    CORPORA,
    st.integers(1, 3),
    st.sampled_from([0, 0.5, 1]),
    st.integers(2, 9),
    st.sampled_from(["", "b"]),
)
def test_topmine_merges_as_defined(texts, new, least, bar, max_size, stops):
    query = {"min_count": least, "min_significance": bar, "max_size": max_size}
    found = pm.mine_phrases(written(texts), stop_words=[*stops], **query)
    rules = oracle.counts(texts), least, bar, max_size, [*stops]
    for corpus in new, texts:
        units = [[u for chunk in text for u in oracle.merged(chunk, *rules)] for text in corpus]
        assert found.segment(written(corpus))["units"].to_list() == [
            [*map(" ".join, row)] for row in units
        ]
    usage = Counter(unit for row in units for unit in row if unit[1:])
    assert {tuple(row["pattern"]): row["usage"] for row in found} == usage


@quick
@given(CORPORA, st.integers(0, 99))
def test_the_most_likely_cut_is_the_best_of_all(texts, seed):
    read = pm.read_texts(written(texts))
    trie, counts = frequent(read.tokens.values, len(read.vocabulary), Threshold(2), 4, Run())
    sizes = trie.sizes()
    # Powers of two, so that ties are common and exact.
    weights = np.random.default_rng(seed).choice([0, 0.25, 0.5, 1], len(counts)) * 0.5**sizes
    weights[sizes == 1] = 0.25
    codes = trie.phrases(np.arange(len(counts)))
    phrases = read.vocabulary.decode(codes.with_values(codes.values.astype(np.uint8)))
    known = dict(zip(map(tuple, phrases.to_list()), weights, strict=True))
    _, nodes = Segmenter(trie, weights, read.is_stop, None).units(read.tokens.values, Run())
    expected = [u for text in texts for chunk in text for u in oracle.most_likely(chunk, known)]
    assert [*map(tuple, phrases.gather(nodes).to_list())] == expected


def test_the_sampler_draws_from_the_posterior():
    units, owners, priors = [[0, 0, 1], [2], [1, 2], [0]], [0, 0, 1, 1], (0.7, 0.4)
    chain = Chain.of(Ragged.from_lists(units, np.int32), np.array(owners), (2, 3, 2), priors)
    random, seen = np.random.default_rng(0), Counter()
    for _ in range(40_000):
        chain.sweep(random)
        seen[tuple(chain.topics.tolist())] += 1 / 40_000
    assert dict(seen) == pytest.approx(oracle.posterior(units, owners, 3, 2, *priors), abs=0.01)


@quick
@given(CORPORA, st.integers(1, 3), st.integers(1, 2), st.sampled_from([0, 0.3]), st.integers(0, 99))
def test_kert_scores_as_defined(texts, n_topics, least, gamma, seed):
    read = pm.read_texts(written(texts))
    tokens, names = read.tokens.values, read.vocabulary.names.to_list()
    topics = np.where(
        tokens < 0, -1, np.random.default_rng(seed).integers(n_topics, size=len(tokens))
    )
    baskets = [
        [{names[w] for w in tokens[(topics == k) & (read.owners == d)]} for d in range(len(read))]
        for k in range(n_topics)
    ]
    sets, facts = Kert(Labelled(read, topics, n_topics, least, 9, Run()), gamma, 0.3).proposed(0)
    own = (tuple(sorted(names[w] for w in sets.row(i))) for i in range(len(sets)))
    scores = dict(zip(own, facts["kert_score"], strict=True))
    assert scores == pytest.approx(oracle.kert(baskets, 0, least, gamma, 0.3))
