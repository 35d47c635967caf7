"""The commands for texts."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from cyclopts import Parameter

from patmine.cli.messages import say
from patmine.cli.output import destination
from patmine.cli.signatures import Keywords, with_options_of
from patmine.core.errors import OptionError
from patmine.core.text import cell_texts
from patmine.data.texts import Texts
from patmine.io.texts import read_texts
from patmine.patterns.stream import load
from patmine.text.phrases import mine_phrases
from patmine.text.result import Phrases
from patmine.text.topics.mine import mine_topics

Sources = Annotated[
    list[str], Parameter(help="Plain files, folders or tables, or - for standard input.")
]


def _read_aloud(files: list[str], reading: Keywords) -> Texts:
    ids = reading.pop("id", [None])
    if ids[1:]:
        raise OptionError("`id=` names one column.")
    texts = read_texts([*map(Path, files)] if files[1:] else files[0], id=ids[0], **reading)
    say(repr(texts))
    return texts


def _of_texts(miner: Callable[..., Any]) -> Callable[..., None]:
    def command(
        files: Sources, /, *, reading: Keywords, mining: Keywords, output: Keywords
    ) -> None:
        lists = mining.get("labels"), reading.get("stop_words")
        place = destination(**output).apart_from(*files, *lists)
        place.deliver(partial(miner, _read_aloud(files, reading), **mining))

    return with_options_of(reading=read_texts, mining=miner, output=destination)(command)


@with_options_of(reading=read_texts)
def segment(saved: str, files: Sources, /, *, reading: Keywords) -> None:
    """Cut texts into phrases and words, and print a row for each unit, as CSV.

    Parameters
    ----------
    saved
        Phrases that were saved as Parquet.
    """
    found = load(saved)
    if not isinstance(found, Phrases):
        raise OptionError(f"That file holds {found.name}. Save phrases with `patmine phrases -o`.")
    alike = found.origin.reading.keys() & {"keep_case", "stem", "tokenizer"}
    texts = _read_aloud(files, {name: found.origin.reading[name] for name in alike} | reading)
    rows = found.segment(texts).explode("units", empty_as_null=False).rename({"units": "unit"})
    sys.stdout.write(pl.DataFrame([*map(cell_texts, rows)]).write_csv())


phrases = _of_texts(mine_phrases)
topics = _of_texts(mine_topics)
