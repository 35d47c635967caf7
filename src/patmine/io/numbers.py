"""Numbers as people write them: with either decimal mark, thousands, currency or brackets."""

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, quoted
from patmine.io.amounts import MISSING, NEGATIVE_MARKS, POSITIVE, WORDS, ZERO
from patmine.io.encode import trimmed
from patmine.io.reading import Reading

_OF_WORDS = {word: {POSITIVE: 1.0, ZERO: 0.0, MISSING: np.nan}[s] for word, s in WORDS.items()}
_SIGNED = r"^(?:\((.*)\)|(.*)-|[-−–+]?(.*))$"  # noqa: RUF001
_SPACED_THOUSANDS = r"[\s'’](\d{3})"  # noqa: RUF001


def numbers_of(column: pl.Series, row_numbers: Array, reading: Reading, remedy: str = "") -> Array:
    """Return a column as floats, with NaN for a blank. `remedy` settles a doubtful mark.

    A column that shows which mark is the decimal one settles it for the next.
    """
    if column.dtype.is_nested():
        raise InputError(f"Column {quoted(column.name)} holds lists, where numbers belong.")
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        # By way of its digits, a 32-bit 2.55 stays 2.55.
        typed = column.cast(pl.String) if column.dtype == pl.Float32 else column
        numbers = typed.cast(pl.Float64).fill_null(np.nan).to_numpy(writable=True)
    else:
        cells = column.cast(pl.String).fill_null("")
        spellings = cells.unique(maintain_order=True)
        values = _values(spellings, reading, remedy)
        numbers = values[cells.cast(pl.Enum(spellings)).to_physical().to_numpy()]
    for row in np.flatnonzero(np.isinf(numbers))[:1].tolist():
        raise InputError(
            f"Column {quoted(column.name)} has {quoted(column[row])} in row {row_numbers[row]:,}, "
            "which is not a number, or is not written like the others. Correct the cell."
        )
    return numbers


def each_number(texts: pl.Series, decimal: str) -> Array:
    """Read each text by itself, as a number or NaN. `decimal` settles only a doubtful mark."""
    marks = decimal, ".,".replace(decimal, "")
    either = pl.coalesce(pl.when(_number(mark).is_finite()).then(_number(mark)) for mark in marks)
    spellings = texts.unique().drop_nulls()
    numbers = spellings.to_frame("text").select(either).to_series()
    return texts.replace_strict(spellings, numbers, default=None).cast(pl.Float64).to_numpy()


def are_numbers(texts: pl.Series) -> pl.Series:
    """Mark the texts that are numbers with one decimal mark or the other."""
    either = pl.any_horizontal(_number(mark).is_finite() for mark in ".,")
    return texts.to_frame("text").select(either).to_series()


def _values(spellings: pl.Series, reading: Reading, remedy: str) -> Array:
    """Parse distinct texts. One that is no number is infinite."""
    marks = [reading.decimal] if reading.decimal else [".", ","]
    frame = trimmed(spellings).fill_null("").to_frame("text").select(map(_number, marks))
    best, *other = sorted(frame, key=lambda values: values.is_infinite().sum())
    differ = (best != (other or [best])[0]).arg_true()
    if len(differ) and (other[0].is_infinite().any() or best.is_infinite().any()):
        reading.decimal = best.name
    elif len(differ) and (reading.has_semicolons or "," in spellings[differ[0]]):
        raise InputError(
            f"Column {quoted(spellings.name)} has {quoted(spellings[differ[0]])}, which may be "
            f"{best[differ[0]]:g} or {other[0][differ[0]]:g}. "
            + (remedy or 'Name the decimal mark: `decimal="."` or `decimal=","`.')
        )
    values = best.to_numpy()
    if np.isin(values[np.isfinite(values)], (0, 1)).all():
        return values
    # Among other numbers, x or no is a slip, and no tick.
    return np.where(spellings.str.contains(r"^[\pL\s✓]+$") & best.is_not_nan(), np.inf, values)


def _number(decimal: str) -> pl.Expr:
    word = pl.col("text").str.to_lowercase().str.strip_prefix("'")
    text = word.str.replace(r"\s*\p{Sc}\s*", "")
    digits = text.str.replace(r"\s*%$", "").str.replace(_SIGNED, "$1$2$3").str.strip_chars()
    group = "," if decimal == "." else "."
    digits = digits.str.replace_all(_SPACED_THOUSANDS, f"{group}$1")
    whole = rf"([1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}}|\d*)"
    is_number = digits.str.contains(rf"^{whole}([{decimal}]\d*)?(e[-+]?\d+)?$")
    plain = digits.str.replace_all(group, "", literal=True).str.replace(",", ".", literal=True)
    plain = pl.when(text.str.ends_with("%")).then(plain + "e-2").otherwise(plain)
    sign = pl.when(text.str.contains(NEGATIVE_MARKS)).then(-1.0).otherwise(1.0)
    number = pl.when(is_number).then(sign * plain.cast(pl.Float64, strict=False))
    value = word.replace_strict(_OF_WORDS, default=number, return_dtype=pl.Float64)
    return value.fill_null(np.inf).alias(decimal)
