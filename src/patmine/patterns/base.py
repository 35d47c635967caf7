"""`Patterns`: the base of every result."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, import_extra
from patmine.core.options import whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run, by_chunks, interruptibly
from patmine.core.text import cell_texts
from patmine.data.vocabulary import Vocabulary
from patmine.io.attributes import Attributes, read_attributes
from patmine.measures.expression import Expression, Fact, Score
from patmine.measures.parser import condition, parse
from patmine.patterns.display import SHOWN, Displayed
from patmine.patterns.files import REPORT, format_of, save
from patmine.patterns.origin import Origin

if TYPE_CHECKING:
    from pandas import DataFrame
    from scipy.sparse import csr_array

MOST_SORTED = 100_000
_FEW = 300  # so many are sorted before Polars has planned its query


@dataclass(frozen=True, eq=False, repr=False)
class Patterns(Displayed):
    """Patterns with their counts, in flat arrays. Each method returns a new result.

    A subclass names its columns and says how its patterns match data.

    Attributes
    ----------
    parts
        The columns that spell the patterns, in codes.
    counts
        The facts from which the measures are computed, by label.
    measures
        The measures and expressions to show.
    earlier
        After `evaluate`, the measures on the mined data.
    data
        The data that the counts refer to, unless the result was loaded.
    attributes
        The numbers about the items, if some were given.
    explanation
        With ``explain=True``, how the search used the query.
    """

    count_names: ClassVar[tuple[str, ...]]  # the facts that every result holds
    fact_names: ClassVar[frozenset[str]]  # those, and the ones that `_compute` gives
    ranking: ClassVar[tuple[str, ...]]  # the measures that decide "best first"
    is_flat: ClassVar[bool] = True  # else parts are not lists of items, and it has `encoded`
    counts_rows: ClassVar[bool] = True  # else a count is of occurrences, and may pass the rows

    parts: dict[str, Ragged]
    counts: dict[str, Array]
    vocabulary: Vocabulary
    origin: Origin
    measures: tuple[str, ...]
    data: Any = None
    earlier: dict[str, Array] = field(default_factory=dict)
    is_ordered: bool = False
    attributes: Attributes | None = None
    explanation: str | None = None

    @abstractmethod
    def _read(self, data: Any) -> Any:
        """Return `data` as this family's reader does."""

    @abstractmethod
    def _covers(self, data: Any, run: Run) -> Ragged:
        """List the rows that each pattern matches."""

    def _recount(self, data: Any, run: Run) -> dict[str, Array]:
        """Return the facts of `count_names` for other data."""
        return {"count": self._covers(data, run).lengths}

    @abstractmethod
    def _compute(self, fact: Fact) -> Array:
        """Compute another fact, or raise an `OptionError` that says what it needs."""

    @property
    def query(self) -> dict[str, Any]:
        """The keywords that define the answer."""
        return dict(self.origin.query)

    @property
    def n_rows(self) -> int:
        """The number of rows in the data."""
        if not self.knows_rows:
            raise OptionError("A private result does not know the number of rows.")
        return self.origin.n_rows

    @property
    def complete(self) -> bool:
        """Whether the search ran to its end."""
        return self.origin.stopped_by is None

    @property
    def nbytes(self) -> int:
        """The memory of the patterns and their counts."""
        arrays: list[Ragged | Array] = [*self.parts.values(), *self.counts.values()]
        return sum(array.nbytes for array in arrays)

    def __len__(self) -> int:
        return len(self.counts["count"])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self.to_polars().iter_rows(named=True)

    @overload
    def __getitem__(self, which: int) -> dict[str, Any]: ...

    @overload
    def __getitem__(self, which: slice | Sequence[int] | Array) -> Self: ...

    def __getitem__(self, which: Any) -> Self | dict[str, Any]:
        if isinstance(which, Integral):
            return self._one(int(which)).to_polars().row(0, named=True)
        if isinstance(which, str):
            raise OptionError(f"A result is indexed by position. Use to_polars()[{which!r}].")
        if not isinstance(which, slice) or which.step not in (None, 1):
            which = np.arange(len(self))[which]
        part = self.take(which)
        is_whole = len(part) == len(self) and (isinstance(which, slice) or np.bincount(which).all())
        return part if is_whole else replace(part, origin=replace(self.origin, selected=True))

    def take(self, which: Array | slice) -> Self:
        """Select patterns without noting it in `origin`: a step in building a result."""
        return replace(
            self,
            parts={name: part.take(which) for name, part in self.parts.items()},
            counts={name: column[which] for name, column in self.counts.items()},
            earlier={name: column[which] for name, column in self.earlier.items()},
        )

    @classmethod
    def concatenate(cls, batches: Sequence[Self]) -> Self:
        """Join one or more batches of the same search. The last knows how it ended."""
        last = batches[-1]
        if len(batches) == 1:
            return last
        return replace(
            last,
            parts={n: Ragged.concatenate([b.parts[n] for b in batches]) for n in last.parts},
            counts={n: np.concatenate([b.counts[n] for b in batches]) for n in last.counts},
            earlier={n: np.concatenate([b.earlier[n] for b in batches]) for n in last.earlier},
        )

    def filter(self, *conditions: str | pl.Expr | pl.Series | Array) -> Self:
        """Keep the patterns that pass: texts as for ``where=``, Polars expressions, or masks."""
        if texts := [c for c in conditions if isinstance(c, str)]:
            others = [c for c in conditions if not isinstance(c, str)]
            found = self.filter(*others) if others else self
            for text in texts:
                test = condition(parse(text, "the filter", self.fact_names))
                found = found[np.flatnonzero(found.value_of(test))]
            return found
        names = {n for c in conditions if isinstance(c, pl.Expr) for n in c.meta.root_names()}
        spelt = (column.name for column in self.take(slice(0)).decoded())
        names -= {*spelt, *self.origin.labels, *self.earlier}
        frame = self.with_measures(*sorted(names)).to_polars()
        try:
            tests = [c if isinstance(c, pl.Expr) else pl.Series(np.asarray(c)) for c in conditions]
            kept = frame.with_row_index().filter(*tests)["index"]
        except (pl.exceptions.PolarsError, TypeError) as error:
            cause = str(error).splitlines()[0]
            raise OptionError(f"Cannot filter ({cause}). Try 'count > 5'.") from None
        return self[kept.to_numpy()]

    def sort(self, by: str | Sequence[str] | None = None, descending: bool | None = None) -> Self:
        """Order by measures or expressions, best first unless `descending` says which way.

        Ties go to the smaller pattern, and then by the order of the items or, in a result of
        over 100,000 patterns, stay as they were.
        """
        names = self._ranking if by is None else [by] if isinstance(by, str) else by
        return self._sorted(names, descending, canonical=len(self) <= MOST_SORTED)

    def best(self, count: int = SHOWN, by: str | None = None) -> Self:
        """Return the first `count` of ``sort(by)``, without sorting the rest."""
        count, names = whole_number("count", count, 0), [by] if by else self._ranking

        def contenders() -> Any:
            key = self._ascending_key(names[0], None)
            return self[np.flatnonzero(~(key > np.partition(key, count - 1)[count - 1]))]

        few: Self = interruptibly(contenders, len(self)) if 0 < count < len(self) else self
        return few._sorted(names, None, canonical=len(self) <= MOST_SORTED)[:count]

    def head(self, count: int = SHOWN) -> Self:
        """Return the patterns that are shown: the first if the result is sorted, else the best."""
        return self[:count] if self.is_ordered else self.best(count)

    def order(
        self, names: Sequence[str], descending: bool | None = None, *, canonical: bool
    ) -> Array:
        """Return the positions in the order of `sort`: a step in building a result."""
        keys = [*(self._ascending_key(name, descending) for name in names), self.column("size")]
        parts = [*self.parts.values()] if canonical else []
        if len(self) <= _FEW:
            return np.lexsort([*keys, *(part.ranks() for part in parts)][::-1])
        columns = [*map(pl.Series, keys), *(part.to_series() for part in parts)]
        frame = pl.DataFrame({str(i): column for i, column in enumerate(columns)})
        return (
            frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series().to_numpy()
        )

    def _sorted(self, names: Sequence[str], descending: bool | None, *, canonical: bool) -> Self:
        def work() -> Any:
            return self.take(self.order(names, descending, canonical=canonical))

        ordered: Self = replace(interruptibly(work, len(self)), is_ordered=True)
        return ordered

    def with_measures(self, *names: str, attributes: Any = None) -> Self:
        """Add columns of measures or expressions. `attributes` is as for `mine_itemsets`."""
        found = self
        if attributes is not None:
            # Aggregates of the former attributes must not pass for those of the new.
            stale = {f.label for f in self._facts_shown() if f.measure.takes == "column"}
            found = replace(
                self,
                counts={label: c for label, c in self.counts.items() if label not in stale},
                attributes=read_attributes(attributes, self.vocabulary),
            )
            names = (*self.measures, *names)
        added = [self._score(name).expression for name in names]
        labels = tuple(dict.fromkeys([*self.measures, *(each.label for each in added)]))
        return replace(found.with_facts(*added), measures=labels)

    def with_facts(self, *expressions: Expression) -> Self:
        """Compute and hold the facts that expressions need: a step in building a result."""
        counts = dict(self.counts)
        for expression in expressions:
            for fact, place in expression.facts.items():
                if fact.label not in (*counts, "size", "rows"):
                    with place.blamed():
                        counts[fact.label] = self._compute(fact)
        return self if len(counts) == len(self.counts) else replace(self, counts=counts)

    def column(self, name: str) -> Array:
        """Compute one measure or expression, shown or not, as a NumPy array."""
        if name in self.earlier:
            return self.earlier[name]
        return self.value_of(parse(name, "the measure", self.fact_names))

    def value_of(self, expression: Expression) -> Array:
        """Compute a parsed expression."""
        known = self.with_facts(expression)
        if expression.operation == "fact":
            held = known.counts.get(expression.label)
            if held is not None and held.dtype == expression.kind:
                return held

        def compute(rows: slice) -> Array:
            values = expression.evaluate(lambda fact: known.fact(fact, rows))
            return values if values.ndim else np.full(len(range(len(self))[rows]), values)

        return by_chunks(compute, len(self))

    def fact(self, fact: Fact, rows: slice) -> Any:
        """Return a fact that is held, for some of the patterns."""
        if fact.name == "size":
            return sum(part.lengths_of(rows) for part in self.parts.values())
        if fact.name == "rows" and "rows_target" in self.counts:  # each site has its own
            return self.counts["rows_target"][rows] + self.counts["rows_other"][rows]
        return self.n_rows if fact.label == "rows" else self.counts[fact.label][rows]

    def to_polars(self) -> pl.DataFrame:
        """Return a row for each pattern. Text items are an `Enum`, and integers stay integers."""
        numbers = (pl.Series(*column) for column in self.numbers().items())
        return pl.DataFrame([*self.decoded(), *self.labels().values(), *numbers])

    def decoded(self) -> list[pl.Series]:
        """Return the columns that spell the patterns."""
        return [self.vocabulary.decode(part).rename(name) for name, part in self.parts.items()]

    def in_spmf(self, part: Ragged) -> Ragged:
        """Return a part as the items that SPMF writes. The code after the last is its "-1"."""
        return part

    def to_pandas(self) -> DataFrame:
        """Return a row for each pattern, with its items in an array."""
        import_extra("pandas", "pandas")
        return self.to_polars().to_pandas()

    def to_text(self) -> pl.DataFrame:
        """Return a row for each pattern, with its items as one text, like ``{jam, tea}``."""
        parts = {name: self.vocabulary.spell(part) for name, part in self.parts.items()}
        return pl.DataFrame(parts | self.labels(cell_texts) | self.numbers())

    def labels(
        self, spell: Callable[[pl.Series], pl.Series] = pl.Series.clone
    ) -> dict[str, pl.Series]:
        """Return the columns that say what each pattern is about, such as its class."""
        return {
            name: spell(pl.Series(name, values, strict=False)).gather(self.counts[name])
            for name, values in self.origin.labels.items()
        }

    def numbers(self) -> dict[str, Array]:
        """Return the columns that follow the patterns."""
        return {name: self.column(name) for name in self.measures} | self.earlier

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_polars().to_arrow().__arrow_c_stream__(requested_schema)

    def rows(self, index: int, data: Any = None) -> list[Any]:
        """Return the ids of the rows that one pattern matches, in `data` or in the mined data."""
        data = self._data_or_own(data)
        return self._ids(data, self._one(index)._covers(data, Run()).values)

    @staticmethod
    def _ids(data: Any, rows: Array) -> list[Any]:
        ids: pl.Series = data.ids.gather(rows)
        return ids.struct.unnest().rows() if ids.dtype == pl.Struct else ids.to_list()

    def transform(self, data: Any = None, *, max_memory: int | str | None = None) -> csr_array:
        """Return a sparse Boolean matrix, of the rows by the patterns."""
        from scipy.sparse import csc_array

        data = self._data_or_own(data)
        run = Run(max_memory=max_memory, advice="Transform fewer patterns or fewer rows.")
        covers = self._covers(data, run)
        run.hold(covers.nbytes)
        offsets = covers.offsets.astype(np.int32) if covers.offsets[-1] < 2**31 else covers.offsets
        cells = (np.ones(len(covers.values), bool), covers.values, offsets)
        return csc_array(cells, shape=(len(data), len(self))).tocsr()

    def evaluate(self, data: Any) -> Self:
        """Count the same patterns in other data. The present measures stay, as ``mined_*``.

        A measure that the data cannot give, such as utility without prices, is shown only so.
        """
        data = self._read(data)
        kept = [f.label for f in self._facts_shown() if f.measure.depends_on == "items"]
        found = replace(
            self,
            counts=self._recount(data, Run()) | {n: self.counts[n] for n in kept if n != "size"},
            origin=replace(self.origin, n_rows=len(data), evaluated=True, ranking=[]),
            measures=(),
            data=data,
            earlier=self.earlier or {f"mined_{n}": self.column(n) for n in self.measures},
        )
        for name in self.measures:
            with suppress(OptionError):
                found = found.with_measures(name)
        return found

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .parquet, .csv, .tsv, .jsonl, .spmf or .html file. `load` reads Parquet back."""
        if format_of(path) == REPORT:
            self.report(path)
        else:
            save([self], path)

    def _tables(self, count: int) -> list[tuple[str, pl.DataFrame, int]]:
        return [("", self.head(count).to_text(), len(self))]

    @property
    def _ranking(self) -> Sequence[str]:
        return self.origin.ranking or self.ranking

    def _score(self, name: str) -> Score:
        return Score.of(parse(name, "the measure", self.fact_names))

    def _facts_shown(self) -> list[Fact]:
        return [fact for name in self.measures for fact in self._score(name).expression.facts]

    def _one(self, index: int) -> Self:
        if not -len(self) <= index < len(self):
            raise PositionError(f"There is no pattern {index}: the result has {len(self):,}.")
        return self.take(slice(index % len(self), index % len(self) + 1))

    def _ascending_key(self, name: str, descending: bool | None) -> Array:
        score = self._score(name.removeprefix("mined_") if name in self.earlier else name)
        column = self.earlier[name] if name in self.earlier else self.value_of(score.expression)
        is_falling = score.sign > 0 if descending is None else descending
        return np.negative(column, dtype=np.float64) if is_falling else column

    def _data_or_own(self, data: Any) -> Any:
        if data is None and self.data is None:
            raise OptionError("A saved result does not hold its data. Pass it as `data=`.")
        return self.data if data is None else self._read(data)


class PositionError(OptionError, IndexError):
    """A result has no pattern at the position asked for."""
