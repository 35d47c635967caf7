"""Graphs from NetworkX, and molecules through RDKit."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import polars as pl

from patmine.core.errors import InputError, import_extra, listed, near_matches, quoted
from patmine.io.edges import RawGraphs
from patmine.io.graph_tables import Roles
from patmine.io.lists import column_of
from patmine.io.reading import Reading

_IN_GRAPH = ("Graph {graph}", "Graph {graph}")
_BONDS = {"SINGLE": "-", "DOUBLE": "=", "TRIPLE": "#", "AROMATIC": ":"}


def is_networkx(thing: Any) -> bool:
    """Whether this is a NetworkX graph."""
    return hasattr(thing, "is_multigraph")


def is_molecule(thing: Any) -> bool:
    """Whether this is one of RDKit's molecules."""
    return hasattr(thing, "GetBonds")


def read_networkx(
    graphs: Sequence[Any], ids: pl.Series, roles: Roles, reading: Reading, directed: bool
) -> RawGraphs:
    """Read the attributes that were named, and else ``label`` and ``weight``."""
    for key, graph in zip(ids, graphs, strict=True):
        if not is_networkx(graph):
            raise InputError(f"Graph {quoted(key)} is {quoted(graph)}, not a NetworkX graph.")
    if len(ways := {graph.is_directed() for graph in graphs}) > 1:
        raise InputError("Some graphs are directed and some are not. Convert them to one type.")
    if directed and True not in ways:
        raise InputError("These NetworkX graphs have no directions. Give each as a DiGraph.")
    nodes: list[Any] = [
        (g, *node) for g, graph in enumerate(graphs) for node in graph.nodes(data=True)
    ]
    links: list[Any] = [
        (g, *edge) for g, graph in enumerate(graphs) for edge in graph.edges(data=True)
    ]
    vertices, edges = _frame(nodes, "graph", "vertex"), _frame(links, "graph", "source", "target")
    labels = _attribute([node[-1] for node in nodes], roles.label, "label", reading)
    of_links = [link[-1] for link in links]
    edges = edges.with_columns(label=_attribute(of_links, roles.edge_label, "edge_label", reading))
    name = roles.weight or "weight"
    if roles.weight is not None or any(name in link for link in of_links):
        _check_known(of_links, name, "weight")
        edges = edges.with_columns(
            weight=pl.Series([_weight(link.get(name, 1)) for link in of_links])
        )
    classes = None
    if roles.target is not None:
        classes = _attribute([graph.graph for graph in graphs], roles.target, "target", reading)
    vertices = vertices.with_columns(label=labels)
    return RawGraphs(vertices, edges, ids, _IN_GRAPH, classes=classes, directed=True in ways)


def read_molecules(
    molecules: Iterable[Any], ids: pl.Series | None, target: Any, reading: Reading
) -> RawGraphs:
    """Label atoms by their elements, and bonds as SMILES does. `target` names a property."""
    atoms, bonds, properties = [], [], []
    for graph, molecule in enumerate(molecules):
        atoms += [(graph, atom.GetIdx(), atom.GetSymbol()) for atom in molecule.GetAtoms()]
        for bond in molecule.GetBonds():
            kind = bond.GetBondType().name
            ends = bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()
            bonds.append((graph, *ends, _BONDS.get(kind, kind.lower())))
        properties.append({name: molecule.GetProp(name) for name in molecule.GetPropNames(True)})
    reading.notes.append("Read atoms as their elements, without charges or implicit hydrogens.")
    if ids is None:
        ids = named_ids(
            pl.Series([own.get("_Name") or None for own in properties], dtype=pl.String)
        )
    return RawGraphs(
        _frame(atoms, "graph", "vertex", "label"),
        _frame(bonds, "graph", "source", "target", "label"),
        ids,
        _IN_GRAPH,
        is_text=True,
        classes=None if target is None else _attribute(properties, target, "target", reading),
    )


