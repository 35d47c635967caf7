import textwrap

import pandas as pd
import polars as pl
import pytest

import patmine as pm
from patmine.io.labels import read_labels

TEXTS = ["Green tea, with milk.", "A pot of green tea", "Black coffee; no sugar"]
WORDS = [text.lower().replace(",", "").replace(".", "").replace(";", "").split() for text in TEXTS]


def chunks(data, **options):
    texts = pm.read_texts(data, **options)
    names = [*texts.vocabulary.names, "|"]
    return " ".join(names[code] for code in texts.tokens.values).removesuffix(" |")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Real\u2011time (soft) jobs - don\u2019t wait", "real-time | soft | jobs | don't wait"),
        ("Pay 1,250.50 now. 'Or' else-", "pay 1,250.50 now | or | else"),
        ("Зелёный чай, Ελλάδα", "зелёный чай | ελλάδα"),
        ("नई दिल्ली। भारत", "नई दिल्ली | भारत"),
        ("الشاي الأخضر، 녹차 한잔", "الشاي الأخضر | 녹차 한잔"),
        ("Cafe\u0301\u00a0café \ufb01ne co\u00adop", "café café fine coop"),
        ("hot \u2615\ufe0f tea\nnow \ud800", "hot | tea | now"),
    ],
)
def test_words_and_chunks_in_any_script(text, expected):
    assert chunks([text]) == expected


def test_batches_share_their_words():
    texts = [f"w{i % 1000} and W{i % 7}." for i in range(80_000)]
    words = pm.read_texts(texts).to_polars()["words"].to_list()
    assert words == [text.lower()[:-1].split() for text in texts]


def test_case_stems_and_tokenizers():
    assert chunks(["US us"], keep_case=True) == "US us"
    assert chunks(["nets net nets running"], stem="english") == "nets nets nets running"
    assert chunks(["C++ code, e-mail"], tokenizer=r"[\w+-]+") == "c++ code | e-mail"
    assert chunks(["绿茶。好"], tokenizer=list) == "绿 茶 | 好"
    assert chunks([["New York", ",", "NY"], None]) == "new york | ny"
    assert "no spaces" in repr(pm.read_texts(["我们今天下午一起去喝绿茶。"]))


def test_every_source_gives_the_same_words(tmp_path):
    frame = pl.DataFrame({"key": [7, 8, 9], "body": TEXTS, "stars": ["a b", "c", "d"]})
    (tmp_path / "lines.txt").write_text("\r\n\r\n".join(TEXTS), "utf-16")
    frame.write_csv(tmp_path / "table.csv", separator=";")
    frame.select("body").write_csv(tmp_path / "column.csv")
    frame.write_ndjson(tmp_path / "rows.jsonl")
    (folder := tmp_path / "folder").mkdir()
    for name, text in zip(
        ["a.txt", "b.md", "c", ".hidden", "d.png"], [*TEXTS, "x", "y"], strict=True
    ):
        (folder / name).write_text(text)
    sources = [*tmp_path.iterdir(), frame, frame["body"], frame.to_pandas(), frame.to_dicts()]
    sources += [iter(TEXTS), dict(enumerate(TEXTS)), pd.Series([*TEXTS, None]), WORDS]
    for source in sources:
        assert pm.read_texts(source).to_polars()["words"].to_list() == WORDS, source
    (folder / "empty.txt").touch()
    assert len(pm.read_texts([folder, tmp_path / "table.csv"])) == 6
    assert pm.read_texts(folder).ids.to_list() == ["a.txt", "b.md", "c"]
    assert pm.read_texts(tmp_path / "table.csv", id="key").ids.to_list() == [7, 8, 9]
    assert chunks(frame[:1], text=["stars", "body"]) == "a b | green tea | with milk"


def test_wrapped_prose_is_read_by_paragraph(tmp_path):
    paragraphs = pm.datasets.articles(5)["text"].to_list()
    (path := tmp_path / "book.txt").write_text("\n\n".join(map(textwrap.fill, paragraphs)))
    assert chunks(path) == chunks([path]) == chunks(paragraphs)
    assert [len(pm.read_texts(path, split=split)) for split in ("auto", "files")] == [5, 1]
    assert len(pm.read_texts(path, split="lines")) == 15


