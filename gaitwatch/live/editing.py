"""Changing the cameras and the settings of a service while it runs."""

import threading

from gaitwatch.live.service import Service
from gaitwatch.site.cameras import Camera
from gaitwatch.site.settings import change_settings, load_settings
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import name_key

STOPPING_S = 10.0  # The longest wait for a camera's last sightings, and for it to free its device
_editing = threading.Lock()  # Two windows may edit at once.


def _stop(service: Service, name: str) -> None:
    if run := service.cameras.get(name):
        service.remove(name)
        run.thread.join(STOPPING_S)


def _apply(service: Service, old: str | None, camera: Camera) -> None:
    run = service.cameras.get(old or camera.name)
    rezoned = run and run.camera.anchored().model_copy(update={"zone": camera.zone})
    if run and run.thread.is_alive() and rezoned == camera:  # That needs no new connection.
        run.camera, run.saved = camera, True
        return
    _stop(service, old or camera.name)
    try:
        if old and old != camera.name:
            service.recogniser.gallery.rename_camera(old, camera.name)
            service.review.drop_answers()
    finally:
        service.add(camera, saved=True, player=True)


def save_camera(service: Service, old: str | None, camera: Camera) -> None:
    """Save a new camera, or one in place of `old`, and watch it."""
    home = service.recogniser.gallery.home
    with _editing:
        settings = load_settings(home)
        cameras = {saved.name: saved for saved in settings.cameras}
        others = (cameras.keys() | service.cameras.keys()) - {old}
        if name_key(camera.name) in map(name_key, others):
            raise GaitwatchError(f"There is a camera called {camera.name} already.")
        before = cameras.get(old or camera.name)
        cameras[old or camera.name] = camera
        changes: dict[str, object] = {"cameras": list(cameras.values())}
        if old and name_key(old) in map(name_key, settings.alerts.cameras):
            chosen = [
                camera.name if name_key(c) == name_key(old) else c for c in settings.alerts.cameras
            ]
            changes["alerts"] = settings.alerts.model_copy(update={"cameras": chosen})
        service.recogniser.settings.alerts = change_settings(home, **changes).alerts
        _apply(service, old, camera)
        if before and before.anchored().described() != camera.described():
            service.recogniser.gallery.sightings.restart_counts(camera.name)


def remove_camera(service: Service, name: str) -> None:
    """Its sightings and the walks that it taught are kept."""
    gallery = service.recogniser.gallery
    with _editing:
        saved = load_settings(gallery.home).cameras
        kept = [camera for camera in saved if camera.name != name]
        if kept != saved:
            change_settings(gallery.home, cameras=kept)
        _stop(service, name)
        gallery.learning.stop(name)


def take_up_settings(service: Service) -> None:
    """Those that a window can change. What the command line chose stays as it is."""
    settings = service.recogniser.settings
    with _editing:
        saved = load_settings(service.recogniser.gallery.home)
        settings.alert_strangers = saved.alert_strangers
        settings.alerts = saved.alerts
        if saved.mqtt != settings.mqtt:
            service.use_broker(saved.mqtt)
            settings.mqtt = saved.mqtt
        if saved.retention_days != settings.retention_days:
            settings.retention_days = saved.retention_days
            service.tidy()
