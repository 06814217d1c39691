import csv
import io
import json
import re
import shutil
import subprocess
import unicodedata
import zipfile
from contextlib import closing
from datetime import date, timedelta

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.data import command
from gaitwatch.gallery.sightings import Filter
from gaitwatch.live.service import Service
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.review import Review
from gaitwatch.support.errors import UsageError
from gaitwatch.support.text import clean_name, name_key, printable
from tests.helpers import (
    STRANGER,
    WALK_A,
    WALK_B,
    cli,
    everything_in,
    frames_of,
    lines,
    program,
    until,
    write_frames,
)


def watch(clip, *more):
    return lines(cli("run", "--camera", clip, "--headless", "--json", *more))


def test_forgetting_leaves_no_trace(enrolled, gallery, tmp_path):
    cli("people", "rename", "Walker A", "Quixotic Zebedee")
    watch(shutil.copy(WALK_A, tmp_path / "quixotic_Zebedee-2.mp4"))
    person = gallery.people.get("quixotic zebedee").id
    blobs = [
        blob
        for sql in (
            "SELECT data FROM walk_silhouettes JOIN walks ON id = walk WHERE person = ?",
            "SELECT vector FROM embeddings JOIN walks ON id = walk WHERE person = ?",
            "SELECT data FROM sighting_silhouettes JOIN sightings ON id = sighting WHERE "
            "person = ?",
        )
        for (blob,) in gallery.store.rows(sql, [person])
    ]
    traces = [
        b"Zebedee",
        b"zebedee",
        b"Walker A",
        *(blob[at : at + 24] for blob in blobs for at in (40, len(blob) - 30)),
    ]
    assert len(blobs) == 5 and blobs[0][40:64] in everything_in(enrolled)
    cli("people", "forget", "Quixotic Zebedee", status=2)
    cli("people", "forget", "Quixotic Zebedee", "--yes")
    assert not [trace for trace in traces if trace in everything_in(enrolled)]
    audit = [(e["action"], e["subject"]) for e in lines(cli("gallery", "audit", "--json"))]
    assert {("enrol", person), ("forget", person)} <= set(audit)
    assert {"run start", "run end"} <= {action for action, _ in audit}


def test_forgetting_spares_a_camera_that_merely_shares_the_name(enrolled, gallery):
    gallery.people.rename("Walker A", "Hall")
    gallery.sightings.record(None, "Hall 2.1")
    gallery.scenes.learn("hall 2.1", 2, "a network", np.ones(4), 9)
    gallery.forget("Hall")
    assert gallery.sightings.cameras() == ["Hall 2.1"] and gallery.scenes.means("a network")


def test_a_forgotten_name_goes_from_other_peoples_rows_and_set_aside_galleries(
    enrolled, gallery, tmp_path
):
    gallery.people.rename("Walker A", "Zoë Quix")
    clip = shutil.copy(WALK_B, tmp_path / "with-ZoeQuix.mp4")
    [*_, seen] = watch(clip, "--scene", "with-ZoeQuix.mp4 01ab23")
    with Recogniser(enrolled) as recogniser:
        Review(recogniser).confirm([seen["sighting"]], "Walker B")
    shutil.copy(enrolled / "gallery.sqlite", enrolled / "gallery.sqlite.unreadable-1")
    (enrolled / "gallery.sqlite.unreadable-2").write_text("somebody else's")
    assert "unreadable-1" in cli("people", "forget", "zoë quix", status=2).stderr
    cli("people", "forget", "zoë quix", "--yes")
    assert b"quix" not in everything_in(enrolled).lower()
    assert [path.name[-1] for path in enrolled.glob("*.unreadable-*")] == ["2"]
    assert [s["person"] for s in lines(cli("sightings", "--json"))] == ["Walker B"]


def test_nothing_of_a_stranger_is_written_and_no_connection_is_made(
    enrolled, gallery, yolo, tmp_path
):
    def contents():
        tables = gallery.store.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {table: gallery.store.rows(f"SELECT * FROM {table}") for (table,) in tables}

    before, log = contents(), tmp_path / "calls"
    traced = [program("strace"), "-f", "-o", log, "-e", "trace=network,openat"]
    subprocess.run(
        [*traced, *command("run", "--camera", STRANGER, "--headless", "--segmenter", "yolo")],
        check=True,
    )
    changed = {table for table, rows in contents().items() if rows != before[table]}
    assert changed == {"sightings", "audit", "track_outcomes", "sqlite_sequence", "meta"}
    assert {row[0] for row in set(contents()["meta"]) - set(before["meta"])} == {"clock"}
    assert [(s.person, s.score) for s in gallery.sightings.all(Filter())] == [(None, None)]
    calls = log.read_text()
    assert "AF_INET" not in calls
    written = set(re.findall(r'"([^"]+)", O_(?:WRONLY|RDWR)', calls))
    assert {path for path in written if "__pycache__" not in path} <= {
        f"{enrolled}/gallery.sqlite{s}" for s in ("", "-journal")
    }


