"""Reshaping sequences: into visits, without repeats, or up to an outcome."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, counted, listed
from patmine.data.sequences import Sequences

_LONGEST_ROUTINE = 20
_FEW = 10  # sequences, among which a shared event is no sign of a routine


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


def cut_before(data: Sequences, outcomes: Array) -> tuple[Sequences, Array]:
    """Cut each sequence before the first of some items. Also say which had one."""
    events = data.events.rows
    hits = np.flatnonzero(events.with_values(np.isin(events.values, outcomes)).sums())
    firsts = np.append(hits, len(events))[np.searchsorted(hits, data.starts[:-1])]
    return data.keeping(np.arange(len(events)) < firsts[data.owners]), firsts < data.starts[1:]


def before_outcome(data: Sequences, outcome: Any, *, in_time: bool) -> Sequences:
    """Cut sequences before an outcome, and the others to the same lengths. Those are the classes.

    Each sequence is paired with the one of the other class that has the same rank by length, and
    the longer loses its early events. An opening that most sequences share is kept in both. A
    closing that most of the others share, and that the outcome forestalls, is left out.
    """
    codes = data.events.codes_of(outcome, "before")
    names = data.vocabulary.names.gather(codes).cast(pl.String)
    data, is_case = cut_before(data, codes)
    if is_case.all():
        raise InputError(f"Every sequence has {listed(names, 'or')}, so none is left to contrast.")
    owners, places = data.owners, np.arange(len(data.events))
    opening = len(_routine(data, np.ones_like(is_case), from_end=False))
    closing, own_closing = (_routine(data, own, from_end=True) for own in (~is_case, is_case))
    begins = np.minimum(data.starts[:-1] + opening, data.starts[1:])
    stops = np.maximum(data.starts[1:] - len(closing) * (~is_case & (not own_closing)), begins)
    clock = np.append(data.moments if in_time else places, 0)
    spans = np.where(stops > begins, clock[stops - 1] - clock[begins], -1)
    allowed = np.empty_like(spans)
    for own in is_case, ~is_case:
        allowed[own] = _at_same_ranks(spans[own], spans[~own])
    is_recent = (places < stops[owners]) & (
        clock[stops - 1][owners] - clock[:-1] <= allowed[owners]
    )
    is_kept, name = is_recent | (places < begins[owners]), " or ".join(names)
    classes = pl.Series("class", [f"no {name}", name]).gather(is_case.astype(np.int64))
    return replace(
        data.keeping(is_kept), classes=classes, target="outcome", before=(*names,)
    ).noting(
        f"Cut {counted(int(is_case.sum()), 'sequence')} before {listed(names, 'or')}. So that both "
        f"classes are observed for {'as long' if in_time else 'as many events'}, left out "
        f"{counted(int(np.count_nonzero(~is_kept)), 'event')} more."
    )


def _routine(data: Sequences, among: Array, *, from_end: bool) -> list[int]:
    """List the items that most of some sequences have first, or last, and seldom elsewhere."""
    rows, routine = data.events.rows, list[int]()
    shares = data.events.item_counts / max(len(rows), 1)
    for place in range(_LONGEST_ROUTINE):
        own = np.flatnonzero(among & (data.lengths > place))
        events = data.starts[own + 1] - 1 - place if from_end else data.starts[own] + place
        counts = np.bincount(rows.values[rows.offsets[events]], minlength=len(shares))
        if counts.max(initial=0) <= max(0.5, 2 * shares[counts.argmax()]) * max(among.sum(), _FEW):
            break
        routine.append(int(counts.argmax()))
    return routine


def _at_same_ranks(own: Array, others: Array) -> Array:
    ranks = np.empty(len(own), np.int64)
    ranks[np.argsort(own, kind="stable")] = np.arange(len(own))
    return np.sort(others)[(2 * ranks + 1) * len(others) // (2 * len(own))]


def _opens_sequence(data: Sequences) -> Array:
    opens = np.zeros(len(data.events) + 1, bool)
    opens[data.starts] = True
    return opens[:-1]
