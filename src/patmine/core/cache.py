"""Numba's on-disk cache, made safe for kernels that call across files.

The stock cache misses an edit to a callee in another file, reuses unchecked code under
``NUMBA_BOUNDSCHECK=1``, and raises where no folder is writable.
"""

import functools
import hashlib
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import caching, config
from numba.core.runtime import rtsys

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from patmine([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@functools.cache
def _kernel_source(path: Path) -> str:
    # Kernels, and the constants that they freeze, all live in files that use the word.
    text = path.read_text("utf-8") if path.is_file() else ""
    return text if "kernel" in text else ""


@functools.cache
def _stamp(path: Path) -> str:
    """Hash a file of kernels with those that it imports, directly or not."""
    stamps = [_kernel_source(path)]
    for module, names in _IMPORT.findall(stamps[0]):
        place = _PACKAGE.joinpath(*module.split("."))
        inside = [place / name for name in re.findall(r"\w+", names)] if place.is_dir() else [place]
        stamps += [_stamp(imported.with_suffix(".py")) for imported in inside]
    return hashlib.sha256("".join(stamps).encode()).hexdigest()


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("patmine").warning(
        "patmine is compiling the code for this task. It takes a few seconds, and is kept."
    )


class _WithCallees:
    _py_file: str

    def get_source_stamp(self) -> str:
        return _stamp(Path(self._py_file))

    def get_disambiguator(self) -> str:
        return "checked" if config.BOUNDSCHECK else "fast"


class _Storage(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = tuple(
        type(locator.__name__, (_WithCallees, locator), {})
        for locator in (
            caching.UserProvidedCacheLocator,
            caching.InTreeCacheLocator,
            caching.UserWideCacheLocator,
        )
    )


class _KernelCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Storage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The stock method imports all of Numba's compiler here, which loading does not need.
        rtsys.initialize(target_context)
        compiled = self._load_overload(sig, target_context)
        if compiled is None:
            _announce_compiling()
        return compiled


def cache_for(function: Callable[..., Any]) -> Any:
    """Return the cache of a kernel: on disk, or none where no folder is writable."""
    try:
        return _KernelCache(function)
    except RuntimeError:
        return caching.NullCache()
