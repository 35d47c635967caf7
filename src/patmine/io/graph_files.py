"""The two text formats of graph miners: gSpan's, and the folders of the TU collection."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from patmine.core.errors import InputError, counted, quoted
from patmine.io.edges import CUT, RawGraphs, clean_ids, refuse
from patmine.io.reading import Reading
from patmine.io.source import decode, read_source

_LINE = r"^(?<mark>\S+)\s*(?<first>\S+)?\s*(?<rest>(?<second>\S+)\s*(?<last>.+)?)?$"
_GRAPH_START = re.compile(r"(?im)^[ \t]*(t[ \t]*#|v[ \t]+\d+[ \t]+\S+[ \t]*\n\s*v[ \t])")


def is_gspan(text: str) -> bool:
    """Whether a text opens a graph as gSpan's format does, near its start."""
    return bool(_GRAPH_START.search(text, 0, 1 << 14))


def numbered_lines(text: str, first_line: int = 1) -> pl.DataFrame:
    """Return the `line` number and the trimmed `text` of each line that is not blank."""
    texts = pl.Series("text", [text]).str.split("\n").explode().str.strip_chars()
    return texts.to_frame().with_row_index("line", first_line).filter(pl.col("text") != "")


def read_gspan(text: str, first_line: int, reading: Reading) -> RawGraphs:
    """Read lines like ``t # 0``, ``v 0 C`` and ``e 0 1 double``. ``d`` is a directed edge."""
    lines = numbered_lines(text, first_line).filter(~pl.col("text").str.contains(r"^[#%]|^x\s"))
    spaced = pl.col("text").str.replace(r"^[tT]\s*#", "t ").str.extract_groups(_LINE)
    lines = lines.with_columns(cells=spaced).unnest("cells")
    mark = pl.col("mark")
    lines = lines.with_columns(is_arc=mark.is_in(["d", "D"]))
    lines = lines.with_columns(mark.str.to_lowercase().replace(["u", "d"], "e"))
    start = lines["mark"].is_in(["t", "v", "e"]).arg_max() or 0
    reading.set_aside(start, "line of text above the first graph")
    lines = lines[start:].filter((mark != "t") | pl.col("first").ne_missing("-1"))
    opens = (mark == "t") | (pl.int_range(pl.len()) == 0)
    lines = lines.with_columns(graph=opens.cum_sum().cast(pl.Int64) - 1)
    (ids,) = clean_ids([lines.filter(mark == "t")["first"].rename("graph")], True)
    if not len(lines):
        raise InputError("The file has no graphs.")
    if ids.count() != (n_graphs := lines["graph"][-1] + 1) or ids.n_unique() < n_graphs:
        ids = pl.int_range(n_graphs, eager=True).rename("graph")
    vertices = lines.filter(mark == "v").select("graph", "line", vertex="first", label="rest")
    edges = lines.filter(mark == "e")
    edges = edges.select("graph", "line", source="first", target="second", label="last")
    raw = RawGraphs(vertices, edges, ids, is_text=True, directed=lines["is_arc"].any())
    if raw.directed:
        is_plain = mark.eq("e") & ~pl.col("is_arc")
        refuse(
            raw, lines.filter(is_plain), "has an edge with no direction, where others start with d."
        )
    refuse(
        raw, lines.filter(~mark.is_in(["t", "v", "e"])), "is {text}, but must start with t, v or e."
    )
    refuse(raw, lines.tail(1).filter(mark == "t"), f"opens a graph that has no vertices. {CUT}")
    for things, last in (vertices, "vertex"), (edges, "target"):
        is_short = pl.col(last).is_null() | (
            pl.col("label").is_null() & (pl.col("label").count() > 0)
        )
        refuse(raw, things.filter(is_short), f"ends too early. {CUT}")
        has_more = pl.col("label").str.contains(r"^[-\d.]+(\s+[-\d.]+)+$")
        refuse(
            raw, things.filter(has_more), "ends in the numbers {label}, where one label belongs."
        )
    return raw


