import gzip
import os

import pytest

from seasoned.errors import InputError
from seasoned.storage import files_below, make_folder, read_bytes, read_text

TEXT = "name = 'Crème brûlée à la française'\ncost = 'déjà payé'\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_text_is_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (path := tmp_path / "a.txt").write_bytes(TEXT.replace("\n", ending).encode(encoding))
    assert read_text(path) == TEXT


@pytest.mark.parametrize("text", ["", "x+AOkA6Q-y\n", "a ~{<:Ky2;S{#,NpJ)l6HK!#~} b\n"])
def test_ascii_is_never_taken_for_an_escaped_encoding(tmp_path, text):
    (path := tmp_path / "a.txt").write_text(text)
    assert read_text(path) == text


def test_a_pipe_is_read_though_it_has_no_size():
    reader, writer = os.pipe()
    os.write(writer, b"piped")
    os.close(writer)
    assert read_bytes(f"/dev/fd/{reader}", 1) == b"piped"
    os.close(reader)


@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.txt.GZ", gzip.compress)])
def test_the_limit_is_on_the_unpacked_size(tmp_path, name, pack):
    (path := tmp_path / name).write_bytes(pack(b"a" * 2**20))
    assert read_bytes(path, 1) == b"a" * 2**20
    path.write_bytes(pack(b"a" * (2**20 + 1)))
    with pytest.raises(InputError, match=f"{name}: it is larger than the limit of 1 MiB"):
        read_bytes(path, 1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", None, "cannot be read"),
        ("..", None, "this is a folder"),
        ("a\0.txt", None, "cannot be read"),
        ("a.txt", bytes(range(256)), "binary data"),
        ("a.gz", b"plain", "archive is damaged"),
        ("a.gz", gzip.compress(TEXT.encode(), mtime=0)[:-9], "archive is damaged"),
    ],
)
def test_what_is_no_text_is_refused_by_name(tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_text(tmp_path / name)


def test_a_folder_is_listed_as_people_count(tmp_path):
    folder, names = tmp_path / ".past", ["Day2.mps", "day10.mps", "week 9/a.mps", "week 11/a.mps"]
    for name in [*reversed(names), ".notes", ".git/a.mps"]:
        make_folder((folder / name).parent)
        (folder / name).touch()
    assert files_below(folder) == [folder / name for name in names]
    with pytest.raises(InputError, match="cannot be made a folder"):
        make_folder(folder / names[0])
