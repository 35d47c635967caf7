import sys

import networkx as nx
import pytest
from rdkit import Chem

import patmine as pm
from patmine.cli import run

GSPAN = "t # 1\nv 1 C\nv 2 O\nv 3 C\ne 1 2 2\ne 1 3 1\nt # 2\nv 4 C\nv 5 O\ne 4 5 2\n"
EDGES = "graph,source,target,label\n1,1,2,2\n1,1,3,1\n2,4,5,2\n"
VERTICES = "Graph ID;Node;Type;toxic\n1;1;C;yes\n1;2;O;yes\n1;3;C;\n2;4;C;no\n2;5;O;no\n"
TU = {
    "A": "1, 2\n2, 1\n1, 3\n3, 1\n5, 4\n4, 5\n",
    "edge_labels": "2\n2\n1\n1\n2\n2\n",
    "graph_indicator": "1\n1\n1\n2\n2\n",
    "node_labels": "C\nO\nC\nC\nO\n",
    "graph_labels": "1\n-1\n",
}
EXPECTED = (
    [(1, 1, 2, 2), (1, 1, 3, 1), (2, 4, 5, 2)],
    [(1, 1, "C"), (1, 2, "O"), (1, 3, "C"), (2, 4, "C"), (2, 5, "O")],
)


def contents(data, **options):
    edges, vertices = pm.read_graphs(data, **options).to_polars()
    return edges.rows(), vertices[:, :3].rows()


@pytest.fixture
def folder(file):
    def write(**changes):
        return [file(text, f"X_{part}.txt") for part, text in (TU | changes).items()][-1].parent

    return write


@pytest.mark.parametrize(
    "text",
    [
        GSPAN,
        GSPAN + "t # -1\n",
        "Assay 7\n\n" + GSPAN.upper().replace(" ", "\t").replace("\n", " \r\n\r\n"),
    ],
)
def test_gspan_text(file, text):
    assert contents(file(text, "graphs.txt")) == EXPECTED


def test_tables(file):
    edges, vertices = file(EDGES), file(VERTICES, "vertices.csv")
    assert contents(edges, vertices=vertices) == EXPECTED
    graphs = pm.read_graphs(edges, vertices=vertices, target="toxic")
    assert graphs.classes.to_list() == ["yes", "no"]
    edges, vertices = graphs.to_polars()
    assert contents(edges.to_pandas(), vertices=vertices) == EXPECTED
    labelled = edges.with_columns(source_label=edges["label"].replace_strict({1: " C ", 2: "C"}))
    labelled = labelled.with_columns(target_label=edges["label"].replace_strict({1: "C", 2: "O"}))
    assert contents(labelled) == EXPECTED


def test_new_graphs_are_read_in_any_case_if_the_mined_ones_were(file):
    found = pm.mine_subgraphs(pm.read_graphs(file(GSPAN), ignore_case=True), min_count=2)
    assert found.evaluate(file(GSPAN.lower())).column("count").tolist() == [2]


def test_a_bare_list_of_edges(file):
    edges, _ = contents(file("# from a crawl\n1\t2\t0.5\n2\t3\t4\n", "links.txt"))
    assert edges == [(0, 1, 2, "", 0.5), (0, 2, 3, "", 4)]


def test_a_tu_folder(folder):
    assert contents(folder()) == EXPECTED
    assert pm.read_graphs(folder(), target="class").classes.to_list() == [1, -1]
    assert len(contents(folder(), directed=True)[0]) == 6
    assert pm.mine_subgraphs(folder(), min_count=2).query["kind"] == "frequent"
    assert pm.mine_subgraphs(folder()).query["kind"] == "subgroup"


def test_networkx():
    graph = nx.DiGraph([((0, 1), "b", {"bond": 2})], toxic=True)
    graphs = pm.read_graphs({"one": graph}, edge_label="bond", target="toxic", named=True)
    assert graphs.directed
    assert graphs.to_polars()[0].rows() == [("one", "(0, 1)", "b", 2)]
    assert "Read no labels from 'bond'" in repr(pm.read_graphs(graph))
    with pytest.raises(pm.InputError, match="Did you mean 'bond'"):
        pm.read_graphs(graph, edge_label="bonds")


