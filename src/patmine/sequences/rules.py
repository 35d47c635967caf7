"""Sequential rules: after these events come those (Lo, Khoo and Wong 2009)."""

from dataclasses import replace
from typing import Any

import numpy as np

from patmine.core.arrays import Array
from patmine.core.options import fraction, takes_keywords_of
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.data.sequences import Sequences
from patmine.io.sequences import read_sequences
from patmine.patterns.stream import finished
from patmine.query.items import Items
from patmine.query.question import Question
from patmine.sequences.containment import each_containment, lie_within, positions_in
from patmine.sequences.job import asked_of, plan_plain
from patmine.sequences.result import SEQUENCE_FACTS, SequencePatterns, SequentialPatterns
from patmine.sequences.scan import tallies_of
from patmine.sequences.scope import Scope

_ADVICE = "Raise `min_support=` or `min_confidence=`, or lower `max_size=` or `max_gap=`."
_DEFAULT_TOP, _DEFAULT_POOL, _DEFAULT_MAX_SIZE = 20, 2000, 4
_MOST_CUT_LATE = 50_000


class SequenceRules(SequencePatterns):
    """Rules whose `consequent` follows their `antecedent`, with confidence and lift."""

    name = "sequence-rules"
    part_names = ("antecedent", "consequent")
    count_names = ("count", "antecedent_count", "consequent_count")
    fact_names = SEQUENCE_FACTS.union(count_names)
    ranking = ("confidence", "count")
    view_names = ("scatter", "flow", "bars")

    @property
    def _noun(self) -> str:
        return "sequential rule"

    def _recount(self, data: Sequences, run: Run) -> dict[str, Array]:
        ground, parts = self._ground(data), [self._whole, *self.parts.values()]
        counts = (tallies_of(ground, part, run) & LOW for part in parts)
        return dict(zip(self.count_names, counts, strict=True))


def _plan(
    data: Any,
    *,
    min_support: float | None = None,
    min_count: int | None = None,
    min_confidence: float = 0.0,
    non_redundant: bool | None = None,
    min_gap: int | None = None,
    max_gap: int | None = None,
    min_delay: Any = None,
    max_delay: Any = None,
    window: Any = None,
    starts_with: Items | None = None,
    ends_with: Items | None = None,
    must_contain: Items | None = None,
    only: Items | None = None,
    exclude: Items | None = None,
    min_size: int = 2,
    max_size: int | None = None,
    where: str | None = None,
    attributes: Any = None,
    top: int | None = None,
    by: str | None = None,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
) -> SequenceRules:
    """Mine sequential rules.

    Parameters
    ----------
    data
        Sequences, or anything that `read_sequences` understands with no options.
    min_confidence
        The least share of the sequences with the antecedent in which the consequent follows it.
    non_redundant
        Drop a rule if another with the same support and confidence needs no more, and tells no
        less. By default only with no threshold.
    top
        Keep only so many of the best.
    """
    given, data = dict(locals()), read_sequences(data)
    asked = asked_of(data, given, _ADVICE, kind="frequent", top=None, where=None, by=None)
    least, run = fraction("min_confidence", min_confidence, allow_zero=True), asked.run
    if is_default := not asked.has_threshold:
        # The commonest patterns set the threshold.
        top, max_size = top or _DEFAULT_TOP, max_size or max(_DEFAULT_MAX_SIZE, min_size)
        first = plan_plain(asked._replace(top=_DEFAULT_POOL, max_size=max_size), SequentialPatterns)
        counts = first.hunt.collect().counts["count"]
        asked = asked._replace(
            min_count=max(int(counts.min(initial=len(data))), 2), max_size=max_size
        )
        where, by = where or "excess_count > 0", by or "excess_count"
    question = Question.parse(
        SequenceRules.fact_names, where=where, top=top, by=by or (top and "confidence") or None
    )
    job = plan_plain(asked, SequentialPatterns)
    hunt, non_redundant = job.hunt, is_default if non_redundant is None else non_redundant
    query = {name: value for name, value in hunt.empty.query.items() if name != "kind"}
    query |= {"min_confidence": least or None, "non_redundant": non_redundant or None}
    empty = asked.empty(
        SequenceRules, query | question.keywords, ranking=[s.text for s in question.scores]
    )
    frequent = replace(hunt, scope=Scope.of_all(hunt.scope.max_size, hunt.scope.allowed)).collect()
    if run.stopped_by:  # there is no time to cut more, nor a way to tell what is redundant
        frequent = frequent.take(slice(0 if non_redundant else _MOST_CUT_LATE))
    rules = _rules(empty, frequent, hunt.scope, least, run)
    rules = question.passing(_without_redundant(rules, run) if non_redundant else rules)
    if question.selects:
        selection = question.selection(rules.take(slice(0)).with_facts(*question.expressions), run)
        selection.offer(rules.with_facts(*question.expressions))
        rules = selection.result()
    rules = rules.with_measures("count", "support", "confidence", "lift", *question.shown)
    return finished(rules, run, lambda: hunt.why_empty() + " and is confident enough" * bool(least))


