"""Times as whole ticks, and lengths of time as users write them."""

import re
from datetime import timedelta
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import OptionError, quoted

_UNITS = {
    "ns": Fraction(1, 10**9),
    "us": Fraction(1, 10**6),
    "ms millisecond": Fraction(1, 1000),
    "s sec second": Fraction(1),
    "m min minute": Fraction(60),
    "h hr hour": Fraction(3600),
    "d day": Fraction(86_400),
    "w week": Fraction(604_800),
}
SECONDS = {name: size for names, size in _UNITS.items() for name in names.split()}
_PART = r"(\d{1,18}(?:\.\d{1,18})?) *([a-z]+) *"
_FOREVER = 2**62


class Clock(NamedTuple):
    """What the ticks of some data mean.

    Attributes
    ----------
    ticks
        Those in a second or, if the times are plain numbers, in 1.
    is_real
        Whether the times have a unit, such as seconds.
    shown_as
        The type of the user's own times.
    """

    ticks: Fraction = Fraction(1)
    is_real: bool = False
    shown_as: Any = pl.Int64
    scale: float = 1.0  # the ticks in one of the user's own numbers

    def span(self, option: str, length: Any, *, at_least: bool = False) -> int:
        """Return a length of time in ticks, rounded so that comparisons stay exact.

        Examples
        --------
        >>> Clock(Fraction(1000), is_real=True).span("window", "1h 30m")
        5400000
        """
        amount, has_unit = _amount(option, length)
        if amount and has_unit and not self.is_real:
            raise OptionError(
                f"`{option}=` is {quoted(length)}, but the data's times have no unit. Give a plain "
                "number, or read the times with `time=` and, if they are numbers, `time_unit=`."
            )
        if amount and self.is_real and not has_unit:
            raise OptionError(f'`{option}=` needs a unit, as in "{length}s", "10m" or "2d".')
        ticks = amount * self.ticks
        return min(-(-ticks // 1) if at_least else ticks // 1, _FOREVER)

    def shown(self, ticks: Array) -> pl.Series:
        """Return times as the user gave them."""
        return pl.Series(ticks if self.scale == 1 else ticks / self.scale).cast(self.shown_as)

    def lengths(self, ticks: Array) -> Array:
        """Return lengths of time in seconds or, if the times have no unit, as plain numbers."""
        return np.divide(ticks, float(self.ticks))


def length_of_time(option: str, length: Any) -> str | float:
    """Check a length of time, and return it as a JSON value."""
    amount, has_unit = _amount(option, length)
    if has_unit:
        return (
            length.strip()
            if isinstance(length, str)
            else f"{float(amount):.6f}".rstrip("0").rstrip(".") + "s"
        )
    return int(amount) if amount.denominator == 1 else float(amount)


def in_words(seconds: float) -> str:
    """Write a length of time in its two greatest units.

    Examples
    --------
    >>> in_words(5430), in_words(0.25)
    ('1h 30m', '0.25s')
    """
    if not seconds >= 60:
        return "-" if np.isnan(seconds) else f"{seconds:.3g}s"
    large, small = next(p for p in ("dh", "hm", "ms") if seconds >= SECONDS[p[0]])
    whole, rest = divmod(int(seconds), SECONDS[large])
    return f"{whole}{large}" + f" {rest // SECONDS[small]}{small}" * (rest >= SECONDS[small])


def _amount(option: str, length: Any) -> tuple[Fraction, bool]:
    """Return a length in seconds and True, or a plain number and False."""
    length = length.astype("m8[us]").item() if isinstance(length, np.timedelta64) else length
    if isinstance(length, timedelta) and length >= timedelta(0):
        return Fraction(length // timedelta(microseconds=1), 10**6), True
    is_number = isinstance(length, Real) and not isinstance(length, bool)
    text = str(length).strip().lower() if is_number or isinstance(length, str) else ""
    if re.fullmatch(r"(\d{1,30}(\.\d{0,30})?|\.\d{1,30})(e[-+]?\d\d?)?", text):
        return Fraction(text), False
    if re.search(r"\d *M\b", str(length)):
        raise OptionError(f'`{option}=` has "M". Write "m" for minutes, or give months in days.')
    if len(text) < 100 and re.fullmatch(f"({_PART})+", text):
        parts = [
            (Fraction(number), SECONDS.get(unit) or SECONDS.get(unit.removesuffix("s")))
            for number, unit in re.findall(_PART, text)
        ]
        if all(size for _, size in parts):
            return sum((number * (size or 0) for number, size in parts), Fraction(0)), True
    raise OptionError(
        f'`{option}=` is a length of time such as "30s", "10m", "1h 30m" or "7d", or a number from '
        f"0 up, not {quoted(length)}."
    )
