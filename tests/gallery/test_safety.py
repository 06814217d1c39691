import itertools
import multiprocessing
import os
import random
import resource
import shutil
import signal
import stat
import time
from contextlib import closing

import pytest

from gaitwatch import GaitwatchError
from gaitwatch.gallery import backups
from gaitwatch.gallery.gallery import Gallery
from gaitwatch.site import retraining
from gaitwatch.site.recogniser import Recogniser
from tests.helpers import STRANGER, WALK_A, cli, everything_in, first_format, lines, people


def test_the_first_format_opens_whole(home):
    first_format(home)
    assert people() == {"Walker A": 1}
    assert [s["status"] for s in lines(cli("sightings", "--json"))] == ["stranger", "candidate"]
    # Its embeddings are of a model that is gone, so this also shows them being made anew.
    assert (
        lines(cli("identify", WALK_A, "--json", "--segmenter", "motion"))[0]["person"] == "Walker A"
    )


def test_only_its_owner_can_read_a_new_gallery(home):
    cli("people", "list")
    assert stat.S_IMODE((home / "gallery.sqlite").stat().st_mode) == 0o600


DAMAGE = {
    "damaged": lambda data: data[:4096] + os.urandom(8192) + data[12288:],
    "is damaged": lambda data: data[: len(data) // 2],
    "not a database": lambda data: b"just some text" * 99,
    "newer Gaitwatch": lambda data: data[:60] + (99).to_bytes(4, "big") + data[64:],
    "not a Gaitwatch gallery": lambda data: data[:68] + bytes(4) + data[72:],
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_bad_file_is_refused_untouched_and_a_backup_replaces_it(enrolled, tmp_path, message):
    path, before = enrolled / "gallery.sqlite", people()
    cli("gallery", "backup", tmp_path / "backup")
    path.write_bytes(spoilt := DAMAGE[message](path.read_bytes()))
    assert message in cli("enroll", "Dee", STRANGER, status=1).stderr
    assert path.read_bytes() == spoilt
    cli("gallery", "restore", tmp_path / "backup", "--yes")
    assert people() == before
    assert next(enrolled.glob("*.unreadable-*")).read_bytes() == spoilt


def test_a_bad_backup_changes_nothing(enrolled):
    before = everything_in(enrolled)
    cli("gallery", "restore", WALK_A, "--yes", status=1)
    assert everything_in(enrolled) == before


def test_a_full_disk_loses_nothing(enrolled):
    before, size = people(), (enrolled / "gallery.sqlite").stat().st_size

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    assert "disk is full" in cli("enroll", "Dee", STRANGER, status=1, preexec_fn=no_room).stderr
    assert people() == before
    done = cli("run", "--camera", WALK_A, "--headless", "--json", preexec_fn=no_room)
    assert lines(done)[-1]["person"] == "Walker A"


def test_a_full_disk_stops_no_reading_even_of_the_first_format(home, tmp_path):
    before = first_format(home).read_bytes()

    def full(*arguments):
        return cli(*arguments, "--json", "--segmenter", "motion", preexec_fn=no_writing)

    def no_writing():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))

    assert lines(full("identify", WALK_A))[0]["person"] == "Walker A"
    assert lines(full("run", "--headless", "--camera", WALK_A))[-1]["person"] == "Walker A"
    assert (home / "gallery.sqlite").read_bytes() == before

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    no_writing()
    try:
        gallery = Gallery(home)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with closing(gallery):
        backups.backup(gallery.store, tmp_path / "backup", None)
        assert (home / "gallery.sqlite").read_bytes() == before
        gallery.people.rename("Walker A", "Ada")  # There is room again.
    assert people() == {"Ada": 1}
    cli("gallery", "restore", tmp_path / "backup", "--yes")
    assert people() == {"Walker A": 1}


def test_a_closed_gallery_is_not_called_damaged(gallery):
    gallery.close()
    for use in (gallery.people.all, lambda: gallery.people.ensure("Dee")):
        with pytest.raises(GaitwatchError, match="had been closed"):
            use()


def forked(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    return process


def walks_of(recogniser, folder):
    walks = [recogniser.walks_in(clip).walks[0] for clip in sorted(folder.iterdir())[:3]]
    for walk in walks:
        walk.embedding(recogniser.model)
    return walks


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_hundred_kills_leave_everything_whole(enrolled, walkers, tmp_path):
    """Each kill comes at a seeded step of SQLite's own work, or a seeded moment after it."""
    with Recogniser(enrolled) as recogniser:
        new, *others = (walks_of(recogniser, walkers / f"walker-{n}") for n in range(1, 6))
        for number, walks in enumerate(others):
            recogniser.enroll(f"Other {number}", walks)
    actions = {
        "enrol": lambda r: r.enroll("Dee", new, consent="signed"),
        "forget": lambda r: r.gallery.forget("Other 0"),
        "retrain": lambda r: retraining.switch(r, r.model, None, print),
    }

    def state(folder):
        with closing(Gallery(folder)) as gallery:
            assert gallery.store.rows("PRAGMA integrity_check") == [("ok",)]
            tables = ("people", "walks", "walk_silhouettes", "embeddings", "models", "audit")
            return [gallery.store.value(f"SELECT count(*) FROM {table}") for table in tables]

    def attempt(action, fatal_step=None, delay=0.0):
        folder = shutil.copytree(enrolled, tmp_path / "copy", dirs_exist_ok=True)

        def work():
            with Recogniser(folder) as recogniser:
                steps = itertools.count()

                def on_statement(_sql):
                    if next(steps) == fatal_step:
                        signal.setitimer(
                            signal.ITIMER_REAL, delay + 1e-6
                        )  # Its default action kills.

                recogniser.gallery.store.connection.set_trace_callback(on_statement)
                action(recogniser)
                (tmp_path / "steps").write_text(str(next(steps)))
                time.sleep(0 if fatal_step is None else 5)

        process = forked(work)
        process.join()
        assert process.exitcode == (0 if fatal_step is None else -signal.SIGALRM)
        return state(folder)

    rng, before = random.Random(0), state(enrolled)
    for name, action in actions.items():
        after, steps = attempt(action), int((tmp_path / "steps").read_text())
        outcomes = [
            attempt(action, rng.randrange(steps), rng.choice([0, rng.random() / 200]))
            for _ in range(34)
        ]
        assert after != before and before in outcomes, name
        assert all(outcome in (before, after) for outcome in outcomes), name


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_writers_at_once_lose_nothing(home):
    def write():
        with closing(Gallery(home)) as gallery:
            for number in range(40):
                gallery.people.ensure(f"{os.getpid()} {number}")
                gallery.sightings.record(None, "door")

    processes = [forked(write) for _ in range(3)]
    assert [process.join() or process.exitcode for process in processes] == [0, 0, 0]
    assert len(people()) == len(lines(cli("sightings", "--json"))) == 120
