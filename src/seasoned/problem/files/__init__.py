"""Model files (MPS and LP) and solution files (.sol, JSON and CSV)."""

from seasoned.problem.files.models import read_model, write_model
from seasoned.problem.files.streams import model_paths

__all__ = ["model_paths", "read_model", "write_model"]
