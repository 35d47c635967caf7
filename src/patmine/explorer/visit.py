"""What one open page has asked, found and marked."""

import io
import threading
import zipfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from patmine.core.errors import OptionError
from patmine.core.options import choice
from patmine.core.text import cell_texts
from patmine.explorer.search import Search
from patmine.explorer.source import Keywords, Source
from patmine.patterns.base import Patterns
from patmine.summaries.ranking import LearnedRanking
from patmine.viz import words

FORMATS = ("csv", "parquet", "html", "jsonl")
CANDIDATES = 2000
_PASSED_OVER = 30
_TRUST_IN_RANK = 0.3


class Visit:
    """The state of a page.

    Attributes
    ----------
    candidates
        The best patterns of the last search, which are those that can be listed.
    order
        Their positions, as the marks rank them.
    marks
        Whether each marked pattern is liked. They are held by name, and so outlast a search.
    """

    def __init__(self, source: Source) -> None:
        self.source, self.lock = source, threading.Lock()
        self.task, self.keywords = next(iter(source.tasks.values())), Keywords()
        self.search: Search | None = None
        self.candidates: Patterns | None = None
        self.names: list[str] = []
        self.order = np.empty(0, np.int64)
        self.marks: dict[str, bool] = {}
        self.items: list[str | int] = []
        self.opened: str | None = None
        self.first = 0

    @property
    def found(self) -> Patterns | None:
        """The whole result of the last search, if it has ended well."""
        return self.search.found if self.search else None

    @property
    def is_short(self) -> bool:
        """Whether the miner chose to give only a few patterns, which leaves little to rank."""
        is_open = "top" in self.task.knobs and "top" not in self.keywords
        return is_open and self.found is not None and bool(self.found.query.get("top"))

    def ask(self, settings: Keywords) -> None:
        """Start the search that the page's settings describe, unless that is the last one."""
        task = self.source.tasks[choice("task", settings.get("task"), self.source.tasks)]
        keywords = self.source.keywords(task, settings)
        if self.search and (task, keywords) == (self.task, self.keywords):
            return
        self.cancel()
        self.task, self.keywords = task, keywords
        self.candidates, self.names, self.first = None, [], 0
        self.search = Search(partial(self.source.mine, task, keywords))

    def cancel(self) -> None:
        """Stop any search."""
        if self.search:
            self.search.cancel()

    def settle(self, seconds: float) -> bool:
        """Wait a little for the search, take its result, and say whether it has ended."""
        has_ended = self.search is None or self.search.wait(seconds)
        if has_ended and (found := self.found) is not None and self.candidates is None:
            self.candidates = words.best_of(found, CANDIDATES)
            self.names, self.items = _keys(self.candidates), _items(found)
            self._rank()
        return has_ended

    def mark(self, name: str, is_liked: bool) -> None:
        """Mark a pattern, or take the same mark away."""
        if self.marks.pop(name, None) is not is_liked:
            self.marks[name] = is_liked
        self._rank()

    def turn(self, step: int) -> None:
        """Move on in the list, or back, if there are patterns there."""
        self.first += step * (0 <= self.first + step < len(self.order))

    def forget(self) -> None:
        """Take all marks away."""
        self.marks.clear()
        self._rank()

    @property
    def is_taught(self) -> bool:
        """Whether marks decide the order."""
        return any(name in self.marks for name in self.names)

    def ranked(self) -> Patterns | None:
        """Return the result, or the candidates in their learned order."""
        if self.candidates is None or not self.is_taught:
            return self.found
        return replace(self.candidates[self.order], is_ordered=True)

    def command(self, format: str) -> str:
        """Return the command that writes the result."""
        return self.source.command(self.task, self.keywords, _file_name(format))

    def exported(self, format: str) -> bytes:
        """Return a zip file of the whole result, its command, and any marks."""
        if self.found is None:
            raise OptionError("There is no result to export.")
        packed, name = io.BytesIO(), _file_name(format)
        with (
            TemporaryDirectory() as folder,
            zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as out,
        ):
            self.found.save(Path(folder, name))
            out.write(Path(folder, name), name)
            out.writestr("command.txt", f"{self.command(format)}\n")
            if self.marks:
                names = cell_texts(pl.Series("pattern", [*self.marks]))
                marks = pl.DataFrame([names, pl.Series("interesting", [*self.marks.values()])])
                out.writestr("marks.csv", marks.write_csv())
        return packed.getvalue()

    def _rank(self) -> None:
        self.order = np.arange(len(self.names))
        if self.candidates is None or not self.is_taught:
            return
        verdicts = np.array([{True: 1, False: -1, None: 0}[self.marks.get(n)] for n in self.names])
        liked, passed, disliked = (np.flatnonzero(verdicts == side) for side in (1, 0, -1))
        # One mark is enough to learn from, against the first patterns that got none.
        ranking = LearnedRanking(self.candidates)
        ranking.prefer(liked, passed[:_PASSED_OVER], disliked)
        scores = ranking.scores() - _TRUST_IN_RANK * np.log1p(self.order)
        self.order = np.lexsort([-scores, -verdicts])


def _file_name(format: str) -> str:
    return f"patterns.{choice('format', format, FORMATS)}"


def _keys(candidates: Patterns) -> list[str]:
    """Name the patterns, with their classes if they have some, and each unlike the others."""
    names = words.names_of(candidates)
    for _, label, places in words.classes_of(candidates):
        for place in places if label else ():
            names[place] += f" → {label}"
    seen = Counter[str]()
    for place, name in enumerate(names):
        seen[name] += 1
        names[place] += f" ({seen[name]})" * (seen[name] > 1)
    return names


def _items(found: Patterns) -> list[str | int]:
    """List the items to filter by, the commonest first where that is known."""
    names, data = found.vocabulary.names, found.data
    if not hasattr(data, "item_counts") or data.vocabulary is not found.vocabulary:
        return names.to_list()
    counts = data.item_counts[: len(names)]
    return names.gather(np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]).to_list()
