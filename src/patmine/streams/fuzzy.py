"""Fuzzy emerging patterns in a stream of rows: FEPDS and CE3P-MDS (García-Vico et al.)."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from patmine.contrast.engine.rows import Rows
from patmine.contrast.facts import Counter
from patmine.contrast.fuzzy.evolution import objectives_of
from patmine.contrast.fuzzy.result import FuzzyContrasts
from patmine.contrast.fuzzy.rules import Choice, Genes
from patmine.contrast.groups import Groups
from patmine.contrast.learning import Lesson
from patmine.core.arrays import Array
from patmine.core.errors import OptionError, counted, import_extra, quoted
from patmine.core.options import fraction, not_negative, several, whole_number
from patmine.core.ragged import Ragged
from patmine.core.run import Run
from patmine.data.conditions import Condition, Habits
from patmine.data.fuzzy import MOST_LABELS, Fuzzy, labels_between
from patmine.data.language import Language, Terms
from patmine.io.table import values_by_column
from patmine.patterns.origin import Origin
from patmine.query.significance import Correction
from patmine.streams import breeding
from patmine.streams.base import Fault, StreamMiner
from patmine.streams.result import no_contrasts
from patmine.streams.state import State
from patmine.streams.tables import Schema

_MOST_VALUES = 100  # of a column of text; one with more is an id or a time
_FEWEST_OF_A_CLASS = 5
_SHOWN = ("target", "batch_size", "min_growth", "max_size")

Rule = tuple[Any, list[str]]  # a class, and the texts of conditions


class FuzzyStream(StreamMiner):
    """Rules that each batch first tests, and only then trains.

    Parameters
    ----------
    target
        The column of classes.
    batch_size
        The rows on which the rules are tested, and then trained.
    ranges
        The ends that the labels of some columns span, like "age=18,90; fare=0,500". In Python, also
        a mapping. Any other column takes those of the first batch in which it varies.
    ignore
        Columns that make no conditions.
    labels
        The number of labels, such as low, medium and high, for each column of numbers.
    max_size
        The most conditions in a rule.
    min_growth
        The least that an emerging pattern's support is multiplied by.
    objectives
        The measures that the search trades off.
    population
        The rules in a generation.
    generations
        The most generations for each class and batch.
    seed
        Chooses the random draws.

    Attributes
    ----------
    tested
        For each class of the last batch, the mean `confidence` and `tpr` of the rules it met.
    n_trainings
        The batches on which the search has run.
    """

    _search: ClassVar[Callable[[breeding.StreamBreeder], Array]]

    def __init__(
        self,
        *,
        target: str | None = None,
        batch_size: int = 5000,
        ranges: Any = None,
        ignore: str | Sequence[str] | None = None,
        labels: int = 3,
        max_size: int = 4,
        min_growth: float = 1.0,
        objectives: str = "wracc, confidence",
        population: int = 49,
        generations: int = 60,
        seed: int = 0,
    ) -> None:
        if not isinstance(target, str):
            raise OptionError("Name the column of classes in `target=`.")
        if whole_number("labels", labels, 2) > MOST_LABELS:
            raise OptionError(f"`labels=` is at most {MOST_LABELS}.")
        objectives_of(objectives)
        self._ranges = _checked_ranges(ranges)
        self._schema = Schema(target, [str(name) for name in several(ignore)], {})
        super().__init__(
            target=target,
            batch_size=whole_number("batch_size", batch_size, 2),
            ranges=dict(self._ranges) or None,
            ignore=self._schema.ignored or None,
            labels=int(labels),
            max_size=whole_number("max_size", max_size, 1),
            min_growth=not_negative("min_growth", min_growth),
            objectives=objectives,
            population=whole_number("population", population, 4),
            generations=whole_number("generations", generations, 1),
            seed=whole_number("seed", seed, 0),
        )
        self._waiting: list[pl.DataFrame] = []
        self._n_waiting = self.n_trainings = 0
        self._last = pl.DataFrame()
        self._results: list[list[Rule]] = []  # the latest first
        self.tested: list[dict[str, Any]] = []

    @abstractmethod
    def _needs_training(self) -> bool:
        """Say whether to search the batch that has just been tested."""

    @property
    def status(self) -> dict[str, Any]:
        """The miner's own figures, with the last test."""
        return super().status | {"trainings": self.n_trainings, "tested": self.tested}

    def update(self, batch: Any) -> None:
        """Take the next rows: a frame, records, or anything else that `read_table` understands."""
        self._append(self._schema.frame_of(batch, self.settings.get("ranges", ())))

    def result(self) -> FuzzyContrasts:
        """Return the present rules, with their exact measures in the last full batch."""
        query = {"kind": "emerging", "algorithm": self.name, "conjunction": "minimum"}
        query |= {name: self.settings[name] for name in _SHOWN}
        if not self._rules:
            why = f"needs a batch of {counted(self.settings['batch_size'], 'row')}"
            why += " in which a rule is significant" * bool(len(self._last))
            origin = Origin(query, len(self._last), why_empty=why, labels={"class": []})
            return no_contrasts(FuzzyContrasts, origin)
        groups = self._groups(self._last)
        genes = self._genes(groups)
        counter = Counter(Rows(groups, genes.vocabulary, Run()), self._correction(groups, genes))
        sets, classes = self._encoded(groups, genes)
        origin = Origin(query, len(groups.codes), self.name, labels={"class": groups.names})
        found = FuzzyContrasts(
            {"pattern": sets},
            counter.counts(sets, classes),
            genes.vocabulary,
            replace(origin, n_tests=counter.correction.n_tests),
            (),
            groups.data,
            counter=counter,
        )
        found = found.with_measures(*found.columns(["wracc"]), "tpr").sort()
        return found.take(np.argsort(found.counts["class"], kind="stable"))

    @property
    def _rules(self) -> list[Rule]:
        return self._results[0] if self._results else []

    def _checked(self, record: Any) -> dict[str, Any]:
        return self._schema.checked(record)

    def _take(self, records: dict[int, Any]) -> list[Fault]:
        self._append(self._schema.frame_of_records([*records.values()]))
        return []

    def _append(self, frame: pl.DataFrame) -> None:
        self._waiting += [frame] * bool(len(frame))
        self.n_rows, self._n_waiting = self.n_rows + len(frame), self._n_waiting + len(frame)
        while self._n_waiting >= (size := self.settings["batch_size"]):
            rows = pl.concat(self._waiting, how="diagonal")
            self._learn(rows.head(size).rechunk(), self.n_rows - self._n_waiting)
            self._waiting, self._n_waiting = [rows.slice(size)], self._n_waiting - size

    def _learn(self, frame: pl.DataFrame, first_row: int) -> None:
        frame = pl.DataFrame([frame[name] for name in sorted(frame.columns) if frame[name].count()])
        for column in (column for column in frame if column.dtype.is_float()):
            ends: Any = (finite := column.filter(column.is_finite())).min(), finite.max()
            if column.name not in self._ranges and len(finite) and ends[0] < ends[1]:
                self._ranges[column.name] = list(ends)
        groups = self._groups(frame)
        genes, run = self._genes(groups), Run(progress=False)
        batch = breeding.Batch(groups, genes.vocabulary, 1, run)
        self._last, self.tested = frame, self._test(batch, genes)
        classes, has_contrast = _classes_of(groups), np.count_nonzero(groups.sizes) > 1
        if not (classes and has_contrast and len(genes.n_choices) and self._needs_training()):
            return
        settings, correction = self.settings, self._correction(groups, genes)
        lesson = Lesson(
            *(groups, Language((), Habits()), np.ones(len(groups.names)), settings["min_growth"]),
            *(settings["max_size"], settings, settings["seed"] + first_row, run),
        )
        rules = [rule for rule in self._rules if groups.names.index(rule[0]) not in classes]
        for code in classes:
            earlier = [_chromosomes(each, groups.names[code], genes) for each in self._results]
            breeder = breeding.StreamBreeder(lesson, genes, batch, code, earlier, correction)
            found = genes.vocabulary.decode(_narrow(genes.sets(type(self)._search(breeder)), genes))
            rules += [(groups.names[code], texts) for texts in found.to_list()]
        self._results = [rules, *self._results][: max(settings.get("memory", 0), 1)]
        self.n_trainings += 1

    def _test(self, batch: breeding.Batch, genes: Genes) -> list[dict[str, Any]]:
        groups, tested = batch.groups, []
        sets, classes = self._encoded(groups, genes)
        for code in _classes_of(groups):
            entries = batch.tally(code, sets.take(np.flatnonzero(classes == code)))
            a, b, n_rules = entries["a"], entries["b"], max(len(entries), 1)
            confidence, tpr = (a / np.maximum(a + b, 1)).sum(), a.sum() / groups.sizes[code]
            means = {"confidence": float(confidence / n_rules), "tpr": float(tpr / n_rules)}
            tested.append({"class": groups.names[code]} | means)
        return tested

    def _groups(self, frame: pl.DataFrame) -> Groups:
        """Give the rows their classes. Those that only rules have come last, with no rows."""
        target, used = self.settings["target"], [c.column for c in self._conditions()]
        table = self._schema.table_of(frame, [*dict.fromkeys(used)])
        classes = frame[target].unique().sort()
        own = [int(n) if isinstance(n, float) and n.is_integer() else n for n in classes.to_list()]
        names = [*dict.fromkeys([*own, *(name for name, _ in self._rules)])]
        codes = classes.search_sorted(frame[target]).to_numpy()
        return Groups(table, target, names, codes.astype(np.min_scalar_type(-len(names))))

    def _conditions(self) -> list[Condition]:
        texts = {text for _, texts in self._rules for text in texts}
        return [Condition.parse(text) for text in sorted(texts)]

    def _genes(self, groups: Groups) -> Genes:
        """List the labels of each number, and the values of each text, here or in a rule."""
        table: Any = groups.data
        columns: list[list[Choice]] = []
        used = self._conditions()
        for name in sorted(table.columns.keys() - {groups.column}):
            if (column := table.column(name, coded=True)).dtype.is_float():
                low, high = self._ranges.get(name, (0, 0))
                labels = labels_between(low, high, self.settings["labels"])
                own = [Condition(name, "is", fuzzy=Fuzzy((label,))) for label in labels]
            else:
                values = column.drop_nulls().unique().sort()
                own = (
                    [Condition(name, "=", v) for v in values] if len(values) <= _MOST_VALUES else []
                )
                own += [c for c in used if c.column == name and c not in own]
            columns += [[[(condition,)] for condition in own]] * bool(own)
        return Genes.of_columns(columns, table)

    def _correction(self, groups: Groups, genes: Genes) -> Correction:
        terms = tuple(Terms("", values=tuple(range(n))) for n in genes.n_choices)
        n_patterns = Language(terms, Habits()).n_patterns(self.settings["max_size"])
        return Correction.layered([len(groups.names) * n for n in n_patterns])

    def _encoded(self, groups: Groups, genes: Genes) -> tuple[Ragged, Array]:
        texts = pl.Series([text for _, own in self._rules for text in own], dtype=pl.String)
        lengths = [len(own) for _, own in self._rules]
        sets = Ragged.from_lengths(lengths, genes.vocabulary.codes_of(texts))
        classes = np.array([groups.names.index(name) for name, _ in self._rules], np.int64)
        return _narrow(sets, genes), classes

    def _state(self) -> State:
        values = {"kinds": self._schema.kinds, "ranges": self._ranges, "results": self._results}
        values |= {"tested": self.tested, "trainings": self.n_trainings}
        tables = {"last": self._last} if len(self._last) else {}
        tables |= {"waiting": pl.concat(self._waiting, how="diagonal")} if self._n_waiting else {}
        return State(values, tables)

    def _restore(self, state: State) -> None:
        values, tables = state
        self._schema.kinds, self._ranges = values["kinds"], values["ranges"]
        self._results, self.tested = values["results"], values["tested"]
        self._last, self.n_trainings = tables.get("last", self._last), values["trainings"]
        self._waiting = [tables["waiting"]] if "waiting" in tables else []
        self._n_waiting = sum(map(len, self._waiting))


