"""Model files (MPS and LP) and solution files (.sol, JSON and CSV)."""

from seasoned.problem.files.models import read_model, write_model
from seasoned.problem.files.solutions import check_solution_path, read_solution, solution_record, write_solution
from seasoned.problem.files.streams import model_paths

__all__ = [
    "check_solution_path",
    "model_paths",
    "read_model",
    "read_solution",
    "solution_record",
    "write_model",
    "write_solution",
]
