"""Graphs from a table of edges, and perhaps one of vertices."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from patmine.core.errors import InputError, OptionError, listed, quoted
from patmine.core.names import bare
from patmine.io.columns import Columns
from patmine.io.edges import CUT, RawGraphs, clean_ids, refuse
from patmine.io.extras import classes_of, one_value_each
from patmine.io.numbers import numbers_of
from patmine.io.opening import Text, open_table
from patmine.io.reading import Column, Reading

_VERTEX = "(vertex|node|atom)"
_USUAL_NAMES = {
    "graph": r"(graph|molecule|mol|compound|network)(id|no|name)?|gid",
    "source": rf"(source|src|from|start|tail)({_VERTEX}|id)?|{_VERTEX}(id)?[1a]|u",
    "target": rf"(target|destination|dest|dst|to|end|head)({_VERTEX}|id)?|{_VERTEX}(id)?[2b]|v",
    "source_label": r"(source|src|from)(label|type)",
    "target_label": r"(target|destination|dest|dst|to)(label|type)",
    "edge_label": r"(edge|bond)?(label|type)|bond|relation",
    "weight": r"(edge)?weight",
    "vertex": rf"{_VERTEX}(id|no)?|id",
    "label": rf"{_VERTEX}?(label|type)|element|symbol",
    "smiles": r"(canonical|isomeric)?smiles",
    "name": r"(graph|molecule|mol|compound)?(id|name)",
}
_OPTIONS = {"source": "ends", "target": "ends"}
_NAME_ENDS = "the two with each edge's vertices in `ends=`. If it has no header, use `header=False`"
_NUMBERED_EDGE = re.compile(r"[ \t]*\d+[ \t,;]+\d+([ \t,;]+[-+.\deE]+)?[ \t]*(\n|$)")


class Roles(NamedTuple):
    """The columns or attributes that the user named."""

    graph: Column | None = None
    ends: tuple[Column, ...] = ()
    edge_label: Column | None = None
    weight: Column | None = None
    vertex: Column | None = None
    label: Column | None = None
    target: Column | None = None


def open_edges(data: Any, reading: Reading) -> Columns:
    """Open a table, which may be a bare list of numbered edges below comments."""
    if isinstance(data, Text) and reading.header is None and reading.skip_rows is None:
        comments = re.match(r"([ \t]*([#%].*)?\n)*", data.text)
        if comments and _NUMBERED_EDGE.match(data.text, comments.end()):
            reading.header, reading.skip_rows = False, comments[0].count("\n")
    if isinstance(data, np.ndarray) and data.shape[1:] not in ((2,), (3,)):
        raise InputError("An array has a row for each edge: its two ends, and perhaps a weight.")
    if isinstance(data, np.ndarray) or (
        isinstance(data, list) and isinstance(data[0], tuple | list)
    ):
        columns = data.T if isinstance(data, np.ndarray) else _transposed(data)
        if len(columns) == 3 and all(isinstance(cell, dict) for cell in columns[2]):
            rows = [own | {"source": u, "target": v} for u, v, own in data]
            return open_table(rows, reading)
        data, reading.header = {str(i + 1): column for i, column in enumerate(columns)}, False
    return open_table(data, reading)


def has_smiles(table: Columns) -> bool:
    """Whether a table has a column that is named for molecules."""
    return bool(_usual(table, "smiles", ()))


def loaded(table: Columns, named: dict[str, Column | None], reading: Reading) -> pl.DataFrame:
    """Return each row's `line`, and for each role the column that is named, or has a usual name."""
    places = {role: table.position(name) for role, name in named.items() if name is not None}
    for role in (role for role in named if role not in places and role in _USUAL_NAMES):
        own = _usual(table, role, places.values())
        if own[1:] and role != "name":
            rivals = listed((table.names[place] for place in own), "or")
            raise InputError(f"Name the column in `{_OPTIONS.get(role, role)}=`: {rivals}.")
        places |= {role: own[0]} if own else {}
    # Only its other cells tell a row that lacks its molecule from a blank one.
    others = range(len(table.names) * (table.is_text and "smiles" in places))
    columns, lines = (
        table.load([*places.values(), *others]) if places else ([], np.empty(0, np.int64))
    )
    said = (f"{role.replace('_', ' ')} from {quoted(table.names[p])}" for role, p in places.items())
    reading.notes.append(f"Read {', '.join(said)}.")
    unread = [name for place, name in enumerate(table.names) if place not in places.values()]
    if unread and "source" in places:
        reading.notes.append(
            f"Read nothing from {listed(unread)}. "
            "Name a column in `graph=`, `edge_label=` or `weight=`."
        )
    found = dict(zip(places, columns, strict=False))
    if "weight" in found:
        found["weight"] = pl.Series(numbers_of(found["weight"], lines, reading))
    return pl.DataFrame(found | {"line": pl.Series(lines)})


