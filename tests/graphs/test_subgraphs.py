import csv
import io
from itertools import combinations

import networkx as nx
import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import patmine as pm
from patmine.classify import PatternFeatures
from tests.graphs.support import in_networkx, texts
from tests.support import DATA, needs_data

TRIANGLE, PATH = nx.complete_graph(3), nx.path_graph(4)
PENDANT = nx.Graph([(0, 1), (1, 2), (2, 0), (2, 3)])
NAMES = {(2, 1, 1): "edge", (3, 2, 2): "2-path", (4, 3, 2): "3-path", (3, 3, 2): "triangle"}
NAMES |= {(4, 3, 3): "star", (4, 4, 3): "pendant"}
ACIDS, OTHERS = ["CC(=O)O", "OC=O", "CCC(=O)O", "NCC(=O)O"], ["CCO", "CC=O", "COC", "CCN"]


def named(found):
    return {
        NAMES[len(g), g.size(), max(degree for _, degree in g.degree)]: g.graph["count"]
        for g in found.to_networkx()
    }


def test_a_triangle_a_path_and_a_pendant():
    def mined(**query):
        return named(pm.mine_subgraphs([TRIANGLE, PATH, PENDANT], **query))

    frequent = {"edge": 3, "2-path": 3, "3-path": 2, "triangle": 2}
    assert mined(min_count=1) == frequent | {"star": 1, "pendant": 1}
    assert mined(min_count=2) == frequent
    assert mined(min_count=2, kind="closed").keys() == {"2-path", "3-path", "triangle"}
    for kind in "maximal", "generator":
        assert mined(min_count=2, kind=kind).keys() == {"3-path", "triangle"}
    assert mined(target=[0, 0, 1], positive=1, kind="minimal") == {"star": 1}
    found = pm.mine_subgraphs([TRIANGLE, PATH], target=[0, 1], positive=1, kind="minimal")
    assert named(found) == {"3-path": 1}
    assert len(pm.mine_subgraphs(nx.complete_graph(4), min_count=1)) == 9
    assert len(pm.mine_subgraphs(TRIANGLE, min_count=1)) == 3


@pytest.mark.parametrize(
    ("shape", "text"), [("general", "{*, *, *, *}"), ("disconnected", "{* - *, * - *}")]
)
def test_a_path_against_a_triangle_in_pieces(shape, text):
    query = {"target": [0, 1], "positive": 1, "kind": "minimal", "shape": shape}
    found = pm.mine_subgraphs([TRIANGLE, PATH], **query)
    assert texts(found) == {text: 1}
    assert [(row, sorted(own)) for row, own in found.rows(0, vertices=True).rows()] == [
        (1, [0, 1, 2, 3])
    ]
    with pytest.raises(pm.OptionError, match='for `kind="minimal"`'):
        pm.mine_subgraphs(PATH, shape=shape)


def test_two_edges_that_point_at_one_vertex():
    graphs = pm.read_graphs([("A", "B"), ("C", "B")], named=True, directed=True)
    found = pm.mine_subgraphs(graphs, min_count=1)
    assert texts(found) == {"{A -> B}": 1, "{B <- C}": 1, "{A -> B <- C}": 1}
    assert [*found.to_networkx(-1).edges] == [(0, 1), (2, 1)]


def test_a_count_is_of_graphs():
    star = in_networkx([("CHHH", dict.fromkeys([(0, 1), (0, 2), (0, 3)], "-"))])
    assert texts(pm.mine_subgraphs(star, min_count=1))["{C@0 - H, C@0 - H}"] == 1


def test_a_label_that_the_others_lack_is_a_minimal_contrast():
    found = pm.mine_subgraphs(["CCN", "CCO"], target=[1, 0], positive=1, kind="minimal")
    assert texts(found) == {"{N}": 1}


def test_twins_cost_nothing():
    star = pm.mine_subgraphs([nx.star_graph(200)] * 2, min_count=2, max_memory="20MB")
    assert len(star) == 200
    assert star.evaluate([nx.star_graph(100)]).column("count").sum() == 100
    cliques = pm.mine_subgraphs(nx.complete_graph(40), min_count=1, max_size=6, max_memory="5MB")
    assert np.bincount(cliques.column("size")).tolist() == [0, 1, 1, 3, 5, 12, 30]


@pytest.mark.parametrize("algorithm", ["auto", "gspan"])
def test_embeddings_that_explode_end_in_an_error(algorithm):
    spider = nx.Graph([edge for leg in range(1, 30) for edge in [(0, leg), (leg, -leg)]])
    with pytest.raises(pm.TooManyPatterns, match=r"embeddings .* `max_memory=`"):
        pm.mine_subgraphs(spider, min_count=1, max_memory="20MB", algorithm=algorithm)


