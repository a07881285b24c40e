"""Bulk access to SCIP's C interface, for what PySCIPOpt does with one Python object per term."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable, Iterator, Sequence
from ctypes import byref, c_char_p, c_double, c_int, c_uint, c_void_p
from itertools import repeat
from typing import Any

import numpy as np
import pyscipopt

from seasoned.errors import SolverError
from seasoned.problem import Floats, Ints, Mask, Problem

INFINITY = 1e20
OKAY, ERROR = 1, 0
BINARY, INTEGER, CONTINUOUS = 0, 1, 3
RESULT = pyscipopt.SCIP_RESULT
AFTER_ALL_OTHERS = -9_000_000

# The extension module links to the library, so its symbols are found through it.
_library = ctypes.CDLL(pyscipopt.scip.__file__)
if _library.SCIPmajorVersion() != 10:
    raise SolverError("This PySCIPOpt is not built on SCIP 10. Install its wheel: pip install 'pyscipopt>=6.3,<7'.")


def c_function(name: str, *arguments: Any, returns: Any = c_int) -> Any:
    return ctypes.CFUNCTYPE(returns, *arguments)((name, _library))


P = c_void_p
_create_variable = c_function("SCIPcreateVarBasic", P, P, c_char_p, c_double, c_double, c_double, c_int)
_place = c_function("SCIPvarGetProbindex", P)
_variables = c_function("SCIPgetOrigVars", P, returns=ctypes.POINTER(P))
_add_variable = c_function("SCIPaddVar", P, P)
_release_variable = c_function("SCIPreleaseVar", P, P)
_create_linear = c_function("SCIPcreateConsLinear", P, P, c_char_p, c_int, P, P, c_double, c_double, *[c_uint] * 10)
_add_constraint = c_function("SCIPaddCons", P, P)
_release_constraint = c_function("SCIPreleaseCons", P, P)
_get_values = c_function("SCIPgetSolVals", P, P, c_int, P, P)
_set_values = c_function("SCIPsetSolVals", P, P, c_int, P, P)
_best_solution = c_function("SCIPgetBestSol", P, returns=P)
_create_solution = c_function("SCIPcreateOrigSol", P, P, P)
_create_partial = c_function("SCIPcreatePartialSol", P, P, P)
_add_solution = c_function("SCIPaddSolFree", P, P, P)
_try_solution = c_function("SCIPtrySolFree", P, P, *[c_uint] * 5, P)
_get_parameter = c_function("SCIPgetParam", P, c_char_p, returns=P)
_is_default = c_function("SCIPparamIsDefault", P, returns=c_uint)
_add_locks = c_function("SCIPaddVarLocks", P, P, c_int, c_int)
_include_handler = c_function("SCIPincludeConshdlrBasic", P, P, c_char_p, c_char_p, *[c_int] * 3, c_uint, *[P] * 5)
_set_separator = c_function("SCIPsetConshdlrSepa", P, P, P, P, c_int, c_int, c_uint)
_create_messages = c_function("SCIPmessagehdlrCreate", P, c_uint, c_char_p, c_uint, *[P] * 5)
_set_messages = c_function("SCIPsetMessagehdlr", P, P)
_release_messages = c_function("SCIPmessagehdlrRelease", P)
_capsule_pointer = ctypes.PYFUNCTYPE(P, ctypes.py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))

_Result = ctypes.POINTER(c_int)
_Separate = ctypes.CFUNCTYPE(c_int, P, P, P, c_int, c_int, _Result)
_EnforceLp = ctypes.CFUNCTYPE(c_int, P, P, P, c_int, c_int, c_uint, _Result)
_EnforcePseudo = ctypes.CFUNCTYPE(c_int, P, P, P, c_int, c_int, c_uint, c_uint, _Result)
_Check = ctypes.CFUNCTYPE(c_int, P, P, P, c_int, P, *[c_uint] * 4, _Result)
_no_locks = ctypes.CFUNCTYPE(c_int, P, P, P, c_int, c_int, c_int)(lambda *_: OKAY)


@ctypes.CFUNCTYPE(None, P, P, c_char_p)
def _print_message(handler: int, file: int, text: bytes | None) -> None:
    sys.stderr.write((text or b"").decode(errors="replace"))


def _call(*codes: int) -> None:
    if set(codes) - {OKAY}:
        raise SolverError(f"SCIP refused the model, with return code {min(codes)}.")


def has_variable(model: Any, variable: Any) -> bool:
    """In constant time, for a model that has not been solved."""
    place, variables = _place(variable.ptr()), _variables(_capsule_pointer(model.to_ptr(False), b"scip"))
    return 0 <= place < model.getNVars() and variables[place] == variable.ptr()


class Columns:
    """Some variables of a PySCIPOpt model, whose values are read and written as arrays."""

    def __init__(self, model: Any, variables: Sequence[Any]) -> None:
        self.scip = _capsule_pointer(model.to_ptr(False), b"scip")
        self.pointers = np.fromiter((variable.ptr() for variable in variables), np.uintp)

    def values(self, solution: int | None) -> Floats:
        """The values in a solution, or with None those at the current node."""
        x = np.empty(len(self.pointers))
        _call(_get_values(self.scip, solution, len(x), self.pointers.ctypes.data, x.ctypes.data))
        return x

    def best_values(self) -> Floats | None:
        solution = _best_solution(self.scip)
        return self.values(solution) if solution else None

    def add_start(self, x: Floats, *, partial: bool) -> None:
        solution = self._solution(x, _create_partial if partial else _create_solution)
        _call(_add_solution(self.scip, byref(solution), byref(c_uint())))

    def try_point(self, x: Floats) -> bool:
        """During a solve, have SCIP check a point. Returns whether it was kept."""
        solution, kept = self._solution(x, _create_solution), c_uint()
        _call(_try_solution(self.scip, byref(solution), False, False, True, True, True, byref(kept)))
        return bool(kept.value)

    def _solution(self, x: Floats, create: Any) -> c_void_p:
        solution = c_void_p()
        _call(create(self.scip, byref(solution), None))
        _call(_set_values(self.scip, solution, len(x), self.pointers.ctypes.data, x.tobytes()))
        return solution

    def at_default(self, parameter: str) -> bool:
        return bool(_is_default(_get_parameter(self.scip, parameter.encode())))


class Native(Columns):
    """A PySCIPOpt model that holds the columns of a problem: as its own `variables`, or as new ones called `x{j}`."""

    def __init__(self, model: Any, problem: Problem, variables: Sequence[Any] = ()) -> None:
        super().__init__(model, variables)
        self.problem = problem
        self.errors: list[BaseException] = []  # Raised inside callbacks, where they cannot pass through C.
        self._callbacks: list[Any] = []
        if not variables:
            self.pointers = np.fromiter(self._new_columns(), np.uintp)

    def _new_columns(self) -> Iterator[int]:
        problem, variable = self.problem, c_void_p()
        lower, upper = np.clip([problem.lower, problem.upper], -INFINITY, INFINITY)
        types = np.select([~problem.integer, (lower >= 0) & (upper <= 1)], [CONTINUOUS, BINARY], INTEGER)
        columns = zip(lower.tolist(), upper.tolist(), problem.cost.tolist(), types.tolist(), strict=True)
        for index, column in enumerate(columns):
            _call(_create_variable(self.scip, byref(variable), b"x%d" % index, *column))
            yield variable.value or 0
            _call(_add_variable(self.scip, variable), _release_variable(self.scip, byref(variable)))

    def add_rows(self, rows: Ints, *, initial: bool = True, prefix: bytes = b"r") -> None:
        """Add rows of the problem. One that is not `initial` enters the LP only when it is violated."""
        problem, scip, constraints = self.problem, repeat(self.scip), np.zeros(len(rows), np.uintp)
        # Initial, separate, enforce, check, propagate; local, modifiable, dynamic, removable, sticking at a node.
        flags = (initial, True, True, True, True, False, False, not initial, not initial, False)
        matrix, names = problem.matrix.take(rows), [b"%s%d" % (prefix, row) for row in rows.tolist()]
        pointers, values = self.pointers[matrix.columns], matrix.values.astype(float, copy=False)
        addresses = (array.ctypes.data + array.itemsize * matrix.starts[:-1] for array in (pointers, values))
        sides = np.clip([problem.row_lower[rows], problem.row_upper[rows]], -INFINITY, INFINITY)
        entries = (each.tolist() for each in (matrix.lengths, *addresses, *sides))
        places = (constraints.ctypes.data + constraints.itemsize * np.arange(len(rows))).tolist()
        _call(*map(_create_linear, scip, places, names, *entries, *(repeat(c_uint(flag)) for flag in flags)))
        _call(*map(_add_constraint, scip, constraints.tolist()), *map(_release_constraint, scip, places))

    def log_to_stderr(self) -> None:
        # PySCIPOpt's own redirection calls Python without the GIL, and writes to standard output.
        handler = c_void_p()
        _call(_create_messages(byref(handler), False, None, False, *[_print_message] * 3, None, None))
        _call(_set_messages(self.scip, handler), _release_messages(byref(handler)))

    def lock(self, down: Mask, up: Mask) -> None:
        """Tell presolve that rows which it cannot see may forbid moving these columns down or up."""
        for column in np.flatnonzero(down | up).tolist():
            _call(_add_locks(self.scip, int(self.pointers[column]), int(down[column]), int(up[column])))

    def enforce(self, satisfied: Callable[[Floats], bool], release: Callable[[Floats], Ints]) -> None:
        """Accept only solutions that are `satisfied`, and add the rows that `release` names for a node's point."""

        def callback(decide: Callable[..., int]) -> Callable[..., int]:
            def call(*arguments: Any) -> int:
                try:
                    arguments[-1][0] = decide(*arguments)
                except BaseException as error:
                    self.errors.append(error)
                    return ERROR
                return OKAY

            return call

        def add_violated(otherwise: int) -> int:
            rows = release(self.values(None))
            self.add_rows(rows)
            return RESULT.CONSADDED if len(rows) else otherwise

        enforce = callback(lambda *_: add_violated(RESULT.FEASIBLE))
        check = callback(lambda *given: RESULT.FEASIBLE if satisfied(self.values(given[4])) else RESULT.INFEASIBLE)
        separate = _Separate(callback(lambda *_: add_violated(RESULT.DIDNOTFIND)))
        required = [_EnforceLp(enforce), _EnforcePseudo(enforce), _Check(check), _no_locks]
        self._callbacks += [*required, separate]
        handler, order = c_void_p(), (AFTER_ALL_OTHERS, AFTER_ALL_OTHERS, -1)
        _call(_include_handler(self.scip, byref(handler), b"held", b"rows held back", *order, False, *required, None))
        _call(_set_separator(self.scip, handler, separate, None, 0, 0, False))  # At the root only.
