"""Errors, alerts and news. They float over the page, so nothing moves under the pointer."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, QTimer
from PyQt6.QtWidgets import QFrame, QWidget

from ui.widgets import button, label, row, small_button

ERROR, ALERT, NEWS = "error", "alert", "news"
COLOURS = {ERROR: "#a8231b", ALERT: "#8a4b00", NEWS: "#17603a"}  # They suit both looks.
NEWS_MS = 8000  # Errors and alerts stay until they are dismissed.
MARGIN = 4  # Pixels
Offer = tuple[str, Callable[[], object]]  # A button's text, and what it does


class Banner(QFrame):
    """It covers `line`, a label at the foot of `over`, and grows upwards from there."""

    def __init__(self, over: QWidget, line: QWidget) -> None:
        super().__init__(over)
        self.text, self.kind = label(), ""
        self._over, self._line = over, line
        self._offer: Offer | None = None
        self.offer_button = button("", self._take_offer)
        dismiss = small_button("✕", "Dismiss", self.dismiss)
        layout = row(self.text, self.offer_button, dismiss, grow=self.text)
        layout.setContentsMargins(10, 4, 4, 4)
        self.setLayout(layout)
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.dismiss)
        over.installEventFilter(self)
        line.installEventFilter(self)
        self.hide()

    def say(self, message: str, kind: str = ERROR, offer: Offer | None = None) -> None:
        self.kind, self._offer = kind, offer
        self.setStyleSheet(
            f"Banner {{ background: {COLOURS[kind]}; border-radius: 7px }}"
            "QLabel, QToolButton, QPushButton { color: white; background: transparent }"
            "QPushButton { border-color: white; padding: 2px 9px }"
        )
        self.text.setText(message)
        self.offer_button.setText(offer[0] if offer else "")
        self.offer_button.setVisible(offer is not None)
        self._timer.stop()
        if kind == NEWS:
            self._timer.start(NEWS_MS)
        self.show()
        self._place()

    def dismiss(self) -> None:
        self.hide()
        self.text.clear()
        self.kind, self._offer = "", None

    def _take_offer(self) -> None:
        offer = self._offer
        self.dismiss()
        if offer:
            offer[1]()

    def _place(self) -> None:
        width = self._line.geometry().right() - MARGIN
        height = self.heightForWidth(width)
        self.setGeometry(MARGIN, self._over.height() - height - MARGIN, width, height)
        self.raise_()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.Resize:
            self._place()
        return False
