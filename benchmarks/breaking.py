"""Kill each long or writing command, fill its disk, and run two at once on one output. Count what goes wrong.

    python benchmarks/breaking.py [COMMAND ...] [--kills 3] [--seed 0]

A command first runs to its end, so that there are saved files to lose. It is then stopped again and again, each time
as it goes on from the last stop: by SIGKILL, SIGTERM and Ctrl-C in turn, at a random moment or in the middle of a
write. Then it must finish. Next no file may grow past a random size, as on a full disk. Last, two run at once.
"""

import argparse
import os
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import psutil
from breaking_cases import CASES, Case

STOPS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
PATIENCE = 120.0  # For a command to end. One that waits longer counts as hung.
THEIR_CACHE = "torchinductor_*"  # PyTorch keeps one such folder for each user.
START = 0.25  # Seconds before Python has reached our code.


class Trial:
    """One command in a folder of its own, and the faults seen so far."""

    def __init__(self, case: Case, root: Path, seed: int) -> None:
        self.case, self.random = case, random.Random(f"{case.name} {seed}")
        self.folder, self.temporary = root / "work", root / "temporary"
        self.folder.mkdir()
        self.temporary.mkdir()
        case.prepare(self.folder)
        self.counts, self.faults = Counter[str](), list[str]()
        self._saved, self._journals, self._answers = set[Path](), dict[Path, bytes](), 0

    def run(self, kills: int) -> None:
        started = time.monotonic()
        self.finish("a plain run", self.start())
        if self.faults:
            return
        horizon = time.monotonic() - started - START
        for stop in islice(cycle(STOPS), kills):
            in_write = self.random.random() < 0.5
            while not self.kill(stop, START + self.random.random() * horizon, in_write=in_write) and horizon > 0.01:
                horizon, in_write = horizon * 0.7, False  # A run that goes on from another can be much shorter.
        self.finish("going on", self.start())
        size = self.random.randrange(max(path.stat().st_size for path in self._saved))
        self.end(f"a disk that is full at {size} bytes", self.start(size))
        self.counts["full disks"] += 1
        self.finish("two at once", self.start(), self.start())
        self.counts["pairs"] += 1

    def start(self, file_bytes: int | None = None) -> subprocess.Popen[str]:
        def in_child() -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits an ignored Ctrl-C.
            if file_bytes is not None:
                resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

        environment = os.environ | {"TMPDIR": str(self.temporary), "PYTHONDONTWRITEBYTECODE": "1"}
        with (self.folder / "typed").open("a+") as typed:
            typed.seek(0)
            pipes = {"stdin": typed, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            command = [sys.executable, "-m", "seasoned", *self.case.arguments(self.folder)]
            return subprocess.Popen(command, cwd=self.folder, env=environment, preexec_fn=in_child, **pipes)

    def kill(self, stop: signal.Signals, delay: float, *, in_write: bool) -> bool:
        """After the delay, or at the first write that is seen from a third of it on. False if it had ended by then."""
        earlier, process = self._temporaries(), self.start()
        with suppress(subprocess.TimeoutExpired):
            process.wait(delay / 3 if in_write else delay)
        patience = time.monotonic() + delay * in_write
        while process.poll() is None and not self._writing(earlier) and time.monotonic() < patience:
            time.sleep(0.0002)
        if in_time := process.poll() is None:
            self.counts["kills"] += 1
            self.counts["in a write"] += self._writing(earlier)
            process.send_signal(stop)
        self.end(f"{stop.name} after {delay:.2f} s", process)
        return in_time

    def finish(self, event: str, *processes: subprocess.Popen[str]) -> None:
        """One of them must succeed, and nothing temporary may remain."""
        said = self.end(event, *processes)
        for process, text in zip(processes, said, strict=True):
            if process.returncode and not (len(processes) > 1 and "another run is using it" in text):
                self.faults.append(f"{event}: exit code {process.returncode}: {text[-300:]}")
        left = [*self._temporaries(), *set(self.temporary.iterdir()) - set(self.temporary.glob(THEIR_CACHE))]
        left += [path for pattern in self.case.interim for path in self.folder.glob(pattern)]
        self.faults += [f"{event}: {path.name} is left" for path in left]
        if not self._saved or all(process.returncode for process in processes):
            self.faults.append(f"{event}: no run succeeded")

    def end(self, event: str, *processes: subprocess.Popen[str]) -> list[str]:
        """Wait for them and check what they leave. Returns what each printed on standard error."""
        said, faults = [], []
        for process in processes:
            try:
                said.append(process.communicate(timeout=PATIENCE)[1])
            except subprocess.TimeoutExpired:
                process.kill()
                said.append("")
                faults.append("it hung")
        faults += [f"a traceback: {text[-1200:]}" for text in said if "Traceback" in text]
        faults += self._orphans() + self._damage() + self._losses(said)
        self.faults += [f"{event}: {fault}" for fault in faults]
        return said

    def _temporaries(self) -> set[Path]:
        return set(self.folder.rglob(".*.tmp"))

    def _writing(self, earlier: set[Path]) -> bool:
        with suppress(FileNotFoundError):
            return any(path.stat().st_size for path in self._temporaries() - earlier)
        return False

    def _orphans(self) -> list[str]:
        """All that the command started has its folder for temporary files in its environment."""
        ours = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                ours += [process] * (process.environ().get("TMPDIR") == str(self.temporary))
        faults, deadline = [], time.monotonic() + 5
        for process in ours:
            with suppress(psutil.NoSuchProcess):
                while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.01)
                if process.status() != psutil.STATUS_ZOMBIE:
                    faults.append(f"a process is left: {' '.join(process.cmdline())}")
                    process.kill()
        return faults

    def _damage(self) -> list[str]:
        faults = [f"{path.name} is lost" for path in self._saved if not path.exists()]
        for pattern, read in self.case.outputs.items():
            for path in self.folder.glob(pattern):
                self._saved.add(path)
                try:
                    read(path)
                except Exception as error:
                    faults.append(f"{path.name} is not whole: {error}")
        return faults

    def _losses(self, said: list[str]) -> list[str]:
        """A journal only grows until it is deleted, and a question is asked only once all before it are saved."""
        journals = {path: path.read_bytes().rpartition(b"\n")[0] for path in self.folder.glob("*.journal")}
        shrunk = [path for path, lines in journals.items() if not lines.startswith(self._journals.get(path, b""))]
        self._journals = journals
        faults = [f"{path.name} has lost lines" for path in shrunk]
        if self.case.answers:
            asked = [{int(number) for number in re.findall(r"Question (\d+)", text)} for text in said]
            least, self._answers = (
                self._answers + sum(len(one) - 1 for one in asked if one),
                self.case.answers(self.folder),
            )
            faults += [f"{least - self._answers} answers are lost"] * (self._answers < least)
        return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("commands", nargs="*", metavar="COMMAND", help=f"of {', '.join(CASES)}")
    parser.add_argument("--kills", type=int, default=3, help="for each command")
    parser.add_argument("--seed", type=int, default=0)
    options, faults = parser.parse_args(), []
    columns = ["kills", "in a write", "full disks", "pairs"]
    print(f"| Command | {' | '.join(map(str.capitalize, columns))} | Faults |\n|---|" + "--:|" * (len(columns) + 1))
    for name in options.commands or CASES:
        with tempfile.TemporaryDirectory() as root:
            (trial := Trial(CASES[name], Path(root), options.seed)).run(options.kills)
        print(
            f"| `{name}` | {' | '.join(str(trial.counts[one]) for one in columns)} | {len(trial.faults)} |", flush=True
        )
        print(*(f"{name}, {fault}\n" for fault in trial.faults), sep="", end="", file=sys.stderr)
        faults += trial.faults
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