def test_molecules(file):
    smiles = {"acid": "OC=O", "benzene": "C1=CC=CC=C1"}
    expected = contents(smiles)
    assert [label for *_, label in expected[0]] == [*"-=::::::"]
    molecules = {name: Chem.MolFromSmiles(text) for name, text in smiles.items()}
    sdf = "".join(
        f"{name}{Chem.MolToMolBlock(m)}> <toxic>\n{len(name)}\n\n$$$$\n"
        for name, m in molecules.items()
    )
    lines = "".join(f"{text} {name}\n" for name, text in smiles.items())
    for data in molecules, file(lines, "a.smi"), file("SMILES Name\n" + lines, "b.smi"):
        assert contents(data) == expected
    assert contents({"Name": [*smiles], "SMILES": [*smiles.values()]}) == expected
    assert contents(file(sdf, "a.sdf"))[1] == expected[1]
    assert pm.read_graphs(file(sdf, "a.sdf"), target="toxic").classes.to_list() == [4, 7]
    with pytest.raises(pm.InputError, match="from line 15 on is cut off"):
        pm.read_graphs(file(sdf[:-60], "a.sdf"))


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (GSPAN + "e 4 4 1\n", "a.gspan", "Line 11 has a loop at the vertex 4"),
        (GSPAN + "e 5 4 2\n", "a.gspan", "Line 11 repeats the edge between 5 and 4"),
        (GSPAN + "e 4 1 2\n", "a.gspan", "Line 11 has an edge at the vertex 1, which"),
        (GSPAN + "v 4 N\n", "a.gspan", "Line 11 repeats the vertex 4"),
        (GSPAN + "4 5 1\n", "a.gspan", "Line 11 is '4 5 1'"),
        (GSPAN + "t # 3\n", "a.gspan", "Line 11 opens a graph that has no vertices"),
        *((GSPAN[:-cut], "a.gspan", "Line 10 ends too early") for cut in (2, 4, 6)),
        (EDGES + "2,4,4,1\n", "a.csv", "Row 5 of the edges has a loop"),
        (EDGES + "2,5,4,1\n", "a.csv", "Row 5 of the edges repeats"),
        (EDGES + "2,5", "a.csv", "Row 5 of the edges has an edge with an end missing"),
        (EDGES + ",4,6,1\n", "a.csv", "Row 5 of the edges does not say which graph"),
        ("left,right\na,b\n", "a.csv", "in `ends=`"),
        ("CCO\n\nC1CC\n", "a.smi", "Line 3 has 'C1CC', which is not valid SMILES"),
    ],
)
def test_a_fault_is_named_with_its_line(file, text, name, message):
    with pytest.raises(pm.InputError, match=message):
        pm.read_graphs(file(text, name))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": TU["A"][:-3]}, "Line 6 of X_A.txt is '4,'"),
        ({"node_labels": "C\nO\n"}, "X_node_labels.txt ends at line 2, but there are 5 vertices"),
        ({"A": TU["A"][:-5], "edge_labels": "2\n2\n1\n1\n2\n"}, "Line 5 of X_A.txt .* other way"),
        ({"A": TU["A"].replace("5", "9")}, "Line 6 of X_A.txt has an edge at the vertex 9"),
    ],
)
def test_a_fault_in_a_folder(folder, changes, message):
    with pytest.raises(pm.InputError, match=message):
        pm.read_graphs(folder(**changes))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (EDGES[:-3], {}, "Row 4 of the edges is the last, .* cut off"),
        ("a,b\nb,c\n", {}, "`header=False`"),
        ("a,b\nb,c\n", {"ends": [1, 2]}, "'b' is a vertex"),
        ("graph,u,v\nb,1,2\na,1,2\n", {"target": ["B", "A"]}, "ambiguous"),
        ("u,v,Type\n1,2,Directed\n2,3,Undirected\n", {}, "Some edges are directed"),
        ("t # 0\nv 0 C\nv 1 O\nd 0 1 1\nu 1 0 1\n", {}, "Line 5 has an edge with no direction"),
        ("t # 0\nv 0 1 2\n", {}, "Line 2 ends in the numbers '1 2'"),
        ("smiles,y\nCC,1\n,0\n", {}, "Row 3 has no SMILES"),
        ("smiles,y\nCC,1\n", {"label": "y"}, "a table of SMILES"),
    ],
)
def test_what_could_be_misread_is_refused(file, text, options, message):
    with pytest.raises((pm.InputError, pm.OptionError), match=message):
        pm.read_graphs(file(text), **options)


