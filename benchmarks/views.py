"""How long plots, reports and the explorer take. The tests share its ways to drive the page."""

import shutil
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright
from plotly.offline import get_plotlyjs

import patmine as pm
from benchmarks.workloads import ROOT, SCRATCH, TABLES

_BASKETS = TABLES.parent / "baskets"
_ANSWERED = """old =>
    document.querySelector("main").innerText != old && document.querySelector("#progress").hidden"""


@contextmanager
def chromium(program: str | None = None) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program or shutil.which("chromium"))


@contextmanager
def explorer(file: Path, *options: str) -> Iterator[tuple[subprocess.Popen, str]]:
    command = [sys.executable, "-m", "patmine", "explore", str(file), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()


def pick(page: Page, menu: str, option: str) -> None:
    page.click(f"#{menu}")
    page.get_by_role("option", name=option).first.click()


def slide(page: Page, slider: str, key: str) -> None:
    page.locator(f"#{slider} [role=slider]").press(key)


def plot_table(repeats: int) -> Iterator[list[str]]:
    yield ["Result", "Patterns", "Slowest view, seconds", "Report, seconds"]
    adult, sign = TABLES / "adult.csv", TABLES.parent / "sequences" / "SIGN.txt"
    jobs = {
        "itemsets of chess": lambda: pm.mine_itemsets(_BASKETS / "chess.dat", min_count=1600),
        "rules of adult": lambda: pm.mine_rules(pm.read_table(adult), min_support=0.01),
        "contrasts of adult": lambda: pm.mine_contrasts(
            adult, target="income", kind="emerging", min_growth=1.5, min_support=0.05, max_size=4
        ),
        "sequences of SIGN": lambda: pm.mine_sequences(sign, min_count=37),
    }
    for name, mine in jobs.items():
        found = mine()
        works = [partial(found.plot, view) for view in found.views]
        works.append(partial(found.report, SCRATCH / "report.html"))
        *plots, report = (min(timeit.repeat(work, number=1, repeat=repeats)) for work in works)
        yield [name, f"{len(found):,}", f"{max(plots):.2f}", f"{report:.2f}"]


def explorer_table() -> Iterator[list[str]]:
    yield ["Data", "Task", "Changes", "Median, seconds", "Slowest, seconds"]
    walks = [
        (_BASKETS / "groceries.csv", [], "Rules", 11),
        (_BASKETS / "groceries.csv", [], "Itemsets", 11),
        (TABLES / "adult.csv", ["--target", "income"], "What sets a class apart", 11),
        (TABLES / "adult.csv", [], "Rules", 7),
    ]
    with chromium() as browser:
        for file, options, task, steps in walks:
            with explorer(file, *options) as (_, address), browser.new_page() as page:
                page.goto(address)
                pick(page, "task", task)
                page.wait_for_selector("#plot .main-svg", timeout=120_000)
                changes = [partial(slide, page, "min_support", "ArrowRight")] * steps
                changes += [
                    page.locator(f"[data-action={a}]").nth(2).click for a in ("open", "like")
                ]
                times = [_answer_time(page, change) for change in changes]
            yield [file.stem, task, str(len(times)), f"{median(times):.2f}", f"{max(times):.2f}"]


def _answer_time(page: Page, change: Callable[[], Any]) -> float:
    page.wait_for_timeout(1000)
    old, start = page.inner_text("main"), time.perf_counter()
    change()
    page.wait_for_function(_ANSWERED, arg=old)
    return time.perf_counter() - start


def draw_readme_picture() -> None:
    figure = pm.mine_contrasts(pm.datasets.customers(), target="left").plot()
    with chromium() as browser, browser.new_page() as page:
        page.add_script_tag(content=get_plotlyjs())
        drawing = "([figure, options]) => Plotly.toImage(JSON.parse(figure), options)"
        options = {
            "format": "svg",
            "width": 900,
            "height": figure.layout.height,
            "imageDataOnly": True,
        }
        (ROOT / "docs" / "rates.svg").write_text(
            page.evaluate(drawing, [figure.to_json(), options])
        )


if __name__ == "__main__":
    draw_readme_picture()