def read_tables(
    of_edges: Columns, of_vertices: Columns | None, roles: Roles, reading: Reading
) -> RawGraphs:
    """Read the edges, and any vertices. The graphs are in the order of their ids."""
    ends, weight, edge_label = roles.ends or (None, None), roles.weight, roles.edge_label
    if reading.header is False and not roles.ends and roles.graph is None:
        ends = 1, 2
        if len(of_edges.names) == 3 and roles == Roles():
            is_label = _texts(of_edges, 2).str.contains(r"^\p{L}").fill_null(True).all()
            weight, edge_label = (None, 3) if is_label else (3, None)
    if of_vertices is None and (roles.vertex, roles.label) != (None, None):
        raise OptionError("`vertex=` and `label=` name columns of the table in `vertices=`.")
    has_class = of_vertices and roles.target is not None and _has(of_vertices, roles.target)
    named = {"graph": roles.graph, "source": ends[0], "target": ends[1], "weight": weight}
    named |= {"edge_label": edge_label, "class": None if has_class else roles.target}
    direction, is_directed = _direction(of_edges)
    named |= {"direction": direction}
    named |= {} if of_vertices else dict.fromkeys(["source_label", "target_label"])
    edges = loaded(of_edges, named, reading).rename({"edge_label": "label"}, strict=False)
    _require(of_edges, edges, ["source", "target"], _NAME_ENDS)
    if roles.ends and reading.header is None and of_edges.is_text:
        _check_header(of_edges, edges, roles.ends)
    if ("source_label" in edges.columns) != ("target_label" in edges.columns):
        raise InputError("The table has labels for only one end of each edge. Give both.")
    tables = [edges]
    if of_vertices:
        named = {"graph": roles.graph, "vertex": roles.vertex, "label": roles.label}
        tables.append(
            loaded(of_vertices, named | {"class": roles.target if has_class else None}, reading)
        )
        _require(of_vertices, tables[1], ["vertex"], "the one with the vertices' ids in `vertex=`")
    is_text = of_edges.is_text or bool(of_vertices and of_vertices.is_text)
    ids, (edges, *vertices) = _by_graph(tables, is_text)
    of_rows = "Row {line:,} of the edges"
    places = of_rows.replace("edges", "vertices") if vertices else of_rows, of_rows
    raw = RawGraphs(next(iter(vertices), None), edges, ids, places, is_text, None, is_directed)
    is_mixed = [not t["graph"].unique(maintain_order=True).is_sorted() for t in (edges, *vertices)]
    raw = replace(raw, is_reordered=any(is_mixed))
    for table in (edges, *vertices):
        if is_text:
            _check_last_row(raw, table)
        refuse(raw, table.filter(pl.col("graph").is_null()), "does not say which graph it is in.")
    if "weight" in edges.columns:
        refuse(raw, edges.filter(pl.col("weight").is_nan()), "has no weight.")
    if roles.target is None:
        return raw
    own = (vertices[0] if has_class else edges).select("graph", "line", "class")
    own = own.with_columns(classes_of(own["class"], is_text, reading))
    known = one_value_each(own, str(roles.target), "target", "graph")
    everyone = pl.DataFrame({"graph": np.arange(len(ids))})
    return replace(
        raw, classes=everyone.join(known, "graph", "left", maintain_order="left")["class"]
    )


