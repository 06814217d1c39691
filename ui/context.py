"""What the pages share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from PyQt6.QtCore import QObject, QTimer, pyqtSignal
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QWidget

from gaitwatch.gallery.gallery import Gallery
from gaitwatch.gallery.people import Roll
from gaitwatch.live.attachment import Attachment
from gaitwatch.live.desk import Desk
from gaitwatch.live.views import CameraView, Status
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import change_settings, load_settings
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import name_key
from ui.banner import ERROR
from ui.following import Following, Queue, RecordSink
from ui.tasks import Task

POLL_MS = 500
CLOSING_S = 2.0  # The longest wait for each task, which may be saving an edit
Then = Callable[[Any], object]


class Context(QObject):
    said = pyqtSignal(str, str)  # A message, and its kind
    gallery_changed = pyqtSignal()
    people_changed = pyqtSignal()  # Or their walks, or the model
    forgotten = pyqtSignal()  # Someone has been, and their name must leave the screen.
    camera_gone = pyqtSignal()  # Or its name has, which may have spelt someone's.
    settings_changed = pyqtSignal()
    status_changed = pyqtSignal()
    queue_changed = pyqtSignal()
    enrol_requested = pyqtSignal(list)  # Footage
    review_requested = pyqtSignal(int)  # A walk's id

    def __init__(
        self, recogniser: Recogniser, attachment: Attachment, on_record: RecordSink | None
    ) -> None:
        super().__init__()
        self.recogniser = recogniser
        home = recogniser.gallery.home
        # Pages read by one connection and their tasks by another, so neither waits for cameras.
        self.gallery, self._slow_gallery = Gallery(home), Gallery(home)
        self.settings = load_settings(home)  # As they are saved
        self.roll = Roll(self.gallery.people)
        self.status: Status | None = None
        self.queue = Queue()
        self.learning = self.gallery.learning.cameras()
        self.following = Following(recogniser, attachment, on_record)
        self.following.state.connect(self._while_open(self._take_state))
        self.tasks: set[Task] = set()
        self._version, self._revision = self.gallery.store.version(), self.gallery.store.revision()
        self._logged_cameras = self.gallery.sightings.cameras()
        self._labels: set[str] = set()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.poll)

    def start(self) -> None:
        self._timer.start(POLL_MS)
        self.following.start()

    def _while_open(self, slot: Callable[..., object]) -> Callable[..., object]:
        """A thread's signal may arrive after the window has closed its gallery."""
        return lambda *values: slot(*values) if self._timer.isActive() else None

    @property
    def cameras(self) -> list[CameraView]:
        return self.status.cameras if self.status else []

    def camera_names(self) -> list[str]:
        """Those that are saved or watched."""
        saved = (camera.name for camera in self.settings.cameras)
        return list(dict.fromkeys([*saved, *(camera.name for camera in self.cameras)]))

    def learning_until(self, camera: str) -> float | None:
        return self.learning.get(name_key(camera))

    def _notice_gone_cameras(self) -> None:
        watched = (f"watched {camera.name}" for camera in self.cameras)
        saved = (f"saved {camera.name}" for camera in self.settings.cameras)
        before, self._labels = self._labels, {*watched, *saved, *self._logged_cameras}
        if before - self._labels:
            self.camera_gone.emit()

    def reload_settings(self) -> None:
        """Another window, or the service, may have changed them."""
        with suppress(GaitwatchError, OSError):  # A file that is being edited is read next time.
            before, self.settings = self.settings, load_settings(self.gallery.home)
            if self.settings != before:
                self.settings_changed.emit()

    def _take_state(self, status: Status | None, queue: Queue) -> None:
        before, self.status = self.status, status
        is_new, self.queue = queue.groups != self.queue.groups, queue
        if is_new:
            self.queue_changed.emit()
        if status:  # Walks match best when one segmenter made them all.
            self.recogniser.settings.segmenter = status.segmenter
            for fault in status.faults:
                if not before or fault not in before.faults:
                    self.said.emit(fault, ERROR)
        if status != before:
            self.status_changed.emit()
        self._notice_gone_cameras()

    def poll(self) -> None:
        """Take up what any process has written."""
        self.reload_settings()
        version = self.gallery.store.version()
        if version is None:
            return
        if self.learning != (learning := self.gallery.learning.cameras()):
            self.learning = learning
            self.status_changed.emit()
        if version == self._version:
            return
        self._version = version
        self._logged_cameras = self.gallery.sightings.cameras()
        if self._revision != (revision := self.gallery.store.revision()):
            self._revision = revision
            if self.roll.forgotten():
                self.forgotten.emit()
            self.people_changed.emit()
        self.gallery_changed.emit()

    def run(self, task: Task, quietly: bool = False) -> None:
        """Its failure is shown in the banner, unless it runs `quietly`."""

        def ended() -> None:
            task.worker.join()
            self.tasks.discard(task)

        self.tasks.add(task)
        if not quietly:
            task.failed.connect(lambda message: self.said.emit(message, ERROR))
        task.ended.connect(ended)
        task.worker.start()

    def _in_background(
        self, work: Callable[[], Any], then: Then | None, ended: Callable[[], object] | None = None
    ) -> None:
        task = Task(lambda task: task.produced.emit(work()))
        task.produced.connect(self._while_open(lambda _: self.poll()))
        if then:
            task.produced.connect(self._while_open(then))
        if ended:
            task.ended.connect(self._while_open(ended))
        self.run(task)

    def read(
        self, work: Callable[[Gallery], Any], then: Then, ended: Callable[[], object] | None = None
    ) -> None:
        """A slow look at the gallery."""
        self._in_background(lambda: work(self._slow_gallery), then, ended)

    def change(self, work: Callable[[Gallery], Any], then: Then | None = None) -> None:
        """Write to the gallery. The pages have taken up the change before `then` is called."""

        def write() -> Any:
            outcome = work(self.recogniser.gallery)
            self.recogniser.refresh()
            return outcome

        self._in_background(write, then)

    def ask(
        self,
        work: Callable[[Desk], Any],
        then: Then | None = None,
        ended: Callable[[], object] | None = None,
    ) -> None:
        """Use the service. `ended` is called even if that fails."""

        def request() -> Any:
            outcome = work(self.following.desk)
            self.following.poll()
            return outcome

        self._in_background(request, then, ended)

    def host(self) -> None:
        self._in_background(self.following.host, None)

    def save_settings(self, **changes: object) -> None:
        self.settings = change_settings(self.gallery.home, **changes)
        self.settings_changed.emit()
        if self.following.attachment:
            self.ask(lambda desk: desk.take_up_settings())

    def close(self) -> None:
        self._timer.stop()
        self.blockSignals(True)
        for task in self.tasks:
            task.blockSignals(True)
            task.cancel()
        for task in self.tasks:
            task.worker.join(CLOSING_S)
        self.following.close()
        self.gallery.close()
        self._slow_gallery.close()


class Page(QWidget):
    """It is brought up to date only while it shows, except that a name goes from it at once."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        context.forgotten.connect(self.forget)
        context.camera_gone.connect(self.reload)

    def reload(self) -> None:
        """Show things as they are now."""

    def reload_if_shown(self) -> None:
        if self.isVisible():
            self.reload()

    def forget(self) -> None:
        self.reload()

    def showEvent(self, event: QShowEvent | None) -> None:
        self.reload()
