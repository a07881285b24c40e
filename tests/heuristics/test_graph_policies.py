import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner

import seasoned
from seasoned import InputError, heuristics
from seasoned.cli import main
from seasoned.heuristics import Graph, attention
from seasoned.heuristics.greedy import q_learning, structure2vec
from seasoned.heuristics.problems.catalogue import PROBLEMS


class IndependentSet:
    """A user's own problem."""

    def __init__(self, graph):
        self.links, self.open, self.chosen = graph.links.weighted(0.25), np.ones(graph.size, bool), []
        self.features = np.ones((graph.size, 1))

    def take(self, vertex):
        self.chosen.append(vertex)
        self.open[[vertex, *self.links.heads[self.links.starts[vertex] : self.links.starts[vertex + 1]]]] = False
        return 1.0


def sparse_graph(rng):
    return Graph(20, *rng.integers(20, size=(2, 40)))


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(q_learning, "BATCH_VERTICES", 400)
    monkeypatch.setattr(q_learning, "REPLAY_STEPS", 10)


def test_a_users_problem_is_learned(small_batches):
    policy = heuristics.train_greedy(lambda rng: IndependentSet(sparse_graph(rng)), "mine", steps=400, rate=3e-3)
    rng, learned, random = np.random.default_rng(9), 0, 0
    for graph in (sparse_graph(rng) for _ in range(40)):
        learned += len(heuristics.construct(IndependentSet(graph), policy).chosen)
        blind = IndependentSet(graph)
        while blind.open.any():
            blind.take(rng.choice(np.flatnonzero(blind.open)))
        random += len(blind.chosen)
    assert learned > 1.08 * random


@pytest.mark.parametrize("problem", PROBLEMS)
def test_local_updates_match_the_whole_network(problem):
    kind, weights = PROBLEMS[problem], heuristics.shipped(problem).weights
    state = kind.construction(kind.random_instance(60, np.random.default_rng(0)))
    links, embedding = state.links, structure2vec.Embedding(weights, state.links)
    matrix = np.zeros((links.size, links.size))
    matrix[links.tails, links.heads] = links.weights
    while state.open.any():
        scores, layer = embedding.refresh(state.features, state.open)[0], None
        for depth in range(structure2vec.ROUNDS):
            layer = structure2vec.embed(weights, depth, state.features, matrix @ layer if depth else None)
            layer *= state.open[:, None]
        assert scores[state.open] == pytest.approx(structure2vec.vertex_value(weights, layer)[state.open], abs=1e-3)
        state.take(int(scores.argmax()))


def test_the_work_of_a_step_does_not_grow_with_the_graph():
    works = []
    for size in (100, 10_000):
        state = PROBLEMS["vertex-cover"].construction(Graph(size, np.arange(size - 1), np.arange(1, size)))
        embedding = structure2vec.Embedding(heuristics.shipped("vertex-cover").weights, state.links)
        embedding.refresh(state.features, state.open)
        state.take(50)
        works.append(embedding.refresh(state.features, state.open)[1])
    assert works[0] == works[1]


def test_returns_stop_at_the_lookahead_at_exploration_and_at_the_end():
    rewards, values = np.array([[1.0], [2], [4], [8]]), np.array([[100.0], [200], [300], [400]])
    explored = np.array([[False], [False], [True], [False]])
    assert q_learning.n_step_returns(rewards, values, explored, 2).ravel().tolist() == [303, 302, 12, 8]
    assert q_learning.n_step_returns(rewards, values, explored & False, 3).ravel().tolist() == [407, 14, 12, 8]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"open": np.ones(3, bool)}, "20 booleans"),
        ({"features": np.full((20, 1), np.nan)}, "finite"),
        ({"features": np.ones((20, 2))}, "does not fit its network"),
        ({"take": lambda vertex: 0}, "would never end"),
    ],
)
def test_a_faulty_construction_is_refused(change, message):
    rng = np.random.default_rng(0)
    vars(state := IndependentSet(sparse_graph(rng))).update(change)
    with pytest.raises(InputError, match=message):
        heuristics.construct(state, heuristics.Policy("mine", "greedy", structure2vec.new_weights(rng, 1)))


def test_attention_decodes_alike_in_numpy_and_pytorch():
    import torch

    weights, points = heuristics.shipped("tsp-attention").weights, np.random.default_rng(0).random((2, 12, 2))
    inputs = points, np.linalg.norm(points[:, None] - points[:, :, None], axis=-1), np.array([[0, 5], [1, 2]])
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    assert (attention.decode(weights, *inputs)[0] == attention.decode(tensors, *inputs)[0]).all()


