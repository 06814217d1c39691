import csv
import os
import signal
import subprocess

import pytest
from PyQt6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PyQt6.QtGui import QDropEvent
from PyQt6.QtWidgets import QApplication, QLabel, QMessageBox

from benchmarks.data import command
from gaitwatch.gallery.sightings import Filter
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import load_settings
from tests.helpers import (
    DEMO,
    STRANGER,
    WALK_A,
    WALK_B,
    cli,
    everything_in,
    program,
    running,
    until,
)
from ui.window import Window

LEFT, SLOW = Qt.MouseButton.LeftButton, 60_000


@pytest.fixture
def open_window(qtbot, home):
    opened = []

    def make():
        window = Window(Recogniser(home))
        qtbot.addWidget(window)
        window.show()
        opened.append(window)
        return window

    yield make
    for window in opened:
        window.context.close()
        window.context.recogniser.close()


def agree():
    """Press the button that goes ahead, in the question about to be asked."""

    def press():
        box = QApplication.activeModalWidget()
        next(
            b for b in box.buttons() if box.buttonRole(b) == QMessageBox.ButtonRole.DestructiveRole
        ).click()

    QTimer.singleShot(50, press)


def drop(page, *clips):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(clip)) for clip in clips])
    page.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    )


def test_a_whole_day_enrol_watch_confirm_forget(qtbot, open_window, yolo, home, tmp_path):
    window, name = open_window(), "<b>Bea</b> & co"
    gallery, enrol, sightings = window.context.gallery, window.enrol, window.sightings
    assert window.first_start.isVisible()

    window.tabs.setCurrentWidget(enrol)
    drop(enrol, DEMO / "walker-b-1.mp4", tmp_path / "missing.mp4", DEMO / "walker-b-2.mp4")
    qtbot.waitUntil(lambda: enrol.task is None, timeout=SLOW)
    assert len(enrol.ticked()) == 2 and "no such file" in enrol.notes.text()
    qtbot.keyClicks(enrol.name, name)
    qtbot.keyClicks(enrol.consent, "signed today")
    enrol.expiry.used.setChecked(True)
    qtbot.mouseClick(enrol.enrol_button, LEFT)
    qtbot.waitUntil(lambda: not window.first_start.isVisible())
    person = gallery.people.get(name)
    assert (person.walks, person.consent, bool(person.expires)) == (2, "signed today", True)

    window.tabs.setCurrentWidget(window.people)
    assert "covered: side" in window.people.views.text() and window.people.walks.count() == 2
    window.people.alert.setChecked(True)
    qtbot.mouseClick(window.people.save_button, LEFT)
    qtbot.waitUntil(lambda: bool(gallery.people.get(name).alert))

    window.tabs.setCurrentWidget(window.live)
    tile = window.live.add_camera(str(WALK_B), "Hall")
    qtbot.waitUntil(lambda: window.live.state.text().startswith(name), timeout=SLOW)
    qtbot.waitUntil(lambda: window.banner.kind == "alert")
    assert {
        label.textFormat() for label in window.findChildren(QLabel) if name in label.text()
    } == {Qt.TextFormat.PlainText}
    qtbot.waitUntil(lambda: tile.run.state == "ended" and bool(tile.run.recent), timeout=SLOW)

    window.tabs.setCurrentWidget(sightings)
    sightings.table.selectRow(0)
    assert (sightings.seen.count(), sightings.enrolled.count()) == (1, 2)
    sightings.keep.setChecked(True)
    qtbot.mouseClick(sightings.confirm_button, LEFT)
    qtbot.waitUntil(lambda: sightings.enrolled.count() == 3)
    sightings.export(tmp_path / "out.csv")
    qtbot.waitUntil((tmp_path / "out.csv").exists)
    [row] = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["person"], row["camera"], row["status"]) == (name, "Hall", "confirmed")

    window.tabs.setCurrentWidget(window.people)
    agree()
    qtbot.mouseClick(window.people.forget_button, LEFT)
    qtbot.waitUntil(window.first_start.isVisible)
    assert b"Bea" not in everything_in(home)


def test_a_stranger_just_seen_is_enrolled_and_then_known(qtbot, enrolled, open_window):
    window = open_window()
    window.alert_strangers.trigger()
    tile = window.live.add_camera(str(STRANGER))
    qtbot.waitUntil(lambda: window.live.recent.count() == 1, timeout=SLOW)
    assert "A stranger was seen" in window.banner.text.text()
    window.live.recent.setCurrentRow(0)
    qtbot.waitUntil(window.live.recent_button.isEnabled)
    qtbot.mouseClick(window.live.recent_button, LEFT)
    qtbot.keyClicks(window.enrol.name, "Dee")
    qtbot.waitUntil(window.enrol.enrol_button.isEnabled)
    qtbot.mouseClick(window.enrol.enrol_button, LEFT)
    qtbot.waitUntil(lambda: window.banner.kind == "news")
    window.tabs.setCurrentWidget(window.live)
    tile.slider.setValue(1)
    qtbot.waitUntil(lambda: window.live.state.text().startswith("Dee"), timeout=SLOW)


