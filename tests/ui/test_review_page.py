from PyQt6.QtCore import Qt

from gaitwatch.gallery.sightings import Filter
from tests.helpers import STRANGER, WALK_A, WALK_B
from tests.live.playing import play
from tests.ui.driving import go_to, reply
from ui.films import UNCHECKED


def log_of(window):
    sightings = window.context.gallery.sightings.all(Filter())
    return [(one.person, one.status) for one in sightings][::-1]


def test_one_key_answers_what_the_service_saw_before(qtbot, wait, service, open_window):
    for clip in (STRANGER, STRANGER, WALK_A):
        play(service, clip)
    before = log_of(window := open_window())
    page = go_to(window, window.review)
    answers = page.answers

    def press(key):
        window.activateWindow()  # With no window manager, a closed dialog keeps the keyboard.
        wait(lambda: window.isActiveWindow() and not answers.is_busy)
        qtbot.keyClick(page.queue, key)
        wait(lambda: not answers.is_busy)

    wait(lambda: page.walks.count() == 2 and not page.walks.item(0).icon().isNull())
    assert page.heading.text() == "Who is this?" and not answers.yes_button.isEnabled()
    page.walks.item(1).setCheckState(UNCHECKED)
    press("n")
    assert log_of(window) == [(None, "rejected"), *before[1:]]
    press("u")
    assert log_of(window) == before

    press("s")
    qtbot.keyClicks(answers.name, "er c")
    assert answers.completer.currentCompletion() == "Walker C"
    answers.completer.popup().hide()
    if service.review.lookalikes([page.group.id], "Walker C"):
        reply(yes=True)
    qtbot.keyClick(answers.name, Qt.Key.Key_Return)
    wait(lambda: log_of(window)[0] == ("Walker C", "confirmed"))

    page.with_named.setChecked(True)
    page.go_to(3)
    wait(lambda: page.heading.text() == "Is this Walker A?")
    asked = reply(yes=False)
    press("2")
    assert "more like Walker A" in asked[0] and log_of(window)[2] == before[2]
    press("y")
    assert log_of(window)[2] == ("Walker A", "confirmed")


def test_a_group_that_goes_by_itself_hands_no_key_to_the_next(wait, service, open_window):
    for camera in ("Door", "Hall"):
        play(service, STRANGER, camera)
    window = open_window()
    page = go_to(window, window.review)
    wait(lambda: page.group)
    service.review.reject([page.group.id])
    wait(lambda: len(page.queue.items) == 1)
    assert page.group is None and not page.answers.nobody_button.isEnabled()


def test_a_stranger_just_seen_is_enrolled_and_the_log_corrected(qtbot, wait, service, open_window):
    window = open_window()
    seen, just_seen = play(service, STRANGER), window.live.just_seen
    wait(lambda: just_seen.rows.items)
    just_seen.rows.choose(seen)
    just_seen.enrol_button.click()
    wait(window.enrol.ticked)
    qtbot.keyClicks(window.enrol.name, "Dee")
    wait(window.enrol.enrol_button.isEnabled)
    window.enrol.enrol_button.click()
    wait(lambda: log_of(window) == [("Dee", "confirmed")])
    assert window.context.gallery.people.get("Dee").walks == 1


def test_not_this_person_can_be_undone_and_filters_work(wait, service, open_window):
    for clip in (WALK_A, WALK_B, STRANGER):
        play(service, clip)
    window = open_window()
    page, sightings = go_to(window, window.sightings), window.context.gallery.sightings
    page.person.setCurrentText("Walker B")
    page.refilter()
    page.table.selectRow(0)
    [sighting] = page.model.rows
    page.answers.nobody_button.click()
    wait(lambda: not page.model.rows and page.answers.undo_button.isEnabled())
    assert sightings.walk(sighting.id) is None
    page.answers.undo_button.click()
    wait(lambda: page.model.rows == [sighting])
    assert sightings.walk(sighting.id)
    page.since.edit.setDate(page.since.edit.date().addDays(1))
    page.since.used.setChecked(True)
    assert not page.model.rows
