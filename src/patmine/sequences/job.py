"""A query for frequent, closed or maximal patterns or generators, with each "auto" settled."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Generic, Literal, NamedTuple

import numpy as np

from patmine.core.errors import counted
from patmine.core.options import least_count
from patmine.core.run import Run
from patmine.data.sequences import Sequences
from patmine.io.attributes import read_attributes
from patmine.measures.parser import parse
from patmine.patterns.origin import Origin
from patmine.patterns.stream import PatternStream, finished
from patmine.query.question import Question
from patmine.sequences.ground import Ground
from patmine.sequences.hunt import Hunt, Result
from patmine.sequences.limits import Limits
from patmine.sequences.scope import Scope

PlainKind = Literal["frequent", "closed", "maximal", "generator"]
_DEFAULT_TOP = 50
_MOST_TIMED = 1000  # the median times of more patterns are computed only on request


class Asked(NamedTuple):
    """The keywords that the miners of sequences share. Only the `limits` have been checked."""

    data: Sequences
    kind: str
    min_support: float | None
    min_count: int | None
    min_size: int | None
    max_size: Any
    top: Any
    question: dict[str, Any]
    items: dict[str, Any]
    limits: dict[str, Any]
    attributes: Any
    run: Run

    @property
    def has_threshold(self) -> bool:
        """Whether it names a least support or count."""
        return self.min_support is not None or self.min_count is not None

    @property
    def chooses(self) -> bool:
        """Whether it selects patterns otherwise than by one measure."""
        return any(self.question.get(name) is not None for name in ("skyline", "prefer"))

    def least_count(self, rows: int) -> int:
        """Return the threshold, or 1 if there is none."""
        return least_count(self.min_support, self.min_count, rows) if self.has_threshold else 1

    def empty(self, result_type: type[Result], keywords: dict[str, Any], **origin: Any) -> Result:
        """Return a result with no patterns, of a query that has some keywords and the limits."""
        data, vocabulary = self.data, self.data.vocabulary
        query = {
            name: value for name, value in (keywords | self.limits).items() if value is not None
        }
        remarks = [Limits.of(query).in_words()] * result_type.states_gaps + origin.pop(
            "remarks", []
        )
        known = Origin(query, result_type.size_of(data), remarks=remarks, **origin)
        table = None if self.attributes is None else read_attributes(self.attributes, vocabulary)
        return result_type({}, {}, vocabulary, known, (), data, attributes=table)


@dataclass(frozen=True, eq=False)
class Job(Generic[Result]):
    """A hunt, and the measures to show."""

    hunt: Hunt[Result]
    measures: tuple[str, ...]

    def collect(self) -> Result:
        """Return the whole answer."""
        return self._timed(
            finished(self._shown(self.hunt.collect()), self.hunt.run, self.why_empty)
        )

    def stream(self) -> PatternStream[Result]:
        """Return the answer as it is found."""
        if self.hunt.question.selects:
            return PatternStream([self.collect()], self.hunt.run, self.why_empty)
        return PatternStream(map(self._shown, self.hunt.batches()), self.hunt.run, self.why_empty)

    def why_empty(self) -> str:
        """Explain a search that found nothing."""
        hunt = self.hunt
        data, noun = hunt.ground.data, hunt.empty.counted_noun
        counts = data.item_counts if noun == "sequence" else data.events.item_counts
        best = int(counts[: len(hunt.scope.allowed)][hunt.scope.allowed].max(initial=0))
        needs = f"needs {counted(hunt.min_count, noun)}"
        if best < hunt.min_count:
            return f"{needs}, and the commonest item has {best:,}"
        if period := hunt.empty.query.get("max_period"):
            needs += f" and no wait over {period}"
        return f"{needs}, and no pattern of this kind within the limits has so many"

    def _shown(self, batch: Result) -> Result:
        return batch.with_measures(*self.measures)

    def _timed(self, found: Result) -> Result:
        is_few = self.hunt.question.selects and len(found) <= _MOST_TIMED
        has_times = found.data.times is not None and "median_time" in found.fact_names
        return found.with_measures("median_time") if is_few and has_times else found


def plan_plain(asked: Asked, result_type: type[Result]) -> Job[Result]:
    """Settle the defaults of a query with no classes."""
    data, kind, top, keywords = asked.data, asked.kind, asked.top, dict(asked.question)
    max_size = None if asked.max_size == "auto" else asked.max_size
    is_default = top == "auto" and not (asked.has_threshold or asked.chooses)
    if kind == "auto":
        # A closed pattern may have just the item, or the length, that such a limit forbids.
        is_cut = max_size is not None or any(
            asked.items.get(name) is not None
            for name in ("starts_with", "ends_with", "only", "exclude")
        )
        kind = "closed" if is_default and not is_cut else "frequent"
    top = (_DEFAULT_TOP if is_default else None) if top == "auto" else top
    if top is not None and keywords.get("by") is keywords.get("prefer") is None:
        keywords["by"] = "count"
    question = Question.parse(result_type.fact_names, top=top, **keywords)
    is_long = is_default and asked.min_size is None and max_size != 1
    min_size = 1 + is_long if asked.min_size is None else asked.min_size
    scope, shown = Scope.parse(data, min_size, max_size, **asked.items)
    rows = result_type.size_of(data)
    needs_count = kind == "maximal" or not (question.selects or question.clauses or max_size)
    least = (
        least_count(asked.min_support, asked.min_count, rows)
        if needs_count
        else asked.least_count(rows)
    )
    query = (
        {"kind": kind, "min_count": least if asked.has_threshold else None}
        | shown
        | question.keywords
    )
    empty = asked.empty(result_type, query, ranking=[score.text for score in question.scores])
    measures = tuple(dict.fromkeys(["count", "support", *question.shown]))
    if is_long and "events" in result_type.fact_names and not data.is_single:
        clause = parse("events >= 2", "", result_type.fact_names)
        question = replace(question, clauses=(clause, *question.clauses))
    hunt = Hunt(
        Ground(data, empty.limits),
        empty,
        scope,
        question,
        min(least, np.iinfo(np.int32).max),
        asked.run,
        kind,
    )
    return Job(hunt, measures)
