"""Keeps a Ctrl-C that Python would drop."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

PAUSE = 0.05  # Seconds. A signal sent at once would be raised inside the hook, and dropped again.


@contextmanager
def keeping_ctrl_c() -> Iterator[None]:
    """Press Ctrl-C again when it lands where no exception can pass: in a finalizer, or in a callback from C.

    A loop that leaves `Runner.run` early waits in the generator's finalizer until its jobs are killed.
    """
    usual = sys.unraisablehook

    def hook(dropped: sys.UnraisableHookArgs) -> None:
        if dropped.exc_type is not KeyboardInterrupt or threading.current_thread() is not threading.main_thread():
            usual(dropped)
            return
        again = threading.Timer(PAUSE, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
        again.daemon = True
        again.start()

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual
