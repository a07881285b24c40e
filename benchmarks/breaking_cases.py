"""The commands that `breaking.py` breaks, on small inputs."""

import csv
import shutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import seasoned
from seasoned.csp.families import generate
from seasoned.families import SetCover
from seasoned.problem.files import read_solution

SAVED = Path(__file__).parents[1] / "tests" / "saved"
SCENARIO = """
command = ["sleep", "{pause}", "0.00{instance}"]
instances = [1, 2, 3, 4, 5, 6]
budget = 2
cutoff = 0.5
[space]
pause = { range = [0.01, 0.1], default = 0.05 }
"""


@dataclass(frozen=True)
class Case:
    name: str
    command: str
    prepare: Callable[[Path], object]
    outputs: dict[str, Callable[[Path], object]]  # For each pattern, a reader that fails on a file that is not whole.
    interim: list[str] = field(default_factory=list)  # Files to go on from, which a run that ends must remove.
    answers: Callable[[Path], int] | None = None  # How many an interview has saved.

    def arguments(self, folder: Path) -> list[str]:
        if self.answers and (folder / "out.answers").exists():
            return [*self.command.split(" --shape")[0].split(), "--resume", "out.answers"]
        return self.command.split()


def models(folder: Path, count: int = 4, rows: int = 60) -> None:
    (folder / "past").mkdir()
    for day in range(count):
        seasoned.write_model(SetCover(rows=rows, columns=2 * rows).instance(day), folder / "past" / f"day{day}.mps")
    shutil.copy(SAVED / "format-1.playbook", folder / "old.playbook")


def learned(folder: Path) -> None:
    models(folder, 8)
    seasoned.learn(folder / "past", 3, workers=1).save(folder / "out")


def tables(folder: Path) -> None:
    sizes = np.random.default_rng(0).integers(1, 100, 30)
    for name, header, rows in (("features", "size", [sizes]), ("runtimes", "small,large", [sizes, 100 - sizes])):
        lines = (",".join(map(str, [f"case{number}", *row])) for number, row in enumerate(zip(*rows, strict=True)))
        (folder / f"{name}.csv").write_text("\n".join([f"instance,{header}", *lines]))


def squares(folder: Path) -> None:
    (folder / "past").mkdir()
    rng = np.random.default_rng(0)
    for number in range(6):
        square = (rng.permutation(5)[:, None] + rng.permutation(5)) % 5 + 1
        np.savetxt(folder / "past" / f"{number}.csv", square, "%d", ",")


def whole_table(path: Path) -> None:
    text = path.read_text(encoding="utf-8-sig")
    assert text.endswith("\n") and len({len(row) for row in csv.reader(text.splitlines())}) == 1


def whole_page(path: Path) -> None:
    assert path.read_text().rstrip().endswith("</html>")


def scenario(folder: Path) -> None:
    (folder / "scenario.toml").write_text(SCENARIO)


def scenario_with_features(folder: Path) -> None:
    (folder / "scenario.toml").write_text(f'features = "features.csv"{SCENARIO}')
    (folder / "features.csv").write_text("instance,size\n" + "".join(f"{size},{size}\n" for size in range(1, 7)))


OUT = {"out": seasoned.load}
RECORDS = {"kept/*.mps.gz": seasoned.read_model, "kept/*.json.gz": read_solution}
CASES = {
    case.name: case
    for case in [
        Case(
            "generate",
            "generate set-cover -o past --count 8 --format mps.gz",
            lambda folder: None,
            {"past/[!.]*": seasoned.read_model},
        ),
        Case("solve -o", "solve past/day0.mps -o out.sol --record kept", models, {"out.sol": read_solution} | RECORDS),
        Case("solve FOLDER", "solve past --record kept --workers 2", models, RECORDS),
        Case("learn", "learn past -o out --budget 6 --workers 2", models, OUT, ["out.journal"]),
        Case("learn --update", "learn past -o out --budget 6 --workers 2 --update", learned, OUT, ["out.journal"]),
        Case(
            "learn --cluster", "learn past -o out --budget 9 --cluster local --workers 1", models, OUT, ["out.journal"]
        ),
        Case(
            "compare",
            "compare past/day0.mps --playbook old.playbook --workers 2",
            models,
            {"old.playbook": seasoned.load},
        ),
        Case("explain --html", "explain old.playbook --html out.html", models, {"out.html": whole_page}),
        Case(
            "features",
            "features past -o out.xlsx --costs costs.csv --up-to syntactic",
            models,
            {"out.xlsx": lambda path: zipfile.ZipFile(path).close(), "costs.csv": whole_table},
            ["out.xlsx.journal"],
        ),
        Case(
            "tune",
            "tune scenario.toml --runs out.csv --journal out.journal --workers 2",
            scenario,
            {"out.csv": whole_table},
        ),
        Case("select fit", "select fit features.csv runtimes.csv --cutoff 90 --method pairwise -o out", tables, OUT),
        Case(
            "select hydra",
            "select hydra scenario.toml -o out --budget 4 --size 2 --workers 2",
            scenario_with_features,
            OUT,
        ),
        Case(
            "csp",
            "csp langford.xml --memory out --time-limit 0.5 --idle 0.5",
            lambda folder: (folder / "langford.xml").write_text(generate("langford")),
            {"out": lambda path: seasoned.load(path).close()},
        ),
        Case("acquire", "acquire past -o out", squares, OUT),
        Case(
            "acquire interview",
            "acquire interview -o out --max-questions 10 --shape 6x6 --values 1..6",
            lambda folder: (folder / "typed").write_text("no\n" * 20),
            OUT | {"out.answers": seasoned.load},
            answers=lambda folder: seasoned.load(folder / "out.answers").questions,
        ),
        Case(
            "heuristic train",
            "heuristic train vertex-cover -o out --steps 40 --sizes 10 20",
            lambda folder: None,
            OUT,
            ["out.checkpoint"],
        ),
    ]
}