@takes_keywords_of(_plan)
def mine_sequence_rules(rules: SequenceRules) -> SequenceRules:
    """Find what follows what: each frequent pattern, cut in two between any of its events.

    With no threshold, the answer is the 20 non-redundant rules of up to 4 items that hold in the
    most sequences above chance, among the 2,000 most frequent patterns.

    Examples
    --------
    >>> rules = mine_sequence_rules(["ab", "ab", "ac", "b"], min_count=2)
    >>> [(r["antecedent"], r["consequent"], round(r["confidence"], 2)) for r in rules]
    [([['a']], [['b']], 0.67)]
    """
    return rules


def _rules(
    empty: SequenceRules,
    frequent: SequentialPatterns,
    scope: Scope,
    min_confidence: float,
    run: Run,
) -> SequenceRules:
    """Cut the patterns. Both sides of a frequent one are frequent, whatever the limits."""
    patterns, counts, alphabet = (
        frequent.parts["pattern"],
        frequent.counts["count"],
        frequent.alphabet,
    )
    is_cut = alphabet.opens(patterns.values) & np.repeat(
        scope.admits(patterns, alphabet), patterns.lengths
    )
    is_cut[patterns.offsets[:-1]] = False
    cuts = np.flatnonzero(is_cut)
    owners = patterns.owners[cuts]
    run.check_room(64 * len(cuts) + 16 * int(patterns.lengths[owners].sum()))

    def side(starts: Array, stops: Array) -> tuple[Ragged, Array]:
        part = Ragged.from_spans(starts, stops, patterns.values)
        return part, np.append(counts, 0)[positions_in(patterns, part)]

    left, before = side(patterns.offsets[owners], cuts)
    # A search that was stopped may not have come to a side.
    kept = np.flatnonzero((before > 0) & (counts[owners] / np.maximum(before, 1) >= min_confidence))
    right, after = side(cuts[kept], patterns.offsets[owners[kept] + 1])
    facts = dict(zip(empty.count_names, (counts[owners[kept]], before[kept], after), strict=True))
    rules = replace(empty, parts={"antecedent": left.take(kept), "consequent": right}, counts=facts)
    return rules.take(np.flatnonzero(after))


def _without_redundant(rules: SequenceRules, run: Run) -> SequenceRules:
    wholes, lefts = Ragged.side_by_side([*rules.parts.values()]), rules.parts["antecedent"]
    groups, is_kept = (
        rules.counts["count"] << 32 | rules.counts["antecedent_count"],
        np.ones(len(rules), bool),
    )

    def note(inner: Array, outer: Array) -> None:
        inner, outer = inner[is_kept[inner]], outer[is_kept[inner]]
        is_kept[inner[lie_within(lefts, outer, inner, rules.alphabet)]] = False

    each_containment(wholes, groups, rules.alphabet, run, note)
    return rules.take(slice(0) if run.stopped_by else np.flatnonzero(is_kept))
