"""`read_images`: pictures as features, each with a position and a descriptor."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, OptionError, counted, import_extra, quoted
from patmine.core.options import choice, whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.io.folders import files_in, name_of, passed_over
from patmine.text.images.features import POINTS, features_of

# Some of Pillow's other formats start outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "PPM")
_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".pgm"}
_SUFFIXES |= {".ppm", ".heic", ".avif"}  # the last two only so that a note names them
_USUAL = {"points": "corners", "patch": 16, "max_side": 512}


@dataclass(frozen=True, eq=False, repr=False)
class Images:
    """The features of some images, as `read_images` returns them.

    Attributes
    ----------
    ids, sources
        The name of each image, and its path, its pixels or its given features.
    positions
        A row for each image, with the x and y of its features in its own pixels.
    descriptors
        A vector for each feature.
    options
        The keywords that other images need, to be read alike.
    """

    ids: pl.Series
    sources: list[Any]
    positions: Ragged
    descriptors: Array
    options: dict[str, Any]
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        size = f"{counted(len(self), 'image')}, {counted(len(self.descriptors), 'feature')}"
        return "\n".join([size, *self.notes])

    def grey(self, image: int) -> tuple[Array, float]:
        """Return the pixels of one image as they were mined, and how much they were shrunk."""
        if isinstance(self.sources[image], tuple):
            raise OptionError("This view needs pixels, and only features were given.")
        return _grey(self.sources[image], self.options["max_side"])


def read_images(
    source: Any,
    *,
    points: Literal["corners", "grid"] = "corners",
    patch: int = 16,
    max_side: int = 512,
    exclude: str | Sequence[str] | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Images:
    """Read images, and describe small grey patches of them.

    Parameters
    ----------
    source
        A folder or a file, several of them, or a dictionary by name. Its values are paths, arrays
        of pixels, or tuples of the positions and the descriptors of features of your own.
    points
        Where the patches are: at corners, or on a grid at half a patch's distance.
    patch
        The side of a patch, in pixels.
    max_side
        First shrink each image to at most so many pixels on its longer side.
    exclude
        Files and folders to leave out, like "thumbnails" or "*.gif".
    threads
        The number of threads. By default one for each core.
    progress
        Whether to show a bar after a second. By default only on a terminal.
    """
    patch, max_side = whole_number("patch", patch, 4), whole_number("max_side", max_side, 4)
    options = {"points": choice("points", points, POINTS), "patch": patch, "max_side": max_side}
    if isinstance(source, Images):
        if exclude is not None or options not in (_USUAL, source.options):
            raise OptionError("The images have been read already, and in another way.")
        return source
    if not isinstance(source, Mapping):
        paths = files_in(source, exclude)
        source = {name_of(path): path for path in paths if path.suffix.lower() in _SUFFIXES}

    def described(name: Any) -> tuple[Array, Array] | None:
        if isinstance(source[name], tuple):
            return _checked(name, *source[name])
        try:
            grey, scale = _grey(source[name], max_side)
        except InputError:
            return None
        positions, descriptors = features_of(grey, patch, points)
        return positions * scale, descriptors

    with warnings.catch_warnings(action="ignore"):  # Pillow's, of large photos and odd metadata
        found = dict(
            zip(source, Run(threads, progress=progress).map(described, source), strict=True)
        )
    read = {name: features for name, features in found.items() if features is not None}
    notes = passed_over([str(name) for name in found if name not in read], "with no readable image")
    if not read:
        raise InputError(" ".join(["Found no image, such as a PNG or a JPEG.", *notes]))
    positions, descriptors = zip(*read.values(), strict=True)
    if len({vectors.shape[1] for vectors in descriptors}) > 1:
        raise InputError("All descriptors must have the same length.")
    if n_blank := sum(not len(own) for own in positions):
        notes.append(f"Found no feature in {counted(n_blank, 'image')}, too plain or too small.")
    return Images(
        pl.Series("image", [*map(str, read)]),
        [source[name] for name in read],
        Ragged.from_lengths([*map(len, positions)], np.concatenate(positions, dtype=np.float64)),
        np.concatenate(descriptors, dtype=np.float32),
        options,
        tuple(notes),
    )


def _checked(name: Any, *given: Any) -> tuple[Array, Array]:
    with suppress(TypeError, ValueError):
        positions, descriptors = (np.asarray(each, np.float64) for each in given)
        is_shaped = descriptors.ndim == 2 and positions.shape == (len(descriptors), 2)
        if is_shaped and np.isfinite(positions).all() and np.isfinite(descriptors).all():
            return positions, descriptors
    raise InputError(
        f"The features of {quoted(name)} must be two arrays of finite numbers, with a row for "
        "each: its x and y, and its descriptor."
    )


def _grey(source: Any, max_side: int) -> tuple[Array, float]:
    """Return the grey pixels of an image, upright and shrunk, and the ratio of the two sizes."""
    pillow = import_extra("PIL.Image", "images", "pillow")
    from PIL import ImageOps

    try:
        if isinstance(source, str | Path):
            with pillow.open(Path(source).expanduser(), formats=_FORMATS) as file:
                side = max(file.size)
                file.draft("L", (max_side, max_side))  # a JPEG is then decoded at a lower size
                image: Any = ImageOps.exif_transpose(file)
        else:
            image = source if isinstance(source, pillow.Image) else _from_array(pillow, source)
            side = max(image.size)
        if image.has_transparency_data and image.mode[0] != "I":  # RGBA would clip 16 bits
            image = pillow.alpha_composite(
                pillow.new("RGBA", image.size, "white"), image.convert("RGBA")
            )
        # Pillow's `thumbnail` leaves no pixel of a thin line.
        size = [max(round(each * max_side / max(*image.size, max_side)), 1) for each in image.size]
        image = image.convert("F").resize(size, reducing_gap=2)
        return np.nan_to_num(image, posinf=0, neginf=0), side / max(image.size)
    except (OSError, ValueError, TypeError, SyntaxError, pillow.DecompressionBombError) as error:
        raise InputError(f"Cannot read an image: {error}.") from None


def _from_array(pillow: Any, pixels: Any) -> Any:
    pixels = np.asarray(pixels)
    if pixels.ndim < 2:
        raise ValueError("it has no rows of pixels")
    if pixels.dtype != np.uint8 or pixels.shape[2:] == (1,):
        pixels = (pixels[..., :3].mean(2) if pixels.ndim == 3 else pixels).astype(np.float32)
    return pillow.fromarray(pixels)
