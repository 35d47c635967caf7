import gzip
import io
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine as pm
from patmine.io import delimited, source
from tests.support import contents

SHOP = [["crème", "green tea"], ["green tea"], ["crème", "egg", "green tea"]]
RAGGED = "green tea,crème\ngreen tea\ncrème,green tea,egg\n"
LONG = "Order,Product,Qty\n1,green tea,1\n1,crème,2\n2,green tea,1\n"
LONG += "3,crème,1\n3,green tea,5\n3,egg,1\n"
ONE_HOT = "green tea,crème,egg\n1,1,0\n1,0,0\n1,1,1\n"
CELLS = "Order,Items\n1,green tea|crème\n2,green tea\n3,crème|green tea|egg\n"
LAYOUTS = {
    "ragged": (RAGGED, {}),
    "long": (LONG, {"basket": "Order", "item": "Product", "quantity": "Qty"}),
    "long, by its names": (LONG, {}),
    "one-hot": (ONE_HOT, {}),
    "cells": (CELLS, {}),
}


def each_cell(change):
    return lambda text: "".join(
        ",".join(map(change, line.split(","))) + "\n" for line in text.splitlines()
    )


AS_SAVED = {
    "clean": str,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "decomposed accents": lambda text: text.replace("è", "e\u0300"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n"),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "quoted": each_cell('"{}"'.format),
    "spaces": each_cell(" {} ".format),
    "spaces around quotes": each_cell(' "{}" '.format),
    "separator line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "gzip": lambda text: gzip.compress(text.encode()),
}
AS_REPORTED = {
    "title": lambda text: "Sales of May\n\n" + text,
    "padded title": lambda text: "Sales of May,,\nExported:,2026-05-31,\n,,\n" + text,
    "header again": lambda text: text + text.partition("\n")[0],
}


@pytest.mark.parametrize("change", AS_SAVED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_as_people_save_them(layout, change, file):
    text, options = LAYOUTS[layout]
    assert contents(file(AS_SAVED[change](text)), **options) == SHOP


@pytest.mark.parametrize("change", AS_REPORTED)
@pytest.mark.parametrize("layout", list(LAYOUTS)[1:])
def test_tables_as_reports_print_them(layout, change, file):
    text, options = LAYOUTS[layout]
    baskets = pm.read_baskets(file(AS_REPORTED[change](text)), **options)
    assert contents(baskets) == SHOP
    assert "Set aside" in repr(baskets)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("tea,,\ntea,jam,\njam,tea,egg\n", {}, [["tea"], ["jam", "tea"], ["egg", "jam", "tea"]]),
        ("NA,null\nNA\n", {}, [["NA", "null"], ["NA"]]),
        ('"salt, coarse",tea\ntea,it\'s\n', {}, [["salt, coarse", "tea"], ["it's", "tea"]]),
        (
            "salt, coarse;tea\ntea;jam;egg\njam\n",
            {},
            [["salt, coarse", "tea"], ["egg", "jam", "tea"], ["jam"]],
        ),
        ('12" pizza,cola\ncola\n', {}, [['12" pizza', "cola"], ["cola"]]),
        ("007,7\n7\n", {}, [["007", "7"], ["7"]]),
        ("1,2,3\n2,10\n", {}, [[1, 2, 3], [2, 10]]),
        ("0,1,2\n5,7.0,\n7,5.0,9.0\n", {}, [[5, 7], [5, 7, 9]]),
        ("0,1,2\n1,2\n3\n", {}, [[0, 1, 2], [1, 2], [3]]),
        ("a,a,b\na,b,b\na\n", {}, [["a", "b"], ["a", "b"], ["a"]]),
        ("green tea\nwhole milk\n", {}, [["green tea"], ["whole milk"]]),
        ("Item 1,Item 2\ntea,jam\ntea,\n", {}, [["jam", "tea"], ["tea"]]),
        ("id,item1,item2\n7,tea,jam\n8,tea,\n", {}, [["jam", "tea"], ["tea"]]),
        ("items\ntea,jam\ntea\n", {}, [["jam", "tea"], ["tea"]]),
        ('"tea,jam"\n"tea,egg"\n"tea"\n', {}, [["jam", "tea"], ["egg", "tea"], ["tea"]]),
        ("a,b\n3,0\n0,2\n1,1\n", {}, [["a"], ["b"], ["a", "b"]]),
        ("a,b\nTrue,False\nFALSE,yes\n1.0,1\n", {}, [["a"], ["b"], ["a", "b"]]),
        ("a;b\n1,5;0\n0,0;-2\n", {}, [["a"], []]),
        (
            "a,b\nx,\n,x\nx,x\n",
            {"missing": "absent", "format": "one-hot"},
            [["a"], ["b"], ["a", "b"]],
        ),
        (",a,b\n0,1,0\n1,1,1\n2,0,1\n", {}, [["a"], ["a", "b"], ["b"]]),
        ("10,20,30\n1,0,0\n1,1,0\n", {}, [[10], [10, 20]]),
        ("1,0,0\n1,1,0\n", {}, [[1], [1, 2]]),
        ("id,items\n1,\"['a', 'b, c']\"\n2,[]\n", {}, [["a", "b, c"], []]),
        ('id,items\n1,"{a,b}"\n2,{a}\n', {}, [["a", "b"], ["a"]]),
        ("when,items\n2003,a b\n2004,a\n", {}, [["a", "b"], ["a"]]),
        (
            "who,bought\nann,a + b\nbo,a\n",
            {"item": "bought", "item_separator": "+"},
            [["a", "b"], ["a"]],
        ),
        ("1,a\n2,a\n1,b\n", {"basket": 1, "item": 2}, [["a", "b"], ["a"]]),
        (LONG, {"item": "Product"}, SHOP),
        ("tea,cart\n1,0\n0,1\n1,1\n", {}, [["tea"], ["cart"], ["cart", "tea"]]),
        ("id,items\n1,a|b\n2,a\n2,a|c\n", {}, [["a", "b"], ["a", "c"]]),
        ('id,product\n1,"a, b"\n2,c\n3,d\n', {"basket": "id"}, [["a, b"], ["c"], ["d"]]),
        (",0,1,2\n0,a,,\n1,a,b,\n2,b,a,c\n", {}, [["a"], ["a", "b"], ["a", "b", "c"]]),
        ("0,1,2\n1,,\n2,1,0\n", {}, [[1], [0, 1, 2]]),
        ("Item(s),Item 1,Item 2\n2,a,b\n1,a,\n", {}, [["a", "b"], ["a"]]),
        ("id,items\n1,['a' 'b c']\n2,['a']\n", {}, [["a", "b c"], ["a"]]),
        ("id,items\n1,[1 2]\n2,[1]\n", {}, [[1, 2], [1]]),
        ("id;items\n1;('a', \"b's\")\n2;('a',)\n", {"separator": ";"}, [["a", "b's"], ["a"]]),
        ("id\titems\n1\tfrozenset({'a', 'b'})\n2\tset()\n", {}, [["a", "b"], []]),
        ('id,items\n1,"{""a, b"",c}"\n', {}, [["a, b", "c"]]),
        ("order,product\n1,a\n,b\n,c\n2,a\n", {}, [["a", "b", "c"], ["a"]]),
        ('"V1","V2","V3"\n"a",NA,NA\n"a","b",NA\n', {}, [["a"], ["a", "b"]]),
        ("order,product\n1,a\nNULL,c\n1,b\nNULL,d\n", {}, [["a", "b"]]),
        ("order_id,a,b,All\n1,1,0,1\n2,1,1,2\nAll,2,1,3\n", {}, [["a"], ["a", "b"]]),
        ("id,a,b,Grand Total\n1,1,0,1\n2,0,1,1\nGrand Total,1,1,2\n", {}, [["a"], ["b"]]),
        ("order_id,a,b\n1,1,0\n1,0,1\n2,0,1\n", {}, [["a", "b"], ["b"]]),
        ("order|product\n---+---\n1|a\n1|b\n1 Total|\n(2 rows)\n", {}, [["a", "b"]]),
        ("order_id,product\n", {}, []),
        ("1,a\n2,b\n2,c\n3,b\n", {"basket": 1, "item": 2}, [["a"], ["b", "c"], ["b"]]),
        ("2,x,p\n7,0,a\n7,1,b\n", {"basket": [1, 2], "item": "p"}, [["a", "b"]]),
        ("x,-1,p\n7,0,a\n7,1,b\n", {"basket": 1, "item": "p"}, [["a", "b"]]),
        ("TID,Items\n1,a,b\n2,a\n", {}, [["a", "b"], ["a"]]),
        ("it's,b\nit\u2019s\nit's\n", {}, [["b", "it's"], ["it's"], ["it's"]]),
        ("T1,a,b\nT2,a\n", {"basket": 1}, [["a", "b"], ["a"]]),
        ("ORDER_ID,product\n1,a\n1,b\n", {"basket": "order id", "item": "Product"}, [["a", "b"]]),
        ("o,p,n\n1,a,1\n1,b,2\nTotal,,3\n", {"basket": "o", "item": "p"}, [["a", "b"]]),
        (
            'o,p\n1,"two\nlines"\n1,5" nail\n',
            {"basket": "o", "item": "p"},
            [['5" nail', "two\nlines"]],
        ),
        ("o,p\n007,a\n7,b\n", {"basket": "o", "item": "p"}, [["a"], ["b"]]),
        ("Title\na,b\nb\n", {"skip_rows": 1}, [["a", "b"], ["b"]]),
        ("a:b\nb\n", {"separator": ":"}, [["a", "b"], ["b"]]),
    ],
)
def test_csv(text, options, expected, file):
    assert contents(file(text), **options) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 2 3 \n\n 2  10\n", [[1, 2, 3], [2, 10]]),
        ('tea jam\n"green tea" jam\n', [["jam", "tea"], ["green tea", "jam"]]),
        ('"tea" "jam"\n"tea"\n', [["jam", "tea"], ["tea"]]),
        ("tea jam\ntea\n", [["jam", "tea"], ["tea"]]),
        ("#python #data\n#data\n", [["#data", "#python"], ["#data"]]),
        ("# made in May, by us\n1 2\n%note\n2\n", [[1, 2], [2]]),
        (
            "@CONVERTED_FROM_TEXT\n@ITEM=1=salt, coarse\n@ITEM=2=a=b\n1 2\n2\n",
            [["a=b", "salt, coarse"], ["a=b"]],
        ),
        ("5 6:571:231 340\n89:688:688\n", [[5, 6], [89]]),
    ],
)
def test_fimi_and_spmf(text, expected, file, monkeypatch):
    monkeypatch.setattr(delimited, "_BATCH_CHARACTERS", 4)
    assert contents(file(text, "data.txt")) == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        (
            "a,b\n1,0\n1,1\n,1\n0,1\n",
            {},
            "Column 'a' has a missing value in row 4.*missing=\"absent\"",
        ),
        ("a,b,a\n1,0,1\n", {}, "2 columns are named 'a'"),
        (LONG, {"basket": "Order", "item": "Prodcut"}, "Did you mean 'Product'"),
        (LONG.replace("Order", "Kunde"), {"item": "Product"}, "basket="),
        (",Kunde,Product\n0,7,a\n1,7,b\n", {}, "basket="),
        (LONG + "4,salt, coarse,1\n", {}, "Row 8 has more cells"),
        (LONG + '4,"salt,1\n5,tea,1\n', {}, "Line 8 has a quote"),
        (LONG + "4,salt,some\n", {"quantity": "Qty"}, "'some' in row 8"),
        ("Invoice,SKU,Description\n1,7,tea\n", {}, 'basket="Invoice"` and `item="SKU"'),
        ("Kunde,Ware\n1,a\n1,b\n2,a\n3,b\n", {}, "basket=.*item="),
        ("Kunde,Ware\n1,5\n1,6\n2,5\n3,6\n", {}, "basket=.*item="),
        ("1,a\n1,b\n2,a\n3,b\n", {}, "`basket=1` and `item=2`"),
        ("T1,a,b\nT2,a\nT3,b\nT4,a,c\n", {}, "`basket=1`"),
        ("Sales of May\n\na,b\nb\na\nb,c\n", {}, "skip_rows=1"),
        ("Sales of May\n1,2\n2\n1,3\n", {}, "skip_rows=1"),
        ("# May\n# By till\n" + "a,b\nb\n" * 3, {}, "skip_rows=2"),
        ("who,what\n1,a|b\n1,a|c\n", {"basket": "who", "item": "what"}, "item_separator="),
        ("Nr,a,b\n0,1,0\n1,0,1\n2,1,1\n3,1,0\n", {}, "basket="),
        ("day,a,b,c\n01.02.2020,1,0,0\n01.02.2020,0,1,1\n", {}, "'01.02.2020'"),
        ("7,a,6\n7,b,6\n8,a,1\n9,b,2\n", {}, "`basket=1` and `item=2`"),
        ("".join(f"{i // 3},{i % 7}\n" for i in range(30)), {}, "`basket=1` and `item=2`"),
        ("@relation x\n@data\n1,0\n", {}, "no @attribute line"),
        (b"BZh91AY&SY", {}, "Unpack"),
        ("ann,a\nbo,b\nbo,c\ncy,b\n", {"basket": 1, "item": 2}, "header=False"),
        ("Sales of May\n1 2\n2 3\n1 3\n", {}, "skip_rows="),
        ("1 -1 2 -1 -2\n", {}, "sequences"),
        (b"\x00\x01\x02\xff\x81", {}, "not text"),
        (gzip.compress(LONG.encode())[:-9], {}, "gzip"),
        (b"PK\x03\x04 not a workbook", {}, "workbook"),
        (b"PAR1\x15 cut short", {}, "Parquet"),
    ],
)
def test_doubt_or_damage_gets_a_message_that_names_the_cause(text, options, message, file):
    with pytest.raises(pm.InputError, match=message):
        pm.read_baskets(file(text), **options)


