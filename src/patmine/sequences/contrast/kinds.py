"""The kinds of contrast in sequences. Each is a predicate, some checks and a last test."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from patmine.contrast.query import ContrastQuery
from patmine.core.arrays import Array
from patmine.core.sorting import LOW
from patmine.sequences.containment import best_within, shortest
from patmine.sequences.contrast.result import SequenceContrasts
from patmine.sequences.engine.search import Brood
from patmine.sequences.engine.twins import drop_twins
from patmine.sequences.hunt import Hunt
from patmine.sequences.scan import Matches, scan

ContrastKind = Literal[
    "subgroup",
    "emerging",
    "distinguishing",
    "top-emerging",
    "minimal-distinguishing",
    "conditional",
    "covering",
    "location",
    "time-distribution",
]
ContrastHunt: TypeAlias = Hunt[SequenceContrasts]
Parameters: TypeAlias = dict[str, Any]
_ROUNDING = 1e-12
_ITERATIONS = {"seqscout": 2000, "mcts-extent": 500, "gepdsp": 3000}


class Kind(NamedTuple):
    """A row of the table.

    Attributes
    ----------
    predicate
        A condition, with gaps for the `parameters`, which come with their defaults.
    by, top, max_size
        What "auto" means.
    check
        What the search may drop. It takes the hunt and the parameters, and then is a `Check`.
    refine
        Given all that pass the check, lists those of the kind, which is defined among them.
    """

    predicate: str = ""
    parameters: Parameters = {}  # noqa: RUF012
    by: str = "wracc"
    top: int | None = None
    max_size: int | None = None
    check: Callable[[ContrastHunt, Parameters, Brood, Brood], None] | None = None
    refine: Callable[[ContrastHunt, Parameters, SequenceContrasts], Array] | None = None


def two_by_two(brood: Brood, elders: Brood, places: Array) -> tuple[Array, Array, Array, Array]:
    """Return the counts of some nodes in the class and outside it, and those of their parents."""
    own, parents = brood.tallies[places], elders.tallies[brood.nodes.parents[places]]
    return (
        own >> 32,
        (own & LOW) - (own >> 32),
        parents >> 32,
        (parents & LOW) - (parents >> 32),
    )


def _changes_enough(_: ContrastHunt, parameters: Parameters, brood: Brood, elders: Brood) -> None:
    if "min_chi_squared" in parameters:
        longer = np.flatnonzero(brood.sizes > 1)
        a, b, c, d = (1.0 * cell for cell in two_by_two(brood, elders, longer))
        statistic = (
            (a + b + c + d)
            * (a * d - b * c) ** 2
            / np.maximum((a + b) * (c + d) * (a + c) * (b + d), 1)
        )
        brood.drop(longer[statistic < parameters["min_chi_squared"]])


def _stops_when_rare(
    hunt: ContrastHunt, parameters: Parameters, brood: Brood, elders: Brood
) -> None:
    others = (brood.tallies & LOW) - (brood.tallies >> 32)
    brood.is_wanted &= others / hunt.constants["rows_other"] <= parameters["max_other_support"]
    brood.may_grow &= ~brood.is_wanted
    if hunt.ground.limits.counting == "presence":
        drop_twins(hunt.ground, brood, elders)


def _beats_its_parent(hunt: ContrastHunt, _: Parameters, brood: Brood, elders: Brood) -> None:
    a, b, c, d = two_by_two(brood, elders, np.arange(len(brood.sizes)))
    brood.is_wanted &= (a * d > b * c) | (brood.sizes == 1)
    brood.may_grow &= b > 0
    if hunt.ground.limits.counting == "presence":
        drop_twins(hunt.ground, brood, elders)


def _minimal(hunt: ContrastHunt, _: Parameters, pool: SequenceContrasts) -> Array:
    return shortest(pool.parts["pattern"], None, pool.alphabet, hunt.run)


def _conditional(hunt: ContrastHunt, parameters: Parameters, pool: SequenceContrasts) -> Array:
    growth = pool.column("growth_rate")
    best = best_within(pool.parts["pattern"], growth, pool.alphabet, hunt.run)
    bar = best * (parameters["min_conditional_growth"] - _ROUNDING)
    return np.flatnonzero((growth >= bar) & np.isfinite(best))


def _covering(hunt: ContrastHunt, parameters: Parameters, pool: SequenceContrasts) -> Array:
    """Keep the best rules of each sequence of the class, of those that beat all their parts."""
    patterns, confidence = pool.parts["pattern"], pool.column("confidence")
    best = np.maximum(
        best_within(patterns, confidence, pool.alphabet, hunt.run), pool.column("base_rate")
    )
    rules = np.flatnonzero(confidence > best)
    rules = rules[pool.take(rules).order(["confidence", "count_target"], canonical=True)]
    in_target, is_kept = np.asarray(hunt.in_target), np.zeros(len(rules), bool)

    def firsts(found: Matches) -> Array:
        keys = np.sort((found.rows.astype(np.int64) << 32 | found.patterns)[in_target[found.rows]])
        ranks = np.arange(len(keys)) - keys.searchsorted(keys & ~LOW)
        kept: Array = keys[ranks < parameters["per_sequence"]] & LOW
        return kept

    list(
        scan(
            hunt.ground,
            patterns.take(rules),
            firsts,
            hunt.run,
            lambda own: is_kept.put(own, True),
            may_stop=True,
        )
    )
    kept: Array = rules[is_kept]
    return kept


_GROWS = "growth_rate >= {min_growth}"
_LOCATION = Kind(
    # Each side needs the score as its support, and that prunes.
    "tpr >= {min_score} and fpr >= {min_score} and location_score >= {min_score}",
    {"min_score": 0.5, "max_deviation": None},
    "location_score",
)
KINDS = {
    "subgroup": Kind(top=10, max_size=4),
    "emerging": Kind(_GROWS, {"min_growth": 2, "min_chi_squared": None}, check=_changes_enough),
    "distinguishing": Kind("signed_difference > 0", by="signed_difference", top=10),
    "top-emerging": Kind("growth_rate > 1", by="tpr", top=10),
    "minimal-distinguishing": Kind(
        "fpr <= {max_other_support}",
        {"max_other_support": 0},
        check=_stops_when_rare,
        refine=_minimal,
    ),
    "conditional": Kind(
        _GROWS,
        {"min_growth": 2, "min_conditional_growth": 1.5},
        check=_beats_its_parent,
        refine=_conditional,
    ),
    "covering": Kind(
        "", {"per_sequence": 1}, "confidence", max_size=4, check=_beats_its_parent, refine=_covering
    ),
    "location": _LOCATION,
    "time-distribution": _LOCATION,
}


class Query(ContrastQuery):
    """The keywords that are particular to contrasts, for sequences."""

    kinds = KINDS
    heuristics = {name: {"iterations": n} for name, n in _ITERATIONS.items()}  # noqa: RUF012

    @property
    def row(self) -> Kind:
        """The row of the table of kinds."""
        return KINDS[self.kind_name]
