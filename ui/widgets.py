"""Small parts that every page uses. Labels are plain text, so a name is never taken for markup."""

from collections.abc import Callable
from datetime import date

from PyQt6.QtCore import QDate, Qt
from PyQt6.QtGui import QResizeEvent
from PyQt6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QDateEdit,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from ui.theme import PLAIN

STRETCH = None
Part = QWidget | QLayout | None


def set_tone(label: QLabel, tone: str) -> None:
    if label.property("tone") != tone and (style := label.style()):
        label.setProperty("tone", tone)
        style.unpolish(label)
        style.polish(label)


def label(text: str = "", heading: bool = False, wrap: bool = True, tone: str = "") -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("tone", tone)
    if wrap:
        made.setMinimumWidth(1)  # One long word, such as a name, must not widen the window.
    if heading:
        font = made.font()
        font.setBold(True)
        font.setPointSizeF(font.pointSizeF() * 1.25)
        made.setFont(font)
    return made


def note(text: str = "") -> QLabel:
    return label(text, tone=PLAIN)


def field(hint: str = "", secret: bool = False) -> QLineEdit:
    made = QLineEdit()
    made.setPlaceholderText(hint)
    if secret:
        made.setEchoMode(QLineEdit.EchoMode.Password)
    return made


def caption(text: str) -> str:
    """Users' text for a button, a tick box or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def button(text: str, action: Callable[[], object], primary: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setProperty("primary", primary)
    made.setAutoDefault(False)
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


def form(*lines: tuple[str, QWidget | QLayout]) -> QFormLayout:
    made = QFormLayout()
    made.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, part in lines:
        made.addRow(name, part)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    made = QScrollArea()
    made.setWidgetResizable(True)
    made.setWidget(panel(layout))
    return made


class Card(QFrame):
    def __init__(self, layout: QLayout, width: int = 0) -> None:
        super().__init__()
        layout.setContentsMargins(12, 10, 12, 10)
        self.setLayout(layout)
        if width:
            self.setFixedWidth(width)


class OneLine(QLabel):
    """Text that is cut short where it has no room, so that it never moves its neighbours."""

    def __init__(self, tone: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setProperty("tone", tone)
        self.whole = ""

    def say(self, text: str) -> None:
        self.whole = text
        self.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width()))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.say(self.whole)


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
    box.setText("")
    box.deleteLater()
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

    def show_day(self, day: date | None) -> None:
        self.used.setChecked(day is not None)
        if day:
            self.edit.setDate(day)
