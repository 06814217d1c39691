"""The three answers to "who walked here?", and taking one back."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QStringListModel, Qt, pyqtSignal
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QCompleter, QPushButton, QWidget

from gaitwatch.live.desk import Desk
from gaitwatch.support.errors import GaitwatchError
from gaitwatch.support.text import name_key
from ui.context import Context
from ui.theme import PLAIN
from ui.widgets import OneLine, agreed, button, column, field, panel, row
from ui.words import listed


def accepts_lookalike(parent: QWidget, action: str, others: list[str], name: str) -> bool:
    question = (
        f"This looks more like {listed(others, 'or')} than {name}. "
        f"If it is not {name}, that name will go to the wrong person."
    )
    return not others or agreed(parent, action, question)


class Answers(QWidget):
    """`walks` gives the ids that are on show, at the moment of the answer."""

    answered = pyqtSignal()

    def __init__(self, context: Context, walks: Callable[[], list[int]]) -> None:
        super().__init__()
        self._context, self._walks = context, walks
        self._proposed: str | None = None
        self._subject: object = None
        self.is_busy = False
        self.yes_button = self._keyed("Yes", "Y", lambda: self.confirm(self._proposed), True)
        self.else_button = self._keyed("Someone else", "S", self._ask_for_name)
        self.nobody_button = self._keyed("Nobody", "N", self._reject)
        self.nobody_button.setToolTip("Nobody who is enrolled")
        self.undo_button = self._keyed("Undo", "U", self._undo)
        self.on_key("Ctrl+Z", self.undo_button.click)
        self.on_key("Esc", self._close_name)

        self.name, self.names = field("Type a name, and press Enter"), QStringListModel(self)
        self.completer = QCompleter(self.names, self)
        self.completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.name.setCompleter(self.completer)
        self.name.returnPressed.connect(self._confirm_typed)
        self.last = OneLine(PLAIN)
        self._buttons = panel(row(self.yes_button, self.else_button, self.nobody_button))
        self._typing = panel(row(self.name, button("Cancel", self._close_name)))
        layout = column(
            self._buttons, self._typing, row(self.last, self.undo_button, grow=self.last)
        )
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self._close_name()
        context.status_changed.connect(self.enable)
        context.forgotten.connect(self._forget)

    def on_key(self, key: str, action: Callable[[], object]) -> None:
        shortcut = QShortcut(QKeySequence(key), self)
        shortcut.setAutoRepeat(False)  # A key that is held down must not answer the whole queue.
        shortcut.activated.connect(action)

    def _keyed(
        self, text: str, key: str, action: Callable[[], object], primary: bool = False
    ) -> QPushButton:
        made = button(f"{text} ({key})", action, primary)
        self.on_key(key, made.click)
        return made

    def propose(self, subject: object, name: str | None) -> None:
        """A name that is being typed is dropped when the subject changes."""
        if subject != self._subject:
            self._close_name()
        self._subject, self._proposed = subject, name
        self.enable()

    def enable(self) -> None:
        status = self._context.status
        can_answer = bool(status and self._walks()) and not self.is_busy
        self.yes_button.setEnabled(can_answer and self._proposed is not None)
        self.else_button.setEnabled(can_answer and bool(self._context.roll.names))
        self.nobody_button.setEnabled(can_answer)
        self.undo_button.setEnabled(bool(status and status.last_answer) and not self.is_busy)
        if not (status and status.last_answer and self.last.whole.startswith(status.last_answer)):
            self.last.say(status.last_answer if status else "")

    def _forget(self) -> None:
        self._close_name()
        self.last.say("")

    def _ask_for_name(self) -> None:
        self.names.setStringList(list(self._context.roll.names.values()))
        self._buttons.hide()
        self._typing.show()
        self.name.setFocus()

    def _close_name(self) -> None:
        self.name.setText("")
        self.names.setStringList([])
        self._typing.hide()
        self._buttons.show()

    def _confirm_typed(self) -> None:
        """Part of a name is enough, where it is of only one person."""
        typed, names = name_key(self.name.text()), self.names.stringList()
        if not typed:
            return
        exact = [name for name in names if name_key(name) == typed]
        matching = exact or [name for name in names if typed in name_key(name)]
        if len(matching) != 1:
            raise GaitwatchError(
                "Type more of the name."
                if matching
                else "Nobody enrolled has that name. Enrol them first."
            )
        self._close_name()
        self.confirm(matching[0])

    def _set_busy(self, busy: bool) -> None:
        self.is_busy = busy
        self.enable()

    def _send(self, answer: Callable[[Desk], str]) -> None:
        def done(text: str) -> None:
            self.last.say(text)
            self.answered.emit()

        self._set_busy(True)
        self._context.ask(answer, done, partial(self._set_busy, False))

    def confirm(self, name: str | None) -> None:
        walks = self._walks()
        if name is None or not walks or self.is_busy:
            return
        doubts: list[list[str]] = []

        def go_on() -> None:
            if doubts and accepts_lookalike(self, "Confirm anyway", doubts[0], name):
                self._send(lambda desk: desk.confirm(walks, name).text)
            else:
                self._set_busy(False)

        self._set_busy(True)
        self._context.ask(lambda desk: desk.lookalikes(walks, name), doubts.append, go_on)

    def _reject(self) -> None:
        walks = self._walks()
        self._send(lambda desk: desk.reject(walks).text)

    def _undo(self) -> None:
        self._send(lambda desk: desk.undo())
