"""Patterns that compress sequences: after SQS, and after Ditto for events of several items."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int32s
from patmine.core.run import Run
from patmine.data.sequences import Sequences, nested
from patmine.patterns.origin import Origin
from patmine.sequences.result import SEQUENCE_FACTS, SequencePatterns
from patmine.summaries.code_table import code_bits, in_words, sized
from patmine.summaries.result import Assessed, Assessment, ragged_of
from patmine.summaries.serial_table import SerialTable
from patmine.summaries.unions import keep_improving


class SequenceCodeTable(Assessed, SequencePatterns):
    """The serial patterns and the single items that a cover of sequences uses.

    `count` and `rows` allow any gaps. `usage` counts the occurrences in the cover, which are close.
    """

    name = "sequence-code-table"
    part_names = ("pattern",)
    count_names = ("count",)
    fact_names = SEQUENCE_FACTS | {"usage", "skips", "windows", "bits", "bits_saved"}
    ranking = ("bits_saved",)
    noun: ClassVar[str] = "code"
    states_gaps = False

    def cover(self, data: Any = None) -> pl.DataFrame:
        """Return a row for each part of the cover: its sequence, `code`, and items' `positions`.

        The code is a position in this result, or null for a single item that is not in it.
        """
        data = self._data_or_own(data)
        table, codes = self._replayed(coded := data.in_codes_of(self.vocabulary))
        parts, used = table.cover.parts()
        places = np.full(len(table.usages), -1)
        places[codes] = np.arange(len(self))
        events = table.cover.line.times[parts.values]
        owners = coded.owners[events]
        positions = nested(parts.offsets, pl.Series(events - data.starts[owners]))
        ids = data.ids.gather(owners[parts.offsets[:-1]]).rename("sequence")
        code = pl.Series("code", places[used]).replace(-1, None)
        return pl.DataFrame([ids, code, positions.rename("positions")])

    def _replayed(self, data: Sequences) -> tuple[SerialTable, Array]:
        """Cover data by these patterns, in the order that they had in the mined data."""
        table = SerialTable(data, self.alphabet.n_items, Run(progress=False))
        patterns = [*map(tuple, self.parts["pattern"].to_series().to_list())]
        mined = self.earlier.get("mined_windows", self.counts.get("windows"))
        for place, pattern in sorted(enumerate(patterns), key=lambda each: -len(each[1])):
            if pattern[1:] and pattern not in table.cover.members:
                support = None if mined is None else int(mined[place])
                table.toggle(pattern, commits=True, support=support)
        return table, np.array([*map(table.code, patterns)], np.int64)

    def _assess(self, data: Sequences) -> Assessment:
        return _assessment(*self._replayed(data.in_codes_of(self.vocabulary)))


def _assessment(table: SerialTable, codes: Array) -> Assessment:
    usages, bits = table.usages, code_bits(table.usages)
    skipping, listing = table.costs(slice(None))
    in_data = usages * np.where(usages > 0, bits, 0) + skipping
    starts = np.bincount(table.cover.line.items, minlength=len(usages))
    figures = sized(in_data.sum(), listing.sum(), float(starts @ table.spelling))
    for member in table.cover.members.values():
        starts[table.first_slot + member.slot] = member.end - member.begin
    facts = {"usage": usages, "skips": table.skips, "windows": starts, "bits": bits}
    facts["bits_saved"] = usages * table.spelling - in_data - listing
    return Assessment(
        {name: own[codes] for name, own in facts.items()}, figures, [in_words(figures)]
    )


def by_sqs(data: Sequences, query: dict[str, Any], run: Run) -> SequenceCodeTable:
    """Learn a table from the unions of the parts that stand together in its own cover."""
    table = SerialTable(data, max(len(data.vocabulary), 1), run)
    limits = query["min_count"], query.get("max_size", math.inf)
    for _ in keep_improving(
        lambda: table.candidates(*limits), table.improve, lambda: table.work, run
    ):
        if len(table.cover.members) == query["top"]:
            break
    singles = np.flatnonzero(table.usages[: table.first_slot]).tolist()
    patterns = [*table.cover.members, *((item,) for item in singles)]
    why_empty = None if patterns else "needs a sequence with an event"
    origin = Origin(query, len(data), run.stopped_by, why_empty)
    parts = {"pattern": ragged_of([*map(int32s, patterns)])}
    found = SequenceCodeTable(parts, {}, data.vocabulary, origin, (), data)
    found = replace(found, counts=found._recount(data, Run(run.threads, progress=False)))
    return found.with_facts_of(
        _assessment(table, np.array([*map(table.code, patterns)], int))
    ).sort()
