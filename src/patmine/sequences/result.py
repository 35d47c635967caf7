"""Results whose patterns are sequences of events."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.core.text import cell_texts
from patmine.data.attributes import AGGREGATES
from patmine.data.clock import in_words
from patmine.data.sequences import Sequences, nested
from patmine.data.vocabulary import Vocabulary
from patmine.io.sequences import read_sequences_like
from patmine.itemsets.facts import Sources
from patmine.measures.expression import Fact
from patmine.patterns.origin import Origin
from patmine.query.hunt import Hunted
from patmine.sequences.alphabet import Alphabet
from patmine.sequences.ground import Ground
from patmine.sequences.limits import Limits
from patmine.sequences.occurrences import earliest
from patmine.sequences.scan import Matches, scan, tallies_of, values_by_pattern

SEQUENCE_FACTS = frozenset(
    {"count", "rows", "size", "events", "contains", "median_time", *AGGREGATES}
)


class SequencePatterns(Hunted):
    """Patterns whose parts, one after another, match a sequence within the query's limits."""

    counting: ClassVar[str] = "presence"
    counted_noun: ClassVar[str] = "sequence"
    states_gaps: ClassVar[bool] = True
    view_names: ClassVar[tuple[str, ...]] = ("flow", "bars")
    _row_noun = "sequence"

    @property
    def limits(self) -> Limits:
        """What makes an occurrence count."""
        return Limits.of(self.origin.query, self.counting)

    @property
    def alphabet(self) -> Alphabet:
        """What the tokens of the parts mean."""
        return Alphabet(self.vocabulary, self.limits.names)

    @classmethod
    def terms(cls, query: dict[str, Any]) -> list[str]:
        """Return the sentence that states the rule on gaps."""
        return [Limits.of(query).in_words()] * cls.states_gaps

    @classmethod
    def encoded(
        cls,
        frame: pl.DataFrame,
        codes: Callable[[pl.Series], Ragged],
        vocabulary: Vocabulary,
        origin: Origin,
    ) -> dict[str, Ragged]:
        """Undo `decoded`. `codes` encodes lists of items."""
        alphabet = Alphabet(vocabulary, Limits.of(origin.query).names)
        steps = frame["steps"] if alphabet.steps else None
        return {name: alphabet.encode(frame[name], steps, codes) for name in cls.part_names}

    def decoded(self) -> list[pl.Series]:
        """Return each part as lists of events, and then the `steps` that the patterns chose."""
        alphabet = self.alphabet
        parts = [alphabet.decode(part).rename(name) for name, part in self.parts.items()]
        return (
            [*parts, alphabet.step_names(self._whole).rename("steps")] if alphabet.steps else parts
        )

    def in_spmf(self, part: Ragged) -> Ragged:
        """Put the code of "-1" after each event."""
        if self.limits.names:
            raise OptionError("SPMF's format has no place for the steps. Choose CSV or Parquet.")
        events, starts = self.alphabet.events(part)
        codes = np.insert(events.values, events.offsets[1:], len(self.vocabulary))
        return Ragged(part.offsets + starts, codes)

    def to_text(self) -> pl.DataFrame:
        """Return a row for each pattern, as one text like ``view → {cart, pay}``."""
        parts = {name: self.alphabet.spell(part) for name, part in self.parts.items()}
        return pl.DataFrame(parts | self.labels(cell_texts) | self.numbers())

    def rows(self, index: int, data: Any = None, *, positions: bool = False) -> Any:
        """Return the ids of the sequences that one pattern matches.

        With `positions`, return a frame instead: for each of them, the `positions` from 0 and the
        `times` of the events of its earliest occurrence.
        """
        if not positions:
            return super().rows(index, data)
        ground, one = self._ground(self._data_or_own(data)), self._one(index)
        rows, events = one._occurrences(ground)
        offsets, own = np.arange(len(rows) + 1) * events.shape[1], ground.data
        columns = {"positions": pl.Series((events - own.starts[rows, None]).ravel())}
        if own.times is not None:
            columns["times"] = own.clock.shown(own.times[events.ravel()])
        lists = (nested(offsets, column).rename(name) for name, column in columns.items())
        return pl.DataFrame([own.ids.gather(rows), *lists])

    def funnel(self, index: int, data: Any = None) -> pl.DataFrame:
        """Return a row for each event of one pattern: how many get that far, and how quickly.

        `drop_off` is the share of those who reached the event before and not this one.
        `median_time` is from the event before, in the earliest occurrences that get this far.
        """
        ground, whole = self._ground(self._data_or_own(data)), self._one(index)._whole
        events, _ = self.alphabet.events(whole)
        prefixes = Ragged.concatenate(
            [Ragged(np.array([0, n]), whole.values[:n]) for n in events.offsets[1:]]
        )
        counts = tallies_of(ground, prefixes, Run(progress=False)) & LOW
        singles = np.where(self.alphabet.opens(whole.values), events.values, whole.values)
        frame = pl.DataFrame(
            {"event": self.alphabet.spell(events.with_values(singles)), "count": counts}
        )
        frame = frame.with_columns(
            support=pl.col("count") / self.size_of(ground.data),
            drop_off=(1 - pl.col("count") / pl.col("count").shift()).fill_nan(None),
        )
        if (times := ground.data.times) is None:
            return frame
        delays: list[float | None] = [None]
        for step in range(1, len(prefixes)):
            prefix = replace(self, parts={"pattern": prefixes.take(slice(step, step + 1))})
            own = np.diff(times[prefix._occurrences(ground)[1][:, -2:]])
            delays.append(float(ground.data.clock.lengths(np.median(own))) if len(own) else None)
        return frame.with_columns(median_time=pl.Series(delays, dtype=pl.Float64))

    @property
    def _whole(self) -> Ragged:
        return Ragged.side_by_side([*self.parts.values()])

    def _ground(self, data: Sequences) -> Ground:
        return Ground(data.in_codes_of(self.vocabulary), self.limits)

    def _occurrences(self, ground: Ground) -> tuple[Array, Array]:
        """Return the sequences of the only pattern, and the events of the earliest occurrences."""
        whole = self._whole
        rows = values_by_pattern(
            ground, whole, lambda found: found.rows, Run(progress=False)
        ).values
        entries = earliest(ground, whole, np.zeros_like(rows), rows).values
        entries = entries.reshape(len(rows), len(whole.values))
        return rows, ground.events_of(entries[:, self.alphabet.opens(whole.values)])

    def _read(self, data: Any) -> Sequences:
        return read_sequences_like(data, self.origin.reading, with_classes=False)

    def _covers(self, data: Sequences, run: Run) -> Ragged:
        return values_by_pattern(self._ground(data), self._whole, lambda found: found.rows, run)

    def _recount(self, data: Sequences, run: Run) -> dict[str, Array]:
        return {"count": tallies_of(self._ground(data), self._whole, run) & LOW}

    def _compute(self, fact: Fact) -> Array:
        whole = self._whole
        if fact.name == "events":
            return whole.with_values(self.alphabet.opens(whole.values)).sums()
        if fact.measure.depends_on == "items":
            events = None if self.data is None else self.data.events
            sources = Sources(self.vocabulary, events, self.attributes)
            return sources.compute(fact, self.alphabet.items(whole))
        if fact.name != "median_time":
            raise OptionError("To count by class, mine contrasts: they have count_target.")
        if self.data is None:
            raise OptionError("A saved result does not hold its data. Use `evaluate` first.")
        if self.data.times is None:
            raise OptionError("The sequences have no times. Read them with `time=`.")
        return _median_times(self._ground(self.data), whole)

    def _tables(self, count: int) -> list[tuple[str, pl.DataFrame, int]]:
        tables = super()._tables(count)
        if self.data is None or not self.data.clock.is_real:
            return tables
        times = pl.selectors.ends_with("median_time", "period").map_elements(in_words, pl.String)
        return [(title, frame.with_columns(times), total) for title, frame, total in tables]


class SequentialPatterns(SequencePatterns):
    """Sequential patterns, with the columns `pattern`, `count` and `support`."""

    name = "sequences"
    part_names = ("pattern",)
    count_names = ("count",)
    fact_names = SEQUENCE_FACTS
    ranking = ("count",)


def _median_times(ground: Ground, patterns: Ragged) -> Array:
    """Return the median time from the first event to the last, in the earliest occurrences."""
    times, run = ground.data.moments, Run(progress=False, advice="Ask this of fewer patterns.")

    def spans(found: Matches) -> pl.DataFrame:
        own = times[ground.events_of(found.last)] - times[ground.events_of(found.first)]
        return pl.DataFrame({"pattern": found.patterns, "span": own})

    def hold(frame: pl.DataFrame) -> int:
        run.hold(32 * len(frame))
        return 0

    medians = np.full(len(patterns), np.nan)
    if parts := list(scan(ground, patterns, spans, run, hold)):
        found = pl.concat(parts).group_by("pattern").median()
        medians[found["pattern"].to_numpy()] = found["span"].to_numpy()
    return ground.data.clock.lengths(medians)
