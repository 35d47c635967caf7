"""`StreamMiner`: what every miner of a stream shares."""

import logging
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterable
from os import PathLike
from typing import Any, ClassVar

from patmine.core.catalogue import ALGORITHMS
from patmine.core.errors import InputError, counted
from patmine.core.options import as_path
from patmine.patterns.base import Patterns
from patmine.streams.records import BLANK, decoded
from patmine.streams.state import State, opened_state, write_state

MINERS = {row.name: row.implementation for row in ALGORITHMS if row.result == "streams"}
LOG = logging.getLogger("patmine.streams")
_FAULTS_KEPT = 20
_COUNTERS = ("n_rows", "n_records", "n_malformed", "malformed", "offsets")

Fault = tuple[int, str]


class StreamMiner(ABC):
    """A miner that is given its data a batch at a time. Where the batches end changes nothing.

    Attributes
    ----------
    settings
        The keywords that it was made with, as JSON values.
    n_rows
        The rows that it has been given so far.
    n_records
        The records that sources have given it, the blank and the malformed ones too.
    n_malformed
        The records that were set aside.
    malformed
        What was wrong with the last few of them.
    offsets
        How far each source has been read. They are saved with all the rest.
    """

    name: ClassVar[str]  # in `MINERS`

    def __init__(self, **settings: Any) -> None:
        self.settings = {name: value for name, value in settings.items() if value is not None}
        self.n_rows = self.n_records = self.n_malformed = 0
        self.malformed: list[str] = []
        self.offsets: dict[str, Any] = {}

    @abstractmethod
    def update(self, batch: Any) -> None:
        """Take the next rows. If they cannot be read, nothing changes."""

    @abstractmethod
    def result(self) -> Patterns:
        """Return the patterns as they now are."""

    @abstractmethod
    def _checked(self, record: Any) -> Any:
        """Return a decoded record as `_take` wants it, or raise an `InputError`."""

    @abstractmethod
    def _take(self, records: dict[int, Any]) -> list[Fault]:
        """Take checked records, by their numbers, and list any that turn out to be wrong."""

    @abstractmethod
    def _state(self) -> State:
        """Return all that the settings and the counters do not say."""

    @abstractmethod
    def _restore(self, state: State) -> None:
        """Undo `_state`, on a new miner."""

    @property
    def status(self) -> dict[str, Any]:
        """The miner's own figures, as JSON values."""
        return {"records": self.n_records, "malformed": self.n_malformed, "rows": self.n_rows}

    def __repr__(self) -> str:
        settings = (f"{k}={v!r}" for k, v in self.settings.items() if not isinstance(v, dict))
        return f"{type(self).__name__}({', '.join(settings)}) after {counted(self.n_rows, 'row')}"

    def absorb(self, records: Iterable[Any], separator: str | None = None) -> list[str]:
        """Take records, and say what is wrong with those that are set aside.

        A record is a Python value, or bytes: JSON, or items with a `separator` between them.
        """
        checked, faults, number = {}, [], self.n_records
        for number, record in enumerate(records, self.n_records + 1):
            try:
                if (value := decoded(record, separator)) is not BLANK:
                    checked[number] = self._checked(value)
            except InputError as error:
                faults.append((number, str(error)))
        faults += self._take(checked) if checked else []
        messages = [f"Record {place:,}: {fault}" for place, fault in sorted(faults)]
        self.n_records, self.n_malformed = number, self.n_malformed + len(faults)
        self.malformed = [*self.malformed, *messages][-_FAULTS_KEPT:]
        return messages

    def save(self, path: str | PathLike[str]) -> None:
        """Write the miner and its offsets to a file, whole or not at all. `load` reads it back."""
        own, tables = self._state()
        values = {"miner": self.name, "settings": self.settings, "own": own}
        values |= {name: getattr(self, name) for name in _COUNTERS}
        write_state(State(values, tables), as_path(path))


def load(path: str | PathLike[str]) -> Any:
    """Return a miner as it was saved."""
    with opened_state(as_path(path)) as (values, tables):
        miner = pkgutil.resolve_name(MINERS[values["miner"]])(**values["settings"])
        for name in _COUNTERS:
            setattr(miner, name, values[name])
        miner._restore(State(values["own"], tables))
    return miner
