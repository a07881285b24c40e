"""Time and peak memory of each public function and command, on small, usual and tenfold inputs.

    python benchmarks/doors.py [AREA ...] [--only TEXT] [--journal FILE]

Each door gets a fresh process, and one untimed run that compiles and imports. A command's time includes its start.
It needs Linux, which can reset a process's peak memory.
"""

import argparse
import json
import pkgutil
import re
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import door_cases
from door_cases import Call, Door

from seasoned.runs import Job, Journal, Runner

AREAS = [module.name for module in pkgutil.iter_modules(door_cases.__path__)]
LIMIT = 600.0
HEADER = "| Function or command | Sizes | Small | Usual | Ten times | Time grows |\n|---|---|--:|--:|--:|---|"
# A child starts with its parent's peak memory, so a command is launched from a process that holds nothing.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
print([time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024])
"""


def doors_of(area: str) -> dict[str, Door]:
    return {one.name: one for one in vars(import_module(f"door_cases.{area}")).values() if isinstance(one, Door)}


def cost_of(call: Call, folder: str) -> list[float]:
    """Seconds, and the megabytes of the largest process."""
    if isinstance(call, list):
        command = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, "-m", "seasoned", *call]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout)
    Path("/proc/self/clear_refs").write_text("5")
    started = time.perf_counter()
    call()
    seconds = time.perf_counter() - started
    return [seconds, int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024]


def measure(area: str, name: str) -> list[list[float]]:
    door, costs = doors_of(area)[name], []
    for size in (door.sizes[0], *door.sizes):
        with tempfile.TemporaryDirectory() as folder:
            costs.append(cost_of(door.prepare(size, Path(folder)), folder))
    return costs[1:]


def row(door: Door, costs: list[list[float]]) -> list[str]:
    cells = [f"{seconds:.3f} s, {megabytes:,.0f} MB" for seconds, megabytes in costs]
    if not door.unit:
        return [f"`{door.name}`", "", *cells, "", "", ""]
    growth = f"{costs[2][0] / costs[1][0]:.1f}x" + (f" ({door.growth})" if door.growth else "")
    return [f"`{door.name}`", f"{' / '.join(f'{size:,}' for size in door.sizes)} {door.unit}", *cells, growth]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"of {', '.join(AREAS)}")
    parser.add_argument("--only", default="", help="the doors whose names hold this text")
    parser.add_argument("--journal", type=Path, help="keeps the results, so that the same command goes on")
    arguments = parser.parse_args()
    results = Journal(arguments.journal, "doors") if arguments.journal else {}
    failed = []
    for area in arguments.areas or AREAS:
        print(f"\n## {area.capitalize()}\n\n{HEADER}")
        for name, door in doors_of(area).items():
            if arguments.only not in name:
                continue
            if name not in results:
                job = Job(import_module("doors").measure, (area, name), LIMIT)  # A worker cannot import `__main__`.
                with Runner(1) as runner:
                    [(_, outcome)] = runner.run([(name, job)])
                if outcome.status != "done":
                    failed.append(f"{name}: {outcome.error or outcome.status}")
                    continue
                results[name] = outcome.value
            print("|", " | ".join(row(door, results[name])), "|", flush=True)
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main()
