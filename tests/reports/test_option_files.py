"""Each solver reads the exported file with its own reader."""

from dataclasses import replace

import forced
import highspy
import pyscipopt
from click.testing import CliRunner
from ortools.sat.python import cp_model

from seasoned.cli import main
from seasoned.playbook.solver_options import LEAN_HIGHS, LEAN_SCIP
from seasoned.playbook.tactics.rounded_start import RoundedStart
from seasoned.solvers import Limits


def exported(folder, choices):
    playbook = forced.playbook(choices, {"rounded_start": RoundedStart()})
    replace(playbook, limits=Limits(gap=0.01, time_limit=30, threads=2)).save(folder / "daily")
    done = CliRunner().invoke(main, ["explain", str(folder / "daily"), "--options", str(folder / "tuned.set")])
    assert (done.exit_code, "rounded_start" in done.output) == (0, "rounded_start" in choices)
    return folder / "tuned.set"


def test_scip_gets_every_parameter_of_an_emphasis(tmp_path):
    read, direct = pyscipopt.Model(), pyscipopt.Model()
    read.readParams(str(exported(tmp_path, LEAN_SCIP | {"rounded_start": "sub-mip", "scip.lp/pricing": "s"})))
    direct.setHeuristics(pyscipopt.SCIP_PARAMSETTING.OFF)
    found = read.getParams()
    assert all(found[name] == value for name, value in direct.getParams().items() if name.startswith("heuristics/"))
    names = "limits/gap", "limits/time", "lp/pricing", "conflict/enable", "separating/gomory/freq"
    assert [found[name] for name in names] == [0.01, 30, "s", False, -1]


def test_highs(tmp_path):
    highs = highspy.Highs()
    assert highs.readOptions(str(exported(tmp_path, LEAN_HIGHS | {"highs.presolve": "off"}))) == highspy.HighsStatus.kOk
    names = "mip_rel_gap", "time_limit", "threads", "presolve", "mip_allow_restart", "mip_heuristic_effort"
    assert [highs.getOptionValue(name)[1] for name in names] == [0.01, 30, 2, "off", False, 0]


def test_cpsat(tmp_path):
    found = cp_model.CpSolver().parameters
    assert found.parse_text_format(exported(tmp_path, {"solver": "cpsat", "cpsat.cores": "on"}).read_text())
    assert (found.optimize_with_core, found.relative_gap_limit, found.num_workers) == (True, 0.01, 2)
