import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import caching

import patmine as pm
from patmine.core.bitsets import intersect
from patmine.core.cache import cache_for
from patmine.core.kernel import kernel
from patmine.core.pointers import at


@kernel
def intersect_from(words, start, width):
    return intersect(at(words, start), at(words, 0), at(words, 16), at(words, 32), width)


@pytest.mark.parametrize("width", [1, 2, 8, 16])
def test_intersect_weighs_each_word(width):
    words = np.random.default_rng(0).integers(-(2**63), 2**63, 64)
    words[32:48] = np.arange(16) * (width > 2)
    both = (words[:width] & words[16 : 16 + width]).view(np.uint64)
    weight = np.bitwise_count(both).astype(int) << words[32 : 32 + width]
    assert intersect_from(words, 48, width) == weight.sum()
    assert (words[48 : 48 + width].view(np.uint64) == both).all()


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="runs in the pass with bounds checks")
def test_bounds_checks_reach_pointers_and_vectors():
    with pytest.raises(IndexError):
        intersect_from(np.zeros(64, np.int64), 60, 8)


def test_with_no_writable_folder_there_is_no_cache(monkeypatch):
    def refuse(_):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert isinstance(cache_for(refuse), caching.NullCache)


def test_each_kernel_is_compiled_for_one_signature():
    for items in "abc", range(3), range(300, 70_000, 20_000), [f"{i}x" for i in range(300)]:
        baskets = [list(items), list(items)[:2]]
        limits = {"min_count": 1, "max_size": 2, "must_contain": baskets[0][0]}
        pm.mine_itemsets(baskets, kind="generator", **limits).transform(baskets[1:])
        pm.mine_rules(baskets, max_consequent=None, **limits).evaluate(baskets).rows(0)
        priced = pm.read_baskets(baskets, price=dict.fromkeys(items, 2), weight=[1, 2.5])
        attributes = {"price": dict.fromkeys(items, 3)}
        for by in "utility", "weight", "bond", "median(price) - var(price)":
            pm.mine_itemsets(priced, top=2, by=by, attributes=attributes, max_size=2)
        pm.mine_itemsets(baskets, skyline="count, -size").with_measures("bond")
    modules = [module for name, module in sys.modules.items() if name.startswith("patmine.")]
    kernels = {v for m in modules for v in vars(m).values() if isinstance(v, type(intersect_from))}
    assert len(kernels) > 5
    # These read a fitted model in place, also one that joblib has mapped read-only.
    most = dict.fromkeys(["tally_sets", "_reduce", "_take_greedily"], 2)
    assert [k.__name__ for k in kernels if len(k.signatures) > most.get(k.__name__, 1)] == []


@pytest.mark.slow
def test_the_cache_serves_a_second_process_until_a_callee_changes(tmp_path):
    shutil.copytree(Path(pm.__file__).parent, tmp_path / "patmine")

    def compiles(**variables):
        command = [sys.executable, "-c", "import patmine; patmine.read_baskets([[1]])"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), **variables}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, check=True
        )
        return done.stderr.count(b"compiling")

    assert [compiles(), compiles(), compiles(NUMBA_BOUNDSCHECK="1"), compiles()] == [1, 0, 1, 0]
    with (tmp_path / "patmine" / "core" / "sorting.py").open("a") as callee:
        callee.write("# changed\n")
    assert compiles() == 1
