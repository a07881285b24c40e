"""Jobs that a cluster's workers can import."""

import os
import signal
import time
from pathlib import Path

from seasoned.runs import remote


def sign_in(folder, name, seconds):
    """Leave a file that names this process and the worker that started it, then sleep."""
    Path(folder, f"{name}-{os.getpid()}-{os.getppid()}").touch()
    time.sleep(seconds)
    return name


def sign_in_or_kill(folder, name, victim):
    """On the worker with this process id, take that worker down in the middle of the job."""
    sign_in(folder, name, 0)
    if os.getppid() == victim:
        os.kill(victim, signal.SIGKILL)
        time.sleep(600)
    return name


def signed_in(folder, name="*"):
    """The job's process and its worker, for each start of such a job."""
    return [tuple(map(int, path.name.split("-")[1:])) for path in Path(folder).glob(f"{name}-*")]


def kind_of_host(problem=None):
    return remote.machine(), problem and problem.num_rows
