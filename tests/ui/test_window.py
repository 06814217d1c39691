import csv
import os
import signal
import subprocess

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLabel

from benchmarks.data import command
from gaitwatch.site.cameras import Camera
from gaitwatch.site.settings import change_settings, load_settings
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
from tests.live.playing import UNPLUGGED, headless, play
from tests.ui.driving import SLOW, all_text, drop, go_to, reply
from ui.theme import DARK, LIGHT, look


@pytest.fixture
def notifications(tmp_path, monkeypatch):
    """A file that gains what the desktop is told."""
    sender, told = tmp_path / "notify-send", tmp_path / "told"
    sender.write_text(f'#!/bin/sh\necho "$@" >> "{told}"\n')
    sender.chmod(0o700)
    told.touch()
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return told


def test_a_whole_day(qtbot, wait, open_window, home, tmp_path, notifications):
    change_settings(home, segmenter="motion")
    window, name = open_window(), "<b>Bea</b> & co"
    gallery, service = window.context.gallery, window.context.following.attachment.service
    service.player = False
    assert window.live.first_start.isVisible()

    enrol = go_to(window, window.enrol)
    drop(enrol, DEMO / "walker-b-1.mp4", tmp_path / "missing.mp4", DEMO / "walker-b-2.mp4")
    wait(lambda: enrol.task is None)
    assert len(enrol.ticked()) == 2 and "no such file" in enrol.notes.text()
    assert [way for way, shown in enrol.ways.items() if "✓" in shown.text()] == ["across"]
    qtbot.keyClicks(enrol.name, name)
    assert "no consent note" in enrol.warning.text()
    qtbot.keyClicks(enrol.consent, "signed today")
    enrol.expiry.used.setChecked(True)
    enrol.pictures.setChecked(True)
    enrol.enrol_button.click()
    wait(lambda: "Still needed: a walk towards and away" in window.banner.text.text())
    person = gallery.people.get(name)
    assert (person.walks, person.consent, bool(person.expires)) == (2, "signed today", True)
    assert gallery.walks.portrait(person.id)

    details = go_to(window, window.people).details
    details.editor.alert.setChecked(True)
    details.editor.save_button.click()
    wait(lambda: gallery.people.get(name).alert)

    place = window.people.geometry()
    play(service, WALK_B, "<i>Hall")
    wait(lambda: window.banner.kind == "alert" and notifications.read_text())
    assert name in window.banner.text.text() and window.people.geometry() == place
    assert "Bea" not in notifications.read_text() and "&lt;i&gt;Hall" in notifications.read_text()
    formats = {shown.textFormat() for shown in window.findChildren(QLabel) if name in shown.text()}
    assert formats == {Qt.TextFormat.PlainText}

    visits = go_to(window, window.visits)
    wait(lambda: visits.headline.text() == "1 person came today")
    assert [(visit.person, visit.cameras) for visit in visits.visits.items] == [(name, ["<i>Hall"])]

    sightings = go_to(window, window.sightings)
    sightings.table.selectRow(0)
    wait(sightings.answers.yes_button.isEnabled)
    sightings.answers.yes_button.click()
    wait(lambda: gallery.people.get(name).walks == 3)
    sightings.export(tmp_path / "out.csv")
    wait((tmp_path / "out.csv").exists)
    [row] = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (row["person"], row["status"]) == (name, "confirmed")

    go_to(window, window.people)
    reply(yes=True)
    details.forget_button.click()
    wait(
        lambda: window.banner.text.text().startswith("Forgotten") and "Bea" not in all_text(window)
    )
    assert b"Bea" not in everything_in(home) and b"JFIF" not in everything_in(home)


