"""CP-SAT on the same file, through another parser: it tries to refute ACE's proofs, and takes what ACE gives up on.

Only a worker process may use this module, since importing pycsp3 changes Python's own lists and dicts. CPMpy does not
translate every constraint exactly, so no solution from here counts unchecked, and a proof counts on its own only if it
rests on `exact_part`.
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
    from pycsp3.parser.xparser import CallbackerXCSP3

    model, variables = _model(desk, CallbackerXCSP3)
    if better_than is not None:
        model += model.objective_ < better_than if model.objective_is_min else model.objective_ > better_than
    return _solve(model, variables, desk)


def rule_out(desk: Desk) -> Opinion:
    """Whether the constraints that are translated exactly have no solution. One that they have says nothing."""
    from seasoned.csp.exact_part import ExactPart

    return Opinion(found_none=_solve(*_model(desk, ExactPart), desk).found_none)


def _solve(model: Any, variables: list[Any], desk: Desk) -> Opinion:
    import cpmpy
    from cpmpy.solvers.solver_interface import ExitStatus

    solver = cpmpy.SolverLookup.get("ortools", model)
    if not desk.clock.watch(lambda: solver.solve(num_workers=1), solver.ort_solver.stop_search):
        return Opinion(found_none=solver.status().exitstatus == ExitStatus.UNSATISFIABLE)
    values: dict[str, int | str] = {x.name: int(x.lb if x.value() is None else x.value()) for x in variables}
    return Opinion(values, round(solver.objective_value()) if model.has_objective() else None)


def _model(desk: Desk, loader: type) -> tuple[Any, list[Any]]:
    from cpmpy.tools.xcsp3.parser_callbacks import CallbacksCPMPy
    from pycsp3.parser.xparser import ParserXCSP3

    def refuse(*arguments: object, general_method: bool = False) -> None:
        if not general_method:  # It would leave the constraint out, or end the process.
            raise NotImplementedError

    desk.read()
    callbacks = CallbacksCPMPy()
    # Expressions are taken as they are written. The special forms have mistakes, such as in `x = (y < 3)`.
    vars(callbacks).update({name: False for name in vars(callbacks) if name.startswith("recognize_")})
    callbacks._unimplemented = refuse
    loader(ParserXCSP3(_as_pycsp3_takes_it(desk.copy)), callbacks).load_instance()
    return callbacks.cpm_model, list(callbacks.cpm_variables.values())


def _as_pycsp3_takes_it(path: Path) -> io.BytesIO:
    """It takes an objective's `<list>` only beside `<coeffs>`, and no table without text."""
    root = ElementTree.parse(path).getroot()
    for table in root.iterfind(".//extension/*"):
        table.text = table.text or " "
    for objective in root.iterfind("objectives/*"):
        if [part.tag for part in objective] == ["list"]:
            objective.text = objective[0].text
            del objective[0]
    return io.BytesIO(ElementTree.tostring(root))
