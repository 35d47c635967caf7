"""`find_clones`."""

from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int64s, int64s
from patmine.core.errors import OptionError, counted
from patmine.core.kernel import kernel
from patmine.core.options import choice, fraction, whole_number, with_keywords
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.vocabulary import Vocabulary
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.text.clones.names import REPORT, Names
from patmine.text.clones.pairs import Limits, compare
from patmine.text.clones.result import Clones, InCode, MissedRenames
from patmine.text.clones.source import Code, read_code

CloneKind = Literal["copies", "renames"]
_ADVICE = "Raise `min_tokens=`, lower `max_skips=`, or leave out generated code with `exclude=`."
_MOST_SKIPS = 4


@with_keywords()
def find_clones(
    source: Any,
    *,
    kind: CloneKind = "copies",
    min_tokens: int = 30,
    max_skips: int = 2,
    max_conflict: float = 0.6,
    max_unchanged: float = 0.4,
    partners: int = 100,
    top: int | None = 20,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> InCode:
    """Find copied code, or the names that someone forgot to change in it (after CP-Miner).

    Parameters
    ----------
    source
        Code, or what `read_code` takes. Its keywords, such as `language=`, may follow.
    kind
        The copied blocks, longest first, or the missed renames, most suspect first.
    min_tokens
        The fewest tokens that copies share.
    max_skips
        The most statements that may differ in a segment of a copy, never two in a row.
    max_conflict
        The greatest share of the uses of names that do not become what their name mostly does.
    max_unchanged
        The greatest share of a name's uses that stay, for it to count as a missed rename.
    partners
        The most later places that start alike with which a statement is compared.
    top
        Keep only so many of the best. With None, keep all.
    time_limit
        Seconds after which to stop with what was found. The reading always runs to its end.

    Examples
    --------
    >>> old = "low = min(xs); high = max(xs); mean = sum(xs) / len(xs)"
    >>> new = "low = min(ys); high = max(ys); mean = sum(ys) / len(xs)"
    >>> found = find_clones({"a.py": old, "b.py": new}, kind="renames", min_tokens=20)
    >>> found.to_polars().select("pattern", "name", "new_name", "unchanged_ratio").row(0)
    (['b.py:1'], 'xs', 'ys', 0.25)
    """
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    choice("kind", kind, get_args(CloneKind))
    limits = Limits(
        whole_number("min_tokens", min_tokens, 1),
        whole_number("max_skips", max_skips, 0),
        fraction("max_conflict", max_conflict, allow_zero=True),
        fraction("max_unchanged", max_unchanged, allow_zero=False),
        whole_number("partners", partners, 1),
    )
    if limits.max_skips > _MOST_SKIPS:
        raise OptionError(f"`max_skips=` is at most {_MOST_SKIPS}, not {limits.max_skips}.")
    most = None if top is None else whole_number("top", top, 1)
    code = read_code(source, threads=threads, progress=progress, **reading)
    compared = compare(code, limits._replace(partners=min(limits.partners, len(code))), run)
    blocks, suspects = _blocks(compared.copies), _suspects(code, compared.names)
    remarks = [] if source is code else list(code.notes)
    if len(blocks):
        remarks.append(
            f"In all, the code has {counted(len(blocks), 'copied block')} and "
            f"{counted(len(suspects), 'suspect name')}."
            + ' `kind="renames"` lists the names.'
            * (kind == "copies" and len(suspects) > 0)
        )
    if compared.n_crowded:
        remarks.append(
            f"{counted(compared.n_crowded, 'statement')} started like more later places than the "
            f"`partners={limits.partners}` that were tried, so common blocks may lack some copies."
        )
    query = {"kind": kind} | limits._asdict() | ({"top": most} if most else {})
    origin = Origin(query, len(code), remarks=remarks)
    build = _clones if kind == "copies" else _renames
    found = build((blocks if kind == "copies" else suspects)[:most], code, origin)
    reason = f"needs two places that share {counted(limits.min_tokens, 'token')}"
    reason = "needs a name that a copy has changed, but not everywhere" if len(blocks) else reason
    return finished(found, run, lambda: reason)


def _blocks(copies: pl.DataFrame) -> pl.DataFrame:
    """Gather each pattern's copies, best first. Of two that overlap, the first to end stays."""
    ordered = copies.sort("pattern", "last", "first")
    is_kept = np.ones(len(ordered), bool)
    patterns, firsts, lasts = (int64s(ordered[n].to_numpy()) for n in ("pattern", "first", "last"))
    _part(patterns, firsts, lasts, is_kept)
    blocks = (
        ordered.filter(is_kept).group_by("pattern", "tokens", "statements").agg("first", "last")
    )
    first = pl.col("first").list
    return blocks.with_columns(count=first.len()).sort(
        -pl.col("tokens"), -pl.col("count").cast(pl.Int64), first.get(0), first.get(1), "pattern"
    )


@kernel
def _part(patterns: Int64s, firsts: Int64s, lasts: Int64s, is_kept: Array) -> None:
    kept = 0
    for row in range(1, len(patterns)):
        is_kept[row] = patterns[row] != patterns[kept] or firsts[row] > lasts[kept]
        kept = row if is_kept[row] else kept


def _suspects(code: Code, names: Names) -> pl.DataFrame:
    """Gather the uses of each name that stayed in one copy, best first."""
    uses = np.flatnonzero(names.suspicions)
    frame = pl.DataFrame(names.reports[uses], REPORT, orient="row").with_columns(
        name=names.codes[uses], suspicion=names.suspicions[uses], line=code.name_lines[uses]
    )
    return (
        frame.group_by(*REPORT, "name", maintain_order=True)
        .agg(pl.col("line").unique(maintain_order=True), pl.col("suspicion").max())
        .sort("suspicion", descending=True, maintain_order=True)
    )


def _clones(blocks: pl.DataFrame, code: Code, origin: Origin) -> InCode:
    firsts, lasts = (Ragged.from_series(blocks[name]) for name in ("first", "last"))
    parts, vocabulary = _places(firsts, code.spans(firsts.values, lasts.values))
    counts = {name: int64s(blocks[name].to_numpy()) for name in Clones.count_names}
    return Clones(parts, counts, vocabulary, origin, Clones.count_names, code)


def _renames(suspects: pl.DataFrame, code: Code, origin: Origin) -> InCode:
    lines, column = Ragged.from_series(suspects["line"]), suspects.to_dict()
    places = code.places(column["copy"].to_numpy()[lines.owners], lines.values)
    parts, vocabulary = _places(lines, places)
    texts = {
        n: code.spellings.gather(column[n]).str.strip_chars(".=") for n in ("name", "new_name")
    }
    for name in "copy", "original":
        texts[name] = code.spans(column[name].to_numpy(), column[f"{name}_end"].to_numpy())
    labels = {name: own.unique().sort().to_list() for name, own in texts.items()}
    counts = {name: int64s(own.rank("dense").to_numpy()) - 1 for name, own in texts.items()}
    counts |= {name: int64s(column[name].to_numpy()) for name in ("count", "unchanged")}
    counts["suspicion"] = column["suspicion"].to_numpy()
    measures = ("count", "unchanged", "unchanged_ratio", "suspicion")
    return MissedRenames(parts, counts, vocabulary, replace(origin, labels=labels), measures, code)


def _places(lists: Ragged, places: pl.Series) -> tuple[dict[str, Ragged], Vocabulary]:
    vocabulary = Vocabulary.of(places)
    codes: Array = vocabulary.codes_of(places).astype(vocabulary.code_type)
    return {"pattern": lists.with_values(codes)}, vocabulary
