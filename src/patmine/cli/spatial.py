"""The commands for places and for tracks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from patmine.cli.messages import say
from patmine.cli.output import destination
from patmine.cli.signatures import Keywords, with_options_of
from patmine.core.errors import OptionError
from patmine.io.positions import read_places, read_tracks
from patmine.spatial.colocations import mine_colocation_rules, mine_colocations
from patmine.spatial.fine_routes import mine_fine_routes
from patmine.spatial.groups import mine_groups
from patmine.spatial.routes import mine_routes
from patmine.spatial.routines import mine_routines
from patmine.spatial.rules import mine_spatial_rules

Layers = Annotated[
    list[str],
    Parameter(help="A table or GeoJSON, or - for standard input. Or one file for each feature."),
]
TrackFile = Annotated[str, Parameter(help="A table or GeoJSON, or - for standard input.")]


def _of_places(miner: Callable[..., Any]) -> Callable[..., None]:
    def command(files: Layers, /, *, reading: Keywords, mining: Keywords, output: Keywords) -> None:
        place = destination(**output).apart_from(*files, mining.get("taxonomy"))
        layers = {Path(file).name.split(".")[0]: file for file in files}
        if len(layers) < len(files):
            raise OptionError("A file's name is its feature, so no two may have the same.")
        ids = reading.pop("id", [None])
        if ids[1:]:
            raise OptionError("`id=` names one column.")
        places = read_places(layers if files[1:] else files[0], id=ids[0], **reading)
        say(repr(places))
        place.deliver(partial(miner, places, **mining))

    return with_options_of(reading=read_places, mining=miner, output=destination)(command)


def _of_tracks(miner: Callable[..., Any]) -> Callable[..., None]:
    def command(
        file: TrackFile, /, *, reading: Keywords, mining: Keywords, output: Keywords
    ) -> None:
        place = destination(**output).apart_from(file, mining.get("regions"))
        tracks = read_tracks(file, **reading)
        say(repr(tracks))
        place.deliver(partial(miner, tracks, **mining))

    return with_options_of(reading=read_tracks, mining=miner, output=destination)(command)


colocations = _of_places(mine_colocations)
colocation_rules = _of_places(mine_colocation_rules)
spatial_rules = _of_places(mine_spatial_rules)
groups = _of_tracks(mine_groups)
routes = _of_tracks(mine_routes)
fine_routes = _of_tracks(mine_fine_routes)
routines = _of_tracks(mine_routines)
