"""Every summary is a result like any other, of baskets and of tables."""

import numpy as np
import pytest

import patmine as pm
from patmine.core.catalogue import ALGORITHMS, algorithm_for
from tests.summaries.support import planted

MINERS = {
    "slim": pm.summarize,
    "krimp": lambda data: pm.summarize(data, method="krimp", min_support=0.1),
    "tiling": lambda data: pm.summarize(data, method="tiling", top=4),
    "surprise": lambda data: pm.summarize(data, method="surprise", top=4),
    "asso": lambda data: pm.factorize(data, top=4),
    "from-below": lambda data: pm.factorize(data, method="from-below", top=4),
    "groups": lambda data: pm.summarize_groups(data, target=np.arange(200) % 2),
    "clusters": lambda data: pm.find_clusters(
        data, 2, max_uncovered=160, max_overlap=20, min_count=30
    ),
    "overlapping": pm.find_overlapping_clusters,
    "sample": lambda data: pm.sample_itemsets(data, 30),
    "selection": lambda data: pm.select_patterns(pm.mine_itemsets(data, top=12), 3),
}


@pytest.mark.parametrize("name", MINERS)
@pytest.mark.parametrize("is_table", [False, True])
def test_a_summary_matches_saves_and_loads(name, is_table, tmp_path):
    raw = pm.datasets.customers().frame.head(200) if is_table else planted(200, 18)
    found = MINERS[name](pm.read_table(raw) if is_table else raw)
    assert len(found)
    matrix = found.transform().toarray()
    assert matrix.sum(axis=0).tolist() == found.column("count").tolist()
    assert found.rows(0) == np.flatnonzero(matrix[:, 0]).tolist()
    found.save(tmp_path / "found.csv")
    found.save(tmp_path / "found.parquet")
    loaded = pm.load(tmp_path / "found.parquet")
    assert (type(loaded), loaded.origin, repr(loaded)) == (type(found), found.origin, repr(found))
    assert loaded.to_polars().equals(found.to_polars())
    again = loaded.evaluate(raw)
    for measure in again.measures:
        assert again.column(measure) == pytest.approx(found.column(measure))
    if name not in ("groups", "selection"):
        assert again.figures == pytest.approx(found.figures)
    fewer = found[:2].with_measures("bond").evaluate(raw[:30])
    fewer.save(tmp_path / "fewer.parquet")
    assert pm.load(tmp_path / "fewer.parquet").to_polars().equals(fewer.to_polars())
    assert fewer.column("count").tolist() == matrix[:30, :2].sum(axis=0).tolist()
    assert is_table or not found.evaluate([["unknown"]]).column("count").any()


@pytest.mark.parametrize("name", sorted(MINERS.keys() - {"groups", "sample"}))
def test_no_rows_give_an_empty_result_that_says_why(name):
    assert "Nothing was found" in repr(MINERS[name]([]))


def test_the_catalogue_leads_to_each_method():
    names = [row.name for row in ALGORITHMS if row.result == "summaries"]
    assert all(callable(algorithm_for("summaries", name)) for name in names)
    assert {"slim", "origo", "two-step"} <= set(pm.algorithms()["algorithm"])
