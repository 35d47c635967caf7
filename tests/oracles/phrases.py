"""Phrases and topics, from their definitions. A text is a list of chunks, which are tuples."""

import math
from collections import Counter
from itertools import combinations, pairwise, product


def runs_of(text):
    return [c[a:b] for c in text for a in range(len(c)) for b in range(a + 1, len(c) + 1)]


def counts(texts):
    return Counter(run for text in texts for run in runs_of(text))


def text_counts(texts):
    return Counter(run for text in texts for run in set(runs_of(text)))


def measures(phrase, texts):
    f, chunks = counts(texts), [chunk for text in texts for chunk in text]
    total = sum(map(len, chunks))
    cut = max(range(1, len(phrase)), key=lambda i: f[phrase[:i]] * f[phrase[i:]])
    left, right = phrase[:cut], phrase[cut:]
    expected = f[left] * f[right] / total
    sides = [
        (chunk[:i][-len(left) :] == left, chunk[i:][: len(right)] == right)
        for chunk in chunks
        for i in range(1, len(chunk))
    ]
    cells = [
        (
            sides.count((a, b)),
            sum(s[0] == a for s in sides) * sum(s[1] == b for s in sides) / len(sides),
        )
        for a, b in product([True, False], repeat=2)
    ]
    return {
        "significance": (f[phrase] - expected) / math.sqrt(f[phrase]),
        "pmi": math.log(f[phrase] / expected),
        "pointwise_kl": f[phrase] / total * math.log(f[phrase] / expected),
        "chi_squared": sum((o - e) ** 2 / e for o, e in cells if e),
        "g_squared": 2 * sum(o * math.log(o / e) for o, e in cells if o),
    }


def merged(chunk, f, least, bar, max_size, stop_words=()):
    total, units = sum(n for run, n in f.items() if len(run) == 1), [(word,) for word in chunk]

    def merit(ends):
        whole = sum(units[ends[0] : ends[1] + 1], ())
        if f[whole] < least or len(whole) > max_size:
            return -math.inf
        return (f[whole] - f[units[ends[0]]] * f[units[ends[1]]] / total) / math.sqrt(f[whole])

    while True:
        places = [i for i, unit in enumerate(units) if unit[0] not in stop_words]
        best = max(pairwise(places), key=merit, default=None)
        if best is None or merit(best) < bar:
            return units
        units[best[0] : best[1] + 1] = [sum(units[best[0] : best[1] + 1], ())]


def most_likely(chunk, weights):
    """Of equally likely cuts, the one with the longest first unit, and so on."""
    inner = range(1, len(chunk))
    cuts = (c for size in range(len(chunk)) for c in combinations(inner, size))
    ways = [[chunk[a:b] for a, b in pairwise([0, *c, len(chunk)])] for c in cuts]
    return max(ways, key=lambda w: (math.prod(weights.get(u, 0) for u in w), [*map(len, w)]))


def posterior(units, owners, n_words, n_topics, topic_prior, word_prior):
    """The chance of each way to give topics to the units, by LDA's collapsed likelihood."""

    def rising(start, count):
        return math.prod(start + step for step in range(count))

    odds = {}
    for topics in product(range(n_topics), repeat=len(units)):
        rows = [(d, k, w) for unit, d, k in zip(units, owners, topics, strict=True) for w in unit]
        above = [rising(topic_prior, n) for n in Counter(row[:2] for row in rows).values()]
        above += [rising(word_prior, n) for n in Counter(row[1:] for row in rows).values()]
        below = [rising(n_words * word_prior, n) for n in Counter(row[1] for row in rows).values()]
        odds[topics] = math.prod(above) / math.prod(below)
    return {topics: each / sum(odds.values()) for topics, each in odds.items()}


def kert(baskets, topic, least, gamma, weight):
    """`baskets[k][d]` is the set of text d's words in topic k."""

    def f(k, words):
        return sum(set(words) <= basket for basket in baskets[k])

    def height(*topics):
        return sum(map(any, zip(*(baskets[k] for k in topics), strict=True)))

    words, scores = sorted(set().union(*baskets[topic])), {}
    for own in (c for size in range(1, len(words) + 1) for c in combinations(words, size)):
        if (count := f(topic, own)) < least:
            continue
        coverage = count / height(topic)
        others = [k for k in range(len(baskets)) if k != topic]
        pooled = max(((count + f(k, own)) / height(topic, k) for k in others), default=coverage)
        phraseness = math.log(coverage / math.prod(f(topic, [w]) / height(topic) for w in own))
        wider = max((f(topic, [*own, w]) for w in words if w not in own), default=0)
        if 1 - wider / count > gamma:
            scores[own] = coverage * (
                (1 - weight) * math.log(coverage / pooled) + weight * phraseness
            )
    return scores
