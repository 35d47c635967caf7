"""What itemsets supply to the table of measures, beyond their counts and sizes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.decimals import Decimals
from patmine.core.errors import OptionError, listed, near_matches, quoted
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.attributes import AGGREGATES, Attribute
from patmine.data.baskets import Baskets
from patmine.data.covers import any_counts, cover_sums
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.attributes import Attributes
from patmine.measures.expression import Fact

BASKET_FACTS = frozenset(
    {"count", "rows", "size", "weight", "total_weight", "utility", "contains", *AGGREGATES}
)
ITEMSET_FACTS = BASKET_FACTS | {"max_item_count", "any_count"}
OF_THE_DATA = ("rows", "total_weight")  # the same for every pattern


@dataclass(frozen=True, eq=False)
class Sources:
    """Where facts come from. Each method's `OptionError` says what is missing."""

    vocabulary: Vocabulary
    data: Baskets | None
    attributes: Attributes | None

    @property
    def baskets(self) -> Baskets:
        """The data."""
        if self.data is None:
            raise OptionError("A saved result does not hold its data. Use `evaluate` first.")
        return self.data

    def code_of(self, item: str | None) -> int:
        """Return the code of an item that an expression names."""
        name = pl.Series([str(item).strip()])
        if self.data is not None and self.data.vocabulary is self.vocabulary:
            code, items = self.data.match(name)[0], self.data.items
            code = code if self.data.item_counts[code] else UNKNOWN
        else:
            code, items = self.vocabulary.codes_of(name)[0], self.vocabulary.names
        if code == UNKNOWN:
            noun = "basket" if self.data is None else self.data.noun
            raise OptionError(f"{quoted(item)} is in no {noun}. {near_matches(item, items)}")
        return int(code)

    def column(self, fact: Fact, needed: Array) -> tuple[str, Attribute]:
        """Return the aggregate and the column that give a fact of the `needed` items."""
        if fact.name == "contains":
            is_it = np.arange(len(self.vocabulary)) == self.code_of(fact.argument)
            return "max", Attribute(is_it.astype(float))
        if fact.measure.takes != "column":
            return "max", Attribute(self.baskets.item_counts.astype(float))
        if self.attributes is None:
            columns = listed(["item", fact.argument])
            raise OptionError(f"This needs `attributes=`: a table with the columns {columns}.")
        return fact.name, self.attributes.column(str(fact.argument), needed)

    def amounts(self, fact: Fact) -> Decimals:
        """Return what a fact adds up: a number for each basket, or for utility, for each entry."""
        baskets = self.baskets
        if fact.name == "utility":
            if baskets.utilities is None:
                raise OptionError(
                    "The baskets have no utilities. Read them with `quantity=` and `price=`, or "
                    "from SPMF's utility format."
                )
            return baskets.utilities
        if fact.measure.takes != "class":
            if baskets.weights is None:
                raise OptionError("The baskets have no weights. Read them with `weight=`.")
            return baskets.weights
        if fact.argument is None:
            return Decimals(np.ones(len(baskets), np.int64), 1.0)
        if baskets.classes is None:
            raise OptionError("The baskets have no classes. Read them with `target=`.")
        classes = baskets.classes.cast(pl.String)
        is_member = classes == fact.argument
        if not is_member.any():
            spellings = classes.unique()
            alike = spellings.filter(spellings.str.to_lowercase() == fact.argument.lower())
            if len(alike) != 1:
                hint = near_matches(fact.argument, spellings.sort())
                raise OptionError(f"No basket has the class {quoted(fact.argument)}. {hint}")
            is_member = classes == alike[0]
        return Decimals(is_member.to_numpy().astype(np.int64), 1.0)

    def total(self, fact: Fact) -> float:
        """Return one of the facts `OF_THE_DATA`."""
        if fact.label == "rows":
            return len(self.baskets)
        units, scale = self.amounts(fact)
        return float(units.sum() / scale)

    def compute(self, fact: Fact, itemsets: Ragged) -> Array:
        """Compute a fact of some itemsets."""
        if fact.name in OF_THE_DATA:
            return np.full(len(itemsets), self.total(fact), fact.measure.kind)
        if fact.measure.depends_on == "items":
            aggregate, column = self.column(fact, itemsets.values[:0])
            values = column.aggregate(aggregate, itemsets)
            if np.isnan(values).any():
                self.column(fact, itemsets.values)  # names the items that have no number
            return values > 0 if fact.name == "contains" else values
        baskets, run = self.baskets, Run(progress=False)
        itemsets = baskets.recoded(itemsets, self.vocabulary)
        if fact.name == "max_item_count":
            counts = Attribute(np.append(baskets.item_counts, 0.0))
            known = itemsets.with_values(itemsets.values.astype(np.int32) % len(counts.units))
            return np.nan_to_num(counts.aggregate("max", known)).astype(np.int64)
        if fact.name == "any_count":
            return any_counts(baskets, itemsets, run)
        units, scale = self.amounts(fact)
        sums = cover_sums(baskets, itemsets, units, run, by_entry=fact.name == "utility")
        return sums if fact.measure.kind is int else sums / scale
