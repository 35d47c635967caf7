"""Grey pictures of clutter, with motifs planted in them."""

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.options import not_negative, whole_number

_SIDE, _MARK, _PITCH = 240, 8, 18
_MOTIFS, _CLUTTER = 3, 60


def motifs(
    images: int = 60, *, noise: float = 0.1, seed: int = 0
) -> tuple[dict[str, Array], pl.DataFrame]:
    """Return pictures by name, and the `image`, `motif`, `x` and `y` of what was planted.

    Each of three motifs is four marks in a square, and is in about half of the pictures. The same
    marks and others also lie about singly. `noise` is Gaussian, as a share of the marks' contrast.
    """
    rng, noise = np.random.default_rng(seed), not_negative("noise", noise)
    cells = rng.choice([-1.0, 1.0], (48, _MARK // 2, _MARK // 2))
    marks = np.kron(cells, np.ones((2, 2)))
    pictures, planted = {}, []
    for number in range(whole_number("images", images, 1)):
        name, pixels = f"{number:03}.png", np.zeros((_SIDE, _SIDE))
        is_free = np.ones((_SIDE - _MARK, _SIDE - _MARK), bool)
        for motif in np.flatnonzero(rng.random(_MOTIFS) < 0.5).tolist():
            band = _SIDE // _MOTIFS
            x = int(rng.integers(_PITCH, _SIDE - 3 * _PITCH))
            y = (motif + number) % _MOTIFS * band + int(rng.integers(_PITCH, band - 2 * _PITCH))
            for corner, (down, across) in enumerate(np.ndindex(2, 2)):
                _put(
                    marks[4 * motif + corner],
                    y + down * _PITCH,
                    x + across * _PITCH,
                    pixels,
                    is_free,
                )
            planted.append((name, motif, x + (_PITCH + _MARK) / 2, y + (_PITCH + _MARK) / 2))
        for y, x in rng.integers(_SIDE - _MARK, size=(_CLUTTER, 2)).tolist():
            if is_free[y, x]:
                _put(marks[rng.integers(len(marks))], y, x, pixels, is_free)
        pixels += rng.normal(0, 2 * noise, pixels.shape)
        grey = rng.uniform(110, 145) + rng.uniform(40, 70) * pixels
        pictures[name] = grey.clip(0, 255).astype(np.uint8)
    return pictures, pl.DataFrame(planted, ["image", "motif", "x", "y"], orient="row")


def _put(mark: Array, y: int, x: int, pixels: Array, is_free: Array) -> None:
    pixels[y : y + _MARK, x : x + _MARK] = mark
    is_free[max(y - _PITCH, 0) : y + _PITCH, max(x - _PITCH, 0) : x + _PITCH] = False
