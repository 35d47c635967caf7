import json
import sys
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from scipy import sparse

import patmine as pm
from patmine.io import encode
from tests.support import contents

SHOP = [["jam", "tea"], ["tea"], ["egg", "jam", "tea"]]
LINES = {"order": [7, 8, 7, 9, 9, 9], "product": ["tea", "tea", "jam", "jam", "tea", "egg"]}
RECORDS = pl.DataFrame(LINES).to_dicts()
TICKS = {"egg": [0, 0, 1], "jam": [2, 0, 1], "tea": [1, 1, 1]}
MATRIX = pl.DataFrame(TICKS).to_numpy()
PADDED = [["jam", "tea", None], ["tea", None, None], ["egg", "jam", "tea"]]

SOURCES = {
    "lists": lambda: SHOP,
    "one-pass iterator": lambda: (iter(basket) for basket in SHOP),
    "sets": lambda: map(set, SHOP),
    "padded lists": lambda: PADDED,
    "array of text": lambda: np.array(PADDED, object),
    "ids to baskets": lambda: dict(zip("xyz", SHOP, strict=True)),
    "columns": lambda: LINES,
    "columns of ticks": lambda: {name: np.sign(ticks) for name, ticks in TICKS.items()},
    "records": lambda: iter(RECORDS),
    "polars long": lambda: pl.DataFrame(LINES),
    "polars categories": lambda: pl.DataFrame(LINES).cast({"product": pl.Categorical}),
    "polars lazy": lambda: pl.LazyFrame(LINES),
    "polars lists": lambda: pl.DataFrame({"day": [1, 1, 2], "bought": SHOP}),
    "polars series": lambda: pl.Series(SHOP),
    "polars quantities": lambda: pl.DataFrame(TICKS),
    "polars Booleans": lambda: pl.DataFrame(TICKS).cast(pl.Boolean),
    "polars floats": lambda: pl.DataFrame(TICKS).cast(pl.Float32),
    "own frame": lambda: pm.read_baskets(SHOP).to_polars(),
    "arrow table": lambda: pa.table(LINES),
    "arrow reader": lambda: pa.table(LINES).to_reader(),
    "arrow lists": lambda: pa.array(SHOP),
    "pandas long": lambda: pd.DataFrame(LINES),
    "pandas objects": lambda: pd.DataFrame(LINES, dtype=object),
    "pandas grouped": lambda: pd.DataFrame(LINES).groupby("order")["product"].apply(list),
    "pandas crosstab": lambda: pd.crosstab(LINES["order"], LINES["product"]),
    "pandas Booleans": lambda: pd.DataFrame(TICKS).astype(bool),
    "pandas sparse": lambda: pd.DataFrame(TICKS).astype(pd.SparseDtype(int, 0)),
    "pandas padded": lambda: pd.DataFrame(PADDED),
    "pandas margins": lambda: pd.crosstab(LINES["order"], LINES["product"], margins=True),
    "pandas to_dict": lambda: pd.DataFrame(LINES).to_dict(),
    "pandas lists": lambda: pd.DataFrame({"bought": SHOP}),
}


@pytest.mark.parametrize("name", SOURCES)
def test_objects_need_no_options(name):
    assert contents(SOURCES[name]()) == SHOP


@pytest.mark.parametrize(
    "kind", [np.asarray, sparse.csr_array, sparse.csc_matrix, sparse.dok_array]
)
def test_matrices_number_their_items(kind):
    assert contents(kind(MATRIX)) == [[1, 2], [2], [0, 1, 2]]


def test_a_huge_sparse_matrix_stays_sparse():
    matrix = sparse.coo_array(([1, 0, 1], ([0, 0, 5], [9, 4, 999_999])), shape=(10**6, 10**6))
    assert pm.read_baskets(matrix).summary == "1,000,000 baskets, 2 items"
    with pytest.raises(pm.InputError, match="the limit"):
        pm.read_baskets(sparse.coo_array((10**11, 2)))


def test_negative_numbers_are_absent_with_a_notice():
    for data in (
        pl.DataFrame({"a": [1, -1, 0], "b": [0, 1, 0]}),
        np.array([[1, 0], [-1, 1], [0, 0]]),
    ):
        baskets = pm.read_baskets(data)
        assert [len(basket) for basket in contents(baskets)] == [1, 1, 0]
        assert "1 negative number" in repr(baskets)


@pytest.mark.parametrize("frame", [pl.DataFrame, pd.DataFrame, pa.table])
def test_a_missing_tick_is_never_present(frame):
    data = frame({"a": [1, 1, None, 0], "b": [0, 1, 1, 1]})
    with pytest.raises(pm.InputError, match=r"Column 'a'.*missing=\"absent\""):
        pm.read_baskets(data)
    assert contents(data, missing="absent") == [["a"], ["a", "b"], ["b"], ["b"]]


def test_ids_come_from_the_key_or_the_index():
    for name in "pandas long", "pandas grouped", "pandas crosstab", "records":
        assert pm.read_baskets(SOURCES[name]()).ids.to_list() == [7, 8, 9]
    indexed = pd.DataFrame(LINES).set_index("order")
    assert contents(indexed, basket="order", item="product") == SHOP


def test_tuples_as_lines():
    pairs = list(zip(*LINES.values(), strict=True))
    assert contents(pairs, basket=1, item=2) == SHOP
    assert contents(map(namedtuple("Line", "a b")._make, pairs), basket="a", item="b") == SHOP


