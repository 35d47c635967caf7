"""Estimators for scikit-learn that give the patterns behind each prediction.

Names are imported when first used, since scikit-learn is an extra and slow to import.
"""

import importlib
from typing import Any

from patmine.core.errors import import_extra

_HOMES = {
    "base": ["ScoringClassifier"],
    "bcep": ["BCEP"],
    "cba": ["CBA"],
    "compact": ["PatternClassifier"],
    "deeps": ["DeEPs"],
    "features": ["PatternFeatures"],
    "mined": ["MinedClassifier"],
    "oclep": ["OCLEP"],
    "voting": ["CAECP", "CAEP", "FuzzyPatternClassifier", "JEPClassifier", "PBC4cip"],
    "code_tables": ["CodeTableClassifier", "CodeTableDetector"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            import_extra("sklearn", "classify", "scikit-learn")
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
