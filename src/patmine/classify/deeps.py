"""A lazy classifier, which finds the jumping patterns of each new row when it is asked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from patmine.classify.base import Reasons, ScoringClassifier
from patmine.contrast.engine.rows import Rows
from patmine.contrast.facts import Counter
from patmine.contrast.groups import Groups
from patmine.contrast.learning import encoded
from patmine.contrast.result import Contrasts
from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.kernel import inlined, kernel
from patmine.core.options import fraction
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.conditions import Condition
from patmine.data.language import Language
from patmine.data.table import Table
from patmine.data.values import Values
from patmine.data.vocabulary import Vocabulary
from patmine.patterns.origin import Origin
from patmine.query.significance import Correction

_CELLS_AT_ONCE = 1 << 24
_SHOWN_ROWS = 20
_SAMPLE = f"DeEPs mines for each new row. These explain up to {_SHOWN_ROWS} of the training rows."


@dataclass(eq=False, repr=False, kw_only=True)
class DeEPs(ScoringClassifier):
    """Decision making by emerging patterns (Li et al. 2004). It keeps the training rows.

    A class scores the share of its rows that agree with the new row in a way that no row of
    another class does. `patterns_` is only a sample: those behind a few training rows.

    Parameters
    ----------
    tolerance
        Two numbers agree if they differ by at most this share of their column's range.
    class_weight, costs, threads
        As for `MinedClassifier`.
    """

    tolerance: float = 0.12
    class_weight: Any = None
    costs: Any = None
    threads: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # Its checks have two columns, on both of which a row often agrees with several classes.
        tags.classifier_tags.poor_score = True
        return tags

    @property
    def _vocabulary(self) -> Vocabulary:
        return self._language.vocabulary

    def _learn(self, groups: Groups) -> None:
        table: Any = groups.data
        self._language: Language = table.language()
        self._classes = int64s(groups.codes)
        self._terms = [terms for terms in self._language.terms if terms.cuts or terms.values]
        self._columns = self._values(table)
        self._cells = self._cells_of(table)
        finite = np.where(np.isfinite(self._cells), self._cells, np.nan)
        ranges = np.fmax.reduce(finite) - np.fmin.reduce(finite)
        share = fraction("tolerance", self.tolerance, allow_zero=True)
        self._slacks = share * ranges * [bool(terms.cuts) for terms in self._terms]
        self._slacks = np.nan_to_num(self._slacks)
        self.patterns_ = self._sample(groups)

    def _scores(self, table: Table) -> Array:
        cells, sizes = self._cells_of(table), np.bincount(self._classes)

        def score(rows: Array) -> Array:
            counts = [np.bincount(self._classes, self._agreements(row)[1]) for row in rows]
            shares: Array = np.array(counts) / sizes
            return shares

        pieces = min(len(cells) * self._cells.size // _CELLS_AT_ONCE + 1, len(cells))
        run = Run(self.threads, progress=False)
        return np.vstack(run.map(score, np.array_split(cells, pieces)))

    def _reasons(self, table: Table, classes: Array, top: int) -> Reasons:
        return [
            [
                (_spelt(conditions, table), support)
                for conditions, support in self._jumping(row, code, top)
            ]
            for row, code in zip(self._cells_of(table), classes, strict=True)
        ]

    def _values(self, table: Table) -> list[Values]:
        return [table.tested(t.column, t.conditions(), self._language.habits) for t in self._terms]

    def _cells_of(self, table: Table) -> Array:
        """Return numbers, or the places of values. NaN, for a gap or a new value, never agrees."""
        cells = np.empty((len(table), len(self._terms)))
        for i, (terms, values) in enumerate(zip(self._terms, self._values(table), strict=True)):
            if terms.cuts:
                cells[:, i] = values.numbers
            else:
                places = values.places_among(terms.values)
                cells[:, i] = np.where(places < len(terms.values), places, np.nan)
        return cells

    def _agreements(self, row: Array) -> tuple[Array, Array]:
        """Return where each training row agrees with one, as bits, and whether that is jumping."""
        n_rows, n_classes = len(self._cells), len(self.classes_)
        masks = np.zeros((n_rows, len(row) // 64 + 1), np.int64)
        lists = np.empty((n_classes, n_rows), np.int64), np.zeros(n_classes, np.int64)
        is_jumping = np.empty(n_rows)
        _reduce(self._cells, row, self._slacks, self._classes, masks, *lists, is_jumping)
        return masks, is_jumping

    def _jumping(self, row: Array, code: int, top: int) -> list[tuple[list[Condition], float]]:
        """Return minimal jumping patterns of a class in a row, each for further training rows."""
        masks, is_jumping = self._agreements(row)
        agrees = np.unpackbits(masks.view(np.uint8), 1, len(row), "little").view(bool)
        is_own, found = self._classes == code, list[tuple[list[Condition], float]]()
        own, others, is_open = agrees[is_own], agrees[~is_own], is_jumping[is_own] > 0
        while is_open.any() and len(found) < top:
            open_rows = own[is_open]
            columns = np.flatnonzero(open_rows[(open_rows @ open_rows.sum(axis=0)).argmax()])
            misses = np.count_nonzero(~others[:, columns], axis=1)
            for column in sorted(columns, key=own.sum(axis=0).__getitem__):
                if (fewer := misses - ~others[:, column]).all():
                    misses, columns = fewer, columns[columns != column]
            is_held = own[:, columns].all(axis=1)
            conditions = [
                c for i in columns.tolist() for c in self._conditions(i, row[i], agrees[:, i])
            ]
            found.append((conditions, float(is_held.mean())))
            is_open &= ~is_held
        return sorted(found, key=lambda pair: -pair[1])

    def _conditions(self, column: int, cell: float, agrees: Array) -> list[Condition]:
        """Spell an agreement so that it selects the same training rows."""
        terms, values, cells = self._terms[column], self._columns[column], self._cells[:, column]
        if not terms.cuts:
            return [Condition(terms.column, "=", terms.values[int(cell)])]
        low, beyond = min(cell, cells[agrees].min()), cells[~agrees & (cells > cell)]
        ends = {"<": beyond[np.isfinite(beyond)].min(initial=np.inf), ">=": low}
        needs_low = (cells < low).any() or ends["<"] == np.inf
        return [
            Condition(terms.column, operator, values.value(end))
            for operator, end in ends.items()
            if np.isfinite(end) and (operator == "<" or needs_low)
        ]

    def _sample(self, groups: Groups) -> Contrasts:
        table: Any = groups.data
        rows = np.linspace(0, len(table) - 1, _SHOWN_ROWS).astype(int).tolist()
        found = dict.fromkeys(
            (self._classes[row], tuple(conditions))
            for row in rows
            for conditions, _ in self._jumping(self._cells[row], self._classes[row], 1)
        )
        vocabulary, codes = encoded([(c,) for _, own in found for c in own], table)
        sets = Ragged.from_lengths([len(own) for _, own in found], codes).rising()
        sets = sets.with_values(sets.values.astype(vocabulary.code_type))
        counter = Counter(Rows(groups, vocabulary, Run(progress=False)), Correction.flat(1))
        counts = counter.counts(sets, int64s([code for code, _ in found]))
        query = {"kind": "jumping", "tolerance": self.tolerance}
        origin = Origin(
            query, len(table), "lazy", remarks=[_SAMPLE], labels={"class": groups.names}
        )
        counts["p_adjusted"] = np.ones(len(sets))  # they were chosen among patterns without number
        patterns = Contrasts({"pattern": sets}, counts, vocabulary, origin, ())
        return patterns.with_measures(*Contrasts.columns(["wracc"])).sort()


def _spelt(conditions: list[Condition], table: Table) -> str:
    vocabulary, codes = encoded([(condition,) for condition in conditions], table)
    return str(vocabulary.spell(Ragged.from_lengths([len(codes)], np.sort(codes)))[0])


@kernel
def _reduce(
    cells: Array,
    row: Array,
    slacks: Array,
    classes: Int64s,
    masks: Int64s,
    maximal: Int64s,
    n_maximal: Int64s,
    is_jumping: Array,
) -> None:
    """Reduce each training row to its agreements, and test it against other classes' widest."""
    for i in range(len(cells)):
        for word in range(masks.shape[1]):
            bits = 0
            for j in range(64 * word, min(64 * word + 64, len(row))):
                bits |= (abs(cells[i, j] - row[j]) <= slacks[j]) << (j & 63)
            masks[i, word] = bits
        c = classes[i]
        if not _is_inside_any(masks, i, maximal[c], n_maximal[c]):
            kept = 0
            for place in range(n_maximal[c]):
                maximal[c, kept] = maximal[c, place]
                kept += not _is_inside(masks, maximal[c, place], i)
            maximal[c, kept], n_maximal[c] = i, kept + 1
    for i in range(len(cells)):
        is_jumping[i] = 1.0
        for c in range(len(n_maximal)):
            if c != classes[i] and _is_inside_any(masks, i, maximal[c], n_maximal[c]):
                is_jumping[i] = 0.0
                break


@inlined
def _is_inside(masks: Int64s, inner: int, outer: int) -> bool:
    outside = 0
    for word in range(masks.shape[1]):
        outside |= masks[inner, word] & ~masks[outer, word]
    return not outside


@inlined
def _is_inside_any(masks: Int64s, inner: int, outers: Int64s, count: int) -> bool:
    place = 0
    while place < count and not _is_inside(masks, inner, outers[place]):
        place += 1
    return place < count
