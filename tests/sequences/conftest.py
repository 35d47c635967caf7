import pytest

from patmine.core import run
from patmine.sequences import scan
from patmine.sequences.engine import nodes


@pytest.fixture
def tiny_slices(monkeypatch):
    """Make even a small search pause, divide between threads, and run out of room."""
    monkeypatch.setattr(nodes, "SLICE", (3, 6, 8, 40))
    monkeypatch.setattr(scan, "_MATCHES_AT_ONCE", 50)
    monkeypatch.setattr(run, "_HEAD_START_SECONDS", 0)
