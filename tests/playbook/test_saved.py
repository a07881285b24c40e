import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from witnesses import seeds

import seasoned
from seasoned import storage
from seasoned.families import Auctions, Forest, UnitCommitment

SAVED = Path(__file__).parents[1] / "saved" / "format-1.playbook"
TODAY = UnitCommitment(buses=30, units=12, hours=4).instance(0, 2)


def edited(tmp_path, change=lambda manifest: None, members=None):
    path = tmp_path / "edited.playbook"
    with zipfile.ZipFile(SAVED) as original, zipfile.ZipFile(path, "w") as copy:
        manifest = json.loads(original.read("manifest.json"))
        change(manifest)
        contents = {name: original.read(name) for name in original.namelist()}
        for name, content in (contents | {"manifest.json": json.dumps(manifest)} | (members or {})).items():
            copy.writestr(name, content)
    return path


def test_format_1_opens_whole_and_saves_again(tmp_path):
    seasoned.load(SAVED).save(tmp_path / "again")
    playbook = seasoned.load(tmp_path / "again")
    assert list(playbook.plan.tactics) == ["lazy_rows", "nearest_start", "predicted_start", "rounded_start"]
    assert playbook.evidence == seasoned.load(SAVED).evidence
    assert playbook.evidence.held_out.speedup > 1
    assert playbook.plan.tactics["lazy_rows"].rows_to_hold(TODAY).any()
    result = playbook.solve(TODAY)
    assert (result.objective, result.notes) == (pytest.approx(seasoned.solve(TODAY).objective, rel=1e-4), ())


def test_format_2_opens_whole_and_saves_again(tmp_path):
    seasoned.load(SAVED.with_name("format-2.playbook")).save(tmp_path / "again")
    playbook = seasoned.load(tmp_path / "again")
    assert [len(family.plan.tactics) for family in playbook.families] == [3, 5]
    for today, solver in (
        (Forest(parcels=30).instance(9), "HiGHS"),
        (Auctions(items=40, bids=120).instance(9), "SCIP"),
    ):
        result = playbook.solve(today)
        assert (result.solver, result.notes) == (solver, ())
        assert result.objective == pytest.approx(seasoned.solve(today).objective, rel=1e-4)


def test_format_3_opens_whole_and_saves_again(tmp_path):
    seasoned.load(SAVED.with_name("format-3.playbook")).save(tmp_path / "again")
    playbook = seasoned.load(tmp_path / "again")
    assert (list(playbook.plan.tactics), playbook.plan.rival.stalled_seconds) == (["lazy_rows", "rounded_start"], 9)
    assert playbook.solve(TODAY).objective == pytest.approx(seasoned.solve(TODAY).objective, rel=1e-4)


def test_a_cut_on_a_row_that_does_not_exist_is_refused(tmp_path):
    content = asdict(seasoned.load(SAVED.with_name("format-2.playbook")))
    content["plan"]["tactics"]["carried_cuts"]["weights"]["columns"][0] = 10**6
    storage.save(tmp_path / "edited", "playbook", 2, content)
    with pytest.raises(seasoned.InputError, match="outside its columns"):
        seasoned.load(tmp_path / "edited")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved.update(format=4, library="9.0"), "format 4 by Seasoned 9.0"),
        (lambda saved: saved.update(kind="diary"), "a saved diary, not a playbook"),
        (lambda saved: saved["content"]["plan"]["choices"].update({"scip.numerics/feastol": "1"}), "not a choice"),
        (lambda saved: saved["content"]["plan"]["choices"].update(solver="os"), "not a choice"),
        (lambda saved: saved["content"]["plan"]["tactics"].pop("lazy_rows"), "damaged"),
        (lambda saved: saved["content"]["plan"]["tactics"]["predicted_start"].update(features=[]), "damaged"),
        (lambda saved: saved["content"]["limits"].update(gap="small"), "edited.playbook"),
    ],
)
def test_an_edited_manifest_is_refused(tmp_path, change, message):
    with pytest.raises(seasoned.InputError, match=message):
        seasoned.load(edited(tmp_path, change))


def test_a_pickled_or_oversized_array_is_refused(tmp_path):
    pickled, huge = io.BytesIO(), io.BytesIO()
    np.save(pickled, np.array([{}], object))
    np.lib.format.write_array_header_1_0(huge, {"descr": "<u8", "fortran_order": False, "shape": (2**50,)})
    for content in (pickled, huge):
        with pytest.raises(seasoned.InputError, match="damaged"):
            seasoned.load(edited(tmp_path, members={"0.npy": content.getvalue()}))


@given(seed=seeds)
@settings(max_examples=150)
def test_a_damaged_file_is_refused_by_name_or_is_unharmed(tmp_path_factory, seed):
    rng, data = np.random.default_rng(seed), bytearray(SAVED.read_bytes())
    data[rng.integers(len(data))] ^= int(rng.integers(1, 256))
    path = tmp_path_factory.getbasetemp() / "damaged.playbook"
    path.write_bytes(data[: rng.integers(len(data))] if seed % 3 == 0 else data)
    try:
        opened = seasoned.load(path).evidence
    except seasoned.InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert opened == seasoned.load(SAVED).evidence


def test_a_failed_save_leaves_the_earlier_file(tmp_path):
    (tmp_path / "daily").write_text("earlier")
    with pytest.raises(seasoned.InputError, match="No space"), storage.replacing(tmp_path / "daily") as file:
        file.write(b"half")
        raise OSError(28, "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("daily", "earlier")]