def test_attention_learns_shorter_tours():
    points = np.random.default_rng(1).random((100, 10, 2))
    inputs = points, np.linalg.norm(points[:, None] - points[:, :, None], axis=-1), np.tile(np.arange(10), (100, 1))
    policies = (heuristics.train("tsp", method="attention", steps=steps, sizes=(10, 10)) for steps in (1, 60))
    before, after = (attention._tour_lengths(inputs[1], attention.decode(one.weights, *inputs)[0]) for one in policies)
    assert after.mean() < 0.98 * before.mean()


def invoke(*arguments):
    return CliRunner().invoke(main, ["heuristic", *map(str, arguments)])


@pytest.mark.parametrize("problem", PROBLEMS)
def test_train_on_a_folder_and_run(tmp_path, small_batches, problem):
    (tmp_path / "past").mkdir()
    nx.write_edgelist(nx.circulant_graph(12, [1, 2]), graph := tmp_path / "past/one.txt")
    (tmp_path / "past/results.csv").write_text("name,best\none,12\n")
    policy = tmp_path / "mine.policy"
    trained = invoke("train", problem, graph.parent, "-o", policy, "--steps", 2, "--sizes", 6, 9)
    assert trained.exit_code == 0 and "Left out" in trained.stderr, trained.output
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.policy", "past"]
    assert seasoned.load(policy).training == {"steps": 2, "seed": 0, "sizes": [6, 9]}
    answer = json.loads(invoke("run", problem, graph, "--policy", policy, "--json").stdout)
    assert answer["objective"] == {"tsp": 12, "vertex-cover": 8, "max-cut": 18}[problem]
    assert set(answer) == {"objective", "seconds", "solution"}
    refused = invoke("train", problem, "-o", graph)
    assert refused.exit_code == 2 and "would overwrite" in refused.stderr


def test_training_that_does_harm_keeps_its_start(small_batches, caplog):
    start = heuristics.shipped("max-cut")
    policy = heuristics.train("max-cut", start=start, steps=3, rate=1.0, sizes=(20, 20))
    assert all((policy.weights[name] == array).all() for name, array in start.weights.items())
    assert "did not improve" in caplog.text


def test_training_resumes_where_it_was_interrupted(tmp_path, small_batches):
    def train(stop_after, **settings):
        def sample(rng):
            if len(draws) == stop_after:
                raise KeyboardInterrupt
            draws.append(rng)
            return IndependentSet(sparse_graph(rng))

        draws = []
        return heuristics.train_greedy(sample, "mine", steps=30, **settings).weights, len(draws)

    whole, draws = train(None)
    with pytest.raises(KeyboardInterrupt):
        train(draws - 5, checkpoint=tmp_path / "checkpoint")
    resumed, fewer = train(None, checkpoint=tmp_path / "checkpoint")
    assert fewer < draws and all(np.allclose(whole[name], resumed[name], atol=1e-5) for name in whole)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_new_process_answers_without_pytorch_or_pandas(tmp_path, problem):
    nx.write_edgelist(nx.cycle_graph(6), tmp_path / "ring.txt")
    expected = heuristics.run(problem, tmp_path / "ring.txt").objective  # So that the process finds its code cached.
    script = "import sys; sys.modules.update(torch=None, pandas=None); from seasoned.cli import main; main()"
    words = [sys.executable, "-c", script, "heuristic", "run", problem, "ring.txt"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith(f"ring.txt: objective {expected}, "), done.stderr


def test_a_policy_of_format_1_opens_and_runs():
    policy = seasoned.load(Path(__file__).parents[1] / "saved/format-1.heuristic")
    assert heuristics.run("vertex-cover", nx.balanced_tree(3, 2), policy, search=False).solution == [1, 2, 3]


def test_damaged_policies_are_refused(tmp_path):
    policy, path = heuristics.shipped("max-cut"), tmp_path / "bad.policy"
    for array, message in ((np.full((4, 32), np.inf), "damaged"), (np.ones((4, 3)), "does not fit its network")):
        replace(policy, weights={**policy.weights, "own.0.w": array}).save(path)
        with pytest.raises(InputError, match=f"bad.policy.*{message}"):
            heuristics.run("max-cut", [(0, 1)], path)
