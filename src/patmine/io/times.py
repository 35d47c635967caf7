"""The times of a log: dates in any spelling and zone, times of day, or plain numbers."""

import math
from fractions import Fraction

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, quoted
from patmine.data.clock import SECONDS, Clock
from patmine.io.dates import dates_of
from patmine.io.encode import trimmed
from patmine.io.keys import NO_KEY
from patmine.io.numbers import are_numbers, numbers_of
from patmine.io.reading import Reading

_ZONE = r"(?i):\d\d(?:\.\d+)? ?(?:[ap]m)? ?(z|utc|gmt|[-+]\d\d(?::?\d\d)?)$"
_ISO = [f"%Y-%m-%d{mark}%H:%M:%S%.f" for mark in " T"]
_TIME_OF_DAY = r"(?i)^\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)?$"
_SAMPLE = 100
_MOST_PLACES = 15


def ticks_of(
    column: pl.Series, row_numbers: Array, unit: str | None, reading: Reading
) -> tuple[pl.Series, Clock]:
    """Return times as whole numbers, with null for a blank. `unit` is that of plain numbers."""
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        column = _parsed(column.cast(pl.String), row_numbers, reading)
    dtype = column.dtype
    if dtype.is_temporal():
        if unit is not None:
            raise OptionError(f"`time_unit=` is for numbers, but {quoted(column.name)} has times.")
        own = "d" if dtype == pl.Date else getattr(dtype, "time_unit", "ns")
        return column.to_physical().cast(pl.Int64), Clock(1 / SECONDS[own], True, dtype)
    if not (dtype.is_numeric() or dtype == pl.Null):
        raise InputError(f"Column {quoted(column.name)} holds {dtype} values, not times.")
    ticks, scale = column.cast(pl.Int64, strict=False), 1
    if not dtype.is_integer() or ticks.null_count() > column.null_count():
        numbers = numbers_of(column, row_numbers, reading)
        largest = max(float(np.nanmax(np.abs(numbers), initial=0)), 1e-9)
        if not (numbers[~np.isnan(numbers)] % 1 == 0).all():
            scale = 10 ** min(max(math.floor(math.log10(2**52 / largest)), 0), _MOST_PLACES)
        if largest >= 2**62:
            raise InputError(f"Column {quoted(column.name)} has numbers too large for times.")
        ticks = pl.Series(np.rint(numbers * scale), nan_to_null=True).cast(pl.Int64)
    ticks_in_unit = scale / SECONDS[unit] if unit else Fraction(scale)
    return ticks, Clock(ticks_in_unit, bool(unit), pl.Int64 if scale == 1 else pl.Float64, scale)


def _parsed(texts: pl.Series, row_numbers: Array, reading: Reading) -> pl.Series:
    texts = trimmed(texts)
    texts = texts.set(texts.is_in([*NO_KEY, "NaT"]).fill_null(False), None)
    sample = texts.drop_nulls().head(_SAMPLE)
    if 2 * are_numbers(sample).sum() >= len(sample):
        integers = texts.cast(pl.Int64, strict=False)
        if integers.null_count() == texts.null_count():
            return integers
        return pl.Series(texts.name, numbers_of(texts, row_numbers, reading), nan_to_null=True)
    is_time_of_day = sample.str.contains(_TIME_OF_DAY).all()
    moments = _moments("2000-01-01 " + texts if is_time_of_day else texts, row_numbers, reading)
    for row in (moments.is_null() & texts.is_not_null()).arg_true()[:1]:
        raise InputError(
            f"Column {quoted(texts.name)} has {quoted(texts[row])} in row {row_numbers[row]:,}, "
            "which is not a time like 2024-01-31 14:05:00+01:00. Correct the cell."
        )
    return (moments.dt.time() if is_time_of_day else moments).alias(texts.name)


def _moments(texts: pl.Series, row_numbers: Array, reading: Reading) -> pl.Series:
    """Parse dates and times. Those with a zone come out in UTC."""
    # A long log has millions of different times, which only a fixed format parses quickly.
    for format in (*_ISO, *(f"{plain}%#z" for plain in _ISO)):
        if _in_format(texts.head(_SAMPLE), format) is not None:
            is_century = texts.str.contains(r"^\d{4}-").all()
            if is_century and (moments := _in_format(texts, format)) is not None:
                return moments
    distinct = texts.drop_nulls().unique(maintain_order=True)
    moments, zones = dates_of(distinct, reading), distinct.str.extract(_ZONE)
    if zones.count():
        for bare in distinct.filter(zones.is_null() & moments.is_not_null())[:1]:
            row = row_numbers[(texts == bare).arg_true()[0]]
            raise InputError(
                f"Column {quoted(texts.name)} has {quoted(bare)} in row {row:,}, with no time "
                "zone, though other times have one. Give all a zone, or none."
            )
        digits = zones.str.replace_all(r"\D", "").str.pad_end(4, "0").cast(pl.Int64)
        minutes = (digits // 100 * 60 + digits % 100) * (
            1 - 2 * zones.str.starts_with("-").cast(int)
        )
        moments = (moments - (minutes * 60_000_000).cast(pl.Duration("us"))).dt.replace_time_zone(
            "UTC"
        )
    return moments.gather(texts.cast(pl.Enum(distinct)).to_physical())


def _in_format(texts: pl.Series, format: str) -> pl.Series | None:
    moments = texts.str.to_datetime(format, time_unit="us", strict=False, cache=False)
    return moments if moments.null_count() == texts.null_count() < len(texts) else None
