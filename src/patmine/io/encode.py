"""The last step of every reader: clean the item names, and encode the baskets."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, Int64s, int32s
from patmine.core.decimals import Decimals
from patmine.core.errors import InputError, counted, listed
from patmine.core.kernel import kernel
from patmine.core.limits import MOST_ENTRIES, MOST_ITEMS, check_limit
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import DIGITS, sort_pairs
from patmine.data.baskets import Baskets
from patmine.data.conditions import Habits
from patmine.data.vocabulary import UNKNOWN, Vocabulary, exact_integers
from patmine.io.reading import Reading

_PIECE = 1 << 21
# What word processors and phones put in place of the character that was typed.
_TYPOGRAPHY = {"\xa0": " ", "\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"'}


@dataclass(frozen=True, eq=False)
class RawBaskets:
    """Baskets before cleaning. `rows` holds positions in `names`, or `UNKNOWN` for a blank.

    Attributes
    ----------
    is_text
        Whether they came from text, where the file does not say that 7 is an integer.
    labels
        The name to show for each of `names`, and the lines that gave it, as a frame.
    amounts
        The utility of each value of `rows`, or its quantity if prices come from a mapping.
    owners
        For each row of a table whose rows were joined, its basket or -1.
    of_baskets
        The ``"weight"`` and the ``"target"`` of each basket, if the table has them.
    """

    rows: Ragged
    names: pl.Series
    keys: pl.Series | None = None
    is_text: bool = False
    labels: pl.DataFrame | None = None
    amounts: Array | None = None
    owners: Array | None = None
    of_baskets: dict[str, pl.Series] = field(default_factory=dict)

    @classmethod
    def of(cls, lengths: Array, items: pl.Series, *, is_text: bool = False) -> RawBaskets:
        """Make baskets of the given lengths from all their items in a row."""
        items = plain_values(items)
        vocabulary = vocabulary_of(items.drop_nulls())
        return cls(
            Ragged.from_lengths(lengths, vocabulary.codes_of(items)),
            vocabulary.names,
            None,
            is_text,
        )

    def take(self, rows: Array) -> RawBaskets:
        """Select rows, before they have keys."""
        if self.amounts is None:
            return replace(self, rows=self.rows.take(rows))
        amounts = self.rows.with_values(self.amounts).take(rows).values
        return replace(self, rows=self.rows.take(rows), amounts=amounts)

    def joined(self, starts: Array) -> RawBaskets:
        """Make one row of those from each start to the next."""
        return replace(self, rows=Ragged(self.rows.offsets[starts], self.rows.values))


def vocabulary_of(items: pl.Series) -> Vocabulary:
    """Make a vocabulary, within the limit on items."""
    distinct = items.unique()
    check_limit(len(distinct), MOST_ITEMS, "different items")
    return Vocabulary.of(distinct)


def plain_values(values: pl.Series) -> pl.Series:
    """Turn a column of any simple type into integers, if it holds whole numbers, or into text."""
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise InputError(f"{values.name!r} holds nested values, where one name or number belongs.")
    if values.dtype.is_float():
        values = values.fill_nan(None)
    if values.dtype.is_numeric():
        integers = values.cast(pl.Int64, strict=False)
        if integers.null_count() == values.null_count() and (integers == values).all():
            return values if values.dtype.is_integer() else integers
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise InputError(f"{values.name!r} holds {values.dtype} values, not names.") from None


def trimmed(texts: pl.Series) -> pl.Series:
    """Remove the space around texts, visible or not. What is then empty is null."""
    texts = texts.str.strip_chars(" \t\n\r\v\f\xa0\u2007\u2009\u200b\u202f\u3000\ufeff")
    return texts.set((texts == "").fill_null(False), None)


def plain_spelling(names: pl.Series) -> pl.Series:
    """Undo curly quotes and fixed spaces, in the names that are more than marks."""
    return names.str.replace_many(_TYPOGRAPHY).zip_with(names.str.contains(r"\w"), names)


def as_integers_if_all(texts: pl.Series) -> pl.Series:
    """Read texts as integers if all are. pandas writes 7 as ``7.0`` in a column with gaps."""
    numbers = exact_integers(texts.str.strip_suffix(".0"))
    return numbers if numbers.null_count() == texts.null_count() else texts


def encode(raw: RawBaskets, reading: Reading, noun: str = "basket") -> Baskets:
    """Trim and merge the names, sort each basket, and drop its blanks and repeats.

    The values of `raw` are overwritten, since a copy would be the largest thing in memory.
    """
    check_limit(len(raw.rows) + len(raw.rows.values), MOST_ENTRIES, "baskets and items in them")
    names = raw.names
    if names.dtype == pl.String:
        names = trimmed(names).str.normalize("NFC")
        if reading.padding:
            names = names.set((names == reading.padding).fill_null(False), None)
            reading.notes.append(f"Read {reading.padding!r}, which pads the rows, as a blank.")
        names = one_spelling(names, raw.rows.values, reading)
        names = as_integers_if_all(names) if raw.is_text else names
    if raw.labels is None:
        vocabulary = vocabulary_of(names.drop_nulls())
    else:
        own_codes, names = names.cast(pl.String), _labelled(names, raw.labels, reading)
        pairs = pl.DataFrame({"item": names, "code": own_codes}).drop_nulls().unique().sort("item")
        vocabulary = Vocabulary(pairs["item"], pairs["code"])
    codes = int32s(np.append(vocabulary.codes_of(names), UNKNOWN))

    has_utilities = raw.amounts is not None or reading.prices is not None
    cells = _cells(raw.rows.with_values(codes[raw.rows.values])) if has_utilities else None
    rows, counts, repeats = _tidied(raw.rows, codes, len(vocabulary))
    if repeats:
        verb = "Added up" if has_utilities else "Ignored"
        place = "a basket" if noun == "basket" else f"one {noun}"
        reading.notes.append(f"{verb} {counted(repeats, f'repeat of an item in {place}')}.")
    if noun == "basket" and (empty := int(np.count_nonzero(rows.lengths == 0))):
        reading.notes.append(f"Kept {counted(empty, 'empty basket')}.")
    notes = tuple(reading.notes)
    vocabulary = replace(vocabulary, habits=Habits(ignore_case=bool(reading.ignore_case)))
    baskets = Baskets(rows, vocabulary, counts, raw.keys, notes, noun=noun)
    if cells is None:
        return baskets
    amounts = np.ones(len(cells)) if raw.amounts is None else raw.amounts
    # Whole units add up to the same, in whatever order the lines came.
    units, scale = Decimals.of(amounts[cells >= 0])
    places = np.searchsorted(_cells(rows), cells[cells >= 0])
    totals = np.bincount(places, units, len(rows.values)).astype(np.int64)
    return replace(baskets, utilities=Decimals(totals, scale))


def _cells(rows: Ragged) -> Int64s:
    """Number each value by its row and its code. A blank is negative."""
    return np.repeat(np.arange(len(rows)) << 32, rows.lengths) | rows.values


def _tidied(rows: Ragged, codes: Int32s, n_codes: int) -> tuple[Ragged, Int64s, int]:
    """Return the rows in codes, the count of each code, and the number of repeats dropped."""
    offsets, values = rows.for_kernel()
    lengths = rows.lengths

    def tidy(piece: slice) -> tuple[Int64s, int]:
        counts = np.zeros(n_codes, np.int64)
        scratch = np.empty(2 * int(lengths[piece].max()) + DIGITS, np.int64)
        return counts, _tidy(offsets[piece], lengths[piece], values, codes, counts, scratch)

    pieces = rows.pieces(max(_PIECE, 8 * n_codes))
    tallies = Run(progress=False).map(tidy, pieces)
    tidied = Ragged.from_lengths(lengths, values[: lengths.sum()])
    for piece in pieces:
        start, out = offsets[piece.start], tidied.take(piece).values
        if start != tidied.offsets[piece.start]:
            out[:] = values[start : start + len(out)]
    counts = sum((counts for counts, _ in tallies), np.zeros(n_codes, np.int64))
    return tidied, counts, sum(repeats for _, repeats in tallies)


def one_spelling(
    names: pl.Series, codes: Array, reading: Reading, of: str = "an item"
) -> pl.Series:
    """Merge the spellings of a name under the commonest, and report those that stay apart."""
    name = pl.col("name")
    plain = plain_spelling(names)
    frame = pl.DataFrame({"name": names, "same": plain, "folded": plain.str.to_lowercase()})
    if reading.ignore_case:
        frame = frame.with_columns(same="folded")
    if merged := frame["name"].n_unique() - frame["same"].n_unique():
        frame = frame.with_columns(uses=np.bincount(codes + 1, minlength=len(names) + 1)[1:])
        frame = frame.with_columns(pl.col("uses").sum().over(name))
        frame = frame.with_columns(name.sort_by(-pl.col("uses"), name).first().over("same"))
        reading.notes.append(f"Merged {counted(merged, 'other spelling')} of {of}.")
    if frame["name"].n_unique() > frame["folded"].n_unique():
        groups = frame.group_by("folded").agg(name.unique().sort()).sort("folded")["name"]
        groups = groups.filter(groups.list.len() > 1)
        others = f", as do {counted(len(groups) - 1, 'other group')}" if len(groups) > 1 else ""
        reading.notes.append(
            f"{listed(groups[0])} differ only in letter case and stay apart{others}. "
            "`ignore_case=True` merges them."
        )
    return frame["name"]


def _labelled(codes: pl.Series, labels: pl.DataFrame, reading: Reading) -> pl.Series:
    """Name each code by its commonest label. Codes that would share a name keep their code too."""
    code, label = pl.col("code"), pl.col("label")
    codes = codes.cast(pl.String)
    labels = labels.with_columns(code=codes.gather(labels["position"])).drop_nulls()
    votes = labels.group_by(code, label).agg(pl.col("lines").sum())
    chosen = votes.sort(-pl.col("lines").cast(pl.Int64), label).unique("code", keep="first")
    table = codes.drop_nulls().unique().to_frame("code").join(chosen, on="code", how="left")
    table = table.with_columns(label.fill_null(code))
    shared = table["label"].is_duplicated().sum()
    while table["label"].is_duplicated().any():
        with_code = pl.when(label.is_duplicated()).then(label + " (" + code + ")")
        table = table.with_columns(with_code.otherwise(label).alias("label"))
    if shared:
        reading.notes.append(f"{shared:,} codes share a label, so their names include the code.")
    return codes.replace_strict(table["code"], table["label"], default=None, return_dtype=pl.String)


@kernel
def _tidy(
    starts: Int64s, lengths: Int64s, values: Int32s, codes: Int32s, counts: Int64s, scratch: Int64s
) -> int:
    """Rewrite the rows in place, closed up from the first start, and update their lengths."""
    spare = scratch[(len(scratch) - DIGITS) // 2 :]
    written, repeats = starts[0], 0
    for row in range(len(starts)):
        length = 0
        for entry in range(starts[row], starts[row] + lengths[row]):
            code = codes[values[entry]]
            scratch[length] = code << 32
            length += code != UNKNOWN
        sort_pairs(scratch, length, spare)
        start = written
        for i in range(length):
            if i and scratch[i] == scratch[i - 1]:
                repeats += 1
            else:
                code = values[written] = scratch[i] >> 32
                counts[code] += 1
                written += 1
        lengths[row] = written - start
    return repeats
