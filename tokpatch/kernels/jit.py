"""The decorator that every kernel wears: compiled once, cached on disk, free of the GIL."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from tokpatch.kernels.caching import digest_of_sources, load_without_the_compiler
from tokpatch.notices import notify

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    return _compiled(function, inline="never")


def inlined(function: F) -> F:
    """For a small helper in a hot loop, where passing arrays to a call would cost more than the work."""
    return _compiled(function, inline="always")


def _compiled(function: F, inline: str) -> F:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "inline": inline}
    function.__qualname__ += f"_{digest_of_sources()}"  # numba names its cache files after this
    try:
        # From a read-only install, numba caches in the user's own cache folder.
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:
        _say_once("no writable cache folder, so kernels compile on every run; set NUMBA_CACHE_DIR to one")
        return cast(F, numba.njit(**options)(function))
    if compiled is not function:  # it is the same with the JIT switched off
        load_without_the_compiler(compiled)
    return cast(F, compiled)


@cache
def _say_once(message: str) -> None:
    notify(message)


class _Announcer(event.Listener):
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("tokpatch."):
            _say_once("compiling numba kernels; this takes some seconds, and later runs reuse them")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