def test_enrolling_warns_of_a_lookalike_and_can_be_cancelled(qtbot, enrolled, open_window):
    enrol = open_window().enrol
    drop(enrol, *[WALK_A] * 200)
    qtbot.waitUntil(lambda: bool(enrol.offers), timeout=SLOW)
    enrol.cancel_button.click()
    qtbot.waitUntil(lambda: enrol.task is None, timeout=SLOW)
    assert len(enrol.offers) < 200
    enrol.name.setText("Dee")
    assert "looks like Walker A" in enrol.warning.text()


def test_not_this_person_erases_the_silhouettes_and_filters_work(qtbot, enrolled, open_window):
    cli("run", "--headless", "--camera", WALK_A, "--camera", WALK_B, "--camera", STRANGER)
    window = open_window()
    page, gallery = window.sightings, window.context.gallery
    window.tabs.setCurrentWidget(page)
    assert len(page.model.rows) == 3
    page.person.setCurrentText("Walker B")
    page.refilter()
    page.table.selectRow(0)
    [sighting] = page.model.rows
    qtbot.mouseClick(page.reject_button, LEFT)
    qtbot.waitUntil(lambda: not page.model.rows)
    assert gallery.sightings.silhouettes(sighting.id) is None
    assert len(gallery.sightings.page(Filter(strangers=True))) == 2
    page.person.setCurrentText("Everyone")
    page.since.edit.setDate(page.since.edit.date().addDays(1))
    assert len(page.model.rows) == 3
    page.since.used.setChecked(True)
    assert not page.model.rows


def test_people_are_searched_renamed_and_lose_a_walk(qtbot, enrolled, open_window):
    window = open_window()
    page = window.people
    window.tabs.setCurrentWidget(page)
    qtbot.keyClicks(page.search, "ER c")
    assert [person.name for person in page.model.people] == ["Walker C"]
    page.name.setText("walker a")
    page.save_button.click()
    qtbot.waitUntil(lambda: "enrolled already" in window.banner.text.text())
    page.name.setText("Walker Cy")
    page.save_button.click()
    qtbot.waitUntil(lambda: page.heading.text() == "Walker Cy")
    page.walks.setCurrentRow(0)
    agree()
    page.delete_button.click()
    qtbot.waitUntil(lambda: page.person.walks == 1)


def test_cameras_and_zones_are_remembered_and_files_pause(qtbot, enrolled, open_window):
    live = open_window().live
    broken, tile = live.add_camera("63", "Side"), live.add_camera(str(STRANGER), "Hall")
    qtbot.waitUntil(
        lambda: "Camera 63" in broken.picture.message and tile.picture.prepared is not None,
        timeout=SLOW,
    )
    tile.pause_button.click()
    qtbot.waitUntil(lambda: tile.run.state == "paused")
    tile.slider.setValue(500)
    qtbot.waitUntil(
        lambda: (
            abs(tile.run.snapshot.frame.time - tile.file.duration / 2) < 0.2
            and tile.run.state == "paused"
        )
    )
    tile.zone_button.click()
    area = tile.picture.area()
    for corner in (area.topLeft(), area.center(), area.bottomLeft() - QPointF(0, 1)):
        qtbot.mouseClick(tile.picture, LEFT, pos=corner.toPoint())
    tile.zone_button.click()
    broken.removed.emit()
    [camera] = load_settings(enrolled).cameras
    assert camera.name == "Hall" and camera.zone[1] == pytest.approx((0.5, 0.5), abs=0.02)


@pytest.fixture
def display(monkeypatch):
    with running(
        program("Xvfb"), "-displayfd", 1, "-nolisten", "tcp", stdout=subprocess.PIPE
    ) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
        yield


@pytest.mark.parametrize("ending", ["quit", signal.SIGINT, signal.SIGTERM])
def test_it_opens_under_a_real_x_server_and_ends_cleanly_in_mid_stream(enrolled, display, ending):
    xdotool, pipes = (
        program("xdotool"),
        {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True},
    )
    with running(
        *command("run", "--camera", WALK_B, "--camera", STRANGER, "--json"), **pipes
    ) as process:
        assert "Walker B" in process.stdout.readline()
        search = [xdotool, "search", "--onlyvisible", "--name", "^Gaitwatch$"]
        window = until(
            lambda: subprocess.run(search, capture_output=True, text=True).stdout.split()
        )[0]
        if ending == "quit":
            subprocess.run([xdotool, "windowfocus", "--sync", window, "key", "ctrl+q"], check=True)
        else:
            process.send_signal(ending)
        _, errors = process.communicate(timeout=20)
    assert process.returncode == 0 and "Traceback" not in errors


@pytest.mark.parametrize("screen", [{}, {"DISPLAY": ":987"}])
def test_with_no_display_it_says_to_use_headless(screen):
    env = {
        k: v
        for k, v in os.environ.items()
        if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    assert "--headless" in cli("run", "--camera", WALK_A, status=1, env=env | screen).stderr
