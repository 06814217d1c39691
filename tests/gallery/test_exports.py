import signal
import stat
import subprocess
import sys
import tracemalloc

import pytest

from gaitwatch.cli.main import app
from tests.helpers import cli, lines, until

# Runs a command, and sends itself a signal after a function of the product has returned.
INTERRUPTED = """
import os, pkgutil, sys, time
from gaitwatch.cli.main import main
number, owner, name = int(sys.argv.pop(1)), pkgutil.resolve_name(sys.argv.pop(1)), sys.argv.pop(1)
real = getattr(owner, name)
def then_stop(*arguments):
    result = real(*arguments)
    os.kill(os.getpid(), number)
    time.sleep(0.2)
    return result
setattr(owner, name, then_stop)
main()
"""
COPYING = ("gaitwatch.gallery.store:Store", "copy_into")
READING = ("gaitwatch.gallery.walks:Walks", "silhouettes")


def interrupted(number, where, *command):
    arguments = [sys.executable, "-c", INTERRUPTED, int(number), *where, *command]
    return subprocess.run(list(map(str, arguments)), capture_output=True, text=True)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(
    ("command", "where"),
    [
        (("gallery", "backup"), COPYING),
        (("people", "export", "Walker A"), READING),
        (("gallery", "dataset"), READING),
    ],
    ids=["backup", "export", "dataset"],
)
def test_an_interrupted_export_leaves_nothing(enrolled, tmp_path, command, where, number):
    (disk := tmp_path / "disk").mkdir()
    done = interrupted(number, where, *command, disk / "out")
    assert done.returncode and "Traceback" not in done.stderr
    until(lambda: not list(disk.iterdir()))


def test_a_dataset_in_an_existing_folder_is_its_owners_alone(enrolled, tmp_path):
    (out := tmp_path / "out").mkdir(mode=0o755)
    cli("gallery", "dataset", out)
    assert {path.name for path in out.iterdir()} == {"frames.u8", "index.json", "model"}
    assert not [path for path in out.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_ctrl_c_late_in_a_restore_still_says_that_the_gallery_was_replaced(enrolled, tmp_path):
    cli("gallery", "backup", tmp_path / "backup")
    cli("people", "forget", "Walker A", "--yes")
    done = interrupted(signal.SIGINT, COPYING, "gallery", "restore", tmp_path / "backup", "--yes")
    assert "replaced the gallery" in done.stdout
    assert len(lines(cli("people", "list", "--json"))) == 3


@pytest.mark.parametrize("command", [["sightings"], ["people", "export", "Walker A", "OUT"]])
def test_memory_does_not_grow_with_the_sightings(gallery, tmp_path, command, monkeypatch):
    def peak(rows):
        sql = "INSERT INTO sightings (time, camera, person, status) VALUES (?, 'a', ?, 'candidate')"
        person = gallery.people.get("Walker A").id
        with gallery.store.writing() as db:
            db.conn.executemany(sql, [(1e9 + n, person) for n in range(rows)])
        tracemalloc.start()
        app(
            [part.replace("OUT", str(tmp_path / str(rows))) for part in command],
            standalone_mode=False,
        )
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    with (tmp_path / "printed").open("w") as printed:
        monkeypatch.setattr(sys, "stdout", printed)
        (small, _), (large, _) = peak(4000), peak(16_000)
    assert large < 1.3 * small
