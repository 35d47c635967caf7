"""The command for streams."""

import gc
import inspect
import io
import json
import pkgutil
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from patmine import streams
from patmine.cli.messages import say
from patmine.cli.output import OutputFile, destination
from patmine.cli.reading import OF_BASKETS, OF_TABLES
from patmine.cli.signatures import Keywords, with_options_of
from patmine.core.errors import InputError, OptionError, counted, listed
from patmine.core.options import as_path, whole_number
from patmine.io.baskets import read_baskets
from patmine.io.table import read_table
from patmine.patterns import files
from patmine.streams.base import MINERS
from patmine.streams.fuzzy import FuzzyStream
from patmine.streams.sources import Slices, Source

_FAULTS_SHOWN = 20  # between two results
_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_OF_LINES = (".jsonl", ".ndjson")
_OF_CELLS = (".csv", ".tsv")  # may have a header, a title, or a line for each item
_OF_PLAIN_BASKETS = OF_BASKETS - {"price", "weight"}
_Flag = Annotated[bool, Parameter(negative=())]


def _source(
    name: str,
    is_table: bool,
    reading: Keywords,
    *,
    separator: str | None = None,
    replays: bool = True,
    servers: str | None = None,
    until_end: _Flag = False,
    kafka_config: str | None = None,
) -> Source:
    """Open the records.

    Parameters
    ----------
    separator
        What stands between the items on a line, such as "," or " ". Without it, a line is JSON.
    replays
        Whether, after a restart, the input begins again with the records that were taken.
    servers
        Kafka brokers, like "host:9092,other:9092". The source is then a topic.
    until_end
        Stop at the end of the topic, and do not wait for more.
    kafka_config
        A JSON file with more of librdkafka's settings, such as those for TLS and SASL.
    """
    if servers is not None:
        for option in sorted(reading):
            raise OptionError(f"`{option}=` is for a file, not for a topic.")
        config = None if kafka_config is None else _settings(kafka_config)
        return streams.Kafka(
            name, servers=servers, separator=separator, until_end=until_end, config=config
        )
    if until_end or kafka_config:
        raise OptionError("`until_end=` and `kafka_config=` are for Kafka. Give `servers=`.")
    plain = name.lower().removesuffix(".gz")
    is_lines = plain.endswith(_OF_LINES) or not as_path(name).is_file()
    if reading or not (is_lines or (separator and not (is_table or plain.endswith(_OF_CELLS)))):
        for option in sorted(reading.keys() - (OF_TABLES if is_table else _OF_PLAIN_BASKETS)):
            raise OptionError(f"This miner has no use for `{option}=`.")
        data = (read_table if is_table else read_baskets)(name, separator=separator, **reading)
        say(repr(data))
        return Slices(data, replays=replays)
    if is_table and separator is not None:
        raise OptionError("The rows of a table come down a pipe as JSON, with no `separator=`.")
    return streams.Lines(name, separator=separator, replays=replays)


@with_options_of(
    source=_source,
    exact=streams.IncrementalItemsets,
    lossy=streams.LossyCounting,
    damped=streams.DampedWindow,
    tilted=streams.TiltedWindows,
    emerging=streams.EmergingPatterns,
    fuzzy=FuzzyStream,
    fepds=streams.FEPDS,
    ce3p=streams.CE3PMDS,
    reading=read_baskets,
)
def stream(
    file: str = "-",
    /,
    *,
    miner: Literal[
        "auto", "lossy", "items", "exact", "damped", "tilted", "emerging", "fepds", "ce3p-mds"
    ] = "auto",
    state: str | None = None,
    every: int = 100_000,
    save_every: float = 5.0,
    rows: int | None = None,
    output: OutputFile = None,
    source: Keywords,
    exact: Keywords,
    lossy: Keywords,
    damped: Keywords,
    tilted: Keywords,
    emerging: Keywords,
    fuzzy: Keywords,
    fepds: Keywords,
    ce3p: Keywords,
    reading: Keywords,
) -> None:
    """Mine a file, a pipe or a Kafka topic as it comes, and print results as JSON Lines.

    Parameters
    ----------
    file
        A file, - for standard input, or a topic.
    miner
        "auto" is the first of lossy, exact, damped, tilted, emerging and ce3p-mds that takes all
        the options given.
    state
        A file for the miner and its offsets. If it exists, the stream goes on from there.
    every
        The records between two results.
    save_every
        The seconds between two saves of the state.
    rows
        Give only so many of the best patterns in each result.
    output
        A file to hold the latest result too, or a report of it as .html.
    """
    # This process may run for months. The lists of a batch alone must not start a collection.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    rows = None if rows is None else whole_number("rows", rows, 0)
    destination(output=output).apart_from(file, state)
    mining = _miner(miner, exact | lossy | damped | tilted | emerging | fuzzy | fepds | ce3p)
    records, faults = _source(file, isinstance(mining, FuzzyStream), reading, **source), 0

    def report(fault: str) -> None:
        nonlocal faults
        if (faults := faults + 1) <= _FAULTS_SHOWN:
            say(fault)

    pace: Keywords = {"every": every, "save_every": save_every}
    for _ in streams.follow(mining, records, state=state, on_malformed=report, **pace):
        if faults > _FAULTS_SHOWN:
            say(f"Set aside {counted(faults - _FAULTS_SHOWN, 'record')} more.")
        if mining.n_rows or not mining.n_malformed:
            _print(mining, rows, output)
        faults = 0
    if mining.n_malformed and not mining.n_rows:
        raise InputError("No record could be read.")


def _miner(name: str, options: Keywords) -> Any:
    order = ["lossy", "exact", "damped", "tilted", "emerging", "ce3p-mds", "fepds"]
    kinds = [pkgutil.resolve_name(MINERS[each]) for each in (order if name == "auto" else [name])]
    for kind in kinds:
        if options.keys() <= _keywords(kind):
            return kind(**options)
    nearest = min(kinds, key=lambda kind: len(options.keys() - _keywords(kind)))
    odd = " or ".join(f"`{option}=`" for option in sorted(options.keys() - _keywords(nearest)))
    raise OptionError(f"The miner {listed([nearest.name])} does not take {odd}.")


def _keywords(kind: type) -> set[str]:
    bases = [kind, *[FuzzyStream] * issubclass(kind, FuzzyStream)]
    return {name for base in bases for name in inspect.signature(base).parameters}


def _print(miner: streams.StreamMiner, rows: int | None, output: str | None) -> None:
    found = miner.result()
    if output is not None:
        found.save(output)
    files.write([found if rows is None else found.head(rows)], lines := io.BytesIO(), "jsonl")
    status = json.dumps(miner.status | {"found": len(found)}, separators=(",", ":")).encode()
    patterns = lines.getvalue().rstrip().replace(b"\n", b",")
    sys.stdout.buffer.write(b'%s,"patterns":[%s]}\n' % (status[:-1], patterns))
    sys.stdout.buffer.flush()


def _settings(file: str) -> Keywords:
    try:
        return dict(json.loads(Path(file).expanduser().read_bytes()))
    except (ValueError, TypeError):
        raise InputError("`kafka_config=` names a file that holds one JSON object.") from None
