"""Optimization that learns from experience."""

from importlib import import_module
from typing import TYPE_CHECKING

from seasoned.errors import InputError, SeasonedError, SolverError
from seasoned.lazy import on_first_use

if TYPE_CHECKING:
    from seasoned.acquisition.asking.interviewing import interview
    from seasoned.acquisition.observing.learning import acquire
    from seasoned.acquisition.rules import Rules
    from seasoned.embedding.direct.optimizing import optimize
    from seasoned.embedding.direct.verifying import verify
    from seasoned.embedding.formulating import embed
    from seasoned.embedding.handle import Embedding
    from seasoned.embedding.neighbourhoods import improve
    from seasoned.loading import load
    from seasoned.playbook.batch import solve_many
    from seasoned.playbook.comparing import compare
    from seasoned.playbook.learning import learn
    from seasoned.playbook.playbook import Playbook, solve
    from seasoned.plugins.pulp import PulpSolver as PulpSolver
    from seasoned.plugins.scipy import milp
    from seasoned.predictors import Predictor, as_predictor
    from seasoned.problem import Problem, Result
    from seasoned.problem.files import read_model, write_model, write_solution
    from seasoned.runs.clusters import cluster as cluster
    from seasoned.selection.building import hydra
    from seasoned.selection.selector import Selector
    from seasoned.surrogates.prescribing import prescribe
    from seasoned.tuning.programs import Program
    from seasoned.tuning.study import tune

__version__ = "0.3.0"

__all__ = [
    "Embedding",
    "InputError",
    "Playbook",
    "Predictor",
    "Problem",
    "Program",
    "Result",
    "Rules",
    "SeasonedError",
    "Selector",
    "SolverError",
    "acquire",
    "as_predictor",
    "compare",
    "embed",
    "hydra",
    "improve",
    "interview",
    "learn",
    "load",
    "milp",
    "optimize",
    "prescribe",
    "read_model",
    "solve",
    "solve_many",
    "tune",
    "verify",
    "write_model",
    "write_solution",
]

# Imported on first use, so that `import seasoned` costs nothing and solving never loads what learning needs.
_HOMES = {
    "acquisition.asking.interviewing": ["interview"],
    "acquisition.observing.learning": ["acquire"],
    "acquisition.rules": ["Rules"],
    "embedding.direct.optimizing": ["optimize"],
    "embedding.direct.verifying": ["verify"],
    "embedding.formulating": ["embed"],
    "embedding.handle": ["Embedding"],
    "embedding.neighbourhoods": ["improve"],
    "loading": ["load"],
    "playbook.batch": ["solve_many"],
    "playbook.comparing": ["compare"],
    "playbook.learning": ["learn"],
    "playbook.playbook": ["Playbook", "solve"],
    "plugins.pulp": ["PulpSolver"],  # Not in `__all__`, since it needs PuLP.
    "plugins.scipy": ["milp"],
    "predictors": ["Predictor", "as_predictor"],
    "problem": ["Problem", "Result"],
    "problem.files": ["read_model", "write_model", "write_solution"],
    "runs.clusters": ["cluster"],  # Not in `__all__`, since it needs Dask.
    "selection.building": ["hydra"],
    "selection.selector": ["Selector"],
    "surrogates.prescribing": ["prescribe"],
    "tuning.programs": ["Program"],
    "tuning.study": ["tune"],
}
_PACKAGES = [
    "acquisition", "csp", "estimates", "families", "features", "heuristics", "predictors", "runs", "search",
    "selection", "surrogates", "tables", "tuning",
]  # fmt: skip

__getattr__ = on_first_use(__name__, _HOMES, _PACKAGES)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES, "__version__"]


# Pyomo has no entry points for solvers, so importing Seasoned is what makes `SolverFactory("seasoned")` work.
import_module(f"{__name__}.plugins").offer_to_pyomo()
