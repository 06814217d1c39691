"""There is no camera here, so OpenCV's capture is the one part that is played by a stand-in."""

import itertools
import sys
import threading
import time
from contextlib import closing

import cv2
import pytest

from gaitwatch.site.cameras import Camera
from gaitwatch.sources import devices
from gaitwatch.sources.address import is_device
from gaitwatch.sources.feeds import open_feed
from gaitwatch.sources.source import Source
from tests.helpers import WALK_A, frames_of, until
from tests.sources.watching import first_frames, names_again, refusal

UNPLUGGED = "/dev/v4l/by-path/pci-0000:00:14.0-usb-0:9:1.0-video-index7"


@pytest.fixture
def usb(monkeypatch):
    """The captures that were opened. Each keeps DirectShow's ways, which are the most awkward."""
    opened, frames = [], frames_of(WALK_A)

    class Capture:
        def __init__(self, index, back_end):
            self.index, self.back_end, self.thread = index, back_end, threading.current_thread()
            self.settings, self.is_plugged, self.is_open = {}, True, True
            self._frames = itertools.cycle(frames)
            opened.append(self)

        def set(self, key, value):
            self.settings.pop(cv2.CAP_PROP_FOURCC, None)
            self.settings[key] = value

        def read(self):
            time.sleep(1 / 25)
            return (True, next(self._frames)) if self.is_plugged else (False, None)

        def release(self):
            self.is_open = False

    monkeypatch.setattr(cv2, "VideoCapture", Capture)
    monkeypatch.setattr(devices, "PLATFORM", "win32")
    return opened


def test_a_link_is_a_camera_and_is_followed_anew_after_replugging(usb, service, tmp_path):
    link = tmp_path / "door-camera"
    link.symlink_to("/dev/video902")
    camera = Camera.unnamed(str(link), [])
    assert camera.name == "camera door-camera" and camera.anchored() == camera
    service.add(camera, saved=True)
    names_again(service, camera.name, "Walker A")
    link.unlink()
    link.symlink_to("/dev/video904")
    usb[0].is_plugged = False
    until(lambda: len(usb) == 2)
    assert [(capture.index, capture.is_open) for capture in usb] == [(902, False), (904, True)]


def test_mjpg_is_asked_for_and_the_users_corrections_hold(usb):
    assert first_frames("3", rotate=90)[0].size == (360, 640)
    assert usb[0].back_end == cv2.CAP_DSHOW
    assert usb[0].settings == {
        cv2.CAP_PROP_FRAME_WIDTH: 1280,
        cv2.CAP_PROP_FRAME_HEIGHT: 720,
        cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"MJPG"),
    }


def test_on_macos_the_camera_is_first_opened_on_the_main_thread(usb, monkeypatch):
    monkeypatch.setattr(devices, "PLATFORM", "darwin")
    with closing(iter(open_feed(Source("0"), 10, player=False, patient=False))) as frames:
        next(filter(None, frames))
    asking, reading = usb
    assert asking.thread is threading.main_thread() and not asking.is_open
    assert reading.thread is not asking.thread and reading.back_end == cv2.CAP_AVFOUNDATION


@pytest.mark.skipif(sys.platform != "linux", reason="These are Linux's names for cameras")
def test_an_unplugged_camera_is_not_taken_for_a_file(tmp_path):
    (tmp_path / "link").symlink_to("/dev/video902")
    for address in ("902", "/dev/video902", UNPLUGGED, str(tmp_path / "link")):
        assert f"Camera {address} was not found" in refusal(address)
    assert not any(map(is_device, ["/dev/null", "/dev/shm/gone.mp4", "video0", str(WALK_A)]))