def test_data_that_states_its_directions(file):
    for way in "Directed", "Undirected":
        graphs = pm.read_graphs(file(f"Source,Target,Type,Label\na,b,{way},likes\n"))
        assert graphs.directed == (way == "Directed")
        assert graphs.edge_vocabulary.names.to_list() == ["likes"]
    assert pm.read_graphs(file("t # 0\nv 0 C\nv 1 O\nd 0 1 1\n")).directed
    with pytest.raises(pm.InputError, match="no directions"):
        pm.read_graphs(nx.path_graph(3), directed=True)


def test_edges_in_python():
    graph = nx.Graph([("a", "b", {"label": "x", "weight": 2})])
    assert contents(graph.edges(data=True))[0] == [(0, "a", "b", "x", 2.0)]
    assert contents({("a", "b", "x")})[0] == [(0, "a", "b", "x")]
    people = pm.read_graphs([("Ann", "Bo"), ("ann", "Cy")], named=True, ignore_case=True)
    assert people.summary == "1 graph, 3 vertices, 2 edges"


def test_a_column_that_was_not_read_is_named(file):
    assert "Read nothing from 'patient'" in repr(pm.read_graphs(file("patient,u,v\n1,a,b\n")))


def test_labels_at_the_ends_of_edges_may_be_numbers_or_absent(file):
    header = "source,target,source_label,target_label\n"
    assert contents(file(header + "1,2,6,8\n"))[1] == [(0, 1, 6), (0, 2, 8)]
    assert contents(file(header)) == ([], [])
    vertices = {"vertex": [1, 2], "label": [6, 8]}
    assert contents(file("u,v\n1,2\n"), vertices=vertices)[1] == [(0, 1, 6), (0, 2, 8)]


def test_labels_that_differ_only_in_case_are_reported(file):
    graphs = pm.read_graphs(file("u,v,label\n1,2,double\n2,3,Double\n"))
    assert "'Double' and 'double' differ only in letter case" in repr(graphs)


def test_no_molecule_is_lost(file):
    block = Chem.MolToMolBlock(Chem.MolFromSmiles("CCO"))
    assert len(pm.read_graphs(file(f"{block}$$$$ \n" * 2, "spaced.sdf"))) == 2
    with pytest.raises(pm.InputError, match="from line 1 on"):
        pm.read_graphs(file(block * 2, "joined.sdf"))


def test_new_graphs_need_labels_if_the_mined_ones_had_them():
    graph = nx.Graph([("a", "b", {"bond": 2})])
    for options, things in ({"named": True}, "vertices"), ({"edge_label": "bond"}, "edges"):
        found = pm.mine_subgraphs(pm.read_graphs(graph, **options), min_count=1)
        with pytest.raises(pm.InputError, match=f"The {things} of these graphs have no labels"):
            found.transform(graph)


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.Chem", None)
    with pytest.raises(
        pm.PatmineError, match=r"'molecules' extra. Install it with: pip install rdkit$"
    ):
        pm.read_graphs(["CC"])


def test_the_commands(file, folder, capfd):
    edges, vertices = str(file(EDGES)), str(file(VERTICES, "vertices.csv"))
    assert run(["subgraphs", edges, "--vertices", vertices, "--min-count", "2", "--to", "csv"]) == 0
    assert capfd.readouterr().out == "pattern,count,support\n{C -2- O},2,1.0\n"
    for path in folder(), file(GSPAN, "graphs.txt"):
        assert run(["profile", str(path)]) == 0
        assert "2 graphs, 5 vertices, 3 edges" in capfd.readouterr().out
    before, after = str(file("1 2\n", "before.txt")), str(file("1 2\n2 3\n", "after.txt"))
    assert run(["regions", before, after, "--to", "csv"]) == 0
    assert capfd.readouterr().out == 'pattern,count,region_score\n"{2, 3}",2,1.0\n'
