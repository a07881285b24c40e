"""The named features of a node's branching candidates.

None depends on the model's size, on the order of its rows and columns, or on the scale of a row or of the objective.
Saved policies read them by their place, so a change here needs a new format.
"""

from __future__ import annotations

import numpy as np

from seasoned.problem import Floats, Ints
from seasoned.search.native import Function, check, inner, kernel, view

# Each is the logarithm of its ratio to the mean over the candidates, so a linear model can form any product of them.
RELATIVE = (
    "distance_down",
    "distance_up",
    "pseudocost_down",  # For each unit of distance.
    "pseudocost_up",
    "cost",
    "entries",
    "inferences_down",
    "inferences_up",
    # Sums over the candidate's rows that are tight in the basis, of:
    "tight_rows",
    "weight_share",  # Its share of the candidates' coefficients in the row.
    "distance_share",  # The same, with each weighed by its distance from a whole number.
    "rivals",  # The other candidates' weighed distances, times its coefficient, in the row scaled to length one.
    "price_down",  # Its coefficient times the dual value, where the row resists a move down.
    "price_up",
    "priced_weight_share",  # The root of that price times that share.
    "priced_distance_share",
)
PLAIN = (
    "fraction",
    "fractionality",
    "trust_down",  # From 0 to 1, by the number of observations behind the pseudocost.
    "trust_up",
    "trusted_pseudocost_down",
    "trusted_pseudocost_up",
    "cutoff_rate_down",
    "cutoff_rate_up",
)
NAMES = RELATIVE + PLAIN
NUM_RELATIVE, NUM_FEATURES = len(RELATIVE), len(NAMES)
DISTANCE, PSEUDOCOST, COST, ENTRIES, INFERENCES, TIGHT, PRICE, FRACTION, TRUST, TRUSTED, CUTOFFS = map(
    NAMES.index,
    [
        *("distance_down", "pseudocost_down", "cost", "entries", "inferences_down", "tight_rows", "price_down"),
        *("fraction", "trust_down", "trusted_pseudocost_down", "cutoff_rate_down"),
    ],
)
FLOOR = 0.02  # Added to each ratio, so that zero has a logarithm.
BASIC = 1

_candidates = Function("SCIPgetLPBranchCands", "ppppppp", "i")
_pseudocost = Function("SCIPgetVarPseudocost", "ppi", "d")
_observations = Function("SCIPgetVarPseudocostCount", "ppi", "d")
_inferences = Function("SCIPgetVarAvgInferences", "ppi", "d")
_cutoffs = Function("SCIPgetVarAvgCutoffs", "ppi", "d")
_column = Function("SCIPvarGetCol", "p", "p")
column_place = Function("SCIPcolGetLPPos", "p", "i")
column_cost = Function("SCIPcolGetObj", "p", "d")
_column_length = Function("SCIPcolGetNLPNonz", "p", "i")
_column_rows = Function("SCIPcolGetRows", "p", "p")
_column_values = Function("SCIPcolGetVals", "p", "p")
num_rows = Function("SCIPgetNLPRows", "p", "i")
_row_place = Function("SCIProwGetLPPos", "p", "i")
_row_status = Function("SCIProwGetBasisStatus", "p", "i")
row_dual = Function("SCIProwGetDualsol", "p", "d")
row_norm = Function("SCIProwGetNorm", "p", "d")


def pseudocost_scores(features: Floats) -> Floats:
    """The logarithm of the usual product score, up to a constant."""
    return features[:, DISTANCE : PSEUDOCOST + 2].sum(axis=1)


