"""The results of mining contrasts, for classes and for a numeric target."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from patmine.contrast.engine.rows import Rows
from patmine.contrast.facts import CLASS_FACTS, MEAN_FACTS, Counter
from patmine.contrast.findings import Findings
from patmine.contrast.groups import Groups, check_has_rows, read_groups
from patmine.contrast.negation import NEGATED_KIND, with_negations
from patmine.core.arrays import Array
from patmine.core.errors import OptionError, counted, quoted
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.conditions import Condition
from patmine.data.table import Table
from patmine.data.vocabulary import Vocabulary
from patmine.io.baskets import read_baskets
from patmine.io.table import read_like
from patmine.itemsets.result import BasketPatterns
from patmine.measures.expression import Fact
from patmine.query.significance import Correction

_MOST_SITES = 1000
_BY_SITE = "Each pattern is listed for every site, which is a value of {}."


@dataclass(frozen=True, eq=False, repr=False)
class Contrasts(Findings, BasketPatterns):
    """Patterns that set a `class` apart, with their counts, rates and p-values.

    The patterns of each class stand together, the best first.
    """

    counter: Counter | None = None

    name: ClassVar[str] = "contrasts"
    part_names: ClassVar[tuple[str, ...]] = ("pattern",)
    fact_names: ClassVar[frozenset[str]] = CLASS_FACTS
    view_names: ClassVar[tuple[str, ...]] = ("rates", "roc", "overlap", "paths", "vax", "vax-map")

    def evaluate(
        self, data: Any, after: Any = None, *, target: Any = None, by: str | None = None
    ) -> Self:
        """Test the same patterns on other rows. The present measures stay, as ``mined_*``.

        `p_adjusted` then allows only for the patterns in this result, which were chosen beforehand.

        Parameters
        ----------
        data, after, target
            As for `mine_contrasts`. The target is by default the column that was mined.
        by
            A column, such as the site. Each pattern is tested within each of its values.
        """
        if "site" in self.origin.labels:
            raise OptionError(
                "These patterns are by site already. Evaluate them as they were mined."
            )
        is_table = self.vocabulary.are_conditions and not isinstance(data, Baskets)
        if target is None and after is None and is_table:
            target = self.query.get("target")
        read: Any = self._table_reader(target, by) if is_table else read_baskets
        is_numeric, names = isinstance(self, MeanContrasts), self.origin.labels["class"]
        groups = read_groups(
            read(data), None if after is None else read(after), target, is_numeric, names
        )
        check_has_rows(groups)
        groups = replace(groups, data=self._completed(groups.data))
        sites = dict(_sites(groups, by)) if by is not None else {None: groups}
        correction = Correction.flat(len(self) * len(sites))
        origin = replace(
            self.origin,
            n_rows=len(groups.codes),
            evaluated=True,
            remarks=[*groups.notes, *[_BY_SITE.format(quoted(by))] * (by is not None)],
            labels=self.origin.labels | ({"site": list(sites)} if by is not None else {}),
            n_tests=correction.n_tests,
        )
        earlier = self.earlier or {f"mined_{name}": self.column(name) for name in self.measures}
        parts = []
        for place, own in enumerate(sites.values()):
            counter = Counter(Rows(own, self.vocabulary, Run(progress=False)), correction)
            counts = counter.counts(self.parts["pattern"], self.counts["class"])
            counts |= {"site": np.full(len(self), place)} if by is not None else {}
            found = replace(self, counts=counts, origin=origin, measures=(), earlier=earlier)
            found = replace(found, data=groups.data, counter=counter)
            for name in self.measures:
                with suppress(OptionError):
                    found = found.with_measures(name)
            parts.append(found if by is None else replace(found, counter=None))
        by_pattern = np.arange(len(self) * len(sites)).reshape(len(sites), -1).T.ravel()
        return self.concatenate(parts).take(by_pattern)

    def _table_reader(self, target: Any, site: str | None) -> Callable[[Any], Table]:
        """Return a reader that treats the target and the site as it does the patterns' columns."""
        more = [Condition(name, "is missing") for name in (target, site) if isinstance(name, str)]
        if isinstance(target, str) and not isinstance(self, MeanContrasts):
            classes = self.origin.labels["class"]
            more += [Condition(target, "=", name) for name in classes if isinstance(name, str)]
        items = [*self.vocabulary.conditions, *((condition,) for condition in more)]
        return partial(
            read_like, vocabulary=Vocabulary.of_conditions(items, self.vocabulary.habits)
        )

    @property
    def _noun(self) -> str:
        kind = self.query["kind"]
        nouns = {
            "subgroup": "subgroup",
            "contrast-set": "contrast set",
            NEGATED_KIND: "jumping pattern with negation",
        }
        return nouns.get(kind, f"{kind} pattern")

    def _completed(self, data: Table | Baskets) -> Table | Baskets:
        is_negated = self.query["kind"] == NEGATED_KIND and isinstance(data, Baskets)
        return with_negations(data, self.vocabulary) if is_negated else data  # type: ignore[arg-type]

    def _data_or_own(self, data: Any) -> Any:
        if data is None and isinstance(self.data, Table):
            data = self.data
        return super()._data_or_own(data)

    def _read(self, data: Any) -> Any:
        return self._completed(super()._read(data))

    def _compute(self, fact: Fact) -> Array:
        if self.counter is None and fact.name == "contains":
            return BasketPatterns._compute(self, fact)
        if self.counter is None:
            raise OptionError("This result does not hold its data. Use `evaluate` first.")
        return self.counter.compute(fact, self)


class MeanContrasts(Contrasts):
    """Subgroups whose mean of a numeric target is ``higher`` or ``lower`` than the rest's."""

    name = "mean-contrasts"
    count_names = ("count", "rows_target", "rows_other")
    fact_names = MEAN_FACTS
    ranking = ("impact",)
    view_names = ("rates", "overlap")

    @classmethod
    def columns(cls, ranked: list[str]) -> tuple[str, ...]:
        """Name the measures to show, around those that rank."""
        first = ["count", "target_mean", "other_mean", *ranked]
        return tuple(dict.fromkeys([*first, "p_value", "p_adjusted", "target_margin"]))


class EquivalenceClasses(Contrasts):
    """Generators, each with its `closure`: all the items that its rows have in common."""

    name = "contrast-classes"
    part_names = ("pattern", "closure")

    def _items(self, *parts: str) -> Any:
        return self.parts["pattern"]

    def fact(self, fact: Fact, rows: slice) -> Any:
        """Return a fact that is held, for some of the patterns."""
        is_size = fact.name == "size"
        return self.parts["pattern"].lengths_of(rows) if is_size else super().fact(fact, rows)


def _sites(groups: Groups, by: str) -> Iterator[tuple[Any, Groups]]:
    if not isinstance(groups.data, Table):
        raise OptionError("`by=` names a column of a table, and baskets have none.")
    column = groups.data.column(by)
    column = (
        column.cast(pl.String) if column.null_count() or not column.dtype.is_integer() else column
    )
    sites = (
        pl.DataFrame({"site": column}).with_row_index().group_by("site").agg("index").sort("site")
    )
    if len(sites) > _MOST_SITES:
        raise OptionError(
            f"`by=` has {counted(len(sites), 'value')}, and the limit is {_MOST_SITES:,}."
        )
    for site, rows in zip(sites["site"], sites["index"], strict=True):
        yield "(missing)" if site is None else site, groups.take(rows.to_numpy())
