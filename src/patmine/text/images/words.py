"""From features to visual words, and to a basket for the neighbourhood of each."""

import warnings
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import Array, Int32s, int32s
from patmine.core.errors import InputError
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.core.sorting import LOW
from patmine.data.baskets import Baskets
from patmine.data.covers import covers
from patmine.data.vocabulary import Vocabulary
from patmine.text.images.pictures import Images

_SAMPLE_A_WORD = 100
_ROUNDS = 15
_ALIKE = 0.5  # as a share of the median distance between two centres
_BYTES_A_NEIGHBOUR = 100


def codebook_of(descriptors: Array, n_words: int, seed: int) -> Array:
    """Choose the words by k-means, on a sample if there are many features."""
    from scipy.cluster.vq import kmeans2

    rng = np.random.default_rng(seed)
    chosen = rng.permutation(len(descriptors))[: _SAMPLE_A_WORD * n_words]
    sample = descriptors[chosen].astype(np.float64)
    if len(distinct := np.unique(sample, axis=0)) <= n_words:
        return distinct
    # A centre that loses all its features stays where it was, which does no harm.
    with warnings.catch_warnings(action="ignore"):
        centres: Array = kmeans2(sample, _spread(sample, n_words, rng), _ROUNDS, minit="matrix")[0]
    return centres


def without_synonyms(codebook: Array) -> Array:
    """Merge the centres that are close, since k-means splits what is common among several."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    if len(codebook) < 3:
        return codebook
    tree = linkage(codebook, "average")
    groups = fcluster(tree, _ALIKE * np.median(pdist(codebook)), "distance")
    return np.array([codebook[groups == group].mean(0) for group in np.unique(groups)])


def _spread(sample: Array, count: int, rng: np.random.Generator) -> Array:
    """Choose the first centres as k-means++ does. SciPy's takes time in the square of `count`."""
    squares, distances = (sample**2).sum(1), np.full(len(sample), np.inf)
    chosen = [0]
    while len(chosen) < count:
        to_last = squares + squares[chosen[-1]] - 2 * sample @ sample[chosen[-1]]
        distances = np.minimum(distances, np.maximum(to_last, 1e-12))
        chosen.append(rng.choice(len(sample), p=distances / distances.sum()))
    return sample[chosen]


@dataclass(frozen=True, eq=False)
class Worded:
    """Images whose features have a word each, the features `near` them, and a basket of those."""

    images: Images
    words: Int32s
    near: Ragged
    baskets: Baskets

    @classmethod
    def of(cls, images: Images, codebook: Array, reach: dict[str, Any], run: Run) -> "Worded":
        """Give each feature its word, and the neighbours that ``neighbours`` or ``radius`` says."""
        from scipy.cluster.vq import vq

        words = int32s([])
        if len(images.descriptors):
            if codebook.shape[1:] != images.descriptors.shape[1:]:
                raise InputError("These descriptors are not of the length of those mined.")
            words = int32s(vq(images.descriptors.astype(np.float64), codebook)[0])

        def near_in(span: tuple[int, int]) -> Ragged:
            near = _near(images.positions.values[slice(*span)], reach, run)
            return near.with_values(int32s(near.values + span[0]))

        near = Ragged.concatenate(run.map(near_in, pairwise(images.positions.offsets.tolist())))
        run.hold(4 * near.nbytes)
        rows = _distinct(near.with_values(words[near.values]))
        vocabulary = Vocabulary.of(pl.int_range(len(codebook), eager=True))
        counts = np.bincount(rows.values, minlength=len(vocabulary))
        return cls(images, words, near, Baskets(rows, vocabulary, counts))

    def __len__(self) -> int:
        return len(self.images)

    @property
    def ids(self) -> pl.Series:
        """The names of the images."""
        return self.images.ids

    def images_with(self, phrases: Ragged, run: Run) -> Ragged:
        """List the images in which some neighbourhood holds each phrase."""
        held = covers(self.baskets, phrases, run)
        return _distinct(held.with_values(self.images.positions.owners[held.values]))

    def members(self, phrase: Array, centres: Array) -> Array:
        """Return the features that spell a phrase, in the neighbourhoods that hold it."""
        near = np.unique(self.near.take(centres).values)
        return near[np.isin(self.words[near], phrase)]


def _distinct(rows: Ragged) -> Ragged:
    """Sort each row, and drop its repeats."""
    keys = np.sort(rows.owners << 32 | rows.values)
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return Ragged.from_lengths(np.bincount(keys >> 32, minlength=len(rows)), int32s(keys & LOW))


def _near(points: Array, reach: dict[str, Any], run: Run) -> Ragged:
    """List each point with its nearest others, the earlier on ties, or with all in a radius."""
    from scipy.spatial import cKDTree

    if not len(points):
        return Ragged.from_lists([], np.int32)
    tree, most = cKDTree(points), reach.get("neighbours", len(points)) + 1
    radii = reach.get("radius")
    if radii is None:
        radii = tree.query(points, [min(most, len(points))])[0][:, 0] * (1 + 1e-9)
    lengths = tree.query_ball_point(points, radii, return_length=True)
    run.check_room(_BYTES_A_NEIGHBOUR * int(lengths.sum()))
    ball = Ragged.from_lists(tree.query_ball_point(points, radii), np.int32)
    others, owners = ball.values, ball.owners
    squares = np.where(others == owners, -1, ((points[others] - points[owners]) ** 2).sum(1))
    ordered = others[np.lexsort([others, squares, owners])]
    return Ragged.from_spans(ball.offsets[:-1], ball.offsets[:-1] + lengths.clip(max=most), ordered)
