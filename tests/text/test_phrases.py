from collections import Counter

import numpy as np
import polars as pl
import pytest

import patmine as pm
from patmine.cli import run
from patmine.datasets.prose import _SUBJECTS
from patmine.viz.sentences import sentences_of

ARTICLES = pm.datasets.articles()
PLANTED = {subject: set(phrases.split(", ")) for subject, (phrases, _) in _SUBJECTS.items()}
ALL_PLANTED = set().union(*PLANTED.values())
GOOD = sorted(PLANTED["cooking"] | PLANTED["space"])
BAD = [
    "the goal",
    "oil and",
    "in the",
    "of light",
    "is new",
    "star on",
    "a black",
    "on salt",
    "loan with",
]
LABELS = dict.fromkeys(GOOD, 1) | dict.fromkeys(BAD, 0)
TOPIC_METHODS = ["phrase-lda", "kert", "turbo-topics"]
QUERIES = [("phrases", {"method": method}) for method in ("topmine", "frequent")]
QUERIES += [("phrases", {"method": "segphrase", "labels": LABELS})]
QUERIES += [
    ("topics", {"method": method, "topics": 4, "rounds": 50, "min_completeness": 0.3})
    for method in TOPIC_METHODS
]


def spelt(found):
    return found.to_text()["pattern"].to_list()


def test_occurrences_overlap_and_may_outnumber_the_texts(tmp_path):
    pm.mine_phrases(["a a a"], method="frequent", min_count=2).save(tmp_path / "found.parquet")
    (row,) = pm.load(tmp_path / "found.parquet")
    assert (row["pattern"], row["count"], row["text_count"]) == (["a", "a"], 2, 1)


def test_topmine_finds_the_planted_phrases_on_any_threads():
    found = pm.mine_phrases(ARTICLES)
    assert set(spelt(found)) == ALL_PLANTED
    many = pm.read_texts(pm.datasets.articles(4000))
    one, two = (pm.mine_phrases(many, threads=n, top=None).to_polars() for n in (1, 2))
    assert one.equals(two)


@pytest.mark.parametrize("method", ["segphrase", "segphrase+"])
def test_segphrase_learns_the_phrases_that_have_no_label(method):
    found = pm.mine_phrases(ARTICLES, method=method, labels=LABELS | {"no such": 1}, top=None)
    assert (found.column("usage") <= found.column("count")).all()
    assert set(spelt(found.filter("quality > 0.5 and usage > 20"))) == ALL_PLANTED
    assert "Set aside 2 " in found.header()
    units = found.segment(["Our central bank saw a yellow card"])["units"].to_list()
    assert units == [["our", "central bank", "saw", "a", "yellow card"]]


@pytest.mark.parametrize("method", TOPIC_METHODS)
def test_planted_topics_are_recovered(method):
    # KERT's sets suit short texts.
    texts = (
        ARTICLES.with_columns(pl.col("text").str.split(". ")).explode("text", empty_as_null=False)
        if method == "kert"
        else ARTICLES
    )
    found = pm.mine_topics(texts, topics=4, method=method)
    likeliest = found.mixtures().drop("id").to_numpy().argmax(axis=1) + 1
    pairs = dict(Counter(zip(likeliest, texts["subject"], strict=True)).most_common(4))
    assert sum(pairs.values()) > 0.9 * len(texts)
    assert found.word_shares().drop("word").sum().row(0) == pytest.approx([1] * 4)
    missed = [
        phrase
        for topic, subject in pairs
        for phrase in PLANTED[subject] - set(spelt(found.filter(pl.col("topic") == topic)))
        if method == "phrase-lda" or " of " not in phrase  # the others have no stop words
    ]
    assert len(missed) <= (method == "kert")


def test_turbo_topics_joins_few_words_that_are_independent():
    words = np.random.default_rng(0).integers(40, size=(500, 40)).astype(str).tolist()
    assert len(pm.mine_topics(words, topics=1, method="turbo-topics", rounds=1, top=None)) <= 2


