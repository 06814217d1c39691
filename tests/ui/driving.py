from PyQt6.QtCore import QAbstractItemModel, QMimeData, QPointF, Qt, QTimer, QUrl
from PyQt6.QtGui import QAction, QDropEvent
from PyQt6.QtWidgets import QAbstractButton, QApplication, QLabel, QLineEdit, QMessageBox

LEFT, SLOW = Qt.MouseButton.LeftButton, 60_000


def reply(yes):
    """Answer the next question. Returns a list, which gains the question's text."""
    asked = []

    def press():
        box = QApplication.activeModalWidget()
        if not isinstance(box, QMessageBox):
            return QTimer.singleShot(20, press)
        asked.append(box.text())
        role = QMessageBox.ButtonRole.DestructiveRole
        next(b for b in box.buttons() if (box.buttonRole(b) == role) == yes).click()

    QTimer.singleShot(0, press)
    return asked


def drop(page, *clips):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(clip)) for clip in clips])
    page.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    )


def go_to(window, page):
    window.tabs.setCurrentWidget(page)
    return page


def all_text(window):
    """Every text of every page, shown or not."""
    texts = []
    for part in window.findChildren((QLabel, QLineEdit, QAbstractButton, QAction)):
        texts += [part.text(), part.toolTip(), getattr(part, "whole", "")]
    models = [getattr(part, "model", None) for part in QApplication.allWidgets()]
    models = [model() for model in models if callable(model)]
    for model in models + window.findChildren(QAbstractItemModel):
        for row in range(model.rowCount() if model else 0):
            texts += [str(model.index(row, column).data()) for column in range(4)]
    return "\n".join(texts)
