"""What the pages share."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.live.service import Service
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import change_settings
from ui.tasks import Task

POLL_MS = 1000


class Context(QObject):
    said = pyqtSignal(str, str)  # A message, and its kind
    sighted = pyqtSignal(object)  # An Event, from a camera's thread
    gallery_changed = pyqtSignal()
    enrol_requested = pyqtSignal(object, str, str)  # A walk, its camera and its scene

    def __init__(self, recogniser: Recogniser) -> None:
        super().__init__()
        self.recogniser = recogniser
        self.gallery = Gallery(
            recogniser.gallery.home
        )  # For reading: it never queues behind cameras.
        self.service = Service(recogniser, player=True)
        self.service.listeners.append(self.sighted.emit)
        self._tasks: set[Task] = set()
        self._version = self.gallery.store.version()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self._timer.start(POLL_MS)

    def _poll(self) -> None:
        version = self.gallery.store.version()
        if version not in (None, self._version):
            self._version = version
            self.gallery_changed.emit()

    def start(self, task: Task) -> None:
        def ended() -> None:
            task.worker.join()
            self._tasks.discard(task)

        self._tasks.add(task)
        task.failed.connect(lambda message: self.said.emit(message, "error"))
        task.ended.connect(ended)
        task.worker.start()

    def change(
        self, work: Callable[[Gallery], Any], then: Callable[[Any], object] = lambda _: None
    ) -> None:
        """Use the gallery in the background.

        The cameras and the pages take up the result at once.
        """

        def run(task: Task) -> None:
            outcome = work(self.recogniser.gallery)
            self.recogniser.refresh()
            task.produced.emit(outcome)

        task = Task(run)
        task.produced.connect(lambda _: self.gallery_changed.emit())
        task.produced.connect(then)
        self.start(task)

    def save_settings(self, **changes: object) -> None:
        change_settings(self.gallery.home, **changes)
        for key, value in changes.items():
            setattr(self.recogniser.settings, key, value)

    def close(self) -> None:
        self._timer.stop()
        self.blockSignals(True)
        for task in self._tasks:
            task.blockSignals(True)
            task.cancel()
        self.service.close()
        for task in self._tasks:
            task.worker.join(0.4)
        self.gallery.close()
