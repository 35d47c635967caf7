"""Whatever a file holds, each of our parsers gives a result or a `PatmineError`."""

import io
import os
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import patmine as pm

_EXAMPLES = int(os.environ.get("PATMINE_FUZZ", "40"))
_PIECES = [
    *(bytes([mark]) for mark in b"\0\xff\n\r\t \"',;:{}[]()#@%-=\\?"),
    *b"-1 -2 1e999 99999999999999999999 nan null \xef\xbb\xbf 0 7".split(),
]
_LINES = "bill,item,qty\n1,tea,2\n1,jam,1\n2,tea,1\n"
_LOG = "user,time,event\n1,2024-01-02 10:00,view\n1,2024-01-02 10:05,pay\n2,2024-01-03 09:00,view\n"
_POINT = (
    '{"type":"Feature","properties":{"kind":"a"},"geometry":{"type":"Point","coordinates":[1,2]}}'
)
_ARFF = "@relation r\n@attribute a {x,y}\n@attribute b numeric\n@data\nx,1\n{0 y,1 2}\n?,3\n"
FORMATS = {
    "ragged": (pm.read_baskets, 'tea,"salt, coarse"\njam\negg,ham,oil\n'),
    "lines": (partial(pm.read_baskets, basket="bill", item="item", quantity="qty"), _LINES),
    "one-hot": (pm.read_baskets, "tea,jam\n1,0\n1,1\n"),
    "spmf": (pm.read_baskets, "@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=jam\n1 2\n1\n"),
    "utility": (pm.read_baskets, "1 2 3:9:2 3 4\n2 3:5:1 4\n"),
    "json": (pm.read_baskets, '{"id": 1, "items": ["a", "b"]}\n{"id": 2, "items": []}\n'),
    "table": (
        lambda file: pm.read_table(file).profile(),
        "Title\n\na;b;c\n1,5;x;02.03.2024\n2;y;13.03.2024\n",
    ),
    "arff": (lambda file: pm.read_table(file).profile(), _ARFF),
    "log": (pm.read_sequences, _LOG),
    "sequences": (pm.read_sequences, "<0> 1 2 -1 <3> 3 -1 -2\n<1> 2 -1 -2\n"),
    "fasta": (pm.read_sequences, ">one\nACGT\nAC\n>two\nGG\n"),
    "gspan": (pm.read_graphs, "t # 0\nv 0 1\nv 1 2\ne 0 1 3\nt # 1\nv 0 1\n"),
    "edges": (pm.read_graphs, "graph,source,target,label\n1,a,b,x\n1,b,c,y\n2,a,b,x\n"),
    "points": (pm.read_places, "lon,lat,feature\n1.5,2,a\n1.6,2,b\n"),
    "wkt": (pm.read_places, 'geometry,feature\nPOINT (1 2),a\n"LINESTRING (0 0, 1 1)",b\n'),
    "geojson": (
        partial(pm.read_places, feature="kind"),
        f'{{"type":"FeatureCollection","features":[{_POINT}]}}',
    ),
    "tracks": (pm.read_tracks, "id,time,x,y\na,1,0,0\na,2,1,1\nb,1,5,5\n"),
}


@st.composite
def damaged(draw, content):
    """Replace a few spans of a sound file by marks, by bytes, or by other spans of it."""
    for _ in range(draw(st.integers(1, 4))):
        start, other = (draw(st.integers(0, len(content))) for _ in range(2))
        new = draw(st.sampled_from(_PIECES) | st.binary(max_size=3) | st.just(content[other:][:20]))
        content = content[:start] + new + content[start + draw(st.sampled_from([0, 1, 3, 999])) :]
    return content


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_gives_a_result_or_a_clear_error(name):
    read, sound = FORMATS[name]
    assert repr(read(io.BytesIO(sound.encode())))

    @settings(max_examples=_EXAMPLES, report_multiple_bugs=True)
    @given(damaged(sound.encode()) | damaged(sound.encode()) | st.binary(max_size=40))
    def check(content):
        with suppress(pm.PatmineError):
            assert repr(read(io.BytesIO(content)))

    check()
