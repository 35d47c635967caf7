"""Mondrian (LeFevre, DeWitt and Ramakrishnan 2006), on all the classes of one depth at once."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, listed
from patmine.core.options import choice, fraction, not_negative, several, whole_number
from patmine.core.text import item_texts
from patmine.data.language import identifies
from patmine.data.table import Table
from patmine.data.values import Values
from patmine.io.table import read_table
from patmine.privacy.anonymity import (
    MISSING,
    Anonymity,
    Mixture,
    Secret,
    columns_of,
    is_ordered,
    ranks_of,
)
from patmine.privacy.chance import random_order
from patmine.privacy.release import Release

_ROUNDING = 1e-12


class _Levels(NamedTuple):
    """What every class must meet."""

    k: int
    l: int | None
    diversity: str
    c: float | None
    t: float | None
    secrets: list[Secret]

    def are_met(self, rows: Array, classes: Array, n_classes: int) -> Array:
        is_met = np.bincount(classes, minlength=n_classes) >= self.k
        for secret in self.secrets if self.l or self.t is not None else ():
            mixture = Mixture(secret, rows, classes, n_classes)
            if self.l and self.c:
                is_met &= mixture.recursive(self.l) < self.c
            elif self.l:
                is_met &= getattr(mixture, self.diversity)() >= self.l - _ROUNDING
            if self.t is not None:
                is_met &= mixture.distance() <= self.t + _ROUNDING
        return is_met


class _Axis(NamedTuple):
    """A quasi-identifier: each row's rank among the `values`, with a missing one last."""

    codes: Array
    values: pl.Series
    places: Array | None  # of ordered values, from 0 to 1

    @classmethod
    def of(cls, column: pl.Series) -> _Axis:
        codes, values = ranks_of(column), column.unique().sort(nulls_last=True)
        codes = np.where(codes == MISSING, len(values) - 1, codes).astype(np.int32)
        if not is_ordered(column):
            return cls(codes, values, None)
        numbers = values.to_physical().cast(pl.Float64).to_numpy()
        low, high = (numbers[0], np.nanmax(numbers)) if values.count() else (0, 0)
        return cls(codes, values, (numbers - low) / (high - low or 1))

    def widths(self, rows: Array, classes: Array, starts: Array) -> Array:
        """Return the share of the column that each class spans. The rows stand class by class."""
        codes = self.codes[rows]
        if self.places is None:
            distinct = pl.Series(classes * len(self.values) + codes).unique().to_numpy()
            return (np.bincount(distinct // len(self.values)) - 1) / max(len(self.values) - 1, 1)
        low, high = np.minimum.reduceat(codes, starts), np.maximum.reduceat(codes, starts)
        return np.where(low < high, np.nan_to_num(self.places[high] - self.places[low], nan=1), 0)

    def spelt(self, classes: Array) -> pl.Series:
        """Write the values of each class: one, a range like [30, 39], or a set like {a, b}."""
        texts = self.values.cast(pl.String)
        listable = texts if self.places is not None else item_texts(texts.fill_null("(missing)"))
        pairs = pl.Series(classes * len(texts) + self.codes).unique().sort().to_numpy()
        owners, codes = np.divmod(pairs, len(texts))
        frame = pl.DataFrame({"class": owners, "text": texts[codes], "listed": listable[codes]})
        text = pl.col("text")
        if self.places is None:
            several_values = "{" + pl.col("listed").str.join(", ") + "}"
        else:
            several_values = "[" + text.first() + ", " + text.drop_nulls().last() + "]"
            several_values += (
                pl.when(text.has_nulls()).then(pl.lit(" or missing")).otherwise(pl.lit(""))
            )
        spelling = pl.when(pl.len() > 1).then(several_values).otherwise(text.first())
        spelt = frame.group_by("class", maintain_order=True).agg(
            spelling.alias(self.values.name + " ")
        )
        return spelt[:, 1].rename(self.values.name)


def anonymize(
    data: Any,
    *,
    quasi_identifiers: Any,
    k: int = 5,
    sensitive: Any = None,
    l: int | None = None,
    diversity: Literal["distinct", "entropy", "recursive"] = "distinct",
    c: float | None = None,
    t: float | None = None,
    keep: Any = None,
    shuffle: bool = True,
) -> Release:
    """Blur the quasi-identifiers until every row hides in a class of like rows.

    This protects against matching on the named columns in this one release. It is not differential
    privacy: other columns, a second release, or a person with several rows can still give someone
    away. The ends of each range are true values.

    Parameters
    ----------
    data
        A table, or anything that `read_table` takes. Its `id` and ignored columns are left out,
        and so are those that look like identifiers.
    quasi_identifiers
        The columns that an attacker may know from elsewhere, such as age and postcode.
    k
        The fewest rows in a class.
    sensitive
        The columns that must not be learned.
    l
        The fewest different sensitive values in a class.
    diversity
        How `l=` is measured: by distinct values, by entropy, or recursively with `c=`.
    c
        The commonest sensitive value is in under `c=` times the rows of the l-th and rarer ones.
    t
        The greatest earth mover's distance of a class's sensitive values from the whole table's.
    keep
        Columns to release although they look like identifiers.
    shuffle
        Put the rows in a random order, without which they can be matched by their position.

    Examples
    --------
    >>> rows = {"age": [31, 35, 52, 58], "illness": ["flu", "gout", "flu", "flu"]}
    >>> anonymize(rows, quasi_identifiers="age", k=2, shuffle=False).to_polars()["age"].to_list()
    ['[31, 35]', '[31, 35]', '[52, 58]', '[52, 58]']
    """
    table = read_table(data)
    known, secret = columns_of(table, quasi_identifiers, sensitive)
    levels = _checked(k, l, diversity, c, t, [*map(Secret.of, secret)])
    rows, axes = np.arange(len(table)), [*map(_Axis.of, known)]
    if not levels.are_met(rows, 0 * rows, 1)[0]:
        whole = Anonymity.of(0 * rows, levels.secrets, levels.l)
        raise InputError(f"Even as one class, the table has only {whole} Ask for less.")
    classes, loss = _partition(axes, levels)
    named = [*(column.name for column in known + secret), *map(str, several(keep))]
    frame, left_out = without_identifiers(table, named)
    frame = frame.with_columns(axis.spelt(classes).gather(classes) for axis in axes)
    reached, sizes = Anonymity.of(classes, levels.secrets, levels.l), np.bincount(classes)
    notes = (
        f"It has {reached}",
        f"Information lost: a blurred cell spans {loss:.1%} of its column on average, and a class "
        f"has {sizes.mean():,.1f} rows.",
        *left_out,
    )
    figures = {name: value for name, value in reached._asdict().items() if value is not None}
    figures |= {"information_loss": loss, "discernibility": int(sizes @ sizes)}
    return Release(frame[random_order(len(frame))] if shuffle else frame, notes, figures)


def without_identifiers(table: Table, named: list[str]) -> tuple[pl.DataFrame, list[str]]:
    """Return the columns to release, which include the `named` ones, and notes on the others."""
    kept = {table.column(name, coded=True).name for name in named}
    left_out = [
        column.name
        for column in table.frame
        if column.name not in kept
        and (
            column.name in (*table.id_columns, *table.ignored)
            or identifies(Values.of(column), column.drop_nulls().n_unique(), fewest=1)
        )
    ]
    frame = pl.DataFrame([column for column in table.frame if column.name not in left_out])
    others = [name for name in frame.columns if name not in kept]
    notes = {
        f"Left out {listed(left_out)}: ignored, or likely to identify a row.": left_out,
        f"Not protected: {listed(others, most=len(others))}. `ignore=` drops any.": others,
    }
    # An Enum would carry its labels along, in a file too.
    return frame.with_columns(pl.selectors.enum().cast(pl.String)), [n for n in notes if notes[n]]


def _checked(k: Any, l: Any, diversity: str, c: Any, t: Any, secrets: list[Secret]) -> _Levels:
    is_recursive = (
        choice("diversity", diversity, ("distinct", "entropy", "recursive")) == "recursive"
    )
    if (l is not None or t is not None) and not secrets:
        raise OptionError("`l=` and `t=` are about a `sensitive=` column. Name it.")
    if is_recursive != bool(c) or (l is None and diversity != "distinct"):
        raise OptionError('`diversity=` needs an `l=`. "recursive", and no other, needs `c=` too.')
    return _Levels(
        whole_number("k", k, 1),
        None if l is None else whole_number("l", l, 1),
        diversity,
        None if c is None else not_negative("c", c),
        None if t is None else fraction("t", t, allow_zero=True),
        secrets,
    )


def _partition(axes: list[_Axis], levels: _Levels) -> tuple[Array, float]:
    """Return each row's class, and the mean width of a released cell."""
    codes = np.array([axis.codes for axis in axes])
    final, n_final, loss = np.empty(codes.shape[1], np.int64), 0, 0.0
    rows, classes = np.arange(len(final)), np.zeros(len(final), np.int64)
    while len(rows):
        sizes = np.bincount(classes)
        widths = np.column_stack([a.widths(rows, classes, sizes.cumsum() - sizes) for a in axes])
        is_split, is_upper = np.zeros(len(sizes), bool), np.zeros(len(rows), bool)
        for chosen in np.argsort(-widths, axis=1, kind="stable").T:
            may_split = (
                ~is_split & (sizes >= 2 * levels.k) & (widths[range(len(sizes)), chosen] > 0)
            )
            if len(own := np.flatnonzero(may_split[classes])):
                sides = _above_median(codes[chosen[classes[own]], rows[own]], classes[own])
                halves = levels.are_met(rows[own], 2 * classes[own] + sides, 2 * len(sizes))
                is_split |= halves.reshape(-1, 2).all(1)
                is_upper[own] = sides
        stays = is_split[classes]
        final[rows[~stays]] = n_final + (np.cumsum(~is_split) - 1)[classes[~stays]]
        n_final += int(np.count_nonzero(~is_split))
        loss += float((widths.mean(1) * sizes)[~is_split].sum())
        classes = 2 * (np.cumsum(is_split) - 1)[classes[stays]] + is_upper[stays]
        order = np.argsort(classes, kind="stable")
        rows, classes = rows[stays][order], classes[order]
    return final, loss / len(final)


def _above_median(codes: Array, classes: Array) -> Array:
    """Halve each class. The rows at its median go to the side that makes the halves more even."""
    keys = classes << 32 | codes
    ordered, starts = np.sort(keys), np.flatnonzero(np.diff(classes, prepend=-1))
    stops = np.append(starts[1:], len(keys))
    medians = ordered[(starts + stops - 1) // 2]
    below, above = (
        ordered.searchsorted(medians) - starts,
        stops - ordered.searchsorted(medians, "right"),
    )
    is_above: Array = keys > np.repeat(medians - (below > above), stops - starts)
    return is_above