def read_smiles(rows: pl.DataFrame, place: str, reading: Reading) -> RawGraphs:
    """Read the `smiles` of each `line`, with any `name` and `class`. `place` is what a line is."""
    chemistry = _chemistry()

    def molecules() -> Iterator[Any]:
        for line, text in rows.select("line", pl.col("smiles").cast(pl.String)).rows():
            if not (text or "").strip():
                raise InputError(f"{place} {line:,} has no SMILES.")
            if (molecule := chemistry.MolFromSmiles(text.strip())) is None:
                raise InputError(f"{place} {line:,} has {quoted(text)}, which is not valid SMILES.")
            yield molecule

    ids = named_ids(rows.get_column("name", default=pl.Series([None] * len(rows))))
    with _quiet():
        raw = read_molecules(molecules(), ids, None, reading)
    return replace(raw, classes=rows.get_column("class", default=None))


def read_sdf(text: str, target: Any, reading: Reading) -> RawGraphs:
    """Read records that each end in ``$$$$``."""
    chemistry = _chemistry()

    def molecules() -> Iterator[Any]:
        line = 1
        *records, rest = re.split(r"\$\$\$\$[ \t]*\n", text + "\n")
        for record in [*records, *[rest] * bool(rest.strip())]:
            supplier = chemistry.ForwardSDMolSupplier(io.BytesIO(f"{record}$$$$\n".encode()))
            molecule = next(supplier, None) if record.count("M  END") == 1 else None
            if molecule is None or (records and record is rest):
                raise InputError(f"The molecule from line {line:,} on is cut off, or not valid.")
            line += record.count("\n") + 1
            yield molecule

    with _quiet():
        return read_molecules(molecules(), None, target, reading)


def named_ids(names: pl.Series) -> pl.Series:
    """Return the names if they tell all graphs apart, and else the positions."""
    is_key = len(names) and names.drop_nulls().n_unique() == len(names)
    return (names if is_key else pl.int_range(len(names), eager=True)).rename("graph")


def _chemistry() -> Any:
    return import_extra("rdkit.Chem", "molecules", "rdkit")


def _quiet() -> Any:
    return import_extra("rdkit.rdBase", "molecules", "rdkit").BlockLogs()


def _frame(rows: Sequence[tuple[Any, ...]], *names: str) -> pl.DataFrame:
    """Make columns of the first cells. Any value that is not a whole number is kept as text."""
    columns = {}
    for cell, name in enumerate(names):
        values = [row[cell] for row in rows]
        is_whole = all(hasattr(kind, "__index__") for kind in {*map(type, values)})
        own = [int(v) for v in values if abs(v) < 1 << 63] if is_whole else []
        is_whole = len(own) == len(values)
        columns[name] = (
            pl.Series(own, dtype=pl.Int64) if is_whole else pl.Series([*map(str, values)])
        )
    return pl.DataFrame(columns).with_row_index("line")


def _attribute(owners: list[dict[Any, Any]], name: Any, option: str, reading: Reading) -> pl.Series:
    if name is not None:
        _check_known(owners, name, option)
    elif others := _names(owners) - {"weight"} if "label" not in _names(owners) else None:
        reading.notes.append(
            f"Read no labels from {listed(sorted(others, key=str))}. Name one in `{option}=`."
        )
    return column_of(option, [own.get("label" if name is None else name) for own in owners])


def _check_known(owners: list[dict[Any, Any]], name: Any, option: str) -> None:
    if owners and name not in (known := _names(owners)):
        hint = near_matches(name, sorted(known, key=str))
        raise InputError(
            f"`{option}=` names the attribute {quoted(name)}, which none has. {hint}".strip()
        )


def _names(owners: list[dict[Any, Any]]) -> set[Any]:
    return set().union(*owners)


def _weight(value: Any) -> float:
    if not (isinstance(value, Real) and abs(float(value)) < float("inf")):
        raise InputError(f"An edge has the weight {quoted(value)}, which is not a finite number.")
    return float(value)
