"""A query for frequent, closed or maximal patterns or generators, with each "auto" settled."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple

import numpy as np

from patmine.core.options import least_count
from patmine.core.run import Run
from patmine.io.attributes import read_attributes
from patmine.patterns.origin import Origin
from patmine.patterns.stream import PatternStream, finished
from patmine.query.hunt import BaseHunt, Result
from patmine.query.question import Question

PlainKind = Literal["frequent", "closed", "maximal", "generator"]
_DEFAULT_TOP = 50


class Asked(NamedTuple):
    """The keywords that hunts share. Only the `limits`, the language's own, have been checked."""

    data: Any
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
        remarks = result_type.terms(query) + origin.pop("remarks", [])
        origin["reading"] = getattr(data, "options", {})
        known = Origin(query, result_type.size_of(data), remarks=remarks, **origin)
        table = None if self.attributes is None else read_attributes(self.attributes, vocabulary)
        return result_type({}, {}, vocabulary, known, (), data, attributes=table)


class Plain(NamedTuple):
    """A query with no classes. It `is_long` if it leaves out the smallest patterns unasked."""

    kind: str
    question: Question
    min_size: int
    max_size: int | None
    min_count: int
    is_long: bool

    @classmethod
    def of(cls, asked: Asked, result_type: type[Result]) -> Plain:
        """Settle the defaults."""
        kind, top, keywords = asked.kind, asked.top, dict(asked.question)
        max_size = None if asked.max_size == "auto" else asked.max_size
        is_default = top == "auto" and not (asked.has_threshold or asked.chooses)
        if kind == "auto":
            # A closed pattern may have just the item, or the size, that such a limit forbids.
            is_cut = max_size is not None or any(
                items is not None for name, items in asked.items.items() if name != "must_contain"
            )
            kind = "closed" if is_default and not is_cut else "frequent"
        top = (_DEFAULT_TOP if is_default else None) if top == "auto" else top
        if top is not None and keywords.get("by") is keywords.get("prefer") is None:
            keywords["by"] = "count"
        question = Question.parse(result_type.fact_names, top=top, **keywords)
        is_long = is_default and asked.min_size is None and max_size != 1
        min_size = 1 + is_long if asked.min_size is None else asked.min_size
        rows = result_type.size_of(asked.data)
        needs_count = kind == "maximal" or not (question.selects or question.clauses or max_size)
        least = (
            least_count(asked.min_support, asked.min_count, rows)
            if needs_count
            else asked.least_count(rows)
        )
        return cls(kind, question, min_size, max_size, least, is_long)

    @property
    def measures(self) -> tuple[str, ...]:
        """The columns to show."""
        return tuple(dict.fromkeys(["count", "support", *self.question.shown]))

    @property
    def least(self) -> int:
        """The threshold, as a search can hold it."""
        return min(self.min_count, np.iinfo(np.int32).max)

    def empty(self, asked: Asked, result_type: type[Result], scope: dict[str, Any]) -> Result:
        """Return a result with no patterns, given the checked keywords of the `scope`."""
        query = {"kind": self.kind, "min_count": self.min_count if asked.has_threshold else None}
        ranking = [score.text for score in self.question.scores]
        return asked.empty(result_type, query | scope | self.question.keywords, ranking=ranking)


@dataclass(frozen=True, eq=False)
class BaseJob(Generic[Result]):
    """A hunt, and the measures to show."""

    hunt: BaseHunt[Result]
    measures: tuple[str, ...]

    def collect(self) -> Result:
        """Return the whole answer."""
        return finished(self._shown(self.hunt.collect()), self.hunt.run, self.hunt.why_empty)

    def stream(self) -> PatternStream[Result]:
        """Return the answer as it is found."""
        hunt = self.hunt
        batches = [self.collect()] if hunt.question.selects else map(self._shown, hunt.batches())
        return PatternStream(batches, hunt.run, hunt.why_empty)

    def _shown(self, batch: Result) -> Result:
        return batch.with_measures(*self.measures)