@pytest.mark.parametrize(("name", "query"), QUERIES)
def test_a_result_is_saved_evaluated_drawn_and_printed(name, query, tmp_path, capsys):
    found = getattr(pm, f"mine_{name}")(ARTICLES, **query)
    found.save(tmp_path / "found.parquet")
    loaded = pm.load(tmp_path / "found.parquet")
    assert repr(loaded) == repr(found)
    assert loaded.to_polars().equals(found.to_polars())
    assert loaded.evaluate(ARTICLES).column("count").tolist() == found.column("count").tolist()
    assert not loaded.evaluate(["Nothing known."]).column("count").any()
    assert len(loaded.rows(0, ARTICLES)) / len(ARTICLES) == loaded.column("support")[0]
    assert spelt(found)[0] in sentences_of(found)[0]
    for view in loaded.views:
        assert any(len(trace.x) for trace in loaded.plot(view).data)
    found.report(tmp_path / "report.html", mask_below=3)

    ARTICLES.write_csv(tmp_path / "data.csv")
    (tmp_path / "labels").write_text("\n".join(f"{p}\t{label}" for p, label in LABELS.items()))
    options = [
        f"--{key.replace('_', '-')}={tmp_path / key if key == 'labels' else value}"
        for key, value in query.items()
    ]
    assert run([name, str(tmp_path / "data.csv"), *options]) == 0
    assert capsys.readouterr().out == found.to_text().write_csv()


def test_saved_phrases_segment_new_text_by_its_stems(tmp_path, capsys):
    pm.mine_phrases(ARTICLES, stem="english", top=1).save(tmp_path / "found.parquet")
    (tmp_path / "new.txt").write_text("Two Black Holes, at the speed of light")
    assert run(["segment", str(tmp_path / "found.parquet"), str(tmp_path / "new.txt")]) == 0
    units = ["two", "black holes", "at", "the", "speed of light"]
    assert capsys.readouterr().out.splitlines() == ["id,unit", *(f"1,{unit}" for unit in units)]


def test_a_tokenizer_serves_new_text_but_is_not_saved(tmp_path):
    found = pm.mine_phrases(["绿茶好", "喝绿茶", "绿茶。水", "白开水"], tokenizer=list)
    assert found.segment(["买绿茶"])["units"].to_list() == [["买", "绿 茶"]]
    found.save(tmp_path / "found.parquet")
    with pytest.raises(pm.OptionError, match="tokenizer"):
        pm.load(tmp_path / "found.parquet").segment(["买绿茶"])


def test_a_report_leaves_out_the_phrases_of_one_text(tmp_path):
    texts = ["jane roe, " * 9 + "green tea", "green tea"]
    pm.mine_phrases(texts, method="frequent").report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "green tea" in page
    assert "jane roe" not in page


@pytest.mark.parametrize(("name", "query"), QUERIES)
def test_an_empty_result_says_why(name, query):
    found = getattr(pm, f"mine_{name}")(ARTICLES, min_count=10**6, **query)
    assert "needs a phrase with a count of 1,000,000" in repr(found)
    assert found.to_polars().is_empty()


def test_limits_stop_the_search():
    assert not pm.mine_topics(ARTICLES, rounds=10**7, time_limit=0.2).complete
    with pytest.raises(pm.TooManyPatterns):
        pm.mine_phrases(ARTICLES, method="frequent", min_count=1, max_memory="1MB")


@pytest.mark.parametrize(
    ("miner", "query", "message"),
    [
        (pm.mine_phrases, {"method": "topmin"}, "Did you mean 'topmine'"),
        (pm.mine_phrases, {"labels": LABELS}, "is for `method="),
        (pm.mine_phrases, {"method": "segphrase"}, "learns from `labels=`"),
        (pm.mine_phrases, {"method": "segphrase", "labels": {"olive oil": 1}}, "1 good and 0 bad"),
        (pm.mine_phrases, {"min_support": 5}, "min_count"),
        (pm.mine_topics, {"topics": 10**6}, "at most 1,000"),
        (pm.mine_topics, {"word_prior": 0}, "above 0"),
        (pm.mine_topics, {"alpha": 0.001}, "shuffles"),
    ],
)
def test_a_bad_option_names_its_cause(miner, query, message):
    with pytest.raises(pm.PatmineError, match=message):
        miner(ARTICLES, **query)
