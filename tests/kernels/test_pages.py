"""Asking for memory early changes when it arrives, and nothing else."""

import mmap
import sys
from unittest.mock import Mock

import numpy as np
import pytest

from tokpatch.kernels import pages


@pytest.mark.parametrize("size", [0, 1, 8191, 8192, 100_001])
@pytest.mark.parametrize("libc", [pages._libc, None], ids=["this system", "not Linux"])
def test_the_result_is_an_ordinary_array(size, libc, monkeypatch):
    monkeypatch.setattr(pages, "_libc", libc)
    array = pages.floats_to_fill(size)
    assert (array.shape, array.dtype) == ((size,), np.float64)
    assert array.flags.owndata
    assert array.flags.writeable


def test_only_missing_memory_is_asked_for_from_the_start_of_its_first_page(monkeypatch):
    libc = Mock()
    monkeypatch.setattr(pages, "_libc", libc)
    monkeypatch.setattr(pages, "_is_present", lambda _: True)
    pages.floats_to_fill(100_001)
    libc.madvise.assert_not_called()

    monkeypatch.setattr(pages, "_is_present", lambda _: False)
    array = pages.floats_to_fill(100_001)
    start, length, _ = libc.madvise.call_args.args
    assert start.value % mmap.PAGESIZE == 0
    assert 0 <= array.ctypes.data - start.value < mmap.PAGESIZE
    assert start.value + length.value == array.ctypes.data + array.nbytes


@pytest.mark.skipif(sys.platform != "linux", reason="asks Linux")
def test_a_page_is_present_once_it_is_written():
    page = np.frombuffer(mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE), np.uint8)
    assert not pages._is_present(page.ctypes.data + 5)
    page[0] = 1
    assert pages._is_present(page.ctypes.data + 5)
