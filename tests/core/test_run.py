import _thread
import threading
import time

import pytest

import patmine as pm
from patmine.core.options import least_count
from patmine.core.run import Run
from patmine.core.tasks import Pieces
from tests.support import random_baskets


def tree(node):
    time.sleep(0.0002 * (len(node) % 2))
    return node, [node + digit for digit in "012"] if len(node) < 4 else []


def threads_end():
    deadline = time.monotonic() + 30
    while any(thread.name == "patmine" for thread in threading.enumerate()):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


@pytest.mark.parametrize("paced", [False, True])
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_results_keep_the_order_of_one_thread(threads, paced):
    results = list(Run(threads, max_memory=20).results(Pieces(tree, [""]), len, paced=paced))
    assert results == sorted(results)
    assert len(results) == 121
    assert threads_end()


def test_every_thread_takes_part():
    together = threading.Barrier(3)
    met = set()

    def work(_):
        if threading.get_ident() not in met:
            met.add(threading.get_ident())
            together.wait(30)

    Run(3).map(work, range(100))
    assert len(met) == 3


def test_paced_threads_wait_for_the_reader():
    done = []
    task = Pieces(lambda i: (done.append(i), ()), range(10_000))
    results = Run(2, max_memory="4MB").results(task, lambda _: 100_000, paced=True)
    next(results)
    time.sleep(0.2)
    results.close()
    assert len(done) < 100
    assert threads_end()


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Run(3).map(lambda i: 1 / (i - 70), range(100))
    assert threads_end()


def test_ctrl_c_ends_the_search_and_its_threads():
    baskets = pm.read_baskets(random_baskets(3000, 200, 0.5))
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        pm.count_itemsets(baskets, min_count=5)
    assert threads_end()


def test_progress_shows_on_standard_error_after_a_second(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with pytest.raises(pm.TimeLimitReached):
        pm.count_itemsets(
            random_baskets(3000, 200, 0.5), min_count=5, time_limit=1.5, progress=True
        )
    shown = capsys.readouterr()
    assert "patterns" in shown.err
    assert not shown.out


def test_a_support_becomes_the_least_count_that_shows_as_passing():
    for rows in range(1, 120):
        for support in [count / rows for count in range(1, rows + 1)] + [0.07, 0.1, 1e-9]:
            expected = min(count for count in range(1, rows + 1) if count / rows >= support)
            assert least_count(support, None, rows) == expected