def test_repeats_and_blanks_are_dropped_across_pieces(monkeypatch):
    monkeypatch.setattr(encode, "_PIECE", 1)
    rows = np.random.default_rng(0).choice([None, 1, 2, 3], (500, 5)).tolist()
    assert contents(rows) == [sorted(set(row) - {None}) for row in rows]


def test_the_callers_data_is_not_changed():
    matrix, lists = sparse.csr_array(MATRIX), pl.Series([[3, 1, 3], [2]], dtype=pl.List(pl.Int32))
    assert contents(matrix)
    assert contents(lists)
    assert (matrix.toarray() == MATRIX).all()
    assert lists.to_list() == [[3, 1, 3], [2]]


def test_types_of_item():
    assert contents([[1, "x"], [1]]) == [["1", "x"], ["1"]]
    assert contents([[np.int8(1), 2.0, float("nan")], [1, None]]) == [[1, 2], [1]]
    assert contents([["1", "2"]]) == [["1", "2"]]
    assert contents(pd.DataFrame({"order": [1, 1, 2], "sku": [5, 6, None]})) == [[5, 6], []]
    assert contents(np.array([[5, 6], [6, 7]]), format="ragged") == [[5, 6], [6, 7]]
    assert contents(MATRIX.tolist(), format="one-hot") == contents(MATRIX)
    assert contents([]) == []


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (["tea", "jam"], "Basket 0 is 'tea', not a list"),
        ([["tea"], 5], "Basket 1 is 5"),
        (pd.Series(["tea,jam"]), "item_separator="),
        ([[1, "1"]], "1 and '1'"),
        (pd.DataFrame({"order": [1, 2], "item": [1, "1"]}), "1 and '1'"),
        ([[["tea"]]], "a name or a number"),
        (pd.DataFrame([[1, 0]], columns=["a", "a"]), "named 'a'"),
        (pa.table([[1], [0]], names=["a", "a"]), "named 'a'"),
        (pl.DataFrame({"user": [1, 1, 2, 3], "film": [5, 6, 5, 7]}), "basket="),
        (np.array([[5, 6], [6, 7]]), 'format="ragged"'),
        (np.array([[1, np.nan], [0, 1]]), "missing="),
        (np.zeros(3), "two dimensions"),
        (pd.get_dummies(pd.DataFrame(LINES).set_index("order")["product"]), 'basket="order"'),
        (pd.DataFrame(LINES).to_numpy(), "`basket=1` and `item=2`"),
        ([[True, False, False], [False, True, True]], 'format="one-hot"'),
        (np.ma.masked_equal([[1, 0, 0], [9, 0, 0]], 9), "missing="),
        (None, "Cannot read baskets from None"),
    ],
)
def test_bad_objects(data, message):
    with pytest.raises(pm.InputError, match=message):
        pm.read_baskets(data)


@pytest.mark.parametrize(
    "document",
    [SHOP, RECORDS, LINES, {"made": "May", "lines": RECORDS}, [{"items": items} for items in SHOP]],
)
def test_json(document, file):
    assert contents(file(json.dumps(document, indent=1), "data.json")) == SHOP
    assert contents(file(json.dumps(document), "no suffix")) == SHOP
    if isinstance(document, list):
        assert contents(file(json.dumps(document), "array.jsonl")) == SHOP
        assert contents(file("\r\n\r\n".join(map(json.dumps, document)), "data.jsonl")) == SHOP


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table"])
def test_json_as_pandas_writes_it(orient, file):
    assert contents(file(pd.DataFrame(LINES).to_json(orient=orient), "data.json")) == SHOP


def test_a_pandas_index_in_parquet_gives_the_ids(tmp_path):
    pd.DataFrame(TICKS, index=[4, 9, 5]).to_parquet(tmp_path / "data.parquet")
    assert pm.read_baskets(tmp_path / "data.parquet").to_polars().rows() == list(
        zip([4, 9, 5], SHOP, strict=True)
    )


@pytest.mark.parametrize(
    "options", [{"basket": pd.Series([1])}, {"basket": 1.5}, {"item_separator": 3}]
)
def test_options_of_the_wrong_type(options):
    with pytest.raises(pm.OptionError):
        pm.read_baskets(LINES, **options)


@pytest.mark.parametrize("text", ['["a"]\n["b",\n', "[" * 100_000])
def test_bad_json(text, file):
    with pytest.raises(pm.InputError, match="not valid JSON"):
        pm.read_baskets(file(text, "data.jsonl"))


@pytest.mark.parametrize("columns", [LINES, TICKS, {"bought": SHOP}])
def test_parquet(columns, tmp_path):
    pl.DataFrame(columns).write_parquet(tmp_path / "data.parquet")
    assert contents(tmp_path / "data.parquet") == SHOP


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def test_excel(tmp_path, monkeypatch):
    lines = [["Sales of May"], [], list(LINES), *zip(*LINES.values(), strict=True)]
    path = workbook(tmp_path / "data.xlsx", notes=[["Made in May"]], lines=lines, ragged=SHOP)
    assert contents(path, basket="Order", item="Product") == contents(path, sheet="ragged") == SHOP
    assert pm.read_baskets(path, sheet=2).ids.to_list() == [7, 8, 9]
    with pytest.raises(pm.InputError, match="sheet="):
        pm.read_baskets(path)
    monkeypatch.setitem(sys.modules, "fastexcel", None)
    with pytest.raises(pm.PatmineError, match="pip install fastexcel"):
        pm.read_baskets(path)
