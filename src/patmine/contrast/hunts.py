"""Contrasts in a language whose search tallies: a hunt for each class, and their result."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from patmine.contrast.answers import joined
from patmine.contrast.findings import Findings
from patmine.contrast.groups import Groups, check_has_rows
from patmine.contrast.query import ContrastQuery
from patmine.core.arrays import Array, Int64s
from patmine.core.errors import OptionError
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.measures.expression import Fact
from patmine.measures.parser import parse
from patmine.patterns.stream import PatternStream
from patmine.query.hunt import BaseHunt, Hunted
from patmine.query.job import Asked
from patmine.query.question import Question
from patmine.query.significance import UNFINISHED, Correction
from patmine.query.tallies import counts_by_class

TEST_FACTS = ("p_adjusted", "significance_level")


@dataclass(frozen=True, eq=False, repr=False)
class HuntedContrasts(Findings, Hunted):
    """Patterns that set a `class` apart, and what corrects their p-values.

    Attributes
    ----------
    codes
        The class of each row of `data`.
    """

    codes: Array | None = None
    correction: Correction | None = None

    part_names: ClassVar[tuple[str, ...]] = ("pattern",)

    @abstractmethod
    def _tallies(self, patterns: Ragged, data: Any, in_target: Array) -> Int64s:
        """Count some of the patterns in other data."""

    def _evaluated(self, groups: Groups) -> Self:
        """Test the same patterns on other rows. The present measures stay, as ``mined_*``."""
        check_has_rows(groups)
        data, classes, tallies = groups.data, self.counts["class"], np.zeros(len(self), np.int64)
        for code in np.unique(classes):
            places = np.flatnonzero(classes == code)
            own = self.parts["pattern"].take(places)
            tallies[places] = self._tallies(own, data, groups.codes == code)
        sizes = groups.sizes[classes]
        sides = {"rows_target": sizes, "rows_other": len(data) - sizes}
        remarks = [*self.terms(self.query), *groups.notes]
        found = replace(
            self,
            counts={"class": classes} | counts_by_class(tallies) | sides,
            origin=replace(
                self.origin, n_rows=len(data), evaluated=True, remarks=remarks, n_tests=len(self)
            ),
            measures=(),
            data=data,
            earlier=self.earlier or {f"mined_{name}": self.column(name) for name in self.measures},
            codes=groups.codes,
            correction=Correction.flat(len(self)),
        )
        for name in self.measures:
            with suppress(OptionError):
                found = found.with_measures(name)
        return found

    def _held(self) -> tuple[Correction, Array]:
        if self.correction is None or self.codes is None:
            raise OptionError("This result does not hold its data. Use `evaluate` first.")
        return self.correction, self.codes

    def _compute(self, fact: Fact) -> Array:
        if fact.name not in TEST_FACTS:
            return super()._compute(fact)  # type: ignore[safe-super]
        (correction, _), sizes = self._held(), self.column("size")
        if fact.name == "p_adjusted":
            return correction.adjusted(self.column("p_value"), sizes)
        return correction.levels(self.query.get("alpha", 1.0), sizes)


Result = TypeVar("Result", bound=HuntedContrasts)


@dataclass(frozen=True, eq=False)
class BaseContrastJob(ABC, Generic[Result]):
    """What a miner runs on classes.

    Attributes
    ----------
    hunt
        What the hunts of all classes share.
    least_count
        Gives the threshold for a class of some size.
    """

    hunt: BaseHunt[Result]
    groups: Groups
    targets: list[int]
    query: ContrastQuery
    least_count: Callable[[int], int]
    seed: int

    @abstractmethod
    def _answer(self, hunt: Any) -> Result:
        """Mine one class."""

    @abstractmethod
    def _n_patterns(self) -> list[float]:
        """Count, for each size from 1, the patterns that the language allows."""

    @abstractmethod
    def _tarone(self, hunts: list[Any], alpha: float) -> Correction:
        """Count only the patterns in enough rows to be significant at all."""

    def _clauses(self) -> list[str]:
        """Return the conditions that the kind has beside its predicate."""
        return []

    def collect(self) -> Result:
        """Mine each class, and put the answers one after another."""
        run, query = self.hunt.run, self.query
        correction, remarks = self._correction(), []
        if run.stopped_by:  # a part of the tests, or of the shuffles, promises nothing
            correction, remarks = self._layered(), [UNFINISHED.format(query.correction)]
        hunts = zip(self.targets, self._hunts(self.groups, correction, run), strict=True)
        parts = {self.groups.names[target]: self._answer(hunt) for target, hunt in hunts}
        found = joined(parts, query, correction, run, remarks, self._why_empty)
        ranked = [score.expression.label for score in self.hunt.question.scores]
        return found.with_measures(*found.columns(ranked), *self.hunt.question.shown)

    def stream(self) -> PatternStream[Result]:
        """Return the answer as one batch: its patterns depend on each other."""
        found = self.collect()
        self.hunt.run.stopped_by = found.origin.stopped_by
        return PatternStream([replace(found, is_ordered=True)], self.hunt.run, self._why_empty)

    def _hunts(self, groups: Groups, correction: Correction, run: Run) -> list[Any]:
        shared, query = self.hunt, self.query
        texts = [query.predicate(0.0)]
        if query.alpha is not None:
            texts += ["p_value <= significance_level", f"p_adjusted <= {query.alpha!r}"]
        texts, facts = [*texts, *self._clauses()], shared.empty.fact_names
        own = [c for text in texts if text for c in parse(text, "the kind", facts).split("and")]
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
        return Correction.layered([len(self.targets) * n for n in self._n_patterns()])

    def _correction(self) -> Correction:
        layered, query, run = self._layered(), self.query, self.hunt.run
        if query.correction == "tarone":
            return self._tarone(self._hunts(self.groups, layered, run), query.alpha or 1.0)
        if query.correction == "bonferroni":
            return layered

        def least_p(random: np.random.Generator, own: Run) -> float:
            hunts = self._hunts(self.groups.shuffled(random), layered, own)
            found = (hunt.asking(top=1, by="log10_p").collect() for hunt in hunts)
            return float(min(best.column("p_value").min(initial=1) for best in found))

        return layered.by_shuffles(least_p, query.parameters["permutations"], self.seed, run)

    def _why_empty(self) -> str:
        texts = [self.query.predicate(0.0), self.hunt.question.keywords.get("where")]
        return self.query.why_empty(texts, f"a {self.hunt.empty._row_noun} of the class")


def ranked(asked: Asked, query: ContrastQuery, facts: frozenset[str]) -> Question:
    """Return the question, with the kind's own `top` and `by` unless others were asked for."""
    keywords, kind = dict(asked.question), query.kinds[query.kind_name]
    query.check_ties(keywords["with_ties"])
    top = asked.top if asked.top != "auto" else None if asked.chooses else kind.top
    if not asked.chooses:
        keywords["by"] = {"p_value": "log10_p", None: kind.by}.get(keywords["by"], keywords["by"])
    return Question.parse(facts, top=top, **keywords)


def shown_keywords(
    asked: Asked, query: ContrastQuery, scope: dict[str, Any], seed: int
) -> dict[str, Any]:
    """Return the keywords that follow the question's in a header, given those of the `scope`."""
    return {
        "min_support": asked.min_support and float(asked.min_support),
        "min_count": asked.min_count and int(asked.min_count),
        **query.parameters,
        **scope,
        "alpha": query.alpha,
        "correction": query.correction,
        "diverse": query.diverse or None,
        "seed": whole_number("seed", seed, 0) or None,
    }