def test_stop_words_are_english_only_for_english(tmp_path):
    assert pm.read_texts(pm.datasets.articles(9)).is_stop.any()
    assert not pm.read_texts(["On a vu un but en or, et on a ri."]).is_stop.any()
    (tmp_path / "stop.txt").write_text("Un\nEN\n")
    assert pm.read_texts(["un but en or"], stop_words=tmp_path / "stop.txt").is_stop.sum() == 2


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("the quick brown fox jumps.", {}, "in a list"),
        ([], {}, "no texts"),
        (["...", None], {}, "no words"),
        (["tea", 7], {}, "not 7"),
        ({"a": TEXTS, "b": TEXTS}, {}, "'a' or 'b'"),
        ({"a": ["x"], "b": [1]}, {}, "No column has"),
        ({"body": TEXTS}, {"text": "bdy"}, "Did you mean 'body'"),
        ({"n": [1, 2]}, {"text": "n"}, "not text"),
        (TEXTS, {"tokenizer": "("}, "regular expression"),
        (TEXTS, {"tokenizer": str.lower}, "list of strings"),
        (TEXTS, {"stem": "englsh"}, "Did you mean 'english'"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(pm.PatmineError, match=message):
        pm.read_texts(data, **options)


def test_labels_are_read_as_people_save_them(tmp_path):
    path = tmp_path / "labels.csv"
    for text in (
        "green tea\t1\nof the\t0\n",
        'Labels\nphrase;label\n\n"green tea";"YES"\nof the ; no;',
    ):
        path.write_text(text)
        assert read_labels(path) == {"green tea": True, "of the": False}
    path.write_text("green tea,1\nof the,maybe")
    with pytest.raises(pm.InputError, match="maybe"):
        read_labels(path)


@pytest.mark.parametrize("rows", [TEXTS, ["Tea, please", "Milk, too", "No, thanks"]])
def test_the_commas_of_a_single_column_need_no_quotes(rows, file):
    assert chunks(file("\n".join(["review", *rows]), "a.csv")) == chunks(rows)


def test_rows_above_the_header_are_counted(file):
    texts = pm.read_texts(
        file("Reviews\nof May\nid,body\n1,green tea\n2,black tea\n3,no tea", "a.csv")
    )
    assert "Set aside 2 rows above the header." in texts.notes


def test_a_file_may_have_a_name_in_no_encoding(tmp_path):
    try:
        (tmp_path / "caf\udce9.txt").write_text("green tea")
    except OSError:
        pytest.skip("This file system takes only Unicode.")
    assert pm.read_texts(tmp_path).ids.to_list() == [r"caf\xe9.txt"]


def test_a_mapping_may_lack_a_text():
    assert pm.read_texts({"a": None, "b": "green tea"}).ids.to_list() == ["b"]


def test_no_phrase_crosses_a_line_or_a_column_with_a_tokenizer():
    apart = chunks(["green. tea"])
    assert chunks(["green\ntea"], tokenizer=r"\w+") == apart
    assert chunks({"a": ["green"], "b": ["tea"]}, text=["a", "b"], tokenizer=str.split) == apart


def test_turkish_capitals_and_hebrew_apostrophes():
    words = pm.read_texts(["İki iki", "ג\u05f3ל צה\u05f4ל"]).to_polars()["words"].to_list()
    assert words == [["iki", "iki"], ["ג\u05f3ל", "צה\u05f4ל"]]


def test_phrases_of_a_column_segment_texts_that_have_none(tmp_path):
    found = pm.mine_phrases({"body": TEXTS * 3, "other": ["a b c d"] * 9}, text="body")
    (path := tmp_path / "a.md").write_text("green tea")
    table = {"body": ["green tea"], "other": ["a b c d e f"]}
    for data in tmp_path, path, [path], pd.Series(["green tea"]), table:
        assert found.segment(data)["units"].to_list() == [["green tea"]]
