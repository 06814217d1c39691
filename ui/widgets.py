"""Small parts that every page uses. Labels are plain text, so a name is never taken for markup."""

from collections.abc import Callable
from datetime import date

from PyQt6.QtCore import QDate, Qt
from PyQt6.QtGui import QImage
from PyQt6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QDateEdit,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMessageBox,
    QPushButton,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gaitwatch.embedding.embedding import VIEW_GROUPS, view_group
from gaitwatch.support.arrays import Array

STRETCH = None
Part = QWidget | QLayout | None


def label(text: str = "", heading: bool = False, wrap: bool = True) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    if heading:
        font = made.font()
        font.setBold(True)
        font.setPointSizeF(font.pointSizeF() * 1.2)
        made.setFont(font)
    return made


def button(text: str, action: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.clicked.connect(lambda: action())
    return made


def small_button(text: str, tip: str, action: Callable[[], object]) -> QToolButton:
    made = QToolButton()
    made.setText(text)
    made.setToolTip(tip)
    made.setAccessibleName(tip)
    made.clicked.connect(lambda: action())
    return made


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], grow: Part) -> QBoxLayout:
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, int(part is grow))
        else:
            layout.addWidget(part, int(part is grow))
    return layout


def row(*parts: Part, grow: Part = None) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, grow)


def column(*parts: Part, grow: Part = None) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, grow)


def panel(layout: QLayout, width: int = 0) -> QWidget:
    made = QWidget()
    layout.setContentsMargins(0, 0, 0, 0)
    made.setLayout(layout)
    if width:
        made.setFixedWidth(width)
    return made


def image_of(pixels: Array) -> QImage:
    """Grey or BGR pixels as an image that owns its memory."""
    kind = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_BGR888
    height, width = pixels.shape[:2]
    return QImage(pixels.tobytes(), width, height, pixels[0].size, kind).copy()


def view_name(view: float | None) -> str:
    return "view unknown" if view is None else f"{VIEW_GROUPS[view_group(view)]} view"


def agreed(parent: QWidget, action: str, question: str) -> bool:
    """Ask before something that cannot be undone."""
    box = QMessageBox(
        QMessageBox.Icon.Warning, action, "", QMessageBox.StandardButton.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    yes = box.addButton(action, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    return box.clickedButton() is yes


class OptionalDate(QWidget):
    def __init__(self, text: str, start: QDate) -> None:
        super().__init__()
        self.used, self.edit = QCheckBox(text), QDateEdit(start)
        self.edit.setCalendarPopup(True)
        self.edit.setDisplayFormat("yyyy-MM-dd")
        self.edit.setEnabled(False)
        self.used.toggled.connect(self.edit.setEnabled)
        layout = row(self.used, self.edit, STRETCH)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def value(self) -> date | None:
        return self.edit.date().toPyDate() if self.used.isChecked() else None

    def show_day(self, day: str | None) -> None:
        self.used.setChecked(day is not None)
        if day:
            self.edit.setDate(QDate.fromString(day, Qt.DateFormat.ISODate))


class Banner(QFrame):
    """Errors, alerts and news, in the window. Its own colours suit light and dark themes."""

    COLOURS = {"error": "#b3261e", "alert": "#8a4b00", "news": "#1b5e20"}

    def __init__(self) -> None:
        super().__init__()
        self.text, self.kind = label(), ""
        self.setLayout(row(self.text, button("Dismiss", self.hide), grow=self.text))
        self.hide()

    def say(self, message: str, kind: str = "error") -> None:
        self.kind = kind
        self.setStyleSheet(
            f"Banner {{ background: {self.COLOURS[kind]}; border-radius: 4px }} QLabel "
            f"{{ color: white }}"
        )
        self.text.setText(message)
        self.show()
