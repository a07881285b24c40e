"""The forms that inputs take, and what is refused."""

import numpy as np
import pandas as pd
import pytest
from hosts import ALL, Z3, Arrays, Cpmpy, CpSat, Highs, Pulp, Pyomo, Scip
from pytest import approx
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeRegressor

import seasoned
from seasoned import InputError

NAMES = ["cement", "water", "age"]


@pytest.fixture
def model(table):
    return DecisionTreeRegressor(max_depth=3, random_state=0).fit(pd.DataFrame(table[0], columns=NAMES), table[1])


@pytest.mark.parametrize("host", ALL)
def test_expressions_and_constants(host, model):
    user = host()
    a, b = user.variable(0, 4, True), user.variable(0, 4, True)
    embedding = user.embed(model, [user.linear((1, a), (1, b)), user.linear((2, a), (-1, b)), np.int64(3)])
    user.solve(embedding.outputs[0])
    best = model.predict([[i + j, 2 * i - j, 3] for i in range(5) for j in range(5)]).max()
    i, j = user.value(a), user.value(b)
    assert user.value(embedding.outputs[0]) / embedding.scale == approx(best, abs=1e-6)
    assert embedding.verified_point(user.solution) == approx([i + j, 2 * i - j, 3])


def test_tenths_in_an_integer_solver(model):
    user = CpSat()
    x = [user.variable(0, 80) * 0.1 + 0.05 for _ in NAMES]
    embedding = user.embed(model, x)
    user.solve(embedding.outputs[0], maximize=False)
    point = embedding.verified_point(user.solution)
    assert point == approx([user.value(each) for each in x])
    assert model.predict([point])[0] == model.tree_.value[model.tree_.feature < 0].min()


FORMS = {
    "rows": lambda rows: rows,
    "array": lambda rows: np.fromiter([*rows[0], *rows[1]], object).reshape(2, 3),
    "dicts": lambda rows: [dict(zip(NAMES[::-1], row[::-1], strict=True)) for row in rows],
    "columns": lambda rows: {
        "age": 5,
        "water": [row[1] for row in rows],
        "cement": [row[0] for row in rows],
        "spare": 1,
    },
    "frame": lambda rows: pd.DataFrame(FORMS["array"](rows), columns=NAMES)[NAMES[::-1]],
    "tuple keys": lambda rows: {
        (at, name): row[place] for at, row in enumerate(rows) for place, name in enumerate(NAMES)
    },
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("host", [Pulp, Scip, Arrays, Cpmpy])
def test_many_rows(host, form, model):
    user = host()
    rows = [[user.variable(low, low + 3, True), user.variable(0, 8, True), 5] for low in (0, 4)]
    embedding = user.embed(model, FORMS[form](rows))
    user.solve(user.linear(*((1, output) for output in embedding.outputs[:, 0])))
    best = [model.predict([[low + i, j, 5] for i in range(4) for j in range(9)]).max() for low in (0, 4)]
    assert [user.value(output) / embedding.scale for output in embedding.outputs[:, 0]] == approx(best, abs=1e-6)
    points = pd.DataFrame(embedding.verified_point(user.solution), columns=NAMES)
    assert model.predict(points) == approx(best)


def test_a_pyomo_variable_indexed_by_name_may_be_fixed_and_freed(model):
    user = Pyomo()
    user.model.mix = mix = user.pyo.Var(NAMES[::-1], bounds=(0, 8))
    mix.fix(1)
    embedding = user.embed(model, mix)
    mix.unfix()
    user.solve(embedding.outputs[0])
    assert model.predict(pd.DataFrame([embedding.verified_point()]))[0] == model.tree_.value.max()


@pytest.mark.parametrize("host", ALL)
def test_one_predictor_reads_another_and_ties_its_output(host, model):
    user, second = host(), DecisionTreeRegressor().fit([[-9], [0], [1], [9]], [1, 7, 4, 2])
    first = user.embed(model, [user.variable(0, 8, True) for _ in NAMES], scale=1 if host.integral else None)
    result = user.variable(0, 5, True)
    user.embed(second, [first.outputs[0]], outputs=[result])
    user.solve(result)
    assert user.value(result) == approx(4)
    assert second.predict([[user.value(first.outputs[0])]])[0] == 4


def test_bounds_that_are_widened_later_do_not_falsify_the_output(model):
    user = Highs()
    x = [user.variable(0, 1) for _ in NAMES]
    embedding = user.embed(model, x)
    user.model.changeColBounds(1, 0, 8)
    user.solve(x[1])
    assert model.predict([user.model.vals(x)])[0] == approx(user.value(embedding.outputs[0]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: {"x": x[:2]}, r"shape \(2,\), and the predictor has 3 inputs"),
        (lambda x: {"x": [x, x[:2]]}, "rows of x have the shapes"),
        (lambda x: {"x": {"cement": x[0], "Water": x[1], "age": x[2]}}, "the input water"),
        (lambda x: {"x": [x[0] * x[1], x[1], x[2]]}, "The input cement is given .* linear expression of PySCIPOpt"),
        (lambda x: {"x": [x[0], float("nan"), x[2]]}, "The input water is given nan"),
        (lambda x: {"x": [x[0], x[1], Pulp().variable(0, 1)]}, r"The input age is given x1 \(LpVariable\)"),
        (lambda x: {"encoding": "table"}, "For PySCIPOpt, encoding is 'table'. Give one of 'mip'"),
        (lambda x: {"tighten": "hard"}, "tighten is 'hard'"),
        (lambda x: {"only": "class"}, "only is 'class'"),
        (lambda x: {"scale": 10}, "only for an integer solver"),
        (lambda x: {"outputs": x}, "outputs has 3 entries"),
        (lambda x: {"model": "plan.mps"}, "A str is not a model"),
    ],
)
def test_refusals_name_the_cause_and_leave_the_model_alone(change, message, model):
    user = Scip()
    x = [user.variable(0, 8) for _ in NAMES]
    with pytest.raises(InputError, match=message):
        seasoned.embed(**{"model": user.model, "predictor": model, "x": x} | change(x))
    assert (user.model.getNVars(), user.model.getNConss()) == (3, 0)


