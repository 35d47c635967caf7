"""What copied code and visual phrases cost, and how well planted ones are found."""

import ast
import random
import sysconfig
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

import patmine as pm
from benchmarks.races import timed

STDLIB = Path(sysconfig.get_path("stdlib"))
_KINDS = ("variable", "global or function", "attribute")
_PLANTS, _TRIALS = 50, 10


def clone_table() -> Iterator[list[str]]:
    yield ["Python's library", "Files", "MB", "Statements", "Blocks", "Reading s", "Search s"]
    pm.find_clones(STDLIB / "json")
    for name, folder in ("`asyncio`", STDLIB / "asyncio"), ("all, with its tests", STDLIB):
        start = time.perf_counter()
        code = pm.read_code(folder, language="python")
        read = time.perf_counter()
        found = pm.find_clones(code, top=None)
        seconds = read - start, time.perf_counter() - read
        sizes = f"{len(code.paths):,}", f"{sum(map(len, code.texts)) / 1e6:.1f}", f"{len(code):,}"
        yield [name, *sizes, f"{len(found):,}", *(f"{each:.2g}" for each in seconds)]


def rename_table(seed: int = 1) -> Iterator[list[str]]:
    """Rank each planted fault among the library's own reports, as if it were the only one."""
    yield ["Missed name", "Planted", "Reported", "In the first 20", "By the ratio alone"]
    paths = (path for path in STDLIB.rglob("*.py") if "site-packages" not in path.parts)
    files = {str(path): path for path in sorted(paths)}
    plants = list(_plants(list(files.values()), random.Random(seed)))
    files |= {f"planted{n}.py": text for n, (_, text, _) in enumerate(plants)}
    found = pm.find_clones(files, kind="renames", top=None).to_polars()
    reports = found.with_columns(pl.col("pattern").cast(pl.List(pl.String)).list.first())
    own = reports.filter(~pl.col("pattern").str.starts_with("planted"))
    for kind in _KINDS:
        lines = [f"planted{n}.py:{line}" for n, (k, _, line) in enumerate(plants) if k == kind]
        hits = reports.filter(pl.col("pattern").is_in(lines)).unique("pattern", keep="first")
        first = sum((own["suspicion"] >= score).sum() < 20 for score in hits["suspicion"])
        plain = sum((own["unchanged_ratio"] < r).sum() < 20 for r in hits["unchanged_ratio"])
        yield [kind, *map(str, (len(lines), len(hits), first, plain))]


def _plants(paths: list[Path], rng: random.Random) -> Iterator[tuple[str, str, int]]:
    for kind in _KINDS:
        sources = (path for path in rng.sample(paths, len(paths)) if "test" not in str(path))
        plants = (_plant(path.read_text("utf-8"), kind, rng) for path in sources)
        for _, plant in zip(range(_PLANTS), filter(None, plants), strict=False):
            yield kind, *plant


def _plant(source: str, kind: str, rng: random.Random) -> tuple[str, int] | None:
    """Copy a function, rename up to three names, and miss one use of one. Return its line too."""
    lines = [line.encode() for line in source.split("\n")]
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    for function in rng.sample(functions, len(functions)):
        nodes = list(ast.walk(function))
        if function.end_lineno - function.lineno < 8 or ast.JoinedStr in map(type, nodes):
            continue
        uses = _uses(nodes)
        names = [key for key, own in uses.items() if key[0] == kind and len(own) >= 3]
        if not names:
            continue
        name = rng.choice(names)
        others = [key for key in uses if key != name]
        # Nobody forgets the first use, where the renaming starts.
        missed = rng.choice(sorted(uses[name])[1:])
        changed = [name, *rng.sample(others, min(2, len(others)))]
        for line, end in sorted({at for key in changed for at in uses[key]} - {missed})[::-1]:
            lines[line - 1] = lines[line - 1][:end] + b"_new" + lines[line - 1][end:]
        copy = b"\n".join(lines[function.lineno - 1 : function.end_lineno])
        return copy.decode(), missed[0] - function.lineno + 1
    return None


def _uses(nodes: list[ast.AST]) -> dict[tuple[str, str], list[tuple[int, int]]]:
    """List where each name ends, under its kind and its spelling."""
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    stored |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    uses = {}
    for node in nodes:
        if isinstance(node, ast.Attribute):
            key, at = (_KINDS[2], node.attr), (node.end_lineno, node.end_col_offset)
        elif isinstance(node, ast.Name | ast.arg):
            name = node.id if isinstance(node, ast.Name) else node.arg
            key, at = (_KINDS[name not in stored], name), (node.lineno, node.col_offset + len(name))
        else:
            continue
        if key[1] not in ("self", "cls"):
            uses.setdefault(key, []).append(at)
    return uses


def motif_table() -> Iterator[list[str]]:
    yield ["Noise", "Motifs", "Found in the first 3", "Features on the motif", "Its images"]
    for noise in 0, 0.1, 0.2, 0.3, 0.4:
        best = []
        for seed in range(100, 100 + _TRIALS):
            pictures, planted = pm.datasets.motifs(noise=noise, seed=seed)
            found = pm.mine_visual_phrases(pictures, top=3)
            places = [found.positions(index) for index in range(len(found))]
            for own in planted.partition_by("motif"):
                best.append(max((agreement(each, own) for each in places), default=(0, 0)))
        hits = [each for each in best if each[0] >= 0.5]
        means = (f"{sum(column) / len(hits):.0%}" for column in zip(*hits, strict=True))
        yield [str(noise), str(len(best)), str(len(hits)), *(means if hits else "--")]


def agreement(places: pl.DataFrame, planted: pl.DataFrame) -> tuple[float, float]:
    """Return the share of features that are on a motif, and that of its images that have one."""
    near = [(pl.col(axis) - pl.col(f"{axis}_right")).abs() < 20 for axis in "xy"]
    on_it = places.join(planted, on="image").filter(near)
    return len(on_it) / len(places), on_it["image"].n_unique() / len(planted)


def image_table() -> Iterator[list[str]]:
    yield ["Images", "Features", "Reading s", "Mining s"]
    for count in 200, 2000:
        reading, images = timed(partial(pm.read_images, pm.datasets.motifs(count)[0]), 0)
        mining, _ = timed(partial(pm.mine_visual_phrases, images), count < 1000)
        yield [f"{count:,}", f"{len(images.descriptors):,}", f"{reading:.2g}", f"{mining:.2g}"]
