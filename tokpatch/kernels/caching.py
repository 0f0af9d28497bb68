"""Two changes to numba's cache of compiled kernels: it is never stale, and it is quick to open."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import numba

_NEWEST_TRIED = (0, 68)  # a later numba loads kernels in its own way, which is slower but certain to work


@cache
def digest_of_sources() -> str:
    """numba watches a kernel's own file, but not those that it calls into or takes constants from."""
    package = Path(__file__).parent.parent
    sources = sorted([*package.glob("kernels/*.py"), *package.glob("plain/*.py")])
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:8]


def load_without_the_compiler(dispatcher: Any) -> None:
    """Before it looks in its cache, numba imports all that it could ever compile.

    That includes SciPy and every installed package that extends numba, and can be most of a short
    process's time. A cached kernel needs only numba's memory allocator. A kernel that is not in the
    cache is compiled as ever. numba has no public way to ask for this.
    """
    if numba.version_info.short > _NEWEST_TRIED:
        return
    from numba.core.runtime import rtsys

    stored = dispatcher._cache

    def load_overload(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with stored._guard_against_spurious_io_errors():
            return stored._load_overload(signature, context)

    stored.load_overload = load_overload
    dispatcher._compilation_chain_init_hook = lambda: None  # the compiler imports extensions for itself
