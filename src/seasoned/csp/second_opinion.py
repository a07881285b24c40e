"""CP-SAT on the same file, through another parser: it tries to refute ACE's proofs, and takes what ACE gives up on.

Only a worker process may use this module, since importing pycsp3 changes Python's own lists and dicts. CPMpy does not
translate every constraint exactly, so no solution from here counts unchecked, and no proof counts on its own.
"""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from seasoned.csp.engine import Desk


@dataclass(frozen=True)
class Opinion:
    values: dict[str, int | str] = field(default_factory=dict)
    objective: int | None = None
    found_none: bool = False  # It has proved that there is no such solution.


def start(log: Path) -> None:
    for name in ("cpmpy.tools.xcsp3.parser_callbacks", "pycsp3.parser.xparser", "ortools.sat.python.cp_model"):
        import_module(name)


def search(better_than: int | None, desk: Desk) -> Opinion:
    """The best solution that is found in the time, of those with a better objective if one is given."""
    import cpmpy
    from cpmpy.solvers.solver_interface import ExitStatus

    desk.read()
    model, variables = _model(desk.copy)
    if better_than is not None:
        model += model.objective_ < better_than if model.objective_is_min else model.objective_ > better_than
    solver = cpmpy.SolverLookup.get("ortools", model)
    if not desk.clock.watch(lambda: solver.solve(num_workers=1), solver.ort_solver.stop_search):
        return Opinion(found_none=solver.status().exitstatus == ExitStatus.UNSATISFIABLE)
    values: dict[str, int | str] = {x.name: int(x.lb if x.value() is None else x.value()) for x in variables}
    return Opinion(values, round(solver.objective_value()) if model.has_objective() else None)


def _model(path: Path) -> tuple[Any, list[Any]]:
    from cpmpy.tools.xcsp3.parser_callbacks import CallbacksCPMPy
    from pycsp3.parser.xparser import CallbackerXCSP3, ParserXCSP3

    def refuse(*arguments: object, general_method: bool = False) -> None:
        if not general_method:  # It would leave the constraint out, or end the process.
            raise NotImplementedError

    callbacks = CallbacksCPMPy()
    # Expressions are taken as they are written. The special forms have mistakes, such as in `x = (y < 3)`.
    vars(callbacks).update({name: False for name in vars(callbacks) if name.startswith("recognize_")})
    callbacks._unimplemented = refuse
    CallbackerXCSP3(ParserXCSP3(_with_bare_objective(path)), callbacks).load_instance()
    return callbacks.cpm_model, list(callbacks.cpm_variables.values())


def _with_bare_objective(path: Path) -> io.BytesIO:
    """pycsp3 takes an objective's `<list>` only beside `<coeffs>`."""
    root = ElementTree.parse(path).getroot()
    for objective in root.iterfind("objectives/*"):
        if [part.tag for part in objective] == ["list"]:
            objective.text = objective[0].text
            del objective[0]
    return io.BytesIO(ElementTree.tostring(root))
