import gzip
import zipfile
from dataclasses import replace

import pytest
from fuzzing import caps, fuzz

from seasoned import InputError, heuristics
from seasoned.heuristics import as_graph, read_bay

TSPLIB = "NAME: t\nTYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: {}\n{}\nEOF\n"
POINTS = "1 0 0\n2 3 4\n3 3 0\n4 0 4.5\n"
BAY = "Yard 7b\n4 9\n3 1 5 3\n3 2 9 4\n3 6 7 8\n0\n"
SAMPLES = {
    "a.clq": ("vertex-cover", "c note\np edge 4 3\nn 2 5\ne 1 2\ne 2 3\ne 1 4\n"),
    "a.mc": ("max-cut", "4 3\n1 2 1.5\n2 3 -2\n1 4 3\n"),
    "a.mtx": ("max-cut", "%%MatrixMarket matrix coordinate real symmetric\n4 4 3\n2 1 1.5\n3 2 -2\n4 1 3\n"),
    "a.edges": ("max-cut", "1 2 {'weight': 1.5}\n2 3 {}\n1 4 {'weight': np.float64(3.0)}\n"),
    "named.txt": ("vertex-cover", "source target\nann bo\nbo cy # note\ncy 007\n"),
    "a.csv": ("max-cut", "source,target,weight\n1,2,1.5\n2,3,-2\n1,4,3\n"),
    "points.txt": ("tsp", "4\n" + POINTS),
    "points.csv": ("tsp", "name,x,y\n" + POINTS.replace(" ", ",")),
    "roads.txt": ("tsp", "1 3 3\n3 2 4\n2 4 3\n4 1 4\n1 2 5\n"),
    "plane.tsp": ("tsp", TSPLIB.format("EUC_2D", "NODE_COORD_SECTION\n" + POINTS)),
    "globe.tsp": ("tsp", TSPLIB.format("GEO", "NODE_COORD_SECTION\n" + POINTS)),
    "matrix.tsp": ("tsp", TSPLIB.format("EXPLICIT", "EDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1 2 3 4 5 6")),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_graph_is_solved_or_refused(tmp_path, name):
    problem, sample = SAMPLES[name]
    tally = fuzz(lambda path: heuristics.run(problem, path, time_limit=1e-3), sample, tmp_path / name, 40)
    assert tally["read"] and tally["refused"]


def test_a_damaged_bay_is_sorted_or_refused(tmp_path):
    tally = fuzz(read_bay, BAY, tmp_path / "bay.dat", use=lambda bay: heuristics.premarshal(bay, time_limit=1e-3))
    assert tally["read"] and tally["refused"]


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (as_graph, "p edge 10000001 0\n", "from 0 to 10000000"),
        (as_graph, TSPLIB.format("EXPLICIT", "EDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n1")
         .replace(": 4", ": 5001"), "the limit is 5,000"),
        (as_graph, "DIMENSION: 4\n" + "COMMENT x\n" * 100_000, "over 1000 lines"),
        (as_graph, "title\n" * 100_000 + "1 2\n" * 100_001, "fields"),
        (as_graph, "1 2 " + "{'weight': " * 100_000, "fields"),
        (as_graph, "a" * 2000 + " b\n", "longer than 1024"),
        (read_bay, "#\n" * 1_000_000 + BAY, "limit of 1 MiB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)  # fmt: skip
def test_input_past_a_limit_is_refused_quickly(tmp_path, read, text, cause):
    (tmp_path / "large.txt").write_text(text)
    with caps(megabytes=200, seconds=10), pytest.raises(InputError, match=rf"large\.txt.*{cause}") as refusal:
        read(tmp_path / "large.txt")
    assert "model" not in str(refusal.value)


@pytest.mark.parametrize("read", [as_graph, read_bay])
def test_a_huge_file_and_a_small_archive_of_one_are_refused_quickly(tmp_path, read):
    with (tmp_path / "huge.txt").open("wb") as file:
        file.write(b"1 2\n" * 500_000)
        file.truncate(2 << 30)
    (tmp_path / "bomb.txt.gz").write_bytes(gzip.compress(b"1 2\n" * (1 << 20)) * 1000)
    for path in tmp_path.iterdir():
        with caps(megabytes=200, seconds=10), pytest.raises(InputError, match=rf"{path.name}: .*limit"):
            read(path)


def test_a_policy_with_a_weight_that_would_overflow_is_refused(tmp_path):
    policy = heuristics.shipped("tsp-attention")
    replace(policy, weights={**policy.weights, "place.b": policy.weights["place.b"] + 1e30}).save(tmp_path / "a.policy")
    with pytest.raises(InputError, match=r"a\.policy.*place\.b"):
        heuristics.Policy.load(tmp_path / "a.policy")


def test_a_zip_archive_of_one_file_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "both.zip", "w") as archive:
        archive.writestr("a.clq", SAMPLES["a.clq"][1])
        archive.writestr("bay.dat", BAY)
    assert as_graph(tmp_path / "both.zip").size == len(read_bay(tmp_path / "both.zip").stacks) == 4
