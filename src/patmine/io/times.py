"""The times of a log: dates in any spelling and zone, times of day, or plain numbers."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, quoted
from patmine.data.clock import SECONDS, Clock
from patmine.io.dates import DATE, dates_of
from patmine.io.encode import trimmed
from patmine.io.keys import NO_KEY
from patmine.io.numbers import are_numbers, numbers_of
from patmine.io.reading import Reading

_ZONE = r"(?i):\d\d(?:\.\d+)? ?(?:[ap]m)? ?(z|utc|gmt|[-+]\d\d(?::?\d\d)?)$"
_ISO = [f"%Y-%m-%d{mark}%H:%M:%S%.f" for mark in " T"]
# After those, what Python's logging, Apache and C's `ctime` write.
_FORMATS = [*_ISO, *(f"{plain}%#z" for plain in _ISO), "%Y-%m-%d %H:%M:%S,%3f"]
_FORMATS += ["%d/%b/%Y:%H:%M:%S %z", "%a %b %e %H:%M:%S %Y"]
_TIME_OF_DAY = r"(?i)^\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)?$"
_SAMPLE = 100
_MOST_PLACES = 15


def ticks_of(
    column: pl.Series, row_numbers: Array, unit: str | None, reading: Reading
) -> tuple[pl.Series, Clock]:
    """Return times as whole numbers, with null for a blank. `unit` is that of plain numbers."""
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        column = _parsed(column.cast(pl.String), row_numbers, reading)
    if (
        unit is None
        and column.dtype in (pl.Int32, pl.Int64)
        and column.is_between(19_000_101, 21_001_231).all()
    ):
        days = column.cast(pl.String).str.to_date("%Y%m%d", strict=False)
        column = days if days.null_count() == column.null_count() else column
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


def holds_dates(column: pl.Series) -> bool:
    """Say whether a column's first values are dates, with a time or without."""
    if column.dtype != pl.String:
        return column.dtype in (pl.Date, pl.Datetime)
    sample = trimmed(column.head(_SAMPLE)).drop_nulls()
    return len(sample) > 0 and sample.str.to_lowercase().str.contains(DATE).all()


def are_times_of_day(column: pl.Series) -> bool:
    """Say whether a column's first values are times with no date."""
    if column.dtype != pl.String:
        return column.dtype == pl.Time
    return trimmed(column.head(_SAMPLE)).str.contains(_TIME_OF_DAY).all()


def day_and_time(days: pl.Series, times: pl.Series) -> pl.Series:
    """Join a column of dates to one of times of day, as text."""
    days = days.dt.date() if days.dtype == pl.Datetime else days
    times = times.dt.time() if times.dtype == pl.Datetime else times
    day, time = (trimmed(column.cast(pl.String)) for column in (days, times))
    # A workbook gives each a dummy for the part that it lacks.
    both = day.str.strip_suffix(" 00:00:00") + " " + time.str.replace(r"^1899-\S+ ", "")
    return both.rename(f"{days.name} {times.name}")


def _parsed(texts: pl.Series, row_numbers: Array, reading: Reading) -> pl.Series:
    texts = trimmed(texts)
    texts = texts.set(texts.is_in([*NO_KEY, "NaT"]).fill_null(False), None)
    sample = texts.drop_nulls().head(_SAMPLE)
    if 2 * are_numbers(sample).sum() >= len(sample):
        integers = texts.cast(pl.Int64, strict=False)
        if integers.null_count() == texts.null_count():
            return integers
        return pl.Series(texts.name, numbers_of(texts, row_numbers, reading), nan_to_null=True)
    is_time_of_day = are_times_of_day(sample)
    texts = texts + "-01" if sample.str.contains(r"^\d{4}-\d\d$").all() else texts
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
    unit = "ns" if texts.str.contains(r"\.[0-9]{7}").any() else "us"
    for format in _FORMATS:
        if _in_format(texts.head(_SAMPLE), format, unit) is not None:
            moments = _in_format(texts, format, unit)
            if moments is not None and (moments.dt.year() >= 1000).all():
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


def _in_format(texts: pl.Series, format: str, unit: Any) -> pl.Series | None:
    moments = texts.str.to_datetime(format, time_unit=unit, strict=False, cache=False)
    return moments if moments.null_count() == texts.null_count() < len(texts) else None
