import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import patmine as pm
from benchmarks.clones import agreement
from patmine.cli import run
from patmine.viz.sentences import sentences_of
from tests.oracles import images as oracle

FEATURES = st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 4))
REACHES = [{"neighbours": n} for n in (1, 2, 4)] + [{"radius": r} for r in (0, 1, 2.5)]


@pytest.fixture(scope="module")
def planted():
    return pm.datasets.motifs(40)


@pytest.fixture(scope="module")
def found(planted):
    return pm.mine_visual_phrases(planted[0])


@given(
    st.lists(st.lists(FEATURES, max_size=8), min_size=1, max_size=4),
    st.integers(1, 3),
    st.sampled_from(REACHES),
)
@settings(max_examples=100)
def test_phrases_match_the_oracle(images, min_count, reach):
    arrays = (np.reshape(image, (-1, 3)) for image in images)
    data = {number: (own[:, :2], own[:, 2:]) for number, own in enumerate(arrays)}
    found = pm.mine_visual_phrases(data, words=5, min_count=min_count, **reach)
    expected = oracle.phrases(images, min_count, **reach)
    assert len(found) == len(expected)
    for index, row in enumerate(found):
        holders, count, interest, features = expected[tuple(found.codebook[row["pattern"], 0])]
        assert found.rows(index) == [*map(str, holders)]
        assert (row["count"], row["neighbourhoods"]) == (len(holders), count)
        assert row["interest"] == pytest.approx(interest)
        places = found.positions(index).rows()
        assert {(int(i), x, y, found.codebook[w, 0]) for _, i, w, x, y in places} == features


def test_planted_motifs_are_recovered_under_noise(planted, found):
    for own in planted[1].partition_by("motif"):
        on_it, images = max(agreement(found.positions(index), own) for index in range(3))
        assert on_it > 0.7
        assert images > 0.4


def test_a_saved_result_finds_its_phrases_in_other_images(planted, found, tmp_path):
    found.save(tmp_path / "found.parquet")
    loaded, (others, truth) = pm.load(tmp_path / "found.parquet"), pm.datasets.motifs(50)
    assert loaded.to_polars().equals(found.to_polars())
    assert loaded.positions(data=planted[0]).equals(found.positions())
    with pytest.raises(pm.OptionError, match="another way"):
        loaded.evaluate(pm.read_images({"a": others["000.png"]}, patch=8))
    later = dict(list(others.items())[40:])
    assert loaded.evaluate(later)[0]["interest"] > 5
    motif = max(truth.partition_by("motif"), key=lambda own: agreement(found.positions(0), own))
    assert {*loaded.rows(0, later)} <= {*motif["image"]}


def test_a_folder_is_told_from_the_others(planted):
    pictures, truth = planted
    own = truth.filter(motif=1)
    sorted_in = {f"{'yes' if n in own['image'] else 'no'}/{n}": p for n, p in pictures.items()}
    found = pm.mine_visual_phrases(sorted_in, positive="yes")
    assert found[0]["count_target"] > max(len(own) / 2, 5 * found[0]["count_other"])
    places = found.positions(0).with_columns(pl.col("image").str.split("/").list.last())
    assert agreement(places, own)[0] > 0.5
    with pytest.raises(pm.OptionError, match="'yes'"):
        pm.mine_visual_phrases(sorted_in, positive="yess")


def test_files_as_people_keep_them(planted, tmp_path):
    pixels = planted[0]["000.png"]
    image, turned = Image.fromarray(pixels), Image.Exif()
    turned[0x0112] = 6
    image.save(tmp_path / "a.png")
    image.convert("RGBA").save(tmp_path / "b.PNG")
    image.rotate(90).save(tmp_path / "c.png", exif=turned)
    Image.fromarray(pixels.astype(np.uint16) * 256).save(tmp_path / "d.tiff")
    Image.fromarray(pixels.astype(np.uint16) * 256).save(tmp_path / "dd.png", transparency=1)
    image.resize((720, 720), Image.Resampling.NEAREST).save(tmp_path / "e.bmp")
    Image.new("L", (3, 3)).save(tmp_path / "f.jpg")
    (tmp_path / "g.jpg").write_text("no image")
    images = pm.read_images(tmp_path, max_side=240)
    first, *same, large, blank = map(images.positions.row, range(len(images)))
    assert all(np.array_equal(first, other) for other in same)
    assert np.median([np.abs(large - point).sum(1).min() for point in 3 * first]) <= 3
    assert not len(blank)
    assert "g.jpg" in images.notes[0]
    assert "no feature in 1 image" in images.notes[1]


def test_a_grid_has_a_patch_at_each_half_step():
    noise = np.random.default_rng(0).random((24, 32))
    positions = pm.read_images({"a": noise}, points="grid").positions.values
    assert positions.tolist() == [[x, y] for y in (8, 16) for x in (8, 16, 24)]


def test_views_and_reports(found, tmp_path):
    assert len(found.plot("positions", count=2).data) == 4
    assert {trace.type for trace in found.plot().data} == {"heatmap", "scatter"}
    assert "of 40 images" in sentences_of(found)[0]
    found.report(tmp_path / "found.html")
    assert '"type":"heatmap"' not in (tmp_path / "found.html").read_text().split("<script>")[0]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"a": "nowhere.png"}, {}, "no image.*'a'"),
        ({"a": ([[0, 0]], [[1], [2]])}, {}, "two arrays"),
        ({"a": ([[0, 0]], [[1]]), "b": ([[0, 0]], [[1, 2]])}, {}, "same length"),
        ({}, {"radius": 1, "neighbours": 2}, "not both"),
    ],
)
def test_errors(data, options, message):
    with pytest.raises(pm.PatmineError, match=message):
        pm.mine_visual_phrases(data, **options)


def test_the_command(planted, found, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, pixels in planted[0].items():
        Image.fromarray(pixels).save(name)
    assert run(["images", ".", "--positions", "at.csv", "--threads", "1"]) == 0
    assert capsys.readouterr().out == found.to_text().write_csv()
    assert pl.read_csv("at.csv").rows() == found.positions().rows()


@pytest.mark.parametrize("shape", [(2, 5000), (5000, 1), (0, 0)])
def test_a_thin_image_has_no_feature(shape):
    assert "no feature" in pm.read_images({"line": np.zeros(shape, np.uint8)}).notes[0]


def test_an_array_may_have_one_channel_or_be_missing(planted):
    pixels = planted[0]["000.png"]
    images = pm.read_images({"flat": pixels, "deep": pixels[..., None], "lost": None})
    assert np.array_equal(images.positions.row(0), images.positions.row(1))
    assert "'lost'" in images.notes[0]
