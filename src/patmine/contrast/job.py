"""A checked query for contrasts: a hunt for each class, and the result that they make together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from patmine.contrast import corrections
from patmine.contrast.answers import joined
from patmine.contrast.engine.closure import closures
from patmine.contrast.engine.rows import Rows
from patmine.contrast.engine.task import Aim
from patmine.contrast.facts import Counter
from patmine.contrast.groups import Groups
from patmine.contrast.hunt import Hunt
from patmine.contrast.items import Items
from patmine.contrast.query import ContrastQuery
from patmine.contrast.result import Contrasts, EquivalenceClasses
from patmine.core.arrays import Array
from patmine.core.options import least_count
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.vocabulary import Vocabulary
from patmine.io.baskets import read_baskets
from patmine.io.table import read_like
from patmine.measures.expression import Expression
from patmine.measures.parser import parse
from patmine.patterns.origin import Origin
from patmine.query.question import Question
from patmine.query.significance import UNFINISHED, Correction

_CLOSING_SHARE = 0.5
_ITEMS_CLOSED_AT_ONCE = 1 << 13


@dataclass(frozen=True, eq=False)
class ContrastJob:
    """What `mine_contrasts` runs.

    Attributes
    ----------
    items_of
        Chooses the items for some groups. Cuts may depend on the classes.
    targets
        The classes to set apart.
    candidates
        What stands in for the search, if anything.
    """

    items: Items
    items_of: Callable[[Groups], Items]
    targets: list[int]
    query: ContrastQuery
    question: Question
    result_type: type[Contrasts]
    min_support: float | None
    min_count: int | None
    min_size: int
    max_size: int
    candidates: Any
    seed: int
    origin: Origin
    run: Run

    def collect(self) -> Contrasts:
        """Mine each class, and put the answers one after another."""
        hunts = self._hunts(self.items, self.run)
        remarks = []
        if self.query.correction != "bonferroni":
            counter = replace(hunts[0].counter, correction=self._correction(hunts))
            if self.run.stopped_by:  # a part of the tests, or of the shuffles, promises nothing
                remarks.append(UNFINISHED.format(self.query.correction))
            else:
                hunts = [self._with(hunt, counter) for hunt in hunts]
        parts = [self._answer(hunt) for hunt in hunts]
        if self.query.kind_name == "delta-discriminative":
            parts = [self._with_closures(part, hunts[0].counter.rows) for part in parts]
        counter, names = hunts[0].counter, [self.items.groups.names[t] for t in self.targets]
        by_class = dict(zip(names, parts, strict=True))
        found = joined(by_class, self.query, counter.correction, self.run, remarks, self._why_empty)
        ranked = [score.expression.label for score in self.question.scores]
        own = {"high-utility": ["utility"], "contrast-set": ["group_difference", "group_p_value"]}
        extra = [*self.question.shown, *own.get(self.query.kind_name, [])]
        # The rows' bitsets are not worth holding.
        rows = self._rows(self.items.groups, found.vocabulary, Run(progress=False))
        counter = replace(counter, rows=rows)
        return replace(found.with_measures(*found.columns(ranked), *extra), counter=counter)

    def _rows(self, groups: Groups, vocabulary: Vocabulary, run: Run) -> Rows:
        return Rows(groups, vocabulary, run)

    def _answer(self, hunt: Hunt) -> Contrasts:
        if refine := self.query.kind.refine:
            # The kind is defined among all its candidates, so the user's limits wait.
            plain = Question.parse(
                self.result_type.fact_names, where=self._predicate(hunt.aim.target)
            )
            is_upward = self.query.kind_name == "maximal-emerging"
            limits = {"max_size": self.items.longest} if is_upward else {}
            pool = hunt.asking(
                plain, min_size=1, required=hunt.aim.required[:0], **limits
            ).collect()
            # A candidate that was missed might rule out any of them.
            kept = np.empty(0, int) if self.run.stopped_by else np.flatnonzero(refine(hunt, pool))
            sets = pool.parts["pattern"].take(slice(0) if self.run.stopped_by else kept)
            hunt = replace(hunt, keep=None, candidates=lambda _, consider: consider(sets))
        return hunt.diverse() if self.query.diverse else hunt.collect()

    def _with_closures(self, found: Contrasts, rows: Rows) -> Contrasts:
        """Add each pattern's closure. If the search used up the time, this is given a little."""
        sets, limit = found.parts["pattern"], self.run.time_limit
        grace = Run(time_limit=limit and limit * _CLOSING_SHARE / len(self.targets))
        pieces = [sets.take(slice(0))]
        for piece in sets.pieces(_ITEMS_CLOSED_AT_ONCE):
            if pieces[1:] and not (grace.may_go_on() or self.run.may_go_on()):
                break
            pieces.append(closures(rows, sets.take(piece)))
            self.run.hold(2 * pieces[-1].nbytes)
        closure = Ragged.concatenate(pieces)
        found = found.take(slice(len(closure)))
        return EquivalenceClasses(**vars(replace(found, parts=found.parts | {"closure": closure})))

    def _hunts(self, items: Items, run: Run) -> list[Hunt]:
        groups, query = items.groups, self.query
        rows = self._rows(groups, items.vocabulary, run)
        n_classes = 1 if groups.is_numeric else len(self.targets)  # a two-sided test serves both
        correction = Correction.layered([n_classes * n for n in items.n_patterns(self.max_size)])
        counter = Counter(rows, correction, query.alpha or 1.0)
        nothing = Ragged(np.zeros(1, np.int64), np.empty(0, items.vocabulary.code_type))
        empty = self.result_type(
            {"pattern": nothing}, {}, items.vocabulary, self.origin, (), groups.data
        )
        parameters = query.parameters | {"alpha": query.alpha, "seed": self.seed}
        if "context" in parameters:
            parameters["context"] = _context(parameters["context"], items.vocabulary)
        hunts = []
        for target in self.targets:
            aim = Aim(
                target,
                replace(self.question, clauses=self._clauses(target)),
                items.allowed,
                self.max_size,
                self.min_size,
                self._least_count(target),
                items.required,
                query.kind.rule,
                self._most_other(target) if query.kind.is_minimal else None,
            )
            hunt = Hunt(aim, counter, empty, run, parameters, query.kind.keep, self.candidates)
            hunts.append(self._with(hunt, counter))
        return hunts

    def _with(self, hunt: Hunt, counter: Counter) -> Hunt:
        levels = counter.correction.levels(counter.alpha, np.arange(self.max_size + 1))
        aim = replace(hunt.aim, levels=levels)
        return replace(hunt, aim=aim, counter=counter, empty=replace(hunt.empty, counter=counter))

    def _correction(self, hunts: list[Hunt]) -> Correction:
        if self.query.correction == "tarone":
            return corrections.tarone(hunts, hunts[0].counter.alpha)

        def hunts_of(groups: Groups, run: Run) -> list[Hunt]:
            wording = getattr(groups.data, "wording", None)
            saw_classes = wording is not None and wording.method == "entropy"
            return self._hunts(
                self.items_of(groups) if saw_classes else replace(self.items, groups=groups), run
            )

        shuffles = self.query.parameters["permutations"]
        return corrections.westfall_young(hunts_of, hunts[0], shuffles, self.seed)

    def _least_count(self, target: int) -> int:
        groups = self.items.groups
        if self.min_support is None and self.min_count is None:
            return 1
        size = len(groups.codes) if groups.is_numeric else int(groups.sizes[target])
        return least_count(self.min_support, self.min_count, size)

    def _predicate(self, target: int) -> str | None:
        share = self.min_support
        if share is None:  # a least count is met by itself, where a share must be passed
            share = (self._least_count(target) - 0.5) / max(int(self.items.groups.sizes[target]), 1)
        return self.query.predicate(float(share)) or None

    def _clauses(self, target: int) -> tuple[Expression, ...]:
        texts = [*filter(None, [self._predicate(target)])]
        if self.query.is_corrected:
            texts += ["p_value <= significance_level", f"p_adjusted <= {self.query.alpha!r}"]
            # Welch's test alone trusts a few equal values too much.
            if self.items.groups.is_numeric:
                texts.append("pooled_p_value <= significance_level")
        facts = self.result_type.fact_names
        own = (
            clause for text in texts for clause in parse(text, "`min_growth=`", facts).split("and")
        )
        return (*own, *self.question.clauses)

    def _most_other(self, target: int) -> Array:
        """For each count in the class, find the most other rows that the predicate allows."""
        groups = self.items.groups
        test = parse(str(self._predicate(target)), "", self.result_type.fact_names)
        inside, rows = int(groups.sizes[target]), len(groups.codes)
        facts: dict[str, Any] = {"rows_target": inside, "rows_other": rows - inside, "rows": rows}
        facts["count_target"], most = np.arange(inside + 1), np.full(inside + 1, -1)
        for bit in reversed(range(rows.bit_length())):
            facts["count_other"] = tried = most + (1 << bit)
            most = np.where(
                test.evaluate(lambda f: facts[f.name]) & (tried <= rows - inside), tried, most
            )
        return most

    def _why_empty(self) -> str:
        if not self.items.allowed.any():
            return "needs items or conditions, and the data and the limits leave none"
        texts = [self._predicate(self.targets[0]), self.question.keywords.get("where")]
        return self.query.why_empty(texts, "a row of the class")


def _context(data: Any, vocabulary: Vocabulary) -> Baskets:
    return (
        read_like(data, vocabulary).as_baskets(vocabulary)
        if vocabulary.are_conditions
        else read_baskets(data)
    )
