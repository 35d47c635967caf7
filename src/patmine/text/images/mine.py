"""`mine_visual_phrases`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from patmine.core.errors import OptionError, TooManyPatterns, counted, near_matches, quoted
from patmine.core.options import least_count, not_negative, whole_number, with_keywords
from patmine.core.run import Run
from patmine.data.covers import covers
from patmine.itemsets.mine import mine_itemsets
from patmine.itemsets.result import Itemsets
from patmine.patterns.origin import Origin
from patmine.patterns.stream import finished
from patmine.text.images.pictures import Images, read_images
from patmine.text.images.result import VisualPhrases, facts_of, is_in_folder
from patmine.text.images.words import Worded, codebook_of, without_synonyms

_ADVICE = "Raise `min_count=` or `words=`, or lower `neighbours=` or `radius=`."
_DEFAULT_TOP = 20
_USUAL_SUPPORT = 0.1
_USUAL_NEIGHBOURS = 8
_MOST_TRIED = 5000  # the best phrases, among which diverse ones are chosen


@with_keywords()
def mine_visual_phrases(
    data: Any,
    *,
    words: int | None = None,
    neighbours: int | None = None,
    radius: float | None = None,
    min_support: float | None = None,
    min_count: int | None = None,
    min_neighbourhoods: int | None = None,
    min_size: int = 2,
    max_size: int | None = None,
    positive: str | None = None,
    where: str | None = None,
    by: str | None = None,
    top: int | Literal["auto"] | None = "auto",
    diverse: bool | None = None,
    seed: int = 0,
    max_memory: int | str | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    progress: bool | None = None,
    **reading: Any,
) -> VisualPhrases:
    """Find the closed sets of visual words that stand near each other in many images.

    Parameters
    ----------
    data
        Images, or what `read_images` takes. Its keywords, such as `patch=`, may follow.
    words
        The size of the codebook. By default twice the root of the number of features, up to 500,
        less those that look alike.
    neighbours
        The nearest other features that are in a feature's neighbourhood. By default 8.
    radius
        Instead, a neighbourhood is all the features within so many of the image's own pixels.
    min_support
        The least share of the images that hold a phrase. With no threshold, a tenth.
    min_count
        The least number of images that hold a phrase.
    min_neighbourhoods
        The least number of neighbourhoods that hold it. They overlap, so one place gives several.
    min_size
        The fewest words in a phrase.
    max_size
        The most words in a phrase.
    positive
        The name of a folder, whose images are to be told from the others.
    where
        A condition that every phrase meets, such as "interest > 100".
    by
        The measure or expression to rank by. By default evidence, or wracc with `positive=`.
    top
        Keep only so many of the best. By default 20 with no threshold.
    diverse
        Leave out a phrase if half of its features are in better ones. By default with no threshold.
    seed
        Chooses the codebook.
    """
    run = Run(threads, time_limit, max_memory, progress, _ADVICE)
    is_open = (min_support, min_count, min_neighbourhoods) == (None, None, None)
    most = (_DEFAULT_TOP if is_open else None) if top == "auto" else top
    most = None if most is None else whole_number("top", most, 1)
    query, seed = _reach(neighbours, radius), whole_number("seed", seed, 0)
    min_size = whole_number("min_size", min_size, 1)
    max_size = None if max_size is None else whole_number("max_size", max_size, 1)
    images = read_images(data, threads=threads, progress=progress, **reading)
    query |= _classes(images, positive)
    if is_open:
        n_wanted = len(images) if positive is None else is_in_folder(images, positive).sum()
        min_count = max(math.ceil(_USUAL_SUPPORT * n_wanted), min(2, len(images)))
    is_given = (min_support, min_count) != (None, None)
    least = least_count(min_support, min_count, len(images)) if is_given else 1
    near = least if min_neighbourhoods is None else min_neighbourhoods
    near = max(whole_number("min_neighbourhoods", near, 1), least)
    usual = min(2 * math.isqrt(len(images.descriptors)), 500) or 1
    n_words = whole_number("words", usual if words is None else words, 1)
    codebook = codebook_of(images.descriptors, n_words, seed)
    codebook = without_synonyms(codebook) if words is None else codebook
    worded = Worded.of(images, codebook, query, run)
    closed = _closed(worded, near, min_size, max_size, run)
    by = by or ("evidence" if positive is None else "wracc")
    query |= {"words": len(codebook), "min_count": least, "min_neighbourhoods": near}
    query |= {"min_size": min_size, "max_size": max_size, "where": where, "top": most}
    query |= {"diverse": (is_open if diverse is None else diverse) or None, "seed": seed or None}
    origin = Origin(
        {name: value for name, value in query.items() if value is not None},
        len(images),
        ranking=[by, *["evidence"] * (by != "evidence")],
        remarks=[] if data is images else list(images.notes),
        reading={"options": images.options, "codebook": codebook.tolist()},
    )
    facts = facts_of(closed.parts["pattern"], closed.counts["count"], worded, query, run)
    shown: tuple[str, ...] = ("count", "support", "neighbourhoods", "interest")
    shown += ("count_target", "count_other") * (positive is not None)
    found = VisualPhrases(closed.parts, facts, closed.vocabulary, origin, shown, worded)
    found = found.take(np.flatnonzero(facts["count"] >= least)).with_measures(by.removeprefix("-"))
    found = (found if where is None else found.filter(where)).sort()
    found = _diverse(found, most, run) if query["diverse"] else found.take(slice(most))
    reason = f"needs {min_size} words that stand together in {counted(least, 'image')}"
    reason += ", and that meet `where=`" * (where is not None)
    return finished(replace(found, origin=origin), run, lambda: reason)


def _reach(neighbours: Any, radius: Any) -> dict[str, Any]:
    if radius is None:
        given = _USUAL_NEIGHBOURS if neighbours is None else neighbours
        return {"neighbours": whole_number("neighbours", given, 1)}
    if neighbours is not None:
        raise OptionError("Give `neighbours=` or `radius=`, not both.")
    return {"radius": not_negative("radius", radius)}


def _classes(images: Images, positive: Any) -> dict[str, Any]:
    if positive is None:
        return {}
    is_target = is_in_folder(images, str(positive))
    if is_target.all() or not is_target.any():
        folders = sorted({Path(name).parent.name for name in images.ids})
        raise OptionError(
            f"`positive=` names a folder with some of the images, and {quoted(positive)} has "
            f"{'all' if is_target.any() else 'none'}. {near_matches(positive, folders)}"
        )
    return {"positive": str(positive)}


def _closed(worded: Worded, least: int, min_size: int, max_size: int | None, run: Run) -> Itemsets:
    try:
        closed = mine_itemsets(
            worded.baskets,
            min_count=least,
            kind="closed",
            min_size=min_size,
            max_size=max_size,
            threads=run.threads,
            max_memory=run.max_memory // 4,
            time_limit=run.time_limit and max(run.seconds_left / 4, 0.001),
        )
    except TooManyPatterns:
        raise TooManyPatterns(f"The phrases do not fit in `max_memory=`. {_ADVICE}") from None
    run.stopped_by = closed.origin.stopped_by
    return closed


def _diverse(found: VisualPhrases, most: int | None, run: Run) -> VisualPhrases:
    """Go down the ranking, and keep the phrases of which most features are in no kept one."""
    worded: Worded = found.data
    phrases = found.parts["pattern"].take(slice(_MOST_TRIED))
    centres = covers(worded.baskets, phrases, run)
    is_taken, kept = np.zeros(len(worded.words), bool), []
    for index in range(len(phrases)):
        members = worded.members(phrases.row(index), centres.row(index))
        if is_taken[members].mean() < 0.5:
            is_taken[members] = True
            kept.append(index)
        if len(kept) == most:
            break
    return found.take(np.array(kept, np.int64))
