"""The result of `mine_visual_phrases`."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, int64s
from patmine.core.errors import OptionError
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.covers import cover_counts, covers
from patmine.measures.expression import Fact
from patmine.patterns.base import Patterns
from patmine.text.images.pictures import Images, read_images
from patmine.text.images.words import Worded

CLASS_FACTS = ("count_target", "count_other", "rows_target", "rows_other")


class VisualPhrases(Patterns):
    """Sets of visual words that stand near each other. The rows are images."""

    name = "visual-phrases"
    part_names = ("pattern",)
    count_names = ("count", "neighbourhoods", "interest")
    fact_names = frozenset({*count_names, *CLASS_FACTS, "rows", "size"})
    ranking = ("evidence",)
    view_names = ("crops", "positions", "bars")
    _row_noun = "image"

    @property
    def _noun(self) -> str:
        return "visual phrase"

    @property
    def codebook(self) -> Array:
        """The centre of each word, among the descriptors."""
        return np.array(self.origin.reading["codebook"])

    def positions(self, index: int | None = None, data: Any = None) -> pl.DataFrame:
        """Return the `image`, `word`, `x` and `y` of the features that spell one `phrase`, or all.

        They are in the image's own pixels, from its top left. `data` is as for `rows`.
        """
        worded: Worded = self._data_or_own(data)
        phrases = (self if index is None else self._one(index)).parts["pattern"]
        centres, positions = covers(worded.baskets, phrases, Run()), worded.images.positions
        each = [worded.members(phrases.row(i), centres.row(i)) for i in range(len(phrases))]
        members = Ragged.from_lists([own.tolist() for own in each], np.int64)
        x, y = positions.values[members.values].T
        columns = {
            "phrase": members.owners + (index % len(self) if index else 0),
            "image": worded.ids.gather(positions.owners[members.values]),
        }
        return pl.DataFrame(columns | {"word": worded.words[members.values], "x": x, "y": y})

    def _read(self, data: Any) -> Worded:
        if isinstance(data, Worded):
            return data
        images = read_images(data, **self.origin.reading["options"])
        if images.options != self.origin.reading["options"]:
            raise OptionError("These images were read in another way than those that were mined.")
        return Worded.of(images, self.codebook, self.query, Run())

    def _covers(self, data: Worded, run: Run) -> Ragged:
        return data.images_with(self.parts["pattern"], run)

    def _recount(self, data: Worded, run: Run) -> dict[str, Array]:
        phrases = self.parts["pattern"]
        return facts_of(phrases, cover_counts(data.baskets, phrases, run), data, self.query, run)

    def _compute(self, fact: Fact) -> Array:
        if self.data is None or "positive" not in self.query:
            raise OptionError(f"{fact.label} needs the images, and a folder as `positive=`.")
        return self._recount(self.data, Run())[fact.label]


def is_in_folder(images: Images, folder: str) -> Array:
    """Say which images are under a folder of that name."""
    wanted = f"/{Path(folder).as_posix().strip('/')}/"
    return np.array([wanted in f"/{Path(name).as_posix()}" for name in images.ids])


def facts_of(
    phrases: Ragged, neighbourhoods: Array, data: Worded, query: dict[str, Any], run: Run
) -> dict[str, Array]:
    """Count the images that hold each phrase, also by class, and compute its interest."""
    shares = np.log(data.baskets.item_counts.clip(1) / max(len(data.baskets), 1))
    expected = np.exp(np.bincount(phrases.owners, shares[phrases.values], len(phrases)))
    is_target = is_in_folder(data.images, query.get("positive", ""))
    counts = np.zeros((2, len(phrases)), np.int64)
    for piece in Ragged.from_lengths(neighbourhoods, np.empty(neighbourhoods.sum(), "V0")).pieces(
        1 << 22
    ):
        held = data.images_with(phrases.take(piece), Run(run.threads, progress=False))
        counts[:, piece] = held.lengths, held.with_values(is_target[held.values]).sums()
    interest = neighbourhoods / max(len(data.baskets), 1) / expected
    facts = {"count": counts[0], "neighbourhoods": int64s(neighbourhoods), "interest": interest}
    if "positive" not in query:
        return facts
    sizes = (np.full(len(phrases), np.count_nonzero(own)) for own in (is_target, ~is_target))
    return facts | dict(zip(CLASS_FACTS, (counts[1], counts[0] - counts[1], *sizes), strict=True))
