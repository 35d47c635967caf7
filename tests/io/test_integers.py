import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import patmine as pm
from patmine.io import delimited, spmf

ITEMS = st.sampled_from(
    [*["0", "1", "7", "42", "5000", "999999999"] * 8, "", "07", "-1", "4294967297", "é"]
)


@given(st.lists(st.lists(ITEMS, max_size=4), max_size=5), st.sampled_from(" ,"), st.booleans())
def test_the_quick_way_reads_what_the_general_one_does(rows, separator, is_in_batches):
    text = "\n".join(separator.join(row) for row in [*rows, ["1"]])
    options = {"format": "ragged", "separator": ",", "header": False}

    def read():
        baskets = pm.read_baskets(
            io.StringIO(text), **(options if separator == "," else {"format": "spmf"})
        )
        return baskets.to_polars().rows(), baskets.vocabulary.names.to_list(), baskets.notes

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BATCH_CHARACTERS", 3 if is_in_batches else 1000)
        quick = read()
        for module in delimited, spmf:
            patch.setattr(module, "integer_lines", lambda *_: None)
        assert quick == read()
