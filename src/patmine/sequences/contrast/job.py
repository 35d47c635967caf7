"""A query for contrasts in sequences: a hunt for each class, and the result that they make."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from patmine.contrast.groups import Groups, check_contrast
from patmine.core.errors import OptionError, listed
from patmine.core.options import choice, least_count, not_negative, whole_number
from patmine.core.run import Run
from patmine.measures.parser import parse
from patmine.patterns.base import MOST_SORTED
from patmine.patterns.stream import PatternStream
from patmine.query.question import Question
from patmine.query.significance import UNFINISHED, Correction
from patmine.sequences.contrast import soundness
from patmine.sequences.contrast.kinds import ContrastHunt, Query
from patmine.sequences.contrast.result import SequenceContrasts, groups_of
from patmine.sequences.ground import Ground
from patmine.sequences.hunt import Hunt
from patmine.sequences.job import Asked
from patmine.sequences.limits import DENSITIES
from patmine.sequences.scope import Scope

Heuristic = Callable[[ContrastHunt, int, np.random.Generator], SequenceContrasts]
_FACTS = SequenceContrasts.fact_names
_REPEATED_IDS = (
    "Some users have several visits, so these may not be independent, as the p-values assume. "
    '`count_by="user"` counts each user once.'
)


@dataclass(frozen=True, eq=False)
class ContrastJob:
    """What `mine_sequences` runs on classes.

    Attributes
    ----------
    hunt
        What the hunts of all classes share.
    least_count
        Gives the threshold for a class of some size.
    """

    hunt: ContrastHunt
    groups: Groups
    targets: list[int]
    query: Query
    least_count: Callable[[int], int]
    heuristic: Heuristic | None
    seed: int

    def collect(self) -> SequenceContrasts:
        """Mine each class, and put the answers one after another."""
        run, query = self.hunt.run, self.query
        correction, remarks = self._correction(), []
        if run.stopped_by:  # a part of the tests, or of the shuffles, promises nothing
            correction, remarks = self._layered(), [UNFINISHED.format(query.correction)]
        parts = [self._answer(hunt) for hunt in self._hunts(self.groups, correction, run)]
        is_small = sum(map(len, parts)) <= MOST_SORTED
        parts = [part.sort() if is_small and not part.is_ordered else part for part in parts]
        found = SequenceContrasts.concatenate(parts)
        remarks = [*dict.fromkeys(line for part in parts for line in part.origin.remarks), *remarks]
        if len(found):
            remarks.append(correction.in_words(query.alpha))
            bare = [
                self.groups.names[t] for t, p in zip(self.targets, parts, strict=True) if not len(p)
            ]
            remarks += [f"None was found for {listed(bare, most=5)}."] * bool(
                bare and not run.stopped_by
            )
        origin = replace(
            found.origin,
            stopped_by=run.stopped_by or (query.algorithm if self.heuristic else None),
            why_empty=None if len(found) or run.stopped_by else self._why_empty(),
            remarks=remarks,
            n_tests=correction.n_tests,
        )
        found = replace(found, origin=origin, is_ordered=all(part.is_ordered for part in parts))
        ranked = [score.expression.label for score in self.hunt.question.scores]
        places = ["location_score", "location_cut", "is_earlier"] * (
            "min_score" in query.parameters
        )
        return found.with_measures(*found.columns(ranked), *self.hunt.question.shown, *places)

    def stream(self) -> PatternStream[SequenceContrasts]:
        """Return the answer as one batch: its patterns depend on each other."""
        found = self.collect()
        self.hunt.run.stopped_by = found.origin.stopped_by
        return PatternStream([replace(found, is_ordered=True)], self.hunt.run, self._why_empty)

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

    def _hunts(self, groups: Groups, correction: Correction, run: Run) -> list[ContrastHunt]:
        shared, query = self.hunt, self.query
        texts = [query.predicate(0.0)]
        if query.alpha is not None:
            texts += ["p_value <= significance_level", f"p_adjusted <= {query.alpha!r}"]
        if "max_deviation" in query.parameters:
            texts.append(f"location_deviation <= {query.parameters['max_deviation']!r}")
        own = [c for text in texts if text for c in parse(text, "the kind", _FACTS).split("and")]
        shared = replace(
            shared,
            empty=replace(shared.empty, codes=groups.codes, correction=correction),
            question=replace(shared.question, clauses=(*own, *shared.question.clauses)),
            run=run,
            levels=correction.levels(query.alpha or 1.0, np.arange(shared.scope.max_size + 1)),
        )
        sizes = {target: int(groups.sizes[target]) for target in self.targets}
        return [
            replace(
                shared,
                min_count=self.least_count(size),
                in_target=groups.codes == target,
                constants={
                    "class": target,
                    "rows_target": size,
                    "rows_other": len(groups.codes) - size,
                },
            )
            for target, size in sizes.items()
        ]

    def _layered(self) -> Correction:
        return Correction.layered([len(self.targets) * n for n in soundness.n_patterns(self.hunt)])

    def _correction(self) -> Correction:
        layered, query, run = self._layered(), self.query, self.hunt.run
        if query.correction == "tarone":
            return soundness.tarone(self._hunts(self.groups, layered, run), query.alpha or 1.0)
        if query.correction == "bonferroni":
            return layered

        def least_p(random: np.random.Generator, own: Run) -> float:
            hunts = self._hunts(self.groups.shuffled(random), layered, own)
            found = (hunt.asking(top=1, by="log10_p").collect() for hunt in hunts)
            return float(min(best.column("p_value").min(initial=1) for best in found))

        return layered.by_shuffles(least_p, query.parameters["permutations"], self.seed, run)

    def _why_empty(self) -> str:
        texts = [self.query.predicate(0.0), self.hunt.question.keywords.get("where")]
        return self.query.why_empty(texts, "a sequence of the class")


def plan_contrasts(
    asked: Asked, given: dict[str, Any], algorithm: str, heuristic: Heuristic | None, seed: int
) -> ContrastJob:
    """Settle the defaults of a query with classes. `given` has the keywords of contrasts."""
    given, keywords = dict(given), dict(asked.question)
    positive, alpha, correction, diverse = map(
        given.pop, ["positive", "alpha", "correction", "diverse"]
    )
    limits = asked.limits | _counting(given.pop("counting"), given.pop("min_density"), asked)
    diverse = Query.diversity(diverse, asked.chooses)
    query = Query.parse(asked.kind, algorithm, alpha, correction, diverse, given)
    query.check_ties(keywords["with_ties"])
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
    top = asked.top if asked.top != "auto" else None if asked.chooses else kind.top
    if not asked.chooses:
        keywords["by"] = {"p_value": "log10_p", None: kind.by}.get(keywords["by"], keywords["by"])
    question = Question.parse(_FACTS, top=top, **keywords)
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
        "before": [*data.before] or None,
        "positive": None if positive in (None, data.outcome) else groups.names[targets[0]],
        **question.keywords,
        "min_support": asked.min_support and float(asked.min_support),
        "min_count": asked.min_count and int(asked.min_count),
        **query.parameters,
        **shown,
        "alpha": query.alpha,
        "correction": correction,
        "diverse": query.diverse or None,
        "seed": whole_number("seed", seed, 0) or None,
    }
    empty = asked.empty(
        SequenceContrasts,
        keywords,
        ranking=[score.text for score in question.scores],
        remarks=[*groups.notes, *[_REPEATED_IDS] * data.has_repeated_ids],
        labels={"class": groups.names},
    )
    hunt = Hunt(Ground(data, empty.limits), empty, scope, question, 1, asked.run)
    return ContrastJob(hunt, groups, targets, query, asked.least_count, heuristic, seed)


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
