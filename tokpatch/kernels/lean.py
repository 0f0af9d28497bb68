"""Kernels that allocate nothing, and so run without numba's counting of references."""

from typing import Any, cast

import numpy as np

from tokpatch.kernels.jit import F, kernel

# In a kernel this is an int like any other, though not to a type checker.
int64: Any = np.int64


def lean_kernel(function: F) -> F:
    """A kernel that allocates nothing, and so need not count references to its arrays.

    Numba otherwise counts each array handed to a helper, atomically, which can cost more than the work.
    """
    compiled = kernel(function)
    if compiled is not function:  # it is the same with the JIT switched off
        cast(Any, compiled).targetoptions["_nrt"] = False
    return compiled


def lean_helper(function: F) -> F:
    """Like `inlined`, but left to LLVM, which does it much faster than numba does."""
    compiled = lean_kernel(function)
    if compiled is not function:
        cast(Any, compiled).targetoptions["forceinline"] = True
    return compiled
