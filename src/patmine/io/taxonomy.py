"""Reading a taxonomy, and matching it to the items of some baskets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from patmine.core.arrays import int32s
from patmine.core.errors import InputError, OptionError, counted, listed
from patmine.core.names import bare
from patmine.core.ragged import Ragged
from patmine.data.baskets import Baskets
from patmine.data.taxonomy import with_ancestors
from patmine.data.vocabulary import UNKNOWN, Vocabulary
from patmine.io.attributes import codes_of_cells
from patmine.io.encode import as_integers_if_all, plain_values, trimmed
from patmine.io.opening import open_table
from patmine.io.reading import Reading

Edges = list[tuple[str, str]]
# Not "NA", which is as often a region.
_NO_GROUP = {"null", "nan", "none", "n/a", "#n/a", "<na>", "\\n"}


def with_taxonomy(baskets: Baskets, source: Any) -> tuple[Baskets, list[str]]:
    """Add to each basket the ancestors of its items. Also return what a user should know.

    `source` maps children to parents, or is a table with a ``parent`` column, or is a table with a
    column of items and one for each level above them.
    """
    if baskets.vocabulary.are_conditions:
        raise OptionError("`taxonomy=` is for the items of baskets, not the conditions of a table.")
    try:
        edges = _edges(_columns(source, baskets), baskets)
        ancestors = _ancestors(edges)
    except InputError as error:
        raise InputError(f"In the taxonomy: {error}") from None
    items = baskets.items.cast(pl.String)
    if len(strays := [item for item in items if item not in ancestors]) == len(items) > 0:
        raise InputError(
            f"The taxonomy names no item of the baskets, such as {listed(items.head(3), 'or')}."
        )
    if len(items) and not any(map(ancestors.get, items)):
        raise InputError(
            "The taxonomy has nothing above the items of the baskets. It goes from each child to "
            'its parent, like {"tea": "drink"}.'
        )
    names = pl.Series([*ancestors, *strays], dtype=pl.String)
    vocabulary = Vocabulary.of(names if baskets.vocabulary.is_text else as_integers_if_all(names))
    names = vocabulary.names.cast(pl.String)
    rows = [sorted(ancestors.get(name, ())) for name in names]
    codes = vocabulary.codes_of(pl.Series([name for row in rows for name in row], dtype=pl.String))
    own_codes = baskets.vocabulary.labelled
    vocabulary = replace(
        vocabulary,
        labelled=None if own_codes is None else names.replace(baskets.vocabulary.names, own_codes),
        habits=baskets.vocabulary.habits,
        ancestors=Ragged.from_lengths([*map(len, rows)], int32s(codes)),
    )
    lacking = f"{counted(len(strays), 'item')}, kept at level 1: {listed(strays, most=3)}"
    note = f"The taxonomy lacks {lacking}."
    return with_ancestors(baskets, vocabulary), [note] * bool(strays)


def _columns(source: Any, baskets: Baskets) -> list[pl.Series]:
    if isinstance(source, Mapping) and not _is_table(source):
        pairs = [
            (str(child), str(parent))
            for child, parents in source.items()
            for parent in (parents if _is_several(parents) else [parents])
            if parent is not None
        ]
        source = pl.DataFrame(pairs, {"child": pl.String, "parent": pl.String}, orient="row")
    elif isinstance(source, list) and all(isinstance(e, tuple) and len(e) == 2 for e in source):
        source = [{"child": str(child), "parent": str(parent)} for child, parent in source]
    table = open_table(source, Reading(header=True))
    if len(table.names) < 2:
        raise InputError("It needs a column of items, and one or more of what lies above them.")
    columns = [plain_values(c).cast(pl.String) for c in table.load(range(len(table.names)))[0]]
    if table.is_text and _matches(pl.Series(table.names), baskets):  # that was no header
        columns = [
            pl.Series(f"column {place + 1}", [column.name, *column], pl.String)
            for place, column in enumerate(columns)
        ]
    return [trimmed(column).str.normalize("NFC") for column in columns]


def _is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _is_table(source: Mapping[Any, Any]) -> bool:
    return any(name in ("item", "child", "parent") and _is_several(source[name]) for name in source)


def _matches(cells: pl.Series, baskets: Baskets) -> int:
    codes = codes_of_cells(cells.drop_nulls().unique(), baskets.vocabulary)
    return int(np.count_nonzero(baskets.item_counts[codes[codes != UNKNOWN]]))


def _as_group(cell: str | None, spellings: dict[str, str]) -> str | None:
    """Spell a group as it was first spelt, whatever its letter case and spacing."""
    if cell is None or cell.casefold() in _NO_GROUP:
        return None
    return spellings.setdefault(" ".join(cell.casefold().split()), cell)


def _as_items(cells: pl.Series, baskets: Baskets, spellings: dict[str, str]) -> list[Any]:
    """Spell the cells that name an item as the baskets do, and the others as groups."""
    names = [*baskets.vocabulary.names.cast(pl.String), None]
    codes = codes_of_cells(cells, baskets.vocabulary)
    coded = zip(codes.tolist(), cells, strict=True)
    return [names[code] or _as_group(cell, spellings) for code, cell in coded]


def _by_name(
    children: pl.Series, parents: pl.Series, others: list[pl.Series]
) -> tuple[pl.Series, pl.Series]:
    """Name the parents that are given as ids from another column. Namesakes keep their ids."""
    ids = max([children, *others], key=lambda column: len({*column} & {*parents} - {None}))
    if ids is children:
        return children, parents
    is_namesake = ids.is_in(parents.implode()) & children.is_duplicated()
    names = (children + " (" + ids + ")").zip_with(is_namesake.fill_null(False), children)
    known = {key: name for key, name in zip(ids, names, strict=True) if key}
    return names, pl.Series([known.get(key, key) for key in parents], dtype=pl.String)


def _edges(columns: list[pl.Series], baskets: Baskets) -> Edges:
    parents = next((c for c in columns if bare(c.name).removesuffix("id") == "parent"), None)
    others = [column for column in columns if column is not parents]
    items = max(others, key=lambda column: _matches(column, baskets))
    spellings: dict[str, str] = {}
    if parents is not None:
        names = _as_items(pl.concat(_by_name(items, parents, others)), baskets, spellings)
        pairs = list(zip(names[: len(items)], names[len(items) :], strict=True))
        # A group that is its own parent is at the top.
        groups = {parent for child, parent in pairs if child != parent}
        groups -= {*baskets.items.cast(pl.String)}
        return [(c, p) for c, p in pairs if c and p and not (c == p and c in groups)]
    above = [
        pl.Series(column.name, [_as_group(cell, spellings) for cell in column], pl.String)
        for column in (others[::-1] if items is others[-1] else others)
        if column is not items
    ]
    above.sort(key=lambda column: -column.drop_nulls().n_unique())
    leaves = _as_items(items, baskets, spellings)
    taken = {*baskets.items.cast(pl.String)}
    taken |= set() if baskets.vocabulary.labelled is None else {*baskets.vocabulary.labelled}
    # With one column above them, the names in the first may be groups, but numbers are only ids.
    if len(above) > 1 or as_integers_if_all(items).dtype != pl.String:
        taken |= {*filter(None, leaves)}
    return _along_paths(leaves, above, {name.casefold() for name in taken})


def _along_paths(leaves: list[Any], above: list[pl.Series], taken: set[str]) -> Edges:
    """Join each item to the groups on its row. A group is known by its whole path to the top."""
    paths = [
        tuple((column.name, cell) for column, cell in zip(above, cells, strict=True) if cell)
        for cells in zip(*above, strict=True)
    ]
    groups = {path[start:] for path in paths for start in range(len(path))}
    uses = Counter(key for (own, *_) in groups for key in (own, own[1]))

    def name(group: tuple[tuple[str, str], ...]) -> str:
        (column, cell), *higher = group
        if uses[column, cell] > 1 and higher:
            return f"{cell} ({', '.join(cell for _, cell in higher)})"
        return f"{cell} ({column})" if uses[cell] > 1 or cell.casefold() in taken else cell

    names = {group: name(group) for group in groups}
    chains = (
        [leaf, *(names[path[start:]] for start in range(len(path)))]
        for leaf, path in zip(leaves, paths, strict=True)
    )
    return [edge for chain in chains for edge in pairwise(chain) if edge[0]]


def _ancestors(edges: Edges) -> dict[str, set[str]]:
    parents, ancestors = defaultdict(list), dict[str, set[str]]()
    for child, parent in dict.fromkeys(edges):
        parents[child].append(parent)
    try:
        for node in TopologicalSorter(parents).static_order():
            own = parents.get(node, [])
            ancestors[node] = set(own).union(*(ancestors[parent] for parent in own))
    except CycleError as error:
        raise InputError(f"An item lies above itself: {listed(error.args[1][1:])}.") from None
    return ancestors