def read_tu(folder: Path, reading: Reading, *, directed: bool) -> RawGraphs:
    """Read ``NAME_A.txt`` and the files beside it. An undirected edge may be listed both ways."""
    names = [path.name.removesuffix("_A.txt") for path in sorted(folder.glob("*_A.txt"))]
    if len(names) != 1:
        raise InputError(
            f"{quoted(str(folder))} is a folder with {counted(len(names), 'file')} named "
            "NAME_A.txt. A data set in the TU format has one."
        )
    files = _Files(folder, names[0], reading)
    owners, pairs = files.lines("graph_indicator"), files.lines("A")
    (graphs,) = files.numbers("graph_indicator", owners, r"^(\d+)$", "the number of a graph")
    sources, targets = files.numbers("A", pairs, r"^(\d+)[\s,;]+(\d+)$", "two vertices' numbers")
    ids = graphs.unique().sort().rename("graph")
    vertices = owners.select(
        "line", graph=ids.search_sorted(graphs), vertex=pl.int_range(1, pl.len() + 1)
    )
    known = vertices["graph"].gather(sources.clip(1, max(len(vertices), 1)) - 1)
    edges = pairs.select("line", graph=known, source=sources, target=targets)
    raw = RawGraphs(
        vertices.with_columns(label=files.column("node_labels", len(vertices), "vertices")),
        edges.with_columns(label=files.column("edge_labels", len(edges), "edges")),
        ids,
        tuple(f"Line {{line:,}} of {files.name(part)}" for part in ("graph_indicator", "A")),  # type: ignore[arg-type]
        is_text=True,
        classes=files.column("graph_labels", len(ids), "graphs"),
    )
    return raw if directed else _one_way(raw)


def _one_way(raw: RawGraphs) -> RawGraphs:
    sources, targets = raw.edges["source"].to_numpy(), raw.edges["target"].to_numpy()
    own = raw.edges.select("label", pair=sources << 32 | targets)
    mirrors = own.with_columns(pair=targets << 32 | sources)
    is_mirrored = own.to_struct().is_in(mirrors.to_struct().implode()).to_numpy() & (
        sources != targets
    )
    if 2 * np.count_nonzero(is_mirrored) > len(own):
        is_known = np.maximum(sources, targets) <= len(raw.vertices)  # type: ignore[arg-type]
        fault = f"has an edge that, unlike the rest, is not listed the other way too. {CUT}"
        lone = raw.edges.filter(~is_mirrored & is_known & (sources != targets))
        refuse(raw, lone, f"{fault} If edges have directions, use `directed=True`.")
        is_first = own["pair"].is_first_distinct().to_numpy()
        return replace(raw, edges=raw.edges.filter(~(is_mirrored & is_first & (sources > targets))))
    return raw


class _Files:
    def __init__(self, folder: Path, stem: str, reading: Reading) -> None:
        self._folder, self._stem, self._reading = folder, stem, reading

    def name(self, part: str) -> str:
        return f"{self._stem}_{part}.txt".replace("{", "(").replace("}", ")")

    def lines(self, part: str) -> pl.DataFrame:
        content = read_source(self._folder / f"{self._stem}_{part}.txt").content
        if not len(lines := numbered_lines(decode(content, self._reading))):
            raise InputError(f"{self.name(part)} is empty.")
        return lines

    def numbers(self, part: str, lines: pl.DataFrame, form: str, what: str) -> list[pl.Series]:
        numbers = (
            lines["text"].str.extract_groups(form).struct.unnest().cast(pl.Int32, strict=False)
        )
        is_odd = numbers.select(pl.any_horizontal(pl.all().is_null())).to_series()
        for line, text in lines.filter(is_odd).head(1).rows():
            raise InputError(
                f"Line {line:,} of {self.name(part)} is {quoted(text)}, not {what}. {CUT}"
            )
        return numbers.cast(pl.Int64).get_columns()

    def column(self, part: str, length: int, things: str) -> pl.Series | None:
        if not (self._folder / f"{self._stem}_{part}.txt").exists():
            return None
        if len(lines := self.lines(part)) != length:
            raise InputError(
                f"{self.name(part)} ends at line {lines['line'][-1]:,}, but there are {length:,} "
                f"{things}. Was a file cut off?"
            )
        return lines["text"]
