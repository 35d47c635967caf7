"""Where the features of a grey image are, and what each looks like."""

from collections.abc import Callable

import numpy as np

from patmine.core.arrays import Array

_SAMPLES = 8  # along the side of a patch
_MOST_CORNERS = 1000
_FAINTEST_CORNER = 0.02  # as a share of the strongest
_BLUR = 1 / 16  # of a patch's side, so that a shift of a pixel changes little
_FLAT = 0.03  # the least standard deviation of a patch, in an image that spans 0 to 1


def features_of(grey: Array, patch: int, points: str) -> tuple[Array, Array]:
    """Return the x and y of each patch that is not flat, and its pixels at mean 0 and length 1."""
    from scipy import ndimage

    grey = (grey - grey.min()) / (np.ptp(grey) or 1)
    ys, xs = POINTS[points](grey, patch)
    steps = (np.arange(_SAMPLES) * 2 + 1) * patch // (2 * _SAMPLES) - patch // 2
    smooth = ndimage.gaussian_filter(grey, patch * _BLUR)
    pixels = smooth[ys[:, None, None] + steps[:, None], xs[:, None, None] + steps]
    pixels = pixels.reshape(len(xs), _SAMPLES**2)
    pixels -= pixels.mean(1, keepdims=True)
    lengths = np.linalg.norm(pixels, axis=1)
    is_kept = lengths > _FLAT * _SAMPLES
    return np.column_stack([xs, ys])[is_kept], pixels[is_kept] / lengths[is_kept, None]


def _grid(grey: Array, patch: int) -> tuple[Array, ...]:
    half = patch // 2
    axes = (np.arange(half, side - patch + half + 1, half) for side in grey.shape)
    return tuple(axis.ravel() for axis in np.meshgrid(*axes, indexing="ij"))


def _corners(grey: Array, patch: int) -> tuple[Array, ...]:
    """Return the peaks of Shi and Tomasi's measure, which move with what is in the picture."""
    from scipy import ndimage

    down, across = (ndimage.gaussian_filter(grey, patch / 16, order=o) for o in ((1, 0), (0, 1)))
    products = (down * down, across * across, down * across)
    yy, xx, xy = (ndimage.gaussian_filter(product, patch / 5, truncate=3) for product in products)
    strength = xx + yy - np.hypot(xx - yy, 2 * xy)
    is_peak = strength == ndimage.maximum_filter(strength, patch // 4 * 2 + 1)
    ys, xs = np.nonzero(is_peak & (strength > _FAINTEST_CORNER * strength.max()))
    margins = np.minimum.reduce([ys, xs, grey.shape[0] - 1 - ys, grey.shape[1] - 1 - xs])
    ys, xs = ys[margins >= patch // 2], xs[margins >= patch // 2]
    strongest = np.sort(np.argsort(-strength[ys, xs], kind="stable")[:_MOST_CORNERS])
    return ys[strongest], xs[strongest]


POINTS: dict[str, Callable[[Array, int], tuple[Array, ...]]] = {"corners": _corners, "grid": _grid}
