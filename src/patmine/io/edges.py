"""The last step of every reader of graphs: check the edges, and encode them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from patmine.core.arrays import Int32s, int64s
from patmine.core.errors import InputError, counted, quoted
from patmine.core.limits import MOST_ENTRIES, check_limit
from patmine.data.conditions import Habits
from patmine.data.graphs import NO_LABEL, Graphs
from patmine.data.vocabulary import Vocabulary
from patmine.io.encode import as_integers_if_all, one_spelling, plain_values, trimmed, vocabulary_of
from patmine.io.extras import classes_of
from patmine.io.reading import Reading

_ENDS = ("source", "target")
CUT = "Was the file cut off?"


@dataclass(frozen=True, eq=False)
class RawGraphs:
    """Graphs before checking. A `graph` is a position in `ids`, and a `line` is the user's.

    Attributes
    ----------
    vertices
        The `graph`, `vertex`, `line` and any `label` of each. With None, those that have edges.
    edges
        The `graph`, `source`, `target`, `line` and any `label` and `weight` of each.
    places
        How a message names the line of a vertex, and that of an edge.
    is_text
        Whether they came from text, where the file does not say that 7 is an integer.
    is_reordered
        Whether the graphs first appear in another order than that of their `ids`.
    """

    vertices: pl.DataFrame | None
    edges: pl.DataFrame
    ids: pl.Series
    places: tuple[str, str] = ("Line {line:,}", "Line {line:,}")
    is_text: bool = False
    classes: pl.Series | None = None
    directed: bool = False
    is_reordered: bool = False


def encode_graphs(raw: RawGraphs, reading: Reading, *, directed: bool, named: bool) -> Graphs:
    """Number the vertices graph by graph, and refuse all but simple graphs."""
    check_limit(len(raw.edges), MOST_ENTRIES // 2, "edges")
    vertices, edges = _with_clean_ids(raw, reading, named)
    is_repeat = ~pl.struct("graph", "vertex").is_first_distinct()
    refuse(raw, vertices.filter(pl.col("vertex").is_null()), "has a vertex with no id.")
    refuse(raw, vertices.filter(is_repeat), "repeats the vertex {vertex}.")
    vertices = vertices.sort("graph", maintain_order=True)
    numbers = vertices.select("graph", "vertex", number=pl.int_range(pl.len()))
    ends = np.empty((2, len(edges)), np.int64)
    for row, end in zip(ends, _ENDS, strict=True):
        refuse(raw, edges.filter(pl.col(end).is_null()), "has an edge with an end missing.")
        own = edges.select("graph", vertex=end)
        found = own.join(numbers, ["graph", "vertex"], "left", maintain_order="left")["number"]
        unknown = edges.filter(found.is_null())
        refuse(raw, unknown, f"has an edge at the vertex {{{end}}}, which its graph does not have.")
        row[:] = found.to_numpy()
    loops = edges.filter(ends[0] == ends[1])
    refuse(raw, loops, "has a loop at the vertex {source}. An edge joins two different vertices.")
    pairs = ends if directed else (ends.min(axis=0), ends.max(axis=0))
    repeats = edges.filter(~pl.Series(pairs[0] << 32 | pairs[1]).is_first_distinct())
    hint = " If the two ways are different edges, use `directed=True`." * (not directed)
    refuse(raw, repeats, "repeats the edge between {source} and {target}. List it once." + hint)
    vertices = vertices.with_columns(label="vertex") if named else vertices
    classes = raw.classes
    return Graphs(
        int64s(np.searchsorted(vertices["graph"].to_numpy(), np.arange(len(raw.ids) + 1))),
        vertices["vertex"],
        *_labels(vertices, raw.is_text, "vertex label", reading),
        ends,
        *_labels(edges, raw.is_text, "edge label", reading),
        edges["weight"].to_numpy() if "weight" in edges.columns else None,
        directed,
        raw.ids,
        None if classes is None else classes_of(classes.rename("class"), raw.is_text, reading),
        notes=tuple(reading.notes),
    )


def refuse(raw: RawGraphs, faulty: pl.DataFrame, fault: str) -> None:
    """Name the first of some vertices or edges, if there is one. `fault` has gaps for its cells."""
    for row in faulty.sort("line").head(1).to_dicts():
        cells = {name: quoted(cell) for name, cell in row.items()}
        graph = quoted(raw.ids[row["graph"]]) if row["graph"] is not None else ""
        place = raw.places["source" in row].format(line=row["line"], graph=graph)
        raise InputError(f"{place} {fault.format(**cells)}")


def clean_ids(
    columns: list[pl.Series], is_text: bool, reading: Reading | None = None
) -> list[pl.Series]:
    """Give columns of ids one type: integers, or else trimmed text. A `reading` may merge cases."""
    columns = [plain_values(column) for column in columns]
    is_whole = all(c.dtype.is_integer() or c.null_count() == len(c) for c in columns)
    ids = pl.concat([column.cast(pl.Int64 if is_whole else pl.String) for column in columns])
    if not is_whole:
        ids = as_integers_if_all(trimmed(ids)) if is_text else trimmed(ids)
        ids = classes_of(ids, False, reading) if reading else ids
    starts = np.cumsum([0, *map(len, columns)]).tolist()
    return [ids.slice(at, len(c)).rename(c.name) for at, c in zip(starts, columns, strict=False)]


def _with_clean_ids(
    raw: RawGraphs, reading: Reading, named: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    own = [] if raw.vertices is None else [raw.vertices["vertex"]]
    folding = reading if named and reading.ignore_case else None
    sources, targets, *own = clean_ids([*raw.edges.select(_ENDS), *own], raw.is_text, folding)
    edges = raw.edges.with_columns(sources, targets).cast({"graph": pl.Int64})
    if raw.vertices is not None:
        return raw.vertices.with_columns(own).cast({"graph": pl.Int64}), edges
    both = pl.concat(edges.select("graph", "line", vertex=end) for end in _ENDS)
    if "source_label" in edges.columns:
        labels = pl.concat(clean_ids([edges[f"{end}_label"] for end in _ENDS], False))
        both = both.with_columns(label=classes_of(labels, raw.is_text, reading)).sort("line")
    both = both.drop_nulls("vertex").unique(pl.exclude("line"), keep="first")
    both = both.sort("graph", "vertex", "line")
    rivals = both.filter(~pl.struct("graph", "vertex").is_first_distinct())
    refuse(raw, rivals, "gives the vertex {vertex} a second label, {label}.")
    return both, edges


def _labels(
    things: pl.DataFrame, is_text: bool, noun: str, reading: Reading
) -> tuple[Int32s, Vocabulary]:
    if "label" not in things.columns or things["label"].null_count() == len(things):
        return np.zeros(len(things), np.int32), Vocabulary(pl.Series("item", [NO_LABEL]))
    labels = classes_of(things["label"], is_text, reading)
    if missing := labels.null_count():
        reading.notes.append(f"Read {counted(missing, f'missing {noun}')} as one more label.")
        labels = labels.cast(pl.String).fill_null(NO_LABEL)
    if (spellings := vocabulary_of(labels)).is_text:
        codes = spellings.codes_of(labels)
        labels = one_spelling(spellings.names, codes, reading, "a label").gather(codes)
    habits = Habits(ignore_case=bool(reading.ignore_case))
    vocabulary = replace(vocabulary_of(labels), habits=habits)
    return vocabulary.codes_of(labels), vocabulary
