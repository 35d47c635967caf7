"""The local miners' keywords on Spark: those that a cluster cannot honour, and its resources."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from patmine.core.errors import OptionError, listed, near_matches, quoted
from patmine.core.options import byte_size, whole_number
from patmine.core.run import Run
from patmine.measures.expression import Fact

_UNITS_A_SLOT = 3
_UNIT_ENTRIES = 1 << 24
_BYTES_AN_ENTRY = 64  # a unit's rows, with the copies that a search makes


def settled(local: Callable[..., Any], given: dict[str, Any], refused: str) -> dict[str, Any]:
    """Return all keywords of a local miner. Those `refused` must be left at their defaults."""
    parameters = inspect.signature(local).parameters.values()
    defaults = {p.name: p.default for p in parameters if p.kind == p.KEYWORD_ONLY}
    for name in given.keys() - defaults.keys():
        hint = near_matches(name, defaults)
        raise TypeError(f"{local.__name__}() has no keyword {name!r}. {hint}")
    if given.get("progress"):
        raise OptionError("Spark shows the progress of its jobs itself. Leave out `progress=`.")
    for name in (name for name in ["time_limit", *refused.split()] if name in given):
        if type(given[name]) is not type(defaults[name]) or given[name] != defaults[name]:
            raise not_on_spark(f"`{name}=`")
    return defaults | given


def not_on_spark(what: str, remedy: str = "Leave it out, or mine on one machine.") -> OptionError:
    """Return the error for a part of a query that only the local miners have."""
    return OptionError(f"{what} does not run on Spark. {remedy}")


def check_among(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse a value of a keyword, unless it is "auto" or one of those that run on Spark."""
    if value != "auto" and value not in choices:
        remedy = f"Choose from {listed(choices, 'or', most=20)}."
        raise not_on_spark(f"The {name} {quoted(value)}", remedy)


def check_facts(facts: Iterable[Fact], refused: Collection[str]) -> None:
    """Refuse a question that needs some facts."""
    for fact in (fact for fact in facts if fact.name in refused):
        raise not_on_spark(f"A measure that needs {quoted(fact.label)}")


class Resources(NamedTuple):
    """How many units to make at least, and what the task of each may use."""

    units: int
    threads: int
    max_memory: int | None

    @classmethod
    def of(cls, slots: int, units: int | None, keywords: dict[str, Any]) -> Resources:
        """Check the keywords, for a cluster that runs so many tasks at once."""
        threads, memory = keywords["threads"], keywords["max_memory"]
        return cls(
            _UNITS_A_SLOT * slots if units is None else whole_number("units", units, 1),
            1 if threads is None else whole_number("threads", threads, 1),
            None if memory is None else byte_size("max_memory", memory),
        )

    @property
    def most_entries(self) -> int:
        """The rows and items that a unit should keep to."""
        return _UNIT_ENTRIES if self.max_memory is None else self.max_memory // _BYTES_AN_ENTRY + 1

    def run(self) -> Run:
        """Start the account of one search."""
        advice = "On Spark that is the limit of one task. Raise it, or `min_support=`."
        return Run(self.threads, None, self.max_memory, False, advice)
