"""Baskets from a table: choosing between its layouts, and reading each."""

import ast
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from patmine.core.arrays import Array
from patmine.core.errors import InputError, listed, quoted
from patmine.core.ragged import Ragged
from patmine.data.vocabulary import UNKNOWN
from patmine.io.amounts import MISSING, POSITIVE, UNREADABLE, ZERO, signs_of
from patmine.io.columns import Columns, are_numbered, is_item_name, is_key_name, is_list_name
from patmine.io.encode import RawBaskets, plain_values, trimmed
from patmine.io.lines import group_lines, key_frame
from patmine.io.lists import column_of
from patmine.io.onehot import check_signs, read_one_hot
from patmine.io.reading import Reading

_ITEM_SEPARATORS = "|;\n\t,"  # the least likely inside a name first
_SAMPLE = 1000


def read_table(table: Columns, reading: Reading) -> RawBaskets:
    """Read a table by the columns that the user named, or by those that leave no doubt."""
    keys = [table.position(column) for column in reading.basket]
    others = [i for i in range(len(table.names)) if i not in keys]
    if reading.item is not None:
        if reading.layout in ("ragged", "one-hot", "spmf"):
            raise InputError(f'`item=` does not go with `format="{reading.layout}"`.')
        return _read_by_item(table, keys, table.position(reading.item), reading)
    if reading.layout not in ("ragged", "one-hot"):
        named = [table.position(c) for c in (reading.label, reading.quantity) if c is not None]
        others = [i for i in others if i not in named]
        named_keys = keys or [i for i in others if is_key_name(table.names[i])]
        named_keys = [i for i in named_keys if table.names[i].strip()] or named_keys
        rest = [i for i in others if i not in named_keys] or others
        items = [i for i in rest if is_list_name(table.names[i]) or is_item_name(table.names[i])]
        items = items or (
            rest if len(rest) == 1 and named_keys and _is_bare_pair(table, keys, rest) else []
        )
        if len(items) == 1 and (keys or len(named_keys) <= 1):
            return _read_by_item(table, [i for i in named_keys if i != items[0]], items[0], reading)
        if items or named or reading.layout:
            raise _which_columns(table)
    return _read_wide(table, keys, others, reading)


def _is_bare_pair(table: Columns, keys: list[int], rest: list[int]) -> bool:
    """Whether the one column beside a key holds items, and not the ticks of a single item."""
    (column,), _ = table.load(rest)
    return column.n_unique() > 2 or UNREADABLE in signs_of(column)


def _which_columns(table: Columns) -> InputError:
    key = next(filter(is_key_name, filter(str.strip, table.names)), "NAME")
    item = next(filter(is_item_name, table.names), "NAME")
    return InputError(
        f"The table has the columns {listed(table.names)}. For a line per item, name "
        f'`basket="{key}"` and `item="{item}"`. For all of a basket\'s items in one cell, name '
        '`item=` alone. For an item in every cell, use `format="ragged"`, and for a column per '
        'item, `format="one-hot"`.'
    )


