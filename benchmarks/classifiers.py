"""The classifiers: how well they rank and how soon they fit. And evolution on a million rows."""

import time
import timeit
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import patmine as pm
from benchmarks.peers import Entrant
from benchmarks.workloads import TABLES
from patmine import classify

TUNED = ["credit-g", "tic-tac-toe", "vote", "breast-w", "pima", "sonar", "ecoli3", "abalone19"]
UNTUNED = ["adult", "mushroom", "colon_alon", "zoo", "lymphography"]
_OURS = "PatternClassifier PBC4cip BCEP FuzzyPatternClassifier CAEP CAECP DeEPs JEPClassifier CBA"
_FOLDS = 5
_TREES = 100


def _table(name: str):
    frame = pl.read_csv(TABLES / f"{name}.csv", infer_schema_length=None)
    return frame[:, :-1].to_pandas(), frame[:, -1].to_numpy()


def _encoded(model, encoder=None):
    encoder = encoder or OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    texts = make_column_selector(dtype_exclude="number")
    return make_pipeline(make_column_transformer((encoder, texts), remainder="passthrough"), model)


def _forest() -> RandomForestClassifier:
    return RandomForestClassifier(_TREES, random_state=0, n_jobs=-1)


def _scores(model, name: str) -> np.ndarray:
    """Return the mean AUC and Brier score of the folds. Classes of too few rows are left out."""
    table, classes = _table(name)
    _, codes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    table, classes, scores = table[sizes[codes] >= _FOLDS], classes[sizes[codes] >= _FOLDS], []
    for mined, held in StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(table, classes):
        fitted = clone(model).fit(table.iloc[mined], classes[mined])
        shares, truth = fitted.predict_proba(table.iloc[held]), classes[held]
        brier = brier_score_loss(truth, shares, labels=fitted.classes_, scale_by_half=True)
        scores.append((roc_auc_score(truth[:, None] == fitted.classes_, shares), brier))
    return np.mean(scores, axis=0)


def auc_table(tables: list[str], ours: int | None = None) -> Iterator[list[str]]:
    yield ["Classifier", *tables, "Mean", "Brier"]
    models = {f"`{name}`": getattr(classify, name)() for name in _OURS.split()[:ours]}
    models["Random forest"] = _encoded(_forest())
    models["Tree of depth 4"] = _encoded(DecisionTreeClassifier(max_depth=4, random_state=0))
    for name, model in models.items():
        aucs, briers = np.array([_scores(model, table) for table in tables]).T
        yield [name, *(f"{a:.3f}" for a in aucs), f"**{aucs.mean():.3f}**", f"{briers.mean():.3f}"]


def fitting_table(repeats: int) -> Iterator[list[str]]:
    def seconds(model, name: str) -> float:
        fit = partial(model.fit, *_table(name))
        return min(timeit.repeat(fit, number=1, repeat=repeats + 1))

    def row(name: str, peer: str, theirs: float) -> list[str]:
        ours = seconds(classify.PBC4cip(trees=_TREES), name)
        return [name, peer, f"{theirs:.3g}", f"{ours:.3g}", f"{theirs / ours:.1f}×"]

    yield ["Data", "Peer", "Peer s", "`PBC4cip` s", "Ratio"]
    with Entrant("pbc4cip:fit", "", TABLES / "vote.csv", str(_TREES)) as package:
        yield row("vote", "PBC4cip 0.0.0.8", package.mine("time")["seconds"])
    for words, encoder in ("one-hot", None), ("ordinal", OrdinalEncoder()):
        yield row(
            "adult", f"random forest, {words}", seconds(_encoded(_forest(), encoder), "adult")
        )


def evolution_table() -> Iterator[list[str]]:
    yield ["`algorithm`", "Patterns", "Planted rules found", "Seconds"]
    random = np.random.default_rng(0)
    cells = random.random((20, 1_000_000))
    inside = ((cells[0] > 0.5) & (cells[1] < 0.5)) | (cells[2:5] > 0.5).all(axis=0)
    target = inside ^ (random.random(len(inside)) < 0.05)
    frame = pl.DataFrame({f"x{i}": column for i, column in enumerate(cells)} | {"y": target})
    planted = {("x0 is high", "x1 is low"), ("x2 is high", "x3 is high", "x4 is high")}
    for algorithm in "evaep", "moea-efep", "bd-efep", "e2pamea":
        pm.mine_contrasts(frame[:500], target="y", algorithm=algorithm)
        start = time.perf_counter()
        found = pm.mine_contrasts(frame, target="y", algorithm=algorithm)
        seconds = time.perf_counter() - start
        rules = {tuple(item.split(" (")[0] for item in row["pattern"]) for row in found}
        yield [f"`{algorithm}`", str(len(found)), f"{len(rules & planted)} of 2", f"{seconds:.1f}"]
