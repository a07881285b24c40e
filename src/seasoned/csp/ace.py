"""ACE 2.6 through JPype, with its variable heuristic open to change at each restart.

Only a worker process may use this module, since ACE ends its process when it meets what it does not take.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from seasoned.csp.jvm import field, java
from seasoned.errors import SolverError
from seasoned.problem.result import Status
from seasoned.solvers.protocol import Clock
from seasoned.storage import PathLike

DYNAMIC = "heuristics.HeuristicVariablesDynamic"
HEURISTICS = {"dom/wdeg": "WdegOnDom", "wdeg": "Wdeg", "min-domain": "Dom", "dom/deg": "DdegOnDom", "impact": "Impact"}
# Restarts after 1,000 failures, growing by 1.5, also when optimizing. A failure adds 1 to its constraint's weight.
# Variables in no constraint are kept, so that they get values. ACE's defaults hold for the rest.
OPTIONS = ("-varh=WdegOnDom", "-wt=UNIT", "-r_c=1000", "-r_f=1.5", "-r_cmc=1", "-omv=false", "-v=-1", "-npc")
# Static fields through which each instance would stay in memory, since ACE expects one instance a process.
LEFTOVERS = {
    "constraints.extension.structures.Table": "cache",
    "java.lang.ApplicationShutdownHooks": "hooks",
    "org.xcsp.modeler.api.ProblemAPIBase": "api2imp",
    "variables.Domain": "types",
}


def start(log: Path) -> None:
    """Start Java, with its output to a file: ACE says why it refuses an instance only by printing."""
    stream = java("java.io.PrintStream")(java("java.io.FileOutputStream")(str(log), True))
    java("java.lang.System").setOut(stream)
    java("java.lang.System").setErr(stream)
    _classes()


@cache
def _classes() -> Any:
    return java("main.Head")().availableClasses


def _head_for(path: Path) -> Any:
    """ACE's main object. Each would read the whole jar to index its classes, so they share the first one's index."""
    classes, system = _classes(), java("java.lang.System")
    java("dashboard.Input").loadArguments(str(path), *OPTIONS)
    jars = system.setProperty("java.class.path", "")
    head = java("main.Head")()
    system.setProperty("java.class.path", jars)
    field("main.Head", "availableClasses").set(head, classes)
    head.structureSharing.clear()
    for owner, name in LEFTOVERS.items():
        field(owner, name).get(None).clear()
    return head


def _mend_bit_sets(problem: Any) -> None:
    """ACE 2.6 leaves values that it removed while loading in the bit sets of domains, and then violates tables."""
    without = java("utility.Bit").ONE_LONG_BIT_TO_0
    for x in problem.variables if problem.features.nValuesRemovedAtConstructionTime else ():
        if x.dom.size() < x.dom.initSize() and (words := x.dom.binary()):
            for index in range(x.dom.initSize()):
                if not x.dom.contains(index):
                    words[index // 64] &= without[index % 64]


class Search:
    """One instance, loaded and ready to be searched once."""

    def __init__(self, path: Path) -> None:
        self._head = head = _head_for(path)
        self.problem = head.buildProblem(0)
        self.solver = head.solver = solver = java("solver.Solver")(head)
        _mend_bit_sets(self.problem)

        # The first heuristic hears of every failure, whichever is choosing, and the others work on its records.
        first, (default, *others) = solver.heuristic, HEURISTICS
        self.heuristics = {default: first}
        for name in others:
            self.heuristics[name] = other = java(f"{DYNAMIC}${HEURISTICS[name]}")(solver, False)
            if name != "impact":
                field(DYNAMIC, "singletonManager").set(other, first.singletonManager)
        field(f"{DYNAMIC}$WdegVariant", "vscores").set(self.heuristics["wdeg"], first.vscores)
        solver.observersOnRuns.add(self.heuristics["impact"])
        for observers in (solver.observersOnRuns, solver.observersOnSolving):
            observers.remove(head.output)

    def run(self, choose: Callable[[], str], clock: Clock) -> None:
        """Search until done or stopped. `choose` names the heuristic of each run, just before it."""
        import jpype

        def switch() -> None:
            self.solver.heuristic = self.heuristics[choose()]

        link = [switch]
        hooks = {"beforeRun": lambda: link[0](), "afterRun": lambda: None}
        self.solver.observersOnRuns.add(0, jpype.JProxy(java("interfaces.Observers$ObserverOnRuns"), dict=hooks))
        self._head.instanceStopwatch.start()
        self.stop(clock.remaining)
        clock.watch(self.solver.solve, self.stop)
        link.clear()  # Neither language frees a cycle that runs through the other.

    def stop(self, seconds: float = 0) -> None:
        """End the search once it has run so long."""
        timeout = field("dashboard.Control$OptionsGeneral", "timeout")
        timeout.setLong(self._head.control.general, int(1000 * min(seconds, 1e12)))

    @property
    def failures(self) -> int:
        return int(self.solver.stats.nFailedAssignments)

    @property
    def finished(self) -> bool:
        return str(self.solver.stopping) in ("FULL_EXPLORATION", "REACHED_GOAL")

    @property
    def status(self) -> Status:
        if not self.solver.solutions.found:
            return "infeasible" if self.finished else "unknown"
        return "optimal" if self.finished and self.problem.optimizer else "feasible"

    @property
    def objective(self) -> int | None:
        optimizer, solutions = self.problem.optimizer, self.solver.solutions
        return int(optimizer.valueWithGap(solutions.bestBound)) if optimizer and solutions.found else None

    @property
    def values(self) -> dict[str, int | str]:
        """The best solution, without the variables that ACE added."""
        if not self.solver.solutions.found:
            return {}
        symbolic = java("variables.Variable$VariableSymbolic")
        values = {
            x.id(): x.dom.prettyValueOf(index).strip() if isinstance(x, symbolic) else int(x.dom.toVal(index))
            for x, index in zip(self.problem.variables, self.solver.solutions.last.idxs, strict=True)
            if not x.isAuxiliaryVariableIntroducedBySolver()
        }
        if replaced := self.problem.replacedObjVar:
            values[replaced.id()] = int(self.solver.solutions.bestBound)
        return values


def check(source: PathLike, path: Path, values: dict[str, int | str], objective: int | None) -> None:
    """Evaluate each constraint as the file states it, with XCSP3's checker, which uses none of ACE's propagators."""
    names, texts = " ".join(values), " ".join(map(str, values.values()))
    solution = f"<instantiation> <list> {names} </list> <values> {texts} </values> </instantiation>".encode()
    cost = None if objective is None else java("java.lang.Long")(objective)
    checker = java("org.xcsp.parser.callbacks.SolutionChecker")
    try:
        verdict = checker(str(path), java("java.io.ByteArrayInputStream")(solution), cost, None, False)
        faults = [*verdict.violatedCtrs, *verdict.invalidObjs]
    except java("java.lang.Throwable") as error:
        faults = [str(error)]
    if faults:
        fault = " ".join(faults[0].split())[:200]
        raise SolverError(
            f"{source}: the checker does not confirm the solution ({fault}). State that part another way."
        )
