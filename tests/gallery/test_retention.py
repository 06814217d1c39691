import sqlite3
import time
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitwatch import Recogniser, Service, Settings
from gaitwatch.gallery.retention import DAY_S, LONGEST_BELIEVED_S, Clock
from gaitwatch.site.settings import change_settings
from tests.helpers import STRANGER, WALK_A, WALK_B, cli, everything_in, first_format, lines

YEAR_S = 365 * DAY_S


def add_days(db, days):
    rows = [(time.time() - (day + 0.5) * DAY_S,) for day in range(days)]
    db.executemany("INSERT INTO sightings (time, camera, status) VALUES (?, 'a', 'stranger')", rows)


def count(gallery):
    return gallery.store.value("SELECT count(*) FROM sightings")


def test_reading_never_erases_and_running_erases_without_a_trace(enrolled, gallery):
    cli("run", "--headless", "--camera", WALK_A, "--camera", WALK_B)
    old = gallery.store.value("SELECT data FROM sighting_silhouettes WHERE sighting = 1")
    gallery.store.change("UPDATE sightings SET time = time - 31 * 86400 WHERE id = 1")
    for command in (("sightings",), ("cameras",), ("identify", WALK_A), ("gallery", "audit")):
        cli(*command)
    assert count(gallery) == 2
    cli("run", "--headless", "--camera", STRANGER)
    assert sorted(s["id"] for s in lines(cli("sightings", "--json"))) == [2, 3]
    assert old[40:64] not in everything_in(enrolled)


def test_the_period_holds_under_other_settings_and_travels_in_a_backup(
    enrolled, gallery, tmp_path, monkeypatch
):
    change_settings(enrolled, retention_days=365)
    add_days(gallery.store.connection, 300)
    cli("gallery", "backup", tmp_path / "backup")
    with Recogniser(enrolled, Settings(segmenter="motion")) as recogniser:
        Service(recogniser).close()
    assert count(gallery) == 300

    monkeypatch.setenv("GAITWATCH_HOME", str(tmp_path / "elsewhere"))
    cli("gallery", "restore", tmp_path / "backup", "--yes")
    assert "Erased 0" in cli("gallery", "tidy").stdout
    change_settings(tmp_path / "elsewhere", retention_days=100)
    assert "Erased 200" in cli("gallery", "tidy").stdout


def test_a_long_history_of_the_first_format_waits_for_a_period(home):
    with closing(sqlite3.connect(first_format(home))) as db, db:
        add_days(db, 300)
    done = cli("gallery", "tidy")
    assert "Erased 0" in done.stdout and "retention_days" in done.stderr


def test_a_clock_that_jumped_erases_nothing_until_it_is_trusted(gallery, monkeypatch):
    add_days(gallery.store.connection, 30)
    now = time.time()
    gallery.retention.enforce()
    for offset, warned in ((YEAR_S, True), (YEAR_S + 3600, True), (3600, False), (YEAR_S, True)):
        monkeypatch.setattr(time, "time", lambda offset=offset: now + offset)
        assert ("--trust-clock" in gallery.retention.enforce().held_back) == warned
        assert count(gallery) == 30
    assert gallery.retention.enforce(trust_clock=True).erased == 30


@given(st.lists(st.floats(0, 0.9 * LONGEST_BELIEVED_S), max_size=8), st.floats(-50, 50))
def test_one_wrong_date_never_ages_a_sighting(steps, years):
    clock, now = Clock(2e9), 2e9
    wrong = years * YEAR_S if abs(years) > 0.1 else 0
    for index, step in enumerate([*steps, 0]):
        now += step / 8
        reading = now + wrong * (2 <= index < min(5, len(steps)))
        clock = clock.moved_to(reading, 30 * DAY_S)
        assert clock.believed(reading) <= now + 1
    assert clock.believed(now) == pytest.approx(now, abs=LONGEST_BELIEVED_S)


def test_a_machine_that_is_seldom_on_still_erases():
    clock = Clock(0)
    for month in range(1, 5):
        clock = clock.moved_to(month * 30 * DAY_S, 30 * DAY_S)
    assert clock.believed(120 * DAY_S) == 90 * DAY_S
