import queue
import socket
import stat
from contextlib import closing

import paho.mqtt.client as paho
import pytest

from benchmarks.data import command
from gaitwatch import Camera, GaitwatchError, Recogniser, Settings
from gaitwatch.live.address import TakenError
from gaitwatch.live.attachment import Attachment
from gaitwatch.live.link import Link
from gaitwatch.live.station import hosted
from gaitwatch.live.views import Wanted
from gaitwatch.site.settings import change_settings, load_settings
from tests.helpers import (
    STRANGER,
    WALK_A,
    cli,
    free_port,
    is_listening,
    lines,
    program,
    running,
    until,
)
from tests.live.playing import PATIENCE_S, headless, is_served, play


@pytest.fixture
def statuses(enrolled):
    """What a broker hears of the service's status."""
    port, heard = free_port(), queue.Queue()
    change_settings(enrolled, mqtt={"host": "127.0.0.1", "port": port})
    with running(program("mosquitto"), "-p", port):
        until(lambda: is_listening(port))
        client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.on_message = lambda _client, _data, message: heard.put(message.payload)
        client.connect("127.0.0.1", port)
        client.subscribe("gaitwatch/status")
        client.loop_start()
        yield heard
        client.disconnect()
        client.loop_stop()


def test_nothing_beside_a_service_doubles_its_cameras_or_says_offline(enrolled, statuses, gallery):
    with headless(enrolled, {"name": "Hall", "source": str(WALK_A)}) as service:
        assert statuses.get(timeout=PATIENCE_S) == b"online"
        with Recogniser(enrolled) as recogniser, closing(Attachment(recogniser)) as window:
            assert window.service is None
            [group] = until(window.desk.groups, PATIENCE_S)
            assert (group.camera, group.candidates[0].name) == ("Hall", "Walker A")
            [_, hall] = window.desk.status().cameras
            [picture] = window.picture_desk.pictures([Wanted(hall.run, 160, 160, False)])
            assert len(picture.pixels) == picture.width * picture.height * 3 > 0
        assert "running already" in cli("run", "--headless", "--camera", "Hall", status=1).stderr
        one_off = command("run", "--headless", "--camera", STRANGER)
        with running(*one_off) as first, running(*one_off) as second:
            assert (first.wait(PATIENCE_S), second.wait(PATIENCE_S)) == (0, 0)
        assert statuses.empty()
        assert [s["camera"] for s in lines(cli("sightings", "--json"))].count("Hall") == 1
        service.terminate()
        assert service.wait(PATIENCE_S) == 0
        assert statuses.get(timeout=PATIENCE_S) == b"offline"


def test_a_killed_service_leaves_nothing_in_the_way(enrolled):
    with headless(enrolled) as service:
        service.kill()
        service.wait()
    assert (enrolled / "service" / "socket").exists()
    assert "not running" in cli("review", "list", status=1).stderr
    with Recogniser(enrolled) as recogniser, hosted(recogniser):
        assert is_served(enrolled)


def test_the_link_is_its_owners_alone_however_long_the_path(tmp_path):
    home = tmp_path / ("é" * 70) / "home"
    with Recogniser(home, Settings(segmenter="motion")) as recogniser:
        with hosted(recogniser), closing(Link(home)) as link:
            assert link.call("groups") == []
            folder = home / "service"
            assert stat.S_IMODE(folder.stat().st_mode) == 0o700
            assert stat.S_IMODE((folder / "socket").stat().st_mode) == 0o600
            with pytest.raises(TakenError), hosted(recogniser):
                pass
        assert not list(folder.iterdir())


def test_a_garbled_request_harms_no_other(recogniser, enrolled, monkeypatch):
    with hosted(recogniser), closing(Link(enrolled)) as link:
        monkeypatch.chdir(enrolled / "service")
        with socket.socket(socket.AF_UNIX) as garbled:
            garbled.connect("socket")
            garbled.sendall(b"\0\0\0\5hello")
            assert garbled.recv(99) == b""
        for request in (["_runs"], ["no such"], ["confirm", "one", 2], ["group"]):
            with pytest.raises(GaitwatchError):
                link.call(*request)
        assert link.call("status")["segmenter"] == "motion"


def test_a_rename_takes_the_log_the_walks_and_the_queue_along(recogniser, enrolled):
    gallery, door = recogniser.gallery, Camera(name="Door", source="63")
    change_settings(enrolled, cameras=[door], alerts={"cameras": ["door"]})
    with hosted(recogniser) as station, closing(Attachment(recogniser)) as window:
        desk = window.desk
        gallery.learning.start("Door")
        desk.confirm([play(station.service, WALK_A)], "Walker A")
        play(station.service, STRANGER)
        desk.save_camera(None, Camera(name="Yard", source="62"))
        with pytest.raises(GaitwatchError, match="already"):
            desk.save_camera("Door", door.corrected(name="YARD"))
        desk.save_camera("Door", door.corrected(name="Porch"))
        assert [group.camera for group in desk.groups()] == ["Porch"]
        assert "Porch" in gallery.sightings.track_outcomes()
        desk.save_camera("Porch", door.corrected(name="Porch", rotate=90))
        assert not gallery.sightings.track_outcomes()
        assert {camera.name for camera in desk.status().cameras} == {"Porch", "Yard"}
    saved = load_settings(enrolled)
    assert [camera.name for camera in saved.cameras] == ["Porch", "Yard"]
    assert saved.alerts.cameras == gallery.sightings.cameras() == ["Porch"]
    assert list(gallery.learning.cameras()) == ["porch"]
    assert gallery.walks.people_by_scene()["porch"] == 1


def test_a_file_that_a_window_opened_goes_with_it(recogniser):
    with hosted(recogniser) as station:
        with closing(Attachment(recogniser)) as window:
            window.desk.records()
            for _ in range(2):
                window.desk.open_camera(Camera.unnamed(str(WALK_A), []), None)
            assert len(station.service.cameras) == 1
            assert until(window.desk.records, PATIENCE_S)[0]["camera"] == WALK_A.name
        until(lambda: not station.service.cameras)


def test_the_review_commands_teach_a_camera(recogniser, enrolled):
    def review(*arguments, **options):
        return cli("review", *arguments, **options)

    with hosted(recogniser) as station:
        walks = [play(station.service, STRANGER) for _ in range(2)]
        assert "learning until" in cli("cameras", "learn", "DOOR", "--days", 1).stdout
        assert "Door" in cli("cameras", "learn", "Gate", status=1).stderr
        cli("cameras", "learn", "Door", "--days", 8, status=2)
        [group] = lines(review("list", "--json"))
        assert (group["walks"], group["camera"], group["sightings"]) == (2, "Door", walks)
        assert "Nobody called" in review("confirm", group["id"], "Dee", status=1).stderr
        assert "2 walks marked as nobody" in review("reject", group["id"]).stdout
        assert "no longer held" in review("confirm", group["id"], status=1).stderr
        review("undo")
        review("confirm", group["id"], "walker c")
        [visit] = lines(cli("visits", "--json", "--camera", "dOOR"))
        assert (visit["person"], visit["sightings"], visit["cameras"]) == ("Walker C", 2, ["Door"])
        ready = lines(cli("people", "readiness", "--json"))[-1]
        assert ready["cameras"] == {"door": {"left": 1}} and "no consent note" in ready["needs"]
        assert "stopped" in cli("cameras", "learn", "Door", "--stop").stdout
    audit = [(entry.action, entry.subject) for entry in recogniser.gallery.audit()]
    assert {("learning start", "Door"), ("learning stop", "Door")} <= set(audit)