def _read_by_item(table: Columns, keys: list[int], item: int, reading: Reading) -> RawBaskets:
    """Read a table that has a column of items: one in each cell, or several."""
    extras = {
        role: table.position(column)
        for role, column in {"label": reading.label, "quantity": reading.quantity}.items()
        if column is not None
    }
    if item in keys:
        raise InputError(f"{quoted(table.names[item])} cannot be both `basket=` and `item=`.")
    if not keys and (reading.layout == "long" or extras):
        raise _which_columns(table)
    columns, row_numbers = table.load([*keys, item, *extras.values()])
    key_columns, cells = columns[: len(keys)], columns[len(keys)]
    extra = dict(zip(extras, columns[len(keys) + 1 :], strict=True))
    how = f"items from {quoted(cells.name)}"

    is_single = reading.layout == "long" or "label" in extra
    if keys and not is_single and reading.layout != "cell":
        first_keys = key_frame([column.head(100 * _SAMPLE) for column in key_columns])
        is_single = first_keys.drop_nulls().is_duplicated().any() or bool(extra)
    lists, split = _as_lists(cells, reading, is_single=is_single, is_optional=bool(keys))
    if lists is None:
        raw = RawBaskets.of(np.ones(len(cells), np.int64), cells, is_text=table.is_text)
    elif "label" in extra:
        raise InputError("`label=` needs one item on each line.")
    else:
        lengths = lists.list.len().fill_null(0).to_numpy()
        items = lists.explode(empty_as_null=False, keep_nulls=False)
        raw = RawBaskets.of(lengths, items, is_text=table.is_text or bool(split))
    if not keys:
        reading.notes.append(f"Read a basket on each row, with {how}{split}.")
        return replace(raw, keys=table.index)

    names = listed(column.name for column in key_columns)
    reading.notes.append(f"Read lines into baskets by {names}, with {how}{split}.")
    is_kept = np.ones(len(cells), bool)
    if "quantity" in extra:
        signs = signs_of(extra["quantity"])
        check_signs(signs, extra["quantity"], row_numbers, reading)
        is_kept = signs == POSITIVE
        reading.set_aside(
            int((~is_kept).sum()), f"line with no positive {extra['quantity'].name!r}"
        )
    if "label" in extra:
        labels = trimmed(plain_values(extra["label"]).cast(pl.String))
        pairs = pl.DataFrame({"position": raw.rows.values, "label": labels}).filter(is_kept)
        pairs = pairs.filter(pl.col("position") != UNKNOWN)
        raw = replace(raw, labels=pairs.group_by("position", "label").len("lines"))
    return group_lines(raw, key_columns, is_kept, table.is_text, reading)


def _as_lists(
    cells: pl.Series, reading: Reading, *, is_single: bool, is_optional: bool
) -> tuple[pl.Series | None, str]:
    """Split cells that hold several items, and say how. None means one item in each."""
    if isinstance(cells.dtype, pl.List | pl.Array):
        return cells.cast(pl.List(cells.dtype.inner)), ""
    if is_single and not reading.item_separator:
        return None, ""
    texts = trimmed(plain_values(cells).cast(pl.String))
    sample = texts.drop_nulls().head(_SAMPLE)
    if len(sample) and sample.str.contains(r"""^\[\s*(\]|['"\d].*\])$""").all():
        return column_of(cells.name, [_literal(text) for text in texts]), ""
    if len(sample) and sample.str.contains(r"(?s)^(\{.*\}|\[.*\])$").all():
        texts = texts.str.strip_chars_start("{[").str.strip_chars_end("}]")
    uses = {mark: sample.str.contains(mark, literal=True).sum() for mark in _ITEM_SEPARATORS}
    likely = (mark for mark, cells in uses.items() if cells and 2 * cells >= max(uses.values()))
    separator = reading.item_separator or next(likely, None)
    has_spaces = sample.str.contains(" ").any()
    are_numbers = sample.str.contains(r"^[\d ]+$").all()
    if not separator and has_spaces and (is_list_name(cells.name) or are_numbers or reading.layout):
        separator = " "
    if not is_optional and not reading.item_separator and not reading.layout:
        # A stray comma in a column of single names must not make baskets of their halves.
        is_common = 5 * sample.str.contains(separator or "\0", literal=True).sum() >= len(sample)
        if not is_list_name(cells.name) and not (separator and is_common):
            raise InputError(
                f"Each cell of {quoted(cells.name)} seems to be one item. Name the column that "
                "groups them with `basket=`, or what divides a cell with `item_separator=`."
            )
    if not separator:
        return None, ""
    return texts.str.split(separator), f", split at {separator!r}"


def _literal(text: str | None) -> object:
    try:
        return ast.literal_eval(text or "[]")
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise InputError(f"The cell {quoted(text)} is not a list of items.") from None


