import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from seasoned import InputError, storage
from seasoned.storage import disk

WRITER = """
import sys, tempfile
from seasoned import storage
tempfile.tempdir = sys.argv[1]
with storage.scratch() as folder, storage.replacing(sys.argv[1] + "/daily") as file:
    (folder / "notes").touch()
    file.write(b"half" * 9999)
    print(flush=True)
    sys.stdin.read()
"""


def write(path, content):
    disk._sweep.cache_clear()  # As a new process would.
    with storage.replacing(path) as file:
        file.write(content)


def test_what_a_killed_writer_leaves_is_swept_but_not_while_it_lives(tmp_path):
    write(tmp_path / "daily", b"earlier")
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdin=-1, stdout=-1) as writer:
        writer.stdout.readline()
        write(tmp_path / "other", b"")
        assert len(list(tmp_path.glob(".seasoned-*"))) == 2
        writer.send_signal(signal.SIGKILL)
    (tmp_path / ".seasoned-mine.tmp").touch()
    write(tmp_path / "other", b"")
    assert sorted(path.name for path in tmp_path.iterdir()) == [".seasoned-mine.tmp", "daily", "other"]
    assert (tmp_path / "daily").read_bytes() == b"earlier"


def test_of_writers_at_once_one_wins_whole(tmp_path):
    contents = [bytes([letter]) * 1000 * letter for letter in range(1, 41)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write, [tmp_path / "daily"] * len(contents), contents))
    assert [path.read_bytes() in contents for path in tmp_path.iterdir()] == [True]


def test_a_replaced_file_keeps_its_mode_and_its_link_and_may_have_a_long_name(tmp_path):
    write(private := tmp_path / ("n" * 255), b"earlier")
    private.chmod(0o600)
    (tmp_path / "link").symlink_to(private)
    write(tmp_path / "link", b"later")
    assert (private.read_bytes(), private.stat().st_mode & 0o777) == (b"later", 0o600)
    with pytest.raises(InputError, match="cannot be written"):
        write(tmp_path / ("n" * 256), b"")


def test_scratch_is_private_and_goes(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with storage.scratch() as folder:
        (folder / "notes").touch()
        assert (folder.parent, folder.stat().st_mode & 0o777) == (tmp_path, 0o700)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "this is a folder"), ("absent/a", "does not exist"), ("march.XLSX", "would overwrite")]
)
def test_a_wrong_place_is_refused_beforehand(name, cause, tmp_path):
    (tmp_path / "march.XLSX").write_text("mine")
    with pytest.raises(InputError, match=cause):
        storage.check_replaceable(tmp_path / name)


def test_an_exclusive_file_serves_one_run_at_a_time(tmp_path):
    for _ in range(2):
        with storage.exclusive(tmp_path / "answers"), storage.exclusive(tmp_path / "other"):
            write(tmp_path / "answers", b"yes")
            with pytest.raises(InputError, match="answers: another run"), storage.exclusive(tmp_path / "answers"):
                pass
    assert [path.name for path in tmp_path.iterdir()] == ["answers"]