def _by_graph(tables: list[pl.DataFrame], is_text: bool) -> tuple[pl.Series, list[pl.DataFrame]]:
    """Return the ids of the graphs, and the tables with their positions."""
    keyed = [table["graph"] for table in tables if "graph" in table.columns]
    if not keyed:
        return pl.Series("graph", [0]), [
            table.with_columns(graph=pl.lit(0, pl.Int64)) for table in tables
        ]
    if len(keyed) < len(tables):
        raise InputError("Only one of the tables says which graph a row is in. Give both a column.")
    keyed = clean_ids(keyed, is_text)
    ids = pl.concat(keyed).drop_nulls().unique().sort()
    numbers = (ids.search_sorted(k).cast(pl.Int64).set(k.is_null(), None) for k in keyed)
    return ids, [table.with_columns(graph=own) for table, own in zip(tables, numbers, strict=True)]


def _direction(table: Columns) -> tuple[int | None, bool]:
    """Return the number of any column that says Directed or Undirected, and which it says."""
    for place in (place for place, name in enumerate(table.names) if bare(name) == "type"):
        ways = {*_texts(table, place).str.to_lowercase().drop_nulls().unique()}
        if ways == {"directed", "undirected"}:
            raise InputError("Some edges are directed and some are not. Give all one type.")
        if ways in ({"directed"}, {"undirected"}):
            return place + 1, ways == {"directed"}
    return None, False


def _check_header(table: Columns, edges: pl.DataFrame, ends: Iterable[Column]) -> None:
    vertices = pl.concat(edges[end].cast(pl.String) for end in ("source", "target"))
    for name in (table.names[table.position(end)] for end in ends):
        if (vertices == name).any():
            raise InputError(
                f"{quoted(name)} is a vertex, so the first row may be an edge. "
                "Say which, with `header=False` or `header=True`."
            )


def _check_last_row(raw: RawGraphs, table: pl.DataFrame) -> None:
    for name in (name for name in table.columns if name.endswith("label")):
        is_blank = table[name].cast(pl.String).str.strip_chars().fill_null("") == ""
        if len(table) > 1 and is_blank.sum() == 1 and is_blank[-1]:
            last = table.tail(1).drop_nulls("target" if "target" in table.columns else "vertex")
            refuse(raw, last, f"is the last, and the only one with no label. {CUT}")


def _texts(table: Columns, place: int) -> pl.Series:
    (column,), _ = table.load([place])
    return column.cast(pl.String, strict=False).str.strip_chars()


def _transposed(rows: list[Any]) -> list[list[Any]]:
    for position, row in enumerate(rows):
        if not isinstance(row, tuple | list) or len(row) != len(rows[0]) or len(row) not in (2, 3):
            raise InputError(
                f"Edge {position} is {quoted(row)}. Give each two ends, and all or none a weight."
            )
    return [[row[cell] for row in rows] for cell in range(len(rows[0]))]


def _usual(table: Columns, role: str, taken: Iterable[int]) -> list[int]:
    names = enumerate(map(bare, table.names))
    return [i for i, name in names if re.fullmatch(_USUAL_NAMES[role], name) and i not in taken]


def _has(table: Columns, column: Column) -> bool:
    return bare(str(column)) in map(bare, table.names)


def _require(table: Columns, found: pl.DataFrame, roles: list[str], remedy: str) -> None:
    if not set(roles) <= set(found.columns):
        raise InputError(f"The table has the columns {listed(table.names)}. Name {remedy}.")
