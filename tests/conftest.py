import os
import re
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.views import chromium
from patmine.core import run
from patmine.itemsets import condensed
from patmine.itemsets.engine import guidance, task
from tests.cluster import local_cluster

# A background job ignores Ctrl-C, and the tests of it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    # With bounds checks, kernels are several times slower.
    max_examples=60 if os.environ.get("NUMBA_BOUNDSCHECK") else 200,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in getattr(item, "fixturenames", ()):
            item.add_marker("cluster")


@pytest.fixture
def tiny_slices(monkeypatch):
    """Make even a small search pause, divide between threads, and run out of room."""
    monkeypatch.setattr(task, "_SLICE_VOLUME", 6)
    monkeypatch.setattr(task, "_SLICE_NANOSECONDS", 60)
    monkeypatch.setattr(task, "_FIRST_ROOM", 1)
    monkeypatch.setattr(run, "_HEAD_START_SECONDS", 0)
    monkeypatch.setattr(guidance, "FEW_ITEMS", 1)
    monkeypatch.setattr(condensed, "_LONG_BASKET", 0)
    monkeypatch.setattr(condensed, "_ITEMS_AT_ONCE", 30)


@pytest.fixture
def file(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def require_program():
    """Find a program, or skip the test. Under PATMINE_REQUIRE_ALL, a missing one fails it."""

    def require(name):
        if path := shutil.which(name):
            return path
        give_up = pytest.fail if os.environ.get("PATMINE_REQUIRE_ALL") else pytest.skip
        return give_up(f"{name} is not installed")

    return require


@pytest.fixture(scope="session")
def spark(require_program, tmp_path_factory):
    """The one cluster that all tests share. Those that use it are marked slow."""
    require_program("java")
    with local_cluster(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(scope="module")
def browser(require_program):
    """For slow tests. It holds the thread's event loop, and so lasts only for a module."""
    with chromium(require_program("chromium")) as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A page that must raise no error, and ask for nothing beyond this machine."""
    context, faults = browser.new_context(viewport={"width": 1300, "height": 900}), []
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    context.route(
        re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda r: (faults.append(r), r.abort())
    )
    yield page
    context.close()
    assert not faults
