"""Following the service on threads of its own, so that a slow one never freezes the window."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from gaitwatch.live.attachment import Attachment
from gaitwatch.live.desk import Desk
from gaitwatch.live.faults import log
from gaitwatch.live.link import NoServiceError
from gaitwatch.live.views import Footage, GroupView, Status, Wanted
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.site.settings import load_settings
from gaitwatch.support.errors import GaitwatchError

STATE_EVERY_S, PICTURES_EVERY_S = 0.25, 0.03
CLOSING_S = 1.0
RecordSink = Callable[[dict[str, Any]], None]


@dataclass(frozen=True)
class Queue:
    """The window holds a walk no longer than the service does."""

    version: int = -1
    groups: list[GroupView] = field(default_factory=list)
    footage: dict[int, Footage] = field(default_factory=dict)  # By the walk's id


class Following(QObject):
    """Its signals arrive on the event loop."""

    state = pyqtSignal(object, object)  # A Status, or None while no service runs, and the Queue
    pictures = pyqtSignal(list)

    def __init__(
        self, recogniser: Recogniser, attachment: Attachment, on_record: RecordSink | None
    ) -> None:
        super().__init__()
        self.attachment: Attachment | None = attachment
        self.wanted: list[Wanted] = []
        self._recogniser = recogniser
        self._on_record = on_record
        self._queue = Queue()
        self._polling = threading.RLock()
        self._closing = threading.Event()
        self._drawn = threading.Event()  # Pictures never queue behind a busy window.
        self._drawn.set()
        self.pictures.connect(self._drawn.set)
        loops = ((self.poll, STATE_EVERY_S), (self._fetch_pictures, PICTURES_EVERY_S))
        self._threads = [
            threading.Thread(target=self._repeat, args=loop, name="gaitwatch-window", daemon=True)
            for loop in loops
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    @property
    def desk(self) -> Desk:
        if attachment := self.attachment:
            return attachment.desk
        raise GaitwatchError(
            "No service runs. Start one with the button at the foot of the window."
        )

    def _repeat(self, work: Callable[[], None], pause_s: float) -> None:
        while not self._closing.is_set():
            try:
                work()
            except Exception:  # Such as a busy gallery, which the service reports itself.
                log.debug("The window could not follow the service", exc_info=True)
            self._closing.wait(pause_s)

    def _fetch_pictures(self) -> None:
        if self._drawn.is_set() and (attachment := self.attachment):
            with suppress(NoServiceError):
                if pictures := attachment.picture_desk.pictures(self.wanted):
                    self._drawn.clear()
                    self.pictures.emit(pictures)

    def _fetch_queue(self, desk: Desk, version: int) -> Queue:
        groups, known = desk.groups(), self._queue.footage
        ids = [walk.id for group in groups for walk in group.walks]
        new = [walk for walk in ids if walk not in known]
        footage = known | dict(zip(new, desk.footage(new), strict=True))
        return Queue(version, groups, {walk: footage[walk] for walk in ids})

    def _fetch_state(self) -> Status:
        self.attachment = self.attachment or Attachment(self._recogniser, may_host=False)
        desk = self.attachment.desk
        status = desk.status()
        if self._on_record:
            for record in desk.records():
                self._on_record(record)
        try:
            if status.review_version != self._queue.version:
                self._queue = self._fetch_queue(desk, status.review_version)
        except NoServiceError:
            raise
        except GaitwatchError:  # A walk was let go meanwhile, so the next poll tries again.
            pass
        return status

    def _let_go(self) -> None:
        attachment, self.attachment, self._queue = self.attachment, None, Queue()
        if attachment:
            attachment.close()

    def poll(self) -> None:
        """A service that has stopped is waited for: it may be restarting."""
        with self._polling:
            if self._closing.is_set():
                return
            try:
                status = self._fetch_state()
            except NoServiceError:
                status = None
                self._let_go()
            self.state.emit(status, self._queue)

    def host(self) -> None:
        """Become the service, and watch the saved cameras."""
        with self._polling:
            self.attachment = self.attachment or Attachment(self._recogniser)
            if (service := self.attachment.service) and not service.cameras:
                self.desk.take_up_settings()
                for camera in load_settings(self._recogniser.gallery.home).cameras:
                    service.add(camera, saved=True)

    def close(self) -> None:
        self._closing.set()
        self.blockSignals(True)
        for thread in self._threads:
            thread.join(CLOSING_S)
        self._let_go()
