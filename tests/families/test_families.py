import re
from dataclasses import fields, replace
from itertools import combinations, product

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog

from seasoned.errors import InputError
from seasoned.families import (
    FAMILIES,
    Auctions,
    DataCentre,
    FacilityLocation,
    Forest,
    IndependentSet,
    SetCover,
    UnitCommitment,
)
from seasoned.families.family import stream
from seasoned.families.forest import adjacent_pairs
from seasoned.families.independent_set import preferential_graph

RECURRING = [UnitCommitment(buses=8, units=5, hours=4), DataCentre(services=8, largest=0.5), Forest(parcels=12)]
SMALL = [
    SetCover(rows=15, columns=10, density=0.3),
    Auctions(items=8, bids=20),
    IndependentSet(nodes=20),
    FacilityLocation(customers=5, facilities=4),
    *RECURRING,
]


def structure(problem):
    return problem.column_names, problem.row_names, problem.matrix.starts.tolist(), problem.matrix.columns.tolist()


def content(problem):
    arrays = problem.cost, problem.row_lower, problem.row_upper, problem.matrix.columns, problem.matrix.values
    return b"".join(array.tobytes() for array in arrays)


def dense(problem):
    matrix = np.zeros((problem.num_rows, problem.num_columns))
    matrix[problem.matrix.rows, problem.matrix.columns] = problem.matrix.values
    return matrix


def subsets(count):
    return np.array(list(product([0, 1], repeat=count)))


@pytest.mark.parametrize("name", FAMILIES)
def test_default_instance_is_well_formed(name):
    problem = FAMILIES[name]().instance(3, seed=1)
    assert problem.matrix.width == problem.num_columns == len(set(problem.column_names))
    assert len(problem.matrix) == problem.num_rows == len(set(problem.row_names))
    assert all(re.fullmatch(r"[a-z][a-z0-9_]*", label) for label in [*problem.column_names, *problem.row_names])
    assert problem.matrix.lengths.min() > 0
    assert all(field.metadata["help"] for field in fields(FAMILIES[name]))


@pytest.mark.parametrize("family", SMALL, ids=lambda family: family.name)
def test_seed_and_index_alone_choose_the_instance(family):
    keys = list(product(range(4), range(4)))
    forwards = [content(family.instance(*key)) for key in keys]
    assert len(set(forwards)) == len(keys)
    assert [content(replace(family).instance(*key)) for key in keys[::-1]] == forwards[::-1]


@pytest.mark.parametrize("family", RECURRING, ids=lambda family: family.name)
def test_only_system_changes_the_fixed_part(family):
    first = family.instance(0)
    assert structure(family.instance(9, seed=5)) == structure(first)
    assert content(replace(family, system=1).instance(0)) != content(first)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: SetCover(rows=0), "set-cover: rows is 0"),
        (lambda: SetCover(rows=2.5), "whole number"),
        (lambda: SetCover(rows="5"), "whole number"),
        (lambda: SetCover(density=float("nan")), "density is nan"),
        (lambda: SetCover(density=0.001), "Raise the density"),
        (lambda: SetCover(rows=10**6, columns=10**6), "the limit is"),
        (lambda: IndependentSet(nodes=4), "more nodes"),
        (lambda: FacilityLocation(ratio=0.9), "ratio is 0.9"),
        (lambda: UnitCommitment(loads=[1, 0]), "positive load"),
        (lambda: Forest().instance(-1), "index is -1"),
        (lambda: Forest().instance(0, seed=2**32), "seed is"),
    ],
)
def test_bad_settings_are_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


@pytest.mark.parametrize(("rows", "columns", "density"), [(50, 5, 0.4), (5, 51, 0.2), (4, 3, 1), (300, 3000, 0.05)])
def test_set_cover_has_its_density_and_no_idle_row_or_column(rows, columns, density):
    matrix = dense(SetCover(rows=rows, columns=columns, density=density).instance(0))
    assert matrix.shape == (rows, columns)
    assert matrix.sum() == np.count_nonzero(matrix) == round(rows * columns * density)
    assert matrix.sum(axis=1).min() >= 2
    assert matrix.sum(axis=0).min() >= 1


def test_set_cover_against_all_subsets(optimum):
    problem, picks = SMALL[0].instance(0), subsets(10)
    assert optimum(problem)[0] == approx((picks[(picks @ dense(problem).T).all(axis=1)] @ problem.cost).min())


def test_auction_against_all_subsets(optimum):
    problem, picks = Auctions(items=15, bids=12).instance(0), subsets(12)
    assert problem.cost.min() > 0
    assert optimum(problem)[0] == approx((picks[(picks @ dense(problem).T).max(axis=1) <= 1] @ problem.cost).max())


@pytest.mark.parametrize(("nodes", "affinity"), [(2, 1), (30, 1), (60, 4)])
def test_clique_rows_forbid_exactly_the_edges(nodes, affinity):
    problem = IndependentSet(nodes=nodes, affinity=affinity).instance(2, seed=1)
    graph = preferential_graph(nodes, affinity, stream("independent-set", 1, 2))
    forbidden = [pair for row in dense(problem) for pair in combinations(np.flatnonzero(row), 2)]
    assert sorted(forbidden) == [(a, b) for a in range(nodes) for b in sorted(graph[a]) if a < b]
    assert len(forbidden) == affinity * (nodes - affinity)


@pytest.mark.parametrize("ratio", [1, 2.5])
def test_facility_location_against_a_transport_problem_for_each_subset(optimum, ratio):
    problem = FacilityLocation(customers=5, facilities=4, ratio=ratio).instance(0)
    first = dense(problem)[problem.row_names.index("capacity_0")]
    demand, capacity = first[:20:4], dense(problem)[problem.row_names.index("total_capacity"), 20:]
    assert capacity.sum() == approx(ratio * demand.sum(), abs=0.5)
    loads, shares = np.kron(demand, np.eye(4)), np.kron(np.eye(5), np.ones(4))
    costs = [
        linprog(problem.cost[:20], loads, capacity * opened, shares, np.ones(5)).fun + problem.cost[20:] @ opened
        for opened in subsets(4)
        if capacity @ opened >= demand.sum()
    ]
    assert optimum(problem)[0] == approx(min(costs))


@pytest.mark.parametrize("hour", [2, 14])
def test_data_centre_against_all_placements(optimum, hour):
    problem = DataCentre(services=5, largest=0.9).instance(hour)
    places = [problem.column_names.index(f"place_{service}_0") for service in range(5)]
    count, matrix = problem.num_columns // 6, dense(problem)
    need = matrix[[problem.row_names.index(row) for row in ("memory_0", "processor_0")]][:, places]
    capacity = -matrix[5:, -count:].sum(axis=1).reshape(2, count)
    fewest = min(
        len(set(machines))
        for machines in product(range(count), repeat=5)
        if (need @ np.eye(count)[list(machines)] <= capacity).all()
    )
    assert optimum(problem)[0] == approx(fewest)


def test_forest_against_all_subsets(optimum):
    problem, cuts = Forest(parcels=10).instance(0), subsets(10)
    a, b = np.array([name.split("_")[1:] for name in problem.column_names[10:]], int).T
    assert optimum(problem)[0] == approx((np.hstack([cuts, cuts[:, a] * cuts[:, b]]) @ problem.cost).max())


def test_a_parcel_in_the_middle_parts_the_corners():
    pairs = adjacent_pairs(np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0.5, 0.5]]))
    assert pairs.tolist() == [[0, 1], [0, 3], [0, 4], [1, 2], [1, 4], [2, 3], [2, 4], [3, 4]]
