"""Starting Qt, and running the window until it is closed or a signal comes."""

import os
import sys
from functools import cache
from types import TracebackType

import cv2  # noqa: F401  Importing it sets the variables that start_qt must undo.
from PyQt6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PyQt6.QtWidgets import QApplication

from gaitwatch.live.attachment import Attachment
from gaitwatch.live.faults import log
from gaitwatch.site.recogniser import Recogniser
from gaitwatch.support.errors import SetupError, explain
from gaitwatch.support.signals import on_stop
from ui.following import RecordSink
from ui.window import Window

NO_DISPLAY = "There is no display to open the window on. Use --headless."
NO_PLATFORM = (
    "Qt cannot open the window: the display does not answer, or a library is missing (on Debian "
    "and Ubuntu: sudo apt install libxcb-cursor0). Run `gaitwatch doctor`, or use --headless."
)


def _stop_instead_of_aborting(
    kind: QtMsgType, _context: QMessageLogContext, _text: str | None
) -> None:
    if kind == QtMsgType.QtFatalMsg:
        print(NO_PLATFORM, file=sys.stderr, flush=True)
        os._exit(1)  # Qt aborts as soon as this returns.


@cache
def start_qt() -> QApplication:
    """The process has one application, which the cache keeps alive."""
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise SetupError(NO_DISPLAY)
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in os.environ.get(name, ""):  # OpenCV points Qt at its own Qt 5 plugins.
            del os.environ[name]
    qInstallMessageHandler(_stop_instead_of_aborting)
    app = QApplication(["gaitwatch"])
    qInstallMessageHandler(None)
    app.setApplicationName("Gaitwatch")
    return app


def run_window(
    recogniser: Recogniser,
    attachment: Attachment,
    on_record: RecordSink | None = None,
) -> None:
    app = start_qt()
    window = Window(recogniser, attachment, on_record)
    app.setWindowIcon(window.windowIcon())

    def show_error(
        _kind: type[BaseException], error: BaseException, _trace: TracebackType | None
    ) -> None:
        log.debug("Fault in the window", exc_info=error)
        window.banner.say(explain(error))

    sys.excepthook = show_error
    on_stop(lambda: QTimer.singleShot(0, lambda: app.exit(0)))
    try:
        window.show()
        app.exec()  # The context's timer lets Python run its signal handlers.
    finally:
        window.close()
        sys.excepthook = sys.__excepthook__