def test_a_name_that_another_process_forgets_leaves_every_page(
    qtbot, wait, service, open_window, tmp_path, notifications
):
    gallery, clip = service.recogniser.gallery, tmp_path / "zoe_quix-1.mp4"
    clip.write_bytes(WALK_A.read_bytes())
    gallery.people.edit("Walker A", new_name="Zoë Quix", alert=True)
    change_settings(gallery.home, cameras=[Camera(name=clip.name, source=str(clip))])
    gallery.learning.start(clip.name)
    window = open_window()
    service.review.confirm([play(service, WALK_A, "Hall")], "Zoë Quix")
    play(service, clip, clip.name)
    play(service, WALK_B, clip.name)
    play(service, STRANGER, "Hall")
    wait(lambda: len(window.context.queue.groups) == 3 and "Quix" in window.banner.text.text())
    drop(window.enrol, clip)
    wait(lambda: window.enrol.offers)
    for page in window.pages.values():
        go_to(window, page)
        wait(lambda: not window.context.tasks)
    window.sightings.camera.setCurrentText(clip.name)
    window.people.search.setText("Quix")
    window.enrol.name.setText("Zoë Quix")
    window.review.with_named.setChecked(True)
    window.review.answers.else_button.click()
    window.cameras.edit(clip.name)
    assert all_text(window).lower().count("quix") > 20

    cli("people", "forget", "Zoë Quix", "--yes")

    def is_gone():
        assert not [line for line in all_text(window).splitlines() if "quix" in line.lower()]

    qtbot.waitUntil(is_gone, timeout=SLOW)
    assert not window.review.answers.undo_button.isEnabled()
    for page in window.pages.values():
        go_to(window, page)
        is_gone()
    assert b"quix" not in (gallery.home / "gallery.sqlite").read_bytes().lower()


def test_enrolling_asks_about_a_lookalike_and_can_be_cancelled(wait, enrolled, open_window):
    window = open_window()
    enrol = window.enrol
    drop(enrol, *[WALK_A] * 200)
    wait(lambda: enrol.offers)
    enrol.cancel_button.click()
    wait(lambda: enrol.task is None)
    assert len(enrol.offers) < 200
    enrol.name.setText("Dee")
    asked = reply(yes=False)
    enrol.enrol_button.click()
    wait(lambda: asked and not window.context.tasks)
    assert "more like Walker A" in asked[0] and not window.context.gallery.people.find("Dee")


def test_no_edit_of_a_person_is_lost(qtbot, wait, enrolled, open_window):
    window = open_window()
    page, people = go_to(window, window.people), window.context.gallery.people
    editor, (a, b, c) = page.details.editor, people.all()
    assert "no consent note" in all_text(window)
    qtbot.keyClicks(editor.consent, "Signed")
    page.list.choose(b.id)
    wait(lambda: people.get(a.name).consent == "Signed")
    editor.name.setText("walker a")
    page.list.choose(c.id)
    wait(lambda: "enrolled already" in window.banner.text.text())
    page.list.choose(b.id)
    assert editor.name.text() == "walker a"
    editor.name.setText("Walker  Bo")
    editor.save_button.click()
    wait(lambda: page.details.heading.text() == editor.name.text() == "Walker Bo")
    qtbot.keyClicks(page.search, "ER c")
    assert [person.name for person in page.list.items] == ["Walker C"]
    page.details.walks.setCurrentRow(0)
    reply(yes=True)
    page.details.delete_button.click()
    wait(lambda: page.details.person.walks == 1)
    editor.consent.setText("By letter")
    window.close()
    assert window.context.recogniser.gallery.people.get(c.name).consent == "By letter"


def test_every_page_fits_800_pixels_in_both_looks(wait, service, open_window):
    service.recogniser.gallery.people.rename("Walker A", "W" * 100)
    for number in range(6):
        service.add(Camera(name=f"{'W' * 90}{number}", source="63"), saved=True)
    play(service, WALK_A)
    window = open_window()
    window.review.with_named.setChecked(True)
    window.resize(800, 600)
    for expected in (DARK, LIGHT):
        window.theme_button.click()
        assert look() is expected
    assert load_settings(window.context.gallery.home).theme == "light"
    for page in window.pages.values():
        go_to(window, page)
        wait(lambda: not window.context.tasks)
        assert window.width() == 800


def test_it_outlives_its_service_and_can_take_over(wait, enrolled, open_window):
    with headless(enrolled):
        window = open_window()
        wait(lambda: "Attached" in window.status.whole)
    wait(window.host_button.isVisible)
    assert not window.live.tiles
    window.host_button.click()
    wait(lambda: window.live.tile(UNPLUGGED["name"]) and "window closes" in window.status.whole)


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
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 0 and "Traceback" not in errors


@pytest.mark.parametrize("screen", [{}, {"DISPLAY": ":987"}])
def test_with_no_display_it_says_to_use_headless(screen):
    env = {
        k: v
        for k, v in os.environ.items()
        if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    }
    assert "--headless" in cli("run", "--camera", WALK_A, status=1, env=env | screen).stderr
