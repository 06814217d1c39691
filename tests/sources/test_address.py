import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaitwatch.site.cameras import Camera
from gaitwatch.site.settings import load_settings
from gaitwatch.sources.address import shown
from tests.helpers import cli, everything_in, first_format, free_port, lines

FORMS = [
    "rtsp://me:{}@127.0.0.1:PORT/live",
    "rtsp://me@home:{}@127.0.0.1:PORT/live",
    "rtsp://my name:{}@127.0.0.1:PORT/live",
    "rtsp:/me:{}@127.0.0.1:PORT/live",
    "rtsp//me:{}@127.0.0.1:PORT/live",
    "rtps://me:{}@127.0.0.1:PORT/live",
    "me:{}@127.0.0.1:PORT/live",
    "127.0.0.1:PORT/video?pw={}",
    "http://127.0.0.1:PORT/video?pw={}",
    "http://127.0.0.1:PORT/user=me_password={}_channel=1.sdp",
    "rtsps://127.0.0.1:PORT/live?token={}",
]


@given(st.sampled_from(FORMS), st.lists(st.sampled_from([*"@:/#?%&= .", "key=", "Q"]), max_size=6))
def test_no_part_of_a_password_is_shown(form, pieces):
    source = form.replace("PORT", "554").format(f"Q{''.join(pieces)}Q")
    camera = Camera.unnamed(source, [])
    assert "Q" not in shown(source) + repr(camera) + shown(camera.anchored().source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("rtsp://me:pw@cam.local:554/Streaming/Channels/101", None),
        ("rtsp://me:pw@[::1]/cam/realmonitor?channel=2&subtype=0", None),
        ("rtsps://10.0.0.2:7441/5nPr7RCmueGTKMP7", "rtsps://10.0.0.2:7441/…"),
        ("rtsp://10.0.0.2/123456/main", "rtsp://10.0.0.2/…"),
        ("10.0.0.2/5nPr7RCmueGTKMP7", "…"),
        ("clips/gone.mp4", None),
        ("/dev/video2", None),
    ],
)
def test_what_is_known_to_be_harmless_is_shown(source, expected):
    assert shown(source) == (expected or source.replace("me:pw@", ""))


def test_no_command_repeats_a_password(enrolled):
    sources = [form.replace("PORT", str(free_port())).format("key=hush") for form in FORMS]
    cameras = [part for source in sources for part in ("--camera", source)]
    runs = [
        cli("run", "--headless", "--json", *cameras, status=1),
        cli("doctor", *cameras, status=1),
        cli("identify", *sources, status=1),
        cli("run", "--headless", sources[0], status=2),
    ]
    assert not [done for done in runs if "hush" in done.stdout + done.stderr]
    assert b"hush" not in everything_in(enrolled)


def test_an_upgrade_takes_passwords_out_of_camera_names(home):
    old = ["http://cam/a?pw=hush", "http://cam/b?pw=hush"]
    with closing(sqlite3.connect(first_format(home))) as db, db:
        for number, name in enumerate(old, 1):
            db.execute("UPDATE sightings SET camera = ? WHERE id = ?", [name, number])
        db.execute("UPDATE scenes SET name = ?", old[:1])
    safe = ["http://cam/…", "http://cam/… (2)"]
    assert sorted(sighting["camera"] for sighting in lines(cli("sightings", "--json"))) == safe
    assert b"hush" not in everything_in(home)
    saved = (
        f"[[cameras]]\nname = {json.dumps(name)}\nsource = {json.dumps(name)}\n" for name in old
    )
    (home / "settings.toml").write_text("".join(saved))
    assert [camera.name for camera in load_settings(home).cameras] == safe
