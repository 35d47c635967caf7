"""Cross-validating a classifier on a table, beside a baseline."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.metrics import recall_score, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from patmine.contrast.groups import Groups
from patmine.core.arrays import Array
from patmine.core.errors import InputError, counted, quoted
from patmine.core.options import whole_number
from patmine.data.table import Table


def cross_validated(model: Any, groups: Groups, folds: int, seed: int) -> pl.DataFrame:
    """Score a model, and always guessing the commonest class, on rows that were held back.

    `groups` has no column of the classes. Rows that share an id are held back together.
    """
    table, codes = groups.data, groups.codes
    assert isinstance(table, Table)
    if groups.sizes.min() < whole_number("folds", folds, 2):
        raise InputError(
            f"The class {quoted(groups.names[int(groups.sizes.argmin())])} has "
            f"{counted(int(groups.sizes.min()), 'row')}, and each of the `folds=` needs one."
        )
    ids = table.ids.rank("dense").fill_null(0).to_numpy() if table.has_repeated_ids else None
    splitter = StratifiedKFold if ids is None else StratifiedGroupKFold
    predicted, guessed, aucs = np.empty_like(codes), np.empty_like(codes), []
    for mined, held in splitter(folds, shuffle=True, random_state=seed).split(codes, codes, ids):
        if not all(np.bincount(codes[s], minlength=len(groups.names)).all() for s in (mined, held)):
            raise InputError("Some class has too few ids to be in every fold. Lower `folds=`.")
        fitted, rows = clone(model).fit(table.take(mined), codes[mined]), table.take(held)
        predicted[held], guessed[held] = fitted.predict(rows), np.bincount(codes[mined]).argmax()
        is_class = codes[held, None] == np.arange(len(groups.names))
        aucs.append(roc_auc_score(is_class, fitted.predict_proba(rows)))
    recalls = [f"recall of {name}" for name in groups.names]
    return pl.DataFrame(
        {
            "score": ["AUC", "accuracy", "geometric mean of recalls", *recalls],
            type(model).__name__: [np.mean(aucs), *_scores(codes, predicted)],
            "commonest class": [0.5, *_scores(codes, guessed)],
        }
    )


def _scores(codes: Array, predicted: Array) -> list[float]:
    recalls = recall_score(codes, predicted, average=None)
    return [np.mean(codes == predicted), recalls.prod() ** (1 / len(recalls)), *recalls]
