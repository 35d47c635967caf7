"""A query for sequential patterns with no classes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from patmine.core.run import Run
from patmine.data.sequences import Sequences
from patmine.measures.parser import parse
from patmine.query.job import Asked, BaseJob, Plain
from patmine.sequences.ground import Ground
from patmine.sequences.hunt import Hunt, Result
from patmine.sequences.limits import checked_limits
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


def asked_of(data: Sequences, given: dict[str, Any], advice: str, **settled: Any) -> Asked:
    """Sort the keywords of a miner, which need not have them all. Some may be `settled` already."""
    given = given | settled

    def among(names: str) -> dict[str, Any]:
        return {name: given[name] for name in names.split() if name in given}

    return Asked(
        data,
        **among("kind min_support min_count min_size max_size top"),
        question=among("where by with_ties skyline delta prefer"),
        items=among("must_contain starts_with ends_with only exclude"),
        limits=checked_limits(
            **among("min_gap max_gap min_delay max_delay window gaps delays max_period")
        ),
        attributes=given["attributes"],
        run=Run(**among("threads time_limit max_memory progress"), advice=advice),
    )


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
