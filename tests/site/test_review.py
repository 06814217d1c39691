import re
import subprocess
import time
import tracemalloc
import zipfile
from contextlib import closing
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.data import command
from gaitwatch import GaitwatchError, Service
from gaitwatch.gallery import coverage
from gaitwatch.gallery.coverage import StoredWalk, surplus_of
from gaitwatch.gallery.exports import export_person
from gaitwatch.gallery.sightings import Filter
from gaitwatch.live.link import Link
from gaitwatch.site import waiting
from gaitwatch.site.held import Film, Held, Place
from gaitwatch.site.readiness import lacking, odd_ones_out
from gaitwatch.site.review import Review
from gaitwatch.site.settings import change_settings
from gaitwatch.site.visits import GAP_S, visits_in
from tests.helpers import (
    STRANGER,
    WALK_A,
    WALK_B,
    everything_in,
    frames_of,
    program,
    running,
    until,
    write_frames,
)
from tests.live.playing import PATIENCE_S, UNPLUGGED, is_served, play

HOUR_S, JPEG = 3600, b"JFIF"


@pytest.fixture
def service(recogniser):
    with closing(Service(recogniser)) as started:
        yield started


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on."""
    real, ahead = time.time, [0.0]
    monkeypatch.setattr(time, "time", lambda: real() + sum(ahead))
    return lambda seconds: ahead.__setitem__(0, ahead[0] + seconds)


def contents(gallery):
    tables = gallery.store.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
    bookkeeping = {"audit", "meta", "sqlite_sequence"}
    return {t: gallery.store.rows(f"SELECT * FROM {t}") for (t,) in tables if t not in bookkeeping}


def log_of(gallery):
    return [(one.person, one.status) for one in gallery.sightings.all(Filter())][::-1]


def test_an_answer_corrects_the_log_settles_others_and_is_undone_whole(service, gallery):
    gallery.people.edit("Walker C", pictures=True)
    answered, _ = play(service, STRANGER), play(service, STRANGER, "Hall")
    before = contents(gallery)
    assert service.review.confirm([answered], "Walker C").settled == 1
    assert log_of(gallery) == [("Walker C", "confirmed"), ("Walker C", "candidate")]
    [*_, joined] = gallery.walks.of(gallery.people.get("Walker C").id)
    assert (joined.scene, joined.sighting) == ("door", answered)
    assert [group.status for group in service.review.groups()] == ["named"]
    assert JPEG in everything_in(gallery.home)
    service.review.undo()
    assert contents(gallery) == before and JPEG not in everything_in(gallery.home)
    assert len(service.review.groups()) == 2


def test_a_confirmed_walk_moves_to_another_person_or_to_nobody_and_back(service, gallery):
    seen, review = play(service, WALK_A), service.review
    assert review.lookalikes([seen], "Walker B") == ["Walker A"]
    assert review.lookalikes([seen], "Walker A") == []
    review.confirm([seen], "Walker A")
    confirmed = contents(gallery)
    review.confirm([seen], "Walker B")
    assert [person.walks for person in gallery.people.all()] == [2, 3, 2]
    review.reject([seen])
    assert log_of(gallery) == [(None, "rejected")] and gallery.sightings.walk(seen) is None
    assert [person.walks for person in gallery.people.all()] == [2, 2, 2]
    review.undo()
    review.undo()
    assert contents(gallery) == confirmed


def test_undoing_never_brings_back_someone_who_is_forgotten(service, gallery):
    service.review.reject([play(service, WALK_A)])
    gallery.forget("Walker A")
    with pytest.raises(GaitwatchError, match="no recent answer"):
        service.review.undo()


def test_a_picture_is_stored_only_with_consent_and_goes_with_it(service, gallery, tmp_path):
    service.review.confirm([play(service, WALK_A)], "Walker A")
    assert JPEG not in everything_in(gallery.home)
    gallery.people.edit("Walker B", pictures=True)
    service.review.confirm([play(service, WALK_B)], "Walker B")
    export_person(gallery, "Walker B", tmp_path / "b.zip")
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        assert sum(name.endswith(".jpg") for name in archive.namelist()) == 1
    gallery.people.edit("Walker B", pictures=False)
    assert JPEG not in everything_in(gallery.home)


def test_two_people_in_view_together_are_never_one_group(service, tmp_path):
    twins = write_frames(tmp_path / "twins.mp4", [np.vstack([f, f]) for f in frames_of(STRANGER)])
    play(service, twins)
    first, second = service.review.groups()
    assert service.review.confirm([first.id], "Walker C").settled == 0
    assert [group.id for group in service.review.groups()] == [second.id]


def test_how_long_walks_are_held(service, gallery, wait):
    def cameras():
        return sorted(group.walks[0].place.camera for group in service.review.groups())

    gallery.learning.start("Learning", days=1)
    for clip, camera in ((STRANGER, "Learning"), (WALK_A, "Named"), (STRANGER, "Other")):
        play(service, clip, camera)
    assert cameras() == ["Learning", "Named", "Other"]
    wait(121)
    assert cameras() == ["Learning", "Named"]
    wait(24 * HOUR_S - 121)
    assert cameras() == [] and not gallery.learning.cameras()


def test_nothing_of_an_unnamed_walk_reaches_the_disk(enrolled, gallery, tmp_path):
    """With a threshold that nobody reaches, an enrolled walker is at best `likely`."""
    clips = {"Door": WALK_A, "Hall": STRANGER}
    cameras = [{"name": name, "source": str(clip)} for name, clip in clips.items()]
    change_settings(enrolled, cameras=[UNPLUGGED, *cameras], threshold=0.999999)
    for camera in clips:
        gallery.learning.start(camera)
    before, calls = contents(gallery), tmp_path / "calls"
    traced = [program("strace"), "-f", "--seccomp-bpf", "-o", calls, "-e", "trace=openat"]
    with running(*traced, *command("run", "--headless"), stdout=subprocess.PIPE) as service:
        until(lambda: is_served(enrolled), PATIENCE_S)
        with closing(Link(enrolled)) as link:
            until(lambda: len(link.call("groups")) == 2, PATIENCE_S)
            likely, stranger = link.call("groups")
            assert (likely["status"], stranger["status"]) == ("likely", "stranger")
            assert JPEG in link.call("footage", [likely["id"]])[0]["strip"]
            link.call("reject", [stranger["id"]])
            link.call("undo")
            link.call("remove_camera", UNPLUGGED["name"])
        assert service.wait(PATIENCE_S) == 0
    after = contents(gallery)
    assert {table for table in after if after[table] != before[table]} == {
        "sightings",
        "track_outcomes",
    }
    assert [row[3:5] for row in after["sightings"]] == [(None, None)] * 2
    assert not [entry for entry in gallery.audit() if entry.action == "reject" and entry.subject]
    assert JPEG not in everything_in(enrolled)
    written = set(re.findall(r'/([^"/]+)", O_(?:WRONLY|RDWR)', calls.read_text()))
    allowed = {"gallery.sqlite", "gallery.sqlite-journal", "settings.toml"}
    assert {n for n in written if not re.search(r"\.pyc|^etilqs_", n)} <= allowed


def test_memory_stays_bounded_over_a_day_of_crowds(recogniser, wait, monkeypatch):
    """Forty walks an hour, of which no two match, on a learning camera and on another."""
    monkeypatch.setattr(waiting, "MOST_HELD", 30)
    gallery, review = recogniser.gallery, Review(recogniser)
    [result] = recogniser.identify(STRANGER)
    gallery.learning.start("Learning")

    def crowd():
        with gallery.store.writing():
            ids = [gallery.sightings.record(None, ("Learning", "Other")[n % 2]) for n in range(40)]
        for logged in gallery.sightings.among(ids).values():
            place = Place(
                logged.camera, "", 1, logged.id, frozenset(range(logged.id - 99, logged.id))
            )
            film = Film(bytes(50_000), 20)
            review.hold(
                Held.of(logged, place, film, result.walk, result.verdict, recogniser.matcher)
            )

    tracemalloc.start()
    sizes = []
    for _ in range(25):
        crowd()
        assert sum(len(group.walks) for group in review.groups()) <= 30
        wait(HOUR_S)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[12:]) < 1.2 * max(sizes[:4])
    assert {group.walks[0].place.camera for group in review.groups()} == {"Learning"}
    wait(24 * HOUR_S)
    assert not review.groups()


def test_an_odd_one_out_is_flagged_and_what_is_lacking_is_named(recogniser):
    person = recogniser.gallery.people.get("Walker B").id
    [own] = recogniser.walks_in(WALK_B).walks
    recogniser.enroll("Walker B", [own, own.part(slice(1, None))], scene="Hall")
    recogniser.refresh()
    assert not odd_ones_out(recogniser.matcher, person)
    recogniser.enroll("Walker B", recogniser.walks_in(STRANGER).walks, scene="Hall")
    recogniser.refresh()
    walks = recogniser.gallery.walks.of(person)
    assert odd_ones_out(recogniser.matcher, person) == {walks[-1].id}
    assert lacking(walk.view for walk in walks) == ["towards", "away"]
    assert lacking([350, 170, 270]) == []


KINDS = st.tuples(st.sampled_from("ab"), st.sampled_from([0, 90, 180, 270]), st.integers(1, 4))


@given(st.lists(KINDS, min_size=30, max_size=60))
def test_the_cap_keeps_every_camera_direction_and_day(kinds):
    def covered(walks):
        return {(walk.scene, walk.direction, date.fromtimestamp(walk.seen_at)) for walk in walks}

    walks = [
        StoredWalk(n, scene, "", n, 20, 10, 0, 86_400 * day, view)
        for n, (scene, view, day) in enumerate(kinds)
    ]
    enrolled = [replace(walk, id=-1 - walk.id, sighting=None) for walk in walks[:3]]
    surplus = surplus_of(enrolled + walks)
    kept = [walk for walk in walks if walk not in surplus]
    assert len(kept) == min(len(walks), coverage.MOST_CONFIRMED)
    assert not set(surplus) & set(enrolled) and covered(enrolled + kept) == covered(walks)


def test_visits_end_after_half_an_hour_unseen(gallery, wait):
    a, b = (gallery.people.get(name).id for name in ("Walker A", "Walker B"))
    for pause, person, camera in (
        (0, a, "Door"),
        (60, b, "Door"),
        (GAP_S - 90, a, "Hall"),
        (60, None, "Hall"),
        (60, b, "Hall"),
    ):
        wait(pause)
        gallery.sightings.record(None, camera, person, 0.9)
    visits = [(one.person, one.cameras) for one in visits_in(gallery, Filter())]
    assert visits == [
        ("Walker B", ["Hall"]),
        ("Walker A", ["Door", "Hall"]),
        ("Walker B", ["Door"]),
    ]
    assert [one.person for one in gallery.sightings.last_of_each()] == ["Walker B", "Walker A"]
    earlier = Filter(until=time.time() - GAP_S // 2, camera="DOOR")
    assert [one.sightings for one in visits_in(gallery, earlier)] == [1, 1]