def test_a_time_limit_marks_the_answer():
    graph = nx.gnp_random_graph(30, 0.2, seed=0)
    nx.set_node_attributes(graph, {vertex: vertex for vertex in graph}, "label")
    assert not pm.mine_subgraphs(graph, min_count=1, time_limit=0.05).complete


def test_the_default_answer_of_a_few_large_graphs():
    graph = nx.gnp_random_graph(25, 0.3, seed=0)
    nx.set_node_attributes(graph, {vertex: vertex for vertex in graph}, "label")
    assert pm.mine_subgraphs(graph).column("size").tolist() == [graph.size()]


def test_an_empty_result_says_why():
    found = pm.mine_subgraphs(["CC", "NN", "C"], min_count=3)
    assert "needs 3 graphs, and the commonest label is in 2" in repr(found)
    assert found.to_polars().columns == ["vertices", "edges", "count", "support"]
    assert found.transform().shape == (3, 0)


def test_the_verbs_of_a_result(tmp_path):
    masses = {"item": ["C", "N", "O"], "mass": [12, 14, 16]}
    found = pm.mine_subgraphs(ACIDS, min_count=3, where="sum(mass) > 30", attributes=masses)
    assert len(found.filter(pl.col("vertices").list.len() == 4)) == 1
    assert found.filter("contains('N')").to_polars().is_empty()
    assert found.rows(0, {"acid": "OC=O", "ether": "COC"}) == ["acid"]
    assert len(found.to_pandas()) == len(found) == 4
    pm.stream_subgraphs(ACIDS, min_count=1).save(tmp_path / "all.csv")
    assert "{C@0 - O, C@0 = O},4,1.0" in (tmp_path / "all.csv").read_text().replace('"', "")
    with pytest.raises(pm.OptionError, match="for contrasts"):
        pm.mine_subgraphs(ACIDS, min_growth=2)


def test_labels_cannot_pass_for_marks():
    graph = in_networkx([(["a - b", "=x@1"], {(0, 1): "is, or was"})])
    assert [*texts(pm.mine_subgraphs(graph, min_count=1))] == ['{"=x@1" -"is, or was"- "a - b"}']


def test_the_default_contrast_finds_what_was_planted(tmp_path):
    molecules, classes = (ACIDS + OTHERS) * 6, (["acid"] * 4 + ["other"] * 4) * 6
    found = pm.mine_subgraphs(molecules, target=classes)
    assert texts(found) == {"{C@0 - O, C@0 = O}": 24}
    assert "have class = acid" in found.findings()[0]
    found.save(tmp_path / "found.parquet")
    again = pm.load(tmp_path / "found.parquet").evaluate(molecules[:8], target=classes[:8])
    assert again[0]["p_value"] == pytest.approx(1 / 70)
    shuffled = pm.mine_subgraphs(
        molecules, target=classes, correction="westfall-young", permutations=19
    )
    assert texts(shuffled) == texts(found)


def test_classes_at_random_give_few_flukes():
    graphs = [nx.gnp_random_graph(8, 0.25, seed=seed) for seed in range(60)]
    data, random = pm.read_graphs(graphs), np.random.default_rng(0)
    found = (pm.mine_subgraphs(data, target=random.integers(2, size=60)) for _ in range(20))
    assert sum(map(bool, map(len, found))) <= 2


def test_features_for_a_classifier():
    model = make_pipeline(PatternFeatures("subgraphs"), LogisticRegression())
    model.fit((ACIDS + OTHERS) * 6, ([1] * 4 + [0] * 4) * 6)
    assert model.predict(["CCCCC(=O)O", "CCCCO"]).tolist() == [1, 0]
    features = PatternFeatures("subgraphs", {"min_count": 2}).fit([TRIANGLE, PATH, PENDANT])
    assert features.transform([nx.Graph(combinations("abc", 2))]).sum() == 3
    assert features.get_feature_names_out()[0] == "{* - *}"


@pytest.mark.slow
@needs_data
def test_public_data():
    for row in csv.DictReader(io.StringIO((DATA / "expected.csv").read_text())):
        if row["task"] == "subgraphs":
            found = pm.mine_subgraphs(DATA / row["file"], min_count=int(row["min_count"]))
            assert len(found) == int(row["expected"])
    found = pm.mine_subgraphs(DATA / "graphs" / "MUTAG")
    assert len(found)
    assert found.column("p_adjusted").max() <= 0.05