class FEPDS(FuzzyStream):
    """Fuzzy emerging patterns, evolved on every batch from those of the batches before.

    It takes the keywords of `FuzzyStream` too.

    Parameters
    ----------
    memory
        For FEPDS: how many of the last results give their rules a bonus.
    """

    name = "fepds"
    _search = breeding.fepds

    def __init__(self, *, memory: int = 5, **shared: Any) -> None:
        import_extra("pymoo", "evolution")
        super().__init__(**shared)
        self.settings["memory"] = whole_number("memory", memory, 0)

    def _needs_training(self) -> bool:
        return True


class CE3PMDS(FuzzyStream):
    """Fuzzy emerging patterns, evolved on a grid whenever the present ones fail their test.

    It takes the keywords of `FuzzyStream` too.

    Parameters
    ----------
    min_confidence
        For CE3P-MDS: train again when the mean confidence of a class's rules is below this.
    min_tpr
        For CE3P-MDS: train again when they cover less than this share of the class, on average.
    max_overlap
        For CE3P-MDS: drop a rule if a better one covers this share of its rows.
    """

    name = "ce3p-mds"
    _search = breeding.cellular

    def __init__(
        self,
        *,
        min_confidence: float = 0.6,
        min_tpr: float = 0.1,
        max_overlap: float = 0.8,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.settings |= {
            "min_confidence": fraction("min_confidence", min_confidence, allow_zero=True),
            "min_tpr": fraction("min_tpr", min_tpr, allow_zero=True),
            "max_overlap": fraction("max_overlap", max_overlap, allow_zero=False),
        }

    def _needs_training(self) -> bool:
        bars = {measure: self.settings[f"min_{measure}"] for measure in ("confidence", "tpr")}
        has_failed = any(each[name] < bar for each in self.tested for name, bar in bars.items())
        return has_failed or not self._rules


def _classes_of(groups: Groups) -> list[int]:
    """List the classes to test and to train. A stray label or two must not start a search."""
    codes: list[int] = np.flatnonzero(groups.sizes >= _FEWEST_OF_A_CLASS).tolist()
    return codes


def _narrow(sets: Ragged, genes: Genes) -> Ragged:
    return sets.with_values(sets.values.astype(genes.vocabulary.code_type))


def _chromosomes(rules: list[Rule], name: Any, genes: Genes) -> Array:
    """Return the rules of a class that can be said with some genes."""
    texts = genes.vocabulary.names.gather(genes.choices.values)
    choices = dict(zip(texts, np.flatnonzero(genes.choices.lengths), strict=True))
    own = [rule for of, rule in rules if of == name and set(rule) <= choices.keys()]
    chromosomes = np.zeros((len(own), len(genes.n_choices)), np.int64)
    for chromosome, rule in zip(chromosomes, own, strict=True):
        columns = genes.columns[chosen := [choices[text] for text in rule]]
        chromosome[columns] = chosen - genes.firsts[columns]
    return chromosomes


def _checked_ranges(ranges: Any) -> dict[str, list[float]]:
    try:
        if isinstance(ranges, str):
            ranges = values_by_column("ranges", ranges)
        checked = {name: [float(low), float(high)] for name, (low, high) in (ranges or {}).items()}
        if all(name and -math.inf < low < high < math.inf for name, (low, high) in checked.items()):
            return checked
    except (ValueError, TypeError, AttributeError):
        pass
    raise OptionError(f'Write `ranges=` like "age=18,90; fare=0,500", not {quoted(ranges)}.')
