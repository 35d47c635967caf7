"""`mine_phrases`."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, counted
from patmine.core.options import above_zero, choice, whole_number, with_keywords
from patmine.core.run import Run
from patmine.data.texts import Texts
from patmine.io.texts import read_texts
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.text.result import Phrases, as_part
from patmine.text.segmenting import Segmenter
from patmine.text.segphrase import Examples, SegPhrase
from patmine.text.survey import Survey
from patmine.text.topmine import is_trimmed, merged, threshold_of
from patmine.text.trie import Trie, frequent

_DEFAULT_TOP = 20
_DEFAULT_SIZE = 6
_ADVICE = "Raise `min_count=` or lower `max_size=`."
_PART_BYTES = 20
# The measures that each method shows. The first ranks.
_MEASURES = {
    "topmine": ("usage", "significance"),
    "frequent": ("g_squared", "significance", "pmi"),
    "segphrase": ("quality", "usage"),
    "segphrase+": ("quality", "usage"),
}


class _Chosen(NamedTuple):
    """What a method makes of the frequent phrases. Its `facts` are for every node."""

    is_kept: Array
    facts: dict[str, Array]
    query: dict[str, Any]
    remarks: list[str]
    segmenter: Segmenter | None = None


@with_keywords()
def mine_phrases(
    data: Any,
    *,
    method: Literal["topmine", "frequent", "segphrase", "segphrase+"] = "topmine",
    min_count: int | None = None,
    min_support: float | None = None,
    counting: Literal["occurrences", "texts"] = "occurrences",
    min_significance: float | None = None,
    labels: Any = None,
    length_penalty: float | None = None,
    min_size: int = 2,
    max_size: int | Literal["auto"] | None = "auto",
    top: int | Literal["auto"] | None = "auto",
    by: str | None = None,
    seed: int = 0,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> Phrases:
    """Find the runs of words that act as one.

    Parameters
    ----------
    data
        Texts, or what `read_texts` takes. Its keywords, such as `text=`, may follow.
    method
        "topmine" merges the words that are together far more often than by chance. "frequent"
        lists all frequent phrases. "segphrase" and "segphrase+" learn from `labels=`.
    min_count
        The fewest occurrences of a phrase. By default 5, and down to 2 for under 5,000 words.
    min_support
        The least share of the texts that hold a phrase, above 0 and up to 1.
    counting
        What `min_count=` counts.
    min_significance
        What a merge of "topmine" needs, in standard deviations. By default 5, or the highest
        whole number below that gives enough phrases.
    labels
        Good and bad phrases. A file with a phrase and then 1 or 0 on each line, or in Python a
        mapping.
    length_penalty
        How many times less likely SegPhrase makes a unit for each further word. By default the
        most that keeps 95% of the good phrases whole.
    min_size
        The fewest words in a phrase.
    max_size
        The most words in a phrase. By default 6, but any for "frequent" with a threshold.
    top
        Keep only so many of the best. By default 20 with no threshold. With None, keep all.
    seed
        Chooses SegPhrase's forest.

    Examples
    --------
    >>> texts = ["Green tea, please.", "I like green tea.", "Is green tea hot?", "Black coffee."]
    >>> mine_phrases(texts).segment(["Iced green tea"])["units"].to_list()
    [['iced', 'green tea']]
    """
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    measures = _MEASURES[choice("method", method, _MEASURES)]
    _check_suits(
        method, min_significance=min_significance, labels=labels, length_penalty=length_penalty
    )
    texts = read_texts(data, **reading)
    of_texts = choice("counting", counting, ("occurrences", "texts")) == "texts"
    threshold = threshold_of(texts, min_support, min_count, of_texts=of_texts)
    has_threshold = any(given is not None for given in (min_count, min_support, min_significance))
    is_textbook = has_threshold and method == "frequent"
    top = (None if has_threshold else _DEFAULT_TOP) if top == "auto" else top
    top = None if top is None else whole_number("top", top, 1)
    min_size = whole_number("min_size", min_size, 1)
    if max_size == "auto":
        max_size = None if is_textbook else max(_DEFAULT_SIZE, min_size)
    max_size = None if max_size is None else whole_number("max_size", max_size, min_size)

    tokens, n_words = texts.tokens.values, len(texts.vocabulary)
    trie, counts = frequent(tokens, n_words, threshold, max_size, run)
    is_eligible = trie.sizes() >= min_size
    if min_size == 1:
        places = np.flatnonzero(tokens >= 0)
        is_eligible[:n_words] = np.isin(
            range(n_words), threshold.passed_by(tokens[places], places)[0]
        )
    if method == "topmine":
        is_eligible &= is_trimmed(trie, texts.is_stop)
        wanted = top or _DEFAULT_TOP
        segmenter, usage = merged(texts, trie, counts, min_significance, wanted, is_eligible, run)
        chosen = _Chosen(
            usage > 0, {"usage": usage}, {"min_significance": segmenter.bar}, [], segmenter
        )
    elif method == "frequent":
        chosen = _plain(texts, trie, is_whole=is_textbook and "stop_words" not in texts.options)
    else:
        penalty = None if length_penalty is None else above_zero("length_penalty", length_penalty)
        examples, seed = Examples.of(labels, texts), whole_number("seed", seed, 0)
        chosen = _learnt(SegPhrase(texts, trie, counts, examples, penalty, seed, run), method)

    query: dict[str, Any] = {"method": method}
    query |= {"min_count": None if min_support else threshold.least}
    query |= {"min_support": min_support, "counting": "texts" * of_texts} | chosen.query
    query |= {"min_size": min_size * (min_size != 2), "max_size": max_size, "top": top, "by": by}
    origin = Origin(
        {name: value for name, value in query.items() if value},
        len(texts),
        ranking=[by or measures[0], "count"],
        remarks=chosen.remarks,
        reading=texts.options,
        segmenter=chosen.segmenter.stored() if chosen.segmenter else {},
    )
    nodes = np.flatnonzero(is_eligible & chosen.is_kept)
    run.hold(_PART_BYTES * int((trie.sizes()[nodes] ** 2).sum()))
    facts = {name: values[nodes] for name, values in chosen.facts.items()}
    found = _result(Survey(trie.phrases(nodes), texts.vocabulary, texts), facts, measures, origin)
    found = found.with_measures(*filter(None, [by]))
    if top is not None and top < len(found):
        found = replace(found.best(top), origin=origin)
    return finished(found, run, lambda: _why_empty(threshold.least, is_eligible, chosen))


def _check_suits(method: str, **given: Any) -> None:
    for name, value in given.items():
        own = "topmine" if name == "min_significance" else "segphrase"
        if value is not None and not method.startswith(own):
            raise OptionError(f'`{name}=` is for `method="{own}"`.')


def _plain(texts: Texts, trie: Trie, *, is_whole: bool) -> _Chosen:
    if is_whole or not texts.is_stop.any():
        return _Chosen(np.ones(len(trie.words), bool), {}, {}, [])
    remark = "Left out the phrases that start or end with a stop word."
    return _Chosen(is_trimmed(trie, texts.is_stop), {}, {}, [remark])


def _learnt(steps: SegPhrase, method: str) -> _Chosen:
    quality, segmenter = steps.learn(is_plus=method == "segphrase+")
    facts = {"quality": quality, "usage": segmenter.usage(steps.texts.tokens.values, steps.run)}
    query = {"length_penalty": steps.penalty, "seed": steps.seed}
    return _Chosen(np.ones(len(quality), bool), facts, query, [steps.examples.remark()], segmenter)


def _result(
    survey: Survey, facts: dict[str, Array], own: tuple[str, ...], origin: Origin
) -> Phrases:
    texts, measures = survey.texts, (*Phrases.count_names, *own)
    counts = {name: facts[name] if name in facts else survey.fact(name) for name in measures}
    parts = as_part(survey.phrases, texts.vocabulary)
    return Phrases(parts, counts, texts.vocabulary, origin, measures, texts)


def _why_empty(least: int, is_eligible: Array, chosen: _Chosen) -> str:
    if is_eligible.any() and "min_significance" in chosen.query:
        bar, count = chosen.query["min_significance"], int(is_eligible.sum())
        return f"needs a significance of {bar:g}, which none of {counted(count, 'phrase')} reaches"
    return f"needs a phrase with a count of {least:,}, and there is none"
