"""The command for images."""

from typing import Annotated

from cyclopts import Parameter

from patmine.cli.messages import say
from patmine.cli.output import are_one_file, destination
from patmine.cli.signatures import Keywords, with_options_of
from patmine.core.errors import OptionError
from patmine.core.text import cell_texts
from patmine.patterns.files import created, format_of
from patmine.text.images.mine import mine_visual_phrases
from patmine.text.images.pictures import read_images

Pictures = Annotated[list[str], Parameter(help="Folders or files of images.")]


@with_options_of(reading=read_images, mining=mine_visual_phrases, output=destination)
def images(
    paths: Pictures,
    /,
    *,
    positions: str | None = None,
    reading: Keywords,
    mining: Keywords,
    output: Keywords,
) -> None:
    """Find the patches that stand near each other in many images.

    Parameters
    ----------
    positions
        A .csv file to write, with the image, word, x and y of each phrase's features.
    """
    place = destination(**output).apart_from(*paths)
    if positions is not None and format_of(positions) != "csv":
        raise OptionError("End the name of `positions=` in '.csv'.")
    if are_one_file(positions, place.path):
        raise OptionError("`positions=` and -o name one file. Give each its own.")
    read = read_images(paths, **reading)
    say(repr(read))
    shared: Keywords = {name: reading.get(name) for name in ("threads", "progress")}
    found = mine_visual_phrases(read, **shared, **mining)
    if positions is not None:
        with created(positions) as file:
            frame = found.positions()
            file.write(frame.with_columns(cell_texts(frame["image"])).write_csv().encode())
    place.deliver(lambda: found)