@pytest.mark.parametrize("host", ALL)
def test_there_is_no_point_before_a_solve(host, model):
    user = host()
    embedding = user.embed(model, [user.variable(0, 8) for _ in NAMES])
    with pytest.raises(InputError, match="solution"):
        embedding.verified_point()


def test_a_wrong_answer_is_not_verified(model):
    user = Pyomo()
    embedding = user.embed(model, [user.variable(0, 8) for _ in NAMES])
    user.solve(embedding.outputs[0])
    embedding.outputs[0].value -= 0.01
    with pytest.raises(seasoned.SolverError, match="the predictor gives"):
        embedding.verified_point()


def test_z3_bounds_are_read_through_long_sums_and_multiples(table):
    model, user = MLPRegressor(hidden_layer_sizes=(1,), activation="tanh", max_iter=5, random_state=0).fit(*table), Z3()
    parts = [user.variable(0, 1, True) for _ in range(1100)]
    user.add(user.z3.And(*(part == 1 for part in parts)))
    x = [sum(parts) - 1098, user.z3.ToReal(parts[0]) / 4 - 2 * parts[1], -parts[2] * 0.5]
    embedding = user.embed(model, x)
    assert user.model.check() == user.z3.sat
    assert embedding.verified_point() == approx([2, -1.75, user.value(x[2])])


@pytest.mark.parametrize("host", [CpSat, Scip, Highs])
def test_another_models_variable_is_refused(host, model):
    user, other = host(), host()
    own, foreign = ([each.variable(0, 4, True) for _ in NAMES] for each in (user, other))
    with pytest.raises(InputError, match="belongs to another model"):
        user.embed(model, [*own[:2], foreign[2]])


def test_a_row_of_constants_among_rows_by_name(model):
    user = Scip()
    rows = [dict(zip(NAMES, entries, strict=True)) for entries in ([1, 2, 3], [user.variable(0, 4), 5, 3])]
    embedding = user.embed(model, rows)
    user.solve(embedding.outputs[1][0])
    assert user.value(embedding.outputs[0][0]) == approx(model.predict(pd.DataFrame(rows[:1]))[0])
