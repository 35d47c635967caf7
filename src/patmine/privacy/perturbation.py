"""Changing each row at random, before it is passed on."""

import math
from typing import Any, Literal

import numpy as np
import polars as pl

from patmine.core.errors import InputError, OptionError, quoted
from patmine.core.limits import MOST_ENTRIES, check_limit
from patmine.core.options import fraction, not_negative, several, with_keywords
from patmine.data.vocabulary import UNKNOWN
from patmine.io.table import read_table
from patmine.privacy.budget import checked_epsilon
from patmine.privacy.chance import random_order, uniforms
from patmine.privacy.mondrian import without_identifiers
from patmine.privacy.public import (
    KEYWORDS,
    Domain,
    cells_of,
    over_items,
    public_domains,
    public_items,
)
from patmine.privacy.release import Release

_UNCERTAIN = 2.0**-40  # the least chance of a random row, well above the grain of `uniforms`


@with_keywords(KEYWORDS)
def randomize(data: Any, *, items: Any, truth: float = 0.9) -> Release:
    """Flip the bits of each basket at random (Warner 1965; Rizvi and Haritsa 2002).

    Whether a basket holds one item is protected with a local epsilon of ln(truth / (1 - truth)). A
    whole basket has that times the number of items, which is seldom any protection. The number of
    baskets is not hidden. The result has a column of 0 and 1 for each item, in shuffled rows.

    Parameters
    ----------
    data
        Baskets, or anything that `read_baskets` takes. Items that are not public are left out.
    truth
        The chance that a bit is kept: above 0.5 and below 1.
    """
    truth, vocabulary = checked_truth(truth), public_items(items)
    baskets = over_items(data, vocabulary)
    check_limit(len(baskets) * len(vocabulary), MOST_ENTRIES, "baskets times items")
    baskets, columns = baskets.take(random_order(len(baskets))), []
    for code, name in enumerate(vocabulary.names.cast(pl.String)):
        bits = uniforms(len(baskets)) > truth
        bits[baskets.occurrences.row(code)] ^= True
        columns.append(pl.Series(name, bits.view(np.uint8)))
    each = math.log(truth / (1 - truth))
    note = f"Each bit has a local epsilon of {each:.3g}, and a basket {each * len(columns):,.3g}."
    figures = {"epsilon_of_bit": each, "epsilon": each * len(columns)}
    notes = (note, f"To mine it, pass `truth={truth}`.")
    return Release(pl.DataFrame(columns), notes, figures, {"truth": truth})


@with_keywords(KEYWORDS)
def perturb(
    data: Any,
    *,
    epsilon: float,
    domains: Any = None,
    cuts: Any = None,
    decimal: Literal[".", ","] = ".",
) -> Release:
    """Keep each row whole, or replace it by a random one (Agrawal and Haritsa 2005).

    The described columns of a row are one value, with local differential privacy: two rows differ
    by a factor of at most exp(epsilon) in the chance of any release. A person with several rows
    spends that for each. The number of rows is not hidden. Other columns are left out, and the
    rows are shuffled.

    Parameters
    ----------
    data
        A file or a frame, whose cells are all among the public values. The value "" is a blank.
    """
    described = public_domains(domains, cuts)
    kept = chance_kept(described, epsilon)
    originals = [*cells_of(data, [domain.column for domain in described]).values()]
    order = random_order(len(originals[0]))
    is_kept, columns = uniforms(len(order)) < kept, []
    for domain, original in zip(described, originals, strict=True):
        places, labels = (
            domain.places_of(original, decimal),
            pl.Series(domain.column, domain.labels),
        )
        for row in np.flatnonzero(places == UNKNOWN)[:1].tolist():
            cell = "a blank" if original[row] in (None, "") else quoted(original[row])
            raise InputError(
                f"Column {quoted(domain.column)} has {cell}, which its domain or its cuts do not "
                "cover. Add it to `domains=`, or leave such rows out."
            )
        at_random = (uniforms(len(order)) * len(labels)).astype(np.int64)
        columns.append(labels.gather(np.where(is_kept, places[order], at_random)))
    notes = (
        f"A row has a local epsilon of {epsilon:g}: it was kept with a chance of {kept:.3g}, and "
        "else drawn at random.",
        "To mine it, pass the same `epsilon=`, `domains=` and `cuts=`.",
    )
    mechanism = {"epsilon": epsilon, "domains": domains, "cuts": cuts}
    return Release(pl.DataFrame(columns), notes, {"epsilon": epsilon, "kept": kept}, mechanism)


def add_noise(
    data: Any, *, columns: Any, scale: float = 0.5, correlated: bool = False, keep: Any = None
) -> Release:
    """Add normal noise to columns of numbers. This gives no formal guarantee.

    Means are kept on average. Independent noise weakens correlations, and can be partly filtered
    out by them. Correlated noise has the data's own covariance, and keeps them. Rows are shuffled.

    Parameters
    ----------
    data
        A table, or anything that `read_table` takes. Its `id` and ignored columns are left out,
        and so are those that look like identifiers.
    columns
        The columns to change. The others are released as they are.
    scale
        The noise's standard deviation, as a multiple of its column's.
    correlated
        Whether the noise of the columns is correlated as they are.
    keep
        Columns to release although they look like identifiers.
    """
    from scipy.special import ndtri

    table = read_table(data)
    chosen = {own.name: own for own in (table.column(str(name)) for name in several(columns))}
    if not (chosen and not_negative("scale", scale)):
        raise OptionError("Name some `columns=`, and a `scale=` above 0.")
    for name in (
        name for name, own in chosen.items() if not (own.dtype.is_numeric() and own.std())
    ):
        raise OptionError(f"Column {quoted(name)} does not hold numbers that vary.")
    numbers = np.column_stack([own.cast(pl.Float64).to_numpy() for own in chosen.values()])
    spreads, noise = np.nanstd(numbers, axis=0), ndtri(uniforms(*numbers.shape))
    if correlated:
        standard = np.nan_to_num((numbers - np.nanmean(numbers, axis=0)) / spreads)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(standard.T)))
        noise = noise * np.sqrt(np.maximum(variances, 0)) @ axes.T
    frame, left_out = without_identifiers(table, [*chosen, *map(str, several(keep))])
    noisy = zip(chosen, (numbers + scale * spreads * noise).T, strict=True)
    frame = frame.with_columns(pl.Series(name, own, nan_to_null=True) for name, own in noisy)
    note = f"The noise has {scale:g} times each column's deviation. It gives no formal guarantee."
    return Release(frame[random_order(len(frame))], (note, *left_out), {"scale": scale})


def checked_truth(truth: Any) -> float:
    """Return the chance that a bit is kept."""
    if not 0.5 < fraction("truth", truth, allow_zero=False) < 1 - _UNCERTAIN:
        raise OptionError(f"`truth=` is above 0.5 and below 1, not {quoted(truth)}.")
    return float(truth)


def chance_kept(described: list[Domain], epsilon: float) -> float:
    """Return the chance that a row is not drawn anew, from all rows that the domains allow."""
    log_rows = sum(math.log(len(domain.labels)) for domain in described)
    odds_against = math.exp(min(log_rows - math.log(math.expm1(checked_epsilon(epsilon))), 100))
    if not _UNCERTAIN < (kept := 1 / (1 + odds_against)) < 1 - _UNCERTAIN:
        raise OptionError(
            f"At this `epsilon=`, next to {'every' if kept > 0.5 else 'no'} row would be kept. "
            f"Half are at about {log_rows:.3g}, which falls with fewer columns or values."
        )
    return kept
