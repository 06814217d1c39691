import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime

import pytest

from gaitwatch import Camera, Service
from gaitwatch.live import alerting
from gaitwatch.live.events import Event
from gaitwatch.site.settings import Alerting
from tests.helpers import STRANGER, WALK_A, until
from tests.live.playing import UNPLUGGED, play


@pytest.fixture
def service(recogniser):
    recogniser.settings.alert_strangers = True
    with closing(Service(recogniser)) as started:
        yield started


def history(service):
    return [alert.text for alert in reversed(service.recogniser.gallery.alerts.latest())]


def test_an_alert_cools_down_is_corrected_and_goes_with_its_person(service):
    gallery = service.recogniser.gallery
    gallery.people.set_alert("Walker A", True)
    seen = play(service, WALK_A)
    play(service, WALK_A, "Hall")
    assert history(service) == ["Walker A was seen on Door."]
    service.review.reject([seen])
    assert "withdrawn" in history(service)[0]
    service.review.undo()
    gallery.forget("Walker A")
    assert not history(service)


def test_only_a_stranger_on_a_chosen_camera_is_a_stranger_alert(service):
    recogniser = service.recogniser
    recogniser.settings.alerts = Alerting(cooldown_minutes=0, cameras=["door"])
    [result] = recogniser.identify(STRANGER)
    for status, camera in (
        ("likely", "Door"),
        ("unclear", "Door"),
        ("stranger", "Hall"),
        ("stranger", "Door"),
    ):
        judged = replace(result, verdict=replace(result.verdict, status=status))
        sighting = recogniser.gallery.sightings.record(None, camera, unnamed_as=status)
        service.announce(Event(judged, camera, time.time(), sighting))
    assert history(service) == ["A stranger was seen on Door."]


@pytest.mark.parametrize(
    ("hours", "covered"),
    [(None, [0, 6, 12, 22]), ("22:00-06:00", [0, 22]), ("06:00-22:00", [6, 12])],
)
def test_hours_may_cross_midnight(hours, covered):
    moments = {hour: datetime(2027, 1, 4, hour).timestamp() for hour in (0, 6, 12, 22)}
    assert [h for h, at in moments.items() if Alerting(hours=hours).covers("a", at)] == covered


def test_a_dead_camera_is_one_alert_which_retention_erases(service, monkeypatch):
    monkeypatch.setattr(alerting, "DEAD_AFTER_S", 0.2)
    service.recogniser.settings.alerts = Alerting(cooldown_minutes=0)
    service.add(Camera(**UNPLUGGED), saved=True)
    until(lambda: history(service))
    time.sleep(1.2)
    assert history(service) == ["Garage has stopped giving pictures."]
    service.recogniser.settings.retention_days = 1e-6
    service.tidy()
    assert not history(service)
