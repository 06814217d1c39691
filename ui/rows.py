"""A list whose rows have a thumbnail, two lines of plain text and a coloured status."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent, QPixmap
from PyQt6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ui.theme import PLAIN, colour_of, look

THUMBNAIL = QSize(34, 52)
PADDING = 6  # Pixels
CHIP_OPACITY = 0.16


@dataclass(frozen=True)
class Row:
    title: str
    detail: str = ""
    chip: str = ""
    tone: str = PLAIN
    picture: QPixmap | None = None


class _Model(QAbstractListModel):
    """A row is described only once it is drawn, so a list of any length opens at once."""

    def __init__(self, describe: Callable[[Any], Row]) -> None:
        super().__init__()
        self.items: Sequence[Any] = []
        self._describe = describe
        self._rows: dict[int, Row] = {}

    def fill(self, items: Sequence[Any]) -> None:
        self.beginResetModel()
        self.items, self._rows = items, {}
        self.endResetModel()

    def described(self, number: int) -> Row:
        if number not in self._rows:
            self._rows[number] = self._describe(self.items[number])
        return self._rows[number]

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.items)

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        row = self.described(index.row())
        return "\n".join((row.title, row.detail, row.chip))


def _row_height(metrics: QFontMetrics) -> int:
    return max(THUMBNAIL.height(), 2 * metrics.height() + PADDING) + PADDING


def _write(painter: QPainter, area: QRect, text: str, font: QFont, colour: str) -> None:
    painter.setFont(font)
    painter.setPen(QColor(colour))
    shortened = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, shortened)


def _draw_chip(painter: QPainter, line: QRect, row: Row) -> int:
    """At the right end of a line. Returns the width that it took."""
    chip = QRect(line)
    chip.setLeft(line.right() - painter.fontMetrics().horizontalAdvance(row.chip) - 2 * PADDING)
    tint = colour_of(row.tone)
    tint.setAlphaF(CHIP_OPACITY)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(tint)
    painter.drawRoundedRect(chip, chip.height() / 2, chip.height() / 2)
    painter.setPen(colour_of(row.tone))
    painter.drawText(chip, Qt.AlignmentFlag.AlignCenter, row.chip)
    return chip.width() + PADDING


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return QSize(0, _row_height(option.fontMetrics))

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter
        row, area = (
            self._model.described(index.row()),
            option.rect.adjusted(PADDING, 0, -PADDING, 0),
        )
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(look().chosen))
        if row.picture is not None:
            size = row.picture.size().scaled(THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio)
            top = area.center().y() - size.height() // 2
            left = area.left() + (THUMBNAIL.width() - size.width()) // 2
            painter.drawPixmap(left, top, size.width(), size.height(), row.picture)
            area.setLeft(area.left() + THUMBNAIL.width() + PADDING)
        height = option.fontMetrics.height() + PADDING // 2
        first = QRect(area.left(), area.center().y() - height, area.width(), height)
        _write(painter, first.translated(0, height), row.detail, option.font, look().quiet)
        first.setWidth(first.width() - (_draw_chip(painter, first, row) if row.chip else 0))
        bold = QFont(option.font)
        bold.setBold(True)
        _write(painter, first, row.title, bold, look().text)
        painter.restore()


class Rows(QListView):
    """The selection stays with its item as the list changes, and never passes to another."""

    chosen = pyqtSignal()

    def __init__(
        self, describe: Callable[[Any], Row], key_of: Callable[[Any], Hashable], empty: str = ""
    ) -> None:
        super().__init__()
        self.empty = empty
        self._key_of = key_of
        self._model = _Model(describe)
        self._filling = False
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self._model))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        selection = self.selectionModel()
        assert selection
        selection.selectionChanged.connect(self._tell_choice)

    def _tell_choice(self) -> None:
        if not self._filling:
            self.chosen.emit()

    @property
    def items(self) -> Sequence[Any]:
        return self._model.items

    @property
    def item(self) -> Any:
        """The selected one, or None."""
        return next((self.items[index.row()] for index in self.selectedIndexes()), None)

    def row_height(self) -> int:
        return _row_height(self.fontMetrics())

    def choose(self, key: Hashable) -> None:
        for number, item in enumerate(self.items):
            if self._key_of(item) == key:
                self.setCurrentIndex(self._model.index(number))
                return

    def fill(self, items: Sequence[Any]) -> None:
        """It does not emit `chosen`."""
        bar, before = self.verticalScrollBar(), self.item
        assert bar
        place, self._filling = bar.value(), True
        self._model.fill(items)
        if before is not None:
            self.choose(self._key_of(before))
        self.executeDelayedItemsLayout()
        bar.setValue(place)
        self._filling = False

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if not self.items and (viewport := self.viewport()):
            with QPainter(viewport) as painter:
                painter.setPen(colour_of(PLAIN))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(viewport.rect().adjusted(12, 0, -12, 0), flags, self.empty)
