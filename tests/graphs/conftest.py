import pytest

from patmine.graphs import matching
from patmine.graphs.engine import search


@pytest.fixture
def tiny_slices(monkeypatch):
    """Make even a small search pause, divide between threads, and run out of room."""
    monkeypatch.setattr(search, "SLICE", (1, 300))
    monkeypatch.setattr(search, "FIRST_ROOM", 1)
    monkeypatch.setattr(matching, "PAIRS_AT_ONCE", 50)
