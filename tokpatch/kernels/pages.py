"""Getting a result's memory from Linux in one request, where writing would ask for it a page at a time."""

import ctypes
import mmap
import sys
from typing import Any

import numpy as np

from tokpatch.segmentation import Floats

_POPULATE_WRITE = 23  # MADV_POPULATE_WRITE: a Linux older than 5.14 declines it, which does no harm
_WORTH_FROM = 1 << 16  # bytes

_libc: Any = ctypes.CDLL(None) if sys.platform == "linux" else None


def floats_to_fill(size: int) -> Floats:
    """Like `np.empty(size)`, for an array that is about to be written from end to end."""
    array = np.empty(size)
    if _libc and array.nbytes >= _WORTH_FROM:
        start = array.ctypes.data
        if not _is_present(start + array.nbytes // 2):  # asking again for reused memory wastes time
            length = ctypes.c_size_t(start % mmap.PAGESIZE + array.nbytes)
            _libc.madvise(_page_of(start), length, _POPULATE_WRITE)
    return array


def _page_of(address: int) -> ctypes.c_void_p:
    return ctypes.c_void_p(address - address % mmap.PAGESIZE)


def _is_present(address: int) -> bool:
    answer = ctypes.c_ubyte(0)
    _libc.mincore(_page_of(address), ctypes.c_size_t(1), ctypes.byref(answer))
    return bool(answer.value & 1)
