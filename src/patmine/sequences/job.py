"""A query for sequential patterns with no classes."""

from __future__ import annotations

from dataclasses import dataclass, replace

from patmine.measures.parser import parse
from patmine.query.job import Asked, BaseJob, Plain
from patmine.sequences.ground import Ground
from patmine.sequences.hunt import Hunt, Result
from patmine.sequences.scope import Scope

_MOST_TIMED = 1000  # the median times of more patterns are computed only on request


@dataclass(frozen=True, eq=False)
class Job(BaseJob[Result]):
    """A hunt in sequences, and the measures to show."""

    hunt: Hunt[Result]

    def collect(self) -> Result:
        """Return the whole answer. A short one shows how long its patterns take."""
        found = super().collect()
        is_few = self.hunt.question.selects and len(found) <= _MOST_TIMED
        has_times = found.data.times is not None and "median_time" in found.fact_names
        return found.with_measures("median_time") if is_few and has_times else found


def plan_plain(asked: Asked, result_type: type[Result]) -> Job[Result]:
    """Settle the defaults of a query with no classes."""
    data, plain = asked.data, Plain.of(asked, result_type)
    scope, shown = Scope.parse(data, plain.min_size, plain.max_size, **asked.items)
    empty, question = plain.empty(asked, result_type, shown), plain.question
    if plain.is_long and "events" in result_type.fact_names and not data.is_single:
        clause = parse("events >= 2", "", result_type.fact_names)
        question = replace(question, clauses=(clause, *question.clauses))
    ground = Ground(data, empty.limits)
    hunt = Hunt(ground, empty, scope, question, plain.least, asked.run, plain.kind)
    return Job(hunt, plain.measures)
