"""Getting a result's memory from Linux in one request, where writing would ask for it a page at a time."""

import ctypes
import mmap
import sys
from collections.abc import Callable

import numpy as np

from tokpatch.segmentation import Floats

_POPULATE_WRITE = 23  # MADV_POPULATE_WRITE: a Linux older than 5.14 declines it, which does no harm
_WORTH_FROM = 1 << 16  # bytes

_madvise: Callable[..., int] | None = None
if sys.platform == "linux":
    _madvise = getattr(ctypes.CDLL(None), "madvise", None)


def floats_to_fill(size: int) -> Floats:
    """Like `np.empty(size)`, for an array that is about to be written from end to end."""
    array = np.empty(size)
    if _madvise and array.nbytes >= _WORTH_FROM:
        before = array.ctypes.data % mmap.PAGESIZE
        start, length = ctypes.c_void_p(array.ctypes.data - before), ctypes.c_size_t(before + array.nbytes)
        _madvise(start, length, _POPULATE_WRITE)
    return array
