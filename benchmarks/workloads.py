"""What is raced, and on which data."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import patmine as pm

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("PATMINE_DATA", ROOT.parent / "shared" / "data")) / "baskets"
TABLES = DATA.with_name("tables")
SEQUENCES = DATA.with_name("sequences")
GRAPHS = DATA.with_name("graphs")
SCRATCH = ROOT / ".peers"


class Task(NamedTuple):
    """A question, the entrants that answer it fastest, and its workloads as ``data@min_count``."""

    name: str
    peers: tuple[str, ...]
    tuned: str = ""
    untuned: str = ""
    ranked: str = ""
    tables: str = ""
    sequences: str = ""
    graphs: str = ""


_PYFIM = ("pyfim:eclat", "pyfim:fpgrowth")
TASKS = (
    Task(
        "frequent",
        (*_PYFIM, "rusket:fpgrowth"),
        "chess@1280 mushroom@400 retail@5 T10I4D100K@10",
        "T40I10D100K@500 BMS-WebView-2@8 online_retail@60 wide@4",
    ),
    Task(
        "counted",
        _PYFIM,
        "chess@640 connect@20267 retail@3 T10I4D100K@2",
        "T40I10D100K@300 BMS-WebView-2@4 online_retail@40 wide@3",
    ),
    Task(
        "closed",
        _PYFIM,
        "chess@1280 connect@20267 retail@3 T10I4D100K@5",
        "T40I10D100K@500 BMS-WebView-2@4 online_retail@60 wide@4",
    ),
    Task(
        "maximal",
        _PYFIM,
        "chess@960 retail@3 T10I4D100K@5",
        "T40I10D100K@500 BMS-WebView-2@4 online_retail@60 wide@4",
    ),
    Task(
        "generator",
        _PYFIM,
        "chess@1280 retail@3 T10I4D100K@5",
        "T40I10D100K@500 BMS-WebView-2@4 online_retail@60 wide@4",
    ),
    Task(
        "rules",
        _PYFIM,
        "chess@1918 retail@9 T10I4D100K@20",
        "T40I10D100K@500 BMS-WebView-2@16 online_retail@60 wide@4",
    ),
    Task("any-rules", ("spmf:fpgrowth",), "chess@2397 retail@9"),
    # Only the peer is given these thresholds: the highest that lose no winner.
    Task("top-area", _PYFIM, ranked="chess@1768 mushroom@1296 connect@41491 retail@448"),
    Task("skyline", _PYFIM, ranked="chess@2244 mushroom@6272 connect@50901 retail@29142"),
    Task(
        "utility",
        ("spmf:efim",),
        ranked="chess_utility@280000 mushroom_utility@55000 BMS_utility@2075000",
    ),
    Task(
        "subgroups",
        ("pysubgroup:dfs", "pysubgroup:apriori", "sd4py:bsd", "sd4py:sdmap"),
        tables=" ".join(
            f"{name}_nominal@{top}"
            for name in ("adult", "credit-g", "mushroom")
            for top in (100, 1000)
        ),
    ),
    Task(
        "sequences",
        ("rusket:prefixspan", "effspm:htminer"),
        sequences="SIGN@37 LEVIATHAN@29 KOSARAK_subset@175 FIFA@2045 BMS1@36",
    ),
    Task(
        "subgraphs",
        ("desbordante:gspan", "gbolt:gspan"),
        graphs="Chemical_340@11 Compound_422@26 MUTAG@10",
    ),
)


def data_file(name: str) -> Path:
    """Return a data set as text that every entrant reads. Make it first if need be."""
    if name == "mushroom_nominal":
        return _nominal(TABLES / "mushroom.csv", SCRATCH / f"{name}.csv")
    if name == "MUTAG":
        return _in_gspan(GRAPHS / name, SCRATCH / f"{name}.gspan")
    texts = (folder / f"{name}.txt" for folder in (DATA, SEQUENCES))
    for path in DATA / f"{name}.dat", *texts, GRAPHS / f"{name}.gspan", TABLES / f"{name}.csv":
        if path.exists():
            return path
    if not (path := SCRATCH / f"{name}.dat").exists():
        rows = _baskets(name).rows.to_series().cast(pl.List(pl.String)).list.join(" ")
        rows.filter(rows != "").to_frame().write_csv(path, include_header=False)
    return path


def _in_gspan(source: Path, path: Path) -> Path:
    edges, vertices = (t.partition_by("graph") for t in pm.read_graphs(source).to_polars())
    lines = []
    for number, (links, nodes) in enumerate(zip(edges, vertices, strict=True)):
        first = nodes["vertex"][0]
        lines += [f"t # {number}", *(f"v {v} {label}" for v, label in enumerate(nodes["label"]))]
        lines += [f"e {u - first} {v - first} {label}" for _, u, v, label in links.rows()]
    path.write_text("\n".join(lines) + "\n")
    return path


def _nominal(source: Path, path: Path) -> Path:
    """Code a table's values, with its last column as the target `y`. Constant columns go."""
    *columns, target = (
        c.fill_null("").rank("dense") for c in pl.read_csv(source, infer_schema=False)
    )
    coded = [
        ("v" + c.cast(pl.String)).rename(f"c{i}") for i, c in enumerate(columns) if c.max() > 1
    ]
    pl.DataFrame([*coded, target.replace_strict({1: "neg", 2: "pos"}).rename("y")]).write_csv(path)
    return path


def _baskets(name: str) -> pm.Baskets:
    if name == "online_retail":
        return pm.read_baskets(DATA / f"{name}.csv.gz", basket="InvoiceNo", item="StockCode")
    if name == "wide":
        return pm.read_baskets(np.random.default_rng(0).random((100, 10_000)) < 0.08)
    if name == "T40I10D100K":
        return pm.datasets.agrawal_srikant(name)
    raise SystemExit(f"{name}.dat is not in {DATA}. Set PATMINE_DATA; see docs/performance.md.")