def test_invoice_lines_report_what_was_set_aside(file):
    baskets = pm.read_baskets(file("k,v\n1,a\n2,a\n1,b\n1,a\n,c\n3,\n"), basket="k", item="v")
    assert baskets.to_polars().rows() == [(1, ["a", "b"]), (2, ["a"]), (3, [])]
    for note in "1 line without a key", "1 repeat of an item", "1 empty basket":
        assert note in repr(baskets)


def test_returns_are_no_basket(file):
    text = "k;v;n\n1;a;2,5\n1;b;0\nC2;a;-1\nC2;b;(3)\n3;b;1.200,00\n"
    baskets = pm.read_baskets(file(text), basket="k", item="v", quantity="n")
    assert baskets.to_polars().rows() == [(1, ["a"]), (3, ["b"])]
    assert "Set aside 3 lines with no positive 'n'" in repr(baskets)


def test_labels_name_codes_without_merging_them(file):
    text = "k,code,name\n1,7,tea\n1,8,jam\n2,7,tea\n2,9,jam\n3,7,damaged\n3,10,\n"
    assert contents(file(text), basket="k", item="code", label="name") == [
        ["jam (8)", "tea"],
        ["jam (9)", "tea"],
        ["10", "tea"],
    ]


def test_letter_case_is_kept_unless_asked(file):
    path = file("Milk,tea\nmilk\n milk ,tea\n")
    assert contents(path) == [["Milk", "tea"], ["milk"], ["milk", "tea"]]
    assert "'Milk' and 'milk' differ only in letter case" in repr(pm.read_baskets(path))
    assert "ignore_case" in repr(pm.read_baskets(path))
    merged = pm.read_baskets(path, ignore_case=True)
    assert contents(merged) == [["milk", "tea"], ["milk"], ["milk", "tea"]]
    assert pm.count_itemsets(merged, min_count=1, must_contain="MILK") == 2


