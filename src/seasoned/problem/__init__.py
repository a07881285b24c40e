"""Problems as arrays, their results, and the check that stands between the two."""

from seasoned.problem.model import Problem
from seasoned.problem.result import Result, Status
from seasoned.problem.sparse import Floats, Ints, Mask, SparseRows

__all__ = ["Floats", "Ints", "Mask", "Problem", "Result", "SparseRows", "Status"]