def test_exporting_yolo_makes_no_connection_and_installs_nothing(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    traced = [
        program("strace"),
        "-f",
        "--seccomp-bpf",
        "-o",
        tmp_path / "calls",
        "-e",
        "trace=connect,sendto,execve",
    ]
    subprocess.run([*traced, *command("export", "--yolo", shared.WEIGHTS)], check=True)
    calls = (tmp_path / "calls").read_text()
    assert "AF_INET" not in calls and '"install"' not in calls


@pytest.mark.parametrize(
    "change", [("forget", "Walker A", "--yes"), ("consent", "Walker A", "--expires", "2020-01-01")]
)
def test_a_running_service_stops_naming_whoever_is_forgotten_or_expired(recogniser, change):
    walk = recogniser.walks_in(WALK_A).walks[0]
    with closing(Service(recogniser)):
        assert recogniser.judge(walk).named
        cli("people", *change)
        until(lambda: not recogniser.judge(walk).named)
    assert "Walker A" not in [candidate.name for candidate in recogniser.judge(walk).candidates]


def test_consent_holds_through_its_last_day(recogniser):
    for day, name in ((date.today(), "Walker A"), (date.today() - timedelta(1), None)):
        recogniser.gallery.people.set_expiry("Walker A", day)
        assert recogniser.identify(WALK_A)[0].person == name


def test_export_gives_all_that_is_held(enrolled, tmp_path):
    cli("people", "consent", "Walker A", "--note", "Signed form 12")
    watch(WALK_A)
    cli("people", "export", "Walker A", tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        held = json.loads(archive.read("person.json"))
        folders = {name.rpartition("/")[0] for name in archive.namelist() if name.endswith(".png")}
    assert (held["name"], held["consent"], len(held["embeddings"])) == (
        "Walker A",
        "Signed form 12",
        2,
    )
    assert folders == {"walks/1", "walks/2", "sightings/1"}


def test_saved_video_shows_the_named_and_blurs_all_else(enrolled, tmp_path):
    """Under the walker stands a stranger who never moves, whom the motion segmenter cannot find."""
    walking, standing = frames_of(WALK_B), frames_of(STRANGER)[75]
    clip = write_frames(tmp_path / "in.mp4", [np.vstack([frame, standing]) for frame in walking])

    def edges(name, *options):
        watch(clip, "--save-video", tmp_path / name, *options)
        frames = frames_of(tmp_path / name)
        return np.array([abs(cv2.Laplacian(frame, cv2.CV_32F)).max(axis=2) for frame in frames])

    blurred, clear = edges("blurred.mp4"), edges("clear.mkv", "--no-blur")
    half, late = len(standing), 3 * len(blurred) // 4
    assert max(blurred[0].max(), blurred[:, half + 16 :].max()) < clear[0, half:].max() / 4
    assert (blurred[late, :half] > 30).sum() > 0.3 * (clear[late, :half] > 30).sum()


def test_names_stay_text(enrolled):
    name = '=cmd|"/c calc"!A1, [red]<b>x</b>; DROP TABLE people --'
    cli("people", "rename", "Walker A", name)
    assert watch(WALK_A)[-1]["person"] == name
    assert name in cli("people", "list").stdout
    assert (
        next(csv.DictReader(io.StringIO(cli("sightings", "--csv").stdout)))["person"] == "'" + name
    )
    assert "control characters" in cli("people", "rename", "Walker B", "\x1b[2Jx", status=2).stderr


@given(
    st.text("abcÉéñßöǅ李 ", min_size=1, max_size=20).filter(str.strip),
    st.sampled_from(["NFC", "NFD", "NFKD"]),
)
def test_spellings_of_a_name_are_one_person(name, form):
    respelt = f" {unicodedata.normalize(form, name.upper()).replace(' ', chr(0xA0) + ' ')}\t"
    assert name_key(clean_name(respelt)) == name_key(clean_name(name))


@given(st.text(max_size=120))
def test_any_text_is_a_printable_name_or_is_refused(text):
    try:
        name = clean_name(text)
    except UsageError:
        return
    assert printable(name) == name == clean_name(name)
