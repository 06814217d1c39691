"""Slow work off the event loop."""

import threading
from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from gaitwatch.support.errors import Cancelled, explain


class Task(QObject):
    """Runs `work(task)` on a thread. Its signals arrive on the event loop."""

    progressed = pyqtSignal(float)
    produced = pyqtSignal(object)
    failed = pyqtSignal(str)
    ended = pyqtSignal()

    def __init__(self, work: Callable[["Task"], Any]) -> None:
        super().__init__()
        self._work, self._cancelled = work, threading.Event()
        self.worker = threading.Thread(target=self._run, name="gaitwatch-task", daemon=True)

    def cancel(self) -> None:
        self._cancelled.set()

    def progress(self, share: float) -> None:
        """Called by the work, which ends here if it has been cancelled."""
        if self._cancelled.is_set():
            raise Cancelled
        self.progressed.emit(share)

    def _run(self) -> None:
        try:
            self._work(self)
        except Cancelled:
            pass
        except Exception as error:
            self.failed.emit(explain(error))
        self.ended.emit()
