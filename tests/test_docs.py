import doctest
import re
from pathlib import Path

import pytest

from patmine.core import limits
from patmine.measures.table import MEASURES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```pycon" in p.read_text()], ids=lambda p: p.name
)
def test_the_examples_print_what_they_show(page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    blocks = re.findall(r"(?s)```pycon\n(.*?)```", page.read_text())
    session = "".join(blocks).replace("\n\n", "\n<BLANKLINE>\n")
    test = doctest.DocTestParser().get_doctest(session, {}, page.name, None, 0)
    assert doctest.DocTestRunner().run(test).failed == 0


def test_the_tables_are_those_of_the_code():
    for measure in MEASURES.values():
        name = measure.name + {"column": "(x)", "item": '("tea")'}.get(measure.takes, "")
        row = f"| `{name}` | {measure.meaning} |" + f" `{measure.formula}` |" * bool(
            measure.formula
        )
        assert row in (ROOT / "docs" / "measures.md").read_text()
    for limit in limits.MOST_ENTRIES, limits.MOST_ITEMS, limits.MOST_STREAMED:
        assert f"| {limit:,} |" in (ROOT / "docs" / "limits.md").read_text()
