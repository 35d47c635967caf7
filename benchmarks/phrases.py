"""ToPMine against gensim, how well SegPhrase learns, and what phrases and topics cost."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

import patmine as pm
from benchmarks.peers import Entrant
from benchmarks.races import as_keywords, best, timed
from benchmarks.workloads import DATA
from patmine.io.labels import read_labels

TEXT = DATA.with_name("text")
_TOP = 500
_SETTINGS = ("default", "stop-words", "npmi", "hyphens")


def phrase_race_table(repeats: int) -> Iterator[list[str]]:
    yield ["Data", "Miner", "Seconds", "Times slower", "Key phrases, by score", "By uses"]
    keys = {*_plain(re.split("[;\n]", (TEXT / "inspec_keyphrases.txt").read_text()))}
    for name in "inspec_abstracts", "DBLP.5K":
        path, is_inspec = TEXT / f"{name}.txt", name.startswith("inspec")
        lines = path.read_text().splitlines()
        rows = {"patmine": _topmine(lines, repeats)}
        for setting in _SETTINGS if is_inspec else _SETTINGS[:1]:
            with Entrant(f"gensim:{setting}", "phrases", path, "5") as peer:
                reports = [peer.mine("check"), *(peer.mine("time") for _ in range(repeats))]
            digest = reports[0]["digest"]
            rows[f"gensim, {setting}"] = best(reports), digest["ranked"]
        if is_inspec:
            alike = _topmine(lines, repeats, stop_words=digest["stop_words"])
            rows["patmine, gensim's stop words"] = alike
        for miner, (seconds, lists) in rows.items():
            tops = [_plain(each[:_TOP]) for each in lists]
            hits = [f"{sum(p in keys for p in top)} of {len(top)}" * is_inspec for top in tops]
            ratio = f"{seconds / rows['patmine'][0]:.1f}×" * miner.startswith("gensim")
            yield [name, miner, f"{seconds:.2g}", ratio, *hits]


def _topmine(lines: list[str], repeats: int, **reading: object) -> tuple[float, list]:
    mine = partial(pm.mine_phrases, lines, top=_TOP, **reading)
    seconds, _ = timed(lambda: mine().to_polars(), 3 * repeats)
    return seconds, [mine(by=by).to_text()["pattern"] for by in ("significance", "usage")]


def quality_table(repeats: int) -> Iterator[list[str]]:
    """Mine with four fifths of the labels, and score the rest. A phrase that is not found has 0."""
    yield [
        "Method",
        "`min_count`",
        "AUC, labels that are candidates",
        "Those labels",
        "AUC, all 320",
    ]
    texts, labels = pm.read_texts(TEXT / "DBLP.5K.txt"), read_labels(TEXT / "DBLP.label")
    phrases, is_good = np.array([*labels]), np.array([*labels.values()])
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0)
    for method in "segphrase", "segphrase+":
        for least in 5, 2:
            aucs, n_found = [], 0
            for known, hidden in folds.split(phrases, is_good):
                given = {phrase: labels[phrase] for phrase in phrases[known].tolist()}
                found = pm.mine_phrases(texts, method=method, labels=given, min_count=least)
                quality = dict(found.to_text().select("pattern", "quality").iter_rows())
                scores = np.array([quality.get(p.lower(), np.nan) for p in phrases[hidden]])
                truth, is_found = is_good[hidden], ~np.isnan(scores)
                of_found = roc_auc_score(truth[is_found], scores[is_found])
                aucs.append((of_found, roc_auc_score(truth, np.nan_to_num(scores))))
                n_found += is_found.sum()
            of_found, of_all = np.mean(aucs, axis=0)
            yield [
                f"`{method}`",
                str(least),
                f"{of_found:.3f}",
                str(n_found // repeats),
                f"{of_all:.3f}",
            ]


def text_table(repeats: int) -> Iterator[list[str]]:
    yield ["Data", "Words", "Miner", "Query", "Seconds"]
    inspec = "inspec_abstracts", (TEXT / "inspec_abstracts.txt").read_text().splitlines()
    few, many = (
        (f"`articles({n:_})`", pm.datasets.articles(n)["text"].to_list()) for n in (10_000, 100_000)
    )
    jobs = [
        *((*data, pm.mine_phrases, {}) for data in (few, many)),
        (*inspec, pm.mine_phrases, {"method": "frequent", "min_count": 2}),
        *((*inspec, pm.mine_topics, {"method": m}) for m in ("phrase-lda", "kert", "turbo-topics")),
    ]
    for name, texts, miner, query in jobs:
        seconds, found = timed(partial(miner, texts, **query), repeats)
        row = [name, f"{found.data.n_words:,}", f"`{miner.__name__}`", as_keywords(query)]
        yield [*row, f"{seconds:.2g}"]


def _plain(phrases: Iterable[str]) -> list[str]:
    return [" ".join(re.findall(r"\w+", phrase.lower())) for phrase in phrases]
