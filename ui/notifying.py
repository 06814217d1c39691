"""Desktop notifications. They name nobody: a desktop keeps them, where `forget` cannot reach."""

import html
import shutil

from PyQt6.QtCore import QProcess
from PyQt6.QtWidgets import QSystemTrayIcon, QWidget

from gaitwatch.gallery import alerts
from gaitwatch.gallery.alerts import Alert
from gaitwatch.sources.address import ANY_FILE, is_file_label

TITLE = "Gaitwatch"
TEXTS = {
    alerts.PERSON: "Someone you asked about was seen on {camera}.",
    alerts.STRANGER: "A stranger was seen on {camera}.",
    alerts.CAMERA: "The camera {camera} has stopped giving pictures.",
}


class Notifier:
    def __init__(self, window: QWidget) -> None:
        self._tray = QSystemTrayIcon(window.windowIcon(), window)
        self._tray.messageClicked.connect(window.activateWindow)

    def tell(self, alert: Alert) -> None:
        camera = ANY_FILE if is_file_label(alert.camera) else alert.camera
        text = TEXTS[alert.kind].format(camera=camera)
        if program := shutil.which("notify-send"):  # Some desktops have no tray.
            markup = html.escape(text, quote=False).replace("\\", "\\\\")
            QProcess.startDetached(program, [f"--app-name={TITLE}", "--", TITLE, markup])
        elif QSystemTrayIcon.isSystemTrayAvailable():
            self._tray.show()
            self._tray.showMessage(TITLE, text.replace("<", "‹"))