def _read_wide(table: Columns, keys: list[int], others: list[int], reading: Reading) -> RawBaskets:
    """Read a table whose baskets run across its columns."""
    if reading.label is not None or reading.quantity is not None:
        raise InputError("`label=` and `quantity=` need a line per item: name `item=` too.")
    loaded, row_numbers = table.load([*keys, *others])
    key_columns, columns = loaded[: len(keys)], loaded[len(keys) :]
    # Spreadsheets save blank columns with no name.
    columns = [c for c in columns if c.name or c.null_count() < len(c)]
    lists = [c for c in columns if isinstance(c.dtype, pl.List | pl.Array)]
    if len(lists) == 1 and not reading.layout:
        return _read_by_item(table, keys, table.position(lists[0].name), reading)
    if not keys:
        key_columns = [c for c in columns if is_key_name(c.name) and _is_varied(c)][-1:]
        columns = [c for c in columns if not (is_key_name(c.name) and _is_varied(c))]
    if not columns:
        raise _which_columns(table)

    if (reading.layout or _wide_layout(table, columns, bool(key_columns))) == "one-hot":
        raw = read_one_hot(columns, row_numbers, reading)
    else:
        reading.notes.append("Read a basket on each row, with an item in each cell.")
        raw = _read_cells(columns, table.is_text)
    if not key_columns:
        return replace(raw, keys=table.index)
    reading.notes.append(f"Took the baskets' ids from {listed(c.name for c in key_columns)}.")
    return group_lines(raw, key_columns, np.ones(len(raw.rows), bool), table.is_text, reading)


def _is_varied(column: pl.Series) -> bool:
    """Whether a column can be ids, and not the ticks of an item called "order" or "bill"."""
    return column.dtype.is_nested() or not column.name or 2 * column.n_unique() > len(column)


def _wide_layout(table: Columns, columns: Sequence[pl.Series], has_key: bool) -> str:
    head = [column.head(_SAMPLE) for column in columns[:_SAMPLE]]
    if any(column.dtype.is_nested() for column in head):
        raise _which_columns(table)
    cells = pl.concat([plain_values(column).cast(pl.String) for column in head])
    signs = signs_of(cells).reshape(len(head), -1)
    is_numbered = are_numbered([column.name for column in columns])
    if np.count_nonzero((signs == UNREADABLE).any(axis=1)) * 4 > len(head):
        if is_numbered:
            return "ragged"
        raise _which_columns(table)
    if cells.drop_nulls().n_unique() <= 2 and not cells.str.contains("[2-9]").any():
        return "one-hot"
    # Baskets of item numbers fill their cells from the left, and hold a 0 once at most.
    is_left_packed = (np.diff((signs == MISSING).astype(np.int8), axis=0) >= 0).all()
    most_zeros = np.count_nonzero(signs == ZERO, axis=0).max()
    if is_numbered and MISSING in signs and is_left_packed and most_zeros < 2:
        return "ragged"
    # Numbers that are never 0 are more likely ids than quantities.
    is_there = np.isin(signs, (POSITIVE, UNREADABLE))
    looks_like_ids = not has_key and head[0].n_unique() > 2 and is_there[0].all()
    if looks_like_ids or is_there.all():
        raise _which_columns(table)
    return "one-hot"


def _read_cells(columns: Sequence[pl.Series], is_text: bool) -> RawBaskets:
    plain = [plain_values(column) for column in columns]
    dtype = pl.String if any(c.dtype == pl.String and c.count() for c in plain) else pl.Int64
    items = pl.concat([column.drop_nulls().cast(dtype) for column in plain])
    rows: Array = np.concatenate([column.is_not_null().arg_true().to_numpy() for column in plain])
    raw = RawBaskets.of(np.array([len(items)]), items, is_text=is_text)
    return replace(raw, rows=Ragged.from_pairs(rows, raw.rows.values, len(columns[0])))
