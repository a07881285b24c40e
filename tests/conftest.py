import logging
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import seasoned
from seasoned.families import SetCover

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
logging.getLogger("seasoned.compiling").disabled = True  # Which test compiles first is chance.
# A shell starts background jobs with Ctrl-C ignored, and the tests' own processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """A folder of set covers that take the default solvers some tenths of a second."""
    folder = tmp_path_factory.mktemp("history")
    for index in range(8):
        seasoned.write_model(SetCover(rows=200, columns=400).instance(index, 1), folder / f"day{index}.mps")
    return folder


@pytest.fixture
def run_example(tmp_path):
    """Runs an example as a user would, at its smallest size, and gives what it printed."""

    def run(name, *options):
        script = Path(__file__).parents[1] / "examples" / name / "run.py"
        done = subprocess.run(
            [sys.executable, script, "--quick", *map(str, options)], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
