"""The file that is explored, the tasks that it allows, and the commands that repeat them."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from patmine.contrast.mine import mine_contrasts
from patmine.core.errors import OptionError
from patmine.core.options import choice
from patmine.data.baskets import Baskets
from patmine.data.graphs import Graphs
from patmine.data.sequences import Sequences
from patmine.data.table import Table
from patmine.graphs.mine import mine_subgraphs
from patmine.io.baskets import read_baskets
from patmine.itemsets.mine import mine_itemsets
from patmine.measures.parser import measures_for
from patmine.patterns.base import Patterns
from patmine.rules.mine import mine_rules
from patmine.sequences.mine import mine_sequences
from patmine.sequences.rules import mine_sequence_rules
from patmine.summaries.mine import summarize

Keywords = dict[str, Any]


class Task(NamedTuple):
    """A miner, with its command and the keywords that the page can set."""

    label: str
    command: str
    mine: Callable[..., Patterns]
    knobs: tuple[str, ...] = ("min_support", "max_size", "top", "must_contain")
    kinds: tuple[str, ...] = ()


def _selected(saved: Patterns, where: str | None = None) -> Patterns:
    return saved if where is None else saved.filter(where)


_OF_RULES = ("min_support", "min_confidence", "max_size", "top", "must_contain")
_CONDENSED = ("frequent", "closed", "maximal")
_DEFAULT_ANSWER = {"kind": "closed", "min_size": 2}  # which `top` alone would give up
_RULES = Task("Rules", "rules", mine_rules, _OF_RULES)
_ITEMSETS = Task("Itemsets", "itemsets", mine_itemsets, kinds=_CONDENSED)
_CONTRASTS = Task("What sets a class apart", "contrast", mine_contrasts)
_SUMMARY = Task("A summary", "summarize", summarize, ())
_TASKS: dict[type, list[Task]] = {
    Baskets: [_RULES, _ITEMSETS, _SUMMARY],
    Table: [_RULES, _ITEMSETS, _SUMMARY],
    Sequences: [
        Task("Sequences", "sequences", mine_sequences, kinds=_CONDENSED),
        Task("Sequential rules", "sequence-rules", mine_sequence_rules, _OF_RULES),
        _SUMMARY,
    ],
    Graphs: [Task("Subgraphs", "subgraphs", mine_subgraphs, kinds=_CONDENSED)],
}
_CONDITIONS = {
    "min_support": "support >= {}",
    "min_confidence": "confidence >= {}",
    "max_size": "size <= {}",
}


@dataclass(frozen=True, eq=False)
class Source:
    """Data, or a saved result, that was read once.

    Attributes
    ----------
    reading
        The reader's keywords that were given.
    """

    file: str
    data: Baskets | Table | Sequences | Graphs | Patterns
    reading: Keywords

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The tasks by their commands, the one to start with first."""
        data = self.data
        if isinstance(data, Patterns):
            needs = {"min_support": "support", "min_confidence": "confidence"}
            needs |= {"max_size": "size", "must_contain": "contains"}
            known = measures_for(data.fact_names)
            knobs = tuple(knob for knob, measure in needs.items() if measure in known)
            return {"show": Task("Saved patterns", "show", _selected, knobs)}
        tasks = _TASKS[type(data)]
        if isinstance(data, Table):
            contrasts = _CONTRASTS._replace(knobs=("target", *_CONTRASTS.knobs))
            tasks = [contrasts, *tasks] if "target" in self.reading else [*tasks, contrasts]
        elif isinstance(data, Baskets):
            tasks = [_CONTRASTS] * (data.classes is not None) + tasks
        elif data.classes is not None:
            tasks = [tasks[0]._replace(kinds=("subgroup", "emerging", *_CONDENSED)), *tasks[1:]]
        return {task.command: task for task in tasks}

    @property
    def targets(self) -> list[str]:
        """The columns that can be a target, the one to start with first."""
        if not isinstance(self.data, Table):
            return []
        names = [*self.data.columns]
        first = self.data.column(self.reading.get("target", names[-1])).name
        return [*dict.fromkeys([first, *names])]

    def keywords(self, task: Task, settings: Keywords) -> Keywords:
        """Turn what the page sent into keywords. It cannot name one that would read a file."""
        given = {name: settings[name] for name in task.knobs if settings.get(name)}
        if "target" in task.knobs:
            given["target"] = choice("target", settings.get("target"), self.targets)
        if settings.get("kind") in task.kinds:
            given["kind"] = settings["kind"]
        elif "subgroup" in task.kinds:
            given["kind"] = "subgroup"
        elif task.kinds and given.keys() - {"must_contain"} == {"top"}:
            given |= _DEFAULT_ANSWER
        if task.mine is not _selected:
            return given
        items = [json.dumps(item, ensure_ascii=False) for item in given.pop("must_contain", ())]
        tests = [_CONDITIONS[name].format(value) for name, value in given.items()]
        tests += [f"contains({item})" for item in items]
        return {"where": " and ".join(tests)} if tests else {}

    def mine(self, task: Task, keywords: Keywords) -> Patterns:
        """Run a task."""
        as_baskets = isinstance(self.data, Table) and task.mine is not mine_contrasts
        return task.mine(self._baskets if as_baskets else self.data, **keywords)

    def command(self, task: Task, keywords: Keywords, output: str) -> str:
        """Return the line for a shell that writes the same result."""
        reading = dict(self.reading)
        if isinstance(self.data, Table):
            reading.pop("target", None)
            reading.setdefault("format", "table")
        file = f"./{self.file}" if self.file.startswith("-") and self.file[1:] else self.file
        options = [word for pair in (reading | keywords).items() for word in _option(*pair)]
        return shlex.join(["patmine", task.command, file, *options, "-o", output])

    def rows(self, found: Patterns, count: int) -> tuple[pl.DataFrame, int]:
        """Return the first rows that the only pattern matches, and the number of all."""
        if found.data is None:
            raise OptionError("A saved result holds no rows. Explore the data to see them.")
        places, data = found.transform().nonzero()[0], found.data
        if isinstance(self.data, Table) and isinstance(data, Baskets):
            data = self.data
        first = data.take(places[:count])
        if isinstance(first, Table):
            ids = [] if first.id_columns or first.ids.name in first.columns else [first.ids]
            return pl.DataFrame([*ids, *first.frame]), len(places)
        frame = first.ids.to_frame() if isinstance(first, Graphs) else first.to_polars()
        return frame.drop("times", strict=False), len(places)

    @cached_property
    def _baskets(self) -> Baskets:
        return read_baskets(self.data)


def _option(name: str, value: Any) -> list[str]:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    values = map(str, value if isinstance(value, list) else [value])
    # A value that starts with a dash would pass for an option.
    pairs = ([f"--{flag}={v}"] if v.startswith("-") else [f"--{flag}", v] for v in values)
    return [word for pair in pairs for word in pair]
