"""Reshaping sequences: into visits, without repeats, or up to an outcome."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, counted, listed
from patmine.data.sequences import Sequences


def in_visits(data: Sequences, idle_gap: Any, *, counts_users: bool) -> Sequences:
    """Start a new visit after each pause that is longer than `idle_gap`."""
    if data.times is None:
        raise OptionError("`idle_gap=` needs times. Name their column in `time=`.")
    opens = _opens_sequence(data)
    opens[1:] |= np.diff(data.times) > data.clock.span("idle_gap", idle_gap)
    firsts = np.flatnonzero(opens)
    split = f"Split {counted(len(data), 'sequence')} into {counted(len(firsts), 'visit')}."
    if counts_users:
        rule = "A sequence counts once, if one of its visits holds the whole pattern."
        return replace(data, opens_visit=opens).noting(f"{split} {rule}")
    owners = data.owners[firsts]
    ids = data.ids.gather(owners)
    keys = ids.struct.unnest() if ids.dtype == pl.Struct else ids.to_frame()
    numbers = np.arange(1, len(firsts) + 1) - np.searchsorted(owners, owners)
    name = "visit" if "visit" not in keys.columns else "visit number"
    return replace(
        data,
        starts=np.append(firsts, len(opens)),
        keys=keys.with_columns(pl.Series(name, numbers)).to_struct("sequence"),
        classes=None if data.classes is None else data.classes.gather(owners),
        has_repeated_ids=bool((numbers > 1).any()),
    ).noting(f"{split} Each visit counts.")


def without_repeats(data: Sequences) -> Sequences:
    """Keep the first of each run of equal events."""
    events = data.events.rows
    items = pl.Series(events.values) if data.is_single else events.to_series()
    is_kept = items.ne_missing(items.shift()).to_numpy() | _opens_sequence(data)
    is_kept |= False if data.opens_visit is None else data.opens_visit
    repeats = counted(int(np.count_nonzero(~is_kept)), "repeat of the event before")
    return data.keeping(is_kept).noting(f"Collapsed {repeats}.")


def before_outcome(data: Sequences, outcome: Any, *, in_time: bool) -> Sequences:
    """Cut sequences before an outcome, and the others to the same lengths. Those are the classes.

    Each sequence is paired with the one of the other class that has the same rank by length, and
    the longer is cut to the shorter. It loses its end or, if an outcome follows, its start.
    """
    codes, events = data.events.codes_of(outcome, "before"), data.events.rows
    names = data.vocabulary.names.gather(codes).cast(pl.String)
    hits = np.flatnonzero(events.with_values(np.isin(events.values, codes)).sums())
    firsts = np.append(hits, len(events))[np.searchsorted(hits, data.starts[:-1])]
    is_case = firsts < data.starts[1:]
    if is_case.all():
        raise InputError(f"Every sequence has {listed(names, 'or')}, so none is left to contrast.")
    owners, places = data.owners, np.arange(len(events))
    clock = data.moments if in_time else places
    begins, stops = data.starts[:-1], np.minimum(firsts, data.starts[1:])
    # An empty sequence reads the clock of a neighbour, and then keeps nothing anyway.
    first, last = clock.take(begins, mode="clip"), clock.take(stops - 1, mode="clip")
    spans = np.where(stops > begins, last - first, -1)
    allowed = np.empty_like(spans)
    for own in is_case, ~is_case:
        allowed[own] = _at_same_ranks(spans[own], spans[~own])
    elapsed = np.where(is_case[owners], last[owners] - clock, clock - first[owners])
    is_before = places < stops[owners]
    is_kept = is_before & (elapsed <= allowed[owners])
    name = " or ".join(names)
    classes = pl.Series("class", [f"no {name}", name]).gather(is_case.astype(np.int64))
    return replace(
        data.keeping(is_kept), classes=classes, target="outcome", before=(*names,)
    ).noting(
        f"Cut {counted(int(is_case.sum()), 'sequence')} before {listed(names, 'or')}. So that both "
        f"classes are observed for {'as long' if in_time else 'as many events'}, left out "
        f"{counted(int(np.count_nonzero(is_before & ~is_kept)), 'event')} more."
    )


def _at_same_ranks(own: Array, others: Array) -> Array:
    ranks = np.empty(len(own), np.int64)
    ranks[np.argsort(own, kind="stable")] = np.arange(len(own))
    return np.sort(others)[(2 * ranks + 1) * len(others) // (2 * len(own))]


def _opens_sequence(data: Sequences) -> Array:
    opens = np.zeros(len(data.events) + 1, bool)
    opens[data.starts] = True
    return opens[:-1]
