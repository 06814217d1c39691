import itertools
from contextlib import closing

import pytest
from PyQt6.QtCore import QPointF, Qt

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.live.views import PersonView
from gaitwatch.site.cameras import Camera
from gaitwatch.site.settings import change_settings, load_settings
from tests.helpers import STRANGER, WALK_B, frames_of, free_port, write_frames
from tests.live.playing import UNPLUGGED, play
from tests.ui.driving import LEFT, go_to, reply
from ui.camera_dialog import CameraDialog
from ui.picture import Picture

ZONE = [(0.1, 0.1), (0.9, 0.1), (0.9, 0.9)]


def test_a_camera_is_tested_saved_played_and_renamed(qtbot, wait, service, open_window, home):
    window = open_window()
    window.cameras.add()
    dialog = window.findChild(CameraDialog)
    for key, text in {"name": "Hall", "source": "63", "password": " p#%41 "}.items():
        dialog.fields[key].setText(text)
    dialog.save_button.click()
    wait(lambda: dialog.save_button.isEnabled() and dialog.save_button.text() == "Save anyway")
    assert "Camera 63" in dialog.outcome.text() and not load_settings(home).cameras
    dialog.fields["source"].setText(str(STRANGER))
    dialog.save_button.click()
    wait(lambda: window.live.tile("Hall") and window.live.tile("Hall").picture.image)
    assert load_settings(home).cameras[0].password == " p#%41 "

    tile = window.live.tile("Hall")
    tile.enlarge_button.click()
    assert window.live.enlarged is tile
    service.cameras["Hall"].feed.repeat = True
    wait(lambda: tile.camera.state == "playing")
    tile.pause_button.click()
    wait(lambda: tile.camera.state == "paused")
    tile.slider.setValue(501)
    wait(lambda: abs(tile.camera.playback.position_s / tile.camera.playback.duration_s - 0.5) < 0.1)
    advice = "People are too small."
    wait(lambda: setattr(service.cameras["Hall"], "advice", advice) or tile.picture.advice)
    assert tile.picture.advice == advice and advice in window.site.details.text()

    go_to(window, window.site).edit_button.click()
    dialog = window.findChildren(CameraDialog)[-1]
    dialog.fields["name"].setText("Porch")
    dialog.save_button.click()
    wait(lambda: [camera.name for camera in window.site.cameras.items] == ["Porch"])
    assert load_settings(home).cameras[0].password == " p#%41 "


def test_no_click_destroys_a_zone_or_a_camera(qtbot, wait, service, open_window, home):
    camera = Camera(**UNPLUGGED, zone=ZONE)
    change_settings(home, cameras=[camera])
    run = service.add(camera, saved=True)
    window = open_window()
    tile = window.live.tile(camera.name)
    wait(lambda: "Camera 63" in tile.picture.message)
    assert "Camera 63" in window.site.details.text()

    tile.start_drawing()
    qtbot.mouseClick(tile.picture, LEFT)
    assert not tile.save_zone_button.isEnabled()
    qtbot.keyClick(tile.picture, Qt.Key.Key_Escape)
    assert tile.picture.draft is None
    for action in (tile.remove_zone, window.site.remove_button.click):
        reply(yes=False)
        action()
    wait(lambda: not window.context.tasks)
    assert load_settings(home).cameras == [camera]

    tile.start_drawing()
    area = tile.picture.area()
    for corner in (area.topLeft(), area.center(), area.bottomLeft() - QPointF(0, 1)):
        qtbot.mouseClick(tile.picture, LEFT, pos=corner.toPoint())
    tile.save_zone_button.click()
    wait(lambda: run.camera.zone != ZONE)
    assert load_settings(home).cameras[0].zone[1] == pytest.approx((0.5, 0.5), abs=0.02)

    reply(yes=True)
    window.site.learn_button.click()
    wait(lambda: tile.learning.isVisible() and "1 camera learning" in window.learning.text())
    reply(yes=True)
    window.site.remove_button.click()
    wait(lambda: not window.live.tiles and not window.learning.text())
    assert not load_settings(home).cameras and not service.cameras


