"""`read_graphs`: the one way in for graphs, networks and molecules."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from patmine.core.errors import InputError, OptionError, counted, quoted
from patmine.core.options import choice
from patmine.data.graphs import NO_LABEL, Graphs
from patmine.io import graph_objects as objects
from patmine.io.columns import Columns
from patmine.io.delimited import Delimited
from patmine.io.edges import RawGraphs, clean_ids, encode_graphs
from patmine.io.extras import classes_of
from patmine.io.graph_files import is_gspan, numbered_lines, read_gspan, read_tu
from patmine.io.graph_tables import Roles, has_smiles, loaded, open_edges, read_tables
from patmine.io.lists import column_of
from patmine.io.opening import Text, open_table, opened
from patmine.io.reading import (
    FILE_TYPES,
    SAME_FORMAT,
    Reading,
    check_not_late,
    checked_column,
    checked_columns,
    with_file_keywords,
)
from patmine.io.source import decode, read_source

LAYOUTS = ("gspan", "tu", "edges", "smiles", "sdf")
SUFFIXES = {".gspan": "gspan", ".lg": "gspan", ".smi": "smiles", ".smiles": "smiles"}
SUFFIXES |= dict.fromkeys([".sdf", ".sd", ".mol"], "sdf")
UNLABELLED = "The vertices have no labels. Give `vertices=`, or `named=True` to use their ids."
_AFTER_READING = ("data", "directed", "target", "target_file")


@with_file_keywords
def read_graphs(
    data: Any,
    *,
    format: str = "auto",
    directed: bool | None = None,
    graph: str | int | None = None,
    ends: Sequence[str | int] | None = None,
    edge_label: str | int | None = None,
    weight: str | int | None = None,
    vertices: Any = None,
    vertex: str | int | None = None,
    label: str | int | None = None,
    named: bool = False,
    target: str | int | Iterable[Any] | None = None,
    target_file: str | None = None,
    ignore_case: bool = False,
    separator: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
) -> Graphs:
    """Read graphs from gSpan's text, a TU folder, tables, NetworkX, SMILES or SDF.

    The result's `notes` say how the data was read.

    Parameters
    ----------
    data
        A path, "-" for standard input, an open file, or a frame or list of edges. Or a NetworkX
        graph. Or a list, or a mapping from ids, of such graphs, of SMILES or of RDKit's molecules.
    format
        The layout: gspan, tu, edges, smiles or sdf. Or the type of a table's file: csv, tsv,
        parquet, json, jsonl or excel.
    directed
        Whether edges have directions. By default only if the data says so.
    graph
        The column that says which graph a row is in. A name, or a number from 1. By default the
        one with a usual name, such as graph_id. If there is none, all rows are one graph.
    ends
        The two columns with an edge's vertices. By default those with usual names, such as source
        and target.
    edge_label
        The column or attribute with an edge's label. By default "label", or a name like it.
    weight
        The column or attribute with an edge's weight, which only regions use. By default "weight".
    vertices
        A table with a row for each vertex, beside one of edges.
    vertex
        Its column of ids. By default the one with a usual name, such as node.
    label
        Its column of labels, or the attribute with them. By default "label", or a name like it.
    named
        Label each vertex with its own id, as when the same people or genes are in many graphs.
    target
        The column, attribute or property with each graph's class. In Python, also the classes
        themselves.
    target_file
        A file with the class of each graph, one on a line.
    ignore_case
        Merge labels that differ only in letter case.

    Examples
    --------
    >>> edges = {"graph": [1, 1, 2], "from": ["a", "b", "a"], "to": ["b", "c", "b"]}
    >>> read_graphs(edges, named=True).summary
    '2 graphs, 5 vertices, 3 edges'
    """
    if isinstance(data, Graphs):
        check_not_late(read_graphs, locals(), _AFTER_READING, "graphs")
        if directed not in (None, data.directed):
            raise OptionError(f"These graphs must be read with `directed={bool(directed)}`.")
    format = choice("format", SAME_FORMAT.get(format, format), ("auto", *LAYOUTS, *FILE_TYPES))
    reading = Reading(
        layout=format if format in LAYOUTS else None,
        file_type=format if format in FILE_TYPES else None,
        ignore_case=ignore_case,
        separator=separator,
        header=header,
        skip_rows=skip_rows,
        sheet=sheet,
        encoding=encoding,
    )
    if target is not None and target_file is not None:
        raise OptionError("The classes come from one of `target=` and `target_file=`.")
    is_column = isinstance(target, str) or not isinstance(target, Iterable)
    columns = [
        *map(checked_column, [edge_label, weight, vertex, label, target if is_column else None])
    ]
    roles = Roles(checked_column(graph), checked_columns("ends", ends), *columns)
    if len(roles.ends) not in (0, 2):
        raise OptionError("`ends=` names two different columns.")
    if not isinstance(data, Graphs):
        raw = _raw(data, vertices, roles, reading, bool(directed))
        if raw.is_reordered and (target_file or not (is_column or isinstance(target, Mapping))):
            raise OptionError(
                "The graphs do not appear in the order of their ids, so a list of classes is "
                "ambiguous. Give `target=` as a column, or as a mapping from the ids."
            )
        is_directed = raw.directed if directed is None else bool(directed)
        data = encode_graphs(raw, reading, directed=is_directed, named=named)
        if raw.vertices is None and data.vocabulary.names.to_list() == [NO_LABEL]:
            data = replace(data, notes=(*data.notes, UNLABELLED))
    elif roles.target is not None and not _is_own_target(data, str(roles.target)):
        raise OptionError("Graphs have no columns now. Give `target=` to `read_graphs`.")
    found: Graphs = data
    if target_file is not None:
        lines = decode(read_source(target_file).content, reading).strip().split("\n")
        return _with_classes(found, lines, "target_file", reading)
    if not is_column:
        return _with_classes(found, target, "target", reading)
    return found if target is None else replace(found, target=str(target))


def holds_graphs(path: str) -> bool:
    """Whether a path is plainly one of the formats that only graphs have."""
    file = Path(path).expanduser()
    if file.is_dir() or Path(path.lower().removesuffix(".gz")).suffix in SUFFIXES:
        return True
    if not file.is_file():
        return False
    with file.open("rb") as start:
        return start.read(3).lower() == b"t #"


def _raw(data: Any, vertices: Any, roles: Roles, reading: Reading, directed: bool) -> RawGraphs:
    is_path = isinstance(data, str | PathLike)
    if reading.layout == "tu" or (is_path and Path(data).expanduser().is_dir()):
        if not (is_path and Path(data).expanduser().is_dir()):
            raise InputError(f"A data set in the TU format is a folder, not {quoted(data)}.")
        is_class = str(roles.target).casefold() == "class"
        _expect(
            roles._replace(target=None) if is_class else roles,
            vertices,
            'a TU folder, whose `target="class"`',
        )
        return read_tu(Path(data).expanduser(), reading, directed=directed)
    data = opened(data, reading)
    is_view = isinstance(data, set | frozenset) or type(data).__name__.endswith(
        "View"
    )  # NetworkX's
    data = list(data) if isinstance(data, Iterator) or is_view else data
    if isinstance(data, Text):
        layout = reading.layout or (None if reading.file_type else _layout_of(data))
        if layout in ("gspan", "sdf", "smiles"):
            return _of_text(data.text, layout, vertices, roles, reading)
    elif (raw := _of_objects(data, roles, reading, directed)) is not None:
        return raw
    table = open_edges(data, reading)
    if has_smiles(table) and not roles.ends and reading.layout != "edges":
        _expect(roles._replace(graph=None, target=None), vertices, "a table of SMILES")
        return _of_smiles_table(table, roles, reading)
    # The second table is laid out in its own way.
    plain = Reading(encoding=reading.encoding, notes=reading.notes)
    return read_tables(
        table, None if vertices is None else open_table(vertices, plain), roles, reading
    )


def _of_smiles_table(table: Columns, roles: Roles, reading: Reading) -> RawGraphs:
    if not has_smiles(table):
        raise InputError("The table has no column named 'smiles'.")
    rows = loaded(table, {"smiles": None, "name": roles.graph, "class": roles.target}, reading)
    if "name" in rows.columns:
        rows = rows.with_columns(clean_ids([rows["name"]], table.is_text))
    return replace(objects.read_smiles(rows, "Row", reading), is_text=table.is_text)


def _layout_of(text: Text) -> str | None:
    if text.suffix in SUFFIXES:
        return SUFFIXES[text.suffix]
    return "gspan" if is_gspan(text.text) else "sdf" if "\nM  END" in text.text[: 1 << 16] else None


def _of_text(text: str, layout: str, vertices: Any, roles: Roles, reading: Reading) -> RawGraphs:
    skipped = reading.skip_rows or 0
    text = text.split("\n", skipped)[-1]
    if layout == "sdf":
        _expect(roles._replace(target=None), vertices, "SDF, whose `target=` is a property")
        return objects.read_sdf(text, roles.target, reading)
    if layout == "smiles" and "smiles" in text.lstrip().partition("\n")[0].lower():
        table = open_table(Text(text, ""), replace(reading, skip_rows=None))
        return _of_smiles_table(table, roles, reading)
    _expect(roles, vertices, "text whose classes can be in `target_file=`")
    if layout == "gspan":
        return read_gspan(text, skipped + 1, reading)
    lines = numbered_lines(text, skipped + 1).filter(~pl.col("text").str.starts_with("#"))
    cells = pl.col("text").str.extract_groups(r"^(?<smiles>\S+)\s*(?<name>.+)?")
    return objects.read_smiles(lines.with_columns(cells).unnest("text"), "Line", reading)


def _of_objects(data: Any, roles: Roles, reading: Reading, directed: bool) -> RawGraphs | None:
    """Read graphs or molecules in memory. Anything else may be a table."""
    if objects.is_networkx(data) or objects.is_molecule(data):
        data = [data]
    if hasattr(data, "origin") and hasattr(data, "parts"):
        raise InputError("These are mined patterns. Give the data that was mined.")
    is_table = isinstance(data, Columns | Delimited | pl.LazyFrame) or hasattr(data, "columns")
    if is_table or getattr(data, "ndim", 1) != 1:
        return None
    if not isinstance(data, Iterable) or isinstance(data, bytes):
        raise InputError(f"Cannot read graphs from {quoted(data)}. Give a file, a table or graphs.")
    things = list(data.values() if isinstance(data, Mapping) else data)
    if not things:
        raise InputError("There are no graphs.")
    keys = list(data.keys()) if hasattr(data, "keys") else list(range(len(things)))
    if objects.is_networkx(things[0]):
        return objects.read_networkx(things, column_of("graph", keys), roles, reading, directed)
    if objects.is_molecule(things[0]) or things[0] is None:
        for key in (k for k, own in zip(keys, things, strict=True) if not objects.is_molecule(own)):
            raise InputError(f"Molecule {quoted(key)} is missing. Did RDKit fail to read it?")
        return objects.read_molecules(things, column_of("graph", keys), roles.target, reading)
    if not isinstance(things[0], str):
        return None
    _expect(roles, None, "a list of SMILES, whose `target=` is a list of classes")
    texts = [text if isinstance(text, str) else None for text in things]
    rows = pl.DataFrame({"smiles": texts, "name": column_of("graph", keys)})
    return objects.read_smiles(rows.with_row_index("line"), "Position", reading)


def _expect(roles: Roles, vertices: Any, what: str) -> None:
    if roles != Roles() or vertices is not None:
        raise OptionError(f"There are no columns for an option to name. This is {what}.")


def _is_own_target(data: Graphs, name: str) -> bool:
    return data.classes is not None and name.casefold() == (data.target or "class").casefold()


def _with_classes(data: Graphs, values: Any, option: str, reading: Reading) -> Graphs:
    if hasattr(values, "keys"):
        ids = data.ids.to_list()
        is_keyed = isinstance(values, Mapping) or {*values.keys()} >= {*ids} != {*range(len(ids))}
        values = [values.get(key) for key in ids] if is_keyed else values
    column = values if isinstance(values, pl.Series) else column_of("class", list(values))
    if len(column) != len(data):
        given, needed = counted(len(column), "value"), counted(len(data), "graph")
        raise OptionError(f"`{option}=` has {given}, for {needed}.")
    classes = classes_of(column.rename("class"), option == "target_file", reading)
    return replace(data, classes=classes, target="")
