"""Asking for memory early changes when it arrives, and nothing else."""

import mmap

import numpy as np
import pytest

from tokpatch.kernels import pages


@pytest.mark.parametrize("size", [0, 1, 8191, 8192, 100_001])
@pytest.mark.parametrize("madvise", [pages._madvise, None, lambda *_: -1], ids=["real", "absent", "declined"])
def test_the_result_is_an_ordinary_array(size, madvise, monkeypatch):
    monkeypatch.setattr(pages, "_madvise", madvise)
    array = pages.floats_to_fill(size)
    assert (array.shape, array.dtype) == ((size,), np.float64)
    assert array.flags.owndata
    assert array.flags.writeable


def test_the_request_covers_the_array_from_the_start_of_its_first_page(monkeypatch):
    requests = []
    monkeypatch.setattr(pages, "_madvise", lambda start, length, _: requests.append((start, length)))
    array = pages.floats_to_fill(100_001)
    ((start, length),) = requests
    assert start.value % mmap.PAGESIZE == 0
    assert 0 <= array.ctypes.data - start.value < mmap.PAGESIZE
    assert start.value + length.value == array.ctypes.data + array.nbytes
