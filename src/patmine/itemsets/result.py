"""Results whose patterns are sets of items."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, listed
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.conditions import Condition, expression_of, sql_of
from patmine.data.covers import cover_counts, covers
from patmine.data.taxonomy import with_ancestors
from patmine.data.vocabulary import UNKNOWN
from patmine.io.baskets import read_baskets
from patmine.io.table import read_like
from patmine.itemsets.deduction import check_few_rules, rules_on, tightest
from patmine.itemsets.facts import ITEMSET_FACTS, Sources
from patmine.itemsets.lattice import edges_of
from patmine.itemsets.ranked import Found
from patmine.itemsets.representation import Guarantee, Representation
from patmine.measures.expression import Fact
from patmine.patterns.base import MOST_SORTED, Patterns
from patmine.patterns.origin import Origin
from patmine.query.items import Items


class BasketPatterns(Patterns):
    """Patterns that match a basket when it holds all the items of all their parts."""

    @property
    def _row_noun(self) -> str:  # type: ignore[override]
        return "row" if self.vocabulary.are_conditions else "basket"

    def conditions(self, index: int) -> list[Condition]:
        """Return the conditions of one pattern that was mined from a table."""
        if not self.vocabulary.are_conditions:
            raise OptionError("These patterns hold items of baskets, not conditions on a table.")
        codes = self._one(index)._items(*self.parts).values
        return [condition for code in codes for condition in self.vocabulary.conditions[code]]

    def expression(self, index: int) -> pl.Expr:
        """Return a Polars expression for the rows of a table that one pattern matches."""
        return expression_of(self.conditions(index))

    def sql(self, index: int) -> str:
        """Return the SQL, to follow ``WHERE``, for the rows that one pattern matches."""
        return sql_of(self.conditions(index))

    def _read(self, data: Any) -> Baskets:
        if isinstance(data, Baskets) or not self.vocabulary.are_conditions:
            folds = self.vocabulary.habits.ignore_case and not isinstance(data, Baskets)
            return with_ancestors(read_baskets(data, ignore_case=folds), self.vocabulary)
        codes = np.concatenate([part.values for part in self.parts.values()])
        used = np.flatnonzero(np.bincount(codes))
        return read_like(data, self.vocabulary).as_baskets(self.vocabulary, used)

    def _covers(self, data: Baskets, run: Run) -> Ragged:
        return covers(data, self._codes_in(data, *self.parts), run)

    def _count_in(self, data: Baskets, run: Run, *parts: str) -> Array:
        return cover_counts(data, self._codes_in(data, *parts), run)

    def _codes_in(self, data: Baskets, *parts: str) -> Ragged:
        return data.recoded(self._items(*parts), self.vocabulary)

    def _items(self, *parts: str) -> Ragged:
        return Ragged.side_by_side([self.parts[name] for name in parts])

    def _compute(self, fact: Fact) -> Array:
        return Sources(self.vocabulary, self.data, self.attributes).compute(
            fact, self._items(*self.parts)
        )


class Itemsets(BasketPatterns):
    """Itemsets, with the columns `pattern`, `count` and `support`.

    The whole answer of most kinds stands for a *full collection*, which is all the frequent sets,
    or the family of a version space. It then answers for any itemset, also after `save` and `load`.
    """

    name = "itemsets"
    part_names = ("pattern",)
    count_names = ("count",)
    fact_names = ITEMSET_FACTS
    ranking = ("count",)
    view_names = ("bars", "lattice")
    _unremarkable: ClassVar[dict[str, Any]] = {"min_size": 1}

    def _recount(self, data: Baskets, run: Run) -> dict[str, Array]:
        return {"count": self._count_in(data, run, "pattern")}

    @property
    def bytes_to_collect(self) -> int:
        """What a batch costs in a result: the batches and the whole exist together for a moment."""
        items = len(self.parts["pattern"].values) * self.vocabulary.decoded_item_bytes
        return 2 * self.nbytes + 8 * len(self.measures) * len(self) + items

    @property
    def guarantee(self) -> Guarantee:
        """Whether `includes` and `count_of` are exact, approximate or dominant."""
        return self._representation.guarantee

    def includes(self, itemset: Items) -> bool:
        """Say whether a set is in the full collection. A "no" is always right."""
        return self._representation.includes(self._encoded(itemset))

    def count_of(self, itemset: Items) -> int | None:
        """Return the count of a set, or None if it is not in the full collection.

        Examples
        --------
        >>> from patmine import mine_itemsets
        >>> baskets = [["jam", "tea"], ["jam", "tea"], ["egg"]]
        >>> closed = mine_itemsets(baskets, min_count=2, kind="closed")
        >>> closed.count_of("jam"), closed.count_of(["egg", "jam"]), closed.bounds_of("egg")
        (2, None, (0, 1))
        """
        return self._representation.count(self._encoded(itemset))

    def bounds_of(self, itemset: Items) -> tuple[int, int]:
        """Return the least and the greatest count that a set may have, frequent or not."""
        return self._representation.bounds(self._encoded(itemset))

    def representative(self, itemset: Items) -> dict[str, Any] | None:
        """Return the row that stands for a set, or None if it is not in the full collection."""
        codes, stored = self._encoded(itemset), self._representation
        if not stored.includes(codes):
            return None
        position = stored.representative(codes)
        if position is None or (not len(codes) and self.counts["count"][position] < self.n_rows):
            return {"pattern": [], "count": self.n_rows, "support": 1.0}
        return self[position]

    def deduced_bounds(self, itemset: Items, depth: int | None = None) -> tuple[int, int]:
        """Bound a set's count by the deduction rules that leave out up to `depth` items.

        Without the data, if the count of a subset is not known, the answer is that of `bounds_of`.
        """
        codes = self._encoded(itemset)
        depth = None if depth is None else whole_number("depth", depth, 1)
        check_few_rules(len(codes), depth)
        rules = rules_on(range(len(codes)), depth)
        is_kept = np.array(rules)[:, None] >> np.arange(len(codes)) & 1 == 0
        subsets = Ragged.from_lengths(
            is_kept.sum(1), np.broadcast_to(codes, is_kept.shape)[is_kept]
        )
        if self.data is None:
            ranges = np.array(
                [self._representation.bounds(subsets.row(i)) for i in range(len(rules))]
            )
            if (ranges[1:, 0] < ranges[1:, 1]).any():
                return self.bounds_of(itemset)
            counts = ranges[:, 0]
        else:
            counts = cover_counts(self.data, self.data.recoded(subsets, self.vocabulary), Run())
        low, high, _, _ = tightest(rules, counts[:, None])
        return int(low[0]), min(int(high[0]), self.n_rows)

    def expand(self, *, max_memory: int | str | None = None) -> Itemsets:
        """List the full collection. Counts that the kind lacks come from the data, if held."""
        run = Run(max_memory=max_memory, advice="Ask for single sets with `count_of`.")
        stored = self._representation
        found, query = stored.expand(run), {"min_count": stored.min_count, "min_size": 1}
        is_exact, remarks = stored.guarantee.count_of == "exact", []
        if not is_exact and self.data is not None:
            found = found._replace(counts=cover_counts(self.data, found.sets, run))
            found, is_exact = found.where(found.counts >= stored.min_count), True
        if not is_exact:
            side = "upper" if stored.kind == "delta-free" else "lower"
            remarks = [f"The counts are {side} bounds. `evaluate` counts the sets in data."]
        origin = Origin({"kind": "frequent" if is_exact else "expanded"} | query, self.n_rows)
        origin = replace(origin, remarks=remarks, selected=stored.kind == "version-space")
        expanded = self._plain(found, origin)
        return expanded.sort() if len(expanded) <= MOST_SORTED else expanded

    def lattice(self, *, max_memory: int | str | None = None) -> Lattice:
        """Return the concept lattice of closed sets: whole at ``min_count=1``, or else its top."""
        if self._representation.kind != "closed" or "preserve" in self.query:
            raise OptionError('The concept lattice is made of sets of `kind="closed"`.')
        sets, counts = self.parts["pattern"], self.counts["count"]
        pieces, items = [Found(sets, counts)], np.unique(sets.values)
        if self.n_rows not in counts and self.n_rows >= self.query["min_count"]:
            pieces.append(Found.of(np.empty((1, 0), np.int32), np.array([self.n_rows])))
        if (
            self.query["min_count"] == 1
            and len(items) not in Found.concatenate(pieces).sets.lengths
        ):
            pieces.append(Found.of(items[None], np.array([0])))
        concepts = self._plain(
            Found.concatenate(pieces), replace(self.origin, why_empty=None)
        ).sort("count")
        run = Run(max_memory=max_memory, advice="Raise `min_support=`.")
        return Lattice(concepts, edges_of(concepts.parts["pattern"], self.vocabulary, run))

    def _plain(self, found: Found, origin: Origin) -> Itemsets:
        sets = found.sets.with_values(found.sets.values.astype(self.vocabulary.code_type))
        return Itemsets(
            {"pattern": sets},
            {"count": found.counts},
            self.vocabulary,
            origin,
            ("count", "support"),
            self.data,
            attributes=self.attributes,
        )

    @cached_property
    def _representation(self) -> Representation:
        stored = Found(self.parts["pattern"], self.counts["count"], self.counts)
        return Representation(stored, self.vocabulary, self.origin)

    def _encoded(self, itemset: Any) -> Array:
        if isinstance(itemset, dict):  # a row of a result
            itemset = itemset.get("pattern", itemset)
        items = (
            itemset if isinstance(itemset, Iterable) and not isinstance(itemset, str) else [itemset]
        )
        names = pl.Series([str(item).strip() for item in items], dtype=pl.String)
        is_own = self.data is not None and self.data.vocabulary is self.vocabulary
        codes = self.data.match(names) if is_own else self.vocabulary.codes_of(names)
        if UNKNOWN in codes and self.vocabulary.is_text:
            _check_spelling(names.filter(codes == UNKNOWN), self.vocabulary.names)
        return np.unique(codes)


def _check_spelling(unknown: pl.Series, known: pl.Series) -> None:
    """Refuse an item that is a known one but for case or spaces: "absent" would mislead."""
    given, own = (names.str.to_lowercase().str.replace_all(" ", "") for names in (unknown, known))
    if len(meant := known.filter(own.is_in(given.implode()))):
        raise OptionError(f"Spell each item as the result does: {listed(meant)}.")


class Lattice(NamedTuple):
    """The concepts, the most frequent first, and a row of two positions for each edge downward."""

    concepts: Itemsets
    edges: Array


class ItemsetClasses(Itemsets):
    """Equivalence classes: a row for each `generator`, whose `pattern` is its closed set."""

    name = "itemset-classes"
    part_names = ("pattern", "generator")  # type: ignore[assignment]

    def grouped(self) -> pl.DataFrame:
        """Return a row for each class, with the list of its `generators`."""
        frame = self.to_polars()
        classes = frame.group_by("pattern", maintain_order=True)
        return classes.agg(pl.col("generator").alias("generators"), pl.exclude("generator").first())

    def fact(self, fact: Fact, rows: slice) -> Any:
        """Return a fact of the closed sets."""
        is_size = fact.name == "size"
        return self.parts["pattern"].lengths_of(rows) if is_size else super().fact(fact, rows)

    def _items(self, *parts: str) -> Ragged:
        return self.parts["pattern"]

    @property
    def _noun(self) -> str:
        return "closed set with a generator"