def test_streams_and_other_encodings(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(RAGGED.encode()))))
    assert contents("-") == contents(io.StringIO(RAGGED)) == SHOP
    assert contents(io.BytesIO("чай,мёд\n".encode("cp1251")), encoding="cp1251") == [["мёд", "чай"]]


@pytest.mark.parametrize("name", ["€", "Käse", "寿司", "Ã", "🍵", "ñ¡"])
@pytest.mark.parametrize("rows", [1, 5000])
def test_utf8_is_never_taken_for_another_encoding(name, rows, file):
    assert name in pm.read_baskets(file("x1,y2,z3\nx1\n" * rows + f"{name},x1\n")).items


def test_a_missing_file_suggests_its_neighbours(file):
    with pytest.raises(pm.InputError, match=r"Did you mean 'data\.csv'"):
        pm.read_baskets(file(RAGGED).with_name("date.csv"))


def test_input_past_the_limit_is_refused(file, monkeypatch):
    monkeypatch.setattr(source, "MOST_FILE_BYTES", 1000)
    for content in b"a,b\n" * 1000, gzip.compress(b"a,b\n" * 1000):
        with pytest.raises(pm.InputError, match="over 1,000 bytes"):
            pm.read_baskets(file(content))


FRAGMENTS = [*'ab01 ,,,;\t\n\n\n"[]{}:@#-=', "item", "order", "items", "True", "@ITEM=", "é", "\0"]


@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join).map(str.encode) | st.binary(),
    st.sampled_from(
        [
            {},
            {"basket": 1},
            {"item": 1},
            {"basket": 1, "item": 2, "quantity": 3},
            {"basket": "order", "item": "item", "label": "a"},
            {"header": True},
            *({"format": name} for name in ("spmf", "ragged", "cell", "one-hot", "json", "jsonl")),
        ]
    ),
)
def test_any_bytes_give_baskets_or_a_clear_error(content, options):
    try:
        baskets = pm.read_baskets(io.BytesIO(content), **options)
    except pm.PatmineError:
        return
    assert pm.count_itemsets(baskets, min_count=1, max_size=1) == len(baskets.items)
    assert len(baskets.to_polars()) == baskets.profile().rows


def test_a_class_stays_with_its_basket_when_only_the_items_of_a_row_are_blank(file):
    path = file("tea,jam,w,y\n1,0,2,a\n\n,,5,b\n1,1,1,c\n")
    baskets = pm.read_baskets(path, weight="w", target="y", missing="absent")
    assert baskets.to_polars()["items"].to_list() == [["tea"], [], ["jam", "tea"]]
    assert baskets.classes.to_list() == ["a", "b", "c"]
