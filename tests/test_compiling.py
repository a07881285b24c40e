"""Kernels are compiled once, say so, and are kept wherever something can be written."""

import os
import subprocess
import sys

import pytest

KERNELS = """
import numpy as np
from parts import STEP, scaled
from seasoned.compiling import NO_ALLOCATION, inner, kernel

@kernel(**NO_ALLOCATION)
def first(x):
    return scaled(x) + STEP

@kernel(**NO_ALLOCATION)
def second(x):
    return first(x) + 1

@inner(_nrt=True)
def allocating(x):
    return np.empty(x).size

@kernel(**NO_ALLOCATION)
def mixed(x):
    return allocating(x)
"""
PARTS = """
from seasoned.compiling import NO_ALLOCATION, ONLY_IN_KERNELS, inner

STEP = 1

@inner(**NO_ALLOCATION, **ONLY_IN_KERNELS)
def scaled(x):
    return {factor} * x
"""
MESSAGE = "Compiling, which takes some seconds, once after an install.\n"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "parts.py").write_text(PARTS.format(factor=2))
    (tmp_path / "tmp").mkdir()
    # Root ignores modes, but cannot make a folder where a file is.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "file").touch()

    def call(before="", home="file", name="second"):
        places = {"HOME": str(tmp_path / home), "TMPDIR": str(tmp_path / "tmp")}
        others = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
        script = f"import kernels\n{before}\nprint(kernels.{name}(10))"
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, env=others | places, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return int(done.stdout), done.stderr

    return call


def test_a_read_only_install_with_no_home_compiles_once_and_again_when_a_callee_changes(run, tmp_path):
    assert run() == (22, MESSAGE)
    assert run() == (22, "")
    (tmp_path / "parts.py").write_text(PARTS.format(factor=3))
    assert run() == (32, MESSAGE)


def test_a_temporary_folder_that_others_can_write_is_not_used(run, tmp_path):
    shared = tmp_path / "tmp" / f"seasoned-compiled-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    value, said = run()
    assert value == 22
    assert said.count("Compiling") == 1
    assert "Set NUMBA_CACHE_DIR" in said
    assert list(shared.iterdir()) == []


def test_a_full_disk_costs_only_the_cache(run, tmp_path):
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert run(full, home="home") == (22, MESSAGE)
    assert list((tmp_path / "home").rglob("numba"))
    assert not list((tmp_path / "home").rglob("*.nbc"))


def test_a_kernel_whose_callee_allocates_runs_from_the_cache(run):
    assert [run(name="mixed"), run(name="mixed")] == [(10, MESSAGE), (10, "")]
