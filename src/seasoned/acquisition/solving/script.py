"""A CPMpy model as a Python file that needs nothing but CPMpy."""

from __future__ import annotations

from typing import Any

from seasoned.acquisition.solving.export import Export

INFIX = {"and": "&", "or": "|", "mul": "*", "div": "//", "sub": "-"}
INFIX |= {sign: sign for sign in ("==", "!=", "<=", ">=", "<", ">")}
CALLS = {"alldifferent": "cp.AllDifferent", "sum": "cp.sum", "min": "cp.min", "max": "cp.max"}


def script(export: Export) -> str:
    """Users' labels stand only in comments and only as `repr` writes them, so none of them can run."""
    frame, lines = export.frame, ["import cpmpy as cp", ""]
    names = {}
    for number, array in enumerate(frame.arrays):
        name = f"x{number + 1}" if len(frame.arrays) > 1 else "x"
        remarks = [repr(text) for text in (array.name, dict(enumerate(array.labels))) if text]
        lines += [f"# {' '.join(remarks)}"] if remarks else []
        shape = f"shape={array.shape}, " if array.size > 1 else ""
        lines.append(f"{name} = cp.intvar({array.domain.low}, {array.domain.high}, {shape}name={name!r})")
        for cell in frame.cells(number).ravel().tolist():
            names[export.number(cell).name] = f"{name}{list(frame.index(cell))}" if array.size > 1 else name
    lines.append("model = cp.Model()")
    for title, constraints in export.sections:
        lines += ["", f"# {repr(title)[1:-1]}", *(f"model += {_code(constraint, names)}" for constraint in constraints)]
    if export.model.has_objective():
        lines += ["", f"model.minimize({_code(export.model.objective_, names)})"]
    shown = ", ".join(f"{name}.value()" for name in dict.fromkeys(name.split("[")[0] for name in names.values()))
    lines += ["", 'if __name__ == "__main__":', f"    print(*({shown},) if model.solve() else ['No plan exists.'])", ""]
    return "\n".join(lines)


def _code(expression: Any, names: dict[str, str]) -> str:
    if not hasattr(expression, "name"):
        return str(int(expression))
    if expression.name in names:
        return names[expression.name]
    if expression.name == "boolval":
        return f"cp.BoolVal({bool(expression)})"
    if expression.name == "wsum":
        terms = (f"{int(weight)} * {_code(term, names)}" for weight, term in zip(*expression.args, strict=True))
        return f"cp.sum([{', '.join(terms)}])"
    parts = [_code(argument, names) for argument in expression.args]
    if expression.name in INFIX:
        return f"({f' {INFIX[expression.name]} '.join(parts)})"
    if expression.name in CALLS:
        return f"{CALLS[expression.name]}([{', '.join(parts)}])"
    return {"-": "-", "not": "~", "abs": "cp.abs"}[expression.name] + f"({parts[0]})"
