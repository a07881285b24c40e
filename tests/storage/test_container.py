import io
import json
import zipfile

import numpy as np
import pytest
from fuzzing import caps, fuzz

import seasoned
from seasoned import InputError, storage
from seasoned.storage import container

MANIFEST = json.dumps({"kind": "playbook", "format": 1, "content": {"__array__": "0.npy"}}).encode()


def header(shape, kind="<f8"):
    np.lib.format.write_array_header_1_0(text := io.BytesIO(), {"descr": kind, "fortran_order": False, "shape": shape})
    return text.getvalue()


def test_arrays_come_back_the_same_in_rows_and_can_be_changed(tmp_path):
    arrays = {"columns": np.arange(6.0).reshape(2, 3).T, "one": np.array(2), "none": np.zeros((0, 4), np.int32)}
    for _ in range(2):  # Our own file may be replaced, whatever its name.
        storage.save(tmp_path / "a.zip", "thing", 1, arrays)
    for name, array in storage.load(tmp_path / "a.zip", "thing", 1, dict).items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)
        assert array.flags.c_contiguous and array.flags.writeable


def test_a_damaged_zip_is_refused_or_gives_the_same_content(tmp_path):
    storage.save(path := tmp_path / "saved", "thing", 1, {"name": "x", "values": np.arange(5.0)})

    def compare(content):
        assert (content["name"], content["values"].tolist()) == ("x", [0, 1, 2, 3, 4])

    assert fuzz(lambda path: storage.load(path, "thing", 1, dict), path, path, 150, use=compare)["refused"]


@pytest.mark.parametrize(
    ("members", "method", "claimed", "cause"),
    [
        ({"0.npy": header((1 << 37,))}, zipfile.ZIP_DEFLATED, {"0.npy": 1 << 40}, "more than 1 GiB"),
        ({"0.npy": header((1 << 37,))}, zipfile.ZIP_DEFLATED, {}, "what its header says"),
        ({"0.npy": header((1 << 60,), "<U0")}, zipfile.ZIP_DEFLATED, {}, "what its header says"),
        ({"0.npy": header((1,), "|O") + bytes(8)}, zipfile.ZIP_DEFLATED, {}, "allow_pickle"),
        ({}, zipfile.ZIP_DEFLATED, {"manifest.json": 129 << 20}, "more than 128 MiB"),
        ({"manifest.json": 60 << 20}, zipfile.ZIP_DEFLATED, {"manifest.json": 200}, "CRC"),
        ({}, zipfile.ZIP_BZIP2, {}, "another method than Deflate"),
        ({"manifest.json": b"[" * 100_000}, zipfile.ZIP_DEFLATED, {}, "RecursionError"),
        ({"manifest.json": b"[NaN]"}, zipfile.ZIP_DEFLATED, {}, "NaN"),
    ],
    ids=range(9),
)
def test_a_file_that_is_too_large_or_lies_about_its_size_is_refused_quickly(members, method, claimed, cause, tmp_path):
    with zipfile.ZipFile(tmp_path / "saved", "w", method, compresslevel=1) as archive:
        for name, content in ({"manifest.json": MANIFEST} | members).items():
            archive.writestr(name, bytes(content))
        for name, size in claimed.items():
            archive.getinfo(name).file_size = size
    load = seasoned.Playbook.load
    with caps(30, 2), pytest.raises(InputError, match=f"saved: .*{cause}"):
        load(tmp_path / "saved")


def test_what_could_not_be_opened_again_does_not_replace_what_can(tmp_path, monkeypatch):
    storage.save(tmp_path / "saved", "thing", 1, {"size": 1})
    monkeypatch.setattr(container, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="not saved"):
        storage.save(tmp_path / "saved", "thing", 1, {"values": np.zeros(1000)})
    assert storage.load(tmp_path / "saved", "thing", 1, dict) == {"size": 1}
