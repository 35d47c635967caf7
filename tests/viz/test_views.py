import json
import re

import numpy as np
import polars as pl
import pytest
from plotly.offline import get_plotlyjs

import patmine as pm
from patmine.compare import Comparison
from patmine.core.catalogue import RESULTS, VIEWS, result_class
from patmine.viz.chart import wrapped
from patmine.viz.layout import places_of
from patmine.viz.views import chart_of
from tests.viz.samples import FAMILIES, NAMES, baskets, result, table, views_of


def texts_in(spec):
    if isinstance(spec, dict):
        spec = [*spec.values()]
    if isinstance(spec, list | tuple):
        return [text for part in spec for text in texts_in(part)]
    return [spec] if isinstance(spec, str) else []


def test_every_result_names_views_of_the_catalogue():
    named = {view for name in RESULTS for view in result_class(name).view_names}
    assert named | {"front"} == set(VIEWS)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_view_is_a_valid_figure_whose_names_are_escaped(family):
    found = result(family)
    for view in views_of(found):
        texts = texts_in(json.loads(found.plot(view).to_json()))
        assert any("&lt;" in text for text in texts)
        for text in texts:
            assert not re.search(r"[<$]", re.sub(r"<br>|</?b>", "", text))
            assert "<b>bold" not in text
        assert chart_of(found[:1], view).traces
        assert chart_of(found, view, 1).traces
    assert chart_of(found[:0]).title == "No patterns"


@pytest.mark.parametrize("family", FAMILIES)
def test_a_saved_result_plots_and_reports(family, tmp_path):
    result(family).save(tmp_path / "saved.parquet")
    loaded = pm.load(tmp_path / "saved.parquet")
    assert chart_of(loaded).traces
    loaded.save(tmp_path / "report.html")
    assert re.search("<td>[^<]*&lt;", (tmp_path / "report.html").read_text())


def test_a_view_says_what_it_lacks(tmp_path):
    result("summary").save(tmp_path / "saved.parquet")
    with pytest.raises(pm.OptionError, match="reads the data"):
        pm.load(tmp_path / "saved.parquet").plot("tiles")
    with pytest.raises(pm.OptionError, match="baskets have none"):
        result("change").plot("vax")
    with pytest.raises(pm.OptionError, match="Did you mean 'lattice'"):
        result("itemsets").plot("latice")


def test_bars_have_the_counts_and_say_what_is_left_out():
    found = result("itemsets")
    chart = chart_of(found, count=7)
    assert chart.traces[0]["x"].tolist() == found.column("count")[:7].tolist()
    assert (
        chart.guide
        == f"The best 7 of {len(found)} frequent itemsets; {len(found) - 7} are left out."
    )


def test_the_lattice_joins_each_set_to_the_next_larger_ones():
    found = pm.mine_itemsets([["a", "b", "c"]] * 2, min_count=2)
    assert len(chart_of(found, "lattice").traces[0]["x"]) == 3 * 9


def test_the_rates_are_those_of_the_pattern_and_of_the_rest():
    found = result("contrasts")[:1]
    _, own, rest, _ = chart_of(found).traces
    is_class = (table().column("<s>y</s>") == found[0]["class"]).to_numpy()
    matches = found.transform().toarray()[:, 0]
    assert (own["x"][0], rest["x"][0]) == pytest.approx(
        (is_class[matches].mean(), is_class[~matches].mean())
    )
    assert own["x"][0] - own["error_x"]["arrayminus"][0] == pytest.approx(
        found[0]["confidence_low"]
    )


def test_a_change_is_drawn_from_before_to_after():
    found = result("change").filter("size == 1 and count_other == 0")[:1]
    _, after, before, _ = chart_of(found).traces
    assert (found[0]["class"], after["x"][0]) == ("before", 0)
    assert before["x"][0] == found[0]["count"] / len(baskets())


def test_overlap_is_the_share_of_the_row_pattern():
    found = result("contrasts")[:2]
    one, other = (set(found.rows(place)) for place in range(2))
    assert chart_of(found, "overlap").traces[0]["z"][0, 1] == len(one & other) / len(one)


def test_vax_takes_jumping_patterns_that_share_no_row():
    chart = chart_of(result("jumping"), "vax")
    notes = [
        float(note["text"].rstrip("%"))
        for note in chart.layout["annotations"]
        if "%" in note["text"]
    ]
    supports, so_far = np.split(np.array(notes), 2)
    assert "share no row" in chart.guide
    assert (np.diff(supports) <= 0).all()
    assert (np.diff(so_far) > 0).all()


def test_paths_share_their_beginnings():
    found = pm.mine_sequences([list("abc"), list("abd")], min_count=1, min_size=3)
    names = [note["text"].split()[0] for note in chart_of(found).layout["annotations"]]
    assert names == ["a", "b", "c", "d"]


def test_tiles_have_no_band_of_a_few_rows():
    heights = np.diff(chart_of(result("summary")).traces[0]["y"])
    assert (heights.min() >= 5, heights.sum()) == (True, len(baskets()))


def test_a_ring_is_drawn_as_a_regular_polygon():
    places = places_of(6, np.array([(i, (i + 1) % 6) for i in range(6)]))
    assert np.ptp(np.linalg.norm(places, axis=1)) < 0.01


def test_a_long_name_is_cut_to_its_lines():
    assert [len(line) <= 20 for line in wrapped(NAMES[-1], 20, 3).split("<br>")] == [True] * 3


def test_a_race_has_a_line_for_each_algorithm_in_each_panel():
    runs = {"min_count": [9, 5, 9, 5], "algorithm": list("aabb"), "patterns": [1, 2, 1, None]}
    runs |= {"seconds": [1.0, 2, 3, None], "peak_mb": [4.0, 5, 6, None]}
    figure = Comparison(pl.DataFrame(runs), "frequent", 10, 5, 2.0).plot()
    assert sorted(trace.y for trace in figure.data) == [(1, 2), (3,), (4, 5), (6,)]
    assert "1 in all" in figure.layout.title.subtitle.text


@pytest.mark.slow
def test_a_browser_draws_the_names_as_text(page):
    page.set_content("<!doctype html><div id=plot style='width:900px'></div>")
    page.add_script_tag(content=get_plotlyjs())
    drawn = {view: result(family) for family in FAMILIES[::-1] for view in views_of(result(family))}
    for view, found in drawn.items():
        figure = json.loads(found.plot(view).to_json())
        page.evaluate("async (figure) => { await Plotly.newPlot('plot', figure); }", figure)
        assert re.search("<b>bold|<u>kind|<a href", page.text_content("#plot")), view
        assert not page.locator("#plot svg a, #plot img, #plot [data-title*=Share]").count(), view