def test_the_chosen_person_never_becomes_someone_else(qtbot, wait, service, open_window, tmp_path):
    window, chosen = open_window(), []
    first, second = frames_of(STRANGER), frames_of(WALK_B)
    clip = write_frames(tmp_path / "two.mp4", first + first[:1] * 80 + second)

    def hold_on_each_walker(snapshot):
        for person in snapshot.people:
            if person.progress == 1 and person.track not in chosen:
                chosen.append(person.track)
                run.feed.paused = True

    run = service.add(
        Camera(name="Door", source=str(clip)), sinks=[hold_on_each_walker], player=True
    )
    wait(lambda: run.state == "paused" and (t := window.live.tile("Door")) and t.picture.people)
    picture = window.live.tile("Door").picture
    qtbot.mouseClick(picture, LEFT, pos=picture.box_of(picture.people[0]).center().toPoint())
    run.feed.paused = False
    wait(lambda: len(chosen) == 2 and [p.track for p in picture.people] == chosen[1:])
    assert window.live.chosen.state.whole == "Out of view"
    window.live.chosen.enrol_button.click()
    wait(lambda: window.enrol.offers)
    assert all(offer.walk.end < len(first) / 25 for offer in window.enrol.offers)


def test_labels_in_a_crowd_do_not_cover_each_other(qtbot):
    picture = Picture()
    qtbot.addWidget(picture)
    picture.resize(480, 360)
    for track in range(14):
        kind, left = ("named", "collecting")[track % 2], 0.3 + 0.02 * track
        box = [left, 0.3, left + 0.06, 0.7]
        picture.people.append(
            PersonView(track, f"Walker {track} 0.99", kind, box, [], 1, "", None, [], b"", True)
        )
    labels = picture.labels()
    assert [person.kind for person, _ in labels] == ["named"] * 7
    assert not any(a.intersects(b) for (_, a), (_, b) in itertools.combinations(labels, 2))


def test_the_site_page_keeps_the_site(wait, service, open_window, tmp_path):
    play(service, STRANGER)
    window, settings = open_window(), service.recogniser.settings
    site = go_to(window, window.site)
    for action in (site.recognition.retrain_button, site.recognition.calibrate_button):
        action.click()
        wait(lambda: site.recognition.task is None)
        told = site.recognition.outcome
        assert told.property("tone") == "bad" and "Unexpected" not in told.text()

    site.keeping.days.setValue(7)
    asked = reply(yes=True)
    site.keeping.save_button.click()
    wait(lambda: window.context.gallery.retention.days == 7)
    assert "older than 7 days" in asked[0]
    (copy := tmp_path / "copy").mkdir()
    site.keeping.back_up(copy / "gallery.sqlite")
    wait(lambda: "Wrote" in window.banner.text.text())
    with closing(Gallery(copy)) as backup:
        assert backup.people.count() == 3

    site.broker.fields["host"].setText("127.0.0.1")
    site.broker.port.setValue(free_port())
    site.broker.save_button.click()
    wait(lambda: site.broker.state.property("tone") == "bad")
    reply(yes=True)
    site.broker.off_button.click()
    wait(lambda: service.mqtt is None)

    alerts = go_to(window, window.alerts)
    alerts.strangers.click()
    alerts.timed.click()
    wait(lambda: settings.alert_strangers and settings.alerts.hours == "22:00-06:00")


def test_with_enough_new_walks_it_offers_to_retrain(wait, walkers, open_window):
    window = open_window()
    recogniser, card = window.context.recogniser, window.site.recognition
    for person in sorted(walkers.iterdir()):
        clips = sorted(person.iterdir())[:4]
        recogniser.enroll(person.name, [recogniser.walks_in(clip).walks[0] for clip in clips])
    wait(lambda: "retraining" in window.banner.text.text())
    window.banner.offer_button.click()
    wait(lambda: "Right person first" in card.outcome.text() and not card.is_worthwhile)


def test_a_password_in_an_address_is_hidden_until_it_is_asked_for(enrolled, open_window):
    change_settings(enrolled, cameras=[{"name": "Hall", "source": "rtsp://me:secret@127.0.0.1/a"}])
    window = open_window()
    window.cameras.edit("Hall")
    dialog = window.findChild(CameraDialog)
    assert "secret" not in dialog.fields["source"].displayText()
    dialog.reveal_button.click()
    assert "secret" in dialog.fields["source"].displayText()
