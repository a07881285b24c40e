"""Keeps NumPy's matrix products on one thread while a network runs."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # Finding the libraries takes milliseconds.
_turn, _limit = threading.Lock(), ExitStack()
_callers = 0


@contextmanager
def one_thread() -> Iterator[None]:
    """Our products are too small to gain from threads, which wait for each other as soon as one core is busy.

    The limit is the whole process's, so the first caller sets it and the last one lifts it.
    """
    global _callers
    with _turn:
        if not _callers:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _callers += 1
    try:
        yield
    finally:
        with _turn:
            _callers -= 1
            if not _callers:
                _limit.close()
