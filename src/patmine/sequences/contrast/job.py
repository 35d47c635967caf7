"""A query for contrasts in sequences: a hunt for each class, and the result that they make."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from patmine.contrast.groups import check_contrast
from patmine.contrast.hunts import BaseContrastJob, ranked, shown_keywords
from patmine.core.errors import OptionError
from patmine.core.options import choice, least_count, not_negative, whole_number
from patmine.query.job import Asked
from patmine.query.significance import Correction
from patmine.sequences.contrast import soundness
from patmine.sequences.contrast.kinds import ContrastHunt, Query
from patmine.sequences.contrast.result import SequenceContrasts, groups_of
from patmine.sequences.ground import Ground
from patmine.sequences.hunt import Hunt
from patmine.sequences.limits import DENSITIES
from patmine.sequences.scope import Scope

Heuristic = Callable[[ContrastHunt, int, np.random.Generator], SequenceContrasts]
_REPEATED_IDS = (
    "Some users have several visits, so these may not be independent, as the p-values assume. "
    '`count_by="user"` counts each user once.'
)


@dataclass(frozen=True, eq=False)
class ContrastJob(BaseContrastJob[SequenceContrasts]):
    """What `mine_sequences` runs on classes."""

    hunt: ContrastHunt
    query: Query
    heuristic: Heuristic | None

    def collect(self) -> SequenceContrasts:
        """Mine each class, and put the answers one after another."""
        places = ["location_score", "location_cut", "is_earlier"]
        return super().collect().with_measures(*places * ("min_score" in self.query.parameters))

    def _answer(self, hunt: ContrastHunt) -> SequenceContrasts:
        kind, parameters, pool = self.query.row, self.query.parameters, None
        if kind.check:
            hunt = replace(hunt, checks=(partial(kind.check, hunt, parameters),))
        if kind.refine:
            # The kind is defined among all its candidates, so the user's limits wait.
            scope = Scope.of_all(hunt.scope.max_size, hunt.scope.allowed)
            pool = replace(hunt.asking(), scope=scope).collect()
            kept = kind.refine(hunt, parameters, pool)
            pool = pool.take(slice(0) if hunt.run.stopped_by else kept)
        elif self.heuristic:
            random = np.random.default_rng([self.seed, hunt.constants["class"]])
            pool = self.heuristic(hunt, parameters["iterations"], random)

        def best_of(own: ContrastHunt) -> SequenceContrasts:
            return own.collect() if pool is None else own.choose(pool)

        if self.query.diverse:
            return soundness.diverse(hunt, best_of, self.query.alpha is not None)
        return best_of(hunt)

    def _n_patterns(self) -> list[float]:
        return soundness.n_patterns(self.hunt)

    def _tarone(self, hunts: list[ContrastHunt], alpha: float) -> Correction:
        return soundness.tarone(hunts, alpha)

    def _clauses(self) -> list[str]:
        most = self.query.parameters.get("max_deviation")
        return [] if most is None else [f"location_deviation <= {most!r}"]


def plan_contrasts(
    asked: Asked, given: dict[str, Any], algorithm: str, heuristic: Heuristic | None, seed: int
) -> ContrastJob:
    """Settle the defaults of a query with classes. `given` has the keywords of contrasts."""
    given = dict(given)
    positive, alpha, correction, diverse = map(
        given.pop, ["positive", "alpha", "correction", "diverse"]
    )
    limits = asked.limits | _counting(given.pop("counting"), given.pop("min_density"), asked)
    diverse = Query.diversity(diverse, asked.chooses)
    query = Query.parse(asked.kind, algorithm, alpha, correction, diverse, given)
    kind, is_located = query.row, "min_score" in query.parameters
    if (kind.refine or is_located) and limits.keys() & {"gaps", "delays"}:
        raise OptionError(
            f'`kind="{asked.kind}"` has one rule for all steps. Leave out `gaps=` and `delays=`.'
        )
    if is_located and limits.setdefault("max_gap", 0) < limits.get("min_gap", 0):
        raise OptionError("These patterns are contiguous. With `min_gap=`, give `max_gap=` too.")
    groups = groups_of(asked.data)
    check_contrast(groups)
    data: Any = groups.data
    asked = asked._replace(data=data, limits=limits)
    question = ranked(asked, query, SequenceContrasts.fact_names)
    if heuristic and not question.scores:
        raise OptionError(f'`algorithm="{algorithm}"` follows a measure. Name it in `by=`.')
    min_size = whole_number("min_size", 1 if asked.min_size is None else asked.min_size, 1)
    max_size = (
        asked.max_size
        if asked.max_size != "auto"
        else kind.max_size and max(kind.max_size, min_size)
    )
    scope, shown = Scope.parse(data, min_size, max_size, **asked.items)
    if asked.has_threshold or not (
        max_size or is_located or (question.selects and not kind.refine)
    ):
        least_count(asked.min_support, asked.min_count, 1)
    positive = data.outcome if positive is None else positive
    targets = [groups.code_of(positive)] if positive is not None else [*range(len(groups.names))]
    targets = targets[:1] if is_located and len(targets) == 2 else targets  # the other mirrors it
    keywords = {
        "kind": asked.kind,
        "target": data.target,
        "positive": None if positive in (None, data.outcome) else groups.names[targets[0]],
        **question.keywords,
        **shown_keywords(asked, query, shown, seed),
    }
    empty = asked.empty(
        SequenceContrasts,
        keywords,
        ranking=[score.text for score in question.scores],
        remarks=[*groups.notes, *[_REPEATED_IDS] * data.has_repeated_ids],
        labels={"class": groups.names},
    )
    hunt = Hunt(Ground(data, empty.limits), empty, scope, question, 1, asked.run)
    return ContrastJob(hunt, groups, targets, query, asked.least_count, seed, heuristic)


def _counting(counting: str, min_density: Any, asked: Asked) -> dict[str, Any]:
    if choice("counting", counting, ("presence", *DENSITIES)) == "presence":
        if min_density is not None:
            raise OptionError("`min_density=` belongs to a `counting=` of occurrences.")
        return {}
    if min_density is None:
        raise OptionError(f'`counting="{counting}"` needs `min_density=`.')
    if counting == "all-occurrences" and "window" in asked.limits:
        raise OptionError('`counting="all-occurrences"` takes limits on steps, but no `window=`.')
    return {"counting": counting, "min_density": not_negative("min_density", min_density)}
