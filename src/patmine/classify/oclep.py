"""Finding odd rows by how few of their items set them apart from normal ones."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from patmine.classify.base import TableEstimator, explanation
from patmine.contrast.families import distinct
from patmine.core.arrays import Array, Int32s, Int64s, int64s
from patmine.core.bitsets import lowest_bit
from patmine.core.errors import InputError
from patmine.core.kernel import inlined, kernel
from patmine.core.options import fraction, whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.baskets import Baskets
from patmine.data.conditions import Condition, plain_value
from patmine.data.covers import cover_counts
from patmine.data.language import Terms
from patmine.data.table import Table
from patmine.data.values import NUMBER, Values
from patmine.data.vocabulary import Vocabulary
from patmine.itemsets.result import Itemsets
from patmine.patterns.origin import Origin

_MOST_SAMPLED = 255
_ROWS_AT_ONCE = 256
_NORMAL = "No short pattern sets it apart, so this is the default class: normal."
_SHOWN = "Each sets one of the oddest training rows apart from a sample of the others."


@dataclass(eq=False, repr=False, kw_only=True)
class OCLEP(OutlierMixin, TableEstimator):  # type: ignore[misc]
    """One-class classification by the lengths of emerging patterns (Dong and Pentukar 2018).

    A row's score is the mean, over samples of the normal rows, of the fewest of its items that no
    row of the sample holds. It is odd, or -1, if that is below `offset_`. It keeps the samples.

    Parameters
    ----------
    quantile
        The share of the training rows whose scores may lie below `offset_`.
    samples
        How many to draw.
    sample_size
        The rows in each. By default an eighth of all, from 10 to 255.
    bins
        The ranges of equal width that a column of numbers is cut into. Far values get their own.
    max_size
        The longest pattern to look for. A longer one counts as none: the row's items, plus 1.
    seed, threads
        As for `mine_contrasts`.

    Attributes
    ----------
    patterns_
        The shortest patterns of the training rows that score no more than `offset_`.
    """

    quantile: float = 0.05
    samples: int = 20
    sample_size: int | None = None
    bins: int = 10
    max_size: int = 6
    seed: int = 0
    threads: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from normal rows. `y` is not used."""
        table = self._first_table(X)
        if (n_rows := len(table)) < 2:
            raise InputError("OCLEP compares rows with others, so it cannot learn from one sample.")
        size = (
            min(max(n_rows // 8, 10), _MOST_SAMPLED)
            if self.sample_size is None
            else self.sample_size
        )
        self._size = min(whole_number("sample_size", size, 1), n_rows - 1)
        random = np.random.default_rng(whole_number("seed", self.seed, 0))
        draws = range(whole_number("samples", self.samples, 1))
        # Each has a spare row, which stands in for a training row that is in its own sample.
        self.samples_ = np.array([random.choice(n_rows, self._size + 1, False) for _ in draws])
        wording = replace(table.wording, method="width", bins=whole_number("bins", self.bins, 2))
        language = replace(table, wording=wording).language()
        terms = (_widened(t, table, self.bins) for t in language.terms)
        self._language = replace(language, terms=tuple(filter(None, terms)))
        self._sampled = replace(table.take(self.samples_.ravel()), keys=None)

        baskets, scores, shortest = self._search(table, is_training=True)
        rank = math.ceil(fraction("quantile", self.quantile, allow_zero=False) * n_rows - 1e-9)
        self.offset_ = float(np.sort(scores)[max(rank, 1) - 1])
        odd = shortest.take(np.flatnonzero((scores <= self.offset_) & (shortest.lengths > 0)))
        self.patterns_ = _counted(distinct(odd), baskets)
        return self

    def score_samples(self, X: Any) -> Array:
        """Return each row's mean length. The lower, the odder."""
        return self._search(self._read(X), is_training=False)[1]

    def decision_function(self, X: Any) -> Array:
        """Return the scores less `offset_`, so that odd rows are below 0."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """Return -1 for each odd row, and 1 for the others."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def explain(self, X: Any) -> pl.DataFrame:
        """Return each row's `prediction` and `score`, and an odd row's shortest pattern."""
        baskets, scores, shortest = self._search(self._read(X), is_training=False)
        is_odd, texts = scores < self.offset_, baskets.vocabulary.spell(shortest)
        reasons = [
            [(text, float(length))] * bool(odd and length)
            for text, length, odd in zip(texts, shortest.lengths, is_odd, strict=True)
        ]
        return explanation(
            {"prediction": np.where(is_odd, -1, 1), "score": scores}, reasons, _NORMAL
        )

    def _read(self, X: Any) -> Table:
        check_is_fitted(self)
        return self._table_like(X, self._language.vocabulary)

    def _items_of(self, table: Table) -> Vocabulary:
        """List the bins, the gaps, and every value of a table: one that is new is the oddest."""
        items: list[tuple[Condition, ...]] = []
        for terms in self._language.terms:
            values = table.tested(terms.column, terms.conditions(), self._language.habits)
            own = () if terms.cuts else map(values.value, values.tally()[0].tolist())
            items += [(Condition(terms.column, "=", value),) for value in own]
            items += [
                *(terms.bins() if terms.cuts else ()),
                (Condition(terms.column, "is missing"),),
            ]
        return Vocabulary.of_conditions(items, self._language.habits)

    def _search(self, table: Table, *, is_training: bool) -> tuple[Baskets, Array, Ragged]:
        """Return the rows' items, their mean lengths, and the shortest pattern of each."""
        baskets, (n_samples, size) = table.as_baskets(self._items_of(table)), self.samples_.shape
        places = np.full((n_samples, 64 * -(-size // 64)), -1)
        places[:, :size] = np.arange(n_samples * size).reshape(n_samples, size)
        bits = self._sampled.bitsets(baskets.vocabulary, places.ravel())
        bits = bits.reshape(len(bits), n_samples, places.shape[1] // 64)
        whole = np.packbits(places[0] >= 0, bitorder="little").view(np.int64)
        depth = whole_number("max_size", self.max_size, 1)

        def search(rows: Array) -> tuple[Array, Array]:
            is_own = (self.samples_ == rows[:, None, None]) & is_training
            left_out = int64s(np.where(is_own.any(axis=2), is_own.argmax(axis=2), size - 1))
            totals, shortest = np.zeros(len(rows), np.int64), np.full((len(rows), depth), -1)
            room = np.empty((depth + 1, len(whole)), np.int64), *np.empty((2, depth + 1), np.int64)
            own = baskets.rows.take(rows).for_kernel()
            _add_lengths(bits, whole, *own, left_out, *room, totals, shortest)  # type: ignore[call-arg]
            return totals / n_samples, shortest

        pieces = np.array_split(np.arange(len(table)), len(table) // _ROWS_AT_ONCE + 1)
        scores, codes = map(
            np.concatenate, zip(*Run(self.threads).map(search, pieces), strict=True)
        )
        shortest = Ragged.from_lengths(np.count_nonzero(codes >= 0, axis=1), codes[codes >= 0])
        return baskets, scores, shortest.rising()


def _widened(terms: Terms, table: Table, bins: int) -> Terms | None:
    """Add bins for far numbers, and a column that is the same in every row. Drop an id."""
    values = Values.of(table.column(terms.column, coded=True))
    cells = values.tally()[0]
    if not (terms.cuts or terms.values):
        return replace(terms, values=tuple(map(values.value, cells))) if len(cells) < 2 else None
    if not (terms.cuts and values.kind == NUMBER):
        return terms
    least, most = map(float, cells[np.isfinite(cells)][[0, -1]])
    if not 0 < (step := most / bins - least / bins) < math.inf:
        return terms
    far = (round(end, 1 - math.floor(math.log10(step))) for end in (least - step, most + step))
    return replace(terms, cuts=tuple(sorted({*terms.cuts, *map(plain_value, far)})))


def _counted(sets: Ragged, baskets: Baskets) -> Itemsets:
    counts = {"count": cover_counts(baskets, sets, Run(progress=False))}
    sets = sets.with_values(sets.values.astype(baskets.vocabulary.code_type))
    origin = Origin({"kind": "odd"}, len(baskets), "sampled", remarks=[_SHOWN], ranking=["-count"])
    return Itemsets(
        {"pattern": sets}, counts, baskets.vocabulary, origin, ("count", "support")
    ).sort()


@kernel
def _add_lengths(
    bits: Int64s,
    whole: Int64s,
    starts: Int64s,
    codes: Int32s,
    left_out: Int64s,
    alive: Int64s,
    rivals: Int64s,
    entries: Int64s,
    totals: Int64s,
    shortest: Int64s,
) -> None:
    for row in range(len(totals)):
        start, stop, least = starts[row], starts[row + 1], len(alive)
        for sample in range(bits.shape[1]):
            has_twin = 0
            for word in range(len(whole)):
                own = left_out[row, sample]
                twins = alive[0, word] = whole[word] & ~((own >> 6 == word) << (own & 63))
                for entry in range(start, stop):
                    twins &= bits[codes[entry], sample, word]
                has_twin |= twins
            length = len(alive) if has_twin else 1
            while length < len(alive) and not _shuts_out(
                bits, sample, codes, start, stop, length, alive, rivals, entries
            ):
                length += 1
            totals[row] += length if length < len(alive) else stop - start + 1
            for depth in range(shortest.shape[1] * (length < least)):
                shortest[row, depth] = codes[entries[depth]] if depth < length else -1
            least = min(least, length)


@inlined
def _shuts_out(
    bits: Int64s,
    sample: int,
    codes: Int32s,
    start: int,
    stop: int,
    length: int,
    alive: Int64s,
    rivals: Int64s,
    entries: Int64s,
) -> bool:
    """Look for so many `entries` that no row of the sample holds, given that no fewer will do.

    One of them must be an item that any one rival row lacks, so only those are tried.
    """
    depth, entries[0] = 0, start - 1
    rivals[0] = _rival(bits, sample, codes, start, stop, alive[0], length > 1)
    while depth >= 0:
        entries[depth] += 1
        if entries[depth] == stop:
            depth -= 1
            continue
        code, rival, left = codes[entries[depth]], rivals[depth], 0
        if bits[code, sample, rival >> 6] >> (rival & 63) & 1:
            continue
        for word in range(alive.shape[1]):
            alive[depth + 1, word] = alive[depth, word] & bits[code, sample, word]
            left |= alive[depth + 1, word]
        if not left:
            return True
        if depth + 1 < length:
            depth += 1
            entries[depth] = start - 1
            rivals[depth] = _rival(
                bits, sample, codes, start, stop, alive[depth], depth + 1 < length
            )
    return False


@inlined
def _rival(
    bits: Int64s, sample: int, codes: Int32s, start: int, stop: int, alive: Int64s, is_choosy: bool
) -> int:
    """Return a row that is still alive: if that pays, the one that holds the most of the items."""
    best, most = 0, -1
    for word in range(len(alive)):
        rows = alive[word]
        while rows:
            bit, held = lowest_bit(rows), 0
            if not is_choosy:
                return 64 * word + bit
            rows &= rows - 1
            for entry in range(start, stop):
                held += bits[codes[entry], sample, word] >> bit & 1
            if held > most:
                best, most = 64 * word + bit, held
    return best
