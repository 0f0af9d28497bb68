"""Putting the machine's free memory in a known state, so that a small run and a large one can be compared.

glibc keeps a small run's freed pages for the next round, but not a large run's. And some virtual
machines give free memory back to their host within seconds, all but a small reserve. A small run fits
in that reserve, while a large one must wait for the host at every new page.
"""

import ctypes
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.race import Clock, Contender

REST_SECONDS = 5


def after(prepare: Callable[[], None], contender: Contender, documents: list[str], clock: Clock) -> Any:
    """Run the contender, with `prepare` before each of its phases."""
    clock.prepare = prepare
    return contender(documents, clock)


def use_and_free(size: int, hold: float = 3) -> None:
    """Leave the process no spare pages, and the machine `size` bytes that it need not ask a host for."""
    _trim()
    used = np.ones(size, np.uint8)
    time.sleep(hold)  # a giving back that is already due must not fall within the run
    del used
    _trim()


def rest() -> None:
    _trim()
    time.sleep(REST_SECONDS)


def _trim() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
