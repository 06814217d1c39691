"""Cameras that are plugged in, through OpenCV."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from gaitwatch.sources.address import device_index
from gaitwatch.sources.clock import GUESSED_FPS, Arrivals, Clock, unused_rate
from gaitwatch.sources.frame import Frame, Sampler
from gaitwatch.sources.shape import corrected
from gaitwatch.sources.source import Source
from gaitwatch.support.errors import GaitwatchError

PLATFORM: str = sys.platform
# Windows' default, Media Foundation, can take over 10 s to open a camera.
BACK_ENDS = {"linux": cv2.CAP_V4L2, "win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}
SILENT = 0  # OpenCV's log level. It would print a warning at every attempt to reconnect.
MJPG = cv2.VideoWriter.fourcc(*"MJPG")
# Uncompressed, USB 2 carries at most 10 frames of 720p a second. A camera with no MJPG keeps its
# own format. The format comes first for V4L2, where it decides which sizes there are, and last for
# DirectShow, which forgets it when the size is set.
REQUESTS = (
    (cv2.CAP_PROP_FOURCC, MJPG),
    (cv2.CAP_PROP_FRAME_WIDTH, 1280),
    (cv2.CAP_PROP_FRAME_HEIGHT, 720),
    (cv2.CAP_PROP_FOURCC, MJPG),
)
PERMISSIONS = {
    "darwin": " Allow the camera under System Settings, Privacy & Security, and start again.",
    "win32": " Check that Settings, Privacy & security, Camera lets desktop apps use it.",
}


def _capture(index: int) -> cv2.VideoCapture:
    getattr(cv2.utils, "logging", cv2).setLogLevel(SILENT)  # OpenCV 4.10 has it at the top.
    return cv2.VideoCapture(index, BACK_ENDS.get(PLATFORM, cv2.CAP_ANY))


def ask_permission(source: Source) -> None:
    """macOS shows its prompt only when a camera is opened on the main thread."""
    index = device_index(source.address)
    is_main = threading.current_thread() is threading.main_thread()
    if PLATFORM == "darwin" and is_main and index is not None:
        _capture(index).release()


class Device:
    """An open camera. A link to one is followed anew each time, since replugging moves it."""

    is_live = True
    is_overloaded = False  # Its driver drops what is not fetched in time.

    def __init__(self, source: Source) -> None:
        self._source = source
        self._name = f"Camera {source.name}"
        self._clock = Clock(GUESSED_FPS)
        self._capture = _capture(self._index())
        for key, value in REQUESTS:
            self._capture.set(key, value)

    def _index(self) -> int:
        index = device_index(self._source.address)
        node = Path(f"/dev/video{index}")
        if index is None or (PLATFORM == "linux" and not node.exists()):
            raise GaitwatchError(
                f"{self._name} was not found. Plug it in, or give another number, a URL or a file."
            )
        if PLATFORM == "linux" and not os.access(node, os.R_OK | os.W_OK):
            raise GaitwatchError(
                f"{self._name}: permission denied. Add this user to the video group."
            )
        return index

    @property
    def decoded(self) -> int:
        return self._clock.pictures

    def close(self) -> None:
        self._capture.release()

    def frames(self, fps: float) -> Iterator[Frame]:
        sampler, arrivals = Sampler(fps), Arrivals()
        # Every picture is fetched whole, since DirectShow's `grab` alone does not wait for one.
        while (image := self._capture.read()[1]) is not None:
            self._clock.advance(arrivals.stamp(time.monotonic()))
            if sampler.wants(self._clock.time):
                yield Frame.of(self._clock.time, corrected(self._source, image))
        raise GaitwatchError(
            f"{self._name} is busy or gives no picture. Close the program that uses it, "
            f"or replug it.{PERMISSIONS.get(PLATFORM, '')}"
        )

    def assumed(self) -> str:
        return unused_rate(self._name) if self._source.fps else ""
