"""The commands for event logs and sequences."""

from collections.abc import Callable
from functools import partial
from typing import Any

from patmine.cli.messages import say
from patmine.cli.output import File, destination
from patmine.cli.signatures import Keywords, with_options_of
from patmine.io.sequences import read_sequences
from patmine.sequences.episodes import mine_episodes, mine_periodic
from patmine.sequences.mine import mine_sequences, stream_sequences
from patmine.sequences.rules import mine_sequence_rules


@with_options_of(reading=read_sequences, mining=mine_sequences, output=destination)
def sequences(file: File, /, *, reading: Keywords, mining: Keywords, output: Keywords) -> None:
    """Find the events that follow each other, or that set a class apart."""
    _mine(file, reading, mining, output, mine_sequences, stream_sequences)


@with_options_of(reading=read_sequences, mining=mine_sequence_rules, output=destination)
def sequence_rules(file: File, /, *, reading: Keywords, mining: Keywords, output: Keywords) -> None:
    """Find what follows what in sequences."""
    _mine(file, reading, mining, output, mine_sequence_rules)


@with_options_of(reading=read_sequences, mining=mine_episodes, output=destination)
def episodes(file: File, /, *, reading: Keywords, mining: Keywords, output: Keywords) -> None:
    """Find the events that follow each other again and again in one long log."""
    _mine(file, reading, mining, output, mine_episodes)


@with_options_of(reading=read_sequences, mining=mine_periodic, output=destination)
def periodic(file: File, /, *, reading: Keywords, mining: Keywords, output: Keywords) -> None:
    """Find the sets of items that are never absent for long."""
    _mine(file, reading, mining, output, mine_periodic)


def _mine(
    file: str, reading: Keywords, mining: Keywords, output: Keywords, *miners: Callable[..., Any]
) -> None:
    inputs = file, reading.get("target_file"), mining.get("attributes")
    place = destination(**output).apart_from(*inputs)
    log = read_sequences(file, **reading)
    say(repr(log))
    place.deliver(*(partial(miner, log, **mining) for miner in miners))
