"""Each kind of saved file, changed inside a sound zip: it is refused, or all that loads can be used.

With NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR, an index out of range in compiled code is an error too.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from fuzzing import fuzz, saved_mutant
from searching import LEAN, even_cover, model_of

import seasoned
from seasoned import heuristics, search
from seasoned.csp.policy import Checkpoint
from seasoned.families import Auctions, Forest, UnitCommitment
from seasoned.reports.page import page

SAVED = Path(__file__).parents[1] / "saved"


@cache
def solved(family):
    problem = family.instance(9)
    return problem, seasoned.solve(problem).objective


def solves_exactly(*families):
    def use(playbook):
        page(playbook, "daily")
        for problem, optimum in map(solved, families):
            result = playbook.solve(problem, gap=1e-4, time_limit=60, threads=1)
            assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=2e-4))

    return use


def predicts(predictor):
    predictor.predict({"size": [0.5, 3.0], "colour": ["red", "blue"]})
    seasoned.optimize(predictor, {"size": (0, 4), "colour": ["red", "blue"]}, output="yes", time_limit=1)


def branches(policy):
    search.optimize(model := model_of(even_cover(20), LEAN), policy)
    assert model.getStatus() == "optimal"


def checks_tables(rules):
    str(rules)
    array = rules.frame.arrays[0]
    rules.violations(np.full(array.shape, array.labels[-1] if array.labels else 1))


def asks(interview):
    str(interview.run(lambda table: True, 1))


def covers(policy):
    edges = [(0, 1), (1, 2), (2, 3), (1, 3)]
    cover = heuristics.run("vertex-cover", edges, policy, search=False).solution
    assert all(set(edge) & set(cover) for edge in edges)


USES = {
    "format-1.playbook": solves_exactly(UnitCommitment(buses=30, units=12, hours=4)),
    "format-2.playbook": solves_exactly(Forest(parcels=30), Auctions(items=40, bids=120)),
    "format-3.playbook": solves_exactly(UnitCommitment(buses=30, units=12, hours=4)),
    "format-1-trees.predictor": predicts,
    "format-1-network.predictor": predicts,
    "format-1.policy": branches,
    "format-1.rules": checks_tables,
    "format-2.rules": checks_tables,
    "format-1.answers": asks,
    "format-2.answers": asks,
    "format-1.heuristic": covers,
    "format-1.estimator": lambda estimator: estimator.predict({"demand": 25, "prices": [1.5, 1.2]}),
    "format-1.selector": lambda selector: selector.schedule({"size": 5, "noise": 0.5}),
    "format-1.memory": lambda solver: solver._memory.policy.ranking(Checkpoint({"size": 5}, ())),
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Weights of 1e30 are legal, and overflow.
@pytest.mark.parametrize("name", USES)
def test_a_changed_file_is_refused_or_works(name, tmp_path):
    USES[name](seasoned.load(SAVED / name))
    tally = fuzz(seasoned.load, SAVED / name, tmp_path / name, 12, use=USES[name], mutate=saved_mutant)
    assert tally["refused"]