@kernel
def describe(scip: int) -> tuple[Ints, Ints, Floats]:
    """The candidates of the highest priority: their `SCIP_VAR*`, their places in the LP, and a row of features each."""
    arrays, counts = np.empty(2, np.intp), np.empty(1, np.intc)
    check(_candidates(scip, arrays.ctypes.data, 0, arrays.ctypes.data + 8, 0, counts.ctypes.data, 0))
    count = counts[0]
    found, fractions = view(arrays[0], count, np.intp), view(arrays[1], count, np.float64)
    variables, places, x = np.empty(count, np.intp), np.empty(count, np.intp), np.zeros((count, NUM_FEATURES))
    for k in range(count):
        variable = variables[k] = found[k]
        column = _column(variable)
        places[k], x[k, COST], x[k, ENTRIES] = column_place(column), abs(column_cost(column)), _column_length(column)
        x[k, DISTANCE], x[k, DISTANCE + 1] = fractions[k], 1 - fractions[k]
        x[k, FRACTION], x[k, FRACTION + 1] = fractions[k], min(fractions[k], 1 - fractions[k])
        for way in range(2):
            x[k, PSEUDOCOST + way] = _pseudocost(scip, variable, way)
            x[k, TRUST + way] = 1 - 2 / (2 + _observations(scip, variable, way))
            x[k, INFERENCES + way] = _inferences(scip, variable, way)
            x[k, CUTOFFS + way] = _cutoffs(scip, variable, way)
    _sum_tight_rows(scip, variables, x)
    _relate(x)
    return variables, places, x


@inner
def _sum_tight_rows(scip: int, variables: Ints, x: Floats) -> None:
    total = 0
    for k in range(len(x)):
        total += int(x[k, ENTRIES])
    # Only the candidates' own rows are looked at, each once. A slot is 0 before that, and -1 for a row with slack.
    slots, used = np.zeros(num_rows(scip), np.intp), 1
    rows = np.empty((min(total, len(slots)) + 1, 4))  # Dual, squared norm, the candidates' weight and distance.
    ends, entries, values, end = np.empty(len(x), np.intp), np.empty(total, np.intp), np.empty(total), 0
    for k in range(len(x)):
        column, length = _column(variables[k]), int(x[k, ENTRIES])
        pointers = view(_column_rows(column), length, np.intp)
        coefficients = view(_column_values(column), length, np.float64)
        for entry in range(length):
            row = pointers[entry]
            place = _row_place(row)
            if slots[place] == 0:
                slots[place] = -1
                if _row_status(row) != BASIC:
                    rows[used, 0], rows[used, 1] = row_dual(row), row_norm(row) ** 2
                    rows[used, 2] = rows[used, 3] = 0.0
                    slots[place] = used
                    used += 1
            slot = slots[place]
            if slot > 0:
                entries[end], values[end] = slot, coefficients[entry]
                end += 1
                rows[slot, 2] += abs(coefficients[entry])
                rows[slot, 3] += abs(coefficients[entry]) * x[k, FRACTION + 1]
        ends[k] = end
    start = 0
    for k in range(len(x)):
        weights = distances = rivals = down = up = priced_weights = priced_distances = 0.0
        for entry in range(start, ends[k]):
            slot, size = entries[entry], abs(values[entry])
            price, own = values[entry] * rows[slot, 0], size * x[k, FRACTION + 1]
            weight, distance = size / rows[slot, 2], own / rows[slot, 3]
            weights += weight
            distances += distance
            rivals += max(rows[slot, 3] - own, 0.0) * size / rows[slot, 1]
            down += max(price, 0.0)
            up += max(-price, 0.0)
            priced_weights += np.sqrt(abs(price) * weight)
            priced_distances += abs(price) * distance
        x[k, TIGHT], x[k, TIGHT + 1], x[k, TIGHT + 2], x[k, TIGHT + 3] = ends[k] - start, weights, distances, rivals
        x[k, PRICE], x[k, PRICE + 1], x[k, PRICE + 2], x[k, PRICE + 3] = down, up, priced_weights, priced_distances
        start = ends[k]


@inner
def _relate(x: Floats) -> None:
    for feature in range(NUM_RELATIVE):
        total = 0.0
        for k in range(len(x)):
            total += x[k, feature]
        scale = len(x) / total if total > 0 else 0.0
        for k in range(len(x)):
            # A float's bits are its logarithm to base 2, within 0.09, and cost a tenth as much.
            x[k, feature] = np.float64(x[k, feature] * scale + FLOOR).view(np.int64) * 2.0**-52 - 1023
    for k in range(len(x)):
        for way in range(2):
            x[k, TRUSTED + way] = x[k, TRUST + way] * x[k, PSEUDOCOST + way]
