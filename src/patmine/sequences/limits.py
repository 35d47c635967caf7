"""What makes an occurrence count: the limits on its gaps and times, and the way of counting."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from patmine.core.errors import OptionError, counted, quoted
from patmine.core.options import several, whole_number
from patmine.data.clock import length_of_time

DENSITIES = ("non-overlapping", "all-occurrences")
_MOST_STEPS = 50


class Step(NamedTuple):
    """The way from one event of a pattern to the next. Delays are as the user wrote them."""

    min_gap: int = 0
    max_gap: int | None = None
    min_delay: Any = None
    max_delay: Any = None


@dataclass(frozen=True)
class Limits:
    """The part of a query that decides which sequences a pattern matches.

    Attributes
    ----------
    steps, names
        Those that a pattern chooses from. Without `gaps` or `delays` there is one, with no name.
    counting
        A sequence matches by "presence", or if its count of some kind passes `min_density`. For
        "episodes" and "events", every occurrence counts that follows the last one counted.
    """

    steps: tuple[Step, ...] = (Step(),)
    names: tuple[str, ...] = ()
    window: Any = None
    counting: str = "presence"
    min_density: float = 0.0

    @classmethod
    def of(cls, query: Mapping[str, Any], counting: str = "presence") -> Limits:
        """Take the limits from checked keywords."""
        step = Step(**{name: query[name] for name in Step._fields if name in query})
        steps = [step._replace(min_gap=low, max_gap=high) for low, high in query.get("gaps", ())]
        steps += [step._replace(min_delay=a, max_delay=b) for a, b in query.get("delays", ())]
        ranges = query.get("gaps") or query.get("delays", ())
        return cls(
            tuple(steps or [step]),
            tuple(f"{'skip ' * ('gaps' in query)}{low}..{high}" for low, high in ranges),
            query.get("window"),
            query.get("counting", counting),
            query.get("min_density", 0.0),
        )

    @property
    def are_none(self) -> bool:
        """Whether any events in order are an occurrence."""
        return self.steps == (Step(),) and self.window is None

    @property
    def bound_steps(self) -> bool:
        """Whether a pattern can lose sequences when an event is taken out of its middle."""
        return any((step.max_gap, step.max_delay) != (None, None) for step in self.steps)

    def in_words(self) -> str:
        """State the rule for gaps."""
        if self.names:
            return "Events are in order, and each step shows the range that it keeps to."
        low, high, soonest, latest = self.steps[0]
        between = f"{low:,} to {counted(high or 0, 'other')}" if high else "no others"
        if high is None:
            between = f"{low:,} or more others" if low else "any number of others"
        times = {
            "at least {} apart": soonest,
            "at most {} apart": latest,
            "all within {}": self.window,
        }
        rules = [rule.format(length) for rule, length in times.items() if length is not None]
        return ", ".join([f"Events are in order, with {between} between them", *rules]) + "."


def checked_limits(**given: Any) -> dict[str, Any]:
    """Return the keywords on gaps and times that were given, as JSON values."""
    keywords: dict[str, Any] = {}
    for name, value in ((name, value) for name, value in given.items() if value is not None):
        if name.endswith("gap"):
            keywords[name] = whole_number(name, value, keywords.get("min_gap", 0))
        else:
            keywords[name] = (_ranges if name in ("gaps", "delays") else length_of_time)(
                name, value
            )
    keywords = {name: value for name, value in keywords.items() if (name, value) != ("min_gap", 0)}
    for name, rivals in ("gaps", "min_gap max_gap delays"), ("delays", "min_delay max_delay"):
        for rival in (rival for rival in rivals.split() if {name, rival} <= keywords.keys()):
            raise OptionError(f"`{name}=` gives each step its own range. Leave out `{rival}=`.")
    return keywords


def _ranges(name: str, given: Any) -> list[list[Any]]:
    """Check pairs, or texts like "0..2, 3..9"."""
    ranges: list[list[Any]] = []
    for each in re.split("[,;]", given) if isinstance(given, str) else several(given):
        ends = re.split(r"\.\.|-| to ", each) if isinstance(each, str) else each
        if not isinstance(ends, Iterable) or len(ends := list(ends)) != 2:
            example = "0..1, 2..5" if name == "gaps" else "0..1h, 1h..1d"
            raise OptionError(f'`{name}=` takes ranges like "{example}", not {quoted(each)}.')
        ends = [length_of_time(name, end) for end in ends]
        if name == "gaps":
            whole_number(name, ends[1], whole_number(name, ends[0], 0))
        ranges += [ends] * (ends not in ranges)
    if not 0 < len(ranges) <= _MOST_STEPS:
        raise OptionError(f"`{name}=` takes 1 to {_MOST_STEPS} ranges, not {len(ranges):,}.")
    return ranges
